"""How much work the bitset search would be, estimated from a sample of the bodies that it would keep.

Every part of a kept body is kept too. So if a share s of the kept bodies of length n, each with one of m options
added, are kept, there are s·m / (n + 1) times as many of length n + 1.
"""

from random import Random

from .bits import union
from .monotone import FORBIDDEN
from .pricing import Pricing
from .problem import Problem
from .search import LEAST_STEPS_A_BODY, lost_if_stricter

_TRIALS = 120  # at each length


def search_steps(pricing: Pricing, problem: Problem, ceiling: int, enough: float) -> float:
    """About the fewest steps in which `search` could finish. It stops counting at `enough`."""
    table, program, own_cost = pricing.table, pricing.program, pricing.own_cost
    assert program is not None
    lost, draws = lost_if_stricter(pricing, problem), Random(0)

    def rows_of(body: tuple[int, ...], without: int = -1) -> int:
        rows = table.rows
        for i in body:
            rows &= -1 if i == without else table.options[i].rows
        return rows

    def is_kept(body: tuple[int, ...]) -> bool:
        rows = rows_of(body)
        if body[0] in body[1:] or any(table.clashes[body[0]] >> i & 1 or not rows & lost[i] for i in body):
            return False
        state = program.extend(program.base, union(pricing.effects[i] for i in body))
        if state & FORBIDDEN or max(0, program.cost(state)) >= min(ceiling, problem.gain.total(rows)):
            return False
        return all(problem.loss.total(rows_of(body, i) & ~rows) > own_cost[i] for i in body)

    sample: list[tuple[int, ...]] = [()] if table.options else []
    steps, bodies = 0.0, 1.0
    while sample and steps <= enough:
        # Only `random` gives the same draws in every version of Python.
        picks = [(int(draws.random() * len(table.options)), *sample[n % len(sample)]) for n in range(_TRIALS)]
        sample, length = list(filter(is_kept, picks)), len(picks[0])
        bodies *= len(sample) / _TRIALS * len(table.options) / length
        steps += bodies * problem.steps * LEAST_STEPS_A_BODY
    return steps
