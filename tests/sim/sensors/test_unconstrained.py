"""A learner that has no constraints pays nothing for recording them."""

import numpy as np
import pytest

import sim
from analysis.closing import findings
from tests.running import plan, record, small

VIOLATIONS = {"sensors.violation_max", "sensors.violation_recent"}
PREDICTED = []


class Means(sim.Learner):
    growth: float = 1.0

    def create(self, sensor):
        return MeanModel(self.growth if sensor.index == 2 else 1.0)


class FreeMeans(Means):
    has_constraints = False


class MeanModel(sim.Model):
    def __init__(self, growth):
        self.mean, self.growth = 0.0, growth

    def predict(self, inputs):
        PREDICTED.append(len(inputs))
        return np.full(len(inputs), self.mean)

    def update(self, sample, replies):
        self.mean = self.growth * self.mean + 0.1 * (sample.y[0] - self.mean)


def predictions(learner, nearest):
    PREDICTED.clear()
    record(small(sensors={"learner": learner}, network={"topology": {"kind": "nearest", "neighbours": nearest}}))
    return sum(PREDICTED)


def test_the_recorders_work_does_not_grow_with_the_links():
    assert predictions(FreeMeans(), 1) == predictions(FreeMeans(), 5) == predictions(Means(), 5) - 30 * 40


@pytest.mark.parametrize("learner", [Means(), "gossip", "two_sided"])
def test_not_measuring_changes_nothing_else(learner):
    measured, free = (record(small(sensors={"learner": learner, "measure_constraints": on})) for on in (None, False))
    assert set(measured.summary) - set(free.summary) == VIOLATIONS
    np.testing.assert_equal(free.summary, {name: measured.summary[name] for name in free.summary})
    assert set(measured.tables) - set(free.tables) == {"sensors.edges"}


@pytest.mark.parametrize("asked", [{"problem": {"tolerance": 0.1}}, {"measure_constraints": True}])
def test_a_scenario_may_ask_for_the_violation_all_the_same(asked):
    free, bound = (record(small(sensors={"learner": learner} | asked)).summary for learner in (FreeMeans(), Means()))
    assert free["sensors.violation_max"] == bound["sensors.violation_max"]


def test_requiring_a_violation_that_is_not_measured_says_how_to_measure_it():
    with pytest.raises(sim.InputError, match="measure_constraints: true"):
        plan(small(sensors={"learner": FreeMeans()}, require=[{"metric": "sensors.violation_max", "at_most": 0}]))


def test_divergence_is_still_caught_in_its_round():
    def died(learner):
        return record(small(sensors={"learner": learner, "on_divergence": "crash"})).about["sensors"]["diverged"]

    assert list(died(FreeMeans(growth=3))) == ["2"]
    assert died(FreeMeans(growth=3)) == died(Means(growth=3))


@pytest.mark.slow
def test_the_report_and_the_saved_scenario_have_no_constraints(tmp_path):
    run = sim.run(small(sensors={"learner": FreeMeans()}), out=tmp_path / "run")
    assert "constraint" not in " ".join(findings(run))
    assert "so there is no violation" not in (tmp_path / "run/report.html").read_text(encoding="utf-8")
    assert not VIOLATIONS & set(plan(tmp_path / "run/scenario.yaml").metrics)


@pytest.mark.slow
def test_a_study_compares_learners_with_and_without_constraints(tmp_path):
    variants = {"free": {"sensors.learner": FreeMeans()}, "bound": {"sensors.learner": Means()}}
    study = sim.run_study(small(sweep={"variants": variants, "replications": 2}), out=tmp_path / "study")
    known = study.runs.groupby("variant")["sensors.violation_max"].count()
    assert known.to_dict() == {"bound": 2, "free": 0}
