"""Pictures of a table's rows."""

from __future__ import annotations

import collections
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from .._common.arguments import choice
from .._common.types import Array
from .._estimators.summary import feature_names
from .._statistics.monitoring import MonitorResult
from . import _style as style

_MARKERS = "os^Dv<"
_MOST_GROUPS = 20
_MOST_AS_VECTORS = 2000  # more points are drawn as a bitmap, even in an SVG or PDF


def scores(
    model: Any,
    X: Any,
    ax: Axes | None = None,
    *,
    labels: Any = None,
    names: Sequence[Any] | None = None,
    components: tuple[int, int] = (0, 1),
) -> Axes:
    """The rows on two components, coloured by ``labels``. The outermost get their ``names``."""
    pair = style.checked_components(model, components)
    points, ax = np.asarray(model.transform(X))[:, pair], style.axes_or_new(ax)
    _points(ax, points, labels)
    if names is not None:
        _name_outermost(ax, points, _one_each(names, len(points), "names"))
    ax.set(xlabel=style.axis_name(model, pair[0]), ylabel=style.axis_name(model, pair[1]))
    return ax


def biplot(
    model: Any,
    X: Any,
    ax: Axes | None = None,
    *,
    labels: Any = None,
    components: tuple[int, int] = (0, 1),
    top: int = 10,
) -> Axes:
    """The rows' scores with the features' loadings as arrows, stretched to the same reach."""
    pair = style.checked_components(model, components)
    points, ax = np.asarray(model.transform(X))[:, pair], style.axes_or_new(ax)
    reach, tips = np.abs(points).max() or 1, model.components_[pair].T
    _points(ax, points, labels, legend_below=True)
    style.named_arrows(
        ax, tips * (0.9 * reach / np.abs(tips).max()), feature_names(model), reach, top
    )
    style.cross_hairs(ax, [style.axis_name(model, component) for component in pair])
    return ax


def residuals(model: Any, X: Any, ax: Axes | None = None) -> Axes:
    """Points in two dimensions, each joined to its projection. Of many points, 500 are joined."""
    projections, points = np.asarray(model.reconstruct(X)), np.asarray(X, float)
    if points.shape[1] != 2:
        raise ValueError(f"This picture needs 2 features, but X has {points.shape[1]}.")
    ax, joined = style.axes_or_new(ax), slice(None, None, 1 + len(points) // 501)
    segments = np.stack([points[joined], projections[joined]], axis=1)
    ax.add_collection(LineCollection(list(segments), colors=style.GREY, linewidths=0.7))
    _points(ax, points, None)
    name = (
        f"projections on {style.axis_name(model, 0)}" if model.n_components_ == 1 else "projections"
    )
    ax.plot(*projections[joined].T, ".", color=style.RED, markersize=4, label=name)
    ax.legend(frameon=False, loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0)
    for set_label, feature in zip(
        (ax.set_xlabel, ax.set_ylabel), feature_names(model), strict=True
    ):
        set_label(feature, **style.as_text())
    # Right angles look right only in the fitted metric.
    scale = getattr(model, "scale_", None)
    ax.set_aspect(1 if scale is None else scale[0] / scale[1], adjustable="datalim")
    return ax


def control_chart(
    model: Any, X: Any = None, ax: Axes | None = None, *, statistic: str = "q", alpha: float = 0.01
) -> Axes:
    """The statistic "q" or "t2" of each row in turn, with its limit.

    Give a model and rows, or just the result of ``monitor``.
    """
    choice("statistic", statistic, ("q", "t2"))
    result = model if isinstance(model, MonitorResult) else model.monitor(X, alpha)
    values, limits = getattr(result, statistic), getattr(result, f"{statistic}_limit")
    ax, rows, over = style.axes_or_new(ax), np.arange(1, len(values) + 1), values > limits
    ax.plot(rows[~over], values[~over], "o", color=style.BLUE, **_density(len(rows)))
    label = f"{over.sum():,} of {len(rows):,} above it"
    ax.plot(rows, limits, color=style.INK, linewidth=1, drawstyle="steps-mid", label="limit")
    ax.plot(
        rows[over], values[over], "^", color=style.RED, label=label, **_density(int(over.sum()))
    )
    ax.set(xlabel="Row", ylabel="Residual Q" if statistic == "q" else "Hotelling's T²")
    typical = np.median(values)
    if values.max() > 200 * typical > 0:  # or one outlier would flatten all the rest
        ax.set_yscale("symlog", linthresh=10.0 ** np.ceil(np.log10(typical)))
    ax.set_ylim(bottom=0)
    ax.legend(frameon=False, ncols=2, loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0)
    return ax


def _density(count: int) -> dict[str, Any]:
    """The more points, the smaller and fainter."""
    return {
        "markersize": float(np.clip(18 / max(count, 1) ** 0.25, 1.2, 5)),
        "alpha": float(np.clip(60 / max(count, 1) ** 0.5, 0.06, 0.85)),
        "markeredgewidth": 0,
        "rasterized": count > _MOST_AS_VECTORS,
    }


def _one_each(values: Any, count: int, name: str) -> Array:
    array = np.asarray(values, None if hasattr(values, "dtype") else object)
    if array.shape != (count,):
        raise ValueError(
            f"{name} must have one entry for each of the {count} rows, not {array.shape}."
        )
    return array


def _points(ax: Axes, points: Array, labels: Any, legend_below: bool = False) -> None:
    look = _density(len(points))
    if look["alpha"] < 0.3:  # a lone point would be too faint to see
        distances = np.square((points - points.mean(axis=0)) / (points.std(axis=0) + 1e-300)).sum(
            axis=1
        )
        ax.plot(*points[np.argsort(distances)[-200:]].T, ".", color=style.GREY, markersize=3)
    if labels is None:
        ax.plot(*points.T, "o", color=style.BLUE, **look)
        return
    given = _one_each(labels, len(points), "labels")
    if given.dtype.kind in "fiu" and len(np.unique(given)) > _MOST_GROUPS:
        if len(points) > 20_000:
            shades = ax.hexbin(*points.T, given, gridsize=70, linewidths=0.1, rasterized=True)
        else:
            shades = ax.scatter(
                *points.T,
                look["markersize"] ** 2,
                given,
                linewidths=0,
                rasterized=look["rasterized"],
            )
        ax.figure.colorbar(shades, ax=ax)
        return

    texts = given.astype(str)
    groups = sorted(
        (text for text, _ in collections.Counter(texts.tolist()).most_common(_MOST_GROUPS)),
        key=_naturally,
    )
    marks = [
        (style.COLOURS[i % 7], _MARKERS[i % 6], texts == text) for i, text in enumerate(groups)
    ]
    if (rest := ~np.isin(texts, groups)).any():
        marks, groups = [*marks, (style.GREY, ".", rest)], [*groups, "others"]
    # In layers, so that the last group does not hide the others.
    layers = 1 + min(len(points) // 2000, 7)
    for layer in range(layers):
        for colour, marker, members in reversed(marks):
            ax.plot(*points[layer::layers][members[layer::layers]].T, marker, color=colour, **look)
    handles = [
        Line2D([], [], color=colour, marker=marker, linestyle="") for colour, marker, _ in marks
    ]
    place = (
        {"loc": "upper center", "bbox_to_anchor": (0.5, -0.2), "ncols": 4}
        if legend_below
        else {"loc": "center left", "bbox_to_anchor": (1, 0.5), "labelspacing": 0.2}
    )
    legend = ax.legend(
        handles, ["x"] * len(groups), frameon=False, fontsize="small", handletextpad=0.1, **place
    )
    for text, group in zip(legend.get_texts(), groups, strict=True):
        text.set(text=style.shortened(group) or "(blank)", **style.as_text())


def _naturally(text: str) -> tuple[int, str]:
    return (len(text) if text.isdecimal() else 0), text


def _name_outermost(ax: Axes, points: Array, names: Array, most: int = 8) -> None:
    """A name that would collide with an earlier one is left out."""
    places = (points - points.min(axis=0)) / np.where(
        np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), 1
    )
    named: list[int] = []
    for i in np.argsort(-np.square(places - np.median(places, axis=0)).sum(axis=1))[: 5 * most]:
        if len(named) < most and all(
            np.any(np.abs(places[i] - places[j]) > [0.5, 0.07]) for j in named
        ):
            named.append(i)
            side = -1 if places[i, 0] > 0.5 else 1
            place = {"ha": "left" if side > 0 else "right", "va": "center", "fontsize": "small"}
            ax.annotate(
                style.shortened(names[i]),
                points[i],
                (5 * side, 0),
                textcoords="offset points",
                **place,
                **style.as_text(),
            )
