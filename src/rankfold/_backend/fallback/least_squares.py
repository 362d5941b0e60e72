"""Least squares by the SVD, refined in double-double as `refinement.hpp` explains."""

from __future__ import annotations

import numpy as np

from ..._common.conventions import EPS, default_rtol, normalising_factor
from ..._common.types import Array


def least_squares(a: Array, b: Array, rcond: float | None) -> tuple[Array, Array, int]:
    """The solutions, their residual sums of squares, and the rank."""
    rtol = default_rtol(a.dtype, *a.shape) if rcond is None else rcond
    a_unit = normalising_factor(np.abs(a).max(initial=0))
    b_units = normalising_factor(np.abs(b).max(axis=0, initial=0))
    a, b = np.multiply(a, a_unit, dtype=float, order="C"), np.multiply(b, b_units, order="C")
    norms = np.linalg.norm(a, axis=0)
    live = (norms > 0) & (norms >= EPS * norms.max(initial=0)) if rcond is None else norms >= 0
    a, norms = a[:, live], norms[live] if rcond is None else np.ones(len(norms))

    u, s, vh = np.linalg.svd(a / norms, full_matrices=False)
    rank = int(np.sum(s > rtol * s[:1]))
    u, s, vh = u[:, :rank], s[:rank], vh[:rank]
    steps = shortest = vh / s[:, None] / norms  # row p moves the fit by left vector p
    if 0 < rank < len(norms):
        order = np.argsort(-norms)  # Householder keeps small rows accurate if the large come first
        row_space = np.empty((len(norms), rank))
        row_space[order] = np.linalg.qr((vh * norms).T[order])[0]
        shortest = steps @ row_space @ row_space.T

    x, sums = np.zeros((len(live), b.shape[1])), np.empty(b.shape[1])
    passes = 40 if rank and EPS * s[0] < s[-1] / 4 else 1
    for j, side in enumerate(b.T):
        solution = side @ u @ shortest
        # Where units differ by nearly 1 / eps, the shortest steps lose the fit. The rest mend it.
        for moves in [steps] if shortest is steps else [shortest, steps]:
            solution, sums[j] = _refined(a, side, solution, steps, moves, passes)
        x[live, j] = solution
    with np.errstate(over="ignore", under="ignore"):
        exponents = np.frexp(a_unit)[1] - np.frexp(b_units)[1]
        return np.ldexp(x, exponents), sums / b_units / b_units, rank


def _refined(
    a: Array, b: Array, x: Array, steps: Array, moves: Array, passes: int
) -> tuple[Array, float]:
    low, best, best_error = np.zeros_like(x), (x, float(b @ b)), np.inf
    for _ in range(passes):
        fit, fit_low = _exact_product(a.T, x, low)
        residual, residual_low = _two_sum(b, -fit)
        residual, residual_low = _two_sum(residual, residual_low - fit_low)
        misfit = steps @ _exact_product(a, residual, residual_low)[0]
        error = float(np.linalg.norm(misfit))
        if not error < 0.9 * best_error:
            break
        best, best_error = (x, float(residual @ residual)), error
        x, lost = _two_sum(x, misfit @ moves)
        x, low = _two_sum(x, low + lost)
    return best


def _two_sum(a: Array, b: Array) -> tuple[Array, Array]:
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def _halves(x: Array) -> tuple[Array, Array]:
    """Of 26 bits each, which multiply exactly (Dekker)."""
    spread = x * (2.0**27 + 1)
    upper = spread - (spread - x)
    return upper, x - upper


def _exact_product(matrix: Array, high: Array, low: Array) -> tuple[Array, Array]:
    """(high + low) @ matrix, as a high and a low part."""
    terms = high[:, None] * matrix
    (a, b), (c, d) = _halves(high[:, None]), _halves(matrix)
    error = (((a * c - terms) + a * d + b * c) + b * d).sum(axis=0) + low @ matrix
    while len(terms) > 1:
        half = len(terms) // 2
        pairs, lost = _two_sum(terms[:half], terms[half : 2 * half])
        terms, error = np.concatenate([pairs, terms[2 * half :]]), error + lost.sum(axis=0)
    return _two_sum(terms.sum(axis=0), error)
