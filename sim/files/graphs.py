"""Topologies from GraphML, GML and edge lists."""

import io
import re
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import networkx as nx
import pandas as pd

from sim.files.columns import Column, Style
from sim.files.contents import format_of, read_bytes, read_text, reading
from sim.files.edge_lists import check_graph_size, read_edges
from sim.files.names import plain, warn_of_near_twins
from sim.files.positions import coordinates, read_positions
from sim.settings import limits
from sim.settings.errors import InputError
from sim.settings.warning import warn

__all__ = ["read_graph", "read_positions"]


_GML_START = re.compile(r"^\s*graph\s*\[", re.MULTILINE)
_FOREIGN = (".gexf", ".net", ".dot", ".gv", ".json", ".adjlist", ".mtx", ".xlsx", ".xls", ".parquet")

Nodes = dict[Any, dict[str, Any]]


def _check_marks(path: Path, text: str, marks: tuple[str, str], asides: str) -> None:
    """Refuse too many nodes or edges by the patterns that open them, outside of `asides`, before parsing any."""
    if text.count("node") > limits.NODES or text.count("edge") > limits.LINKS:
        text = re.sub(asides, "", text)
        check_graph_size(path, nodes=len(re.findall(marks[0], text)))
        check_graph_size(path, edges=len(re.findall(marks[1], text)))


def _parse(path: Path) -> tuple[Nodes, list[tuple[Any, Any]], bool]:
    """The nodes with their attributes, the edges with their repeats, and whether those are directed."""
    kind = format_of(path)
    if kind in _FOREIGN:
        raise InputError(f"{path}: {kind} topologies are not read. Save it as GraphML, GML or a CSV of edges.")
    graph: nx.Graph[Any]
    if kind in (".graphml", ".xml"):
        contents = read_bytes(path).lstrip()
        _check_marks(path, contents.decode("latin-1"), (r"<node\s", r"<edge\s"), r"(?s)<!(--.*?--|\[CDATA\[.*?\]\])>")
        # NetworkX warns of ports and untyped keys, which do not matter here.
        with reading(path, "GraphML"), warnings.catch_warnings(action="ignore"):
            graph = nx.read_graphml(io.BytesIO(contents), force_multigraph=True)
    elif kind == ".gml":
        # Published files repeat edges without declaring a multigraph, which NetworkX refuses.
        text = _GML_START.sub(r"\g<0> multigraph 1 ", read_text(path), count=1)
        _check_marks(path, text, (r"node(?<!\wnode)\s*\[", r"edge(?<!\wedge)\s*\["), r'"[^"]*"|#.*')
        with reading(path, "GML"):
            graph = nx.parse_gml(text, label="id")
    else:
        text = read_text(path)
        if text.lstrip().startswith("<") or ("graph" in text and _GML_START.search(text)):
            raise InputError(f"{path} is not a list of edges. Give it the extension .graphml or .gml.")
        edges, directed = read_edges(text, path)
        return {node: {} for edge in edges for node in edge}, edges, directed
    nodes = {node: {plain(key): value for key, value in data.items()} for node, data in graph.nodes.items()}
    if str(graph.graph.get("crs")).lower().endswith("epsg:4326"):
        # OSMnx keeps degrees in x and y.
        nodes = {node: {"lon": data.get("x"), "lat": data.get("y")} | data for node, data in nodes.items()}
    return nodes, list(graph.edges()), graph.is_directed()


def _names(nodes: Nodes) -> dict[Any, str]:
    """Each node's label if no other has it, and otherwise its id; ids alone if the two would clash."""
    labels = {node: str(data.get("label", "")).strip() for node, data in nodes.items()}
    uses = Counter(labels.values())
    names = {node: label if label and uses[label] == 1 else str(node) for node, label in labels.items()}
    return names if len(set(names.values())) == len(names) else {node: str(node) for node in nodes}


def _positions(nodes: Nodes, path: Path) -> dict[Any, dict[str, float]]:
    style = Style(f"{path}, node", decimal=".", has_settings=False)
    for axes in (("lat", "lon"), ("x", "y")):
        placed = {node: data for node, data in nodes.items() if all(axis in data for axis in axes)}
        cells = pd.DataFrame(
            [[str(data[axis]).strip() for axis in axes] for data in placed.values()],
            list(placed),
            axes,
            "str",
        )
        frame = pd.DataFrame({axis: coordinates(axis, Column(axis, cells[axis], style)) for axis in axes}).dropna()
        if len(frame):
            return {node: dict(zip(axes, place, strict=True)) for node, *place in frame.itertuples()}
    return {}


def read_graph(path: Path) -> "nx.Graph[str]":
    """The file's graph, with no repeated edge or self-loop: a `DiGraph` only if the file says so.

    Nodes are named by text, in the file's order. Those with a position have `lat` and `lon`, or `x` and `y`.
    """
    nodes, edges, directed = _parse(path)
    if not nodes:
        raise InputError(f"{path} has no nodes.")
    check_graph_size(path, nodes=len(nodes), edges=len(edges))
    names, positions = _names(nodes), _positions(nodes, path)
    warn_of_near_twins(names.values(), str(path))
    graph: nx.Graph[str] = nx.DiGraph() if directed else nx.Graph()
    graph.add_nodes_from((names[node], positions.get(node, {})) for node in nodes)
    links = [(names[source], names[target]) for source, target in edges if source != target]
    graph.add_edges_from(links)
    if loops := len(edges) - len(links):
        warn(f"{path}: dropped {loops:,} of {len(edges):,} edges, which join a node to itself.")
    if repeats := len(links) - graph.number_of_edges():
        warn(f"{path}: merged {repeats:,} of {len(edges):,} edges, which repeat another.")
    return graph
