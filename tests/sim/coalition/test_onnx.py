"""Trained models in ONNX, against the scikit-learn models that they were made from."""

import sys

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

import sim
from tests.running import plan
from tests.trained import LABELS, NUMBERS, TABLE, confidences, trained

pytest.importorskip("onnxruntime")
pytestmark = pytest.mark.slow
ZONE = TABLE["zone"]


def fitted(labels=ZONE, columns=NUMBERS):
    return make_pipeline(StandardScaler(), LogisticRegression()).fit(TABLE[columns].to_numpy(), labels)


@pytest.fixture
def converted(tmp_path):
    from skl2onnx import convert_sklearn
    from skl2onnx.common import data_types

    def scenario(model, inputs=(("X", "Float", [None, 2]),), options=None, only=None, **settings):
        types = [(name, getattr(data_types, f"{kind}TensorType")(shape)) for name, kind, shape in inputs]
        made = convert_sklearn(model, initial_types=types, options=options, target_opset=15)
        if only is not None:
            del made.graph.output[1 - only]
        (tmp_path / "south.onnx").write_bytes(made.SerializeToString())
        return trained(tmp_path, tmp_path / "south.onnx", **settings)

    return scenario


@pytest.mark.parametrize(
    ("numbered", "settings"),
    [
        (False, {}),
        (True, {}),
        (False, {"options": {"zipmap": False}}),
        (False, {"options": {"zipmap": False}, "labels": LABELS[::-1]}),
        (True, {"options": {"zipmap": False}}),
        (False, {"options": {"zipmap": False}, "only": 1, "labels": LABELS}),
        (False, {"inputs": [("X", "Double", [None, 2])], "options": {"zipmap": False}}),
        (False, {"inputs": [("X", "Float", [1, 2])]}),
        (False, {"inputs": [("X", "Float", [7, 2])]}),
    ],
)
def test_one_tensor(converted, numbered, settings):
    translate = {"labels": dict(enumerate(LABELS[::-1]))} if numbered else {}
    model = fitted(ZONE.map(LABELS[::-1].index) if numbered else ZONE)
    given = confidences(converted(model, features=NUMBERS, translate=translate, **settings))
    np.testing.assert_allclose(given, fitted().predict_proba(TABLE[NUMBERS].to_numpy())[given.index], atol=1e-3)


def test_an_input_for_each_column(converted):
    table = TABLE[["sea", "band", "salinity"]].rename(columns={"salinity": "salt"})
    encode = make_column_transformer(
        (OneHotEncoder(), ["sea"]), (OneHotEncoder(), ["band"]), (StandardScaler(), ["salt"])
    )
    model = make_pipeline(encode, LogisticRegression()).fit(table, ZONE)
    inputs = [("sea", "String", [None, 1]), ("band", "Int64", [None, 1]), ("salt", "Float", [None, 1])]
    given = confidences(converted(model, inputs, translate={"columns": {"salt": "salinity"}}))
    np.testing.assert_allclose(given, model.predict_proba(table)[given.index], atol=1e-4)
    with pytest.raises(sim.InputError, match="'south' also reads 'salt'"):
        plan(converted(model, inputs, features=["sea", "band"]))
    with pytest.raises(sim.InputError, match=r"'south' .*'band' takes int64, which cannot hold"):
        plan(converted(model, inputs, translate={"columns": {"salt": "salinity", "band": "lat"}}))


def test_a_lone_column_and_labels_alone(converted):
    model = fitted(columns=["temperature"])
    given = confidences(converted(model, [("X", "Float", [None, 1])], only=0, features="temperature"))
    assert given.idxmax(axis=1).tolist() == model.predict(TABLE[["temperature"]].to_numpy()[given.index]).tolist()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"features": ["sea", "lat"]}, "takes numbers, and 'sea' holds none"),
        ({"features": ["lat"]}, "takes 2 columns"),
        ({"labels": LABELS[:3]}, "knows the labels"),
        ({"labels": LABELS[:3], "options": {"zipmap": False}}, "gave the labels"),
        ({"options": {"zipmap": False}, "only": 1}, "does not name their labels"),
        ({"model": SVC().fit(TABLE[NUMBERS][::9].to_numpy(), ZONE[::9])}, "Probabilities lie from 0 to 1"),
    ],
)
def test_one_that_does_not_fit_is_named(converted, settings, message):
    with pytest.raises(sim.InputError, match=f"The model of 'south' .*{message}"):
        plan(converted(**{"model": fitted(), "features": NUMBERS} | settings))


def test_a_damaged_file_and_a_missing_extra(tmp_path, monkeypatch):
    (tmp_path / "south.onnx").write_bytes(b"no model")
    with pytest.raises(sim.InputError, match="The model of 'south' cannot be loaded: InvalidProtobuf"):
        plan(trained(tmp_path, tmp_path / "south.onnx"))
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(sim.InputError, match=r"The model of 'south' cannot be loaded.*shoalsim\[onnx\]"):
        plan(trained(tmp_path, tmp_path / "south.onnx"))
