"""Every shipped scenario and study runs, and shows what its description says. A study has one replication."""

import re
from dataclasses import replace

import pandas as pd
import pytest

from analysis import Run, recovery_times
from analysis.study.report import opening_in
from sim.settings.document import read_document, shipped_scenarios
from tests.browser import open_report
from tests.running import record, shoal


@pytest.mark.slow
@pytest.mark.parametrize("name", shipped_scenarios())
def test_it_runs_with_no_warning_but_those_that_it_announces(name, tmp_path):
    once = ["--set", "sweep.replications=1"] if read_document(name).data.get("sweep") else []
    result = shoal("run", name, "--out", tmp_path, "--workers", 0, *once)
    overloaded = name == "acoustic-network"  # as its description says
    assert (result.status, result.err.count("Warning")) == (0, overloaded), result.err
    assert ("of air time" in " ".join(result.err.split())) == overloaded
    assert (tmp_path / "report.html").is_file()
    assert ("FAIL" in result.out) == (name == "loss-margin")  # which searches for where they fail
    if name == "loss-margin":
        assert re.search(r"every round +up to \d+%", result.out)
    if name == "convergence-under-link-failure":
        assert re.search(
            r"two-sided +up to 80%(?s:.*)paper +never .*\n +paper on its own setting +throughout", result.out
        )
    assert len(result.out.splitlines()) <= 12
    with open_report(tmp_path / "report.html", unfolded=False) as report:
        report.check_opening(result.out)
    if name == "convergence-under-link-failure":
        opening = opening_in(tmp_path)
        replicated = replace(opening, warnings=[each for each in opening.warnings if "one run of each" not in each])
        assert "learns only where a buoy samples" in replicated.lead(read_document(name).data["description"])
    if (tmp_path / "runs.csv").exists():
        assert set(pd.read_csv(tmp_path / "runs.csv")["status"]) == {"done"}
        return
    run = Run.load(tmp_path)
    if "sensors" in run.about:
        assert run.values["sensors.test_mse"] < 0.1 * run.about["sensors"]["trivial_score"]
    else:
        assert run.values["coalition.accuracy"] > 0.7
    if name == "partition-and-heal":
        split = recovery_times(run).query("label == 'east is cut off'").set_index("metric")["outcome"]
        assert split.to_dict() == {
            "sensors.site_mse": "not_degraded",
            "sensors.test_mse": "not_degraded",
            "sensors.violation_recent": "recovered",
        }


@pytest.mark.slow
def test_the_mission_goes_on_without_the_only_party_that_knows_deep_water():
    run = record("field-mission", {"coalition.parties.cruise.labels": ["surface", "upper", "middle"]})
    requests = run.tables["coalition.requests"].query("time > 1500 and truth == 'deep'")
    assert (requests["answer"] == "deep").mean() > 0.8 > 0 == (requests["vote"] == "deep").mean()
    assert run.tables["coalition.retrains"]["start"].max() > 1500
    assert run.summary["coalition.parties.ferry.trust"] < 0.1 < run.summary["coalition.parties.glider.trust"]
    assert run.summary["deciders.trawler.answered"] == run.summary["deciders.trawler.requests"]


@pytest.mark.slow
def test_a_restart_with_no_memory_can_set_off_divergence_at_a_step_that_is_otherwise_stable():
    from sim import Diverged

    faster = {"sensors.learner.step": 0.03}
    assert record("partition-and-heal", faster | {"faults": []}).summary["sensors.test_mse"] < 1
    with pytest.raises(Diverged):
        record("partition-and-heal", faster)
