"""What a fleet has learned at the end: its models, and their predictions for the report."""

import json
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from models.arrays import Floats, Ints
from sim.data.stations import Stations
from sim.recording.record import FORMAT, Record
from sim.sensors.checked import CheckedModel
from sim.sensors.plan import FleetPlan
from sim.sensors.scoring import truth

_PROFILED_SENSORS = 200
_PROFILE_POINTS = 150
_ROWS_SHOWN = 200


@dataclass(frozen=True)
class FinalModels:
    """A fleet's models at `now` seconds."""

    plan: FleetPlan
    model: CheckedModel
    now: float

    def add_to(self, record: Record, prefix: str) -> None:
        """Add the tables and the file."""
        shown = np.unique(np.linspace(0, len(self.plan.nodes) - 1, _PROFILED_SENSORS).round().astype(np.int64))
        record.add_table(f"{prefix}.rows", *self._rows(shown))
        if self.plan.inputs == 1 and not self.plan.stations.classifies:
            record.add_table(f"{prefix}.profiles", self._profiles(shown))
        saved = self._saved()
        record.files.defer(f"{prefix}.models.json", lambda: _as_json(saved))

    def _predict(self, owners: Ints, inputs: Floats) -> Floats:
        scaling = self.plan.scaling
        return self.model.predict(owners, scaling.inputs(inputs)) + scaling.target_shift

    def _rows(self, sensors: Ints) -> list[dict[str, Any]]:
        """Some of each sensor's rows, with the first input and its final prediction. Labels go by their index."""
        stations = self.plan.stations
        scored = (
            self._shared_rows(sensors, stations.pool) if stations.pool else self._own_rows(sensors, stations.held_out)
        )
        splits = {"train": self._own_rows(sensors, False), "test": scored} if stations.held_out else {"train": scored}
        return [rows | {"split": np.full(len(rows["node"]), split)} for split, rows in splits.items() if rows]

    def _own_rows(self, sensors: Ints, test: bool) -> dict[str, Any]:
        stations = self.plan.stations
        rows = stations.test if test else stations.train
        every = [np.arange(rows.first[sensor], rows.first[sensor + 1]) for sensor in sensors]
        if not len(chosen := np.concatenate([own[:: len(own) // _ROWS_SHOWN + 1] for own in every])):
            return {}
        owners, inputs = rows.owners[chosen], rows.inputs[chosen]
        targets = truth(stations, owners, inputs, rows.targets[chosen], self.now)
        return self._beside(owners, inputs, targets, self._predict(owners, inputs))

    def _shared_rows(self, sensors: Ints, pool: Stations) -> dict[str, Any]:
        rows, scaling = pool.test, self.plan.scaling
        # At random, since a stride could fall in step with the order of the labels.
        chosen = np.sort(np.random.default_rng(0).permutation(len(rows.weights))[:_ROWS_SHOWN])
        inputs = rows.inputs[chosen]
        targets = truth(pool, rows.owners[chosen], inputs, rows.targets[chosen], self.now)
        predictions = [self.model.predict_shared(one, scaling.inputs(inputs))[0] for one in sensors[:, None]]
        inputs, targets = (np.tile(values, (len(sensors), 1)) for values in (inputs[:, :1], targets))
        return self._beside(sensors.repeat(len(chosen)), inputs, targets, np.vstack(predictions) + scaling.target_shift)

    def _beside(self, owners: Ints, inputs: Floats, targets: Floats, predictions: Floats) -> dict[str, Any]:
        if self.plan.stations.classifies:
            targets, predictions = targets.argmax(axis=1)[:, None], predictions.argmax(axis=1)[:, None]
        return self._by_output(owners, inputs, target=targets, prediction=predictions)

    def _profiles(self, sensors: Ints) -> dict[str, Any]:
        stations = self.plan.stations
        seen = np.r_[stations.train.inputs[:, 0], (stations.pool or stations).test.inputs[:, 0]]
        # Half the points are even, and half follow the data, where the function has its detail.
        shares = np.linspace(0, 1, _PROFILE_POINTS // 2)
        grid = np.unique(np.r_[np.quantile(seen, shares), seen.min() + shares * np.ptp(seen)])
        owners, inputs = np.repeat(sensors, len(grid)), np.tile(grid, len(sensors))[:, None]
        return self._by_output(owners, inputs, prediction=self._predict(owners, inputs))

    def _by_output(self, owners: Ints, inputs: Floats, **values: Floats) -> dict[str, Any]:
        outputs = values["prediction"].shape[1]
        keys = {
            "node": np.repeat(np.array(self.plan.nodes)[owners], outputs),
            "output": np.tile(np.arange(outputs), len(owners)),
            "input": np.repeat(inputs[:, 0], outputs),
        }
        return keys | {name: column.ravel().astype(float) for name, column in values.items()}

    def _saved(self) -> dict[str, Any]:
        stations = self.plan.stations
        return {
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


def _as_json(saved: dict[str, Any]) -> bytes:
    """A sensor at a time, since the encoder holds a string for each number until it is done."""

    def encoded(value: object) -> bytes:
        return json.dumps(value, default=np.ndarray.tolist).encode()

    head = encoded(saved | {"sensors": {}}).removesuffix(b"}}")
    sensors = (
        b", " * (n > 0) + encoded({name: state})[1:-1] for n, (name, state) in enumerate(saved["sensors"].items())
    )
    return b"".join([head, *sensors, b"}}"])
