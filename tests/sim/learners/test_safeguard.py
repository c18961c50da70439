"""The default learner on tables in which a few sites differ much from their neighbours."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sim.settings.errors import Diverged
from tests.running import ACCEPTANCE, plan, record, small
from tests.sim.learners.tables import uneven_table

UNGUARDED = {"sensors.learner.safeguard": False}
RESTART = {"kind": "crash", "node": ["0", "5"], "at": 150, "until": 170, "state": "lost"}


def share_of_trivial(result):
    return result.summary["sensors.test_mse"] / result.about["sensors"]["trivial_score"]


def test_duals_that_would_run_away_settle_and_the_constraints_nearly_hold(tmp_path):
    scenario = {"duration": 1000, "data": uneven_table(tmp_path, 10, height=50), "sensors": {}}
    with pytest.raises(Diverged):
        record(scenario, UNGUARDED)
    result = record(scenario)
    assert share_of_trivial(result) < 1
    assert "the safeguard shortened its steps" in result.about["warnings"][-1]
    assert result.summary["sensors.violation_recent"] < 0.25 * result.tables["sensors.edges"].tolerance.min()
    assert json.dumps(record(plan(scenario).scenario.written()).summary) == json.dumps(result.summary)


@settings(max_examples=25)
@given(
    seed=st.integers(0, 999),
    odd=st.integers(1, 3),
    height=st.sampled_from([3, 12, 1000]),
    scale=st.sampled_from([1e-6, 1, 1e6]),
    neighbours=st.sampled_from([1, 2, 4, 15]),
    faults=st.sampled_from([[], [RESTART]]),
)
def test_the_default_ends_no_worse_than_guessing_the_mean(
    tmp_path_factory, seed, odd, height, scale, neighbours, faults
):
    data = uneven_table(tmp_path_factory.mktemp("table"), seed, odd=odd, height=height, scale=scale)
    network = {"topology": {"kind": "nearest", "neighbours": neighbours}}
    scenario = {"duration": 400, "data": data, "network": network, "sensors": {}, "faults": faults}
    assert share_of_trivial(record(scenario, {"record.every": 400})) < 1


@pytest.mark.parametrize("changes", [{}, {"sensors.problem.tolerance": 0.02}, {"sensors.problem.proximity": "squared"}])
def test_a_sound_run_is_unchanged(changes):
    gulf = {"source": ACCEPTANCE.parent / "data/gulf.csv", "stations": 10, "inputs": "depth", "target": "temperature"}
    scenario = {"duration": 500, "record": {"every": 500}, "data": gulf, "sensors": {}}
    assert record(scenario, changes).summary == record(scenario, changes | UNGUARDED).summary


@pytest.mark.parametrize("seed", range(6))
def test_conservative_keeps_its_numbers_where_damping_alone_holds_its_duals(tmp_path, seed):
    data = uneven_table(tmp_path, seed, sites=30, odd=1, height=100)
    scenario = {"duration": 400, "record": {"every": 400}, "data": data, "sensors": {"learner": "conservative"}}
    scenario["network"] = {"topology": {"kind": "nearest", "neighbours": 2}}
    plain = record(scenario, UNGUARDED)
    assert share_of_trivial(plain) < 1
    assert record(scenario).summary == plain.summary


def test_conservative_is_still_guarded_against_wild_readings():
    glitch = {"kind": "stuck", "node": 0, "value": 30, "at": 100, "until": 110}
    scenario = {"duration": 1000, "data": {"synthetic": {"nodes": 12}}, "sensors": {"learner": "conservative"}}
    result = record(scenario | {"faults": [glitch], "record": {"every": 1000}})
    assert "the safeguard shortened its steps" in result.about["warnings"][-1]
    assert share_of_trivial(result) < 0.5


@pytest.mark.parametrize(
    ("learner", "guarded"),
    [({}, True), ({"kind": "conservative"}, True), ({"step": 0.05}, False), ({"step": 0.05, "safeguard": True}, True)],
)
def test_a_given_step_is_taken_as_it_is_unless_the_safeguard_is_asked_for(learner, guarded):
    assert bool(plan(small(sensors={"learner": learner})).scenario.sensors.learner.safeguard) == guarded


@pytest.mark.parametrize(
    ("value", "duration"), [(5, 500), (30, 1000), pytest.param(999, 20_000, marks=pytest.mark.slow)]
)
def test_the_default_recovers_from_wild_readings(value, duration):
    glitch = {"kind": "stuck", "node": 0, "value": value, "at": 100, "until": 110}
    scenario = {
        "duration": duration,
        "record": {"every": duration},
        "data": {"synthetic": {"nodes": 12}},
        "sensors": {},
    }
    assert share_of_trivial(record(scenario | {"faults": [glitch]})) < 0.5


def test_the_climb_to_targets_that_are_not_centred_does_not_trip_it(tmp_path):
    data = uneven_table(tmp_path, 0, height=0, shift=20)
    scenario = {"duration": 500, "data": data, "sensors": {"problem": {"kernel": {"bandwidth": 0.3}}}}
    assert record(scenario).summary == record(scenario, UNGUARDED).summary
