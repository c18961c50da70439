import pytest

from sim.settings.errors import Diverged
from tests.running import ACCEPTANCE, plan, record

GULF = {"source": str(ACCEPTANCE.parent / "data/gulf.csv"), "inputs": ["depth"]}
ZONES = {"source": str(ACCEPTANCE / "coalition/zones.csv"), "inputs": ["temperature", "salinity"], "label": "zone"}
LEARNERS = ["two_sided", "conservative", "penalty", "local", "gossip", "fedavg", "central", "krls"]


def untuned(data, rounds=200, **sensors):
    return {"duration": rounds, "record": {"every": rounds}, "data": {"stations": 5} | data, "sensors": sensors}


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("target", ["temperature", "salinity"])
def test_every_learner_learns_a_real_table_untuned(learner, target):
    result = record(untuned(GULF | {"target": target}, learner=learner))
    assert result.summary["sensors.test_mse"] < 0.1 * result.about["sensors"]["trivial_score"]
    assert not result.about["warnings"]


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner_learns_labels_untuned(learner):
    assert record(untuned(ZONES, learner=learner)).summary["sensors.test_accuracy"] > 0.85


def test_the_papers_learner_stays_bounded_on_labels_untuned():
    scenario = untuned(ZONES | {"stations": 10, "test": 0.2}, 2500, learner="conservative")
    assert record(scenario).summary["sensors.test_accuracy"] > 0.8


@pytest.mark.parametrize("kind", ["conservative", "two_sided"])
def test_a_step_that_diverges_is_warned_of_and_the_default_is_not(kind):
    scenario = untuned(GULF | {"target": "temperature"}, 2000, problem={"tolerance": 0.1}, learner={"kind": kind})
    assert "looks unstable" in plan(scenario, {"sensors.learner.step": 0.15}).warnings[0]
    with pytest.raises(Diverged):
        record(scenario, {"sensors.learner.step": 0.15})
    result = record(scenario)
    assert result.summary["sensors.test_mse"] < 0.1 * result.about["sensors"]["trivial_score"]
    assert not result.about["warnings"]


@pytest.mark.parametrize("scenario", ["paper.yaml", "bands/scenario.yaml", "replay/scenario.yaml"])
def test_steps_that_are_known_to_work_draw_no_warning(scenario):
    assert not any("unstable" in warning for warning in plan(ACCEPTANCE / scenario).warnings)


def test_heavy_trust_weights_shorten_the_default_step():
    assert record(untuned(GULF | {"target": "temperature", "weight": "salinity"})).summary["sensors.test_mse"] < 5
