"""The transport over a medium that is stepped beside SimPy's clock."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import simpy

from models.arrays import Floats, Ints
from models.channel.steps import NEVER
from models.compiled import box, direct
from sim.clock import TICKS_PER_SECOND, Clock, seconds
from sim.network.cuts import Cuts
from sim.network.medium import engine
from sim.network.medium.building import new_medium, with_room
from sim.network.medium.hindsight import Hindsight, Unforeseen
from sim.network.medium.plan import MediumPlan
from sim.network.medium.state import NONE, WAKING, Medium
from sim.network.tracing import MESSAGE, QUERY, ROW, Chosen
from sim.network.transmission import IN_FLIGHT
from sim.network.transport import Message, Transport
from sim.settings.warning import warn

# A run may always start again a few times, and a small one more often: until that has cost so many packets.
_FEW_REPLAYS, _MOST_REPLAYS, _REPLAYED_PACKETS = 5, 100, 5_000_000
_EVENTS_A_PACKET = 6
_NOTHING = np.zeros(0, dtype=np.int64)


class SteppedTransport(Transport):
    """Nothing here knows when a packet will arrive. Queries and rows wait in mailboxes, in place of `ask` and `post`.

    A packet has a number, under which its sender keeps its contents. The number is reused once the packet is lost or
    taken. `battery_changed(node, empty)` is called as a node runs empty, or has charged enough.
    """

    def __init__(
        self,
        clock: Clock,
        cuts: Cuts,
        stops: Mapping[int, Sequence[int]],
        interval: int,
        traced: Chosen | None,
        plan: MediumPlan,
        battery_changed: Callable[[int, bool], None],
        hindsight: Hindsight,
    ) -> None:
        super().__init__(clock, cuts, stops, interval, traced)
        super().make_room(int(np.diff(self.wiring.first_link).max()))  # compiled rounds look for it, and use none
        self._battery_changed, self._messages, self._woken = battery_changed, dict[int, Message](), False
        self._step(new_medium(plan, self.wires))
        self._books = self.medium.books[0]
        self._hindsight, self._retried_late = hindsight, False
        self._recall_deaths()
        self._call = direct(engine.call, self._state, 0, 0, _NOTHING, _NOTHING)
        self._everyone = np.arange(len(self.wiring.names))
        self._do(engine.BEGIN, self._everyone)
        clock.catch_up = self._catch_up

    def broadcast(self, source: int, links: Ints, topic: str, payload: object, numbers: float) -> None:
        now, size = self.clock.now, self.size(numbers)
        if self.tracer:
            self.tracer.expect(topic, source, None)
        packets = self._hand_over(links, MESSAGE, size, 0, now, NEVER, 0, WAKING, True)
        for packet, node in zip(packets.tolist(), self.wiring.target[links].tolist(), strict=False):
            self._messages[packet] = Message(source, node, topic, payload, size, now, now, NEVER)

    def open_mailbox(self) -> int:
        """A new mailbox."""
        self._step(self.medium._replace(boxes=np.vstack([self.medium.boxes, [NONE, NONE]])))
        return len(self.medium.boxes) - 1

    def mail_rows(self, links: Ints, numbers: float, mailbox: int) -> Ints:
        """Send a packet on each link, and return their numbers. On a radio, those of one sender are a broadcast."""
        return self._hand_over(links, ROW, self.size(numbers), 0, self.clock.now, NEVER, 0, mailbox, True)

    def mail_queries(self, links: Ints, deadline: int, sizes: tuple[int, int, int], mailbox: int) -> Ints:
        """As `mail_rows`, for queries that are answered as they arrive.

        `sizes` are the bytes of a query, what a broadcast adds for each further receiver, and the bytes of a reply.
        """
        return self._hand_over(links, QUERY, *sizes[:2], self.clock.now, deadline, sizes[2], mailbox, True)

    def has_mail(self, mailbox: int) -> bool:
        """Whether anything has arrived."""
        return bool(self.medium.boxes.item(mailbox, 0) != NONE)

    def take_mail(self, mailbox: int) -> tuple[Ints, Any]:
        """The numbers and the records of the packets that have arrived, in order. `done` is when."""
        taken = self._taken[: self._do(engine.TAKE, self._taken, mailbox)].copy()
        return taken, self.medium.packets[taken]

    def add_sources(self, sources: Any, first: Ints, destinations: Ints) -> None:
        """Start sources of plain traffic, each with the tick of its first message."""
        routes = np.zeros((len(destinations), len(self._everyone)), dtype=np.int64)
        self._step(self.medium._replace(sources=sources, destinations=~destinations, routes=routes))
        self._make_room(0, len(sources))
        self._call(self._state, engine.ADD_SOURCE, 0, np.arange(len(sources)), first)

    def spend(self, nodes: Ints | Sequence[int], use: int) -> None:
        """Have these nodes pay for sensing or computing."""
        self._do(engine.SPEND, np.array(nodes, dtype=np.int64), use)

    def settle(self) -> None:
        """Bring every node's charge and spending up to now."""
        self._do(engine.SETTLE, self._everyone)

    def charges(self) -> Floats:
        """Each node's charge now. It settles no account, so that looking cannot change a rounding."""
        nodes = self.medium.nodes
        resting = np.where(nodes["asleep"], nodes["sleep_power"], nodes["listen_power"]) * (nodes["active"] == 0)
        drawn = (nodes["send_power"] + nodes["receive_power"] + resting + nodes["idle_power"]) * nodes["up"]
        change = (nodes["harvest"] - drawn) * (self.clock.now - nodes["settled"]) / TICKS_PER_SECOND
        return np.asarray(np.minimum(nodes["charge"] + change, nodes["capacity"]))

    def switch(self, node: int, up: bool) -> None:
        self.forget_routes()
        self._do(engine.SWITCH, np.array([node]), up)

    def make_room(self, queries: int) -> None:
        """Queries need no room before they are mailed."""

    def forget_routes(self) -> None:
        super().forget_routes()
        np.minimum(self.medium.destinations, ~self.medium.destinations, out=self.medium.destinations)

    def close(self) -> None:
        """At the end of the run, count the packets that are still queued or on their way."""
        packets = self.medium.packets
        np.add.at(self.wires.ledger[:, IN_FLIGHT], packets["handed"][packets["open"]] // self.wires.interval, 1)

    def _step(self, medium: Medium) -> None:
        self.medium, self._state = medium, box(medium)
        self._taken = np.empty(len(medium.packets), dtype=np.int64)

    def _make_room(self, packets: int, events: int) -> None:
        if (roomy := with_room(self.medium, packets, events)) is not self.medium:
            self._step(roomy)

    def _do(self, what: int, items: Ints, *arguments: int) -> int:
        if what not in (engine.TAKE, engine.SETTLE):
            self._make_room(len(items) * (what == engine.HAND_OVER), _EVENTS_A_PACKET * len(items))
        return self._call(self._state, what, int(self.clock.env.now), items, np.array(arguments, dtype=np.int64))

    def _hand_over(self, links: Ints | Sequence[int], *arguments: int) -> Ints:
        """At the run's last tick nothing is sent."""
        packets = np.array(links if self.clock.now < self.wires.end else (), dtype=np.int64)
        self._do(engine.HAND_OVER, packets, *arguments)
        return packets

    def _hop(self, link: int, receiver: int, message: Message, since: int, deadline: int) -> None:
        if self.tracer:
            self.tracer.expect(message.topic, message.source, message.destination)
        for packet in self._hand_over([link], MESSAGE, message.size, 0, since, deadline, 0, WAKING, False).tolist():
            self._messages[packet] = message

    def _recall_deaths(self) -> None:
        for node, tick in sorted(self._hindsight, reverse=True):
            if tick > self.clock.now:
                self.medium.nodes["dies"][node] = tick

    def _missed_death(self, node: int) -> None:
        tick, self._books["unforeseen"] = int(self.medium.nodes["stopped"][node]), NONE
        affordable = _REPLAYED_PACKETS // int(self._books["serial"])
        if len(self._hindsight) < min(max(_FEW_REPLAYS, affordable), _MOST_REPLAYS):
            raise Unforeseen(node, tick)
        if not self._retried_late:
            self._retried_late = True
            warn(
                f"From {seconds(tick):g} s on, some packets to a node that had just run empty were retried later than "
                "a crash would have them be. Retries, bytes and energy may be a little low."
            )

    def _catch_up(self, limit: int) -> None:
        if self._woken or not self._books["events"] or self.medium.events.item(0, 0) > limit:
            return
        while (when := self._call(self._state, engine.ADVANCE, limit, _NOTHING, _NOTHING)) == engine.NO_ROOM:
            self._make_room(0, 0)
        if when != engine.REACHED:
            self._woken = True
            self.clock.env.timeout(max(0, when - self.clock.env.now)).callbacks.append(self._attend)

    def _attend(self, event: simpy.Event) -> None:
        self._woken, nodes = False, self.medium.nodes
        if (node := int(self._books["unforeseen"])) != NONE:
            self._missed_death(node)
        switches, self._books["switches"] = self.medium.switches[: self._books["switches"]].tolist(), 0
        self._recall_deaths()
        for node in switches:
            self._battery_changed(node, bool(nodes["empty"][node]))
        if self.has_mail(WAKING):
            packets, records = self.take_mail(WAKING)
            messages = [self._messages.pop(packet) for packet in packets.tolist()]
            self._deliver(zip(self.wiring.target[records["link"]].tolist(), messages, strict=True))
