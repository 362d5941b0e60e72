"""Using a fitted subspace: scores, reconstructions and their errors."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from . import _backend
from ._backend import Projection
from ._errors import not_fitted
from ._estimator import Transformer
from ._features import names_of, require_same_names
from ._input import as_floats, as_table, check_out, require_finite
from ._types import Array

_BLOCK_ENTRIES = 1 << 17


class Subspace(Transformer):
    """A transformer with orthonormal components about a mean.

    The fitted arrays are read on every call, so flipping or replacing a component takes effect.
    """

    whiten: bool
    components_: Array
    mean_: Array
    _inverse_scale: Array
    _mean_residue: Array  # what rounding `mean_` lost, in scaled units
    _whitening: Array

    @property
    def _output_width(self) -> int:
        return len(self.components_)

    def transform(self, X: Any, *, out: Array | None = None) -> Any:
        """The scores of a table's rows.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        out : ndarray of shape (n_samples, n_components), optional
            Receives the scores and is returned. It has X's floating-point type.

        Returns
        -------
        ndarray of shape (n_samples, n_components), or the frame that ``set_output`` asked for.
        """
        scores = self._scores(self._matching_table(X), self.whiten, "X", X, out)
        return self._in_container(scores, X) if out is None else scores

    def transform_one(self, x: Any, *, out: Array | None = None) -> Array:
        """The scores of one row, for inner loops: 1-D in and out, with the bits of ``transform``.

        It is quickest on a NumPy array of the fitted type.
        """
        try:
            whitening = self._whitening if self.whiten else None
            onto = self.components_, self.mean_, self._inverse_scale, self._mean_residue, whitening
        except AttributeError:
            raise not_fitted(self) from None
        scores = _backend.active.try_project_row(x, onto, out)
        return (
            self._scores(self._matching_row(x), self.whiten, "x", x, out)
            if scores is None
            else scores
        )

    def inverse_transform(self, X: Any) -> Array:
        """The rows that have these scores, with whitening, scaling and centring undone."""
        self._require_fitted()
        scores = as_table(X, least_columns=0)
        if scores.shape[1] != self._output_width:
            raise ValueError(
                f"X has {scores.shape[1]} columns, but must hold the scores of"
                f" {self._output_width} components."
            )
        require_finite(scores, "X", X)
        return self._rows(scores, self.whiten)

    def reconstruct(self, X: Any) -> Array:
        """Each row's nearest point in the fitted subspace, in the original units."""
        return self._rows(self._scores(self._matching_table(X), False, "X", X), False)

    def squared_error(self, X: Any) -> Array:
        """Each row's squared distance from the subspace, in standardised units if scaled."""
        table = self._matching_table(X)
        errors = np.empty(len(table), table.dtype)
        with np.errstate(over="ignore"):
            for rows, _, residuals in self._decompose(table, X):
                errors[rows] = np.einsum("ij,ij->i", residuals, residuals)
        return errors

    def _matching_row(self, x: Any) -> Array:
        if hasattr(x, "iloc") and x.ndim == 1 and "feature_names_in_" in self.__dict__:
            names = names_of(x.index)
            if names is not None:
                require_same_names(self.feature_names_in_, names)
        row = as_floats(x, "x")
        if row.ndim != 1:
            raise ValueError(
                f"x must be 1-D, but has shape {row.shape}. Use transform for a table."
            )
        self._require_width(len(row), "x")
        return row

    def _projection(self, data_type: np.dtype[Any], whiten: bool) -> Projection:
        dtype = np.promote_types(data_type, self._inverse_scale.dtype)
        fitted = self.components_, self.mean_, self._inverse_scale, self._mean_residue
        components, mean, inverse_scale, residue, whitening = (
            np.ascontiguousarray(array, dtype) for array in (*fitted, self._whitening)
        )
        return components, mean, inverse_scale, residue, whitening if whiten else None

    def _scores(
        self, rows: Array, whiten: bool, name: str, source: Any, out: Array | None = None
    ) -> Array:
        shape = (*rows.shape[:-1], self._output_width)
        if out is not None:
            check_out(out, shape, rows.dtype)
        in_place = out is not None and out.flags.aligned and not np.may_share_memory(out, rows)
        scores = out if out is not None and in_place else np.empty(shape, rows.dtype)
        finite = _backend.active.project(rows, self._projection(rows.dtype, whiten), scores)
        if not finite or not scores.size:
            require_finite(rows, name, source)
        if out is None or in_place:
            return scores
        out[...] = scores
        return out

    def _rows(self, scores: Array, whiten: bool) -> Array:
        rows = np.empty((len(scores), self.n_features_in_), scores.dtype)
        _backend.active.unproject(scores, self._projection(scores.dtype, whiten), rows)
        return rows

    def _decompose(self, table: Array, source: Any) -> Iterator[tuple[slice, Array, Array]]:
        """Blocks of rows as float64 scores and residuals, in the fitted metric.

        Residuals are formed themselves: a difference of squared norms would cancel.
        """
        require_finite(table, "X", source)
        components, mean, inverse_scale, residue, _ = self._projection(np.dtype(float), False)
        step = max(32, _BLOCK_ENTRIES // table.shape[1])
        for start in range(0, len(table), step):
            rows = slice(start, start + step)
            residuals = (table[rows] - mean) * inverse_scale - residue
            scores = residuals @ components.T
            residuals -= scores @ components
            yield rows, scores, residuals
