"""Sparse matrices and frames. SciPy and the core both trust indices, so this checks them."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.sparse

from .._backend.protocol import Block, SparseTable
from .._common.arrays import as_floats, bad_entry
from .._common.memory import require_memory
from .._common.types import Array
from .reading import Reading, require_table, result_type


def sparse_table(X: Any, reading: Reading, corner: tuple[int, int] | None = None) -> Block:
    """It is an array only if it has NaN that the reading allows, since gaps are filled in those."""
    require_table(X, reading.name)
    given = _matrix_of_frame(X, reading.name) if hasattr(X, "columns") else X
    dtype, matrix = result_type(given.dtype, reading.name), _compressed(given, reading.name)
    if np.isfinite([matrix.data.min(initial=0), matrix.data.max(initial=0)]).all():
        return SparseTable(matrix, matrix.shape, dtype)
    if reading.allow_nan:
        require_memory(8 * matrix.shape[0] * matrix.shape[1])
        return np.asarray(matrix.astype(dtype).toarray())
    entries = matrix.tocoo()
    bad = np.flatnonzero(~np.isfinite(entries.data))
    first = bad[np.lexsort((entries.col[bad], entries.row[bad]))[0]]
    place = tuple(np.add((entries.row[first], entries.col[first]), corner or 0))
    message = bad_entry(reading.name, entries.data[first], place, 1 if corner else len(bad), X)
    raise ValueError(f"{message} {reading.remedy}")


def _matrix_of_frame(frame: Any, name: str) -> Any:
    """Columns that are not sparse, or leave out some other value than 0, may be among them."""
    rows, values = [], []
    for _, column in frame.items():
        if getattr(column.dtype, "fill_value", None) in {0}:
            rows.append(column.array.sp_index.to_int_index().indices)
            values.append(as_floats(column.array.sp_values, name))
        else:
            entries = as_floats(column, name)
            rows.append(np.flatnonzero(entries))
            values.append(entries[rows[-1]])
    starts = np.cumsum([0, *map(len, rows)])
    return scipy.sparse.csc_matrix(
        (np.concatenate(values), np.concatenate(rows), starts), frame.shape
    )


def _compressed(X: Any, name: str) -> Any:
    """A new CSR or CSC matrix of float64 values, which shares X's arrays where it can."""
    if X.format == "coo":
        for axis, indices in enumerate((X.row, X.col)):
            _require(len(indices) == len(X.data), name, "its arrays differ in length")
            _require_within(indices, X.shape[axis], name)
    elif X.format == "bsr":
        _check_lines(X, X.shape[0] // X.blocksize[0], X.shape[1] // X.blocksize[1], name)
    if X.format not in ("csr", "csc"):
        X = X.tocsr()
    by_rows = X.format == "csr"
    _check_lines(X, X.shape[not by_rows], X.shape[by_rows], name)

    count = int(X.indptr[-1])
    matrix = (scipy.sparse.csr_matrix if by_rows else scipy.sparse.csc_matrix)(X.shape)
    narrow = X.indices.dtype == np.int32 and max(count, *X.shape) < 2**31
    index_type = np.int32 if narrow else np.int64
    # Assigned, since the constructor would copy 64-bit indices to narrow them.
    matrix.indptr = np.require(X.indptr, index_type, ["C", "A"])
    matrix.indices = np.require(X.indices[:count], index_type, ["C", "A"])
    matrix.data = np.require(X.data[:count], np.float64, ["C", "A"])
    return matrix


def _check_lines(X: Any, lines: int, length: int, name: str) -> None:
    starts = X.indptr
    _require(
        starts.dtype.kind in "iu" and X.indices.dtype.kind in "iu",
        name,
        "an index is not an integer",
    )
    _require(starts.shape == (lines + 1,), name, f"indptr must have {lines + 1} entries")
    _require(starts[0] == 0 and np.all(starts[1:] >= starts[:-1]), name, "indptr must rise from 0")
    _require(starts[-1] <= min(len(X.indices), len(X.data)), name, "indptr points past the data")
    _require_within(X.indices[: starts[-1]], length, name)


def _require_within(indices: Array, length: int, name: str) -> None:
    for extreme in (indices.min(initial=0), indices.max(initial=0)):
        _require(0 <= extreme < length, name, f"index {extreme} is outside 0 to {length - 1}")


def _require(condition: Any, name: str, fault: str) -> None:
    if not condition:
        raise ValueError(f"{name} is a malformed sparse matrix: {fault}.")
