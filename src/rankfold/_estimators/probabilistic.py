"""The fitted subspace as a Gaussian model (probabilistic PCA)."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from .._backend.protocol import PcaFit, SparseTable
from .._common.arguments import flag, probability
from .._common.arrays import as_vector, is_sparse
from .._common.conventions import allowed_error, is_constant, normalising_factor
from .._common.memory import require_memory
from .._common.types import Array
from .._statistics.conditional import Conditional
from .._statistics.imputation import missing_entries
from .._statistics.monitoring import ControlChart, MonitorResult
from .features import Header
from .fitted import on_snapshot
from .projector import Subspace

if TYPE_CHECKING:
    from .description import Description

_COPIES_TO_MONITOR = 5  # of the rows: the two kinds of contribution, and the steps to them
_LAST_BITS = 4  # one entry of a constant column can be this many times its spread from the mean


class GaussianSubspace(Subspace):
    """Covariance V' diag(d^2) V within the components V, and noise^2 in every other direction.

    It is held as deviations, which stay in range where variances would not.
    """

    _HOLDERS: ClassVar = Subspace._HOLDERS | {
        "scale": "scale_",
        "total_variance": "total_variance_",
        "residual_sum_of_squares": "residual_sum_of_squares_",
        "deviations": "_deviations",
        "noise_deviation": "_noise_deviation",
        "residual_peak": "_residual_peak",
        "residual_concentration": "_residual_concentration",
        "weight": "_weight",
    }

    _WATCHED = ("scale_", "explained_variance_")

    scale: Any
    ddof: float
    scale_: Array | None
    total_variance_: float
    residual_sum_of_squares_: float
    _deviations: Array
    _noise_deviation: float
    _residual_peak: float
    _residual_concentration: float
    _weight: float

    def _attributes(self, fit: PcaFit) -> dict[str, Any]:
        attributes = super()._attributes(fit)
        if isinstance(self.scale, bool | np.bool_) and not self.scale:
            attributes["scale_"] = None
        return attributes

    def _require_divisors_fit(self, header: Header, width: int) -> None:
        """Divisors in a pandas Series must be labelled as the columns are."""
        if len(self.scale) != width:
            raise ValueError(f"scale has {len(self.scale)} divisors, but X has {width} columns.")
        if hasattr(self.scale, "iloc"):
            header.require_same(Header.of(self.scale.index))

    def _without_components_from(self, k: int) -> dict[str, Any]:
        """What is left over gains the dropped variances."""
        left_out, dropped = self.n_features_in_ - self._output_width, self._deviations[k:]
        before = self._noise_deviation * left_out**0.5
        after = float(np.hypot.reduce(np.r_[before, dropped]))
        shares, earlier = np.square(dropped / (after or 1)), (before / (after or 1)) ** 2
        with np.errstate(over="ignore"):
            squares = float(np.square(self.singular_values_[k:], dtype=float).sum())
        return super()._without_components_from(k) | {
            "residual_sum_of_squares": self.residual_sum_of_squares_ + squares,
            "noise_deviation": after / (self.n_features_in_ - k) ** 0.5,
            "residual_peak": float(shares[0]),
            "residual_concentration": float(
                shares @ shares + self._residual_concentration * earlier**2
            ),
        }

    def _follow(self, name: str) -> dict[str, Any]:
        dtype, given = self._inverse_scale.dtype, getattr(self, name)
        if name == "scale_":
            scale = as_vector(
                np.ones(self.n_features_in_) if given is None else given, name, self.n_features_in_
            )
            if scale.min() <= 0:
                raise ValueError(f"scale_ must be positive, but has {scale.min()}.")
            gains = 1 / scale / self._inverse_scale
            return {
                "_inverse_scale": (1 / scale).astype(dtype),
                "_mean_residue": (self._mean_residue * gains).astype(dtype),
                "_feature_deviations": self._feature_deviations * gains,
            }
        variances = as_vector(given, name, len(self.components_))
        if variances.min(initial=0) < 0:
            raise ValueError(
                f"explained_variance_ must not be negative, but has {variances.min()}."
            )
        # A spread that the fit found to be mere rounding still whitens to 0.
        deviations, rounding = (
            np.sqrt(variances),
            self._deviations[self._whitening == 0].max(initial=0),
        )
        whitening = 1 / np.where(
            deviations > rounding * (1 + allowed_error(dtype)), deviations, np.inf
        )
        return {"_deviations": deviations, "_whitening": whitening.astype(dtype)}

    @property
    @on_snapshot
    def noise_variance_(self) -> float:
        """The variance left over, averaged over the directions that were left out."""
        return self._noise_deviation * self._noise_deviation

    @property
    @on_snapshot
    def correlations_(self) -> Array:
        """Correlation of each feature (row) with each component's scores (column)."""
        spread = np.where(self._feature_deviations > 0, self._feature_deviations, np.inf)
        if not self.n_samples_:  # it was built from components, and never saw the features
            spread *= np.nan
        correlations = self.components_.T * self._deviations / spread[:, None]
        return np.asarray(np.clip(correlations, -1, 1), self.components_.dtype)

    @on_snapshot
    def get_covariance(self) -> Array:
        """The model's covariance matrix, in the original units. It does not depend on whitening."""
        scale = 1 / self._inverse_scale.astype(float)
        return self._with_spectrum(self._deviations, self._noise_deviation, scale)

    @on_snapshot
    def get_precision(self) -> Array:
        """The inverse of ``get_covariance()``, with zero variances raised to rounding level."""
        deviations, noise = self._floored_deviations()
        return self._with_spectrum(1 / deviations, 1 / noise, self._inverse_scale.astype(float))

    @on_snapshot
    def score_samples(self, X: Any) -> Any:
        """The log-likelihood of each row, as a density in the original units."""
        return self._by_rows("_log_likelihoods", self._matching_rows(X), X)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log-likelihood of the rows."""
        return float(self.score_samples(X).mean(dtype=float))

    @on_snapshot
    def describe(self, X: Any, *, supplementary: Any = None) -> Description:
        """The fit and these rows as labelled pandas frames, which print as a short summary.

        Parameters
        ----------
        X : table of shape (n_samples, n_features)
            Usually the rows that the model was fitted to.
        supplementary : frame, series or array with a row for each row of X, optional
            Variables that took no part in the fit, to be correlated with the scores. Gaps are left
            out. A column of text or categories gives one variable for each level.
        """
        from .description import described

        table = self._matching_rows(X)
        both = np.asarray(
            self._by_rows("_scores_and_lengths", table, X, self._output_width + 1), float
        )
        return described(self, X, both[:, :-1], both[:, -1], supplementary)

    def _scores_and_lengths(self, table: Array, X: Any) -> Array:
        both = np.empty((len(table), self._output_width + 1), table.dtype)
        unit = normalising_factor(self._feature_deviations.max())
        for rows, scores, residuals in self._decompose(table, X):
            squares = np.square(scores * unit).sum(axis=1) + np.nansum(
                (residuals * unit) ** 2, axis=1
            )
            both[rows] = np.c_[scores, np.sqrt(squares) / unit]
        return both

    @on_snapshot
    def monitor(self, X: Any, alpha: float = 0.01, *, training: bool = False) -> MonitorResult:
        """Hotelling's T² and the residual Q of each row, with control limits for new rows.

        On Gaussian data each exceeds its limit with probability ``alpha``. The limits allow
        for the size of the training set and, if the model imputes, for each row's missing entries.
        Pass ``training=True`` for the rows that the model was fitted to. Each of those has helped
        to make the components and variances that it is judged by, so their limits differ.
        """
        probability("alpha", alpha)
        table = self._table_in_memory(X)
        require_memory(
            _COPIES_TO_MONITOR * 8 * math.prod(table.shape), "Monitor fewer rows at a time."
        )
        if is_sparse(table):
            table = table.toarray()
        filled = self._filled_by(self._conditional, table, X)
        rows = self._column_map().apply(filled)
        # A constant column may still differ in its last bits.
        constants = np.flatnonzero(self._feature_deviations == 0)
        is_same = is_constant(
            np.abs(rows[:, constants]) / _LAST_BITS, self.mean_[constants], self.components_.dtype
        )
        rows[:, constants] *= ~is_same
        return self._chart(alpha, flag("training", training)).statistics(rows, np.isnan(table))

    def _table_in_memory(self, X: Any) -> Any:
        """An array, or a CSR matrix of the type of its results."""
        table = self._matching_rows(X)
        if isinstance(table, SparseTable):
            return table.matrix.tocsr().astype(table.dtype, copy=False)
        return np.asarray(self._by_rows("_as_they_are", table, X, table.shape[1]))

    @staticmethod
    def _as_they_are(rows: Array, X: Any) -> Array:
        return rows

    def _imputed(self, rows: Array, name: str, X: Any) -> Array:
        if not missing_entries(rows, name, X).any():
            return rows
        return self._conditional().completed(rows, self._column_map())

    def _filled_by(self, model: Callable[[], Conditional], table: Array, X: Any) -> Array:
        if not self._reading().allow_nan:
            return self._completed(table, "X", X)
        if not missing_entries(table, "X", X).any():
            return table
        return model().completed(table, self._column_map())

    def _resolved(self) -> tuple[Array, Array, float]:
        """The components whose spread is more than rounding, their deviations, and the noise.

        The rest count as noise, which lies in the columns that vary and in no other.
        """
        live = self._whitening > 0
        left_out = self._noise_deviation * (self.n_features_in_ - len(live)) ** 0.5
        directions = int(np.count_nonzero(self._feature_deviations) - np.count_nonzero(live))
        noise = (
            np.hypot.reduce(np.r_[left_out, self._deviations[~live]]) / max(1, directions) ** 0.5
        )
        return self.components_[live], self._deviations[live], float(noise)

    def _conditional(self) -> Conditional:
        components, deviations, noise = self._resolved()
        if 0 < len(components) == np.count_nonzero(self._feature_deviations):
            noise = deviations[-1]  # no direction is left, so any level will do
        return Conditional(components, deviations, noise)

    def _chart(self, alpha: float, training: bool) -> ControlChart:
        components, deviations, noise = self._resolved()
        rounding = 8 * float(np.finfo(components.dtype).eps) * self._feature_deviations.max()
        return ControlChart(
            components=components.astype(float),
            deviations=deviations,
            feature_deviations=self._feature_deviations,
            noise=max(noise, rounding),
            peak=self._residual_peak,
            concentration=self._residual_concentration,
            rows=self._weight,
            ddof=self.ddof,
            alpha=float(alpha),
            for_training_rows=training,
        )

    def _floored_deviations(self) -> tuple[Array, float]:
        """A singular model has no density, so no deviation counts as less than rounding."""
        largest = max(self._deviations.max(initial=0), self._noise_deviation)
        floor = float(np.finfo(self.components_.dtype).eps) * (largest or 1)
        return np.maximum(self._deviations, floor), max(self._noise_deviation, floor)

    def _with_spectrum(self, inside: Array, outside: float, scale: Array) -> Array:
        """D (V' diag(inside^2) V + outside^2 (I - V'V)) D, with D = diag(scale)."""
        require_memory(2 * 8 * len(scale) ** 2)
        components = self.components_.astype(float)
        with np.errstate(over="ignore"):
            factor = components * inside[:, None] * scale
            matrix = factor.T @ factor
            if len(components) < len(scale):
                factor = components * (outside * scale)
                matrix += np.diag((outside * scale) ** 2) - factor.T @ factor
            return np.asarray(matrix, self.components_.dtype)

    def _log_likelihoods(self, table: Array, X: Any) -> Array:
        """With entries missing, the density of the rest: the joint over the conditional."""
        deviations, noise = self._floored_deviations()
        left_out = self.n_features_in_ - len(deviations)
        log_widths = np.log(2 * np.pi) / 2 - np.log(self._inverse_scale, dtype=float)
        constant = np.log(deviations).sum() + left_out * np.log(noise) + log_widths.sum()
        distances = np.empty(len(table))
        model = functools.partial(Conditional, self.components_, deviations, noise)
        filled = self._filled_by(model, table, X)
        with np.errstate(over="ignore"):
            for rows, scores, residuals in self._decompose(filled, X):
                distances[rows] = np.square(scores / deviations).sum(axis=1)
                if left_out:
                    distances[rows] += np.square(residuals / noise).sum(axis=1)
            result = -distances / 2 - constant
            if filled is not table:
                missing = np.isnan(table)
                result += model().log_volumes(missing) + missing @ log_widths
            return np.asarray(result, table.dtype)
