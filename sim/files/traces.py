"""Measured traces of links: k7 files, and plain tables of link states."""

from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from models.arrays import Floats
from sim.files.binary import parquet_table
from sim.files.cell_grid import CellGrid
from sim.files.channels import LINK, over_channels
from sim.files.columns import SERIAL_DATES, Column
from sim.files.contacts import CONNECTION, down_at_first, event_table, from_events, from_spans, warn_of_states_as_rates
from sim.files.contents import check_rows, format_of
from sim.files.edge_lists import SOURCE, TARGET
from sim.files.headers import table_of
from sim.files.line_counts import row_limit
from sim.files.link_values import DELIVERY, LOSS, shares_in
from sim.files.names import warn_of_near_twins
from sim.files.reading import PARQUET, plain_style, read_grid, text_grid
from sim.files.style import Style
from sim.files.table import Table
from sim.files.times import joined_time
from sim.settings import limits
from sim.settings.errors import InputError
from sim.settings.units import seconds_in
from sim.settings.warning import warn

__all__ = ["read_trace"]


TIME_NAMES = ("time", "datetime", "timestamp", "date", "t", "seconds", "time_s")
START_NAMES = ("start", "start_time", "begin", "first_seen")
END_NAMES = ("end", "end_time", "stop", "last_seen")
_CLOCK = ("hour", "minute", "second")
STATE_NAMES = ("up", "state", "status")
_CHANNEL = ("channel", "channels")
_WANTED = TIME_NAMES + SOURCE + TARGET + DELIVERY + LOSS + STATE_NAMES + _CHANNEL + START_NAMES + END_NAMES
_STATES = dict.fromkeys(("up", "1", "true", "yes", "on"), 1.0) | dict.fromkeys(("down", "0", "false", "no", "off"), 0.0)
# A trace that starts over three years into a run is in Unix time.
_UNIX_TIME = 1e8
_PACKED_DATE = r"(19[89]|20[0-9])[0-9](0[1-9]|1[0-2])[0-3][0-9]([0-9]{2}){0,3}"


def _column(table: Table, names: tuple[str, ...]) -> Column:
    found = table.first_of(names)
    if found is None:
        raise InputError(
            f"{table.name} has no column {names[0]}. A trace needs time, source, target, and one of "
            f"delivery, loss and state; this has {', '.join(table.columns)}."
        )
    return table.column(found)


def _stamps(table: Table) -> Column:
    column, day = _column(table, TIME_NAMES), table.find("date")
    if day and column.is_spelt and column.cells[:100].str.match(r"\d\d?:\d\d").any():
        return joined_time([table.column(day), column])
    if day == column.name and column.kind == "date" and table.find("hour"):
        return joined_time([column, *map(table.column, takewhile(table.find, _CLOCK))])
    if day and day != column.name and column.kind == "number" and table.column(day).kind == "date":
        # A clock that starts again each day would lay the days over one another.
        spans = column.numbers().groupby(table.column(day).dates().to_numpy()).agg(["min", "max"])
        if (spans["min"].to_numpy()[1:] < spans["max"].to_numpy()[:-1]).any():
            raise InputError(
                f"{table.name}: '{column.name}' starts again with each '{day}'. Write it as a time of day, such as "
                "18:30:00, or count it from the start of the trace."
            )
    return column


def _seconds(*columns: Column) -> list[Floats]:
    """Times on one clock. Dates and Unix times count from the earliest."""
    times = []
    for column in columns:
        if column.kind == "date":
            dates = column.dates()
            times.append((dates - columns[0].dates().min()).dt.total_seconds().to_numpy())
            continue
        unit = seconds_in(column.unit or "s")
        if unit is None:
            place = column.style.at(column.cells.index[0])
            raise InputError(f"{place}: column '{column.name}' is in {column.unit}. Use s, ms, min, h or d.")
        own = column.numbers()
        if not column.unit and own.dropna().between(*SERIAL_DATES).all():
            column.refuse(own.notna(), "could be a spreadsheet's date. Write dates, or name the column 'time (s)'.")
        if not column.unit and column.texts().dropna().str.fullmatch(_PACKED_DATE).all():
            column.refuse(own.notna(), "could be a date. Write it as in 2024-01-31, or name the column 'time (s)'.")
        column.refuse(own < 0, "is negative. Count time from the start of the trace.")
        column.refuse(own * unit > 100 * _UNIX_TIME, "is too large for seconds. Name the column as in 'time (ms)'.")
        first = columns[0].numbers().min() if times else own.min()
        times.append(((own - first if first * unit > _UNIX_TIME else own) * unit).to_numpy())
    return times


def _deliveries(table: Table) -> tuple[Floats, Column, Column | None]:
    """Each row's share, the column that gives it, and the column of states if there is one."""
    column = _column(table, DELIVERY + LOSS + STATE_NAMES)
    if column.name == table.first_of(STATE_NAMES):
        return _is_up(column), column, column
    shares = shares_in(column)
    if column.name == table.first_of(LOSS):
        shares = (1 - shares).round(15)
    state = table.first_of(STATE_NAMES)
    # `status` may hold anything, such as a code that is 0 for success.
    if state and (
        table.first_of(STATE_NAMES[:2]) or table.column(state).texts().str.lower().isin(["up", "down"]).any()
    ):
        # A link that is down delivers nothing, whatever its rate.
        return np.where(_is_up(table.column(state)) == 0, 0.0, shares), column, table.column(state)
    return shares, column, None


def _is_up(column: Column) -> Floats:
    words = column.texts().str.lower().str.removesuffix(".0")
    column.refuse(words.notna() & ~words.isin(_STATES), "is no state of a link. Write up or down, or 1 or 0.")
    return np.asarray(words.map(_STATES), dtype=float)


def _table(path: Path, grid: CellGrid, style: Style) -> tuple[Table, bool]:
    """The grid's table, and whether it holds the ONE simulator's events."""
    events = event_table(grid, str(path), style)
    return events or table_of(grid, str(path), style, _WANTED), events is not None


def _read(path: Path) -> tuple[Table, bool]:
    style, most = plain_style(path, "trace"), limits.TIMETABLE_ENTRIES
    if format_of(path) in PARQUET:
        return parquet_table(path, style, most), False

    def sample(text: str) -> tuple[Table, bytes]:
        table, events = _table(path, *text_grid(text, path, _WANTED, Style("")))
        return table, CONNECTION.encode() * events

    table, events = _table(path, *read_grid(path, _WANTED, style, most, row_limit(path, most, sample)))
    check_rows(path, len(table), most)
    table.read_as_numbers(TIME_NAMES + DELIVERY + LOSS + START_NAMES + END_NAMES)
    return table, events


def _usable(table: Table, values: dict[str, Any]) -> pd.DataFrame:
    """The complete rows between different nodes, indexed by their place in the table."""
    ends = {"source": _column(table, SOURCE), "target": _column(table, TARGET)}
    rows = pd.DataFrame(values | {end: column.texts().array for end, column in ends.items()})
    arrays = {column.name: rows[end].array for end, column in ends.items()}
    table.describe([(column.name, end) for end, column in ends.items()], arrays, {})
    rows = rows[table.complete_rows({str(name): cells.array for name, cells in rows.items()}, ends=ends)]
    warn_of_near_twins(pd.concat([rows["source"], rows["target"]]).unique(), table.name)
    if (loops := rows["source"] == rows["target"]).all():
        raise InputError(f"{table.name} has no link between two different nodes.")
    if loops.any():
        warn(f"{table.name}: dropped {loops.sum():,} of {len(rows):,} rows, which join a node to itself.")
        table.keep(rows.index[~loops].to_numpy(), "joins a node to itself")
    return rows[~loops]


def _note_unread(table: Table) -> None:
    ends = (_column(table, names).name for names in (SOURCE, TARGET))
    read = {*table.parts[0].style.account.columns, *ends, *table.indexes}
    if unread := [name for name in table.columns if name not in read]:
        table.note(f"Not read: {', '.join(unread)}.")


def _last_words(rows: pd.DataFrame, table: Table) -> pd.DataFrame:
    """In order of time, one row for each link and moment."""
    rows = rows.sort_values("time", kind="stable").drop_duplicates(keep="last")
    table.keep(rows.index.to_numpy(), "repeated further down")
    if (overruled := rows.duplicated(rows.columns.drop("delivery"), keep="last")).any():
        time, source, target = rows.loc[overruled, ["time", *LINK]].iloc[0]
        warn(
            f"{table.name}: rows disagree on the link from {source} to {target} at {time:g} s. "
            f"The last one holds ({overruled.sum():,} overruled in all)."
        )
        table.keep(rows.index[~overruled].to_numpy(), "overruled by a later row for the same link and time")
    return rows[~overruled]


def read_trace(path: Path, *, channel: int | None = None) -> pd.DataFrame:
    """Columns `time` (seconds), `source`, `target` and `delivery` (0 to 1), in order of time.

    A row means that from its time on, the link from source to target delivers that share of its packets.
    Where the file has several channels, `channel` picks one; otherwise packets hop evenly over them all.
    `attrs` has `contacts` if the file lists when nodes meet.
    """
    table, events = _read(path)
    channels = table.first_of(_CHANNEL)
    if channel is not None and not channels:
        raise InputError(f"{path} has no column of channels, so channel {channel} cannot be chosen. Remove it.")
    if not table.first_of(TIME_NAMES) and table.first_of(START_NAMES) and table.first_of(END_NAMES):
        if rate := table.first_of(DELIVERY + LOSS + STATE_NAMES + _CHANNEL):
            raise InputError(f"{path}: contacts with a start and an end take no '{rate}'. Give a row for each change.")
        first, last = _column(table, START_NAMES), _column(table, END_NAMES)
        start, end = _seconds(first, last)
        last.refuse(end < start, "is before the start of its contact. Correct it.")
        table.describe([(first.name, "start of contact"), (last.name, "end of contact")], {}, {})
        _note_unread(table)
        return from_spans(_usable(table, {"start": start, "end": end}), table)

    stamps = _stamps(table)
    (times,), (shares, rates, states) = _seconds(stamps), _deliveries(table)
    roles = [(_column(table, TIME_NAMES).name, "time"), (rates.name, "state" if rates is states else "share")]
    roles += [(states.name, "state")] if states else []
    if stamps is not (own := _column(table, TIME_NAMES)):
        parts = takewhile(table.find, _CLOCK) if own.name == table.find("date") else ["date"]
        roles += [(name, "time") for name in parts]
    if length := table.first_of((*END_NAMES, "duration")):
        warn(
            f"{path}: '{length}' is not read, so each row holds until the link's next. For contacts, give only the "
            "columns source, target, start and end. Otherwise add a row for each end, and remove this column."
        )
    table.describe(roles, {}, {})
    values: dict[str, Any] = {"time": times, "delivery": shares}
    if channels:
        values["channel"] = table.column(channels).texts().fillna("").str.removesuffix(".0").array
        table.describe([(channels, "channel")], {}, {})
    if events:
        return from_events(
            _usable(table, values | {"interface": table.column("interface").cells.fillna("").array}), table
        )
    _note_unread(table)
    rows = _last_words(_usable(table, values), table)
    if channels:
        rows = over_channels(rows, channel, str(path), broadcasts=table.find("pdr") is not None)
        table.note(
            "Packets hop evenly over all channels." if channel is None else f"Only channel {channel} is replayed."
        )
    elif states:
        rows = down_at_first(rows, table)
    else:
        warn_of_states_as_rates(rows, table, rates.name)
    if channels or not states:
        table.note("A link's first rate holds from the start of the run.")
    return rows[["time", *LINK, "delivery"]].reset_index(drop=True)
