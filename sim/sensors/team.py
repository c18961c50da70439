"""What a fleet's processes need of its models, however those are stored."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Ints
from sim.data.stream import Samples
from sim.sensors.plan import FleetPlan
from sim.world.world import World

# A model has diverged once it predicts this many times the largest target so far, or such a score for a label.
_RUNAWAY, _RUNAWAY_SCORE = 50.0, 1e4


class Tally(NamedTuple):
    """Running totals, for the recorder alone."""

    excess: Floats  # for each edge, the sum of h − γ at its owner's samples while the neighbour was running
    samples: Ints  # how many terms that sum has
    updates: Ints  # for each sensor, as are the next two
    exchanges: Ints  # the queries whose deadline has passed
    completed: Ints  # those among them that had their reply


class Runaway(Exception):
    """A sensor's model has diverged."""


class Team(ABC):
    """The models of all a fleet's sensors. `now` is always the clock's tick."""

    def __init__(self, plan: FleetPlan, world: World) -> None:
        self.plan, self.world, self.transport = plan, world, world.transport
        problem, nodes = plan.problem, np.array(plan.nodes)
        self.links = world.wiring.links_between(nodes[problem.owner], nodes[problem.neighbour])
        self.up = np.ones(len(nodes), dtype=bool)
        counters = (np.zeros(size, dtype=np.int64) for size in (len(self.links), *[len(nodes)] * 3))
        self.tally = Tally(np.zeros(len(self.links)), *counters)
        largest = float(np.abs(plan.train.targets).max() * max(1, np.abs(plan.train.weights).max()))
        self.runaway = _RUNAWAY_SCORE if plan.stations.classifies else _RUNAWAY * (largest or 1.0)

    def expect(self, samples: Samples) -> None:
        """Feed a block, allowing for readings that drift or a fault has taken beyond the training rows."""
        self.runaway = max(self.runaway, _RUNAWAY * float(np.abs(samples.targets).max()))
        self.feed(samples)

    @abstractmethod
    def feed(self, samples: Samples) -> None:
        """Take the next block of samples. All blocks have one shape."""

    @abstractmethod
    def sample(self, sensor: int, round: int, now: int) -> None:
        """Start a round. Its sample is in the last block fed, at `round` modulo the block's length."""

    @abstractmethod
    def update(self, sensor: int, now: int) -> None:
        """End the round at its deadline. Raises `Runaway` if the model has diverged."""

    @abstractmethod
    def stop(self, sensor: int, lose_state: bool) -> None:
        """The sensor goes down, and abandons its round."""

    @abstractmethod
    def predict(self, sensors: Ints, inputs: Floats) -> Floats:
        """For each row of scaled inputs, the prediction of the sensor named for it."""

    @abstractmethod
    def orders(self) -> Floats:
        """Each model's order, or NaN."""

    @abstractmethod
    def squared_norms(self) -> Floats:
        """Each model's squared Hilbert norm, or NaN."""

    @abstractmethod
    def state(self, sensor: int) -> Mapping[str, Floats]:
        """A copy of the arrays that describe a sensor's function."""

    @abstractmethod
    def adopt(self, sensor: int, state: Mapping[str, Floats]) -> None:
        """Replace a sensor's function by the one that `state` describes."""
