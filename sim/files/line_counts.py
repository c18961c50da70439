"""Refusing a delimited text by its lines, as it is read. Counting those is many times as quick as parsing them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from sim.files.cell_grid import check_cells
from sim.files.cells import split_cells
from sim.files.compression import is_packed
from sim.files.contents import Watch, check_rows, in_pieces
from sim.files.graph_size import TooLarge
from sim.files.table import Table
from sim.settings import limits
from sim.settings.errors import InputError
from sim.settings.warning import discarded_warnings

_STARTS_VALUE = np.array([bytes([code]).isalnum() or code in b"+-." or code > 0xC2 for code in range(256)])
_MOST_INDENT = 24


def _lines_with_values(part: bytes) -> int:
    """How many lines, after the first, start with a letter or a number, past any indent or quote."""
    characters = np.frombuffer(part + b"\0", np.uint8)
    starts, count = np.flatnonzero(characters == ord("\n" if b"\n" in part else "\r")) + 1, 0
    for _ in range(_MOST_INDENT):
        first = characters.take(starts)
        count += (found := int(np.count_nonzero(_STARTS_VALUE.take(first))))
        if found >= len(starts):
            break
        starts = starts[(first == ord(" ")) | (first == ord("\t")) | (first == ord('"'))] + 1
    return count


def line_limit(most: int, complaint: str) -> Watch:
    """Refuses a file as soon as over `most` of its lines hold values, before the rest is read."""
    count = 0

    def watch(part: bytes) -> None:
        nonlocal count
        if (count := count + _lines_with_values(part)) > most:
            raise InputError(complaint)

    return watch


def _sure_rows(piece: bytes) -> int:
    """The lines with values in a piece of whole lines; none if a quote runs over a line's end, or if it is UTF-16."""
    if b"\0" in piece:
        return 0
    end = b"\n" if b"\n" in piece else b"\r"
    if b'"' in piece:
        characters = np.frombuffer(piece, np.uint8)
        marks = characters[np.flatnonzero((characters == ord('"')) | (characters == ord(end)))]
        ends = np.flatnonzero(marks != ord('"'))
        if ((ends - np.arange(len(ends))) & 1).any():
            return 0
    return _lines_with_values(end + piece)


def cell_limit(path: Path, wanted: Sequence[str], encoding: str) -> Watch | None:
    """Refuses a table as soon as it has too many cells, if each line has as many as those at its start.

    Full rows take a byte or more for each cell, so a small file needs no count.
    """
    if not is_packed(path) and path.is_file() and 8 * path.stat().st_size <= limits.FILE_BYTES:
        return None
    first, size, rows, width = b"", 0, 0, 0

    def take(piece: bytes) -> None:
        nonlocal first, size, rows, width
        first, size, rows = first or piece, size + len(piece), rows + _sure_rows(piece)
        if not width and 8 * size > limits.FILE_BYTES and rows:
            width = 1
            with suppress(InputError):  # Any mistake shows later.
                width = int(split_cells(first.decode(encoding, "replace"), "", wanted)[0].widths[-1:].max(initial=1))
        check_cells(str(path), rows, width)

    return in_pieces(take, b"\n\r")


def row_limit(path: Path, most: int, parse: Callable[[str], tuple[Table, bytes]]) -> Watch:
    """Refuses a table of over `most` rows before all of it is parsed.

    Titles and totals stand at its ends, which go to `parse`. That gives their table, and any word that only rows have.
    The lines between them are counted, but not in a piece where the header may stand again.
    """
    ends: list[bytes] = []
    between = 0

    @cache
    def parsed(pieces: int) -> tuple[int, bytes, bytes]:
        with discarded_warnings(), suppress(InputError):  # Any mistake shows later, with its true line.
            table, word = parse(b"".join(ends[:pieces]).decode("utf-8-sig", "replace"))
            names = [name for name in map(str.encode, table.columns) if name in ends[0]]
            return len(table), word, b"" if word else max(names, key=len, default=b"")
        return 0, b"", b""

    def take(piece: bytes) -> None:
        nonlocal between
        ends.append(piece)
        if len(ends) > 3:
            (_, word, name), middle = parsed(1), ends.pop(1)
            if word:
                between += min(_sure_rows(middle), middle.count(word))
            elif name not in middle:
                between += _sure_rows(middle)

    gather = in_pieces(take, b"\n\r")

    def watch(part: bytes) -> None:
        gather(part)
        if not part and between and between + sum(map(_lines_with_values, ends)) + len(ends) > most:
            check_rows(path, between + parsed(3)[0], most)

    return watch


def start_check(lines: int, check: Callable[[str], None]) -> Watch:
    """Hands the start of a file to `check` once that has so many lines. Only `TooLarge` refuses the file."""
    start: list[bytes] = []

    def take(piece: bytes) -> None:
        nonlocal lines
        if lines > 0:
            start.append(piece)
            if (lines := lines - _lines_with_values(piece)) <= 0:
                try:
                    with discarded_warnings():
                        check(b"".join(start).decode("utf-8-sig", "replace"))
                except TooLarge:
                    raise
                except InputError:
                    pass  # Any other mistake shows later.

    return in_pieces(take, b"\n\r")
