"""Fitting through missing entries: fill them from the model and refit, until they settle."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._backend import active
from .._backend.protocol import Block, PcaFit, PcaSettings
from .._common.arrays import require_finite
from .._common.conventions import allowed_error
from .._common.errors import ConvergenceWarning, warn
from .._common.memory import require_memory
from .._common.standardising import ColumnMap
from .._common.types import Array
from .._solvers.fitting import warn_if_short
from .._sources.base import Job, RowFunction, Source, Table
from .conditional import Conditional

_ROUNDS = 1000
_ROUNDS_TO_CHOOSE = 20  # after these a fraction or "mle" keeps its count, which could else cycle
_HISTORY = 8
_COPIES_HELD = 5  # of the table, at the least


def missing_entries(rows: Array, name: str, source: Any) -> Array:
    require_finite(rows, name, source, allow_nan=True)
    return np.asarray(np.isnan(rows))


def with_gaps(table: Table) -> Array | None:
    """The table as an array, if it has NaN. Each round refits it, so it must fit in memory."""
    if not isinstance(table, Source):
        return table if isinstance(table, np.ndarray) and _has_gaps(table) else None
    if not table.total(Job(_has_gaps, {}, {}), False):
        return None
    require_memory(
        _COPIES_HELD * 8 * table.count_rows() * table.shape[1],
        "Imputation holds the table in memory. Fit a sample of its rows, and transform the rest.",
    )
    return np.asarray(table.map(RowFunction(np.asarray, table.shape[1:])))


def _has_gaps(block: Block) -> int:
    return int(isinstance(block, np.ndarray) and np.isnan(block.min()))


def fit_through_missing(
    table: Array, X: Any, weights: Array | None, settings: PcaSettings
) -> tuple[PcaFit, int]:
    """The fit, and how many cells it filled."""
    missing = missing_entries(table, "X", X)
    filled = _with_column_means(table, missing, weights, X)
    frequencies = np.ones(len(table)) if weights is None else weights
    missing_weight, columns = float(frequencies @ missing.sum(axis=1)), np.nonzero(missing)[1]
    inner = settings._replace(max_iter=None, tol=0.0)
    tolerance = max(settings.tol, allowed_error(table.dtype))
    incomplete = missing.any(axis=1)
    holes = np.where(missing, np.nan, 0)[incomplete]

    def fit_to(rows: Array) -> PcaFit:
        return _with_honest_noise(
            active.backend.fit_pca(rows, weights, inner, None), missing_weight
        )

    fit = fit_to(filled)
    origin, spread = fit.mean[columns], (fit.feature_deviations * fit.scale)[columns]
    spread[spread == 0] = 1
    guess, mixer, rounds = (filled[missing] - origin) / spread, _Anderson(), 0
    while True:
        rounds += 1
        standard = (
            ColumnMap(fit.mean, fit.inverse_scale, fit.mean_residue).apply(filled[incomplete])
            + holes
        )
        expected = Conditional(fit.components, fit.deviations, fit.noise_deviation).filled(standard)
        values = (expected + fit.mean_residue)[missing[incomplete]] * fit.scale[columns]
        change = (values + (fit.mean[columns] - origin)) / spread - guess
        # A value cannot settle more finely than it is stored.
        settled = np.all(np.abs(change) <= tolerance + 1e-14 * np.abs(origin / spread))
        if settled or rounds >= (settings.max_iter or _ROUNDS):
            break
        if rounds == _ROUNDS_TO_CHOOSE:
            inner = inner._replace(n_components=len(fit.components))
        guess = mixer.next(guess, change)
        filled[missing] = origin + guess * spread
        fit = fit_to(filled)

    if table.dtype == np.float32:
        fit = fit_to(filled.astype(np.float32))
    warn_if_short(fit, settings)
    if not settled:
        warn(
            f"After {rounds} rounds, imputed values move by {np.abs(change).max():.1e} of their"
            " column's spread. Keep fewer components, or raise max_iter.",
            ConvergenceWarning,
        )
    return fit._replace(n_iter=rounds, converged=fit.converged and bool(settled)), len(columns)


def _with_column_means(table: Array, missing: Array, weights: Array | None, X: Any) -> Array:
    observed = ~missing * (1.0 if weights is None else weights[:, None])
    for column in np.flatnonzero(~observed.any(axis=0)):
        label = list(X.columns)[column] if hasattr(X, "columns") else int(column)
        raise ValueError(f"Column {label!r} of X has no observed value to impute from. Drop it.")
    origin = table[observed.argmax(axis=0), np.arange(table.shape[1])].astype(float)
    means = origin + np.average(np.where(missing, 0, table - origin), axis=0, weights=observed)
    return np.where(missing, means, table)


def _with_honest_noise(fit: PcaFit, missing_weight: float) -> PcaFit:
    """A filled cell leaves no residual, so the noise is spread over the others alone."""
    cells = fit.weight * max(1, fit.components.shape[1] - len(fit.components))
    return fit._replace(
        noise_deviation=fit.noise_deviation / max(0.5, 1 - missing_weight / cells) ** 0.5
    )


class _Anderson:
    """Speeds a fixed-point iteration by mixing its last steps so that their changes cancel."""

    def __init__(self) -> None:
        self._targets: list[Array] = []
        self._changes: list[Array] = []

    def next(self, point: Array, change: Array) -> Array:
        if self._changes and np.linalg.norm(change) > np.linalg.norm(self._changes[-1]):
            self._targets, self._changes = [], []
        self._targets = [*self._targets[-_HISTORY:], point + change]
        self._changes = [*self._changes[-_HISTORY:], change]
        if len(self._changes) < 3:
            return self._targets[-1]
        mix = np.linalg.lstsq(np.diff(self._changes, axis=0).T, change, rcond=1e-10)[0]
        return np.asarray(self._targets[-1] - mix @ np.diff(self._targets, axis=0))
