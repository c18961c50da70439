"""Gradient tracking, as DIGing."""

from typing import ClassVar

import numpy as np

from models.arrays import Ints
from models.kernel.problem import Problem
from models.parametric import mixing
from models.parametric.packing import Records
from sim.learners.algorithm import NeighbourAlgorithm
from sim.learners.algorithm_model import AlgorithmModel
from sim.sensors.fleet import Fleet
from sim.sensors.fleet_model import FleetModel


class GradientTracking(NeighbourAlgorithm):
    """Each sensor steps along its estimate of the whole fleet's gradient, which it averages too.

    This is DIGing, after Nedić et al. 2017. Local steps mix with nobody.
    """

    kind: ClassVar[str] = "gradient_tracking"
    _copies: ClassVar[tuple[int, int]] = (10, 0)
    _vectors_sent: ClassVar[int] = 2
    _step_share: ClassVar[float] = 0.25  # it is stable only for shorter steps than DSGD

    def create_fleet_model(self, fleet: Fleet) -> FleetModel:
        return TrackingModels(fleet, self)

    def _row_format(self, problem: Problem, inputs: int, outputs: int) -> Records:
        return _in_pairs(super()._row_format(problem, inputs, outputs))


class TrackingModels(AlgorithmModel):
    """x ← W x − η y, and y ← W y + the change in the gradient. In a local step, W is the identity."""

    def __init__(self, fleet: Fleet, settings: GradientTracking) -> None:
        super().__init__(fleet, settings)
        self._trackers, self._gradients = self.zeros(), self.zeros()
        self._owed = np.zeros(fleet.count)  # the η of a step that waits for the mixing, or else for the next step

    def step(self, sensors: Ints) -> None:
        if (owing := sensors[self._owed[sensors] > 0]).size:
            mixing.add_rows(self.parameters, owing, -self._owed[owing], self._trackers[owing])
        gradients = self.gradients(sensors)
        with np.errstate(over="ignore", invalid="ignore"):
            self._trackers[sensors] += gradients - self._gradients[sensors]
        self._gradients[sensors], self._owed[sensors] = gradients, self.step_sizes(sensors).ravel()

    def send(self, sensors: Ints) -> None:
        pairs = self.fleet.as_sent(sensors, np.hstack([self._vectors(sensors), self._trackers[sensors]]))
        records = self._packing.pack(pairs.reshape(2 * len(sensors), -1))
        self.fleet.share(sensors, _in_pairs(records), packed=True, only_out=True)

    def mix(self, sensors: Ints) -> None:
        receivers, _, edges, rows, table = self.fleet.gather(sensors)
        before = self._trackers[sensors]
        if len(rows):
            apart = table["pair"].reshape(-1) if table.dtype.names else table.reshape(2 * len(table), -1)
            for part, vectors in enumerate((self.parameters, self._trackers)):
                mixing.mix(vectors, receivers, self.shares[edges], *self._packing.unpack_rows(apart, 2 * rows + part))
        mixing.add_rows(self.parameters, sensors, -self._owed[sensors], before)
        self._owed[sensors] = 0


def _in_pairs(records: Records) -> Records:
    """Each two as one."""
    if records.dtype.names:
        return records.view([("pair", records.dtype, (2,))])
    return records.reshape(len(records) // 2, 2 * records.shape[1])
