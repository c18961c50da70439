"""A party that is silent, or lacks values, costs the others nothing."""

import numpy as np
import pandas as pd
import pytest

from tests.coalitions import ZONES, coalition, party
from tests.running import plan, record

SHALLOW = [party(name, labels=["surface", "upper", "middle"]) for name in ("north", "south")]


def with_one_who_knows_the_deep(fault, **policy):
    faults = [{"party": "deep-sea"} | fault, {"kind": "blackout", "at": 500}]
    scenario = coalition(*faults, parties=[*SHALLOW, party("deep-sea")], policy=policy, duration=700)
    result = record(scenario)
    return result, result.tables["coalition.requests"].query("time >= 500")


def test_after_a_long_silence_the_agent_learns_the_labels_that_it_hears_of():
    (result, offline), (_, left) = (with_one_who_knows_the_deep({"kind": kind}) for kind in ("crash", "leave"))
    assert offline["answer"].notna().all()
    assert (offline["answer"] == offline["truth"]).mean() == pytest.approx(
        (left["answer"] == left["truth"]).mean(), abs=0.05
    )
    assert result.tables["coalition.requests"]["made_examples"].tolist().index(True) == 50
    assert any(
        "'deep' was missing from 450 votes" in warning and "'deep-sea'" in warning
        for warning in result.about["warnings"]
    )
    assert with_one_who_knows_the_deep({"kind": "crash"}, silent_after=None)[1]["answer"].isna().all()


def test_a_short_silence_is_sat_out():
    result, _ = with_one_who_knows_the_deep({"kind": "crash", "at": 100, "until": 150})
    made = result.tables["coalition.requests"].query("time < 500").set_index("time")["made_examples"]
    assert made.index[~made].tolist() == list(range(100, 150))
    assert not result.about["warnings"]


def test_a_blackout_is_nobodys_silence():
    faults = [
        {"kind": "blackout", "at": 20, "until": 100},
        {"kind": "crash", "party": "deep-sea", "at": 99, "until": 110},
    ]
    requests = record(coalition(*faults, parties=[*SHALLOW, party("deep-sea")])).tables["coalition.requests"]
    assert not requests.query("100 <= time < 110")["made_examples"].any()


@pytest.mark.parametrize("dataset", [{}, {"window": 100}])
def test_it_keeps_what_it_knew_of_a_silent_members_label(dataset):
    def recall(fault):
        offline = with_one_who_knows_the_deep(fault, dataset=dataset)[1]
        return (offline.query("truth == 'deep'")["answer"] == "deep").mean(), (
            offline["answer"] == offline["truth"]
        ).mean()

    assert recall({"kind": "crash", "at": 130}) == pytest.approx(recall({"kind": "crash", "at": 500}), abs=0.1)
    assert recall({"kind": "crash", "at": 130})[0] > 0.8


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_what_it_knew_does_not_wear_away_over_many_retrains(tmp_path, seed):
    x, y = np.random.default_rng(0).random((2, 4000))
    label = np.select([x + y > 1.3, x > 0.4], ["rare", "right"], "left")
    pd.DataFrame({"x": x, "y": y, "label": label}).to_csv(tmp_path / "rows.csv", index=False)
    expert = party("expert", model="sklearn.tree.DecisionTreeClassifier", examples=1000)
    parties = [party("novice", labels=["left", "right"]), expert]
    policy = {"features": ["x", "y"], "dataset": {"window": 80}, "learning_time": {"fixed": 0, "per_example": 0}}
    scenario = coalition({"kind": "crash", "party": "expert", "at": 200}, parties=parties, policy=policy, duration=3000)
    result = record(scenario | {"seed": seed, "data": {"source": tmp_path / "rows.csv", "label": "label"}})
    requests = result.tables["coalition.requests"]
    agrees = (requests["answer"] == "rare") == (requests["truth"] == "rare")
    assert requests["version"].max() > 60
    assert agrees[2000:].mean() > agrees[250:600].mean() - 0.05


@pytest.mark.parametrize("at", [0, 10])
def test_what_was_taught_in_ignorance_of_a_label_does_not_outlast_the_silence(at):
    offline = with_one_who_knows_the_deep({"kind": "crash", "at": at, "until": 400}, retrain={"batch": 160})[1]
    assert (offline.query("truth == 'deep'")["answer"] == "deep").mean() > 0.8


@pytest.mark.parametrize("spelt", [float, lambda value: "rich" if value > 5 else "poor"])
def test_a_partys_missing_values_cost_no_other_party_a_row(tmp_path, spelt):
    temperature = np.linspace(0, 30, 600)
    zone = np.select([temperature < 10, temperature < 20], ["deep", "middle"], "surface")
    oxygen = [spelt(value / 2) if value < 20 and row % 2 else None for row, value in enumerate(temperature)]
    pd.DataFrame({"temperature": temperature, "oxygen": oxygen, "zone": zone}).to_csv(
        tmp_path / "rows.csv", index=False
    )
    parties = [party("buoy", features=["temperature"]), party("lab", features=["oxygen"], examples=40)]
    scenario = coalition(parties=parties, duration=300) | {"data": {"source": tmp_path / "rows.csv", "label": "zone"}}
    result = record(scenario)
    requests, has_oxygen = result.tables["coalition.requests"], pd.notna(oxygen)
    assert requests["replies"].tolist() == (1 + has_oxygen[requests["row"]]).tolist()
    assert (requests.query("truth == 'surface' and version > 0")["answer"] == "surface").mean() > 0.9
    assert has_oxygen[plan(scenario).parts[0].parties[1].rows].all()
    assert result.about["warnings"] == ["400 of 600 rows have no 'oxygen'. Only its readers go without them: 'lab'."]

    parties[0]["labels"] = ["middle", "surface"]
    result = record(scenario, {"duration": 5})
    lost = (~has_oxygen[plan(scenario).parts[0].pool]).sum()
    assert result.about["warnings"][1].startswith(f"{lost} of the 460 rows for requests will teach the policy nothing")


class InDegrees:
    def fit(self, inputs, labels):
        return self

    def predict_proba(self, inputs):
        return np.c_[inputs[:, 0] < 15, inputs[:, 0] >= 15].astype(float)


def test_a_users_model_can_have_its_features_as_they_stand(tmp_path):
    (tmp_path / "rows.csv").write_text("temperature,water\n" + "".join(f"{t / 10},{t >= 150}\n" for t in range(300)))

    def run(**settings):
        owner = party("owner", model=f"{__file__}:InDegrees", **settings)
        return record(coalition(parties=[owner]) | {"data": {"source": tmp_path / "rows.csv", "label": "water"}})

    raw, scaled = run(scale_inputs=False), run()
    assert (raw.summary["coalition.parties.owner.accuracy"], raw.about["warnings"]) == (1, [])
    assert scaled.summary["coalition.parties.owner.accuracy"] < 0.7
    assert "`scale_inputs: false`" in scaled.about["warnings"][0]


@pytest.mark.parametrize(("spared", "said"), [(0, " No row is left whose 'zone' is 'deep'."), (1, "")])
def test_a_label_that_gaps_take_away_is_named(tmp_path, caplog, spared, said):
    rows = pd.read_csv(ZONES)
    rows.loc[rows.index[rows["zone"] == "deep"][spared:], "temperature"] = np.nan
    rows.to_csv(tmp_path / "rows.csv", index=False)
    plan(coalition() | {"data": {"source": tmp_path / "rows.csv", "label": "zone"}})
    assert any(message.endswith(f"in 'temperature').{said}") for message in caplog.messages)
