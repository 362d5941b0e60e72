"""The steps of a fit that the PCA-like estimators share."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._backend import active
from .._backend.protocol import PcaFit, PcaSettings
from .._common.arguments import INTEGERS, integer
from .._common.arrays import as_vector, as_weights
from .._common.errors import ConvergenceWarning, warn
from .._common.types import Array
from .._sources.base import Source, Table
from .._sources.reading import Reading
from .passes import plannable

NORMALIZERS = ("auto", "QR", "LU", "OR", "none")


def component_request(value: Any) -> int | float | str | None:
    if isinstance(value, INTEGERS):
        return integer("n_components", value, least=0)
    if isinstance(value, float | np.floating) and 0 < value < 1:
        return float(value)
    if value is None or (isinstance(value, str) and value == "mle"):
        return value
    raise ValueError(
        "n_components must be an integer, a fraction strictly between 0 and 1, 'mle' or None,"
        f" not {value!r}."
    )


def scaling_request(value: Any) -> dict[str, Any]:
    """The fields of `PcaSettings` that the argument `scale` stands for."""
    if isinstance(value, bool | np.bool_):
        return {"scale": bool(value)}
    if isinstance(value, str) and value == "pareto":
        return {"scale": True, "pareto": True}
    if np.ndim(value) != 1:
        raise TypeError(
            f"scale must be True or False, 'pareto', or a divisor for each column, not {value!r}."
        )
    divisors = as_vector(value, "scale", len(value)).copy()
    for column in np.flatnonzero(divisors <= 0)[:1]:
        raise ValueError(f"scale must be positive, but is {divisors[column]} at index {column}.")
    return {"scale": True, "divisors": divisors}


def weights_of(table: Table, sample_weight: Any) -> Array | None:
    if sample_weight is None:
        return None
    rows = table.count_rows() if isinstance(table, Source) else table.shape[0]
    return as_weights(sample_weight, rows)


def fit_table(
    table: Table, X: Any, weights: Array | None, settings: PcaSettings, reading: Reading
) -> PcaFit:
    """`X` is the user's object, by which a bad entry is named."""
    progress = None if isinstance(table, Source) else reading.progress  # a source reports its own
    try:
        return active.backend.fit_pca(plannable(table), weights, settings, progress)
    except active.backend.NonFiniteInput:
        reading.require_finite(table, X)
        raise


def warn_if_constant(fit: PcaFit) -> None:
    if fit.total_variance == 0 and not fit.feature_deviations.any():
        warn("X has no variance, since all its rows are the same. Every ratio is 0.")


def warn_if_short(fit: PcaFit, settings: PcaSettings, remedy: str = "") -> None:
    is_sketch = settings.solver == "randomized" and settings.iterated_power is not None
    if fit.converged or is_sketch:
        return
    if fit.solver in ("covariance_eigh", "gram"):
        remedy = (
            remedy or "Squaring the data loses small variances; use the 'auto' or 'full' solver."
        )
    warn(
        f"The {fit.solver} solver missed the accuracy rule, in the variances (estimated relative"
        f" error {fit.variance_error.max(initial=0):.1e}) or in what they leave over."
        f" {remedy or 'Raise max_iter, or choose another solver.'}",
        ConvergenceWarning,
    )
