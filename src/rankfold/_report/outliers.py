"""Which rows are unusual, and how far the axes move without them."""

from __future__ import annotations

import copy
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._common.blocks import batches
from .._common.types import Array
from .._estimators.pca import PCA
from .._linalg.bases import subspace_angles

ALPHA = 0.01
_LISTED = 10


@dataclass
class Outliers:
    """`excess` is each row's larger ratio of a statistic to its limit."""

    t2: Array
    q: Array
    t2_limit: Array
    q_limit: Array

    @property
    def excess(self) -> Array:
        return np.asarray(np.maximum(self.t2 / self.t2_limit, self.q / self.q_limit))

    @property
    def worst(self) -> Array:
        rows = np.argsort(-self.excess, kind="stable")[:_LISTED]
        return rows[self.excess[rows] > 1]


def nameless(model: Any) -> Any:
    """A copy that takes plain blocks of rows, and returns plain arrays."""
    plain = copy.copy(model).set_output(transform="default")
    vars(plain).pop("feature_names_in_", None)
    return plain


def find_outliers(model: Any, table: Array) -> Outliers:
    """By blocks, since the contributions are as large as the table."""
    results = (model.monitor(table[rows], ALPHA, training=True) for rows in batches(*table.shape))
    return Outliers(*np.hstack([[r.t2, r.q, r.t2_limit, r.q_limit] for r in results]))


def movement(model: Any, table: Array, kept: Array) -> tuple[Array, Array, float]:
    """Without the other rows: each axis's turn in degrees, its share, and the subspace's turn."""
    count = min(model.n_components_, int(kept.sum()))
    again = PCA(
        count, scale=model.scale, ddof=model.ddof, missing=getattr(model, "missing", "raise")
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        again.fit(table, sample_weight=kept)
    before = model.components_[:count]
    cosines = np.abs(np.sum(before * again.components_, axis=1, dtype=float)).clip(max=1)
    whole = subspace_angles(before.T, again.components_.T)[0]
    return np.degrees(np.arccos(cosines)), again.explained_variance_ratio_, float(np.degrees(whole))
