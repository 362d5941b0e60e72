"""SciPy's sparse matrices, centred and scaled without filling them in."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse

from .._backend import active
from .._backend.fallback.pca.columns import Columns
from .._backend.fallback.pca.spectrum import Scatter
from .._backend.protocol import Moments, Operator
from .._common.conventions import normalising_factor
from .._common.types import Array
from .sliced import SlicedSource
from .sparse_checks import compressed

_CHUNK_ENTRIES = 1 << 16


class SparseSource(SlicedSource):
    """Products read the compressed arrays. Only the routes that need rows get dense blocks."""

    is_sparse = True

    def __init__(self, X: Any, name: str, progress: bool) -> None:
        super().__init__(X, name, progress)
        self._table = compressed(X, name)
        self._by_rows = self._table.format == "csr"
        length = self.shape[self._by_rows]
        self._lines = (self._table.indptr, self._table.indices, self._table.data, length)

    @cached_property
    def rows(self) -> Any:
        return self._table.tocsr()

    def read(self, rows: slice) -> Any:
        return self.rows[rows].toarray().astype(self.dtype, copy=False)

    def product(self, vectors: Array) -> Array:
        return active.backend.sparse_product(self._lines, vectors, not self._by_rows)

    def transposed_product(self, vectors: Array) -> Array:
        return active.backend.sparse_product(self._lines, vectors, self._by_rows)

    def as_operator(self) -> Operator:
        return Operator(self.shape, self.product, self.transposed_product)

    def centred(self, shift: Array, factor: Array, residue: Array, deviations: Array) -> Operator:
        """(X - shift) * factor - residue, where `deviations` are those of the result's columns.

        Subtracting a mean after the product would cancel in a column whose mean dwarfs its spread.
        Such a column has next to no zeros, so it is kept dense, and centred first.
        """
        dense = np.flatnonzero(np.abs(shift * factor) > 100 * deviations)
        apart = (self._table[:, dense].toarray() - shift[dense]) * factor[dense] - residue[dense]
        factor, means = factor.copy(), shift * factor + residue
        factor[dense] = means[dense] = 0

        def apply(vectors: Array) -> Array:
            images = self.product(vectors * factor)
            images -= np.einsum("ij,j", vectors, means)[:, None]
            if len(dense):
                images += vectors[:, dense] @ apart.T
            return images

        def apply_transposed(vectors: Array) -> Array:
            images = self.transposed_product(vectors) * factor
            images -= vectors.sum(axis=1)[:, None] * means
            if len(dense):
                images[:, dense] = vectors @ apart
            return np.asarray(images)

        return Operator(self.shape, apply, apply_transposed)

    def scatter(self, columns: Columns) -> Scatter:
        deviations = np.sqrt(columns.squares / columns.weight)
        a = self.centred(columns.shift, columns.factor, columns.residue, deviations)
        rows, features = self.shape
        flops, weights = 60.0 * (self._table.nnz + rows + features), self.weights

        def of_features(vectors: Array) -> Array:
            scores = a.apply(vectors)
            return a.apply_transposed(scores if weights is None else scores * weights)

        if features <= rows:
            return Scatter(features, flops, of_features)
        roots = 1 if weights is None else np.sqrt(weights)

        def to_features(vectors: Array) -> Array:
            return a.apply_transposed(vectors * roots)

        return Scatter(
            rows, flops, lambda vectors: a.apply(to_features(vectors)) * roots, to_features
        )

    def moments(self, *, with_scatter: bool) -> Moments:
        if with_scatter:
            return super().moments(with_scatter=True)
        rows, features = self.shape
        weights = np.ones(rows) if self.weights is None else self.weights
        weight, weighty_rows = float(weights.sum()), int(np.count_nonzero(weights))
        shift = self.transposed_product((weights / weight)[None])[0]
        largest = np.abs(shift)
        for column, values, _ in self._entries():
            np.maximum.at(largest, column, np.abs(values))
        factor = normalising_factor(largest)

        counts, stored, sums, squares = totals = np.zeros((4, features))
        for column, values, frequency in self._entries():
            z = (values - shift[column]) * factor[column]
            weighted = z if frequency is None else z * frequency
            for total, terms in zip(totals, (None, frequency, weighted, weighted * z), strict=True):
                total += np.bincount(column, terms, features)
        absent = np.where(counts < weighty_rows, weight - stored, 0)
        sums -= absent * (shift * factor)
        squares += absent * (shift * factor) ** 2
        residue, about_mean = sums / weight, squares - sums * sums / weight
        constant = about_mean <= 1e-12 * squares
        shift[constant] += (residue / factor)[constant]
        residue[constant] = about_mean[constant] = 0
        single = self.dtype == np.float32
        return Moments(weight, weighty_rows, single, 0.0, shift, factor, residue, about_mean, None)

    def _entries(self) -> Iterator[tuple[Array, Array, Array | None]]:
        """Chunks of the entries that have weight, duplicates summed: columns, values, weights."""
        starts, indices, values, length = self._lines
        step = max(_CHUNK_ENTRIES, 2 * self.shape[1])
        cuts = np.unique(
            [0, *np.searchsorted(starts, np.arange(0, starts[-1], step)), len(starts) - 1]
        )
        for first, end in itertools.pairwise(cuts):
            span = slice(starts[first], starts[end])
            arrays = values[span], indices[span], starts[first : end + 1] - starts[first]
            chunk = scipy.sparse.csr_matrix(arrays, (end - first, length), copy=True)
            chunk.sum_duplicates()
            line = np.repeat(np.arange(first, end), np.diff(chunk.indptr))
            row, column = (line, chunk.indices.astype(np.intp))[:: 1 if self._by_rows else -1]
            if self.weights is None:
                yield column, chunk.data, None
            else:
                live = self.weights[row] > 0
                yield column[live], chunk.data[live], self.weights[row[live]]
