"""From whatever holds a table to one of three things: an array, a sparse table or a source.

A source is a table that is not in memory. It runs jobs on its blocks, and knows no mathematics.
"""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from .._common.arrays import as_table, holds_bytes, is_sparse
from .._common.foreign import is_instance
from .._common.types import Array
from .base import RowFunction, Source, Table
from .reading import Reading
from .store import StoreSource

_PLAIN = Reading()


def table_of(X: Any, reading: Reading = _PLAIN, *, least_columns: int = 1) -> Table:
    if type(X) is not np.ndarray and (held := held_table(X, reading)) is not None:
        if not isinstance(held, np.ndarray):
            return held
        X = held
    return as_table(X, reading.name, least_columns=least_columns, keep_bytes=reading.keeps_bytes)


def map_rows(table: Table, function: RowFunction, out: Array | None = None) -> Any:
    """The function's results for all rows. For a Dask array they are lazy."""
    if isinstance(table, Source):
        return table.map(function, out)
    if out is None:
        return function(table)
    out[...] = function(table)
    return out


def held_table(X: Any, reading: Reading) -> Table | None:
    """None if X is best converted to one array."""
    if is_instance(X, "anndata", "AnnData"):
        held = held_table(X.X, reading)
        return np.asarray(X.X) if held is None else held
    if is_instance(X, "dask.dataframe", "DataFrame"):
        X = _array_of_dask_frame(X, reading.name)
    labelled = is_instance(X, "xarray", "DataArray", "Variable")
    if labelled and (X.chunks or X._in_memory):  # otherwise `data` would load the file
        X = X.data
    if is_sparse(X) or _is_sparse_frame(X):
        from .sparse import sparse_table

        return sparse_table(X, reading)
    if is_instance(X, "dask.array", "Array"):
        from .dask import DaskSource

        return DaskSource(X, reading, lazy=not labelled)
    if _is_store(X, reading):
        return StoreSource(X, reading)
    return X if labelled else None


def _array_of_dask_frame(frame: Any, name: str) -> Any:
    """Its rows are counted by the first pass."""
    for label, kind in frame.dtypes.items():
        if kind.kind not in "biuf":
            raise ValueError(f"Column {label!r} of {name} has dtype {kind}, not numbers. Drop it.")
    is_narrow = all(kind.kind == "f" and kind.itemsize <= 4 for kind in frame.dtypes)
    return frame.astype(np.float32 if is_narrow else float).to_dask_array()


def _is_sparse_frame(X: Any) -> bool:
    """A numeric pandas frame in which most columns leave out their zeros."""
    if not is_instance(X, "pandas", "DataFrame"):
        return False
    types, sparse = X.dtypes.tolist(), sys.modules["pandas"].SparseDtype
    count = sum(isinstance(kind, sparse) and kind.fill_value in {0} for kind in types)
    return 2 * count > len(types) and all(kind.kind in "biuf" for kind in types)


def _is_store(X: Any, reading: Reading) -> bool:
    if isinstance(X, np.ndarray):
        is_floats = X.dtype in (np.float32, float) and X.flags.aligned
        read_in_place = is_floats or (reading.keeps_bytes and holds_bytes(X))
        return isinstance(X, np.memmap) and not read_in_place
    sliceable = hasattr(X, "__getitem__") and len(getattr(X, "shape", ())) == 2
    return sliceable and isinstance(getattr(X, "dtype", None), np.dtype)
