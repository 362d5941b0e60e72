"""What all sources share."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._backend.protocol import Block, SparseTable
from .._common import blocks
from .._common.arrays import as_floats, float_type, is_sparse
from .._common.errors import refuse_range
from .._common.memory import memory_limit, require_memory
from .._common.progress import Progress, reported
from .._common.types import Array
from .reading import Reading, require_table, result_type

# A band of whole chunks may always take this much, or this many chunks, or this share of the
# table; but never more than this share of the memory.
_BAND_BYTES, _BAND_CHUNKS, _BAND_SHARE_OF_TABLE, _BAND_SHARE_OF_MEMORY = 1 << 27, 8, 1 / 16, 1 / 4


class Job(NamedTuple):
    """`function(block, **by_row, **by_column)`, which gives None if the block adds nothing.

    The arrays run along the table's rows or columns in their last axis. Each block gets its part.
    """

    function: Callable[..., Any]
    by_row: dict[str, Array]
    by_column: dict[str, Array]

    def cut(self, by_columns: bool, span: slice) -> dict[str, Array]:
        along = self.by_column if by_columns else self.by_row
        return {name: array[..., span] for name, array in along.items()}

    def shared(self, by_columns: bool) -> dict[str, Array]:
        return self.by_row if by_columns else self.by_column


@dataclass(frozen=True)
class RowFunction:
    """Gives a result of `row_shape` for each row of a block."""

    function: Callable[[Any], Array]
    row_shape: tuple[int, ...]
    takes_sparse: bool = False

    def __call__(self, block: Block) -> Array:
        if self.takes_sparse or not isinstance(block, SparseTable):
            return self.function(block)
        results = self.empty(block)
        for rows, dense in dense_batches(block):
            results[rows] = self.function(dense)
        return results

    def empty(self, table: Any) -> Array:
        shape = (table.shape[0], *self.row_shape)
        require_memory(math.prod(shape) * table.dtype.itemsize)
        return np.empty(shape, table.dtype)


class Source:  # not an ABC, whose `isinstance` a small fit would notice
    """A table that is read in blocks of whole rows, or of whole columns.

    The number of rows is None until it is known.
    """

    shape: tuple[Any, int]

    def __init__(self, X: Any, reading: Reading, chunk_shape: tuple[int, ...]) -> None:
        require_table(X, reading.name)
        self.shape = (None if np.isnan(X.shape[0]) else int(X.shape[0]), int(X.shape[1]))
        self.dtype = result_type(X.dtype, reading.name)
        self.reading = reading
        self._chunk_shape, self._entry_bytes = chunk_shape, X.dtype.itemsize

    @abstractmethod
    def results(self, job: Job, by_columns: bool) -> Iterable[Any]:
        """One for each block that is not empty, in order."""

    @abstractmethod
    def reduce(self, job: Job, by_columns: bool, combine: Callable[[Any, Any], Any]) -> Any:
        """The results that are not None, combined in order."""

    @abstractmethod
    def total(self, job: Job, by_columns: bool) -> Any:
        """The sum of the results."""

    @abstractmethod
    def map(self, function: RowFunction, out: Array | None = None) -> Any:
        """The results for all rows."""

    def count_rows(self) -> int:
        return int(self.shape[0])

    def readings(self, by_columns: bool) -> int:
        """How often such a pass decodes each chunk.

        That is once, unless the chunks lie across the pass and a band of them is too large to hold.
        """
        (rows, columns), (height, width) = self.shape, self._chunk_shape
        band = rows * min(width, columns) if by_columns else min(height, rows) * columns
        band_bytes = band * self._entry_bytes
        if band_bytes <= _BAND_BYTES:
            return 1
        allowed = max(_BAND_CHUNKS * height * width, _BAND_SHARE_OF_TABLE * rows * columns)
        most = min(allowed * self._entry_bytes, _BAND_SHARE_OF_MEMORY * memory_limit())
        return min(math.ceil(band_bytes / max(most, _BAND_BYTES)), self._chunk_shape[by_columns])


Table: TypeAlias = "Block | Source"


def dense_batches(block: Block, progress: Progress = None) -> Iterator[tuple[slice, Array]]:
    """Its rows, of which only a batch at a time is filled in."""
    lines: Any = block.matrix.tocsr() if isinstance(block, SparseTable) else block
    for rows in reported(blocks.batches(*block.shape), block.shape[0], progress):
        yield (
            rows,
            np.asarray(lines[rows] if lines is block else lines[rows].toarray(), float_type(block)),
        )


def on_block(
    function: Callable[..., Any],
    raw: Any,
    reading: Reading,
    corner: tuple[int, int],
    arrays: dict[str, Array],
) -> Any:
    """Calls `function` on a block as it is read, and places any bad entry in the whole table."""
    # Arrays that came over a network need not be aligned.
    arrays = {name: np.require(array, requirements=["C", "A"]) for name, array in arrays.items()}
    if is_sparse(raw):
        from .sparse import sparse_table

        block = sparse_table(raw, reading, corner)
    else:
        block = as_floats(raw, reading.name, reading.keeps_bytes)
    try:
        return function(block, **arrays)
    except ValueError:
        reading.require_finite(block, None, corner)
        if corner[1]:
            _require_range(block, corner[1])
        raise


def _require_range(block: Block, first_column: int) -> None:
    """The back end has counted the columns of the block alone."""
    extremes = np.array([(rows.min(axis=0), rows.max(axis=0)) for _, rows in dense_batches(block)])
    with np.errstate(over="ignore"):
        ranges = np.ptp(extremes, axis=(0, 1))
    if np.isinf(ranges).any():
        refuse_range(ranges, first_column)
