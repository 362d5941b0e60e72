"""Pictures of the components themselves."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator, PercentFormatter

from .._common.arguments import integer
from .._common.arrays import as_floats
from .._estimators.summary import feature_names
from . import _style as style


def scree(model: Any, ax: Axes | None = None) -> Axes:
    """Each component's share of the variance, and the running total."""
    ratios = np.asarray(model.explained_variance_ratio_, float)
    ax, numbers, few = style.axes_or_new(ax), np.arange(1, len(ratios) + 1), len(ratios) <= 50
    if few:
        ax.bar(numbers, ratios, color=style.BLUE, label="each")
    else:
        ax.stairs(ratios, np.r_[0, numbers] + 0.5, fill=True, color=style.BLUE, label="each")
    ax.plot(
        numbers,
        ratios.cumsum(),
        "o-" if few else "-",
        color=style.RED,
        markersize=4,
        label="cumulative",
    )
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(
        xlabel="Component",
        ylabel="Share of variance",
        ylim=(0, 1.04),
        xlim=(0.4, len(ratios) + 0.6),
    )
    ax.legend(frameon=False, ncols=2, loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0)
    return ax


def loadings(model: Any, component: int = 0, ax: Axes | None = None, *, top: int = 15) -> Axes:
    """The largest entries of one component, by feature."""
    (component,) = style.checked_components(model, [component])
    ax, axis, names = style.axes_or_new(ax), model.components_[component], feature_names(model)
    shown = np.argsort(-np.abs(axis), kind="stable")[: integer("top", top, least=1)][::-1]
    ax.barh(
        range(len(shown)), axis[shown], color=np.where(axis[shown] < 0, style.ORANGE, style.BLUE)
    )
    ax.set_yticks(range(len(shown)), [style.shortened(names[j]) for j in shown], **style.as_text())
    ax.tick_params(axis="y", length=0, labelsize="small")
    ax.axvline(0, color=style.INK, linewidth=0.8)
    ax.set_xlabel(f"Loading on {style.axis_name(model, component)}")
    if len(shown) < len(axis):
        ax.set_title(f"The {len(shown)} largest of {len(axis)}", loc="left", fontsize="medium")
    return ax


def correlation_circle(
    model: Any, ax: Axes | None = None, *, components: tuple[int, int] = (0, 1), top: int = 14
) -> Axes:
    """Each feature's correlations with two components. Near the circle, they explain it well."""
    pair, ax = style.checked_components(model, components), style.axes_or_new(ax)
    ax.add_patch(Circle((0, 0), 1, fill=False, color=style.GREY))
    style.named_arrows(ax, model.correlations_[:, pair], feature_names(model), 1, top)
    style.cross_hairs(ax, [style.axis_name(model, component) for component in pair])
    return ax


def montage(
    images: Any,
    ax: Axes | None = None,
    *,
    columns: int | None = None,
    titles: Sequence[Any] | None = None,
) -> Axes:
    """A stack of grey or colour images side by side, such as eigenfaces, each in its own range."""
    stack = as_floats(images, "images")
    if not stack.size or not (stack.ndim == 3 or (stack.ndim == 4 and stack.shape[3] in (3, 4))):
        raise ValueError(
            f"images must be (n, height, width) or (n, height, width, 3), not {stack.shape}."
        )
    count, height, width = stack.shape[:3]
    if titles is not None and len(titles) != count:
        raise ValueError(f"There are {len(titles)} titles for {count} images.")
    across = math.ceil(math.sqrt(1.5 * count * height / width)) if columns is None else columns
    across = min(count, integer("columns", across, least=1))
    ax, step_x, step_y = (
        style.axes_or_new(ax),
        1.06 * width,
        (1.06 if titles is None else 1.25) * height,
    )
    for i, image in enumerate(stack):
        x, y = i % across * step_x, i // across * step_y
        shades = (image - np.nanmin(image)) / (np.nanmax(image) - np.nanmin(image) or 1)
        ax.imshow(shades, cmap="gray", vmin=0, vmax=1, extent=(x, x + width, y + height, y))
        if titles is not None:
            place = {"ha": "center", "va": "bottom", "fontsize": "small"}
            ax.text(x + width / 2, y, style.shortened(titles[i]), **place, **style.as_text())
    ax.set(
        xlim=(0, (across - 1) * step_x + width), ylim=((count - 1) // across * step_y + height, 0)
    )
    ax.set_axis_off()
    return ax
