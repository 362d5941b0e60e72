"""Finding the header and the data among rows of text: past titles, blank rows, totals and notes."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .cells import is_missing, is_number, number, tidy

Row: TypeAlias = "tuple[int, list[str]]"  # its line in the file, and its cells

BATCH_CELLS = 1 << 19
_ROWS_LOOKED_AT = 200
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|summe|gesamt|mean|average|合计|总计|平均)\W*", re.I
)


class Batch(NamedTuple):
    lines: Sequence[int]
    columns: Sequence[Any]  # each a sequence of text, or an array of floats


@dataclass
class Sheet:
    """A name is empty where the file gives none. `notes` grows as the batches are read."""

    names: list[str]
    batches: Iterable[Batch]
    place: str = "row"
    usual_decimal: str | None = "."
    notes: list[str] = field(default_factory=list)


def sheet_of(rows: Iterable[Row], place: str, header: bool | None, skip: int) -> Sheet:
    filled = (row for row in rows if row[0] > skip and "".join(row[1]).strip())
    head = list(itertools.islice(filled, _ROWS_LOOKED_AT))
    if not head:
        raise ValueError("It holds no rows.")
    counts = [_filled(cells) for _, cells in head]
    typical = sorted(counts)[len(counts) // 2]
    start = next(i for i, count in enumerate(counts) if 2 * count > typical)
    notes = [f"Skipped {start} title row(s) above {place} {head[start][0]}."] if start else []
    (line, first), body = head[start], head[start + 1 :]
    if (
        _is_header(first, [cells for _, cells in body], f"{place} {line}")
        if header is None
        else header
    ):
        names = _names(first, [cells for _, cells in body])
    else:
        names, body = [""] * max(len(cells) for _, cells in head[start:]), head[start:]
        notes.append("There is no header, so the columns are numbered.")
    data = _data_rows(
        itertools.chain(body, filled), first if any(names) else None, len(names), place, notes
    )
    return Sheet(names, _batches(data, len(names)), place, notes=notes)


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _is_header(first: list[str], below: list[list[str]], where: str) -> bool:
    """By what stands above the columns of numbers."""
    above = []
    for cell, column in zip(first, itertools.zip_longest(*below[:20], fillvalue=""), strict=False):
        present = [value for value in column if not is_missing(value)]
        if 2 * sum(map(is_number, present)) > len(present) and not is_missing(cell):
            above.append(cell)
    numeric = [number(cell, ".") for cell in above if is_number(cell)]
    if not numeric or len(numeric) < len(above) / 2:
        return True
    steps = np.diff(np.array(numeric, float))
    if len(numeric) < len(above) or (
        len(steps) > 1 and steps[0] != 0 and np.allclose(steps, steps[0])
    ):
        raise ValueError(
            f"The numbers in {where} could be column names or data. Pass --header or --no-header."
        )
    return False


def _names(header: list[str], below: list[list[str]]) -> list[str]:
    names = [" ".join(tidy(cell).split()) for cell in header]
    if (
        below
        and all(len(cells) == len(names) + 1 for cells in below)
        and any(cells[-1].strip() for cells in below)
    ):
        return ["", *names]  # R writes no name above its row names
    return names


def _data_rows(
    rows: Iterable[Row], header: list[str] | None, width: int, place: str, notes: list[str]
) -> Iterator[Row]:
    held: list[Row] = []  # rows that are a footer, unless data follow them
    for line, cells in rows:
        if cells == header:
            continue
        if _filled(cells[width:]):
            raise ValueError(
                f"There are {len(cells)} cells in {place} {line}, but {width} columns. Quote a cell"
                " that holds the delimiter, or pass --delimiter."
            )
        row = line, cells if len(cells) == width else (cells + [""] * width)[:width]
        lead = cells[0] or next(filter(None, cells))
        is_note = width > 1 and not row[1][-1].strip()
        if _SUMMARY.fullmatch(lead.strip()) or (
            is_note and _filled(cells) == 1 and not is_number(lead)
        ):
            held.append(row)
            continue
        yield from held
        held.clear()
        yield row
    for line, cells in held:
        notes.append(
            f"Left out {place} {line}, a total or a note: {next(filter(None, cells))!r:.60}"
        )


def _batches(rows: Iterator[Row], width: int) -> Iterator[Batch]:
    while chunk := list(itertools.islice(rows, max(500, BATCH_CELLS // width))):
        lines, cells = zip(*chunk, strict=True)
        yield Batch(lines, list(zip(*cells, strict=True)))
