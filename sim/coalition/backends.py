"""The ways in which the policy agent can reach FastLAS."""

from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field

from sim.settings.base import find_file
from sim.settings.errors import InputError
from sim.settings.kinds import Kind
from sim.settings.units import Interval, Whole

if TYPE_CHECKING:
    from models import fastlas


class Backend(Kind):
    """The base of back ends."""

    family: ClassVar[str] = "backend"
    home: ClassVar[str] = __name__
    default_kind: ClassVar[str | None] = "embedded"

    def build(self) -> "fastlas.Backend":
        """The learner itself."""
        raise NotImplementedError

    def _check(self) -> None:
        """Before the run, refuse a back end that cannot work."""


class Embedded(Backend):
    """Shoal's own implementation of FastLAS's learning."""

    kind: ClassVar[str] = "embedded"
    work_limit: Whole | None = 1_000_000
    """Steps for each retrain, of about a microsecond. At the limit, the best rules so far are used. null is none."""
    out_of_reach: Literal["short", "persist"] = "short"
    """Where the optimum is plainly beyond the limit: use the quicker search of `max_rules`, or go on to the limit."""

    def build(self) -> "fastlas.Backend":
        from models import fastlas

        return fastlas.Embedded(self.work_limit)


def _program(value: object) -> object:
    return str(find_file(value)) if "/" in str(value) else value


class Executable(Backend):
    """The real FastLAS. It is far slower, and may break ties between equally good rules another way."""

    kind: ClassVar[str] = "executable"
    program: Annotated[str, BeforeValidator(_program)] = "FastLAS"
    """Its path, or its name on PATH."""
    time_limit: Annotated[Interval, Field(le=1e6)] = 600.0
    """The wall-clock time for each retrain. At the limit the retrain fails, and the old policy stays."""

    def build(self) -> "fastlas.Executable":
        from models import fastlas

        return fastlas.Executable(self.program, self.time_limit)

    def _check(self) -> None:
        from models.fastlas import LearningError

        try:
            self.build().check(bounds=False)  # a policy's task has no num_var
        except LearningError as error:
            raise InputError(str(error)) from None
