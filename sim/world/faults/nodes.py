"""Faults of nodes: crashes, churn, and coming and going."""

from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np

from sim.clock import TICKS_PER_SECOND, seconds
from sim.settings.errors import InputError
from sim.settings.units import Interval
from sim.world.faults.base import NodeFault

if TYPE_CHECKING:
    from sim.network.layout import Layout
    from sim.world.timetable import Timetable


class Stoppage(NodeFault):
    """The base of faults that stop a node and may start it again."""

    state: Literal["kept", "lost"] = "kept"
    """Whether the node still has its model and its duals when it starts again. With `lost`, its step schedule starts
    afresh too.
    """
    fetch_model: bool = False
    """Whether a sensor that starts again asks a neighbour for a copy of its model. It asks its nearest, and then
    another each period, eight times at most. It learns meanwhile, and takes the first model that arrives, whole, in one
    packet.
    """


class Crash(Stoppage):
    """Stops nodes at `at`, and restarts them at `until`."""

    kind: ClassVar[str] = "crash"

    def schedule(self, timetable: "Timetable") -> None:
        for node in self.struck(timetable):
            timetable.stop(node, *self.span, lose_state=self.state == "lost", fetch_model=self.fetch_model)


class Leave(Stoppage):
    """Nodes leave, and return at `until` or at a later `join`. Unlike a crash, this ends a party's membership."""

    kind: ClassVar[str] = "leave"

    def schedule(self, timetable: "Timetable") -> None:
        for node in self.struck(timetable):
            timetable.leave(node, *self.span, lose_state=self.state == "lost", fetch_model=self.fetch_model)


class Join(NodeFault):
    """Nodes join, and leave again at `until`. They are away from the start, or since they last left."""

    kind: ClassVar[str] = "join"
    fetch_model: bool = False
    """Whether a sensor that joins asks a neighbour for a copy of its model."""

    def schedule(self, timetable: "Timetable") -> None:
        for node in self.struck(timetable):
            timetable.join(node, *self.span, fetch_model=self.fetch_model)


class Churn(Stoppage):
    """Nodes crash and restart at random, from the steady state. By default: all sensors and parties. Each node does so
    independently.
    """

    kind: ClassVar[str] = "churn"
    mean_up: Interval
    """The mean of the exponential time for which a node runs."""
    mean_down: Interval
    """The mean of the exponential time for which it is down."""

    def schedule(self, timetable: "Timetable") -> None:
        layout = timetable.wiring.layout
        nodes = self._chosen(layout)
        start, end = self.span
        horizon, cycle = min(end, layout.end), self.mean_up + self.mean_down
        timetable.cuts.reserve(len(nodes) * self._changes_each(layout))
        for node in nodes:
            draws = layout.randomness.generator("churn", layout.nodes[node].name, self.at, self.mean_up, self.mean_down)
            now, down = start, draws.random() < self.mean_down / cycle
            while now < horizon:
                spell = draws.exponential(self.mean_down if down else self.mean_up) * TICKS_PER_SECOND
                later = min(now + int(np.ceil(spell)), horizon)
                if down:
                    timetable.stop(node, now, later, lose_state=self.state == "lost", fetch_model=self.fetch_model)
                now, down = later, not down

    def _foreseen_changes(self, layout: "Layout") -> float:
        try:
            return len(self._chosen(layout)) * self._changes_each(layout)
        except InputError:  # it may name a relay, which the topology has yet to add
            return 0

    def _chosen(self, layout: "Layout") -> list[int]:
        if self.named:
            return layout.select(self.named)
        return [number for number, node in enumerate(layout.nodes) if node.role in ("sensor", "party")]

    def _changes_each(self, layout: "Layout") -> float:
        start, end = self.span
        return 2 * seconds(max(0, min(end, layout.end) - start)) / (self.mean_up + self.mean_down)
