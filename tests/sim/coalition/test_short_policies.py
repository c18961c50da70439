"""Short policies in a run: by `max_rules`, where a proof is out of reach, and in the table of sizes."""

import json

import numpy as np
import pandas as pd
import pytest

from models.policy import Policy
from tests.coalitions import ZONES, coalition, party, wide_coalition
from tests.running import plan, record


def last_policy(run, folder):
    (folder / "policy.json").write_bytes(run.files[f"policies/{run.summary['coalition.retrains']:03}.json"])
    return Policy.load(folder / "policy.json")


@pytest.mark.parametrize(("most", "labels"), [(1, 2), (3, 4)])
def test_no_policy_has_more_rules_than_allowed(most, labels):
    run = record(coalition(policy={"max_rules": most}))
    requests = run.tables["coalition.requests"]
    assert run.tables["coalition.retrains"]["rules"].max() == most
    assert requests["answer"][requests["version"] == 3].nunique() == labels


def test_an_executable_is_not_needed_and_the_user_is_told(caplog):
    run = record(coalition(policy={"max_rules": 3, "backend": {"kind": "executable", "program": "absent"}}))
    assert run.summary["coalition.retrains"] == 3
    assert "the backend is not used" in caplog.text


@pytest.mark.parametrize(("choice", "search"), [("short", "short"), ("persist", "fastlas")])
def test_where_a_proof_is_out_of_reach_the_policy_says_how_far_it_may_be(tmp_path, choice, search):
    backend = {"out_of_reach": choice, "work_limit": 100_000}
    changes = {"duration": 290, "coalition.parties": [party("a")], "coalition.policy.backend": backend}
    run = record(wide_coalition(tmp_path), changes)
    last, stored = run.tables["coalition.retrains"].iloc[-1], json.loads(run.files["policies/002.json"])
    assert (last["search"], last["optimal"], stored["optimal"]) == (search, False, False)
    assert stored["gap"] == last["gap"] == pytest.approx(1 - last["lower_bound"] / last["score"], abs=1e-4)


def test_each_size_is_what_that_limit_gives_scored_on_the_rows_with_no_vote(tmp_path):
    scenario, table = coalition(policy={"features": ["temperature", "salinity"]}), pd.read_csv(ZONES)
    free = record(scenario)
    sizes, last = free.tables["coalition.sizes"], free.tables["coalition.retrains"].query("version > 0").iloc[-1]
    taught = free.tables["coalition.requests"]["row"][: last["points"]]
    unseen = table.iloc[np.setdiff1d(plan(scenario).parts[0].pool, taught)]
    runs = {most: record(scenario, {"coalition.policy.max_rules": most}) for most in (1, 3)}
    for most, run in (runs | {-1: free}).items():
        policy, size = last_policy(run, tmp_path), sizes[sizes["max_rules"].fillna(-1) == most].iloc[0]
        accuracy = (unseen["zone"] == [policy.decide(row).label for row in unseen.to_dict("records")]).mean()
        assert list(size[["rules", "accuracy", "rows"]]) == pytest.approx([len(policy.rules), accuracy, len(unseen)])


def test_sizes_do_not_flatter_where_every_row_has_had_a_vote(tmp_path):
    """The labels are random, and the party knows them all by heart."""
    table = pd.DataFrame(
        {"row": [f"r{n}" for n in range(48)], "label": np.random.default_rng(0).choice(["x", "y"], 48)}
    )
    table.to_csv(tmp_path / "rows.csv", index=False)
    parties = [party("a", model="sklearn.tree.DecisionTreeClassifier", examples=48)]
    scenario = coalition(parties=parties, duration=420, policy={"features": ["row"], "retrain": {"batch": 800}})
    data = {"source": tmp_path / "rows.csv", "test": tmp_path / "rows.csv", "label": "label"}
    run = record(scenario | {"data": data})
    sizes = run.tables["coalition.sizes"]
    assert run.tables["coalition.retrains"]["accuracy"][0] == 1
    assert (sizes["set_aside"].min() > 50, set(sizes["rows"]), sizes["max_rules"].isna().any()) == (True, {12}, False)
    assert sizes["accuracy"].max() < 0.8
