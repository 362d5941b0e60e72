"""The leading eigenpairs of the scatter A'A, by each route, with their errors."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...._common.conventions import EPS, rounding_level
from ...._common.types import Array
from ... import active
from ...protocol import Iteration, Moments
from .problem import Problem


@dataclass
class Spectrum:
    """In the working unit. `errors` and `residuals` are absolute, and one for each vector."""

    solver: str
    values: Array
    vectors: Array
    errors: Array
    residuals: Array
    tail_squares: float  # the sum of squares of the values left out, roughly
    leftover: float | None = None  # their sum, if known without a subtraction
    passes: int = 1
    stopped_short: bool = False


class Scatter(NamedTuple):
    """v -> A'(A v), or u -> A(A'u) if `to_features` takes its eigenvectors back to features."""

    size: int
    flops_per_vector: float
    apply: Callable[[Array], Array]
    to_features: Callable[[Array], Array] | None = None


def of_moments(problem: Problem, moments: Moments) -> Spectrum:
    """`pca_spectrum.cpp` explains the error model."""
    columns = problem.columns
    values, vectors = np.linalg.eigh(moments.scatter * np.outer(columns.gains, columns.gains))
    values = values[::-1][: columns.rank_bound].clip(min=0)
    vectors = vectors.T[::-1][: problem.vectors_needed(values)]
    leading, rounding = values[: len(vectors)], moments.rounding
    q = vectors**2 @ columns.squares
    common = (rounding_level(problem.features) + rounding / 5) * values[:1].sum()
    common += 2 * EPS * np.sqrt(leading * q)
    errors = common + rounding * (leading + 2 * q)
    residuals = common + rounding * np.sqrt(q * columns.total)
    tail = values[problem.kept(values) :]
    return Spectrum("covariance_eigh", values, vectors, errors, residuals, float(tail @ tail))


def of_factor(problem: Problem, factor: Array) -> Spectrum:
    """From any matrix F with F'F = A'A."""
    _, s, vh = active.backend.svd(factor, False, True, False)
    values = s[: problem.columns.rank_bound] ** 2
    vectors, tail = vh[: problem.vectors_needed(values)], values[problem.kept(values) :]
    exact = np.zeros(len(vectors))
    return Spectrum("full", values, vectors, exact, exact, float(tail @ tail), float(tail.sum()))


def by_iteration(problem: Problem, scatter: Scatter, solver: str) -> Spectrum:
    asked, columns = problem.settings, problem.columns
    block, max_passes = None, asked.max_iter
    if solver == "randomized":
        wanted = problem.request if isinstance(problem.request, int) else 8
        block = min(wanted + asked.n_oversamples, scatter.size)
        if asked.iterated_power is not None:
            max_passes = asked.iterated_power + 2
    tolerance = 0 if asked.solver != "auto" and asked.tol == 0 else problem.allowed_error / 2

    def goal(values: Array) -> tuple[int, float]:
        count = problem.vectors_needed(values)
        # The little that nearly low-rank data leave over is only right if the vectors are.
        little_left = values[:count].sum() > columns.total * (1 - 1e4 * tolerance**2 - 1e-11)
        return count, 0 if little_left and asked.tol == 0 else tolerance

    probed: list[Array] = []  # images of the random start, which sample the whole spectrum

    def apply(vectors: Array) -> Array:
        images = scatter.apply(vectors)
        probed.extend([] if probed else [images.copy()])
        return images

    settings = Iteration(
        scatter.size,
        scatter.flops_per_vector,
        solver,
        block,
        max_passes,
        asked.seed,
        columns.rank_bound,
    )
    values, residuals, rounding, vectors, passes, converged = active.backend.iterate(
        apply, goal, settings
    )
    count = len(vectors)
    values, residuals, rounding = values.clip(min=0), residuals[:count], rounding[:count]
    gaps = values[:count] - values[count : count + 1].sum()
    squared = residuals * (residuals / np.maximum(gaps, residuals).clip(min=1e-300))
    errors = rounding + (np.minimum(residuals, 4 * squared) if converged else residuals)
    outside = probed[0] - probed[0] @ vectors.T @ vectors
    tail_squares = float(np.square(outside).sum() * scatter.size / len(outside))
    if scatter.to_features:
        vectors = np.linalg.qr(scatter.to_features(vectors).T)[0].T
        residuals = 2 * residuals
    return Spectrum(
        solver,
        values,
        vectors,
        errors,
        residuals + rounding,
        tail_squares,
        None,
        passes,
        not converged,
    )
