"""Counting a GraphML or GML file as it is read, by the marks that open its nodes and edges. Parsing takes minutes."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from models.arrays import Bools, Ints
from sim.files.contents import Watch, in_pieces
from sim.files.graph_size import BATCH, LinkCount, check_graph_size

_SPACE = b" \t\r\n"
_QUOTED = r'"(?:[^"&\t\r\n]|&amp;)*"'  # a name that has no other spelling

Found = tuple[int, int, pa.Array]  # how many nodes and edges a piece has, and the ends of those that surely count


def _ends(other: str, sign: str, name: str) -> str:
    """The pattern of an edge's two ends, in either order and among `other` attributes.

    Those may not start with s or t. Each character then leaves one way on, which RE2 needs to be quick.
    """
    end = rf"(?:[a-ru-zA-Z]{other}\s+)*(?:source|target){sign}"
    return rf"{end}(?P<a>{name})\s+{end}(?P<b>{name})[\s\]/>]"


def _among(characters: NDArray[np.uint8], some: bytes) -> Bools:
    return np.bincount(list(some), minlength=256)[characters] > 0


def _after(text: bytes, word: bytes, following: bytes) -> Ints:
    """The place after each occurrence of a word before one of the `following`. NumPy is quicker at this than `re`."""
    characters, size = np.frombuffer(text, np.uint8), len(word)
    at = np.flatnonzero((characters[:-size] == word[0]) & (characters[size - 1 : -1] == word[-1]))
    for step in range(1, size - 1):
        at = at[characters[at + step] == word[step]]
    return at[_among(characters[at + size], following)] + size


def _tails(text: bytes, starts: Ints) -> pa.Array:
    """The text from each start to the next, with no copy."""
    offsets = pa.py_buffer(np.append(starts, len(text)).astype(np.int64))
    return pa.Array.from_buffers(pa.large_binary(), len(starts), [None, offsets, pa.py_buffer(text)])


class GraphmlMarks:
    """Finds the nodes and edges in each piece of a GraphML file, of which only the first graph has links."""

    cut = b">"
    _ENDS = r"^\s+" + _ends(
        r"""[\w.:-]*\s*=\s*(?:"[^"]*"|'[^']*')""", r"\s*=\s*", _QUOTED + "|" + _QUOTED.replace('"', "'")
    )

    def __init__(self) -> None:
        self._undecided, self._in_first = b"", True
        self._root: re.Match[bytes] | None = None

    def __call__(self, piece: bytes) -> Found:
        """Take the next piece."""
        text, self._undecided = self._undecided + piece, b""
        if b"!" in text:
            text = re.sub(rb"<!(?:--.*?-->|\[CDATA\[.*?]]>)", b"", text, flags=re.DOTALL)
            if aside := re.search(rb"<!(?:--|\[CDATA\[)", text):
                text, self._undecided = text[: aside.start()], aside[0]
        self._root = self._root or re.search(rb"<([\w-]+:|)graphml[\s>]", text)
        prefix = self._root[1] if self._root else b""
        nodes, edges = (_after(text, b"<" + prefix + tag, _SPACE) for tag in (b"node", b"edge"))
        own = edges[edges < self._end_of_first(text, prefix)]
        return len(nodes), len(edges), pc.extract_regex(_tails(text, own), self._ENDS)

    def _end_of_first(self, text: bytes, prefix: bytes) -> int:
        if not self._in_first:
            return 0
        # A nested graph ends with its node, which may only show in the next piece.
        closing, nested = b"</%bgraph" % prefix, re.compile(rb"\s*>\s*(</%bnode|\Z)" % prefix)
        for at in _after(text, closing, _SPACE + b">").tolist():
            if not (then := nested.match(text, at)):
                self._in_first = False
                return int(at)
            if not then[1]:
                self._undecided = closing + b">" + self._undecided
        return len(text)


class GmlMarks:
    """The same for GML."""

    cut = b"]"
    _OPENS = r"^\s*\["
    _ENDS = _ends(r'\w*\s+(?:"[^"]*"|[\w.+-]+)', r"\s+", rf"{_QUOTED}|0|-?[1-9]\d*|[A-Za-z]\w*")

    def __init__(self) -> None:
        self._undecided = b""

    def __call__(self, piece: bytes) -> Found:
        """Take the next piece."""
        text = self._undecided + piece
        quotes, comments = self._asides(text)
        if len(comments):
            text = re.sub(rb'("[^"]*"?)|#.*(?=\n)', rb"\1", text)
            quotes, comments = self._asides(text)
        self._undecided = b"#" if len(comments) else b'"' * (len(quotes) % 2)
        text = text[: comments.min(initial=len(text))]

        def opened(key: bytes) -> pa.Array:
            at = _after(text, key, _SPACE + b"[")
            apart = _among(np.frombuffer(text, np.uint8)[at - len(key) - 1], _SPACE + b"[]")
            return _tails(text, at[apart & (quotes.searchsorted(at) % 2 == 0)])

        nodes = pc.match_substring_regex(opened(b"node"), self._OPENS).true_count
        ends = pc.extract_regex(opened(b"edge"), rf"{self._OPENS}(?:\s*{self._ENDS})?")
        return nodes, len(ends) - ends.null_count, ends

    @staticmethod
    def _asides(text: bytes) -> tuple[Ints, Ints]:
        """The places of the quotes, and of each # outside of them."""
        quotes, marks = (np.flatnonzero(np.frombuffer(text, np.uint8) == ord(mark)) for mark in '"#')
        return quotes, marks[quotes.searchsorted(marks) % 2 == 0]


def marks_watch(path: Path, marks: GraphmlMarks | GmlMarks) -> Watch:
    """Refuses a file as soon as it has surely shown too many nodes, edges or links."""
    links, nodes, edges = LinkCount(path), 0, 0
    waiting: list[pa.Array] = []

    def take(piece: bytes) -> None:
        nonlocal nodes, edges
        more_nodes, more_edges, ends = marks(piece)
        nodes, edges = nodes + more_nodes, edges + more_edges
        check_graph_size(path, nodes=nodes, edges=edges, least=True)
        waiting.append(ends)

    gather = in_pieces(take, marks.cut)

    def watch(part: bytes) -> None:
        gather(part)
        if not part or sum(map(len, waiting)) >= BATCH:
            names = pa.concat_arrays(waiting).flatten()
            links.add(*(pc.ascii_trim(each.view(pa.large_string()), "\"'") for each in names))
            waiting.clear()

    return watch
