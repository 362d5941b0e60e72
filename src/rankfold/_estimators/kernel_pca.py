"""Kernel PCA."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from .._backend import active
from .._backend.protocol import SparseTable
from .._common import arguments as check
from .._common.arrays import as_table, as_vector, is_sparse, require_finite
from .._common.blocks import batches, spans
from .._common.conventions import conventional_signs, normalising_factor, rounding_level
from .._common.errors import not_fitted, warn
from .._common.memory import require_memory
from .._common.public import public
from .._common.types import Array, Seed
from .._sources import table_of
from .._statistics import kernels
from .._statistics.products import row_products
from .._statistics.threads import map_blocks
from .base import Transformer
from .features import header_of
from .fitted import on_snapshot

if TYPE_CHECKING:
    from typing_extensions import Self

_CENTRED_ROWS = 32
_SOLVERS = ("auto", "dense", "arpack", "lanczos", "randomized")


@public
class KernelPCA(Transformer):
    """PCA in the feature space of a kernel.

    Parameters
    ----------
    n_components : int, optional
        At most the number of rows. None keeps every component whose eigenvalue is not zero.
    kernel : {"linear", "poly", "rbf", "sigmoid", "cosine", "precomputed"} or callable
        A callable takes two rows and ``**kernel_params``, and returns a number.
    gamma, degree, coef0 : float
        As in scikit-learn's kernels. ``gamma`` defaults to ``1 / n_features``.
    fit_inverse_transform : bool
        Also learn ``inverse_transform``, by kernel ridge regression with penalty ``alpha``.
    remove_zero_eig : bool
        Drop components whose eigenvalue is zero, even if that leaves fewer than ``n_components``.
    random_state : int, NumPy generator or None
        None is a fixed seed.
    eigen_solver, tol, max_iter, iterated_power, copy_X, n_jobs
        Accepted for scikit-learn's sake. The eigenpairs are always exact, and X is always copied.

    Attributes
    ----------
    eigenvalues_ : ndarray of shape (n_components,)
        Of the centred kernel matrix. Those that are rounding, or negative, are 0.
    eigenvectors_ : ndarray of shape (n_samples, n_components)
    X_fit_, gamma_, n_features_in_, feature_names_in_
    dual_coef_, X_transformed_fit_
        Only with ``fit_inverse_transform``.

    Examples
    --------
    >>> rf.KernelPCA(1).fit([[12, 5], [8, 5], [10, 6], [10, 4]]).eigenvalues_
    array([8.])
    """

    _KIND = "KernelPCA"
    _HOLDERS: ClassVar = Transformer._HOLDERS | {
        "eigenvalues": "eigenvalues_",
        "eigenvectors": "eigenvectors_",
        "X_fit": "X_fit_",
        "gamma": "gamma_",
        "dual_coef": "dual_coef_",
        "X_transformed_fit": "X_transformed_fit_",
        "target_mean": "_target_mean",
        "kernel_means": "_kernel_means",
        "dual_axes": "_dual_axes",
    }
    _WATCHED = ("eigenvalues_", "eigenvectors_")
    _OPTIONAL = (*Transformer._OPTIONAL, "dual_coef_", "X_transformed_fit_", "_target_mean")

    X_fit_: Any
    gamma_: float
    _kernel_means: Array
    _dual_axes: Array
    _target_mean: Array | float = 0.0  # a stored model without it regressed the rows themselves
    eigenvalues_: Array
    eigenvectors_: Array
    dual_coef_: Array
    X_transformed_fit_: Array

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel: str | Callable[..., float] = "linear",
        gamma: float | None = None,
        degree: float = 3,
        coef0: float = 1,
        kernel_params: dict[str, Any] | None = None,
        alpha: float = 1.0,
        fit_inverse_transform: bool = False,
        eigen_solver: str = "auto",
        tol: float = 0,
        max_iter: int | None = None,
        iterated_power: int | str = "auto",
        remove_zero_eig: bool = False,
        random_state: Seed = None,
        copy_X: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.alpha = alpha
        self.fit_inverse_transform = fit_inverse_transform
        self.eigen_solver = eigen_solver
        self.tol = tol
        self.max_iter = max_iter
        self.iterated_power = iterated_power
        self.remove_zero_eig = remove_zero_eig
        self.random_state = random_state
        self.copy_X = copy_X
        self.n_jobs = n_jobs

    @property
    def _output_width(self) -> int:
        return len(self.eigenvalues_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the components. A kernel matrix too large for memory is refused at once."""
        self._become(self._fit(X))
        return self

    def _fit(self, X: Any) -> dict[str, Any]:
        self._check_arguments()
        header, table = header_of(X), _finite(_table(X), X)
        rows, features = table.shape
        if self.kernel == "precomputed" and rows != features:
            raise ValueError(
                f"A precomputed kernel matrix must be square, but X has shape {table.shape}."
            )
        count = min(rows, self.n_components or rows)
        few = active.name == "native" and 20 * count < rows and not self.fit_inverse_transform
        require_memory(
            8 * rows * rows * (1 if few else 4),
            f"That is for the kernel matrix of {rows} rows. Fit a sample, and transform the rest.",
        )
        gamma = 1 / features if self.gamma is None else float(self.gamma)
        kernel = self._kernel(gamma, True)
        values, vectors, means = self._eigenpairs(
            kernel.matrix(table), count, kernel.stored_type(table)
        )
        dtype = _result_type(X, table)
        fitted = {"eigenvalues_": values.astype(dtype), "eigenvectors_": vectors.astype(dtype)}
        if self.fit_inverse_transform:
            scores = vectors * np.sqrt(values)
            ridge = self._kernel(gamma, False).matrix(scores) + self.alpha * np.eye(rows)
            targets = table.toarray() if is_sparse(table) else table
            # The regression has no intercept, and its penalty would pull the rows towards zero.
            mean = targets.mean(axis=0, dtype=float)
            fitted |= {
                "dual_coef_": np.linalg.solve(ridge, targets - mean),
                "X_transformed_fit_": scores,
                "_target_mean": mean,
            }
        return (
            fitted
            | header.attributes(features)
            | {
                "X_fit_": table.copy(),
                "gamma_": gamma,
                "_kernel_means": means,
                "_dual_axes": _dual_axes(values, vectors),
            }
        )

    def _follow(self, name: str) -> dict[str, Any]:
        values = as_vector(self.eigenvalues_, "eigenvalues_", np.shape(self.eigenvectors_)[-1])
        return {"_dual_axes": _dual_axes(values, np.asarray(self.eigenvectors_, float))}

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """``fit(X).transform(X)`` up to rounding, without a second kernel matrix."""
        own = self._become_apart(self._fit(X))
        return own._in_container(own.eigenvectors_ * np.sqrt(own.eigenvalues_), X)

    @on_snapshot
    def transform(self, X: Any) -> Any:
        """The scores of new rows, centred in feature space as the training rows were."""
        table, kernel = _finite(self._matching(X, _table), X), self._kernel(self.gamma_, True)
        scores = np.empty((table.shape[0], self._output_width), _result_type(X, table))
        matrix_of, count = kernel.against(self.X_fit_), len(self._kernel_means)
        # One more axis gives each row's mean, whose part in the scores is then taken off.
        axes = np.ascontiguousarray(np.vstack([self._dual_axes.T, np.full(count, 1 / count)]))
        sums = axes[:-1].sum(axis=1)
        for rows in batches(len(scores), count):
            products = row_products(matrix_of(table[rows]), axes, self._kernel_means)
            scores[rows] = products[:, :-1] - products[:, -1:] * sums
        return self._in_container(scores, X)

    @on_snapshot
    def inverse_transform(self, X: Any) -> Array:
        """Rows that would have about these scores, by the map that ``fit`` learned."""
        if "dual_coef_" not in vars(self):
            raise not_fitted(self, "For inverse_transform, fit with fit_inverse_transform=True.")
        scores = _finite(as_table(X), X)
        if scores.shape[1] != self._output_width:
            raise ValueError(f"X has {scores.shape[1]} columns, not {self._output_width} scores.")
        kernel = self._kernel(self.gamma_, False).matrix(self.X_transformed_fit_, scores)
        return np.asarray(kernel @ self.dual_coef_ + self._target_mean, scores.dtype)

    def _check_arguments(self) -> None:
        check.optional_count("n_components", self.n_components)
        check.choice("eigen_solver", self.eigen_solver, _SOLVERS)
        if not callable(self.kernel):
            check.choice("kernel", self.kernel, kernels.NAMES)
        for name in ("degree", "alpha", "tol", *(["gamma"] if self.gamma is not None else [])):
            check.non_negative(name, getattr(self, name))
        check.flag("remove_zero_eig", self.remove_zero_eig)
        if (
            check.flag("fit_inverse_transform", self.fit_inverse_transform)
            and self.kernel == "precomputed"
        ):
            raise ValueError(
                "Cannot fit_inverse_transform with a precomputed kernel: there are no rows."
            )

    def _kernel(self, gamma: float, to_be_centred: bool) -> kernels.Kernel:
        return kernels.Kernel(
            self.kernel, gamma, self.degree, self.coef0, self.kernel_params or {}, to_be_centred
        )

    def _eigenpairs(
        self, matrix: Array, count: int, dtype: np.dtype[Any]
    ) -> tuple[Array, Array, Array]:
        """Of the matrix once it is centred, which happens in place; and its column means."""
        blocks = list(spans(len(matrix), _CENTRED_ROWS))

        def row_means(rows: slice) -> Array:
            with np.errstate(all="ignore"):
                return np.asarray(matrix[rows].mean(axis=1))

        means = np.concatenate(map_blocks(row_means, blocks, matrix.size))
        largest = np.abs([means, matrix.diagonal(), matrix[0]]).max()
        if not np.isfinite(largest):
            raise ValueError("The kernel gave NaN or infinity. Check its parameters, or scale X.")
        noise = rounding_level(len(matrix)) * len(matrix) ** 0.5 * largest
        noise = max(noise, float(np.finfo(dtype).eps) * len(matrix) ** 0.5 * largest)
        if self.kernel == "precomputed":
            matrix -= (means - matrix.mean(axis=0))[:, None]  # centring would remove this anyway
            means = matrix.mean(axis=1)
            if np.abs(matrix - matrix.T).max() > 1e-4 * largest:
                raise ValueError("A precomputed kernel matrix must be symmetric.")
        unit = normalising_factor(largest)
        offsets = means - means.mean() / 2

        def centre(rows: slice) -> None:
            block = matrix[rows]
            block -= offsets[rows, None] + offsets
            if not 1e-20 < unit < 1e20:
                block *= unit

        map_blocks(centre, blocks, matrix.size)
        values, vectors = active.backend.eigenpairs(matrix, count, check.seed(self.random_state))
        values = values / (1 if 1e-20 < unit < 1e20 else unit)
        noise += rounding_level(len(matrix)) * abs(values[0])
        if values[-1] < -max(100 * noise, 1e-5 * values[0]):
            warn("The kernel matrix has negative eigenvalues, which were set to 0.")
        values[values <= noise] = 0
        if self.remove_zero_eig or self.n_components is None:
            values, vectors = values[values > 0], vectors[values > 0]
        return values, (vectors * conventional_signs(vectors)[:, None] + 0.0).T, means

    def _entries(self) -> dict[str, Any]:
        entries = super()._entries()
        if is_sparse(rows := entries.get("X_fit")):
            del entries["X_fit"]
            entries |= {
                f"X_fit.{part}": getattr(rows, part) for part in ("data", "indices", "indptr")
            }
        return entries

    def _restore(self, entries: dict[str, Any]) -> None:
        super()._restore(entries)
        if "X_fit.data" in entries:
            from scipy.sparse import csr_matrix

            parts = tuple(entries.get(f"X_fit.{part}") for part in ("data", "indices", "indptr"))
            self.X_fit_ = _table(csr_matrix(parts, (len(self._kernel_means), self.n_features_in_)))


def _dual_axes(values: Array, vectors: Array) -> Array:
    return np.asarray(vectors / np.sqrt(np.where(values > 0, values, np.inf)))


def _table(X: Any) -> Any:
    """A float array, or a checked CSR matrix."""
    table = table_of(X) if is_sparse(X) else as_table(X)
    return table.matrix.tocsr() if isinstance(table, SparseTable) else table


def _finite(table: Any, X: Any) -> Any:
    if not is_sparse(table):
        require_finite(table, "X", X)
    return table


def _result_type(X: Any, table: Any) -> Any:
    return np.float32 if is_sparse(X) and X.dtype == np.float32 else table.dtype
