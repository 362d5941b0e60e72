"""Tables that are read a block of rows at a time."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from .._common.arrays import as_table, is_sparse
from .base import Source
from .sliced import SlicedSource


def source_of(X: Any, name: str = "X", *, progress: bool = False) -> Source | None:
    """None if X is best handled as one array in memory."""
    if type(X) is np.ndarray and not progress:
        return None
    if is_sparse(X):
        from .sparse import SparseSource

        return SparseSource(X, name, progress)
    if (dask := sys.modules.get("dask.array")) and isinstance(X, dask.Array):
        from .dask import DaskSource

        return DaskSource(X, name, progress)
    if _is_store(X):
        return SlicedSource(X, name, progress)
    return SlicedSource(as_table(X, name), name, progress) if progress else None


def _is_store(X: Any) -> bool:
    if isinstance(X, np.ndarray):  # the core reads a map of floats in place
        return isinstance(X, np.memmap) and not (X.dtype in (np.float32, float) and X.flags.aligned)
    sliceable = hasattr(X, "__getitem__") and len(getattr(X, "shape", ())) == 2
    return sliceable and isinstance(getattr(X, "dtype", None), np.dtype)
