"""From moments to the map that centres and scales a table."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...._common.conventions import normalising_factor
from ...._common.errors import refuse_range
from ...._common.types import Array
from ...protocol import Moments, PcaSettings


class Columns:
    """Describes A = ((X - shift) * factor - residue) * sqrt(weights), which PCA factorises.

    A is in a working unit, where its most variable column has a deviation of about 1. A constant
    column has factor 0. `gains` takes the moments' own frame to that of A.
    """

    def __init__(self, moments: Moments, settings: PcaSettings) -> None:
        self.dtype: np.dtype[Any] = np.dtype(np.float32 if moments.single else np.float64)
        self.weight, self.rows = moments.weight, moments.rows
        self.degrees = _degrees_of_freedom(moments, settings.ddof)
        varies = moments.squares > 0
        with np.errstate(over="ignore"):
            self.deviations = np.sqrt(moments.squares / self.degrees) / moments.factor
        if np.isinf(self.deviations).any():
            refuse_range(self.deviations)
        self.unit = 1.0 if settings.scale else float(normalising_factor(self.deviations.max()))
        mean = moments.shift + moments.residue / moments.factor
        self.shift = mean.astype(self.dtype).astype(float)
        self.factor = varies * self.unit
        if settings.scale:
            for column in np.flatnonzero(varies & (self.deviations < 1 / np.finfo(self.dtype).max)):
                raise ValueError(
                    f"The spread of column {column} is too small to divide by. Change its unit."
                )
            self.factor[varies] = 1 / self.deviations[varies]
        self.gains = self.factor / moments.factor
        self.residue = (
            moments.residue - (self.shift - moments.shift) * moments.factor
        ) * self.gains
        self.squares = moments.squares * self.gains * self.gains
        self.total = float(self.squares.sum())
        self.rank_bound = min(int(varies.sum()), moments.rows - settings.centre)

    def apply(self, block: Array, weights: Array | None) -> Array:
        rows = np.subtract(block, self.shift, dtype=float)
        rows *= self.factor
        rows -= self.residue
        if weights is not None:
            rows *= np.sqrt(weights)[:, None]
        return np.asarray(rows)


def about_zero(moments: Moments) -> Moments:
    """The same rows with their mean taken to be zero: S + w m m'."""
    varies = moments.squares > 0
    factor = normalising_factor(np.maximum(np.abs(moments.shift), varies / moments.factor))
    gains = np.where(varies, factor, 0) / moments.factor
    mean = moments.shift * factor + moments.residue * gains
    scatter = moments.scatter
    if scatter is not None:
        scatter = scatter * np.outer(gains, gains) + moments.weight * np.outer(mean, mean)
    squares, zeros = moments.squares * gains**2 + moments.weight * mean**2, np.zeros_like(mean)
    return moments._replace(
        shift=zeros, factor=factor, residue=zeros, squares=squares, scatter=scatter
    )


def _degrees_of_freedom(moments: Moments, ddof: float) -> float:
    if moments.weight > ddof * (1 + 1e-12):
        return moments.weight - ddof
    if moments.weight == moments.rows:
        raise ValueError(
            f"Found {moments.rows} sample(s), but a variance needs more than ddof={ddof:g}."
        )
    raise ValueError(
        f"sample_weight sums to {moments.weight:g}, but a variance needs more than ddof={ddof:g}."
        " Weights are frequencies; for proportions, pass ddof=0."
    )
