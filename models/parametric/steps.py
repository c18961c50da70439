"""A step for users who name none."""

import numpy as np

from models.kernel.defaults import target_scale
from models.kernel.problem import Rows

_ITERATIONS = 8


def choose_step(rows: Rows, classifies: bool, batch: int | None, deep: bool) -> float:
    """A quarter of the inverse of the largest curvature that any sensor's batch is expected to give a linear model.

    A `deep` model's curvature grows with the targets that it must reach, so its step is shorter by their scale.
    """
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
    scale = max(1.0, target_scale(rows.targets)) if deep and not classifies else 1.0
    return 0.25 / curvature / scale / (float(np.abs(rows.weights).max()) or 1.0)
