"""Lists of edges, with or without a header."""

import re
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sim.files.cell_grid import CellGrid
from sim.files.cells import HEAD, find_separator, is_number, split_cells, with_line_feeds
from sim.files.columns import Column
from sim.files.comments import list_comments
from sim.files.compression import SLOW
from sim.files.contents import Watch, in_pieces
from sim.files.graph_size import BATCH, LinkCount, TooLarge
from sim.files.headers import table_of
from sim.files.line_counts import line_limit
from sim.files.names import count_named, split_unit
from sim.files.reading import text_grid
from sim.files.style import Style
from sim.files.table import Table
from sim.files.tails import Tails, without_tails
from sim.settings import limits
from sim.settings.errors import InputError
from sim.settings.warning import discarded_warnings, warn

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
_SAYS_DIRECTED = r"\n%s *(?i:directed|asym)\b"
_SAMPLE = 1 << 16  # characters
_PIECE = 1 << 23  # bytes
_HEAD_ROWS = 5000
_SLACK = 8  # for a header that stands again
_INDEX = re.compile(r"(?i)|Unnamed: \d+(\.\d+)?|\.\.\.1|index|level_0|(edge[ _]?)?id|edge")


@dataclass(frozen=True)
class EdgeTable:
    """A row for each edge, repeats included. `ends` name the columns of its two nodes."""

    table: Table
    ends: tuple[str, str]
    directed: bool
    tails: Tails | None = None

    def with_attributes(self, table: Table) -> Table:
        """Some of its rows, with a column for each attribute in braces. Finding those can wait for the limits."""
        if not self.tails:
            return table
        first = table.parts[0]
        frame = self.tails.attributes(first.cells.index)
        made = [Column(str(name), cells, first.style, split_unit(str(name))[1]) for name, cells in frame.items()]
        return table.with_columns([*table.parts, *made])


def _under_header(grid: CellGrid, path: Path, style: Style) -> EdgeTable:
    table = table_of(grid, str(path), style, _SOURCE + _TARGET)
    source, target = (table.column(table.first_of(names) or names[0]).name for names in (_SOURCE, _TARGET))
    if table.find("directed"):
        words = table.column("directed").texts().str.lower()
        if (one_way := words.isin(["true", "yes", "1"])).any():
            table.column("directed").refuse(~one_way, "stands among directed edges. List it once each way.")
            table.describe([("directed", "direction")], {}, {})
            return EdgeTable(table, (source, target), True)
    if not table.find("type"):
        return EdgeTable(table, (source, target), False)
    # Gephi's column.
    kinds = table.column("type").texts().str.lower()
    if (kinds == "directed").any():
        table.column("type").refuse(kinds != "directed", "stands among directed edges. List it once each way.")
    if kinds.isin(["directed", "undirected"]).all():
        table.describe([("type", "direction")], {}, {})
    return EdgeTable(table, (source, target), bool((kinds == "directed").any()))


def _is_matrix(grid: CellGrid) -> bool:
    """Whether the rows are square, with zeros down the diagonal, past any row and column of names."""
    width = int(grid.widths.max())
    if width < 3 or len(grid) - width not in (0, 1) or grid.lacks(width - 1)[-width:].any():
        return False
    diagonal = (grid.column(at).iloc[at - width] for at in range(1, width))
    return all(re.fullmatch(r"0([.,]0*)?(e\+00)?", cell) for cell in diagonal)


def _all_numbers(grid: CellGrid, at: int) -> bool:
    return all(map(is_number, grid[:HEAD].column(at).fillna("")))


def _indexes(grid: CellGrid) -> tuple[int, bool]:
    """How many columns of a saved index stand before the nodes, and whether a header stands above them."""
    first, rest, count = grid.row(0), grid[1:], 0
    while count + 2 < len(first) and len(rest) and _INDEX.fullmatch(first[count]):
        # Frames that were put end to end repeat their index.
        numbers_rows = _all_numbers(rest, count) and (not first[count] or rest.column(count).is_unique)
        if not (numbers_rows or first[count].startswith("Unnamed")):
            break
        count += 1
    if count or len(first) < 3 or first[0] != "0" or any(_all_numbers(grid, at) for at in (1, 2)):
        return count, count > 0
    return int(grid.column(0).tolist() == list(map(str, range(len(grid))))), False


def _has_names(grid: CellGrid, style: Style) -> bool:
    """Whether the first row names the columns, though not as source and target."""
    first, rest = [cell for cell in grid.row(0) if cell], grid[1:]
    positional = first == list(map(str, range(len(first))))  # as pandas names them
    if len(rest) < 2 or len(first) < 2 or (any(map(is_number, first)) and not positional):
        return False
    if any(rest.column(at).isin(first[:2]).any() for at in (0, 1)):
        return False
    if positional:
        return not any(is_number(cell) for row in rest.head(HEAD) for cell in row[:2])
    if any(_all_numbers(rest, at) for at in range(len(first))) or first[:2] == ["u", "v"]:
        return True
    warn(
        f"{style.at(grid.lines[0])}: reading '{first[0]}' and '{first[1]}' as nodes, though no other "
        "edge has them. If they are column names, change them to source and target."
    )
    return False


def _bare(grid: CellGrid, path: Path, style: Style) -> EdgeTable:
    if _is_matrix(grid):
        raise InputError(f"{style.at(grid.lines[0])}: this is a matrix. List the edges, as two nodes a line.")
    if (last := grid.row(-1))[2:] and re.fullmatch(r"<?[-=]+>|<[-=]+|--|[→↔]", last[1]):
        raise InputError(
            f"{style.at(grid.lines[-1])}: '{last[1]}' is no node. Give two nodes a line, with nothing between them. "
            "For one-way links, start the file with the line `# directed`."
        )
    start, named = _indexes(grid)
    # A third field that only some rows have would be a neighbour in an adjacency list, or part of a name.
    odd = (grid.filled != grid.filled[-1]) | (grid.filled < 2)
    for at in (start, start + 1) if (grid.reach != grid.filled).any() else ():
        odd |= (grid.column(at).fillna("") == "").to_numpy()
    if odd[named:].any():
        at = named + int(odd[named:].argmax())
        raise InputError(
            f"{style.at(grid.lines[at])}: '{' '.join(filter(None, grid.row(at)))[:80]}' is no edge like "
            "the others. Give two nodes a line, and start notes with #, or add the header source,target."
        )
    named = named or (not start and _has_names(grid, style))
    body, given = grid[named:], grid.row(0) if named else []
    titles = [name if name and not name.isdigit() and given.count(name) == 1 else "" for name in given]
    titles = [name or f"column {at + 1}" for at, name in enumerate([*titles, *[""] * grid.width][: body.reach.max()])]
    style.account.count_lines(body, int(named))
    if start:
        style.account.note(f"'{titles[0]}' only numbers the rows. The nodes are in the two columns after it.")
    columns = [Column(title, body.column(at), style, split_unit(title)[1]) for at, title in enumerate(titles)]
    return EdgeTable(
        Table.of_file(str(path), columns[start:], style.account), (titles[start], titles[start + 1]), False
    )


def _header_at(grid: CellGrid) -> int | None:
    """The row that names the source and the target, if one does."""
    rows = grid.head(HEAD)
    plain = [at for at, row in enumerate(rows) if not row[0].startswith(("#", "%"))]
    for at in plain:
        if count_named(_SOURCE, rows[at]) and count_named(_TARGET, rows[at]):
            return at
    if plain and count_named(("source", "target"), rows[plain[0]]):
        below = grid[plain[0] + 1 :]
        if not any(below.column(at).isin(rows[plain[0]]).any() for at in range(grid.width)):
            return plain[0]
    # The last comment above the edges may name just their columns.
    at = plain[0] - 1 if plain else -1
    named = at >= 0 and rows[at][0].startswith("#") and grid.filled[at] == grid.filled[at + 1]
    return at if named and count_named(_SOURCE, rows[at]) and count_named(_TARGET, rows[at]) else None


def _without_tails(text: str, separator: str) -> tuple[str, Tails | None]:
    if "{" in text or ("#" in text and text.count("# ") > text.count("\n# ") + text.startswith("# ")):
        return without_tails(text, spaced=(separator or find_separator(text, _SOURCE + _TARGET)) == " ")
    return text, None


def _ignore(text: str) -> None:
    pass


def _places(head: str, path: Path) -> tuple[list[int], str]:
    """The columns that hold the nodes in a list's first lines, and any that equal them there; and its separator."""
    with discarded_warnings():
        edges = _edges(head, path, Style(""))
    sample, separator = split_cells(head, str(path), _SOURCE + _TARGET)
    ends = [edges.table.column(name).cells for name in edges.ends]
    return [at for end in ends for at in range(sample.width) if sample.column(at)[end.index].equals(end)], separator


def _counter(start: str, path: Path) -> Callable[[str], None]:
    """Counts the edges in each piece of a list."""
    places, separator = _places(_without_tails(start[: start.rfind("\n", 0, _SAMPLE) + 1], "")[0], path)
    links = LinkCount(path, _SLACK)

    def count(text: str) -> None:
        grid = split_cells(_without_tails(text, separator)[0], str(path), separator=separator)[0]
        grid = grid[(grid.filled == grid.reach) & (grid.reach > max(places))]
        grid = grid[~(grid.starts_with("#") | grid.starts_with("%"))]
        links.add(*(grid.texts(at).combine_chunks() for at in places))

    return count if len(places) == 2 else _ignore


def list_watch(path: Path) -> Watch:
    """Refuses a long list as soon as it passes a limit, without reading on."""
    complaint = f"{path} has more than the limit of {limits.LINKS:,} edges. Use part of it."
    waiting: deque[bytes] = deque()
    lines, count, slow = 0, None, path.suffix.lower() in SLOW
    by_lines, gather = line_limit(limits.LINKS + HEAD, complaint), in_pieces(waiting.append, b"\n\r", _PIECE)

    def watch(part: bytes) -> None:
        nonlocal lines, count
        by_lines(part)
        gather(part)
        lines += int(np.count_nonzero(np.frombuffer(part, np.uint8) == ord("\n"))) or part.count(b"\r")
        # Lines are the quickest to count, so edges wait for the file's end, unless it is slow to come.
        while waiting and lines > 0.52 * limits.LINKS and (slow or not part):
            text = with_line_feeds(waiting.popleft().decode("utf-8-sig", "replace"))
            try:
                count = count or _counter(text, path)
                count(text)
            except TooLarge:
                raise
            except InputError:
                count = _ignore  # Any other mistake shows later, with its true line.

    return watch


def _spelt(table: Table) -> str:
    return table.take(texts=table.columns, drop_missing=False).to_csv(index=False)


def _end_columns(table: Table, path: Path) -> list[Column]:
    if len(named := [name for names in (_SOURCE, _TARGET) if (name := table.first_of(names))]) == 2:
        return [table.column(name) for name in named]
    with suppress(InputError):  # Any mistake shows later.
        places, separator = _places(_spelt(table.rows(np.arange(min(len(table), _HEAD_ROWS)))), path)
        return [table.parts[at] for at in places if separator == ","]
    return []


def as_list(table: Table, path: Path) -> str:
    """A table as text. That is slow to spell out, so one whose ends are past a limit is refused first."""
    if len(table) > limits.NODES // 2 and len(ends := _end_columns(table, path)) == 2:
        links = LinkCount(path)
        for batch in pa.table([end.cells for end in ends], ["a", "b"]).to_batches(BATCH):
            sources, targets = (names.cast(pa.large_string()) for names in batch.columns)
            is_edge = pc.not_equal(sources, ends[0].name)  # and not the header again
            links.add(sources.filter(is_edge), targets.filter(is_edge))
    return _spelt(table)


def read_edges(text: str, path: Path, style: Style) -> EdgeTable:
    """The edges in a text. They are directed only if it says so."""
    text = with_line_feeds(text)
    directed = any(mark in text and re.search(_SAYS_DIRECTED % mark, f"\n{text}") for mark in "#%")
    text, tails = _without_tails(text, "")
    edges = _edges(text, path, style)
    return EdgeTable(edges.table, edges.ends, directed or edges.directed, tails)


def _edges(text: str, path: Path, style: Style) -> EdgeTable:
    grid, style = text_grid(text, path, _SOURCE + _TARGET, style)
    style.account.format = f"edge list; {style.account.format}"
    if (at := _header_at(grid)) is not None:
        grid = grid[at:]
        remarks = grid.starts_with("%")
        remarks[remarks] = (grid.filled[remarks] != grid.filled[0]) | grid[remarks].column(0).str.match(r"%+(\s|$)")
        return _under_header(grid[~remarks], path, style)
    grid = grid[~list_comments(grid, style)]
    if not len(grid):
        raise InputError(f"{path} has no edges. Give two nodes a line.")
    return _bare(grid, path, style)
