"""Good hypotheses without proof: a greedy cover to start from, and local search among the candidates."""

import heapq
from collections.abc import Sequence

from .bias import FinalBias
from .bits import HARD, members, union
from .budget import Budget
from .problem import Candidate, Problem

# Each way of ranking rules is the best on some tasks; see `Incumbent._extend`.
_CAUTIONS = (1, 3, 0)


class Incumbent:
    """The best hypothesis so far. Its `total` leaves out the problem's fixed part; from HARD up, it fails."""

    def __init__(self, problem: Problem, final: FinalBias | None, budget: Budget) -> None:
        self._problem, self._final = problem, final
        self.rules: list[Candidate] = []
        self.total = self._total([], budget)

    @property
    def feasible(self) -> bool:
        return self.total < HARD // 2

    def offer(self, rules: Sequence[Candidate], budget: Budget) -> None:
        if (total := self._total(rules, budget)) < self.total:
            self.rules, self.total = list(rules), total

    def _total(self, rules: Sequence[Candidate], budget: Budget) -> int:
        budget.spend(5 + len(rules) + len(self._problem.compound))
        total = sum(rule.cost for rule in rules) + self._problem.penalty(union(rule.derives for rule in rules))
        if self._final is None:
            return total
        cost = self._final.cost(union(rule.intermediates for rule in rules), budget)
        return total + (HARD if cost is None else cost)

    def cover(self, pool: Sequence[Candidate], budget: Budget) -> None:
        """Try a greedy cover from the pool; then, as the final bias may charge for them, without some atoms."""
        covers = [self._extend([], pool, budget, caution) for caution in _CAUTIONS]
        total, latest = min((self._total(rules, budget), rules) for rules in covers)
        self.offer(latest, budget)
        while held := members(union(rule.intermediates for rule in latest)):
            trials = []
            for atom in held:
                if not budget.left:
                    return
                rest = [rule for rule in pool if not rule.intermediates >> atom & 1]
                rules = self._extend([], rest, budget, _CAUTIONS[1])
                self.offer(rules, budget)
                trials.append((self._total(rules, budget), atom, rules, rest))
            lowest, _, latest, pool = min(trials)
            if total <= lowest and total < HARD // 2:
                return
            total = lowest

    def improve(self, pool: Sequence[Candidate], budget: Budget) -> None:
        """Swap each rule for better ones while that helps and the budget lasts."""
        before = None
        while self.total != before:
            before = self.total
            self.offer(self._extend(self.rules, pool, budget), budget)
            for rule in list(self.rules):
                if not budget.left:
                    return
                if rule in self.rules:
                    rest = [other for other in self.rules if other != rule]
                    freed = rule.derives & self._problem.gain.mask & ~union(other.derives for other in rest)
                    near = [other for other in pool if other.derives & freed and other != rule]
                    budget.spend(len(pool) // 8)
                    self.offer(rest, budget)
                    self.offer(self._extend(rest, near, budget), budget)

    def _extend(
        self, start: Sequence[Candidate], pool: Sequence[Candidate], budget: Budget, caution: int = 0
    ) -> list[Candidate]:
        """Add rules while one saves anything, then drop those that no longer do.

        Next is the rule that pays least for each unit of gain. That favours small, pure rules; with `caution`,
        those that save most with their cost and loss counted so many times over go before them.
        """
        gain_of, loss_of = self._problem.gain.total, self._problem.loss.total
        rules, fresh = list(start), ~union(rule.derives for rule in start)

        def rank(rule: Candidate, fresh: int) -> float:
            """Below 0 if the rule saves something."""
            new = rule.derives & fresh
            gain = gain_of(new)
            if gain <= rule.cost or gain <= (paid := rule.cost + loss_of(new)):
                return 0
            return caution * paid - gain - 1 if caution and gain > caution * paid else paid / gain - 1

        heap = [(amount, i) for i, rule in enumerate(pool) if (amount := rank(rule, fresh)) < 0]
        heapq.heapify(heap)
        steps = len(pool)
        while heap:
            _, i = heapq.heappop(heap)
            steps += 1
            if (amount := rank(pool[i], fresh)) >= 0:
                continue
            if heap and amount > heap[0][0]:
                heapq.heappush(heap, (amount, i))
            else:
                rules.append(pool[i])
                fresh &= ~pool[i].derives
        after = [0]
        for rule in reversed(rules):
            after.append(after[-1] | rule.derives)
        kept, before = [], 0
        for rule, later in zip(rules, reversed(after[:-1]), strict=True):
            if rank(rule, ~(before | later)) < 0:
                kept.append(rule)
                before |= rule.derives
        budget.spend(2 * self._problem.steps * (steps + len(rules)))
        return kept
