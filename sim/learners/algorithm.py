"""The settings of algorithms that train any model, and the checks of that model before a run."""

from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from models.kernel import defaults
from models.kernel.problem import Problem, Rows
from models.parametric.packing import Packing, Records
from models.parametric.steps import choose_step, stiffness
from sim.learners.gradient import GradientLearner
from sim.learners.parametric import Linear, Mlp, ParametricModel
from sim.sensors.learner import Calibration, Talk
from sim.sensors.problem import KernelKind
from sim.settings import limits
from sim.settings.errors import InputError, RunError, blame
from sim.settings.kinds import AnyKind, is_built_in
from sim.settings.plugins import blaming_plugins
from sim.settings.units import Count, Positive
from sim.settings.warning import warn

_TRIED_ROWS, _STIFFNESS_ROWS = 7, 100
_NUDGE, _AGREEMENT = 1e-6, 1e-3


class Algorithm(GradientLearner):
    """The base of learners that move vectors of parameters. `create_fleet_model` gives an `AlgorithmModel`."""

    has_constraints: ClassVar[bool] = False
    _copies: ClassVar[tuple[int, int]] = (3, 0)  # of a vector, for each sensor and for each directed edge
    _step_share: ClassVar[float] = 1.0  # of the step that plain descent would choose

    step: Positive | None = None
    """η. With one, the data are used as they are. By default they are scaled and centred, and η is chosen from them."""
    model: Annotated[ParametricModel, AnyKind()] = Linear.model_construct()
    """What is trained."""
    batch: Count | Literal["all"] = 16
    """The rows in a mini-batch, which are drawn with replacement; or `all` of a sensor's."""
    local_steps: Annotated[Count, Field(le=100_000)] = 1
    """The gradient steps in a round."""
    precision: Literal["float64", "float32", "float16", "int8"] = "float64"
    """The type of the numbers in a message. `int8` has 127 levels on each side of 0, up to the largest number."""

    def with_defaults(self, calibration: Calibration) -> Self:
        if not self._is_parametric:
            return super().with_defaults(calibration)
        rows, problem = calibration.rows, calibration.problem
        chosen = self.model
        if isinstance(chosen, Mlp) and not (self.step or chosen.output_gain or calibration.classifies):
            gain = defaults.rounded(min(1.0, defaults.target_scale(rows.targets)))
            chosen = chosen.model_copy(update={"output_gain": gain})
        model = chosen._sized(rows.inputs.shape[1], rows.targets.shape[1])
        with blame("model"):
            try:
                with blaming_plugins():
                    sizes = len(calibration.names), len(problem.neighbour), int(np.diff(rows.first).max())
                    self._check_memory(model, *sizes)
                    _try(model, rows)
                    step = self.step or self._choose_step(model, calibration)
            except RunError as error:
                raise InputError(str(error)) from error
        if step * problem.regularization >= 1:
            raise InputError("step × regularization must be below 1, or each update wipes out the model.")
        return self.model_copy(update={"step": step, "model": chosen})

    @property
    def _is_parametric(self) -> bool:
        return True

    @property
    def _heeds(self) -> tuple[str, ...]:
        return ("compute_time", "sends") if self._is_parametric else ("sends",)

    @property
    def _wants_scaling(self) -> bool:
        return self.step is None

    def _packing(self, size: int) -> Packing:
        return Packing(size, self.precision)

    def _numbers(self, inputs: int, outputs: int) -> float:
        """The size of a packed vector, in numbers of 8 bytes."""
        return self._packing(self.model._sized(inputs, outputs)._size()).dtype.itemsize / 8

    def _choose_step(self, model: ParametricModel, calibration: Calibration) -> float:
        rows = calibration.rows
        step = choose_step(rows, calibration.classifies, None if self.batch == "all" else self.batch)
        if not calibration.classifies:  # a label's loss has bounded slopes, and flattens as it is learned
            step *= self._step_share
            if not isinstance(model, Linear):  # its curvature grows with its width, and with the targets to be reached
                step /= max(1.0, _stiffness(model, rows) / 2, defaults.target_scale(rows.targets))
        return defaults.rounded(step)

    def _check_size(self, kernel: KernelKind, sensors: int, inputs: int, outputs: int) -> None:
        if is_built_in(type(self.model)):
            with blame("model"):
                self._check_memory(self.model._sized(inputs, outputs), sensors, edges=0, rows=1)

    def _check_memory(self, model: ParametricModel, count: int, edges: int, rows: int) -> None:
        """For `count` sensors, none of which has more than so many `rows`."""
        size = model._size()
        if (numbers := size * (self._copies[0] * count + self._copies[1] * edges)) > limits.PARAMETERS:
            raise InputError(
                f"{count:,} sensors with {size:,} parameters each would keep at least {numbers:,} numbers, past "
                f"the limit of {limits.PARAMETERS:,}. Use a smaller model, or fewer sensors."
            )
        batch = rows if self.batch == "all" else self.batch
        widths = model.inputs + model.outputs + 2 * sum(model.hidden if isinstance(model, Mlp) else ())
        if (numbers := count * batch * widths) > limits.PARAMETERS:
            message = f"Batches of {batch:,} rows would take {numbers:,} numbers, past the limit of"
            raise InputError(f"{message} {limits.PARAMETERS:,}. Make them smaller.", "batch")


class NeighbourAlgorithm(Algorithm):
    """The base of the built-in algorithms that send one packet to each neighbour in a round."""

    _vectors_sent: ClassVar[int] = 1  # in that packet

    def _talk(self, problem: Problem, inputs: int, outputs: int) -> Talk | None:
        return Talk(self._vectors_sent * self._numbers(inputs, outputs))

    def _row_format(self, problem: Problem, inputs: int, outputs: int) -> Records:
        size = self.model._sized(inputs, outputs)._size()
        return self._packing(size).pack(np.zeros((0, size)))


def _stiffness(model: ParametricModel, rows: Rows) -> float:
    random = np.random.default_rng(0)
    start, inputs = model._start(random)[None], rows.inputs[random.integers(len(rows.inputs), size=_STIFFNESS_ROWS)]
    return stiffness(
        start,
        inputs,
        lambda vector: model._predict_all(vector, inputs),
        lambda slopes: model._gradients(start, inputs[None], lambda outputs: slopes),
    )


def _try(model: ParametricModel, rows: Rows) -> None:
    """Call each of a model's methods on a few rows, and compare its gradient with a finite difference."""
    if type(model).gradient is ParametricModel.gradient or type(model).initial is ParametricModel.initial:
        raise InputError(f"{type(model).__name__} needs the methods initial(), predict() and gradient().")
    random = np.random.default_rng(0)
    # As many rows as inputs or outputs would hide a transposed shape.
    count = next(count for count in range(_TRIED_ROWS, 2 * _TRIED_ROWS) if count not in (model.inputs, model.outputs))
    start, inputs = model._start(random)[None], rows.inputs[random.integers(len(rows.inputs), size=count)]
    if not np.isfinite(model._predict_all(start, inputs)).all():
        raise InputError("The model's first predictions are not all finite numbers.")
    model._caution()
    if model._saved_form():
        return
    slopes: Any = random.standard_normal((1, count, model.outputs))
    for _ in range(3):  # a difference may straddle a kink
        point, direction = start + 0.1 * random.standard_normal(start.shape), random.standard_normal(start.shape)
        claimed = float(np.vdot(model._gradients(point, inputs[None], lambda outputs: slopes), direction))
        ahead, behind = (model._predict_all(point + sign * _NUDGE * direction, inputs) for sign in (1, -1))
        if abs((found := float(np.vdot(slopes, ahead - behind)) / (2 * _NUDGE)) - claimed) <= _AGREEMENT * abs(found):
            return
    warn(
        f"The gradient of {model.kind_name} does not match its predictions: in one direction it gives {claimed:.4g}, "
        f"and a finite difference {found:.4g}. It should be that of the sum of slopes × predictions."
    )
