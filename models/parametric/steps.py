"""A step for users who name none."""

from collections.abc import Callable

import numpy as np

from models.arrays import Floats
from models.kernel.problem import Rows

_ITERATIONS, _NUDGE = 8, 1e-6


def choose_step(rows: Rows, classifies: bool, batch: int | None) -> float:
    """A quarter of the inverse of the largest curvature that a sensor's batch is expected to give a linear model."""
    x, owners, held = np.c_[rows.inputs, np.ones(len(rows.inputs))], rows.owners, np.diff(rows.first) > 0
    starts, counts = rows.first[:-1][held], np.diff(rows.first)[held]
    places = held.cumsum()[owners] - 1
    directions = np.tile(np.random.default_rng(0).standard_normal(x.shape[1]), (len(starts), 1))
    for _ in range(_ITERATIONS):  # the power method, for all sensors at once
        directions /= np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), 1e-300)
        directions = np.add.reduceat(x * np.einsum("ri,ri->r", x, directions[places])[:, None], starts)
    steepest = np.linalg.norm(directions, axis=1) / counts
    longest = np.maximum.reduceat(np.einsum("ri,ri->r", x, x), starts)
    curvature = float((steepest + (longest - steepest) / (batch or np.inf)).max()) * (0.25 if classifies else 2.0)
    return 0.25 / curvature / (float(np.abs(rows.weights).max()) or 1.0)


def stiffness(
    start: Floats, inputs: Floats, predict: Callable[[Floats], Floats], pull: Callable[[Floats], Floats]
) -> float:
    """How many times a linear model's largest Gauss-Newton curvature on `inputs` a model has at `start`.

    `predict` takes parameters. `pull` takes slopes in the predictions, and gives the gradient at `start`.
    """
    direction, first = np.random.default_rng(0).standard_normal(start.shape), predict(start)
    for _ in range(_ITERATIONS):
        direction /= max(float(np.linalg.norm(direction)), 1e-300)
        direction = pull((predict(start + _NUDGE * direction) - first) / _NUDGE)
    return float(np.linalg.norm(direction) / np.linalg.norm(np.c_[inputs, np.ones(len(inputs))], 2) ** 2)
