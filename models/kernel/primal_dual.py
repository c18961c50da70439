"""The update of the conservative primal-dual learner, equation (4) of Pradhan, Bedi, Koppel and Rajawat.

An update stages its new elements and then calls KOMP once. The first element stands at the sensor's own sample;
the two-sided variant adds one at each neighbour's sample. All use the values from before the step.
"""

from typing import NamedTuple

from models.arrays import Bools, Floats
from models.compiled import inlined, inner
from models.kernel.losses import loss_gradient, proximity

_LEAST_SHARE = 0.1


class Rule(NamedTuple):
    """The constants of the update."""

    loss: int
    threshold: float  # of the Huber loss
    squared_proximity: bool
    regularization: float  # λ
    step: float  # η at the first update
    decay_power: float
    decay_after: float
    dual_regularization: float  # δ
    margin: float  # ν
    parsimony: float  # P
    max_order: int
    penalty: float  # if positive, it stands in for μ wherever a constraint is broken
    safe_pull: float  # see `pull` and `guard`
    unsafe_pull: float


@inlined
def step_size(rule: Rule, updates: int) -> float:
    """η for a sensor that has made `updates` updates."""
    if rule.decay_power == 0:
        return rule.step
    return float(rule.step / (1 + updates / rule.decay_after) ** rule.decay_power)


@inlined
def pull(step: float, duals: Floats, askers: float) -> float:
    """η times the sum of a sensor's `duals` and of those of its `askers`.

    That is how far they move its function in one step, however near its neighbours are. Once it is well past the
    tolerance, each step overshoots, the duals grow, and so does the pull.
    """
    total = askers
    for edge in range(len(duals)):
        total += duals[edge]
    return step * total


@inlined
def guard(rule: Rule, strength: float, duals: Floats) -> float:
    """The share of η by which a guarded function steps, which brings a pull of this `strength` down to a safe one.

    The duals keep their step, so the optimum is still the fixed point. They are only cut back where the share would
    be so small that the sensor stopped learning, as after a wild reading.
    """
    share = min(1.0, rule.safe_pull / strength)
    if share < _LEAST_SHARE:
        for edge in range(len(duals)):
            duals[edge] *= share / _LEAST_SHARE
    return share


@inner
def own_weight(
    rule: Rule,
    step: float,
    share: float,
    prediction: Floats,
    target: Floats,
    trust: float,
    answers: Floats,
    heard: Bools,
    tolerances: Floats,
    duals: Floats,
    out: Floats,
) -> None:
    """out ← the weight of the element at the sensor's own sample, and take the dual step.

    The last arguments have a row for each neighbour. One that was not `heard` adds no term and keeps its dual.
    """
    loss_gradient(rule.loss, rule.threshold, prediction, target, trust, out)
    keep = 1 - rule.dual_regularization * step * step
    for edge in range(len(heard)):
        if not heard[edge]:
            continue
        distance, slope = proximity(rule.squared_proximity, prediction, answers[edge])
        excess = distance - tolerances[edge] + rule.margin
        if rule.penalty > 0:
            force = rule.penalty if excess > 0 else 0.0
        else:
            force = duals[edge]
            duals[edge] = max(0.0, force * keep + step * excess)
        for c in range(len(out)):
            out[c] += force * slope * (prediction[c] - answers[edge, c])
    for c in range(len(out)):
        out[c] *= -step * share


@inlined
def neighbour_weight(rule: Rule, step: float, askers: Floats, dual: float, value: Floats) -> None:
    """Turn `value`, this sensor's function at a neighbour's sample, into the weight −η μ_ij ∂h/∂f_j there."""
    _, slope = proximity(rule.squared_proximity, value, askers)
    for c in range(len(value)):
        value[c] = -step * dual * slope * (value[c] - askers[c])
