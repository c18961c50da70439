"""All that the engine keeps for a fleet's models, behind `Fleet` and `Sensor`."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.arrays import Bools, Floats, Ints
from sim.sensors.live_mail import LiveMail
from sim.sensors.local_rows import LocalRows
from sim.sensors.mail import Mail
from sim.sensors.plan import FleetPlan
from sim.sensors.timers import Timers
from sim.world.world import World


class Equipment:
    """`could_lie` marks the sensors whose learners have asked what they would send."""

    def __init__(self, plan: FleetPlan, world: World) -> None:
        self.plan, self.world = plan, world
        self.mail = LiveMail(plan, world, world.stepped) if world.stepped else Mail(plan, world)
        self.rows, self.timers = LocalRows(plan, world), Timers(self.mail)
        self.could_lie = np.zeros(len(plan.nodes), dtype=bool)
        self.row_format: NDArray[Any] | None = None  # that of all rows that are shared, as an array with none

    def as_sent(self, sensors: Ints, values: Floats) -> Floats:
        """The numbers that these sensors send for their models, a row each. With no liar, `values` itself."""
        if not self.plan.cast.liars:
            return values
        self.could_lie[sensors], values = True, values.copy()
        for place in np.flatnonzero(self.lies[sensors]).tolist():
            sensor = sensors.item(place)
            random = self.world.randomness.generator("falsehood", self.plan.stations.sites.names[sensor], self.mail.now)
            values[place] = self.plan.cast.liars[sensor].instead_of(values[place], random)
        return values

    def stop(self, sensor: int, lose_state: bool) -> None:
        """A sensor goes down."""
        self.mail.stop(sensor, lose_state)
        self.timers.stop(sensor, lose_state)
        if lose_state:
            self.rows.forget(sensor)

    @cached_property
    def lies(self) -> Bools:
        """Whether each sensor has a role that sends a wrong model."""
        return np.isin(np.arange(len(self.plan.nodes)), list(self.plan.cast.liars))
