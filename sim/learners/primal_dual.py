"""The kernel learners: the paper's, our two-sided one, a fixed penalty, and learning alone."""

import math
import sys
from typing import TYPE_CHECKING, ClassVar, Self

from models.kernel import defaults
from models.kernel.primal_dual import Rule
from sim.learners.gradient import GradientLearner, Schedule
from sim.settings.units import Count, NonNegative, Positive
from sim.settings.warning import warn

if TYPE_CHECKING:
    from sim.sensors.plan import FleetPlan
    from sim.sensors.team import Team
    from sim.world.world import World

_UNTUNED_MAX_ORDER = 100
_PAPERS_DAMPING = 1e-5
_TRANSIENT = 100  # updates: a schedule has this long to shrink a step that would be unstable


def _steady_step(plan: "FleetPlan") -> float:
    tolerance = float(plan.problem.tolerance.min(initial=math.inf))
    distance = math.sqrt(tolerance) if plan.problem.squared_proximity else tolerance
    return defaults.steady_step(plan.stations.classifies, plan.train.targets, distance)


class KernelLearner(GradientLearner):
    """The base of learners that take gradient steps on a kernel expansion, and prune it by KOMP."""

    asks: ClassVar[bool] = True
    two_sided: ClassVar[bool] = False

    parsimony: NonNegative | None = None
    """P: each pruning may move the function by ε = Pη² in Hilbert norm. By default, chosen from the data."""
    max_order: Count | None = None
    """A cap on the model order, which overrules ε. By default none, or 100 if `parsimony` is not given."""

    def rule(self, plan: "FleetPlan") -> Rule:
        """The constants of the update."""
        problem, schedule = plan.problem, self.schedule or Schedule(power=0)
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
        )

    def _default_step(self, plan: "FleetPlan") -> float:
        # The same for `local`, so that it differs from the others only in not talking.
        return min(defaults.choose_step(plan.stations.classifies, plan.most_neighbours), _steady_step(plan))

    def _fitted(self, plan: "FleetPlan") -> Self:
        fitted = super()._fitted(plan)
        if self.parsimony is not None:
            return fitted
        parsimony = defaults.choose_parsimony(plan.stations.classifies, fitted.step_after(0), plan.train.targets)
        return fitted.model_copy(update={"parsimony": parsimony, "max_order": self.max_order or _UNTUNED_MAX_ORDER})

    def _team(self, plan: "FleetPlan", world: "World") -> "Team":
        from sim.learners.kernel_team import KernelTeam

        return KernelTeam(plan, world, self)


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

    def _fitted(self, plan: "FleetPlan") -> Self:
        fitted, tolerance = super()._fitted(plan), plan.problem.tolerance
        if unmet := int((self.margin > tolerance).sum()):
            warn(
                f"The margin {self.margin:g} exceeds the tolerance on {unmet} of {len(tolerance)} directed edges "
                f"(the least is {tolerance.min():.3g}). No model can meet those, and their pull grows without end."
            )
        return fitted


class Conservative(AskingLearner):
    """Algorithm 1 of the paper: a primal-dual method that aims a margin inside the constraints."""

    kind: ClassVar[str] = "conservative"
    dual_regularization: NonNegative | None = None
    """δ: each update multiplies a dual by 1 − δη². By default the paper's 1e-5 or, for `conservative` with no `step`,
    a quarter of the largest number of neighbours."""

    def _fitted(self, plan: "FleetPlan") -> Self:
        fitted, damping = super()._fitted(plan), self.dual_regularization
        if damping is None:
            # At the default step, one-sided duals can grow without end, where only a neighbour samples.
            damping = _PAPERS_DAMPING if self.step or self.two_sided else plan.most_neighbours / 4
        steady = _steady_step(plan) / defaults.largest_value(plan.problem.kernel, plan.train.inputs)
        pulls = min(self.ask_neighbours or plan.most_neighbours, plan.most_neighbours) * (2 if self.two_sided else 1)
        if fitted.step_after(_TRANSIENT) > 1.1 * steady and damping < pulls:
            warn(
                f"A step of {fitted.step:g} looks unstable for this tolerance: chance differences between neighbours "
                f"may make the duals grow without end. Try {steady:.2g}, a schedule, or a wider tolerance."
            )
        return fitted.model_copy(update={"dual_regularization": damping})


class TwoSided(Conservative):
    """Like `conservative`, but a sensor also learns at its neighbours' samples, at no extra packets."""

    kind: ClassVar[str] = "two_sided"
    two_sided: ClassVar[bool] = True


class Penalty(AskingLearner):
    """Like `conservative`, with a fixed penalty on each broken constraint in place of the duals."""

    kind: ClassVar[str] = "penalty"
    penalty: Positive = 0.1
    """The weight of max(0, h − γ + ν) for each neighbour."""
