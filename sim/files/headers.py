"""The table in a grid of cells: its header, its units and its rows, without the notes around them."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from sim.files.cell_grid import CellGrid, bools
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


def is_units(row: Sequence[str], below: CellGrid) -> bool:
    """Whether a row holds units, as ERDDAP's second does: a known unit above numbers, and no number."""
    units = [
        cell for at, cell in enumerate(row) if _UNIT.fullmatch(cell) and below.column(at).str.match(_DIGIT).mean() > 0.5
    ]
    # ERDDAP gives some units as numbers, such as 1e-3 for salinity.
    erddap = "degrees_north" in units or "degrees_east" in units or "UTC" in units
    return erddap or (bool(units) and not any(re.match(_DIGIT, cell) for cell in row))


def _without_notes(body: CellGrid, header: Sequence[str]) -> CellGrid:
    """The rows that are neither comments nor, as in files put end to end, the header again."""
    firsts = body.texts(0)
    comment = bools(pc.starts_with(firsts, "#")) & (len(header) > 1)
    if comment.any():
        # A label such as #7 may start a row too, but that row has the header's shape.
        comment &= (body.filled() == 1) | body.lacks(len(header) - 1) | (body.filled(len(header)) > 0)
    again = bools(pc.equal(firsts, header[0]))
    for at in range(1, len(header)):
        if not again.any():
            break
        again[again] = bools(pc.equal(body[again].texts(at).fill_null(""), header[at]))
    return body[~(comment | again)]


def _without_total(body: CellGrid, style: Style) -> CellGrid:
    last = body.row(-1)
    at = next(at for at, cell in enumerate(last) if cell)
    if len(body) > 2 and _TOTAL.fullmatch(last[at]) and (body.column(at) == last[at]).sum() == 1:
        warn(f"{style.at(body.lines[-1])}: left out the row '{last[at]}', which sums up the others.")
        return body[:-1]
    return body


def table_of(grid: CellGrid, name: str, style: Style, wanted: Sequence[str]) -> Table:
    """The table under the grid's header. `wanted` are names that the header may hold."""
    if not len(grid):
        raise InputError(f"{name} is empty. It needs a row of column names, and rows of values below it.")
    at = find_header(grid, wanted)
    header, line = grid.row(at), grid.lines[at]
    if all(is_number(cell) for cell in header if cell):
        raise InputError(
            f"{style.at(line)}: '{header[0]}' is a number, where column names should be. "
            "Add a row of names above the values."
        )
    body = _without_notes(grid[at + 1 :], header)
    if (long := np.flatnonzero(body.filled(len(header)))).size:
        raise InputError(
            f"{style.at(body.lines[long[0]])}: the row has more values than the {len(header)} names on line "
            f"{line}. Name every column, and put quotes around values that hold the separator."
        )
    if (short := np.flatnonzero(body.lacks(max(at for at, cell in enumerate(header) if cell)))).size:
        warn(
            f"{style.at(body.lines[short[0]])}: the row has fewer values than there are columns "
            f"({len(short):,} such in all). The last ones count as missing."
        )
    units = [""] * len(header)
    if len(body) and is_units(first := [*body.row(0), *units][: len(header)], body[1:50]):
        units, body = [cell.strip("()[]") for cell in first], body[1:]
    if not len(body):
        raise InputError(f"{name} has no rows below its column names, on line {line}.")
    body = _without_total(body, style)
    header[0] = header[0].removeprefix("#").strip() or header[0]
    columns = [
        Column(title or f"column {at + 1}", body.column(at), style, unit or split_unit(title)[1])
        for at, (title, unit) in enumerate(zip(header, units, strict=True))
        if title or body.filled(at, at + 1).any()
    ]
    style.cells = [column.cells for column in columns]
    return Table(name, columns)
