"""Warnings and exceptions."""

from __future__ import annotations

import sys
import warnings
from types import FrameType
from typing import NoReturn

import numpy as np

from .public import public
from .types import Array


# Python can add to a class's bases only if the first of them is written in Python.
class _Warning(UserWarning):
    pass


class _NotFitted(ValueError, AttributeError):
    pass


@public
class ConvergenceWarning(_Warning):
    """A solver stopped short of the accuracy rule. Its result says by how much."""


@public
class NotFittedError(_NotFitted):
    """An estimator was used before ``fit``."""


def _join_scikit_learn(ours: type) -> None:
    """Once scikit-learn is loaded, our class extends its class of the same name.

    Its filters and handlers then catch ours, and ours stays the very class that users compare with.
    """
    theirs = getattr(sys.modules.get("sklearn.exceptions"), ours.__name__, None)
    if theirs and not issubclass(ours, theirs):
        ours.__bases__ = (ours.__bases__[0], theirs)


def not_fitted(estimator: object, remedy: str = "Call fit.") -> NotFittedError:
    _join_scikit_learn(NotFittedError)
    return NotFittedError(f"This {type(estimator).__name__} is not fitted yet. {remedy}")


def refuse_range(by_column: Array, first_column: int = 0) -> NoReturn:
    column = first_column + np.argmin(np.isfinite(by_column))
    raise ValueError(
        f"The values in column {column} span more than float64 can hold. Change their unit."
    ) from None


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the first caller outside this package."""
    if category is ConvergenceWarning:
        _join_scikit_learn(category)
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "rankfold":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
