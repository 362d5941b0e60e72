"""Linear least squares."""

from __future__ import annotations

from numbers import Real
from typing import Any

import numpy as np

from .._backend import active
from .._common.arguments import non_negative
from .._common.arrays import as_floats
from .._common.conventions import EPS
from .._common.errors import warn
from .._common.public import public
from .._common.types import Array
from .stacks import as_stack, flattened, gives_nan, like_input, name_bad_entry, restacked


@public
def lstsq(
    a: Any, b: Any, rcond: float | None = None, *, on_invalid: str = "raise"
) -> tuple[Array, Array, Any, Array]:
    """The shortest x that minimises ``norm(b - a @ x)``, refined in double-double arithmetic.

    Parameters
    ----------
    a : array-like of shape (..., m, n)
    b : array-like of shape (..., m) or (..., m, k)
        It holds vectors if it is 1-D or has one dimension fewer than ``a``. Leading axes broadcast.
    rcond : float, optional
        Singular values of ``a`` up to this times the largest count as zero; a negative number means
        eps. By default the rank rule is applied to ``a`` with columns of unit norm, so that a small
        unit does not erase a column. One that is as small as rounding noise and explains nothing is
        then named in a warning.
    on_invalid : {"raise", "nan"}
        What a problem with NaN or infinity gives. With "nan" its rank is -1.

    Returns
    -------
    x : ndarray of shape (..., n) or (..., n, k)
    residuals : ndarray of shape (..., k), with k = 1 for vectors
        Sums of squares. For a single matrix it is empty unless ``rank == n < m``, as in NumPy.
    rank : int, or ndarray of shape (...)
    s : ndarray of shape (..., min(m, n))
        The singular values of ``a`` as given.

    Examples
    --------
    >>> x, residuals, rank, s = rf.lstsq([[1, 0], [1, 1], [1, 2]], [1, 2, 6])
    >>> x, residuals
    (array([0.5, 2.5]), array([1.5]))
    """
    matrices, given = as_stack(a, "a"), as_floats(b, "b")
    m, n = matrices.shape[-2:]
    vectors = given.ndim in (1, matrices.ndim - 1)
    sides = given[..., None] if vectors else given
    if sides.ndim < 2 or sides.shape[-2] != m:
        raise np.linalg.LinAlgError(f"b must have the {m} rows of a, but has shape {given.shape}.")
    stack, sides = _broadcast(matrices, sides.astype(float, copy=False))
    if rcond is not None:
        rcond = EPS if isinstance(rcond, Real) and rcond < 0 else non_negative("rcond", rcond)
    nan = gives_nan(on_invalid)
    try:
        found = active.backend.lstsq(flattened(stack), flattened(sides), rcond, nan)
    except active.backend.NonFiniteInput:
        name_bad_entry(matrices, "a", a)
        name_bad_entry(given, "b", b)
        raise
    x, residuals, rank, s, noise_columns = found
    if noise_columns:
        _warn_of_noise(sorted(set(noise_columns)))
    if stack.ndim > 2:
        x, residuals, rank, s = (restacked(part, stack) for part in (x, residuals, rank, s))
    elif not int(rank) == n < m:
        residuals = residuals[:0]
    if matrices.dtype == given.dtype == np.float32:
        with np.errstate(over="ignore"):
            x, residuals, s = (part.astype(np.float32) for part in (x, residuals, s))
    if given is not b and stack.ndim == 2 and not vectors:
        x, residuals = like_input(x, b), like_input(residuals, b)
    return x[..., 0] if vectors else x, residuals, rank[()], s


def _warn_of_noise(columns: list[int]) -> None:
    others = f" (with {len(columns) - 1} more, up to column {columns[-1]})" * (len(columns) > 1)
    warn(
        f"Column {columns[0]} of a{others} is tiny beside the rest and explains nothing, so it may"
        " be rounding noise, with a meaningless coefficient. If so, remove it or pass rcond; if"
        " not, rescale it."
    )


def _broadcast(a: Array, b: Array) -> tuple[Array, Array]:
    if a.shape[:-2] == b.shape[:-2]:
        return a, b
    try:
        leading = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    except ValueError:
        raise ValueError(
            f"The stacks do not match: a has {a.shape[:-2]} items and b has {b.shape[:-2]}."
        ) from None
    return np.broadcast_to(a, leading + a.shape[-2:]), np.broadcast_to(b, leading + b.shape[-2:])
