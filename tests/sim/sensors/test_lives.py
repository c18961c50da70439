"""When a sensor's model is created, and what becomes of one that diverges."""

import json

import numpy as np
import pytest

import sim
from analysis import recovery_times
from analysis.closing import findings
from analysis.study.report import study_page
from models.kernel import load_models
from tests.coalitions import fleet_coalition
from tests.running import record, small


class Level(sim.Model):
    """A running mean, which from the time `wild` predicts `value`."""

    def __init__(self, sensor, wild=np.inf, value=1e6):
        self.sensor, self.wild, self.value, self.mean = sensor, wild, value, 0.0

    def predict(self, inputs):
        return np.full(len(inputs), self.value if self.sensor.time >= self.wild else self.mean)

    def query(self, sample):
        return sample.x

    def update(self, sample, replies):
        self.mean += 0.1 * (np.mean([sample.y, *replies.values()]) - self.mean)


class Rogue(sim.Learner):
    wild: dict[int, float] = {}
    value: str = "1e6"

    def create(self, sensor):
        return Level(sensor, self.wild.get(sensor.index, np.inf), float(self.value))


@pytest.mark.parametrize(
    ("fault", "births"),
    [
        ({"kind": "crash", "at": 10, "until": 25.5, "state": "lost"}, [(0, 0), (25.5, 25)]),
        ({"kind": "leave", "at": 10, "until": 25.5, "state": "lost", "fetch_model": True}, [(0, 0), (25.5, 25)]),
        ({"kind": "crash", "at": 10, "until": 25.5}, [(0, 0)]),
        ({"kind": "crash", "at": 10, "state": "lost"}, [(0, 0)]),
        ({"kind": "join", "at": 12}, [(12, 12)]),
    ],
)
def test_a_model_is_created_when_its_sensor_starts(fault, births):
    seen = []

    class Born(sim.Learner):
        def create(self, sensor):
            seen.extend([(sensor.time, sensor.round)] * (sensor.index == 0))
            return Level(sensor)

    record(small(faults=[fault | {"node": 0}]), {"sensors.learner": Born()})
    assert seen == births


@pytest.mark.parametrize("at", [0, 10])
def test_a_sensor_that_ends_with_no_model_is_saved_as_the_mean(tmp_path, at):
    crash = {"kind": "crash", "node": 0, "at": at, "state": "lost"}
    for kind in ("krls", "local"):
        sim.run(small(faults=[crash]), {"sensors.learner": kind}, out=tmp_path / kind, report=False)
    first, second = (load_models(tmp_path / kind)["0"].predict([0.1, 0.9]) for kind in ("krls", "local"))
    assert first.tolist() == second.tolist()


def test_a_divergence_stops_the_run_with_advice_that_fits_the_learner():
    with pytest.raises(sim.Diverged, match=r"'2' diverged at 20 s.*Rogue.*on_divergence: crash") as error:
        record(small(), {"sensors.learner": Rogue(wild={2: 20}), "sensors.problem.proximity": "squared"})
    assert "step" not in str(error.value)
    assert "proximity" not in str(error.value)


@pytest.mark.parametrize("value", ["1e6", "nan"])
def test_sensors_that_diverge_can_count_as_crashed_packet_for_packet(value):
    slow = {"link": {"latency": 0.7, "bandwidth": 2000, "loss": 0.1}}
    wild = {"sensors.learner": Rogue(wild={2: 20, 4: 20, 0: 31}, value=value), "sensors.on_divergence": "crash"}
    crashes = [{"kind": "crash", "node": [2, 4], "at": 20}, {"kind": "crash", "node": 0, "at": 31}]
    result = record(small(network=slow), wild)
    crashed = record(small(network=slow, faults=crashes), {"sensors.learner": Rogue()})
    assert result.summary.pop("sensors.diverged") == 3
    assert json.dumps(result.summary) == json.dumps(crashed.summary)
    assert result.series["sensors.diverged"][1][19:22] == [0, 2, 2]
    assert result.about["sensors"]["diverged"] == {"0": 31, "2": 20, "4": 20}
    assert "3 of 6 sensors diverged" in result.about["warnings"][0]


def test_a_divergence_at_the_last_measurement_counts_too():
    wild = {"sensors.learner": Rogue(wild={2: 40}, value="inf"), "sensors.on_divergence": "crash"}
    run = sim.run(small(), wild)
    assert (run.values["sensors.diverged"], run.values["sensors.running"]) == (1, 5)
    assert "1 diverged" in findings(run)[0]


@pytest.mark.parametrize("kind", ["two_sided", "gossip", "central"])
def test_a_run_ends_even_if_every_sensor_diverges(kind):
    summary = record(small(sensors={"learner": {"kind": kind, "step": 50}, "on_divergence": "crash"})).summary
    assert summary["sensors.diverged"] == 6 - summary["sensors.running"] > 0


def test_a_model_that_gives_no_number_at_a_neighbours_sample_is_stopped_before_it_spoils_the_violation():
    wild = {"learner": Rogue(wild={2: 20.001}, value="nan"), "on_divergence": "crash", "clocks": "out_of_step"}
    summary = record(small(sensors=wild)).summary
    assert (summary["sensors.diverged"], np.isfinite(summary["sensors.violation_max"])) == (1, True)


def test_losing_a_diverged_sensor_is_no_recovery():
    stuck = {"kind": "stuck", "node": 2, "value": 20, "at": 40, "until": 42}
    scenario, outcomes = small(duration=150, faults=[stuck]), []
    for wild in ({}, {2: 45}):
        run = sim.run(scenario, {"sensors.learner": Rogue(wild=wild), "sensors.on_divergence": "crash"})
        outcomes.append(recovery_times(run).set_index("metric")["outcome"]["sensors.test_mse"])
    assert outcomes == ["recovered", "not_recovered"]


def test_a_study_never_calls_best_a_setting_whose_sensors_diverged(tmp_path):
    # Losing the sensor with the worst error improves the mean.
    worst = int(sim.run(small(), {"sensors.learner": Rogue()}).table("nodes")["test_mse"].idxmax())
    rogue = {"kind": f"{__file__}:Rogue"}
    variants = {"sound": {"sensors.learner": rogue}, "wild": {"sensors.learner": rogue | {"wild": {worst: 30}}}}
    scenario = small(sensors={"on_divergence": "crash"}, sweep={"replications": 1, "variants": variants})
    sound, wild = sim.run_study(scenario, out=tmp_path, report=False).runs["sensors.test_mse"]
    found = study_page([tmp_path]).findings
    assert wild < sound
    assert found[0].startswith("Sensors diverged in 1 run, with wild.")
    assert ["with sound" in finding for finding in found if finding.startswith("The best")] == [True]


def test_a_coalition_says_when_a_gateway_has_diverged():
    scenario = fleet_coalition({"kind": "gossip", "step": 9e4}, duration=10)
    run = sim.run(
        scenario, {"coalition.parties.buoys.fleet.on_divergence": "crash", "coalition.policy.retrain.batch": 999}
    )
    assert "diverged, and it cast no vote after" in findings(run)[1]


def test_a_users_learner_completes_the_same_exchanges_as_a_built_in_one():
    scenario = small(network={"link": {"loss": 0.3}}, faults=[{"kind": "churn", "mean_up": 9, "mean_down": 1}])
    ours, theirs = (record(scenario, {"sensors.learner": kind}).summary for kind in ("conservative", Rogue()))
    assert 0.3 < theirs["sensors.exchange_success"] == ours["sensors.exchange_success"] < 0.49


@pytest.mark.parametrize(
    "learner",
    [
        {"kind": "central", "schedule": {"after": 1}, "sink": "0"},
        {"kind": "fedavg", "remember": 99, "server": "0"},
        {"kind": "two_sided", "step": 0.1, "safeguard": {"above": 1, "down_to": 0.001}},
    ],
)
def test_nothing_from_before_survives_when_all_sensors_lose_their_state(learner):
    # Sensor 1 never returns, so it sends nothing newer.
    wiped = [
        {"kind": "crash", "node": 1, "at": 19},
        {"kind": "crash", "node": "sensors", "at": 20, "until": 22, "state": "lost"},
    ]
    pasts = [{"kind": "stuck", "node": [0, 1], "value": 9, "until": 20}, {"kind": "crash", "node": 2, "until": 10}]
    plain, misled = (record(small(faults=wiped + past), {"sensors.learner": learner}).summary for past in ([], pasts))
    assert plain["sensors.test_mse"] == misled["sensors.test_mse"]
