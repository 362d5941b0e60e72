"""One HTML file that makes an analysis checkable."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from .._common.extras import extra
from .._common.public import public
from .._common.types import PathLike


def require_libraries() -> None:
    with extra("report"):
        import_module("jinja2")
        import_module("matplotlib")


@public
def report(
    model: Any,
    X: Any,
    path: PathLike,
    *,
    labels: Any = None,
    names: Sequence[Any] | None = None,
    title: str = "Principal components",
    notes: Sequence[str] = (),
) -> None:
    """Write a page about a fitted PCA of any kind. It needs no network, and runs no script.

    Parameters
    ----------
    X : table of shape (n_samples, n_features)
        The rows that the model was fitted to.
    labels : array-like of shape (n_samples,), optional
        Colour the scores.
    names : sequence of length n_samples, optional
        Name the outliers. The default is a pandas frame's index, or row numbers from 1.
    title : str
    notes : sequence of str
        Anything else that a reader should know about the data.
    """
    require_libraries()
    from .page import write_page

    write_page(model, X, path, labels, names, title, notes)
