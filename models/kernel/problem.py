"""Problem (1): what a network of sensors is to learn, whichever learner tries."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from models.arrays import Floats, Ints
from models.kernel.kernels import Kernel
from models.kernel.losses import Loss


@dataclass(frozen=True)
class Rows:
    """Every sensor's rows, end to end: sensor i has those from first[i] up to first[i + 1]."""

    first: Ints
    inputs: Floats
    targets: Floats  # a column for each output; one-hot for labels
    weights: Floats

    @cached_property
    def owners(self) -> Ints:
        """The sensor of each row."""
        return np.repeat(np.arange(len(self.first) - 1), np.diff(self.first))

    def read_only(self) -> "Rows":
        """Views of these rows, through which they cannot be changed."""
        arrays: list[Any] = [self.first, self.inputs, self.targets, self.weights]
        return Rows(*(np.broadcast_to(array, array.shape) for array in arrays))

    def of(self, sensor: int) -> slice:
        """Where one sensor's rows are."""
        return slice(self.first[sensor], self.first[sensor + 1])

    def means(self, values: Floats) -> Floats:
        """The mean of a value for each row, by sensor. NaN for a sensor with no rows."""
        return np.asarray(np.bincount(self.owners, values, len(self._counts)) / self._counts)

    @cached_property
    def _counts(self) -> Floats:
        counts = np.diff(self.first)
        return np.where(counts, counts, np.nan)


@dataclass(frozen=True)
class Problem:
    """Minimise Σ_i (mean loss of f_i + λ/2 ‖f_i‖²), with the mean of h(f_i, f_j) on i's inputs at most γ_ij.

    Directed edges are sorted by sensor and then neighbour, and each has its reverse.
    """

    kernel: Kernel
    loss: Loss
    regularization: float
    squared_proximity: bool
    first_edge: Ints  # sensor i has the edges from first_edge[i] up to first_edge[i + 1]
    neighbour: Ints
    tolerance: Floats

    @cached_property
    def owner(self) -> Ints:
        """The sensor that each edge leaves."""
        return np.repeat(np.arange(len(self.first_edge) - 1), np.diff(self.first_edge))

    @cached_property
    def degrees(self) -> Ints:
        """How many neighbours each sensor has."""
        return np.diff(self.first_edge)

    @cached_property
    def reverse(self) -> Ints:
        """Each edge's opposite."""
        return np.lexsort((self.owner, self.neighbour))

    def edges(self, sensor: int) -> slice:
        """Where one sensor's edges are."""
        return slice(self.first_edge[sensor], self.first_edge[sensor + 1])

    def edges_of(self, sensors: Ints) -> tuple[Ints, Ints]:
        """The edges that leave these sensors, and for each the place of its owner among them."""
        degrees = self.degrees[sensors]
        places = np.arange(len(sensors)).repeat(degrees)
        return np.arange(len(places)) + (self.first_edge[sensors] - degrees.cumsum() + degrees)[places], places

    def objective(self, rows: Rows, predictions: Floats, squared_norms: Floats) -> float:
        """The objective on `rows`, divided by the number of sensors."""
        risks = rows.means(self.loss.value(predictions, rows.targets, rows.weights))
        return float(np.mean(risks + self.regularization / 2 * squared_norms))
