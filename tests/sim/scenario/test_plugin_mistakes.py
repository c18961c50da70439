"""A mistake in a user's kind, of any family, is one line that names its place."""

import sys

import pytest

from sim.settings.document import to_yaml
from tests.running import shoal, small

FAMILIES = {
    "Fault": ("faults", "schedule"),
    "Topology": ("network.topology", "connect"),
    "Movement": ("network.movement", "track"),
    "Tolerance": ("sensors.problem.tolerance", "of_edges"),
    "Learner": ("sensors.learner", "create"),
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    def run(base, body, key=None, command="run"):
        (tmp_path / "mine.py").write_text(f"import json, sim, pydantic\nclass Mine(sim.{base}):\n    {body}\n")
        (tmp_path / "s.yaml").write_text(to_yaml(small(duration=2)))
        key, kind = key or FAMILIES[base][0], "{kind: 'mine.py:Mine'}"
        result = shoal(command, "s.yaml", "--set", f"{key}={f'[{kind}]' if key == 'faults' else kind}")
        (line,) = result.err.splitlines()
        return result.status, line

    monkeypatch.chdir(tmp_path)
    return run


@pytest.mark.parametrize("base", FAMILIES)
@pytest.mark.parametrize(
    ("code", "error"),
    [("{}['storm']", "KeyError: 'storm'"), ("json.loads('')", "JSONDecodeError"), ("raise SystemExit", "SystemExit")],
)
def test_an_exception(run, base, code, error):
    status, line = run(base, f"def {FAMILIES[base][1]}(self, *arguments): {code}")
    assert (status, line.startswith(f"Error: mine.py:3: {error}")) == (1, True)


EXITING = """import sys, numpy, sim
class Metric(sim.CustomMetric):
    def measure(self, snapshot): sys.exit()
class Model(sim.Model):
    def predict(self, inputs): return numpy.zeros((len(inputs), 1))
    def update(self, *arguments): sys.exit(0)
class Learner(sim.Learner):
    def create(self, sensor): return Model()
"""


@pytest.mark.parametrize(
    ("code", "settings", "status", "said"),
    [
        (EXITING, {"metrics": {"m": "mine.py:Metric"}}, 1, "mine.py:3: SystemExit"),
        (EXITING, {"sensors": {"learner": "mine.py:Learner"}}, 1, "mine.py:6: SystemExit: 0, at "),
        (f"{EXITING}sys.exit()", {"sensors": {"learner": "mine.py:Learner"}}, 2, "mine.py:9: SystemExit"),
    ],
    ids=["metric", "learner", "loading"],
)
@pytest.mark.parametrize("command", ["run", "test"])
def test_code_that_exits_is_no_pass(tmp_path, monkeypatch, command, code, settings, status, said):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(code)
    require = [{"metric": "sensors.running", "at_least": 1}]
    (tmp_path / "s.yaml").write_text(to_yaml(small(duration=2, require=require, **settings)))
    result = shoal(command, "s.yaml")
    assert (result.status, said in result.out + result.err) == (status, True)


def test_an_exit_that_cannot_be_placed_is_no_pass_either(monkeypatch):
    monkeypatch.setattr("sim.cli.verdicts.read_scenario", lambda *_: sys.exit())
    result = shoal("test", "gulf-threats")
    assert (result.status, "SystemExit" in result.err) == (1, True)


@pytest.mark.parametrize("base", FAMILIES)
def test_the_wrong_arguments(run, base):
    method = FAMILIES[base][1]
    assert run(base, f"def {method}(self): pass")[1].startswith(f"Error: mine.py:3: Mine.{method}() takes 1 positional")


@pytest.mark.parametrize("base", FAMILIES)
def test_a_missing_method(run, base):
    status, line = run(base, "pass", command="check")
    assert (status, f"Mine needs a method {FAMILIES[base][1]}()" in line) == (2, True)


@pytest.mark.parametrize("base", ["Topology", "Movement", "Tolerance", "Learner"])
@pytest.mark.parametrize("returned", ["None", "[1.5, 2]", "'text'"])
def test_a_wrong_result(run, base, returned):
    method = FAMILIES[base][1]
    assert run(base, f"def {method}(self, *arguments): return {returned}")[1].startswith(
        f"Error: mine.py:3: Mine.{method}()"
    )


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ("def schedule(self, timetable): timetable.stop(99, 0, 5)", "there is no node 99"),
        ("def schedule(self, timetable): timetable.stop('1', 0, 5)", "there is no node '1'"),
        ("def schedule(self, timetable): timetable.cut([-1], 0, 5)", "links go by the numbers"),
        ("label = lambda self: 1 / 0; schedule = lambda self, timetable: timetable.stop(0, 0, 5)", "ZeroDivisionError"),
        ("schedule = lambda *_: 0; v = pydantic.model_validator(mode='after')(lambda self: [][0])", "IndexError"),
    ],
)
def test_other_mistakes_of_a_fault(run, body, error):
    line = run("Fault", body, command="check")[1]
    assert (line.startswith("Error: mine.py:3: "), error in line) == (True, True)


@pytest.mark.parametrize("key", ["network.link.loss", "sensors.problem.kernel", "sensors.problem.loss"])
def test_a_family_that_takes_no_plugins_says_so(run, key):
    assert "cannot be added from outside. Choose from" in run("Fault", "pass", key, "check")[1]
