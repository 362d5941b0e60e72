"""PCA of rows that arrive in batches."""

from __future__ import annotations

import contextlib
import threading
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from .._backend import active
from .._backend.protocol import Moments, PcaFit, PcaSettings, Sketch
from .._common import arguments as check
from .._common.errors import NotFittedError, not_fitted
from .._common.progress import Progress, progress_bar
from .._common.public import public
from .._common.types import Array
from .._solvers import sketch
from .._solvers.fitting import (
    component_request,
    scaling_request,
    warn_if_constant,
    warn_if_short,
    weights_of,
)
from .._solvers.passes import MOST_FEATURES_FOR_SCATTER, merged, passes_of
from .._sources import table_of
from .._sources.base import Table
from .base import Transformer
from .features import Header, header_of
from .probabilistic import GaussianSubspace

if TYPE_CHECKING:
    from typing_extensions import Self

# A solution is worked out when it is first needed, and dropped when the rows or these change.
_SOLUTION = (
    *({*GaussianSubspace._HOLDERS.values()} - {*Transformer._HOLDERS.values()}),
    "_as_fitted",
)
_SOLVED_FOR = ("n_components", "scale", "ddof")


@public
class IncrementalPCA(GaussianSubspace):
    """PCA of a stream, from moments that can be merged.

    Up to 4,096 features, batches of any sizes in any order give the result of `PCA`, as far as a
    covariance matrix can hold it. Above that it keeps a truncated factor, and ``accuracy_`` reports
    the loss. It solves when a result is first read, for the arguments as they then stand.
    Any number of threads may add rows and read results at once.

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
    _TRANSIENT = (*GaussianSubspace._TRANSIENT, "_lock")
    _WEIGHT_REQUESTS: ClassVar = {"fit": False, "partial_fit": False}

    _moments: Moments
    _sketch: Sketch
    batch_size_: int

    def __init__(
        self,
        n_components: int | float | str | None = None,
        *,
        scale: Any = False,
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
        state = vars(fresh.partial_fit(X, sample_weight=sample_weight, progress=progress)._solved())
        fitted = {name: state[name] for name in self._HOLDERS.values() if name in state}
        fitted["batch_size_"] = self.batch_size or 5 * fresh.n_features_in_
        with self._writing():
            self._become(fitted, tuple(self._HOLDERS.values()))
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
        settings, header, before = self._settings(), header_of(X), Header.fitted(vars(self))
        before.require_same(header)
        with progress_bar(progress) as report:
            reading = self._reading(report)
            table = table_of(X, reading)
            features = table.shape[1]
            if self.__sklearn_is_fitted__():
                self._require_width(features, "X")
                before.warn_if_unchecked(header, type(self).__name__)
            if settings.divisors is not None:
                self._require_divisors_fit(header, features)
            if isinstance(settings.n_components, int) and settings.n_components > features:
                raise ValueError(
                    f"n_components={settings.n_components} exceeds the {features} features of X."
                )
            try:
                self._learn(table, weights_of(table, sample_weight), header, report)
            except active.backend.NonFiniteInput:
                reading.require_finite(table, X)
                raise
        return self

    def merge(self, other: IncrementalPCA) -> Self:
        """Add, in place, the rows that another has seen. That one is not changed."""
        if not isinstance(other, IncrementalPCA):
            raise TypeError(f"other must be an IncrementalPCA, not {type(other).__name__}.")
        if "_moments" in (state := vars(other)):
            self._absorb(state["_moments"], state.get("_sketch"), Header.fitted(state), "other")
        return self

    def set_fit_request(self, *, sample_weight: bool | str | None) -> Self:
        """As `PCA.set_fit_request`."""
        return self._request_weights("fit", sample_weight)

    def set_partial_fit_request(self, *, sample_weight: bool | str | None) -> Self:
        """The same for ``partial_fit``."""
        return self._request_weights("partial_fit", sample_weight)

    def __getattr__(self, name: str) -> Any:
        if name not in _SOLUTION or "_moments" not in vars(self):
            return object.__getattribute__(self, name)  # raises what a property raised
        return vars(self._solved_or_waiting())[name]

    def __setattr__(self, name: str, value: Any) -> None:
        """The result must not depend on whether the solution happens to have been read before."""
        if "_moments" not in vars(self):
            return object.__setattr__(self, name, value)
        with self._writing():
            if name in _SOLUTION:
                self._solved_or_waiting()
            elif name in _SOLVED_FOR and not _is_same(value, getattr(self, name)):
                return self._become({name: value}, _SOLUTION)
            object.__setattr__(self, name, value)

    def _writing(self) -> Any:
        """The lock that is held while the stream is changed or solved."""
        return vars(self).setdefault("_lock", threading.RLock())

    def _restore(self, entries: dict[str, Any]) -> None:
        super()._restore(entries)
        if "_moments" in vars(self):
            self._writing()

    def _snapshot(self) -> Self:
        self._require_fitted()
        return self._solved_or_waiting()._current()

    def _settings(self) -> PcaSettings:
        check.flag("whiten", self.whiten)
        check.flag("copy", self.copy)
        check.optional_count("batch_size", self.batch_size)
        return PcaSettings(
            component_request(self.n_components),
            ddof=check.non_negative("ddof", self.ddof),
            **scaling_request(self.scale),
        )

    def _learn(self, table: Table, weights: Array | None, header: Header, report: Progress) -> None:
        if table.shape[1] > MOST_FEATURES_FOR_SCATTER:
            self._absorb(*sketch.of_table(table, weights, self._settings(), report), header, "X")
        elif (
            isinstance(table, np.ndarray)
            and "_moments" in vars(self)
            and active.backend.is_short_batch(*table.shape)
        ):
            with self._writing():
                Header.fitted(vars(self)).require_same(header)
                moments = active.backend.add_rows(self._moments, table, weights)
                self._become({"_moments": moments}, _SOLUTION)
        else:
            self._absorb(passes_of(table, report).moments(weights, True), None, header, "X")

    def _absorb(self, moments: Moments, factor: Sketch | None, header: Header, name: str) -> None:
        """The batch has been summarised already, so threads wait only for each other's merges."""
        with self._writing():
            state, added = vars(self), header.attributes(len(moments.shift))
            if "_moments" in state:
                before = Header.fitted(state)
                before.require_same(header)
                self._require_width(len(moments.shift), name)
                if name == "X" or any(part is not None for part in before):
                    added = {}  # only a merge gives labels to a stream that began without
                if factor and "_sketch" in state:
                    own = self._moments, self._sketch
                    moments, factor = sketch.merged(self._settings(), own, (moments, factor))
                else:
                    moments = merged(self._moments, moments)
            self._become(
                added | {"_moments": moments} | ({"_sketch": factor} if factor else {}), _SOLUTION
            )

    def _solved_or_waiting(self, *, quietly: bool = False) -> Self:
        try:
            return self._solved(quietly=quietly)
        except ValueError as error:
            raise not_fitted(self, f"{error} Call partial_fit with more rows.") from None

    def _solved(self, *, quietly: bool = False) -> Self:
        """A copy that has the solution for all rows so far. Unless `quietly`, this keeps it too."""
        with self._writing():
            solved = self._copy()
            if "components_" not in vars(solved):
                fit = self._solution(quietly)
                solved._become(self._attributes(fit), _SOLUTION)
                if not quietly:
                    self._become(self._attributes(fit), _SOLUTION)
            return solved

    def _solution(self, quietly: bool) -> PcaFit:
        settings, moments, factor = self._settings(), self._moments, vars(self).get("_sketch")
        if settings.divisors is not None:
            self._require_divisors_fit(Header.fitted(vars(self)), len(moments.shift))
        if factor is None:
            fit = active.backend.fit_stream(moments, None, settings)
            remedy = "A covariance matrix cannot hold such small ones; keep fewer, or use PCA."
        else:
            if settings.n_components is None:
                settings = settings._replace(n_components=min(len(factor.factor), moments.rows))
            fit = active.backend.fit_stream(moments, factor, settings)
            fit = fit._replace(solver="truncated_factor")
            remedy = "A truncated factor loses some; ask for more components, or use PCA."
        if not quietly:
            warn_if_short(fit, settings, remedy)
            warn_if_constant(fit)
        return fit

    def _file_entries(self) -> dict[str, Any]:
        """With the solution where there is one, so that a C program can score with the file."""
        self._require_fitted()
        solved = self
        with contextlib.suppress(NotFittedError):
            solved = self._solved_or_waiting(quietly=True)
        return GaussianSubspace._file_entries(solved)


def _is_same(first: Any, second: Any) -> bool:
    """1 and 1.0 and True ask for different things."""
    return type(first) is type(second) and bool(np.array_equal(first, second))
