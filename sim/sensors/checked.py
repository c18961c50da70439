"""The one door to a fleet's model."""

from collections.abc import Iterable, Mapping
from typing import Any

from models.arrays import Floats, Ints
from sim.sensors import contract
from sim.sensors.fleet_model import FleetModel, HubModel, Replies, Samples
from sim.sensors.mail import Mail
from sim.sensors.role_models import RoleModels
from sim.sensors.separate import SeparateModels
from sim.settings.plugins import as_numbers, broken


class CheckedModel:
    """Before a sensor's model is touched, it answers the queries that have reached it. What it returns is checked."""

    def __init__(self, model: FleetModel, mail: Mail) -> None:
        self.model, self._mail = model, mail
        self._count, self._outputs = len(mail.plan.nodes), mail.plan.outputs
        self._reply_sizes: dict[int, int] = {}
        main = model.models[0] if isinstance(model, RoleModels) else model
        self.hub = main if isinstance(main, HubModel) else None
        mail.answer = self._answer

    def predict(self, sensors: Ints, inputs: Floats) -> Floats:
        """For each row of scaled inputs, the prediction of the sensor named for it."""
        if self._mail.queries:
            self._touch(set(sensors.tolist()))
        predicted = self.model.predict(sensors.copy(), inputs.copy())
        return contract.predictions(self.model.predict, predicted, len(sensors), self._outputs)

    def predict_shared(self, sensors: Ints, inputs: Floats) -> Floats:
        """Each of these sensors' predictions for all the rows of scaled inputs, by sensor, row and output."""
        self._touch(sensors.tolist())
        return contract.shared_predictions(self.model, sensors, inputs, self._outputs)

    def query(self, sensors: Ints, samples: Samples) -> None:
        """Start these sensors' round, and send their queries."""
        self._touch(sensors.tolist())
        for sensor, query in contract.queries(self.model, sensors, samples):
            size = contract.count(self.model.reply_size, self.model.reply_size(sensor))
            query.flags.writeable = False
            self._reply_sizes[sensor] = self._outputs if size is None else size
            self._mail.ask(sensor, query, self._reply_sizes[sensor])

    def update(self, sensors: Ints, samples: Samples, replies: Replies) -> None:
        """End these sensors' round."""
        self._touch(sensors.tolist())
        self.model.update(sensors.copy(), samples, replies)

    def receive(self, sensor: int, sender: int, payload: Any) -> None:
        """Hand over a message."""
        if sensor in self._mail.queries:
            self._mail.answer_queries(sensor)
        self.model.receive(sensor, sender, payload)

    def orders(self) -> Floats:
        """Each model's order, or NaN."""
        self._touch(list(self._mail.queries))
        return contract.sizes(self.model.orders, self._count)

    def squared_norms(self) -> Floats:
        """Each model's squared Hilbert norm, or NaN."""
        self._touch(list(self._mail.queries))
        return contract.sizes(self.model.squared_norms, self._count)

    def updates(self) -> int | None:
        """How many samples have been learned from, if the model counts them itself."""
        return contract.count(self.model.updates, self.model.updates())

    def saved_form(self) -> Any:
        """How to predict from a saved state, as plain data."""
        return contract.plain(self.model.saved_form)

    def state(self, sensor: int, saved: bool = False) -> dict[str, Floats]:
        """A copy of the arrays that describe a sensor's function: those to send, or those to save."""
        self._touch([sensor])
        method = self.model.saved_state if saved else self.model.state
        return contract.arrays(method, method(sensor))

    def adopt(self, sensor: int, state: Mapping[str, Floats]) -> None:
        """Replace a sensor's function by the one that `state` describes."""
        self._touch([sensor])
        self.model.adopt(sensor, state)

    def _touch(self, sensors: Iterable[int]) -> None:
        for sensor in sorted(self._mail.queries.keys() & sensors) if self._mail.queries else ():
            self._mail.answer_queries(sensor)

    def _answer(self, sensor: int, asker: int, query: Floats) -> Floats:
        model = self.model.of(sensor) if isinstance(self.model, RoleModels) else self.model
        method = model.of(sensor).answer if isinstance(model, SeparateModels) else model.answer
        reply = as_numbers(method, model.answer(sensor, asker, query)).ravel()
        if len(reply) != (size := self._reply_sizes[asker]):
            raise broken(method, f"gave {len(reply)} numbers, and the asker's reply_size is {size}")
        return reply
