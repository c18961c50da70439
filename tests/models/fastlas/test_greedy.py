import numpy as np

from models.fastlas import Embedded, Example, Task, growth


def noisy_task(weight):
    draws = np.random.default_rng(1)
    examples = []
    for x in draws.permutation(150):
        sets = (["allow"], []) if (x < 75) != (draws.random() < 0.2) else ([], ["allow"])
        examples.append(Example(*sets, [f"f({x})"], weight))
    bias = ["penalty(1, head) :- in_head(X).", "penalty(1, body(X)) :- in_body(X)."]
    return Task(["allow"], ["f(num_var(t))" if weight else "f(const(t))"], examples, ["t(0..149)"], bias)


def test_the_greedy_cover_stops_for_the_limit_but_not_before_hard_examples_are_covered(monkeypatch):
    whole, hard = (Embedded(0).learn(noisy_task(weight)) for weight in (10, None))
    monkeypatch.setattr(growth, "_LEAST_STEPS", 1000)
    short = Embedded(0).learn(noisy_task(10))
    assert short.steps < whole.steps
    assert whole.score < short.score
    assert short.rules
    assert not short.optimal
    assert Embedded(0).learn(noisy_task(None)) == hard
