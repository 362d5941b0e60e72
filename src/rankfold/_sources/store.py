"""Memory maps, HDF5, Zarr, AnnData's sparse files, and anything else that slices by rows."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .._common import blocks
from .._common.arrays import as_floats, is_sparse
from .._common.progress import reported
from .._common.types import Array
from .base import Job, RowFunction, Source, on_block
from .reading import Reading


class StoreSource(Source):
    """It reads bands of whole chunks as they are stored, and converts a block of each at a time."""

    def __init__(self, X: Any, reading: Reading) -> None:
        self._store = X
        self._slices_columns = isinstance(X, np.memmap) or hasattr(X, "chunks") or _is_csc(X)
        super().__init__(X, reading, _chunk_shape(X) if self._slices_columns else (1, X.shape[-1]))

    def results(self, job: Job, by_columns: bool) -> Iterator[Any]:
        count, width = self.shape[by_columns], self.shape[not by_columns]
        for band in reported(self._bands(by_columns), count, self.reading.progress):
            stored = self._columns(band) if by_columns else self._rows(band)
            for part in blocks.batches(band.stop - band.start, width):
                span = slice(band.start + part.start, band.start + part.stop)
                yield on_block(
                    job.function,
                    stored[:, part] if by_columns else stored[part],
                    self.reading,
                    (0, span.start) if by_columns else (span.start, 0),
                    job.shared(by_columns) | job.cut(by_columns, span),
                )
            del stored  # before the next is read

    def reduce(self, job: Job, by_columns: bool, combine: Callable[[Any, Any], Any]) -> Any:
        parts = (part for part in self.results(job, by_columns) if part is not None)
        return functools.reduce(combine, parts)

    def total(self, job: Job, by_columns: bool) -> Any:
        total = 0
        for part in self.results(job, by_columns):
            total += part
            del part  # before the next is made, since each may be as large as the model
        return total

    def map(self, function: RowFunction, out: Array | None = None) -> Array:
        gathered, start = function.empty(self) if out is None else out, 0
        for part in self.results(Job(function, {}, {}), False):
            gathered[start : start + len(part)] = part
            start += len(part)
        return gathered

    def _bands(self, by_columns: bool) -> Iterator[slice]:
        count, chunk = self.shape[by_columns], self._chunk_shape[by_columns]
        whole = chunk * max(1, blocks.lines_per_batch(self.shape[not by_columns]) // chunk)
        piece = -(-min(whole, count) // self.readings(by_columns))
        for band in blocks.spans(count, whole):
            for part in blocks.spans(band.stop - band.start, piece):
                yield slice(band.start + part.start, band.start + part.stop)

    def _rows(self, rows: slice) -> Any:
        return _in_memory(self._store[rows])

    def _columns(self, columns: slice) -> Any:
        if self._slices_columns:
            return _in_memory(self._store[:, columns])
        band = np.empty((self.shape[0], columns.stop - columns.start), self.dtype)
        for rows in self._bands(False):
            part = self._rows(rows)[:, columns]
            band[rows] = as_floats(part.toarray() if is_sparse(part) else part, self.reading.name)
        return band


def _in_memory(part: Any) -> Any:
    """A slice of some stores, such as xarray's, is still on disk until it is an array."""
    return part if is_sparse(part) else np.asanyarray(part)


def _is_csc(X: Any) -> bool:
    return getattr(X, "format", None) == "csc"


def _chunk_shape(X: Any) -> tuple[int, ...]:
    """h5py and Zarr have `chunks`, xarray notes those of its file, and the rest have none."""
    if _is_csc(X):
        return X.shape[0], 1
    noted = getattr(X, "encoding", {}).get("preferred_chunks")
    shape = [noted.get(name, 1) for name in X.dims] if noted else getattr(X, "chunks", None)
    return tuple(int(np.max(length)) for length in shape or (1, 1))
