"""Using a fitted subspace: scores, reconstructions and their errors."""

from __future__ import annotations

import copy
import functools
import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, cast

import numpy as np

from .._backend import active
from .._backend.protocol import Block, PcaFit, Projection, SparseTable
from .._common.affine import AffineMap
from .._common.arguments import integer
from .._common.arrays import as_floats, check_out, float_type, require_finite
from .._common.blocks import cached_blocks
from .._common.conventions import allowed_error
from .._common.memory import require_memory
from .._common.progress import Progress, progress_bar
from .._common.standardising import ColumnMap
from .._common.types import Array
from .._sources import map_rows, table_of
from .._sources.base import RowFunction, Table
from .._sources.reading import Reading
from .._storage.schema import SCHEMAS
from .accuracy import Accuracy
from .features import Header
from .fitted import on_snapshot
from .linear import LinearTransformer

if TYPE_CHECKING:
    from typing_extensions import Self

_READING = Reading(takes_bytes=True)


class Subspace(LinearTransformer):
    """A transformer with orthonormal components about a mean.

    The fitted arrays are read on every call, so flipping or replacing a component takes effect.
    """

    _HOLDERS: ClassVar = LinearTransformer._HOLDERS | {
        "components": "components_",
        "mean": "mean_",
        "inverse_scale": "_inverse_scale",
        "mean_residue": "_mean_residue",
        "whitening": "_whitening",
        "feature_deviations": "_feature_deviations",
        "explained_variance": "explained_variance_",
        "explained_variance_ratio": "explained_variance_ratio_",
        "singular_values": "singular_values_",
        "n_components": "n_components_",
        "n_samples": "n_samples_",
        "n_iter": "n_iter_",
        "solver": "solver_",
        "accuracy": "accuracy_",
    }
    _RECORDS: ClassVar[dict[str, Any]] = {"accuracy": Accuracy}

    whiten: bool
    components_: Array
    explained_variance_: Array
    explained_variance_ratio_: Array
    singular_values_: Array
    mean_: Array
    n_components_: int
    n_samples_: int
    n_iter_: int
    solver_: str
    accuracy_: Accuracy
    _inverse_scale: Array
    _mean_residue: Array  # what rounding `mean_` lost, in scaled units
    _whitening: Array
    _feature_deviations: Array

    @property
    def _output_width(self) -> int:
        return len(self.components_)

    def _attributes(self, fit: PcaFit) -> dict[str, Any]:
        names, fields = _held_fields(cast(Any, type(self)))
        attributes = dict(zip(names, fields(fit), strict=True))
        attributes["n_components_"] = len(fit.components)
        attributes["accuracy_"] = Accuracy(
            fit.converged, fit.variance_error, fit.angle_error, fit.tied, fit.subspace_unique
        )
        return attributes

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @on_snapshot
    def transform(self, X: Any, *, out: Array | None = None, progress: bool = False) -> Any:
        """The scores of a table's rows.

        Parameters
        ----------
        X : table of shape (n_samples, n_features), of any kind that ``fit`` takes
        out : ndarray of shape (n_samples, n_components), optional
            Receives the scores and is returned. It has X's floating-point type.
        progress : bool
            Show a bar (tqdm).

        Returns
        -------
        ndarray of shape (n_samples, n_components), or the frame that ``set_output`` asked for.
        For a Dask array the result is lazy.
        """
        if progress:
            with progress_bar(progress) as report:
                table = self._matching(X, table_of, self._reading(report))
                scores = self._transform(table, X, out, report)
        else:  # even an empty `with` would add a tenth to the time of a small batch
            scores = self._transform(self._matching(X, table_of, self._reading()), X, out, None)
        return self._in_container(scores, X) if out is None else scores

    @on_snapshot
    def align_to(self, other: Subspace) -> Self:
        """A copy in which each component points the same way as that of `other` in its place."""
        other = other._snapshot()
        self._require_width(other.n_features_in_, "other")
        Header.fitted(vars(self)).require_same(Header.fitted(vars(other)))
        count = min(self._output_width, other._output_width)
        aligned = copy.deepcopy(self)
        overlaps = np.sum(self.components_[:count] * other.components_[:count], axis=1)
        aligned.components_[np.flatnonzero(overlaps < 0)] *= -1
        return aligned

    @on_snapshot
    def truncate(self, k: int) -> Self:
        """A copy with the first k components: what a fit with ``n_components=k`` gives."""
        if (k := integer("k", k, least=0)) > self._output_width:
            raise ValueError(f"k={k} exceeds the model's {self._output_width} components.")
        state = copy.deepcopy(self.__getstate__())
        entries = state["entries"]
        if k < self._output_width:
            entries |= self._without_components_from(k)
        for name, description in SCHEMAS[self._KIND].entries.items():
            if description.split()[1:2] == ["k"]:
                entries[name] = entries[name][:k].copy()
        entries["n_components"] = entries["param.n_components"] = k
        shorter = object.__new__(type(self))
        shorter.__setstate__(state)
        return shorter

    def _without_components_from(self, k: int) -> dict[str, Any]:
        """The entries that change, besides those that are merely cut short."""
        values, tied = self.singular_values_.astype(float), self.accuracy_.tied
        # The flags do not say which neighbour a variance is tied with.
        errors = allowed_error(self.components_.dtype) + self.accuracy_.variance_error
        is_cut = (
            k > 0
            and tied[k - 1]
            and tied[k]
            and values[k] >= values[k - 1] * (1 - errors[k - 1] - errors[k])
        )
        return {"accuracy.subspace_unique": not is_cut}

    def _affine_map(self) -> AffineMap:
        components, mean, inverse_scale, residue, whitening = self._projection(
            np.dtype(float), self.whiten
        )
        axes = components.T * (1 if whitening is None else whitening)
        fills_gaps = getattr(self, "missing", None) == "mean"
        return AffineMap(
            mean,
            inverse_scale[:, None] * axes,
            -residue @ axes,
            self._inverse_scale.dtype,
            fills_gaps,
        )

    def transform_one(self, x: Any, *, out: Array | None = None) -> Array:
        """The scores of one row, for inner loops: 1-D in and out, with the bits of ``transform``.

        It is quickest on a NumPy array of the fitted type.
        """
        # A snapshot would double the time, so this reads one state of the model for itself.
        state = self.__dict__
        try:
            onto = (
                state["components_"],
                state["mean_"],
                state["_inverse_scale"],
                state["_mean_residue"],
                state["_whitening"] if self.whiten else None,
            )
            watched = state.get("scale_"), state["explained_variance_"]
            as_fitted = state.get("_as_fitted", ())
        except KeyError:
            return self._checked_row_scores(x, out)
        scores = active.backend.try_project_row(x, onto, out, watched, as_fitted)
        return self._checked_row_scores(x, out) if scores is None else scores

    @on_snapshot
    def _checked_row_scores(self, x: Any, out: Array | None) -> Array:
        return self._scores(self._matching_row(x), self.whiten, "x", x, out)

    @on_snapshot
    def inverse_transform(self, X: Any) -> Any:
        """The rows that have these scores, with whitening, scaling and centring undone."""
        scores = table_of(X, least_columns=0)
        if scores.shape[1] != self._output_width:
            raise ValueError(
                f"X has {scores.shape[1]} columns, but must hold the scores of"
                f" {self._output_width} components."
            )
        return self._by_rows("_unwhitened_rows", scores, X, self.n_features_in_)

    @on_snapshot
    def reconstruct(self, X: Any) -> Any:
        """Each row's nearest point in the fitted subspace, in the original units."""
        table = self._matching_rows(X)
        return self._by_rows("_reconstructed", table, X, self.n_features_in_)

    @on_snapshot
    def squared_error(self, X: Any) -> Any:
        """Each row's squared distance from the subspace, in standardised units if scaled."""
        return self._by_rows("_squared_errors", self._matching_rows(X), X)

    def _reading(self, progress: Progress = None) -> Reading:
        return _READING._replace(progress=progress) if progress else _READING

    def _matching_rows(self, X: Any) -> Any:
        """As floats, for the methods that do arithmetic of their own."""
        return self._matching(X, table_of, self._reading()._replace(takes_bytes=False))

    def _become_and_transform(
        self, fitted: dict[str, Any], table: Table, X: Any, progress: Progress
    ) -> Any:
        own = self._become_apart(fitted)
        return own._in_container(own._transform(table, X, None, progress), X)

    def _by_rows(self, method: str, table: Table, X: Any, *row_shape: int) -> Any:
        """Calls a method of (rows, X) on the whole of an array, or else on each block."""
        if isinstance(table, np.ndarray):
            return getattr(self, method)(table, X)
        function = RowFunction(functools.partial(getattr(self, method), X=None), row_shape)
        return map_rows(table, function)

    def _transform(self, table: Table, X: Any, out: Array | None, progress: Progress) -> Any:
        if isinstance(table, np.ndarray):
            return self._scores(table, self.whiten, "X", X, out, progress)
        if out is not None:
            check_out(out, (table.shape[0], self._output_width), table.dtype)
        function = RowFunction(self._block_scores, (self._output_width,), takes_sparse=True)
        return map_rows(table, function, out)

    def _block_scores(self, block: Block) -> Array:
        if not isinstance(block, SparseTable):
            return self._scores(block, self.whiten, "X", None)
        components, *_, whitening = self._projection(np.dtype(float), self.whiten)
        require_memory((8 + block.dtype.itemsize) * block.shape[0] * len(components))
        scores = active.backend.passes(block).product(self._column_map(), False, components)
        if whitening is not None:
            scores *= whitening[:, None]
        return np.ascontiguousarray(scores.T, block.dtype)

    def _unwhitened_rows(self, scores: Array, X: Any) -> Array:
        require_finite(scores, "X", X)
        return self._rows(scores, self.whiten)

    def _reconstructed(self, table: Array, X: Any) -> Array:
        return self._rows(self._scores(table, False, "X", X), False)

    def _squared_errors(self, table: Array, X: Any) -> Array:
        errors = np.empty(len(table), table.dtype)
        with np.errstate(over="ignore"):
            for rows, _, residuals in self._decompose(table, X):
                errors[rows] = np.nansum(residuals * residuals, axis=1)
        return errors

    def _completed(self, rows: Array, name: str, X: Any) -> Array:
        """The rows with no entry missing. Only a model that imputes can do more than check that."""
        require_finite(rows, name, X, self._reading().remedy)
        return rows

    def _matching_row(self, x: Any) -> Array:
        if hasattr(x, "iloc") and x.ndim == 1:
            Header.fitted(vars(self)).require_same(Header.of(x.index))
        row = as_floats(x, "x")
        if row.ndim != 1:
            raise ValueError(
                f"x must be 1-D, but has shape {row.shape}. Use transform for a table."
            )
        self._require_width(len(row), "x")
        return row

    def _projection(self, data_type: np.dtype[Any], whiten: bool) -> Projection:
        dtype = np.promote_types(data_type, self._inverse_scale.dtype)
        return (
            np.ascontiguousarray(self.components_, dtype),
            np.ascontiguousarray(self.mean_, dtype),
            np.ascontiguousarray(self._inverse_scale, dtype),
            np.ascontiguousarray(self._mean_residue, dtype),
            np.ascontiguousarray(self._whitening, dtype) if whiten else None,
        )

    def _column_map(self) -> ColumnMap:
        fitted = self.mean_, self._inverse_scale, self._mean_residue, self._feature_deviations
        mean, inverse_scale, residue, deviations = (
            np.ascontiguousarray(part, float) for part in fitted
        )
        return ColumnMap(mean, inverse_scale, residue, deviations / inverse_scale)

    def _scores(
        self,
        rows: Array,
        whiten: bool,
        name: str,
        source: Any,
        out: Array | None = None,
        progress: Progress = None,
    ) -> Array:
        shape, dtype = (*rows.shape[:-1], self._output_width), float_type(rows)
        if out is not None:
            check_out(out, shape, dtype)
        else:
            require_memory(rows.size // rows.shape[-1] * shape[-1] * dtype.itemsize)
        in_place = out is not None and out.flags.aligned and not np.may_share_memory(out, rows)
        scores = out if out is not None and in_place else np.empty(shape, dtype)
        onto = self._projection(dtype, whiten)
        finite = active.backend.project(rows, onto, scores, progress)
        if (not finite or not scores.size) and (
            filled := self._completed(rows, name, source)
        ) is not rows:
            active.backend.project(filled, onto, scores, progress)
        if out is None or in_place:
            return scores
        out[...] = scores
        return out

    def _rows(self, scores: Array, whiten: bool) -> Array:
        require_memory(len(scores) * self.n_features_in_ * scores.itemsize)
        rows = np.empty((len(scores), self.n_features_in_), scores.dtype)
        active.backend.unproject(scores, self._projection(scores.dtype, whiten), rows)
        return rows

    def _decompose(self, table: Array, source: Any) -> Iterator[tuple[slice, Array, Array]]:
        """Blocks of rows as float64 scores and residuals, in the fitted metric.

        Residuals are formed themselves: a difference of squared norms would cancel. They are NaN
        where an entry is missing.
        """
        filled = self._completed(table, "X", source)
        columns, components = self._column_map(), np.asarray(self.components_, float)
        for rows in cached_blocks(*table.shape):
            residuals = columns.apply(filled[rows])
            scores = residuals @ components.T
            residuals -= scores @ components
            if filled is not table:
                residuals[np.isnan(table[rows])] = np.nan
            yield rows, scores, residuals


@functools.lru_cache(maxsize=32)
def _held_fields(cls: Any) -> tuple[list[str], Callable[[PcaFit], Any]]:
    """The attributes that hold a fit's fields as they are, and a function that gives those."""
    held = {
        attribute: entry for entry, attribute in cls._HOLDERS.items() if entry in PcaFit._fields
    }
    return list(held), operator.attrgetter(*held.values())
