"""What all sources share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from .._backend import active
from .._backend.fallback.pca.columns import Columns
from .._backend.fallback.pca.spectrum import Scatter
from .._backend.protocol import Moments, Operator
from .._common.arrays import as_floats, as_weights, require_entries, require_finite
from .._common.types import Array
from .._solvers import passes

Summarise: TypeAlias = "Callable[[Array, Array | None], Any]"


class Source(ABC):
    """A table whose blocks are float arrays. The number of rows is None until it is known."""

    is_sparse = False
    shape: tuple[Any, int]

    def __init__(self, X: Any, name: str, progress: bool) -> None:
        if len(X.shape) != 2:
            raise ValueError(f"{name} must be a 2-D table, but has shape {X.shape}.")
        require_entries(X.shape, name)
        self.shape = (None if np.isnan(X.shape[0]) else int(X.shape[0]), int(X.shape[1]))
        self.dtype = as_floats(np.empty(0, X.dtype), name).dtype
        self.name, self.progress = name, progress
        self.weights: Array | None = None

    @abstractmethod
    def reduce(self, summarise: Summarise, combine: Callable[[Any, Any], Any]) -> Any:
        """Combines, in row order, the summaries of the blocks that have any weight."""

    @abstractmethod
    def map(
        self, function: Callable[[Array], Array], row_shape: tuple[int, ...], out: Any = None
    ) -> Any:
        """Stacks the results for each block, which have this type and this shape per row."""

    def count_rows(self) -> int:
        return int(self.shape[0])

    def set_weights(self, sample_weight: Any) -> None:
        if sample_weight is not None:
            self.weights = as_weights(sample_weight, self.count_rows())

    def moments(self, *, with_scatter: bool) -> Moments:
        moments: Moments = self.reduce(partial(block_moments, with_scatter), merged)
        return moments

    def scatter(self, columns: Columns) -> Scatter:
        flops = 20.0 * columns.rows * self.shape[1]
        return Scatter(self.shape[1], flops, partial(passes.scatter_images, self, columns))

    def as_operator(self) -> Operator:
        """The table as it is. Each product is one pass, and holds a vector as long as the table."""

        def apply(vectors: Array) -> Array:
            return np.asarray(self.reduce(partial(_times, vectors), _side_by_side))

        return Operator((self.count_rows(), self.shape[1]), apply, self.transposed_product)

    @abstractmethod
    def transposed_product(self, vectors: Array) -> Array: ...


def block_moments(with_scatter: bool, block: Array, weights: Array | None) -> Moments:
    return Moments._make(active.backend.moments(block, weights, with_scatter))


def merged(first: Moments, second: Moments) -> Moments:
    return Moments._make(active.backend.merge_moments(first, second))


def on_block(function: Callable[..., Any], raw: Any, name: str, first_row: int, *more: Any) -> Any:
    """Calls `function` on a block as floats, placing any bad entry within the whole table."""
    block = as_floats(raw, name)
    try:
        return function(block, *more)
    except ValueError:
        require_finite(block, name, first_row=first_row)
        raise


def _times(vectors: Array, block: Array, _: Array | None) -> Array:
    return np.asarray(vectors @ block.T)


def _side_by_side(first: Array, second: Array) -> Array:
    return np.concatenate([first, second], axis=1)
