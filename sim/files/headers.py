"""The table in a grid of cells: its header, its units and its rows, without the notes around them."""

import re
from collections.abc import Sequence

import pandas as pd

from sim.files.cells import find_header, is_number
from sim.files.columns import Column, Style
from sim.files.names import split_unit
from sim.files.table import Table
from sim.settings.errors import InputError
from sim.settings.warning import warn

_UNIT = re.compile(
    r"(?i)[(\[].+[)\]]|deg(ree)?s?([ _]?(c|f|n|e|north|east|celsius))?|°\w?|utc"
    r"|[kc]?m|m?s|met(er|re)s|psu|dbar|%|seconds since.*"
)
_DIGIT = r"[+-]?\.?\d"
_TOTAL = re.compile(r"(?i)((grand )?totals?|sum|average|mean):?")


def _is_units(row: Sequence[str], below: pd.DataFrame) -> bool:
    """Whether a row holds units, as ERDDAP's second does: a known unit above numbers, and no number."""
    units = [
        cell
        for at, cell in zip(below, row, strict=True)
        if _UNIT.fullmatch(cell) and below[at].str.match(_DIGIT).mean() > 0.5
    ]
    # ERDDAP gives some units as numbers, such as 1e-3 for salinity.
    erddap = "degrees_north" in units or "degrees_east" in units or "UTC" in units
    return erddap or (bool(units) and not any(re.match(_DIGIT, cell) for cell in row))


def _without_notes(body: pd.DataFrame, header: Sequence[str]) -> pd.DataFrame:
    """The rows that are neither comments nor, as in files put end to end, the header again."""
    marked = body[body[0].str.startswith("#")]
    # A label such as #7 may start a row too, but that row has the header's shape.
    filled = marked.fillna("") != ""
    odd = (filled.sum(axis=1) == 1) | marked[len(header) - 1].isna() | filled.iloc[:, len(header) :].any(axis=1)
    comment = body.index.isin(marked.index[odd]) & (len(header) > 1)
    again = (body.iloc[:, : len(header)].fillna("") == list(header)).all(axis=1)
    return body[~(comment | again)]


def _without_total(body: pd.DataFrame, style: Style) -> pd.DataFrame:
    last = body.iloc[-1].fillna("").tolist()
    at = next((at for at, cell in enumerate(last) if cell), 0)
    if len(body) > 2 and _TOTAL.fullmatch(last[at]) and (body[at] == last[at]).sum() == 1:
        warn(f"{style.at(body.index[-1])}: left out the row '{last[at]}', which sums up the others.")
        return body.iloc[:-1]
    return body


def table_of(grid: pd.DataFrame, name: str, style: Style, wanted: Sequence[str]) -> Table:
    """The table under the grid's header. `wanted` are names that the header may hold."""
    if grid.empty:
        raise InputError(f"{name} is empty. It needs a row of column names, and rows of values below it.")
    at = find_header(grid, wanted)
    header = grid.iloc[at].dropna().tolist()
    if all(is_number(cell) for cell in header if cell):
        raise InputError(
            f"{style.at(grid.index[at])}: '{header[0]}' is a number, where column names should be. "
            "Add a row of names above the values."
        )
    body = _without_notes(grid.iloc[at + 1 :], header)
    if (long := (body.iloc[:, len(header) :].fillna("") != "").any(axis=1)).any():
        raise InputError(
            f"{style.at(long.idxmax())}: the row has more values than the {len(header)} names on line "
            f"{grid.index[at]}. Name every column, and put quotes around values that hold the separator."
        )
    body = body.iloc[:, : len(header)]
    if (short := body.iloc[:, max(at for at, cell in enumerate(header) if cell)].isna()).any():
        warn(
            f"{style.at(short.idxmax())}: the row has fewer values than there are columns "
            f"({short.sum():,} such in all). The last ones count as missing."
        )
    units = [""] * len(header)
    if len(body) and _is_units(first := body.iloc[0].fillna("").tolist(), body.iloc[1:50]):
        units, body = [cell.strip("()[]") for cell in first], body.iloc[1:]
    if body.empty:
        raise InputError(f"{name} has no rows below its column names, on line {grid.index[at]}.")
    body = _without_total(body, style)
    header[0] = header[0].removeprefix("#").strip() or header[0]
    columns = [
        Column(title or f"column {at + 1}", body[at], style, unit or split_unit(title)[1])
        for at, (title, unit) in enumerate(zip(header, units, strict=True))
        if title or (body[at].fillna("") != "").any()
    ]
    style.cells = [column.cells for column in columns]
    return Table(name, columns)
