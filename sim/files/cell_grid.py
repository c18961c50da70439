"""Rows of cells as a file has them. They lie end to end in one array, so that a column costs nothing until taken."""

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

_TEXT = pd.StringDtype("pyarrow", np.nan)

# Rows' line numbers, how many cells each has, and those cells end to end.
Block = tuple[Ints, Ints, pa.Array]


@dataclass(frozen=True)
class CellGrid:
    """Stripped text by row and column, without empty rows. An empty cell is "", and one that a row lacks is missing."""

    cells: pa.Array  # ends in one more cell, which stands for all that short rows lack
    filled_before: Ints  # for each cell, how many before it hold something
    lines: Ints
    starts: Ints
    widths: Ints
    width: int
    padded: bool  # whether short rows are filled up with empty cells, as in a sheet

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: slice | Bools) -> "CellGrid":
        return replace(self, lines=self.lines[rows], starts=self.starts[rows], widths=self.widths[rows])

    def row(self, at: int) -> list[str]:
        """The cells that one row has."""
        cells: list[str] = self.cells.slice(self.starts[at], self.widths[at]).to_pylist()
        return cells + [""] * (self.width - len(cells)) if self.padded else cells

    def head(self, count: int) -> list[list[str]]:
        """The first rows."""
        return [self.row(at) for at in range(min(count, len(self)))]

    def filled(self, first: int = 0, end: int | None = None) -> Ints:
        """For each row, how many cells hold something, from the column `first` up to `end`."""
        last = self.widths if end is None else np.minimum(end, self.widths)
        return self.filled_before[self.starts + last] - self.filled_before[self.starts + np.minimum(first, last)]

    def lacks(self, at: int) -> Bools:
        """Which rows end before a column."""
        return (self.widths <= at) & (not self.padded)

    def texts(self, at: int) -> pa.Array:
        """A column's cells."""
        return self.cells.take(np.where(at < self.widths, self.starts + at, len(self.cells) - 1))

    def column(self, at: int) -> pd.Series:
        """A column's cells, indexed by line."""
        return pd.Series(pd.array(self.texts(at), _TEXT), self._index, copy=False)

    def frame(self) -> pd.DataFrame:
        """All the cells, indexed by line."""
        return pd.DataFrame({at: self.column(at) for at in range(self.width)}, self._index)

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.lines)


def bools(answers: pa.Array) -> Bools:
    """Arrow's answers for each cell, with no for a missing one."""
    return np.asarray((answers.fill_null(False) if answers.null_count else answers).to_numpy(zero_copy_only=False))


def blocks_of(rows: Iterable[tuple[int, Sequence[str]]]) -> Iterator[Block]:
    """Numbered rows of text in blocks, as Python's strings take ten times the room of Arrow's."""
    rows = iter(rows)
    while part := dict(islice(rows, 20_000)):
        cells = pa.array(list(chain.from_iterable(part.values())), pa.large_string())
        yield np.array(list(part)), np.array([len(row) for row in part.values()]), cells


def grid_of(blocks: Iterable[Block], name: str, *, padded: bool = False) -> CellGrid:
    """The grid of a file's rows."""
    lines, widths, parts, height, width = [np.empty(0, np.int64)], [np.empty(0, np.int64)], [], 0, 0
    for numbers, counts, cells in blocks:
        height, width = height + len(numbers), max(width, int(counts.max(initial=0)))
        if 8 * height * width > limits.FILE_BYTES:
            raise InputError(
                f"{name}: {height:,} rows of up to {width:,} cells are past the limit of "
                f"{limits.FILE_BYTES:,} bytes, at 8 a cell. Cut it down to the part that you need."
            )
        lines.append(numbers)
        widths.append(counts)
        parts.append(pc.utf8_trim(cells, " \t\r\n\0\xa0\u200b\ufeff"))
    cells = pa.concat_arrays([*parts, pa.array(["" if padded else None], pa.large_string())])
    filled_before = np.zeros(len(cells), dtype=np.int64)
    np.cumsum(pc.binary_length(cells[:-1]).to_numpy() > 0, out=filled_before[1:])
    counts = np.concatenate(widths)
    grid = CellGrid(cells, filled_before, np.concatenate(lines), np.cumsum(counts) - counts, counts, width, padded)
    return grid[grid.filled() > 0]
