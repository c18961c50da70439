"""Sources of plain traffic."""

import math

import numpy as np

from models.channel.link import length
from models.channel.steps import NEVER
from models.compiled import inner
from models.draws import uniform
from sim.network.medium.carrying import forward, hand_over
from sim.network.medium.energy import node_at
from sim.network.medium.events import SOURCE, schedule
from sim.network.medium.packets import new_packet, packet_at
from sim.network.medium.state import NONE, Medium
from sim.network.tracing import TRAFFIC


@inner
def await_message(medium: Medium, number: int, wait: int) -> None:
    """Have a source make its next message after `wait`, or after a random time if its arrivals are Poisson."""
    source, now = medium.sources[np.uint64(number)], medium.books[0].now
    if source.poisson:
        wait = int(min(-math.log(1 - uniform(source.key, source.made)) * source.every, 2e18))
    if now + wait < medium.wires.end:
        schedule(medium, now + wait, SOURCE, number, number)


@inner
def make_message(medium: Medium, number: int) -> None:
    """A source's message is due. A node that is down misses it."""
    source, books = medium.sources[np.uint64(number)], medium.books[0]
    source.made += 1
    await_message(medium, number, source.every)
    if not node_at(medium, source.node).up:
        books.missed += 1
    elif source.route != NONE:
        books.offered += 1
        forward(medium, source.node, source.route, source.size, books.now)
    else:
        _broadcast(medium, source.node, source.size)


@inner
def _broadcast(medium: Medium, node: int, size: int) -> None:
    """It is meant for the node's neighbours of the moment."""
    wires, books, first, last = medium.wires, medium.books[0], NONE, NONE
    for link in range(medium.first_link[node], medium.first_link[node + 1]):
        reach = medium.reach[np.uint64(link)]
        if reach < np.inf and not length(wires.links[link], wires.tracks, books.now) < reach:
            continue
        number = new_packet(medium, link, TRAFFIC, size, NEVER, NEVER)
        packet = packet_at(medium, number)
        packet.box, packet.broadcast = NONE, True
        if first == NONE:
            first = number
        else:
            packet_at(medium, last).sibling = number
        last = number
        books.offered += 1
    if first == NONE:
        books.missed += 1
    else:
        hand_over(medium, first)
