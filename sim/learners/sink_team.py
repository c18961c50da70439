"""How the recorder sees a fleet in which only one sensor learns."""

from collections.abc import Mapping

import numpy as np

from models.arrays import Floats, Ints
from sim.network.transport import Message
from sim.sensors.model_team import ModelTeam
from sim.sensors.plan import FleetPlan
from sim.world.world import World


class SinkTeam(ModelTeam):
    """Counts a sample as learned from once it reaches the sink. With `single`, the sink's model stands for all."""

    def __init__(self, plan: FleetPlan, world: World, sink: int, single: bool) -> None:
        super().__init__(plan, world)
        self._sink = sink
        self._scored = np.full(len(self.up), sink) if single else np.arange(len(self.up))

    def update(self, sensor: int, now: int) -> None:
        self._rounds[sensor] = None

    def predict(self, sensors: Ints, inputs: Floats) -> Floats:
        return super().predict(self._scored[sensors], inputs)

    def orders(self) -> Floats:
        return super().orders()[self._scored]

    def squared_norms(self) -> Floats:
        return super().squared_norms()[self._scored]

    def saved_state(self, sensor: int) -> Mapping[str, Floats]:
        return self.state(self._scored[sensor])

    def _receive(self, sensor: int, message: Message) -> None:
        super()._receive(sensor, message)
        self.tally.updates[sensor] += sensor == self._sink
