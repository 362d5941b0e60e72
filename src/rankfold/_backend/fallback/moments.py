"""Means and scatter, block by block."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._common.conventions import EPS, normalising_factor
from ..._common.errors import refuse_range
from ..._common.types import Array
from ..protocol import Moments
from . import NonFiniteInput

_BLOCK_ENTRIES = 1 << 18


def frame_block(block: Array, shares: Array) -> tuple[Array, Array, Array]:
    """A shift near the mean, a power of two near the inverse spread, and the block in that frame.

    A constant column's shift is its exact value.
    """
    with np.errstate(all="ignore"):
        origin = block[0].astype(float)
        framed = block - origin
        shift = origin + shares @ framed
        factor = normalising_factor(np.maximum(framed.max(axis=0), -framed.min(axis=0)))
        np.subtract(block, shift, out=framed)
        framed *= factor
    return shift, factor, framed


def of_table(
    x: Array, weights: Array | None, with_scatter: bool, frame: Callable[..., Any]
) -> Moments:
    step = max(_BLOCK_ENTRIES // x.shape[1], 1024 if with_scatter else 16)
    total = None
    for start in range(0, len(x), step):
        block = x[start : start + step]
        frequencies = np.ones(len(block)) if weights is None else weights[start : start + step]
        if not frequencies.all():
            if not np.isfinite(block).all():
                raise NonFiniteInput
            block, frequencies = block[frequencies > 0], frequencies[frequencies > 0]
        if len(block):
            part = _of_block(block, frequencies, weights is not None, with_scatter, frame)
            total = part if total is None else merge(total, part)
    assert total is not None
    return total


def _of_block(
    block: Array, frequencies: Array, weighted: bool, with_scatter: bool, frame: Callable[..., Any]
) -> Moments:
    weight = float(frequencies.sum())
    shift, factor, framed = frame(block, frequencies / weight)
    if not np.isfinite(shift).all():
        if not np.isfinite(block).all():
            raise NonFiniteInput
        refuse_range(shift)
    residue = frequencies @ framed / weight
    if weighted:
        framed *= np.sqrt(frequencies)[:, None]
    scatter = framed.T @ framed - weight * np.outer(residue, residue) if with_scatter else None
    if scatter is None:
        squares = np.einsum("ij,ij->j", framed, framed) - weight * residue**2
    else:
        squares = scatter.diagonal()
    single, rounding = block.dtype == np.float32, EPS * (4 + len(block) ** 0.5 / 2)
    return Moments(
        weight, len(block), single, rounding, shift, factor, residue, squares.clip(min=0), scatter
    )


def merge(a: Moments, b: Moments) -> Moments:
    """As `merge_moments` in `running_moments.cpp`, which explains it."""
    if a.weight < b.weight:
        a, b = b, a
    with np.errstate(over="ignore"):
        distance = b.shift - a.shift
    if not np.isfinite(distance).all():
        refuse_range(distance)
    spreads = [np.abs(distance), (a.squares > 0) / a.factor, (b.squares > 0) / b.factor]
    factor = normalising_factor(np.max(spreads, axis=0))
    own, its = (np.where(part.squares > 0, factor, 0) / part.factor for part in (a, b))
    gap = distance * factor + (b.residue * its - a.residue * own)
    weight = a.weight + b.weight
    residue, coupling = a.residue * own + gap * (b.weight / weight), a.weight / weight * b.weight
    shift, scatter = a.shift + residue / factor, None
    if a.scatter is not None and b.scatter is not None:
        scatter = a.scatter * np.outer(own, own) + b.scatter * np.outer(its, its)
        scatter += coupling * np.outer(gap, gap)
    return Moments(
        weight,
        a.rows + b.rows,
        a.single and b.single,
        float(np.hypot(max(a.rounding, b.rounding), EPS)),
        shift,
        factor,
        residue - (shift - a.shift) * factor,
        a.squares * own**2 + b.squares * its**2 + coupling * gap**2,
        scatter,
    )


def class_scatter(
    x: Array, labels: Array, shifts: Array, factors: Array, weights: Array
) -> tuple[Array, Array]:
    sums, products = np.zeros_like(shifts), np.zeros((x.shape[1],) * 2)
    step = max(_BLOCK_ENTRIES // x.shape[1], 1024)
    with np.errstate(all="ignore"):
        for start in range(0, len(x), step):
            order = start + np.argsort(labels[start : start + step], kind="stable")
            z = (x[order] - shifts[labels[order]]) * factors
            present, firsts = np.unique(labels[order], return_index=True)
            sums[present] += np.add.reduceat(z, firsts)
            z *= np.sqrt(weights)[labels[order], None]
            products += z.T @ z
    return sums, products
