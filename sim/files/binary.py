"""Parquet files and Excel workbooks."""

import io
import os
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from sim.files.cell_grid import CellGrid, arrow_copy, blocks_of, grid_of
from sim.files.cells import HEAD
from sim.files.columns import typed_column
from sim.files.compression import check_size, is_packed
from sim.files.contents import check_file, check_rows, import_extra, read_bytes, reading
from sim.files.names import name_counter
from sim.files.style import Style
from sim.files.table import Table
from sim.settings.errors import InputError, suggest
from sim.settings.warning import warn


def _series(values: pa.ChunkedArray) -> pd.Series:
    if pa.types.is_integer(values.type) and values.null_count:
        values = values.cast(pa.string())  # as floats, long ids would run together
    return pd.Series(values.to_pandas(date_as_object=False))


def parquet_table(path: Path, style: Style, most_rows: int | None = None) -> Table:
    """The file's flat columns, a saved index among them. More than `most_rows` are refused unread."""
    import pyarrow.parquet as pq

    check_file(path)
    packed = is_packed(path)
    with (
        reading(path, "Parquet"),
        pa.BufferReader(arrow_copy(read_bytes(path))) if packed else pa.OSFile(os.fsencode(path.absolute())) as source,
    ):
        file = pq.ParquetFile(source)
        about = file.metadata
        stored = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
        check_size(path, max(stored, 8 * about.num_rows * about.num_columns))
        check_rows(path, about.num_rows, most_rows)
        contents = file.read()
        columns = [
            typed_column(name.strip(), _series(values), style)
            for name, values in zip(contents.column_names, contents.columns, strict=True)
            if not pa.types.is_nested(values.type)
        ]
    if not (columns and about.num_rows):
        raise InputError(f"{path} has no rows of plain values.")
    style.account.format, style.used = "Parquet", [column.cells for column in columns]
    style.account.count_rows(about.num_rows)
    if nested := [field.name for field in contents.schema if pa.types.is_nested(field.type)]:
        style.account.note(f"Nested columns are not read: {', '.join(nested)}.")
    return Table.of_file(str(path), columns, style.account)


def _rows(sheet: Any, decimal: str) -> Iterator[tuple[int, int, list[str]]]:
    """A sheet's rows, spelt as a CSV would, so that one reader finds the table in both."""

    def spell(value: object) -> str:
        if isinstance(value, float):
            return repr(value).removesuffix(".0").replace(".", decimal)
        if isinstance(value, date):
            return value.isoformat().removesuffix("T00:00:00")
        return "" if value is None else str(value)

    # Many programs write a wrong size for the sheet, which would cut it short.
    sheet.reset_dimensions()
    for line, row in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = [spell(value) for value in row]
        while cells and not cells[-1]:
            cells.pop()  # Formatting alone can stretch a row to thousands of cells.
        if cells:
            yield line, 1, cells


def _choose_sheet(path: Path, sheets: dict[str, Any], name: str | None, wanted: Sequence[str]) -> str:
    if name is not None:
        for title in sheets:
            if title.strip().casefold() == name.strip().casefold():
                return title
        raise InputError(f"data.sheet: {path} has no sheet '{name}'. {suggest(name, sheets)}")
    count_names = name_counter(wanted)
    merit = {
        title: max((count_names(row) for *_, row in islice(_rows(sheet, "."), HEAD)), default=-1)
        for title, sheet in sheets.items()
        if sheet.sheet_state == "visible"
    }
    first, *others = (title for title in merit if merit[title] == max(merit.values()))
    if others and merit[first] >= 0:
        warn(f"{path}: reading sheet '{first}'. To read {', '.join(others)} instead, set data.sheet.")
    return first


def excel_grid(path: Path, sheet: str | None, wanted: Sequence[str], decimal: str) -> tuple[CellGrid, str]:
    """The grid and the title of the named sheet, or else of the first with most of the wanted names."""
    openpyxl = import_extra("openpyxl", "excel", path)
    contents = io.BytesIO(read_bytes(path))
    # openpyxl warns of the styles and extensions that it skips.
    with reading(path, "Excel"), warnings.catch_warnings(action="ignore"):
        check_size(path, sum(member.file_size for member in zipfile.ZipFile(contents).infolist()))
        book = openpyxl.load_workbook(contents, read_only=True, data_only=True)
        title = _choose_sheet(path, {each.title: each for each in book.worksheets}, sheet, wanted)
        return grid_of(blocks_of(_rows(book[title], decimal)), str(path), padded=True), title
