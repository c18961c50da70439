"""Policies of few rules, against their own decisions, brute force and scikit-learn's tree."""

from dataclasses import replace
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from models.fastlas import LearningError
from models.policy import Policy, Rule
from models.policy.background import read_background
from models.policy.conditions import Condition, Feature
from models.policy.dataset import GlobalDataset
from models.policy.language import Language
from models.policy.learning import learn_short, short_policies
from tests.models.policy.test_export import assert_export_agrees
from tests.models.policy.test_learning import FEATURES, GRID, LANGUAGE, fair, voted


def noisy(seed, count=150, features=FEATURES, grid=GRID, **settings):
    """Three labels, whose weights follow the row but for much noise. Gives the language, rows and points."""
    random = np.random.default_rng(seed)
    language = Language("action", ("stay", "go", "wait"), features, **{"negation": True} | settings)
    dataset, leanings = GlobalDataset([each.name for each in features]), random.uniform(-1, 0.6, (len(grid), 3))
    picked = random.integers(len(grid), size=count)
    for at in picked:
        dataset.add(grid[at], leanings[at] + random.uniform(-0.4, 0.4, 3))
    return language, [grid[at] for at in picked], dataset.points()


def score_of(policy, rows, points):
    """By the manual's words, from the policy's own decisions."""
    weights = np.rint(10 * points.weights)
    gains = weights if policy.abstains else weights.clip(min=0)
    labels = [policy.decide(row).label for row in rows]
    followed = sum(own[policy.labels.index(label)] for own, label in zip(gains, labels, strict=True) if label)
    return weights.max(axis=1).clip(min=0).sum() - followed + sum(1 + len(rule.conditions) for rule in policy.rules)


def rules_of(most=5, vote=fair, rows=GRID, **settings):
    language = replace(LANGUAGE, **{"negation": True} | settings)
    policy = learn_short(language, voted(language, rows, vote), most, None).policy
    return sorted(map(policy.describe, policy.rules))


def test_the_default_label_needs_no_rule():
    assert rules_of() == ["action is go if t > 0.5 °C and sky is not fog"]


@pytest.mark.parametrize("abstains", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_the_score_is_that_of_the_decisions_and_falls_as_rules_are_allowed(seed, abstains):
    concepts = read_background("odd :- is(sky, rain), not below(t, 2). odd :- below(t, -2.5).", FEATURES)
    language, rows, points = noisy(seed, concepts=concepts)
    path, scores = list(short_policies(language, points, 100_000, abstains)), []
    for most in (1, 2, 4, 7, 1000):
        learned = learn_short(language, points, most, 100_000, abstains=abstains)
        assert len(learned.policy.rules) <= most
        assert learned.policy.rules == path[min(most, len(path) - 1)].rules
        assert learned.result.score == score_of(learned.policy, rows, points)
        scores.append(learned.result.score)
    assert scores[0] > scores[1] > scores[2] >= scores[3] >= scores[4]


@pytest.mark.parametrize("abstains", [False, True])
def test_the_bound_and_the_proof_hold_against_brute_force(abstains):
    features = tuple(Feature(name, "category", categories=("0", "1")) for name in "ab")
    grid = [{"a": a, "b": b} for a, b in product("01", repeat=2)]
    bodies = product(*([(), (Condition(name, "is", "0"),), (Condition(name, "is", "1"),)] for name in "ab"))
    bodies, proofs, found = [a + b for a, b in bodies], 0, 0
    for seed in range(12):
        language, rows, points = noisy(seed, 1 + seed, features, grid)
        learned, every = learn_short(language, points, 2, None, abstains=abstains), []
        for (number, label), body in product(enumerate(language.labels), bodies):
            own = points.weights[[all(each.holds(row, {}) for each in body) for row in rows], number]
            every.append(Rule(label, body, own.clip(min=0).sum() / (abs(own).sum() + 2), own.clip(min=0).sum()))
        sets = (rules for size in range(3) for rules in combinations(every, size))
        least = min(score_of(replace(learned.policy, rules=rules), rows, points) for rules in sets)
        assert learned.result.lower_bound <= least <= learned.result.score
        assert learned.policy.optimal == (learned.result.lower_bound == learned.result.score)
        proofs, found = proofs + learned.policy.optimal, found + (learned.result.score == least)
    assert 0 < proofs < 12
    assert found >= 10


def test_it_follows_the_votes_as_well_as_a_tree_with_as_many_leaves():
    table = pd.read_csv(Path(__file__).parents[3] / "scenarios/data/car.csv")[::5]
    votes, rows = table.pop("acceptability"), table.to_dict("records")
    features = tuple(Feature(name, "category", categories=tuple(table[name].unique())) for name in table)
    language = Language("acceptability", tuple(votes.unique()), features, negation=True)
    vote_on = dict(zip(map(str, rows), votes, strict=True))
    path = list(short_policies(language, voted(language, rows, lambda row: vote_on[str(row)]), 300_000, False))
    for leaves in (4, 8, 12):
        tree = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0).fit(pd.get_dummies(table), votes)
        agreement = (votes == [path[:leaves][-1].decide(row).label for row in rows]).mean()
        assert agreement > tree.score(pd.get_dummies(table), votes)


def test_with_no_work_allowed_there_are_still_rules_and_they_state_their_gap(tmp_path):
    language, _, points = noisy(0)
    hasty, thorough = (learn_short(language, points, 6, limit) for limit in (0, None))
    assert len(hasty.policy.rules) == 6
    assert hasty.result.steps < thorough.result.steps
    (tmp_path / "policy.json").write_text(hasty.policy.to_json(), "utf-8")
    policy, result = Policy.load(tmp_path / "policy.json"), hasty.result
    assert not policy.optimal
    assert 0 <= policy.gap - (1 - result.lower_bound / result.score) < 1e-4


@pytest.mark.parametrize(
    ("scoring", "rules"),
    [
        ({"max_conditions": 1}, ["go if t > 0.5 °C", "stay if sky is fog"]),
        ({"bias": ':- gives("go"), uses("sky").'}, ["go if t > 0.5 °C", "stay if sky is fog"]),
        ({"bias": ':- not uses("t"). :- uses("sky").'}, ["go if t > 0.5 °C"]),
        ({"prices": {"sky": 1000}}, ["go if t > 0.5 °C"]),
        ({"final_bias": ':- intermediate(uses("sky")).'}, ["go if t > 0.5 °C"]),
        ({"final_bias": ':- intermediate(gives("go")).'}, []),
        ({"negation": False}, ["go if t > 0.5 °C", "stay if sky is fog"]),
    ],
)
def test_it_keeps_to_the_scoring(scoring, rules):
    assert rules_of(**scoring) == [f"action is {rule}" for rule in rules]


@pytest.mark.parametrize(("priced", "chosen"), [("t", "twin"), ("twin", "t")])
def test_a_price_turns_it_to_the_cheaper_feature(priced, chosen):
    rows = [{"t": float(t), "twin": float(t)} for t in range(-4, 5)]
    settings = {"features": (Feature("t"), Feature("twin")), "prices": {priced: 3}}
    found = rules_of(5, lambda row: "go" if row["t"] > 0 else "stay", rows, **settings)
    assert found == [f"action is go if {chosen} > 0.5"]


def test_a_final_bias_may_demand_a_rule_and_fails_if_it_demands_too_many():
    demand = ':- not intermediate(gives("stay")).'
    assert any("stay" in rule for rule in rules_of(final_bias=demand))
    with pytest.raises(LearningError, match="No policy within max_rules"):
        rules_of(1, final_bias=demand + demand.replace("stay", "go"))


@pytest.mark.parametrize("language", ["python", "c", "asp"])
@pytest.mark.parametrize("abstains", [False, True])
def test_its_exports_decide_as_it_does_where_values_are_missing_and_rules_overlap(tmp_path, language, abstains):
    words, rows, points = noisy(1)
    policy = learn_short(words, points, 8, None, abstains=abstains).policy
    assert abstains or "conflict" in {policy.decide(row).basis for row in rows}
    assert len(assert_export_agrees(tmp_path, language, policy, 300)) > 2
