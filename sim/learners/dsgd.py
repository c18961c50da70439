"""Decentralised stochastic gradient descent."""

from typing import ClassVar, Literal

import numpy as np

from models.arrays import Floats, Ints, rows_by_owner
from models.parametric.mixing import median, trimmed
from sim.learners.algorithm import Algorithm, NeighbourAlgorithm
from sim.learners.algorithm_model import AlgorithmModel
from sim.sensors.fleet import Fleet
from sim.sensors.fleet_model import FleetModel
from sim.settings.units import Count


class Averaging(Algorithm):
    """The base of algorithms that can withstand wrong models."""

    mixing: Literal["mean", "median", "trimmed_mean"] = "mean"
    """How models are combined, parameter by parameter."""
    trim: Count = 1
    """How many of the least and of the largest values `trimmed_mean` leaves out: the most liars that it survives."""


class Dsgd(Averaging, NeighbourAlgorithm):
    """Decentralised SGD: each sensor steps, sends its parameters to its neighbours, and averages with theirs."""

    kind: ClassVar[str] = "dsgd"

    def create_fleet_model(self, fleet: Fleet) -> FleetModel:
        return AlgorithmModel(fleet, self) if self.mixing == "mean" else RobustModels(fleet, self)


class RobustModels(AlgorithmModel):
    """BRIDGE's screening. A sensor trusts its own model, so that is never trimmed."""

    settings: Dsgd

    def mix(self, sensors: Ints) -> None:
        receivers, _, _, rows, table = self.fleet.gather(sensors)
        if len(rows):
            vectors, rows = self._packing.unpack_rows(table, rows)
            for sensor, own in rows_by_owner(receivers):
                self.parameters[sensor] = self._screened(self.parameters[sensor], vectors[rows[own]])

    def _screened(self, own: Floats, heard: Floats) -> Floats:
        if self.settings.mixing == "median":
            # The median of two is their mean, which one liar could take anywhere.
            return median(np.vstack([own, heard])) if len(heard) > 1 else own
        kept = trimmed(heard, self.settings.trim)
        return np.asarray((own + kept.sum(axis=0)) / (1 + len(kept)))
