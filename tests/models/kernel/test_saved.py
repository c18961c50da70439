import json

import numpy as np
import pandas as pd
import pytest

from models.kernel import load_models
from tests.reference.learners import Pushing
from tests.running import ACCEPTANCE, record, small

ZONES = ACCEPTANCE / "coalition/zones.csv"
LEARNERS = ["local", "conservative", "two_sided", "penalty", "gossip", "fedavg", "central", "krls"]


def saved(folder, scenario, overrides=None):
    result = record(scenario, overrides)
    (folder / "sensors.models.json").write_bytes(result.files["sensors.models.json"])
    return result.summary


def on_zones(folder, learner, problem, **data):
    """The run's summary, and each sensor's loaded model with its rows of the file."""
    data = {"source": str(ZONES), "stations": 4, "inputs": ["temperature", "lon"]} | data
    summary = saved(folder, {"duration": 30, "data": data, "sensors": {"learner": learner, "problem": problem}})
    stations = pd.read_csv(ZONES).groupby(["lat", "lon"], sort=False)
    kept = stations.size().sort_values(ascending=False, kind="stable").index[:4]
    return summary, zip(load_models(folder).values(), map(stations.get_group, sorted(kept)), strict=True)


@pytest.mark.parametrize("kernel", ["matern", "polynomial"])
@pytest.mark.parametrize("learner", LEARNERS)
def test_loaded_models_have_the_runs_error_in_the_datas_own_units(tmp_path, learner, kernel):
    summary, pairs = on_zones(tmp_path, learner, {"kernel": kernel, "scale_inputs": True}, target="salinity")
    errors = [np.square(model.predict(rows) - rows.salinity).mean() for model, rows in pairs]
    assert np.mean(errors) == pytest.approx(summary["sensors.test_mse"], rel=1e-6)


@pytest.mark.parametrize("learner", LEARNERS)
def test_loaded_classifiers_give_labels(tmp_path, learner):
    summary, pairs = on_zones(tmp_path, learner, {}, label="zone")
    right = [(model.predict(rows.rename(columns=str.upper)) == rows.zone).mean() for model, rows in pairs]
    assert np.mean(right) == pytest.approx(summary["sensors.test_accuracy"])


def test_a_model_that_learned_nothing_predicts_the_mean_at_numbers_and_dates(tmp_path):
    saved(tmp_path, small(duration=0.1))
    model = load_models(tmp_path)["0"]
    assert len({*model.predict([0.1, 0.9]), *model.predict(pd.DataFrame({"x1": pd.to_datetime(["2024-01-01"])}))}) == 1


def test_a_date_counts_in_days(tmp_path):
    saved(tmp_path, small())
    model = load_models(tmp_path)["0"]
    assert model.predict(pd.DataFrame({"x1": pd.to_datetime(["1970-01-01 06:00"])})) == model.predict([0.25])


def test_a_users_model_gives_its_arrays_and_no_predictions(tmp_path):
    saved(tmp_path, small(), {"sensors.learner": Pushing()})
    model = load_models(tmp_path)["0"]
    assert model.state["value"].shape == (1,)
    with pytest.raises(ValueError, match="only the code of Pushing"):
        model.predict([0.5])


@pytest.mark.parametrize(
    ("content", "cause"), [("{", "readable"), ("[]", "readable"), ("{}", "lacks"), (json.dumps({"format": 2}), "is 2")]
)
def test_a_damaged_file_is_named(tmp_path, content, cause):
    (tmp_path / "sensors.models.json").write_text(content)
    with pytest.raises(ValueError, match=f"sensors.models.json.*{cause}"):
        load_models(tmp_path)
