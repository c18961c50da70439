"""A fleet whose models are Python objects, one for each sensor: users' learners, and most baselines.

Queries need no events. Each waits in its receiver's heap, and is answered, in order of arrival, just before that
model is next touched or its asker's deadline comes.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from models.arrays import Floats, Ints
from models.channel.steps import NEVER
from models.kernel.losses import proximities
from sim.data.stream import Samples
from sim.network.transport import Message
from sim.sensors.contract import as_numbers, blame_learner, blaming, broken, checked_model, checked_predictions
from sim.sensors.learner import Model, Sample
from sim.sensors.plan import FleetPlan
from sim.sensors.sensor import Sensor
from sim.sensors.team import Runaway, Team
from sim.world.world import World


class _Round(NamedTuple):
    sample: Sample
    asked: int | None  # the tick of the queries, if there were any
    answers: dict[int, Floats]


class _Query(NamedTuple):
    arrival: int
    asked: int
    asker: int
    numbers: Floats
    answers: dict[int, Floats]


class _Beat(NamedTuple):
    """The sensors that sample at the same ticks. The recorder needs `models[k]` at the sample of `samplers[k]`."""

    sensors: Ints
    edges: Ints  # those that leave them
    models: Ints  # first the sensors, then the edges' neighbours
    samplers: Ints  # positions in `sensors`
    by_model: Ints  # the order in which each model is called only once


class ModelTeam(Team):
    """Drives a `Model` for each sensor."""

    topic = "learner"

    def __init__(self, plan: FleetPlan, world: World) -> None:
        super().__init__(plan, world)
        self.names = tuple(plan.stations.sites.names)
        self.answering: int | None = None  # while a model answers, the tick at which the query arrived
        self._beats, self._observed = self._group_by_phase(), -1
        self._sane = np.ones(len(plan.nodes), dtype=bool)
        self._index = {node: sensor for sensor, node in enumerate(plan.nodes)}
        self._rounds: list[_Round | None] = [None] * len(plan.nodes)
        self._queries: list[list[_Query]] = [[] for _ in plan.nodes]
        for sensor, node in enumerate(plan.nodes):
            self.transport.listen(node, self.topic, partial(self._receive, sensor))
        self.sensors = [Sensor(self, index) for index in range(len(plan.nodes))]
        self._models = [self._create(sensor) for sensor in range(len(plan.nodes))]

    @property
    def now(self) -> int:
        """The tick as models see it."""
        return self.world.clock.now if self.answering is None else self.answering

    def model(self, sensor: int) -> Model:
        """A sensor's model, once it has answered every query that has reached it."""
        model, queries = self._models[sensor], self._queries[sensor]
        while queries and queries[0].arrival <= self.world.clock.now:
            query = heapq.heappop(queries)
            self.answering = query.arrival
            reply = query.answers[sensor] = as_numbers(model.answer, model.answer(query.asker, query.numbers)).ravel()
            self.answering = None
            if len(reply) != (size := self._reply_size(query.asker)):
                raise broken(model.answer, f"gave {len(reply)} numbers, and the asker's reply_size is {size}")
        return model

    def feed(self, samples: Samples) -> None:
        self._samples = samples

    @blaming
    def sample(self, sensor: int, round: int, now: int) -> None:
        inputs, targets, weights = self._samples
        column = round % weights.shape[1]
        sample = Sample(inputs[sensor, column], targets[sensor, column], float(weights[sensor, column]))
        if sample.weight != sample.weight:
            return
        if self._observed != now:
            self._observed = now
            self._observe(self._beats[now % self.plan.stream.period], column)
        if not self._sane[sensor]:
            raise Runaway
        query = self.model(sensor).query(sample)
        current = self._rounds[sensor] = _Round(sample, None if query is None else now, {})
        if query is None:
            return
        numbers = as_numbers(self._models[sensor].query, query).ravel()
        numbers.flags.writeable = False
        links = self.links[self.plan.problem.edges(sensor)]
        arrivals = self.transport.ask(links, now + self.plan.deadline, len(numbers), self._reply_size(sensor))
        for neighbour, arrival in zip(self.sensors[sensor].neighbours, arrivals.tolist(), strict=True):
            if arrival != NEVER:
                heapq.heappush(self._queries[neighbour], _Query(arrival, now, sensor, numbers, current.answers))

    @blaming
    def update(self, sensor: int, now: int) -> None:
        current, self._rounds[sensor] = self._rounds[sensor], None
        if current is None:
            return
        replies = {}
        if current.asked is not None:
            heard = self.transport.answered(self.links[self.plan.problem.edges(sensor)], current.asked)
            for neighbour, in_time in zip(self.sensors[sensor].neighbours, heard.tolist(), strict=True):
                if in_time:
                    self.model(neighbour)
                    replies[neighbour] = current.answers[neighbour]
            self.tally.exchanges[sensor] += len(heard)
            self.tally.completed[sensor] += len(replies)
        self.model(sensor).update(current.sample, replies)
        self.tally.updates[sensor] += 1

    @blaming
    def stop(self, sensor: int, lose_state: bool) -> None:
        self.model(sensor)
        self._rounds[sensor] = None
        if lose_state:
            self._models[sensor] = self._create(sensor)

    @blaming
    def predict(self, sensors: Ints, inputs: Floats) -> Floats:
        values, inputs = np.empty((len(sensors), self.plan.outputs)), inputs.copy()
        starts = np.flatnonzero(np.diff(sensors, prepend=-1, append=-1)).tolist()
        for sensor, (start, stop) in zip(sensors[starts[:-1]].tolist(), pairwise(starts), strict=True):
            values[start:stop] = checked_predictions(self.model(sensor), inputs[start:stop], values.shape[1])
        return values

    @blaming
    def orders(self) -> Floats:
        return np.array([_size(self.model(sensor).order) for sensor in range(len(self.up))])

    @blaming
    def squared_norms(self) -> Floats:
        return np.array([_size(self.model(sensor).squared_norm) for sensor in range(len(self.up))])

    @blaming
    def state(self, sensor: int) -> Mapping[str, Floats]:
        model = self.model(sensor)
        if not (isinstance(state := model.state(), Mapping) and all(isinstance(name, str) for name in state)):
            raise broken(model.state, "must return a dict of arrays by name")
        return {name: as_numbers(model.state, values) for name, values in state.items()}

    def saved_state(self, sensor: int) -> Mapping[str, Floats]:
        """The state of the function on which a sensor is scored."""
        return self.state(sensor)

    def form(self) -> dict[str, Any] | None:
        """How to predict from a saved state, or None if only the learner's own code knows."""
        return self._models[0]._form()

    @blaming
    def adopt(self, sensor: int, state: Mapping[str, Floats]) -> None:
        self.model(sensor).adopt(state)

    @blaming
    def _create(self, sensor: int) -> Model:
        learner = self.plan.settings.learner
        return checked_model(learner, learner.create(self.sensors[sensor]))

    def _group_by_phase(self) -> dict[int, _Beat]:
        problem, members, beats = self.plan.problem, defaultdict(list), {}
        for sensor, phase in enumerate(self.plan.stream.phases.tolist()):
            members[phase].append(sensor)
        for phase, sensors in members.items():
            edges = np.concatenate([np.arange(*problem.first_edge[sensor : sensor + 2]) for sensor in sensors])
            models = np.r_[sensors, problem.neighbour[edges]]
            samplers = np.searchsorted(sensors, np.concatenate((sensors, problem.owner[edges])))
            beats[phase] = _Beat(np.array(sensors), edges, models, samplers, np.argsort(models, kind="stable"))
        return beats

    def _observe(self, beat: _Beat, column: int) -> None:
        """The recorder's look at the constraints, and for divergence, just before these sensors take their samples."""
        problem, (inputs, _, weights), count = self.plan.problem, self._samples, len(beat.sensors)
        sampling = self.up[beat.sensors] & ~np.isnan(weights[beat.sensors, column])
        seen, values = self.up[beat.models] & sampling[beat.samplers], np.zeros((len(beat.models), self.plan.outputs))
        needed = beat.by_model[seen[beat.by_model]]
        values[needed] = self._predict_at(beat.models[needed], beat.samplers[needed], inputs[beat.sensors, column])
        self._sane[beat.sensors] = np.abs(values[:count]).max(axis=1) <= self.runaway
        own = values[beat.samplers[count:]]
        excess = proximities(problem.squared_proximity, own, values[count:]) - problem.tolerance[beat.edges]
        self.tally.excess[beat.edges] += np.where(seen[count:], excess, 0.0)
        self.tally.samples[beat.edges] += seen[count:]

    def _predict_at(self, sensors: Ints, rows: Ints, inputs: Floats) -> Floats:
        """Each sensor's prediction at its row of `inputs`."""
        return self.predict(sensors, inputs[rows])

    def _reply_size(self, sensor: int) -> int:
        size = self._models[sensor].reply_size
        return self.plan.outputs if size is None else size

    def _receive(self, sensor: int, message: Message) -> None:
        # This runs for every packet, so it spares the calls of `blaming` and, where it can, of `model`.
        try:
            model = self.model(sensor) if self._queries[sensor] else self._models[sensor]
            model.receive(self._index[message.source], message.payload)
        except Exception as error:
            blame_learner(self, error)
            raise


def _size(method: Callable[[], float | None]) -> float:
    size = method()
    if size is not None and as_numbers(method, size).size != 1:
        raise broken(method, "must return one number, or None")
    return np.nan if size is None else float(np.ravel(size)[0])
