"""Counting a GraphML or GML file as it is read, by the marks that open its nodes and edges. Parsing takes minutes."""

import re
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from sim.files.contents import Watch
from sim.files.graph_size import LinkCount, check_graph_size, in_pieces

_AS_SPACES = bytes.maketrans(b"\t\r\n", b"   ")


@dataclass(frozen=True)
class Marks:
    """A format's patterns. All but `asides` see any white space as spaces."""

    cut: bytes  # a piece may end after this
    asides: dict[bytes, bytes]  # what opens and closes comments and texts
    node: bytes
    edge: bytes  # a plain word
    ends: str  # what follows that word in an edge, and its two nodes if they are spelt in the usual way
    last: bytes | None = None  # edges after this may be another graph's


GRAPHML = Marks(
    cut=b">",
    asides={b"<!--": b"-->", b"<![CDATA[": b"]]>"},
    node=rb"<node ",
    edge=b"<edge ",
    ends=r'^ *(?:(?:id="[^"]*" +)?source="(?P<a>[^"&]*)" +target="(?P<b>[^"&]*)")?',
    last=b"</graph",
)
GML = Marks(
    cut=b"]",
    asides={b'"': b'"', b"#": b"\n"},
    node=rb" node *\[",
    edge=b" edge",
    ends=r"^ *\[ *(?:(?:id +\d+ +)?source +(?P<a>0|[1-9]\d*) +target +(?P<b>0|[1-9]\d*)[ \]])?",
)


def _without(text: bytes, asides: dict[bytes, bytes]) -> tuple[bytes, bytes]:
    """The text outside of asides, and the mark of one that is still open at its end."""
    if not (marks := [mark for mark in asides if all(byte in text for byte in mark)]):
        return text, b""
    closed = b"|".join(re.escape(mark) + b".*?" + re.escape(asides[mark]) for mark in marks)
    text = re.sub(closed, b" ", text, flags=re.DOTALL)
    end, mark = min(((text.find(mark), mark) for mark in marks if mark in text), default=(len(text), b""))
    return text[:end], mark


def marks_watch(path: Path, marks: Marks) -> Watch:
    """Refuses a file as soon as it has surely shown too many nodes, edges or links."""
    links, nodes, edges, still_open, in_first = LinkCount(path), 0, 0, b"", True

    def take(piece: bytes) -> None:
        nonlocal nodes, edges, still_open, in_first
        text, still_open = _without(still_open + piece, marks.asides)
        text = text.translate(_AS_SPACES)
        own, _, others = text.partition(marks.last) if marks.last else (text, b"", b"")
        starts = pc.split_pattern(pa.array([own], pa.large_binary()), marks.edge).flatten()[1:]
        ends = pc.extract_regex(starts, marks.ends)
        nodes += len(re.findall(marks.node, text))
        edges += len(ends) - ends.null_count + others.count(marks.edge)
        check_graph_size(path, nodes=nodes, edges=edges, least=True)
        if in_first:
            links.add(*ends.flatten())
        in_first &= len(own) == len(text)

    return in_pieces(take, marks.cut)
