"""Kernels for small matrices that can be called inside a ``@numba.njit`` function.

They follow the sign and rank rules, and work whichever back end is in use.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ._common.extras import extra
from ._common.types import Array

with extra("numba"):
    import numba
    from numba.extending import overload

from ._backend.fallback.compiled import compiled
from ._backend.fallback.jacobi import decompose, invert

__all__ = ["pinv", "project", "svd"]


def _result_type(a: Array) -> Any:
    raise NotImplementedError  # it exists only compiled


@overload(_result_type)  # type: ignore[untyped-decorator]
def _choose_result_type(a: Any) -> Any:
    dtype = np.float32 if a.dtype == numba.float32 else np.float64

    def body(a: Any) -> Any:
        return dtype

    return None if a.dtype in numba.types.complex_domain else body


@compiled
def _factors(a: Array) -> tuple[Array, Array, Array, float]:
    m, n = a.shape
    k = min(m, n)
    u, s, vh = np.empty((m, k)), np.empty(k), np.empty((k, n))
    unit = decompose(a, np.empty((k, m + n)), u, s, vh)
    if unit == 0:
        raise ValueError("a has NaN or infinity.")
    return u, s, vh, unit


@compiled
def svd(a: Array) -> tuple[Array, Array, Array]:
    """``U, S, Vh`` of one matrix, as ``rankfold.svd(a, full_matrices=False)`` gives them."""
    u, s, vh, unit = _factors(a)
    dtype = _result_type(a)
    return u.astype(dtype), (s / unit).astype(dtype), vh.astype(dtype)


@compiled
def pinv(a: Array, rtol: float = -1.0) -> Array:
    """The pseudoinverse of one matrix. A negative ``rtol`` selects the default rank rule."""
    u, s, vh, unit = _factors(a)
    inverse = np.empty((a.shape[1], a.shape[0]), _result_type(a))
    invert(u, s, vh, unit, rtol, inverse)
    return inverse


@compiled
def project(x: Array, mean: Array, components: Array) -> Array:
    """``components @ (x - mean)``: one row's scores, given a model's ``mean_`` and ``components_``.

    For a scaled model pass ``components_ / scale_``.
    """
    if not len(x) == len(mean) == components.shape[1]:
        raise ValueError("x, mean and the rows of components must have one length.")
    scores = np.empty(len(components), _result_type(x))
    for p in range(len(components)):
        total = 0.0
        for j in range(len(x)):
            total += components[p, j] * (np.float64(x[j]) - mean[j])
        scores[p] = total
    return scores
