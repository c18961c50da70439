"""The baselines that seek one common model, by averaging weights on shared features: gossip and FedAvg."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field

from models.arrays import Floats
from models.kernel.features import count_features, draw_features, metropolis_mean
from sim.learners.gradient import GradientLearner
from sim.learners.hub import choose_hub
from sim.sensors.learner import Model, Sample
from sim.settings import limits
from sim.settings.base import Name
from sim.settings.errors import InputError
from sim.settings.units import Count

if TYPE_CHECKING:
    from sim.sensors.plan import FleetPlan
    from sim.sensors.sensor import Sensor
    from sim.sensors.team import Team
    from sim.world.world import World


class AveragingLearner(GradientLearner):
    """The base of learners whose models are weights on features that all sensors share."""

    features: Annotated[Count, Field(le=limits.FEATURES)] = 100
    """How many random Fourier features, rounded up to an even number. A polynomial kernel uses its own instead."""

    def _fitted(self, plan: "FleetPlan") -> Self:
        if (count := count_features(plan.problem.kernel, plan.inputs, self.features)) > limits.FEATURES:
            message = f"This polynomial kernel has {count:,} features, past the limit of {limits.FEATURES:,}."
            raise InputError(f"{message} Lower its degree.")
        return super()._fitted(plan)

    def _team(self, plan: "FleetPlan", world: "World") -> "Team":
        from sim.learners.feature_team import FeatureTeam

        return FeatureTeam(plan, world)


class Gossip(AveragingLearner):
    """Each sensor averages its model with those that its neighbours broadcast, then steps on its own sample."""

    kind: ClassVar[str] = "gossip"
    share_every: Count = 1
    """Broadcast only in every so many rounds."""

    def create(self, sensor: "Sensor") -> Model:
        return GossipModel(sensor, self)


class FedAvg(AveragingLearner):
    """Federated averaging: sensors learn alone for some rounds, and then a server averages their models."""

    kind: ClassVar[str] = "fedavg"
    server: Name | None = None
    """The sensor that averages. By default, the one with the fewest hops to the others."""
    local_rounds: Count = 5
    """The rounds from one average to the next."""
    remember: Count = 10
    """In how many averages a model counts if no newer one arrives. With 1, badly linked sensors count for less."""

    def create(self, sensor: "Sensor") -> Model:
        return (FedAvgServer if sensor.name == self.server else FedAvgClient)(sensor, self)

    def _fitted(self, plan: "FleetPlan") -> Self:
        return super()._fitted(plan).model_copy(update={"server": choose_hub(plan, self.server, "server")})


class FeatureModel(Model):
    """Weights on the shared features. The features cost no packet, since their seed is agreed beforehand."""

    def __init__(self, sensor: "Sensor", learner: AveragingLearner) -> None:
        self.sensor, self.step_after, self.updates = sensor, learner.step_after, 0
        self.features = draw_features(sensor.kernel, sensor.inputs, learner.features, sensor.shared_random())
        self.weights = np.zeros((len(self.features), sensor.outputs))

    def predict(self, inputs: Floats) -> Floats:
        return self.features(inputs) @ self.weights

    def descend(self, sample: Sample) -> None:
        """Take one gradient step."""
        step, features = self.step_after(self.updates), self.features(sample.x)
        gradient = self.sensor.loss.gradient(features @ self.weights, sample.y, sample.weight)
        self.weights = self.weights * (1 - step * self.sensor.regularization) - features[:, None] * (step * gradient)
        self.updates += 1

    def order(self) -> int:
        return len(self.weights)

    def squared_norm(self) -> float:
        return float(np.square(self.weights).sum())

    def state(self) -> Mapping[str, Floats]:
        return {"weights": self.weights}

    def adopt(self, state: Mapping[str, Floats]) -> None:
        self.weights = state["weights"]

    def _form(self) -> dict[str, Any]:
        return {"kind": type(self.features).__name__.lower(), "arrays": asdict(self.features)}


class GossipModel(FeatureModel):
    """A packet holds the sender's weights and then its degree. Each is used once, at the next update."""

    def __init__(self, sensor: "Sensor", learner: Gossip) -> None:
        super().__init__(sensor, learner)
        self.share_every = learner.share_every
        self.heard: dict[int, Floats] = {}

    def receive(self, sender: int, payload: Floats) -> None:
        self.heard[sender] = payload

    def update(self, sample: Sample, replies: Mapping[int, Floats]) -> None:
        degree = len(self.sensor.neighbours)
        if self.heard:
            packets, self.heard = np.array(list(self.heard.values())), {}
            mixed = metropolis_mean(self.weights.ravel(), degree, packets[:, :-1], packets[:, -1])
            self.weights = mixed.reshape(self.weights.shape)
        self.descend(sample)
        if self.share_every == 1 or self.sensor.round % self.share_every == 0:
            self.sensor.broadcast(np.concatenate((self.weights.ravel(), (degree,))))


class FedAvgClient(FeatureModel):
    """Uploads its weights at the end of each epoch of `local_rounds` rounds, and goes on learning meanwhile."""

    def __init__(self, sensor: "Sensor", learner: FedAvg) -> None:
        super().__init__(sensor, learner)
        self.learner, self.server = learner, sensor.names.index(str(learner.server))
        self.epoch, self.uploads_since = 0, 0
        self.average: Floats | None = None  # the last that was received
        self.uploaded: Floats | None = None

    def update(self, sample: Sample, replies: Mapping[int, Floats]) -> None:
        self.descend(sample)
        if (epoch := (self.sensor.round + 1) // self.learner.local_rounds) > self.epoch:
            self.epoch, self.uploaded, self.uploads_since = epoch, self.weights, self.uploads_since + 1
            weights = self.weights
            if self.average is not None:
                # One epoch's progress, however many averages were missed, or badly linked sensors would count for more.
                weights = self.average + (weights - self.average) / self.uploads_since
            self.sensor.send(self.server, (weights, epoch, int(self.average is not None)))

    def receive(self, sender: int, payload: Any) -> None:
        # What was learned since the upload is not in the average, and is kept.
        progress = 0.0 if self.uploaded is None else self.weights - self.uploaded
        self.weights, self.uploaded = payload + progress, payload
        self.average, self.uploads_since = payload, 0


class FedAvgServer(FedAvgClient):
    """Also a client. It averages once an epoch: when all models have come, or else at its next update."""

    def __init__(self, sensor: "Sensor", learner: FedAvg) -> None:
        super().__init__(sensor, learner)
        self.uploads: dict[int, tuple[Floats, int, int]] = {}
        self.arrived: set[int] = set()
        self.averaged = sensor.round // learner.local_rounds

    def update(self, sample: Sample, replies: Mapping[int, Floats]) -> None:
        self._average(self.sensor.round // self.learner.local_rounds)
        super().update(sample, replies)

    def receive(self, sender: int, payload: Any) -> None:
        _, epoch, _ = payload
        # A server with no samples of its own has no updates, and learns from uploads that an epoch is over.
        self._average(epoch - 1)
        self.uploads[sender] = payload
        if epoch > self.averaged:
            self.arrived.add(sender)
        if len(self.arrived) == self.sensor.count:
            self._average(epoch)

    def _average(self, epoch: int) -> None:
        if epoch <= self.averaged:
            return
        self.averaged, self.arrived = epoch, set()
        recent = [upload for upload in self.uploads.values() if upload[1] > epoch - self.learner.remember]
        # A sensor that has just lost its state would drag the average towards zero.
        informed = [upload for upload in recent if upload[2]] or recent
        if not informed:
            return
        mean = np.mean([weights for weights, _, _ in informed], axis=0)
        super().receive(self.server, mean)
        for client in range(self.sensor.count):
            if client != self.server:
                self.sensor.send(client, mean)
