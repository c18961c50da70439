"""`record.trace`: the chosen packets, as a table."""

from typing import TYPE_CHECKING, Any

import numpy as np

from models.channel.link import Fate
from sim.clock import TICKS_PER_SECOND, seconds, ticks
from sim.network.layout import Layout
from sim.network.tracing import KINDS, MESSAGE, TRAFFIC, UNSETTLED, Chosen, Tracer
from sim.recording.record import Record
from sim.recording.settings import PacketTrace
from sim.settings import limits
from sim.settings.errors import InputError, blame
from sim.settings.warning import warn

if TYPE_CHECKING:
    import pandas as pd


def choose_packets(settings: PacketTrace | None, layout: Layout) -> Chosen | None:
    """The packets that these settings trace. Raises `InputError` if they are wrong."""
    if settings is None:
        return None
    start, end = ticks(settings.at), layout.end if settings.until is None else min(ticks(settings.until), layout.end)
    if start >= end:
        message = f"No time is traced: the trace, or the run, ends at {seconds(end):g} s. Start it earlier."
        raise InputError(message, "record.trace.at")
    nodes = np.full(len(layout.nodes), not settings.nodes)
    if settings.nodes:
        with blame("record.trace.nodes"):
            nodes[layout.select(settings.nodes)] = True
    return Chosen(nodes, start, end, limits.TRACED_PACKETS)


def add_packets(record: Record, tracer: Tracer, names: list[str]) -> None:
    """Add the table `packets`. It is whole for the time that `about` gives, even if that had to be cut short."""
    books = tracer.state.books[0]
    rows = tracer.state.rows[1 : books["count"] + 1]
    rows = rows[rows["sent"] < books["end"]]
    start, end = seconds(tracer.chosen.start), seconds(int(books["end"]))
    if books["end"] < tracer.chosen.end:
        warn(
            f"The trace stops at {end:.9g} s, where it reached the limit of {tracer.chosen.most:,} packets. "
            "Choose fewer nodes or a later time, with record.trace.nodes and .at."
        )
    record.about["trace"] = {"packets": len(rows), "start": start, "end": end}
    record.tables.defer("packets", lambda: _table(rows, list(tracer.labels), names))


def _table(rows: Any, labels: list[tuple[str, int, int | None]], names: list[str]) -> "pd.DataFrame":
    import pandas as pd

    def texts(choices: Any, numbers: Any) -> Any:
        return pd.array(choices, dtype="str").take(numbers.astype(np.int64), allow_fill=True)

    rows = rows[np.lexsort((rows["kind"], rows["target"], rows["source"], rows["sent"]))]
    label = np.where(rows["kind"] == MESSAGE, rows["label"], -1)
    # The last entry, like a destination of -1, stands for the ends of the packet's own link.
    ends = np.array([*((origin, -1 if last is None else last) for _, origin, last in labels), (-1, -1)])[label]
    ends = np.where(ends < 0, np.column_stack([rows["source"], rows["target"]]), ends)
    ends[rows["kind"] == TRAFFIC] = -1
    settled = rows["fate"] != UNSETTLED
    columns = {
        "sent": rows["sent"] / TICKS_PER_SECOND,
        "source": texts(names, rows["source"]),
        "target": texts(names, rows["target"]),
        "kind": texts(KINDS, rows["kind"]),
        "bytes": rows["size"],
        "fate": texts([*(fate.name.lower() for fate in Fate), "in_flight"], np.where(settled, rows["fate"], len(Fate))),
        "ended": np.where(settled, rows["ended"] / TICKS_PER_SECOND, np.nan),
        "topic": texts([topic for topic, _, _ in labels], label),
        "origin": texts(names, ends[:, 0]),
        "destination": texts(names, ends[:, 1]),
    }
    return pd.DataFrame(columns)
