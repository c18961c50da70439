"""Verdicts on one run, against its series read by hand."""

import math
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sim
from analysis import recovery_times
from analysis.run_page import run_page
from sim.recording.record import Metric, Record
from sim.requirements.judging import Judge
from sim.requirements.settings import Requirement
from sim.running.trials import trial
from sim.settings.document import to_yaml
from tests.analysis.runs import CRASH
from tests.coalitions import coalition
from tests.running import plan, shoal, small

RUNNING = {"metric": "sensors.running", "at_least": 6}
DIP = {"kind": "crash", "node": "1", "at": 10, "until": 20}
WILD = {"learner": {"step": 50}}


def ruling(requirement, *faults, **sections):
    [only] = sim.test(small(require=[requirement], faults=list(faults), **sections))
    return only


def saved(path, scenario):
    path.write_text(to_yaml(scenario), encoding="utf-8")
    return path


@given(
    values=st.lists(st.sampled_from([0, 1, 2, 3, 2.0000001, math.nan, math.inf]), min_size=1, max_size=8),
    start=st.integers(0, 7),
    least=st.sampled_from([None, 1]),
)
def test_every_measurement_from_a_time_on_is_judged(values, start, least):
    start, times = min(start, len(values) - 1), list(range(len(values)))
    wanted = Requirement.model_validate({"metric": "m", "at_least": least, "at_most": 2, "from": start})
    judge = Judge(wanted, Metric("M"), times[-1])
    verdict = judge.verdict(Record(series={"m": (times, values)}), None)
    failures = [time for time in times[start:] if not (least or 0) <= values[time] <= 2]
    assert (verdict.held, verdict.failed_at) == (not failures, min(failures, default=None))
    assert [time for time in times if judge.foregone(time, values[time])] == failures
    assert not (failures and verdict.found.startswith("2 at")), "a failure must not read as its bound"


@pytest.mark.parametrize(
    ("more", "outcome", "failed_at"),
    [
        ({}, "pass", None),
        ({"from": 0}, "fail", 10),
        ({"from": 19}, "fail", 19),
        ({"from": 20}, "pass", None),
        ({"from": 0, "until": 9}, "pass", None),
        ({"from": 0, "until": 10}, "fail", 10),
        ({"recover_within": 0}, "pass", None),
        ({"share": 0.9}, "unproven", None),
    ],
)
def test_the_times_that_count(more, outcome, failed_at):
    found = ruling(RUNNING | more, DIP)
    assert (found.outcome, found.failed_at) == (outcome, failed_at)


def test_a_bound_must_be_met_again_soon_after_each_fault():
    recent, blackout = "sensors.exchange_success_recent", {"kind": "blackout", "at": 10, "until": 20}
    line = sim.run(small(faults=[blackout])).measured(recent)
    took = line[line < 1].index[-1] + 1 - 20
    wanted = {"metric": recent, "at_least": "100%"}
    assert ruling(wanted | {"recover_within": took}, blackout).outcome == "pass"
    assert ruling(wanted | {"recover_within": took - 1}, blackout).failed_at == 20 + took - 1
    assert ruling(wanted | {"recover_within": 10}, blackout | {"until": 39}).outcome == "unproven"
    assert ruling(wanted | {"recover_within": 10}, blackout | {"until": None}).failed_at == 20


def test_with_no_bound_recovery_is_the_reports():
    times = recovery_times(sim.run(small(duration=800, faults=[CRASH]))).set_index("metric").loc["sensors.site_mse"]
    outcomes = [
        ruling({"metric": "sensors.site_mse", "recover_within": within}, CRASH, duration=800).outcome
        for within in (times.at_most, times.at_most - 1, times.at_least - 1)
    ]
    assert outcomes == ["pass", "unproven", "fail"]


def test_a_run_whose_nodes_stop_with_no_fault_has_not_shown_that_it_recovers():
    wanted = {"metric": "sensors.site_mse", "recover_within": 5}
    assert ruling(wanted).outcome == "pass"
    found = ruling(wanted, sensors=WILD | {"on_divergence": "crash"})
    assert (found.outcome, found.detail[:17]) == ("unproven", "a node stopped at")


def test_null_and_divergence_meet_nothing():
    unknown = ruling({"metric": "sensors.exchange_success", "at_least": 0}, sensors={"learner": "local"})
    assert (unknown.outcome, unknown.detail) == ("fail", "no value at the end.")
    wild = ruling({"metric": "network.sent", "at_least": 0}, sensors=WILD, duration=400)
    assert (wild.outcome, wild.detail[:16]) == ("fail", "the run diverged")


def test_a_pass_says_what_it_hides():
    found = ruling({"metric": "sensors.test_mse", "at_most": 50}, DIP | {"until": None})
    assert re.search("Guessing scores .*, which passes too. It does not count the loss of 1 site", found.detail)


@pytest.mark.parametrize(
    ("metric", "bound", "number"),
    [("network.bytes", "1.5 MB", 1.5e6), ("network.energy", "2 mJ", 0.002), ("sensors.exchange_success", "90 %", 0.9)],
)
def test_a_bound_takes_its_metrics_unit(metric, bound, number):
    assert plan(small(require=[{"metric": metric, "at_most": bound}])).scenario.require[0].at_most == number


@pytest.mark.parametrize(
    ("requirement", "message"),
    [
        ({"metric": "sensors.site_mes", "at_most": 1}, "Did you mean 'sensors.site_mse'"),
        ({"metric": "site_mse", "at_most": 1}, "Did you mean 'sensors.site_mse'"),
        ({"metric": "coalition.accuracy", "at_least": 1}, "Its metrics are under: network, sensors"),
        ({"metric": "sensors.site_accuracy", "at_least": 1}, "gives no metric"),
        ({"metric": "sensors.exchange_success", "at_most": 90}, "write 0.9 or 90%"),
        ({"metric": "sensors.site_mse", "at_most": "1,5"}, "decimal point"),
        ({"metric": "sensors.site_mse", "at_most": True}, "should be a number"),
        ({"metric": "sensors.site_mse", "at_most": math.nan}, "is not a number"),
        ({"metric": "sensors.site_mse"}, "Say what this metric must do"),
        ({"metric": "network.energy", "at_most": 1, "from": 5}, "only at the end"),
        ({"metric": "sensors.updates", "recover_within": 5}, "no level"),
        (RUNNING | {"at_most": 5}, "no value could pass"),
        (RUNNING | {"from": 41}, "after the run ends"),
        (RUNNING | {"from": 1.2, "until": 1.8}, "No measurement falls"),
        (None, "nothing to judge"),
    ],
)
def test_a_mistake_in_any_scenario_stops_the_command_before_any_run(tmp_path, monkeypatch, requirement, message):
    monkeypatch.setattr("sim.running.simulation.simulate", lambda *_, **__: pytest.fail("a run started"))
    wrong = saved(tmp_path / "wrong.yaml", small(require=[requirement] if requirement else []))
    result = shoal("test", saved(tmp_path / "right.yaml", small(require=[RUNNING])), wrong, "--workers", 0)
    assert (result.status, result.out) == (2, "")
    assert message in result.err
    assert "wrong.yaml" in result.err


def test_the_command_gives_a_line_for_each_requirement_and_names_stay_text_in_the_xml(tmp_path):
    name, xml = "<a href='x'>&amp; ]]> \x07\"é", tmp_path / "out" / "junit.xml"
    require = [RUNNING | {"name": name}, RUNNING | {"from": "5 s"}]
    file = saved(tmp_path / "s.yaml", small(name=name, require=require, faults=[DIP]))
    result = shoal("test", file, "--junit", xml)
    assert result.status == 1
    assert result.out.splitlines()[1:] == [
        f"FAIL {name}: sensors.running at least 6 sensors from 5 s on: 5 sensors at 10 s, its worst; "
        "it first failed at 10 s.",
        "1 of 2 requirements passed.",
    ]
    [suite] = ElementTree.parse(xml).getroot()
    assert (suite.get("name"), suite.get("tests"), suite.get("failures")) == (name.replace("\x07", r"\x07"), "2", "1")
    assert [[child.tag for child in case] for case in suite] == [["system-out"], ["failure"]]
    assert shoal("test", file, file, "--set", "faults=[]", "--junit", xml, "--workers", 0).status == 0
    assert len({case.get("name") for case in ElementTree.parse(xml).iter("testcase")}) == 4
    assert shoal("test", file, "--set", "require=[]", "--junit", xml).status == 2
    assert not xml.exists(), "an earlier pass must not stand for a command that stopped"
    assert shoal("test", file, "--junit", file).status == 2
    assert file.exists()


def test_run_reports_the_verdicts_and_keeps_its_status(tmp_path):
    scenario = small(require=[RUNNING | {"from": 0}], faults=[DIP])
    result = shoal("run", saved(tmp_path / "s.yaml", scenario), "--out", tmp_path / "out", "--no-report")
    assert (result.status, result.out.splitlines()[1][:20]) == (0, "FAIL sensors.running")
    page = run_page(sim.run(scenario))
    assert "but the requirement failed" in page.opening.verdict
    assert (page.opening.tone, page.chart.title) == ("bad", page.opening.checks[0].requirement)


def test_python_can_assert_it():
    scenario = coalition({"kind": "blackout", "at": 60}) | {"require": [{"metric": "coalition.worst_outage_accuracy"}]}
    assert sim.test(scenario, {"require.0.at_least": "70%"})
    failed = sim.test(scenario, {"require.0.at_least": "100%"})
    assert not failed
    assert repr(failed).startswith("FAIL scenario: coalition.worst_outage_accuracy at least 100%")


@pytest.mark.parametrize("wanted", [RUNNING | {"from": 0}, {"metric": "sensors.updates", "at_most": 59}])
def test_a_hasty_trial_ends_at_the_first_certain_failure(wanted, monkeypatch):
    from sim.sensors.probe import FleetProbe

    measured, measure = [], FleetProbe.measure
    monkeypatch.setattr(FleetProbe, "measure", lambda *given: measured.append(1) or measure(*given))
    [verdict] = trial(plan(small(require=[wanted], faults=[DIP])), hasty=True).verdicts
    assert (verdict.held, verdict.failed_at, len(measured)) == (False, 10, 12)
