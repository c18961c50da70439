"""The baseline that gathers all samples in one place."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from models.arrays import Floats
from models.kernel import defaults
from models.kernel.expansion import Expansion
from sim.learners.hub import choose_hub
from sim.learners.primal_dual import KernelLearner
from sim.sensors.learner import EXPANSION, Model, Sample
from sim.settings.base import Name
from sim.settings.units import Count

if TYPE_CHECKING:
    from sim.sensors.plan import FleetPlan
    from sim.sensors.sensor import Sensor
    from sim.sensors.team import Team
    from sim.world.world import World


class Central(KernelLearner):
    """The paper's single function: every sample is sent, hop by hop, to a sink that learns from all that arrive."""

    kind: ClassVar[str] = "central"
    sink: Name | None = None
    """The sensor that learns. By default, the one with the fewest hops to the others."""
    return_every: Count | None = None
    """Send the function back to each sensor in every so many rounds, and score each on the last copy that it got.
    By default nothing is sent back, and all are scored on the sink's own function."""

    def create(self, sensor: "Sensor") -> Model:
        return CentralModel(sensor, self)

    def _default_step(self, plan: "FleetPlan") -> float:
        return defaults.choose_step(plan.stations.classifies, len(plan.nodes) - 1)

    def _fitted(self, plan: "FleetPlan") -> Self:
        return super()._fitted(plan).model_copy(update={"sink": choose_hub(plan, self.sink, "sink")})

    def _team(self, plan: "FleetPlan", world: "World") -> "Team":
        from sim.learners.sink_team import SinkTeam

        return SinkTeam(plan, world, plan.stations.sites.names.index(str(self.sink)), self.return_every is None)


class CentralModel(Model):
    """At the sink, the function. Elsewhere, the last copy of it."""

    def __init__(self, sensor: "Sensor", learner: Central) -> None:
        self.sensor, self.learner, self.sink = sensor, learner, sensor.names.index(str(learner.sink))
        self.function, self.updates, self.returned = Expansion(sensor.kernel, sensor.inputs, sensor.outputs), 0, 0

    def predict(self, inputs: Floats) -> Floats:
        return self.function.predict(inputs)

    def query(self, sample: Sample) -> None:
        # Sent as it is taken, so that it has until the deadline to arrive, as a query has.
        self.sensor.send(self.sink, np.concatenate((sample.x, sample.y, (sample.weight,))))

    def update(self, sample: Sample, replies: Mapping[int, Floats]) -> None:
        """The sink has learned from each sample, its own too, as it arrived."""

    def receive(self, sender: int, payload: Any) -> None:
        if self.sensor.index != self.sink:
            self.adopt(payload)
            return
        if (every := self.learner.return_every) and self.sensor.round // every > self.returned:
            self.returned, state = self.sensor.round // every, self.state()
            for other in range(self.sensor.count):
                if other != self.sink:
                    self.sensor.send(other, state)
        sensor, numbers, step = self.sensor, payload.copy(), self.learner.step_after(self.updates)
        x, y, weight = numbers[: sensor.inputs], numbers[sensor.inputs : -1], numbers[-1]
        gradient = sensor.loss.gradient(self.function.predict(x)[0], y, weight)
        if abs(gradient).max() < 1e100:  # past this the recorder reports divergence, if it stays finite until then
            budget, shrink = (self.learner.parsimony or 0) * step**2, 1 - step * sensor.regularization
            self.function.add(x, -step * gradient, budget=budget, shrink=shrink, max_order=self.learner.max_order)
        self.updates += 1

    def order(self) -> int:
        return self.function.order

    def squared_norm(self) -> float:
        return self.function.norm() ** 2

    def state(self) -> Mapping[str, Floats]:
        return {"points": self.function.points, "weights": self.function.weights}

    def adopt(self, state: Mapping[str, Floats]) -> None:
        self.function = Expansion(self.sensor.kernel, self.sensor.inputs, self.sensor.outputs)
        self.function.add(state["points"].copy(), state["weights"].copy(), budget=0)

    def _form(self) -> dict[str, Any]:
        return EXPANSION
