"""The kernel learners' models, held in arrays for compiled rounds."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from models import agenda
from models.arrays import Floats, Ints
from models.compiled import box, direct
from models.kernel import bank
from models.kernel.primal_dual import Rule
from models.kernel.recurring import new_recurring
from sim.learners import kernel_mail, kernel_rounds
from sim.learners.kernel_rounds import GUARDED, RUNAWAY, Asking, Exchanges, KernelState, Turns
from sim.sensors.compiled_model import CompiledModel, Roll, Runaway
from sim.sensors.fleet import Fleet
from sim.sensors.model import EXPANSION
from sim.settings.warning import warn


class KernelModels(CompiledModel):
    """Compiled code cannot allocate, so this class grows the arrays whenever a call stops short for room.

    Each sensor asks `ask_neighbours` of its neighbours, in every `ask_every` rounds.
    """

    def __init__(self, fleet: Fleet, rule: Rule, two_sided: bool, ask_neighbours: int, ask_every: int) -> None:
        super().__init__(fleet)
        count, edges, inputs, outputs = fleet.count, len(self.graph.link), fleet.inputs, fleet.outputs
        sizes = self.packet_size(inputs + outputs + 1 if two_sided else inputs), self.packet_size(outputs)
        self._rule = rule
        self._asking = Asking(two_sided, bool(self.stepped), ask_neighbours, ask_every, self.deadline, *sizes)
        self._cargo = np.zeros(0, dtype=np.int64), np.zeros((0, inputs + outputs + 1))  # by packet: edge and body
        self._told = False
        self._bank = bank.new_bank(fleet.problem.kernel, count, inputs, outputs)
        self._staging = bank.new_staging(self._bank)
        self._recurring = new_recurring(self._bank, edges / count)
        self._inbox = agenda.new_agenda(count, inputs + outputs + 1, float)
        self._exchanges = Exchanges(
            dual=np.zeros(edges),
            answer=np.zeros((edges, outputs)),
            arrival=np.full(edges, agenda.NONE),
            heard=np.zeros(edges, dtype=bool),
        )
        self._turns = Turns(
            x=np.zeros((count, inputs)),
            y=np.zeros((count, outputs)),
            trust=np.zeros(count),
            prediction=np.zeros((count, outputs)),
            asked=np.zeros(count, dtype=np.int64),
            expects=np.zeros(count, dtype=np.int64),
            updates=np.zeros(count, dtype=np.int64),
            key=self.keys("whom to ask"),
            guarded=np.zeros(count, dtype=bool),
            need=np.zeros(1, dtype=np.int64),
        )

    def feed(self, roll: Roll) -> None:
        super().feed(roll)
        self._pack()
        beat = np.zeros(0, dtype=np.int64)
        self._take_samples = direct(kernel_rounds.take_samples, self.wires, self._box, beat, 0, 0)
        self._update = direct(kernel_rounds.update, self.wires, self._box, beat, 0)

    def sample(self, beat: Ints, round: int, now: int) -> None:
        left = beat
        while (done := self._take_samples(self.wires, self._box, left, round, now)) < len(left):
            left, needed = left[done:], int(self._turns.need[0])
            self.make_room(needed)
            self._make_inbox_room(needed)
        if self.stepped:
            self._mail(kernel_mail.waiting_edges(self._box, beat))

    def finish(self, beat: Ints, now: int) -> None:
        runaways: list[int] = []
        if self.stepped:
            self._take_mail()
        while (done := self._update(self.wires, self._box, beat, now)) < len(beat):
            beat, needed = beat[done:], int(self._turns.need[0])
            if needed == RUNAWAY:
                runaways, beat = [*runaways, int(beat[0])], beat[1:]
            elif needed == GUARDED:
                self._tell_of_the_safeguard(beat[0])
            else:
                self._bank = bank.grown(self._bank, needed)
                self._staging = bank.new_staging(self._bank)
                self._pack()
        if runaways:
            raise Runaway(*runaways)

    def stop(self, sensor: int) -> None:
        self._take_mail()
        agenda.clear(self._inbox, sensor)

    def reset(self, sensor: int) -> None:
        self._bank.order[sensor] = self._turns.updates[sensor] = self._turns.guarded[sensor] = 0
        self._recurring.summed[sensor] = 0
        self._exchanges.dual[self.fleet.problem.edges(sensor)] = 0

    def predict(self, sensors: Ints, inputs: Floats) -> Floats:
        return bank.predict(self._bank, sensors, inputs)

    def orders(self) -> Ints:
        return self._bank.order

    def squared_norms(self) -> list[float]:
        return [bank.squared_norm(self._bank, sensor) for sensor in range(self.fleet.count)]

    def state(self, sensor: int) -> Mapping[str, Floats]:
        models, order = self._bank, self._bank.order[sensor]
        return {"points": models.points[sensor, :, :order].T, "weights": models.weights[sensor, :, :order].T}

    def adopt(self, sensor: int, state: Mapping[str, Floats]) -> None:
        self._take_mail()
        order = len(state["points"])
        self._staging.points[:order], self._staging.weights[:order] = state["points"], state["weights"]
        kernel_rounds.replace_model(self._box, sensor, order, self.now)

    def saved_form(self) -> Mapping[str, Any]:
        return EXPANSION

    def _mail(self, edges: Ints) -> None:
        """A broadcast of a two-sided query holds the dual of each of its receivers."""
        asking, (edge_of, bodies) = self._asking, self._cargo
        packets = self.mail_queries(edges, (asking.query_size, 8 * asking.two_sided, asking.reply_size))
        if (last := int(packets.max(initial=-1))) >= len(edge_of):
            self._cargo = np.resize(edge_of, 2 * last + 1), np.resize(bodies, (2 * last + 1, bodies.shape[1]))
        kernel_mail.stow(self._box, edges, packets, *self._cargo)

    def _take_mail(self) -> None:
        if arrived := self.arrived_queries():
            self._make_inbox_room(len(arrived[0]))
            kernel_mail.deliver(self._box, *arrived, *self._cargo)

    def _make_inbox_room(self, needed: int) -> None:
        if self._inbox.spare[1] < needed:
            self._inbox = agenda.grown(self._inbox, needed)
            self._pack()

    def _tell_of_the_safeguard(self, sensor: int) -> None:
        if not self._told:
            warn(
                f"The duals of sensor '{self.fleet.names[sensor]}' ran away at {self.fleet.time:g} s. From then on "
                "the safeguard shortened its steps, and those of any other whose duals did, so they learn more slowly."
            )
        self._told = True

    def _pack(self) -> None:
        parts = self._bank, self._staging, self._recurring, self._exchanges, self._turns, self._inbox
        self._box = box(KernelState(self._rule, self._asking, *parts, self.graph, self.roll))
