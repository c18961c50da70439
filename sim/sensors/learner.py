"""The interface of learners: a `Learner` holds the settings, and makes the sensors' models."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from numpy.typing import NDArray

from models.arrays import Bools
from models.kernel.problem import Problem, Rows
from sim.sensors.fleet_model import FleetModel
from sim.sensors.model import Model
from sim.sensors.separate import SeparateModels
from sim.settings.kinds import Kind

if TYPE_CHECKING:
    from sim.sensors.fleet import Fleet
    from sim.sensors.problem import KernelKind
    from sim.sensors.sensor import Sensor


@dataclass(frozen=True)
class Calibration:
    """What is known of a fleet before it is deployed.

    `names` and `problem` are as in `Fleet`. `rows` has, read-only, the `inputs`, `targets`, `weights` and `owners` of
    all the training rows, as learners see them. With `classifies`, the targets are one-hot labels.
    """

    names: tuple[str, ...]
    classifies: bool
    problem: Problem
    rows: Rows


class Talk(NamedTuple):
    """The numbers that each sensor sends to each neighbour, or to a `hub`, in every so many rounds; and gets back."""

    out: float
    back: float = 0
    every: int = 1
    neighbours: int | None = None  # the most that it talks to
    hub: str | None = None


class Learner(Kind):
    """The base of learners. A subclass declares its settings as fields, and writes `create` or `create_fleet_model`."""

    family: ClassVar[str] = "learner"
    _methods: ClassVar[tuple[str, ...]] = ("create", "create_fleet_model")
    home: ClassVar[str] = "sim.learners"
    _usual_home: ClassVar[str | None] = "sim.learners.primal_dual"
    default_kind: ClassVar[str | None] = "two_sided"
    has_constraints: ClassVar[bool] = True
    """Set it to False if the learner ignores the tolerances. Their violation is then measured only on request."""
    _is_compiled: ClassVar[bool] = False
    _is_idle: ClassVar[bool] = False

    def create(self, sensor: "Sensor") -> Model:
        """A fresh model for one sensor, as it starts: for the first time, or after a crash that lost its state.

        Until then it counts as zero everywhere.
        """
        raise NotImplementedError

    def create_fleet_model(self, fleet: "Fleet") -> FleetModel:
        """The models of all the sensors, as one object. By default, `create` makes one for each."""
        return SeparateModels(fleet, self.create)

    def with_defaults(self, calibration: Calibration) -> Self:
        """These settings, with those that depend on the data filled in. They are saved with the results.

        Return `self.model_copy(update=...)`. It may raise `InputError`, with the key of the setting at fault.
        """
        return self

    @property
    def _heeds(self) -> tuple[str, ...]:
        """Which of `compute_time` and `sends` a built-in learner acts on."""
        return ()

    @property
    def _is_parametric(self) -> bool:
        """Whether its models are vectors of parameters, which need no kernel."""
        return False

    @property
    def _wants_scaling(self) -> bool:
        """Whether such a learner's defaults are for scaled inputs and centred targets."""
        return False

    @property
    def _hub(self) -> str | None:
        """The sensor that the others learn through."""
        return None

    def _check_size(self, kernel: "KernelKind", sensors: int, inputs: int, outputs: int) -> None:
        """Refuse what is past a limit, before any row is made."""

    def _check_links(self, names: Sequence[str], problem: Problem, heard: Bools) -> None:
        """Refuse links that it cannot work over. `heard` is whether each edge's owner can hear its neighbour."""

    def _row_format(self, problem: Problem, inputs: int, outputs: int) -> NDArray[Any] | None:
        """That of the rows that it will share, as an array with none."""
        return None

    def _talk(self, problem: Problem, inputs: int, outputs: int) -> Talk | None:
        """What it will send, if that is known before a run."""
        return None
