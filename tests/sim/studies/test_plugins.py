"""A study never takes a stored run for that of a plug-in that has changed."""

import importlib
import sys
from types import ModuleType

import pytest

import sim
from sim.running.plugin_code import PluginCode
from sim.running.provenance import fingerprint
from tests.coalitions import coalition
from tests.running import plan, small

CELL = """
import dataclasses, enum, functools, logging, re, threading, typing
import numpy as np
import sim

LEVEL = 0.5
TABLE = {"weights": np.array([1.0, 2.0]), "names": {"a", "b"}, "pattern": re.compile("x+"), "log": logging.getLogger()}
UNUSED = 1

class Mode(enum.Enum):
    ON = 10

class Pair(typing.NamedTuple):
    left: int = 20

@dataclasses.dataclass(slots=True)
class Shift:
    by: float = 30

def scaled(factor):
    return lambda value, extra=40: factor * value + extra

scale = functools.partial(scaled(50), extra=60)

@functools.cache
def offset():
    return 70

class Base(sim.Model):
    @property
    def bias(self):
        return 80

    def update(self, sample, replies):
        pass

class FlatModel(Base):
    def predict(self, inputs):
        others = [Mode.ON.value, Pair().left, Shift().by, scale(1), offset(), self.bias, TABLE["weights"][0]]
        return np.full((len(inputs), 1), LEVEL + 0 * sum(each for each in others))

class Flat(sim.Learner):
    step: float = 0.1
    _secret: float = 90

    def create(self, sensor):
        return FlatModel()
"""


@pytest.fixture
def notebook(monkeypatch):
    """Runs a cell in a new `__main__` that has no file, and returns that module."""

    def run(cell):
        monkeypatch.setitem(sys.modules, "__main__", main := ModuleType("__main__"))
        exec(cell, vars(main))
        return main

    return run


def code_of(main):
    return PluginCode((main.Flat,))


def study(learner, out):
    scenario = small(duration=3, sensors={"learner": learner}, sweep={})
    return sim.run_study(scenario, out=out, report=False).runs["sensors.test_mse"].item()


def alone(learner):
    return sim.run(small(duration=3, sensors={"learner": learner})).values["sensors.test_mse"]


@pytest.mark.parametrize("old", ["0.5", "2.0", '"b"', "x+", "10", "20", "30", "40", "50", "60", "70", "80", "90"])
def test_an_edit_to_anything_that_a_learner_uses_changes_its_digest(notebook, old):
    before = code_of(notebook(CELL))
    assert code_of(notebook(CELL.replace(old, old + ("'1'" if old == '"b"' else "1")))).digest != before.digest
    assert before.doubts == []


def test_other_edits_and_a_run_do_not(notebook):
    before = code_of(main := notebook(CELL)).digest
    alone(main.Flat())
    assert code_of(main).digest == code_of(notebook("\n\n" + CELL.replace("UNUSED = 1", "UNUSED = 2"))).digest == before


@pytest.mark.parametrize(
    "given", [lambda main: main.Flat(), pytest.param(lambda main: "__main__:Flat", marks=pytest.mark.slow)]
)
def test_a_study_runs_again_only_after_an_edit(notebook, tmp_path, given):
    first = study(given(notebook(CELL)), tmp_path / "o")
    stored = next(tmp_path.glob("o/runs/*/summary.json")).stat().st_mtime_ns
    main = notebook(CELL)
    assert study(given(main), tmp_path / "o") == first
    assert next(tmp_path.glob("o/runs/*/summary.json")).stat().st_mtime_ns == stored
    main.LEVEL = 3.0
    assert study(given(main), tmp_path / "o") == alone(given(main)) != first


def test_an_object_that_inherits_a_built_in_kind_is_not_taken_for_it(notebook, tmp_path):
    main = notebook(
        CELL.replace("class Flat(sim.Learner):", "class Flat(sim.Learner):\n    kind: typing.ClassVar[str] = 'local'")
    )
    assert study(main.Flat(), tmp_path / "o") == alone(main.Flat()) != alone("local")


@pytest.mark.slow
def test_objects_can_be_a_studys_values(notebook, tmp_path):
    learners = [notebook(CELL).Flat(step=0.2), "local"]
    runs = sim.run_study(
        small(duration=3, sweep={"vary": {"sensors.learner": learners}}), out=tmp_path, report=False
    ).runs
    assert runs["sensors.learner"].tolist() == ["Flat {step: 0.2}", "local"]


def test_an_object_that_a_run_could_not_make_again_is_refused(notebook, tmp_path):
    outdated, altered = notebook(CELL).Flat(), notebook(CELL).Flat()
    altered._secret = 1
    for learner, message in [(outdated, "top level"), (altered, "private attributes")]:
        with pytest.raises(sim.InputError, match=message):
            study(learner, tmp_path / "o")


@pytest.mark.slow
@pytest.mark.parametrize("edit", [("logging.getLogger()", "threading.Lock()"), ("return 70", "return eval('70')")])
def test_what_cannot_be_compared_runs_again_and_says_so(notebook, tmp_path, caplog, edit):
    notebook(CELL.replace(*edit))
    for _ in range(2):
        study("__main__:Flat", tmp_path / "o")
    assert "cannot tell whether Flat has changed" in caplog.text and (tmp_path / "o.1/runs.csv").exists()


@pytest.mark.slow
def test_a_learner_that_reads_for_itself_is_named_when_its_runs_are_kept(notebook, tmp_path, caplog):
    notebook(CELL.replace("return 70", "import os; return len(os.getenv('LEVEL', ''))"))
    study("__main__:Flat", tmp_path / "o")
    assert not caplog.text
    study("__main__:Flat", tmp_path / "o")
    assert "Flat seems to read files or the environment" in caplog.text


@pytest.mark.parametrize("use", ["helpers.first.level()", "level()", "lazily()"])
def test_a_helper_of_a_helper_counts_as_it_is_on_disk_and_as_it_is_loaded(notebook, tmp_path, monkeypatch, use):
    (tmp_path / "helpers").mkdir()
    (tmp_path / "helpers/first.py").write_text("def level():\n    from . import second\n    return second.LEVEL")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    head = {"helpers.first.level()": "import helpers.first", "level()": "from helpers.first import level"}
    lazily = "def lazily():\n    from helpers.first import level\n    return level()"
    cell, digests = head.get(use, lazily) + CELL.replace("return 70", f"return {use}"), []
    for level, restart in [(1, True), (1, False), (2, False), (2, True)]:
        (tmp_path / "helpers/second.py").write_text(f"LEVEL = {level}")
        for name in ("helpers", "helpers.first", "helpers.second") if restart else ():
            sys.modules.pop(name, None)
        importlib.invalidate_caches()
        digests.append(code_of(notebook(cell)).digest)
    assert digests[0] == digests[1] and len(set(digests)) == 3


@pytest.mark.slow
def test_faults_and_classifiers_count_too(notebook):
    cell = """
import sim, sklearn.naive_bayes
class Nap(sim.Fault):
    def schedule(self, timetable):
        return 10
class Bayes(sklearn.naive_bayes.GaussianNB):
    floor = 20
"""
    scenario = coalition() | {"faults": [{"kind": "__main__:Nap", "at": 1}]}
    digests = set()
    for text in (cell, cell, cell.replace("10", "11"), cell.replace("20", "21")):
        notebook(text)
        digests.add(fingerprint(plan(scenario, {"coalition.parties.0.model": "__main__:Bayes"}).scenario))
    assert len(digests) == 3
