"""`--debug`, and `debug=True`."""

import traceback
from pathlib import Path

import pytest

import sim
from tests.running import shoal

PLUGIN = """
import sim

def look_up(key):
    return {}[key]

class Broken(sim.Learner):
    early: bool = False

    def with_defaults(self, calibration):
        return look_up("early") if self.early else self

    def create(self, sensor):
        return BrokenModel()

class BrokenModel(sim.Model):
    def predict(self, inputs):
        return inputs[:, 0]

    def update(self, sample, replies):
        look_up("late")
"""
SCENARIO = """
duration: 5
data: {synthetic: {nodes: 3}}
sensors: {learner: "mine.py:Broken"}
require: [{metric: sensors.updates, at_least: 1}]
threats: [{kind: blackout}]
"""
STUDY = ["--set", "sweep={replications: 3}"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(PLUGIN)
    Path("s.yaml").write_text(SCENARIO)


@pytest.mark.parametrize(
    ("command", "caller"),
    [
        (["run"], "update"),
        (["run", *STUDY], "update"),
        (["test"], "update"),
        (["break", "--workers", 0], "update"),
        (["check", "--set", "sensors.learner.early=true"], "with_defaults"),
        pytest.param(["run", *STUDY, "--workers", 1], "update", marks=pytest.mark.slow),
    ],
)
def test_debug_adds_the_stack_once_and_keeps_the_error_and_status(command, caller):
    debugged = shoal(*command, "s.yaml", "--debug")
    plain = shoal(*command, "s.yaml", *(["--workers", 0] if command == ["run", *STUDY] else []))
    assert (debugged.status, plain.status, "Traceback" in plain.err) == (1, 1, False)
    assert debugged.err.count("Traceback") == 1
    assert f'{Path("mine.py").resolve()}", line 5, in look_up' in debugged.err
    assert f"in {caller}\n" in debugged.err
    assert "mine.py:5: KeyError" in debugged.out + debugged.err.rpartition("in look_up")[2]


def test_a_plugin_that_fails_to_load_shows_its_stack():
    Path("mine.py").write_text(f"{PLUGIN}\nlook_up('loading')")
    said = shoal("run", "s.yaml", "--debug")
    assert (said.status, said.err.count("Traceback"), "in look_up" in said.err) == (2, 1, True)


@pytest.mark.parametrize(
    "call", [lambda **k: sim.run("s.yaml", **k), lambda **k: sim.check_learner("mine.py:Broken", **k)]
)
def test_python_gets_the_exception_itself(call):
    with pytest.raises(KeyError, match="late") as raised:
        call(debug=True)
    assert traceback.extract_tb(raised.value.__traceback__)[-1].name == "look_up"
    assert raised.value.__notes__[0].endswith("at 0.5 s.")
    with pytest.raises(sim.RunError):
        call()


def test_python_prints_the_stack_of_a_run_among_many(capsys):
    assert not sim.test("s.yaml")
    assert "look_up" not in capsys.readouterr().err
    assert not sim.test("s.yaml", {"sweep": {"replications": 2}}, debug=True)
    assert capsys.readouterr().err.count("in look_up") == 1
