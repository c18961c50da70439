"""Simulated time: whole nanoseconds, and a fixed order for what happens at the same one."""

from collections.abc import Callable, Generator
from enum import IntEnum

import simpy

TICKS_PER_SECOND = 10**9


class Phase(IntEnum):
    """The order of simultaneous events.

    So a fault holds from its first tick; a packet that arrives exactly at a deadline is in time; a measurement
    sees the updates of its tick and none of the work that starts there; and a run ends with a measurement.
    """

    FAULT = 0
    DELIVERY = 1
    DEADLINE = 2
    MEASUREMENT = 3
    RECOVERY = 4  # a node that has come back asks for a model
    ACTION = 5  # a sample, or a request
    AIR = 6  # a radio starts to send what it was handed


# SimPy's timeouts have no priority, so its time counts phases: tick · PHASES + phase.
PHASES = 8


def ticks(seconds: float) -> int:
    """The nearest whole number of ticks."""
    whole = int(seconds)
    return whole * TICKS_PER_SECOND + round((seconds - whole) * TICKS_PER_SECOND)


def seconds(ticks: int) -> float:
    """Ticks as seconds."""
    return ticks / TICKS_PER_SECOND


Process = Generator[simpy.Event, None, None]


class _Failure(Exception):
    """Carries a process's exception past SimPy, which would raise a copy, and fails on those it cannot copy."""


class Clock:
    """A SimPy environment that tells time in ticks and phases."""

    def __init__(self) -> None:
        self.env = simpy.Environment()
        # A queue of its own that runs up to the time of SimPy's next event. It may add an earlier one.
        self.catch_up: Callable[[int], None] | None = None

    @property
    def now(self) -> int:
        """The current tick."""
        return int(self.env.now) // PHASES

    def at(self, tick: int, phase: Phase, value: object = None) -> simpy.Timeout:
        """An event at that phase of that tick, or at once if that has passed."""
        return simpy.Timeout(self.env, max(0, tick * PHASES + phase - self.env.now), value)

    def start(self, process: Process) -> simpy.Process:
        """Start a process. An exception in it comes out of `run` as it is."""

        def carried() -> Process:
            try:
                yield from process
            except (Exception, SystemExit) as error:
                raise _Failure(error) from None

        return self.env.process(carried())

    def run(self, until: simpy.Event) -> None:
        """Let time pass until an event has happened."""
        try:
            while self.catch_up and not until.processed:
                self.catch_up(int(self.env.peek()))
                self.env.step()
            self.env.run(until)
            return
        except _Failure as failure:
            error = failure.args[0]
        raise error
