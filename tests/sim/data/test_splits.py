"""Patterns among the inputs, rows dealt by a split, and scores on shared rows."""

import json
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sim
from sim.data.splits import Dirichlet, Iid, Shards, deal_alike
from tests.running import plan, record, small

DIGITS = Path(__file__).parents[3] / "scenarios/data/digits.csv.gz"
RING = {"kind": "networkx", "generator": "cycle_graph"}
SPLITS = ["iid", {"kind": "shards", "per_station": 2}, {"kind": "dirichlet", "alpha": 0.3}]


class Constants(sim.Learner):
    """Sensor i always gives the label i, or the number i plus its first input."""

    def create_fleet_model(self, fleet):
        return ConstantModels(fleet.outputs)


class ConstantModels(sim.FleetModel):
    def __init__(self, outputs):
        self.outputs = outputs

    def predict(self, sensors, inputs):
        return np.eye(self.outputs)[sensors % self.outputs] if self.outputs > 1 else sensors + inputs[:, 0]

    def update(self, sensors, samples, replies):
        pass

    def reset(self, sensor):
        pass


@pytest.fixture
def scenario(tmp_path):
    """Row n has the input n, so that it can be followed. The labels a to d have 10, 20, 30 and 40% of the rows."""
    rows = pd.DataFrame({"n": np.arange(400.0), "site": np.arange(400) % 4})
    rows["kind"], rows["value"] = np.repeat(list("abcd"), [40, 80, 120, 160]), 99 * np.sin(rows["n"])
    rows.to_csv(tmp_path / "rows.csv", index=False)

    def make(**data):
        data = {"source": tmp_path / "rows.csv", "inputs": "n", "label": "kind", "stations": 4, "test": 0.25} | data
        sensors = {"learner": Constants(), "problem": {"center_target": False}}
        return small(duration=4, data=data, sensors=sensors, network={"topology": RING})

    return make


def stations(scenario, **overrides):
    return plan(scenario, overrides).parts[0].fleet.stations


def numbers(rows):
    return rows.inputs[:, 0].astype(int).tolist()


@pytest.mark.parametrize("separator", [",", ";"])
def test_a_pattern_takes_columns_in_order_and_none_with_another_role(tmp_path, separator):
    lines = ["Readings of May", ",id,P2 (m),q,p1,p_kind", *(f"{n},{n + 7},1.5,{n},2.5,{'ab'[n % 2]}" for n in range(6))]
    text = "\n".join(lines)
    (tmp_path / "rows.csv").write_text(text if separator == "," else text.replace(",", ";").replace(".", ","))
    scenario = small(data={"source": tmp_path / "rows.csv", "label": "p_kind", "stations": 2})
    found = stations(scenario, **{"data.inputs": "p*"})
    assert (found.input_names, found.train.inputs[0].tolist()) == (["P2 (m)", "p1"], [1.5, 2.5])
    assert stations(scenario, **{"data.inputs": ["q", "*"]}).input_names == ["q", "P2 (m)", "p1"]
    assert stations(scenario, **{"data.inputs": ["p?", "*1"]}).input_names == ["P2 (m)", "p1"]
    with pytest.raises(sim.InputError, match=r"data.inputs.*matches 'z\*'.*P2 \(m\), q, p1"):
        stations(scenario, **{"data.inputs": "z*"})


@pytest.mark.slow
def test_a_pattern_finds_variables_of_netcdf_and_the_same_columns_of_a_test_file(tmp_path):
    xr = pytest.importorskip("xarray")
    values = {name: ("row", np.arange(4.0) + n) for n, name in enumerate(["u1", "u2", "v"])}
    xr.Dataset(values).to_netcdf(tmp_path / "rows.nc")
    (tmp_path / "test.csv").write_text("u3,u2,v,u1\n3,2,0,1\n")
    data = {"source": tmp_path / "rows.nc", "test": tmp_path / "test.csv", "inputs": "u*", "target": "v", "stations": 1}
    assert stations(small(data=data)).test.inputs.tolist() == [[1, 2]]


@pytest.mark.slow
def test_a_coalition_takes_a_pattern_too():
    given = {"duration": 20, "coalition.policy.features": []}
    listed = record(
        "policy-drift", given | {"data.inputs": ["buying", "maint", "doors", "persons", "lug_boot", "safety"]}
    )
    assert record("policy-drift", given | {"data.inputs": "*"}).summary == pytest.approx(listed.summary, nan_ok=True)


@pytest.mark.parametrize("split", SPLITS)
def test_a_split_deals_each_row_once_and_anew_for_each_replication(scenario, split):
    first, other = stations(scenario(split=split)), stations(scenario(split=split), replication=1)
    assert (len(numbers(first.test)), sorted(numbers(first.train) + numbers(first.test))) == (100, list(range(400)))
    assert set(numbers(first.test)) != set(numbers(other.test))
    again = stations(scenario(split=split), **{"sensors.learner": "gossip", "network.link.loss": 0.5})
    assert numbers(again.train) == numbers(first.train)
    whole = [numbers(stations(scenario(split=split, test=None), replication=each).train) for each in (0, 1)]
    assert whole[0] != whole[1]
    assert sorted(numbers(stations(scenario(split="iid", stations=7)).test)) == sorted(numbers(first.test))


@settings(max_examples=8)
@given(st.lists(st.integers(0, 5), min_size=12, max_size=90), st.integers(1, 6), st.integers(0, 99))
def test_every_station_gets_rows_and_test_rows_follow_them(labels, count, seed):
    keys, draws = np.array(labels, dtype=float), np.random.default_rng(seed)
    for split, spread in ((Iid(), 1), (Shards(), 2), (Dirichlet(alpha=1e-3), len(keys))):
        owners = split.deal(keys, count, draws)
        sizes = np.bincount(owners)
        assert (len(sizes), sizes.min() >= 1, np.ptp(sizes) <= spread) == (count, True, True)
        scorers = deal_alike(keys.repeat(3), keys, owners, draws)
        assert pd.crosstab(scorers, keys.repeat(3)).equals(3 * pd.crosstab(owners, keys))


def test_shards_are_runs_of_the_sorted_rows():
    keys = np.random.default_rng(0).permutation(120).astype(float)
    runs = Shards(per_station=3).deal(keys, 4, np.random.default_rng(1))[keys.argsort()].reshape(12, 10)
    assert ((runs == runs[:, :1]).all(), np.bincount(runs[:, 0]).tolist()) == (True, [3, 3, 3, 3])


@pytest.mark.parametrize("alpha", [0.3, 5])
def test_dirichlet_shares_have_the_variance_of_theory(alpha):
    keys = np.arange(200.0).repeat(500)
    owners = Dirichlet(alpha=alpha).deal(keys, 8, np.random.default_rng(0))
    shares = pd.crosstab(keys, owners).to_numpy() / 500
    assert shares.var() == pytest.approx(1 / 8 * 7 / 8 / (8 * alpha + 1), rel=0.15)


def test_only_a_skewed_split_scored_on_own_rows_is_warned_of(scenario):
    cases = [("shards", "own"), ("dirichlet", "own"), ("shards", "shared"), ("iid", "own")]
    warnings = [" ".join(plan(scenario(split=split, score_on=on)).warnings) for split, on in cases]
    assert ["flatters learning alone" in text for text in warnings] == [True, True, False, False]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"split": "iid", "stations": None}, "data.stations.*among how many"),
        ({"split": "iid", "station": "site"}, "data.split.*their stations already"),
        ({"split": "dirichlet", "target": "value"}, "deals by label"),
        ({"split": "iid", "stations": 301}, "300 training rows cannot be dealt"),
        ({"split": {"kind": "shards", "per_station": 76}}, "per_station.*cannot make 304 shards"),
        ({"split": "shard"}, "Did you mean 'shards'"),
    ],
)
def test_a_wrong_split_is_explained(scenario, data, message):
    with pytest.raises(sim.InputError, match=message):
        plan(scenario(**data))


@pytest.mark.parametrize("data", [{"split": "shards"}, {"station": "site"}, {"split": "shards", "test": None}])
def test_every_sensor_is_scored_on_all_shared_rows(scenario, data):
    shared = scenario(score_on="shared", **data)
    shares, made = stations(shared).test.targets.mean(axis=0), record(shared)
    assert made.summary["sensors.test_accuracy"] == pytest.approx(0.25)
    assert made.summary["sensors.worst_site_accuracy"] == pytest.approx(shares[0])
    assert list(made.baselines.values()) == pytest.approx([shares[3]] * 3)
    about, held_out = made.about["sensors"], "test" not in data
    assert (about["held_out"], about["test_rows"]) == (held_out, 100 if held_out else 400)
    shown = made.tables["sensors.rows"].query("split == 'test'" if held_out else "node >= 0")
    assert (shown["prediction"] == shown["node"]).all()
    assert shown.groupby("node")["target"].nunique().tolist() == [4] * 4


def test_sites_without_a_sensor_share_the_rows_and_take_a_neighbours_score(scenario):
    shared = scenario(score_on="shared", station="site", target="value")
    test = stations(shared).test
    errors = [np.square(sensor + test.inputs - test.targets).mean() for sensor in range(4)]
    made = record(shared, {"faults": [{"kind": "crash", "nodes": [3], "at": 1}]}).summary
    assert made["sensors.test_mse"] == pytest.approx(np.mean(errors[:3]))
    assert made["sensors.site_mse"] == pytest.approx(np.mean([*errors[:3], errors[0]]))
    vacant = record(shared, {"sensors.vacant_sites": [3]})
    assert vacant.summary["sensors.test_mse"] == pytest.approx(np.mean(errors[:3]))
    dead = record(shared, {"faults": [{"kind": "crash", "nodes": "sensors", "at": 1}]})
    guess = np.square(test.targets - stations(shared).train.targets.mean()).mean()
    assert [dead.summary["sensors.site_mse"], dead.baselines["sensors.site_mse"]] == pytest.approx([guess] * 2)


@pytest.mark.parametrize("data", [{"station": "site"}, {"split": "shards"}])
def test_a_shared_test_file_needs_no_stations(scenario, tmp_path, data):
    (tmp_path / "test.csv").write_text("n,kind\n1,a\n2,b\n3,b\n4,c\n5,d\n")
    made = record(scenario(score_on="shared", test=tmp_path / "test.csv", **data))
    assert (made.summary["sensors.worst_site_accuracy"], made.about["warnings"]) == (0.2, [])


def test_shared_synthetic_rows_drift_with_their_own_sites(monkeypatch):
    monkeypatch.setattr("sim.sensors.scoring._PREDICTIONS_AT_ONCE", 7)
    data = {"synthetic": {"nodes": 3, "drift": 10}, "score_on": "shared"}
    scenario = small(data=data, sensors={"learner": Constants(), "problem": {"center_target": False}})
    field = stations(scenario)
    test = field.test
    truth = test.targets + field.change(test.owners, test.inputs, np.full(60, 40.0))
    expected = np.mean([np.square(sensor + test.inputs - truth).mean() for sensor in range(3)])
    assert record(scenario).summary["sensors.test_mse"] == pytest.approx(expected)


def test_predicting_for_many_sensors_at_once_changes_no_score(scenario, monkeypatch):
    shared, gossip = scenario(score_on="shared", split="iid", target="value"), {"sensors.learner": "gossip"}
    at_once = record(shared, gossip).series["sensors.test_mse"][1]
    monkeypatch.delattr("sim.learners.features.FeatureModels.predict_shared")
    assert record(shared, gossip).series["sensors.test_mse"][1] == pytest.approx(at_once)


@pytest.mark.slow
def test_shared_rows_are_not_copied_for_each_of_a_thousand_sensors(scenario):
    digits = scenario(source=DIGITS, inputs="p*", label="digit", stations=1000, split="iid", score_on="shared")
    record(digits, {"data.stations": 2, "duration": 1})
    tracemalloc.start()
    made = record(digits, {"duration": 1})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * 449 * 64 * 8 / 5
    assert len(json.loads(made.files["sensors.models.json"])["sensors"]) == 1000


def test_by_default_many_sensors_are_scored_on_shared_rows_less_often():
    def every(nodes, score_on):
        data = {"synthetic": {"nodes": nodes, "rows": 2}, "score_on": score_on}
        return plan(small(duration=1000, data=data)).scenario.record.every

    assert [every(6, "shared"), every(100, "shared"), every(400, "shared"), every(400, "own")] == [5, 20, 50, 5]
