import json

import numpy as np
import pytest

from sim import Diverged
from sim.data.stream import Stream
from sim.running.simulation import simulate
from tests.running import ACCEPTANCE, plan, record, small

REPLAY = ACCEPTANCE / "replay/scenario.yaml"


def models(result):
    return json.loads(result.files["sensors.models.json"])["sensors"]


@pytest.mark.parametrize("kind", ["conservative", "two_sided", "penalty"])
@pytest.mark.parametrize(
    "silence", [{"network.link.loss": 1}, {"faults": [{"kind": "blackout"}]}, {"network.link.latency": 1e6}]
)
def test_total_loss_equals_learning_alone(kind, silence):
    silent, alone = (
        record(REPLAY, {"sensors.learner.kind": kind, **silence}),
        record(REPLAY, {"sensors.learner.kind": "local"}),
    )
    assert models(silent) == models(alone)
    assert silent.summary["sensors.violation_max"] == alone.summary["sensors.violation_max"]
    assert alone.summary["network.sent"] == 0


def test_the_summary_does_not_depend_on_the_recording_interval():
    rough = {"network.link": {"loss": 0.2, "jitter": 0.6, "bandwidth": 2000}, "sensors.clocks": "out_of_step"}
    summaries = {json.dumps(record(REPLAY, rough | {"record.every": every}).summary) for every in (None, 0.37, 7, 1e4)}
    assert len(summaries) == 1


def test_recent_figures_cover_exactly_their_window():
    faults = [{"kind": "blackout", "at": 15, "until": 35}]
    result = record(small(faults=faults, record={"window": 10, "every": 5}))
    times, values = result.series["sensors.exchange_success_recent"]
    assert dict(zip(times[1:], values[1:], strict=True)) == {5: 1, 10: 1, 15: 1, 20: 0.5, 25: 0, 30: 0, 35: 0, 40: 0.5}
    assert result.summary["sensors.exchange_success"] == 0.5


def test_asking_fewer_neighbours_or_rounds_sends_that_many_packets():
    learner = {"kind": "conservative", "ask_neighbours": 2, "ask_every": 4}
    result = record(small(duration=2000, network={"topology": "complete"}, sensors={"learner": learner}))
    assert result.summary["network.sent"] == 6 * 500 * 2 * 2
    assert result.tables["links"].sent.between(340, 460).all()


def test_a_schedule_shrinks_the_step_as_stated(tmp_path):
    (tmp_path / "one.csv").write_text("station,x,y\na,0,1\n")
    data = {"source": tmp_path / "one.csv", "station": "station", "inputs": "x", "target": "y"}
    learner = {"kind": "local", "step": 0.1, "parsimony": 0, "schedule": {"power": 1, "after": 2}}
    sensors = {"problem": {"kernel": {"bandwidth": 1}, "regularization": 0}, "learner": learner}
    residual = np.prod([1 - 2 * 0.1 / (1 + t / 2) for t in range(40)])
    assert record(small(data=data, sensors=sensors)).summary["sensors.test_mse"] == pytest.approx(residual**2)


def test_a_cap_holds_the_model_order():
    assert record(REPLAY, {"sensors.learner.max_order": 3}).summary["sensors.model_order_mean"] == 3


@pytest.mark.parametrize("kernel", ["gaussian", "laplacian", "matern", {"kind": "polynomial", "degree": 4}])
@pytest.mark.parametrize("loss", ["squared", "huber"])
def test_every_kernel_and_regression_loss_learns_untuned(kernel, loss):
    data = {"synthetic": {"nodes": 6, "bandwidth": 0.4}}
    result = record(small(duration=600, data=data, sensors={"problem": {"kernel": kernel, "loss": loss}}))
    assert result.summary["sensors.test_mse"] < 0.25 * result.about["sensors"]["trivial_score"]


@pytest.mark.parametrize("loss", ["logistic", "hinge"])
def test_sensors_learn_labels_untuned(loss):
    data = {"source": ACCEPTANCE / "coalition/zones.csv", "stations": 10, "inputs": ["temperature"], "label": "zone"}
    summary = record(small(duration=300, data=data, sensors={"problem": {"loss": loss}})).summary
    assert summary["sensors.test_accuracy"] > 0.8


def test_centring_lets_salinity_be_learned():
    errors = [
        record("gulf-salinity", {"duration": 500, "sensors.problem.center_target": center}).summary["sensors.test_mse"]
        for center in (True, False)
    ]
    assert errors[0] < 0.1 < 10 < errors[1]


def test_divergence_names_the_sensor_the_time_and_the_cure():
    planned = plan(REPLAY, {"sensors.learner.step": 1.5, "sensors.learner.parsimony": 0.01})
    assert "looks unstable" in planned.warnings[0]
    with pytest.raises(Diverged, match=r"Sensor 's\d' diverged at [\d.]+ s.*smaller sensors.learner.step than 1.5"):
        simulate(planned)


def test_a_margin_beyond_the_tolerance_is_warned_of():
    assert "exceeds the tolerance on 22 of 22" in plan(REPLAY, {"sensors.learner.margin": 2}).warnings[0]


def test_samples_do_not_depend_on_how_rounds_are_blocked():
    stream: Stream = plan(small(), {"data.synthetic.drift": 10}).parts[0].fleet.stream
    for whole, part in zip(stream.block(0, 30, {}), stream.block(20, 10, {}), strict=True):
        np.testing.assert_array_equal(whole[:, 20:], part)
