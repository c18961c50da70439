"""The stations of a table."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from models.arrays import Floats, Ints
from models.draws import Randomness
from models.kernel.problem import Rows
from sim.data.columns import POSITION, ROW, SECONDS, Frame, UsedColumns, rows_of
from sim.data.dealing import Dealt, deal
from sim.data.settings import Data
from sim.data.stations import Stations
from sim.data.tracks import Track, looks_moving, tracks_of
from sim.network.sites import Sites
from sim.settings import limits
from sim.settings.errors import InputError, suggest
from sim.settings.units import seconds_in
from sim.settings.warning import warn

if TYPE_CHECKING:
    import pandas as pd

    from sim.files.positions import Axes
    from sim.files.reading import Table

_MOST_LABELS = 200


def read_stations(data: Data, named: Sites | None, placed_by_user: bool, randomness: Randomness) -> Stations:
    """The stations of `data.source`.

    `named` are the nodes that the network's files name. They give names to stations that have none, and
    positions to those that have none or, if `placed_by_user`, to all.
    """
    if not data.inputs:
        raise InputError("Sensors need the columns to predict from, such as `inputs: [depth]`.", "data.inputs")
    if not (data.target or data.label):
        raise InputError("Sensors need a column to predict: a numeric `target`, or a `label`.", "data.target")
    table = UsedColumns(data).read()
    columns = UsedColumns(data.matched(table))
    if data.split:
        return _dealt_stations(columns, table, named, placed_by_user, randomness)
    data, station, axes = columns.data, data.station_column, columns.axes(table)
    if data.moving and not axes:
        raise InputError(f"{table.name} has no track: it needs the columns lat and lon, or x and y.", "data.moving")
    if not (station or axes or data.stations):
        raise InputError(
            f"Nothing tells stations apart. Name such a column here ({', '.join(table.columns[:15])}), give the "
            "table columns lat and lon, or deal its rows among N sensors with `stations: N`. If each station has "
            "a column of its own, list those in `wide`.",
            "data.station",
        )
    frame = columns.take(table, axes)
    identities = _identities(frame, data)
    kept = _keep_most_rows(identities, data.stations)
    used = int(identities.isin(kept).sum()) if data.stations else len(identities)
    _explain_stations(table, frame, axes, data, used)
    frame, owners = _by_station(frame, identities, kept)
    table.keep(frame[ROW], f"not at one of the {len(kept):,} stations that data.stations keeps")

    firsts = np.searchsorted(owners, np.arange(len(kept)))
    names = frame[station][firsts].tolist() if station else [str(n) for n in range(len(kept))]
    sites = Sites(names, frame[POSITION][firsts], "lat" in axes) if axes else Sites.unplaced(names)
    sites = _matched(sites, named, bool(station), placed_by_user)

    labels = _labels(frame, data)
    if data.stamps:
        frame[SECONDS] = _seconds(table, data.stamps, frame[data.stamps], data.units)
    frame, owners = visited = _in_time_order(frame, owners)

    test = None
    if isinstance(data.test, Path) and data.score_on == "shared":
        rows = columns.take_unplaced_test()
        test = rows, np.zeros_like(rows[ROW])
    elif isinstance(data.test, Path):
        test = _test_file(data, columns, bool(axes), kept)
    elif data.test:
        held = _hold_out(owners, sites.names, data.test, randomness)
        test = rows_of(frame, held), owners[held]
        frame, owners = rows_of(frame, ~held), owners[~held]
        table.note(f"{held.sum():,} of the rows that are used are held out, to score on.")
    stations = _stations(columns, table, sites, labels, (frame, owners), test)
    if axes and (station or data.moving) and not placed_by_user:
        tracks = _tracks(table, *((frame, owners) if data.order == "file" else visited), data, sites)
        return replace(stations, tracks=tracks)
    return stations


def _dealt_stations(
    columns: UsedColumns, table: Table, named: Sites | None, placed_by_user: bool, randomness: Randomness
) -> Stations:
    data, frame = columns.data, columns.take(table, {})
    labels = _labels(frame, data)
    if data.stamps:
        frame[SECONDS] = _seconds(table, data.stamps, frame[data.stamps], data.units)
    train, test = deal(columns, table, frame, labels, randomness)
    sites = _matched(Sites.unplaced([str(n) for n in range(data.stations or 0)]), named, False, placed_by_user)
    return _stations(columns, table, sites, labels, _in_time_order(*train), test)


def _stations(
    columns: UsedColumns, table: Table, sites: Sites, labels: list[str], trained: Dealt, scored: Dealt | None
) -> Stations:
    data, count = columns.data, len(sites.names)
    train = test = columns.rows(*trained, count, labels)
    if scored:
        test = columns.rows(*scored, count, labels)
        if data.score_on == "own" or not len(test.weights):
            _check_scored(test, sites.names)
    units = {name: unit for name in columns.wanted if (unit := _unit(table, name))} | data.units
    outputs, times = list(data.target) or labels, trained[0].get(SECONDS)
    return Stations(sites, train, test, list(data.inputs), outputs, bool(labels), units, data.order, times)


def _labels(frame: Frame, data: Data) -> list[str]:
    labels = [] if data.target else sorted(frame[str(data.label)].unique())
    if not data.target and not 2 <= len(labels) <= _MOST_LABELS:
        message = f"Sensors can tell 2 to {_MOST_LABELS} labels apart, and this column has {len(labels)}."
        raise InputError(f"{message} For numbers, use `target`.", "data.label")
    return labels


def _in_time_order(frame: Frame, owners: Ints) -> Dealt:
    if SECONDS not in frame:
        return frame, owners
    order = np.lexsort((frame[SECONDS], owners))
    return rows_of(frame, order), owners[order]


def _seconds(table: Table, name: str, stamps: Floats, units: dict[str, str]) -> Floats:
    unit = "d" if table.is_date(name) else units.get(name) or _unit(table, name) or "s"
    if (length := seconds_in(unit)) is None:
        raise InputError(f"This column is in '{unit}'. Time stamps are dates, or in ms, s, min, h or d.", "data.time")
    # Days since 1970 are only good to a microsecond or so.
    return np.asarray(((stamps - stamps.min()) * length).round(5))


def _explain_stations(table: Table, frame: Frame, axes: Axes, data: Data, used: int) -> None:
    """Say what tells stations apart where no column does, and warn if that is a platform's track."""
    if data.station_column:
        return
    if data.moving or POSITION not in frame:
        count = data.stations or 1
        table.note(f"Its rows are dealt in turn among {count:,} sensors." if count > 1 else "It is one sensor's rows.")
        return
    table.note("Each distinct position is a station.")
    if data.moving is None and looks_moving(frame[POSITION], table, degrees="lat" in axes):
        rows = len(frame[POSITION])
        cut = f", and data.stations keeps only {used:,} of its {rows:,} rows" if used < rows else ""
        warn(
            f"{table.name}: the position changes with every row, or every few, as on a moving platform. Each position "
            f"counts as a station, so a sensor has only a moment's rows{cut}. Name the column of platforms as "
            "data.station or, for a single one, set `data.moving: true`. If they are stations, set it to false."
        )


def _tracks(table: Table, frame: Frame, owners: Ints, data: Data, sites: Sites) -> dict[str, Track]:
    dates = [name for name in data.inputs if table.is_date(name)]
    stamps = frame.get(SECONDS, frame[dates[0]] if dates else None)
    if not (tracks := tracks_of(frame[POSITION], owners, stamps, data.order, sites.degrees)):
        return {}
    moved = f"The position of {len(tracks):,} of {len(sites.names):,} stations changes, such as that of "
    moved += f"'{sites.names[min(tracks)]}'."
    if data.moving is False:
        table.note(f"{moved} Each stands at its first, as data.moving says.")
        return {}
    pace = {"time": "by its time stamps", "file": "a row each round", "random": "stretched over the whole run"}
    table.note(f"{moved} Each follows its track, {pace[data.order]}.")
    return {sites.names[station]: track for station, track in tracks.items()}


def _identities(frame: Frame, data: Data) -> pd.Index:
    """For each row, what tells its station from the others. With no column for that, rows are dealt out in turn."""
    import pandas as pd

    if station := data.station_column:
        named: pd.Index = pd.Index(frame[station])
        return named
    if POSITION in frame and not data.moving:
        placed: pd.Index = pd.Index(frame[POSITION][:, 0] + 1j * frame[POSITION][:, 1])
        return placed
    return pd.Index(np.arange(len(frame[ROW])) % (data.stations or 1))


def _keep_most_rows(identities: pd.Index, count: int | None) -> pd.Index:
    import pandas as pd

    codes, stations = identities.factorize()
    if count is not None and count > len(stations):
        raise InputError(f"The data have only {len(stations)} stations. Lower this, or remove it.", "data.stations")
    if (nodes := count or len(stations)) > limits.NODES:
        raise InputError(f"{nodes:,} nodes are past the limit of {limits.NODES:,}.")
    return pd.Index(stations[np.sort(np.argsort(-np.bincount(codes), kind="stable")[:count])])


def _by_station(frame: Frame, identities: pd.Index, kept: pd.Index) -> tuple[Frame, Ints]:
    owners = kept.get_indexer(identities).astype(np.int64)
    rows = np.argsort(owners, kind="stable")[(owners < 0).sum() :]
    return rows_of(frame, rows), owners[rows]


def _test_file(data: Data, columns: UsedColumns, placed: bool, kept: pd.Index) -> tuple[Frame, Ints]:
    table, by_position = columns.read(test=True), placed and not (data.station_column or data.moving)
    axes = columns.axes(table) if by_position else {}
    if by_position and not axes:
        raise InputError(f"{table.name} needs the columns of positions that tell the stations apart.", "data.test")
    frame = columns.take(table, axes, "data.test")
    identities = _identities(frame, data)
    ours, owners = _by_station(frame, identities, kept)
    table.keep(ours[ROW], "at no station of the data")
    if len(owners) < len(identities) and data.stations is None:
        warn(f"{len(identities) - len(owners)} test rows are at no station of the data.")
    return ours, owners


def _hold_out(owners: Ints, names: list[str], share: float, randomness: Randomness) -> np.ndarray:
    """Mark each station's share of rows: at least one, and never all."""
    held = []
    for name, rows in zip(names, np.bincount(owners), strict=True):
        count = min(max(1, round(share * rows)), rows - 1)
        held.append(randomness.generator("test rows", name).permutation(rows) < count)
    return np.concatenate(held)


def _check_scored(test: Rows, names: list[str]) -> None:
    unscored = [name for name, rows in zip(names, np.diff(test.first), strict=True) if not rows]
    if len(unscored) == len(names):
        raise InputError("No station has a test row. Stations must have the same names or positions.", "data.test")
    if unscored:
        warn(f"{len(unscored)} stations, such as '{unscored[0]}', have no test rows and are left out of the error.")


def _matched(sites: Sites, named: Sites | None, have_names: bool, placed_by_user: bool) -> Sites:
    if named is None:
        return sites
    names, known = sites.names, set(named.names)
    if not known.issuperset(names):
        if have_names:
            stray = next(name for name in names if name not in known)
            message = f"The network's file has no node for station '{stray}'. {suggest(stray, named.names)}"
            raise InputError(message, "data.station")
        if len(names) > len(known):
            message = f"The data have {len(names)} stations, and the network's file only {len(known)} nodes."
            raise InputError(f"{message} Set this to {len(known)} or less.", "data.stations")
        names = named.names[: len(names)]
    theirs_win = placed_by_user or not sites.placed
    return named.only(names) if theirs_win else Sites(names, sites.positions, sites.degrees)


def _unit(table: Table, name: str) -> str:
    return "days" if table.is_date(name) else table.units.get(table.find(name) or name, "")
