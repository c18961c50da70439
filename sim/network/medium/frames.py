"""A frame on the air: from its sender to all who hear it, and what those for whom it is meant make of it.

A signal with no speed begins and ends everywhere at once. One with a speed has two events for each hearer.
"""

from typing import Any

import numpy as np

from models.channel.link import DELIVERED, Fate, fate, flight
from models.compiled import inlined, inner
from models.draws import subkey, uniform
from sim.network.medium import access
from sim.network.medium.air import fall, gain_of, reception, rise, travel, unlock
from sim.network.medium.energy import change_power, node_at
from sim.network.medium.events import ARRIVE, END, FALL, RISE, schedule
from sim.network.medium.packets import close, count_arrival, link_of, packet_at
from sim.network.medium.state import NONE, Medium
from sim.network.tracing import TRAFFIC
from sim.network.transmission import BYTES, RETRIES, ledger_row

_NODE_DOWN, _COLLISION, _CHANNEL_BUSY = map(int, (Fate.NODE_DOWN, Fate.COLLISION, Fate.CHANNEL_BUSY))
_ERROR_DRAW, _ACK_KEY = 5, 6  # the link's own draws come before these
_ATTEMPTS = 128  # more than a frame can have
_HALF, _NODE_BITS = 32, 24


@inner
def start_frame(medium: Medium, number: int) -> None:
    """A frame goes on the air, unless its sender has gone down since it was prepared."""
    frame, wires, now = medium.frames[np.uint64(number)], medium.wires, medium.books[0].now
    if frame.cut:
        _forget(medium, number)
        return
    sender, node, link = frame.sender, node_at(medium, frame.sender), link_of(medium, packet_at(medium, frame.parcel))
    frame.on_air, frame.step = True, access.movement_step(medium)
    row = ledger_row(wires, now)
    wires.ledger[row, BYTES] += frame.size
    wires.ledger[row, RETRIES] += frame.attempt > 0 and not frame.ack
    (wires.links[link.reverse] if frame.ack else link).bytes_sent += frame.size
    node.frames += 1
    node.air_time += min(frame.end, wires.end) - now
    node.silent_until = frame.end + int(min((frame.end - now) * medium.radio.silence, 2e18))
    change_power(medium, sender, 1, medium.send_power, 0.0)
    schedule(medium, frame.end, END, sender, number)
    if medium.radio.ticks_per_metre:
        _spread(medium, number, RISE)
        return
    for pair in range(medium.first_hearer[sender], medium.first_hearer[sender + 1]):
        rise(medium, medium.hearers[np.uint64(pair)], number, gain_of(medium, frame, pair), now)


@inner
def end_frame(medium: Medium, number: int) -> None:
    """A frame's sender has sent all of it, unless it went down first."""
    frame = medium.frames[np.uint64(number)]
    if not frame.cut:
        _leave_air(medium, number)
        if not frame.ack:
            access.sent(medium, frame.sender)
    _forget(medium, number)


@inner
def stop_radio(medium: Medium, number: int) -> None:
    """A node goes down, which spoils a frame that it has not sent before this tick."""
    node, now = node_at(medium, number), medium.books[0].now
    unlock(medium, number)
    if node.frame != NONE:
        frame = medium.frames[node.frame]
        frame.cut, node.deaf_until = True, now
        if frame.on_air:
            node.air_time -= min(frame.end, medium.wires.end) - now
            _leave_air(medium, node.frame)
        else:
            _forget(medium, node.frame)
            node.frame = NONE
    access.drop_queue(medium, number)


@inner
def pass_hearer(medium: Medium, kind: int, what: int) -> None:
    """A travelling signal begins or ends at one hearer."""
    number, pair, now = what >> _HALF, what & ((1 << _HALF) - 1), medium.books[0].now
    frame, hearer = medium.frames[number], medium.hearers[pair]
    if kind == RISE:
        rise(medium, hearer, number, gain_of(medium, frame, pair), now)
    else:
        _judge(medium, number, hearer)
        fall(medium, hearer, number, gain_of(medium, frame, pair), now)
    _forget(medium, number)


@inner
def _leave_air(medium: Medium, number: int) -> None:
    frame, now = medium.frames[np.uint64(number)], medium.books[0].now
    sender = frame.sender
    node_at(medium, sender).frame = NONE
    change_power(medium, sender, -1, medium.send_power, 0.0)
    if medium.radio.ticks_per_metre:
        _spread(medium, number, FALL)
    else:
        _judge(medium, number, NONE)
        for pair in range(medium.first_hearer[sender], medium.first_hearer[sender + 1]):
            fall(medium, medium.hearers[np.uint64(pair)], number, gain_of(medium, frame, pair), now)
    _forget(medium, number)


@inner
def _spread(medium: Medium, number: int, kind: int) -> None:
    frame = medium.frames[number]
    for pair in range(medium.first_hearer[frame.sender], medium.first_hearer[frame.sender + 1]):
        tick = medium.books[0].now + travel(medium, frame.sender, medium.hearers[pair], frame.step)
        schedule(
            medium, tick, kind, np.int64(frame.sender) << _NODE_BITS | medium.hearers[pair], number << _HALF | pair
        )
        frame.uses += 1


@inner
def _forget(medium: Medium, number: int) -> None:
    frame, books = medium.frames[np.uint64(number)], medium.books[0]
    frame.uses -= 1
    if frame.uses == 0:
        access.release(medium, frame.parcel)
        frame.next, books.spare_frame = books.spare_frame, number
        books.spare_frames += 1


@inner
def _judge(medium: Medium, number: int, hearer: int) -> None:
    """A frame ends at `hearer`, or at everyone if that is NONE. Those for whom it is meant take it, or do not."""
    frame = medium.frames[np.uint64(number)]
    sibling = frame.parcel
    while sibling != NONE:
        packet = packet_at(medium, sibling)
        link = link_of(medium, packet)
        if hearer == NONE or hearer == (link.source if frame.ack else link.target):
            key = subkey(packet.key, frame.fragment * _ATTEMPTS + frame.attempt)
            key = subkey(key, _ACK_KEY) if frame.ack else key
            outcome = _outcome(medium, number, link.reverse if frame.ack else packet.link, key)
            if frame.ack:
                _take_ack(medium, frame, outcome)
            else:
                _take_data(medium, frame, sibling, outcome, key)
        sibling = packet.sibling


@inlined
def _outcome(medium: Medium, number: int, link_number: int, key: Any) -> int:
    frame, wires = medium.frames[np.uint64(number)], medium.wires
    link = wires.links[np.uint64(link_number)]
    outcome = _NODE_DOWN if frame.cut else fate(link, wires.steps, wires.tracks, frame.start, frame.size, key)
    if outcome == DELIVERED:
        outcome = reception(medium, number, medium.pair_of_link[np.uint64(link_number)], uniform(key, _ERROR_DRAW))
        node_at(medium, link.target).collisions += outcome == _COLLISION
    return outcome


@inlined
def _take_data(medium: Medium, frame: Any, number: int, outcome: int, key: Any) -> None:
    packet, now = packet_at(medium, number), medium.books[0].now
    link, acknowledged = link_of(medium, packet), access.wants_ack(medium, packet)
    if outcome != DELIVERED:
        if acknowledged or frame.fragment == packet.got:
            packet.cause = outcome
        return
    if acknowledged:
        packet.cause = _CHANNEL_BUSY  # if the duty cycle forbids the acknowledgement, and more frames were to follow
        if node_at(medium, link.target).silent_until <= now + medium.radio.turnaround:
            access.prepare_frame(
                medium, link.target, number, frame.fragment, frame.attempt, True, now + medium.radio.turnaround
            )
    if frame.fragment != packet.got:
        return
    packet.got += 1
    if packet.got < access.fragments(medium, packet):
        return
    delay, packet.flying = flight(link, medium.wires.tracks, frame.start, key), True
    if packet.kind == TRAFFIC and delay == 0 and packet.box == NONE:  # nothing follows from it, so it needs no event
        close(medium, packet, DELIVERED, now)
        count_arrival(medium, packet)
    else:
        packet.uses += 1
        schedule(medium, now + delay, ARRIVE, packet.serial, number)


@inner
def _take_ack(medium: Medium, frame: Any, outcome: int) -> None:
    packet = packet_at(medium, frame.parcel)
    sender = link_of(medium, packet).source
    node = node_at(medium, sender)
    if node.head != frame.parcel or node.fragment != frame.fragment or node.state != access.AWAITING_ACK:
        return
    if outcome == DELIVERED:
        access.next_fragment(medium, sender)
    else:
        packet.cause = outcome
