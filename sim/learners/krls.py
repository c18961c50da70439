"""The strongest baseline that learns alone."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field

from models.arrays import Floats
from models.kernel import defaults
from models.kernel.krls import KRLS
from sim.sensors.learner import Calibration, Learner
from sim.sensors.model import EXPANSION, Model, Sample
from sim.sensors.sensor import Sensor
from sim.settings.units import Count, Positive

_RIDGE = 0.03


class Krls(Learner):
    """Kernel recursive least squares on a budget. Each sensor learns alone, by squared error whatever the loss.

    It minimises the sum of squared errors plus `ridge` · ‖f‖², with no step and no λ. That is exact until the
    dictionary reaches `max_order`, and approximate from then on. Labels are one-hot targets. A fetched model counts as
    one sample at each of its points.
    """

    kind: ClassVar[str] = "krls"
    max_order: Count = 50
    """The budget: the most elements in a dictionary."""
    ridge: Positive | None = None
    """The weight of ‖f‖² against the sum of squared errors. By default, 0.03 of the mean trust weight."""
    forgetting: Annotated[Positive, Field(le=1)] = 1.0
    """The share of what it knew that a model keeps at each update. Try 0.999 for a field that drifts."""

    def create(self, sensor: Sensor) -> Model:
        return KrlsModel(sensor, self)

    def with_defaults(self, calibration: Calibration) -> Self:
        usual = float(abs(calibration.rows.weights).mean()) or 1.0
        return self.model_copy(update={"ridge": self.ridge or defaults.rounded(_RIDGE * usual)})


class KrlsModel(Model):
    """A sensor's least squares."""

    def __init__(self, sensor: Sensor, learner: Krls) -> None:
        assert learner.ridge is not None
        self.function = KRLS(
            sensor.kernel, sensor.inputs, sensor.outputs, learner.ridge, learner.max_order, learner.forgetting
        )

    def predict(self, inputs: Floats) -> Floats:
        return self.function.predict(inputs)

    def update(self, sample: Sample, replies: Mapping[int, Floats]) -> None:
        # "Prefer not this label" spreads the target over the others.
        target = sample.y if sample.weight >= 0 else (1 - sample.y) / max(len(sample.y) - 1, 1)
        self.function.update(sample.x, target, abs(sample.weight))

    def order(self) -> int:
        return len(self.function.points)

    def squared_norm(self) -> float:
        return self.function.squared_norm()

    def state(self) -> Mapping[str, Floats]:
        return {"points": self.function.points, "weights": self.function.weights}

    def adopt(self, state: Mapping[str, Floats]) -> None:
        # The neighbour's certainty is not sent, so its function counts as one sample at each of its points.
        points = state["points"]
        for x, y in zip(points, self.function.kernel(points, points) @ state["weights"], strict=True):
            self.function.update(x, y)

    def saved_form(self) -> Mapping[str, Any]:
        return EXPANSION
