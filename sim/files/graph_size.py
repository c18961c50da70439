"""The limits of a topology, and a count that refuses a long list of edges as soon as it passes one."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from models.arrays import Ints
from sim.settings import limits
from sim.settings.errors import InputError

BATCH = 500_000  # edges to count together, as each count goes through all the names so far


class TooLarge(InputError):
    """A topology is past a limit."""


def check_graph_size(path: Path, *, nodes: int = 0, edges: int = 0, links: int = 0, least: bool = False) -> None:
    """Refuse a file with too many nodes, edges with their repeats, or directed links between different nodes."""
    sizes = (("nodes", nodes, limits.NODES), ("edges", edges, limits.LINKS), ("directed links", links, limits.LINKS))
    for what, count, limit in sizes:
        if count > limit:
            raise TooLarge(
                f"{path} has {'at least ' * least}{count:,} {what}, past the limit of {limit:,}. Use part of it."
            )


def count_links(a: Ints, b: Ints) -> int:
    """The directed links that edges make between these nodes, of which -1 is none."""
    low, high = np.minimum(a, b).astype(np.int64, copy=False), np.maximum(a, b)
    pairs = np.sort((low << 32 | high)[(low != high) & (low >= 0)])
    return 2 * int(np.count_nonzero(pairs[1:] != pairs[:-1]) + bool(len(pairs)))


class LinkCount:
    """The nodes and links of the edges so far, of which `slack` may be none."""

    def __init__(self, path: Path, slack: int = 0) -> None:
        self._path, self._slack, self._names = path, slack, pa.array([], pa.large_binary())
        self._numbered: list[Ints] = []
        self._until_count = limits.LINKS // 2

    def add(self, sources: pa.Array, targets: pa.Array) -> None:
        """Take more edges, and refuse the file if it is now past a limit. An edge that lacks an end does not count."""
        ends = [names.cast(pa.large_binary()) for names in (sources, targets)]
        whole = pc.and_(*(pc.greater(pc.binary_length(names), 0) for names in ends))
        coded = pc.dictionary_encode(pa.concat_arrays([self._names, *(names.filter(whole) for names in ends)]))
        self._numbered.append(coded.indices.to_numpy()[len(self._names) :].reshape(2, -1))
        self._names = coded.dictionary
        check_graph_size(self._path, nodes=len(self._names) - self._slack, least=True)
        self._until_count -= self._numbered[-1].shape[1]
        if self._until_count < 0:
            links = count_links(*np.hstack(self._numbered)) - self._slack
            check_graph_size(self._path, links=links, least=True)
            self._until_count = (limits.LINKS - links) // 2
