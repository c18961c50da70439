"""The baseline that averages models at a server."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import model_validator

from models.arrays import Floats, Ints
from models.kernel.features import count_features
from models.kernel.problem import Problem
from sim.learners.algorithm import Algorithm
from sim.learners.dsgd import Averaging
from sim.learners.features import FeatureLearner, FeatureModels
from sim.learners.federated import FederatedModels
from sim.learners.hub import choose_hub
from sim.learners.parametric import ParametricModel
from sim.sensors.fleet import Fleet
from sim.sensors.fleet_model import FleetModel, HubModel, Replies, Samples
from sim.sensors.learner import Calibration, Talk
from sim.sensors.problem import KernelKind
from sim.settings.base import Name, wrong
from sim.settings.kinds import AnyKind
from sim.settings.units import Count
from sim.settings.warning import warn

_FOR_BOTH = {"step", "schedule", "model"}


class FedAvg(Averaging, FeatureLearner):
    """Federated averaging: sensors learn alone for some time, and then a server averages their models.

    Packets go hop by hop. With no `model`, they carry all the weights, and two more numbers going up. The server
    averages once all models of an epoch have come, or else at its next update. A silent sensor's last model stays in
    the average for `remember` epochs, so that distant sensors count as much as near ones. A sensor that has missed
    averages uploads one epoch's worth of its progress, so that it does not count for more. One that has lost its state
    is left out until it has received an average. While the server is down, all learn alone.

    With a `model`, it follows McMahan et al. 2017, with all clients, weighted by their rows.
    """

    kind: ClassVar[str] = "fedavg"
    model: Annotated[ParametricModel, AnyKind()] | None = None  # type: ignore[assignment]
    """What is trained, on mini-batches. By default, weights on the kernel's features, on one sample in each round."""
    server: Name | None = None
    """The sensor that averages. By default, the one with the fewest hops to the others."""
    server_learns: bool = True
    """With a `model`: whether the server is a client too. If not, it only averages, and its rows go unused."""
    local_rounds: Count = 5
    """With no `model`: the rounds from one average to the next."""
    remember: Count = 10
    """With no `model`: in how many averages an upload counts if no newer one arrives. With 1, badly linked sensors
    count for less."""

    @model_validator(mode="after")
    def _keys_fit_the_model(self) -> Self:
        idle = (
            ("features", "local_rounds", "remember")
            if self.model
            else {"server_learns", *Averaging.model_fields} - _FOR_BOTH
        )
        for key in sorted(idle):
            if getattr(self, key) != FedAvg.model_fields[key].default:
                cure = "Remove it; `local_steps` sets the steps between averages" if self.model else "Give it a `model`"
                raise wrong(key, f"fedavg has no use for this with{'' if self.model else 'out'} a model. {cure}.")
        return self

    @property
    def has_constraints(self) -> bool:  # type: ignore[override]
        """Weights on features are a baseline for the constrained problem, and are measured against it."""
        return self.model is None

    def create_fleet_model(self, fleet: Fleet) -> FleetModel:
        if self.model is None:
            return FedAvgModels(fleet, self)
        return FederatedModels(fleet, self, fleet.names.index(str(self.server)), self.server_learns)

    def with_defaults(self, calibration: Calibration) -> Self:
        server = choose_hub(calibration, self.server, "server")
        if len(calibration.names) - (not self.server_learns) < self._quorum:
            warn(f"The server will never average: {self.mixing} needs at least {self._quorum:,} clients.")
        return super().with_defaults(calibration).model_copy(update={"server": server})

    @property
    def _is_parametric(self) -> bool:
        return self.model is not None

    @property
    def _hub(self) -> str | None:
        return self.server

    def _check_size(self, kernel: KernelKind, sensors: int, inputs: int, outputs: int) -> None:
        (Algorithm if self.model else FeatureLearner)._check_size(self, kernel, sensors, inputs, outputs)

    def _talk(self, problem: Problem, inputs: int, outputs: int) -> Talk | None:
        if self.model:
            return Talk(self._numbers(inputs, outputs) + 1, self._numbers(inputs, outputs), hub=self.server)
        weights = count_features(problem.kernel, inputs, self.features) * outputs
        return Talk(weights + 2, weights, self.local_rounds, hub=self.server)


@dataclass
class _Client:
    epoch: int = 0
    uploads_since: int = 0
    average: Floats | None = None  # the last that was received
    uploaded: Floats | None = None


class FedAvgModels(FeatureModels, HubModel):
    """Each sensor uploads its weights at the end of each epoch of `local_rounds` rounds, and goes on learning.

    The server is a client too. It averages once an epoch: when all models have come, or else at its next update.
    """

    def __init__(self, fleet: Fleet, learner: FedAvg) -> None:
        super().__init__(fleet, learner)
        self._learner, self._server = learner, fleet.sensors[fleet.names.index(str(learner.server))]
        self._clients = [_Client() for _ in range(fleet.count)]
        self.hub, self.hub_role = self._server.index, "server"
        self._forget_uploads()

    def update(self, sensors: Ints, samples: Samples, replies: Replies) -> None:
        round, length = self.fleet.sensors[sensors[0]].round, self._learner.local_rounds
        if self._server.index in sensors:
            self._average(round // length)
        self.descend(sensors, samples)
        for sensor in sensors.tolist():
            if (epoch := (round + 1) // length) > self._clients[sensor].epoch:
                self._upload(sensor, epoch)

    def receive(self, sensor: int, sender: int, payload: Any) -> None:
        if sensor != self._server.index:
            self._take_average(sensor, payload)
            return
        _, epoch, _ = payload
        # A server with no samples of its own has no updates, and learns from uploads that an epoch is over.
        self._average(epoch - 1)
        self._uploads[sender] = payload
        if epoch > self._averaged:
            self._arrived.add(sender)
        if len(self._arrived) == self.fleet.count:
            self._average(epoch)

    def reset(self, sensor: int) -> None:
        super().reset(sensor)
        self._clients[sensor] = _Client()
        if sensor == self._server.index:
            self._forget_uploads()

    def _forget_uploads(self) -> None:
        self._uploads: dict[int, tuple[Floats, int, int]] = {}
        self._arrived: set[int] = set()
        self._averaged = self._server.round // self._learner.local_rounds

    def _upload(self, sensor: int, epoch: int) -> None:
        client, weights = self._clients[sensor], self.weights[sensor].copy()
        client.epoch, client.uploaded, client.uploads_since = epoch, weights, client.uploads_since + 1
        if client.average is not None:
            # One epoch's progress, however many averages were missed, or badly linked sensors would count for more.
            weights = client.average + (weights - client.average) / client.uploads_since
        weights = self.fleet.sensors[sensor].as_sent(weights)
        self.fleet.sensors[sensor].send(self._server.index, (weights, epoch, int(client.average is not None)))

    def _take_average(self, sensor: int, average: Floats) -> None:
        client = self._clients[sensor]
        # What was learned since the upload is not in the average, and is kept.
        self.weights[sensor] = average + (0.0 if client.uploaded is None else self.weights[sensor] - client.uploaded)
        client.uploaded, client.average, client.uploads_since = average, average, 0

    def _average(self, epoch: int) -> None:
        if epoch <= self._averaged:
            return
        self._averaged, self._arrived = epoch, set()
        recent = [upload for upload in self._uploads.values() if upload[1] > epoch - self._learner.remember]
        # A sensor that has just lost its state would drag the average towards zero.
        if informed := [upload for upload in recent if upload[2]] or recent:
            mean = np.mean([weights for weights, _, _ in informed], axis=0)
            self._take_average(self._server.index, mean)
            mean = self._server.as_sent(mean)
            for client in range(self.fleet.count):
                if client != self._server.index:
                    self._server.send(client, mean)
