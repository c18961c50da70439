"""Systems that fail, of which a careless figure or sentence would say that they are fine."""

import numpy as np
import pandas as pd
import pytest

import sim
from analysis import recovery_times
from analysis.closing import findings
from analysis.coalition import findings as coalition_findings
from analysis.coalition.trust import clearly_beats_guessing
from analysis.report import page_of
from analysis.run_page import run_page
from tests.analysis.study.made_up import farm, harvest
from tests.coalitions import coalition
from tests.running import small


def said(run):
    return " ".join(findings(run))


def study_findings(scenario, folder):
    sim.run_study(scenario, out=folder, report=False)
    return " ".join(page_of([folder]).findings)


def test_losing_the_worst_sensors_is_not_called_harmless():
    whole = sim.run(small(duration=100))
    worst = whole.table("nodes").nlargest(2, "test_mse")["name"].tolist()
    run = sim.run(small(duration=100, faults=[{"kind": "crash", "node": worst, "at": 90}]))
    assert run.values["sensors.test_mse"] < whole.values["sensors.test_mse"] < run.values["sensors.site_mse"]
    assert "covers only the 4 with a running sensor, and cannot be compared with that of all 6" in said(run)
    assert "Among the sensors that were running, the constraints" in said(run)
    outcomes = recovery_times(run).set_index("metric")["outcome"]
    assert outcomes["sensors.test_mse"] == outcomes["sensors.violation_recent"] == "not_comparable"
    assert outcomes["sensors.site_mse"] != "not_degraded"
    headlines = run_page(run).opening.headlines
    assert [(each.label, each.tone) for each in headlines[1:2]] == [("Sites unserved", "bad")]
    assert "good" not in [each.tone for each in headlines]


def test_survivors_are_not_scored_on_the_model_of_a_dead_sink():
    central = {"learner": {"kind": "central", "sink": "0"}}
    run = sim.run(small(sensors=central, faults=[{"kind": "crash", "node": 0, "at": 20}]))
    assert run.values["sensors.site_mse"] == pytest.approx(run.about["sensors"]["trivial_score"])
    assert run.values["sensors.test_mse"] < run.values["sensors.site_mse"] / 2
    assert "The sink, 0, is down from 20 s, when learning through it stopped." in said(run)
    assert "no better than" in said(run)
    assert "which they cannot reach" in run.about["warnings"][0]
    assert recovery_times(run).set_index("metric")["outcome"]["sensors.site_mse"] == "not_recovered"


def test_a_score_on_a_handful_of_rows_says_so(tmp_path):
    pd.DataFrame({"station": ["a", "b"] * 6, "depth": range(12), "heat": range(12)}).to_csv(tmp_path / "rows.csv")
    data = {"source": tmp_path / "rows.csv", "station": "station", "inputs": ["depth"], "target": "heat"}
    assert "12 rows, too few to judge by" in said(sim.run(small(data=data)))


def test_constraints_do_not_hold_on_average_while_runs_break_them(tmp_path):
    def result(variant, rain, replication):
        return harvest(variant, rain, replication) | {"farm.excess": [0, 0, 0, [-9, 1, 1][replication]]}

    found = " ".join(page_of([farm(tmp_path, result)]).findings)
    assert "are broken in 6 of 9 runs throughout" in found
    assert "No setting keeps the constraints in every run." in found


def test_a_setting_that_lost_a_run_is_not_the_best_and_keeps_no_constraints(tmp_path):
    def result(variant, rain, replication):
        return "diverged" if (variant, rain, replication) == ("early", 0, 0) else harvest(variant, rain, replication)

    found = page_of([farm(tmp_path, result)]).findings
    assert "with late, rain = 0%" in next(line for line in found if line.startswith("The best"))
    assert "the constraints hold at 20%, and are broken at 50%" in " ".join(found)


def test_a_default_tolerance_is_called_one_and_a_study_gives_the_score_of_guessing(tmp_path):
    crash = [{"kind": "crash", "node": "sensors", "at": 30}]
    study = small(sweep={"variants": {"well": {}, "dead": {"faults": crash}}})
    found = study_findings(study, tmp_path / "default")
    tolerance = sim.run(small()).table("sensors.edges")["tolerance"][0]
    assert f"The tolerance of the constraints, {tolerance:.3g}, is a default chosen by Shoal" in found
    assert "1 of 2 runs did no better, with “dead”" in found
    assert "Sites were unserved at the end of 1 run, with “dead”" in found
    assert "default" not in study_findings(study | {"sensors": {"problem": {"tolerance": 0.1}}}, tmp_path / "set")


def test_the_worst_outage_is_a_metric_and_stands_beside_the_pooled_figure():
    swap = {"kind": "labels", "at": 300, "change": {"upper": "middle", "middle": "upper"}}
    outages = [{"kind": "blackout", "at": 60, "until": 280}, {"kind": "blackout", "at": 300, "until": 360}]
    run = sim.run(coalition(*outages, duration=400, drift=[swap]))
    late = run.table("coalition.requests").query("300 <= time < 360")
    worst = run.values["coalition.worst_outage_accuracy"]
    assert worst == (late["answer"] == late["truth"]).mean() < run.values["coalition.offline_accuracy"] - 0.1
    assert f"In the worst, from 300 s to 360 s, the policy answered all 60 requests, {100 * worst:.3g}%" in said(run)
    assert ("Worst outage's accuracy", "bad") in [(each.label, each.tone) for each in run_page(run).opening.headlines]
    assert np.isnan(sim.run(coalition()).values["coalition.worst_outage_accuracy"])


def test_a_fallback_near_guessing_is_not_trusted(tmp_path):
    draws = np.random.default_rng(0)
    rough = draws.random(600) < 0.45
    table = {"signal": (0.3 * rough + draws.normal(size=600)).round(1), "state": np.where(rough, "rough", "calm")}
    pd.DataFrame(table).to_csv(tmp_path / "rows.csv", index=False)
    scenario = coalition({"kind": "blackout", "at": 100}, duration=300, policy={"features": ["signal"]})
    run = sim.run(scenario | {"data": {"source": tmp_path / "rows.csv", "label": "state"}})
    guess = run.table("coalition.requests").query("time >= 100")["truth"].value_counts(normalize=True).max()
    assert f"against {100 * guess:.3g}% from always giving the commonest label" in said(run)
    assert "it was not clearly better than always giving" in said(run)
    assert run.about["baselines"]["coalition.offline_accuracy"] == pytest.approx(guess)


@pytest.mark.parametrize(
    ("network", "stranded"),
    [
        ({"link": {"loss": 1}}, 5),
        ({"topology": {"kind": "edges", "links": [[0, 1], [1, 2], [3, 4], [4, 5]]}}, 3),
        ({"link": {"loss": 0.3}}, 0),
    ],
)
def test_sensors_whose_samples_never_reach_the_sink_are_unserved(network, stranded):
    run = sim.run(small(sensors={"learner": {"kind": "central", "sink": "0"}}, network=network))
    assert run.values["sensors.unserved_sites"] == stranded
    assert run.values["sensors.site_mse"] == run.values["sensors.test_mse"]
    warnings = " ".join(run.about["warnings"])
    assert (f"No samples reach the sink, 0, from {stranded} of 6 sites" in said(run)) == bool(stranded)
    assert ("still credits them" in warnings) == bool(stranded)
    assert "learns by itself" not in warnings
    assert "scored by the nearest" not in said(run)


def test_asking_about_the_same_rows_again_is_no_more_evidence():
    ten = pd.DataFrame({"row": range(10), "truth": ["a", "b"] * 5, "correct": np.arange(10) < 7})
    again = pd.concat([ten] * 50)
    assert not clearly_beats_guessing(again)
    assert clearly_beats_guessing(again.assign(row=range(500)))


def test_a_slow_recovery_near_guessing_is_still_called_slow(monkeypatch):
    swap = {"kind": "labels", "at": 60, "change": {"upper": "middle", "middle": "upper"}}
    run = sim.run(coalition(drift=[swap]))
    run.values.update({"coalition.recovered": 1, "coalition.recovery_time": 55})
    monkeypatch.setattr(coalition_findings, "clearly_beats_guessing", lambda requests: False)
    assert "Its latest recovery from drift took 55 s, which says little so near guessing." in said(run)
