"""A fleet's mail on a stepped medium, where a packet's arrival is known only once it has happened."""

import heapq
from typing import TYPE_CHECKING

import numpy as np

from models.arrays import Ints
from models.channel.steps import NEVER
from sim.sensors.mail import Mail, Query
from sim.sensors.plan import FleetPlan
from sim.sensors.shelf import NONE, Shelf
from sim.world.world import World

if TYPE_CHECKING:
    from sim.network.medium.transport import SteppedTransport


class LiveMail(Mail):
    """What has arrived is moved from the medium's mailboxes to its receivers whenever anyone looks."""

    def __init__(self, plan: FleetPlan, world: World, stepped: "SteppedTransport") -> None:
        super().__init__(plan, world)
        self._stepped, self._query_box, self._row_box = stepped, stepped.open_mailbox(), stepped.open_mailbox()
        self._sent_queries: dict[int, tuple[int, Query]] = {}  # by packet, each with its receiver
        self._sent_rows = np.zeros((2, 0), dtype=np.int64)  # by packet: its edge, and its slot or NONE

    @property
    def queries(self) -> dict[int, list[Query]]:
        if self._stepped.has_mail(self._query_box):
            packets, records = self._stepped.take_mail(self._query_box)
            for packet, arrival in zip(packets.tolist(), records["done"].tolist(), strict=True):
                receiver, query = self._sent_queries.pop(packet)
                heapq.heappush(self._queries.setdefault(receiver, []), query._replace(arrival=arrival))
        return self._queries

    def _send_queries(self, edges: slice, query: Query, reply_size: int) -> None:
        sizes = self._stepped.size(len(query.numbers)), 0, self._stepped.size(reply_size)
        packets = self._stepped.mail_queries(
            self.links[edges], query.asked + self.plan.deadline, sizes, self._query_box
        )
        for packet, receiver in zip(packets.tolist(), self.problem.neighbour[edges].tolist(), strict=False):
            self._sent_queries[packet] = receiver, query

    def _post(self, shelf: Shelf, edges: Ints, slots: Ints, numbers: float) -> None:
        self._take_rows()
        packets = self._stepped.mail_rows(self.links[edges], numbers, self._row_box)
        if (lacking := int(packets.max(initial=-1)) + 1 - self._sent_rows.shape[1]) > 0:
            more = max(lacking, self._sent_rows.shape[1])
            self._sent_rows = np.pad(self._sent_rows, ((0, 0), (0, more)), constant_values=NONE)
        # A number that is used again, and was never taken, was that of a packet that is lost.
        lost = packets[self._sent_rows[1, packets] != NONE]
        self._settle(shelf, lost, np.full(len(lost), NEVER))
        self._sent_rows[:, packets] = edges[: len(packets)], slots[: len(packets)]

    def _take_rows(self) -> None:
        if self.shelf and self._stepped.has_mail(self._row_box):
            packets, records = self._stepped.take_mail(self._row_box)
            self._settle(self.shelf, packets, records["done"].copy())

    def _settle(self, shelf: Shelf, packets: Ints, arrivals: Ints) -> None:
        edges, slots = self._sent_rows.take(packets, axis=1)
        self._sent_rows[1, packets] = NONE
        self._expect(shelf, edges, slots, arrivals)
