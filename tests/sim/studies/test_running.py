import csv
import json
import shutil
import sys

import pytest

from analysis import Run
from sim.settings.document import to_yaml
from tests.running import record, shoal, small
from tests.sim.studies.studying import runs_of, started, write_study

STEP, TROUBLE = "sensors.learner.step", "sensors.learner.trouble"
SWEEP = {"replications": 2, "vary": {STEP: [0.1, 0.5]}}


def run(study, *options):
    return shoal("run", study, "--out", study.parent / "out", "--workers", 0, "--no-report", *options)


def test_each_row_is_what_that_scenario_gives_when_run_alone(tmp_path):
    kinds = {kind: {"sensors.learner.kind": kind} for kind in ("two_sided", "local")}
    sweep = {"replications": 2, "variants": kinds, "vary": {"network.link.loss": [0.3, 1]}}
    (tmp_path / "study.yaml").write_text(to_yaml(small(sweep=sweep)))
    assert run(tmp_path / "study.yaml").status == 0
    runs = runs_of(tmp_path / "out")
    assert list(runs.columns[:4]) == ["variant", "network.link.loss", "replication", "status"]
    for row in runs.to_dict("records"):
        overrides = kinds[row["variant"]] | {key: row[key] for key in ("network.link.loss", "replication")}
        alone = record(small(), overrides).summary
        assert {name: row[name] for name in alone} == pytest.approx(alone, rel=1e-14, nan_ok=True)
    # With every packet lost a sensor learns alone, so paired runs agree and other replications do not.
    errors = runs[runs["network.link.loss"] == 1].pivot(index="replication", columns="variant")["sensors.test_mse"]
    assert errors["two_sided"].tolist() == pytest.approx(errors["local"].tolist())
    assert errors["local"].nunique() == 2


def test_a_runs_scenario_names_the_users_files_and_runs_again(tmp_path):
    run(write_study(tmp_path, {"vary": {STEP: [0.5]}}))
    folder = tmp_path / "out/runs" / runs_of(tmp_path / "out")["folder"].iloc[-1]
    written = (folder / "scenario.yaml").read_text()
    assert str(tmp_path / "rows.csv") in written and str(tmp_path / "models.py") in written
    assert record(folder / "scenario.yaml").summary["sensors.test_mse"] == Run.load(folder).values["sensors.test_mse"]


@pytest.mark.slow
def test_only_what_is_new_runs_and_the_result_is_that_of_a_fresh_study(tmp_path):
    study = write_study(tmp_path, SWEEP)
    run(study)
    assert "4 are done already" in run(study, "--set", "description=Reworded", "--set", "sweep.target=3").err
    assert len(started(tmp_path)) == 4
    more = ("--set", "sweep.replications=3", "--set", f"sweep.vary.{STEP}=[0.3, 0.1, 0.5]")
    assert "Warning" not in run(study, *more).err
    assert len(started(tmp_path)) == 9
    run(study, *more, "--out", tmp_path / "fresh")
    assert (tmp_path / "out/runs.csv").read_bytes() == (tmp_path / "fresh/runs.csv").read_bytes()


@pytest.mark.parametrize("change", ["scenario", "data", "plug-in", "version"])
@pytest.mark.slow
def test_a_change_repeats_every_run_and_keeps_the_old_results_aside(tmp_path, monkeypatch, change):
    study = write_study(tmp_path, {"replications": 2})
    run(study)
    before = (tmp_path / "out/runs.csv").read_bytes()
    if change == "version":
        monkeypatch.setattr("sim.running.provenance.code_digest", lambda: "a later one")
    else:
        name, addition = {
            "scenario": ("study.yaml", "seed: 5"),
            "data": ("rows.csv", "\n0,7,7"),
            "plug-in": ("models.py", "# edited"),
        }[change]
        (tmp_path / name).write_text((tmp_path / name).read_text() + addition)
    assert "out.1" in run(study).err
    assert len(started(tmp_path)) == 4
    assert (tmp_path / "out.1/runs.csv").read_bytes() == before
    assert len(list((tmp_path / "out.1").rglob("summary.json"))) == 2


def test_a_narrower_or_renamed_study_keeps_the_runs_that_still_apply(tmp_path):
    study = write_study(tmp_path, SWEEP)
    run(study)
    run(study, "--set", "sweep.replications=1", "--set", "sweep.variants={renamed: {}}")
    assert len(started(tmp_path)) == 4
    assert runs_of(tmp_path / "out")["variant"].tolist() == ["renamed"] * 2
    assert [len(list((tmp_path / name).rglob("summary.json"))) for name in ("out", "out.1")] == [2, 4]


def test_runs_with_the_same_settings_are_carried_out_once(tmp_path):
    study = write_study(tmp_path, {"variants": {"a": {}, "b": {STEP: 0.1}}})
    run(study)
    run(study, "--set", "sweep.variants.c={}")
    assert len(started(tmp_path)) == 1
    assert runs_of(tmp_path / "out")["status"].tolist() == ["done"] * 3


def test_a_half_written_run_is_done_again(tmp_path):
    study = write_study(tmp_path, SWEEP)
    run(study)
    before, (first, second, *_) = (tmp_path / "out/runs.csv").read_bytes(), (tmp_path / "out/runs").iterdir()
    (first / "summary.json").unlink()
    (second / "summary.json").write_bytes(b"")
    assert run(study).status == 0
    assert len(started(tmp_path)) == 6
    assert (tmp_path / "out/runs.csv").read_bytes() == before


def test_other_folders_are_never_overwritten(tmp_path):
    study = write_study(tmp_path, {})
    assert run(study, "--out", tmp_path).status == 2
    run(study, "--set", "sweep=null")
    assert "held other results" in run(study).err
    assert Run.load(tmp_path / "out.1").name == "study"


def test_a_table_whose_runs_were_deleted_is_still_set_aside(tmp_path):
    study = write_study(tmp_path, {})
    run(study)
    shutil.rmtree(tmp_path / "out/runs")
    run(study, "--set", "seed=2")
    assert (tmp_path / "out.1/runs.csv").read_bytes() != (tmp_path / "out/runs.csv").read_bytes()


@pytest.mark.parametrize("options", [("--workers", 10**6), ("--workers", 2, "--scheduler", "tcp://127.0.0.1:1")])
def test_impossible_workers_are_refused(tmp_path, options):
    result = run(write_study(tmp_path, {}), *options)
    assert result.status == 2 and "--workers" in result.err


def test_a_mistake_in_the_last_run_stops_the_first(tmp_path):
    result = run(write_study(tmp_path, {"vary": {"data.target": ["y", "z"]}}))
    assert result.status == 2 and "study.yaml:" in result.err
    assert started(tmp_path) == [] and not (tmp_path / "out").exists()


def test_failures_are_recorded_the_rest_go_on_and_only_failures_are_tried_again(tmp_path):
    study = write_study(tmp_path, {"vary": {TROUBLE: ["raise", "diverge", "none"]}})
    assert run(study).status == 0
    runs = runs_of(tmp_path / "out")
    assert runs["status"].tolist() == ["failed", "diverged", "done"]
    assert "models.py" in runs["message"][0] and "out of luck" in runs["message"][0]
    assert runs["sensors.test_mse"].isna().tolist() == [True, True, False]
    (tmp_path / "log.mended").touch()
    run(study)
    assert runs_of(tmp_path / "out")["status"].tolist() == ["done", "diverged", "done"]
    assert len(started(tmp_path)) == 4


def test_a_study_with_no_result_fails(tmp_path):
    result = run(write_study(tmp_path, {"vary": {TROUBLE: ["raise"]}}))
    assert result.status == 1 and "No run came to a result" in result.err


def test_a_warning_is_said_once_and_names_the_users_file(tmp_path, caplog):
    study = write_study(tmp_path, {"replications": 3, "vary": {TROUBLE: ["warn"]}})
    (tmp_path / "rows.csv").write_text((tmp_path / "rows.csv").read_text() + "\n0,9,")
    run(study)
    dropped, complaint = caplog.messages
    assert "dropped 1 of 19 rows" in dropped and complaint == "a library complains"
    for about in (tmp_path / "out").rglob("about.json"):
        assert json.loads(about.read_text())["warnings"] == [dropped]


def test_a_warning_from_reading_the_settings_is_said_once_too(tmp_path, caplog, monkeypatch):
    monkeypatch.setitem(sys.modules, "cvxpy", None)
    run(write_study(tmp_path, {"vary": {"sensors.period": [1, 2]}}), "--set", "sensors.reference=if_installed")
    (warning,) = caplog.messages
    assert "no optimum" in warning


def test_without_dask_a_study_runs_here_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    study = write_study(tmp_path, {})
    result = shoal("run", study, "--out", tmp_path / "out", "--no-report")
    assert result.status == 0 and "runs in one process" in result.err
    assert "needs Dask" in shoal("run", study, "--scheduler", "tcp://127.0.0.1:1").err


def test_a_name_that_looks_like_a_formula_stays_text_in_runs_csv(tmp_path):
    run(write_study(tmp_path, {"variants": {"=1+1": {}}, "vary": {"sensors.learner.pause": [0], STEP: [-0.1]}}))
    (row,) = csv.DictReader((tmp_path / "out/runs.csv").read_text().splitlines())
    assert (row["variant"], row[STEP], row["sensors.updates"]) == ("'=1+1", "-0.1", "36")
