"""Reading a table from one file or several, in any format."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from sim.files.account import Account
from sim.files.atlas import atlas_table
from sim.files.binary import excel_grid, parquet_table
from sim.files.cell_grid import CellGrid
from sim.files.cells import HEAD, split_cells
from sim.files.contents import Watch, format_of, read_text
from sim.files.headers import table_named, table_of
from sim.files.joining import combine
from sim.files.line_counts import cell_limit, line_limit
from sim.files.loggers import ndbc_table, toa5_table
from sim.files.names import count_named, means, with_matches
from sim.files.netcdf import netcdf_table
from sim.files.seabird import cast_table, is_cast
from sim.files.style import Style
from sim.files.table import Table
from sim.files.times import TIME, with_time
from sim.files.wide import WideColumns
from sim.settings.errors import InputError, blame, suggest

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
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
POSITIONS = ("lat", "lon", "x", "y")

Gaps = Sequence[str | float]


def text_grid(text: str, path: Path, wanted: Sequence[str], style: Style) -> tuple[CellGrid, Style]:
    """The cells of delimited text, and `style` with what the file adds to it."""
    grid, separator = split_cells(text, str(path), wanted)
    style.account.format = f"text, split at {_SEPARATORS[separator]}" if separator in _SEPARATORS else "text"
    return grid, replace(
        style, place=f"{path}, line", separator=separator, spaced_text=text if separator == " " else ""
    )


def _sheet_grid(path: Path, wanted: Sequence[str], style: Style, sheet: str | None) -> tuple[CellGrid, Style]:
    grid, title = excel_grid(path, sheet, wanted, style.decimal or ".")
    style.account.format = f"Excel, sheet '{title}'"
    return grid, replace(style, place=f"{path}, sheet '{title}', row")


def _text(path: Path, encoding: str | None = None, watch: Watch | None = None) -> str:
    if format_of(path) in _FOREIGN:
        raise InputError(f"{path}: {format_of(path)} files are not read. Save it as CSV, .xlsx or Parquet.")
    return read_text(path, encoding, watch)


def plain_style(path: Path, purpose: str) -> Style:
    """The style of a file for which a scenario has no settings, with a new account."""
    return Style(f"{path}, row", has_settings=False, account=Account(path, purpose))


def read_grid(
    path: Path, wanted: Sequence[str], style: Style, most_rows: int, watch: Watch | None = None
) -> tuple[CellGrid, Style]:
    """The cells of a workbook or of delimited text, and `style` with what the file adds to it."""
    if format_of(path) in EXCEL:
        return _sheet_grid(path, wanted, style, None)
    by_lines = line_limit(most_rows + HEAD, f"{path} has more than the limit of {most_rows:,} rows. Use part of it.")

    def both(part: bytes) -> None:
        by_lines(part)
        if watch:
            watch(part)

    return text_grid(_text(path, None, both), path, wanted, style)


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


def _with_gaps(table: Table, missing: Gaps | Mapping[str, Gaps]) -> Table:
    columns = []
    for column in table.parts:
        if isinstance(missing, Mapping):
            own = [missing[name] for name in missing if means(name, column.name) and table.find(name) == column.name]
        else:
            own = [missing]
        gaps = (*column.missing, *(value for values in own for value in values))
        columns.append(replace(column, missing=gaps, trusted=own == [[]]) if own else column)
    return table.with_columns(columns)


def read_table(
    source: Path | Sequence[Path],
    *,
    columns: Sequence[str] = (),
    labels: Sequence[str] = (),
    only: bool = False,
    where: Mapping[str, Any] | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
    encoding: str = "utf-8-sig",
    missing: Gaps | Mapping[str, Gaps] = (),
    names: Sequence[str] = (),
    time: Sequence[str] = (),
    wide: WideColumns | None = None,
    purpose: str = "data",
) -> Table:
    """The rows that `where` selects from one file, or from several joined on the columns that they share.

    `columns` are the names that the caller will ask for, `labels` those of them that are no numbers, and `only` says
    that it will ask for no others but positions. They help to find the header, the sheet and the NetCDF variables, and
    need not all exist, and may be patterns. `names` stand in for a header. The other arguments are keys under `data`.
    """
    paths = [source] if isinstance(source, Path) else list(source)
    _check_settings(paths, sheet, decimal, date_format)
    conditions = where or {}
    asked = [*columns, *conditions]
    made = [*([TIME] if time else []), *([wide.station, wide.value] if wide else [])]
    sought = [*(name for name in asked if name not in made), *time, *(wide.patterns if wide else ())]

    def parse(path: Path) -> Table:
        style = Style(f"{path}, row", decimal, date_format, account=Account(path, purpose))
        kind, hint = format_of(path), () if names else sought
        if names and kind in (*PARQUET, *NETCDF, ".cnv"):
            raise InputError(f"{path} names its own columns. Remove this setting.", "data.columns")
        if kind in PARQUET:
            return parquet_table(path, style)
        if kind in NETCDF:
            return netcdf_table(path, sought if columns else (), conditions, style)
        if kind in EXCEL:
            grid, style = _sheet_grid(path, hint, style, sheet)
        else:
            # Sea-Bird's programs write Windows text, in which a column is called sigma-é00.
            own = "latin-1" if kind == ".cnv" and encoding == "utf-8-sig" else encoding
            text = _text(path, own, cell_limit(path, hint, own))
            if is_cast(text) or kind == ".cnv":
                return cast_table(text, path, style, asked, among_others=len(paths) > 1)
            grid, style = text_grid(text, path, hint, style)
        if names:
            return table_named(grid, names, str(path), style)
        return (
            atlas_table(grid, str(path), style)
            or toa5_table(grid, str(path), style, sought)
            or ndbc_table(grid, str(path), style, sought)
            or table_of(grid, str(path), style, sought)
        )

    def read(path: Path) -> Table:
        table = parse(path)
        offered.extend([*table.columns, *table.unread])
        if missing:
            table = _with_gaps(table, missing)
        # Beside a wide table may stand a table of its stations.
        is_wide = wide and not (len(paths) > 1 and table.find(wide.station))
        stations = wide.among(table, [*asked, *time]) if wide and is_wide else []
        if columns and not table.parts[0].style.account.is_wide:
            numbers = [name for name in with_matches(asked, table.columns) if not count_named(labels, [name])]
            table.read_as_numbers([*numbers, *POSITIONS, *(column.name for column in stations)])
        if time and (len(paths) == 1 or count_named(time, table.columns) == len(time)):
            with blame("data.time"):
                table = with_time(table, time)
        if wide and stations:
            stations = [replace(each, missing=(*each.missing, *_own(missing, wide.value))) for each in stations]
            return wide.long_form(table, stations)
        return table

    offered = list(made)
    tables = [read(path) for path in paths]
    for name in missing if isinstance(missing, Mapping) and purpose.startswith("data") else ():
        if not count_named([name], offered):
            raise InputError(f"The data have no column '{name}'. {suggest(name, offered)}", "data.missing")
    table = combine(tables, conditions, with_matches(columns, offered) if only else ())
    table.describe([(name, "selects rows") for name in conditions], {}, {})
    return table


def _own(missing: Gaps | Mapping[str, Gaps], name: str) -> Gaps:
    return missing.get(name, ()) if isinstance(missing, Mapping) else ()
