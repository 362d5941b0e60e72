"""The numerical primitives on which the rest of the package is written.

Arrays that reach a back end are float32 or float64, aligned, and in native byte order.
"""

from __future__ import annotations

from typing import Any, NamedTuple, Protocol, TypeAlias

from . import _core
from ._types import Array

# components, mean, inverse scale, mean residue, whitening. A plain tuple, since `transform_one`
# builds one per call.
Projection: TypeAlias = "tuple[Array, Array, Array, Array, Array | None]"


class PcaSettings(NamedTuple):
    n_components: int | float | str | None
    scale: bool
    ddof: float
    solver: str
    tol: float
    max_iter: int | None
    iterated_power: int | None
    n_oversamples: int
    seed: int


class PcaFit(NamedTuple):
    """The fields of the C++ `PcaModel`, which documents them."""

    components: Array
    mean: Array
    scale: Array
    inverse_scale: Array
    mean_residue: Array
    whitening: Array
    explained_variance: Array
    explained_variance_ratio: Array
    singular_values: Array
    deviations: Array
    feature_deviations: Array
    total_variance: float
    residual_sum_of_squares: float
    noise_deviation: float
    solver: str
    iterations: int
    converged: bool
    variance_error: Array
    angle_error: Array
    tied: Array
    subspace_unique: bool


class Backend(Protocol):
    @property
    def NonFiniteInput(self) -> type[ValueError]:
        """What the primitives raise on NaN or infinity. The caller names the place."""

    def fit_pca(self, x: Array, weights: Array | None, settings: PcaSettings, /) -> tuple[Any, ...]:
        """The fields of a `PcaFit`."""

    def project(self, x: Array, onto: Projection, out: Array, /) -> bool:
        """Write the scores of a table, and say whether all are finite."""

    def try_project_row(self, x: object, onto: Projection, out: object, /) -> Array | None:
        """The scores of one unchecked row, or None if anything about the call needs checking."""

    def unproject(self, scores: Array, onto: Projection, out: Array, /) -> None:
        """Write the rows that have these scores."""


active: Backend = _core
