"""The `record` section of a scenario."""

from typing import ClassVar

from pydantic import field_validator

from sim.settings.base import Names, Settings
from sim.settings.span import Spanned
from sim.settings.units import Interval


class PacketTrace(Spanned):
    """A table of the packets that are handed over in this time, each with its fate. `trace: true` takes all."""

    _subject: ClassVar[str] = "The trace"

    nodes: Names = []
    """Only packets from or to these nodes or groups, and every hop of their messages."""


class Recording(Settings):
    """How the run is measured."""

    every: Interval | None = None
    """The time between measurements. By default, about 200 in a run, and down to 20 where many sensors are scored on
    shared rows. It never changes the summary. There is always one at the end.
    """
    window: Interval | None = None
    """How far back the figures called recent look. By default, a tenth of the run."""
    trace: PacketTrace | None = None
    """Trace packets, for debugging. It changes no result."""

    @field_validator("trace", mode="before")
    @classmethod
    def _read_switch(cls, trace: object) -> object:
        return ({} if trace else None) if isinstance(trace, bool) else trace
