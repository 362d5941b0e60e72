"""Dask arrays. Dask does all the scheduling; this only builds the graphs."""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import dask
import numpy as np

from .._common.arrays import require_entries
from .._common.extras import extra
from .._common.types import Array
from .base import Source, Summarise, on_block

_FAN_IN = 4


class DaskSource(Source):
    def __init__(self, X: Any, name: str, progress: bool) -> None:
        if X.ndim == 2 and np.isnan(X.shape[1]):
            X = X.copy().compute_chunk_sizes()
        super().__init__(X, name, progress)
        if X.numblocks[1] > 1:  # blocks must hold whole rows
            known = self.shape[0] is not None
            too_large = known and max(X.chunks[0]) * self.shape[1] > 1 << 25
            X = X.rechunk({0: "auto", 1: -1} if too_large else {1: -1})
        self._array = X

    def count_rows(self) -> int:
        if self.shape[0] is None:
            self._array = self._array.copy().compute_chunk_sizes()
            self.shape = self._array.shape
        return int(self.shape[0])

    def reduce(self, summarise: Summarise, combine: Callable[[Any, Any], Any]) -> Any:
        return self._tree(summarise, combine, self.weights)

    def transposed_product(self, vectors: Array) -> Array:
        return np.asarray(self._tree(_weighted_rows, operator.add, vectors.T))

    def map(
        self, function: Callable[[Array], Array], row_shape: tuple[int, ...], out: Any = None
    ) -> Any:
        if out is not None:
            raise ValueError("The result for a Dask array is lazy, so out= cannot receive it.")
        return self._array.map_blocks(
            partial(_mapped, function, row_shape, self.dtype, self._places()),
            chunks=(self._array.chunks[0], *((length,) for length in row_shape)),
            drop_axis=None if row_shape else 1,
            meta=np.empty((0,) * (1 + len(row_shape)), self.dtype),
        )

    def _places(self) -> list[tuple[str, int]]:
        """For each block, the name and the first row by which an error places an entry."""
        heights = self._array.chunks[0]
        if self.shape[0] is None:
            return [(f"Block {i} of {self.name}", 0) for i in range(len(heights))]
        return [(self.name, int(start)) for start in np.cumsum([0, *heights[:-1]])]

    def _tree(
        self, summarise: Summarise, combine: Callable[[Any, Any], Any], by_row: Array | None
    ) -> Any:
        job = dask.delayed([summarise], traverse=False)  # one copy in the graph, not one per block
        blocks = zip(
            self._array.to_delayed().ravel(), self._array.chunks[0], self._places(), strict=True
        )
        parts = [
            dask.delayed(_summarised)(
                job, block, name, start, None if by_row is None else by_row[start : start + height]
            )
            for block, height, (name, start) in blocks
        ]
        while len(parts) > 1:
            groups = (parts[i : i + _FAN_IN] for i in range(0, len(parts), _FAN_IN))
            parts = [dask.delayed(_combined)(combine, *group) for group in groups]
        with self._bar():
            total = parts[0].compute()
        if total is None and by_row is None:
            require_entries((0, self.shape[1]), self.name)
        return total

    def _bar(self) -> Any:
        if not self.progress:
            return contextlib.nullcontext()
        with extra("progress"):
            from tqdm.dask import TqdmCallback
        return TqdmCallback(leave=False)


def _summarised(
    job: list[Summarise], raw: Any, name: str, start: int, weights: Array | None
) -> Any:
    if len(raw) == 0 or (weights is not None and not weights.any()):
        return None
    return on_block(job[0], raw, name, start, None if weights is None else weights.copy())


def _combined(combine: Callable[[Any, Any], Any], *parts: Any) -> Any:
    present = [part for part in parts if part is not None]
    return reduce(combine, present) if present else None


def _mapped(
    function: Callable[[Array], Array],
    row_shape: tuple[int, ...],
    dtype: np.dtype[Any],
    places: list[tuple[str, int]],
    raw: Any,
    block_id: Any = None,
) -> Any:
    if len(raw) == 0:
        return np.empty((0, *row_shape), dtype)
    return on_block(function, raw, *places[block_id[0]])


def _weighted_rows(block: Array, weights: Any) -> Array:
    return np.asarray(weights.T @ block)
