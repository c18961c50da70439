"""How a fleet is scored: error, constraint violation, model order and exchanges."""

import json
import math
from dataclasses import asdict
from typing import Any

import numpy as np

from models.arrays import Floats, Ints
from sim.clock import seconds
from sim.recording.record import FORMAT, Metric, Record
from sim.sensors.process import FleetProcess
from sim.sensors.rounds import COMPLETED, EXCHANGES, OVERFLOW, UPDATES, Tally
from sim.settings.warning import warn

_PROFILED_SENSORS = 200
_PROFILE_POINTS = 150
_ROWS_SHOWN = 200


class FleetProbe:
    """Records a fleet's metrics under `prefix`. Means are over the sensors that are running."""

    def __init__(self, fleet: FleetProcess, prefix: str = "sensors") -> None:
        self.fleet, self.plan, self.model, self.prefix = fleet, fleet.plan, fleet.model, prefix
        self._nodes = np.array(self.plan.nodes)
        named = zip(self.plan.stations.sites.names, self.plan.nodes, strict=True)
        self._diverged = {name: fleet.world.diverged[node] for name, node in named if node in fleet.world.diverged}
        self.score = "test_accuracy" if self.plan.stations.classifies else "test_mse"

    def totals(self) -> Tally:
        return Tally._make(values.copy() for values in self.fleet.tally)

    def measure(self, earlier: Tally, nodes: dict[str, Floats]) -> dict[str, float]:
        tally, up, updates = self.fleet.tally, self.fleet.up, self.model.updates()
        recent = Tally._make(map(np.subtract, tally, earlier))
        each = {self.score: self._scores(), "model_order": self.model.orders()}
        for name, values in each.items():
            if name not in nodes:
                nodes[name] = np.full(len(self.fleet.world.up), np.nan)
            nodes[name][self._nodes] = np.where(up, values, np.nan)
        metrics = {
            "updates": int(tally.counts[UPDATES] if updates is None else updates),
            "running": int(np.count_nonzero(up)),
            self.score: _mean(each[self.score][up]),
            "model_order_mean": _mean(each["model_order"][up]),
            "violation_max": _worst(tally),
            "violation_recent": _worst(recent),
            "exchange_success": _success(tally),
            "exchange_success_recent": _success(recent),
        }
        if self.plan.settings.on_divergence == "crash":
            metrics["diverged"] = sum(tick <= self.fleet.world.clock.now for tick in self._diverged.values())
        return {f"{self.prefix}.{name}": value for name, value in metrics.items()}

    def finish(self, record: Record) -> None:
        stations, problem, tally = self.plan.stations, self.plan.problem, self.fleet.tally
        record.metrics |= {f"{self.prefix}.{name}": metric for name, metric in self._metrics().items()}
        record.about[self.prefix] = {
            "count": len(self.plan.nodes),
            "learner": self.plan.settings.learner.kind_name,
            "inputs": stations.input_names,
            "outputs": stations.output_names,
            "classifies": stations.classifies,
            "units": stations.units,
            "held_out": stations.test is not stations.train,
            "score": f"{self.prefix}.{self.score}",
            "trivial_score": self._trivial_score(),
        }
        if self._diverged:
            record.about[self.prefix]["diverged"] = {name: seconds(tick) for name, tick in self._diverged.items()}
            warn(self._divergence_warning())
        nodes = self._nodes
        edges = {"node": nodes[problem.owner], "neighbour": nodes[problem.neighbour], "tolerance": problem.tolerance}
        violation = tally.excess / np.where(tally.samples, tally.samples, np.nan)
        record.add_table(f"{self.prefix}.edges", edges | {"violation": violation})
        shown = np.unique(np.linspace(0, len(nodes) - 1, _PROFILED_SENSORS).round().astype(np.int64))
        record.add_table(f"{self.prefix}.rows", *self._rows(shown))
        if self.plan.inputs == 1 and not stations.classifies:
            record.add_table(f"{self.prefix}.profiles", self._profiles(shown))
        record.files[f"{self.prefix}.models.json"] = self._models()

    def _divergence_warning(self) -> str:
        first = sorted(self._diverged, key=self._diverged.__getitem__)[:5]
        times = ", ".join(f"'{name}' at {seconds(self._diverged[name]):g} s" for name in first)
        return (
            f"{len(self._diverged):,} of {len(self._nodes):,} sensors diverged, and count as crashed from then on: "
            f"{times}{', ...' if len(self._diverged) > len(first) else '.'} Later scores leave them out."
        )

    def _truth(self, owners: Ints, inputs: Floats, targets: Floats) -> Floats:
        """Targets as they are now, where the data drift."""
        change, now = self.plan.stations.change, seconds(self.fleet.world.clock.now)
        return targets + change(owners, inputs, np.full(len(owners), now)) if change else targets

    def _scores(self) -> Floats:
        test = self.plan.test
        predictions = self.model.predict(test.owners, test.inputs)
        if not np.abs(predictions).max(initial=0) < OVERFLOW:
            wild = ~(np.abs(predictions) < OVERFLOW).all(axis=1)
            if (running := test.owners[wild & self.fleet.up[test.owners]]).size:
                raise self.fleet.diverged(*np.unique(running).tolist())
            predictions[wild] = np.nan
        if self.plan.stations.classifies:
            return test.means(test.targets[np.arange(len(predictions)), predictions.argmax(axis=1)])
        truth = self._truth(test.owners, self.plan.stations.test.inputs, test.targets)
        return test.means(np.square(predictions - truth).sum(axis=1))

    def _trivial_score(self) -> float:
        """The score of predicting the overall mean, or the commonest label, everywhere."""
        test, mean = self.plan.stations.test, self.plan.stations.train.targets.mean(axis=0)
        if self.plan.stations.classifies:
            return _mean(test.means(test.targets[:, mean.argmax()]))
        return _mean(test.means(np.square(self._truth(test.owners, test.inputs, test.targets) - mean).sum(axis=1)))

    def _predict(self, owners: Ints, inputs: Floats) -> Floats:
        scaling = self.plan.scaling
        return self.model.predict(owners, scaling.inputs(inputs)) + scaling.target_shift

    def _rows(self, sensors: Ints) -> list[dict[str, Any]]:
        """Some of each sensor's rows, with the first input and its final prediction. Labels go by their index."""
        stations, parts = self.plan.stations, []
        splits = {"train": stations.train} | ({} if stations.test is stations.train else {"test": stations.test})
        for split, rows in splits.items():
            every = [np.arange(rows.first[sensor], rows.first[sensor + 1]) for sensor in sensors]
            chosen = np.concatenate([own[:: len(own) // _ROWS_SHOWN + 1] for own in every])
            if not len(chosen):
                continue
            owners, inputs = rows.owners[chosen], rows.inputs[chosen]
            targets, predictions = (self._truth(owners, inputs, rows.targets[chosen]), self._predict(owners, inputs))
            if stations.classifies:
                targets, predictions = targets.argmax(axis=1)[:, None], predictions.argmax(axis=1)[:, None]
            table = self._by_output(owners, inputs, target=targets, prediction=predictions)
            parts.append(table | {"split": np.full(len(table["node"]), split)})
        return parts

    def _profiles(self, sensors: Ints) -> dict[str, Any]:
        seen = np.r_[self.plan.stations.train.inputs[:, 0], self.plan.stations.test.inputs[:, 0]]
        # Half the points are even, and half follow the data, where the function has its detail.
        shares = np.linspace(0, 1, _PROFILE_POINTS // 2)
        grid = np.unique(np.r_[np.quantile(seen, shares), seen.min() + shares * np.ptp(seen)])
        owners, inputs = np.repeat(sensors, len(grid)), np.tile(grid, len(sensors))[:, None]
        return self._by_output(owners, inputs, prediction=self._predict(owners, inputs))

    def _by_output(self, owners: Ints, inputs: Floats, **values: Floats) -> dict[str, Any]:
        outputs = values["prediction"].shape[1]
        keys = {
            "node": np.repeat(self._nodes[owners], outputs),
            "output": np.tile(np.arange(outputs), len(owners)),
            "input": np.repeat(inputs[:, 0], outputs),
        }
        return keys | {name: column.ravel().astype(float) for name, column in values.items()}

    def _models(self) -> bytes:
        stations = self.plan.stations
        saved = {
            "format": FORMAT,
            "learner": self.plan.settings.learner.kind_name,
            "inputs": stations.input_names,
            "outputs": stations.output_names,
            "classifies": stations.classifies,
            "kernel": asdict(self.plan.problem.kernel),
            "form": self.model.saved_form(),
            "scaling": asdict(self.plan.scaling),
            "sensors": {name: self.model.state(sensor, saved=True) for sensor, name in enumerate(stations.sites.names)},
        }
        return json.dumps(saved, default=np.ndarray.tolist).encode()

    def _metrics(self) -> dict[str, Metric]:
        stations = self.plan.stations
        units = {stations.units.get(name, "") for name in stations.output_names}
        unit = units.pop() if len(units) == 1 and not stations.classifies else ""
        squared = unit and (f"{unit}²" if unit.isalpha() else f"({unit})²")
        gap = squared if self.plan.problem.squared_proximity else unit
        rows = "its test rows" if stations.test is not stations.train else "its own rows (fit, not held-out error)"
        score = Metric("Mean squared error", squared, f"Each sensor's, on {rows}, averaged.", "lower", "error")
        if stations.classifies:
            score = Metric("Sensors' accuracy", "share", f"Each sensor's, on {rows}, averaged.", "higher", "error")
        worst = "The worst edge's mean of h − γ over {}. At or below 0, every constraint holds."
        answered = "The share of queries whose reply came in time, over {}."
        diverged = Metric(
            "Sensors diverged", "sensors", "Those stopped for good because their models diverged.", "lower"
        )
        return ({"diverged": diverged} if self.plan.settings.on_divergence == "crash" else {}) | {
            self.score: score,
            "updates": Metric("Updates", "samples", "Samples learned from, over all sensors."),
            "running": Metric("Sensors running", "sensors"),
            "model_order_mean": Metric("Model order", "elements", "A model's size, averaged over sensors.", "lower"),
            "violation_max": Metric("Violation, whole run", gap, worst.format("the run"), "lower", "violation"),
            "violation_recent": Metric(
                "Violation, recent", gap, worst.format("the recent window"), "lower", "violation"
            ),
            "exchange_success": Metric("Exchanges completed", "share", answered.format("the run"), "higher"),
            "exchange_success_recent": Metric(
                "Exchanges completed, recent", "share", answered.format("the recent window"), "higher"
            ),
        }


def _mean(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.sum() / len(known)) if len(known) else math.nan


def _worst(tally: Tally) -> float:
    seen = tally.samples > 0
    return float((tally.excess[seen] / tally.samples[seen]).max()) if seen.any() else math.nan


def _success(tally: Tally) -> float:
    return float(tally.counts[COMPLETED] / tally.counts[EXCHANGES]) if tally.counts[EXCHANGES] else math.nan
