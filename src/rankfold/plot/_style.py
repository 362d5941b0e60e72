"""What the pictures share: colours, axes, and names that stay legible and stay text."""

from __future__ import annotations

import collections
import functools
import itertools
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

from .._common.arguments import integer
from .._common.types import Array
from .._estimators.features import Header
from .._estimators.summary import share

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")
# Further groups take Paul Tol's, and then some that differ from all those.
MORE_COLOURS = (
    *("#332288", "#999933", "#882255", "#44AA99", "#AA4499", "#DDCC77", "#117733", "#EE8866"),
    *("#7B4F2C", "#B3A2E0", "#E6194B", "#9ACD32", "#4A5D6B"),
)
BLUE, ORANGE, RED, GREY, INK = COLOURS[0], COLOURS[1], COLOURS[5], "#999999", "#222222"
_LONGEST_NAME = 22
_CONTEXT = 5  # characters kept before the place where two long names differ
_LEAST_FOR_LINE = 16  # columns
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


def shortened(names: Iterable[object]) -> list[str]:
    """Names of a legible length, which differ wherever the full ones do."""
    texts = ["".join(c if c.isprintable() else " " for c in str(name)) for name in names]
    short = _cut_apart(sorted(set(texts)), _LONGEST_NAME // 2)
    return [short[text] for text in texts]


def _cut_apart(texts: list[str], half: int) -> dict[str, str]:
    """The middle is cut, since long names tend to differ at their ends. Names that then coincide
    keep the stretch where they first differ."""
    alike = collections.defaultdict(list)
    for text in texts:
        alike[text if len(text) <= 2 * half else f"{text[:half]}…{text[1 - half :]}"].append(text)
    short = {}
    for cut, group in alike.items():
        if len(group) == 1:
            short[group[0]] = cut
            continue
        pairs = zip(group[0], group[-1], strict=False)  # the group is sorted
        start = max(
            0, len(list(itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))) - _CONTEXT
        )
        lead = f"{group[0][:_CONTEXT]}…" if start > _CONTEXT else group[0][:start]
        rests = _cut_apart([text[start:] for text in group], half if start else 2 * half)
        short |= {text: lead + rests[text[start:]] for text in group}
    return short


def positions_of(model: Any) -> Array | None:
    """The columns' labels as numbers, if they rise or fall throughout, as wavelengths do."""
    header = Header.fitted(vars(model))
    if header.any_labels is None or header.is_numbering or len(header.any_labels) < _LEAST_FOR_LINE:
        return None
    try:
        numbers = header.any_labels.astype(float)
    except ValueError:
        return None
    steps = np.diff(numbers)
    return numbers if np.all(steps > 0) or np.all(steps < 0) else None


def named_bars(ax: Axes, values: Array, names: Sequence[str], top: int, colours: Any) -> None:
    """The largest in size, from the top down."""
    shown = np.argsort(-np.abs(values), kind="stable")[: integer("top", top, least=1)][::-1]
    ax.barh(range(len(shown)), values[shown], color=np.broadcast_to(colours, len(values))[shown])
    ax.set_yticks(range(len(shown)), shortened(names[j] for j in shown), **as_text())
    ax.tick_params(axis="y", length=0, labelsize="small")
    ax.axvline(0, color=INK, linewidth=0.8)
    if len(shown) < len(values):
        ax.set_title(f"The {len(shown)} largest of {len(values)}", loc="left", fontsize="medium")


def line_along(ax: Axes, positions: Array, values: Array) -> None:
    ax.axhline(0, color=GREY, linewidth=0.5)
    ax.plot(positions, values, color=BLUE, linewidth=1.2)
    ax.set(xlabel="Column", xlim=(positions[0], positions[-1]))


def legend_above(ax: Axes, *entries: Any) -> None:
    ax.legend(
        *entries, frameon=False, ncols=3, loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0
    )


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
    texts, widths = dict(zip(longest, shortened(names[j] for j in longest), strict=True)), []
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
            ax.text(side * 1.07 * reach, height, texts[j], **place, **as_text())
        widths.append(max((_points_across(texts[j]) for j in here), default=0))
    # The limits make room for the names, so that no layout or neighbouring plot can cut them.
    across, up = ax.get_position(original=True).size * ax.figure.bbox.size * 72 / ax.figure.dpi
    points_per_reach = max(min(up / 2.1, (across - sum(widths)) / 2.14), across / 8)
    left, right = (1.07 + np.array(widths) / points_per_reach) * reach
    ax.set(xlim=(-left, right), ylim=(-1.05 * reach, 1.05 * reach), aspect="equal")
    ax.spines["bottom"].set_bounds(-reach, reach)
    ticks = MaxNLocator(5, symmetric=True).tick_values(-reach, reach)
    ax.set_xticks(ticks[np.abs(ticks) <= reach])


def _points_across(text: str) -> float:
    font = font_manager.FontProperties(size="small")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a missing glyph is reported when it is drawn
        return float(text_to_path.get_text_width_height_descent(text, font, False)[0]) * 1.05


def _spread(heights: Array, gap: float, reach: float) -> Array:
    """Ascending heights, moved as little as keeps them `gap` apart and within reach."""
    steps = gap * np.arange(len(heights))
    slack = heights - steps
    middle = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    return np.asarray(middle.clip(-reach, reach - steps.max(initial=0)) + steps)


def cross_hairs(ax: Axes, names: Sequence[str]) -> None:
    """Axes through the origin, which leave both sides free for the arrows' names."""
    reach = ax.get_ylim()[1]
    ax.plot([-reach, reach], [0, 0], [0, 0], [-reach, reach], color=GREY, linewidth=0.5, zorder=0)
    ax.spines["left"].set_visible(False)
    ax.set_yticks([])
    ax.set_xlabel(names[0])
    ax.set_ylabel(names[1], rotation=0, va="bottom", ha="center")
    left, right = ax.get_xlim()
    ax.yaxis.set_label_coords(-left / (right - left), 1.02)
    ax.xaxis.label.set_x(-left / (right - left))
