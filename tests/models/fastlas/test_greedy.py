import numpy as np

from models.fastlas import Embedded, Example, Task, growth
from models.fastlas.budget import Budget
from models.fastlas.firing import score


def noisy_task(weight, count=150):
    draws = np.random.default_rng(1)
    examples = []
    for x in draws.permutation(count):
        sets = (["allow"], []) if (x < count / 2) != (draws.random() < 0.2) else ([], ["allow"])
        examples.append(Example(*sets, [f"f({x})"], weight))
    bias = ["penalty(1, head) :- in_head(X).", "penalty(1, body(X)) :- in_body(X)."]
    return Task(["allow"], ["f(num_var(t))" if weight else "f(const(t))"], examples, [f"t(0..{count})"], bias)


def test_the_greedy_cover_stops_for_the_limit_but_not_before_hard_examples_are_covered(monkeypatch):
    whole, hard = (Embedded(0).learn(noisy_task(weight)) for weight in (10, None))
    monkeypatch.setattr(growth, "_LEAST_STEPS", 1000)
    short = Embedded(0).learn(noisy_task(10))
    assert short.steps < whole.steps
    assert whole.score < short.score
    assert short.rules
    assert not short.optimal
    assert Embedded(0).learn(noisy_task(None)) == hard


def test_a_long_range_of_bounds_is_sampled_when_the_limit_allows_no_more(monkeypatch):
    task = noisy_task(10, 600)
    monkeypatch.setattr(growth, "_LEAST_STEPS", 20_000)
    sampled = Embedded(0).learn(task)
    monkeypatch.setattr(growth, "_LONG_FAMILY", 1000)
    assert sampled.score < 0.9 * Embedded(0).learn(task).score
    assert sampled.score == score(task, sampled.rules, Budget())
