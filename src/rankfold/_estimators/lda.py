"""Linear discriminant analysis."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from .._backend import active
from .._common import arguments as check
from .._common.affine import AffineMap
from .._common.arrays import as_table, as_vector, as_weights, require_finite
from .._common.blocks import batches
from .._common.errors import warn
from .._common.public import public
from .._common.types import Array
from .._statistics.discriminants import Classes
from .._statistics.lda_fit import Settings, fit_discriminants
from .features import header_of
from .fitted import on_snapshot
from .labels import as_labels, encoded
from .linear import LinearTransformer

if TYPE_CHECKING:
    from typing_extensions import Self


@public
class LinearDiscriminantAnalysis(LinearTransformer):
    """The directions that best separate classes, and the Gaussian classifier that goes with them.

    Constant and collinear columns are ignored. A direction that separates the classes is kept
    however thin they are along it: their spread counts as at least 1e-7 of the total.

    Parameters
    ----------
    solver : {"svd", "lsqr", "eigen"}
        All use one method. As in scikit-learn, "svd" pools the classes' covariances by their sizes
        and the others by their priors, and "eigen" does not centre the scores.
    shrinkage : float, "auto" or None
        The share of the covariance to replace by a multiple of the identity. "auto" shrinks each
        class's correlations instead, by Ledoit and Wolf's estimate.
    priors : array-like of shape (n_classes,), optional
    n_components : int, optional
        At most, and by default, ``min(n_classes - 1, n_features)``. It affects only ``transform``.
    store_covariance : bool
        Provide ``covariance_`` with the "svd" solver too.
    tol : float
        Accepted for scikit-learn's sake. It drops no direction.
    covariance_estimator : estimator, optional
        Gives each class's ``covariance_``, in place of ``shrinkage``.

    Attributes
    ----------
    scalings_ : ndarray of shape (n_features, min(n_classes - 1, n_features))
        The directions, scaled to unit variance within classes.
    explained_variance_ratio_ : ndarray of shape (n_components,)
    within_scatter_, between_scatter_ : ndarray of shape (n_features, n_features)
        Sums of squares and products, without priors or shrinkage. They add up to the total scatter.
    classes_, priors_, means_, xbar_, coef_, intercept_, covariance_
        As in scikit-learn.

    Examples
    --------
    >>> model = rf.LinearDiscriminantAnalysis().fit([[0], [1], [4], [5]], ["a", "a", "b", "b"])
    >>> model.predict([[2], [3]]).tolist()
    ['a', 'b']
    """

    _KIND = "LinearDiscriminantAnalysis"
    _HOLDERS: ClassVar = LinearTransformer._HOLDERS | {
        "classes": "classes_",
        "priors": "priors_",
        "means": "means_",
        "xbar": "xbar_",
        "scalings": "scalings_",
        "coef": "coef_",
        "intercept": "intercept_",
        "explained_variance_ratio": "explained_variance_ratio_",
        "centre": "_centre",
        "centre_residue": "_centre_residue",
        "axes": "_axes",
        "class_scores": "_class_scores",
        "between_rows": "_between_rows",
        "within": "_within",
        "within_is_factor": "_within_is_factor",
        "covariance": "_covariance",
        "has_assigned_axes": "_has_assigned_axes",
        "has_assigned_rule": "_has_assigned_rule",
    }
    _WATCHED = ("scalings_", "xbar_", "coef_", "intercept_")
    _OPTIONAL = (*LinearTransformer._OPTIONAL, "_has_assigned_axes", "_has_assigned_rule")
    _WEIGHT_REQUESTS: ClassVar = {"score": None}

    classes_: Array
    priors_: Array
    scalings_: Array
    xbar_: Array
    coef_: Array
    intercept_: Array
    explained_variance_ratio_: Array
    _centre: Array
    _centre_residue: Array
    _axes: Array
    _class_scores: Array
    _between_rows: Array
    _within: Array
    _within_is_factor: bool
    _covariance: Array | None
    _has_assigned_axes = _has_assigned_rule = False

    def __init__(
        self,
        solver: str = "svd",
        shrinkage: float | str | None = None,
        priors: Any = None,
        n_components: int | None = None,
        store_covariance: bool = False,
        tol: float = 1e-4,
        covariance_estimator: Any = None,
    ) -> None:
        self.solver = solver
        self.shrinkage = shrinkage
        self.priors = priors
        self.n_components = n_components
        self.store_covariance = store_covariance
        self.tol = tol
        self.covariance_estimator = covariance_estimator

    @property
    def _output_width(self) -> int:
        return len(self.explained_variance_ratio_)

    @property
    @on_snapshot
    def between_scatter_(self) -> Array:
        return np.asarray(self._between_rows.T @ self._between_rows)

    @property
    @on_snapshot
    def within_scatter_(self) -> Array:
        return self._within.T @ self._within if self._within_is_factor else self._within

    @property
    def covariance_(self) -> Array:
        self._require_fitted()
        if self._covariance is None:
            raise AttributeError('With solver="svd", covariance_ needs store_covariance=True.')
        return self._covariance

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        tags.target_tags.required = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to rows X of classes y. A failed fit leaves the model as it was."""
        self._check_arguments()
        header, table = header_of(X), as_table(X)
        classes, labels, counts = encoded(as_labels(y, len(table)))
        if len(classes) < 2:
            raise ValueError(
                f"y has only 1 class ({classes[0]}), in {len(table)} sample(s); it needs 2."
            )
        if len(classes) == len(table):
            raise ValueError("The number of samples must be more than the number of classes.")
        most = min(len(classes) - 1, table.shape[1])
        if (self.n_components or 0) > most:
            raise ValueError(
                f"n_components cannot be larger than min(n_features, n_classes - 1) = {most}."
            )
        priors = self._priors(counts)
        try:
            grouped = Classes(table, labels, counts)
        except active.backend.NonFiniteInput:
            require_finite(table, "X", X)
            raise
        asked = Settings(**{name: getattr(self, name) for name in Settings._fields})
        fitted = fit_discriminants(asked, grouped, priors) | header.attributes(table.shape[1])
        self._become(fitted | {"classes_": classes})
        return self

    def fit_transform(self, X: Any, y: Any) -> Any:
        """The same as ``fit(X, y).transform(X)``."""
        return self.fit(X, y).transform(X)

    @on_snapshot
    def transform(self, X: Any) -> Any:
        """The rows' coordinates along the first ``n_components`` directions."""
        axes, centre, residue = self._directions()
        scores, dtype = self._scores(X, axes, centre, residue)
        if self.solver == "eigen":
            scores += axes @ centre
        return self._in_container(scores[:, : self._output_width].astype(dtype), X)

    @on_snapshot
    def decision_function(self, X: Any) -> Array:
        """Log posteriors up to a constant per row; for two classes, the second's log odds."""
        evidence, dtype = self._evidence(X)
        if len(self.classes_) == 2:
            return np.asarray(evidence[:, 1] - evidence[:, 0], dtype)
        return np.asarray(evidence, dtype)

    @on_snapshot
    def predict(self, X: Any) -> Array:
        """The most probable class of each row."""
        evidence = self._evidence(X, relative=True)[0]
        return np.asarray(self.classes_[evidence.argmax(axis=1)])

    @on_snapshot
    def predict_log_proba(self, X: Any) -> Array:
        """The logarithm of each class's posterior probability, exact even where that underflows."""
        evidence, dtype = self._evidence(X, relative=True)
        evidence -= evidence.max(axis=1, keepdims=True)
        evidence = evidence.astype(dtype)
        return np.asarray(evidence - np.log(np.exp(evidence).sum(axis=1, keepdims=True)))

    def predict_proba(self, X: Any) -> Array:
        """Each class's posterior probability."""
        return np.asarray(np.exp(self.predict_log_proba(X)))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows whose class is predicted correctly."""
        predicted = self.predict(X)
        right = predicted == as_labels(y, len(predicted))
        return float(np.average(right, weights=as_weights(sample_weight, len(right))))

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """For metadata routing: whether, or by what name, weights reach ``score``."""
        return self._request_weights("score", sample_weight)

    def _check_arguments(self) -> None:
        check.choice("solver", self.solver, ("svd", "lsqr", "eigen"))
        check.optional_count("n_components", self.n_components)
        check.flag("store_covariance", self.store_covariance)
        check.non_negative("tol", self.tol)
        if isinstance(self.shrinkage, str):
            check.choice("shrinkage", self.shrinkage, ("auto",))
        elif check.non_negative("shrinkage", self.shrinkage or 0) > 1:
            raise ValueError(f"shrinkage must be at most 1, not {self.shrinkage}.")
        if self.shrinkage and self.covariance_estimator is not None:
            raise ValueError("Give shrinkage or covariance_estimator, not both.")

    def _priors(self, counts: Array) -> Array:
        if self.priors is None:
            return np.asarray(counts / counts.sum())
        priors = as_vector(self.priors, "priors", len(counts))
        if priors.min() < 0 or not priors.any():
            raise ValueError("priors must be non-negative, and not all zero.")
        if abs(priors.sum() - 1) > 1e-5:
            warn("The priors do not sum to 1, so they were divided by their sum.")
        return np.asarray(priors / priors.sum())

    def _follow(self, name: str) -> dict[str, Any]:
        """Assigned attributes are used as they stand, by scikit-learn's formulas."""
        return {
            "_has_assigned_axes" if name in ("scalings_", "xbar_") else "_has_assigned_rule": True
        }

    def _directions(self) -> tuple[Array, Array, Array]:
        """The axes of ``transform``, its centre, and what rounding that lost."""
        if self._has_assigned_axes:
            return np.transpose(self.scalings_), self.xbar_, np.zeros_like(self._centre)
        return self._axes, self._centre, self._centre_residue

    def _affine_map(self) -> AffineMap:
        axes, centre, residue = (np.array(part, float) for part in self._directions())
        matrix = axes[: self._output_width].T
        origin = centre - residue if self.solver == "eigen" else -residue
        return AffineMap(centre, matrix, origin @ matrix, np.dtype(float))

    def _evidence_map(self) -> AffineMap:
        """Gives each class's log posterior, up to a constant per row."""
        if self._has_assigned_rule:
            matrix, bias = np.array(self.coef_, float).T, np.array(self.intercept_, float, ndmin=1)
            if len(self.classes_) == 2:
                matrix, bias = np.c_[0 * matrix, matrix], np.r_[0, bias]
            return AffineMap(np.zeros(len(matrix)), matrix, bias, np.dtype(float))
        matrix = self._axes.T @ self._class_scores.T
        bias = self._class_constants() - self._centre_residue @ matrix
        return AffineMap(self._centre, matrix, bias, np.dtype(float))

    def _log_priors(self) -> Array:
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self.priors_, dtype=float))

    def _class_constants(self) -> Array:
        return np.asarray(self._log_priors() - np.square(self._class_scores).sum(axis=1) / 2)

    def _scores(
        self, X: Any, axes: Any, centre: Any, residue: Array
    ) -> tuple[Array, np.dtype[Any]]:
        """Along each axis, in float64; and the type of X."""
        table = self._matching_table(X)
        axes, centre = np.ascontiguousarray(axes, float), np.ascontiguousarray(centre, float)
        scores, onto = (
            np.empty((len(table), len(axes))),
            (axes, centre, np.ones_like(centre), residue, None),
        )
        for rows in batches(*table.shape):
            if not active.backend.project(
                table[rows].astype(float, copy=False), onto, scores[rows], None
            ):
                require_finite(table, "X", X)
        return scores, table.dtype

    def _evidence(self, X: Any, *, relative: bool = False) -> tuple[Array, np.dtype[Any]]:
        if self._has_assigned_rule:
            zeros = np.zeros(self.n_features_in_)
            evidence, dtype = self._scores(X, self.coef_, zeros, zeros)
            evidence += self.intercept_
            # For two classes there is only the second's log odds.
            return np.c_[0 * evidence, evidence] if len(self.classes_) == 2 else evidence, dtype
        scores, dtype = self._scores(X, self._axes, self._centre, self._centre_residue)
        centres = self._class_scores
        if relative and np.abs(centres).max() > 1e3:
            # Along a very thin direction the linear terms are huge, and would swamp all the others.
            distances = np.transpose([np.square(scores - centre).sum(axis=1) for centre in centres])
            return self._log_priors() - distances / 2, dtype
        return scores @ centres.T + self._class_constants(), dtype
