"""One pass over a sheet, to the numbers that a fit needs."""

from __future__ import annotations

import contextlib
import itertools
import tempfile
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..._common.types import Array
from . import cells
from .formats import ReadOptions, open_sheet
from .layout import Batch, Sheet
from .roles import Roles, Selection, assign_roles

_CELLS_FOR_DECIMAL = 20_000


@dataclass
class Table:
    """It passes for a data frame. `values` maps a temporary file, so it may exceed memory."""

    columns: list[str]
    left_out: dict[str, str]
    notes: list[str]
    values: Array = field(init=False)
    text: dict[str, list[str]] = field(default_factory=dict)  # the row names and labels
    row_names: list[str] | None = None
    labels: list[str] | None = None
    dropped_rows: int = 0

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return np.asarray(self.values, dtype)


def read_table(path: str, options: ReadOptions, selection: Selection, missing: str) -> Table:
    """`missing` is "raise", "drop", or anything else to keep NaN."""
    try:
        with contextlib.ExitStack() as resources:
            return _collect(open_sheet(path, options, resources), options, selection, missing)
    except UnicodeError:
        fault = (
            f"It is not {options.encoding} text. Pass --encoding, such as cp1252, gbk or utf-16."
        )
    except ValueError as error:
        fault = str(error)
    raise ValueError(f"{'standard input' if path == '-' else path}: {fault}")


def _collect(sheet: Sheet, options: ReadOptions, selection: Selection, missing: str) -> Table:
    batches = iter(sheet.batches)
    head = list(itertools.islice(batches, 2))
    if not head:
        raise ValueError("It has no rows of data.")
    roles = assign_roles(sheet.names, head[0].columns, selection, len(head) == 1)
    decimal = options.decimal or _decimal_mark(head[0], roles, sheet.usual_decimal)
    left_out = {roles.names[j]: reason for j, reason in roles.left_out.items()}
    table = Table([roles.names[j] for j in roles.features], left_out, sheet.notes)
    texts: dict[int, list[str]] = {j: [] for j in (roles.row_names, roles.label) if j is not None}

    rows = 0
    with tempfile.TemporaryFile() as spool:
        for batch in itertools.chain(head, batches):
            block = np.column_stack(
                [_column(batch, j, roles, decimal, sheet.place) for j in roles.features]
            )
            gaps = np.isnan(block)
            if missing == "raise" and gaps.any():
                _refuse_gaps(gaps, batch, table.columns, sheet.place)
            kept = ~gaps.any(axis=1) if missing == "drop" else np.ones(len(block), bool)
            spool.write(block[kept].astype(float, copy=False).tobytes())
            rows, table.dropped_rows = (
                rows + int(kept.sum()),
                table.dropped_rows + int((~kept).sum()),
            )
            for j, text in texts.items():
                text.extend(map(_as_text, itertools.compress(batch.columns[j], kept)))
        if not rows:
            raise ValueError("Every row has a missing value. Pass --missing impute, or --exclude.")
        spool.flush()
        table.values = np.memmap(spool, float, "r", shape=(rows, len(table.columns)))
    table.text = {roles.names[j]: text for j, text in texts.items()}
    table.row_names, table.labels = (
        None if j is None else texts[j] for j in (roles.row_names, roles.label)
    )
    return table


def _decimal_mark(batch: Batch, roles: Roles, usual: str | None) -> str:
    texts = [
        batch.columns[j] for j in roles.features if not isinstance(batch.columns[j], np.ndarray)
    ]
    rows = max(10, _CELLS_FOR_DECIMAL // max(1, len(texts)))
    sample = [cell for column in texts for cell in column[:rows]]
    if not any("," in cell for cell in sample):  # perhaps only whole numbers so far
        sample += itertools.islice(
            (cell for column in texts for cell in column if "," in cell), 1000
        )
    return cells.decimal_mark(sample, usual)


def _column(batch: Batch, j: int, roles: Roles, decimal: str, place: str) -> Array:
    given = batch.columns[j]
    values, words = (given, []) if isinstance(given, np.ndarray) else cells.numbers(given, decimal)
    for i in words or np.flatnonzero(np.isinf(values)).tolist():
        mark = f" with {decimal!r} as the decimal mark (see --decimal)" * cells.is_number(
            str(given[i])
        )
        raise ValueError(
            f"{_as_text(given[i])!r:.60} in {place} {batch.lines[i]}, column {roles.names[j]!r},"
            f" is not a finite number{mark}. Correct it, or leave the column out with --exclude."
        )
    return values


def _refuse_gaps(gaps: Array, batch: Batch, names: list[str], place: str) -> None:
    i, j = np.argwhere(gaps)[0]
    raise ValueError(
        f"A value is missing in {place} {batch.lines[i]}, column {names[j]!r} (and {gaps.sum() - 1}"
        f" more in the {len(gaps)} rows read with it). Pass --missing drop to leave"
        " such rows out, or --missing impute to estimate the values."
    )


def _as_text(cell: Any) -> str:
    return cells.tidy(cell) if isinstance(cell, str) else f"{cell:.17g}"
