"""Dask arrays. Dask does all the scheduling; this only builds the graphs.

A graph has a few tasks for each block. What all blocks need, such as a model, is one task of its
own, so it travels to each worker once.
"""

from __future__ import annotations

import contextlib
import functools
import operator
from collections.abc import Callable
from typing import Any

import dask
import dask.array
import dask.callbacks
import numpy as np

from .._common.arrays import require_entries
from .._common.blocks import BATCH_ENTRIES
from .._common.types import Array
from .base import Job, RowFunction, Source, on_block
from .reading import Reading, require_table

_FAN_IN = 4


class DaskSource(Source):
    def __init__(self, X: Any, reading: Reading, *, lazy: bool = True) -> None:
        require_table(X, reading.name)
        if np.isnan(X.shape[1]):
            X = X.copy().compute_chunk_sizes()
        super().__init__(X, reading._replace(progress=None), X.chunksize)
        self._array, self._lazy, self._progress = X, lazy, reading.progress

    def count_rows(self) -> int:
        if self.shape[0] is None:
            self._array = self._array.copy().compute_chunk_sizes()
            self.shape, self._chunk_shape = self._array.shape, self._array.chunksize
            require_entries(self.shape, self.reading.name)
        return int(self.shape[0])

    def readings(self, by_columns: bool) -> int:
        """Joining chunks across a pass is a shuffle, which is charged as that many readings."""
        if self.shape[0] is None:
            return self._array.numblocks[0] if by_columns else 1
        return super().readings(by_columns)

    def results(self, job: Job, by_columns: bool) -> list[Any]:
        return [part for part in self._computed(self._tasks(job, by_columns)) if part is not None]

    def reduce(self, job: Job, by_columns: bool, combine: Callable[[Any, Any], Any]) -> Any:
        parts = self._tasks(job, by_columns)
        while len(parts) > 1:
            groups = (parts[i : i + _FAN_IN] for i in range(0, len(parts), _FAN_IN))
            parts = [dask.delayed(_combined)(combine, *group) for group in groups]
        (total,) = self._computed(parts)
        if total is None:
            require_entries((0, self.shape[1]), self.reading.name)
        return total

    def total(self, job: Job, by_columns: bool) -> Any:
        return self.reduce(job, by_columns, operator.add)

    def map(self, function: RowFunction, out: Array | None = None) -> Any:
        if out is not None and self._lazy:
            raise ValueError("The result for a Dask array is lazy, so out= cannot receive it.")
        array, row_shape = self._in_bands(False), function.row_shape
        results = dask.array.blockwise(
            _mapped,
            "ik"[: 1 + len(row_shape)],
            *(_once((function, self.reading, self.dtype)), None),
            *(array, "ij"),
            *(dask.array.from_array(_starts(array.chunks[0]), chunks=1), "i"),
            new_axes=dict(zip("k", row_shape, strict=False)),
            adjust_chunks={"i": array.chunks[0]},
            align_arrays=False,
            meta=np.empty((0,) * (1 + len(row_shape)), self.dtype),
        )
        if self._lazy:
            return results
        (computed,) = self._computed([results])
        if out is not None:
            out[...] = computed
        return computed if out is None else out

    def _in_bands(self, by_columns: bool) -> Any:
        """With chunks of whole rows, or of whole columns."""
        along, across = int(by_columns), int(not by_columns)
        if self._array.numblocks[across] == 1:
            return self._array
        if by_columns:
            self.count_rows()
        if (pieces := self.readings(by_columns)) == 1:
            return self._array.rechunk({across: -1})
        lines = max(self._chunk_shape[along] // pieces, BATCH_ENTRIES // self.shape[across], 1)
        return self._array.rechunk({along: lines, across: -1})

    def _tasks(self, job: Job, by_columns: bool) -> list[Any]:
        if job.by_row:
            self.count_rows()
        array = self._in_bands(by_columns)
        lengths = array.chunks[by_columns]
        shared = _once((job.function, self.reading, by_columns, job.shared(by_columns)))
        blocks = zip(array.to_delayed().ravel(), _starts(lengths).tolist(), lengths, strict=True)
        return [
            dask.delayed(_result)(
                shared, block, start, job.cut(by_columns, slice(start, start + length))
            )
            for block, start, length in blocks
        ]

    def _computed(self, tasks: list[Any]) -> tuple[Any, ...]:
        progress = self._progress

        def after_task(key: Any, result: Any, graph: Any, state: Any, worker: Any) -> None:
            counts = [len(state[stage]) for stage in ("finished", "running", "ready", "waiting")]
            if progress:
                progress(counts[0] / sum(counts))

        if progress:
            progress(0)
        with dask.callbacks.Callback(posttask=after_task) if progress else contextlib.nullcontext():
            return tuple(dask.compute(*tasks))


class _Parcel:
    """Dask searches lists, tuples and dictionaries for tasks, and would rebuild them."""

    def __init__(self, contents: tuple[Any, ...]) -> None:
        self.contents = contents


def _once(contents: tuple[Any, ...]) -> Any:
    return dask.delayed(_Parcel(contents), traverse=False)


def _starts(lengths: tuple[Any, ...]) -> Array:
    """Each block's first line. Where the lengths are unknown, minus one less its own number."""
    if np.isnan(lengths).any():
        return -1 - np.arange(len(lengths))
    return np.cumsum([0, *lengths[:-1]])


def _placed(reading: Reading, start: int, by_columns: bool) -> tuple[Reading, tuple[int, int]]:
    if start < 0:
        return reading._replace(name=f"Block {-1 - start} of {reading.name}"), (0, 0)
    return reading, (0, start) if by_columns else (start, 0)


def _result(shared: _Parcel, raw: Any, start: int, own: dict[str, Array]) -> Any:
    function, reading, by_columns, arrays = shared.contents
    if 0 in raw.shape:
        return None
    return on_block(function, raw, *_placed(reading, start, by_columns), arrays | own)


def _combined(combine: Callable[[Any, Any], Any], *parts: Any) -> Any:
    present = [part for part in parts if part is not None]
    return functools.reduce(combine, present) if present else None


def _mapped(shared: _Parcel, band: list[Any], start: Array) -> Any:
    (function, reading, dtype), (raw,) = shared.contents, band
    if raw.shape[0] == 0:
        return np.empty((0, *function.row_shape), dtype)
    return on_block(function, raw, *_placed(reading, int(start[0]), False), {})
