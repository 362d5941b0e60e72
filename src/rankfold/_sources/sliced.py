"""Arrays, memory maps and stores such as HDF5 and Zarr: anything that slices by rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .._common.arrays import as_floats
from .._common.extras import extra
from .._common.types import Array
from .base import Source, Summarise, on_block

_BLOCK_ENTRIES = 1 << 21


class SlicedSource(Source):
    def __init__(self, X: Any, name: str, progress: bool = False) -> None:
        super().__init__(X, name, progress)
        self._table = X
        features = self.shape[1]
        # Merging a block's scatter costs as much as some hundreds of its rows.
        self._block_rows = max(
            _BLOCK_ENTRIES // features, min(2048, 4 * _BLOCK_ENTRIES // features), 1
        )
        chunk = (getattr(X, "chunks", None) or [1])[0]
        if isinstance(chunk, int) and chunk * features <= 16 * _BLOCK_ENTRIES:
            self._block_rows = chunk * max(1, self._block_rows // chunk)  # each is decoded once

    def read(self, rows: slice) -> Any:
        return self._table[rows]

    def slices(self) -> Iterator[slice]:
        total, step = self.shape[0], self._block_rows
        blocks = (slice(start, min(start + step, total)) for start in range(0, total, step))
        if not self.progress:
            yield from blocks
            return
        with extra("progress"):
            from tqdm.auto import tqdm
        with tqdm(total=total, unit=" rows", unit_scale=True, leave=False) as bar:
            for rows in blocks:
                yield rows
                bar.update(rows.stop - rows.start)

    def reduce(self, summarise: Summarise, combine: Callable[[Any, Any], Any]) -> Any:
        total = None
        for rows in self.slices():
            weights = None if self.weights is None else self.weights[rows]
            if weights is None or weights.any():
                part = on_block(summarise, self.read(rows), self.name, rows.start, weights)
                total = part if total is None else combine(total, part)
        return total

    def map(
        self, function: Callable[[Array], Array], row_shape: tuple[int, ...], out: Any = None
    ) -> Any:
        results = np.empty((self.shape[0], *row_shape), self.dtype) if out is None else out
        for rows in self.slices():
            results[rows] = on_block(function, self.read(rows), self.name, rows.start)
        return results

    def transposed_product(self, vectors: Array) -> Array:
        parts = (vectors[:, rows] @ as_floats(self.read(rows), self.name) for rows in self.slices())
        return np.asarray(sum(parts))
