"""Putting a network together: each part of a scenario adds its nodes, and the result is wired once."""

from collections.abc import Sequence
from dataclasses import dataclass

import networkx as nx
import numpy as np

from models.arrays import Floats
from models.channel.geometry import pairs_within
from models.draws import Randomness
from sim.clock import seconds, ticks
from sim.network.links import Link
from sim.network.settings import Network
from sim.network.sites import Sites
from sim.network.topologies import Complete, Graph, Nearest, Range, Topology, check_link_count
from sim.settings import limits
from sim.settings.errors import InputError, blame, suggest
from sim.settings.warning import warn

RELAY = "relay"
_MOVEMENT_STEPS = 1000


@dataclass(frozen=True)
class Node:
    """One node. Its track has a position for each movement step, or just one if it stands still."""

    name: str
    role: str
    group: str
    track: Floats


@dataclass(frozen=True)
class Edge:
    """One direction of a link, as it was laid. With a `reach`, it works only while its ends are closer than that."""

    link: Link
    reach: float | None = None


class Layout:
    """The nodes and links so far, and the names by which a scenario may choose among them."""

    def __init__(self, settings: Network, duration: float, randomness: Randomness) -> None:
        self.settings, self.randomness, self.end = settings, randomness, ticks(duration)
        self.nodes: list[Node] = []
        self.index: dict[str, int] = {}
        self.groups: dict[str, list[int]] = {}
        self.edges: dict[tuple[int, int], Edge] = {}
        self.label_readers: set[int] = set()  # the sensors whose readings are labels
        self.degrees: bool | None = None
        self.movement_step = ticks(settings.movement_step or 0) or max(1, self.end // _MOVEMENT_STEPS)

    def place(self, sites: Sites, role: str, group: str = "") -> list[int]:
        """Add nodes with no links, as members of `group`. Returns their numbers."""
        if len(self.nodes) + len(sites.names) > limits.NODES:
            raise InputError(f"{len(self.nodes) + len(sites.names):,} nodes are past the limit of {limits.NODES:,}.")
        if sites.placed:
            if self.degrees not in (None, sites.degrees):
                raise InputError("Some positions are in degrees and others in metres. Use one of the two.")
            self.degrees = sites.degrees
        first = len(self.nodes)
        if self.settings.movement:
            self._check_positions((self.end // self.movement_step + 1) * (first + len(sites.names)))
        for name, position in zip(sites.names, sites.positions, strict=True):
            if name in self.index:
                raise InputError(f"Two nodes are called '{name}'. Rename one.")
            self.index[name] = len(self.nodes)
            self.nodes.append(Node(name, role, group, self._track(name, group, position)))
        numbers = list(range(first, len(self.nodes)))
        if group:
            self.groups.setdefault(group, []).extend(numbers)
        return numbers

    def join(self, a: int, b: int, link: Link | None = None) -> None:
        """Link two nodes both ways."""
        self.edges[a, b] = self.edges[b, a] = Edge(link or self.settings.link)

    def connect(self, members: Sequence[int], topology: Topology | None, link: Link | None = None) -> list[list[int]]:
        """Link placed nodes by a topology. Returns each one's neighbours, as sorted indices into `members`.

        Nodes that the topology names beyond `members` become relays.
        """
        return self._neighbours(members, self.wire(members, topology, link))

    def wire(self, members: Sequence[int], topology: Topology | None, link: Link | None = None) -> set[tuple[int, int]]:
        """As `connect`, for nodes that talk over several hops. Returns the pairs of nodes that are neighbours."""
        sites = self.sites(members)
        trace = self.settings.trace
        if topology is None and trace and set(sites.names) & {*trace.rows["source"], *trace.rows["target"]}:
            graph: Graph = nx.DiGraph(trace.links())
        else:
            topology = topology or (Nearest() if np.isfinite(sites.positions).all() else Complete())
            graph = topology.connect(sites, self.randomness.generator("topology", self.nodes[members[0]].group))
        check_link_count(graph.number_of_edges())
        if relays := sorted(name for name in graph if name not in self.index):
            if groups := [name for name in relays if name in self.groups or name in self.settings.groups]:
                raise InputError(f"'{groups[0]}' is a group, and a topology links single nodes. Name each of them.")
            known = self.settings.named_sites()
            is_known = known and set(relays) <= set(known.names)
            self.place(known.only(relays) if known and is_known else Sites.unplaced(relays), RELAY)

        pairs = {(self.index[a], self.index[b]) for a, b in graph.edges() if a != b}
        neighbourly, reach = set(pairs), None
        if isinstance(topology, Range) and any(len(self.nodes[node].track) > 1 for node in members):
            reach = topology.radius
            for positions in self.tracks(members):
                near = pairs_within(positions, reach, sites.degrees)
                pairs.update((members[a], members[b]) for a, b in near.tolist())
            neighbourly = set(pairs) if topology.neighbours == "ever" else neighbourly
        if not graph.is_directed():
            pairs |= {(b, a) for a, b in pairs}
        self.edges |= dict.fromkeys(pairs, Edge(link or self.settings.link, reach))
        return neighbourly

    def sites(self, members: Sequence[int]) -> Sites:
        """Where these nodes start."""
        nodes = [self.nodes[member] for member in members]
        return Sites([node.name for node in nodes], np.array([node.track[0] for node in nodes]), bool(self.degrees))

    def tracks(self, members: Sequence[int]) -> Floats:
        """These nodes' positions, by movement step and node."""
        tracks = [self.nodes[member].track for member in members]
        steps = max(map(len, tracks))
        stacked = np.empty((steps, len(tracks), 2))
        for column, track in enumerate(tracks):
            stacked[:, column] = track
        return stacked

    def select(self, names: Sequence[str]) -> list[int]:
        """The nodes that these names of nodes and groups stand for, in order of number."""
        chosen: set[int] = set()
        for name in names:
            for member in self.settings.groups.get(name, [name]):
                if member != name and member in self.settings.groups:
                    raise InputError(f"'{member}' is a group too, and a group lists nodes. Name each of them.")
                if member not in self.groups and member not in self.index:
                    choices = [*self.settings.groups, *self.groups, *self.index]
                    raise InputError(f"There is no node or group '{member}'. {suggest(member, choices)}")
                chosen.update(self.groups.get(member) or [self.index[member]])
        return sorted(chosen)

    def check_names(self) -> None:
        """Once every node is placed, refuse groups and movements that name one that is not there."""
        for group in self.settings.groups:
            with blame(("network", "groups", group)):
                if group in self.index or group in self.groups:
                    raise InputError("A node or group already has this name. Choose another.")
                self.select([group])
        for number, movement in enumerate(self.settings.movement):
            with blame(("network", "movement", number, "nodes")):
                if movement.nodes:
                    self.sites(self.select(movement.nodes)).require_positions("Movement")
                elif self.degrees is None:
                    self.sites([0]).require_positions("Movement")

    def _track(self, name: str, group: str, position: Floats) -> Floats:
        for movement in reversed(self.settings.movement):
            named = {member for entry in movement.nodes or [] for member in self.settings.groups.get(entry, [entry])}
            if (movement.nodes is None or {name, group} & named) and np.isfinite(position).all():
                steps = self.end // self.movement_step + 1
                times = np.asarray(np.arange(steps) * seconds(self.movement_step))
                return movement.track(position, times, bool(self.degrees), self.randomness.generator("movement", name))
        return position[None]

    def _neighbours(self, members: Sequence[int], pairs: set[tuple[int, int]]) -> list[list[int]]:
        row = {member: n for n, member in enumerate(members)}
        graph: Graph = nx.empty_graph(len(members))
        graph.add_edges_from((row[a], row[b]) for a, b in pairs if a in row and b in row)
        if (parts := nx.number_connected_components(graph)) > 1:
            warn(
                f"The network of '{self.nodes[members[0]].group}' is disconnected: it has {parts} parts, and "
                f"{nx.number_of_isolates(graph)} nodes with no neighbour. Each part learns by itself."
            )
        return [sorted(graph[n]) for n in range(len(members))]

    @staticmethod
    def _check_positions(count: int) -> None:
        if count > limits.TIMETABLE_ENTRIES:
            message = f"Movement needs {count:,} positions, past the limit of {limits.TIMETABLE_ENTRIES:,}."
            raise InputError(f"{message} Make this step longer.", "network.movement_step")
