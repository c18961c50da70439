import random
from itertools import product

import pytest

from models.fastlas import Embedded, maxsat, relaxation
from models.fastlas.bits import HARD
from models.fastlas.branching import minimise
from models.fastlas.budget import Budget
from tests.models.fastlas.samples import noisy_policy

SIZE = 11


def formula(seed, unit):
    """Covers, implications and any other clauses; the costs are near multiples of `unit`, so that ties are close."""
    rng, variables = random.Random(seed), range(1, SIZE + 1)
    clauses = [rng.sample(variables[:8], rng.randint(2, 4)) for _ in range(10)]
    clauses += [[-rng.choice(variables[:8]), rng.choice(variables[8:])] for _ in range(8)]
    for _ in range(rng.choice([0, 4, 14])):
        clauses.append([rng.choice([-1, 1]) * rng.choice(variables) for _ in range(rng.choice([1, 2, 3, 3, 3]))])
    return clauses, {rng.choice([-1, 1, 1, 1, 1]) * x: unit * rng.randint(1, 3) + rng.randrange(4) for x in variables}


def cost_of(true, clauses, costs):
    literals = {x if x in true else -x for x in range(1, SIZE + 1)}
    return HARD if any(map(literals.isdisjoint, clauses)) else sum(costs.get(x, 0) for x in literals)


def optimum(clauses, costs):
    return min(cost_of(set(true), clauses, costs) for true in product(*((0, x) for x in range(1, SIZE + 1))))


def check_against_brute_force(unit):
    optima = set()
    for seed in range(40):
        clauses, costs = formula(seed, unit)
        true, bound = minimise(clauses, costs, HARD, Budget())
        assert bound == optimum(clauses, costs) == (HARD if true is None else cost_of(true, clauses, costs)), seed
        optima.add(bound)
    assert HARD in optima and len(optima) > 10


@pytest.mark.parametrize("unit", [1, 2**31, 2**60])
@pytest.mark.slow
def test_optima_are_exact_even_where_floats_cannot_tell_the_costs_apart(unit):
    check_against_brute_force(unit)


@pytest.mark.parametrize("fault", ["prices", "values", "infeasible"])
@pytest.mark.slow
def test_a_wrong_answer_of_the_linear_solver_does_not_change_the_optimum(monkeypatch, fault):
    real, rng = relaxation.linprog, random.Random(0)

    def faulty(*arguments, **options):
        answer = real(*arguments, **options)
        if fault == "infeasible":
            answer.status = 2
        elif answer.status == 0:
            wrong = answer.x if fault == "values" else answer.ineqlin.marginals
            wrong += [rng.uniform(-1, 1) for _ in wrong]
        return answer

    monkeypatch.setattr(relaxation, "linprog", faulty)
    check_against_brute_force(1)


def test_only_a_solution_below_the_ceiling_is_returned():
    clauses, costs = formula(0, 5)
    least = optimum(clauses, costs)
    assert minimise(clauses, costs, least, Budget()) == (None, least)
    assert cost_of(minimise(clauses, costs, least + 1, Budget())[0], clauses, costs) == least


def test_a_search_cut_short_keeps_its_best_solution_and_a_true_bound():
    unproved = 0
    for seed in range(20):
        clauses, costs = formula(seed, 5)
        least = optimum(clauses, costs)
        for limit in range(0, 16_000, 2_000):
            true, bound = minimise(clauses, costs, HARD, budget := Budget(limit))
            assert bound <= least
            assert budget.used < limit + 4_000
            if true is not None:
                assert least <= cost_of(true, clauses, costs) < HARD
                unproved += bound < least
    assert unproved


def test_a_wide_cover_gets_rc2s_optimum_silently_and_the_same_rules_each_time(monkeypatch, capfd):
    task = noisy_policy(200)
    by_rc2 = Embedded().learn(task)
    monkeypatch.setattr(maxsat, "_RC2_STEPS", 1)
    result = Embedded().learn(task)
    assert result.steps != by_rc2.steps
    assert (result.score, result.optimal) == (by_rc2.score, True)
    assert result == Embedded().learn(task)
    assert capfd.readouterr() == ("", "")


@pytest.mark.slow
def test_a_cover_whose_rules_share_their_losses_is_proved_within_a_limit():
    result = Embedded(30_000_000).learn(noisy_policy(500))
    assert (result.score, result.optimal) == (542, True)
