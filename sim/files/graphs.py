"""Topologies from GraphML, GML and edge lists."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from models.arrays import Bools, Ints
from sim.files.binary import parquet_table
from sim.files.columns import Column
from sim.files.contents import format_of, read_bytes, read_text, reading
from sim.files.edge_lists import EdgeTable, as_list, list_watch, read_edges
from sim.files.graph_marks import GmlMarks, GraphmlMarks, marks_watch
from sim.files.graph_size import check_graph_size, count_links
from sim.files.link_values import link_values
from sim.files.names import plain, split_unit, warn_of_near_twins
from sim.files.positions import coordinates, find_axes, read_positions
from sim.files.reading import PARQUET, plain_style
from sim.files.style import Style
from sim.files.table import Table
from sim.settings import limits
from sim.settings.errors import InputError
from sim.settings.warning import warn

if TYPE_CHECKING:
    import networkx as nx

__all__ = ["read_graph", "read_positions"]


_GML_START = re.compile(r"^\s*graph\s*\[", re.MULTILINE)
_FOREIGN = (".gexf", ".net", ".dot", ".gv", ".json", ".adjlist", ".mtx", ".sif", ".xlsx", ".xls")
_ENDS = ("source", "target")

Nodes = dict[Any, dict[str, Any]]


def _parse(path: Path, style: Style) -> "nx.Graph[Any]":
    """A GraphML or GML file as a multigraph."""
    if format_of(path) != ".gml":
        contents = read_bytes(path, marks_watch(path, GraphmlMarks())).lstrip()
        from sim.files.graphml import parse_graphml

        style.account.format = "GraphML"
        return parse_graphml(contents, path, style.account)
    # Published files repeat edges without declaring a multigraph, which NetworkX refuses.
    text = _GML_START.sub(r"\g<0> multigraph 1 ", read_text(path, None, marks_watch(path, GmlMarks())), count=1)
    import networkx as nx

    style.account.format = "GML"
    with reading(path, "GML"):
        graph: nx.Graph[Any] = nx.parse_gml(text, label="id")
    if groups := [node for node, about in graph.nodes.items() if about.get("isGroup") and not graph.degree[node]]:
        style.account.note(f"Groups are no nodes, and their members are ({len(groups):,} groups).")
        graph.remove_nodes_from(groups)
    return graph


def _columns(records: Sequence[Mapping[str, Any]], index: pd.Index, style: Style) -> list[Column]:
    """The attributes of nodes or edges that are plain values."""
    keys = dict.fromkeys(
        key for record in records for key, value in record.items() if isinstance(value, str | int | float)
    )
    cells = {key: pd.Series([str(record.get(key, "")).strip() for record in records], index, "str") for key in keys}
    return [Column(key, cells[key], style, split_unit(key)[1]) for key in keys]


def _names(nodes: Nodes) -> dict[Any, str]:
    """Each node's label if no other has it, and otherwise its id; ids alone if the two would clash."""
    labels = {
        node: str({plain(str(key)): value for key, value in data.items()}.get("label", "")).strip()
        for node, data in nodes.items()
    }
    uses = Counter(labels.values())
    names = {node: label if label and uses[label] == 1 else str(node) for node, label in labels.items()}
    return names if len(set(names.values())) == len(names) else {node: str(node) for node in nodes}


def _positions(graph: "nx.Graph[Any]", path: Path, style: Style) -> dict[Any, dict[str, float]]:
    nodes: Nodes = {node: {str(key): value for key, value in data.items()} for node, data in graph.nodes.items()}
    if str(graph.graph.get("crs")).lower().endswith("epsg:4326"):
        # OSMnx keeps degrees in x and y.
        nodes = {node: {"lon": data.get("x"), "lat": data.get("y")} | data for node, data in nodes.items()}
    spellings: dict[str, str] = {}
    records = [
        {spellings.setdefault(plain(key), key): value for key, value in data.items() if plain(key)[:1] in "lxy"}
        for data in nodes.values()
    ]
    columns = _columns(records, pd.Index(list(nodes)), replace(style, place=f"{path}, node"))
    table = Table(str(path), columns)
    if not (axes := find_axes(table)):
        return {}
    cure = "name the attributes lat and lon; for metres, name them `x (m)` and `y (m)`"
    frame = pd.DataFrame(coordinates(table, axes, cure), list(nodes))
    for axis, (column, unit) in axes.items():
        style.account.describe(column.name, "position", unit or ("m" if axis in "xy" else "degrees"), column.floats())
    if (half := frame.isna().sum(axis=1) == 1).any():
        warn(f"{path}, node {half.idxmax()}: it has only one of {' and '.join(axes)}, and so no position.")
    return {node: dict(zip(axes, place, strict=True)) for node, *place in frame.dropna().itertuples()}


def _structured(path: Path, style: Style) -> tuple[dict[str, dict[str, float]], EdgeTable]:
    """The nodes of a GraphML or GML file by name, with their positions, and its edges."""
    style = replace(style, place=f"{path}, edge", decimal=".")
    graph = _parse(path, style)
    if not len(graph):
        raise InputError(f"{path} has no nodes.")
    names, positions = _names(dict(graph.nodes.items())), _positions(graph, path, style)
    edges = list(graph.edges(data=True))
    index = pd.RangeIndex(1, len(edges) + 1)
    ends = [
        Column(end, pd.Series([names[edge[at]] for edge in edges], index, "str"), style) for at, end in enumerate(_ENDS)
    ]
    others = [column for column in _columns([edge[2] for edge in edges], index, style) if column.name not in _ENDS]
    style.account.count_rows(len(edges))
    style.account.note(f"It has {len(graph):,} nodes, {len(positions):,} with a position. Its rows are its edges.")
    table = Table.of_file(str(path), [*ends, *others], style.account)
    return {names[node]: positions.get(node, {}) for node in graph}, EdgeTable(table, _ENDS, graph.is_directed())


def _listed(path: Path, style: Style) -> EdgeTable:
    if format_of(path) in PARQUET:
        return read_edges(as_list(parquet_table(path, plain_style(path, "topology"), limits.LINKS), path), path, style)
    text = read_text(path, None, list_watch(path))
    if re.match(r"\s*<", text) or ("[" in text and _GML_START.search(text)):
        raise InputError(f"{path} is not a list of edges. Give it the extension .graphml or .gml.")
    return read_edges(text, path, style)


def _numbered(edges: EdgeTable, path: Path) -> tuple[Table, pd.Index, Ints, Ints]:
    """The edges that have both ends, the nodes' names, and each edge's two by number. Checks the limits."""
    table = edges.table
    check_graph_size(path, edges=len(table))
    ends = {name: table.column(name).texts().array for name in edges.ends}
    numbers, labels = pd.concat(map(pd.Series, ends.values()), ignore_index=True).factorize()
    nodes = pd.Index(labels)
    check_graph_size(path, nodes=len(nodes))
    a, b = numbers.reshape(2, -1)
    check_graph_size(path, links=count_links(a, b))
    table.describe(zip(edges.ends, _ENDS, strict=True), ends, {})
    if len(table) and not (whole := table.complete_rows(ends, ends=ends)).all():
        return table.rows(np.flatnonzero(whole)), nodes, a[whole], b[whole]
    return table, nodes, a, b


def _distinct(table: Table, pairs: Ints, loops: Bools) -> Bools:
    """Which edges are no loops, and the last of their pair. The others are counted aloud."""
    if loops.any():
        warn(f"{table.name}: dropped {loops.sum():,} of {len(loops):,} edges, which join a node to itself.")
        table.keep(~loops, "joins a node to itself")
    if (repeats := pd.Series(pairs).duplicated(keep="last").to_numpy() & ~loops).any():
        warn(f"{table.name}: merged {repeats.sum():,} of {len(loops):,} edges, which repeat another.")
        table.keep(~repeats, "repeated further down")
    return np.asarray(~(loops | repeats))


def read_graph(path: Path, named: Mapping[str, str] | None = None, ignored: Sequence[str] = ()) -> "nx.Graph[str]":
    """The file's graph, with no repeated edge or self-loop: a `DiGraph` only if the file says so.

    Nodes are named by text, in the file's order. Those with a position have `lat` and `lon`, or `x` and `y`.
    `named` gives the columns of the links' delivery, loss or latency, and `ignored` those that get no warning.
    With such a column, the graph has only the directions that deliver, and its own attribute `values` holds the
    `source`, `target`, `delivery` and `latency` of each, with NaN where the file gives none.
    """
    kind, style = format_of(path), plain_style(path, "topology")
    if kind in _FOREIGN:
        raise InputError(f"{path}: {kind} topologies are not read. Save it as GraphML, GML or a CSV of edges.")
    is_list = kind not in (".graphml", ".xml", ".gml")
    nodes, edges = ({}, _listed(path, style)) if is_list else _structured(path, style)
    table, names, a, b = _numbered(edges, path)
    nodes = nodes or {name: {} for name in names[pd.unique(np.column_stack([a, b]).ravel())].tolist()}
    check_graph_size(path, nodes=len(nodes))
    warn_of_near_twins(nodes, str(path))
    values = link_values(edges.with_attributes(table), edges.ends, named or {}, ignored, is_list=is_list)
    # A list may give each direction its own values.
    each_way = edges.directed or (bool(values) and is_list)
    pairs = a * len(names) + b if each_way else np.minimum(a, b) * len(names) + np.maximum(a, b)
    kept = _distinct(table, pairs, a == b)

    import networkx as nx

    graph: nx.Graph[str] = nx.DiGraph() if edges.directed or values else nx.Graph()
    graph.add_nodes_from(nodes.items())
    table.note("Each edge is a link one way." if edges.directed else "Each edge is a link both ways.")
    if not values:
        graph.add_edges_from(zip(names[a[a != b]].tolist(), names[b[a != b]].tolist(), strict=True))
        return graph
    rows = pd.DataFrame({"source": names[a], "target": names[b], "delivery": np.nan, "latency": np.nan} | values)[kept]
    graph.graph["values"] = rows = _working_directions(rows, table, directed=edges.directed)
    graph.add_edges_from(zip(rows["source"].tolist(), rows["target"].tolist(), strict=True))
    return graph


def _working_directions(rows: pd.DataFrame, table: Table, *, directed: bool) -> pd.DataFrame:
    """The rows and, unless they are `directed`, the way back of each that has none; less those that deliver nothing."""
    if not directed:
        back = rows.rename(columns=dict(zip(_ENDS, _ENDS[::-1], strict=True)))
        both = pd.concat([rows, back], ignore_index=True).drop_duplicates(list(_ENDS))
        if (lone := len(both) - len(rows)) < len(rows):
            table.note("Where both directions have a row, each has its own values.")
        if 0 < lone < len(rows):
            source, target = both[list(_ENDS)].iloc[len(rows)]
            warn(
                f"{table.name}: some links have a row for each direction, and {lone:,} have none for the way back, "
                f"such as from {source} to {target}. Those count as the same both ways. If they are one-way links, "
                "start the file with the line `# directed`."
            )
        rows = both
    if (dead := rows["delivery"] == 0).any():
        table.note(f"{dead.sum():,} directions deliver nothing, and so are no links.")
    return rows[~dead]
