"""Arguments that are a dense matrix, or anything else that multiplies vectors."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._backend.protocol import Operator
from .._common.arrays import as_floats, as_matrix
from .._common.types import Array
from .._sources import source_of


def as_matrix_or_operator(a: Any, name: str) -> tuple[Array | Operator, np.dtype[Any]]:
    """The argument as a back end takes it, and the type of its results."""
    if source := source_of(a, name):
        return source.as_operator(), source.dtype
    if not hasattr(a, "matvec"):
        matrix = as_matrix(a, name)
        return matrix, matrix.dtype
    if len(a.shape) != 2:
        raise ValueError(f"{name} must be a matrix, but has shape {a.shape}.")
    rows, columns = map(int, a.shape)

    def images(product: Any, count: int, length: int) -> Array:
        result = as_floats(product, f"The product with {name}")
        if result.size != count * length:
            raise ValueError(
                f"A product with {name} has shape {result.shape}, not {(length, count)}."
            )
        return result.reshape(length, count).T.astype(float, copy=False)

    # One vector goes as a 1-D array, which is all that some `matvec` functions expect.
    def apply(vectors: Array) -> Array:
        return images(a @ (vectors[0] if len(vectors) == 1 else vectors.T), len(vectors), rows)

    def apply_transposed(vectors: Array) -> Array:
        try:
            product = a.T @ (vectors[0] if len(vectors) == 1 else vectors.T)
        except (NotImplementedError, TypeError):
            _require_transpose(a, name)
            raise
        return images(product, len(vectors), columns)

    return Operator((rows, columns), apply, apply_transposed), as_floats(
        np.empty(0, a.dtype), name
    ).dtype


def _require_transpose(a: Any, name: str) -> None:
    """SciPy's `rmatmat` fails obscurely without an `rmatvec`, so ask for that itself."""
    try:
        a.rmatvec(np.zeros(a.shape[0]))
    except NotImplementedError:
        raise TypeError(f"This needs the transpose of {name}. Give it an rmatvec.") from None
