"""SciPy trusts a sparse matrix's indices, and so does the core. This checks them first."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.sparse

from .._common.types import Array


def compressed(X: Any, name: str) -> Any:
    """A new CSR or CSC matrix of finite float64 values, which shares X's arrays where it can."""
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
    if not np.isfinite([matrix.data.min(initial=0), matrix.data.max(initial=0)]).all():
        entry = int(np.argmin(np.isfinite(matrix.data)))
        line = np.searchsorted(matrix.indptr, entry, "right") - 1
        row, column = (line, matrix.indices[entry])[:: 1 if by_rows else -1]
        what = "NaN" if np.isnan(matrix.data[entry]) else "infinity"
        raise ValueError(f"{name} has {what} at row {row}, column {column}.")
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
