"""The learner of a sensor that only passes packets on."""

from typing import ClassVar

import numpy as np

from models.arrays import Floats, Ints
from sim.sensors.fleet import Fleet
from sim.sensors.fleet_model import FleetModel, Replies, Samples
from sim.sensors.learner import Learner


class Idle(Learner):
    """Learns nothing, sends nothing and predicts 0. It still relays others' packets."""

    kind: ClassVar[str] = "idle"
    has_constraints: ClassVar[bool] = False
    _heeds: ClassVar[tuple[str, ...]] = ("compute_time",)

    def create_fleet_model(self, fleet: Fleet) -> FleetModel:
        return IdleModels(fleet.outputs)


class IdleModels(FleetModel):
    """No state."""

    def __init__(self, outputs: int) -> None:
        self._outputs = outputs

    def predict(self, sensors: Ints, inputs: Floats) -> Floats:
        return np.zeros((len(sensors), self._outputs))

    def update(self, sensors: Ints, samples: Samples, replies: Replies) -> None:
        """Nothing is learned."""

    def reset(self, sensor: int) -> None:
        """Nothing is lost."""

    def updates(self) -> int:
        return 0
