"""Faults of a sensor's instrument. They change what it learns from, never what it is scored against."""

from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from models.arrays import Floats
from sim.settings.errors import InputError
from sim.settings.units import Interval, Number
from sim.world.faults.base import NodeFault

if TYPE_CHECKING:
    from sim.world.timetable import Timetable


class ReadingFault(NodeFault):
    """The base of faults that distort a sensor's readings of the target."""

    holds: ClassVar[bool] = False  # whether it replaces the readings, and does not add to them

    def distort(self, readings: Floats, elapsed: Floats, last_good: Callable[[], Floats]) -> Floats:
        """What the sensor reads in place of `readings`, taken `elapsed` seconds into the fault."""
        raise NotImplementedError

    def needs_numbers(self) -> bool:
        """Whether this fault has no meaning for labels."""
        return True

    def schedule(self, timetable: "Timetable") -> None:
        for number in self.struck(timetable):
            node = timetable.wiring.layout.nodes[number]
            if node.role != "sensor":
                raise InputError(f"'{node.name}' is a {node.role}, and only a sensor takes readings.")
            if self.needs_numbers() and number in timetable.wiring.layout.label_readers:
                raise InputError(f"'{node.name}' reads labels, which can stick but cannot take a number.")
            timetable.distort(number, self)


class Instrument(NamedTuple):
    """A sensor's faults of reading, and the spans of ticks in which it is down and reads nothing."""

    faults: list[ReadingFault]
    down: list[tuple[int, int]]


class Stuck(ReadingFault):
    """A sensor reports the same reading over and over.

    It learns from the wrong readings, and is scored on the true ones. This overrules any `sensor_drift`.
    """

    kind: ClassVar[str] = "stuck"
    holds: ClassVar[bool] = True
    value: Number | None = None
    """That reading, in the target's units. By default, the last one before the fault, with any drift up to then."""

    def needs_numbers(self) -> bool:
        return self.value is not None

    def distort(self, readings: Floats, elapsed: Floats, last_good: Callable[[], Floats]) -> Floats:
        return np.broadcast_to(last_good() if self.value is None else self.value, readings.shape)


class SensorDrift(ReadingFault):
    """A sensor's readings gain a bias that grows steadily. It is recalibrated at `until`.

    It learns from the wrong readings, and is scored on the true ones. Drifts add up.
    """

    kind: ClassVar[str] = "sensor_drift"
    by: Number
    """How much the bias grows in the time `per`, in the target's units."""
    per: Interval = 1.0
    """See `by`."""

    def distort(self, readings: Floats, elapsed: Floats, last_good: Callable[[], Floats]) -> Floats:
        return readings + (self.by / self.per * elapsed)[:, None]
