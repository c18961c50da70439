"""Deciding, explaining and saving."""

import json
import subprocess
import sys
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from models.policy import Policy, Rule
from models.policy.conditions import Concept, Condition, Feature

FEATURES = (
    Feature("depth", unit="m"),
    Feature("sky", "category", categories=("Fog", "clear", "3")),
    Feature("day", "date"),
    Feature("unread"),
)
POLICY = Policy(
    "action",
    ("go", "wait", "dive"),
    FEATURES,
    (
        Rule("go", (Condition("depth", ">", 10.0), Condition("depth", "<=", 20.5)), 0.8, 5),
        Rule("dive", (Condition("sky", "is not", "clear"), Condition("late", "holds")), 0.9, 1),
    ),
    "wait",
    (Concept("late", ((Condition("day", ">", 19723.0),),)),),
)


def decide(policy=POLICY, **row):
    return policy.decide({"depth": 0, "sky": "clear", "day": "2023-01-01"} | row)


def test_rules_read_in_the_users_names_and_units():
    assert str(POLICY).splitlines() == [
        "action is dive if sky is not clear and late",
        "action is go if 10 < depth ≤ 20.5 m",
        "otherwise action is wait",
        "late means: day > 2024-01-01",
    ]


@pytest.mark.parametrize(("depth", "label"), [(10, "wait"), (10.01, "go"), ("20.5", "go"), (20.51, "wait")])
def test_a_cut_point_belongs_to_the_side_below(depth, label):
    assert decide(depth=depth).label == label


def test_the_most_precise_rule_wins_a_conflict_and_the_explanation_says_so():
    decision = decide(depth=15, sky="Fog", day=date(2024, 6, 1))
    assert (decision.label, decision.basis, decision.rules) == ("dive", "conflict", POLICY.rules[::-1])
    assert decision.explanation.startswith("Rules conflict, so the most precise wins: action is dive if")
    assert decide().explanation == "No rule fired, so action is wait, the commonest vote."


def test_a_policy_may_abstain_where_it_is_unsure():
    careful = replace(POLICY, abstains=True)
    rows = [{}, {"depth": 15}, {"depth": 15, "sky": "Fog", "day": pd.Timestamp("2024-06-01")}]
    assert [decide(careful, **row).label for row in rows] == [None, "go", None]


@pytest.mark.parametrize("gap", [None, np.nan, "", " ", pd.NA, pd.NaT])
@pytest.mark.parametrize("feature", ["sky", "day"])
def test_a_rule_does_not_fire_on_a_missing_value(feature, gap):
    decision = decide(**{"sky": "Fog", "day": "2025-01-01"} | {feature: gap})
    assert (decision.label, decision.basis) == ("wait", "default")
    assert decision.explanation.endswith(f"No value for {feature}.")


def test_categories_match_in_any_case_and_as_numbers():
    assert [FEATURES[1].read(value) for value in ("FOG ", 3, 3.0, np.int64(3), "rain")] == ["Fog", *"333", "rain"]
    assert Feature("grade", "category", categories=("a", "A")).read("A") == "A"


def test_a_row_needs_only_what_the_rules_read():
    assert [feature.name for feature in POLICY.needs] == ["depth", "sky", "day"]
    with pytest.raises(ValueError, match="no 'sky'"):
        POLICY.decide({"depth": 1, "day": 0})
    with pytest.raises(ValueError, match="'deep' is not a number"):
        decide(depth="deep")


def test_a_saved_policy_loads_the_same(tmp_path):
    (tmp_path / "policies").mkdir()
    for version in (9, 1000):
        (tmp_path / "policies" / f"{version:03}.json").write_text(replace(POLICY, version=version).to_json(), "utf-8")
    assert Policy.load(tmp_path) == replace(POLICY, version=1000)
    assert Policy.load(tmp_path, 9) == Policy.load(tmp_path / "policies" / "009.json") == replace(POLICY, version=9)
    with pytest.raises(ValueError, match="no version 2"):
        Policy.load(tmp_path, 2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "Upgrade Shoal"),
        ({"default": "fly"}, "'fly' is not among the labels"),
        ({"rules": [{"label": "go", "conditions": [{"name": "sky", "test": ">", "value": 1}]}]}, "fits no feature"),
        ({"rules": [{"conditions": []}]}, r"damaged: rules\.0\.label"),
        ({"concepts": []}, "'late' fits no feature or concept"),
    ],
)
def test_a_damaged_policy_is_refused_with_the_cause(tmp_path, change, message):
    (tmp_path / "p.json").write_text(json.dumps(json.loads(POLICY.to_json()) | change))
    with pytest.raises(ValueError, match=message):
        Policy.load(tmp_path / "p.json")


def test_deciding_needs_no_simulator_or_solver():
    heavy = "{'numba', 'simpy', 'clingo', 'sklearn', 'sim'}"
    code = f"import sys, models.policy; sys.exit(len({heavy} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
