"""Sets of targets that the network's structure singles out: its small cuts, and its busiest parts."""

from collections.abc import Iterable, Iterator
from itertools import combinations, zip_longest
from typing import Any, TypeVar

import numpy as np

from models.arrays import Bools, Ints
from sim.verdicts.search.attacks import Aim, Arsenal

T = TypeVar("T")
_BRANCHES = 200  # tried in covering one cut
_LONE_NODES = 200
# What a cut pays for a link and for a node. Each pair of prices favours another mixture.
_PRICES = ((1, 0), (0, 1), (2, 3), (3, 2))


def small_cuts(arsenal: Arsenal, time: float | None = None) -> list[list[Aim]]:
    """Allowed aims that split the network as it was at a time, or as it mostly was. The most telling come first."""
    terrain, working = arsenal.terrain, arsenal.terrain.working(time)
    links, nodes = np.zeros(len(working), dtype=bool), np.zeros(terrain.size, dtype=bool)
    for threat, targets in zip(arsenal.threats, arsenal.targets, strict=True):
        if threat.kind == "link_down":
            links |= targets.links.sum(axis=0) > 0
        elif targets.links.nnz:
            nodes |= targets.nodes.sum(axis=0) > 0
    if not (links.any() or nodes.any()):
        return []
    layout, everyone = terrain.wiring.layout, np.arange(terrain.size)
    sides = [np.isin(everyone, layout.select([group])) for group in (*layout.settings.groups, *layout.groups)]
    sides += [everyone == node for node in np.argsort(-terrain.load, kind="stable")[:_LONE_NODES]]
    for link_price, node_price in _PRICES if links.any() and nodes.any() else [(int(links.any()), int(nodes.any()))]:
        sides += terrain.narrows(links * link_price, nodes * node_price, working)
    cover, found = _Cover(arsenal), {}
    for side in sorted({side.tobytes(): side for side in sides}.values(), key=terrain.importance, reverse=True):
        if aims := cover.of(side, working):
            found[frozenset(aims)] = aims
    return list(found.values())


class _Cover:
    """Finds allowed aims that silence some links, by branching on who takes the first that is left."""

    def __init__(self, arsenal: Arsenal) -> None:
        self._arsenal, self._branches, self._lone = arsenal, 0, -1
        self._by_link = [targets.links.tocsc() for targets in arsenal.targets]
        self._widest = [int(np.diff(targets.links.indptr).max()) for targets in arsenal.targets]

    def of(self, side: Bools, working: Bools) -> list[Aim] | None:
        """The aims that cut a side off. To strike a lone node itself would cut nothing."""
        self._branches, self._lone = _BRANCHES, int(side.argmax()) if side.sum() == 1 else -1
        return self._extended([], set(np.flatnonzero(self._arsenal.terrain.boundary(side) & working).tolist()))

    def _extended(self, aims: list[Aim], left: set[int]) -> list[Aim] | None:
        if not left:
            return aims
        self._branches -= 1
        reach = sum(self._arsenal.most(threat) * widest for threat, widest in enumerate(self._widest))
        if self._branches < 0 or len(left) > reach - sum(self._widest[threat] for threat, _ in aims):
            return None
        options = [
            (left.difference(_row(self._arsenal.targets[threat].links, target).tolist()), (threat, target))
            for threat in self._arsenal.with_room(aims)
            for target in _row(self._by_link[threat], min(left)).tolist()
            if _row(self._arsenal.targets[threat].nodes, target).tolist() != [self._lone]
        ]
        for rest, aim in sorted(options, key=lambda option: len(option[0])):
            if whole := self._extended([*aims, aim], rest):
                return whole
        return None


def _row(matrix: Any, number: int) -> Ints:
    return np.asarray(matrix.indices[matrix.indptr[number] : matrix.indptr[number + 1]])


def busiest(arsenal: Arsenal) -> Iterator[list[Aim]]:
    """Every threat on its busiest targets at once; then each by itself, working down from its busiest."""
    threats = range(len(arsenal.threats))
    yield [aim for threat in threats for aim in next(_combinations(arsenal, threat))]
    yield from in_turn(*(_combinations(arsenal, threat) for threat in threats))


def in_turn(*streams: Iterable[T]) -> Iterator[T]:
    """One item of each stream, and so on until all have ended."""
    return (item for items in zip_longest(*streams) for item in items if item is not None)


def _combinations(arsenal: Arsenal, threat: int) -> Iterator[list[Aim]]:
    most = arsenal.most(threat)
    if arsenal.repeats(threat):
        yield [(threat, 0)] * most
        return
    for last in range(most - 1, len(arsenal.targets[threat])):
        for others in combinations(range(last), most - 1):
            yield [(threat, target) for target in (*others, last)]
