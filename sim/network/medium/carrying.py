"""A packet's two ends: handing it to a link or a radio, and what follows from its arrival."""

from typing import Any

import numpy as np

from models.channel.link import DELIVERED, Fate
from models.channel.steps import NEVER
from models.compiled import inlined, inner
from sim.network.medium.access import enqueue
from sim.network.medium.energy import node_at, spend
from sim.network.medium.lines import hand_to_link, take_back
from sim.network.medium.packets import close, count_arrival, let_go, link_of, new_packet, packet_at, put_mail
from sim.network.medium.state import NONE, RECEIVE, Medium
from sim.network.routing import NO_LINK, find_routes
from sim.network.tracing import QUERY, REPLY, TRAFFIC, close_row, open_row
from sim.network.transmission import SENT, ledger_row

_NODE_DOWN, _STALE, _LATE, _NO_ROUTE = map(int, (Fate.NODE_DOWN, Fate.STALE, Fate.LATE, Fate.NO_ROUTE))


@inner
def hand_over(medium: Medium, parcel: int) -> None:
    """Send a new packet and its siblings: in the same frames on a radio, and else each on its own link."""
    if medium.on_radio:
        enqueue(medium, parcel)
        return
    while parcel != NONE:
        number, parcel = parcel, packet_at(medium, parcel).sibling
        hand_to_link(medium, number)


@inner
def arrive(medium: Medium, number: int) -> None:
    """A packet reaches the far end of its link."""
    packet, now = packet_at(medium, number), medium.books[0].now
    link = link_of(medium, packet)
    receiver = node_at(medium, link.target)
    if not receiver.up:
        if packet.attempt < link.retries:
            take_back(medium, number)
        else:
            close(medium, packet, _NODE_DOWN, now)
    else:
        if not medium.on_radio:
            link.bytes_received += packet.size
            spend(medium, link.target, RECEIVE, packet.size * medium.lines[np.uint64(packet.link)].receive_price)
        late = now > packet.deadline and packet.kind != QUERY
        outcome = _STALE if receiver.stopped > packet.since else _LATE if late else DELIVERED
        close(medium, packet, outcome, now)
        if outcome == DELIVERED:
            _take(medium, number, link)
    let_go(medium, number)


@inner
def forward(medium: Medium, node: int, route: int, size: int, born: int) -> None:
    """Send a message of plain traffic its next hop. With no working path, a direct link shows the true cause."""
    wires, now, toward = medium.wires, medium.books[0].now, medium.routes[route]
    if medium.destinations[route] < 0:
        medium.destinations[route] = ~medium.destinations[route]
        find_routes(wires, medium.first_link, medium.destinations[route], now, toward, medium.frontier)
    destination, link = medium.destinations[route], toward[node]
    if link == NO_LINK:
        for own in range(medium.first_link[node], medium.first_link[node + 1]):
            link = own if wires.links[own].target == destination else link
    if link == NO_LINK:
        wires.ledger[ledger_row(wires, now), SENT] += 1
        wires.ledger[ledger_row(wires, now), _NO_ROUTE] += 1
        close_row(wires.trace, open_row(wires.trace, node, destination, TRAFFIC, size, now), _NO_ROUTE, now)
        return
    number = new_packet(medium, link, TRAFFIC, size, NEVER, NEVER)
    packet = packet_at(medium, number)
    packet.born, packet.box = born, NONE if wires.links[link].target == destination else route
    hand_over(medium, number)


@inlined
def _take(medium: Medium, number: int, link: Any) -> None:
    packet, running = packet_at(medium, number), medium.books[0].now < medium.wires.end
    if packet.kind == REPLY:
        link.answered = packet.since
    elif packet.kind != TRAFFIC:
        put_mail(medium, number)
        if packet.kind == QUERY and running:
            hand_over(
                medium, new_packet(medium, link.reverse, REPLY, packet.reply_size, packet.handed, packet.deadline)
            )
    elif packet.box == NONE:
        count_arrival(medium, packet)
    elif running:
        forward(medium, link.target, packet.box, packet.size, packet.born)
