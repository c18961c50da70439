"""The final choice among the candidates, as weighted MaxSAT.

No solver wins everywhere. Stratified RC2 is quickest on most covers, so it goes first; branch and cut, which is slow
to import, takes the wide ones that RC2 leaves. A final bias that is more than Horn clauses needs clingo.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from pysat.examples.rc2 import RC2Stratified
from pysat.formula import WCNF

from . import asp
from .bias import FinalBias
from .bits import HARD, members
from .budget import Budget
from .errors import TaskError
from .problem import Candidate, Problem

_RC2_STEPS = 2_000_000
_PROPAGATIONS_A_STEP = 5
# With less than this, branch and cut would be stopped before it had earned its start-up.
_LEAST_BRANCHING_STEPS = 2_000_000


class Outcome(NamedTuple):
    """The true variables of the best assignment found, and a lower bound; HARD if there is no assignment."""

    true: set[int] | None
    bound: int


class _Formula:
    """Variable i + 1 chooses the i-th candidate. `costs` gives what a literal costs when it is true."""

    def __init__(self, pool: Sequence[Candidate], problem: Problem) -> None:
        self.size = len(pool)
        self.clauses: list[list[int]] = []
        self.costs: dict[int, int] = defaultdict(int)
        self.offset = 0
        deriving: dict[int, list[int]] = defaultdict(list)
        for variable, rule in enumerate(pool, 1):
            self.charge(variable, rule.cost)
            for target in members(rule.derives):
                deriving[target].append(variable)
        self._gained: dict[tuple[int, ...], int] = {}
        self._lost: dict[tuple[int, ...], int] = {}
        for target, weight in problem.sure_gain.each.items():
            self.charge(-self.only_if_any(deriving[target]), weight)
        for target, weight in problem.sure_loss.each.items():
            self.charge(self.if_any(deriving[target]), weight)
        for weight, ways in problem.compound:
            covered = [self.variable() for _ in ways]
            for way, (include, exclude) in zip(covered, ways, strict=True):
                self.clauses += [[-way, self.only_if_any(deriving[target])] for target in members(include)]
                self.clauses += [[-way, -self.if_any(deriving[target])] for target in members(exclude)]
            self.charge(-self.only_if_any(covered), weight)

    def variable(self) -> int:
        self.size += 1
        return self.size

    def charge(self, literal: int, weight: int) -> None:
        if weight >= HARD:
            self.clauses.append([-literal])
        elif weight:
            self.costs[literal] += weight

    def only_if_any(self, variables: list[int]) -> int:
        """A variable that is true only if one of these is."""
        if len(variables) == 1:
            return variables[0]
        if (key := tuple(variables)) not in self._gained:
            self._gained[key] = self.variable()
            self.clauses.append([-self.size, *variables])
        return self._gained[key]

    def if_any(self, variables: list[int]) -> int:
        """A variable that is true if one of these is."""
        if len(variables) == 1:
            return variables[0]
        if (key := tuple(variables)) not in self._lost:
            self._lost[key] = self.variable()
            self.clauses += [[-variable, self.size] for variable in variables]
        return self._lost[key]

    def add_horn(self, final: FinalBias, holders: list[list[int]]) -> bool:
        """Add a final bias, if each of its ground rules is a Horn clause. Atom 0 is falsehood."""
        program = final.monotone
        if program is None or any(sum(rule.body.values()) != rule.bound for rule in program.rules):
            return False
        variable: dict[int, int] = defaultdict(self.variable)
        self.clauses.append([-variable[0]])
        for atom, rules in zip(program.inputs, holders, strict=True):
            self.clauses += [[-rule, variable[atom]] for rule in rules]
        for head, body, _ in program.rules:
            self.clauses.append([variable[head], *(-variable[atom] for atom, weight in body.items() if weight)])
        for atom, amount in program.amounts.items():
            self.charge(variable[atom], amount)
        self.offset += program.fixed
        return True

    def cancel(self) -> None:
        """Where a variable costs something both ways, move the smaller amount to `offset`."""
        for literal in [literal for literal in self.costs if literal > 0 and -literal in self.costs]:
            both = min(self.costs[literal], self.costs[-literal])
            self.offset += both
            self.costs[literal] -= both
            self.costs[-literal] -= both
        self.costs = {literal: cost for literal, cost in self.costs.items() if cost}


def choose(
    pool: Sequence[Candidate], problem: Problem, final: FinalBias | None, ceiling: int, budget: Budget
) -> tuple[list[Candidate] | None, int | None]:
    """The best subset of the pool that was found, and a lower bound on the total of any, if one was.

    `ceiling` is the total of a subset that the caller has already, so only a lower one need be found.
    """
    steps = 3 * sum(rule.derives.bit_count() + 5 for rule in pool) + 3 * len(problem.targets)
    if steps >= budget.left:
        return None, None
    budget.spend(steps)
    formula = _Formula(pool, problem)
    holders: list[list[int]] = [[] for _ in (final.atoms if final else ())]
    for variable, rule in enumerate(pool, 1):
        for atom in members(rule.intermediates):
            holders[atom].append(variable)
    if final is not None and not formula.add_horn(final, holders):
        true, bound = _clingo(formula, final, holders, budget)
    else:
        formula.cancel()
        ample = budget.left >= _RC2_STEPS + _LEAST_BRANCHING_STEPS + steps
        true, bound = _rc2(formula, budget.share(1, _RC2_STEPS if ample else math.inf))
        if true is None and bound < HARD and ample:
            budget.spend(steps)
            true, better = _branch(formula, ceiling - formula.offset, budget)
            bound = max(bound, better)
    chosen = None if true is None else [rule for variable, rule in enumerate(pool, 1) if variable in true]
    return chosen, formula.offset + bound


class _OutOfSteps(Exception):
    pass


class _Metered:
    """RC2 has no limit on its work, so its SAT solver is given one."""

    def __init__(self, solver: Any, budget: Budget) -> None:
        self._solver, self._budget, self._counted = solver, budget, 0

    def __getattr__(self, name: str) -> Any:
        return getattr(self._solver, name)

    def solve_limited(self, assumptions: Sequence[int] = (), expect_interrupt: bool = False) -> bool | None:
        self._solver.prop_budget(int(min(self._budget.left * _PROPAGATIONS_A_STEP, 2**31 - 2)) + 1)
        status: bool | None = self._solver.solve_limited(assumptions)
        counts = self._solver.accum_stats()
        counted = counts["propagations"] // _PROPAGATIONS_A_STEP + 5 * counts["conflicts"]
        self._budget.spend(20 + len(assumptions) // 3 + counted - self._counted)
        self._counted = counted
        if not self._budget.left:
            raise _OutOfSteps
        return status

    solve = solve_limited


def _rc2(formula: _Formula, budget: Budget) -> Outcome:
    weighted = WCNF()
    weighted.hard, weighted.nv = formula.clauses, formula.size
    for literal, cost in formula.costs.items():
        weighted.append([-literal], weight=cost)
    if not formula.costs:
        # The stratified solver needs something to optimise.
        weighted.append([formula.size + 1], weight=1)
    with RC2Stratified(weighted, exhaust=True, minz=True) as solver:
        solver.oracle = _Metered(solver.oracle, budget)
        try:
            model = solver.compute()
        except _OutOfSteps:
            return Outcome(None, solver.cost)
        return Outcome(None, HARD) if model is None else Outcome({x for x in model if x > 0}, solver.cost)


def _branch(formula: _Formula, ceiling: int, budget: Budget) -> Outcome:
    from .branching import minimise

    return Outcome(*minimise(formula.clauses, formula.costs, ceiling, budget))


def _clingo(formula: _Formula, final: FinalBias, holders: list[list[int]], budget: Budget) -> Outcome:
    if max(formula.costs.values(), default=0) >= 2**31:
        raise TaskError("With this #final_bias, the weights of like examples must add up to less than 2^31.")
    control, switches, _ = final.load(["--opt-strategy=usc,stratify"])
    with control.backend() as backend:
        atoms: list[int] = [backend.add_atom() for _ in range(formula.size)]

        def atom(literal: int) -> int:
            return atoms[literal - 1] if literal > 0 else -atoms[-literal - 1]

        backend.add_rule(atoms, choice=True)
        for clause in formula.clauses:
            backend.add_rule([], [-atom(literal) for literal in clause])
        for switch, rules in zip(switches, holders, strict=True):
            backend.add_rule([], [switch, *(-atom(rule) for rule in rules)])
            for rule in rules:
                backend.add_rule([], [-switch, atom(rule)])
        backend.add_minimize(0, [(atom(literal), cost) for literal, cost in formula.costs.items()])
    budget.spend(8 * len(formula.clauses))
    best, complete = asp.optimise(
        control,
        lambda model: Outcome({i for i, x in enumerate(atoms, 1) if model.is_true(x)}, sum(model.cost)),
        budget,
        200 + 3 * formula.size,
    )
    if complete:
        return best or Outcome(None, HARD)
    return Outcome(best.true if best else None, final.floor)
