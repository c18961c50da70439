"""Decentralised stochastic gradient descent."""

from typing import ClassVar, Literal, Self

import numpy as np

from models.arrays import Floats, Ints, rows_by_owner
from models.parametric.mixing import median, trimmed
from sim.learners.algorithm import Algorithm, NeighbourAlgorithm
from sim.learners.algorithm_model import AlgorithmModel
from sim.sensors.fleet import Fleet
from sim.sensors.fleet_model import FleetModel
from sim.sensors.learner import Calibration
from sim.settings.units import Count
from sim.settings.warning import warn


class Averaging(Algorithm):
    """The base of algorithms that can withstand wrong models."""

    mixing: Literal["mean", "median", "trimmed_mean"] = "mean"
    """How models are combined, parameter by parameter."""
    trim: Count = 1
    """How many of the least and of the largest values `trimmed_mean` leaves out: the most liars that it survives."""

    @property
    def _quorum(self) -> int:
        """The fewest models that `mixing` combines. The median of two is their mean, which one liar could move."""
        return {"mean": 1, "median": 3, "trimmed_mean": 2 * self.trim + 1}[self.mixing]


class Dsgd(Averaging, NeighbourAlgorithm):
    """Decentralised SGD: each sensor steps, sends its parameters to its neighbours, and averages with theirs.

    After Koloskova et al. 2020, with Metropolis weights.
    """

    kind: ClassVar[str] = "dsgd"

    def create_fleet_model(self, fleet: Fleet) -> FleetModel:
        return AlgorithmModel(fleet, self) if self.mixing == "mean" else RobustModels(fleet, self)

    def with_defaults(self, calibration: Calibration) -> Self:
        degrees, needed = calibration.problem.degrees, self._fewest_heard
        if self.mixing != "mean" and (alone := np.count_nonzero(degrees < needed)):
            warn(
                f"{alone:,} of {len(degrees):,} sensors will never mix, and so learn alone: {self.mixing} needs at "
                f"least {needed:,} neighbours."
            )
        return super().with_defaults(calibration)

    @property
    def _fewest_heard(self) -> int:
        return self._quorum - (self.mixing == "median")  # which counts the sensor's own model


class RobustModels(AlgorithmModel):
    """BRIDGE's screening. A sensor trusts its own model, so that is never trimmed."""

    settings: Dsgd

    def mix(self, sensors: Ints) -> None:
        receivers, _, _, rows, table = self.fleet.gather(sensors)
        if len(rows):
            vectors, rows = self._packing.unpack_rows(table, rows)
            for sensor, own in rows_by_owner(receivers):
                if len(heard := vectors[rows[own]]) >= self.settings._fewest_heard:
                    self.parameters[sensor] = self._screened(self.parameters[sensor], heard)

    def _screened(self, own: Floats, heard: Floats) -> Floats:
        if self.settings.mixing == "median":
            return median(np.vstack([own, heard]))
        kept = trimmed(heard, self.settings.trim)
        return np.asarray((own + kept.sum(axis=0)) / (1 + len(kept)))
