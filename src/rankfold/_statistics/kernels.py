"""Kernel matrices, built a block at a time."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._backend import active
from .._common.arrays import is_sparse
from .._common.types import Array

NAMES = ("linear", "poly", "rbf", "sigmoid", "cosine", "precomputed")
_BLOCK_ROWS = 128
_LEAST_ENTRIES_FOR_THREADS = 1 << 19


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
        symmetric, origin = rows is None, 0
        if (self.kind == "rbf" or (self.kind == "linear" and self.to_be_centred)) and not is_sparse(
            fitted
        ):
            origin = fitted[0] + self._prepared(fitted, fitted[0]).mean(axis=0)
        right = self._prepared(fitted, origin)
        left = right if symmetric else self._prepared(rows, origin)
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
                block = self._of_products(
                    _products(left[start:end], right[:width]),
                    left_squares[start:end],
                    right_squares[:width],
                )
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
        if self.kind == "rbf":
            products *= 2 * self.gamma
            products -= self.gamma * left_squares[:, None]
            products -= self.gamma * right_squares
            np.minimum(products, 0, out=products)
            return np.asarray((np.expm1 if self.to_be_centred else np.exp)(products, out=products))
        products = self.gamma * products + self.coef0
        return np.tanh(products) if self.kind == "sigmoid" else products**self.degree


def _dense(matrix: Any) -> Array:
    return np.asarray(matrix.toarray() if is_sparse(matrix) else matrix)


def _products(left: Any, right: Any) -> Array:
    """By the back end: after a product of NumPy's, its BLAS threads spin on the solver's cores."""
    if is_sparse(left) or is_sparse(right):
        return _dense(left @ right.T)
    transposed, zeros = np.empty((len(right), len(left))), np.zeros(left.shape[1])
    identity = (left, zeros, zeros + 1, zeros, None)
    active.backend.project(right, identity, transposed, None)
    return transposed.T


def _squares(rows: Any) -> Array:
    if is_sparse(rows):
        return np.asarray(rows.multiply(rows).sum(axis=1)).ravel()
    return np.asarray(np.einsum("ij,ij->i", rows, rows))
