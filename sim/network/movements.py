"""Kinds of movement."""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from models.arrays import Floats
from models.channel import mobility
from sim.settings.base import Names
from sim.settings.kinds import Kind
from sim.settings.units import Duration, Interval, Number, Speed


class Movement(Kind):
    """The base of the kinds of movement."""

    family: ClassVar[str] = "movement"
    _methods: ClassVar[tuple[str, ...]] = ("track",)
    home: ClassVar[str] = __name__

    nodes: Names | None = None
    """The nodes or groups that move. By default, all that have a position."""

    def track(self, start: Floats, times: Floats, degrees: bool, generator: np.random.Generator) -> Floats:
        """One node's position at each of `times`, in seconds. The first time is 0."""
        raise NotImplementedError


class Drifting(Movement):
    """Carried by a steady current, and by a random velocity of each node's own.

    That velocity is an Ornstein-Uhlenbeck process. It leaves out coasts, and currents that vary by place.
    """

    kind: ClassVar[str] = "drift"
    speed: Speed = 0.0
    """The current's speed."""
    heading: Number = 90.0
    """Where the current flows to, in degrees clockwise from north (or from the y axis)."""
    spread: Speed = 0.0
    """The standard deviation of the random velocity, on each axis."""
    memory: Interval = 3600.0
    """How long the random velocity takes to forget its past."""

    def track(self, start: Floats, times: Floats, degrees: bool, generator: np.random.Generator) -> Floats:
        angle = np.radians(self.heading)
        current = self.speed * np.array([np.sin(angle), np.cos(angle)])
        return mobility.drift(start, times, degrees, current, self.spread, self.memory, generator)


class Waypoints(Movement):
    """From where the node starts, through a list of points, along straight lines in the coordinates."""

    kind: ClassVar[str] = "waypoints"
    points: Annotated[list[tuple[Number, Number]], Field(min_length=1)]
    """Each as [lat, lon], or as [x, y] where positions are in metres."""
    speed: Annotated[Speed, Field(gt=0)]
    """How fast the node travels."""
    pause: Duration = 0.0
    """How long it waits at each point."""
    repeat: bool = False
    """Whether it returns to its start and goes round again."""

    def track(self, start: Floats, times: Floats, degrees: bool, generator: np.random.Generator) -> Floats:
        route = np.vstack([start, self.points])
        return mobility.waypoints(route, times, degrees, self.speed, self.pause, self.repeat)
