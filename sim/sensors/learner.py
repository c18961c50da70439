"""The interface of learners: a `Learner` holds the settings, and makes a `Model` for each `Sensor`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from numpy.typing import ArrayLike

from models.arrays import Floats
from sim.settings.errors import RunError
from sim.settings.kinds import Kind

if TYPE_CHECKING:
    from sim.sensors.plan import FleetPlan
    from sim.sensors.sensor import Sensor
    from sim.sensors.team import Team
    from sim.world.world import World

# The saved form of a model whose state is `points` and `weights`, for the problem's kernel.
EXPANSION: dict[str, Any] = {"kind": "expansion"}


class Sample(NamedTuple):
    """One round's reading: the inputs, the target (one-hot for a label), and its trust weight."""

    x: Floats
    y: Floats
    weight: float


class Model:
    """One sensor's state. Only `predict` and `update` must be written.

    In each round Shoal calls `query`, and at the deadline `update`. In between, and at any other time, it may call
    `answer` and `receive`, in the order in which their packets arrive. Sensors go by their index in the fleet.
    """

    reply_size: int | None = None
    """How many numbers `answer` returns. By default, one for each output."""

    def predict(self, inputs: Floats) -> ArrayLike:
        """A row of outputs for each row of inputs. The recorder calls this too, so it must change nothing."""
        raise NotImplementedError

    def query(self, sample: Sample) -> ArrayLike | None:
        """The numbers to ask every neighbour about, or None to ask nothing."""
        return None

    def answer(self, neighbour: int, query: Floats) -> ArrayLike:
        """The reply to a neighbour's query: by default, the prediction there. It may not send."""
        return self.predict(query[None])

    def update(self, sample: Sample, replies: Mapping[int, Floats]) -> None:
        """Learn from the round's sample, and from the replies that came in time."""
        raise NotImplementedError

    def receive(self, sender: int, payload: Any) -> None:
        """Take what another sensor sent or broadcast."""

    def order(self) -> int | None:
        """The model's size, for reports."""
        return None

    def squared_norm(self) -> float | None:
        """The squared Hilbert norm, without which the objective is not reported."""
        return None

    def state(self) -> Mapping[str, ArrayLike]:
        """Named arrays that describe the function. They are saved, and sent to a newcomer that asks."""
        return {}

    def adopt(self, state: Mapping[str, Floats]) -> None:
        """Start from a neighbour's `state`."""

    def _form(self) -> dict[str, Any] | None:
        """How `load_models` predicts from a built-in model's `state`."""
        return None


class Learner(Kind):
    """The base of learners. A subclass declares its settings as fields, and writes `create`."""

    family: ClassVar[str] = "learner"
    home: ClassVar[str] = "sim.learners"
    default_kind: ClassVar[str | None] = "two_sided"

    def create(self, sensor: "Sensor") -> Model:
        """A fresh model for one sensor: at the start, and after a crash that loses its state."""
        raise RunError(f"The learner {self.kind_name} needs a method create(self, sensor) that returns a sim.Model.")

    def _fitted(self, plan: "FleetPlan") -> Self:
        """These settings, with the defaults that depend on the data filled in. May warn or refuse."""
        return self

    def _team(self, plan: "FleetPlan", world: "World") -> "Team":
        """All the fleet's models. A built-in learner may keep them in arrays, for speed."""
        from sim.sensors.model_team import ModelTeam

        return ModelTeam(plan, world)
