"""Topologies: which nodes are linked."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import model_validator

from models.channel.geometry import cartesian
from sim.network.nearby import in_range, nearest
from sim.network.pairs import NamedPairs, check_link_count, named_pairs
from sim.network.sites import Sites
from sim.settings.base import File, Name, Names, wrong
from sim.settings.kinds import Kind
from sim.settings.objects import is_object
from sim.settings.plugins import broken
from sim.settings.units import Count, Distance

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

    Graph = nx.Graph[Any]


class Topology(Kind):
    """The base of topologies."""

    family: ClassVar[str] = "topology"
    home: ClassVar[str] = __name__
    _methods: ClassVar[tuple[str, ...]] = ("connect",)

    @classmethod
    def expand(cls, value: object) -> object:
        """A graph, or a DataFrame of edges, has become a file by now."""
        return {"kind": "file", "file": value} if isinstance(value, str) and is_object(value) else super().expand(value)

    def connect(self, sites: Sites, generator: np.random.Generator) -> "Graph":
        """A NetworkX graph on `sites.names`. An edge of a directed graph that has no reverse is a one-way link.

        `sites.positions` are in degrees if `sites.degrees`, and otherwise in metres.
        """
        raise NotImplementedError

    def sites(self) -> Sites | None:
        """The nodes that the topology itself names, if it does."""
        return None


class _Paired(Topology):
    """A topology that lists its links as arrays. It makes a graph of them only for those who ask."""

    def _pairs(self, sites: Sites) -> NamedPairs:
        raise NotImplementedError

    def _first_nodes(self, sites: Sites) -> list[str]:
        """The nodes that the graph has even without a link."""
        return []

    def connect(self, sites: Sites, generator: np.random.Generator) -> "Graph":
        import networkx as nx

        pairs = self._pairs(sites)
        graph: Graph = nx.empty_graph(self._first_nodes(sites))
        ends = zip(pairs.first.tolist(), pairs.second.tolist(), strict=True)
        graph.add_edges_from((pairs.names[a], pairs.names[b]) for a, b in ends)
        return graph


def links_of(topology: Topology, sites: Sites, generator: Callable[[], np.random.Generator]) -> NamedPairs:
    """The links that `topology.connect` gives, without building a graph where the topology needs none."""
    if isinstance(topology, _Paired) and type(topology).connect is _Paired.connect:
        return topology._pairs(sites)
    import networkx as nx

    graph = topology.connect(sites, generator())
    if not (isinstance(graph, nx.Graph) and all(isinstance(node, str) for node in graph)):
        raise broken(topology.connect, f"must return a NetworkX graph on names such as {sites.names[0]!r}")
    return named_pairs(graph.edges(), directed=graph.is_directed(), also=graph)


class Range(_Paired):
    """Links nodes that are less than `radius` apart. Nodes that move lose and gain links as they go."""

    kind: ClassVar[str] = "range"
    radius: Distance
    """How far a node reaches."""
    neighbours: Literal["at_start", "ever"] = "at_start"
    """Whom a moving sensor learns with: those in range at the start, or all that it ever meets."""

    def _pairs(self, sites: Sites) -> NamedPairs:
        sites.require_positions("A range topology")
        first, second = in_range(sites.positions, self.radius, sites.degrees).T
        return NamedPairs(sites.names, first, second)


class Nearest(_Paired):
    """Links each node to those nearest to it at the start. Links go both ways, so a node may have more."""

    kind: ClassVar[str] = "nearest"
    neighbours: Count = 4
    """How many each node chooses."""

    def _pairs(self, sites: Sites) -> NamedPairs:
        sites.require_positions("A nearest-neighbour topology")
        points, count = cartesian(sites.positions, sites.degrees), min(self.neighbours, len(sites.names) - 1)
        check_link_count(len(points) * count, exact=False)
        return NamedPairs(sites.names, np.repeat(np.arange(len(points)), count), nearest(points, count).ravel())


class Complete(_Paired):
    """Links every node to every other."""

    kind: ClassVar[str] = "complete"

    def _pairs(self, sites: Sites) -> NamedPairs:
        check_link_count(len(sites.names) * (len(sites.names) - 1))
        first, second = np.triu_indices(len(sites.names), 1)
        return NamedPairs(sites.names, first, second)

    def _first_nodes(self, sites: Sites) -> list[str]:
        return sites.names


class Generated(Topology):
    """A graph from one of NetworkX's generators. Its nodes are the stations, in order."""

    kind: ClassVar[str] = "networkx"
    generator: str
    """The function's name, such as `cycle_graph` or `watts_strogatz_graph`."""
    arguments: dict[str, Any] = {}
    """Its arguments. Shoal passes the number of nodes as `n`, and the `seed`."""

    def connect(self, sites: Sites, generator: np.random.Generator) -> "Graph":
        import networkx as nx

        from sim.network.generators import generate

        graph = generate(self.generator, self.arguments, len(sites.names), int(generator.integers(2**32)))
        return nx.relabel_nodes(graph, dict(zip(graph, sites.names, strict=True)))


class Edges(_Paired):
    """The links that the scenario lists."""

    kind: ClassVar[str] = "edges"
    links: list[tuple[Name, Name]]
    """Pairs of nodes. A node that is not a sensor or a party relays packets."""

    def _pairs(self, sites: Sites) -> NamedPairs:
        return named_pairs(self.links, directed=False)


class FromFile(Topology):
    """A graph from a GraphML, GML or edge-list file. Nodes beyond the stations relay packets.

    Synthetic data put a sensor on each node. A node is named by its label if no other node has it, and otherwise by its
    id. Its position is `lat` and `lon` in degrees, or else `x` and `y` in metres, even a drawing program's.
    """

    kind: ClassVar[str] = "file"
    file: File
    """The file. Its nodes match the stations by name or, where stations have no names, in order."""
    delivery: Name | None = None
    """The column, or its number, with each link's share of packets delivered. By default `delivery`, `pdr` or `prr`. A
    share is written as `0.3` or `30%`, or in per cent under a name such as `pdr (%)`. A direction that delivers nothing
    is no link.
    """
    loss: Name | None = None
    """The same for the share lost. By default, `loss` or `loss_rate`. It comes on top of `network.link.loss`."""
    latency: Name | None = None
    """The same for a delay, which adds to `network.link.latency`. By default, `latency` or `delay`. It is in seconds,
    or in another unit as in `latency (ms)`, `latency_ms` or `20 ms`.
    """
    ignore: Names = []
    """Further columns that say nothing of the links' quality, and need no warning. Any other column of numbers, such as
    `weight`, is not read, and gets one.
    """

    @model_validator(mode="after")
    def _has_one_share(self) -> Self:
        if self.delivery and self.loss:
            raise wrong("loss", "Name a column of `delivery` or one of `loss`, and not both.")
        return self

    @cached_property
    def _graph(self) -> "Graph":
        from sim.files.graphs import read_graph

        named = {role: name for role in ("delivery", "loss", "latency") if (name := getattr(self, role))}
        return read_graph(self.file, named, self.ignore)

    @property
    def _values(self) -> "pd.DataFrame | None":
        """The `delivery` and `latency` from each `source` to its `target`, if the file gives either."""
        return self._graph.graph.get("values")

    def sites(self) -> Sites:
        nodes = self._graph.nodes
        degrees = any("lat" in attributes for attributes in nodes.values())
        axes = ("lat", "lon") if degrees else ("x", "y")
        positions = [[attributes.get(axis, np.nan) for axis in axes] for attributes in nodes.values()]
        return Sites(list(nodes), np.array(positions, dtype=float).reshape(-1, 2), degrees)

    def connect(self, sites: Sites, generator: np.random.Generator) -> "Graph":
        return self._graph
