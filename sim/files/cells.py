"""Text as a grid of cells, and the header in such a grid."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sim.files.cell_grid import Block, CellGrid, blocks_of, bools, grid_of
from sim.files.names import name_counter
from sim.settings.errors import InputError

if TYPE_CHECKING:
    from _csv import Reader

# Titles and notes end, and the header stands, within so many rows.
HEAD = 200
# In order of preference: a comma may be a decimal mark, and a space part of a name.
_SEPARATORS = ("\t", ";", "|", ",", " ")
_NO_SEPARATOR = "\x1f"
_NO_ROW = ("```", "sep=")
_BLOCK = 1 << 22  # characters
_WHITE_SPACE = "".join(filter(str.isspace, map(chr, range(0x3001))))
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
    count_names = _name_counter(wanted)

    def merit(separator: str) -> tuple[int, bool, bool, int]:
        rows = [next(_split([line], separator)) for line in body]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        named = 0
        for row in rows[:50]:
            if named < len(wanted) and (len(row) > 1 or not widths):
                named = max(named, count_names(row))
        splits = separator == _NO_SEPARATOR or 2 * widths.total() > len(rows)
        if separator == " " and splits:
            splits = any(is_number(cell) for row in rows for cell in row) or len(rows[0]) in widths
        return named, splits, bool(widths) and separator != " ", max(widths.values(), default=0)

    unfit, sample = "," if _commas_are_decimal(body) else None, "".join(body)
    sample += " " if "\t" in sample else ""  # Where spaces separate, so do tabs.
    present = (each for each in _SEPARATORS if each != unfit and each in sample)
    return max((_NO_SEPARATOR, *present), key=merit)


def _name_counter(wanted: Sequence[str]) -> Callable[[Iterable[str]], int]:
    count = name_counter(wanted)
    return lambda row: count([cell for cell in row if cell and not _NUMBER.fullmatch(cell)])


def _rows(text: str, separator: str, name: str, first: int) -> Iterator[tuple[int, Sequence[str]]]:
    """The rows of any text, whose lines are numbered from `first`."""
    lines = io.StringIO(text).readlines()
    reader = _split(lines, separator)
    done = 0
    try:
        for row in reader:
            if reader.line_num > done + 1:
                # A quote left open would swallow the rows below it.
                list(_split(lines[done : reader.line_num], separator, strict=True))
            if row and not row[0].startswith(_NO_ROW):
                yield first + done, tuple(row)  # which, unlike a list, the garbage collector soon ignores
            done = reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{name}, line {first + done}: {error}. Close each quoted value, and double any quote inside it."
        ) from error


def _unquoted_block(text: str, separator: str, first: int) -> Block:
    """`_rows` of a text that has no quotes, many times as quickly."""
    lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").flatten()
    if separator == " ":
        lines = pc.utf8_trim(pc.replace_substring(lines, "\t", " "), _WHITE_SPACE)
        if "#" in text:
            lines = pc.replace_substring_regex(lines, "^# +", "#")
        if "\t" in text or "  " in text:
            lines = pc.replace_substring_regex(lines, "  +", " ")
    kept = pc.binary_length(lines).to_numpy() > 0
    if any(mark in text for mark in _NO_ROW):
        starts = pc.list_element(pc.split_pattern(lines, separator, max_splits=1), 0)
        kept &= ~bools(pc.match_substring_regex(starts, f"^ *({'|'.join(_NO_ROW)})"))
    rows = pc.split_pattern(lines.filter(kept), separator)
    return first + np.flatnonzero(kept), pc.list_value_length(rows).to_numpy().astype(np.int64), rows.flatten()


def _blocks(text: str, separator: str, name: str) -> Iterator[Block]:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    start, line = 0, 1
    while start < len(text):
        end = text.find("\n", start + _BLOCK) + 1 or len(text)
        if '"' in (part := text[start:end]):
            break
        block = _unquoted_block(part, separator, line)
        if pc.binary_length(block[2]).to_numpy().max(initial=0) > csv.field_size_limit():
            break
        yield block
        start, line = end, line + part.count("\n")
    yield from blocks_of(_rows(text[start:], separator, name, line))


def split_cells(text: str, name: str, wanted: Sequence[str] = ()) -> tuple[CellGrid, str]:
    """The grid of a delimited text, and its separator. `wanted` are names that its header may hold."""
    separator = _separator(text, wanted)
    return grid_of(_blocks(text, separator, name), name), separator


def find_header(grid: CellGrid, wanted: Sequence[str]) -> int:
    """The position of the header: the first row with most of the wanted names, or as full as the data."""
    count_names = _name_counter(wanted)
    # The first cell always counts, since an index column is often saved without a name.
    filled = (1 + grid[:HEAD].filled(1)).tolist()
    usual = Counter(filled[len(filled) // 2 :]).most_common(1)[0][0]
    usual = max(usual, min(2, max(filled)))  # A lone title is no header, however sparse the data.
    merits = []
    for at, cells in enumerate(filled):
        merits.append((count_names(grid.row(at)), cells >= usual))
        if merits[-1] == (len(wanted), True):
            break
    return merits.index(max(merits))
