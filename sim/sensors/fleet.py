"""All that a `FleetModel` may know of its sensors, and their ways to act."""

from collections.abc import Callable
from copy import deepcopy
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from models.arrays import Bools, Floats, Ints
from models.indices import all_below, are_rising
from sim.clock import seconds
from sim.sensors.equipment import Equipment
from sim.sensors.fleet_model import Samples
from sim.sensors.learner_plan import format_of
from sim.sensors.mail import Gathered, Packets
from sim.sensors.payloads import is_numeric
from sim.sensors.sensor import Sensor, whole
from sim.settings.errors import InputError


class Fleet:
    """What `Learner.create_fleet_model` is given.

    `names` has each of the `count` sensors' names by index. `inputs` and `outputs` are the lengths of x and y.
    `problem` is a copy, with the `kernel`, `loss`, `regularization` and `squared_proximity`; each sensor's number of
    neighbours in `degrees`; and for each directed edge its `owner`, `neighbour` and `tolerance`.
    """

    def __init__(self, equipment: Equipment) -> None:
        plan, self._equipment, self._mail = equipment.plan, equipment, equipment.mail
        self.names, self.count = tuple(plan.stations.sites.names), len(plan.nodes)
        self.inputs, self.outputs, self.problem = plan.inputs, plan.outputs, deepcopy(plan.problem)

    @cached_property
    def sensors(self) -> tuple[Sensor, ...]:
        """Each sensor by index, with its own draws and its ways to send."""
        return tuple(Sensor(self._equipment, self.names, index) for index in range(self.count))

    @property
    def time(self) -> float:
        """Simulated seconds since the start."""
        return seconds(self._mail.now)

    def rounds(self, sensors: ArrayLike) -> Ints:
        """The number of each of these sensors' latest round, from 0."""
        stream = self._mail.plan.stream
        return np.maximum(0, (self._mail.now - stream.phases[self._indices(sensors)]) // stream.period)

    def shared_random(self) -> np.random.Generator:
        """A fresh generator of draws that every sensor knows, as a seed agreed beforehand would give."""
        return self._mail.world.randomness.generator("learners' shared seed")

    def row_counts(self, sensors: ArrayLike) -> Ints:
        """How many rows each of these sensors holds."""
        return self._equipment.rows.counts[self._indices(sensors)]

    def batches(self, sensors: ArrayLike, size: int | None) -> Samples:
        """For each sensor, so many of its rows, drawn with replacement. The arrays go by sensor and then row.

        With None, each has all its rows. Those that have fewer are padded, with weights that keep a mean right.
        """
        wanted = None if size is None else whole("size", size)
        return self._equipment.rows.batches(self._indices(sensors), wanted, self._mail.now)

    def compute(self, sensors: ArrayLike, action: Callable[[Ints], object], steps: int = 1) -> None:
        """As `Sensor.compute`. `action` is called with the sensors that finish at one time."""
        if not callable(action):
            raise ValueError("compute() takes the sensors, a function to call with them, and then a number of steps")
        indices = self._indices(sensors)
        if not are_rising(indices) and len(np.unique(indices)) < len(indices):
            raise ValueError("compute() takes each sensor once")
        if len(indices):
            self._equipment.timers.compute(indices, whole("steps", steps), action)

    def busy(self, sensors: ArrayLike) -> Bools:
        """Whether each is computing."""
        return self._equipment.timers.busy[self._indices(sensors)] > 0

    def as_sent(self, sensors: ArrayLike, values: ArrayLike) -> Floats:
        """As `Sensor.as_sent`, with a row for each sensor."""
        return self._equipment.as_sent(self._indices(sensors), np.asarray(values, dtype=float))

    def share(self, sensors: ArrayLike, payloads: ArrayLike, *, packed: bool = False, only_out: bool = False) -> None:
        """Send a copy of each sensor's row of numbers to each of its neighbours, as a packet for each.

        Nothing is called when they arrive: `collect` them. All rows that are ever shared have one length. Rows that are
        `packed` keep their type, which may be structured, and cost its bytes. With `only_out`, a link that leads only
        inwards is not tried. To send several arrays, join them into one.
        """
        senders, rows = self._indices(sensors), np.asarray(payloads, dtype=None if packed else float)
        if not is_numeric(rows.dtype, structured=True):
            raise ValueError(f"share() needs numbers, and got the type {rows.dtype}")
        if rows.ndim != (1 if rows.dtype.names else 2) or len(rows) != len(senders):
            raise ValueError(f"share() needs a row for each of {len(senders)} sensors, and got the shape {rows.shape}")
        if (earlier := self._equipment.row_format) is None:
            earlier = self._equipment.row_format = rows[:0].copy()
        if (earlier.dtype, earlier.shape[1:]) != (rows.dtype, rows.shape[1:]):
            complaint = f"share() got rows of {format_of(rows)}, and earlier of {format_of(earlier)}"
            if len(self._mail.plan.settings.learners) > 1:
                message = f"The learners of all roles must share rows of one format: {complaint}."
                raise InputError(message, (*self._mail.plan.key, "roles"))
            raise ValueError(complaint)
        if len(senders):
            self._mail.share(senders, rows, only_out)

    def collect(self, sensors: ArrayLike) -> Packets:
        """For each of these sensors, the last row to arrive from each neighbour since it last collected.

        It gives `receivers`, `senders` and `payloads`. A crash that loses state loses the rows not yet collected.
        """
        receivers, senders, _, rows, table = self.gather(sensors)
        return Packets(receivers, senders, table[rows])

    def gather(self, sensors: ArrayLike) -> Gathered:
        """As `collect`, with no copy for each packet: its payload is `table[rows]`, until the next `share`.

        It gives `receivers`, `senders`, `edges` (which index the problem's), `rows` and `table`.
        """
        return self._mail.gather(self._indices(sensors))

    def _indices(self, sensors: ArrayLike) -> Ints:
        indices = np.asarray(sensors).ravel()
        if (indices.size and indices.dtype.kind not in "iu") or not all_below(
            indices := indices.astype(np.int64), self.count
        ):
            raise ValueError(f"sensors go by index, from 0 to {self.count - 1}")
        return indices
