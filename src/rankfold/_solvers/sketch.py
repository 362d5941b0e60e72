"""A stream too wide for its scatter matrix, held as a truncated factor."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from .._backend import active
from .._backend.fallback.pca.model import assemble
from .._backend.fallback.pca.problem import Problem
from .._backend.fallback.pca.spectrum import of_factor
from .._backend.protocol import Moments, PcaFit, PcaSettings
from .._common.conventions import normalising_factor
from .._common.types import Array
from .._sources import base

_DEFAULT_RANK = 256


class Sketch(NamedTuple):
    """F, in the table's own units, with 0 <= S - F'F <= loss^2 I for the scatter S."""

    factor: Array
    loss: float


Summary: TypeAlias = "tuple[Moments, Sketch]"


def of_source(source: base.Source, settings: PcaSettings) -> Summary:
    summary: Summary = source.reduce(partial(_of_block, settings), partial(merged, settings))
    return summary


def merged(settings: PcaSettings, first: Summary, second: Summary) -> Summary:
    """The rows of both factors, and one more for the distance between the means."""
    (a, a_sketch), (b, b_sketch) = first, second
    moments = base.merged(a, b)
    gap = (b.shift - a.shift) + (b.residue / b.factor - a.residue / a.factor)
    link = np.sqrt(a.weight / moments.weight * b.weight) * gap
    rows = np.vstack([a_sketch.factor, b_sketch.factor, link])
    return moments, _truncated(
        settings, moments, rows, float(np.hypot(a_sketch.loss, b_sketch.loss))
    )


def solve(settings: PcaSettings, moments: Moments, sketch: Sketch) -> PcaFit:
    if settings.n_components is None:
        settings = settings._replace(n_components=min(len(sketch.factor), moments.rows))
    problem = Problem(moments, settings)
    columns = problem.columns
    rows = sketch.factor * columns.factor
    spectrum = of_factor(problem, rows)
    if problem.kept(spectrum.values) > len(rows) and not isinstance(problem.request, int):
        problem.request = len(rows)  # the factor holds less than the share that was asked for
        spectrum.stopped_short = True
    if sketch.loss > 0:
        # The trace of what was cut bounds it too, in any scaling of the columns.
        trace = max(0.0, columns.total - float(np.vdot(rows, rows)))
        bound = min(trace, (sketch.loss * columns.factor.max()) ** 2)
        spectrum.errors = spectrum.residuals = np.full(len(spectrum.vectors), bound)
        spectrum.leftover = (spectrum.leftover or 0) + trace
    spectrum.solver = "truncated_factor"
    return assemble(problem, spectrum)


def _of_block(settings: PcaSettings, block: Array, weights: Array | None) -> Summary:
    moments = base.block_moments(False, block, weights)
    rows = (block - moments.shift) - moments.residue / moments.factor
    if weights is not None:
        rows *= np.sqrt(weights)[:, None]
    return moments, Sketch(rows, 0.0) if len(rows) <= _rank(settings) else _truncated(
        settings, moments, rows, 0.0
    )


def _rank(settings: PcaSettings) -> int:
    count = settings.n_components
    return 2 * count + 64 if isinstance(count, int) else _DEFAULT_RANK


def _truncated(settings: PcaSettings, moments: Moments, rows: Array, loss: float) -> Sketch:
    """Keeps the leading combinations of the rows, as the fit will weigh the columns."""
    rank = _rank(settings)
    if len(rows) <= rank:
        return Sketch(rows, loss)
    spreads = np.sqrt(moments.squares) / moments.factor
    unit = normalising_factor(spreads.max())
    weighed = rows / np.where(spreads > 0, spreads, 1) if settings.scale else rows * unit
    # Any rotation keeps F'F exact, so it can come from the Gram matrix.
    turn = active.backend.eigenpairs(weighed @ weighed.T, len(rows), 0)[1]
    turned = turn @ rows
    cut = turned[rank:] * unit
    largest = active.backend.eigenpairs(cut @ cut.T, 1, 0)[0][0]
    return Sketch(turned[:rank].copy(), float(np.hypot(loss, np.sqrt(max(largest, 0)) / unit)))
