"""A study's folder after damage, and after a stop at any point."""

import shutil

import pytest

import sim
from analysis.opening import Opening
from analysis.page import Page
from analysis.study import Study
from sim.running.ownership import is_intact
from sim.studies import workers
from tests.running import shoal
from tests.sim.running.interrupting import killed_states, tree
from tests.sim.studies.studying import started, write_study


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    path = write_study(tmp_path_factory.mktemp("study"), {"replications": 2})
    assert run(path, path.parent / "out").status == 0
    return path


@pytest.fixture
def out(study, tmp_path):
    return shutil.copytree(study.parent / "out", tmp_path / "root/out")


def run(study, out, *options):
    return shoal("run", study, "--out", out, "--workers", 0, "--no-report", *options)


def numbers(folder):
    return {name: content for name, content in tree(folder).items() if content and "provenance" not in name}


DAMAGE = {
    "missing": lambda path: path.unlink(),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:40]),
    "altered": lambda path: path.write_bytes(path.read_bytes().replace(b"1", b"2")),
}


def assert_repairs(study, out, path, damage, runs):
    before, count = numbers(out), len(started(study.parent))
    DAMAGE[damage](path)
    again = run(study, out)
    assert (again.status, len(started(study.parent)) - count) == (0, runs), (path, again.err)
    assert (f"{path.parent} is damaged" in again.err) == bool(runs)
    assert numbers(out) == before and list(out.parent.iterdir()) == [out]


def test_a_damaged_run_is_done_again(study, out):
    assert_repairs(study, out, next(out.glob("runs/*/series.parquet")), "cut", runs=1)


def test_a_report_names_a_summary_that_was_altered(out, monkeypatch):
    monkeypatch.setattr("analysis.report._page", lambda folders: Page("Any page", Opening("Any verdict.")))
    DAMAGE["altered"](summary := next(out.glob("runs/*/summary.json")))
    assert f"{summary} is not as Shoal wrote it" in shoal("report", out).err


@pytest.mark.slow
def test_damage_to_any_file_is_repaired(study, out):
    folder = next(out.glob("runs/*"))
    for path in folder.iterdir():
        assert_repairs(study, out, path, "altered", runs=1)
    for name, damage in [("outcome.json", "missing"), ("provenance.json", "missing"), ("nodes.parquet", "missing")]:
        assert_repairs(study, out, folder / name, damage, runs=1)
    for name, damage in [("study.json", "missing"), ("provenance.json", "cut"), ("runs.csv", "altered")]:
        assert_repairs(study, out, out / name, damage, runs=0)


def test_a_damaged_index_repeats_no_run(study, out):
    assert_repairs(study, out, out / "study.json", "cut", runs=0)


@pytest.mark.slow
def test_the_users_files_stay_through_a_repair_and_a_change(study, out):
    first = next(out.glob("runs/*"))
    notes = [out / "notes.txt", out / "runs/notes.txt", first / "plot.png"]
    for path in notes:
        path.write_text("mine")
    (first / "about.json").unlink()
    assert run(study, out).status == run(study, out, "--set", "seed=2").status == 0
    assert [path.read_text() for path in notes] == ["mine"] * 3
    assert numbers(out.with_name("out.1")) == numbers(study.parent / "out")


def test_runs_behind_a_link_are_refused(study, out, tmp_path):
    (out / "runs").symlink_to((out / "runs").rename(tmp_path / "elsewhere"))
    assert run(study, out, "--set", "seed=2").status == 2


def test_a_study_that_loses_a_run_meanwhile_does_not_succeed(study, out, monkeypatch):
    monkeypatch.setattr("sim.studies.running._Study.run", lambda *_: shutil.rmtree(next(out.glob("runs/*"))))
    lost = run(study, out)
    assert (lost.status, "Run the study again" in lost.err) == (1, True)


@pytest.mark.slow
def test_a_study_that_is_killed_at_any_point_goes_on_to_the_same_results(study, tmp_path, monkeypatch):
    """It sets one run aside, keeps a copy of it under a new name, and stores another."""
    outcomes, execute = {}, workers.execute

    def remembered(job, luggage):
        if (key := (job.fingerprint, job.purpose)) not in outcomes:
            outcome = outcomes[key] = execute(job, luggage)
            for name in [name for name in outcome.files if name.endswith("parquet")][1:]:
                del outcome.files[name]
        return outcomes[key]

    def work(root):
        sim.run_study(study, {"sweep.variants": {"renamed": {}}}, out=root / "out", report=False)

    monkeypatch.setattr(workers, "execute", remembered)
    root = tmp_path / "root"
    sim.run_study(study, {"sweep.replications": 1}, out=root / "out", report=False)
    work(expected := shutil.copytree(root, tmp_path / "expected"))
    assert numbers(expected / "out.1") == numbers(root / "out")
    for state in killed_states(root, work):
        for folder in state.iterdir():
            assert all(is_intact(summary.parent) for summary in folder.glob("runs/*/summary.json"))
            if (folder / "runs.csv").exists():
                assert set(Study.load(folder).runs["status"]) == {"done"}
        work(state)
        assert numbers(state) == numbers(expected)
