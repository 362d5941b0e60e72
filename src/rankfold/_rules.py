"""The conventions that every result follows. `conventions.hpp` is their home in C++."""

from __future__ import annotations

from typing import Any

import numpy as np

from ._types import Array

EPS = 2.0**-52


def default_rtol(dtype: np.dtype[Any], rows: int, columns: int) -> float:
    """The rank rule: a singular value counts when it exceeds this times the largest."""
    return max(float(np.finfo(dtype).eps) * min(rows, columns), EPS * max(rows, columns))


def count_for_share(shares: Array, fraction: float, dtype: np.dtype[Any]) -> int:
    """The fewest leading shares that reach the fraction; one more than there are if all do not."""
    allowance = 1e-6 if dtype == np.float32 else 1e-12
    return int(np.searchsorted(np.cumsum(shares), fraction - allowance)) + 1


def conventional_signs(vectors: Array) -> Array:
    """For each vector along the last axis, 1 or -1: whichever makes its largest entry positive.

    Entries within 1e-6 of the largest are tied, and the first decides, so that rounding cannot.
    """
    if not vectors.size:
        return np.ones(vectors.shape[:-1], vectors.dtype)
    sizes = np.abs(vectors)
    first = np.argmax(sizes >= sizes.max(axis=-1, keepdims=True) * (1 - 1e-6), axis=-1)
    deciding = np.take_along_axis(vectors, first[..., None], -1)[..., 0]
    return np.where(deciding < 0, -1, 1).astype(vectors.dtype)
