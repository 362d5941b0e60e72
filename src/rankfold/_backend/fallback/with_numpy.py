"""The back end on NumPy alone. `NumbaBackend` replaces its loop-shaped steps."""

from __future__ import annotations

import os
from typing import Any

import numpy as np

from ..._common.types import Array
from ..._sources.base import block_moments
from ..._sources.sliced import SlicedSource
from ..protocol import Moments, Operator, PcaFit, PcaSettings, Projection, SparseLines
from . import NonFiniteInput, krylov, moments, power
from .pca.driver import fit_source
from .pca.model import assemble
from .pca.problem import Problem
from .pca.spectrum import of_moments
from .stacks import Stacks

_BLOCK_ENTRIES = 1 << 17


class NumpyBackend(Stacks):
    NonFiniteInput = NonFiniteInput
    merge_moments = staticmethod(moments.merge)
    class_scatter = staticmethod(moments.class_scatter)
    iterate = staticmethod(krylov.iterate)
    truncated_svd = staticmethod(krylov.truncated_svd)
    frame_block = staticmethod(moments.frame_block)
    power_loop = staticmethod(power.power_loop)

    def __init__(self) -> None:
        count = os.environ.get("RANKFOLD_NUM_THREADS") or "1"
        if not count.isdecimal() or int(count) < 1:
            raise ValueError(f"RANKFOLD_NUM_THREADS must be a positive integer, not {count!r}.")
        self._threads = int(count)

    def num_threads(self) -> int:
        return self._threads

    def set_num_threads(self, count: int) -> None:
        self._threads = count

    def moments(self, x: Array, weights: Array | None, scatter: bool) -> Moments:
        return moments.of_table(x, weights, scatter, self.frame_block)

    def fit_moments(self, summary: Moments, settings: PcaSettings) -> PcaFit:
        problem = Problem(summary, settings)
        return assemble(problem, of_moments(problem, summary))

    def fit_pca(self, x: Array, weights: Array | None, settings: PcaSettings) -> PcaFit:
        if weights is not None and not np.isfinite(x[weights == 0]).all():
            raise NonFiniteInput
        source = _Table(x, "X")
        source.weights = weights
        return fit_source(source, settings)

    def eigenpairs(self, symmetric: Array, count: int, seed: int) -> tuple[Array, Array]:
        values, vectors = np.linalg.eigh(symmetric)
        return values[::-1][:count], vectors.T[::-1][:count].copy()

    def power_iteration(
        self, a: Array | Operator, k: int, x0: Array | None, tol: float, max_iter: int, seed: int
    ) -> tuple[Array, Array, Array, Array, bool]:
        loop = power.power_loop if isinstance(a, Operator) else self.power_loop
        return power.power_iteration(a, k, x0, tol, max_iter, seed, loop)

    def sparse_product(self, a: SparseLines, vectors: Array, transposed: bool) -> Array:
        from scipy.sparse import csr_matrix

        starts, indices, values, length = a
        matrix = csr_matrix((values, indices, starts), (len(starts) - 1, length))
        return np.asarray((matrix.T if transposed else matrix) @ vectors.T).T

    def project(self, x: Array, onto: Projection, out: Array) -> bool:
        components, mean, inverse_scale, residue, whitening = onto
        rows, scores = np.atleast_2d(x, out)
        step, finite = max(16, _BLOCK_ENTRIES // rows.shape[1]), True
        with np.errstate(all="ignore"):
            for start in range(0, len(rows), step):
                centred = np.subtract(rows[start : start + step], mean, dtype=float)
                block = (centred * inverse_scale - residue) @ components.T
                finite &= bool(np.isfinite(block).all())
                scores[start : start + step] = block if whitening is None else block * whitening
        return finite

    def try_project_row(self, x: object, onto: Projection, out: object) -> Array | None:
        return None

    def unproject(self, scores: Array, onto: Projection, out: Array) -> None:
        components, mean, inverse_scale, residue, whitening = onto
        scores = scores.astype(float)
        if whitening is not None:
            scores /= np.where(whitening > 0, whitening, np.inf)
        with np.errstate(over="ignore"):
            out[...] = (scores @ components + residue) / inverse_scale + mean


class _Table(SlicedSource):
    def moments(self, *, with_scatter: bool) -> Any:
        """In one call, so that a bad entry is left for the caller to name."""
        return block_moments(with_scatter, self._table, self.weights)
