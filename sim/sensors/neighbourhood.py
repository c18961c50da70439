"""Whom each sensor hears, and who hears it, as far as it can know. Times are ticks."""

from collections import defaultdict

import numpy as np

from models.arrays import Bools, Ints
from models.channel.steps import NEVER
from models.kernel.problem import Problem
from sim.network.wiring import Wiring


class Neighbourhood:
    """A sensor is told of its links as it is deployed. From then on it knows only when each last brought a packet.

    For each edge, `inward` and `outward` say whether its owner can ever receive and send on it, and `heard` when it
    last did receive. Links that work at the start count as heard then.
    """

    def __init__(self, problem: Problem, wiring: Wiring, links: Ints) -> None:
        self._problem = problem
        self.outward: Bools = ~wiring.missing[links]
        self.inward: Bools = ~wiring.missing[wiring.reverse[links]]
        near = ~(wiring.lengths(0, links) >= wiring.reach[links]) if np.isfinite(wiring.reach).any() else True
        self._deployed: Ints = np.where(self.inward & near, 0, -NEVER)
        self.heard = self._deployed.copy()
        self._notes: dict[int, dict[int, int]] = defaultdict(dict)  # quicker to write than `heard`; by receiver

    def edge(self, sensor: int, neighbour: int) -> int | None:
        """The edge from a sensor to another, if they are neighbours."""
        edges = self._problem.edges(sensor)
        edge = int(edges.start + self._problem.neighbour[edges].searchsorted(neighbour))
        return edge if edge < edges.stop and self._problem.neighbour[edge] == neighbour else None

    def hear(self, sensor: int, sender: int, tick: int) -> None:
        """A packet has come straight from its sender."""
        notes = self._notes[sensor]
        if tick > notes.get(sender, -1):
            notes[sender] = tick

    def forget(self, sensor: int) -> None:
        """A sensor has lost its state."""
        edges = self._brought_up_to_date(sensor)
        self.heard[edges] = self._deployed[edges]

    def senders(self, sensor: int, since: int | None) -> list[int]:
        """The neighbours that can send to a sensor, or those that it has heard since a tick."""
        edges = self._brought_up_to_date(sensor)
        return self._among(edges, self.inward[edges] if since is None else self.heard[edges] >= since)

    def receivers(self, sensor: int, since: int | None) -> list[int]:
        """Those that it can send to, less those that it could have heard since a tick, and has not."""
        edges = self._brought_up_to_date(sensor)
        silent = False if since is None else self.inward[edges] & (self.heard[edges] < since)
        return self._among(edges, self.outward[edges] & np.logical_not(silent))

    def _brought_up_to_date(self, sensor: int) -> slice:
        for sender, tick in self._notes.pop(sensor, {}).items():
            if (edge := self.edge(sensor, sender)) is not None:
                self.heard[edge] = max(self.heard[edge], tick)
        return self._problem.edges(sensor)

    def _among(self, edges: slice, chosen: Bools) -> list[int]:
        return list(self._problem.neighbour[edges][chosen].tolist())
