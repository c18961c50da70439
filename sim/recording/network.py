"""The network's part of a record: packets by fate, energy, and frames of nodes and links over time."""

from typing import Any

import numpy as np

from models.arrays import Floats, Ints
from models.channel.link import Fate
from sim.clock import seconds
from sim.network.medium.plan import MediumPlan
from sim.network.transmission import BYTES, IN_FLIGHT, RETRIES, SENT
from sim.recording.energy import BATTERY_METRICS, stepped_columns
from sim.recording.packets import add_packets
from sim.recording.record import Metric, Record
from sim.world.world import World

_STATES = ("send", "receive", "listen", "sleep")
_CAUSES = {
    Fate.RANDOM: ("Random loss", "lost independently of all others"),
    Fate.BURST: ("Burst", "sent while a bursty link was out"),
    Fate.DISTANCE: ("Distance", "lost to the link's length or, on a radio, to noise alone"),
    Fate.BIT_ERROR: ("Bit error", "lost to a wrong bit"),
    Fate.TRACE: ("Measured loss", "lost as the trace says"),
    Fate.ONE_WAY: ("One-way link", "sent against a one-way link"),
    Fate.OUT_OF_RANGE: ("Out of range", "sent to a node that had moved out of range"),
    Fate.LINK_DOWN: ("Link down", "sent on a link that a fault had cut"),
    Fate.PARTITION: ("Partition", "sent across a partition"),
    Fate.BLACKOUT: ("Blackout", "sent during a blackout"),
    Fate.JAMMED: ("Jammed", "sent to or from a jammed node"),
    Fate.NODE_DOWN: ("Node down", "whose receiver was down, or whose sender went down while they waited"),
    Fate.STALE: ("Stale", "meant for a node that has since restarted"),
    Fate.QUEUE_FULL: ("Queue full", "that found the send queue full"),
    Fate.LATE: ("Late", "that arrived after their deadline"),
    Fate.NO_ROUTE: ("No route", "for which there was no path"),
}
_RADIO_CAUSES = {
    Fate.COLLISION: ("Collision", "lost to interference"),
    Fate.CHANNEL_BUSY: ("Channel busy", "given up because the channel never cleared"),
    Fate.HALF_DUPLEX: ("Receiver deaf", "whose receiver was sending, turning round or asleep"),
}
_METRICS = {
    "network.sent": Metric("Packets sent", "packets", "One for each receiver and hop; a retry is not another."),
    "network.delivered": Metric("Packets delivered", "packets"),
    "network.lost": Metric("Packets lost", "packets", "By any cause, lateness included.", "lower"),
    "network.in_flight": Metric("Packets in flight", "packets", "Queued or on their way."),
    "network.retries": Metric(
        "Retries", "transmissions", "Further transmissions of packets that count as sent already."
    ),
    "network.bytes": Metric("Traffic", "bytes", "All that was transmitted, with headers and retries.", "lower", "cost"),
    "network.energy": Metric("Energy", "J", "Spent by all nodes' radios.", "lower", final=True),
    "network.nodes_up": Metric("Nodes running", "nodes"),
}


def network_metrics(medium: MediumPlan) -> dict[str, Metric]:
    """All that the recorder itself measures on this network."""
    losses = {
        f"network.lost_by_cause.{cause.name.lower()}": Metric(label, "packets", f"Packets {meaning}.")
        for cause, (label, meaning) in _causes(medium).items()
    }
    return _METRICS | losses | (BATTERY_METRICS if medium.has_batteries else {})


def _causes(medium: MediumPlan) -> dict[Fate, tuple[str, str]]:
    return _CAUSES | (_RADIO_CAUSES if medium.radio else {})


class NetworkProbe:
    """Reads the transport's ledger once the run is over, when every packet has been settled."""

    def __init__(self, world: World) -> None:
        self.world, self.wiring = world, world.wiring
        self._axes = ("lat", "lon") if self.wiring.tracks.degrees else ("x", "y")
        self._frames: list[dict[str, Floats | Ints]] = []
        self._down: list[Ints] = []

    def take_frame(self, tick: int, values: dict[str, Floats]) -> None:
        """Note where each node is, whether it runs, its `values`, and which links are down."""
        tracks, count = self.wiring.tracks, len(self.wiring.names)
        positions = tracks.positions[min(tick // tracks.step, len(tracks.positions) - 1)]
        if self.world.flat and len(tracks.positions) > 1:
            positions = positions.copy()
            for node, spans in self.world.flat.items():
                if spans[-1][1] > tick and not self.wiring.layout.drifts(node):
                    positions[node] = tracks.positions[spans[-1][0] // tracks.step, node]
        frame = {"time": np.full(count, seconds(tick)), "node": np.arange(count), "up": np.array(self.world.up)}
        self._frames.append(frame | dict(zip(self._axes, positions.T, strict=True)) | values)
        self._down.append(np.flatnonzero(~self.world.transport.working_links(tick)))

    def finish(self, record: Record, ticks: list[int]) -> None:
        """Add the network's metrics at these measurements, and its tables."""
        self.world.transport.close()
        ledger = self.world.transport.wires.ledger
        totals = np.vstack([np.zeros_like(ledger[0]), ledger.cumsum(axis=0)])
        causes = _causes(self.world.medium)
        lost = totals[:, list(causes)].sum(axis=1)
        series = {
            "sent": totals[:, SENT],
            "delivered": totals[:, Fate.DELIVERED],
            "lost": lost,
            "in_flight": totals[:, IN_FLIGHT],
            "bytes": totals[:, BYTES],
            "retries": totals[:, RETRIES],
            "nodes_up": self._nodes_up(np.array(ticks)),
        } | {f"lost_by_cause.{cause.name.lower()}": totals[:, cause] for cause in causes}
        if (series["sent"] != series["delivered"] + lost + series["in_flight"]).any():
            raise AssertionError("packets were not conserved")
        times = [seconds(tick) for tick in ticks]
        for name, values in series.items():
            record.series[f"network.{name}"] = (times, values.tolist())
            record.summary[f"network.{name}"] = int(values[-1])
        self._add_tables(record)
        if tracer := self.world.transport.tracer:
            add_packets(record, tracer, self.wiring.names)

    def _nodes_up(self, ticks: Ints) -> Ints:
        outages = [outage for own in self.world.downtime.values() for outage in own]
        starts, ends = sorted(start for start, _ in outages), sorted(end for _, end in outages)
        return len(self.world.up) - np.searchsorted(starts, ticks, "right") + np.searchsorted(ends, ticks, "right")

    def _add_tables(self, record: Record) -> None:
        wiring, links, layout = self.wiring, self.world.transport.wires.links, self.wiring.layout
        count, last = len(layout.nodes), self._frames[-1]
        nodes: dict[str, Any] = {
            "node": np.arange(count),
            "name": wiring.names,
            "role": [node.role for node in layout.nodes],
            "group": [node.group for node in layout.nodes],
            **dict(zip(self._axes, wiring.tracks.positions[0].T, strict=True)),
            **{name: values for name, values in last.items() if name not in ("time", "node", *self._axes)},
            "send_energy": np.bincount(wiring.source, 8 * links["bytes_sent"] * wiring.send_energy, count),
            "receive_energy": np.bincount(wiring.target, 8 * links["bytes_received"] * wiring.receive_energy, count),
        }
        if self.world.stepped:
            nodes |= stepped_columns(self.world, self.world.stepped)
        counters = {name: links[name].copy() for name in ("sent", "delivered", "bytes_sent")}
        ends = {"link": np.arange(len(links)), "source": wiring.source, "target": wiring.target}
        times = np.repeat([frame["time"][0] for frame in self._frames], [len(down) for down in self._down])
        record.summary["network.energy"] = float(sum(np.sum(nodes.get(f"{state}_energy", 0)) for state in _STATES))
        if self.world.medium.radio:
            record.about["radio"] = self.world.medium.radio.facts()
        record.add_table("nodes", nodes)
        record.add_table("links", ends | {"length": wiring.lengths()} | counters)
        record.add_table("node_frames", *self._frames)
        record.add_table("links_down", {"time": times, "link": np.concatenate(self._down)})
        record.add_spells("node_outages", self.world.downtime, layout.end)
