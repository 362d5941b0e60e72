"""Uncentred PCA."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from .._backend.protocol import Moments, PcaSettings
from .._common import arguments as check
from .._common.arrays import as_table
from .._common.types import Array, Seed
from .._solvers.fitting import NORMALIZERS, component_request, fit_table, warn_if_short
from .._sources import source_of
from .._sources.base import Source, block_moments, merged
from .._sources.sliced import SlicedSource
from .features import names_of
from .projector import Subspace

if TYPE_CHECKING:
    from typing_extensions import Self

_ALGORITHMS = {
    "auto": "auto",
    "arpack": "lanczos",
    "lanczos": "lanczos",
    "randomized": "randomized",
}


class TruncatedSVD(Subspace):
    """Projection onto the leading right singular vectors, uncentred: latent semantic analysis.

    It takes the same kinds of table as `PCA`, and converges by default.

    Parameters
    ----------
    n_components : int or float
        A count, or the share of the squared Frobenius norm to keep.
    algorithm : {"auto", "lanczos", "arpack", "randomized"}
    n_iter : int or "auto"
        A number makes "randomized" a sketch of fixed work, which ``accuracy_`` then describes.
    n_oversamples, power_iteration_normalizer, random_state, tol
        As in `PCA`.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
    singular_values_ : ndarray of shape (n_components,)
    explained_variance_, explained_variance_ratio_ : ndarray of shape (n_components,)
        Of the scores about their own means, with divisor ``n_samples``; so they need not descend.
    mean_ : ndarray of zeros
    accuracy_ : Accuracy
        Of the squared singular values.
    solver_, n_components_, n_samples_, n_features_in_, n_iter_, feature_names_in_
        As in `PCA`.

    Examples
    --------
    >>> rf.TruncatedSVD(1).fit_transform([[3, 4], [6, 8]])
    array([[ 5.], [10.]])
    """

    __module__ = "rankfold"

    _KIND = "TruncatedSVD"

    whiten = False

    def __init__(
        self,
        n_components: int | float = 2,
        *,
        algorithm: str = "auto",
        n_iter: int | str = "auto",
        n_oversamples: int = 10,
        power_iteration_normalizer: str = "auto",
        random_state: Seed = None,
        tol: float = 0.0,
    ) -> None:
        self.n_components = n_components
        self.algorithm = algorithm
        self.n_iter = n_iter
        self.n_oversamples = n_oversamples
        self.power_iteration_normalizer = power_iteration_normalizer
        self.random_state = random_state
        self.tol = tol

    def fit(self, X: Any, y: Any = None, *, progress: bool = False) -> Self:
        """Find the components of X. A failed fit leaves the model as it was."""
        self._fit(X, progress)
        return self

    def fit_transform(self, X: Any, y: Any = None, *, progress: bool = False) -> Any:
        """The same as ``fit(X).transform(X)``, bit for bit."""
        return self._in_container(self._transform(self._fit(X, progress), X), X)

    def _fit(self, X: Any, progress: bool) -> Array | Source:
        settings = self._settings()
        names = names_of(getattr(X, "columns", None))
        table = source_of(X, progress=progress) or as_table(X)
        fit = fit_table(table, X, None, settings, self._MISSING_REMEDY)
        warn_if_short(fit, settings)
        rows = round(fit.weight)
        spreads = _deviations(table, fit.components) if len(fit.components) else np.empty(0)
        total = np.hypot.reduce(_deviations(table, None))
        with np.errstate(over="ignore", under="ignore"):
            variances, ratios = spreads**2, np.minimum(1, spreads / (total or np.inf)) ** 2
            fit = fit._replace(
                explained_variance=variances.astype(table.dtype),
                explained_variance_ratio=ratios.astype(table.dtype),
            )
        self._adopt(fit, rows)
        self._set_features(table.shape[1], names)
        return table

    def _settings(self) -> PcaSettings:
        check.choice("power_iteration_normalizer", self.power_iteration_normalizer, NORMALIZERS)
        if self.n_components is None or isinstance(self.n_components, str):
            raise ValueError(
                f"n_components must be a count or a fraction, not {self.n_components!r}."
            )
        return PcaSettings(
            n_components=component_request(self.n_components),
            scale=False,
            ddof=0,
            solver=_ALGORITHMS[check.choice("algorithm", self.algorithm, _ALGORITHMS)],
            tol=check.non_negative("tol", self.tol),
            max_iter=None,
            iterated_power=None
            if self.n_iter == "auto"
            else check.integer("n_iter", self.n_iter, least=0),
            n_oversamples=check.integer("n_oversamples", self.n_oversamples, least=1),
            seed=check.seed(self.random_state),
            centre=False,
        )


def _deviations(table: Array | Source, components: Array | None) -> Array:
    """Of the table's columns, or of its scores, about their means."""
    source = table if isinstance(table, Source) else SlicedSource(table, "X")
    if components is None:
        moments = source.moments(with_scatter=False)
    elif source.is_sparse:
        moments = block_moments(False, source.as_operator().apply(components.astype(float)).T, None)
    else:
        moments = source.reduce(partial(_score_moments, components.astype(float)), merged)
    return np.asarray(np.sqrt(moments.squares / moments.weight) / moments.factor)


def _score_moments(components: Array, block: Array, _: Array | None) -> Moments:
    return block_moments(False, block @ components.T, None)
