"""Text as a grid of cells, and the header in such a grid.

A grid is a frame of stripped text, indexed by line number, without its empty rows. An empty cell is "",
and a cell that a short row lacks is missing.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from typing import TYPE_CHECKING

import pandas as pd

from sim.files.names import count_named
from sim.settings import limits
from sim.settings.errors import InputError

if TYPE_CHECKING:
    from _csv import Reader

# Titles and notes end, and the header stands, within so many rows.
HEAD = 200
# In order of preference: a comma may be a decimal mark, and a space part of a name.
_SEPARATORS = ("\t", ";", "|", ",", " ")
_NO_SEPARATOR = "\x1f"
_NUMBER = re.compile(r"[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?")


def is_number(cell: str) -> bool:
    """Whether a cell looks like a number, with either decimal mark."""
    return _NUMBER.fullmatch(cell) is not None


def _split(lines: Iterable[str], separator: str, *, strict: bool = False) -> "Reader":
    if separator == " ":
        # The mark of a header such as "# lat lon" is no column.
        lines = (re.sub(r"^# +", "#", line.replace("\t", " ").strip()) for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _commas_are_decimal(lines: Sequence[str]) -> bool:
    """Whether all commas stand in numbers, as in `7 21,5 23,0` or a single column, but not the edge `1,2`."""
    words = [word for line in lines for word in line.split() if "," in word]
    in_numbers = all(re.fullmatch(r"[+-]?\d+,\d+", word) for word in words)
    return bool(words) and in_numbers and lines[0].strip() != words[0]


def _separator(text: str, wanted: Sequence[str]) -> str:
    """The separator that shows most of the wanted names, and then gives most rows the same width."""
    if declared := re.match(r'"?sep=(.)"?\s', text):
        return declared[1]
    lines = [line[:100_000] for line in islice(filter(str.strip, io.StringIO(text[:500_000], None)), HEAD)]
    body = [line for line in lines if not line.startswith(("#", "%", "```"))] or lines

    def merit(separator: str) -> tuple[int, bool, bool, int]:
        rows = [next(_split([line], separator)) for line in body]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        named = max((_named(row, wanted) for row in rows[:50] if len(row) > 1 or not widths), default=0)
        splits = separator == _NO_SEPARATOR or 2 * widths.total() > len(rows)
        if separator == " " and splits:
            splits = any(is_number(cell) for row in rows for cell in row) or len(rows[0]) in widths
        return named, splits, bool(widths) and separator != " ", max(widths.values(), default=0)

    unfit = "," if _commas_are_decimal(body) else None
    return max((each for each in (_NO_SEPARATOR, *_SEPARATORS) if each != unfit), key=merit)


def _named(row: Iterable[str], wanted: Sequence[str]) -> int:
    return count_named(wanted, [cell for cell in row if cell and not is_number(cell)])


def grid_of(rows: Iterable[tuple[int, Sequence[str]]], name: str) -> pd.DataFrame:
    """The grid of numbered rows of text."""
    rows = iter(rows)
    parts, height, width = [], 0, 0
    # In parts, as Python's strings take ten times the room of a frame's.
    while part := dict(islice(rows, 20_000)):
        height, width = height + len(part), max(width, *map(len, part.values()))
        if 8 * height * width > limits.FILE_BYTES:
            raise InputError(
                f"{name}: {height:,} rows of up to {width:,} cells are past the limit of "
                f"{limits.FILE_BYTES:,} bytes, at 8 a cell. Cut it down to the part that you need."
            )
        columns = dict(enumerate(zip_longest(*part.values())))
        parts.append(pd.DataFrame(columns, list(part), dtype="str"))
    if not parts:
        return pd.DataFrame()
    grid = pd.concat(parts).astype("str")
    grid = pd.DataFrame({at: grid[at].str.strip(" \t\r\n\0\xa0\u200b\ufeff") for at in grid}, grid.index)
    return grid[(grid.fillna("") != "").any(axis=1)]


def split_cells(text: str, name: str, wanted: Sequence[str] = ()) -> tuple[pd.DataFrame, str]:
    """The grid of a delimited text, and its separator. `wanted` are names that its header may hold."""
    separator = _separator(text, wanted)

    def rows() -> Iterator[tuple[int, Sequence[str]]]:
        lines = io.StringIO(text, None).readlines()
        reader = _split(lines, separator)
        line = 1
        try:
            for row in reader:
                if reader.line_num > line:
                    # A quote left open would swallow the rows below it.
                    list(_split(lines[line - 1 : reader.line_num], separator, strict=True))
                if row and not row[0].startswith(("```", "sep=")):
                    yield line, tuple(row)  # which, unlike a list, the garbage collector soon ignores
                line = reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{name}, line {line}: {error}. Close each quoted value, and double any quote inside it."
            ) from error

    return grid_of(rows(), name), separator


def find_header(grid: pd.DataFrame, wanted: Sequence[str]) -> int:
    """The position of the header: the first row with most of the wanted names, or as full as the data."""
    rows = grid.head(HEAD).fillna("").to_numpy().tolist()
    # The first cell always counts, since an index column is often saved without a name.
    filled = [1 + sum(map(bool, row[1:])) for row in rows]
    usual = Counter(filled[len(filled) // 2 :]).most_common(1)[0][0]
    usual = max(usual, min(2, max(filled)))  # A lone title is no header, however sparse the data.
    return max(range(len(rows)), key=lambda at: (_named(rows[at], wanted), filled[at] >= usual))
