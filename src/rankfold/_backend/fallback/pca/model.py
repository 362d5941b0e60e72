"""From a spectrum to a fit that describes its own accuracy, as `pca_model.cpp` does in C++."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...._common.conventions import EPS, allowed_error, conventional_signs
from ...._common.types import Array
from ...protocol import PcaFit
from .problem import Problem
from .spectrum import Spectrum

_LEFTOVER_ERROR = 2e-4  # three digits, with a margin


def assemble(
    problem: Problem, spectrum: Spectrum, squares_outside: Callable[[Array], float] | None = None
) -> PcaFit:
    """`squares_outside(basis)` takes another pass, for a left-over variance that cancels."""
    columns, kept, scaled = problem.columns, problem.kept(spectrum.values), problem.settings.scale
    values, largest = _padded(spectrum.values, kept + 1), spectrum.values[:1].sum()
    found = len(spectrum.errors)
    allowance = problem.stable_allowance(spectrum.values[:found], largest)
    converged = not spectrum.stopped_short and bool(
        np.all(spectrum.errors <= 0.9 * problem.allowed_error * spectrum.values[:found] + allowance)
    )
    errors = _padded(spectrum.errors + allowance, kept)

    leftover = 0.0 if kept >= columns.rank_bound else spectrum.leftover
    if leftover is None:
        leftover = max(0.0, columns.total - values[:kept].sum())
        if errors.sum() > _LEFTOVER_ERROR * leftover:
            if squares_outside and converged:
                leftover = squares_outside(spectrum.vectors[:kept])
            else:
                converged = False

    rounding = problem.stable_allowance(0, largest) + _padded(spectrum.errors, kept) * (
        not spectrum.stopped_short
    )
    axes = _axes(problem, spectrum, values[:kept] > rounding)
    inverse_scale = np.where(scaled & (columns.factor > 0), columns.factor, 1)
    degrees, unit, dtype = columns.degrees, columns.unit, columns.dtype
    with np.errstate(all="ignore"):  # a variance may leave the range where its root does not
        deviations = np.sqrt(values[:kept] / degrees) / unit
        whitening = (1 / deviations).astype(dtype)
        stored = (
            4 * np.finfo(dtype).eps * inverse_scale * np.hypot(columns.shift, columns.deviations)
        )
        resolved = values[:kept] > (EPS * largest if spectrum.stopped_short else errors)
        resolved &= np.isfinite(whitening) & (deviations > np.abs(axes) @ stored)
        relative = np.where(errors > 0, errors / values[:kept] + np.finfo(dtype).eps, 0)
        arrays = (
            axes,
            columns.shift,
            np.where(scaled & (columns.factor > 0), columns.deviations, 1),
            inverse_scale,
            columns.residue / unit,
            np.where(resolved, whitening, 0),
            values[:kept] / degrees / unit / unit,
            np.minimum(1, values[:kept] / (columns.total or 1)),
            np.sqrt(values[:kept]) / unit,
        )
        fields = (
            *(np.ascontiguousarray(array, dtype) for array in arrays),
            deviations,
            1.0 * (columns.factor > 0) if scaled else columns.deviations,
            columns.total / degrees / unit / unit,
            float(leftover) / unit / unit,
            float(np.sqrt(leftover / max(1, problem.features - kept) / degrees) / unit),
            float(min(1, values[kept] / leftover)) if leftover else 0.0,
            float(spectrum.tail_squares / leftover / leftover) if leftover else 0.0,
            float(columns.weight),
            spectrum.solver,
            spectrum.passes,
            converged,
            np.minimum(1, relative),
            *_directions(problem, values, _padded(spectrum.residuals, kept)),
        )
    return PcaFit._make(fields)


def _padded(values: Array, length: int) -> Array:
    return np.concatenate([values[:length], np.zeros(max(0, length - len(values)))])


def _arbitrary(rows: int, columns: int) -> Array:
    """The numbers of the core's SplitMix64, so that every back end picks the same directions."""
    bits = np.arange(1, rows * columns + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(multiplier)
    return np.asarray(((bits >> np.uint64(12)) + 0.5) * 2.0**-51 - 1).reshape(rows, columns)


def _axes(problem: Problem, spectrum: Spectrum, has_variance: Array) -> Array:
    """Directions without variance are arbitrary, and come from a fixed seed on every route."""
    axes = spectrum.vectors[: int(has_variance.sum())] * (problem.columns.factor > 0)
    arbitrary = _arbitrary(len(has_variance) - len(axes), problem.features)
    if len(arbitrary) or np.abs(np.linalg.norm(axes, axis=1) - 1).max(initial=0) > 1e-14:
        axes = np.linalg.qr(np.concatenate([axes, arbitrary]).T)[0].T
    return np.asarray(axes * conventional_signs(axes)[:, None] + 0.0)


def _directions(problem: Problem, values: Array, residuals: Array) -> tuple[Array, Array, bool]:
    """Angle errors, ties, and whether the subspace is unique. `values` includes the next one."""
    dtype, kept = problem.columns.dtype, len(residuals)
    gaps, noise = values[:-1] - values[1:], problem.stable_allowance(values[:-1], values[0])
    if kept == problem.features:
        gaps[-1] = np.inf
    tied = gaps <= np.maximum(allowed_error(dtype) * values[:-1], noise)
    below = np.where(gaps > 0, (residuals + noise) / gaps, 1)
    above = np.where(gaps[:-1] > 0, (residuals[1:] + noise[:-1]) / gaps[:-1], 1)
    sines = np.maximum(below, np.r_[0, above][:kept])
    angles = np.where(sines < 0.5, np.arcsin(sines) + np.finfo(dtype).eps, np.pi / 2)
    return angles, tied | np.r_[False, tied[:-1]][:kept], not tied[-1:].any()
