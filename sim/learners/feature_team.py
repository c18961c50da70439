"""A quicker way for the recorder to look at models that are weights on shared features."""

from typing import cast

import numpy as np

from models.arrays import Floats, Ints
from sim.learners.averaging import FeatureModel
from sim.sensors.model_team import ModelTeam
from sim.sensors.plan import FleetPlan
from sim.world.world import World

_KEPT_VALUES = 20_000_000
_VALUES_AT_ONCE = 50_000


class FeatureTeam(ModelTeam):
    """Computes an input's features once, for all the models that are asked about it."""

    def __init__(self, plan: FleetPlan, world: World) -> None:
        super().__init__(plan, world)
        self._features = cast(FeatureModel, self._models[0]).features
        # The recorder asks about these same arrays at every measurement.
        scored = [
            rows.inputs for rows in (plan.test, plan.train) if len(rows.inputs) * len(self._features) <= _KEPT_VALUES
        ]
        self._kept = [(inputs, self._features(inputs)) for inputs in scored]

    def predict(self, sensors: Ints, inputs: Floats) -> Floats:
        for known, features in self._kept:
            if inputs is known:
                return self._products(sensors, np.arange(len(inputs)), features)
        return super().predict(sensors, inputs)

    def _predict_at(self, sensors: Ints, rows: Ints, inputs: Floats) -> Floats:
        return self._products(sensors, rows, self._features(inputs))

    def _products(self, sensors: Ints, rows: Ints, features: Floats) -> Floats:
        values, batch = np.empty((len(rows), self.plan.outputs)), _VALUES_AT_ONCE // features.shape[1]
        asked, which = np.unique(sensors, return_inverse=True)
        weights = np.array([cast(FeatureModel, self._models[sensor]).weights for sensor in asked.tolist()])
        for part in (slice(first, first + batch) for first in range(0, len(rows), batch)):
            values[part] = np.einsum("rf,rfo->ro", features[rows[part]], weights[which[part]])
        return values
