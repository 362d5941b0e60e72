"""Orthonormal bases of a matrix's subspaces, and the angles between subspaces."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._common.arguments import non_negative
from .._common.arrays import as_matrix, require_finite
from .._common.conventions import default_rtol, normalising_factor
from .._common.public import public
from .._common.types import Array
from .svd import SVDResult, svd, svdvals


@public
def null_space(a: Any, rcond: float | None = None) -> Array:
    """An orthonormal basis, in columns, of the vectors that ``a`` maps to zero.

    ``rcond`` is the cut-off of `pinv`, with the same default.

    Examples
    --------
    >>> rf.null_space([[3, -4]])
    array([[0.8], [0.6]])
    """
    matrix = _finite_matrix(a, "a")
    factors, rank = _factors_and_rank(matrix, rcond, full=len(matrix) < matrix.shape[1])
    return np.asarray(factors.Vh[rank:].T, matrix.dtype)


@public
def orth(a: Any, rcond: float | None = None) -> Array:
    """An orthonormal basis, in columns, of the span of the columns of ``a``.

    These are the leading columns of ``svd(a).U``. ``rcond`` is the cut-off of `pinv`.

    Examples
    --------
    >>> rf.orth([[3, 6], [4, 8]])
    array([[0.6], [0.8]])
    """
    matrix = _finite_matrix(a, "a")
    return np.asarray(_range(matrix, rcond), matrix.dtype)


@public
def subspace_angles(a: Any, b: Any) -> Array:
    """The principal angles between the spans of two matrices' columns, in radians, descending.

    Examples
    --------
    >>> rf.subspace_angles([[1], [0]], [[1], [1e-12]])
    array([1.e-12])
    """
    first, second = _finite_matrix(a, "a"), _finite_matrix(b, "b")
    if len(first) != len(second):
        raise ValueError(f"a has {len(first)} rows and b has {len(second)}; they must be equal.")
    small, large = sorted((_range(first), _range(second)), key=lambda basis: basis.shape[1])
    overlap = large.T @ small
    # A cosine loses a small angle and a sine loses one near a right angle; together they lose none.
    angles = np.arctan2(svdvals(small - large @ overlap), svdvals(overlap)[::-1])
    return np.asarray(angles, np.result_type(first, second))


def _finite_matrix(data: Any, name: str) -> Array:
    matrix = as_matrix(data, name)
    require_finite(matrix, name, data, error=np.linalg.LinAlgError)
    return matrix


def _factors_and_rank(matrix: Array, rcond: float | None, *, full: bool) -> tuple[SVDResult, int]:
    """In float64, and in a unit where the singular values cannot overflow."""
    rtol = (
        default_rtol(matrix.dtype, *matrix.shape) if rcond is None else non_negative("rcond", rcond)
    )
    unit = normalising_factor(np.abs(matrix).max(initial=0))
    factors = svd(np.multiply(matrix, unit, dtype=float), full)
    return factors, int(np.count_nonzero(rtol * factors.S[:1] < factors.S))


def _range(matrix: Array, rcond: float | None = None) -> Array:
    factors, rank = _factors_and_rank(matrix, rcond, full=False)
    return factors.U[:, :rank]
