"""A row's missing entries, given the rest of it, under probabilistic PCA."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from .._common.blocks import batches
from .._common.standardising import ColumnMap
from .._common.types import Array
from .products import row_products


class Conditional:
    """The model's precision is (I - W'W) / noise^2, with W = sqrt(1 - noise^2 / deviations^2) V.

    So missing entries m have the mean (I - W_m'W_m)^-1 W_m'W_o x_o. Without noise that is the
    least-squares fit to the observed entries; with it, a poorly observed row shrinks to the mean.
    """

    def __init__(self, components: Array, deviations: Array, noise: float) -> None:
        if len(components) == components.shape[1]:  # no direction is left, so any level will do
            noise = deviations[-1]
        self.noise = noise
        kept = deviations > noise
        self._loadings = (
            components[kept] * np.sqrt(1 - np.maximum(noise / deviations[kept], 1e-6) ** 2)[:, None]
        )
        if components.dtype == np.float32 and kept.any():
            # Rounded components are not quite orthonormal, and I - W'W must stay positive.
            self._loadings *= 1 - 1e-6

    def filled(self, rows: Array) -> Array:
        """Centred, scaled rows with their NaN replaced."""
        missing = np.isnan(rows)
        rows = np.where(missing, 0, rows)
        for which, columns, w in self._groups(missing):
            observed = row_products(rows[which], self._loadings)[:, :, None]
            if w.shape[1] <= w.shape[2]:
                values = np.linalg.solve(_complement(w), w @ observed)
            else:
                values = w @ np.linalg.solve(_complement(w), observed)
            rows[which[:, None], columns] = values[:, :, 0]
        return rows

    def completed(self, rows: Array, columns: ColumnMap) -> Array:
        """A row, or rows, in the table's own units and type, with their NaN replaced."""
        expected = columns.undo(self.filled(np.atleast_2d(columns.apply(rows))))
        return np.where(np.isnan(rows), expected.reshape(rows.shape), rows).astype(rows.dtype)

    def log_volumes(self, missing: Array) -> Array:
        """Half the log-determinant of each row's conditional covariance."""
        volumes = missing.sum(axis=1) * np.log(self.noise)
        for which, _, w in self._groups(missing):
            volumes[which] -= np.linalg.slogdet(_complement(w))[1] / 2
        return np.asarray(volumes)

    def _groups(self, missing: Array) -> Iterator[tuple[Array, Array, Array]]:
        """Rows that miss equally many entries: their indices, those columns, and each W_m'."""
        counts = missing.sum(axis=1)
        for count in np.unique(counts[counts > 0]):
            rows = np.flatnonzero(counts == count)
            for span in batches(len(rows), count * len(self._loadings)):
                which = rows[span]
                columns = np.nonzero(missing[which])[1].reshape(-1, count)
                yield which, columns, self._loadings.T[columns]


def _complement(w: Array) -> Array:
    """I - w w' or I - w'w, whichever is smaller."""
    gram = w @ w.swapaxes(1, 2) if w.shape[1] <= w.shape[2] else w.swapaxes(1, 2) @ w
    return np.asarray(np.eye(gram.shape[1]) - gram)
