"""Finding the rows that follow the majority's pattern, as ROBPCA does.

Hubert, Rousseeuw and Vanden Branden (2005) give the steps:

1. A row's outlyingness is how far it lies from the majority along the worst of many directions.
   The least outlying rows give a first subspace.
2. The rows whose distance from that subspace is ordinary give a better one.
3. Within it, the majority with the smallest covariance determinant (MCD) shows which rows lie too
   far along it.

Two things are added. Step 1 has a second round, aimed at the rows that stood out in the first.
And distances are adjusted for leverage, since a subspace leans towards the rows that made it: in a
wide table, all the other rows would look too far from it.
"""

from __future__ import annotations

import math

import numpy as np

from .._backend import active
from .._backend.protocol import PcaFit, PcaSettings
from .._common.blocks import batches, cached_blocks
from .._common.conventions import is_constant, normalising_factor
from .._common.standardising import ColumnMap
from .._common.types import Array
from .products import row_products
from .quantiles import chi_square_quantile

TAIL = 0.025  # the share of ordinary rows that each of the two cut-offs rejects
_DIRECTIONS = 250  # in each round
_SAMPLED_ROWS = 2000  # are enough to find a location and a spread
_SUBSPACE_ROUNDS, _MOST_STEPS = 2, 50
_MAD_TO_DEVIATION = 1.4826
_ROUNDINGS_AS_ZERO = 32


def ordinary_rows(table: Array, count: int, support: int, scale: bool, seed: int) -> Array:
    """Which rows to fit `count` components to, given that at least `support` of them are sound."""
    rng = np.random.default_rng(seed)
    rows, rounding = _standardised(table, scale, rng)
    members = _least(_outlyingness(rows, support, rng), support)
    for _ in range(_SUBSPACE_ROUNDS):
        fit = active.backend.fit_pca(rows, members.astype(float), PcaSettings(count), None)
        scores, across = _split(rows, fit, 1, members, rounding, fit.mean)
        members = across <= _limit_across(across, support)
    return _within_scatter(scores, members, support, rng)


def outliers(table: Array, fit: PcaFit, members: Array, support: int) -> Array:
    """The rows that lie too far along or across a fit of the rows `members`."""
    unit = normalising_factor(fit.feature_deviations.max())
    gains = fit.inverse_scale.astype(float) * unit
    rows = ColumnMap(fit.mean, gains, fit.mean_residue * unit).apply(table)
    rounding = _rounding(table, np.hypot(fit.mean * gains, fit.feature_deviations * unit))
    scores, across = _split(rows, fit, unit, members, rounding)
    is_far = np.square(scores).sum(axis=1) > chi_square_quantile(TAIL, max(1, scores.shape[1]))
    return np.asarray(is_far | (across > _limit_across(across, support)))


def untrimmed(fit: PcaFit) -> PcaFit:
    """With the variances that the ordinary rows would have if their tails had not been cut off."""
    count, features = fit.components.shape
    degrees = 1 / np.clip(fit.residual_concentration, 1 / max(1, features - count), 1)
    along, across = 1 / trimming_factor(count), 1 / trimming_factor(float(degrees))
    shares = fit.explained_variance_ratio.astype(float)
    growth = along * shares.sum() + across * (1 - shares.sum())

    def times(values: Array, factor: float) -> Array:
        return np.asarray(values * factor, values.dtype)

    # Each column's variance is what the components explain of it, and the rest.
    spreads = np.where(fit.feature_deviations > 0, fit.feature_deviations, 1)
    explained = np.square(fit.components * (fit.deviations[:, None] / spreads)).sum(axis=0)
    return fit._replace(
        explained_variance=times(fit.explained_variance, along),
        explained_variance_ratio=times(fit.explained_variance_ratio, along / growth),
        singular_values=times(fit.singular_values, along**0.5),
        deviations=fit.deviations * along**0.5,
        whitening=times(fit.whitening, along**-0.5),
        feature_deviations=fit.feature_deviations * np.sqrt(across + (along - across) * explained),
        total_variance=fit.total_variance * growth,
        residual_sum_of_squares=fit.residual_sum_of_squares * across,
        noise_deviation=fit.noise_deviation * across**0.5,
    )


def trimming_factor(degrees: float, tail: float = TAIL) -> float:
    """Cutting this tail off a Gaussian's squared distances shrinks its variances by this factor.

    It is P(chi-square with two more degrees < q) / (1 - tail), where q is the cut.
    """
    half, half_cut = degrees / 2, chi_square_quantile(tail, degrees) / 2
    return 1 - math.exp(half * math.log(half_cut) - half_cut - math.lgamma(half + 1)) / (1 - tail)


def _standardised(table: Array, scale: bool, rng: np.random.Generator) -> tuple[Array, float]:
    """About the column medians, and near 1 in size; and the distance that is mere rounding."""
    sample = table[_sample(len(table), rng)].astype(float)
    centre = np.median(sample, axis=0)
    sizes = np.abs(sample - centre)
    # Most of a column of counts or indicators may be at its median.
    spreads = _MAD_TO_DEVIATION * np.median(sizes, axis=0)
    spreads = np.where(
        is_constant(spreads, centre, table.dtype),
        np.hypot.reduce(sizes) / len(sizes) ** 0.5,
        spreads,
    )
    spreads[is_constant(spreads, centre, table.dtype)] = 0
    gains = 1 / np.where(spreads > 0, spreads, 1) if scale else normalising_factor(spreads.max())
    rows = np.subtract(table, centre, dtype=float, order="C")
    rows *= gains
    return rows, _rounding(table, np.hypot(centre, spreads) * gains)


def _rounding(table: Array, sizes: Array) -> float:
    return float(_ROUNDINGS_AS_ZERO * np.finfo(table.dtype).eps * np.hypot.reduce(sizes))


def _sample(count: int, rng: np.random.Generator) -> Array | slice:
    return slice(None) if count <= _SAMPLED_ROWS else rng.choice(count, _SAMPLED_ROWS, False)


def _least(values: Array, count: int) -> Array:
    chosen = np.zeros(len(values), bool)
    chosen[np.argpartition(values, count - 1)[:count]] = True
    return chosen


def _tightest(values: Array, share: float) -> tuple[Array, Array]:
    """For each row: the mean and spread of the share of its entries that vary least (the MCD).

    The spread is raised to what a whole Gaussian would have.
    """
    ordered = np.sort(values, axis=1)
    count = max(2, min(math.ceil(share * values.shape[1]), values.shape[1]))
    middle = ordered[:, ordered.shape[1] // 2, None].copy()
    ordered -= middle
    # Every window holds the middle. Sums grow outwards from it, so that a wild entry spoils only
    # the windows that it is in.
    starts, half = ordered.shape[1] - count + 1, ordered.shape[1] // 2
    totals = []
    for terms in (ordered, ordered * ordered):
        below = np.cumsum(terms[:, half::-1], axis=1)[:, ::-1][:, :starts]
        totals.append(below + np.cumsum(terms[:, half:], axis=1)[:, count - 1 - half :])
    means, variances = totals[0] / count, totals[1] / count - (totals[0] / count) ** 2
    best = variances.argmin(axis=1)[:, None]
    kept = trimming_factor(1, 1 - count / values.shape[1]) if starts > 1 else 1
    spreads = np.sqrt(np.maximum(np.take_along_axis(variances, best, 1), 0) / kept)
    return (middle + np.take_along_axis(means, best, 1))[:, 0], spreads[:, 0]


def _outlyingness(rows: Array, support: int, rng: np.random.Generator) -> Array:
    """Stahel and Donoho's measure, along the lines through pairs of rows and then through each of
    the most outlying rows and the centre of the others."""
    share, sample = support / len(rows), rows[_sample(len(rows), rng)]
    worst = np.zeros(len(rows))

    def look_along(directions: Array) -> None:
        centres, spreads = _tightest(row_products(sample, directions).T, share)
        # Where most rows coincide, as on an indicator column, there is no spread to judge by.
        varies = spreads > 1e-8 * np.abs(centres) + 1e-8 * np.hypot.reduce(directions, axis=1)
        scaled, centres = (
            directions[varies] / spreads[varies, None],
            centres[varies] / spreads[varies],
        )
        for span in cached_blocks(len(rows), _DIRECTIONS, least=256):
            places = row_products(rows[span], scaled)
            places -= centres
            np.maximum(
                worst[span], np.abs(places, out=places).max(axis=1, initial=0), out=worst[span]
            )

    first = rng.integers(len(rows), size=_DIRECTIONS)
    look_along(rows[first] - rows[(first + rng.integers(1, len(rows), _DIRECTIONS)) % len(rows)])
    members = _least(worst, support)
    if (others := np.flatnonzero(~members)).size:
        aims = rng.permutation(others)[:_DIRECTIONS]
        look_along(rows[aims] - rows.mean(axis=0, where=members[:, None]))
    return worst


def _split(
    rows: Array,
    fit: PcaFit,
    unit: float,
    members: Array,
    rounding: float,
    mean: Array | None = None,
) -> tuple[Array, Array]:
    """Scores in deviations, and distances from the subspace adjusted for leverage.

    As in regression, a residual's variance has the factor 1 - h for a row of the fit, and 1 + h for
    another row, where h is its leverage.
    """
    live = (fit.whitening > 0) & (fit.deviations * unit > rounding)
    axes, count = fit.components[live].astype(float), int(members.sum())
    scores, across = np.empty((len(rows), len(axes))), np.empty(len(rows))
    for span in batches(*rows.shape):
        centred = rows[span] if mean is None else rows[span] - mean
        scores[span] = row_products(centred, axes)
        residuals = centred - row_products(scores[span], axes.T)
        across[span] = np.sqrt(np.einsum("ij,ij->i", residuals, residuals))
    scores /= fit.deviations[live] * unit
    leverages = np.minimum(1 / count + np.square(scores).sum(axis=1) / (count - 1), 1 - 1 / count)
    across[across <= rounding] = 0
    return scores, across / np.sqrt(np.where(members, 1 - leverages, 1 + leverages))


def _limit_across(across: Array, support: int) -> float:
    """A squared distance is about a scaled chi-square, whose cube root is nearly Gaussian."""
    roots, reach = np.cbrt(across * across), math.sqrt(chi_square_quantile(TAIL, 1))
    (centre,), (spread,) = _tightest(roots[None], support / len(roots))
    if (near := roots[np.abs(roots - centre) <= reach * spread]).size > 1:
        centre, spread = near.mean(), near.std(ddof=1) / math.sqrt(trimming_factor(1))
    limit = (centre + math.sqrt(chi_square_quantile(2 * TAIL, 1)) * spread) ** 1.5
    return float(max(limit, np.partition(across, support - 1)[support - 1]))


def _within_scatter(scores: Array, members: Array, support: int, rng: np.random.Generator) -> Array:
    """Which rows are near the MCD of the scores. Each step from a start keeps the rows nearest to
    the last ones' mean, in their own metric, which lowers the determinant (Rousseeuw and Van
    Driessen, 1999)."""
    count = scores.shape[1]
    if not count:
        return members
    candidates = scores[members]
    centred = candidates - np.median(candidates, axis=0)
    starts = np.square(centred).sum(axis=1), _outlyingness(centred, support, rng)
    found = []
    for start in starts:
        chosen = _least(start, support)
        for _ in range(_MOST_STEPS):
            squares, volume = _mahalanobis(candidates, chosen)
            chosen, last = _least(squares, support), chosen
            if np.array_equal(chosen, last):
                break
        found.append((volume, squares))
    squares = min(found, key=lambda pair: pair[0])[1]
    cut = chi_square_quantile(TAIL, count)
    # The tightest rows understate the spread. The median restores it, and one refit to all the rows
    # that then look ordinary regains most of the efficiency.
    near = squares <= cut * np.median(squares) / chi_square_quantile(0.5, count)
    squares = _mahalanobis(candidates, near | _least(squares, support))[0] * trimming_factor(count)
    within = members.copy()
    within[members] = (squares <= cut) | _least(squares, support)
    return within


def _mahalanobis(scores: Array, chosen: Array) -> tuple[Array, float]:
    """Squared distances in the metric of the chosen rows, and the logarithm of its volume."""
    fit = active.backend.fit_pca(scores, chosen.astype(float), PcaSettings(None), None)
    deviations = np.maximum(fit.deviations, 1e-8)  # the scores have a spread of about 1
    whitened = row_products(scores, fit.components / deviations[:, None], fit.mean)
    return np.einsum("ij,ij->i", whitened, whitened), float(np.log(deviations).sum())
