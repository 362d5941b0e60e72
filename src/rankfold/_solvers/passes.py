"""Passes over the centred matrix A. Their jobs are module functions, so that Dask can ship them."""

from __future__ import annotations

import operator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from .._backend.fallback.pca.columns import Columns
from .._common.types import Array

if TYPE_CHECKING:
    from .._sources.base import Source


def triangular_factor(source: Source, columns: Columns) -> Array:
    """F with F'F = A'A and no more rows than columns, by orthogonal transformations alone."""
    return np.asarray(source.reduce(partial(_factor, columns), _stacked))


def scatter_images(source: Source, columns: Columns, vectors: Array) -> Array:
    return np.asarray(source.reduce(partial(_images, columns, vectors), operator.add))


def squares_outside(source: Source, columns: Columns, basis: Array) -> float:
    return float(source.reduce(partial(_squares_outside, columns, basis), operator.add))


def _stacked(*parts: Array) -> Array:
    rows = np.concatenate(parts)
    return np.asarray(np.linalg.qr(rows, "r") if len(rows) > rows.shape[1] else rows)


def _factor(columns: Columns, block: Array, weights: Array | None) -> Array:
    return _stacked(columns.apply(block, weights))


def _images(columns: Columns, vectors: Array, block: Array, weights: Array | None) -> Array:
    rows = columns.apply(block, weights)
    return np.asarray(vectors @ rows.T @ rows)


def _squares_outside(columns: Columns, basis: Array, block: Array, weights: Array | None) -> float:
    rows = columns.apply(block, weights)
    rows -= rows @ basis.T @ basis
    return float(np.vdot(rows, rows))
