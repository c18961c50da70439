"""The `traffic` section as a part of a run."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from models.arrays import Floats, Ints
from models.draws import uniforms
from sim.clock import TICKS_PER_SECOND, ticks
from sim.network.air_time import Load
from sim.network.layout import Layout
from sim.network.medium.state import NONE, SOURCE
from sim.network.sites import Sites
from sim.network.topologies import Edges
from sim.recording.record import Metric, Record
from sim.settings import limits
from sim.settings.errors import InputError, blame
from sim.traffic.settings import NEIGHBOURS, Source

if TYPE_CHECKING:
    from sim.recording.recorder import Probe
    from sim.world.world import World

_OFFSET_DRAW = 1 << 62
_METRICS = {
    "traffic.served": Metric(
        "Share served", "share", "The delivery, times the share of the messages due that were sent at all.", "higher"
    ),
    "traffic.offered": Metric("Messages offered", "messages", "One for each message made and intended receiver."),
    "traffic.delivery": Metric(
        "Delivery", "share", "Of the messages offered so far, those that have arrived. See also those missed.", "higher"
    ),
    "traffic.delay_mean": Metric("Mean delay", "s", "From hand-over to arrival, over those that arrived.", "lower"),
    "traffic.missed": Metric(
        "Messages missed", "messages", "Never offered, since their sender was down or had no neighbour.", "lower"
    ),
}


def place_plain_nodes(layout: Layout) -> None:
    """Where nothing learns, the nodes are those that the network's files name."""
    sites, topology = layout.settings.named_sites(), layout.settings.topology
    if sites is None and isinstance(topology, Edges) and topology.links:
        sites = Sites.unplaced(list(dict.fromkeys(name for link in topology.links for name in link)))
    if sites is None:
        message = "Traffic alone needs nodes. Give network.positions, or a topology that names them, such as `edges`."
        raise InputError(message, "traffic")
    nodes = layout.place(sites, "node")
    with blame("network.topology"):
        layout.wire(nodes, layout.settings.topology)


@dataclass(frozen=True)
class TrafficPart:
    """A record for each sender of each source, with the tick of its first message."""

    section: ClassVar[str] = "traffic"
    metrics: ClassVar[dict[str, Metric]] = _METRICS
    settings: list[Source]
    beat: int
    sources: Any
    first: Ints
    destinations: Ints

    @classmethod
    def plan(cls, settings: list[Source], layout: Layout, beat: int) -> "TrafficPart":
        """Once every node is placed."""
        destinations: list[int] = []
        records, messages = [], 0.0
        for number, source in enumerate(settings):
            with blame(("traffic", number, "to")):
                receiver = _receiver(source, layout)
            with blame(("traffic", number, "from")):
                senders = range(len(layout.nodes)) if source.senders is None else layout.select(source.senders)
                if not (senders := [node for node in senders if node != receiver]):
                    raise InputError("Nobody sends but the receiver. Name other nodes.")
            if (messages := messages + len(senders) * layout.end / ticks(source.every)) > limits.MESSAGES:
                message = f"{messages:,.0f} messages are past the limit of {limits.MESSAGES:,}. Make this longer."
                raise InputError(message, ("traffic", number, "every"))
            if receiver is not None and receiver not in destinations:
                destinations.append(receiver)
            own = np.zeros(len(senders), dtype=SOURCE)
            own["node"], own["route"] = senders, NONE if receiver is None else destinations.index(receiver)
            own["size"], own["every"], own["poisson"] = source.size, ticks(source.every), source.arrivals == "poisson"
            own["key"] = layout.randomness.keys(f"traffic {number}", [layout.nodes[node].name for node in senders])
            offsets = uniforms(own["key"], np.array([_OFFSET_DRAW])) * own["every"] * (source.arrivals == "staggered")
            records.append((own, offsets.astype(np.int64)))
        layout.has_traffic = True
        sources, first = (np.concatenate(parts) for parts in zip(*records, strict=True))
        return cls(settings, beat, sources, first, np.array(destinations, dtype=np.int64))

    def describe(self) -> str:
        from analysis import words

        """A sentence for `check`."""
        rate = (TICKS_PER_SECOND / self.sources["every"]).sum()
        nodes = words.count(len(np.unique(self.sources["node"])), "node sends", "nodes send")
        return f"Plain traffic: {nodes} {rate:,.4g} {'message' if rate == 1 else 'messages'} a second in all."

    def add_load(self, load: Load) -> None:
        """Add every source's bytes."""
        sources, wiring = self.sources, load.wiring
        rates = sources["size"] * (TICKS_PER_SECOND / sources["every"])
        own = sources["route"] == NONE
        links = np.flatnonzero(load.linked)
        load.add(
            links, np.bincount(sources["node"][own], rates[own], len(wiring.names))[wiring.source[links]].astype(float)
        )
        for route, destination in enumerate(self.destinations.tolist()):
            own = sources["route"] == route
            load.add_routed(sources["node"][own], destination, rates[own])

    def start(self, world: "World") -> list["Probe"]:
        """The medium itself makes the messages."""
        assert world.stepped
        world.stepped.add_sources(self.sources.copy(), self.first, self.destinations)
        return [TrafficProbe(world.stepped.medium.books[0], world.stepped.medium.sources)]


class TrafficProbe:
    """Reads the medium's running totals."""

    def __init__(self, books: Any, sources: Any) -> None:
        self._books, self._sources = books, sources

    def totals(self) -> None:
        """Its figures are over the whole run so far."""

    def measure(self, earlier: None, nodes: dict[str, Floats]) -> dict[str, float]:
        """The metrics now."""
        offered, arrived = int(self._books["offered"]), int(self._books["arrived"])
        due, missed = int(self._sources["made"].sum()), int(self._books["missed"])
        return {
            "traffic.served": arrived / max(offered, 1) * (due - missed) / due if due else np.nan,
            "traffic.offered": offered,
            "traffic.delivery": arrived / offered if offered else np.nan,
            "traffic.delay_mean": float(self._books["delay"]) / arrived / TICKS_PER_SECOND if arrived else np.nan,
            "traffic.missed": missed,
        }

    def finish(self, record: Record) -> None:
        """It has no tables."""


def _receiver(source: Source, layout: Layout) -> int | None:
    if source.to.lower() in NEIGHBOURS:
        if source.to in layout.index:
            raise InputError(f"A node is called '{source.to}', which here means every neighbour. Rename it.")
        return None
    if len(nodes := layout.select([source.to])) > 1:
        raise InputError(f"'{source.to}' is a group. Name one node, with an entry for each receiver, or `neighbours`.")
    return nodes[0]
