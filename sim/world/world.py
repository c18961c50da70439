"""What every process of one run shares: the clock, the network, and word of what happens to its own node."""

from collections.abc import Callable, Mapping

from models.channel.steps import NEVER
from sim.clock import Clock, Phase, Process
from sim.network.transport import Transport
from sim.world.lives import Outage
from sim.world.timetable import Timetable

Watcher = Callable[[bool], None]


class World:
    """Its processes carry out the timetable. All that it shows of outages is the present and the past.

    `downtime` and `absences` hold each node's [start, end] so far, with an end of NEVER while it lasts. `diverged`
    gives the ticks at which nodes stop for good because their models diverged.
    """

    def __init__(self, timetable: Timetable, interval: int, diverged: Mapping[int, int] | None = None) -> None:
        self.wiring, lives, self.diverged = timetable.wiring, timetable.lives, diverged or {}
        self.randomness, self.end = self.wiring.layout.randomness, self.wiring.layout.end
        self.instruments = timetable.instruments()  # for the stream of samples
        self.clock = Clock()
        self.up = [True] * len(self.wiring.names)
        self.downtime: dict[int, list[list[int]]] = {}
        self.absences: dict[int, list[list[int]]] = {}
        self._watchers: dict[int, list[tuple[Watcher, Watcher]]] = {}

        self.clock.start(self._link_faults(timetable.cuts.changes()))
        stops = {}
        for node in sorted(lives.struck().union(self.diverged)):
            final = [Outage(self.diverged[node], NEVER, lose_state=True)] if node in self.diverged else []
            if outages := lives.outages(node, *final):
                stops[node] = [tick for outage in outages for tick in (outage.start, outage.end) if tick != NEVER]
                self.clock.start(self._node_faults(node, outages))
                self.clock.start(self._membership(node, lives.absences(node)))
        self.transport = Transport(self.clock, timetable.cuts, stops, interval)

    def watch(self, node: int, stopped: Watcher, started: Watcher) -> None:
        """Call `stopped(lose_state)` as `node` goes down, and `started(fetch_model)` as it comes back."""
        self._watchers.setdefault(node, []).append((stopped, started))

    def belongs(self, node: int, since: int) -> bool:
        """Whether a node has been a member from the tick `since` until now."""
        return node not in self.absences or self.absences[node][-1][1] <= since

    def _link_faults(self, changes: list[int]) -> Process:
        for tick in changes:
            yield self.clock.at(tick, Phase.FAULT)
            self.transport.forget_routes()

    def _node_faults(self, node: int, outages: list[Outage]) -> Process:
        for outage in outages:
            yield self.clock.at(outage.start, Phase.FAULT)
            self.downtime.setdefault(node, []).append(span := [outage.start, NEVER])
            self._switch(node, False, outage.lose_state)
            yield self.clock.at(outage.end, Phase.FAULT)
            span[1] = outage.end
            self._switch(node, True, outage.fetch_model)

    def _membership(self, node: int, absences: list[Outage]) -> Process:
        for absence in absences:
            yield self.clock.at(absence.start, Phase.FAULT)
            self.absences.setdefault(node, []).append(span := [absence.start, NEVER])
            yield self.clock.at(absence.end, Phase.FAULT)
            span[1] = absence.end

    def _switch(self, node: int, up: bool, flag: bool) -> None:
        self.up[node] = up
        self.transport.forget_routes()
        for watchers in self._watchers.get(node, []):
            watchers[up](flag)
