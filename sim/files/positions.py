"""Where nodes stand."""

from pathlib import Path

import numpy as np
import pandas as pd

from sim.files.binary import parquet_table
from sim.files.cells import is_number
from sim.files.columns import Column, Style
from sim.files.contents import format_of
from sim.files.headers import table_of
from sim.files.names import count_named
from sim.files.reading import PARQUET, read_grid
from sim.files.table import Table
from sim.settings import limits
from sim.settings.errors import InputError

_NODE = ("node", "node_id", "id", "station", "station_id", "sensor", "mote", "mote_id", "name", "label")
_WANTED = (*_NODE, "lat", "lon", "x", "y")
_METRES = {"": 1, "m": 1, "metres": 1, "meters": 1, "km": 1000, "cm": 0.01, "mm": 0.001, "ft": 0.3048}
_DEGREES = {"lat": (-90, 90), "lon": (-180, 360)}


def coordinates(axis: str, column: Column) -> pd.Series:
    """A column's values along `axis`: degrees for lat and lon, metres for x and y."""
    values = column.numbers()
    if axis in _DEGREES:
        low, high = _DEGREES[axis]
        column.refuse((values < low) | (values > high), f"is not within {low} to {high} degrees. Correct it.")
        return values.mask(values > 180, (values - 360).round(10))
    if column.unit.lower() not in _METRES:
        raise InputError(
            f"{column.style.at(column.cells.index[0])}: column '{column.name}' is in {column.unit}. "
            "Give x and y in m or km, or name the columns lat and lon."
        )
    return values * _METRES[column.unit.lower()]


def _read(path: Path) -> Table:
    style = Style(f"{path}, row", has_settings=False)
    if format_of(path) in PARQUET:
        return parquet_table(path, style)
    grid, style = read_grid(path, _WANTED, style)
    if any(count_named(_WANTED[-4:], row) >= 2 for row in grid.head(50)):
        return table_of(grid, str(path), style, _WANTED)
    rows = grid.frame()
    rows = rows[~rows[0].str.startswith("#")].replace("", None).dropna(axis=1, how="all") if len(rows) else rows
    if rows.shape[1] != 3 or not all(map(is_number, rows.iloc[0, 1:].dropna())):
        return table_of(grid, str(path), style, _WANTED)
    style.cells = [rows[at] for at in rows]
    return Table(str(path), [Column(*each, style) for each in zip(("node", "x", "y"), style.cells, strict=True)])


def read_positions(path: Path) -> pd.DataFrame:
    """Columns `node`, and `lat` and `lon` in degrees or else `x` and `y` in metres, in the file's order.

    The file is a table, or has rows of `id x y` and no header. Nodes with no names are numbered from 0.
    """
    table = _read(path)
    axes = next((pair for pair in (("lat", "lon"), ("x", "y")) if all(map(table.find, pair))), None)
    if axes is None:
        raise InputError(f"{path} needs the columns lat and lon, or x and y. It has {', '.join(table.columns)}.")
    others = [name for name in table.columns[:1] if name not in map(table.find, axes)]
    node = table.first_of([*_NODE, *others])
    names = table.column(node) if node else Column("node", pd.Series(np.arange(len(table))), Style(""))
    frame = pd.DataFrame(
        {"node": names.texts().array} | {axis: coordinates(axis, table.column(axis)).array for axis in axes}
    )
    moved = frame.dropna().drop_duplicates().duplicated("node").reindex(frame.index, fill_value=False)
    names.refuse(moved, "stands at another position above. Give each node one position.")
    frame = table.complete(frame).drop_duplicates(ignore_index=True)
    if len(frame) > limits.NODES:
        raise InputError(f"{path} has {len(frame):,} nodes, past the limit of {limits.NODES:,}. Use fewer.")
    return frame
