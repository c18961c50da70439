"""The life of a packet on one link, worked out in full at the moment it is handed over.

That is exact because outages and positions are known ahead, and a queue is first in, first out: nothing that
happens later can change a packet that is already in line. The one packet that cannot be worked out early is a reply
that must join a queue, since others may get there first. It waits on an agenda, and is settled before anything
later is handed to that link. The ledger is binned by the tick of each outcome, so working ahead never shows.
"""

from typing import Any, NamedTuple

import numpy as np

from models.agenda import Agenda, is_due, pop, push
from models.arrays import Bools, Ints
from models.channel.link import DELIVERED, Fate, Tracks, fate, flight
from models.channel.steps import NEVER, Steps, seek
from models.compiled import inlined, inner
from models.draws import subkey
from sim.network.tracing import QUERY, REPLY, TraceRows, close_row, open_row

_NODE_DOWN, _STALE, _QUEUE_FULL, _LATE = map(int, (Fate.NODE_DOWN, Fate.STALE, Fate.QUEUE_FULL, Fate.LATE))
# The ledger has a column for each fate, and then these. IN_FLIGHT is the change in the number under way.
SENT, BYTES, RETRIES, IN_FLIGHT, COLUMNS = range(len(Fate), len(Fate) + 5)


class Wires(NamedTuple):
    """All the state of the transport."""

    links: Any  # records of type LINK
    lives: Ints  # for each node, a cursor into the step function that is 1 while it is down; or 0
    empty: Bools  # the nodes whose batteries are, which no timetable knows
    steps: Steps
    tracks: Tracks
    ring: Ints  # for each queue, when the packets last admitted leave it
    replies: Agenda  # for each link, the replies that will be handed to it: (asked, deadline, size)
    ledger: Ints  # a row for each interval between measurements
    interval: int
    per_tick: float  # 1 / interval
    end: int
    trace: TraceRows


@inlined
def is_up(wires: Wires, node: int, tick: int) -> bool:
    """Whether a node is running."""
    if not wires.lives[node]:
        return True
    wires.lives[node] = seek(wires.steps, wires.lives[node], tick)
    return bool(wires.steps.values[wires.lives[node]] == 0)


@inlined
def send(wires: Wires, number: int, now: int, kind: int, size: int, since: int, deadline: int) -> int:
    """Hand a packet to a link. Returns the tick of its arrival, or NEVER.

    It is stale if its receiver goes down after `since`, and late if it arrives after `deadline`.
    """
    link = wires.links[number]
    if link.ticks_per_byte:
        settle(wires, number, now)
    link.index = link.index + 1 if link.last_tick == now else 0
    link.last_tick = now
    return _transmit(wires, link, now, kind, size, link.index, since, deadline)


@inlined
def ask(wires: Wires, number: int, now: int, deadline: int, query_size: int, reply_size: int) -> int:
    """Send a query that its receiver answers at once. Returns the tick of the query's arrival, or NEVER.

    `wires.replies` needs room for one entry.
    """
    arrival = send(wires, number, now, QUERY, query_size, now, NEVER)
    if arrival != NEVER:
        back = wires.links[number].reverse
        if wires.links[back].ticks_per_byte:
            body = wires.replies.body[push(wires.replies, back, arrival)]
            body[0], body[1], body[2] = now, deadline, reply_size
        else:
            _reply(wires, back, arrival, now, deadline, reply_size)
    return arrival


@inlined
def was_answered(wires: Wires, number: int, asked: int, now: int) -> bool:
    """At its deadline: whether the query that went out on a link at tick `asked` has its reply."""
    back = wires.links[number].reverse
    if wires.links[back].ticks_per_byte:
        settle(wires, back, now)
    return bool(wires.links[back].answered == asked)


@inner
def settle(wires: Wires, number: int, now: int) -> None:
    """Hand a link the replies that have fallen due, each at its own tick."""
    while is_due(wires.replies, number, now):
        entry = pop(wires.replies, number)
        body = wires.replies.body[entry]
        _reply(wires, number, wires.replies.due[entry], body[0], body[1], body[2])


@inlined
def _reply(wires: Wires, number: int, now: int, asked: int, deadline: int, size: int) -> None:
    # A reply's index comes from its query, so its draws do not depend on when it is settled.
    link = wires.links[number]
    if _transmit(wires, link, now, REPLY, size, -2 - asked, asked, deadline) != NEVER:
        link.answered = asked


@inlined
def _transmit(wires: Wires, link: Any, now: int, kind: int, size: int, index: int, since: int, deadline: int) -> int:
    if now >= wires.end:
        return NEVER
    handed = ledger_row(wires, now)
    wires.ledger[handed, SENT] += 1
    link.sent += 1
    traced = open_row(wires.trace, link.source, link.target, kind, size, now)
    start, airtime, place = now, 0, 0
    if link.ticks_per_byte:
        place = link.ring_start + link.ring_next
        if wires.ring[place] > now:
            return file_outcome(wires, link, handed, traced, _QUEUE_FULL, now + 1)
        start, airtime = max(now, link.free_at), int(min(size * link.ticks_per_byte, wires.end) + 0.5)
    stops = _next_stop(wires, link.source, now)

    attempt = 0
    while True:
        if start >= stops:
            outcome, known, done = _NODE_DOWN, max(stops, now + 1), stops
            break
        if start >= wires.end:
            outcome, known, done = DELIVERED, NEVER, wires.end + 1
            break
        done = start + airtime
        row = handed if start == now else ledger_row(wires, start)
        wires.ledger[row, BYTES] += size
        link.bytes_sent += size
        if attempt:
            wires.ledger[row, RETRIES] += 1
        if done > stops:
            outcome, known, done = _NODE_DOWN, stops, stops
            break
        key = link.key
        if link.loss or link.jitter or link.fading:
            key = subkey(subkey(subkey(key, now), index), attempt)
        outcome, known = fate(link, wires.steps, wires.tracks, start, size, key), max(done, start + 1)
        if outcome == DELIVERED:
            known = max(known, done + flight(link, wires.tracks, start, key))
            outcome = _reception(wires, link.target, known, since)
            if outcome != _NODE_DOWN and known <= wires.end:
                link.bytes_received += size
        if outcome in (DELIVERED, _STALE) or attempt == link.retries:
            break
        start, attempt = done + link.retry_after, attempt + 1

    if link.ticks_per_byte:
        wires.ring[place] = link.free_at = done
        link.ring_next = link.ring_next + 1 if link.ring_next + 1 < link.ring_size else 0
    outcome = _LATE if outcome == DELIVERED and known > deadline else outcome
    return file_outcome(wires, link, handed, traced, outcome, known)


@inlined
def file_outcome(wires: Wires, link: Any, handed: np.uint64, traced: int, outcome: int, tick: int) -> int:
    """File the outcome, known at `tick`, of a packet that was handed over in the ledger's row `handed`."""
    if tick > wires.end:
        wires.ledger[handed, IN_FLIGHT] += 1
        return NEVER
    close_row(wires.trace, traced, outcome, tick)
    row = handed
    if tick > (np.int64(handed) + 1) * wires.interval:
        row = ledger_row(wires, tick - 1)
        wires.ledger[handed, IN_FLIGHT] += 1
        wires.ledger[row, IN_FLIGHT] -= 1
    wires.ledger[row, np.uint64(outcome)] += 1
    if outcome != DELIVERED:
        return NEVER
    link.delivered += 1
    return tick


@inlined
def ledger_row(wires: Wires, tick: int) -> np.uint64:
    """tick // interval. Dividing would take as long as the rest of a packet's life."""
    row = int(tick * wires.per_tick)
    start = row * wires.interval
    return np.uint64(row - (tick < start) + (tick - start >= wires.interval))


@inlined
def _next_stop(wires: Wires, node: int, now: int) -> int:
    if not wires.lives[node]:
        return NEVER
    return int(wires.steps.ticks[wires.lives[node] + 1]) if is_up(wires, node, now) else now


@inlined
def _reception(wires: Wires, node: int, arrival: int, since: int) -> int:
    if not wires.lives[node]:
        return DELIVERED
    if not is_up(wires, node, arrival):
        return _NODE_DOWN
    # A node's steps alternate, so the one before a restart is the crash.
    cursor = wires.lives[node]
    return _STALE if wires.steps.ticks[cursor] > since and wires.steps.ticks[cursor - 1] > since else DELIVERED
