"""The trace: a row for each chosen packet, opened as it is handed over and closed where the ledger files its fate."""

from typing import Any, NamedTuple

import numpy as np

from models.arrays import Bools
from models.channel.steps import NEVER
from models.compiled import compiled, inlined, inner

# What a packet is for. A MESSAGE wakes Python, and a ROW waits in a mailbox, as does a QUERY once it is answered.
KINDS = ("message", "row", "query", "reply", "traffic")
MESSAGE, ROW, QUERY, REPLY, TRAFFIC = range(len(KINDS))
UNSETTLED = -1  # the fate of a packet that is still under way

_ROW = np.dtype(
    {
        "names": ["sent", "ended", "size", "source", "target", "label", "kind", "fate"],
        "formats": ["i8", "i8", "i8", "i4", "i4", "i4", "i1", "i1"],
    },
    align=True,
)
_BOOKS = np.dtype([(name, "i8") for name in ("start", "end", "count", "label", "follows")])


class Chosen(NamedTuple):
    """The packets from or to these `nodes` that are handed over from the tick `start` up to `end`; `most` of them."""

    nodes: Bools
    start: int
    end: int
    most: int


class TraceRows(NamedTuple):
    """What compiled code keeps. Row 0 stands for no row, and with no other there is no trace.

    Once the rows are full, the books' `end` moves up to the earliest packet that found none.
    """

    rows: Any
    books: Any  # one record; `label` and `follows` are about the next message
    nodes: Bools


class Tracer:
    """Python's side of a trace. `labels` numbers each topic, origin and destination of the messages."""

    def __init__(self, chosen: Chosen | None) -> None:
        nodes, start, end, most = self.chosen = chosen or Chosen(np.zeros(0, dtype=bool), NEVER, NEVER, 0)
        self.state = TraceRows(np.zeros(most + 1, _ROW), np.array([(start, end, 0, 0, 0)], _BOOKS), nodes)
        self.labels: dict[tuple[str, int, int | None], int] = {}

    def expect(self, topic: str, origin: int, destination: int | None) -> None:
        """Say what the next packets of kind MESSAGE carry. With no `destination`, each ends at its link's target."""
        books, nodes = self.state.books[0], self.state.nodes
        books["label"] = self.labels.setdefault((topic, origin, destination), len(self.labels))
        books["follows"] = destination is not None and (nodes[origin] or nodes[destination])

    def enter(self, source: int, target: int, size: int, now: int, fate: int) -> None:
        """Enter a message that was given to no link."""
        _enter(self.state, source, target, size, now, int(fate))


@compiled
def _enter(trace: TraceRows, source: int, target: int, size: int, now: int, fate: int) -> None:
    close_row(trace, open_row(trace, source, target, MESSAGE, size, now), fate, now)


@inlined
def open_row(trace: TraceRows, source: int, target: int, kind: int, size: int, now: int) -> int:
    """The row of a packet that is handed over now, or 0 if it is not traced."""
    return _open(trace, source, target, kind, size, now) if len(trace.rows) > 1 else 0


@inner
def _open(trace: TraceRows, source: int, target: int, kind: int, size: int, now: int) -> int:
    books = trace.books[0]
    chosen = trace.nodes[source] or trace.nodes[target] or (kind == MESSAGE and books.follows > 0)
    if not (chosen and books.start <= now < books.end):
        return 0
    if books.count + 1 == len(trace.rows):
        books.end = now
        return 0
    books.count += 1
    row = trace.rows[books.count]
    row.sent, row.size, row.source, row.target = now, size, source, target
    row.label, row.kind, row.fate = books.label, kind, UNSETTLED
    return int(books.count)


@inlined
def close_row(trace: TraceRows, row: int, fate: int, tick: int) -> None:
    """Enter a packet's fate, known at `tick`."""
    if row:
        trace.rows[row].fate, trace.rows[row].ended = fate, tick
