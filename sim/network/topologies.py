"""Topologies: which nodes are linked."""

import inspect
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import networkx as nx
import numpy as np

from models.channel.geometry import cartesian, pairs_within
from sim.network.sites import Sites
from sim.settings import limits
from sim.settings.base import File, Name
from sim.settings.errors import InputError, suggest
from sim.settings.kinds import Kind
from sim.settings.units import Count, Distance

if TYPE_CHECKING:
    Graph = nx.Graph[Any]
else:
    Graph = nx.Graph

# Given the number of nodes as `n`, these would build a vastly larger graph.
_N_IS_NO_COUNT = {
    "binomial_tree",
    "dorogovtsev_goltsev_mendes_graph",
    "hypercube_graph",
    "kneser_graph",
    "margulis_gabber_galil_graph",
    "mycielski_graph",
    "sudoku_graph",
}


class Topology(Kind):
    """The base of topologies."""

    family: ClassVar[str] = "topology"
    home: ClassVar[str] = __name__

    def connect(self, sites: Sites, generator: np.random.Generator) -> Graph:
        """A graph on the sites' names. An edge of a directed graph that has no reverse is a one-way link."""
        raise NotImplementedError

    def sites(self) -> Sites | None:
        """The nodes that the topology itself names, if it does."""
        return None


def check_link_count(pairs: float) -> None:
    """Refuse a topology with too many links, before it is built."""
    if 2 * pairs > limits.LINKS:
        raise InputError(
            f"This topology has {2 * pairs:,.0f} directed links, past the limit of {limits.LINKS:,}. "
            "Link fewer nodes, as with {kind: nearest, neighbours: 8}."
        )


def _graph(sites: Sites, pairs: list[list[int]]) -> Graph:
    graph: Graph = nx.Graph()
    graph.add_edges_from((sites.names[a], sites.names[b]) for a, b in pairs)
    return graph


class Range(Topology):
    """Links nodes that are less than `radius` apart. Nodes that move lose and gain links as they go."""

    kind: ClassVar[str] = "range"
    radius: Distance
    """How far a node reaches."""
    neighbours: Literal["at_start", "ever"] = "at_start"
    """Whom a moving sensor learns with: those in range at the start, or all that it ever meets."""

    def connect(self, sites: Sites, generator: np.random.Generator) -> Graph:
        sites.require_positions("A range topology")
        if len(sites.names) ** 2 > limits.LINKS:
            from scipy.spatial import KDTree

            tree = KDTree(cartesian(sites.positions, sites.degrees))
            check_link_count((tree.count_neighbors(tree, self.radius) - tree.n) / 2)
        return _graph(sites, pairs_within(sites.positions, self.radius, sites.degrees).tolist())


class Nearest(Topology):
    """Links each node to those nearest to it at the start. Links go both ways, so a node may have more."""

    kind: ClassVar[str] = "nearest"
    neighbours: Count = 4
    """How many each node chooses."""

    def connect(self, sites: Sites, generator: np.random.Generator) -> Graph:
        from scipy.spatial import KDTree

        sites.require_positions("A nearest-neighbour topology")
        points, count = cartesian(sites.positions, sites.degrees), min(self.neighbours, len(sites.names) - 1)
        check_link_count(len(points) * count / 2)
        nearest = np.reshape(KDTree(points).query(points, count + 1)[1], (len(points), -1)).tolist()
        return _graph(sites, [[a, b] for a, row in enumerate(nearest) for b in [b for b in row if b != a][:count]])


class Complete(Topology):
    """Links every node to every other."""

    kind: ClassVar[str] = "complete"

    def connect(self, sites: Sites, generator: np.random.Generator) -> Graph:
        check_link_count(len(sites.names) * (len(sites.names) - 1) / 2)
        graph: Graph = nx.complete_graph(sites.names)
        return graph


class Generated(Topology):
    """A graph from one of NetworkX's generators. Its nodes are the stations, in order."""

    kind: ClassVar[str] = "networkx"
    generator: str
    """The function's name, such as `cycle_graph` or `watts_strogatz_graph`."""
    arguments: dict[str, Any] = {}
    """Its arguments. Shoal passes the number of nodes as `n`, and the `seed`."""

    def connect(self, sites: Sites, generator: np.random.Generator) -> Graph:
        known = {name: function for name, function in vars(nx.generators).items() if callable(function)}
        function = known.get(self.generator) or known.get(f"{self.generator}_graph")
        if function is None:
            raise InputError(f"NetworkX has no generator '{self.generator}'. {suggest(self.generator, known)}")
        count, parameters = len(sites.names), inspect.signature(function).parameters
        ours = {"seed": int(generator.integers(2**32))} | ({} if function.__name__ in _N_IS_NO_COUNT else {"n": count})
        arguments = {name: value for name, value in ours.items() if name in parameters} | self.arguments
        try:
            graph: Graph = function(**arguments)
        except (TypeError, ValueError, nx.NetworkXException) as error:
            takes = ", ".join(list(parameters)[:5])
            raise InputError(f"{self.generator} failed: {error}. Its arguments are {takes}.") from None
        if not isinstance(graph, nx.Graph):
            raise InputError(f"{self.generator} does not make one graph. Choose another generator.")
        if len(graph) != count:
            raise InputError(f"{self.generator} made {len(graph)} nodes, and there are {count} to link.")
        return nx.relabel_nodes(graph, dict(zip(graph, sites.names, strict=True)))


class Edges(Topology):
    """The links that the scenario lists."""

    kind: ClassVar[str] = "edges"
    links: list[tuple[Name, Name]]
    """Pairs of nodes. A node that is not a sensor or a party relays packets."""

    def connect(self, sites: Sites, generator: np.random.Generator) -> Graph:
        return nx.Graph(self.links)


class FromFile(Topology):
    """A graph from a GraphML, GML or edge-list file. Nodes beyond the stations relay packets."""

    kind: ClassVar[str] = "file"
    file: File
    """The file. Its nodes match the stations by name or, where stations have no names, in order."""

    @cached_property
    def _graph(self) -> Graph:
        from sim.files.graphs import read_graph

        return read_graph(self.file)

    def sites(self) -> Sites:
        nodes = self._graph.nodes
        degrees = any("lat" in attributes for attributes in nodes.values())
        axes = ("lat", "lon") if degrees else ("x", "y")
        positions = [[attributes.get(axis, np.nan) for axis in axes] for attributes in nodes.values()]
        return Sites(list(nodes), np.array(positions, dtype=float).reshape(-1, 2), degrees)

    def connect(self, sites: Sites, generator: np.random.Generator) -> Graph:
        return self._graph
