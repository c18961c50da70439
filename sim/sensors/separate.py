"""A `Model` for each sensor, as one `FleetModel`. A mistake in one is laid at the method that made it."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from models.arrays import Floats, Ints, rows_by_owner
from sim.sensors import contract
from sim.sensors.fleet_model import FleetModel, Replies, Samples
from sim.sensors.model import Model, Sample
from sim.settings.plugins import as_numbers, broken

if TYPE_CHECKING:
    from sim.sensors.fleet import Fleet
    from sim.sensors.sensor import Sensor


class SeparateModels(FleetModel):
    """A sensor's model is created when it starts without one. Until then it counts as zero everywhere."""

    def __init__(self, fleet: "Fleet", create: Callable[["Sensor"], Model]) -> None:
        self.fleet, self._create = fleet, create
        self._models: dict[int, Model] = {}
        self._fresh: dict[int, Mapping[str, Floats]] = {}  # what is saved of a sensor that ends with no model
        self._form: Mapping[str, Any] | None = None

    def of(self, sensor: int) -> Model:
        """A running sensor's own model."""
        return self._models[sensor]

    def start(self, sensor: int) -> None:
        if sensor not in self._models:
            created = self._create(self.fleet.sensors[sensor])
            self._models[sensor] = contract.created(self._create, created, Model, "predict", "update")
            self._form = self._form or contract.plain(created.saved_form)
            with suppress(Exception):  # a model need have no state before its first update
                self._fresh[sensor] = self.state(sensor)

    def reset(self, sensor: int) -> None:
        self._models.pop(sensor, None)

    def predict(self, sensors: Ints, inputs: Floats) -> Floats:
        outputs = self.fleet.outputs
        values = np.zeros((len(sensors), outputs))
        for sensor, rows in rows_by_owner(sensors):
            if (model := self._models.get(sensor)) is not None:
                values[rows] = contract.predictions(model.predict, model.predict(inputs[rows]), len(rows), outputs)
        return values

    def query(self, sensors: Ints, samples: Samples) -> list[Floats | None]:
        queries: list[Floats | None] = []
        for sensor, sample in _each(sensors, samples):
            query = self._models[sensor].query(sample)
            queries.append(None if query is None else as_numbers(self._models[sensor].query, query))
        return queries

    def reply_size(self, sensor: int) -> int | None:
        size = self._models[sensor].reply_size
        if callable(size):
            raise broken(size, "is a method, and a Model's reply_size is a number")
        return size

    def answer(self, sensor: int, neighbour: int, query: Floats) -> ArrayLike:
        return self._models[sensor].answer(neighbour, query)

    def update(self, sensors: Ints, samples: Samples, replies: Replies) -> None:
        for sensor, sample in _each(sensors, samples):
            self._models[sensor].update(sample, replies.get(sensor, {}))

    def receive(self, sensor: int, sender: int, payload: Any) -> None:
        self._models[sensor].receive(sender, payload)

    def orders(self) -> Floats:
        orders = np.full(self.fleet.count, np.nan)
        for sensor, model in self._models.items():
            orders[sensor] = contract.size(model.order)
        return orders

    def squared_norms(self) -> Floats:
        norms = np.full(self.fleet.count, 0.0 if self._models else np.nan)
        for sensor, model in self._models.items():
            norms[sensor] = contract.size(model.squared_norm)
        return norms

    def state(self, sensor: int) -> Mapping[str, Floats]:
        model = self._models.get(sensor)
        return self._fresh.get(sensor, {}) if model is None else contract.arrays(model.state, model.state())

    def adopt(self, sensor: int, state: Mapping[str, Floats]) -> None:
        self._models[sensor].adopt(state)

    def saved_form(self) -> Mapping[str, Any] | None:
        return self._form


def _each(sensors: Ints, samples: Samples) -> "zip[tuple[int, Sample]]":
    return zip(sensors.tolist(), map(Sample, samples.x, samples.y, samples.weight.tolist()), strict=True)
