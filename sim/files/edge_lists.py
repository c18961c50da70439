"""Lists of edges, with or without a header."""

import re
from pathlib import Path

import pandas as pd

from sim.files.cells import HEAD, is_number, split_cells
from sim.files.columns import Column, Style
from sim.files.headers import table_of
from sim.files.names import count_named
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


def _under_header(grid: pd.DataFrame, path: Path, style: Style) -> tuple[pd.DataFrame, bool]:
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


def _bare(grid: pd.DataFrame, style: Style) -> pd.DataFrame:
    rows = grid.replace("", None).reindex(columns=range(max(2, grid.shape[1])))
    widths = rows.notna().sum(axis=1)
    # A third field that only some rows have would be a neighbour in an adjacency list, or part of a name.
    if (odd := (widths != widths.iloc[-1]) | rows[0].isna() | rows[1].isna()).any():
        raise InputError(
            f"{style.at(odd.idxmax())}: '{' '.join(rows.loc[odd.idxmax()].dropna())[:80]}' is no edge like "
            "the others. Give two nodes a line, and start notes with #, or add the header source,target."
        )
    if _is_matrix(rows):
        raise InputError(f"{style.at(rows.index[0])}: this is a matrix. List the edges, as two nodes a line.")
    first, rest = rows.iloc[0].dropna(), rows.iloc[1:]
    if len(rest) > 1 and not rest[[0, 1]].isin(first[:2].tolist()).any(axis=None):
        numbered = [at for at in first.index if rest[at].dropna().map(is_number).all()]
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
    directed = _SAYS_DIRECTED.search(text) is not None
    grid, _ = split_cells(_TAIL.sub("", text), str(path), _SOURCE + _TARGET)
    grid = grid[~grid[0].str.startswith(("#", "%"))] if len(grid) else grid
    if grid.empty:
        raise InputError(f"{path} has no edges. Give two nodes a line.")
    style = Style(f"{path}, line", has_settings=False)
    head = grid.head(HEAD).fillna("").to_numpy()
    half_header = count_named(("source", "target"), head[0]) and not grid.iloc[1:].isin(head[0]).any(axis=None)
    if half_header or any(count_named(_SOURCE, row) and count_named(_TARGET, row) for row in head):
        edges, typed = _under_header(grid, path, style)
        directed |= typed
    else:
        edges = _bare(grid, style).apply(lambda cells: Column("node", cells, style).texts())
    return list(zip(edges.iloc[:, 0].tolist(), edges.iloc[:, 1].tolist(), strict=True)), directed
