"""What the pictures share: colours, axes, and names that stay legible and stay text."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes

from .._common.arguments import integer
from .._common.types import Array
from .._estimators.summary import share

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")
BLUE, ORANGE, RED, GREY, INK = COLOURS[0], COLOURS[1], COLOURS[5], "#999999", "#222222"
_LONGEST_NAME = 22
_CJK_FONTS = {
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "PingFang SC",
    "Microsoft YaHei",
    "WenQuanYi Zen Hei",
}


def axes_or_new(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


@functools.cache
def _installed_cjk_fonts() -> list[str]:
    return sorted(_CJK_FONTS & {font.name for font in font_manager.fontManager.ttflist})


def as_text() -> dict[str, Any]:
    """Text properties under which a dollar sign starts no formula, and Chinese has glyphs."""
    families = [*matplotlib.rcParams["font.family"], *_installed_cjk_fonts()]
    return {"parse_math": False, "usetex": False, "fontfamily": families}


def shortened(name: object) -> str:
    """The middle is cut, since long names tend to differ at their ends."""
    text = "".join(c if c.isprintable() else " " for c in str(name))
    half = _LONGEST_NAME // 2
    return text if len(text) <= _LONGEST_NAME else f"{text[:half]}…{text[1 - half :]}"


def checked_components(model: Any, components: Sequence[int]) -> list[int]:
    count = len(model.get_feature_names_out())
    for component in components:
        if integer("components", component, least=0) >= count:
            raise ValueError(f"There is no component {component}: the model has {count}, from 0.")
    return list(components)


def axis_name(model: Any, component: int) -> str:
    if not hasattr(model, "explained_variance_ratio_"):
        return f"Component {component + 1}"
    portion = share(model.explained_variance_ratio_[component])
    if hasattr(model, "classes_"):
        return f"LD{component + 1} ({portion} of variance between classes)"
    return f"PC{component + 1} ({portion} of variance)"


def named_arrows(ax: Axes, tips: Array, names: Sequence[str], reach: float, most: int) -> None:
    """The longest get names, in a column on each side, where they cannot collide."""
    longest = np.argsort(-np.hypot(*tips.T), kind="stable")[:most]
    others = np.delete(tips, longest, axis=0)
    ax.plot(*others.T, ".", color=GREY, markersize=3, rasterized=len(others) > 2000)
    arrow = {"arrowstyle": "-|>", "color": INK, "linewidth": 1, "shrinkA": 0, "shrinkB": 0}
    for j in longest:
        ax.annotate("", tips[j], (0, 0), arrowprops=arrow, annotation_clip=False)
    for side in (-1, 1):
        here = [j for j in longest[np.argsort(tips[longest, 1])] if (tips[j, 0] >= 0) == (side > 0)]
        heights = _spread(tips[here, 1], min(0.15, 2 / max(1, len(here))) * reach, reach)
        for j, height in zip(here, heights, strict=True):
            ax.plot(
                [tips[j, 0], side * 1.04 * reach],
                [tips[j, 1], height],
                ":",
                color=GREY,
                linewidth=0.7,
            )
            place = {"ha": "left" if side > 0 else "right", "va": "center", "fontsize": "small"}
            ax.text(side * 1.07 * reach, height, shortened(names[j]), **place, **as_text())
    ax.set(xlim=(-1.05 * reach, 1.05 * reach), ylim=(-1.05 * reach, 1.05 * reach), aspect="equal")


def _spread(heights: Array, gap: float, reach: float) -> Array:
    """Ascending heights, moved as little as keeps them `gap` apart and within reach."""
    steps = gap * np.arange(len(heights))
    slack = heights - steps
    middle = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    return np.asarray(middle.clip(-reach, reach - steps.max(initial=0)) + steps)


def cross_hairs(ax: Axes, names: Sequence[str]) -> None:
    """Axes through the origin, which leave both sides free for the arrows' names."""
    ax.axhline(0, color=GREY, linewidth=0.5, zorder=0)
    ax.axvline(0, color=GREY, linewidth=0.5, zorder=0)
    ax.spines["left"].set_visible(False)
    ax.set_yticks([])
    ax.locator_params(axis="x", nbins=5)
    ax.set_xlabel(names[0])
    ax.set_ylabel(names[1], rotation=0, va="bottom", ha="center")
    ax.yaxis.set_label_coords(0.5, 1.02)
