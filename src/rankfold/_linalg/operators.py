"""Arguments that are a table of any kind, or anything else that multiplies vectors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._backend.protocol import Operator, Plannable, operator_of
from .._common.arrays import as_floats, as_matrix
from .._common.types import Array
from .._solvers.passes import BlockPasses, passes_of
from .._sources import held_table
from .._sources.reading import Reading, result_type


class Operand(NamedTuple):
    """One argument, in the forms that a back end takes."""

    matrix: Array | Operator  # for its products
    table: Plannable | Operator  # for the planner, which has better routes than products alone
    dtype: np.dtype[Any]  # of results


def as_operand(a: Any, name: str) -> Operand:
    if hasattr(a, "matvec"):
        operator = _as_operator(a, name)
        return Operand(operator, operator, result_type(np.dtype(getattr(a, "dtype", float)), name))
    table = held_table(a, Reading(name))
    if table is None or isinstance(table, np.ndarray):
        matrix = as_matrix(a if table is None else table, name)
        return Operand(matrix, matrix, matrix.dtype)
    passes = passes_of(table)
    planned: Any = passes if isinstance(passes, BlockPasses) else table
    return Operand(operator_of(passes, planned.shape), planned, table.dtype)


def _as_operator(a: Any, name: str) -> Operator:
    """SciPy's protocol: `matvec`, and perhaps `rmatvec` and the block forms of both."""
    if len(a.shape) != 2:
        raise ValueError(f"{name} must be a matrix, but has shape {a.shape}.")
    rows, columns = map(int, a.shape)

    def images(vectors: Array, of_one: Callable[[Array], Any], of_block: Any, length: int) -> Array:
        if of_block and len(vectors) > 1:
            parts = [of_block(vectors.T)]
        else:  # as 1-D arrays, which is all that some `matvec` functions expect
            parts = [of_one(vector) for vector in vectors]
        products = [as_floats(part, f"The product with {name}") for part in parts]
        count = len(vectors) // len(parts)
        for product in products:
            if product.size != count * length:
                raise ValueError(
                    f"A product with {name} has shape {product.shape}, not {(length, count)}."
                )
        return np.concatenate([part.reshape(length, count).T for part in products], dtype=float)

    def apply(vectors: Array) -> Array:
        return images(vectors, a.matvec, getattr(a, "matmat", getattr(a, "__matmul__", None)), rows)

    def apply_transposed(vectors: Array) -> Array:
        if not hasattr(a, "rmatvec") and hasattr(a, "T"):
            return images(vectors, a.T.__matmul__, a.T.__matmul__, columns)
        try:
            return images(vectors, a.rmatvec, getattr(a, "rmatmat", None), columns)
        except (AttributeError, NotImplementedError, TypeError):
            _require_transpose(a, name)
            raise

    return Operator((rows, columns), apply, apply_transposed)


def _require_transpose(a: Any, name: str) -> None:
    """SciPy's `rmatmat` fails obscurely without an `rmatvec`, so ask for that itself."""
    try:
        if hasattr(a, "rmatvec"):
            a.rmatvec(np.zeros(a.shape[0]))
            return
    except NotImplementedError:
        pass
    raise TypeError(f"This needs the transpose of {name}. Give it an rmatvec.") from None
