"""A fleet's side of the transport. Sensors go by their index here, and times are ticks.

Queries and shared rows need no events. A query waits in its receiver's heap until just before that model is next
touched or its asker's deadline comes, and a row waits on the shelf until it is collected.
"""

import heapq
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.arrays import Floats, Ints
from models.channel.steps import NEVER
from sim.sensors.neighbourhood import Neighbourhood
from sim.sensors.payloads import NUMBER
from sim.sensors.plan import FleetPlan
from sim.sensors.shelf import Shelf
from sim.world.world import World

TOPIC = "learner"


class Packets(NamedTuple):
    """What has reached some sensors: an entry for each packet, in order of receiver."""

    receivers: Ints
    senders: Ints
    payloads: NDArray[Any]


class Gathered(NamedTuple):
    """As `Packets`, with no copy: a packet's payload is its row of `table`. `edges` lead from receiver to sender."""

    receivers: Ints
    senders: Ints
    edges: Ints
    rows: Ints
    table: NDArray[Any]


class Query(NamedTuple):
    """A question on its way to one neighbour. All who are asked put their replies in `answers`."""

    arrival: int
    asked: int
    asker: int
    numbers: Floats
    answers: dict[int, Floats]


class Mail:
    """`answer(sensor, asker, numbers)` gives a sensor's reply to a query."""

    answer: Callable[[int, int, Floats], Floats]

    def __init__(self, plan: FleetPlan, world: World) -> None:
        self.plan, self.world, self.problem, self.transport = plan, world, plan.problem, world.transport
        nodes = np.array(plan.nodes)
        self.links = world.wiring.links_between(nodes[self.problem.owner], nodes[self.problem.neighbour])
        self._queries: dict[int, list[Query]] = {}
        self._answering: int | None = None  # while a model answers, the tick at which the query arrived
        self._asked: dict[int, tuple[int, dict[int, Floats]]] = {}
        self.shelf: Shelf | None = None  # until a row is shared
        self.deadlines = plan.stream.phases + plan.deadline  # for each sensor, the next that it has yet to act on
        self.rows_arrived = self.rows_late = 0  # late: after their senders' next deadlines
        self._due = np.zeros(0, dtype=np.int64)  # those deadlines, by slot
        self._last_senders: tuple[bytes, bool] | None = None

    @cached_property
    def neighbourhood(self) -> Neighbourhood:
        """What the sensors know of their links. For one of them, `look` first."""
        return Neighbourhood(self.problem, self.world.wiring, self.links)

    @property
    def queries(self) -> dict[int, list[Query]]:
        """For the sensors that have any to answer."""
        return self._queries

    @property
    def awaits_replies(self) -> bool:
        """Whether any sensor does."""
        return bool(self._asked)

    @property
    def now(self) -> int:
        """The tick as models see it."""
        return self.world.clock.now if self._answering is None else self._answering

    def send(self, sender: int, receiver: int, payload: Any, size: int) -> None:
        """Send so many bytes to any sensor, hop by hop."""
        self.check_may_act()
        self.transport.send(self.plan.nodes[sender], self.plan.nodes[receiver], TOPIC, payload, size / NUMBER)

    def send_over(self, edge: int, payload: Any, size: int) -> None:
        """Send to one neighbour, straight."""
        self.check_may_act()
        self.transport.send_over(self.links.item(edge), TOPIC, payload, size / NUMBER)

    def broadcast(self, sender: int, payload: Any, size: int) -> None:
        """Send to each neighbour."""
        self.check_may_act()
        links = self.links[self.problem.edges(sender)]
        self.transport.broadcast(self.plan.nodes[sender], links, TOPIC, payload, size / NUMBER)

    def share(self, senders: Ints, rows: NDArray[Any], only_out: bool) -> None:
        """Send each sender's row to its neighbours, for them to collect. It costs the bytes that it takes."""
        self.check_may_act()
        self.shelf = self.shelf or Shelf(self.problem, self.neighbourhood.heard)
        if self._last_senders != (key := (senders.tobytes(), only_out)):  # a beat's are mostly the same
            edges, places = self.problem.edges_of(senders)
            tried = self.neighbourhood.outward[edges] | (not only_out)
            self._last_senders, self._last_edges = key, (edges[tried], places[tried])
        edges, places = self._last_edges
        slots = self.shelf.put(rows, places)
        if (lacking := len(self.shelf.table) - len(self._due)) > 0:
            self._due = np.pad(self._due, (0, lacking))
        self._due[slots] = self.deadlines[senders][places]
        self._post(self.shelf, edges, slots, rows[:1].nbytes / NUMBER)

    def gather(self, receivers: Ints) -> Gathered:
        """For each receiver, the last row to arrive from each neighbour since it last collected."""
        if self.shelf is None:
            return Gathered._make([*np.zeros((4, 0), dtype=np.int64), np.zeros((0, 0))])
        self._take_rows()
        return Gathered._make([*self.shelf.take(receivers, self.world.clock.now), self.shelf.readable])

    def look(self, sensor: int) -> None:
        """Have a sensor note all that has reached it."""
        if self._answering is None:
            self.answer_queries(sensor)
        if self.shelf:
            self._take_rows()
            self.shelf.look(sensor, self.now)

    def check_may_act(self) -> None:
        """Refuse to send or to set a timer in the course of an answer."""
        if self._answering is not None:
            raise RuntimeError("answer() may not send or set a timer: it runs lazily, later than the query's arrival")

    def ask(self, sensor: int, numbers: Floats, reply_size: int) -> None:
        """Send a query to each neighbour."""
        query = Query(NEVER, self.now, sensor, numbers, {})
        self._asked[sensor] = query.asked, query.answers
        self._send_queries(self.problem.edges(sensor), query, reply_size)

    def replies(self, sensor: int) -> dict[int, Floats] | None:
        """At a sensor's deadline: the replies that came in time, or None if it asked nothing."""
        if sensor not in self._asked:
            return None
        (asked, answers), edges = self._asked.pop(sensor), self.problem.edges(sensor)
        heard = self.problem.neighbour[edges][self.transport.answered(self.links[edges], asked)].tolist()
        for neighbour in heard:
            self.neighbourhood.hear(sensor, neighbour, asked)
            if neighbour not in answers:
                self.answer_queries(neighbour)
        return {neighbour: answers[neighbour] for neighbour in heard}

    def answer_queries(self, sensor: int) -> None:
        """Have a sensor answer every query that has reached it."""
        queries, now = self.queries.get(sensor), self.world.clock.now
        while queries and queries[0].arrival <= now:
            query = heapq.heappop(queries)
            self._answering = query.arrival
            self.neighbourhood.hear(sensor, query.asker, query.arrival)
            query.answers[sensor] = self.answer(sensor, query.asker, query.numbers)
            self._answering = None
        if queries == []:
            del self._queries[sensor]

    def stop(self, sensor: int, lose_state: bool) -> None:
        """A sensor goes down: it gives up waiting for replies, and may lose its uncollected rows and whom it heard."""
        self.answer_queries(sensor)
        self._asked.pop(sensor, None)
        if lose_state:
            self.gather(np.array([sensor]))
            self.neighbourhood.forget(sensor)

    def _send_queries(self, edges: slice, query: Query, reply_size: int) -> None:
        _, now, *rest = query
        arrivals = self.transport.ask(self.links[edges], now + self.plan.deadline, len(query.numbers), reply_size)
        for neighbour, arrival in zip(self.problem.neighbour[edges].tolist(), arrivals.tolist(), strict=True):
            if arrival != NEVER:
                heapq.heappush(self._queries.setdefault(neighbour, []), Query._make((arrival, now, *rest)))

    def _post(self, shelf: Shelf, edges: Ints, slots: Ints, numbers: float) -> None:
        self._expect(shelf, edges, slots, self.transport.post(self.links[edges], numbers))

    def _expect(self, shelf: Shelf, edges: Ints, slots: Ints, arrivals: Ints) -> None:
        lost = int(np.count_nonzero(arrivals == NEVER))
        self.rows_arrived += len(arrivals) - lost
        self.rows_late += int(np.count_nonzero(arrivals > self._due[slots])) - lost
        shelf.expect(edges, slots, arrivals, self.world.clock.now)

    def _take_rows(self) -> None:
        """Put on the shelf what has arrived, if it could not know that ahead."""
