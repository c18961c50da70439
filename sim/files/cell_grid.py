"""Rows of cells as a file has them. They stay in the blocks that were parsed, so a column costs nothing until taken."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from models.arrays import Bools, Ints
from sim.settings import limits
from sim.settings.errors import InputError

TEXT = pd.StringDtype("pyarrow", np.nan)
PADDING = " \t\r\n\0\xa0\u200b\ufeff"


class RaggedBlock:
    """Rows of any widths, whose cells lie end to end. A row starts on its line, and `spans` one or more."""

    def __init__(self, lines: Ints, widths: Ints, cells: pa.Array, spans: Ints | None = None) -> None:
        self.lines, self.widths, self.spans = lines, widths, np.ones_like(lines) if spans is None else spans
        self._cells, self._starts = pc.utf8_trim(cells, PADDING), np.cumsum(widths) - widths
        held = np.flatnonzero(pc.binary_length(self._cells).to_numpy())
        first, end = np.searchsorted(held, self._starts), np.searchsorted(held, self._starts + widths)
        self.filled: Ints = end - first
        self.reach: Ints = np.where(end > first, np.r_[0, held + 1][end] - self._starts, 0)

    def column(self, at: int) -> pa.Array:
        """Null where a row ends before it."""
        return self._cells.take(pa.array(self._starts + at, mask=self.widths <= at))

    def row(self, at: int) -> list[str]:
        """The cells that one row has."""
        return list(self._cells.slice(self._starts[at], self.widths[at]).to_pylist())


class EvenBlock:
    """Rows of one width and one line each, by column."""

    def __init__(self, first: int, columns: Sequence[pa.Array]) -> None:
        count, self._columns = len(columns[0]), columns
        self.lines, self.widths = np.arange(first, first + count), np.full(count, len(columns), np.int32)
        self.spans, self.filled, self.reach = (np.full(count, start, np.int32) for start in (1, 0, 0))
        for at, cells in enumerate(columns):
            held = pc.binary_length(cells).to_numpy() > 0
            self.filled += held
            np.copyto(self.reach, at + 1, where=held)

    def column(self, at: int) -> pa.Array:
        """Null if the rows end before it."""
        return self._columns[at] if at < len(self._columns) else pa.nulls(len(self.lines), pa.large_string())

    def row(self, at: int) -> list[str]:
        """The cells of one row."""
        return [cells[at].as_py() for cells in self._columns]


Block = RaggedBlock | EvenBlock
_BY_ROW = ("lines", "spans", "widths", "filled", "reach")


@dataclass(frozen=True)
class CellGrid:
    """Stripped text by row and column, without empty rows. An empty cell is "", and one that a row lacks is missing."""

    blocks: Sequence[Block]
    firsts: Ints  # how many rows stand before each block
    places: Ints  # of these rows, among those of all the blocks
    lines: Ints
    spans: Ints
    widths: Ints
    filled: Ints  # how many of a row's cells hold something
    reach: Ints  # its width without the empty cells at its end
    width: int
    padded: bool  # whether short rows are filled up with empty cells, as in a sheet
    line_count: int  # of the whole file
    written_lines: int  # those of them that are not empty

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: slice | Bools) -> "CellGrid":
        if not isinstance(rows, slice) and rows.all():
            return self
        return replace(self, **{name: getattr(self, name)[rows] for name in ("places", *_BY_ROW)})

    def row(self, at: int) -> list[str]:
        """The cells that one row has."""
        block = np.searchsorted(self.firsts, self.places[at], "right") - 1
        cells: list[str] = self.blocks[block].row(self.places[at] - self.firsts[block])
        return cells + [""] * (self.width - len(cells)) if self.padded else cells

    def head(self, count: int) -> list[list[str]]:
        """The first rows."""
        return [self.row(at) for at in range(min(count, len(self)))]

    def lacks(self, at: int) -> Bools:
        """Which rows end before a column."""
        return (self.widths <= at) & (not self.padded)

    def texts(self, at: int) -> pa.ChunkedArray:
        """A column's cells."""
        parts = [
            block.column(at).slice(rows.start, len(rows)) if isinstance(rows, range) else block.column(at).take(rows)
            for block, rows in self._by_block
        ]
        cells = pa.chunked_array(parts, pa.large_string())
        return cells.fill_null("") if self.padded else cells

    def column(self, at: int) -> pd.Series:
        """A column's cells, indexed by line."""
        return pd.Series(pd.array(self.texts(at), TEXT), self._index, copy=False)

    def frame(self) -> pd.DataFrame:
        """All the cells, indexed by line."""
        return pd.DataFrame({at: self.column(at) for at in range(self.width)}, self._index)

    def starts_with(self, mark: str) -> Bools:
        """Which rows' first cell starts so."""
        return bools(pc.starts_with(self.texts(0), mark))

    @cached_property
    def _by_block(self) -> list[tuple[Block, range | Ints]]:
        parts = np.split(self.places, np.searchsorted(self.places, self.firsts[1:]))
        return [
            (block, range(at[0] - first, at[-1] + 1 - first) if at[-1] - at[0] + 1 == len(at) else at - first)
            for block, first, at in zip(self.blocks, self.firsts, parts, strict=False)
            if len(at)
        ]

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.lines, copy=False)


def bools(answers: pa.Array) -> Bools:
    """Arrow's answers for each cell, with no for a missing one."""
    return np.asarray((answers.fill_null(False) if answers.null_count else answers).to_numpy(zero_copy_only=False))


def arrow_copy(data: bytes) -> pa.Buffer:
    """The bytes in Arrow's own memory. A reader's thread that still holds Python's at exit aborts the process."""
    copy = pa.allocate_buffer(len(data))
    memoryview(copy).cast("B")[:] = data
    return copy


def blocks_of(rows: Iterable[tuple[int, int, Sequence[str]]]) -> Iterator[Block]:
    """Rows, each with its line and its span, in blocks, as Python's strings take ten times the room of Arrow's."""
    rows = iter(rows)
    while part := list(islice(rows, 20_000)):
        lines, spans, texts = zip(*part, strict=True)
        cells = pa.array(list(chain.from_iterable(texts)), pa.large_string())
        yield RaggedBlock(np.array(lines), np.array([len(row) for row in texts]), cells, np.array(spans))


def check_cells(name: str, height: int, width: int) -> None:
    """Refuse a file whose rows so far make too large a table."""
    if 8 * height * width > limits.FILE_BYTES:
        raise InputError(
            f"{name}: {height:,} rows of up to {width:,} cells are past the limit of "
            f"{limits.FILE_BYTES:,} bytes, at 8 a cell. Cut it down to the part that you need."
        )


def grid_of(blocks: Iterable[Block], name: str, *, line_count: int = 0, padded: bool = False) -> CellGrid:
    """The grid of a file's rows. By default, the file ends with the last of them."""
    kept, firsts, width = [], [0], 0
    for block in blocks:
        height, width = firsts[-1] + len(block.lines), max(width, int(block.widths.max(initial=0)))
        check_cells(name, height, width)
        kept.append(block)
        firsts.append(height)
    lines, spans, widths, filled, reach = (
        np.concatenate([np.empty(0, np.int32), *(getattr(block, name) for block in kept)]) for name in _BY_ROW
    )
    written = filled > 0
    counts = line_count or int(lines.max(initial=0)), int(spans.sum(where=written))
    places = np.arange(len(lines))
    grid = CellGrid(kept, np.array(firsts), places, lines, spans, widths, filled, reach, width, padded, *counts)
    return grid[written]
