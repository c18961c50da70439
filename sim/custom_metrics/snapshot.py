"""What a user's metric may see of a fleet. It gets copies and read-only views, so it cannot change the run."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from models.arrays import Bools, Floats, Ints
from models.kernel.problem import Rows
from sim.clock import seconds
from sim.data.stations import Stations
from sim.sensors.scoring import in_batches, truth

if TYPE_CHECKING:
    from sim.sensors.process import FleetProcess


class Snapshot:
    """The sensors at one measurement, by index. Inputs, targets and predictions are in the data's own units.

    `time` is in seconds. `names` are the sensors', and `inputs` and `outputs` those of the columns or labels. `running`
    says which sensors run. It holds copies, so a metric cannot change the run.
    """

    def __init__(self, fleet: "FleetProcess") -> None:
        self._plan, self._model, self._stations = fleet.plan, fleet.model, fleet.plan.stations
        self.time, self.names = seconds(fleet.world.clock.now), tuple(self._stations.sites.names)
        self.inputs, self.outputs = tuple(self._stations.input_names), tuple(self._stations.output_names)
        self.running: Bools = fleet.up.copy()

    @cached_property
    def edges(self) -> Ints:
        """Each row has a sensor and one of its neighbours."""
        return np.column_stack([self._plan.problem.owner, self._plan.problem.neighbour])

    @cached_property
    def train(self) -> Rows:
        """The training rows: `inputs`, `targets` (one-hot for labels), `weights` and `owners`."""
        return self._as_now(self._stations, self._stations.train)

    @cached_property
    def test(self) -> Rows:
        """The rows that are scored on, likewise."""
        scored = self._stations.pool or self._stations
        return self._as_now(scored, scored.test)

    def predict(self, inputs: ArrayLike, sensors: ArrayLike | None = None) -> Floats:
        """The predictions of `sensors`, by default those that run, for all these rows: by sensor, row and output."""
        rows, chosen = np.array(inputs, dtype=float), np.flatnonzero(self.running) if sensors is None else sensors
        if rows.ndim != 2 or rows.shape[1] != len(self.inputs):
            raise ValueError(f"predict() takes rows of {len(self.inputs)} inputs, and got the shape {rows.shape}")
        indices = np.arange(len(self.names))[np.ravel(chosen) if np.size(chosen) else []]
        values, scaling = np.zeros((len(indices), len(rows), len(self.outputs))), self._plan.scaling
        for own, part, predicted in in_batches(self._model, indices, scaling.inputs(rows)):
            values[own, part] = predicted + scaling.target_shift
        return values

    def state(self, sensor: int) -> dict[str, Floats]:
        """A copy of the arrays that would be saved of a sensor's model."""
        return self._model.state(range(len(self.names))[sensor], saved=True)

    def _as_now(self, stations: Stations, rows: Rows) -> Rows:
        targets = truth(stations, rows.owners, rows.inputs, rows.targets, self.time)
        return Rows(rows.first, rows.inputs, targets, rows.weights).read_only()
