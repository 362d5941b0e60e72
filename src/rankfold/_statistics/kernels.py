"""Kernel matrices, built a block at a time."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._backend import active
from .._common.arrays import is_sparse
from .._common.blocks import batches
from .._common.types import Array
from .products import row_products

NAMES = ("linear", "poly", "rbf", "sigmoid", "cosine", "precomputed")
_BLOCK_ROWS = 128
_LEAST_ENTRIES_FOR_THREADS = 1 << 19
_ROWS_FOR_ORIGIN = 64
# The RBF exponent -gamma (x.x + y.y - 2 x.y) is off by a few roundings of its largest term. Past
# this size of term, pairs that may be close are measured directly.
_FAR_TERM = 1e4
_TERM_ROUNDING = 1e-13
_NEGLIGIBLE_EXPONENT = -50


@dataclass(frozen=True)
class Kernel:
    """With `to_be_centred`, it may differ from the true kernel by terms that centring removes.

    That lets it drop an offset of the data and the RBF kernel's constant 1, which would cancel.
    """

    kind: str | Callable[..., float]
    gamma: float
    degree: float
    coef0: float
    parameters: dict[str, Any]
    to_be_centred: bool

    def matrix(self, fitted: Any, rows: Any = None) -> Array:
        """Between `rows` and `fitted`, or of `fitted` with itself."""
        if self.kind == "precomputed":
            return _dense(fitted if rows is None else rows).astype(float, order="C")
        symmetric, origin = rows is None, self._origin(fitted)
        right = self._prepared(fitted, origin)
        left = right if symmetric else self._prepared(rows, origin)
        with np.errstate(over="ignore"):
            left_squares, right_squares = _squares(left), _squares(right)
        result = np.empty((left.shape[0], right.shape[0]))

        def fill(start: int) -> None:
            end = min(start + _BLOCK_ROWS, len(result))
            width = end if symmetric else result.shape[1]
            if callable(self.kind):
                block = np.array(
                    [
                        [self.kind(x, y, **self.parameters) for y in right[:width]]
                        for x in left[start:end]
                    ],
                    float,
                )
            else:
                squares = left_squares[start:end], right_squares[:width]
                products = _products(left[start:end], right[:width])
                if self.kind == "rbf":
                    given = (fitted if symmetric else rows)[start:end], fitted
                    block = self._rbf(products, *squares, *given)
                else:
                    block = self._of_products(products, *squares)
            if symmetric and self.kind == "rbf":
                np.fill_diagonal(block[:, start:], not self.to_be_centred)
            result[start:end, :width] = block
            if symmetric:
                result[:start, start:end] = block[:, :start].T

        starts, threads = range(0, len(result), _BLOCK_ROWS), active.backend.num_threads()
        if threads == 1 or callable(self.kind) or result.size < _LEAST_ENTRIES_FOR_THREADS:
            for start in starts:
                fill(start)
        else:
            from concurrent.futures import ThreadPoolExecutor  # slow to import

            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(fill, reversed(starts)))  # the widest blocks first
        return result

    def _origin(self, fitted: Any) -> Any:
        """Where distances are measured from. A sentinel drags the mean away, but not the median."""
        if is_sparse(fitted):
            return 0
        if self.kind == "rbf":
            sample = np.sort(fitted[:: 1 + len(fitted) // _ROWS_FOR_ORIGIN], axis=0)
            return sample[len(sample) // 2]
        if self.kind == "linear" and self.to_be_centred:
            return fitted[0] + self._prepared(fitted, fitted[0]).mean(axis=0)
        return 0

    def _rbf(
        self, exponents: Array, left_squares: Array, right_squares: Array, left: Any, right: Any
    ) -> Array:
        """From the rows' products, in place. `left` and `right` are the rows as they were given."""
        with np.errstate(over="ignore", invalid="ignore"):
            left_terms, right_terms = self.gamma * left_squares[:, None], self.gamma * right_squares
            exponents *= 2 * self.gamma
            exponents -= left_terms
            exponents -= right_terms
            if not left_terms.max() + right_terms.max() <= _FAR_TERM:
                terms = left_terms + right_terms
                are_apart = exponents + _TERM_ROUNDING * terms < _NEGLIGIBLE_EXPONENT
                firsts, seconds = np.nonzero(~((terms <= _FAR_TERM) | are_apart))
                for span in batches(len(firsts), left.shape[1]):
                    i, j = firsts[span], seconds[span]
                    differences = np.subtract(_dense(left[i]), _dense(right[j]), dtype=float)
                    exponents[i, j] = -self.gamma * _squares(differences)
        np.minimum(exponents, 0, out=exponents)
        return np.asarray((np.expm1 if self.to_be_centred else np.exp)(exponents, out=exponents))

    def stored_type(self, fitted: Any) -> np.dtype[Any]:
        """The type whose rounding the entries carry. Only the named kernels work in float64."""
        if callable(self.kind):
            row = _dense(fitted[:1])[0]
            if np.asarray(self.kind(row, row, **self.parameters)).dtype == np.float32:
                return np.dtype(np.float32)
        is_given = callable(self.kind) or self.kind == "precomputed"
        return np.dtype(fitted.dtype if is_given else float)

    def _prepared(self, rows: Any, origin: Any) -> Any:
        """Row-major, since the order of NumPy's sums follows the layout."""
        if callable(self.kind):
            return _dense(rows)
        return (
            rows
            if is_sparse(rows) and np.ndim(origin) == 0
            else np.subtract(_dense(rows), origin, dtype=float, order="C")
        )

    def _of_products(self, products: Array, left_squares: Array, right_squares: Array) -> Array:
        if self.kind == "linear":
            return products
        if self.kind == "cosine":
            lengths = np.outer(np.sqrt(left_squares), np.sqrt(right_squares))
            return np.asarray(products / np.where(lengths > 0, lengths, 1))
        products = self.gamma * products + self.coef0
        return np.tanh(products) if self.kind == "sigmoid" else products**self.degree


def _dense(matrix: Any) -> Array:
    return np.asarray(matrix.toarray() if is_sparse(matrix) else matrix)


def _products(left: Any, right: Any) -> Array:
    if is_sparse(left) or is_sparse(right):
        return _dense(left @ right.T)
    return row_products(right, left).T  # the few rows on the left are the ones to keep in cache


def _squares(rows: Any) -> Array:
    if is_sparse(rows):
        return np.asarray(rows.multiply(rows).sum(axis=1)).ravel()
    return np.asarray(np.einsum("ij,ij->i", rows, rows))
