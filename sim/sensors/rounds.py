"""A round of the sensors that sample at the same ticks, which are called a beat."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.kernel.losses import proximities
from sim.data.stream import Block
from sim.sensors.checked import CheckedModel
from sim.sensors.equipment import Equipment
from sim.sensors.fleet_model import Samples


class Tally(NamedTuple):
    """Running totals, for the recorder alone."""

    excess: Floats  # for each edge, the sum of h − γ at its owner's samples while the neighbour was running
    samples: Ints  # how many terms that sum has
    counts: Ints  # of UPDATES, of EXCHANGES whose deadline has passed, and of those COMPLETED with a reply


UPDATES, EXCHANGES, COMPLETED = range(3)
OVERFLOW = 1e100  # a model that predicts this anywhere has diverged


class Roll(NamedTuple):
    """What a fleet's process keeps for its rounds."""

    up: Bools
    in_round: Bools  # whether a sensor has run since its round began
    tally: Tally
    block: Block  # round k has the column k modulo the block's length
    runaway: float  # a model that predicts more than this has diverged


class Runaway(Exception):
    """The models of the sensors in `args` have diverged."""


class Rounds(ABC):
    """Steps a fleet's model, and keeps the tally. Both steps may raise `Runaway`."""

    roll: Roll

    def feed(self, roll: Roll) -> None:
        """Go on with the next block of samples."""
        self.roll = roll

    @abstractmethod
    def sample(self, beat: Ints, round: int, now: int) -> None:
        """Start a round for those of the beat that are running."""

    @abstractmethod
    def finish(self, beat: Ints, now: int) -> None:
        """End it, at its deadline."""


class PythonRounds(Rounds):
    """The rounds of any `FleetModel`."""

    def __init__(self, model: CheckedModel, equipment: Equipment) -> None:
        self._model, self._mail, self._problem = model, equipment.mail, equipment.plan.problem
        self._rows = equipment.rows
        self._open: dict[int, tuple[Ints, Samples]] = {}  # by the beat's first sensor

    def sample(self, beat: Ints, round: int, now: int) -> None:
        roll, (inputs, targets, weights) = self.roll, self.roll.block
        column = round % weights.shape[1]
        inputs, targets, weights = inputs[:, column], targets[:, column], weights[:, column]
        sensors = beat[roll.up[beat] & ~np.isnan(weights[beat])]
        if len(sensors):
            samples = Samples(inputs[sensors], targets[sensors], weights[sensors])
            self._observe(sensors, samples.x)
            self._rows.note(sensors, samples)
            self._open[beat[0]], roll.in_round[sensors] = (sensors, samples), True
            self._model.query(sensors, samples)

    def finish(self, beat: Ints, now: int) -> None:
        self._mail.deadlines[beat] = now + self._mail.plan.stream.period
        if beat[0] not in self._open:
            return
        (sensors, samples), counts, replies = self._open.pop(beat[0]), self.roll.tally.counts, {}
        if not (stayed := self.roll.in_round[sensors]).all():
            sensors, samples = sensors[stayed], Samples._make(values[stayed] for values in samples)
        for sensor in sensors.tolist() if self._mail.awaits_replies else ():
            if (heard := self._mail.replies(sensor)) is not None:
                replies[sensor] = heard
                counts[EXCHANGES] += self._problem.degrees[sensor]
                counts[COMPLETED] += len(heard)
        if len(sensors):
            self._model.update(sensors, samples, replies)
            counts[UPDATES] += len(sensors)

    def _observe(self, sensors: Ints, inputs: Floats) -> None:
        """The recorder's look at the constraints, and for divergence, just before these sensors take their samples."""
        problem, tally, count = self._problem, self.roll.tally, len(sensors)
        if not self._mail.plan.settings.measure_constraints:
            if not (sizes := np.abs(self._model.predict(sensors, inputs))).max() <= self.roll.runaway:
                raise Runaway(*sensors[~(sizes <= self.roll.runaway).all(axis=1)].tolist())
            return
        edges, places = problem.edges_of(sensors)
        running = self.roll.up[problem.neighbour[edges]]
        edges, places = edges[running], places[running]
        models = np.concatenate((sensors, problem.neighbour[edges]))
        values = self._model.predict(models, np.concatenate((inputs, inputs[places])))
        sizes = np.abs(values).max(axis=1)
        if not sizes.max() <= self.roll.runaway:
            # At another's sample, a sound model may be far off. It must still give a number.
            bounds = np.where(np.arange(len(sizes)) < count, self.roll.runaway, OVERFLOW)
            if (wild := np.unique(models[~(sizes <= bounds)])).size:
                raise Runaway(*wild.tolist())
        distances = proximities(problem.squared_proximity, values[places], values[count:])
        tally.excess[edges] += distances - problem.tolerance[edges]
        tally.samples[edges] += 1
