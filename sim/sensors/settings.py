"""The `sensors` section of a scenario."""

from importlib.util import find_spec
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, WithJsonSchema, field_validator, model_validator

from sim.sensors.learner import Learner
from sim.sensors.problem import ProblemSettings
from sim.sensors.roles import Role
from sim.settings.base import Names, Settings, wrong
from sim.settings.kinds import AnyKind
from sim.settings.units import Duration, Interval
from sim.settings.warning import warn


def _plain_name(name: str) -> str:
    if not name or "." in name:
        raise ValueError("A role's name becomes part of dotted keys, so it needs a letter and can have no dot.")
    return name


class FleetSettings(Settings):
    """How a fleet of sensors learns."""

    period: Interval = 1.0
    """The time between a sensor's samples."""
    deadline: Interval | None = None
    """How long after its sample a sensor updates, with the replies that have come. By default, half a period."""
    clocks: Literal["in_step", "out_of_step"] = "in_step"
    """Whether all sensors sample together, or each at its own random phase within the period."""
    problem: ProblemSettings = ProblemSettings.model_construct()
    """What is to be learned."""
    learner: Annotated[Learner, AnyKind()] = Field(default_factory=lambda: Learner.parse({}))
    """How."""
    compute_time: Duration = 0.0
    """How long a step of computing takes, such as a gradient on one batch."""
    compute_jitter: Duration = 0.0
    """A further time for each step, uniform between 0 and this, and drawn anew for each computation."""
    roles: dict[Annotated[str, AfterValidator(_plain_name)], Role] = {}
    """Sensors that differ from the rest, under names of your choice."""
    measure_constraints: bool | None = None
    """Whether to measure the violation, at a prediction for each link and round. By default, unless the learner says
    that it has no constraints and `problem.tolerance` is not set. `gossip`, `fedavg`, `central` and `krls` are
    measured, since they stand beside the constrained learners.
    """
    on_divergence: Literal["stop", "crash"] = "stop"
    """When a sensor's model diverges: whether the run stops, or that sensor crashes for good and the rest go on. A
    warning then names it, `sensors.diverged` counts it, and the scores leave it out.
    """

    @property
    def learners(self) -> list[Learner]:
        """The fleet's own, and then those of roles."""
        return [self.learner, *(role.learner for role in self.roles.values() if role.learner)]

    @model_validator(mode="after")
    def _rounds_do_not_overlap(self) -> Self:
        if self.deadline and self.deadline > self.period:
            raise wrong("deadline", f"A round must end before the next starts. Use at most {self.period:g} s.")
        return self


class Sensors(FleetSettings):
    """Sensors that learn a function together, one at each station of the data."""

    reference: Annotated[bool, WithJsonSchema({"enum": [True, False, "if_installed"]})] = False
    """Also solve the problem in batch with CVXPY, and record how far the sensors are from that optimum."""
    vacant_sites: Names = []
    """Stations that get no sensor. Nothing learns from their rows, and they are scored like dead sensors' sites."""

    @field_validator("reference", mode="before")
    @classmethod
    def _look_for_the_solver(cls, wanted: object) -> object:
        """Settled as the scenario is read, so that a study's runs, and their fingerprints, all agree on it."""
        if wanted != "if_installed":
            return wanted
        if not (installed := find_spec("cvxpy") is not None):
            warn("There will be no optimum or optimality gap: they need the extra `optimum`.")
        return installed
