"""The settings of batteries, and of the power that a radio draws from them."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from sim.settings.base import Names, Settings, wrong
from sim.settings.units import Duration, Energy, Interval, Power, Share

DAY = 86_400


class Draw(Settings):
    """The power of a radio in each of its states."""

    send: Power | None = None
    """While it transmits. By default, the preset's; on a link, `send_energy` times the bandwidth."""
    receive: Power | None = None
    """While it takes in a frame. By default, the preset's; on a link, `receive_energy` times the bandwidth."""
    listen: Power | None = None
    """While it is on and does neither. By default, the preset's; on a link, nothing."""
    sleep: Power | None = None
    """While it sleeps, which only a radio does. By default, the preset's."""


class Battery(Settings):
    """The store of energy of some nodes. A node that has spent it all stops, as in a crash."""

    capacity: Annotated[Energy, Field(gt=0)] | None
    """What it holds when full, as it is at the start. `unlimited` is for a node on the mains."""
    nodes: Names | None = None
    """The nodes or groups that have such a battery. By default, all."""
    sensing: Energy = 0.0
    """What a sensor spends on each sample."""
    computing: Energy = 0.0
    """What a node spends on each update of its model, or on each request or training that it works on."""
    idle: Power = 0.0
    """What the rest of a running node draws all the time."""
    harvest: Power = 0.0
    """A power that charges it. With `daylight`, this is the peak at noon."""
    daylight: Annotated[Interval, Field(ge=3600, le=DAY)] | None = None
    """How long the sun is up each day. The harvest then follows half a sine wave, and is nothing at night. It changes
    in steps of 10 minutes.
    """
    sunrise: Annotated[Duration, Field(lt=DAY)] = 0.0
    """When the sun rises, from the start of the run and of each day after it."""
    restart: Annotated[Share, Field(gt=0)] = 0.1
    """The share of its capacity that an empty node must harvest before it starts again."""
    lose_state: bool = False
    """Whether a node that ran empty starts again with no model."""

    @model_validator(mode="before")
    @classmethod
    def _from_a_capacity(cls, data: Any) -> Any:
        data = data if isinstance(data, dict | Battery) else {"capacity": data}
        unlimited = isinstance(data, dict) and str(data.get("capacity")).lower() == "unlimited"
        return data | {"capacity": None} if unlimited else data

    @model_validator(mode="after")
    def _has_something_to_harvest(self) -> Self:
        if self.daylight and not self.harvest:
            raise wrong("harvest", "Daylight charges nothing by itself. Give the power at noon, such as `20 mW`.")
        return self

    @model_validator(mode="after")
    def _holds_any_one_lump(self) -> Self:
        for key in ("sensing", "computing"):
            if self.capacity and (joules := getattr(self, key)) > self.capacity:
                message = f"{joules:g} J each time is more than the {self.capacity:g} J of a full battery."
                raise wrong(key, f"{message} Check the units of both, as in `1 mJ` and `2500 mAh at 3 V`.")
        return self
