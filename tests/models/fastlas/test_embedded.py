import doctest
import json
import os
import random
import re
import subprocess
import sys
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import models.fastlas
from models.fastlas import (
    Embedded,
    Example,
    Hypothesis,
    LearningError,
    Task,
    TaskError,
    Unsatisfiable,
    maxsat,
    parse_las,
    read_las,
)
from tests.models.fastlas import samples
from tests.models.fastlas.reference import Reference
from tests.models.fastlas.samples import EXPECTED, LENGTH, ORACLE, noisy_policy, oracle_task

KINDS = [samples.propositional, samples.numeric, samples.relational]


def texts(result):
    return [str(rule) for rule in result.rules]


def check_against_brute_force(kind, seed):
    text, space = kind(random.Random(seed))
    reference = Reference(text)
    if (optimum := reference.optimum(space)) is None:
        with pytest.raises(Unsatisfiable):
            Embedded().learn(parse_las(text))
        return
    result = Embedded().learn(parse_las(text))
    assert (result.score, result.lower_bound, result.optimal) == (optimum, optimum, True), text
    assert reference.score(texts(result)) == optimum, text


@pytest.mark.parametrize("name", samples.SUPPORTED)
def test_oracle_tasks_get_their_optimal_score(name):
    expected = EXPECTED[name]
    if not expected["satisfiable"]:
        with pytest.raises(Unsatisfiable):
            Embedded().learn(oracle_task(name))
        return
    result = Embedded().learn(oracle_task(name))
    assert result.optimal
    assert result.score == result.lower_bound == expected["optimal_score"]
    assert Reference((ORACLE / name).read_text()).score(texts(result)) == expected["optimal_score"]


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=15)
@given(seed=st.integers(0, 2**32))
def test_random_tasks_equal_brute_force(kind, seed):
    check_against_brute_force(kind, seed)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_many_random_tasks_equal_brute_force(kind):
    for seed in range(60):
        check_against_brute_force(kind, seed)


@pytest.mark.slow
def test_branch_and_cut_finds_the_optimum_where_rc2_gives_up(monkeypatch):
    monkeypatch.setattr(maxsat, "_RC2_STEPS", 1)
    for seed in range(25):
        check_against_brute_force(samples.propositional, seed)
    assert (
        Embedded().learn(oracle_task("04_coalition_very_noisy.las")).score
        == EXPECTED["04_coalition_very_noisy.las"]["optimal_score"]
    )


@pytest.mark.parametrize("name", [name for name in EXPECTED if name[:2] in ("04", "11", "18", "19", "23", "46")])
@pytest.mark.slow
def test_under_any_work_limit_the_optimum_lies_between_bound_and_score(name):
    task, optimum = oracle_task(name), EXPECTED[name]["optimal_score"]
    reference = Reference((ORACLE / name).read_text())
    greedy, needed = Embedded(0).learn(task), Embedded().learn(task).steps
    assert not greedy.optimal
    for eighths in range(10):
        result = Embedded(greedy.steps + (needed - greedy.steps) * eighths // 8).learn(task)
        assert result.lower_bound <= optimum <= result.score <= greedy.score
        assert result.optimal == (result.lower_bound == result.score)
    assert reference.score(texts(greedy)) == greedy.score


def test_a_search_cut_short_still_bounds_the_optimum():
    task = noisy_policy(60)
    optimum = Embedded().learn(task)
    results = [Embedded(limit).learn(task) for limit in range(40_000, 200_000, 20_000)]
    assert all(result.lower_bound <= optimum.score <= result.score for result in results)
    assert any(0 < result.lower_bound < optimum.score for result in results)


@pytest.mark.slow
def test_a_task_too_hard_to_finish_gets_good_rules_within_the_limit():
    task = noisy_policy(2000)
    result = Embedded(1_000_000).learn(task)
    assert not result.optimal
    assert 0 < result.lower_bound < result.score
    assert result.steps < 1_200_000
    policy = Hypothesis(result.rules, task.background)
    points = random.Random(1).sample(list(product(range(4), repeat=7)), 500)
    heads = [[str(rule.head) for rule in policy.fired(samples.facts_of(x))] for x in points]
    right = sum(set(found) == {f"label({samples.true_label(x)})"} for x, found in zip(points, heads, strict=True))
    # The votes themselves are right 92% of the time; here a conflict or no rule counts as wrong.
    assert right / len(points) > 0.92 - 0.05


@pytest.mark.slow
def test_results_repeat_whatever_the_hash_seed():
    program = (
        "from models.fastlas import Embedded; from tests.models.fastlas.samples import *\n"
        "print(Embedded(300_000).learn(noisy_policy(300)))\n"
        "for name in SUPPORTED[17:32]: print(Embedded().learn(oracle_task(name)))"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", program], env={**os.environ, "PYTHONHASHSEED": seed}, cwd=Path(__file__).parents[3]
        )
        for seed in ("1", "2")
    }
    assert len(outputs) == 1


def test_rules_may_share_a_loss_that_neither_could_repay_alone():
    cases = [Example("go", (), [atom], 7) for atom in "ab"]
    cases += [Example((), "go", ["a", "b"], 8), Example((), "go", (), 50)]
    result = Embedded().learn(Task("go", ["a", "b"], cases, bias=LENGTH))
    assert (sorted(texts(result)), result.score) == (["go :- a.", "go :- b."], 12)


def test_weights_may_add_up_past_32_bits():
    cases = [Example("go", (), "a.", 2**31 - 1)] * 3 + [Example((), "go", "a.", 2**31 - 1)] * 2
    assert Embedded().learn(Task("go", "a", cases, bias=LENGTH)).score == 2 * (2**31 - 1) + 1


@pytest.mark.parametrize(("copies", "score"), [(2, 6), (3, 8)])
def test_like_examples_of_several_atoms_add_up(copies, score):
    cases = [Example(["go", "run"], (), "a.", 3)] * copies + [Example((), ["go", "run"], "a.", 6)]
    assert Embedded().learn(Task(["go", "run"], "a", cases, bias=LENGTH)).score == score


def test_a_task_without_examples_has_no_rules():
    result = Embedded().learn(Task("go", "a", bias=LENGTH))
    assert (result.rules, result.score, result.optimal) == ((), 0, True)


@pytest.mark.parametrize("seed", range(8))
def test_forcing_safety_equals_brute_force_over_the_safe_rules(seed):
    text, space = samples.relational(random.Random(seed))
    safe = [rule for rule in space if all(re.search(rf"r\([^)]*{name}", rule) for name in re.findall(r"V\d", rule))]
    try:
        score = Embedded().learn(replace(parse_las(text), force_safety=True)).score
    except Unsatisfiable:
        score = None
    assert score == Reference(text).optimum(safe)


@pytest.mark.parametrize(
    ("change", "score"),
    [
        ({"bias": f"{LENGTH} :- in_head(go)."}, 5),
        ({"bias": f"{LENGTH} :- in_head(go). :- not in_body(a)."}, 5),
        ({"background": "b. :- b. c :- a."}, 8),
        ({"final_bias": "b. :- b."}, None),
        ({"final_bias": "b. :- b. {c}."}, None),
    ],
)
def test_programs_that_fail_while_they_are_grounded(change, score):
    task = replace(Task("go", "a", [Example("go", (), "a.", 5), Example((), "go", (), 3)], bias=LENGTH), **change)
    if score is None:
        with pytest.raises(Unsatisfiable):
            Embedded().learn(task)
    else:
        assert Embedded().learn(task).score == score


def test_a_variable_has_one_type():
    text = """a(1..2). b(2..3). #maxv(1). #modeh(p(var(a))). #modeb(q(var(b))).
        #pos(yes@5, {p(2)}, {}, {q(2).}). #pos(no@3, {}, {p(2)}, {})."""
    assert texts(Embedded().learn(parse_las(text))) == ["p(V0) :- a(V0)."]


def test_placeholders_may_be_nested_and_comparisons_may_calculate():
    text = f"""n(0..3). k(up). #maxv(2). #bias("{LENGTH}").
        #modeh(step(move(var(n), var(n)), const(k))). #modeb(var(n) + 1 = var(n)). #modeb(6 / var(n) = 9).
        #pos({{step(move(0,1),up), step(move(2,3),up)}}, {{step(move(1,1),up), step(move(0,2),up)}})."""
    assert texts(Embedded().learn(parse_las(text))) == ["step(move(V0,V1),up) :- V0+1 = V1, n(V0), n(V1)."]


def test_a_limit_that_comes_before_any_solution_is_not_called_unsatisfiable():
    cases = [Example("go", (), "a. b."), Example((), "go", "b.")]
    task = Task("go", ["a", "b"], cases, bias=f"{LENGTH} :- in_body(a), not in_body(b).")
    with pytest.raises(LearningError, match="work limit") as caught:
        Embedded(0).learn(task)
    assert not isinstance(caught.value, Unsatisfiable)
    assert texts(Embedded().learn(task)) == ["go :- a, b."]


def test_the_work_limit_also_stops_a_hard_final_bias():
    pigeons = "1 { in(P,H) : H = 1..13 } 1 :- P = 1..14. :- in(P,H), in(Q,H), P < Q."
    with pytest.raises(LearningError, match="work limit"):
        Embedded(100_000).learn(Task("go", "a", [Example("go", (), "a.", 5)], final_bias=pigeons))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"background": "bad(X) :- not a."}, r"no positive body atom binds \(X\)"),
        ({"background": "0 {c(1..11)} 11."}, "1,000 answer sets"),
        ({"bias": "penalty(1, head) :- in_head(X)"}, "#bias is not valid"),
        ({"bias": "penalty(high, head)."}, "whole number"),
        ({"bias": "invert(1). invert(2)."}, "invert"),
        ({"final_bias": "penalty(1, X)."}, "#final_bias has a variable"),
        ({"background": "n(1..99).", "modeb": "var(n) < var(n)"}, "Lower #maxv"),
    ],
)
def test_what_cannot_be_learned_is_refused_by_name(change, message):
    with pytest.raises(TaskError, match=message):
        Embedded().learn(replace(Task("go", "a", [Example("go", (), "a.", 5)]), **change))


@pytest.mark.slow
@pytest.mark.parametrize("part", ["background", "bias"])
def test_a_program_that_grounds_without_end_is_refused(part):
    with pytest.raises(TaskError, match="grounds to more than"):
        Embedded().learn(Task("go", "a", [Example("go", (), "a.", 5)], **{part: "n(0). n(X + 1) :- n(X)."}))


def test_the_example_in_the_docstring_runs():
    assert doctest.testmod(models.fastlas) == (0, 4)


@pytest.mark.slow
@pytest.mark.parametrize(("folder", "key", "count"), [("bench", "optimal_score", 28), ("public", "score", 9)])
def test_shared_tasks_reach_their_recorded_scores(shared, folder, key, count):
    expected = json.loads((shared / "fastlas" / folder / "expected.json").read_text())["tasks"]
    assert len(expected) == count
    for name, record in expected.items():
        path = shared / "fastlas" / folder / name
        result = Embedded().learn(task := read_las(path))
        assert (result.score, result.optimal) == (record[key], True), name
        # The reference starts clingo afresh for each example, which is too slow for the largest tasks.
        if len(task.examples) <= 450:
            assert Reference(path.read_text()).score(texts(result)) == record[key], name
