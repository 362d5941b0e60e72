"""What `rankfold.jit` builds on the Jacobi SVD of one small matrix."""

from __future__ import annotations

import math

import numpy as np

from ..._common.types import Array
from .compiled import compiled
from .jacobi import cut_off, decompose


@compiled
def polar_factors(u: Array, s: Array, vh: Array, rotation: bool) -> tuple[Array, Array]:
    """It may turn the last singular pair round."""
    if rotation and _is_reflection(_product(u, vh)):
        s[-1] = -s[-1]
        for i in range(len(u)):
            u[i, -1] = -u[i, -1]
    size = vh.shape[1]
    p = np.zeros((size, size))
    for i in range(size):
        for j in range(size):
            for r in range(len(s)):
                p[i, j] += s[r] * (vh[r, i] * vh[r, j])
    return _product(u, vh), p


@compiled
def least_squares(a: Array, b: Array, rcond: float, is_float32: bool) -> tuple[Array, Array, int]:
    """The shortest solutions for a finite matrix, their sums of squares, and the rank."""
    m, n = a.shape
    judged, lengths = np.empty((m, n)), np.ones(n)
    for j in range(n):
        length = 0.0
        for i in range(m):
            length = math.hypot(length, a[i, j])
        if rcond < 0 < length:  # the rank rule is for columns of unit norm
            lengths[j] = length
        for i in range(m):
            judged[i, j] = a[i, j] / lengths[j]
    u, s, vh, unit = thin_svd(judged)
    rank = int((s > cut_off(s, rcond, is_float32, max(m, n))).sum())
    steps, row_space = np.empty((n, rank)), np.empty((n, rank))
    for j in range(n):
        for p in range(rank):
            steps[j, p] = vh[p, j] / s[p] * unit / lengths[j]
            row_space[j, p] = vh[p, j] * lengths[j]
    left = u.T[:rank].copy()
    x = _product(steps, _product(left, b))
    if rank < n:
        basis = thin_svd(row_space)[0]
        x = _product(basis, _product(basis.T.copy(), x))
    # This step restores whatever the fit lost to rounding, in that projection too.
    matrix = a.astype(np.float64).copy()
    x += _product(steps, _product(left, b - _product(matrix, x)))
    residuals = b - _product(matrix, x)
    return x, (residuals * residuals).sum(axis=0), rank


@compiled
def thin_svd(a: Array) -> tuple[Array, Array, Array, float]:
    m, n = a.shape
    k = min(m, n)
    u, s, vh = np.empty((m, k)), np.empty(k), np.empty((k, n))
    return u, s, vh, decompose(a, np.empty((k, m + n)), u, s, vh)


@compiled
def _product(a: Array, b: Array) -> Array:
    """Numba's own needs SciPy."""
    result = np.zeros((a.shape[0], b.shape[1]))
    for i in range(a.shape[0]):
        for p in range(a.shape[1]):
            for j in range(b.shape[1]):
                result[i, j] += a[i, p] * b[p, j]
    return result


@compiled
def _is_reflection(q: Array) -> bool:
    """Of an orthogonal matrix, which it spoils. `polar.cpp` explains the method."""
    determinant = 1.0
    for j in range(len(q)):
        sign = math.copysign(1.0, q[j, j])
        determinant *= sign
        for i in range(j + 1, len(q)):
            factor = q[i, j] / (q[j, j] + sign)
            for c in range(j + 1, len(q)):
                q[i, c] -= factor * q[j, c]
    return determinant < 0
