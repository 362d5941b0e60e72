"""The numerical primitives on which the rest of the package is written.

Arrays that reach a back end are float32 or float64, aligned, and in native byte order.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, TypeAlias

from .._common.types import Array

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
    centre: bool = True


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
    residual_peak: float
    residual_concentration: float
    weight: float
    solver: str
    iterations: int
    converged: bool
    variance_error: Array
    angle_error: Array
    tied: Array
    subspace_unique: bool


class Moments(NamedTuple):
    """Means and scatter that can be merged: the C++ `RunningMoments`, which documents them."""

    weight: float
    rows: int
    single: bool
    rounding: float
    shift: Array
    factor: Array
    residue: Array
    squares: Array
    scatter: Array | None


class Iteration(NamedTuple):
    size: int
    flops_per_vector: float
    solver: str
    block: int | None
    max_passes: int | None
    seed: int
    look_past_below: int  # while fewer values are wanted, the next one is estimated too


# Given the leading values so far: how many are wanted, and each residual's relative tolerance.
Goal: TypeAlias = "Callable[[Array], tuple[int, float]]"

# Of a checked CSR matrix: row starts, indices of the same type, float64 values, and the row length.
SparseLines: TypeAlias = "tuple[Array, Array, Array, int]"


class Operator(NamedTuple):
    """A matrix known by its products. Both take and return float64 vectors in rows."""

    shape: tuple[int, int]
    apply: Callable[[Array], Array]
    apply_transposed: Callable[[Array], Array]


class Backend(Protocol):
    @property
    def NonFiniteInput(self) -> type[ValueError]:
        """What the primitives raise on NaN or infinity. The caller names the place."""

    def num_threads(self) -> int: ...

    def set_num_threads(self, count: int, /) -> None: ...

    def fit_pca(self, x: Array, weights: Array | None, settings: PcaSettings, /) -> tuple[Any, ...]:
        """The fields of a `PcaFit`."""

    def moments(self, x: Array, weights: Array | None, scatter: bool, /) -> tuple[Any, ...]:
        """The fields of a `Moments`."""

    def merge_moments(self, first: Moments, second: Moments, /) -> tuple[Any, ...]: ...

    def fit_moments(self, moments: Moments, settings: PcaSettings, /) -> tuple[Any, ...]:
        """The fields of a `PcaFit`."""

    def class_scatter(
        self, x: Array, labels: Array, shifts: Array, factors: Array, weights: Array, /
    ) -> tuple[Array, Array]:
        """With z = (row - shifts[label]) * factors: sum z by class, and sum weights[label] z z'."""

    def eigenpairs(self, symmetric: Array, count: int, seed: int, /) -> tuple[Array, Array]:
        """The largest values, and their vectors in rows, of a finite matrix scaled to about 1."""

    def iterate(
        self, scatter: Callable[[Array], Array], goal: Goal, settings: Iteration, /
    ) -> tuple[Array, Array, Array, Array, int, bool]:
        """The largest eigenpairs of v -> A'(A v): the fields of the C++ `RitzPairs`."""

    def sparse_product(self, a: SparseLines, vectors: Array, transposed: bool, /) -> Array:
        """The images of float64 vectors in rows, under the matrix or its transpose."""

    def project(self, x: Array, onto: Projection, out: Array, /) -> bool:
        """Write the scores of a table, and say whether all are finite."""

    def try_project_row(self, x: object, onto: Projection, out: object, /) -> Array | None:
        """The scores of one unchecked row, or None if anything about the call needs checking."""

    def unproject(self, scores: Array, onto: Projection, out: Array, /) -> None:
        """Write the rows that have these scores."""

    # Each of these takes a matrix, or a stack with one leading axis. With `nan`, an item that is
    # not finite gives NaN and rank -1.

    def svd(self, a: Array, full: bool, with_vectors: bool, nan: bool, /) -> Any:
        """`(u, s, vh)` under the sign rule, or `s` alone."""

    def pinv(self, a: Array, rtol: float | None, out: Array | None, nan: bool, /) -> Array: ...

    def matrix_rank(self, a: Array, rtol: float | None, atol: float, nan: bool, /) -> Array: ...

    def lstsq(self, a: Array, b: Array, rcond: float | None, nan: bool, /) -> tuple[Array, ...]:
        """`(x, residuals, rank, s)` in float64, for a float64 `b` of the dimensions of `a`."""

    def batch_pca(self, x: Array, k: int, nan: bool, /) -> tuple[Array, ...]:
        """Means, variances and components."""

    def truncated_svd(
        self, a: Array | Operator, k: int, tol: float, max_iter: int | None, seed: int, /
    ) -> tuple[Array, Array, Array, Array, bool]:
        """`(u, s, vh, residuals, converged)` in float64."""

    def power_iteration(
        self, a: Array | Operator, k: int, x0: Array | None, tol: float, max_iter: int, seed: int, /
    ) -> tuple[Array, Array, Array, Array, bool]:
        """`(values, vectors in rows, residuals, iterations, converged)` in float64."""
