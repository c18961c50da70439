"""Weighted MaxSAT by branch and cut, for the wide covers on which RC2 is slow.

SciPy's own `milp` will not do: only a clock can stop it at the root, where it spends many seconds on these covers.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count

from .budget import Budget
from .relaxation import relax

Clause = tuple[int, ...]

_NEGLIGIBLE = 1e-6
# A cut must fail by this much to be worth another relaxation.
_LEAST_VIOLATION = 0.05


class _Assignment:
    """Some true literals, with all that single clauses force."""

    def __init__(self, clauses: Sequence[Clause], budget: Budget) -> None:
        self.true: set[int] = set()
        self._clauses = clauses
        self._unrefuted = list(map(len, clauses))
        self._holding: dict[int, list[int]] = defaultdict(list)
        for at, clause in enumerate(clauses):
            for literal in clause:
                self._holding[literal].append(at)
        budget.spend(50 + sum(self._unrefuted))

    def assume(self, literals: Iterable[int]) -> bool:
        """Make these true. Returns False if that breaks a clause, and the assignment is then of no use."""
        waiting = list(literals)
        while waiting:
            if -(literal := waiting.pop()) in self.true:
                return False
            if literal in self.true:
                continue
            self.true.add(literal)
            for at in self._holding[-literal]:
                self._unrefuted[at] -= 1
                if not self._unrefuted[at]:
                    return False
                if self._unrefuted[at] == 1:
                    waiting += (other for other in self._clauses[at] if -other not in self.true)
        return True

    def remaining(self) -> list[Clause]:
        """The clauses not yet met, without their false literals."""
        true = self.true
        return [tuple(x for x in clause if -x not in true) for clause in self._clauses if true.isdisjoint(clause)]


def _cuts(clauses: Sequence[Clause], truth: Mapping[int, float], budget: Budget) -> Iterator[Clause]:
    """Clauses that follow from these, and that the relaxed solution breaks.

    The relaxation likes to gain a target by a little of many rules that share a loss, and so to pay only a little of
    that loss. Putting the loss in the place of all the literals that imply it stops that.
    """
    implied: dict[int, set[int]] = defaultdict(set)
    for first, second in (clause for clause in clauses if len(clause) == 2):
        implied[-first].add(second)
        implied[-second].add(first)
    steps = 2 * len(clauses)
    for clause in (clause for clause in clauses if len(clause) > 2):
        cut = set(clause)
        while True:
            saved: dict[int, float] = {}
            for literal in cut:
                if truth[literal] > _NEGLIGIBLE:
                    steps += len(implied[literal]) // 2
                    for other in implied[literal]:
                        saved[other] = saved.get(other, 0 if other in cut else -truth[other]) + truth[literal]
            steps += 3 + len(cut) // 4
            most, best = max(((amount, x) for x, amount in saved.items() if -x not in cut), default=(0, 0))
            if most <= _NEGLIGIBLE:
                break
            cut = {literal for literal in cut if best not in implied[literal]} | {best}
        if sum(truth[literal] for literal in cut) < 1 - _LEAST_VIOLATION:
            yield tuple(sorted(cut))
    budget.spend(steps)


class _Search:
    """A node is the literals that it assumes and the cuts that hold there. The lowest bound goes first."""

    def __init__(self, clauses: Iterable[Sequence[int]], costs: Mapping[int, int], ceiling: int) -> None:
        distinct = map(dict.fromkeys, clauses)
        self.clauses = [tuple(clause) for clause in distinct if not any(-literal in clause for literal in clause)]
        self.costs, self.ceiling = costs, ceiling
        self.best: set[int] | None = None
        self.nodes: list[tuple[int, int, tuple[int, ...], list[Clause]]] = []
        self._order = count()
        if all(self.clauses):
            self._add(0, (clause[0] for clause in self.clauses if len(clause) == 1), [])

    @property
    def bound(self) -> int:
        return min(self.nodes[0][0], self.ceiling) if self.nodes else self.ceiling

    def _add(self, bound: int, assumed: Iterable[int], cuts: list[Clause]) -> None:
        heapq.heappush(self.nodes, (bound, -next(self._order), tuple(assumed), cuts))

    def _cost(self, literals: Iterable[int]) -> int:
        return sum(self.costs.get(literal, 0) for literal in literals)

    def step(self, budget: Budget) -> None:
        """Close the first node, or tighten it, or split it."""
        bound, _, assumed, cuts = heapq.heappop(self.nodes)
        node = _Assignment(self.clauses + cuts, budget)
        if not node.assume(assumed) or (paid := self._cost(node.true)) >= self.ceiling:
            return
        if not (clauses := node.remaining()):
            self._round(node, {})
            return
        assumed = tuple(node.true)
        if (relaxed := relax(clauses, self.costs, budget)) is None:
            self._split(max(bound, paid), assumed, cuts, min(clauses, key=len)[0])
            return
        truth = relaxed.truth
        if (bound := max(bound, paid + relaxed.bound)) < self.ceiling:
            self._round(node, truth)
        if bound >= self.ceiling:
            return
        assumed += tuple(-literal for literal, least in relaxed.bound_with.items() if paid + least >= self.ceiling)
        if found := list(dict.fromkeys(_cuts(clauses, truth, budget))):
            self._add(bound, assumed, cuts + found)
            return
        stake: dict[int, float] = defaultdict(float)
        for clause in clauses:
            if sum(truth[literal] for literal in clause) < 1 + _NEGLIGIBLE:
                for literal in clause:
                    stake[abs(literal)] += min(truth[literal], truth[-literal])
        self._split(bound, assumed, cuts, max(stake, key=stake.__getitem__, default=clauses[0][0]))

    def _split(self, bound: int, assumed: tuple[int, ...], cuts: list[Clause], literal: int) -> None:
        for side in (-literal, literal):
            self._add(bound, (*assumed, side), cuts)

    def _round(self, node: _Assignment, truth: Mapping[int, float]) -> None:
        """Complete an assignment, the truest and then the cheapest literals first, and keep it if it is the best."""
        cheap = [-literal for literal in self.costs]
        for literal in [*sorted(truth, key=lambda x: (-round(truth[x], 6), self.costs.get(x, 0))), *cheap]:
            if -literal not in node.true and not node.assume([literal]):
                return
        if (cost := self._cost(node.true)) < self.ceiling:
            self.best, self.ceiling = {literal for literal in node.true if literal > 0}, cost


def minimise(
    clauses: Iterable[Sequence[int]], costs: Mapping[int, int], ceiling: int, budget: Budget
) -> tuple[set[int] | None, int]:
    """The true variables of the best solution found that costs less than `ceiling`, and a bound on every solution.

    `costs` gives what a literal costs when it is true, for one literal of a variable at most.
    """
    search = _Search(clauses, costs, ceiling)
    while search.bound < search.ceiling and budget.left:
        search.step(budget)
    return search.best, search.bound
