"""What every process of one run shares: the clock, the network and the fault timeline."""

from collections.abc import Callable, Generator

import simpy

from sim.clock import Clock, Phase
from sim.network.transport import Transport
from sim.world.timetable import Outage, Timetable

Watcher = Callable[[Outage], None]


class World:
    """Faults take effect through its process, which tells each agent when its own node stops and starts."""

    def __init__(self, timetable: Timetable, interval: int) -> None:
        self.timetable, self.wiring = timetable, timetable.wiring
        self.randomness, self.end = self.wiring.layout.randomness, self.wiring.layout.end
        self.clock = Clock()
        self.transport = Transport(self.clock, self.wiring, timetable, interval)
        self.up = [True] * len(self.wiring.names)
        self._watchers: dict[int, list[tuple[Watcher, Watcher]]] = {}
        self.clock.env.process(self._link_faults())
        for node in range(len(self.up)):
            if outages := timetable.outages(node):
                self.clock.env.process(self._node_faults(node, outages))

    def watch(self, node: int, stopped: Watcher, started: Watcher) -> None:
        """Have these called, in the fault phase, when `node` goes down and when it comes back."""
        self._watchers.setdefault(node, []).append((stopped, started))

    def _link_faults(self) -> Generator[simpy.Event, None, None]:
        for tick in self.timetable.link_changes():
            yield self.clock.at(tick, Phase.FAULT)
            self.transport.forget_routes()

    def _node_faults(self, node: int, outages: list[Outage]) -> Generator[simpy.Event, None, None]:
        for outage in outages:
            for tick, up in ((outage.start, False), (outage.end, True)):
                yield self.clock.at(tick, Phase.FAULT)
                self.up[node] = up
                self.transport.forget_routes()
                for watchers in self._watchers.get(node, []):
                    watchers[up](outage)
