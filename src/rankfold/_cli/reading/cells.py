"""What the text of a cell means."""

from __future__ import annotations

import contextlib
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from ..._common.types import Array

_MISSING = {"", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "null", "none", "nil", "missing"}
_MISSING |= {"-", "--", "\N{EN DASH}", "\N{EM DASH}", "?", ".", "\\n"}
_CURRENCY = re.compile(r"^([-+(]?) ?[$€£¥₹] ?| ?[$€£¥₹](\)?)$")


def _pattern(decimal: str, group: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{group} '\N{{RIGHT SINGLE QUOTATION MARK}}]\d{{3}})+)"
    return re.compile(rf"[-+]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?")


_NUMBERS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_GROUPING = {".": re.compile(r"[^\d.eE+-]"), ",": re.compile(r"[^\d,eE+-]")}


def tidy(text: str) -> str:
    """Without the spaces and invisible marks that typing and pasting leave around a name."""
    return (
        unicodedata.normalize("NFC", text).replace("\xa0", " ").strip(" \t\r\n\ufeff\u200b\u3000")
    )


def is_missing(text: str) -> bool:
    return tidy(text).casefold() in _MISSING


def number(text: str, decimal: str) -> float | None:
    """As a spreadsheet shows it, with grouping, currency, percent or brackets; else None."""
    text = unicodedata.normalize("NFKC", tidy(text)).replace("\N{MINUS SIGN}", "-")
    text, factor = _CURRENCY.sub(r"\1\2", text), 1.0
    if text[:1] == "(" and text[-1:] == ")":
        text, factor = text[1:-1], -1
    elif text[-1:] == "-" and text[:1] != "-":
        text, factor = text[:-1], -1
    if text[-1:] == "%":
        text, factor = text[:-1].rstrip(), factor * 100
    if not _NUMBERS[decimal].fullmatch(text):
        return None
    return float(_GROUPING[decimal].sub("", text).replace(",", ".")) / factor


def is_number(text: str) -> bool:
    return number(text, ".") is not None or number(text, ",") is not None


def numbers(cells: Sequence[str], decimal: str) -> tuple[Array, list[int]]:
    """NaN where a cell is missing or is a word; and which cells are words."""
    joined = "\0".join(cells)
    if "_" not in joined and (decimal == "." or "." not in joined):
        with contextlib.suppress(ValueError):
            return np.array(
                cells if decimal == "." else joined.replace(",", ".").split("\0"), float
            ), []
    meanings = {cell: np.nan if is_missing(cell) else number(cell, decimal) for cell in set(cells)}
    values = [meanings[cell] for cell in cells]
    return np.array(values, float), [i for i, value in enumerate(values) if value is None]


def decimal_mark(cells: Sequence[str], usual: str | None) -> str:
    """The mark under which more cells are numbers. `usual`, if any, settles 1.234."""
    marked = [cell for cell in cells if "," in cell or "." in cell]
    if usual and not any("," in cell for cell in marked):
        return usual
    readings = [(cell, number(cell, "."), number(cell, ",")) for cell in marked]
    votes = sum((point is not None) - (comma is not None) for _, point, comma in readings)
    for cell, point, comma in readings if votes == 0 else []:
        if point is not None and comma is not None and ("," in cell or not usual):
            raise ValueError(
                f"{cell!r} could be {point:g} or {comma:g}. Pass --decimal . or --decimal ,"
            )
    return "," if votes < 0 else "."
