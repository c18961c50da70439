"""The `require` section of a scenario."""

from typing import Annotated, Self

from pydantic import Field, WithJsonSchema, model_validator

from sim.settings.base import Name, Settings, wrong
from sim.settings.units import Duration, Number, Share

# Its unit is the metric's, which only the plan knows.
Bound = Annotated[
    Number | str,
    Field(union_mode="left_to_right"),
    WithJsonSchema({"type": ["number", "string"], "x-unit": "number, or one with the metric's unit"}),
]


class Requirement(Settings):
    """A bound on a metric: at the end, at every measurement from a time on, or soon after each fault."""

    metric: str
    """The metric's dotted name, as in `summary.json`."""
    name: Name | None = None
    """What verdicts call it, and a key by which `--set` can reach it."""
    at_least: Bound | None = None
    """The least value that passes. A bound may have its metric's unit, as in `90%`, `2 MB`, `5 min` or `2 years`."""
    at_most: Bound | None = None
    """The greatest value that passes."""
    start: Duration | None = Field(None, alias="from")
    """Judge every measurement from this time on. By default, only the final value is judged."""
    until: Duration | None = None
    """With `from`, the last time that is judged."""
    recover_within: Duration | None = None
    """How soon after each fault the metric must be back within its bounds or, with none, at its earlier level. With
    bounds, every measurement from the first fault on (or from `from`) must be within them, except during a fault and
    for this long after it. For a fault that never ends, the time counts from its start.
    """
    share: Share | None = None
    """The share of a study's runs that must be proved to pass, at 95% confidence. By default, every run must pass."""

    @property
    def bounded(self) -> bool:
        """Whether it gives a bound of its own."""
        return self.at_least is not None or self.at_most is not None

    @model_validator(mode="after")
    def _can_be_judged(self) -> Self:
        if not self.bounded and self.recover_within is None:
            raise wrong("metric", "Say what this metric must do, with `at_least`, `at_most` or `recover_within`.")
        if not self.bounded and self.start is not None:
            raise wrong("from", "`from` needs a bound. Add `at_least` or `at_most`, or remove it.")
        if self.until is not None and (self.start is None or self.until < self.start):
            raise wrong("until", "`until` needs a `from` that is not after it.")
        if self.share is not None and not 0 < self.share <= 1 - 1e-6 and self.share != 1:
            raise wrong("share", "Give a share above 0 and up to 99.9999%, or leave it out to ask for every run.")
        return self
