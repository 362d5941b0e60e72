"""Opening each kind of file as a sheet."""

from __future__ import annotations

import codecs
import contextlib
import csv
import io
import itertools
import os
import sys
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..._common.arrays import as_floats
from ..._common.extras import extra
from .layout import BATCH_CELLS, Batch, Row, Sheet, sheet_of

_SAMPLE_CHARACTERS = 20_000
_OTHER_FORMATS = (".xls", ".xlsb", ".ods", ".numbers", ".npz", ".gz", ".zip", ".json", ".pdf")


@dataclass
class ReadOptions:
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
    header: bool | None = None
    skip: int = 0
    sheet: str | None = None


def open_sheet(path: str, options: ReadOptions, resources: contextlib.ExitStack) -> Sheet:
    suffix = Path(path).suffix.lower()
    if suffix in _OTHER_FORMATS:
        raise ValueError(f"A {suffix} file cannot be read. Save it as CSV, xlsx, Parquet or .npy.")
    reader = {".xlsx": _workbook, ".xlsm": _workbook, ".parquet": _parquet, ".npy": _array}
    return reader.get(suffix, _text)(path, options, resources)


def _bar(resources: contextlib.ExitStack, total: int | None, unit: str) -> Any:
    """Shown only on a terminal, and only once reading has taken a second."""
    with extra("cli"):
        from tqdm import tqdm
    return resources.enter_context(
        tqdm(total=total, unit=unit, unit_scale=True, leave=False, disable=None, delay=1)
    )


def _text(path: str, options: ReadOptions, resources: contextlib.ExitStack) -> Sheet:
    with extra("cli"):
        from clevercsv import Detector
    encoding = "utf-8-sig" if codecs.lookup(options.encoding).name == "utf-8" else options.encoding
    binary = sys.stdin.buffer if path == "-" else resources.enter_context(open(path, "rb"))  # noqa: SIM115
    file = io.TextIOWrapper(binary, encoding, newline="")
    resources.callback(file.detach)
    bar = _bar(resources, None if path == "-" else os.path.getsize(path), "B")
    head = file.readlines(_SAMPLE_CHARACTERS) + list(itertools.islice(file, 3))
    if "\0" in "".join(head):
        raise ValueError("It holds NUL characters. If it is UTF-16 text, pass --encoding utf-16.")
    delimiter = options.delimiter
    if delimiter is None:
        sample = "".join(line for line in head[options.skip :] if line.strip())
        dialect = Detector().detect(sample, delimiters=list(",;\t| ")) if sample else None
        if sample and dialect is None:
            raise ValueError("Its delimiter is not clear. Pass --delimiter.")
        delimiter = (dialect and dialect.delimiter) or ","

    def lines() -> Iterator[str]:
        yield from head
        while block := file.readlines(1 << 20):
            bar.update(sum(map(len, block)))
            yield from block

    def rows() -> Iterator[Row]:
        reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True)
        start = 1
        try:
            for cells in reader:
                if reader.line_num > start + 5 or (
                    reader.line_num > start and _swallows(cells, delimiter)
                ):
                    raise csv.Error("a quotation mark there is not closed")
                yield start, cells
                start = reader.line_num + 1
        except csv.Error as error:
            raise ValueError(f"Line {start} cannot be read: {error}.") from None

    sheet = sheet_of(rows(), "line", options.header, options.skip)
    sheet.usual_decimal = None if delimiter == ";" else "."
    return sheet


def _swallows(cells: list[str], delimiter: str) -> bool:
    """Whether a cell of several lines holds what look like whole rows."""
    return any("\n" in cell and cell.count(delimiter) > len(cells) for cell in cells)


def _workbook(path: str, options: ReadOptions, resources: contextlib.ExitStack) -> Sheet:
    with extra("cli"):
        import openpyxl
    try:
        book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError):
        raise ValueError("It is not an xlsx workbook, or it is protected by a password.") from None
    resources.callback(book.close)

    def rows(page: Any) -> Iterator[Row]:
        page.reset_dimensions()  # some programs state them wrongly
        for line, values in enumerate(page.iter_rows(min_row=1, min_col=1, values_only=True), 1):
            yield line, ["" if value is None else str(value) for value in values]

    def has_table(page: Any) -> bool:
        return sum(sum(map(bool, cells)) > 1 for _, cells in itertools.islice(rows(page), 100)) > 2

    if options.sheet is not None:
        if options.sheet not in book.sheetnames:
            raise ValueError(f"It has no sheet {options.sheet!r}, only {book.sheetnames}.")
        pages = [book[options.sheet]]
    else:
        visible = [page for page in book.worksheets if page.sheet_state == "visible"]
        pages = [page for page in visible if has_table(page)] or visible[:1]
    if len(pages) != 1:
        raise ValueError(
            f"It has tables on the sheets {[page.title for page in pages]}. Pass --sheet."
        )
    return sheet_of(rows(pages[0]), "row", options.header, options.skip)


def _parquet(path: str, _: ReadOptions, resources: contextlib.ExitStack) -> Sheet:
    with extra("cli"):
        import pyarrow as pa
        import pyarrow.parquet
    file = pyarrow.parquet.ParquetFile(resources.enter_context(open(path, "rb")))  # noqa: SIM115
    names = ["" if name.startswith("__index_level_") else name for name in file.schema_arrow.names]
    bar = _bar(resources, file.metadata.num_rows, " rows")

    def cells(column: Any) -> Any:
        if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
            return column.to_numpy(zero_copy_only=False).astype(float)
        return ["" if value is None else str(value) for value in column.to_pylist()]

    def batches() -> Iterator[Batch]:
        done = 0
        for batch in file.iter_batches(max(500, BATCH_CELLS // max(1, len(names)))):
            yield Batch(range(done + 1, done + len(batch) + 1), list(map(cells, batch.columns)))
            done += len(batch)
            bar.update(len(batch))

    return Sheet(names, batches())


def _array(path: str, *_: Any) -> Sheet:
    try:
        array = np.lib.format.open_memmap(path, "r")  # type: ignore[no-untyped-call, unused-ignore]
    except ValueError as error:
        raise ValueError(f"It is not a .npy file of numbers ({error}).") from None
    if array.ndim != 2 or not array.size:
        raise ValueError(f"It must hold a 2-D table, but has shape {array.shape}.")
    step = max(500, BATCH_CELLS // array.shape[1])
    batches = (
        Batch(
            range(start + 1, start + step + 1), list(as_floats(array[start : start + step], "It").T)
        )
        for start in range(0, len(array), step)
    )
    return Sheet([""] * array.shape[1], batches)
