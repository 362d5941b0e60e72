"""PCA of a source: the cheapest route, and a more accurate one if that misses the rule."""

from __future__ import annotations

import numpy as np

from ...._solvers import passes
from ...._sources.base import Source
from ... import active
from ...protocol import PcaFit, PcaSettings
from .columns import about_zero
from .model import assemble
from .problem import Problem
from .spectrum import by_iteration, of_factor

MOST_FEATURES_FOR_SCATTER = 4096


def fit_source(source: Source, settings: PcaSettings) -> PcaFit:
    solver = _first_route(source, settings)
    moments = source.moments(with_scatter=solver == "covariance_eigh")
    if not settings.centre:
        moments = about_zero(moments)
    if solver == "covariance_eigh":
        fit = PcaFit._make(active.backend.fit_moments(moments, settings))
        if fit.converged or settings.solver != "auto":
            return fit
        solver = "full"
    problem = Problem(moments._replace(scatter=None), settings)
    columns = problem.columns
    if columns.rank_bound == 0 or problem.request == 0:
        spectrum = of_factor(problem, np.empty((0, problem.features)))
        spectrum.leftover = columns.total
    elif solver == "full":
        spectrum = of_factor(problem, passes.triangular_factor(source, columns))
    else:
        spectrum = by_iteration(problem, source.scatter(columns), solver)
    return assemble(problem, spectrum, lambda basis: passes.squares_outside(source, columns, basis))


def _first_route(source: Source, settings: PcaSettings) -> str:
    if settings.solver != "auto":
        return "full" if settings.solver == "gram" else settings.solver
    rows, features = source.shape
    short, count = min(features, rows or features), settings.n_components
    wants_few = isinstance(count, float) or (isinstance(count, int) and 8 * count < short)
    if source.is_sparse and wants_few:
        return "lanczos"
    if features <= min(MOST_FEATURES_FOR_SCATTER, 2 * short):
        return "covariance_eigh"
    return "lanczos" if wants_few and short > 512 else "full"
