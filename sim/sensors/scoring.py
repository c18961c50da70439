"""The score of each site, whoever's model answers for it."""

from collections.abc import Iterator

import numpy as np

from models.arrays import Floats, Ints
from models.kernel.problem import Rows
from sim.data.stations import Stations
from sim.sensors.checked import CheckedModel
from sim.sensors.coverage import NOBODY
from sim.sensors.plan import FleetPlan
from sim.sensors.rounds import OVERFLOW

_PREDICTIONS_AT_ONCE = 10_000


def truth(stations: Stations, owners: Ints, inputs: Floats, targets: Floats, now: float) -> Floats:
    """Targets as they are at `now` seconds, where the data drift."""
    return targets + stations.change(owners, inputs, np.full(len(owners), now)) if stations.change else targets


def row_scores(classifies: bool, predictions: Floats, targets: Floats) -> Floats:
    """Whether each label is right, or each row's squared error. `predictions` may have a first axis of sensors."""
    if classifies:
        return np.asarray(targets[np.arange(len(targets)), predictions.argmax(axis=-1)])
    return np.asarray(np.square(predictions - targets).sum(axis=-1))


def site_scores(plan: FleetPlan, model: CheckedModel, scorers: Ints, wanted: Ints, now: float) -> Floats:
    """The scores of the `wanted` sites, each by its scorer's model. With NOBODY, by the trivial guess."""
    scores, first = [], 0
    for stations in filter(None, (plan.stations, plan.vacant)):
        test: Rows = stations.test
        rows = np.flatnonzero(np.isin(first + test.owners, wanted))
        owners, inputs = test.owners[rows], test.inputs[rows]
        predictions, sensors = np.tile(plan.trivial_guess, (len(rows), 1)), scorers[first + owners]
        if (known := sensors != NOBODY).any():
            predicted = model.predict(sensors[known], plan.scaling.inputs(inputs[known]))
            predictions[known] = predicted + plan.scaling.target_shift
        each = np.zeros(len(test.owners))
        with np.errstate(over="ignore", invalid="ignore"):
            own = row_scores(stations.classifies, predictions, truth(stations, owners, inputs, test.targets[rows], now))
        each[rows] = np.where(np.isnan(own), np.inf, own)  # NaN would mean a site with no rows, and leave the mean
        scores.append(test.means(each))
        first += len(stations.sites.names)
    return np.concatenate(scores)[wanted]


class SharedRows:
    """The rows that every sensor is scored on, held once, and shown to a few sensors at a time."""

    def __init__(self, plan: FleetPlan, pool: Stations) -> None:
        self._plan, self._pool, self._inputs = plan, pool, plan.scaling.inputs(pool.test.inputs)

    def targets(self, now: float) -> Floats:
        """In the data's units."""
        test = self._pool.test
        return truth(self._pool, test.owners, test.inputs, test.targets, now)

    def trivial_score(self, now: float) -> float:
        """That of the guess that needs no learning."""
        guesses = np.tile(self._plan.trivial_guess, (len(self._inputs), 1))
        return float(row_scores(self._pool.classifies, guesses, self.targets(now)).mean())

    def scores(self, model: CheckedModel, sensors: Ints, now: float) -> Floats:
        """Each of these sensors' score, or NaN where its model has diverged."""
        targets, scores = self.targets(now) - self._plan.scaling.target_shift, np.zeros(len(sensors))
        for own, rows, predictions in in_batches(model, sensors, self._inputs):
            with np.errstate(over="ignore", invalid="ignore"):
                sums = row_scores(self._pool.classifies, predictions, targets[rows]).sum(axis=1)
            scores[own] += np.where(np.abs(predictions).max(axis=(1, 2)) < OVERFLOW, sums, np.nan)
        return scores / len(targets)


def in_batches(model: CheckedModel, sensors: Ints, inputs: Floats) -> Iterator[tuple[slice, slice, Floats]]:
    """Some of the sensors, some of the rows, and the predictions of those for these, until each has had every row."""
    rows_at_once = min(len(inputs), _PREDICTIONS_AT_ONCE) or 1
    for own in _slices(len(sensors), _PREDICTIONS_AT_ONCE // rows_at_once):
        for rows in _slices(len(inputs), rows_at_once):
            yield own, rows, model.predict_shared(sensors[own], inputs[rows])


def _slices(length: int, step: int) -> Iterator[slice]:
    return (slice(first, first + step) for first in range(0, length, step))
