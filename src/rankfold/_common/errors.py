"""Warnings and exceptions."""

from __future__ import annotations

import functools
import sys
import warnings
from types import FrameType
from typing import Any, NoReturn

import numpy as np

from .public import public
from .types import Array


@public
class ConvergenceWarning(UserWarning):
    """A solver stopped short of the accuracy rule. Its result says by how much."""


@public
class NotFittedError(ValueError, AttributeError):
    """An estimator was used before ``fit``."""

    def __reduce__(self) -> tuple[Any, ...]:
        return NotFittedError, self.args


@functools.cache
def _joined(ours: type, theirs: type) -> type:
    return type(ours.__name__, (ours, theirs), {"__module__": ours.__module__})


def not_fitted(estimator: object, remedy: str = "Call fit.") -> NotFittedError:
    """The error to raise. Where scikit-learn is loaded, its handlers catch it too."""
    kind: Any = NotFittedError
    if exceptions := sys.modules.get("sklearn.exceptions"):
        kind = _joined(kind, exceptions.NotFittedError)
    error: NotFittedError = kind(f"This {type(estimator).__name__} is not fitted yet. {remedy}")
    return error


def refuse_range(by_column: Array, first_column: int = 0) -> NoReturn:
    column = first_column + np.argmin(np.isfinite(by_column))
    raise ValueError(
        f"The values in column {column} span more than float64 can hold. Change their unit."
    ) from None


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the first caller outside this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "rankfold":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
