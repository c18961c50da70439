"""Parties whose models were trained elsewhere, as joblib files and as Python objects."""

import sys

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn.base
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

import sim
from sim.running.provenance import fingerprint
from tests.running import plan, record, shoal
from tests.trained import LABELS, NUMBERS, TABLE, confidences, trained

ZONE = TABLE["zone"]


@pytest.fixture
def saved(tmp_path):
    def scenario(model, **settings):
        joblib.dump(model, tmp_path / "south.joblib")
        return trained(tmp_path, tmp_path / "south.joblib", **settings)

    return scenario


@pytest.fixture
def written(tmp_path):
    def scenario(code, **settings):
        (tmp_path / "south.py").write_text(f"import numpy as np\nimport pandas as pd\n{code}\n")
        return trained(tmp_path, f"{tmp_path}/south.py:model", **settings)

    return scenario


def test_a_pipeline_gets_raw_values_by_name_and_its_answers_are_the_replies(saved):
    columns = ["band", "salinity", "sea", "salty", "lat"]
    encode = make_column_transformer((OneHotEncoder(), ["sea", "band", "salty"]), (StandardScaler(), ["salinity"]))
    model = make_pipeline(encode, LogisticRegression()).fit(TABLE[columns], ZONE)
    run = record(saved(model))
    rows, replies = TABLE.iloc[run.tables["coalition.requests"]["row"]], run.tables["coalition.replies"]
    assert replies["label"].tolist() == model.predict(rows[columns]).tolist()
    np.testing.assert_allclose(replies["confidence"], model.predict_proba(rows[columns]).max(axis=1))
    # A column that it drops need not be there.
    assert confidences(saved(model, table=TABLE.drop(columns="lat"), features=columns[3::-1])).equals(
        confidences(saved(model))
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("inputs", "labels", "settings"),
    [
        (TABLE[NUMBERS].to_numpy(), ZONE, {"features": NUMBERS}),
        (TABLE[NUMBERS], ZONE, {"features": NUMBERS[::-1], "labels": LABELS[::-1]}),
        (
            TABLE[NUMBERS].set_axis(["Salinity (ppt)", "T"], axis=1),
            ZONE.str.upper(),
            {"translate": {"columns": {"T": "temperature"}}},
        ),
        (TABLE[NUMBERS], ZONE.map(LABELS[::-1].index), {"translate": {"labels": dict(enumerate(LABELS[::-1]))}}),
    ],
)
def test_arrays_other_names_and_numbered_labels(saved, inputs, labels, settings):
    scenario = saved(GaussianNB().fit(inputs, labels), **settings)
    given, expected = confidences(scenario), GaussianNB().fit(TABLE[NUMBERS], ZONE).predict_proba(TABLE[NUMBERS])
    np.testing.assert_allclose(given, expected[given.index], atol=1e-12)
    assert plan(scenario).warnings == []


def test_labels_that_become_one_add_up(saved):
    model = GaussianNB().fit(TABLE[NUMBERS], ZONE)
    apart, merged = confidences(saved(model)), confidences(saved(model, translate={"labels": {"deep": "middle"}}))
    np.testing.assert_allclose(merged["middle"], apart["deep"] + apart["middle"])


def test_a_model_with_no_probabilities_is_sure_and_that_is_said(saved):
    model = SVC().fit(TABLE[NUMBERS][::9], ZONE[::9])
    given = confidences(saved(model))
    assert given.to_numpy().tolist() == (model.predict(TABLE[NUMBERS].iloc[given.index])[:, None] == LABELS).tolist()
    assert "'south' gives labels and no probabilities" in plan(saved(model)).warnings[0]


def test_a_pickle_of_another_version_is_warned_of(saved, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sklearn.base, "__version__", "1.1.3")
        scenario = saved(GaussianNB().fit(TABLE[NUMBERS], ZONE))
    assert "'south' was saved with scikit-learn 1.1.3" in plan(scenario).warnings[0]


WARM = "(rows['temperature'] > 20)"
SHUFFLED = "gave its rows in another order"


@pytest.mark.parametrize(
    ("code", "settings"),
    [
        (f"def model(rows): return pd.DataFrame({{'surface': {WARM} * 1, 'deep': ~{WARM} * 1}})", {}),
        (f"def model(rows): return {{'surface': {WARM}, 'deep': ~{WARM}}}", {}),
        (f"def model(rows): return pd.DataFrame({{'surface': {WARM}, 'deep': ~{WARM}}}).rename(lambda n: -n)", {}),
        (f"def model(rows): return [{{'surface' if warm else 'deep': 1}} for warm in {WARM}]", {}),
        (f"def model(rows): return np.where({WARM}, 'surface', 'deep')", {"labels": ["surface", "deep"]}),
        (f"def model(rows): return np.c_[{WARM}, ~{WARM}]", {"labels": ["surface", "deep"]}),
        (f"def model(rows): return np.c_[{WARM}, ~{WARM}]", {"translate": {"labels": {1: "deep", 0: "surface"}}}),
        (
            "class model:\n classes_ = ['surface', 'deep']\n"
            f" def predict_proba(self, rows): return np.c_[{WARM}, ~{WARM}]",
            {},
        ),
    ],
)
def test_the_forms_of_a_python_object(written, code, settings):
    given = confidences(written(code, **settings))
    assert list(given) == ["deep", "surface"]
    assert (
        given["surface"].tolist() == (TABLE["temperature"][given.index] > 20).tolist() == (1 - given["deep"]).tolist()
    )


def test_dates_are_dates_and_a_request_with_a_gap_is_not_put_to_it(written):
    days = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(TABLE.index, "D")).where(TABLE.index % 2 == 0)
    code = "def model(rows): return np.where(rows['day'].dt.year < 2026, 'deep', 'surface')"
    given = confidences(written(code, table=TABLE.assign(day=days), features="day"))
    assert given["deep"].tolist() == (days[given.index] < "2026").tolist()
    assert days[given.index].notna().all()


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("1 / 0", "cannot be loaded.*south.py:3: ZeroDivisionError"),
        ("raise SystemExit", "cannot be loaded.*south.py:3: SystemExit"),
        ("modle = 1", "cannot be loaded.*Did you mean 'modle'"),
        ("model = {}", "is a dict, which has no predict_proba"),
        ("class model:\n def __init__(self, size): pass", "cannot be loaded: TypeError"),
        ("def model(rows): return rows['depth']", "failed on .*columns 'temperature': south.py:3: KeyError: 'depth'"),
        ("def model(rows): raise SystemExit(3)", "failed .*SystemExit"),
        ("def model(rows): pass", "gave nothing"),
        (f"def model(rows): return np.c_[{WARM}, np.where({WARM}, np.nan, 1)]", r"gave NaN for .* temperature 2\d\."),
        ("def model(rows): return [None] * len(rows)", "gave NaN or None"),
        ("def model(rows): return [[0.5, 0.5]]", r"gave the shape \(1, 2\)"),
        ("def model(rows): return np.ones((len(rows), 1))", "gave the shape"),
        ("def model(rows): return np.full((len(rows), 4), 0.25)", "gave 4 columns.*said to know 'deep', 'upper'"),
        ("def model(rows): return [['a', 'b']] * len(rows)", "must give a table of probabilities"),
        ("def model(rows): return [[1.5, -0.5]] * len(rows)", "gave 1.5, -0.5 for"),
        ("def model(rows): return [[np.inf, 0]] * len(rows)", "gave inf, 0 for"),
        ("def model(rows): return [[0.2, 0.2]] * len(rows)", "gave 0.2, 0.2 for.*add up to 1"),
        ("def model(rows): return ['deep']", "gave 1 labels for"),
        (f"def model(rows): return {WARM}.map({{True: 'upper', False: 'deep'}}).sort_values()", SHUFFLED),
        (f"def model(rows): return pd.DataFrame({{'upper': {WARM}, 'deep': ~{WARM}}}).sort_values('deep')", SHUFFLED),
        (f"def model(rows): return {{'upper': {WARM}[::-1], 'deep': ~{WARM}[::-1]}}", SHUFFLED),
        ("def model(rows): return rows['temperature'] / 41", r"gave one number for each row, such as 0\.\d"),
        (
            "def model(rows): return ['middle'] * len(rows)",
            "gave the labels 'middle', and was said .*{'middle': 'deep'}",
        ),
        ("def model(rows): return [{'deep': 1, 'abyss': 0}] * len(rows)", "knows the labels 'deep', 'abyss', and was"),
    ],
)
def test_a_faulty_object_is_named(written, code, message):
    with pytest.raises(sim.InputError, match=f"parties.0.trained: The model of 'south' {message}"):
        plan(written(code, labels=["deep", "upper"]))


def test_a_fault_in_the_last_of_many_requests_is_found_by_check(written):
    rows = pd.DataFrame({"temperature": np.arange(5000), "band": 1, "zone": ["deep", "upper"] * 2500})
    code = "def model(rows): return np.c_[np.where(rows['temperature'] == 4999, np.nan, 1), rows['temperature'] * 0]"
    scenario, overrides = written(code, table=rows, labels=["deep", "upper"]), {"data.order": "file"}
    assert len(plan(scenario, overrides | {"duration": 4999}).parts[0].parties[0].trained.values) == 4999
    with pytest.raises(sim.InputError, match="'south' gave NaN for the request with temperature 4999"):
        plan(scenario, overrides | {"duration": 5000})


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        (GaussianNB(), {}, "NotFittedError"),
        (GaussianNB().fit(TABLE[NUMBERS], ZONE.map(LABELS.index)), {}, "knows '0', '1', '2', '3'.*translate.labels"),
        (GaussianNB().fit(TABLE[NUMBERS], ZONE), {"labels": LABELS[:3]}, "knows the labels .*'upper', and was said"),
        (GaussianNB().fit(TABLE[NUMBERS], ZONE == "deep"), {"labels": ["deep", "upper"]}, "knows the labels 'False'"),
        (GaussianNB().fit(TABLE[NUMBERS].to_numpy(), ZONE), {}, "takes 2 columns with no names"),
        (GaussianNB().fit(TABLE[NUMBERS], ZONE), {"features": ["lat", "salinity"]}, "and not 'lat'"),
        (GaussianNB().fit(TABLE[NUMBERS], ZONE), {"features": "salinity"}, "failed .*temperature"),
        (GaussianNB().fit(TABLE[NUMBERS].add_prefix("sea "), ZONE), {}, "'sea temperature', which requests lack"),
        (LinearRegression().fit(TABLE[NUMBERS], TABLE["lat"]), {}, r"gave one number for each row, such as 2\d"),
    ],
)
def test_a_file_that_does_not_fit_is_named(saved, model, settings, message):
    with pytest.raises(sim.InputError, match=f"The model of 'south' .*{message}"):
        plan(saved(model, **settings))


@pytest.mark.parametrize("content", [b"", b"temperature,zone\n", b"cgone\nModel\n."])
def test_a_file_that_cannot_be_loaded_gives_no_traceback(tmp_path, content):
    (tmp_path / "south.joblib").write_bytes(content)
    TABLE.to_csv(tmp_path / "rows.csv")
    text = "duration: 9\ndata: {source: rows.csv, label: zone}\n"
    text += "coalition: {parties: [{name: south, trained: south.joblib}]}"
    (tmp_path / "s.yaml").write_text(text)
    result = shoal("check", tmp_path / "s.yaml")
    assert result.status == 2
    assert "The model of 'south' cannot be loaded from south.joblib" in " ".join(result.err.split())


@pytest.mark.slow
@pytest.mark.parametrize("workers", [0, 2])
def test_a_study_takes_each_file_to_its_runs_and_notices_a_change(saved, tmp_path, workers):
    def write(limit=20, rows=500, own=300, earlier=40):
        scenario = saved(GaussianNB().fit(TABLE[NUMBERS][:rows], ZONE[:rows]))
        (tmp_path / "east.py").write_text(
            f"def model(rows): return [{{'surface': t > {limit}, 'deep': t <= {limit}}} for t in rows['temperature']]"
        )
        TABLE[:own].to_csv(tmp_path / "north.csv", index=False)
        (tmp_path / "earlier.json").write_bytes(
            record(scenario, {"duration": 40, "seed": earlier}).files["policies/001.json"]
        )
        scenario["coalition"]["parties"] += [
            {"name": "east", "trained": f"{tmp_path}/east.py:model"},
            {"name": "north", "model": "naive_bayes", "data": {"source": tmp_path / "north.csv"}},
        ]
        scenario["coalition"]["policy"]["start_from"] = tmp_path / "earlier.json"
        return scenario | {"duration": 20}

    def study(scenario):
        made = sim.run_study(
            scenario | {"sweep": {"replications": 1}}, out=tmp_path / "out", workers=workers, report=False
        )
        assert made.runs["coalition.vote_accuracy"].item() == record(scenario).summary["coalition.vote_accuracy"]
        (provenance,) = (tmp_path / "out").glob("runs/*/provenance.json")
        return provenance.read_text()

    changes = [{}, {}, {"limit": 9}, {"rows": 90}, {"own": 200}, {"earlier": 2}][: 2 if workers else None]
    stored = [study(write(**change)) for change in changes]
    prints = [text.split('"fingerprint"')[1][:70] for text in stored]
    assert stored[0] == stored[1]
    assert len(set(prints)) == len(changes) - 1


def test_a_fingerprint_notices_what_an_object_loaded_from_elsewhere(written, tmp_path):
    def digest(limit):
        (tmp_path / "limit.txt").write_text(str(limit))
        code = f"LIMIT = np.loadtxt({str(tmp_path / 'limit.txt')!r})\n"
        code += "def model(rows): return np.where(rows['temperature'] > LIMIT, 'surface', 'deep')"
        scenario = plan(written(code)).scenario
        made = fingerprint(scenario)
        del sys.modules[scenario.coalition.parties[0].trained.imported.__module__]
        return made

    assert digest(20) == digest(20) != digest(9)
