"""What a PCA asks for, and how many components that comes to."""

from __future__ import annotations

import math

import numpy as np

from ...._common.conventions import allowed_error, count_for_share, rounding_level
from ...._common.types import Array
from ...protocol import Moments, PcaSettings
from .columns import Columns


class Problem:
    def __init__(self, moments: Moments, settings: PcaSettings) -> None:
        self.settings = settings
        self.columns = Columns(moments, settings)
        self.features = len(moments.shift)
        self.allowed_error = max(settings.tol, allowed_error(self.columns.dtype))
        short, long = sorted((moments.rows, self.features))
        self._stable_error = rounding_level(short + math.sqrt(long))

        samples = max(moments.rows, round(moments.weight))  # a weight of 2 is the row twice
        most = min(samples, self.features)
        self.request = most if settings.n_components is None else settings.n_components
        shape = f"{samples} samples and {self.features} features"
        if isinstance(self.request, int) and self.request > most:
            raise ValueError(
                f"n_components={self.request} must be between 0 and {most} for a table of {shape}."
            )
        if self.request == "mle" and most < self.features:
            raise ValueError(
                f"n_components='mle' needs at least as many samples as features, not {shape}."
            )

    def stable_allowance(self, values: Array | float, largest: float) -> Array:
        """What the rounding of a backward-stable SVD can add to each value."""
        error = self._stable_error * math.sqrt(max(largest, 0))
        return np.asarray(error * (2 * np.sqrt(np.maximum(values, 0)) + error))

    def kept(self, leading: Array) -> int:
        """If the leading values do not settle it, the result exceeds their number."""
        bound = self.columns.rank_bound
        if isinstance(self.request, int):
            return self.request
        if bound == 0:
            return 1
        leading = leading[:bound]
        if isinstance(self.request, float):
            count = count_for_share(leading / self.columns.total, self.request, self.columns.dtype)
            return count if count <= len(leading) else min(bound, 2 * len(leading) + 1)
        if len(leading) < bound:
            return bound
        # Data that lie exactly in a subspace are infinitely likely at its dimension.
        rank = int(np.sum(leading > self.stable_allowance(0, leading[0])))
        if rank < self.features:
            return max(rank, 1)
        return _most_likely_rank(leading, self.columns.weight, allowed_error(self.columns.dtype))

    def vectors_needed(self, leading: Array) -> int:
        bound = self.columns.rank_bound
        return bound if self.request == "mle" else min(bound, self.kept(leading))


def _most_likely_rank(values: Array, n: float, tie: float) -> int:
    """Minka's evidence, term for term as in `component_count.cpp`, which gives the formula."""
    d = len(values)
    best, best_evidence, running = 1, -math.inf, 0.0
    for k in range(1, d):
        value, half = values[k - 1], (d - k + 1) / 2
        later = values[k:][value - values[k:] > tie * value]
        earlier = values[:k][values[:k] - value > tie * values[:k]]
        running += math.lgamma(half) + (half - 1) * math.log(2) - n / 2 * math.log(value)
        running -= (math.log(n) + np.log(n * (value - later)).sum()) / 2
        running -= np.log(1 / value - 1 / earlier).sum() / 2
        if len(later) < d - k:
            continue
        noise = values[k:].mean()
        evidence = running - (d - k) / 2 * (
            n * math.log(noise) + np.log(1 / noise - 1 / values[:k]).sum()
        )
        if evidence > best_evidence:
            best, best_evidence = k, evidence
    return best
