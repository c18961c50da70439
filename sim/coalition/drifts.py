"""Drift: a change, sudden or gradual, in which rows arrive or in what their labels are."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from models.arrays import Bools, Floats, Ints
from sim.clock import ticks
from sim.settings.base import Name
from sim.settings.kinds import Kind
from sim.settings.units import Duration, Share


class Drift(Kind):
    """The base of drifts. It holds for requests, and for the rows that parties gather."""

    family: ClassVar[str] = "drift"
    home: ClassVar[str] = __name__

    name: Name | None = None
    """What the report calls it, and a key by which `--set` can reach it."""
    at: Duration = 0.0
    """When it starts."""
    over: Duration = 0.0
    """How long it takes. Meanwhile a steadily growing share of rows follow it. By default, it is sudden."""
    where: dict[str, Any] = {}
    """The rows that it is about, chosen as in `data.where`. By default, all."""

    def progress(self, when: Ints) -> Floats:
        """The share of rows that follow it at these ticks."""
        elapsed = when - ticks(self.at)
        return np.asarray(np.clip(elapsed / ticks(self.over), 0, 1) if ticks(self.over) else elapsed >= 0, dtype=float)

    def relabelled(self, labels: Ints, chosen: Bools, names: Sequence[str]) -> Ints:
        """Some rows' labels, as indices into `names`, once it holds. `chosen` marks those that meet `where`."""
        return labels

    def chances(self, chances: Floats, chosen: Bools) -> Floats:
        """How likely each of some rows is to arrive, once it holds."""
        return chances


class Arrivals(Drift):
    """Other rows arrive. It replaces any earlier drift of this kind."""

    kind: ClassVar[str] = "arrivals"
    where: Annotated[dict[str, Any], Field(min_length=1)]
    """The rows that it is about, chosen as in `data.where`."""
    share: Share = 1.0
    """The share of arrivals that are among those rows."""

    def chances(self, chances: Floats, chosen: Bools) -> Floats:
        if chosen.all() or not chosen.any():
            return np.ones(len(chosen))
        inside = int(chosen.sum())
        return np.where(chosen, self.share / inside, (1 - self.share) / (len(chosen) - inside))


class Labels(Drift):
    """The same rows have other labels. It comes on top of any earlier drift of this kind."""

    kind: ClassVar[str] = "labels"
    change: Annotated[dict[Name, Name], Field(min_length=1)]
    """Each label that changes, and what it becomes, which may be a new label."""

    def relabelled(self, labels: Ints, chosen: Bools, names: Sequence[str]) -> Ints:
        becomes = np.array([names.index(self.change.get(name, name)) for name in names])
        return np.where(chosen, becomes[labels], labels)
