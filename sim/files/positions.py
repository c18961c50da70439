"""Where nodes stand."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise, permutations
from pathlib import Path

import numpy as np
import pandas as pd

from models.arrays import Floats
from sim.files.binary import parquet_table
from sim.files.cell_grid import CellGrid
from sim.files.cells import is_number
from sim.files.columns import Column, warn_of_fills
from sim.files.comments import table_comments
from sim.files.contents import format_of
from sim.files.graph_size import check_graph_size
from sim.files.headers import table_named, table_of
from sim.files.line_counts import start_check
from sim.files.names import count_named, may_be_id, means
from sim.files.reading import PARQUET, POSITIONS, plain_style, read_grid, text_grid
from sim.files.style import Style
from sim.files.table import Table
from sim.settings import limits
from sim.settings.errors import InputError
from sim.settings.warning import warn

NODE_NAMES = ("node", "node_id", "id", "station", "station_id", "sensor", "mote", "mote_id", "name", "label")
_LENGTHS = {
    "|m|met(er|re)s?": 1.0,
    "km|kilomet(er|re)s?": 1000.0,
    "dm": 0.1,
    "cm|centimet(er|re)s?": 0.01,
    "mm|millimet(er|re)s?": 0.001,
    "ft|feet|foot": 0.3048,
    "yd|yards?": 0.9144,
    "mi|miles?": 1609.344,
    "nmi|nautical.miles?": 1852.0,
}
# Names that carry their unit, as x_km does.
_SUFFIXES = {
    "lat": ("deg", "dd"),
    "lon": ("deg", "dd"),
    "x": ("m", "km", "cm", "mm", "ft"),
    "y": ("m", "km", "cm", "mm", "ft"),
}
_WITH_SUFFIX = tuple(f"{axis}_{unit}" for axis, units in _SUFFIXES.items() for unit in units)
_WANTED = (*NODE_NAMES, *POSITIONS, *_WITH_SUFFIX)
_DEGREES = {"lat": (-90, 90), "lon": (-180, 360)}


Axes = dict[str, tuple[Column, str]]  # by lat and lon, or x and y: the column and its unit


def metres_in(unit: str) -> float | None:
    """The length of a unit, if it is one. No unit means metres."""
    return next((size for pattern, size in _LENGTHS.items() if re.fullmatch(pattern, unit.lower())), None)


def is_angle(unit: str) -> bool:
    """Whether a unit is one of degrees."""
    return re.match(r"(?i)(decimal.)?deg|°", unit) is not None


def scale_of(axis: str, column: Column, unit: str) -> float:
    """What turns a column's values into degrees north or east, or into metres."""
    if axis not in _DEGREES:
        scale = metres_in(unit)
    elif re.fullmatch(r"(?i)rad(ians?)?", unit):
        scale = 180 / np.pi
    elif re.search(r"(?i)dd\W?mm|\bd[md]m\b|\bdms?\b|min", unit):
        scale = None
    elif re.fullmatch(r"(?i)((dec(imal)?\W*)?deg(rees?)?|dd|[°º˚])?[\W_]*(s|south|w|west)", unit):
        scale = -1.0
        column.refuse(column.floats() < 0, f"is negative, and in {unit}. Give degrees north and east.")
    else:
        scale = None if unit and metres_in(unit) else 1.0
    if scale is None:
        raise InputError(
            f"{column.style.at(column.cells.index[0])}: column '{column.name}' is in {unit}. "
            "Give x and y in m or km, or lat and lon in decimal degrees."
        )
    if scale != 1:
        column.style.account.note(f"Column '{column.name}' is converted from {unit}.")
    return scale


def warn_of_degrees(points: Floats, source: str, cure: str) -> None:
    """Say so if positions that count as metres, with no unit stated, look like degrees."""
    points = points[np.isfinite(points).all(axis=1)]
    if len(points) < 2:
        return
    size, extent = np.sort(np.abs(points).max(axis=0)), np.ptp(points, axis=0).max()
    if size[0] > 90 or size[1] > 360 or not extent or not (points % 1).any():
        return
    # A plan in metres starts near its origin, and gives no tenths of a millimetre.
    offset, fine = np.abs(points).min(axis=0).max(), (points != points.round(3)).mean() > 0.5
    typed = (points == points.round(8)).all() and (points != points.round(1)).any()
    if offset > 1 and (offset > 4 * extent or (fine and typed and offset > extent)):
        x, y = points[0]
        warn(
            f"{source}: positions such as {x:g}, {y:g} look like degrees. They count as metres, so that all nodes lie "
            f"within {extent:.2g} m. For degrees, {cure}."
        )


def _warn_of_lost_fixes(column: Column, lat: Floats, lon: Floats) -> None:
    """A receiver with no fix writes 0, 0. On a global grid, that point has others near it."""
    if not (lost := (lat == 0) & (lon == 0)).any() or not (placed := ~lost & np.isfinite(lat + lon)).any():
        return
    others = np.column_stack([lat, (lon + 180) % 360 - 180])[placed]
    if np.abs(others).max(axis=1).min() > max(15, np.ptp(others, axis=0).max()):
        cure = f"set data.missing: {{{column.name}: [0]}}" if column.style.has_settings else "leave the cells empty"
        warn(
            f"{column.style.at(column.cells.index[lost][0])}: latitude 0 and longitude 0 count as a position, far from "
            f"all others ({lost.sum():,} such in all). If they mark a gap, {cure}."
        )


def _warn_of_qualifiers(table: Table, axes: Axes, found: Mapping[str, Floats]) -> None:
    """Say so if another column holds the hemisphere or the unit of the positions, since it is not read."""

    def name(column: Column, odd: pd.Series, cure: str) -> None:
        if odd.any():
            place, text = column.style.at(odd.idxmax()), column.cells[odd.to_numpy()].iloc[0]
            warn(f"{place}: '{text}' in column '{column.name}' is not applied to the positions. {cure}.")

    following = {before.name: column for before, column in pairwise(table.parts) if column.is_spelt}
    if "lat" in axes:
        marks = [following.get(column.name) for column, _ in axes.values()]
        for axis, column, words in zip(axes, marks, ("n north s south", "e east w west"), strict=True):
            if column and not (found[axis] < 0).any() and str(column.cells.iloc[0]).lower() in words.split():
                texts = column.texts().str.lower()
                if texts.dropna().isin(words.split()).all() and column.name.lower() not in NODE_NAMES:
                    name(column, texts.isin(words.split()[2:]), "Write south and west as negative degrees")
    elif axes and not axes["x"][1] and (column := following.get(axes["y"][0].name)) and means("unit", column.name):
        others = [unit for unit in column.texts().dropna().unique() if metres_in(unit) not in (None, 1)]
        name(column, column.texts().isin(others), "State their unit in the header, as in `x (km)` or `x (m)`")


def find_axes(table: Table) -> Axes:
    """The columns of lat and lon, or else of x and y, each with its unit. Empty if there is no such pair."""
    for pair in (("lat", "lon"), ("x", "y")):
        found = {}
        for axis in pair:
            for unit in ("", *_SUFFIXES[axis]):
                if axis not in found and (name := table.find(f"{axis}_{unit}")):
                    found[axis] = table.column(name), table.column(name).unit or unit
        if len(found) == len(pair):
            return found
    return {}


def station_axes(table: Table, wanted: Sequence[str], units: Mapping[str, str]) -> Axes:
    """The positions in a table of data. x and y are none if either is `wanted` otherwise, or is in another unit."""
    stated = {table.find(name): unit for name, unit in units.items()}
    axes = {axis: (column, stated.get(column.name, unit)) for axis, (column, unit) in find_axes(table).items()}
    if "x" not in axes:
        return axes
    if {column.name for column, _ in axes.values()} & set(map(table.find, wanted)):
        return {}
    if odd := [(column, unit) for column, unit in axes.values() if not (metres_in(unit) or is_angle(unit))]:
        warn(f"{table.name}: '{odd[0][0].name}' is in {odd[0][1]}, so it is no position. If it is one, give it in m.")
        return {}
    return axes


def coordinates(table: Table, axes: Axes, cure: str) -> dict[str, Floats]:
    """The values along each axis: degrees for lat and lon, metres for x and y. `cure` says how to give degrees."""
    table.read_as_numbers(column.name for column, _ in axes.values())
    read = {column.name: column.floats() for column, _ in axes.values()}
    found = converted(table, axes, read, cure)
    warn_of_fills([(column, read[column.name]) for column, _ in axes.values()])
    return {
        axis: np.where((values > 180) & (axis == "lon"), (values - 360).round(10), values)
        for axis, values in found.items()
    }


def converted(table: Table, axes: Axes, read: Mapping[str, Floats], cure: str) -> dict[str, Floats]:
    """The same from the columns' numbers, which have been `read`. Longitudes may stay within 0 to 360."""
    found = {}
    for axis, (column, unit) in axes.items():
        found[axis] = values = read[column.name] * scale_of(axis, column, unit)
        if axis in _DEGREES:
            low, high = (-360, 360) if axis == "lon" and column.style.has_settings else _DEGREES[axis]
            advice = (
                "Correct it" + column.style.has_settings * ", list it in data.missing, or call metres x and y" + "."
            )
            column.refuse((values < low) | (values > high), f"is not within {low} to {high} degrees. {advice}")
    units = {column.name: unit or ("degrees" if axis in _DEGREES else "m") for axis, (column, unit) in axes.items()}
    table.describe([(name, "position") for name in read], read, units)
    _warn_of_qualifiers(table, axes, found)
    for (column, unit), (other, its_unit) in permutations(axes.values()) if "x" in axes else ():
        if metres_in(unit) != 1 and not its_unit:
            raise InputError(
                f"{table.name}: '{column.name}' is in {unit}, and '{other.name}' states no unit. "
                "Give it one, in brackets after its name."
            )
    if "lat" in axes:
        _warn_of_lost_fixes(axes["lat"][0], found["lat"], found["lon"])
    if "x" in axes and not any(unit for _, unit in axes.values()):
        warn_of_degrees(np.column_stack(list(found.values())), table.name, cure)
    return found


def _read(path: Path) -> tuple[Table, bool]:
    style = plain_style(path, "positions")
    if format_of(path) in PARQUET:
        return parquet_table(path, style, limits.TIMETABLE_ENTRIES), True

    def check(start: str) -> None:
        table, _ = _table(path, *text_grid(start, path, _WANTED, Style("")))
        if axes := find_axes(table):
            check_graph_size(path, nodes=_nodes(table, axes)[1].texts().nunique(), least=True)

    watch = start_check(2 * limits.NODES, check)
    return _table(path, *read_grid(path, _WANTED, style, limits.TIMETABLE_ENTRIES, watch))


def _table(path: Path, grid: CellGrid, style: Style) -> tuple[Table, bool]:
    """The table, and whether it has a header."""
    if any(count_named((*POSITIONS, *_WITH_SUFFIX), row) >= 2 for row in grid.head(50)):
        return table_of(grid, str(path), style, _WANTED), True
    rows: Sequence[list[str]] = grid[:50][~table_comments(grid[:50], 3, None, 3)].head(1)
    if not (rows and grid.width >= 3 and sum(map(bool, rows[0])) == 3 and all(map(is_number, rows[0][1:3]))):
        return table_of(grid, str(path), style, _WANTED), True
    if (fractions := grid.column(0).str.fullmatch(r"[+-]?\d*[.,]\d+|-\d+")).mean() > 0.5:
        warn(
            f"{style.at(fractions.idxmax())}: with no header, '{grid.column(0)[fractions].iloc[0]}' counts as a "
            "node's name, before its x and y. Name the columns in a header, such as `x y z` or `id x y`."
        )
    style.account.note("With no header, the columns count as node, x and y.")
    return table_named(grid, ("node", "x", "y"), str(path), style, "of a file with no header: id, x and y"), False


def _holds_names(column: Column) -> bool:
    return column.kind == "text" or (may_be_id(column.name) and column.cells.is_unique)


def _nodes(table: Table, axes: Axes) -> tuple[str | None, Column]:
    """The column that names the nodes, if one does, and their names."""
    unnamed = [name for name in table.columns if name not in table.indexes][:1] + table.indexes[-1:]
    others = [name for name in unnamed if all(name != column.name for column, _ in axes.values())]
    # After a saved index, only a column of names is taken for them.
    others = [name for name in others if name == table.columns[0] or _holds_names(table.column(name))] or others[1:]
    node = table.first_of([*NODE_NAMES, *others])
    return node, table.column(node) if node else Column("node", pd.Series(np.arange(len(table))), Style(""))


def read_positions(path: Path) -> pd.DataFrame:
    """Columns `node`, and `lat` and `lon` in degrees or else `x` and `y` in metres, in the file's order.

    The file is a table, or has rows of `id x y` and no header. Nodes with no names are numbered from 0.
    """
    table, has_header = _read(path)
    if not (axes := find_axes(table)):
        raise InputError(f"{path} needs the columns lat and lon, or x and y. It has {', '.join(table.columns)}.")
    node, names = _nodes(table, axes)
    cure = "name the columns lat and lon" if has_header else "add the header `id lat lon`"
    labels = names.texts().array
    table.describe([(node, "node")] if node else [], {names.name: labels}, {})
    frame = pd.DataFrame({"node": labels, **coordinates(table, axes, f"{cure}; for metres, write `x (m)` and `y (m)`")})
    if (count := frame["node"].nunique()) > limits.NODES:
        raise InputError(f"{path} has {count:,} nodes, past the limit of {limits.NODES:,}. Use fewer.")
    moved = frame.dropna().drop_duplicates().duplicated("node").reindex(frame.index, fill_value=False)
    names.refuse(moved, "stands at another position above. Give each node one position.")
    frame = frame[table.complete_rows({str(name): cells.array for name, cells in frame.items()})].drop_duplicates()
    table.keep(frame.index.to_numpy(), "repeats another row")
    return frame.reset_index(drop=True)
