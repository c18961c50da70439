import errno
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import sim
from analysis.opening import Opening
from analysis.page import Page
from tests.running import ACCEPTANCE, shoal, summary_of

REPLAY = ACCEPTANCE / "replay/scenario.yaml"
DATA = Path(sim.__file__).parents[1] / "scenarios/data"


def command(*arguments):
    return [sys.executable, "-m", "sim", *map(str, arguments)]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_run_says_what_happened_and_where_the_report_is(tmp_path):
    result = shoal("run", REPLAY, "--out", tmp_path / "out", "--set", "network.link.loss=20%")
    assert result.status == 0
    assert "Mean squared error" in result.out
    assert f"Report: {tmp_path / 'out/report.html'}" in result.out
    assert summary_of(tmp_path / "out")["format"] == 1
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "train.csv" in page and str(REPLAY.parent) not in page


@pytest.mark.slow
def test_the_summary_is_identical_whatever_the_hash_seed_and_beside_a_users_models_py(tmp_path):
    for name in ("models", "analysis"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module was imported')")
    rough = ["--set", "network.link.loss=0.3", "--set", "faults=[{kind: churn, mean_up: 50, mean_down: 5}]"]
    for seed in "12":
        run = command("run", REPLAY, "--out", seed, "--no-report", *rough)
        subprocess.run(run, cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": seed}, check=True, capture_output=True)
    assert (tmp_path / "1/summary.json").read_bytes() == (tmp_path / "2/summary.json").read_bytes()
    assert not (tmp_path / "1/report.html").exists()


def test_a_run_that_diverges_fails_in_words_and_writes_nothing(tmp_path):
    steps = ["--set", "sensors.learner.step=1.5", "--set", "sensors.learner.parsimony=0.01"]
    result = shoal("run", REPLAY, "--out", tmp_path / "out", *steps)
    assert (result.status, "diverged at" in result.err) == (1, True)
    assert not (tmp_path / "out").exists()


def test_other_results_are_set_aside_and_the_same_ones_replaced(tmp_path):
    out = tmp_path / "out"
    for _ in range(2):
        assert "other results" not in shoal("run", REPLAY, "--out", out, "--no-report").err
    first = contents(out)
    assert "They are now in" in shoal("run", REPLAY, "--out", out, "--no-report", "--set", "duration=9").err
    assert contents(tmp_path / "out.1") == first


def test_a_folder_of_the_users_own_is_refused(tmp_path):
    (tmp_path / "thesis.tex").write_text("years of work")
    assert shoal("run", REPLAY, "--out", tmp_path).status == 2
    assert shoal("run", REPLAY, "--out", tmp_path / "thesis.tex").status == 2
    assert contents(tmp_path) == {"thesis.tex": b"years of work"}


def test_a_full_disk_leaves_earlier_results_whole(tmp_path, monkeypatch):
    shoal("run", REPLAY, "--out", tmp_path, "--no-report")
    before, write = contents(tmp_path), Path.write_bytes

    def fill_up(path, content):
        if path.name == "series.parquet":
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    result = shoal("run", REPLAY, "--out", tmp_path, "--set", "duration=9")
    assert (result.status, "No space left" in result.err) == (1, True)
    assert contents(tmp_path) == before


def test_a_report_that_cannot_be_written_is_named_with_its_cure(tmp_path, monkeypatch):
    def fill_up(path, content, write=Path.write_bytes):
        write(path, content[:100])
        if "report" in path.name:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    monkeypatch.setattr("analysis.report._page", lambda folders: Page("Any page", Opening("Done.")))
    monkeypatch.setattr(Path, "write_bytes", fill_up)
    result, again = shoal("run", REPLAY, "--out", tmp_path, "--set", "duration=9"), shoal("report", tmp_path)
    for each in (result, again):
        assert (each.status, f"{tmp_path / 'report.html'} could not be written: No space" in each.err) == (1, True)
    assert "results are whole" in result.err and f"shoal report {tmp_path}" in result.err
    assert "summary.json" in contents(tmp_path) and not list(tmp_path.glob("*report*"))


def test_no_report_is_made_of_results_that_change_while_they_are_read(tmp_path, monkeypatch):
    def rerun(folders):
        sim.run(REPLAY, {"duration": 8}, out=tmp_path / "out", report=False)
        return Page("Of both runs", Opening("Done."))

    sim.run(REPLAY, {"duration": 9}, out=tmp_path / "out", report=False)
    monkeypatch.setattr("analysis.report._page", rerun)
    result = shoal("report", tmp_path / "out", "--out", tmp_path / "page.html")
    assert (result.status, "while it was being read" in result.err) == (2, True)


SIGNALLED = """
import os, signal, sys
from sim.__main__ import main
import sim
number, how = signal.Signals[sys.argv.pop(1)], sys.argv.pop(1)
def hook(event, arguments):
    if event == "os.rename" and str(arguments[0]).endswith(os.path.join("out", "series.parquet")):
        signal.raise_signal(number)
sys.addaudithook(hook)
main() if how == "command" else sim.run(sys.argv[2], {"duration": 8}, out=sys.argv[4])
"""


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize(("name", "how", "status"), [("SIGTERM", "python", -15), ("SIGKILL", "command", -9)])
def test_a_signal_between_two_moves_loses_nothing(tmp_path, name, how, status):
    out = tmp_path / "out"
    shoal("run", REPLAY, "--out", out, "--no-report", "--set", "duration=9")
    before, arguments = contents(out), ["run", REPLAY, "--out", out, "--set", "duration=8"]
    done = subprocess.run([sys.executable, "-c", SIGNALLED, name, how, *arguments], capture_output=True)
    assert (done.returncode, done.stderr) == (status, b"")
    if name == "SIGKILL":
        assert not (out / "summary.json").exists()
        assert shoal("report", out).status == 0
        (out / "report.html").unlink()
    assert contents(out) == before and list(tmp_path.iterdir()) == [out]


@pytest.mark.slow
def test_ctrl_c_stops_quietly_and_leaves_earlier_results_whole(tmp_path):
    shoal("run", REPLAY, "--out", tmp_path, "--no-report")
    before = contents(tmp_path)
    endless = command("run", REPLAY, "--out", tmp_path, "--set", "duration=1e7", "--set", "sensors.learner.margin=0.5")
    with subprocess.Popen(
        endless, stderr=subprocess.PIPE, text=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        assert "Warning" in process.stderr.readline()
        time.sleep(4)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert contents(tmp_path) == before


def test_help_imports_no_numerical_library():
    script = "import sys; from sim.cli.app import app; print({'numpy', 'pandas', 'numba', 'simpy'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


def test_a_plain_run_imports_nothing_of_the_features_that_it_lacks():
    unused = {"sim.network.medium.engine", "sim.learners.dsgd", "sim.coalition.part", "numba.np.arrayobj", "plotly"}
    script = f"import sys, sim; sim.run({str(REPLAY)!r}, {{'duration': 2}}); print({unused} & set(sys.modules))"
    command = [sys.executable, "-c", script]
    sim.run(REPLAY, {"duration": 2})  # so that the other process need not compile
    assert subprocess.run(command, capture_output=True, text=True).stdout == "set()\n"


def test_list_names_the_shipped_scenarios():
    assert "gulf-temperature" in shoal("list").out


@pytest.mark.parametrize(
    "table", [None, *(pytest.param(name, marks=pytest.mark.slow) for name in ("gulf.csv", "car.csv", "plain.csv"))]
)
def test_a_new_scenario_runs(tmp_path, monkeypatch, table):
    monkeypatch.chdir(tmp_path)
    Path("plain.csv").write_text('"wind: speed",power #1\n' + "".join(f"{n},{n**2}\n" for n in range(100)))
    if table and table != "plain.csv":
        shutil.copy(DATA / table, table)
    assert shoal("new", "in/mine", *(["--data", table] if table else [])).status == 0
    assert shoal("run", "in/mine.yaml", "--no-report", "--set", "duration=30").status == 0
    assert summary_of("results/mine")["network"]["delivered"] > 0
    assert shoal("new", "in/mine").status == 2


def test_the_python_api_returns_data_frames_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = sim.run(REPLAY, {"duration": 100, "sweep": None})
    assert run.series["sensors.updates"].iloc[-1] == run.summary["sensors"]["updates"] == 600
    assert list(tmp_path.iterdir()) == []


def test_a_users_fault_topology_and_movement_load_from_a_file(tmp_path):
    (tmp_path / "models.py").write_text("""
import networkx as nx
import numpy as np
import sim

class Ring(sim.Topology):
    def connect(self, sites, generator):
        return nx.cycle_graph(sites.names)

class North(sim.Movement):
    def track(self, start, times, degrees, generator):
        return start + np.outer(times, [0.001, 0])

class Nap(sim.Fault):
    length: float
    def schedule(self, timetable):
        timetable.stop(timetable.select(["s0"])[0], self.span[0], self.span[0] + round(self.length * 1e9))
        timetable.cut(timetable.links_of(timetable.select(["s3"])), 0, 10**9)
""")
    (tmp_path / "s.yaml").write_text(f"""
extends: {REPLAY}
network: {{topology: {{kind: "models:Ring"}}, movement: {{kind: "models:North"}}}}
faults: [{{kind: "models:Nap", at: 5, length: 10}}]
""")
    run = sim.run(tmp_path / "s.yaml", out=tmp_path / "out", report=False)
    assert (len(run.table("links")), run.values["sensors.updates"]) == (12, 1790)
    assert run.values["network.lost_by_cause.link_down"] == 4
    assert run.table("node_frames").query("node == 0").lat.iloc[-1] == pytest.approx(22.51 + 0.3)
    assert sim.run(tmp_path / "out/scenario.yaml").summary == run.summary
