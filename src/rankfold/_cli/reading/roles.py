"""What each column is for: a feature, the row names, the labels, or nothing."""

from __future__ import annotations

import difflib
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .cells import is_missing, is_number, tidy

_MOST_LABELS = 20
_UNSPLIT = re.compile(r"\d[;\t|] ?[-+]?\d")


@dataclass
class Selection:
    """Columns by name, as the user asked for them."""

    columns: Sequence[str] | None = None
    exclude: Sequence[str] = ()
    label: str | None = None


@dataclass
class Roles:
    """Columns by position. `left_out` gives the reason for each that is not a feature."""

    names: list[str]
    features: list[int] = field(default_factory=list)
    row_names: int | None = None
    label: int | None = None
    left_out: dict[int, str] = field(default_factory=dict)


def assign_roles(
    headings: list[str], columns: Sequence[Any], asked: Selection, is_all: bool
) -> Roles:
    """From the first rows, which are all the rows if `is_all`."""
    roles = Roles([heading or f"column {j + 1}" for j, heading in enumerate(headings)])
    excluded = _positions(roles.names, asked.exclude)
    chosen = None if asked.columns is None else _positions(roles.names, asked.columns)
    if asked.label is not None:
        roles.label = _positions(roles.names, [asked.label])[0]
    for j, cells in enumerate(columns):
        kind = _kind(cells, roles.names[j])
        if j == roles.label:
            roles.left_out[j] = "used as labels"
        elif j in excluded:
            roles.left_out[j] = "excluded"
        elif j in (chosen or ()):
            continue
        elif kind == "empty" and is_all:
            if headings[j]:
                roles.left_out[j] = "empty"
        elif kind == "text" or (j == 0 and any(headings) and _is_index(headings[0], cells)):
            roles.left_out[j] = _use_text(roles, j, cells)
        elif chosen is not None:
            roles.left_out[j] = "not selected"
        elif kind != "empty" or headings[j]:
            roles.features.append(j)
    if chosen is not None:
        roles.features = [j for j in chosen if j not in roles.left_out]
    if not roles.features:
        raise ValueError(
            f"It has no column of numbers among {roles.names[:5]}. Check --delimiter and --skip."
        )
    _positions(roles.names, [roles.names[j] for j in roles.features])  # refuses a repeated name
    return roles


def _positions(names: list[str], wanted: Sequence[str]) -> list[int]:
    places: dict[str, list[int]] = {}
    for j, name in enumerate(names):
        places.setdefault(name, []).append(j)
    found = []
    # Several names may come as one, joined by commas.
    for given in (part for one in wanted for part in ([one] if one in places else one.split(","))):
        name = given if given in places else " ".join(tidy(given).split())
        if name not in places:  # letter case need not match, if that leaves no doubt
            alike = [other for other in places if other.casefold() == name.casefold()]
            name = alike[0] if len(alike) == 1 else name
        if name not in places:
            close = difflib.get_close_matches(name, names, 1)
            hint = f"Did you mean {close[0]!r}?" if close else f"Its first are {names[:8]}."
            raise ValueError(f"It has no column {given!r}. {hint}")
        if len(places[name]) > 1:
            raise ValueError(f"It has {len(places[name])} columns named {name!r}. Rename one.")
        found.append(places[name][0])
    return list(dict.fromkeys(found))


def _kind(cells: Any, name: str) -> str:
    """A column that is mostly numbers is numeric, so that a stray word in it is an error."""
    if isinstance(cells, np.ndarray):
        return "empty" if np.isnan(cells).all() else "numbers"
    present = list(itertools.islice((cell for cell in cells if not is_missing(cell)), 100))
    if not present:
        return "empty"
    if 2 * sum(map(is_number, present)) >= len(present):
        return "numbers"
    if all(_UNSPLIT.search(cell) for cell in present):
        raise ValueError(
            f"Column {name!r} holds several numbers per cell ({present[0]!r}). Pass --delimiter."
        )
    return "text"


def _is_index(heading: str, cells: Any) -> bool:
    """pandas and R write row numbers in a first column that has no name."""
    return heading in ("", "Unnamed: 0") and len(set(cells)) == len(cells)


def _use_text(roles: Roles, j: int, cells: Any) -> str:
    distinct = len(set(cells))
    if roles.row_names is None and distinct > len(cells) * 0.9:
        roles.row_names = j
        return "used as row names"
    if roles.label is None and 1 < distinct <= _MOST_LABELS:
        roles.label = j
        return "text, used as labels"
    return "text"
