"""The linear relaxation of weighted clauses, and what it proves.

HiGHS works in floating point, so its answers are only advice. Any prices of the clauses give a true bound, and that
bound is worked out here in whole numbers.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import csr_array

from .budget import Budget

# Prices are counted in these parts of a unit of cost.
_PARTS = 1 << 24
# HiGHS's tolerances are absolute, so larger costs are scaled down to this.
_LARGEST_COST = 1 << 24
_STEPS_A_CALL = 3_000
_ENTRIES_A_PIVOT_STEP = 150


class Relaxed(NamedTuple):
    """How true each literal is, a bound on the cost, and the higher bound that holds if a given literal is true."""

    truth: dict[int, float]
    bound: int
    bound_with: dict[int, int]


def relax(clauses: Sequence[Sequence[int]], costs: Mapping[int, int], budget: Budget) -> Relaxed | None:
    """Relax clauses, none of them empty, counting the costs of their own variables. None if HiGHS has no answer."""
    literals = np.fromiter(chain.from_iterable(clauses), np.int64)
    rows = np.repeat(np.arange(len(clauses)), list(map(len, clauses)))
    used, columns = np.unique(np.abs(literals), return_inverse=True)
    variables: list[int] = used.tolist()
    slopes = np.array([costs.get(variable, 0) - costs.get(-variable, 0) for variable in variables], dtype=float)
    scale = max(1.0, np.abs(slopes).max() / _LARGEST_COST)
    budget.spend(_STEPS_A_CALL + 2 * len(literals))
    pivot = 5 + len(literals) // _ENTRIES_A_PIVOT_STEP
    if budget.left < pivot:
        return None
    signs: Any = csr_array((np.sign(literals).astype(float), (rows, columns)))  # SciPy's stubs admit only dense ones
    answer = linprog(
        slopes / scale,
        A_ub=-signs,
        b_ub=np.bincount(rows, literals < 0) - 1,
        bounds=(0, 1),
        method="highs-ds",
        options={"maxiter": int(min(budget.left / pivot + 1, 2**31 - 1)), "presolve": False},
    )
    budget.spend(pivot * answer.nit)
    if answer.status != 0:
        return None
    truth = dict(zip(variables, np.asarray(answer.x).clip(0, 1).tolist(), strict=True))
    truth |= {-variable: 1 - value for variable, value in truth.items()}
    prices = [max(0, int(price)) for price in (-answer.ineqlin.marginals * scale * _PARTS).tolist()]
    return Relaxed(truth, *_bounds(clauses, prices, variables, costs))


def _bounds(
    clauses: Sequence[Sequence[int]], prices: Sequence[int], variables: Sequence[int], costs: Mapping[int, int]
) -> tuple[int, dict[int, int]]:
    """Charge each clause's price, and refund it for each true literal. No solution costs more for that."""
    refund: dict[int, int] = defaultdict(int)
    for clause, price in zip(clauses, prices, strict=True):
        if price:
            for literal in clause:
                refund[literal] += price
    total, extra = sum(prices), {}
    for variable in variables:
        true, false = (costs.get(literal, 0) * _PARTS - refund[literal] for literal in (variable, -variable))
        total += min(true, false)
        extra[variable if true > false else -variable] = abs(true - false)
    return -(-total // _PARTS), {literal: -(-(total + more) // _PARTS) for literal, more in extra.items()}
