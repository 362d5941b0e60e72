"""PCA of rows that arrive in batches."""

from __future__ import annotations

import contextlib
import copy
import warnings
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from .._backend import active
from .._backend.protocol import Moments, PcaSettings, Sketch
from .._common import arguments as check
from .._common.errors import NotFittedError, not_fitted
from .._common.progress import progress_bar
from .._common.public import public
from .._common.types import Array
from .._solvers import sketch
from .._solvers.fitting import component_request, warn_if_constant, warn_if_short, weights_of
from .._solvers.passes import MOST_FEATURES_FOR_SCATTER, merged, passes_of
from .._sources import table_of
from .base import Transformer
from .features import names_of, require_same_names
from .probabilistic import GaussianSubspace

if TYPE_CHECKING:
    from typing_extensions import Self

_RESULTS = set(GaussianSubspace._HOLDERS.values()) - set(Transformer._HOLDERS.values())


@public
class IncrementalPCA(GaussianSubspace):
    """PCA of a stream, from moments that can be merged.

    Up to 4,096 features, batches of any sizes in any order give the result of `PCA`, as far as a
    covariance matrix can hold it. Above that it keeps a truncated factor, and ``accuracy_`` reports
    the loss. It solves when a result is first read.

    Parameters
    ----------
    n_components, scale, whiten, ddof
        As in `PCA`.
    batch_size, copy
        Accepted for scikit-learn's sake. Neither changes the result, and input is never changed.

    Attributes
    ----------
    n_samples_seen_ : int
    var_ : ndarray of shape (n_features,)
        Each column's variance, with divisor ``n_samples_seen_``.

    It also has those of `PCA`.

    Examples
    --------
    >>> first = rf.IncrementalPCA(1).partial_fit([[12, 5]]).partial_fit([[8, 5]])
    >>> second = rf.IncrementalPCA(1).partial_fit([[10, 6], [10, 4]])
    >>> first.merge(second).explained_variance_ratio_
    array([0.8])
    """

    _KIND = "IncrementalPCA"
    _HOLDERS: ClassVar = GaussianSubspace._HOLDERS | {
        "batch_size": "batch_size_",
        "moments": "_moments",
        "sketch": "_sketch",
    }
    _RECORDS: ClassVar = GaussianSubspace._RECORDS | {"moments": Moments, "sketch": Sketch}
    _WEIGHT_REQUESTS: ClassVar = {"fit": False, "partial_fit": False}

    _moments: Moments
    _sketch: Sketch
    batch_size_: int

    def __init__(
        self,
        n_components: int | float | str | None = None,
        *,
        scale: bool = False,
        whiten: bool = False,
        ddof: float = 1,
        copy: bool = True,
        batch_size: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.scale = scale
        self.whiten = whiten
        self.ddof = ddof
        self.copy = copy
        self.batch_size = batch_size

    @property
    def n_samples_seen_(self) -> int:
        self._require_fitted()
        return self._moments.rows

    @property
    def var_(self) -> Array:
        self._require_fitted()
        moments = self._moments
        return np.asarray(moments.squares / moments.weight / moments.factor / moments.factor)

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, progress: bool = False
    ) -> Self:
        """Forget the rows seen so far, and fit these. A failed fit leaves the model as it was."""
        fresh = IncrementalPCA(**{name: getattr(self, name) for name in IncrementalPCA._defaults()})
        fresh.partial_fit(X, sample_weight=sample_weight, progress=progress)._solve()
        fresh.batch_size_ = self.batch_size or 5 * fresh.n_features_in_
        self._forget(set(self._HOLDERS.values()))
        vars(self).update(vars(fresh))
        return self

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """The same as ``fit(X).transform(X)``."""
        return self.fit(X, sample_weight=sample_weight).transform(X)

    def partial_fit(
        self,
        X: Any,
        y: Any = None,
        check_input: bool = True,
        *,
        sample_weight: Any = None,
        progress: bool = False,
    ) -> Self:
        """Add rows, of any kind of table that `PCA` takes. A rejected batch changes nothing.

        Input is checked whatever ``check_input`` is, since that costs nothing here.
        """
        settings, first = self._settings(), not self.__sklearn_is_fitted__()
        with progress_bar(progress) as report:
            reading = self._reading(report)
            table = table_of(X, reading) if first else self._matching_rows(X, report)
            names, features = names_of(getattr(X, "columns", None)), table.shape[1]
            if isinstance(settings.n_components, int) and settings.n_components > features:
                raise ValueError(
                    f"n_components={settings.n_components} exceeds the {features} features of X."
                )
            weights = weights_of(table, sample_weight)
            try:
                if features > MOST_FEATURES_FOR_SCATTER:
                    self._absorb(*sketch.of_table(table, weights, settings, report))
                else:
                    self._absorb(passes_of(table, report).moments(weights, True), None)
            except active.backend.NonFiniteInput:
                reading.require_finite(table, X)
                raise
        if first:
            self._set_features(features, names)
        return self

    def merge(self, other: IncrementalPCA) -> Self:
        """Add, in place, the rows that another has seen. That one is not changed."""
        if not isinstance(other, IncrementalPCA):
            raise TypeError(f"other must be an IncrementalPCA, not {type(other).__name__}.")
        if not other.__sklearn_is_fitted__():
            return self
        names = vars(other).get("feature_names_in_")
        if self.__sklearn_is_fitted__():
            self._require_width(other.n_features_in_, "other")
            if names is not None and "feature_names_in_" in vars(self):
                require_same_names(self.feature_names_in_, names)
        self._absorb(other._moments, vars(other).get("_sketch"))
        self._set_features(other.n_features_in_, vars(self).get("feature_names_in_", names))
        return self

    def set_fit_request(self, *, sample_weight: bool | str | None) -> Self:
        """As `PCA.set_fit_request`."""
        return self._request_weights("fit", sample_weight)

    def set_partial_fit_request(self, *, sample_weight: bool | str | None) -> Self:
        """The same for ``partial_fit``."""
        return self._request_weights("partial_fit", sample_weight)

    def __getattr__(self, name: str) -> Any:
        if name not in _RESULTS or "_moments" not in vars(self):
            return object.__getattribute__(self, name)  # raises what a property raised
        try:
            self._solve()
        except ValueError as error:
            raise not_fitted(self, f"{error} Call partial_fit with more rows.") from None
        return vars(self)[name]

    def _settings(self) -> PcaSettings:
        check.flag("whiten", self.whiten)
        check.flag("copy", self.copy)
        check.optional_count("batch_size", self.batch_size)
        scale, ddof = check.flag("scale", self.scale), check.non_negative("ddof", self.ddof)
        return PcaSettings(component_request(self.n_components), scale, ddof)

    def _absorb(self, moments: Moments, factor: Sketch | None) -> None:
        if "_moments" in vars(self):
            if factor and "_sketch" in vars(self):
                own = self._moments, self._sketch
                moments, factor = sketch.merged(self._settings(), own, (moments, factor))
            else:
                moments = merged(self._moments, moments)
        self._forget(_RESULTS)
        self._moments = moments
        if factor:
            self._sketch = factor

    def _forget(self, attributes: set[str]) -> None:
        for name in attributes:
            vars(self).pop(name, None)

    def _solve(self) -> None:
        settings, moments, factor = self._settings(), self._moments, vars(self).get("_sketch")
        if factor is None:
            fit = active.backend.fit_stream(moments, None, settings)
            remedy = "A covariance matrix cannot hold such small ones; keep fewer, or use PCA."
        else:
            if settings.n_components is None:
                settings = settings._replace(n_components=min(len(factor.factor), moments.rows))
            fit = active.backend.fit_stream(moments, factor, settings)._replace(
                solver="truncated_factor"
            )
            remedy = "A truncated factor loses some; ask for more components, or use PCA."
        warn_if_short(fit, settings, remedy)
        warn_if_constant(fit)
        self._adopt(fit)

    def _file_entries(self) -> dict[str, Any]:
        """With the solution where there is one, so that a C program can score with the file."""
        solved = copy.copy(self)
        with warnings.catch_warnings(), contextlib.suppress(NotFittedError):
            warnings.simplefilter("ignore")
            solved.components_  # noqa: B018
        return GaussianSubspace._file_entries(solved)
