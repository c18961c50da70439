"""All that a `FleetModel` may know of its sensors, and their way to talk."""

from copy import deepcopy
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from models.arrays import Ints
from sim.clock import seconds
from sim.sensors.mail import Mail, Packets
from sim.sensors.sensor import Sensor


class Fleet:
    """What `Learner.create_fleet_model` is given.

    `names` has each of the `count` sensors' names by index. `inputs` and `outputs` are the lengths of x and y.
    `problem` has the `kernel`, `loss`, `regularization` and `squared_proximity`, and for each directed edge its
    `owner`, `neighbour` and `tolerance`.
    """

    def __init__(self, mail: Mail) -> None:
        plan, self._mail = mail.plan, mail
        self.names, self.count = tuple(plan.stations.sites.names), len(plan.nodes)
        self._width: int | None = None
        self.inputs, self.outputs, self.problem = plan.inputs, plan.outputs, deepcopy(plan.problem)

    @cached_property
    def sensors(self) -> tuple[Sensor, ...]:
        """Each sensor by index, with its own draws and its ways to send."""
        return tuple(Sensor(self._mail, self.names, index) for index in range(self.count))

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

    def share(self, sensors: ArrayLike, payloads: ArrayLike) -> None:
        """Send a copy of each sensor's row of numbers to each of its neighbours, as a packet for each.

        Nothing is called when they arrive: `collect` them. All rows that are ever shared have one length.
        """
        senders, rows = self._indices(sensors), np.array(payloads, dtype=float)
        if rows.ndim != 2 or len(rows) != len(senders):
            raise ValueError(f"share() needs a row for each of {len(senders)} sensors, and got the shape {rows.shape}")
        if self._width not in (None, rows.shape[1]):
            raise ValueError(f"share() got rows of {rows.shape[1]} numbers, and earlier of {self._width}")
        self._width = rows.shape[1]
        self._mail.share(senders, rows)

    def collect(self, sensors: ArrayLike) -> Packets:
        """For each of these sensors, the last row to arrive from each neighbour since it last collected."""
        packets = self._mail.collect(self._indices(sensors))
        return packets if len(packets.senders) else packets._replace(payloads=np.zeros((0, self._width or 0)))

    def _indices(self, sensors: ArrayLike) -> Ints:
        indices = np.ravel(sensors)
        if indices.size and (indices.dtype.kind not in "iu" or indices.min() < 0 or indices.max() >= self.count):
            raise ValueError(f"sensors go by index, from 0 to {self.count - 1}")
        return indices.astype(np.int64, copy=False)
