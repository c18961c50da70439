"""Traces of contacts, in which a link is down until its nodes first meet."""

import numpy as np
import pandas as pd

from sim.files.cell_grid import CellGrid
from sim.files.cells import HEAD, is_number
from sim.files.channels import LINK
from sim.files.columns import Column
from sim.files.style import Style
from sim.files.table import Table
from sim.settings.errors import InputError
from sim.settings.warning import warn

# The ONE simulator's events: of a connection, and of a message.
CONNECTION, _MESSAGE = "CONN", ("C", "S", "DE", "A", "DR", "R")
_COLUMNS = ["time", *LINK, "delivery"]


def event_table(grid: CellGrid, name: str, style: Style) -> Table | None:
    """The connections among lines such as `8.0 CONN 2 3 up`; None if the grid is no list of such events."""
    rows = [row for row in grid.head(HEAD) if not row[0].startswith("#")]
    events = [len(row) > 3 and is_number(row[0]) and row[1].upper() in (CONNECTION, *_MESSAGE) for row in rows]
    if True not in events[:3] or not (grid.column(1).str.upper() == CONNECTION).any():
        return None
    start = events.index(True)
    if rows[start][1].upper() != CONNECTION and any(len(row) > 3 for row in rows[:start]):
        return None  # a table with a header, and a node called A or C
    body = grid[~grid.starts_with("#")][start:]
    style.account.format = "the ONE simulator's events"
    style.account.count_lines(body, header=0)
    titles = ("time", "event", *LINK, "state", "interface")
    table = Table.of_file(
        name, [Column(title, body.column(at), style, "s" * (at == 0)) for at, title in enumerate(titles)], style.account
    )
    kinds = table.column("event").cells.str.upper()
    connections = (kinds == CONNECTION).to_numpy()
    if (odd := np.where(connections, ~np.isin(body.filled, (5, 6)), ~kinds.isin(_MESSAGE))).any():
        raise InputError(
            f"{style.at(body.lines[odd.argmax()])}: '{' '.join(body.row(int(odd.argmax())))[:80]}' is no event of "
            "the ONE simulator. Write a contact as in `8.0 CONN 2 3 up`."
        )
    if not connections.all():
        warn(f"{name}: left out {(~connections).sum():,} events of messages. Only contacts are replayed.")
    return table.only(connections, "an event of a message, and no contact")


def down_at_first(rows: pd.DataFrame, table: Table) -> pd.DataFrame:
    """Rows of states in order of time, after one that has each link down from 0 if its first is later and `up`."""
    firsts = rows.drop_duplicates(LINK)
    late = firsts[firsts["time"] > 0]
    if len(downs := late[late["delivery"] == 0]):
        time, source, target = downs[["time", *LINK]].iloc[0]
        warn(
            f"{table.name}: the first row of the link from {source} to {target} has it down, at {time:g} s, so it "
            f"counts as down from the start ({len(downs):,} such links). If it worked until then, add a row at time 0."
        )
    if not len(ups := late[late["delivery"] > 0]):
        return rows
    table.note(f"{len(ups):,} directed links are down until their first row, which has them up.")
    return _after_silence(rows, ups)


def warn_of_states_as_rates(rows: pd.DataFrame, table: Table, column: str) -> None:
    """Say so if rates of only 0 and 1 may be contacts, and a link would work before its first."""
    if set(rows["delivery"].unique()) != {0, 1}:
        return
    firsts = rows.drop_duplicates(LINK)
    if len(late := firsts[(firsts["time"] > rows["time"].iloc[0]) & (firsts["delivery"] == 1)]):
        time, source, target = late[["time", *LINK]].iloc[0]
        warn(
            f"{table.name}: '{column}' holds rates, so the link from {source} to {target} works from the start, though "
            f"its first row is at {time:g} s ({len(late):,} such links). For contacts, give up and down as `state`."
        )


def _after_silence(rows: pd.DataFrame, firsts: pd.DataFrame) -> pd.DataFrame:
    rows = pd.concat([firsts.assign(time=0.0, delivery=0.0), rows], ignore_index=True)
    rows.attrs["contacts"] = True
    return rows


def _unordered(rows: pd.DataFrame) -> pd.DataFrame:
    swap = rows["source"] > rows["target"]
    return rows.assign(
        source=rows["source"].mask(swap, rows["target"]), target=rows["target"].mask(swap, rows["source"])
    )


def _both_ways(changes: pd.DataFrame, table: Table) -> pd.DataFrame:
    """The states of both directions, from each `change` in how many contacts a pair has, in order of time."""
    states = changes.assign(delivery=(changes.groupby(LINK)["change"].cumsum() > 0).astype(float))
    states = states.drop_duplicates(["time", *LINK], keep="last")[_COLUMNS]
    back = states.rename(columns={"source": "target", "target": "source"})
    table.note("A contact works both ways.")
    rows = pd.concat([states, back]).sort_values("time", kind="stable")
    firsts = rows.drop_duplicates(LINK)
    table.note("A link is down until its first contact.")
    return _after_silence(rows, firsts[firsts["time"] > 0])


def from_events(rows: pd.DataFrame, table: Table) -> pd.DataFrame:
    """A trace from connections that go up and down. Two nodes are linked while any of their interfaces is."""
    rows = _unordered(rows).sort_values("time", kind="stable")
    before = rows.groupby([*LINK, "interface"])["delivery"].shift(fill_value=0.0)
    return _both_ways(rows.assign(change=rows["delivery"] - before), table)


def from_spans(rows: pd.DataFrame, table: Table) -> pd.DataFrame:
    """A trace from contacts that each have a `start` and an `end`, and may overlap."""
    if (brief := rows["start"] == rows["end"]).any():
        warn(
            f"{table.name}: {brief.sum():,} of {len(rows):,} contacts end as they start, and so carry no packet. If "
            "they are single sightings, give each an end, such as the time of the next scan."
        )
    rows = _unordered(rows)
    changes = pd.concat([rows.assign(time=rows[end], change=step) for end, step in (("start", 1), ("end", -1))])
    return _both_ways(changes.sort_values("time", kind="stable", ignore_index=True), table)
