"""The learner of a sensor that only passes packets on."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from models.arrays import Floats, Ints
from sim.sensors.fleet import Fleet
from sim.sensors.fleet_model import NO_MODEL, FleetModel, Replies, Samples
from sim.sensors.learner import Learner


class Idle(Learner):
    """Takes no sample, sends nothing and predicts 0. It still relays packets that go hop by hop."""

    kind: ClassVar[str] = "idle"
    has_constraints: ClassVar[bool] = False
    _heeds: ClassVar[tuple[str, ...]] = ("compute_time",)
    _is_idle: ClassVar[bool] = True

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

    def saved_form(self) -> Mapping[str, Any]:
        return NO_MODEL
