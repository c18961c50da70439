"""What the built-in learners that take gradient steps have in common."""

from typing import TYPE_CHECKING, Self

import numpy as np

from models.kernel import defaults
from sim.sensors.learner import Learner
from sim.settings.base import Settings
from sim.settings.errors import InputError
from sim.settings.units import NonNegative, Positive
from sim.settings.warning import warn

if TYPE_CHECKING:
    from sim.sensors.plan import FleetPlan


class Schedule(Settings):
    """After t updates, the step is `step` / (1 + t / after)^power. A pruning budget shrinks with its square."""

    power: NonNegative = 0.5
    """How fast the step shrinks."""
    after: Positive = 100.0
    """The number of updates after which it starts to."""


class GradientLearner(Learner):
    """The base of learners that take stochastic gradient steps."""

    step: Positive | None = None
    """η. By default, chosen from the data, the tolerance and the number of neighbours."""
    schedule: Schedule | None = None
    """Let the step shrink. By default, it is constant."""

    def step_after(self, updates: int) -> float:
        """η for a model that has made so many updates."""
        assert self.step is not None
        if self.schedule is None:
            return self.step
        return float(self.step / (1 + updates / self.schedule.after) ** self.schedule.power)

    def _default_step(self, plan: "FleetPlan") -> float:
        """For a kernel and weights that are at most 1."""
        return defaults.choose_step(plan.stations.classifies)

    def _fitted(self, plan: "FleetPlan") -> Self:
        problem, train = plan.problem, plan.train
        reach = defaults.largest_value(problem.kernel, train.inputs)
        heaviest = float(np.abs(train.weights).max()) or 1.0
        step = self.step or defaults.rounded(self._default_step(plan) / reach / heaviest)
        if step * problem.regularization >= 1:
            raise InputError("step × regularization must be below 1, or each update wipes out the model.")
        if not plan.stations.classifies and step * reach * heaviest >= 1:
            warn(
                f"A step of {step:g} looks unstable: each update overshoots its own sample by more than it "
                f"corrects. Try {0.1 / reach / heaviest:.2g}."
            )
        return self.model_copy(update={"step": step})
