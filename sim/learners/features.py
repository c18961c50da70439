"""Models that are weights on features which all sensors share, and the base of their learners."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from models.arrays import Floats, Ints
from models.kernel.features import count_features, draw_features
from models.kernel.kernels import Kernel
from sim.learners.gradient import GradientLearner
from sim.sensors.fleet import Fleet
from sim.sensors.fleet_model import FleetModel, Samples
from sim.sensors.learner import Calibration
from sim.sensors.problem import KernelKind
from sim.settings import limits
from sim.settings.errors import InputError
from sim.settings.units import Count

_KEPT_VALUES = 20_000_000
_VALUES_AT_ONCE = 50_000


class FeatureLearner(GradientLearner):
    """The base of learners that seek one common model, by averaging weights on features that all sensors share."""

    features: Annotated[Count, Field(le=limits.FEATURES)] = 100
    """How many random Fourier features, rounded up to an even number. A polynomial kernel uses its own instead."""

    def with_defaults(self, calibration: Calibration) -> Self:
        self._check_features(calibration.problem.kernel, calibration.rows.inputs.shape[1])
        return super().with_defaults(calibration)

    def _check_size(self, kernel: KernelKind, sensors: int, inputs: int, outputs: int) -> None:
        self._check_features(kernel.model_copy(update={"bandwidth": [1.0]}).build(), inputs)

    def _check_features(self, kernel: Kernel, inputs: int) -> None:
        if (count := count_features(kernel, inputs, self.features)) > limits.FEATURES:
            message = f"This polynomial kernel has {count:,} features, past the limit of {limits.FEATURES:,}."
            raise InputError(f"{message} Lower its degree.")


class FeatureModels(FleetModel):
    """`weights` go by sensor, feature and output. The features cost no packet: their seed is agreed beforehand."""

    def __init__(self, fleet: Fleet, learner: FeatureLearner) -> None:
        self.fleet, self._step_after = fleet, learner.step_after
        self._features = draw_features(fleet.problem.kernel, fleet.inputs, learner.features, fleet.shared_random())
        self.weights = np.zeros((fleet.count, len(self._features), fleet.outputs))
        self._updates = np.zeros(fleet.count, dtype=np.int64)
        self._kept: list[tuple[Floats, Floats, Ints]] = []

    def descend(self, sensors: Ints, samples: Samples) -> None:
        """Take one gradient step for each of these sensors."""
        problem, weights, features = self.fleet.problem, self.weights[sensors], self._features(samples.x)
        steps = np.reshape(self._step_after(self._updates[sensors]), (-1, 1, 1))
        gradients = problem.loss.gradients(np.einsum("sf,sfo->so", features, weights), samples.y, samples.weight)
        shrunk = weights * (1 - steps * problem.regularization)
        self.weights[sensors] = shrunk - features[:, :, None] * (steps * gradients[:, None])
        self._updates[sensors] += 1

    def predict(self, sensors: Ints, inputs: Floats) -> Floats:
        values, batch = np.empty((len(sensors), self.fleet.outputs)), _VALUES_AT_ONCE // len(self._features) + 1
        known = self._distinct_features(inputs) if len(inputs) > 64 else None
        for part in (slice(first, first + batch) for first in range(0, len(sensors), batch)):
            features = known[0][known[1][part]] if known else self._features(inputs[part])
            values[part] = np.einsum("rf,rfo->ro", features, self.weights[sensors[part]])
        return values

    def predict_shared(self, sensors: Ints, inputs: Floats) -> Floats:
        return np.asarray(self._features(inputs) @ self.weights[sensors])

    def reset(self, sensor: int) -> None:
        self.weights[sensor] = self._updates[sensor] = 0

    def orders(self) -> Ints:
        return np.full(self.fleet.count, len(self._features))

    def squared_norms(self) -> Floats:
        return np.asarray(np.square(self.weights).sum(axis=(1, 2)))

    def state(self, sensor: int) -> Mapping[str, Floats]:
        return {"weights": self.fleet.sensors[sensor].as_sent(self.weights[sensor])}

    def saved_state(self, sensor: int) -> Mapping[str, Floats]:
        return {"weights": self.weights[sensor]}

    def adopt(self, sensor: int, state: Mapping[str, Floats]) -> None:
        self.weights[sensor] = state["weights"]

    def saved_form(self) -> Mapping[str, Any]:
        return {"kind": type(self._features).__name__.lower(), "arrays": asdict(self._features)}

    def _distinct_features(self, inputs: Floats) -> tuple[Floats, Ints] | None:
        """The features of each run of equal rows, and each row's run. None if they would take too much memory."""
        for seen, features, runs in self._kept:
            if np.array_equal(seen, inputs):
                return features, runs
        fresh = np.concatenate(([True], (inputs[1:] != inputs[:-1]).any(axis=1)))
        if (count := np.count_nonzero(fresh)) * len(self._features) > _KEPT_VALUES:
            return None
        features, runs = self._features(inputs[fresh]), fresh.cumsum() - 1
        # More than a round's samples: these are the test or training rows, which come again at each measurement.
        if count > 2 * self.fleet.count:
            self._kept = [*self._kept[-1:], (inputs, features, runs)]
        return features, runs
