"""What the built-in learners that take gradient steps have in common."""

from typing import Any, Self

import numpy as np

from models.kernel import defaults
from sim.sensors.learner import Calibration, Learner
from sim.settings.base import Settings
from sim.settings.errors import InputError
from sim.settings.units import NonNegative, Positive
from sim.settings.warning import warn


class Schedule(Settings):
    """After t updates, the step is `step` / (1 + t / after)^power. A pruning budget shrinks with its square."""

    power: NonNegative = 0.5
    """How fast the step shrinks."""
    after: Positive = 100.0
    """The number of updates after which it starts to."""


class GradientLearner(Learner):
    """The base of learners that take stochastic gradient steps."""

    step: Positive | None = None
    """η. By default 0.1, or 0.5 for labels. For the KOMP learners it is at most 0.5 (labels: 4) over the most
    neighbours, and at most the steady step. All are divided by the largest κ(x, x) and the largest weight.
    """
    schedule: Schedule | None = None
    """Let the step shrink. By default, it is constant."""

    def step_after(self, updates: Any) -> Any:
        """η for a model that has made so many updates, or for an array of such counts."""
        assert self.step is not None
        if self.schedule is None:
            return self.step
        return self.step / (1 + updates / self.schedule.after) ** self.schedule.power

    def _default_step(self, calibration: Calibration) -> float:
        """For a kernel and weights that are at most 1."""
        return defaults.choose_step(calibration.classifies)

    def with_defaults(self, calibration: Calibration) -> Self:
        problem, train = calibration.problem, calibration.rows
        reach = defaults.largest_value(problem.kernel, train.inputs)
        heaviest = float(np.abs(train.weights).max()) or 1.0
        step = self.step or defaults.rounded(self._default_step(calibration) / reach / heaviest)
        if step * problem.regularization >= 1:
            raise InputError("step × regularization must be below 1, or each update wipes out the model.")
        if not calibration.classifies and step * reach * heaviest >= 1:
            warn(
                f"A step of {step:g} looks unstable: each update overshoots its own sample by more than it "
                f"corrects. Try {0.1 / reach / heaviest:.2g}."
            )
        return self.model_copy(update={"step": step})
