"""The life of a sensor: its rounds, its crashes, and fetching a model when it returns."""

from collections.abc import Generator
from functools import partial

import numpy as np
import simpy

from sim.clock import PHASES, Phase, seconds
from sim.network.transport import Message
from sim.sensors.plan import FleetPlan
from sim.sensors.team import Runaway
from sim.settings.errors import Diverged
from sim.world.timetable import Outage
from sim.world.world import World

_SAMPLES_A_BLOCK = 200_000
_ROUNDS_A_BLOCK = 512
_FETCH_ATTEMPTS = 8


class Fleet:
    """A SimPy process for each sensor, around one team of models."""

    def __init__(self, plan: FleetPlan, world: World) -> None:
        self.plan, self.world = plan, world
        self.team = plan.settings.learner._team(plan, world)
        self._lives = [0] * len(plan.nodes)  # counts stops and starts, so it is even while a sensor runs
        self._fetching: set[int] = set()
        self._fed = 0
        self._block = min(_ROUNDS_A_BLOCK, _SAMPLES_A_BLOCK // len(plan.nodes) + 1, world.end // plan.stream.period + 1)
        faults = world.timetable.reading_faults
        self._faults = {sensor: faults[node] for sensor, node in enumerate(plan.nodes) if node in faults}
        for sensor, node in enumerate(plan.nodes):
            world.watch(node, partial(self._stop, sensor), partial(self._start, sensor))
            world.transport.listen(node, "model?", partial(self._give_model, sensor))
            world.transport.listen(node, "model", partial(self._take_model, sensor))
            world.clock.env.process(self._rounds(sensor))

    def diverged(self, sensor: int) -> Diverged:
        """The error that stops the run."""
        learner, key = self.plan.settings.learner, ".".join(map(str, self.plan.key))
        step = getattr(learner, "step", None)
        cures = [f"a smaller {key}.learner.step" + (f" than {step:g}, such as {step / 5:.2g}" if step else "")]
        if self.plan.problem.squared_proximity:
            cures.append(f"{key}.problem.proximity: absolute")
        if hasattr(learner, "dual_regularization"):
            cures += [f"a larger {key}.learner.dual_regularization", f"a larger {key}.problem.tolerance"]
        if learner.kind_name == "conservative":
            cures.append(f"{key}.learner.kind: two_sided, if neighbours sample different inputs")
        now = self.world.clock.now
        return Diverged(
            f"Sensor '{self.plan.stations.sites.names[sensor]}' diverged at {seconds(now):g} s, in round "
            f"{now // self.plan.stream.period + 1}: its predictions ran far past any target. Try {'; or '.join(cures)}."
        )

    def _rounds(self, sensor: int) -> Generator[simpy.Event, None, None]:
        timeout, team, lives = self.world.clock.env.timeout, self.team, self._lives
        phase, period, deadline = (int(self.plan.stream.phases[sensor]), self.plan.stream.period, self.plan.deadline)
        to_deadline = deadline * PHASES + Phase.DEADLINE - Phase.ACTION
        to_sample = period * PHASES - to_deadline
        yield self.world.clock.at(phase, Phase.ACTION)
        try:
            for round, now in enumerate(range(phase, self.world.end, period)):
                if round == self._fed:
                    team.expect(self.plan.stream.block(round, self._block, self._faults))
                    self._fed += self._block
                life = lives[sensor]
                running = life % 2 == 0
                if running:
                    team.sample(sensor, round, now)
                # A sensor that is down keeps time too, so that sensors in step always act in the order of their index.
                yield timeout(to_deadline)
                if running and lives[sensor] == life:
                    team.update(sensor, now + deadline)
                yield timeout(to_sample)
        except Runaway:
            raise self.diverged(sensor) from None

    def _stop(self, sensor: int, outage: Outage) -> None:
        self._lives[sensor] += 1
        self._fetching.discard(sensor)
        self.team.up[sensor] = False
        self.team.stop(sensor, outage.lose_state)

    def _start(self, sensor: int, outage: Outage) -> None:
        self._lives[sensor] += 1
        self.team.up[sensor] = True
        if outage.fetch_model:
            self._fetching.add(sensor)
            self.world.clock.env.process(self._fetch(sensor, self._lives[sensor]))

    def _fetch(self, sensor: int, life: int) -> Generator[simpy.Event, None, None]:
        """Ask one neighbour a period, nearest first, until a model has come or the attempts are used up."""
        clock, wiring = self.world.clock, self.world.wiring
        links = self.team.links[self.plan.problem.edges(sensor)]
        links = links[np.argsort(wiring.lengths(clock.now // wiring.tracks.step, links), kind="stable")]
        for attempt in range(_FETCH_ATTEMPTS if len(links) else 0):
            yield clock.at(clock.now + (self.plan.stream.period if attempt else 0), Phase.RECOVERY)
            if sensor not in self._fetching or self._lives[sensor] != life:
                return
            self.world.transport.broadcast(self.plan.nodes[sensor], links[[attempt % len(links)]], "model?", None, 0)

    def _give_model(self, sensor: int, request: Message) -> None:
        if sensor not in self._fetching:
            state = self.team.state(sensor)
            numbers = sum(values.size for values in state.values())
            self.world.transport.send(request.destination, request.source, "model", state, numbers, since=request.sent)

    def _take_model(self, sensor: int, reply: Message) -> None:
        if sensor in self._fetching:
            self._fetching.discard(sensor)
            self.team.adopt(sensor, reply.payload)
