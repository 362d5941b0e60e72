"""Products of rows with vectors, whose bits do not depend on the other rows of the batch."""

from __future__ import annotations

import numpy as np

from .._backend import active
from .._common.types import Array


def row_products(rows: Array, vectors: Array) -> Array:
    """`rows @ vectors.T`, for float64 rows.

    NumPy's own product sums in an order that depends on the shape, and afterwards its BLAS threads
    spin on the solver's cores.
    """
    products, zeros = np.zeros((len(rows), len(vectors))), np.zeros(rows.shape[1])
    if products.size and len(zeros):
        identity = (np.ascontiguousarray(vectors, float), zeros, zeros + 1, zeros, None)
        active.backend.project(rows, identity, products, None)
    return products
