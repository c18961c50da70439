"""The kernel learners' models, held in arrays for compiled rounds."""

from collections.abc import Mapping

import numpy as np

from models.arrays import Floats, Ints
from models.compiled import box, direct
from models.kernel import bank
from sim.data.stream import Samples
from sim.learners import kernel_rounds
from sim.learners.kernel_rounds import NO_ROOM, RUNAWAY, Edges, Habits, KernelState, Rounds
from sim.learners.primal_dual import KernelLearner
from sim.network import agenda
from sim.sensors.plan import FleetPlan
from sim.sensors.team import Runaway, Team
from sim.world.world import World


class KernelTeam(Team):
    """Compiled code cannot allocate, so this class grows the arrays whenever a call asks for room."""

    def __init__(self, plan: FleetPlan, world: World, learner: KernelLearner) -> None:
        super().__init__(plan, world)
        problem, size, edges, inputs, outputs = (
            plan.problem,
            len(plan.nodes),
            len(self.links),
            plan.inputs,
            plan.outputs,
        )
        habits = Habits(
            learner.asks,
            learner.two_sided,
            min(getattr(learner, "ask_neighbours", None) or size, size),
            min(getattr(learner, "ask_every", 1), world.end),
            plan.deadline,
            self.transport.size(inputs + outputs + 1 if learner.two_sided else inputs),
            self.transport.size(outputs),
            self.runaway,
        )
        models = bank.new_bank(problem.kernel, size, inputs, outputs)
        self._use(
            KernelState(
                learner.rule(plan),
                habits,
                models,
                bank.new_staging(models),
                Edges(
                    problem.first_edge,
                    problem.neighbour,
                    problem.reverse,
                    self.links,
                    problem.tolerance,
                    dual=np.zeros(edges),
                    answer=np.zeros((edges, outputs)),
                    arrival=np.full(edges, agenda.NONE),
                    heard=np.zeros(edges, dtype=bool),
                ),
                Rounds(
                    x=np.zeros((size, inputs)),
                    y=np.zeros((size, outputs)),
                    trust=np.zeros(size),
                    prediction=np.zeros((size, outputs)),
                    asked=np.zeros(size, dtype=np.int64),
                    expects=np.zeros(size, dtype=np.int64),
                    updates=np.zeros(size, dtype=np.int64),
                    key=world.randomness.keys("whom to ask", plan.stations.sites.names),
                    up=self.up,
                ),
                agenda.new_agenda(size, inputs + outputs + 1, float),
                Samples(np.zeros((0, 0, 0)), np.zeros((0, 0, 0)), np.zeros((0, 0))),
                self.tally,
            )
        )
        self._take_sample = direct(kernel_rounds.take_sample, self.transport.box, self._box, 0, 0, 0)
        self._update = direct(kernel_rounds.update, self.transport.box, self._box, 0, 0)

    def feed(self, samples: Samples) -> None:
        self._use(self.arrays._replace(samples=samples, habits=self.arrays.habits._replace(runaway=self.runaway)))

    def sample(self, sensor: int, round: int, now: int) -> None:
        while self._take_sample(self.transport.box, self._box, sensor, round, now) == NO_ROOM:
            needed = self.plan.most_neighbours
            self.transport.make_room(needed)
            if self.arrays.inbox.spare[1] < needed:
                self._use(self.arrays._replace(inbox=agenda.grown(self.arrays.inbox, needed)))

    def update(self, sensor: int, now: int) -> None:
        while result := self._update(self.transport.box, self._box, sensor, now):
            if result == RUNAWAY:
                raise Runaway
            self._grow(result)

    def stop(self, sensor: int, lose_state: bool) -> None:
        kernel_rounds.forget_inbox(self._box, sensor)
        if lose_state:
            self.arrays.bank.order[sensor] = self.arrays.rounds.updates[sensor] = 0
            self.arrays.edges.dual[self.plan.problem.edges(sensor)] = 0

    def predict(self, sensors: Ints, inputs: Floats) -> Floats:
        return bank.predict(self.arrays.bank, sensors, inputs)

    def orders(self) -> Floats:
        return self.arrays.bank.order.astype(float)

    def squared_norms(self) -> Floats:
        return np.array([bank.squared_norm(self.arrays.bank, sensor) for sensor in range(len(self.up))])

    def state(self, sensor: int) -> Mapping[str, Floats]:
        models, order = self.arrays.bank, self.arrays.bank.order[sensor]
        return {
            "points": models.points[sensor, :, :order].T.copy(),
            "weights": models.weights[sensor, :, :order].T.copy(),
        }

    def adopt(self, sensor: int, state: Mapping[str, Floats]) -> None:
        kernel_rounds.replace_model(self._box, sensor, state["points"], state["weights"], self.world.clock.now)

    def _grow(self, capacity: int) -> None:
        models = bank.grown(self.arrays.bank, capacity)
        self._use(self.arrays._replace(bank=models, staging=bank.new_staging(models)))

    def _use(self, arrays: KernelState) -> None:
        self.arrays, self._box = arrays, box(arrays)
