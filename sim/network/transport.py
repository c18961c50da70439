"""The two ways to talk, over one link state: ask the neighbours, and send."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import simpy

from models import agenda
from models.arrays import Bools, Ints
from models.channel.link import Fate
from models.channel.steps import NEVER, StepsBuilder
from models.compiled import Box, box, compiled, direct
from sim.clock import Clock, Phase
from sim.network import transmission
from sim.network.cuts import Cuts
from sim.network.routing import NO_LINK, find_working, next_links
from sim.network.tracing import MESSAGE, ROW, Chosen, Tracer
from sim.network.transmission import SENT, Wires


class Message(NamedTuple):
    """What a listener receives. The payload is not copied, so a sender must not change it afterwards."""

    source: int
    destination: int
    topic: str
    payload: Any
    size: int
    sent: int
    since: int
    deadline: int
    relayed: bool = False


class Transport:
    """Carries packets between nodes, which it knows by number. Sizes are given in numbers of 8 bytes.

    `stops` has, for each node that ever goes down, the ticks at which it stops and starts in turn.
    """

    def __init__(
        self, clock: Clock, cuts: Cuts, stops: Mapping[int, Sequence[int]], interval: int, traced: Chosen | None = None
    ) -> None:
        self.tracer = Tracer(traced) if traced else None
        self.clock, self.wiring = clock, (wiring := cuts.wiring)
        self._header = int(wiring.layout.settings.header)
        self._listeners: dict[tuple[int, str], Callable[[Message], None]] = {}
        self._routes: dict[int, Ints] = {}
        links, end = wiring.records.copy(), wiring.layout.end
        steps, lives = StepsBuilder(), np.zeros(len(wiring.names), dtype=np.int64)
        for node, ticks in stops.items():
            lives[node] = steps.add(ticks, [1 - n % 2 for n in range(len(ticks))])
        cuts.write(links, steps)
        self._use(
            Wires(
                links,
                lives,
                np.zeros(len(lives), dtype=bool),
                steps.build(),
                wiring.tracks,
                np.zeros(links["ring_size"].sum(), dtype=np.int64),
                agenda.new_agenda(len(links), 3, np.int64),
                np.zeros((-(-end // interval), transmission.COLUMNS), dtype=np.int64),
                interval,
                1 / interval,
                end,
                (self.tracer or Tracer(None)).state,
            )
        )

    def size(self, numbers: float) -> int:
        """The bytes in a packet that holds so many numbers. A byte is an eighth of one."""
        return self._header + round(8 * numbers)

    def listen(self, node: int, topic: str, listener: Callable[[Message], None]) -> None:
        """Have `listener` called with each message on `topic`, at the tick it reaches `node`."""
        self._listeners[node, topic] = listener

    def send(
        self,
        source: int,
        destination: int,
        topic: str,
        payload: object,
        numbers: float,
        *,
        deadline: int = NEVER,
        since: int | None = None,
    ) -> None:
        """Send to any node, hop by hop; each hop is a packet. A message to oneself is no packet and takes no time.

        It is lost as late if it arrives after the tick `deadline`, and as stale if its destination has gone down
        after the tick `since`, which for a reply is when the request was sent.
        """
        now = self.clock.now
        size, since = self.size(numbers), now if since is None else since
        message = Message(source, destination, topic, payload, size, now, since, deadline)
        if source == destination:
            self._wake(now, [(source, message)])
        else:
            self._forward(source, message)

    def send_over(self, link: int, topic: str, payload: object, numbers: float) -> None:
        """Send one packet on one link, whether or not that works."""
        now, source, target = self.clock.now, self.wiring.source.item(link), self.wiring.target.item(link)
        self._hop(
            link, target, Message(source, target, topic, payload, self.size(numbers), now, now, NEVER), now, NEVER
        )

    def broadcast(self, source: int, links: Ints, topic: str, payload: object, numbers: float) -> None:
        """Send a packet on each of these links of `source`. Those that arrive together share one event."""
        now, size = self.clock.now, self.size(numbers)
        together: dict[int, list[tuple[int, Message]]] = {}
        if self.tracer:
            self.tracer.expect(topic, source, None)
        arrivals = _send_each(self.box, links, now, MESSAGE, size)
        for node, arrival in zip(self.wiring.target[links].tolist(), arrivals.tolist(), strict=True):
            if arrival != NEVER:
                message = Message(source, node, topic, payload, size, now, now, NEVER)
                together.setdefault(arrival, []).append((node, message))
        for arrival, packets in together.items():
            self._wake(arrival, packets)

    def post(self, links: Ints, numbers: float) -> Ints:
        """Send a packet on each link, and wake nobody. Returns when each arrives, or NEVER."""
        return _send_each(self.box, links, self.clock.now, ROW, self.size(numbers))

    def ask(self, links: Ints, deadline: int, query_numbers: int, reply_numbers: int) -> Ints:
        """Send a query on each link. Returns when each arrives, or NEVER; the caller answers them lazily."""
        self.make_room(len(links))
        return _ask_each(self.box, links, self.clock.now, deadline, self.size(query_numbers), self.size(reply_numbers))

    def answered(self, links: Ints, asked: int) -> Bools:
        """At the deadline: which of the queries sent at the tick `asked` have their replies."""
        return _answered_each(self.box, links, asked, self.clock.now)

    def make_room(self, queries: int) -> None:
        """Ensure that so many queries can be asked. This may replace `box`."""
        if self.wires.replies.spare[1] < queries:
            self._use(self.wires._replace(replies=agenda.grown(self.wires.replies, queries)))

    def switch(self, node: int, up: bool) -> None:
        """Note whether a node runs."""
        self.forget_routes()

    def working_links(self, tick: int) -> Bools:
        """What `find_working` finds."""
        working = np.empty(len(self.wires.links), dtype=bool)
        find_working(self.box, tick, working)
        return working

    def next_link(self, node: int, destination: int) -> int:
        """The first link of a working path with the fewest hops, or NO_LINK."""
        if destination not in self._routes:
            self._routes[destination] = next_links(self.box, self.wiring.first_link, destination, self.clock.now)
        return int(self._routes[destination][node])

    def forget_routes(self) -> None:
        """Note that the topology has changed."""
        self._routes.clear()

    def close(self) -> None:
        """At the end of the run, settle the replies that nobody waited for."""
        if (self.wires.replies.head != agenda.NONE).any():
            _settle_all(self.box)

    @cached_property
    def _send_one(self) -> Callable[[Box[Wires], int, int, int, int, int], int]:
        return direct(_send_one, self.box, 0, 0, 0, 0, 0)

    def _use(self, wires: Wires) -> None:
        self.wires, self.box = wires, box(wires)

    def _forward(self, node: int, message: Message) -> None:
        now, destination = self.clock.now, message.destination
        link = self.next_link(node, destination)
        if link == NO_LINK:
            # With no working path, a direct link is still tried, and so records the true cause.
            link = self.wiring.link_between.get((node, destination), NO_LINK)
        if link == NO_LINK:
            if now < self.wires.end:
                self.wires.ledger[now // self.wires.interval, [SENT, Fate.NO_ROUTE]] += 1
                if self.tracer:
                    self.tracer.expect(message.topic, message.source, destination)
                    self.tracer.enter(node, destination, message.size, now, Fate.NO_ROUTE)
            return
        receiver = int(self.wiring.target[link])
        since, deadline = (message.since, message.deadline) if receiver == destination else (now, NEVER)
        self._hop(link, receiver, message, since, deadline)

    def _hop(self, link: int, receiver: int, message: Message, since: int, deadline: int) -> None:
        if self.tracer:
            self.tracer.expect(message.topic, message.source, message.destination)
        arrival = self._send_one(self.box, link, self.clock.now, message.size, since, deadline)
        if arrival != NEVER:
            self._wake(arrival, [(receiver, message)])

    def _wake(self, tick: int, packets: list[tuple[int, Message]]) -> None:
        self.clock.at(tick, Phase.DELIVERY, packets).callbacks.append(self._arrive)

    def _arrive(self, event: simpy.Event) -> None:
        self._deliver(event.value)

    def _deliver(self, packets: Any) -> None:
        for node, message in packets:
            if node == message.destination:
                self._listeners[node, message.topic](message)
            else:
                self._forward(node, message if message.relayed else message._replace(relayed=True))


@compiled
def _send_one(state: Box[Wires], link: int, now: int, size: int, since: int, deadline: int) -> int:
    return transmission.send(state.value, link, now, MESSAGE, size, since, deadline)


@compiled
def _send_each(state: Box[Wires], links: Ints, now: int, kind: int, size: int) -> Ints:
    wires, arrivals = state.value, np.empty(len(links), dtype=np.int64)
    for n in range(len(links)):
        arrivals[n] = transmission.send(wires, links[n], now, kind, size, now, NEVER)
    return arrivals


@compiled
def _ask_each(state: Box[Wires], links: Ints, now: int, deadline: int, query_size: int, reply_size: int) -> Ints:
    wires, arrivals = state.value, np.empty(len(links), dtype=np.int64)
    for n in range(len(links)):
        arrivals[n] = transmission.ask(wires, links[n], now, deadline, query_size, reply_size)
    return arrivals


@compiled
def _answered_each(state: Box[Wires], links: Ints, asked: int, now: int) -> Bools:
    wires, answered = state.value, np.empty(len(links), dtype=np.bool_)
    for n in range(len(links)):
        answered[n] = transmission.was_answered(wires, links[n], asked, now)
    return answered


@compiled
def _settle_all(state: Box[Wires]) -> None:
    wires = state.value
    for link in range(len(wires.links)):
        transmission.settle(wires, link, wires.end)
