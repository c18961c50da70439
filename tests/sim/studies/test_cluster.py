"""Studies on real processes. Everything here listens on loopback, and ends with its test."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import pytest

import sim
from sim.running.ownership import stored
from sim.settings.document import to_yaml
from tests.running import ACCEPTANCE, shoal
from tests.sim.studies.studying import runs_of, started, write_study
from tests.sim.verdicts.searching import relayed

pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")]

ROOT = Path(sim.__file__).parents[1]
DASK = Path(sys.executable).with_name("dask")
# The acceptance study as it stands takes a CPU minute each time. Set SHOAL_FULL_STUDY=1 to wait for that.
SHORTER = [] if os.environ.get("SHOAL_FULL_STUDY") else ["--set", "duration=60", "--set", "sweep.replications=1"]
BANDS = [ACCEPTANCE / "bands/study.yaml", *SHORTER]


@contextmanager
def process(*command, code=ROOT, **options):
    environment = os.environ | {"PYTHONPATH": str(code)}
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options
    with subprocess.Popen(list(map(str, command)), env=environment, start_new_session=True, text=True, **streams) as it:
        try:
            yield it
        finally:
            with suppress(ProcessLookupError):
                os.killpg(it.pid, signal.SIGKILL)


def driver(out, *arguments, **options):
    command = (sys.executable, "-m", "sim", "run", *arguments, "--out", out, "--no-report")
    return process(*command, stderr=subprocess.PIPE, **options)


def finish(command, status=0):
    _, err = command.communicate(timeout=900)
    assert command.returncode == status and "Traceback" not in err, err
    return err


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def finished(out):
    return {path: path.stat().st_mtime_ns for path in out.glob("runs/*/summary.json")}


@contextmanager
def cluster(folder, workers, code=ROOT):
    """`dask scheduler` and `dask worker`, as a user starts them. Yields the address and the workers."""
    file, local = folder / "scheduler.json", ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0")
    with ExitStack() as stack:
        stack.enter_context(process(DASK, "scheduler", *local, "--port", 0, "--scheduler-file", file, cwd=folder))
        wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        command = (DASK, "worker", address, *local, "--nthreads", 1, "--no-nanny", "--local-directory", folder)
        yield address, [stack.enter_context(process(*command, code=code, cwd=folder)) for _ in range(workers)]


@pytest.fixture(scope="module")
def on_one_worker(tmp_path_factory):
    out = tmp_path_factory.mktemp("one") / "out"
    with driver(out, *BANDS, "--workers", 1) as command:
        finish(command)
    assert set(runs_of(out)["status"]) == {"done"}
    return (out / "runs.csv").read_bytes()


def test_two_workers_give_the_same_runs_and_listen_on_loopback_only(tmp_path, on_one_worker):
    with driver(tmp_path / "out", *BANDS, "--workers", 2) as command:
        wait_for(lambda: finished(tmp_path / "out"))
        family = [parent := psutil.Process(command.pid), *parent.children(recursive=True)]
        connections = [each for member in family for each in member.net_connections("inet")]
        finish(command)
    assert {each.laddr.ip for each in connections if each.status == "LISTEN"} == {"127.0.0.1"}
    assert (tmp_path / "out/runs.csv").read_bytes() == on_one_worker


def test_a_real_scheduler_gives_the_same_runs_even_if_a_worker_is_killed(tmp_path, on_one_worker):
    with cluster(tmp_path, 2) as (address, workers):
        with driver(tmp_path / "whole", *BANDS, "--scheduler", address) as command:
            finish(command)
        with driver(tmp_path / "hurt", *BANDS, "--scheduler", address) as command:
            wait_for(lambda: len(finished(tmp_path / "hurt")) >= 3)
            workers[0].kill()
            assert not (tmp_path / "hurt/runs.csv").exists()
            finish(command)
    assert (tmp_path / "whole/runs.csv").read_bytes() == (tmp_path / "hurt/runs.csv").read_bytes() == on_one_worker


def test_a_killed_command_leaves_no_process_and_goes_on_where_it_stopped(tmp_path, on_one_worker):
    out = tmp_path / "out"
    with driver(out, *BANDS, "--workers", 2) as command:
        wait_for(lambda: len(finished(out)) >= 3)
        children = psutil.Process(command.pid).children(recursive=True)
        command.kill()
        _, alive = psutil.wait_procs(children, timeout=5)
        wait_for(lambda: not any(child.is_running() and child.status() != "zombie" for child in alive))
    kept = finished(out)
    assert not (out / "runs.csv").exists()
    assert shoal("report", out).status == 0 and "unfinished" in (out / "report.html").read_text()
    with driver(out, *BANDS, "--workers", 2) as command:
        assert f"{len(kept)} are done already" in finish(command)
    assert kept.items() < finished(out).items()
    assert (out / "runs.csv").read_bytes() == on_one_worker


def test_a_run_that_kills_its_worker_fails_alone(tmp_path):
    """It also runs beside a user's models.py, which must hide nothing from the workers."""
    study = write_study(tmp_path, {"vary": {"sensors.learner.trouble": ["crash", "none", "warn"]}})
    with driver("out", study, "--workers", 1, cwd=tmp_path) as command:
        assert "worker died 3 times" in finish(command)
    assert runs_of(tmp_path / "out")["status"].tolist() == ["failed", "done", "done"]


def test_ctrl_c_stops_at_once_and_keeps_finished_runs(tmp_path):
    study = write_study(tmp_path, {"vary": {"sensors.learner.pause": [0, 600]}})
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs ignore Ctrl-C
    with driver(tmp_path / "out", study, "--workers", 1, preexec_fn=heed) as command:
        wait_for(lambda: len(started(tmp_path)) == 2)
        os.killpg(command.pid, signal.SIGINT)
        command.wait(60)
        assert "Finished runs are kept" in finish(command, 130)
    assert len(finished(tmp_path / "out")) == 1


def test_a_second_command_is_refused_and_a_signal_to_end_leaves_nothing_behind(tmp_path):
    study = write_study(tmp_path, {"vary": {"sensors.learner.pause": [0, 600]}})
    with driver(tmp_path / "out", study, "--workers", 1) as command:
        wait_for(lambda: len(started(tmp_path)) == 2)
        second = shoal("run", study, "--out", tmp_path / "out", "--set", "seed=2")
        assert (second.status, "Another command is writing" in second.err) == (2, True)
        command.terminate()
        command.wait(60)
        assert "Finished runs are kept" in finish(command, 143)
    assert len(finished(tmp_path / "out")) == 1 and not list(tmp_path.rglob(".unfinished*"))


def test_a_script_with_no_main_guard_can_run_a_study(tmp_path):
    study = write_study(tmp_path, {"replications": 2})
    (tmp_path / "scripts").mkdir()
    script = tmp_path / "scripts/mine.py"
    script.write_text(f"import sim\nsim.run_study({str(study)!r}, out='out', workers=1, report=False)")
    with process(sys.executable, script, cwd=tmp_path, stderr=subprocess.PIPE) as command:
        finish(command)
    assert len(started(tmp_path)) == 2 and command.pid not in started(tmp_path)


def test_an_address_with_no_scheduler_is_a_mistake(tmp_path, monkeypatch):
    monkeypatch.setattr("sim.studies.cluster._CONNECT_SECONDS", 1)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        result = shoal("run", write_study(tmp_path, {}), "--out", tmp_path / "out", "--scheduler", address)
    assert result.status == 2 and "no Dask scheduler answers" in result.err


def test_a_worker_with_other_code_is_refused(tmp_path):
    for package in ("sim", "models", "analysis"):
        shutil.copytree(ROOT / package, tmp_path / "other" / package)
    with (tmp_path / "other/sim/settings/limits.py").open("a") as source:
        source.write("# another version\n")
    (tmp_path / "study").mkdir()
    study = write_study(tmp_path / "study", {"replications": 2})
    with cluster(tmp_path, 1, code=tmp_path / "other") as (address, _):
        result = shoal("run", study, "--out", tmp_path / "out", "--scheduler", address)
    assert result.status == 2 and "other Shoal code" in result.err
    assert started(study.parent) == []


def test_a_search_that_is_killed_on_two_workers_ends_on_a_cluster_as_it_does_alone(tmp_path):
    file, out = tmp_path / "s.yaml", tmp_path / "out"
    file.write_text(to_yaml(relayed({"kind": "link_down", "count": 2}, {"kind": "stuck"})), encoding="utf-8")
    search = (sys.executable, "-m", "sim", "break", file, "--out", out)
    with process(*search, "--workers", 2):
        wait_for(lambda: len(stored(out / "trials.json").get("trials", ())) >= 3)
    assert not (out / "break.json").exists()
    with cluster(tmp_path, 1) as (address, _), process(*search, "--scheduler", address, stderr=subprocess.PIPE) as rest:
        assert "Going on from" in finish(rest, 1)
    assert stored(out / "break.json") == sim.find_break(file).stored
