"""A user's settings may name a type that is defined further down."""

from typing import Annotated, Literal

from pydantic import Field

from sim.settings.base import Settings


class Inner(Settings):
    pace: "Pace" = "fast"
    start: "Start" = 0


class Outer(Settings):
    inner: Inner


Pace = Literal["fast", "slow"]
Start = Annotated[int, Field(alias="from")]


def test_a_group_that_was_first_read_inside_another_learns_its_own_keys():
    assert Outer.model_validate({"inner": {"pace": "slow"}}).inner.pace == "slow"
    inner = Inner.model_validate({"pace": "SLOW", "from": 3})
    assert (inner.pace, inner.start) == ("slow", 3)
