"""Which learner each sensor has, and the models of several learners as one `FleetModel`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from models.arrays import Floats, Ints, rows_by_owner
from sim.sensors import contract
from sim.sensors.equipment import Equipment
from sim.sensors.fleet_model import NO_MODEL, FleetModel, Replies, Samples
from sim.settings.kinds import is_built_in
from sim.settings.warning import warn


class RoleLearners:
    """The fleet's own learner, and then those of its roles. `which` gives each sensor's place among them."""

    def __init__(self, equipment: Equipment) -> None:
        self._equipment, plan = equipment, equipment.plan
        self.learners, self.which = [plan.settings.learner], np.zeros(len(plan.nodes), dtype=np.int64)
        for name, role in plan.settings.roles.items():
            if role.learner and len(members := plan.cast.members[name]):
                self.which[members] = len(self.learners)
                self.learners.append(role.learner)
        self.works = ~np.array([learner._is_idle for learner in self.learners])[self.which]
        kinds = list(map(type, self.learners))
        self._understands = [[own is other or not is_built_in(own) for other in kinds] for own in kinds]

    def understands(self, sensor: int, sender: int) -> bool:
        """A built-in learner reads only the messages of its own kind."""
        return bool(self._understands[self.which.item(sensor)][self.which.item(sender)])

    def warn_of_unheeded_settings(self) -> None:
        """At the end: name what a user's learner never asked about, for any sensor that it was meant for."""
        cast, equipment = self._equipment.plan.cast, self._equipment
        theirs = np.array([not is_built_in(type(learner)) for learner in self.learners])[self.which]
        slow, lying = (cast.compute_time + cast.compute_jitter > 0) & theirs, equipment.lies & theirs
        if slow.any() and not equipment.timers.computes[slow].any():
            warn("The time for computing had no effect: the learner never called compute().")
        if lying.any() and not equipment.could_lie[lying].any():
            warn("No wrong model was sent, though a role `sends` one: the learner never called as_sent().")


class RoleModels(FleetModel):
    """`which` gives each sensor's place among the `models`. Each of those is called for its own sensors alone."""

    def __init__(self, models: Sequence[FleetModel], which: Ints, outputs: int) -> None:
        self.models, self.which, self._outputs = models, which, outputs
        self._updates = np.zeros(len(models), dtype=np.int64)

    def of(self, sensor: int) -> FleetModel:
        """A sensor's own model."""
        return self.models[int(self.which[sensor])]

    def predict(self, sensors: Ints, inputs: Floats) -> Floats:
        values = np.zeros((len(sensors), self._outputs))
        for model, rows in self._split(sensors):
            predicted = model.predict(sensors[rows], inputs[rows])
            values[rows] = contract.predictions(model.predict, predicted, len(rows), self._outputs)
        return values

    def predict_shared(self, sensors: Ints, inputs: Floats) -> Floats:
        values = np.zeros((len(sensors), len(inputs), self._outputs))
        for model, rows in self._split(sensors):
            values[rows] = contract.shared_predictions(model, sensors[rows], inputs, self._outputs)
        return values

    def query(self, sensors: Ints, samples: Samples) -> list[Floats | None]:
        asked: dict[int, Floats] = {}
        for model, rows in self._split(sensors):
            asked.update(contract.queries(model, sensors[rows], Samples._make(values[rows] for values in samples)))
        return [asked.get(sensor) for sensor in sensors.tolist()]

    def reply_size(self, sensor: int) -> int | None:
        return self.of(sensor).reply_size(sensor)

    def answer(self, sensor: int, neighbour: int, query: Floats) -> Any:
        return self.of(sensor).answer(sensor, neighbour, query)

    def update(self, sensors: Ints, samples: Samples, replies: Replies) -> None:
        self._updates += np.bincount(self.which[sensors], minlength=len(self.models))
        for model, rows in self._split(sensors):
            own = {sensor: replies[sensor] for sensor in sensors[rows].tolist() if sensor in replies}
            model.update(sensors[rows], Samples._make(values[rows] for values in samples), own)

    def receive(self, sensor: int, sender: int, payload: Any) -> None:
        self.of(sensor).receive(sensor, sender, payload)

    def reset(self, sensor: int) -> None:
        self.of(sensor).reset(sensor)

    def start(self, sensor: int) -> None:
        self.of(sensor).start(sensor)

    def orders(self) -> Floats:
        return self._each([contract.sizes(model.orders, len(self.which)) for model in self.models])

    def squared_norms(self) -> Floats:
        return self._each([contract.sizes(model.squared_norms, len(self.which)) for model in self.models])

    def updates(self) -> int:
        counts = (contract.count(model.updates, model.updates()) for model in self.models)
        return sum(int(calls) if own is None else own for own, calls in zip(counts, self._updates, strict=True))

    def state(self, sensor: int) -> Mapping[str, Any]:
        return self.of(sensor).state(sensor)

    def adopt(self, sensor: int, state: Mapping[str, Floats]) -> None:
        self.of(sensor).adopt(sensor, state)

    def saved_state(self, sensor: int) -> Mapping[str, Any]:
        return self.of(sensor).saved_state(sensor)

    def saved_form(self) -> Mapping[str, Any] | None:
        forms = [contract.plain(model.saved_form) for model in self.models]
        forms = [form for form in forms if form != NO_MODEL] or forms
        return forms[0] if all(form == forms[0] for form in forms) else None

    def _review(self, sensors: Ints, inputs: Floats) -> None:
        for model, rows in self._split(sensors):
            model._review(sensors[rows], inputs)

    def _vectors(self, sensors: Ints) -> Floats | None:
        main = self.models[0]._vectors(sensors[:0])
        parts = [model._vectors(sensors[rows]) for model, rows in self._split(sensors)]
        alike = [part for part in parts if part is not None and main is not None and part.shape[1] == main.shape[1]]
        return np.concatenate(alike) if alike else main

    def _split(self, sensors: Ints) -> Iterator[tuple[FleetModel, Ints]]:
        return ((self.models[place], rows) for place, rows in rows_by_owner(self.which[sensors]))

    def _each(self, values: list[Floats]) -> Floats:
        return np.asarray(np.array(values)[self.which, np.arange(len(self.which))])
