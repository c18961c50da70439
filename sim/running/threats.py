"""The `threats` section: the faults that `break` may add to a scenario."""

from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from models.arrays import Bools
from sim.clock import seconds
from sim.network.layout import Layout
from sim.network.wiring import Wiring
from sim.settings.base import Name, Names, wrong
from sim.settings.errors import InputError, blame
from sim.settings.kinds import Kind
from sim.settings.units import Count, Distance, Duration, Interval, Number


class Threat(Kind):
    """The base of threats. The search chooses where and when each fault strikes."""

    family: ClassVar[str] = "threat"
    home: ClassVar[str] = __name__
    passed_on: ClassVar[tuple[str, ...]] = ()  # the keys that its faults take as they are

    name: Name | None = None
    """A key by which `--set` can reach it."""
    count: Annotated[Count, Field(le=100)] = 1
    """The most faults of this kind in one run."""
    start: Duration = Field(0.0, alias="from")
    """The earliest time at which one starts."""
    until: Duration | None = None
    """The latest time at which one ends. By default, it need never end."""
    longest: Interval | None = None
    """The longest that one lasts. By default, there is no limit."""

    @model_validator(mode="after")
    def _leaves_time(self) -> Self:
        if self.until is not None and self.until <= self.start:
            raise wrong("until", f"This leaves no time for a fault. Make it later than `from`, {self.start:g} s.")
        return self

    def check(self, wiring: Wiring) -> None:
        """Raise `InputError` if it could strike nothing, since a search would then pass for want of a fault."""
        if self.start >= (end := seconds(wiring.layout.end)):
            raise InputError(f"`from` is not before the end of the run, at {end:g} s, so no fault could strike.")

    def fault(self, where: dict[str, Any]) -> dict[str, Any]:
        """The keys of one of its faults, less the times."""
        given = {key: getattr(self, key) for key in self.passed_on if getattr(self, key) is not None}
        return {"kind": self.kind, **where, **given}


class Selective(Threat):
    """The base of threats that choose among nodes."""

    among: Names | None = None
    """The nodes and groups that it may strike; `parties` stands for a coalition's. By default, any that it can."""
    spared: Names | None = Field(None, alias="except")
    """The nodes and groups that it leaves alone."""

    def exposed(self, layout: Layout) -> Bools:
        """Which nodes it may strike."""
        return (_marked(self.among, layout) if self.among is not None else True) & ~self.safe(layout)

    def safe(self, layout: Layout) -> Bools:
        """Which nodes `except` names."""
        return _marked(self.spared or [], layout)

    def check(self, wiring: Wiring) -> None:
        super().check(wiring)
        if not self.exposed(wiring.layout).any():
            raise InputError(f"There is no node here that `{self.kind}` can strike. Check `among` and `except`.")


class LinkThreat(Selective):
    """Cuts links both ways. It may cut any link with an end in `among`, and none in `except`."""

    kind: ClassVar[str] = "link_down"

    def links(self, wiring: Wiring) -> Bools:
        """Which directed links it may cut."""
        exposed, safe = self.exposed(wiring.layout), self.safe(wiring.layout)
        return (exposed[wiring.source] | exposed[wiring.target]) & ~safe[wiring.source] & ~safe[wiring.target]

    def check(self, wiring: Wiring) -> None:
        super().check(wiring)
        if not self.links(wiring).any():
            raise InputError("There is no link here to cut. Check `among`, `except` and the topology.")


class ReachThreat(Selective):
    """Cuts all the links of a node or a party, which keeps running. Its faults are `link_down` with `around`."""

    kind: ClassVar[str] = "out_of_reach"

    def fault(self, where: dict[str, Any]) -> dict[str, Any]:
        return {"kind": "link_down", "around": where["node"]}

    def check(self, wiring: Wiring) -> None:
        super().check(wiring)
        if not self.exposed(wiring.layout)[wiring.source].any():
            raise InputError("There is no link here to cut. Check `among`, `except` and the topology.")


class BlackoutThreat(Threat):
    """Cuts every link."""

    kind: ClassVar[str] = "blackout"


class PartitionThreat(Threat):
    """Splits the network: around a group, along a narrow cut, or around a region."""

    kind: ClassVar[str] = "partition"

    def check(self, wiring: Wiring) -> None:
        super().check(wiring)
        if not len(wiring.source):
            raise InputError("There is no link here to cut.")


class JammingThreat(Selective):
    """Places jammers, each so that it reaches a node in `among`, and none in `except`."""

    kind: ClassVar[str] = "jamming"
    passed_on: ClassVar[tuple[str, ...]] = ("radius",)
    radius: Distance
    """How far a jammer reaches."""

    def check(self, wiring: Wiring) -> None:
        super().check(wiring)
        if wiring.layout.degrees is None:
            wiring.layout.sites([0]).require_positions("Jamming")


class CrashThreat(Selective):
    """Stops nodes, and may restart them. It may strike the sink or the policy agent, unless `except` names them."""

    kind: ClassVar[str] = "crash"
    passed_on: ClassVar[tuple[str, ...]] = ("state", "fetch_model")
    state: Literal["kept", "lost"] = "kept"
    """Whether a node still has its model when it starts again."""
    fetch_model: bool = False
    """Whether a sensor that starts again asks a neighbour for a copy of its model."""


class LeaveThreat(CrashThreat):
    """Has sensors, or parties with their fleets, leave and perhaps return."""

    kind: ClassVar[str] = "leave"

    def exposed(self, layout: Layout) -> Bools:
        able: Bools = np.array([node.role != "policy agent" for node in layout.nodes])
        return super().exposed(layout) & able


class ReadingThreat(Selective):
    """The base of threats to sensors' instruments."""

    def exposed(self, layout: Layout) -> Bools:
        able: Bools = np.array([node.role == "sensor" for node in layout.nodes])
        if self.fault({}).keys() & {"value", "by"}:
            able[list(layout.label_readers)] = False
        return super().exposed(layout) & able


class StuckThreat(ReadingThreat):
    """Has sensors report the same reading over and over."""

    kind: ClassVar[str] = "stuck"
    passed_on: ClassVar[tuple[str, ...]] = ("value",)
    value: Number | None = None
    """That reading, in the target's units. By default, the last one before the fault."""


class DriftThreat(ReadingThreat):
    """Gives sensors' readings a bias that grows steadily."""

    kind: ClassVar[str] = "sensor_drift"
    passed_on: ClassVar[tuple[str, ...]] = ("by", "per")
    by: Number
    """How much the bias grows in the time `per`, in the target's units."""
    per: Interval = 1.0
    """See `by`."""


def check_threats(threats: list[Threat], wiring: Wiring) -> None:
    """Refuse a threat that names what is not there."""
    for number, threat in enumerate(threats):
        with blame(("threats", number)):
            threat.check(wiring)


def _marked(names: list[str], layout: Layout) -> Bools:
    marked = np.zeros(len(layout.nodes), dtype=bool)
    for name in names:
        if name == "parties" and name not in {*layout.index, *layout.groups, *layout.settings.groups}:
            # A party's first node has the name of its group.
            marked |= [node.name == node.group for node in layout.nodes]
        else:
            marked[layout.select([name])] = True
    return marked
