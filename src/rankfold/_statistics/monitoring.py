"""Hotelling's T² inside the subspace and the residual Q outside it, with their control limits."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass

import numpy as np

from .._common.public import public
from .._common.types import Array
from .held_out import Moments, held_out_moments
from .quantiles import f_quantile

_MOST_LEAD = 1e15  # of a component's deviation over the noise, so that high powers stay in range
_AMPLE_ROWS = 1000  # for each column; with so many, the subspace is as good as fixed
_LEAST_SHARE_OF_WHITE = 0.25
_PLAIN_SHRINKAGE = 0.98  # above this, the textbook limit for T² stands
# The estimated mean of T² itself varies between training sets, as a chi-square with about this many
# degrees of freedom for each row and component.
_DEGREES_OF_ESTIMATE = 0.7


@public
@dataclass(frozen=True, eq=False)
class MonitorResult:
    """What ``monitor`` returns, with one entry per row.

    Attributes
    ----------
    t2, t2_limit : ndarray of shape (n_samples,)
        The squared distance within the subspace, in standard deviations, and its limit.
    q, q_limit : ndarray of shape (n_samples,)
        The squared distance from the subspace, and its limit: infinite if no direction is left.
    alarm : ndarray of bool, shape (n_samples,)
        Whether either exceeds its limit.
    q_contributions : ndarray of shape (n_samples, n_features)
        The squared residuals that add up to ``q``; NaN where an entry is missing.
    """

    t2: Array
    q: Array
    t2_limit: Array
    q_limit: Array
    alarm: Array
    q_contributions: Array


@dataclass(frozen=True)
class ControlChart:
    """`peak` and `concentration` are those of the C++ `PcaModel`; `rows` is the training weight.

    `noise` is the deviation of each left-out direction within the columns that vary.
    """

    components: Array
    deviations: Array
    feature_deviations: Array
    noise: float
    peak: float
    concentration: float
    rows: float
    ddof: float
    alpha: float
    for_training_rows: bool

    def statistics(self, rows: Array, missing: Array) -> MonitorResult:
        """Of centred, scaled rows, whose missing entries hold their expectations."""
        if self.rows <= len(self.components) + 2:
            raise ValueError(
                f"Limits for {len(self.components)} components need more than"
                f" {len(self.components) + 2} training rows, not {self.rows:g}."
            )
        scores = rows @ self.components.T
        t2 = np.square(scores / self.deviations).sum(axis=1)
        residuals = rows - scores @ self.components
        everything = np.ones(rows.shape[1], bool)
        limits = np.tile(self._limits(everything, self.components), (len(rows), 1))
        for which in _rows_by_pattern(missing):
            observed = ~missing[which[0]]
            _, s, basis = np.linalg.svd(self.components[:, observed], full_matrices=False)
            basis, part = basis[s > 1e-8], rows[np.ix_(which, observed)]
            residuals[np.ix_(which, observed)] = part - part @ basis.T @ basis
            limits[which] = self._limits(observed, basis)
        contributions = np.where(missing, np.nan, residuals * residuals)
        q, (t2_limit, q_limit) = np.nansum(contributions, axis=1), limits.T.copy()
        return MonitorResult(
            t2, q, t2_limit, q_limit, (t2 > t2_limit) | (q > q_limit), contributions
        )

    def _limits(self, observed: Array, basis: Array) -> tuple[float, float]:
        """`basis` spans the components within the observed entries."""
        varies = self.feature_deviations > 0
        seen = observed & varies
        if seen.sum() > len(basis):
            q_limit = self._q_limit(seen, basis[:, varies[observed]])
        else:  # only a change in a constant column can leave more than rounding
            q_limit = len(varies) * self.noise**2 if observed.sum() > len(basis) else math.inf
        return self._t2_limit(seen), q_limit

    @functools.cached_property
    def _width(self) -> int:
        return int(np.count_nonzero(self.feature_deviations))

    @functools.cached_property
    def _held_out(self) -> tuple[Moments, Moments] | None:
        """Of T², and of Q in units of the training rows' mean; or None for a fixed subspace."""
        k, degrees = len(self.components), self.rows - 1
        left_out = min(self._width, degrees) - k
        is_fixed = self.for_training_rows or degrees > _AMPLE_ROWS * self._width
        if is_fixed or not k or left_out < 1 or not self.noise:
            return None
        leads = (self.deviations / self.noise).clip(1 / _MOST_LEAD, _MOST_LEAD)
        kept = tuple(leads**2 / (self._width - k))
        t2, q = held_out_moments(kept, left_out, degrees, self.peak, self.concentration)
        # No sample overstates a variance more than white noise does. An estimate far below that
        # comes from tied variances, as in a designed experiment, which sampling did not spread.
        least = k / (1 + math.sqrt(self._width / degrees)) ** 2
        return (t2, q) if t2.mean > _LEAST_SHARE_OF_WHITE * least else None

    def _t2_limit(self, observed: Array) -> float:
        """k (n + 1)(n - ddof) / (n (n - k)) F(k, n - k), for a row outside the training set.

        Expected scores vary less than true ones, so k counts only what the observed entries reveal.
        That formula is for a subspace chosen beforehand; along a fitted one, new rows vary less.
        """
        k: float = len(self.components)
        if k and observed.sum() < self._width:
            loadings = self.components[:, observed] * self.deviations[:, None]
            signals = np.linalg.svd(loadings / self.deviations[0], compute_uv=False) ** 2
            # What is missing of each direction would have been noise alone in a complete row.
            hidden = (self.noise / self.deviations[0]) ** 2 * (1 - observed.sum() / self._width)
            k = _rounded(np.sum(signals / (signals + hidden)))
        if k < 0.01:
            return math.inf
        n = self.rows
        growth, freedom, degrees = (n - 1) / (n - k), k, n - k
        if self._held_out:
            (mean, concentration), count = self._held_out[0], len(self.components)
            if mean / count < _PLAIN_SHRINKAGE * (n - 1) / (n - 1 - count):
                growth, freedom = mean / count, _rounded(k / max(1, concentration * count))
                degrees = _rounded(_DEGREES_OF_ESTIMATE * n * count)
        quantile = f_quantile(self.alpha, freedom, degrees)
        return k * growth * (n + 1) / n * (n - self.ddof) / (n - 1) * quantile

    def _q_limit(self, observed: Array, basis: Array) -> float:
        """Q is a weighted sum of chi-squares. A single one is fitted to three of its moments."""
        k, d, n = len(self.components), self._width, self.rows
        directions, degrees = int(observed.sum()) - len(basis), n - 1 - k
        # A new row's residual is a prediction error, and so larger than the training rows' were.
        regression = (n - 1) / degrees * (n - 2) / (degrees - 1)
        growth, least = self._held_out[1] if self._held_out else (regression, 0)
        mean = (d - k) * self.noise**2 * (n - self.ddof) / (n - 1) * (n + 1) / n * growth
        second, third = self._residual_shape(d - k, degrees, least)
        if observed.sum() < d:
            share, narrowing = self._observed_noise(observed, basis)
            wider = min(max(second * narrowing, 1 / directions), 1) / second
            mean, second, third = mean * share, second * wider, third * wider**2
        freedom = _rounded(second**3 / third**2)
        quantile = f_quantile(self.alpha, freedom, _rounded(degrees / second))
        return float(mean * max(1e-3, 1 + math.sqrt(second * freedom) * (quantile - 1)))

    def _residual_shape(
        self, directions: int, degrees: float, held_out: float
    ) -> tuple[float, float]:
        """The sums of squares and cubes of the left-out variances, as shares of their total."""
        if directions == 1:
            return 1, 1
        peak = max(self.peak, 1 / directions)
        least = peak**2 + (1 - peak) ** 2 / (directions - 1)
        sampled = min(max(self.concentration, least), peak)
        # Sampling spreads the variances out, which adds 1 / degrees to the sum of squares.
        second = min(1, max(1 / directions, held_out, (sampled - 1 / degrees) / (1 - 1 / degrees)))
        peak = min(
            peak, (1 + math.sqrt(max(0, (directions - 1) * (directions * second - 1)))) / directions
        )
        return second, max(second**2, peak**3 + (second - peak**2) ** 2 / max(1 - peak, 1e-12))

    def _observed_noise(self, observed: Array, basis: Array) -> tuple[float, float]:
        """The share of Q's mean that these entries keep, and the factor on its concentration."""
        mean, squares = _residual_moments(self._sensor_noises[observed], basis)
        whole_mean, whole_squares = _residual_moments(self._sensor_noises, self.components)
        return mean / whole_mean, squares / whole_squares * (whole_mean / mean) ** 2

    @functools.cached_property
    def _sensor_noises(self) -> Array:
        """Independent noises whose residuals would have each column's residual variance.

        Those are (P * P) noises, for the projector P off the components. Multiplicative updates
        solve that without going negative.
        """
        v, unit = self.components, self.feature_deviations.max() or 1
        leverages = np.square(v).sum(axis=0)
        explained = np.square(v * (self.deviations / unit)[:, None]).sum(axis=0)
        floor = max(1e-3 * (self.noise / unit) ** 2, 1e-12)
        target = noises = np.maximum((self.feature_deviations / unit) ** 2 - explained, floor)
        for _ in range(30):
            residual = (1 - 2 * leverages) * noises + np.sum((v * noises) @ v.T @ v * v, axis=0)
            noises = np.clip(noises * target / np.maximum(residual, floor), floor, 100 * target)
        return np.asarray(noises * (self.feature_deviations > 0))


def _residual_moments(noises: Array, basis: Array) -> tuple[float, float]:
    """The traces of P N and of its square, for noises N and the projector P off the basis."""
    leverages, inside = np.square(basis).sum(axis=0), (basis * noises) @ basis.T
    squares = noises**2 @ (1 - 2 * leverages) + np.vdot(inside, inside)
    return max(float(noises @ (1 - leverages)), 1e-100), max(float(squares), 1e-200)


def _rounded(degrees: float) -> float:
    """To few enough digits that rows with different gaps share their quantiles."""
    return float(f"{degrees:.3g}") if degrees % 1 else float(degrees)


def _rows_by_pattern(missing: Array) -> list[Array]:
    groups: dict[bytes, list[int]] = {}
    for row in np.flatnonzero(missing.any(axis=1)):
        groups.setdefault(missing[row].tobytes(), []).append(int(row))
    return [np.array(rows) for rows in groups.values()]
