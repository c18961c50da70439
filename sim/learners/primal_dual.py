"""The kernel learners: the paper's, our two-sided one, a fixed penalty, and learning alone."""

import math
import sys
from typing import ClassVar, Self

import numpy as np

from models.kernel import defaults
from models.kernel.primal_dual import Rule
from models.kernel.problem import Problem
from sim.learners.gradient import GradientLearner, Schedule
from sim.sensors.fleet import Fleet
from sim.sensors.fleet_model import FleetModel
from sim.sensors.learner import Calibration, Talk
from sim.settings.base import Settings
from sim.settings.units import Count, NonNegative, Positive
from sim.settings.warning import warn

_UNTUNED_MAX_ORDER = 100
_PAPERS_DAMPING = 1e-5
# At the default damping of one-sided duals, a sensor's pull settles at up to this many times its mean violation.
_DAMPED_GAIN = 4
_TRANSIENT = 100  # updates: a schedule has this long to shrink a step that would be unstable


def most_neighbours(calibration: Calibration) -> int:
    """The largest degree."""
    return int(calibration.problem.degrees.max())


def _steady_step(calibration: Calibration) -> float:
    tolerance = float(calibration.problem.tolerance.min(initial=math.inf))
    distance = math.sqrt(tolerance) if calibration.problem.squared_proximity else tolerance
    return defaults.steady_step(calibration.classifies, calibration.rows.targets, distance)


def _safeguard(calibration: Calibration, damped: bool) -> "Safeguard | bool":
    problem, rows = calibration.problem, calibration.rows
    if not np.isfinite(problem.tolerance).any():
        return False
    above, down_to = defaults.pull_bounds(
        calibration.classifies, rows.targets, problem.tolerance.min(), problem.squared_proximity
    )
    if damped and not problem.squared_proximity:
        above *= _DAMPED_GAIN
    largest = defaults.largest_value(problem.kernel, rows.inputs)
    return Safeguard(above=defaults.rounded(above / largest), down_to=defaults.rounded(down_to / largest))


class KernelLearner(GradientLearner):
    """The base of learners that take gradient steps on a kernel expansion, and prune it by KOMP."""

    asks: ClassVar[bool] = True
    two_sided: ClassVar[bool] = False
    _is_compiled: ClassVar[bool] = True

    parsimony: NonNegative | None = None
    """P: each pruning may move the function by ε = Pη² in Hilbert norm, not in its square. By default, such that ε is
    0.02 η of the target's standard deviation; for labels, 0.05 η.
    """
    max_order: Count | None = None
    """A cap on the model order, which overrules ε. By default none, or 100 if `parsimony` is not given."""

    def rule(self, problem: Problem) -> Rule:
        """The constants of the update."""
        schedule, guard = self.schedule or Schedule(power=0), getattr(self, "safeguard", None)
        return Rule(
            problem.loss.code,
            float(problem.loss.threshold),
            problem.squared_proximity,
            float(problem.regularization),
            float(self.step or 0),
            float(schedule.power),
            float(schedule.after),
            float(getattr(self, "dual_regularization", 0)),
            float(getattr(self, "margin", 0)),
            float(self.parsimony or 0),
            min(self.max_order or sys.maxsize, sys.maxsize),
            float(getattr(self, "penalty", 0)),
            float(guard.down_to if guard else math.inf),
            float(guard.above if guard else math.inf),
        )

    def _default_step(self, calibration: Calibration) -> float:
        # The same for `local`, so that it differs from the others only in not talking.
        return min(
            defaults.choose_step(calibration.classifies, most_neighbours(calibration)), _steady_step(calibration)
        )

    def with_defaults(self, calibration: Calibration) -> Self:
        fitted = super().with_defaults(calibration)
        if self.parsimony is not None:
            return fitted
        parsimony = defaults.choose_parsimony(calibration.classifies, fitted.step_after(0), calibration.rows.targets)
        return fitted.model_copy(update={"parsimony": parsimony, "max_order": self.max_order or _UNTUNED_MAX_ORDER})

    def create_fleet_model(self, fleet: Fleet) -> FleetModel:
        from sim.learners.kernel_models import KernelModels

        asked = min(getattr(self, "ask_neighbours", None) or fleet.count, fleet.count) if self.asks else 0
        every = min(getattr(self, "ask_every", 1), sys.maxsize)
        return KernelModels(fleet, self.rule(fleet.problem), self.two_sided, asked, every)


class Local(KernelLearner):
    """Each sensor learns alone, and sends nothing."""

    kind: ClassVar[str] = "local"
    asks: ClassVar[bool] = False


class AskingLearner(KernelLearner):
    """The base of kernel learners that ask their neighbours."""

    margin: NonNegative = 0.0
    """ν: how much tighter than the tolerance the learner aims."""
    ask_neighbours: Count | None = None
    """Ask only this many neighbours in a round, chosen at random. The others count as silent."""
    ask_every: Count = 1
    """Ask only in every so many rounds, and learn alone in the others."""

    def _talk(self, problem: Problem, inputs: int, outputs: int) -> Talk | None:
        return Talk(inputs + outputs + 1 if self.two_sided else inputs, outputs, self.ask_every, self.ask_neighbours)

    def with_defaults(self, calibration: Calibration) -> Self:
        fitted, tolerance = super().with_defaults(calibration), calibration.problem.tolerance
        if unmet := int((self.margin > tolerance).sum()):
            warn(
                f"The margin {self.margin:g} exceeds the tolerance on {unmet} of {len(tolerance)} directed edges "
                f"(the least is {tolerance.min():.3g}). No model can meet those, and their pull grows without end."
            )
        return fitted


class Safeguard(Settings):
    """Bounds on a sensor's pull: η times the sum of the duals that act on it.

    Under `absolute` proximity, `above` is by default 3 times the least tolerance or, if that is more, 0.75 of the
    targets' root mean square (labels: 3). For `conservative` with at least its default damping, it is 4 times that.
    `down_to` is half the least tolerance, and at least 0.02 of the default one. Under `squared` they are 1.25 and 0.25.
    Both are divided by the largest κ(x, x).
    """

    above: Positive
    """A sensor whose pull has ever been above this is guarded, until it loses its state."""
    down_to: Positive
    """A guarded sensor shortens its function's steps, to bring its pull down to this."""


class Conservative(AskingLearner):
    """Algorithm 1 of the paper: a primal-dual method that aims a margin inside the constraints.

    On each directed link, a query carries x and its reply f_j(x).
    """

    kind: ClassVar[str] = "conservative"
    dual_regularization: NonNegative | None = None
    """δ: each update multiplies a dual by 1 − δη². By default the paper's 1e-5 or, for `conservative` with no `step`, a
    quarter of the largest number of neighbours. That keeps its duals bounded, and leaves some violation.
    """
    safeguard: Safeguard | bool | None = None
    """Shorten the steps of a sensor whose duals run away. With `true`, its bounds are chosen from the data. By default
    it is on, unless you give a `step`."""

    def with_defaults(self, calibration: Calibration) -> Self:
        fitted, damping = super().with_defaults(calibration), self.dual_regularization
        # At the default step, one-sided duals can grow without end, where only a neighbour samples.
        enough = most_neighbours(calibration) / _DAMPED_GAIN
        if damping is None:
            damping = _PAPERS_DAMPING if self.step or self.two_sided else enough
        steady = _steady_step(calibration) / defaults.largest_value(calibration.problem.kernel, calibration.rows.inputs)
        pulls = min(self.ask_neighbours or most_neighbours(calibration), most_neighbours(calibration)) * (
            2 if self.two_sided else 1
        )
        if fitted.step_after(_TRANSIENT) > 1.1 * steady and damping < pulls:
            warn(
                f"A step of {fitted.step:g} looks unstable for this tolerance: chance differences between neighbours "
                f"may make the duals grow without end. Try {steady:.2g}, a schedule, or a wider tolerance."
            )
        guard = self.step is None if self.safeguard is None else self.safeguard
        guard = _safeguard(calibration, damped=damping >= enough and not self.two_sided) if guard is True else guard
        return fitted.model_copy(update={"dual_regularization": damping, "safeguard": guard})


class TwoSided(Conservative):
    """Like `conservative`, but a sensor also learns at its neighbours' samples, at no extra packets.

    A query carries x, f_i(x) and μ, and its reply f_j(x). Sensor j adds an element at i's sample, of weight −η μ_ij
    ∂h/∂f_j, and one pruning covers all the new elements.
    """

    kind: ClassVar[str] = "two_sided"
    two_sided: ClassVar[bool] = True


class Penalty(AskingLearner):
    """Like `conservative`, with a fixed penalty on each broken constraint in place of the duals.

    Too small a penalty leaves constraints broken, and too large a one makes the models chatter.
    """

    kind: ClassVar[str] = "penalty"
    penalty: Positive = 0.1
    """The weight of max(0, h − γ + ν) for each neighbour."""
