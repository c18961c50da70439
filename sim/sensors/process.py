"""The life of a sensor: its rounds, its crashes, and fetching a model when it returns."""

from functools import partial

import numpy as np

from models.arrays import Ints
from sim.clock import PHASES, Phase, Process
from sim.data.stream import Block
from sim.network.transport import Message
from sim.sensors import contract
from sim.sensors.checked import CheckedModel
from sim.sensors.compiled_model import CompiledModel
from sim.sensors.divergence import divergence
from sim.sensors.equipment import Equipment
from sim.sensors.fleet import Fleet
from sim.sensors.fleet_model import FleetModel
from sim.sensors.learner import Learner
from sim.sensors.mail import TOPIC
from sim.sensors.plan import FleetPlan
from sim.sensors.role_models import RoleLearners, RoleModels
from sim.sensors.rounds import PythonRounds, Roll, Rounds, Runaway, Tally
from sim.world.world import World

_SAMPLES_A_BLOCK = 200_000
_ROUNDS_A_BLOCK = 512
_FETCH_ATTEMPTS = 8
_FIRST_ROWS = 100
# A model has diverged once it predicts this many times the largest target so far, or such a score for a label.
_RUNAWAY, _RUNAWAY_SCORE = 50.0, 1e4


class FleetProcess:
    """A SimPy process for each beat: the sensors that sample at the same ticks."""

    def __init__(self, plan: FleetPlan, world: World) -> None:
        self.plan, self.world = plan, world
        self._equipment = Equipment(plan, world)
        self._mail, self._timers = self._equipment.mail, self._equipment.timers
        count, edges = len(plan.nodes), len(plan.problem.neighbour)
        self.up = np.ones(count, dtype=bool)
        self.tally = Tally(np.zeros(edges), np.zeros(edges, dtype=np.int64), np.zeros(3, dtype=np.int64))
        self._index = {node: sensor for sensor, node in enumerate(plan.nodes)}
        self._fetching: dict[int, int] = {}  # the sensors that want a model, and since when

        self.roles = roles = RoleLearners(self._equipment)
        models = [self._create(learner) for learner in roles.learners]
        self._model = model = RoleModels(models, roles.which, plan.outputs) if len(models) > 1 else models[0]
        self.model = CheckedModel(model, self._mail)
        self._rounds: Rounds = model if isinstance(model, CompiledModel) else PythonRounds(self.model, self._equipment)

        largest = float(np.abs(plan.train.targets).max() * max(1, np.abs(plan.train.weights).max()))
        runaway = _RUNAWAY_SCORE if plan.stations.classifies else _RUNAWAY * (largest or 1.0)
        if plan.settings.learner._is_parametric:  # such a model starts at random, and may be far off then
            inputs = plan.train.inputs[np.abs(plan.train.inputs).sum(axis=1).argsort()[-_FIRST_ROWS:]]
            start = contract.shared_predictions(models[0], np.zeros(1, dtype=np.int64), inputs, plan.outputs)
            runaway = max(runaway, _RUNAWAY * float(np.abs(start).max()))
        nothing = Block(np.zeros((0, 0, 0)), np.zeros((0, 0, 0)), np.zeros((0, 0)))
        self._roll = Roll(self.up, np.zeros(count, dtype=bool), self.tally, nothing, runaway)
        self._fed, self._block = (
            0,
            min(
                _ROUNDS_A_BLOCK,
                _SAMPLES_A_BLOCK // (count * (plan.inputs // 8 + 1)) + 1,
                world.end // plan.stream.period + 1,
            ),
        )
        self._feed()

        for sensor, node in enumerate(plan.nodes):
            world.watch(node, partial(self._stop, sensor), partial(self._start, sensor))
            world.transport.listen(node, TOPIC, self._receive)
            world.transport.listen(node, "model?", self._give_model)
            world.transport.listen(node, "model", self._take_model)
        world.clock.start(self._switch_on())
        by_phase = np.argsort(plan.stream.phases, kind="stable")
        for beat in np.split(by_phase, np.flatnonzero(np.diff(plan.stream.phases[by_phase])) + 1):
            world.clock.start(self._beat(beat))

    def diverged(self, *sensors: int) -> Exception:
        """What to raise when these sensors' models have diverged."""
        return divergence(self.plan, sensors, self.world.clock.now)

    def _create(self, learner: Learner) -> FleetModel:
        model = learner.create_fleet_model(Fleet(self._equipment))
        needed = () if isinstance(model, CompiledModel) else ("predict", "update", "reset")
        contract.created(learner.create_fleet_model, model, FleetModel, *needed)._check_created()
        return model

    def _feed(self) -> None:
        """Take the next block of samples, whose readings drift or a fault may have taken beyond the training rows."""
        block = self.plan.stream.block(self._fed, self._block, self._equipment.rows.instruments)
        runaway = max(self._roll.runaway, _RUNAWAY * float(np.abs(block.targets).max()))
        self._roll = self._roll._replace(block=block, runaway=runaway)
        self._rounds.feed(self._roll)
        self._fed += self._block

    def _switch_on(self) -> Process:
        yield self.world.clock.at(0, Phase.DELIVERY)
        for sensor in np.flatnonzero(self.up).tolist():
            self._model.start(sensor)

    def _beat(self, sensors: Ints) -> Process:
        timeout, rounds = self.world.clock.env.timeout, self._rounds
        phase, period, deadline = int(self.plan.stream.phases[sensors[0]]), self.plan.stream.period, self.plan.deadline
        to_deadline = deadline * PHASES + Phase.DEADLINE - Phase.ACTION
        to_sample = period * PHASES - to_deadline
        workers, pays = sensors[self.roles.works[sensors]], self.world.medium.work_costs
        nodes = np.array([self.plan.nodes[sensor] for sensor in workers.tolist()], dtype=np.int64)
        yield self.world.clock.at(phase, Phase.ACTION)
        try:
            for round, now in enumerate(range(phase, self.world.end, period)):
                if round == self._fed:
                    self._feed()
                rounds.sample(sensors, round, now)
                if pays:
                    self.world.sense(nodes)
                yield timeout(to_deadline)
                rounds.finish(sensors, now + deadline)
                if pays:
                    self.world.compute(nodes[self._roll.in_round[workers] & ~self._timers.computes[workers]])
                yield timeout(to_sample)
        except Runaway as runaway:
            raise self.diverged(*runaway.args) from None

    def _stop(self, sensor: int, lose_state: bool) -> None:
        self._fetching.pop(sensor, None)
        self.up[sensor] = self._roll.in_round[sensor] = False
        self._equipment.stop(sensor, lose_state)
        if isinstance(self._model, CompiledModel):
            self._model.stop(sensor)
        if lose_state:
            self._model.reset(sensor)

    def _start(self, sensor: int, fetch_model: bool) -> None:
        self.up[sensor] = True
        self._timers.start(sensor)
        self._model.start(sensor)
        if fetch_model:
            self._fetching[sensor] = self.world.clock.now
            self.world.clock.start(self._fetch(sensor, self.world.clock.now))

    def _fetch(self, sensor: int, since: int) -> Process:
        """Ask one neighbour a period, nearest first, until a model has come or the attempts are used up."""
        clock, wiring = self.world.clock, self.world.wiring
        links = self._mail.links[self.plan.problem.edges(sensor)]
        links = links[np.argsort(wiring.lengths(clock.now // wiring.tracks.step, links), kind="stable")]
        for attempt in range(_FETCH_ATTEMPTS if len(links) else 0):
            yield clock.at(clock.now + (self.plan.stream.period if attempt else 0), Phase.RECOVERY)
            if self._fetching.get(sensor) != since:
                return
            self.world.transport.broadcast(self.plan.nodes[sensor], links[[attempt % len(links)]], "model?", None, 0)

    def _receive(self, message: Message) -> None:
        sensor, sender = self._ends(message)
        if self.roles.understands(sensor, sender):
            self.model.receive(sensor, sender, message.payload)

    def _give_model(self, request: Message) -> None:
        sensor, asker = self._ends(request)
        if sensor not in self._fetching and self.roles.which[sensor] == self.roles.which[asker]:
            state = self.model.state(sensor)
            numbers = sum(values.size for values in state.values())
            self.world.transport.send(request.destination, request.source, "model", state, numbers, since=request.sent)

    def _take_model(self, reply: Message) -> None:
        if self._fetching.pop(sensor := self._ends(reply)[0], None) is not None:
            self.model.adopt(sensor, reply.payload)

    def _ends(self, message: Message) -> tuple[int, int]:
        """Its receiver, which has now heard of it, and its sender."""
        sensor, sender = self._index[message.destination], self._index[message.source]
        if not message.relayed:
            self._mail.neighbourhood.hear(sensor, sender, self.world.clock.now)
        return sensor, sender
