"""Checks that any learner should pass, for its author to run."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from sim.custom_metrics.settings import SECTION, CustomMetric
from sim.custom_metrics.snapshot import Snapshot
from sim.recording.record import Record
from sim.running.plan import plan_document
from sim.running.scenario import open_document
from sim.running.simulation import simulate
from sim.running.stopping import stoppable
from sim.sensors.learner import Learner
from sim.settings.debugging import raising_causes
from sim.settings.errors import RunError
from sim.settings.kinds import is_built_in
from sim.settings.warning import collected_warnings

_SENSORS, _ROWS, _ROUNDS = 5, 40, 80
_NAMES = [f"s{number}" for number in range(_SENSORS)]
_CRASH = {"kind": "crash", "state": "lost", "fetch_model": True}
_HARDSHIPS: dict[str, dict[str, Any]] = {
    "survives lost packets": {"network.link.loss": 0.4},
    "survives late and reordered packets": {
        "network.link": {"latency": 0.6, "jitter": 0.5},
        "sensors.clocks": "out_of_step",
    },
    "survives crashes and fetched models": {
        "faults": [_CRASH | {"node": name, "at": 10 * k + 0.2, "until": 10 * k + 15} for k, name in enumerate(_NAMES)]
    },
    "survives having no neighbour": {"network.topology": {"kind": "edges", "links": [_NAMES[:2]]}},
    "survives one-way links": {
        "network.links": [{"from": a, "to": b, "one_way": True} for a, b in pairwise(_NAMES[:3])]
    },
    "survives starting with no rows": {"data.order": "time", "data.time": "t"},
}
# Crashes strike in mid-computation, and while timers run.
_SLOW = {
    "sensors.compute_time": 0.3,
    "sensors.compute_jitter": 2,
    "faults": [
        {"kind": "crash", "node": name, "at": 10 * k + 5.4, "until": 10 * k + 12, "state": ("kept", "lost")[k % 2]}
        for k, name in enumerate(_NAMES)
    ],
}


@stoppable()
def check_learner(
    learner: Learner | type[Learner] | str | Mapping[str, Any], *, labels: bool = False, debug: bool = False
) -> list[str]:
    """Run a learner on small scenarios, and return the names of the checks that it passed.

    `learner` is a class, an instance, or what a scenario's `sensors.learner` holds, such as "mine.py:Mine". The data
    have two inputs in 0 to 1 and one target or, with `labels`, three labels. The first check that fails raises
    `RunError`, which names it and the likely cause. `debug` is as for `sim.run`.

    Five sensors must learn, repeat themselves, be unchanged by being measured, and predict each row by itself. They
    must survive lost, late and reordered packets, crashes and fetched models, having no neighbour, one-way links,
    starting with no rows, and slow computing. Each may know only what it sensed or was sent, and a `FleetModel` must
    forget what a crash loses.
    """
    # The scenarios are awkward on purpose, and their warnings would say nothing of the learner.
    with raising_causes(debug), tempfile.TemporaryDirectory() as folder, collected_warnings(muted=True):
        trial = _Trial(learner() if isinstance(learner, type) else learner, labels, Path(folder))
        with trial.check("learns"):
            plain = trial.run({})
            first, *_, last = plain.series[plain.about["sensors"]["score"]][1]
            _require(last > first if labels else last < first, f"its score went from {first:.3g} to {last:.3g}")
        with trial.check("repeats"):
            cause = "a second run differed. Draw from sensor.random, and keep state in the model alone"
            _require(_same(plain, trial.run({})), cause)
        with trial.check("is unchanged by being measured"):
            cause = "measuring less often changed the result. Only update(), receive() and the like may change a model"
            _require(_same(plain, trial.run({"record.every": _ROUNDS})), cause)
        with trial.check("predicts each row by itself"):
            cause = "a row's prediction changed with the other rows given to predict()"
            _require(_same(plain, trial.run({"data.test": trial.table("fewer", rows=_ROWS // 2)}), "test"), cause)
        for name, overrides in _HARDSHIPS.items():
            with trial.check(name):
                trial.run(overrides)
        settings = trial.learner()
        if not is_built_in(type(settings)) or "compute_time" in settings._heeds:
            with trial.check("survives slow computing"):
                cause = (
                    "measuring less often changed the result. predict() may not set a timer, compute or draw a batch"
                )
                _require(_same(trial.run(_SLOW), trial.run(_SLOW | {"record.every": _ROUNDS})), cause)
        with trial.check("knows only what it sensed or was sent"):
            cut, stuck = {"network.link.loss": 1}, {"faults": [{"kind": "stuck", "nodes": _NAMES[1:], "at": 0}]}
            cause = "with every packet lost, other sensors' readings still changed its model. Models may share no state"
            _require(_same(trial.run(cut), trial.run(cut | stuck), only_node=0), cause)
            slow, late = {"network.link.latency": 20}, {"faults": [stuck["faults"][0] | {"at": _ROUNDS - 15}]}
            cause = "other sensors' readings changed its model before any packet could. Use only what the packets hold"
            _require(_same(trial.run(slow), trial.run(slow | late), only_node=0), cause)
        if type(settings).create_fleet_model is not Learner.create_fleet_model:
            with trial.check("forgets what a crash loses"):
                wiped = [{"kind": "crash", "node": "sensors", "at": 40, "until": 45, "state": "lost"}]
                misled = [*wiped, {"kind": "stuck", "node": "sensors", "until": 40}]
                cause = (
                    "readings from before all sensors lost their state still changed the models. Clear all in reset()"
                )
                _require(_same(trial.run({"faults": wiped}), trial.run({"faults": misled})), cause)
    return trial.passed


class _Scores(CustomMetric):
    """One number that changes with a sensor's outputs on the first test rows. Results hold only the winning label."""

    final: ClassVar[bool] = True
    sensor: int

    def measure(self, snapshot: Snapshot) -> float:
        scores = snapshot.predict(snapshot.test.inputs, [self.sensor])[0, : _ROWS // 2]
        return float((scores * np.random.default_rng(0).random(scores.shape)).mean())


class _Trial:
    """Five sensors in a ring, with related functions."""

    def __init__(self, learner: object, labels: bool, folder: Path) -> None:
        self.labels, self.folder = labels, folder
        self.passed: list[str] = []
        data = {"station": "name", "inputs": ["u", "v"], "label" if labels else "target": "y"}
        self.scenario = {
            "duration": _ROUNDS,
            "data": data | {"source": self.table("rows", _ROWS), "test": self.table("test", _ROWS)},
            "network": {"topology": {"kind": "networkx", "generator": "cycle_graph"}, "link": {"latency": 0.01}},
            "sensors": {"learner": learner},
            "metrics": {name: _Scores(sensor=number) for number, name in enumerate(_NAMES)},
        }

    def table(self, name: str, rows: int) -> str:
        """Write the first rows of each sensor, and return the file's path."""
        u, v = np.random.default_rng(0).random((2, _SENSORS, _ROWS))[:, :, :rows].reshape(2, -1)
        sensor = np.repeat(np.arange(_SENSORS), rows)
        y = np.sin(3 * u + sensor / 10) - 2 * v
        target = np.array(["a", "b", "c"])[np.digitize(y, [-0.7, 0])] if self.labels else y
        path = self.folder / f"{name}.csv"
        times = sensor + 2 * np.tile(np.arange(rows), _SENSORS)
        pd.DataFrame({"name": np.array(_NAMES)[sensor], "t": times, "u": u, "v": v, "y": target}).to_csv(
            path, index=False
        )
        return str(path)

    def run(self, overrides: Mapping[str, Any]) -> Record:
        return simulate(plan_document(open_document(self.scenario, overrides)))

    def learner(self) -> Learner:
        """The learner's settings."""
        sensors = plan_document(open_document(self.scenario, {})).scenario.sensors
        assert sensors is not None
        return sensors.learner

    @contextmanager
    def check(self, name: str) -> Iterator[None]:
        try:
            yield
        except RunError as error:
            raise RunError(f"The learner failed the check '{name}': {error}") from error
        self.passed.append(name)


def _require(holds: bool, cause: str) -> None:
    if not holds:
        raise RunError(f"{cause}.")


def _same(first: Record, second: Record, split: str = "train", only_node: int | None = None) -> bool:
    """Whether the final models agree on the rows that both runs have."""
    left, right = (record.tables["sensors.rows"] for record in (first, second))
    both = left.merge(right, on=["split", "node", "input"])
    both = both[(both["split"] == split) & (both["node"] == only_node if only_node is not None else True)]
    names = [f"{SECTION}.{name}" for name in (_NAMES if only_node is None else [_NAMES[only_node]])]
    one, other = (
        [*both[column], *(record.summary[name] for name in names)]
        for column, record in (("prediction_x", first), ("prediction_y", second))
    )
    return bool(np.allclose(one, other, rtol=1e-9, atol=1e-9))
