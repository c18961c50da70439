"""The baseline that averages models among neighbours."""

from typing import ClassVar

import numpy as np

from models.arrays import Floats, Ints
from models.kernel.features import count_features, metropolis_means
from models.kernel.problem import Problem
from sim.learners.features import FeatureLearner, FeatureModels
from sim.sensors.fleet import Fleet
from sim.sensors.fleet_model import FleetModel, Replies, Samples
from sim.sensors.learner import Talk
from sim.settings.units import Count


class Gossip(FeatureLearner):
    """Each sensor averages its model with those that its neighbours broadcast, then steps on its own sample.

    A packet on each directed link carries all the weights, and the degree. A sensor mixes with those that it has heard
    since its last update, and a neighbour weighs 1 / (1 + the larger of the two degrees). A silent neighbour's share
    stays with the sensor itself, so silence does not shrink a model. If one direction of a link loses more than the
    other, the better-heard end counts for more.
    """

    kind: ClassVar[str] = "gossip"
    _heeds: ClassVar[tuple[str, ...]] = ("sends",)
    share_every: Count = 1
    """Broadcast only in every so many rounds."""

    def create_fleet_model(self, fleet: Fleet) -> FleetModel:
        return GossipModels(fleet, self)

    def _talk(self, problem: Problem, inputs: int, outputs: int) -> Talk | None:
        return Talk(self._row_format(problem, inputs, outputs).shape[1], every=self.share_every)

    def _row_format(self, problem: Problem, inputs: int, outputs: int) -> Floats:
        return np.zeros((0, count_features(problem.kernel, inputs, self.features) * outputs + 1))


class GossipModels(FeatureModels):
    """A packet holds the sender's weights and then its degree. Each is used once, at the next update."""

    def __init__(self, fleet: Fleet, learner: Gossip) -> None:
        super().__init__(fleet, learner)
        self._share_every = learner.share_every
        # It collects before it shares, so another role's rows of another format must be refused from the start.
        fleet.share([], np.zeros((0, self.weights[0].size + 1)))

    def update(self, sensors: Ints, samples: Samples, replies: Replies) -> None:
        flat, degrees = self.weights.reshape(self.fleet.count, -1), self.fleet.problem.degrees[sensors]
        receivers, _, heard = self.fleet.collect(sensors)
        if len(heard):
            places = sensors.searchsorted(receivers)
            flat[sensors] = metropolis_means(flat[sensors], degrees, places, heard[:, :-1], heard[:, -1])
        self.descend(sensors, samples)
        if self._share_every == 1 or int(self.fleet.rounds(sensors)[0]) % self._share_every == 0:
            self.fleet.share(sensors, np.column_stack((self.fleet.as_sent(sensors, flat[sensors]), degrees)))
