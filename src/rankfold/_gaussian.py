"""The fitted subspace as a Gaussian model (probabilistic PCA)."""

from __future__ import annotations

from typing import Any

import numpy as np

from ._subspace import Subspace
from ._types import Array


class GaussianSubspace(Subspace):
    """Covariance V' diag(d^2) V within the components V, and noise^2 in every other direction.

    It is held as deviations, which stay in range where variances would not.
    """

    _deviations: Array
    _noise_deviation: float
    _feature_deviations: Array

    @property
    def correlations_(self) -> Array:
        """Correlation of each feature (row) with each component's scores (column)."""
        self._require_fitted()
        spread = np.where(self._feature_deviations > 0, self._feature_deviations, np.inf)
        correlations = self.components_.T * self._deviations / spread[:, None]
        return np.asarray(np.clip(correlations, -1, 1), self.components_.dtype)

    def get_covariance(self) -> Array:
        """The model's covariance matrix, in the original units. It does not depend on whitening."""
        self._require_fitted()
        scale = 1 / self._inverse_scale.astype(float)
        return self._with_spectrum(self._deviations, self._noise_deviation, scale)

    def get_precision(self) -> Array:
        """The inverse of ``get_covariance()``, with zero variances raised to rounding level."""
        self._require_fitted()
        deviations, noise = self._floored_deviations()
        return self._with_spectrum(1 / deviations, 1 / noise, self._inverse_scale.astype(float))

    def score_samples(self, X: Any) -> Array:
        """The log-likelihood of each row, as a density in the original units."""
        table = self._matching_table(X)
        return self._log_likelihoods(table, X).astype(table.dtype, copy=False)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log-likelihood of the rows."""
        return float(self._log_likelihoods(self._matching_table(X), X).mean())

    def _floored_deviations(self) -> tuple[Array, float]:
        """A singular model has no density, so no deviation counts as less than rounding."""
        largest = max(self._deviations.max(initial=0), self._noise_deviation)
        floor = float(np.finfo(self.components_.dtype).eps) * (largest or 1)
        return np.maximum(self._deviations, floor), max(self._noise_deviation, floor)

    def _with_spectrum(self, inside: Array, outside: float, scale: Array) -> Array:
        """D (V' diag(inside^2) V + outside^2 (I - V'V)) D, with D = diag(scale)."""
        components = self.components_.astype(float)
        with np.errstate(over="ignore"):
            factor = components * inside[:, None] * scale
            matrix = factor.T @ factor
            if len(components) < len(scale):
                factor = components * (outside * scale)
                matrix += np.diag((outside * scale) ** 2) - factor.T @ factor
            return np.asarray(matrix, self.components_.dtype)

    def _log_likelihoods(self, table: Array, source: Any) -> Array:
        deviations, noise = self._floored_deviations()
        left_out = self.n_features_in_ - len(deviations)
        log_volume = np.log(deviations).sum() + left_out * np.log(noise)
        log_volume -= np.log(self._inverse_scale, dtype=float).sum()
        distances = np.empty(len(table))
        with np.errstate(over="ignore"):
            for rows, scores, residuals in self._decompose(table, source):
                distances[rows] = np.square(scores / deviations).sum(axis=1)
                if left_out:
                    distances[rows] += np.square(residuals / noise).sum(axis=1)
        return np.asarray(-(distances + self.n_features_in_ * np.log(2 * np.pi)) / 2 - log_volume)
