"""Reading a table from one file or several, in any format."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sim.files.atlas import atlas_table
from sim.files.binary import excel_grid, parquet_table
from sim.files.cell_grid import CellGrid
from sim.files.cells import HEAD, find_header, split_cells
from sim.files.columns import Style
from sim.files.contents import check_rows, format_of, read_text
from sim.files.headers import is_units, table_of
from sim.files.joining import combine
from sim.files.netcdf import netcdf_table
from sim.files.table import Table
from sim.settings.errors import InputError

__all__ = ["Table", "read_table"]

PARQUET = (".parquet", ".pq")
EXCEL = (".xlsx", ".xlsm")
NETCDF = (".nc", ".nc4", ".cdf", ".netcdf")
_FOREIGN = (
    ".xls",
    ".xlsb",
    ".ods",
    ".numbers",
    ".json",
    ".jsonl",
    ".mat",
    ".pkl",
    ".h5",
    ".tar",
    ".zst",
    ".7z",
)


def _least_rows(text: str, name: str, wanted: Sequence[str]) -> int:
    """The lines under the header that start with a letter or a digit, counted without splitting them into cells."""
    head = text[: text.rfind("\n", 0, 1000 * HEAD) + 1]
    grid = split_cells(head, name, wanted)[0]
    if len(grid) <= HEAD:
        return 0
    below = grid[find_header(grid, wanted) + 1 :]
    first = below.lines[1 if is_units(below.row(0), below[1:50]) else 0]
    characters = np.frombuffer(text.encode(), np.uint8)
    starts = characters[1:][characters[:-1] == ord("\n")][first - 2 :]
    return sum(count for code, count in enumerate(np.bincount(starts).tolist()) if bytes([code]).isalnum())


def read_grid(
    path: Path,
    wanted: Sequence[str],
    style: Style,
    sheet: str | None = None,
    encoding: str | None = None,
    most_rows: int | None = None,
) -> tuple[CellGrid, Style]:
    """The cells of a workbook or of delimited text, and `style` with what the file adds to it."""
    if format_of(path) in _FOREIGN:
        raise InputError(f"{path}: {format_of(path)} files are not read. Save it as CSV, .xlsx or Parquet.")
    if format_of(path) in EXCEL:
        grid, title = excel_grid(path, sheet, wanted, style.decimal or ".")
        return grid, replace(style, place=f"{path}, sheet '{title}', row")
    text = read_text(path, encoding)
    if most_rows is not None and text.count("\n") > most_rows:
        check_rows(path, _least_rows(text, str(path), wanted), most_rows)
    grid, separator = split_cells(text, str(path), wanted)
    return grid, replace(style, place=f"{path}, line", semicolons=separator == ";")


def read_simple_table(path: Path, wanted: Sequence[str], most_rows: int) -> Table:
    """A table of at most `most_rows` for which a scenario has no settings, such as a trace."""
    style = Style(f"{path}, row", has_settings=False)
    if format_of(path) in PARQUET:
        return parquet_table(path, style, most_rows)
    grid, style = read_grid(path, wanted, style, most_rows=most_rows)
    table = table_of(grid, str(path), style, wanted)
    check_rows(path, len(table), most_rows)
    return table


def _check_settings(paths: Sequence[Path], sheet: str | None, decimal: str | None, pattern: str | None) -> None:
    if not paths:
        raise InputError("The list of data files is empty. Name at least one.")
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError(f"{max(paths, key=paths.count)} is listed twice. Name each data file once.")
    if sheet is not None and not any(format_of(path) in EXCEL for path in paths):
        raise InputError(f"data.sheet: {paths[0]} is not an Excel workbook. Remove the setting.")
    if decimal not in (None, ".", ","):
        raise InputError(f"data.decimal: '{decimal}' is no decimal mark. Use '.' or ','.")
    if pattern is not None:
        try:
            if "%" not in pattern:
                raise ValueError("it has no % code")
            pd.to_datetime(["2024"], format=pattern, errors="coerce")
        except (ValueError, re.error) as error:
            raise InputError(f"data.date_format: '{pattern}': {error}. Write it as in '%d/%m/%Y %H:%M'.") from error


def read_table(
    source: Path | Sequence[Path],
    *,
    columns: Sequence[str] = (),
    where: Mapping[str, Any] | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
    encoding: str = "utf-8-sig",
) -> Table:
    """The rows that `where` selects from one file, or from several joined on the columns that they share.

    `columns` are the names that the caller will ask for. They help to find the header, the sheet and the
    NetCDF variables, and need not all exist. `where` maps a column to an inclusive range `{min, max}`, a list
    of values or one value. `decimal` and `date_format` (in `strptime` codes) settle ambiguous spellings.
    """
    paths = [source] if isinstance(source, Path) else list(source)
    _check_settings(paths, sheet, decimal, date_format)
    conditions = where or {}
    wanted = [*columns, *conditions]

    def read(path: Path) -> Table:
        style = Style(f"{path}, row", decimal, date_format)
        if format_of(path) in PARQUET:
            return parquet_table(path, style)
        if format_of(path) in NETCDF:
            return netcdf_table(path, columns, conditions, style)
        grid, style = read_grid(path, wanted, style, sheet, encoding)
        return atlas_table(grid, str(path), style) or table_of(grid, str(path), style, wanted)

    return combine([read(path) for path in paths], conditions)
