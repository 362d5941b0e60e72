"""Products of rows with vectors, whose bits do not depend on the other rows of the batch."""

from __future__ import annotations

import numpy as np

from .._backend import active
from .._common.types import Array


def row_products(rows: Array, vectors: Array, shift: Array | None = None) -> Array:
    """`(rows - shift) @ vectors.T`, for float64 rows.

    NumPy's own product sums in an order that depends on the shape, and afterwards its BLAS threads
    spin on the solver's cores.
    """
    shape, zeros = (len(rows), len(vectors)), np.zeros(rows.shape[1])
    if not all(shape) or not len(zeros):
        return np.zeros(shape)
    shift = zeros if shift is None else np.ascontiguousarray(shift, float)
    products = np.empty(shape)
    active.backend.project(
        rows, (np.ascontiguousarray(vectors, float), shift, zeros + 1, zeros, None), products, None
    )
    return products
