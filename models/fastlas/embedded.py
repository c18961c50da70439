"""The embedded learner: an independent implementation of FastLAS's `--opl` learning."""

from dataclasses import dataclass

from .bias import Bias, FinalBias
from .bits import HARD
from .bounds import lower_bound, undominated
from .budget import Budget
from .errors import LearningError, Unsatisfiable
from .front import front
from .greedy import Incumbent
from .growth import grow
from .maxsat import choose
from .outlook import search_steps
from .pricing import Pricing
from .problem import Candidate, Problem, Reduction
from .search import search
from .table import Table
from .task import Result, Task
from .terms import Rule

# With no more rules than this, a bound may prove them optimal though the search for candidates never ends.
_FEW_RULES = 5


@dataclass(frozen=True)
class Embedded:
    """Finds an optimal hypothesis, and the same one in every run.

    `work_limit` is in steps, each about a microsecond's work. When it is reached, the result has the best rules
    so far and is not `optimal`. Reading the examples is always finished, and each head's greedy cover may take
    two million steps, even past the limit. Without a limit, a large noisy task can take for ever; 1,000,000 suits
    retraining in a simulation.
    """

    work_limit: int | None = None

    def __post_init__(self) -> None:
        if self.work_limit is not None and self.work_limit < 0:
            raise ValueError("The work limit cannot be negative.")

    def learn(self, task: Task) -> Result:
        """Raises `Unsatisfiable`, or `LearningError` if the limit comes before any hypothesis that will do."""
        budget = Budget(self.work_limit)
        bias = Bias(task.bias, intermediates=bool(task.final_bias))
        reduction = Reduction(task, budget)
        fixed = reduction.fixed + sum(problem.fixed for problem in reduction.problems)
        if fixed >= HARD:
            raise Unsatisfiable
        parts = [_Part(task, bias, reduction, problem, budget) for problem in reduction.problems]
        for at, part in enumerate(parts):
            part.solve(budget.share(1 / (len(parts) - at)))
        # What the easy parts left over may be enough for a hard one.
        for part in parts:
            if not part.solved and budget.left > 2 * part.allowed:
                part.solve(budget.share(1))
        if not all(part.best.feasible for part in parts):
            raise LearningError("The work limit was reached before any hypothesis met the hard constraints.")
        return Result(
            rules=tuple(rule for part in parts for rule in part.rules()),
            score=fixed + sum(part.best.total for part in parts),
            optimal=all(part.solved for part in parts),
            lower_bound=fixed + sum(part.bound for part in parts),
            steps=budget.used,
        )


def out_of_reach(task: Task, work_limit: int) -> bool:
    """Whether, by a quick estimate, listing a task's candidates would alone take twice the limit."""
    if task.final_bias:  # Its prices may rule out most candidates, and the estimate does not see them.
        return False
    budget, bias, left = Budget(work_limit), Bias(task.bias, intermediates=False), 2.0 * work_limit
    reduction = Reduction(task, budget)
    for problem in sorted(reduction.problems, key=lambda problem: -problem.included):
        left -= _Part(task, bias, reduction, problem, budget).steps_to_prove(left)
        if left < 0:
            return True
    return False


class _Part:
    """One cover problem on its way from a greedy cover to a proof."""

    def __init__(self, task: Task, bias: Bias, reduction: Reduction, problem: Problem, budget: Budget) -> None:
        self.problem = problem
        tables = (Table(head, problem, reduction.language, reduction.facts, budget) for head in problem.heads)
        self.heads = [
            Pricing(index, table, bias, budget, force_safety=task.force_safety) for index, table in enumerate(tables)
        ]
        self.final = None
        if task.final_bias:
            atoms = {atom for head in self.heads for atom in head.possible_intermediates()}
            self.final = FinalBias(task.final_bias, atoms)
            for head in self.heads:
                head.final = self.final
        # Unless the final bias can reward a rule, dropping one never costs more than its gain.
        self.monotone = self.final is None or self.final.monotone is not None
        self.floor = self.final.floor if self.final else 0
        self.bound, self.allowed = self.floor, 0.0
        self.best = Incumbent(problem, self.final, budget)
        self.grown = [rule for head in self.heads for rule in grow(head, problem, budget)]
        self.best.cover(self.grown, budget)

    @property
    def solved(self) -> bool:
        return self.best.feasible and self.bound >= self.best.total

    def rules(self) -> list[Rule]:
        """By head, and the rules that gain most first."""
        gain = self.problem.gain.total
        ordered = sorted(self.best.rules, key=lambda rule: (rule.head, -gain(rule.derives), rule.body))
        return [self.heads[rule.head].table.rule(rule.body) for rule in ordered]

    def solve(self, budget: Budget) -> None:
        self.allowed = budget.left
        if self.solved or not budget.left:
            return
        problem, best = self.problem, self.best
        pool, frontier = self._candidates(budget.share(0.5))
        if frontier:
            self._raise_bound(self.floor + lower_bound(pool + frontier, problem, budget))
        if frontier != []:
            pool += self.grown
        if self.monotone:
            pool = undominated(pool, problem, self._ceiling(), budget.share(0.3))
        best.cover(pool, budget.share(0.3))
        if frontier == []:
            # The pool has every rule of every better hypothesis, so what the solver proves holds for the task.
            if self.monotone:
                ceiling = self._ceiling()
                pool = [rule for rule in pool if rule.cost + problem.sure_loss.total(rule.derives) < ceiling]
            pool = list(dict.fromkeys(best.rules + pool))
            chosen, bound = choose(pool, problem, self.final, best.total, budget.share(0.6))
            if chosen is not None:
                best.offer(chosen, budget)
            if bound is not None:
                self._raise_bound(bound)
            if not self.solved:
                self._raise_bound(self.floor + lower_bound(pool, problem, budget))
        if not self.solved:
            best.improve(pool, budget)

    def steps_to_prove(self, enough: float) -> float:
        """About the fewest, counted up to `enough`. It is 0 if that is not known, or if a bound alone might do."""
        best, problem = self.best, self.problem
        if len(best.rules) <= _FEW_RULES or lower_bound(self.grown, problem, Budget()) >= best.total:
            return 0
        heads = filter(self._has_bitset_search, self.heads)
        return sum(search_steps(head, problem, self._ceiling(), enough) for head in heads)

    def _has_bitset_search(self, head: Pricing) -> bool:
        return self.monotone and head.program is not None and head.table.depth <= 1 and not head.force_safety

    def _ceiling(self) -> int:
        """No rule of a better hypothesis reaches this by its cost and certain loss."""
        return min(self.best.total - self.floor, HARD // 2)

    def _raise_bound(self, bound: int) -> None:
        """Take a bound on the hypotheses that could beat the best."""
        if bound >= HARD // 2 and not self.best.feasible:
            raise Unsatisfiable
        self.bound = max(self.bound, min(bound, self.best.total))

    def _candidates(self, budget: Budget) -> tuple[list[Candidate], list[Candidate] | None]:
        """The rules found, and the frontier that bounds those missed; None if nothing does."""
        pool: list[Candidate] = []
        frontier: list[Candidate] = []
        bounded = True
        for at, head in enumerate(self.heads):
            share = budget.share(1 / (len(self.heads) - at))
            if self._has_bitset_search(head):
                found, missed = search(head, self.problem, self._ceiling(), share)
                frontier += missed
            else:
                found, complete = front(head, self.problem, self._ceiling() if self.monotone else None, share)
                bounded &= complete
            pool += found
        return pool, frontier if bounded else None
