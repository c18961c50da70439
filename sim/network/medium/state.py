"""All that the stepped medium knows, in arrays. Times are ticks, and −1 stands for no packet, frame or node."""

from typing import Any, NamedTuple

import numpy as np

from models.arrays import Floats, Ints
from sim.network.radio.figures import Figures
from sim.network.transmission import Wires

NONE = -1
WAKING = 0  # the mailbox of messages
# What a node spends energy on.
USES = ("send", "receive", "listen", "sleep", "idle", "sensing", "computing")
SEND, RECEIVE, LISTEN, SLEEP, IDLE, SENSING, COMPUTING = range(len(USES))


def _record(**fields: str) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)


# One message on one link. Those that share a radio's frames are a parcel: a chain of siblings, known by the first.
PACKET = _record(
    link="i4",
    sibling="i4",
    next="i4",  # in its sender's queue, or among the spare records
    next_mail="i4",
    uses="i4",  # the queues, events and mailboxes that name it
    holds="i4",  # of a parcel: its sender's queue and its frames; on a link, 1 while it is being sent
    got="i4",  # the fragments that its receiver has
    box="i4",  # its mailbox; for traffic that has further to go, its route
    traced="i4",  # its row in the trace, or 0
    kind="i1",
    cause="i1",  # why it has not got through so far
    attempt="i1",
    open="?",  # whether the ledger still awaits its fate
    flying="?",  # whether it has left its sender for good
    broadcast="?",
    listed="?",  # whether it is in its link's line
    size="i8",
    reply_size="i8",
    serial="i8",
    key="u8",
    born="i8",  # when its message was first handed over
    handed="i8",
    done="i8",  # when its last attempt was over; in a mailbox, when it arrived
    arrives="i8",  # if its last attempt on a link gets through
    since="i8",
    deadline="i8",  # of a query: its reply's
)

FRAME = _record(
    sender="i4",
    parcel="i4",
    next="i4",  # among the spare records
    uses="i4",
    fragment="i4",
    attempt="i4",
    ack="?",
    on_air="?",
    cut="?",  # whether its sender went down before its end
    size="i8",
    start="i8",
    end="i8",
    step="i8",  # of movement, at its start
)

# What every signal changes at every node that it reaches: half a cache line.
EAR = _record(
    power="f8",  # the sum of the signals
    fresh="f8",  # the part of it that began at `fresh_at`
    fresh_at="i8",
    locked="i4",  # the frame that it is taking in
    audible="i2",  # how many signals are strong enough to be taken up
    sensing="?",
    found_busy="?",
)

NODE = _record(
    # Receiving.
    up="?",
    asleep="?",
    spoilt="?",
    empty="?",
    drained="?",  # whether a lump has just taken the last of its charge
    signal="f8",  # the gain of the frame that it has locked on
    locked_at="i8",
    stretch_from="i8",  # since when the interference has been as it is
    log_intact="f8",
    deaf_until="i8",
    # Spending.
    settled="i8",  # up to when its energy is accounted for
    send_power="f8",
    receive_power="f8",
    active="i8",  # how many transmissions it sends or takes in
    listen_power="f8",
    sleep_power="f8",
    idle_power="f8",
    sensing="f8",  # joules for each sample
    computing="f8",
    capacity="f8",  # infinite with no battery
    charge="f8",
    lowest="f8",  # of its charges before that one
    harvest="f8",  # now
    harvested="f8",
    check_at="i8",
    # Sending.
    head="i4",
    tail="i4",
    queued="i4",
    state="i4",
    fragment="i4",
    attempt="i4",
    backoffs="i4",
    frame="i4",  # on the air, or about to be
    timer="i8",  # the number of the one that counts
    draws="i8",
    free_at="i8",
    silent_until="i8",
    opens="i8",
    toggle="i8",  # the next within the cycle
    # Its life.
    started="i8",
    stopped="i8",
    dies="i8",  # when it runs empty, if an earlier pass of the run has found that
    restart="f8",  # the charge at which it does
    noon="f8",  # its harvest then
    daylight="i8",
    sunrise="i8",
    air_time="i8",
    frames="i8",
    collisions="i8",
)

# For each independent link: the packets that it has yet to send, and what sending costs.
LINE = _record(
    head="i4",
    tail="i4",
    queued="i8",
    started="i8",  # the serial of the packet that last took its turn
    send_power="f8",
    receive_power="f8",
    send_price="f8",  # for a byte
    receive_price="f8",
)

SOURCE = _record(
    node="i8",
    route="i8",  # its row of `Medium.routes`, or −1 to send to the neighbours
    size="i8",
    every="i8",
    key="u8",
    made="i8",
    poisson="?",
)

BOOKS = _record(
    now="i8",
    booked="i8",  # the tick at which the ledger files what happens now
    events="i8",
    serial="i8",
    spare_packet="i8",
    spare_packets="i8",
    spare_frame="i8",
    spare_frames="i8",
    switches="i8",
    unforeseen="i8",  # a node whose running empty was learned of too late
    offered="i8",
    arrived="i8",
    missed="i8",
    delay="f8",
)


class Medium(NamedTuple):
    """Python replaces `events`, `packets` and `frames` when they run short."""

    wires: Wires
    first_link: Ints
    books: Any  # one record
    events: Ints  # a heap of (when, order, what)
    packets: Any
    frames: Any
    boxes: Ints  # for each mailbox, its first and last packet
    switches: Ints  # the nodes that have just run empty, or have charged enough
    nodes: Any
    spent: Floats  # by node and use
    most_packets: int  # that one event can make
    most_events: int
    # Independent links.
    lines: Any
    # A radio.
    on_radio: bool
    radio: Figures
    send_power: float
    receive_power: float
    air_times: Ints  # by payload
    errors: Floats
    ears: Any
    first_hearer: Ints
    hearers: Any
    gains: Any  # empty if nodes move
    pair_of_link: Ints
    cycle: int
    span: int
    toggles: Ints
    first_toggle: Ints
    # Traffic.
    sources: Any
    reach: Floats  # of each link, by the topology
    destinations: Ints  # for each route; its complement while the route is out of date
    routes: Ints
    frontier: Ints
