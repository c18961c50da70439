import json

import numpy as np
import pytest
from hypothesis import given

import sim
from models.kernel.features import Fourier
from sim.settings.errors import Diverged, InputError
from tests.reference.learners import PlainGossip
from tests.running import plan, record, small
from tests.strategies import scenarios

BASELINES = ["gossip", "fedavg", "krls", {"kind": "central", "return_every": 5}]
# A line of five sensors, so that the middle one is the hub and the others are 1, 1, 2 and 2 hops from it.
LINE = {
    "data.synthetic.nodes": 5,
    "network": {"topology": {"kind": "networkx", "generator": "path_graph"}, "link": {"latency": 0.01}},
}
SLOWER = [pytest.param(*case, marks=pytest.mark.slow) for case in [("gossip", 0), ("fedavg", 0.2)]]


def distance_from_pooled(learner, loss, rounds):
    """The worst sensor's mean squared distance from ridge regression on all rows, over that of learning alone."""
    settings = {"kind": learner, "features": 20, "schedule": {"power": 1, "after": 100}}
    changes = {
        "duration": rounds,
        "data.synthetic.correlation": 100,
        "network": {"topology": {"kind": "networkx", "generator": "star_graph", "arguments": {"n": 5}}},
        "network.link.loss": loss,
        "sensors": {"learner": settings, "problem": {"regularization": 0.05, "kernel": {"bandwidth": 0.3}}},
    }
    train = plan(small(), changes).parts[0].fleet.train
    saved = json.loads(record(small(), changes).files["sensors.models.json"])
    features = Fourier(np.array(saved["form"]["arrays"]["frequencies"]))(train.inputs)

    def ridge(rows):
        x = features[rows]
        return np.linalg.solve(x.T @ x + len(x) * 0.05 / 2 * np.eye(20), x.T @ train.targets[rows])

    def worst(models):
        return max(np.square(features @ (weights - ridge(slice(None)))).mean() for weights in models)

    return worst(model["weights"] for model in saved["sensors"].values()) / worst(map(ridge, map(train.of, range(6))))


@pytest.mark.parametrize(("learner", "loss"), [("gossip", 0.2), ("fedavg", 0), *SLOWER])
def test_averaging_approaches_the_pooled_solution(learner, loss):
    early, late = (distance_from_pooled(learner, loss, rounds) for rounds in (100, 1500))
    assert late < min(early / 5, 0.0025)


@pytest.mark.slow
@pytest.mark.parametrize("labels", [False, True])
@pytest.mark.parametrize("learner", [*BASELINES, "two_sided"], ids=str)
def test_built_in_learners_conform(learner, labels):
    assert len(sim.check_learner(learner, labels=labels)) == (11 if learner == "krls" else 12)


@pytest.mark.parametrize(
    ("learner", "packets", "numbers"),
    [
        ("krls", 0, 0),
        ("gossip", 40 * 8, 101),
        ({"kind": "gossip", "share_every": 4, "features": 10}, 10 * 8, 11),
        ("fedavg", 8 * 2 * 6, 101),  # 102 up and 100 down
        ("central", 40 * 6, 3),
        ({"kind": "central", "sink": "0"}, 40 * 10, 3),
    ],
)
def test_each_pays_for_its_own_packets(learner, packets, numbers):
    summary = record(small(), LINE | {"sensors.learner": learner}).summary
    assert (summary["network.sent"], summary["network.bytes"]) == (packets, packets * (16 + 8 * numbers))
    assert summary["sensors.updates"] == 200


def test_central_counts_only_the_samples_that_reach_its_sink():
    assert (
        record(small(), LINE | {"sensors.learner": "central", "network.link.loss": 1}).summary["sensors.updates"] == 40
    )


def test_central_on_one_sensor_is_learning_alone():
    one = {"data.synthetic.nodes": 1, "sensors.learner.schedule": {}}
    central, local = (record(small(), {"sensors.learner.kind": kind} | one).summary for kind in ("central", "local"))
    assert central["sensors.test_mse"] == pytest.approx(local["sensors.test_mse"], rel=1e-9)


@pytest.mark.parametrize(("every", "distinct"), [(None, 1), (30, 2)])
def test_central_scores_the_sinks_function_unless_it_is_sent_back(every, distinct):
    result = record(small(), LINE | {"sensors.learner": {"kind": "central", "return_every": every}})
    assert len(set(map(str, json.loads(result.files["sensors.models.json"])["sensors"].values()))) == distinct


def test_a_sensor_that_restarts_from_zero_does_not_drag_the_federated_average():
    level = {"sensors.problem.center_target": False, "sensors.learner": "fedavg", "duration": 311}
    stuck = {"kind": "stuck", "nodes": list("01234"), "at": 0, "value": 10}
    crash = {"kind": "crash", "nodes": ["0", "1"], "at": 300, "until": 309, "state": "lost"}
    steady, crashed = (
        record(small(faults=faults), LINE | level).tables["sensors.rows"].query("node == 2").prediction.mean()
        for faults in ([stuck], [stuck, crash])
    )
    assert crashed == pytest.approx(steady, rel=0.01)


@given(scenarios({"kind": "gossip", "step": 0.1, "features": 8}))
def test_gossip_in_batches_equals_gossip_with_a_model_for_each_sensor_and_an_event_for_each_packet(scenario):
    scenario["data"]["synthetic"]["test_rows"] = 20
    plain = record(scenario, {"sensors.learner": PlainGossip()}).summary
    assert record(scenario).summary == pytest.approx(plain, rel=1e-9, nan_ok=True)


@pytest.mark.parametrize("kind", ["gossip", "fedavg", "central"])
def test_too_long_a_step_is_warned_of_and_then_reported(kind):
    changes = {"sensors.learner": {"kind": kind, "step": 50}}
    assert "looks unstable" in plan(small(), changes).warnings[0]
    with pytest.raises(Diverged, match="smaller"):
        record(small(), changes)


@pytest.mark.parametrize(("kind", "key"), [("central", "sink"), ("fedavg", "server")])
def test_an_unknown_hub_is_refused(kind, key):
    with pytest.raises(InputError, match=f"sensors.learner.{key}.*no sensor 'buoy'"):
        plan(small(), {"sensors.learner": {"kind": kind, key: "buoy"}})
