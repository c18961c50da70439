import sys

import numpy as np
import pytest

import sim
from tests.manual import titled
from tests.running import record, shoal, small

NUDGE = titled("extending.md", "nudge.py")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The tutorial's two files, in the working folder."""
    (tmp_path / "nudge.py").write_text(NUDGE)
    (tmp_path / "nudge.yaml").write_text(titled("extending.md", "nudge.yaml"))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs source as the package that the page's entry point names."""

    def install(source):
        site = tmp_path / "site"
        for name in ("my_package", "my_package-1.0.dist-info"):
            (site / name).mkdir(parents=True)
        (site / "my_package/nudge.py").write_text(source)
        (site / "my_package-1.0.dist-info/METADATA").write_text("Name: my-package\nVersion: 1.0\n")
        points = titled("extending.md", "pyproject.toml").replace("project.entry-points.", "").replace('"', "")
        (site / "my_package-1.0.dist-info/entry_points.txt").write_text(points)
        monkeypatch.syspath_prepend(site)

    yield install
    for name in ("my_package", "my_package.nudge"):
        sys.modules.pop(name, None)


def test_a_file_is_found_beside_its_scenario_from_any_folder(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    assert record(folder / "nudge.yaml", {"duration": 5}).about["sensors"]["learner"] == "Nudge"


@pytest.mark.parametrize("kind", ["nudge", "my_package.nudge:Nudge"])
def test_an_installed_learner_is_found_and_written_back_by_its_name(install, kind):
    install(NUDGE)
    result = record(small(duration=5), {"sensors.learner": kind})
    assert result.summary["sensors.updates"] == 30
    assert f"kind: {kind}\n" in result.files["scenario.yaml"].decode()


@pytest.mark.parametrize("installed", [False, True])
@pytest.mark.parametrize(
    ("right", "wrong", "status", "message"),
    [
        ("import numpy as np", "import nunpy as np", 2, "ModuleNotFoundError: No module named 'nunpy'"),
        ("def order(self):", "def order(self)", 2, "SyntaxError"),
        ("if replies:", "if replies[99]:", 1, "KeyError: 99, at 0.5 s"),
        ("return sample.x ", "self.sensor.send(0, 'text') ", 1, "TypeError: a payload holds numbers"),
        ("def predict(self, inputs):", "def predict(self, inputs):\n        return [[1, 2]]", 1, "NudgeModel.predict"),
        ("def order(self):", "def order(self):\n        return 'big'", 1, "NudgeModel.order() must give numbers"),
        ("def order(self):", "def answer(*_):\n        return 'no'", 1, "NudgeModel.answer() must give numbers"),
        ("def order(self):", "def answer(*_):\n        return [1, 2]", 1, "NudgeModel.answer() gave 2 numbers"),
        ("def create(self, sensor):", "def create(self, sensor):\n        return None", 1, "Nudge.create() must"),
    ],
)
def test_a_mistake_is_reported_by_file_and_line(folder, install, installed, right, wrong, status, message):
    source, line = NUDGE.replace(right, wrong), NUDGE[: NUDGE.index(right)].count("\n") + 1
    install(source) if installed else (folder / "nudge.py").write_text(source)
    result = shoal("run", "nudge.yaml", *["--set", "sensors.learner=nudge"] * installed)
    assert result.status == status
    assert f"nudge.py:{line}: {message}" in " ".join(result.err.split())


class Mean(sim.Model):
    """Sound, and the base of the unsound."""

    def __init__(self, sensor):
        self.sensor, self.slopes = sensor, np.zeros(sensor.inputs + 1)

    def predict(self, inputs):
        return inputs @ self.slopes[1:] + self.slopes[0]

    def query(self, sample):
        return sample.x

    def update(self, sample, replies):
        self.slopes += 0.2 * (sample.y - self.predict(sample.x[None])) * np.r_[1, sample.x]


class Idle(Mean):
    def update(self, sample, replies):
        pass


class Unseeded(Mean):
    def update(self, sample, replies):
        super().update(sample._replace(y=sample.y + np.random.default_rng().normal(0, 0.01)), replies)


class Observed(Mean):
    def order(self):
        self.slopes *= 0.999


class Batched(Mean):
    def predict(self, inputs):
        return super().predict(inputs) + (len(inputs) == 20)


class Trusting(Mean):
    def update(self, sample, replies):
        super().update(sample, [replies[neighbour] for neighbour in self.sensor.neighbours])


class Sociable(Mean):
    def update(self, sample, replies):
        super().update(sample, len(replies) / len(self.sensor.neighbours))


class Unadoptable(Mean):
    def adopt(self, state):
        self.slopes = state["slopes"]


class Telepathic(Mean):
    shared = np.zeros(3)

    def __init__(self, sensor):
        self.sensor, self.slopes = sensor, self.shared
        self.shared[:] = 0


@pytest.mark.parametrize(
    ("model", "check"),
    [
        (Idle, "learns"),
        (Unseeded, "repeats"),
        (Observed, "is unchanged by being measured"),
        (Batched, "predicts each row by itself"),
        (Trusting, "survives lost packets"),
        (Unadoptable, "survives crashes"),
        (Sociable, "survives having no neighbour"),
        (Telepathic, "knows only what"),
    ],
)
@pytest.mark.slow
def test_each_check_catches_its_fault(model, check):
    class Faulty(sim.Learner):
        def create(self, sensor):
            return model(sensor)

    with pytest.raises(sim.RunError, match=f"failed the check '{check}"):
        sim.check_learner(Faulty)


def test_a_lazy_answer_sees_the_time_at_which_its_query_arrived():
    heard = []

    class Clock(Mean):
        def answer(self, neighbour, query):
            return self.sensor.time

        def update(self, sample, replies):
            heard.extend(reply[0] - self.sensor.round for reply in replies.values())

    class Clocks(sim.Learner):
        def create(self, sensor):
            return Clock(sensor)

    record(small(duration=3), {"sensors.learner": Clocks(), "network.link.latency": 0.125})
    assert set(heard) == {0.125}
