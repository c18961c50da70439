"""A `FleetModel` whose rounds are compiled, and what its compiled code may call.

Such a model works out its neighbours' answers as it sends the queries. Those are the values that the recorder needs
too, so it hands them to `observe`, and spares a second look. This interface is not public: it shows when a packet
will arrive, which only independent links can know ahead. On a stepped medium, queries go by `mail_queries` instead.
"""

from typing import NamedTuple

import numpy as np

from models.agenda import has_room
from models.arrays import Floats, Ints, Keys
from models.channel.link import HOT_BYTES
from models.compiled import Box, inlined
from models.kernel.losses import proximity
from models.prefetch import prefetch
from sim.network.transmission import Wires, ask, was_answered
from sim.sensors.fleet import Fleet
from sim.sensors.fleet_model import FleetModel
from sim.sensors.rounds import COMPLETED, EXCHANGES, UPDATES, Roll, Rounds, Runaway, Tally

__all__ = [
    "CompiledModel",
    "Graph",
    "Roll",
    "Runaway",
    "Wires",
    "ask",
    "can_ask",
    "count",
    "observe",
    "prefetch_reply",
    "was_answered",
]


class Graph(NamedTuple):
    """An entry for each directed edge, in the problem's order."""

    first: Ints  # for each sensor
    neighbour: Ints
    reverse: Ints
    link: Ints
    tolerance: Floats


class CompiledModel(FleetModel, Rounds):
    """Writes `sample` and `finish` in place of `query` and `update`. Times are ticks."""

    def __init__(self, fleet: Fleet) -> None:
        mail, problem = fleet._mail, fleet._mail.problem
        self.fleet, self._world, self._transport = fleet, mail.world, mail.transport
        self.graph = Graph(problem.first_edge, problem.neighbour, problem.reverse, mail.links, problem.tolerance)
        self.deadline, self.stepped = mail.plan.deadline, mail.world.stepped
        self._mailbox = self.stepped.open_mailbox() if self.stepped else 0

    @property
    def now(self) -> int:
        """The clock's tick."""
        return self._world.clock.now

    @property
    def wires(self) -> Box[Wires]:
        """What `ask` and `was_answered` need. `make_room` may replace it."""
        return self._transport.box

    def make_room(self, queries: int) -> None:
        """Ensure that so many queries can be asked."""
        self._transport.make_room(queries)

    def mail_queries(self, edges: Ints, sizes: tuple[int, int, int]) -> Ints:
        """On a stepped medium, send a query on each edge. See `SteppedTransport.mail_queries`."""
        assert self.stepped
        return self.stepped.mail_queries(self.graph.link[edges], self.now + self.deadline, sizes, self._mailbox)

    def arrived_queries(self) -> tuple[Ints, Ints, Ints] | None:
        """The numbers of those that have arrived since the last call, when they were sent, and when they came."""
        if not (self.stepped and self.stepped.has_mail(self._mailbox)):
            return None
        packets, records = self.stepped.take_mail(self._mailbox)
        return packets, records["handed"].copy(), records["done"].copy()

    def packet_size(self, numbers: int) -> int:
        """The bytes in a packet that holds so many numbers."""
        return self._transport.size(numbers)

    def keys(self, purpose: str) -> Keys:
        """A key for each sensor's draws."""
        return self._world.randomness.keys(purpose, list(self.fleet.names))

    def stop(self, sensor: int) -> None:
        """A sensor goes down, with or without its state."""


@inlined
def can_ask(wires: Wires, queries: int) -> bool:
    """Whether there is room for so many queries."""
    return has_room(wires.replies, queries)


@inlined
def prefetch_reply(wires: Wires, number: int) -> None:
    """Start to load what the reply to a query on this link will need."""
    prefetch(wires.links, wires.links[number].reverse, HOT_BYTES)


@inlined
def observe(tally: Tally, edge: int, squared: bool, own: Floats, other: Floats, tolerance: float) -> None:
    """Show the recorder both ends' predictions at the sample of an edge's owner."""
    tally.excess[np.uint64(edge)] += proximity(squared, own, other)[0] - tolerance
    tally.samples[np.uint64(edge)] += 1


@inlined
def count(tally: Tally, exchanges: int, completed: int) -> None:
    """Tell the recorder of an update, and of how many of its queries had their replies."""
    tally.counts[UPDATES] += 1
    tally.counts[EXCHANGES] += exchanges
    tally.counts[COMPLETED] += completed
