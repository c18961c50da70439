"""Losses ℓ(f, y), and the proximity functions h(f_i, f_j).

A regression target has a number for each output; a label is one-hot. A sample's weight multiplies its loss. For
a label, a negative weight means "prefer not this label", and the loss is then that of the opposite claim.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from models.arrays import Floats
from models.compiled import compiled, inlined, inner

SQUARED, HUBER, HINGE, LOGISTIC = range(4)
_CODES = {"squared": SQUARED, "huber": HUBER, "hinge": HINGE, "logistic": LOGISTIC}


@dataclass(frozen=True)
class Loss:
    """`squared` is (f − y)². `huber` equals it up to |f − y| = `threshold`, and goes on linearly.

    `hinge` is max(0, 1 + the best other score − the label's score). `logistic` is −log softmax(f)[label].
    """

    kind: Literal["squared", "huber", "hinge", "logistic"] = "squared"
    threshold: float = 1.0

    @property
    def code(self) -> int:
        """The number by which compiled code knows this loss."""
        return _CODES[self.kind]

    def value(self, predictions: Floats, targets: Floats, weights: Floats) -> Floats:
        """Each row's weighted loss."""
        if self.code in (SQUARED, HUBER):
            error = np.abs(predictions - targets)
            inside = error if self.code == SQUARED else np.minimum(error, self.threshold)
            return np.asarray(weights * (inside * (2 * error - inside)).sum(axis=1))
        own = (predictions * targets).sum(axis=1)
        others = np.where(targets > 0, -np.inf, predictions)
        if self.code == HINGE:
            return np.asarray(np.abs(weights) * np.maximum(0, 1 + np.sign(weights) * (others.max(axis=1) - own)))
        rest = np.logaddexp.reduce(others, axis=1)
        return np.asarray(np.abs(weights) * np.logaddexp(0, np.sign(weights) * (rest - own)))

    def gradient(self, prediction: Floats, target: Floats, weight: float = 1.0) -> Floats:
        """∂ℓ/∂f for one sample."""
        return _gradient(self.code, float(self.threshold), prediction, target, float(weight))

    def gradients(self, predictions: Floats, targets: Floats, weights: Floats) -> Floats:
        """∂ℓ/∂f for each row."""
        f, y, weight = (np.array(values, dtype=float, order="C") for values in (predictions, targets, weights))
        if f.ndim != 2 or y.shape != f.shape or weight.shape != f.shape[:1]:
            raise ValueError("predictions and targets need a row for each weight, and a column for each output")
        return _gradients(self.code, float(self.threshold), f, y, weight)


@inner
def loss_gradient(code: int, threshold: float, f: Floats, y: Floats, weight: float, out: Floats) -> None:
    """out ← ∂ℓ/∂f."""
    if code in (SQUARED, HUBER):
        bound = threshold if code == HUBER else math.inf
        for c in range(len(f)):
            out[c] = 2 * weight * max(-bound, min(bound, f[c] - y[c]))
        return
    label, rival, best = 0, 0, -math.inf
    for c in range(len(f)):
        out[c] = 0.0
        if y[c] > 0:
            label = c
        elif f[c] > best:
            rival, best = c, f[c]
    if len(f) == 1:
        return
    sign = 1.0 if weight > 0 else -1.0
    if code == HINGE:
        if 1 + sign * (best - f[label]) > 0:
            out[label], out[rival] = -weight, weight
        return
    rest = 0.0
    for c in range(len(f)):
        if c != label:
            out[c] = math.exp(f[c] - best)
            rest += out[c]
    doubt = 1 / (1 + math.exp(sign * (f[label] - best - math.log(rest))))
    for c in range(len(f)):
        out[c] *= weight * doubt / rest
    out[label] = -weight * doubt


@compiled
def _gradient(code: int, threshold: float, f: Floats, y: Floats, weight: float) -> Floats:
    out = np.empty(len(f))
    loss_gradient(code, threshold, f, y, weight, out)
    return out


@compiled
def _gradients(code: int, threshold: float, f: Floats, y: Floats, weights: Floats) -> Floats:
    out = np.empty(f.shape)
    for row in range(len(f)):
        loss_gradient(code, threshold, f[row], y[row], weights[row], out[row])
    return out


@inlined
def proximity(squared: bool, own: Floats, other: Floats) -> tuple[float, float]:
    """h, and the slope s for which ∂h/∂own = s · (own − other). Where the two agree, the subgradient is 0."""
    if len(own) == 1 and not squared:
        distance = abs(own[0] - other[0])
    else:
        total = 0.0
        for c in range(len(own)):
            total += (own[c] - other[c]) ** 2
        if squared:
            return total, 2.0
        distance = math.sqrt(total)
    # A fetched copy differs from its original by rounding alone, whose sign must not steer the step.
    return distance, 1 / distance if distance > 1e-10 * abs(own[0]) + 1e-300 else 0.0


def proximities(squared: bool, own: Floats, other: Floats) -> Floats:
    """h for each row."""
    total = np.square(own - other).sum(axis=-1)
    return np.asarray(total if squared else np.sqrt(total))
