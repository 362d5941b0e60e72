"""The functions of a matrix or a stack, on LAPACK's SVD."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..._common.conventions import conventional_signs, counts_in_rank, normalising_factor
from ..._common.memory import require_memory
from ..._common.types import Array
from . import NonFiniteInput
from .least_squares import least_squares

_GRADED = 1e3


class Stacks:
    def factorise(self, a: Array, full: bool, with_vectors: bool) -> Any:
        """The SVD of finite float64 items scaled to about 1, under the sign rule."""
        if not with_vectors:
            return np.linalg.svd(_longest_first(a)[0] if _is_graded(a) else a, compute_uv=False)
        u, s, vh = _graded_svd(a, full) if _is_graded(a) else np.linalg.svd(a, full)
        signs, left_signs = conventional_signs(vh), conventional_signs(u.swapaxes(-1, -2))
        left_signs[..., : s.shape[-1]] = signs[..., : s.shape[-1]]
        return u * left_signs[..., None, :] + 0.0, s, vh * signs[..., None] + 0.0

    def svd(self, a: Array, full: bool, with_vectors: bool, nan: bool) -> Any:
        m, n = a.shape[-2:]
        require_room(a, with_vectors * (m * m + n * n if full else (m + n) * min(m, n)))
        scaled, unit, bad = _normalised(a, nan)
        result = self.factorise(scaled, full, with_vectors)
        with np.errstate(over="ignore"):
            if not with_vectors:
                return _spoiled(result / unit, bad, a.dtype)
            u, s, vh = result
            return tuple(_spoiled(part, bad, a.dtype) for part in (u, s / unit, vh))

    def pinv(self, a: Array, rtol: float | None, out: Array | None, nan: bool) -> Array:
        require_room(a, 2 * a.shape[-2] * a.shape[-1])
        scaled, unit, bad = _normalised(a, nan)
        u, s, vh = self.factorise(scaled, False, True)
        s = np.where(_counts(s, a, rtol), s, np.inf)
        with np.errstate(over="ignore"):
            inverse = (u / s[..., None, :] @ vh).swapaxes(-1, -2) * unit[..., None]
            return _spoiled(inverse, bad, a.dtype)

    def matrix_rank(self, a: Array, rtol: float | None, atol: float, nan: bool) -> Array:
        require_room(a, 0)
        scaled, unit, bad = _normalised(a, nan)
        s = self.factorise(scaled, False, False)
        with np.errstate(over="ignore"):
            return np.where(bad, -1, np.sum(_counts(s, a, rtol) & (s > atol * unit), axis=-1))

    def batch_pca(self, x: Array, k: int, nan: bool) -> tuple[Array, ...]:
        require_room(x, 2 * x.shape[-2] * x.shape[-1])
        with np.errstate(all="ignore"):
            differences = x - x[..., :1, :].astype(float)
            offset = differences.mean(axis=-2, keepdims=True)
            scaled, unit, bad = _normalised(differences - offset, nan)
            _, s, vh = self.factorise(scaled, False, True)
            s[..., x.shape[-2] - 1 :] = 0
            variances = (s[..., :k] / unit) ** 2 / (x.shape[-2] - 1)
            parts = x[..., 0, :] + offset[..., 0, :], variances, vh[..., :k, :]
            return tuple(_spoiled(part, bad, x.dtype) for part in parts)

    def lstsq(self, a: Array, b: Array, rcond: float | None, nan: bool) -> tuple[Any, ...]:
        items, (m, n), k = a.shape[:-2], a.shape[-2:], b.shape[-1]
        require_memory(8 * (math.prod(items) * n * k + 4 * m * n))
        x, sums, s = (np.full((*items, *shape), np.nan) for shape in ((n, k), (k,), (min(m, n),)))
        ranks, noise_columns = np.full(items, -1), []
        for i in np.ndindex(items):
            if np.isfinite(a[i]).all() and np.isfinite(b[i]).all():
                x[i], sums[i], ranks[i], noise = least_squares(a[i], b[i], rcond)
                noise_columns += noise
                s[i] = self.svd(a[i].astype(float), False, False, False)
            elif not nan:
                raise NonFiniteInput
        return x, sums, ranks, s, noise_columns


def require_room(a: Array, results: int) -> None:
    """For a float64 copy of the stack, and twice the `results` entries of each item."""
    require_memory(8 * (a.size + 2 * math.prod(a.shape[:-2]) * results))


def _normalised(a: Array, nan: bool) -> tuple[Array, Array, Array]:
    """Each item times a unit that brings it near 1, and which were not finite, and are now zero."""
    largest = np.abs(a).max(axis=(-2, -1), initial=0)
    bad, unit = ~np.isfinite(largest), np.asarray(normalising_factor(largest))[..., None]
    scaled = np.multiply(a, unit[..., None], dtype=float, order="C")
    if bad.any():
        if not nan:
            raise NonFiniteInput
        scaled[bad] = 0
    return scaled, unit, bad


def _is_graded(a: Array) -> bool:
    """Whether the rows, or the columns, of some item differ in length as `grading.hpp` says."""
    for axis in (-2, -1):
        sizes = np.abs(a).sum(axis=axis)
        if np.any((sizes > 0) & (_GRADED * sizes < sizes.max(axis=-1, keepdims=True, initial=0))):
            return True
    return False


def _longest_first(a: Array) -> tuple[Array, Array, Array]:
    """The items with their rows and columns sorted, and the orders that undo both."""
    rows = np.argsort(-np.abs(a).sum(axis=-1, keepdims=True), axis=-2)
    columns = np.argsort(-np.abs(a).sum(axis=-2, keepdims=True), axis=-1)
    ordered = np.take_along_axis(np.take_along_axis(a, rows, -2), columns, -1)
    return ordered, np.argsort(rows, axis=-2), np.argsort(columns, axis=-1)


def _graded_svd(a: Array, full: bool) -> tuple[Array, Array, Array]:
    """Only without vectors does LAPACK keep all the digits of small values."""
    ordered, rows, columns = _longest_first(a)
    u, _, vh = np.linalg.svd(ordered, full)
    s = np.linalg.svd(ordered, compute_uv=False)
    return np.take_along_axis(u, rows, -2), s, np.take_along_axis(vh, columns, -1)


def _counts(s: Array, a: Array, rtol: float | None) -> Array:
    return counts_in_rank(s, a.dtype, max(a.shape[-2:]), rtol)


def _spoiled(results: Array, bad: Array, dtype: np.dtype[Any]) -> Array:
    results[bad] = np.nan
    return np.ascontiguousarray(results, dtype)
