import ctypes
import multiprocessing
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest

import sim
from sim.running.stopping import exit_status, stoppable
from tests.running import small


@pytest.fixture(autouse=True)
def ctrl_c_as_on_a_terminal():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


def in_a_callback():
    ctypes.CFUNCTYPE(None)(ctrl_c)()


def in_a_finalizer():
    type("Doomed", (), {"__del__": lambda self: ctrl_c()})()


def caught():
    with suppress(BaseException):
        ctrl_c()


def as_another_error():
    caught()
    raise ImportError("a library's own words")


@pytest.mark.filterwarnings("error")  # pytest warns of an exception that Python would have printed and dropped
@pytest.mark.parametrize("lose", [in_a_callback, in_a_finalizer, caught, as_another_error])
def test_a_lost_ctrl_c_still_stops_the_work(lose):
    started = time.monotonic()
    with pytest.raises(KeyboardInterrupt), stoppable():
        lose()
        while time.monotonic() - started < 20:
            time.sleep(0.01)
    assert time.monotonic() - started < 10


@pytest.mark.slow
def test_ctrl_c_inside_the_sat_solver_is_a_ctrl_c():
    script = """
from pysat.examples.genhard import PHP
from pysat.solvers import Glucose3
from sim.running.stopping import stoppable
solver = Glucose3(PHP(20).clauses)
with stoppable():
    print(flush=True)
    solver.solve()
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1].splitlines()[-1] == b"KeyboardInterrupt"


def test_cleaning_up_is_not_interrupted_again():
    cleaned = False
    with pytest.raises(KeyboardInterrupt) as stop, stoppable(then_die=False):
        try:
            signal.raise_signal(signal.SIGTERM)
        finally:
            time.sleep(0.3)
            cleaned = True
    assert (cleaned, exit_status(stop.value), signal.getsignal(signal.SIGTERM)) == (True, 143, signal.SIG_DFL)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_plugins_own_process_ends_as_usual():
    with stoppable():
        child = multiprocessing.get_context("fork").Process(target=signal.raise_signal, args=[signal.SIGTERM])
        child.start()
        child.join()
    assert child.exitcode == -signal.SIGTERM


def test_a_programs_own_handler_stays():
    heard = []
    signal.signal(signal.SIGINT, lambda number, frame: heard.append(number))
    with stoppable():
        ctrl_c()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    assert heard == [signal.SIGINT]


@pytest.mark.parametrize("sweep", [None, {}])
def test_no_result_is_kept_of_a_run_that_lost_a_ctrl_c(tmp_path, monkeypatch, sweep):
    monkeypatch.setattr("sim.running.stopping._SECONDS_BETWEEN_REMINDERS", 60)
    monkeypatch.setattr("sim.running.results.versions", lambda: caught() or {})
    with pytest.raises(KeyboardInterrupt):
        (sim.run if sweep is None else sim.run_study)(small(sweep=sweep), out=tmp_path / "o", report=False)
    assert not list(tmp_path.rglob("about.json"))
