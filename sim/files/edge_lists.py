"""Lists of edges, with or without a header."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from sim.files.cell_grid import CellGrid, bools
from sim.files.cells import HEAD, is_number, split_cells
from sim.files.columns import Column, Style
from sim.files.headers import table_of
from sim.files.names import count_named
from sim.settings import limits
from sim.settings.errors import InputError
from sim.settings.warning import warn

SOURCE = ("source", "src", "from", "sender", "tx", "source_id", "source_node", "from_node", "from_node_id")
TARGET = (
    "target",
    "dst",
    "to",
    "destination",
    "dest",
    "receiver",
    "rx",
    "target_id",
    "target_node",
    "to_node",
    "to_node_id",
)
_SOURCE = (*SOURCE, "node1", "node_a")
_TARGET = (*TARGET, "node2", "node_b")
_SAYS_DIRECTED = re.compile(r"^[#%] *(directed|asym)\b", re.IGNORECASE | re.MULTILINE)
# NetworkX ends a line with the edge's attributes in braces, and people with a remark.
_TAIL = re.compile(r"(?<=\S)[ \t]*[ \t,;](\{.*\}|# .*)[ \t]*(?=\r|$)", re.MULTILINE)


def check_graph_size(path: Path, *, nodes: int = 0, edges: int = 0, links: int = 0) -> None:
    """Refuse a file with too many nodes, edges with their repeats, or directed links between different nodes."""
    sizes = (("nodes", nodes, limits.NODES), ("edges", edges, limits.LINKS), ("directed links", links, limits.LINKS))
    for what, count, limit in sizes:
        if count > limit:
            raise InputError(f"{path} has {count:,} {what}, past the limit of {limit:,}. Use part of it.")


def _check_edges(edges: pd.DataFrame, path: Path) -> None:
    """Check the limits while the edges are still arrays."""
    check_graph_size(path, edges=len(edges))
    numbers, nodes = pd.concat([edges.iloc[:, 0], edges.iloc[:, 1]], ignore_index=True).factorize()
    check_graph_size(path, nodes=len(nodes))
    a, b = numbers.reshape(2, -1)
    pairs = np.sort((np.minimum(a, b) * len(nodes) + np.maximum(a, b))[a != b])
    check_graph_size(path, links=2 * int(np.count_nonzero(np.diff(pairs, prepend=-1))))


def _under_header(grid: CellGrid, path: Path, style: Style) -> tuple[pd.DataFrame, bool]:
    table = table_of(grid, str(path), style, _SOURCE + _TARGET)
    ends = [table.first_of(names) or names[0] for names in (_SOURCE, _TARGET)]
    edges = table.complete(pd.DataFrame({name: table.column(name).texts().array for name in ends}))
    if not table.find("type"):
        return edges, False
    # Gephi's column.
    kinds = table.column("type").texts().str.lower()
    if (kinds == "directed").any():
        table.column("type").refuse(kinds != "directed", "stands among directed edges. List it once each way.")
    return edges, bool((kinds == "directed").any())


def _is_matrix(rows: pd.DataFrame) -> bool:
    """Whether the rows are square, with zeros down the diagonal, past any row and column of names."""
    width = rows.shape[1]
    if width < 3 or len(rows) - width not in (0, 1):
        return False
    return all(re.fullmatch(r"0([.,]0*)?(e\+00)?", cell) for cell in rows.to_numpy()[-width:].diagonal()[1:])


def _bare(grid: CellGrid, style: Style) -> pd.DataFrame:
    rows = grid.frame().replace("", None).reindex(columns=range(max(2, grid.width)))
    widths = grid.filled()
    # A third field that only some rows have would be a neighbour in an adjacency list, or part of a name.
    if (odd := rows[0].isna() | rows[1].isna() | (widths != widths[-1])).any():
        raise InputError(
            f"{style.at(odd.idxmax())}: '{' '.join(rows.loc[odd.idxmax()].dropna())[:80]}' is no edge like "
            "the others. Give two nodes a line, and start notes with #, or add the header source,target."
        )
    if _is_matrix(rows):
        raise InputError(f"{style.at(rows.index[0])}: this is a matrix. List the edges, as two nodes a line.")
    first, rest = rows.iloc[0].dropna(), rows.iloc[1:]
    if len(rest) > 1 and not rest[[0, 1]].isin(first[:2].tolist()).any(axis=None):
        numbered = [at for at in first.index if all(map(is_number, rest[at].dropna().unique()))]
        if numbered and not any(map(is_number, first)):
            return rest[[0, 1]]
        if not any(map(is_number, first)):
            warn(
                f"{style.at(rows.index[0])}: reading '{first[0]}' and '{first[1]}' as nodes, though no other "
                "edge has them. If they are column names, change them to source and target."
            )
    return rows[[0, 1]]


def read_edges(text: str, path: Path) -> tuple[list[tuple[str, str]], bool]:
    """The edges in a text, and whether it says that they are directed."""
    directed = ("#" in text or "%" in text) and _SAYS_DIRECTED.search(text) is not None
    grid, _ = split_cells(_TAIL.sub("", text) if "{" in text or "# " in text else text, str(path), _SOURCE + _TARGET)
    firsts = grid.texts(0)
    grid = grid[~(bools(pc.starts_with(firsts, "#")) | bools(pc.starts_with(firsts, "%")))]
    if not len(grid):
        raise InputError(f"{path} has no edges. Give two nodes a line.")
    style = Style(f"{path}, line", has_settings=False)
    head = grid[:HEAD].frame().fillna("").to_numpy()
    half_header = count_named(("source", "target"), head[0]) and not grid[1:].frame().isin(head[0]).any(axis=None)
    if half_header or any(count_named(_SOURCE, row) and count_named(_TARGET, row) for row in head):
        edges, typed = _under_header(grid, path, style)
        directed |= typed
    else:
        edges = _bare(grid, style).apply(lambda cells: Column("node", cells, style).texts())
    _check_edges(edges, path)
    return list(zip(edges.iloc[:, 0].tolist(), edges.iloc[:, 1].tolist(), strict=True)), directed
