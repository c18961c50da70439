"""What every process of one run shares: the clock, the network, and word of what happens to its own node."""

from collections.abc import Callable, Mapping, Sequence

from models.arrays import Ints
from models.channel.steps import NEVER
from sim.clock import Clock, Phase, Process
from sim.network.medium.hindsight import Hindsight
from sim.network.medium.state import COMPUTING, SENSING
from sim.network.tracing import Chosen
from sim.network.transport import Transport
from sim.world.lives import Outage
from sim.world.timetable import Timetable

Watcher = Callable[[bool], None]


class World:
    """Its processes carry out the timetable. All that it shows of outages is the present and the past.

    `downtime` and `absences` hold each node's [start, end] so far, with an end of NEVER while it lasts, and `flat` does
    so for empty batteries. `diverged` gives the ticks at which nodes stop for good because their models diverged.
    """

    def __init__(
        self,
        timetable: Timetable,
        interval: int,
        diverged: Mapping[int, int] | None = None,
        hindsight: Hindsight = (),
        traced: Chosen | None = None,
    ) -> None:
        self.wiring, lives, self.diverged = timetable.wiring, timetable.lives, diverged or {}
        self.randomness, self.end, self.medium = self.wiring.layout.randomness, self.wiring.layout.end, timetable.medium
        self.instruments = timetable.instruments()  # for the stream of samples
        self.clock = Clock()
        self.up = [True] * len(self.wiring.names)
        self.downtime: dict[int, list[list[int]]] = {}
        self.absences: dict[int, list[list[int]]] = {}
        self.flat: dict[int, list[list[int]]] = {}
        self._watchers: dict[int, list[tuple[Watcher, Watcher]]] = {}
        self._reasons = [0] * len(self.up)  # to be down: a fault, an empty battery, or both
        self._fetches: set[int] = set()  # the nodes that are to fetch a model when they next start

        self.clock.start(self._link_faults(timetable.cuts.changes()))
        stops = {}
        for node in sorted(lives.struck().union(self.diverged)):
            final = [Outage(self.diverged[node], NEVER, lose_state=True)] if node in self.diverged else []
            if outages := lives.outages(node, *final):
                stops[node] = [tick for outage in outages for tick in (outage.start, outage.end) if tick != NEVER]
                self.clock.start(self._node_faults(node, outages))
                self.clock.start(self._membership(node, lives.absences(node)))
        shared, self.stepped = (self.clock, timetable.cuts, stops, interval, traced), None
        if self.medium.stepped:
            from sim.network.medium.transport import SteppedTransport

            self.stepped = SteppedTransport(*shared, self.medium, self._battery_changed, hindsight)
        self.transport = self.stepped or Transport(*shared)

    def watch(self, node: int, stopped: Watcher, started: Watcher) -> None:
        """Call `stopped(lose_state)` as `node` goes down, and `started(fetch_model)` as it comes back.

        `stopped(True)` is also called if a node that is down already loses its state.
        """
        self._watchers.setdefault(node, []).append((stopped, started))

    def belongs(self, node: int, since: int) -> bool:
        """Whether a node has been a member from the tick `since` until now."""
        return node not in self.absences or self.absences[node][-1][1] <= since

    def sense(self, nodes: Ints) -> None:
        """Those of these nodes that run pay for a sample."""
        if self.stepped and self.medium.work_costs:
            self.stepped.spend(nodes, SENSING)

    def compute(self, nodes: Ints | Sequence[int]) -> None:
        """Those of these nodes that run pay for an update, a request or a training."""
        if self.stepped and self.medium.work_costs:
            self.stepped.spend(nodes, COMPUTING)

    def _link_faults(self, changes: list[int]) -> Process:
        for tick in changes:
            yield self.clock.at(tick, Phase.FAULT)
            self.transport.forget_routes()

    def _node_faults(self, node: int, outages: list[Outage]) -> Process:
        for outage in outages:
            yield self.clock.at(outage.start, Phase.FAULT)
            self._hold(node, outage.lose_state)
            yield self.clock.at(outage.end, Phase.FAULT)
            self._release(node, outage.fetch_model)

    def _membership(self, node: int, absences: list[Outage]) -> Process:
        for absence in absences:
            yield self.clock.at(absence.start, Phase.FAULT)
            self.absences.setdefault(node, []).append(span := [absence.start, NEVER])
            yield self.clock.at(absence.end, Phase.FAULT)
            span[1] = absence.end

    def _battery_changed(self, node: int, empty: bool) -> None:
        if empty:
            self.flat.setdefault(node, []).append([self.clock.now, NEVER])
            self._hold(node, self.medium.batteries[node].lose_state)
        else:
            self.flat[node][-1][1] = self.clock.now
            self._release(node, False)

    def _hold(self, node: int, lose_state: bool) -> None:
        self._reasons[node] += 1
        was_up, self.up[node] = self.up[node], False
        self.transport.switch(node, False)
        if was_up:
            self.downtime.setdefault(node, []).append([self.clock.now, NEVER])
        for stopped, _ in self._watchers.get(node, []) if was_up or lose_state else ():
            stopped(lose_state)

    def _release(self, node: int, fetch_model: bool) -> None:
        self._reasons[node] -= 1
        self.up[node] = not self._reasons[node]
        self.transport.switch(node, self.up[node])
        if fetch_model:
            self._fetches.add(node)
        if self.up[node]:
            self.downtime[node][-1][1], fetch_model = self.clock.now, node in self._fetches
            self._fetches.discard(node)
            for _, started in self._watchers.get(node, []):
                started(fetch_model)
