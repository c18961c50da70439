"""Packets' records, from hand-over to their entry in the ledger, and the mailboxes in which they wait."""

from typing import Any

import numpy as np

from models.compiled import inlined, inner
from models.draws import subkey
from sim.network.medium.state import NONE, Medium
from sim.network.tracing import REPLY, open_row
from sim.network.transmission import SENT, file_outcome, ledger_row


@inlined
def packet_at(medium: Medium, number: int) -> Any:
    """A packet's record."""
    return medium.packets[np.uint64(number)]


@inlined
def link_of(medium: Medium, packet: Any) -> Any:
    """The record of a packet's link."""
    return medium.wires.links[np.uint64(packet.link)]


@inner
def new_packet(medium: Medium, link_number: int, kind: int, size: int, since: int, deadline: int) -> int:
    """Count a packet as sent now. Its one use is for the medium that is handed it to give up."""
    books, wires = medium.books[0], medium.wires
    number: int = books.spare_packet
    packet, link, now = packet_at(medium, number), wires.links[np.uint64(link_number)], books.now
    books.spare_packet, books.spare_packets, books.serial = packet.next, books.spare_packets - 1, books.serial + 1
    if kind == REPLY:
        index = -2 - since
    else:
        index = link.index = link.index + 1 if link.last_tick == now else 0
        link.last_tick = now
    packet.link, packet.kind, packet.size, packet.since, packet.deadline = link_number, kind, size, since, deadline
    packet.key, packet.serial = subkey(subkey(link.key, now), index), books.serial
    packet.sibling = packet.next = NONE
    packet.born = packet.handed = now
    packet.got = packet.cause = packet.attempt = packet.flying = packet.broadcast = 0
    packet.uses = packet.open = 1
    wires.ledger[ledger_row(wires, now), SENT] += 1
    link.sent += 1
    packet.traced = open_row(wires.trace, link.source, link.target, kind, size, now)
    return number


@inlined
def let_go(medium: Medium, number: int) -> None:
    """Give up one use of a packet. With the last, its record is spare."""
    packet, books = packet_at(medium, number), medium.books[0]
    packet.uses -= 1
    if packet.uses == 0:
        packet.next, books.spare_packet = books.spare_packet, number
        books.spare_packets += 1


@inner
def close(medium: Medium, packet: Any, outcome: int, tick: int) -> None:
    """File a packet's fate, known at `tick`."""
    wires, packet.open = medium.wires, False
    handed = ledger_row(wires, packet.handed)
    file_outcome(wires, link_of(medium, packet), handed, packet.traced, outcome, max(tick, packet.handed + 1))


@inlined
def count_arrival(medium: Medium, packet: Any) -> None:
    """A message of plain traffic has reached a node that it was meant for."""
    books = medium.books[0]
    books.arrived += 1
    books.delay += books.now - packet.born


@inlined
def put_mail(medium: Medium, number: int) -> None:
    """Leave a packet that has just arrived in its mailbox."""
    packet = packet_at(medium, number)
    box = medium.boxes[packet.box]
    packet.uses, packet.next_mail, packet.done = packet.uses + 1, NONE, medium.books[0].now
    if box[0] == NONE:
        box[0] = number
    else:
        packet_at(medium, box[1]).next_mail = number
    box[1] = number


@inlined
def take_mail(medium: Medium, box: int) -> int:
    """The first packet in a mailbox, or NONE. Its record is good until the next packet is made."""
    number: int = medium.boxes[box, 0]
    if number != NONE:
        medium.boxes[box, 0] = packet_at(medium, number).next_mail
        let_go(medium, number)
    return number
