"""Parties with tables of their own."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

import sim
from sim.running.provenance import fingerprint
from tests.coalitions import ZONES, coalition, party, requests_of
from tests.running import plan, record, shoal

TABLE = pd.read_csv(ZONES)
OWN, SHARED = TABLE.iloc[::5][["temperature", "salinity", "zone"]], TABLE.drop(TABLE.index[::5])
CODES = {"surface": "S", "upper": "U", "middle": "M", "deep": "D"}


@pytest.fixture
def owning(tmp_path):
    """A coalition of `north`, which owns `rows`, and `b`."""

    def scenario(rows=OWN, shared=SHARED, data=None, section=None, **north):
        rows.to_csv(tmp_path / "north.csv", index=False)
        shared.to_csv(tmp_path / "shared.csv", index=False)
        north = {
            "name": "north",
            "model": "naive_bayes",
            "data": {"source": tmp_path / "north.csv"} | (data or {}),
        } | north
        made = coalition(parties=[north, party("b")], **{"duration": 30} | (section or {}))
        return made | {"data": {"source": tmp_path / "shared.csv", "label": "zone"}}

    return scenario


def replies(run, name="north"):
    return run.tables["coalition.replies"].query("party == @name").reset_index(drop=True)


def test_a_party_learns_from_all_its_own_rows_and_columns(owning):
    run = record(owning(scale_inputs=False))
    north = run.about["coalition"]["parties"][0]
    assert (north["examples"], north["features"]) == (len(OWN), ["temperature", "salinity"])
    model = GaussianNB().fit(OWN[north["features"]], OWN["zone"])
    asked = SHARED.iloc[requests_of(run)["row"]][north["features"]]
    assert replies(run)["label"].tolist() == model.predict(asked).tolist()
    np.testing.assert_allclose(replies(run)["confidence"], model.predict_proba(asked).max(axis=1))


@pytest.mark.parametrize(
    ("rows", "settings"),
    [
        (
            OWN.replace(CODES).set_axis(["T", "S (ppt)", "class"], axis=1),
            {
                "translate": {
                    "columns": {"T": "temperature", "S": "salinity", "class": "zone"},
                    "labels": {code: label for label, code in CODES.items()},
                }
            },
        ),
        (
            OWN.set_axis(["salinity", "temperature", "k"], axis=1),
            {"data": {"label": "k"}, "translate": {"columns": {"salinity": "temperature", "temperature": "salinity"}}},
        ),
        (OWN.assign(zone=OWN["zone"].str.title()).set_axis(["Temperature (°C)", "SALINITY", "Zone"], axis=1), {}),
        (
            OWN.assign(zone=OWN["zone"].map(list(CODES).index).astype(float)),
            {"translate": {"labels": dict(enumerate(CODES))}},
        ),
        (OWN.reset_index(names="Unnamed: 0"), {}),
    ],
)
def test_other_names_give_the_same_run(owning, rows, settings):
    plain = record(owning())
    assert plan(owning(rows, **settings)).warnings == []
    assert replies(record(owning(rows, **settings))).equals(replies(plain))


def test_its_gaps_cost_only_its_own_rows_and_the_account_says_so(owning):
    whole = record(owning())
    rows = OWN.assign(salinity=OWN["salinity"].mask(np.arange(len(OWN)) < 100, -999))
    scenario = owning(rows, data={"missing": {"salinity": -999}}, labels=["upper", "middle", "deep"], examples=50)
    run = record(scenario)
    assert replies(run, "b").equals(replies(whole, "b"))
    assert requests_of(run)["row"].equals(requests_of(whole)["row"])
    account = next(each for each in plan(scenario).accounts if each["purpose"] == "data of north")
    surface = (OWN["zone"][100:] == "surface").sum()
    assert [each["rows"] for each in account["left_out"]] == [100, surface, len(OWN) - 150 - surface]
    assert (account["rows_used"], account["left_out"][0]["first_line"]) == (50, 2)


def test_none_of_its_values_is_in_a_packet_or_a_policy(owning, monkeypatch):
    from sim.network.transport import Transport

    sent, send = [], Transport.send
    monkeypatch.setattr(Transport, "send", lambda *given, **options: sent.append(given[4]) or send(*given, **options))
    rows = OWN.assign(temperature=OWN["temperature"] + 0.000437, sea=np.where(OWN.index % 2, "calm", "secret"))
    shared = SHARED.assign(sea=np.where(SHARED.index % 2, "calm", "rough"))
    section = {"duration": 70, "deciders": [{"name": "ship"}], "policy": {"features": ["temperature", "sea"]}}
    run = record(owning(rows, shared, section=section, updates={"every": 1, "start_with": 50}))
    numbers = {item for payload in sent if isinstance(payload, tuple) for item in payload}
    assert numbers & set(shared["temperature"])
    assert not numbers & {*rows["temperature"], "secret"}
    texts = repr(sent) + b"".join(run.files.values()).decode()
    assert "rough" in texts
    assert "secret" not in texts
    assert not any(f"{value:.6f}" in texts for value in rows["temperature"])


@pytest.mark.parametrize(
    "learning", [{"updates": {"every": 0.1, "keep": 200}}, {"model": None, "fleet": {"sensors": 2}}]
)
def test_a_drift_reaches_the_rows_that_it_gathers(owning, learning):
    drift = {
        "kind": "labels",
        "at": 5,
        "where": {"temperature": {"min": 22}, "zone": "surface"},
        "change": {"surface": "hot"},
    }
    rows, translate = OWN.replace({"surface": "S"}), {"labels": {"S": "surface"}}
    run = record(owning(rows, section={"duration": 150, "drift": [drift]}, translate=translate, **learning))
    late = replies(run).join(run.tables["coalition.requests"]["truth"], on="request").query("request > 90")
    assert (late.query("truth == 'hot'")["label"] == "hot").mean() > 0.7


def test_a_fleet_splits_its_own_rows_by_a_column_that_requests_lack(owning):
    fleet = {"sensors": 3, "split_by": "rank"}
    rows = OWN.assign(rank=OWN["temperature"].rank(method="first"))
    train = plan(owning(rows, model=None, fleet=fleet, features="temperature")).parts[0].parties[0].fleet.stations.train
    middle, warm, cold = (train.inputs[train.of(sensor), 0] for sensor in range(3))
    assert cold.max() <= middle.min() < middle.max() <= warm.min()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (OWN.rename(columns={"salinity": "salt"}), "Requests have no 'salt', so 'north' cannot use"),
        (OWN.replace({"deep": "abyss"}), "'north' knows 'abyss', which no request has"),
        (SHARED.iloc[:300], "are also in"),
        (OWN.rename(columns={"temperature": "temperature (°F)"}), "in °F, and requests have it in °C"),
    ],
)
def test_what_may_be_a_mistake_is_warned_of(owning, rows, message):
    planned = plan(owning(rows), {"data.units.temperature": "°C"})
    assert [message in warning for warning in planned.warnings] == [True]
    assert set(planned.parts[0].settings.parties[1].labels) == set(CODES)


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        (OWN.replace(CODES), {}, r"data: 'north' knows 'S'.*translate.labels"),
        (OWN.set_axis(["T", "S", "zone"], axis=1), {}, "data: Requests have no 'T', 'S'.*translate.columns"),
        (OWN.drop(columns="zone"), {}, "data.label: .*north.csv has no column 'zone'"),
        (OWN[["zone"]], {}, "data: .*no column but the label"),
        (OWN, {"features": "lat"}, "features: .*north.csv has no column 'lat'"),
        (OWN, {"examples": 999}, "examples: 'north' wants 999 rows, and .* has 376"),
        (OWN, {"labels": ["deep", "uper"]}, "labels: .*'uper'. Did you mean 'upper'"),
        (OWN, {"where": {"temperature": {"min": 99}}}, "where: No row"),
        (OWN, {"updates": {"every": 1, "start_with": 400}}, "updates: .*its 376"),
        (OWN, {"translate": {"columns": {"T": "temperature"}}}, "translate.columns: .*own name comes first"),
        (OWN, {"data": {"missing": {"nothing": 1}}}, "data.missing: .*no column 'nothing'"),
        (OWN.query("zone == 'deep'"), {}, "data: 'north' knows only 'deep'"),
        (OWN.assign(salinity="2024-01-31"), {}, "data: .*holds dates"),
        (OWN.assign(salinity="high"), {}, "data: .*line 2.*high"),
        (OWN.assign(w=-1), {"data": {"weight": "w"}}, "model: .*negative weights"),
    ],
)
def test_mistakes(owning, rows, settings, message):
    with pytest.raises(sim.InputError, match=f"coalition.parties.0.{message}"):
        plan(owning(rows, **settings))


@pytest.mark.slow
def test_the_stored_scenario_repeats_the_run_and_a_changed_file_is_noticed(owning, tmp_path):
    scenario = owning(OWN.replace({"deep": "abyss"}).assign(cast=7))
    first = sim.run(scenario, out=tmp_path / "first")
    assert shoal("run", tmp_path / "first/scenario.yaml", "--out", tmp_path / "again", "--no-report").status == 0
    assert (tmp_path / "again/summary.json").read_bytes() == (tmp_path / "first/summary.json").read_bytes()
    before = json.loads(first.files["provenance.json"])["fingerprint"]
    assert before == fingerprint(plan(scenario).scenario)
    owning(OWN.replace({"deep": "abyss"}).assign(cast=8))
    assert before != fingerprint(plan(scenario).scenario)
