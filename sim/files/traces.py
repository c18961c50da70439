"""Measured traces of links: k7 files, and plain tables of link states."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from sim.files.channels import LINK, over_channels
from sim.files.columns import SERIAL_DATES, Column
from sim.files.edge_lists import SOURCE, TARGET
from sim.files.names import warn_of_near_twins
from sim.files.reading import read_simple_table
from sim.files.table import Table
from sim.settings import limits
from sim.settings.errors import InputError
from sim.settings.units import seconds_in
from sim.settings.warning import warn

__all__ = ["read_trace"]


_TIME = ("time", "datetime", "timestamp", "date", "t", "seconds", "time_s")
_DELIVERY = ("delivery", "pdr", "prr")
_LOSS = ("loss", "loss_rate")
_STATE = ("up", "state", "status")
_CHANNEL = ("channel", "channels")
_STATES = dict.fromkeys(("up", "1", "true", "yes", "on"), 1.0) | dict.fromkeys(("down", "0", "false", "no", "off"), 0.0)
# A trace that starts over three years into a run is in Unix time.
_UNIX_TIME = 1e8


def _column(table: Table, names: tuple[str, ...]) -> Column:
    found = table.first_of(names)
    if found is None:
        raise InputError(
            f"{table.name} has no column {names[0]}. A trace needs time, source, target, and one of "
            f"delivery, loss and state; this has {', '.join(table.columns)}."
        )
    return table.column(found)


def _seconds(table: Table) -> pd.Series:
    column = _column(table, _TIME)
    day = table.find("date")
    if day and column.is_spelt and column.cells.str.match(r"\d\d?:\d\d").any():
        column = replace(column, cells=table.column(day).texts() + " " + column.texts())
    if column.kind == "date":
        dates = column.dates()
        return pd.Series((dates - dates.min()).dt.total_seconds())
    unit = seconds_in(column.unit or "s")
    if unit is None:
        raise InputError(f"{table.name}: column '{column.name}' is in {column.unit}. Use s, ms, min, h or d.")
    times = column.numbers()
    if not column.unit and times.dropna().between(*SERIAL_DATES).all():
        column.refuse(times.notna(), "could be a spreadsheet's date. Write dates, or name the column 'time (s)'.")
    column.refuse(times < 0, "is negative. Count time from the start of the trace.")
    column.refuse(times * unit > 100 * _UNIX_TIME, "is too large for seconds. Name the column as in 'time (ms)'.")
    return (times - times.min() if times.min() * unit > _UNIX_TIME else times) * unit


def _share(column: Column) -> pd.Series:
    percent = pd.Series(column.unit == "%", column.cells.index)
    bare = column
    if column.is_spelt:
        percent |= column.cells.str.endswith("%")
        bare = replace(column, cells=column.cells.str.removesuffix("%").str.strip())
    shares = bare.numbers() / percent.map({True: 100, False: 1})
    column.refuse((shares < 0) | (shares > 1), "is not within 0 to 1. Write a share as 0.3 or as 30%.")
    return shares


def _delivery(table: Table) -> pd.Series:
    column = _column(table, _DELIVERY + _LOSS + _STATE)
    if column.name == table.first_of(_STATE):
        return _is_up(column)
    shares = _share(column)
    if column.name == table.first_of(_LOSS):
        shares = (1 - shares).round(15)
    if state := table.first_of(_STATE[:2]):
        # A link that is down delivers nothing, whatever its rate.
        shares = shares.mask(_is_up(table.column(state)) == 0, 0.0)
    return shares


def _is_up(column: Column) -> pd.Series:
    words = column.texts().str.lower().str.removesuffix(".0")
    column.refuse(words.notna() & ~words.isin(_STATES), "is no state of a link. Write up or down, or 1 or 0.")
    return words.map(_STATES).astype("float64")


def read_trace(path: Path, *, channel: int | None = None) -> pd.DataFrame:
    """Columns `time` (seconds), `source`, `target` and `delivery` (0 to 1), in order of time.

    A row means that from its time on, the link from source to target delivers that share of its packets.
    Where the file has several channels, `channel` picks one; otherwise packets hop evenly over them all.
    """
    wanted = _TIME + SOURCE + TARGET + _DELIVERY + _LOSS + _STATE + _CHANNEL
    table = read_simple_table(path, wanted, limits.TIMETABLE_ENTRIES)
    rows = pd.DataFrame(
        {
            "time": _seconds(table).array,
            "source": _column(table, SOURCE).texts().array,
            "target": _column(table, TARGET).texts().array,
            "delivery": _delivery(table).array,
        }
    )
    if channels := table.first_of(_CHANNEL):
        rows["channel"] = table.column(channels).texts().fillna("").str.removesuffix(".0").array
    elif channel is not None:
        raise InputError(f"{path} has no column of channels, so channel {channel} cannot be chosen. Remove it.")
    rows = table.complete(rows)
    warn_of_near_twins(pd.concat([rows["source"], rows["target"]]).unique(), str(path))
    if (loops := rows["source"] == rows["target"]).all():
        raise InputError(f"{path} has no link between two different nodes.")
    if loops.any():
        warn(f"{path}: dropped {loops.sum():,} of {len(rows):,} rows, which join a node to itself.")
    rows = rows[~loops].sort_values("time", kind="stable").drop_duplicates(keep="last")
    if (overruled := rows.duplicated(rows.columns.drop("delivery"), keep="last")).any():
        time, source, target = rows.loc[overruled, ["time", *LINK]].iloc[0]
        warn(
            f"{path}: rows disagree on the link from {source} to {target} at {time:g} s. "
            f"The last one holds ({overruled.sum():,} overruled in all)."
        )
    rows = rows[~overruled]
    if channels:
        rows = over_channels(rows, channel, str(path), broadcasts=table.find("pdr") is not None)
    return rows.reset_index(drop=True)
