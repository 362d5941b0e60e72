"""Principal component analysis."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from . import _arguments as check
from . import _backend
from ._accuracy import Accuracy
from ._backend import PcaFit, PcaSettings
from ._errors import ConvergenceWarning, warn
from ._features import names_of
from ._gaussian import GaussianSubspace
from ._input import as_table, as_weights, require_finite
from ._types import Array, Seed

if TYPE_CHECKING:
    from typing_extensions import Self

_SOLVERS = ("auto", "full", "covariance_eigh", "gram", "lanczos", "arpack", "randomized", "power")
_NORMALIZERS = ("auto", "QR", "LU", "none")


class PCA(GaussianSubspace):
    """Principal component analysis that is exact by default, and reports its own accuracy.

    Parameters
    ----------
    n_components : int, float, "mle" or None
        A count; a fraction, for the fewest components that reach that share of the variance;
        "mle", for Minka's estimate; or None, for ``min(n_samples, n_features)``.
    scale : bool
        Divide each column by its standard deviation. A constant column gets scale 1.
    whiten : bool
        Give the scores unit variance. A component whose spread is mere rounding scores 0.
    ddof : float
        Variances are divided by ``n_samples - ddof``.
    missing : "raise"
        What to do about NaN.
    svd_solver : str
        "auto" takes the cheapest route, and a more accurate one if that misses the accuracy rule.
        The routes are "full", "covariance_eigh", "gram", "lanczos" (or "arpack"), "randomized" and
        "power".
    tol : float
        Relative residual at which iteration may stop. With 0, "auto" meets the accuracy rule, and a
        solver chosen by name goes on to rounding level.
    max_iter : int, optional
        The most passes that an iterative solver makes over the data; for "power", per component.
    random_state : int, NumPy generator or None
        Seeds the iterative solvers. None is a fixed seed.
    iterated_power : int or "auto"
        A number makes "randomized" a sketch of fixed work, which ``accuracy_`` then describes.
    n_oversamples : int
        How many more vectors than components "randomized" works with.
    copy, power_iteration_normalizer
        Accepted for scikit-learn's sake. Input is never changed, and bases are always orthonormal.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        Orthonormal axes, by falling variance. The largest entry of each is positive.
    explained_variance_, explained_variance_ratio_, singular_values_ : ndarray (n_components,)
    mean_ : ndarray of shape (n_features,)
    scale_ : ndarray of shape (n_features,), or None if unscaled
    total_variance_ : float
    residual_sum_of_squares_ : float
        Of the training rows, outside the components.
    noise_variance_ : float
        The variance left over, averaged over the ``n_features - n_components`` other directions.
    correlations_ : ndarray of shape (n_features, n_components)
    solver_ : str
        The solver that gave the result.
    accuracy_ : Accuracy
    n_components_, n_samples_, n_features_in_, n_iter_ : int
    feature_names_in_ : ndarray of str
        Only if X had text column names.

    Examples
    --------
    >>> import rankfold as rf
    >>> model = rf.PCA(1).fit([[12, 5], [8, 5], [10, 6], [10, 4]])
    >>> model.components_, model.explained_variance_ratio_
    (array([[1., 0.]]), array([0.8]))
    >>> model.transform([[11, 7]])
    array([[1.]])
    >>> model.accuracy_.converged
    True
    """

    _WEIGHTED_METHODS = ("fit",)

    def __init__(
        self,
        n_components: int | float | str | None = None,
        *,
        scale: bool = False,
        whiten: bool = False,
        ddof: float = 1,
        missing: str = "raise",
        svd_solver: str = "auto",
        tol: float = 0.0,
        max_iter: int | None = None,
        random_state: Seed = None,
        iterated_power: int | str = "auto",
        n_oversamples: int = 10,
        copy: bool = True,
        power_iteration_normalizer: str = "auto",
    ) -> None:
        self.n_components = n_components
        self.scale = scale
        self.whiten = whiten
        self.ddof = ddof
        self.missing = missing
        self.svd_solver = svd_solver
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.iterated_power = iterated_power
        self.n_oversamples = n_oversamples
        self.copy = copy
        self.power_iteration_normalizer = power_iteration_normalizer

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the components of X. A failed fit leaves the model as it was.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : ignored
        sample_weight : array-like of shape (n_samples,), optional
            Frequencies: a weight of 2 is the row twice.
        """
        self._fit(X, sample_weight)
        return self

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """The same as ``fit(X).transform(X)``, bit for bit."""
        table = self._fit(X, sample_weight)
        return self._in_container(self._scores(table, self.whiten, "X", X), X)

    def set_fit_request(self, *, sample_weight: bool | str | None) -> Self:
        """Under scikit-learn's metadata routing, whether or by what name weights reach ``fit``."""
        return self._request_weights("fit", sample_weight)

    def _fit(self, X: Any, sample_weight: Any) -> Array:
        settings = self._settings()
        names = names_of(getattr(X, "columns", None))
        table = as_table(X)
        weights = as_weights(sample_weight, len(table))
        backend = _backend.active
        try:
            fit = PcaFit._make(backend.fit_pca(table, weights, settings))
        except backend.NonFiniteInput:
            require_finite(table, "X", X)
            raise
        _warn_about(fit, settings)  # first, since a warning may be set to raise
        self._adopt(fit)
        self.n_samples_ = len(table)
        self._set_features(table.shape[1], names)
        return table

    def _settings(self) -> PcaSettings:
        check.flag("whiten", self.whiten)
        check.flag("copy", self.copy)
        check.choice("missing", self.missing, ("raise",))
        check.choice("power_iteration_normalizer", self.power_iteration_normalizer, _NORMALIZERS)
        solver = check.choice("svd_solver", self.svd_solver, _SOLVERS)
        power = self.iterated_power
        return PcaSettings(
            _component_request(self.n_components),
            check.flag("scale", self.scale),
            check.non_negative("ddof", self.ddof),
            "lanczos" if solver == "arpack" else solver,
            check.non_negative("tol", self.tol),
            check.optional_count("max_iter", self.max_iter),
            None if power == "auto" else check.integer("iterated_power", power, least=0),
            check.integer("n_oversamples", self.n_oversamples, least=1),
            check.seed(self.random_state),
        )

    def _adopt(self, fit: PcaFit) -> None:
        self.components_ = fit.components
        self.explained_variance_ = fit.explained_variance
        self.explained_variance_ratio_ = fit.explained_variance_ratio
        self.singular_values_ = fit.singular_values
        self.mean_ = fit.mean
        self.scale_ = fit.scale if self.scale else None
        self.total_variance_ = fit.total_variance
        self.residual_sum_of_squares_ = fit.residual_sum_of_squares
        self.noise_variance_ = fit.noise_deviation * fit.noise_deviation
        self.n_components_ = len(fit.components)
        self.n_iter_ = fit.iterations
        self.solver_ = fit.solver
        self.accuracy_ = Accuracy(
            fit.converged, fit.variance_error, fit.angle_error, fit.tied, fit.subspace_unique
        )
        self._inverse_scale = fit.inverse_scale
        self._mean_residue = fit.mean_residue
        self._whitening = fit.whitening
        self._deviations = fit.deviations
        self._noise_deviation = fit.noise_deviation
        self._feature_deviations = fit.feature_deviations


def _component_request(value: Any) -> int | float | str | None:
    if isinstance(value, check.INTEGERS):
        return check.integer("n_components", value, least=0)
    if isinstance(value, float | np.floating) and 0 < value < 1:
        return float(value)
    if value is None or (isinstance(value, str) and value == "mle"):
        return value
    raise ValueError(
        "n_components must be an integer, a fraction strictly between 0 and 1, 'mle' or None,"
        f" not {value!r}."
    )


def _warn_about(fit: PcaFit, settings: PcaSettings) -> None:
    if fit.total_variance == 0 and not fit.feature_deviations.any():
        warn("X has no variance, since all its rows are the same. Every ratio is 0.")
    is_sketch = settings.solver == "randomized" and settings.iterated_power is not None
    if not fit.converged and not is_sketch:
        squares = fit.solver in ("covariance_eigh", "gram")
        remedy = (
            "Squaring the data loses small variances; use svd_solver='auto' or 'full'."
            if squares
            else "Raise max_iter, or use svd_solver='full'."
        )
        warn(
            f"The {fit.solver} solver missed the accuracy rule, in the variances (estimated"
            f" relative error {fit.variance_error.max(initial=0):.1e}) or in what they leave over."
            f" {remedy}",
            ConvergenceWarning,
        )
