"""The baseline that gathers all samples in one place."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np

from models.arrays import Floats, Ints, rows_by_owner
from models.kernel import defaults
from models.kernel.expansion import Expansion
from models.kernel.problem import Problem
from sim.learners.hub import choose_hub
from sim.learners.primal_dual import KernelLearner
from sim.sensors.fleet import Fleet
from sim.sensors.fleet_model import FleetModel, HubModel, Replies, Samples
from sim.sensors.learner import Calibration, Talk
from sim.sensors.model import EXPANSION
from sim.settings.base import Name
from sim.settings.units import Count


class Central(KernelLearner):
    """The paper's single function: every sample is sent, hop by hop, to a sink that learns from all that arrive.

    A packet carries x, y and the weight. The sink takes a KOMP step for each, and `sensors.updates` counts those alone.
    """

    kind: ClassVar[str] = "central"
    _is_compiled: ClassVar[bool] = False
    sink: Name | None = None
    """The sensor that learns. By default, the one with the fewest hops to the others."""
    return_every: Count | None = None
    """Send the dictionary and the weights back to each sensor, hop by hop, in every so many rounds, and score each on
    the last copy that it got. By default nothing is sent back, and all are scored on the sink's own function.
    """

    def create_fleet_model(self, fleet: Fleet) -> FleetModel:
        return CentralModels(fleet, self)

    @property
    def _hub(self) -> str | None:
        return self.sink

    def _talk(self, problem: Problem, inputs: int, outputs: int) -> Talk | None:
        return Talk(inputs + outputs + 1, hub=self.sink)  # the size of what comes back is not known

    def _default_step(self, calibration: Calibration) -> float:
        return defaults.choose_step(calibration.classifies, len(calibration.names) - 1)

    def with_defaults(self, calibration: Calibration) -> Self:
        sink = choose_hub(calibration, self.sink, "sink")
        return super().with_defaults(calibration).model_copy(update={"sink": sink})


class CentralModels(HubModel):
    """At the sink, the function. Elsewhere, the last copy of it. A sample counts as an update when it arrives."""

    def __init__(self, fleet: Fleet, learner: Central) -> None:
        self.fleet, self.learner, self._sink = fleet, learner, fleet.sensors[fleet.names.index(str(learner.sink))]
        self._functions = [self._zero() for _ in range(fleet.count)]
        # Whose function each sensor is scored on.
        self._scored = np.arange(fleet.count) if learner.return_every else np.full(fleet.count, self._sink.index)
        self._arrivals = self._steps = self._returned = 0
        self.hub, self.hub_role, self.holds_the_only_model = self._sink.index, "sink", not learner.return_every
        self.unheard = np.zeros(fleet.count, dtype=np.int64)

    def predict(self, sensors: Ints, inputs: Floats) -> Floats:
        values = np.empty((len(sensors), self.fleet.outputs))
        for holder, rows in rows_by_owner(self._scored[sensors]):
            values[rows] = self._functions[holder].predict(inputs[rows])
        return values

    def query(self, sensors: Ints, samples: Samples) -> None:
        # Sent as it is taken, so that it has until the deadline to arrive, as a query has.
        self.unheard[sensors] += 1
        for sensor, numbers in zip(sensors.tolist(), np.column_stack(samples), strict=True):
            self.fleet.sensors[sensor].send(self._sink.index, numbers)

    def update(self, sensors: Ints, samples: Samples, replies: Replies) -> None:
        """The sink has learned from each sample, its own too, as it arrived."""

    def receive(self, sensor: int, sender: int, payload: Any) -> None:
        if sensor != self._sink.index:
            self.adopt(sensor, payload)
            return
        sink, function, self.unheard[sender] = self._sink, self._functions[sensor], 0
        if (every := self.learner.return_every) and sink.round // every > self._returned:
            self._returned, state = sink.round // every, self.state(sensor)
            for other in range(sink.count):
                if other != sensor:
                    sink.send(other, state)
        numbers, step = payload.copy(), self.learner.step_after(self._steps)
        x, y, weight = numbers[: sink.inputs], numbers[sink.inputs : -1], numbers[-1]
        gradient = sink.loss.gradient(function.predict(x)[0], y, weight)
        if abs(gradient).max() < 1e100:  # past this the recorder reports divergence, if it stays finite until then
            budget, shrink = (self.learner.parsimony or 0) * step**2, 1 - step * sink.regularization
            function.add(x, -step * gradient, budget=budget, shrink=shrink, max_order=self.learner.max_order)
        self._steps, self._arrivals = self._steps + 1, self._arrivals + 1

    def reset(self, sensor: int) -> None:
        self._functions[sensor] = self._zero()
        if sensor == self._sink.index:
            self._steps = self._returned = 0

    def orders(self) -> Ints:
        return np.array([function.order for function in self._functions])[self._scored]

    def squared_norms(self) -> Floats:
        return np.array([function.norm() ** 2 for function in self._functions])[self._scored]

    def updates(self) -> int:
        return self._arrivals

    def state(self, sensor: int) -> Mapping[str, Floats]:
        return {"points": self._functions[sensor].points, "weights": self._functions[sensor].weights}

    def adopt(self, sensor: int, state: Mapping[str, Floats]) -> None:
        self._functions[sensor] = self._zero()
        self._functions[sensor].add(state["points"].copy(), state["weights"].copy(), budget=0)

    def saved_state(self, sensor: int) -> Mapping[str, Floats]:
        return self.state(self._scored[sensor])

    def saved_form(self) -> Mapping[str, Any]:
        return EXPANSION

    def _zero(self) -> Expansion:
        return Expansion(self.fleet.problem.kernel, self.fleet.inputs, self.fleet.outputs)
