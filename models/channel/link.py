"""One direction of a link, and the fate of one transmission on it.

A fate is a function of the link, the tick and the packet's key. What a link remembers of earlier questions
(cursors, the current burst, its length) only saves time, so ticks may be asked about in any order.
"""

import math
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from models.arrays import Floats
from models.channel.geometry import separation
from models.channel.steps import Steps, seek
from models.compiled import inlined, inner
from models.draws import subkey, uniform


class Fate(IntEnum):
    """How a packet ends: delivered, or lost by one of these causes."""

    DELIVERED = 0
    RANDOM = 1
    BURST = 2
    DISTANCE = 3
    BIT_ERROR = 4
    TRACE = 5
    ONE_WAY = 6
    OUT_OF_RANGE = 7
    LINK_DOWN = 8
    PARTITION = 9
    BLACKOUT = 10
    JAMMED = 11
    NODE_DOWN = 12
    STALE = 13
    QUEUE_FULL = 14
    LATE = 15
    NO_ROUTE = 16
    # On a radio alone.
    COLLISION = 17
    CHANNEL_BUSY = 18
    HALF_DUPLEX = 19


DELIVERED, _RANDOM, _BURST, _DISTANCE, _BIT_ERROR, _TRACE = range(6)

LINK = np.dtype(
    [
        # Read for every packet; kept together so that they share cache lines.
        ("source", "i4"),
        ("target", "i4"),
        ("reverse", "i4"),
        ("cut", "i4"),  # a cursor into the step function of the cause that cuts the link, or 0
        ("key", "u8"),
        ("latency", "i8"),
        ("jitter", "i8"),
        ("loss", "f8"),
        ("ticks_per_byte", "f8"),
        ("index", "i4"),  # how many packets were handed over at last_tick, less one
        ("retries", "i2"),
        ("fading", "?"),  # whether any of the fields from burst_rate to trace is in use
        ("far", "?"),  # whether propagation takes time
        ("last_tick", "i8"),  # when a packet was last handed over
        ("answered", "i8"),  # when the last query to get its reply in time was asked
        ("sent", "i8"),
        ("delivered", "i8"),
        ("bytes_sent", "i8"),
        ("bytes_received", "i8"),
        # Further causes of loss.
        ("burst_rate", "f8"),
        ("burst_redraws", "f8"),  # for each tick
        ("burst_key", "u8"),
        ("burst_from", "f8"),
        ("burst_to", "f8"),
        ("burst_down", "i8"),
        ("log_byte_intact", "f8"),
        ("half_distance", "f8"),
        ("distance_width", "f8"),
        ("trace", "i8"),  # a cursor into the step function of a measured loss, or 0
        # Propagation.
        ("ticks_per_metre", "f8"),
        ("length", "f8"),
        ("length_step", "i8"),
        # The send queue and retries.
        ("retry_after", "i8"),
        ("free_at", "i8"),
        ("ring_start", "i8"),
        ("ring_size", "i8"),
        ("ring_next", "i8"),
    ],
    align=True,
)
HOT_BYTES: int = LINK.fields["burst_rate"][1]  # type: ignore[index]  # those that are read for every packet

# Which of a transmission's draws decides what.
_JITTER_DRAW, _LOSS_DRAW, _DISTANCE_DRAW, _BIT_DRAW, _TRACE_DRAW = range(5)
_LONGEST_FLIGHT = 1e18


class Tracks(NamedTuple):
    """positions[k, node] holds from tick k · step."""

    positions: Floats
    step: int
    degrees: bool


@inlined
def fate(link: Any, steps: Steps, tracks: Tracks, tick: int, size: int, key: Any) -> int:
    """What the channel does to `size` bytes whose transmission starts at `tick`."""
    if link.cut:
        link.cut = seek(steps, link.cut, tick)
        if steps.values[link.cut]:
            return int(steps.values[link.cut])
    if link.fading:
        if link.burst_rate > 0 and in_burst(link, tick):
            return _BURST
        if link.half_distance > 0:
            beyond = (length(link, tracks, tick) - link.half_distance) / link.distance_width
            if uniform(key, _DISTANCE_DRAW) < 1 / (1 + math.exp(-beyond)):
                return _DISTANCE
        if link.log_byte_intact < 0 and uniform(key, _BIT_DRAW) >= math.exp(size * link.log_byte_intact):
            return _BIT_ERROR
        if link.trace:
            link.trace = seek(steps, link.trace, tick)
            if uniform(key, _TRACE_DRAW) < steps.values[link.trace]:
                return _TRACE
    if link.loss > 0 and uniform(key, _LOSS_DRAW) < link.loss:
        return _RANDOM
    return DELIVERED


@inlined
def flight(link: Any, tracks: Tracks, tick: int, key: Any) -> int:
    """Ticks from the end of a transmission to its arrival."""
    ticks: int = link.latency
    if link.jitter:
        ticks += int(uniform(key, _JITTER_DRAW) * link.jitter)
    if link.far:
        ticks += int(min(length(link, tracks, tick) * link.ticks_per_metre, _LONGEST_FLIGHT))
    return ticks


@inlined
def length(link: Any, tracks: Tracks, tick: int) -> float:
    """Metres between the link's ends."""
    step = min(tick // tracks.step, len(tracks.positions) - 1)
    if step != link.length_step:
        a, b = tracks.positions[step, link.source], tracks.positions[step, link.target]
        link.length, link.length_step = separation(tracks.degrees, a[0], a[1], b[0], b[1]), step
    return float(link.length)


@inlined
def in_burst(link: Any, tick: int) -> bool:
    """Whether a Gilbert-Elliott link is in its bad state."""
    clock = tick * link.burst_redraws
    if not link.burst_from <= clock < link.burst_to:
        _find_burst(link, clock)
    return bool(link.burst_down)


@inner
def _find_burst(link: Any, clock: float) -> None:
    """Find the last redraw of the link's state before `clock`.

    A two-state Markov chain is a Poisson process, at each point of which the state is drawn afresh from the steady
    state. `clock` counts mean gaps between those points. Each unit of it has its own keyed points, laid backwards
    from its end, so the state at any time is found in a few draws and without a history.
    """
    cell = math.floor(clock)
    link.burst_to = cell + 1.0
    while True:
        key, point, draw = subkey(link.burst_key, cell), cell + 1.0, 0
        while True:
            point += math.log(1 - uniform(key, draw))
            if point < cell:
                break
            if point <= clock:
                link.burst_from, link.burst_down = point, uniform(key, draw + 1) < link.burst_rate
                return
            link.burst_to = point
            draw += 2
        cell -= 1
