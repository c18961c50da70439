"""Faults of links. A packet is lost if its transmission starts during one; a packet already in flight arrives."""

from typing import TYPE_CHECKING, Annotated, ClassVar

import numpy as np
from pydantic import Field

from models.channel.geometry import distances
from models.channel.link import Fate
from sim.network.links import LinkChoice
from sim.settings.base import Names
from sim.settings.errors import InputError
from sim.settings.units import Distance, Number
from sim.world.faults.base import Fault

if TYPE_CHECKING:
    from sim.world.timetable import Timetable


class LinkDown(Fault, LinkChoice):
    """Cuts the chosen links. With `around`, a node or a party is out of reach but keeps running."""

    kind: ClassVar[str] = "link_down"

    def label(self) -> str:
        if self.around:
            return f"out of reach: {', '.join(self.around[:3])}"
        ends = self.between or (self.source or ["any"], self.target or ["any"])
        return f"link down: {' to '.join(', '.join(end[:3]) for end in ends)}"

    def schedule(self, timetable: "Timetable") -> None:
        timetable.cut(timetable.wiring.choose(self), *self.span, Fate.LINK_DOWN)


class Partition(Fault):
    """Cuts every link between different sides, until the partition heals."""

    kind: ClassVar[str] = "partition"
    sides: Annotated[list[Names], Field(min_length=1)]
    """Lists of nodes or groups. The nodes in none of them are one more side."""

    def schedule(self, timetable: "Timetable") -> None:
        wiring = timetable.wiring
        side = np.zeros(len(wiring.names), dtype=int)
        for number, names in enumerate(self.sides, start=1):
            nodes = timetable.select(names)
            if twice := [node for node in nodes if side[node]]:
                raise InputError(f"'{wiring.names[twice[0]]}' is on two sides. Keep it on one.")
            side[nodes] = number
        timetable.cut(np.flatnonzero(side[wiring.source] != side[wiring.target]), *self.span, Fate.PARTITION)


class Blackout(Fault):
    """Cuts every link."""

    kind: ClassVar[str] = "blackout"

    def schedule(self, timetable: "Timetable") -> None:
        timetable.cut(np.arange(len(timetable.wiring.source)), *self.span, Fate.BLACKOUT)


class Jamming(Fault):
    """Nodes inside a circle can neither send nor receive, for as long as they are inside."""

    kind: ClassVar[str] = "jamming"
    center: tuple[Number, Number]
    """As [lat, lon], or as [x, y] where positions are in metres."""
    radius: Distance
    """How far the jammer reaches."""

    def schedule(self, timetable: "Timetable") -> None:
        wiring = timetable.wiring
        if wiring.layout.degrees is None:
            wiring.layout.sites([0]).require_positions("Jamming")
        inside = distances(wiring.tracks.positions, np.array(self.center), wiring.tracks.degrees) < self.radius
        if not inside.any():
            raise InputError("No node is ever inside this circle. Check the order of `center`, and the radius.")
        timetable.cut_by_step(
            lambda step: inside[step, wiring.source] | inside[step, wiring.target], *self.span, Fate.JAMMED
        )
