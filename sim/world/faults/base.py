"""What every kind of fault has in common."""

from typing import TYPE_CHECKING, ClassVar

from models.channel.steps import NEVER
from sim.clock import ticks
from sim.settings.base import Name, Names
from sim.settings.kinds import Kind
from sim.settings.span import Spanned

if TYPE_CHECKING:
    from sim.network.layout import Layout
    from sim.world.timetable import Timetable


class Fault(Kind, Spanned):
    """The base of faults. One holds from `at` up to, not including, `until`."""

    family: ClassVar[str] = "fault"
    _methods: ClassVar[tuple[str, ...]] = ("schedule",)
    home: ClassVar[str] = "sim.world.faults"
    _subject: ClassVar[str] = "The fault"

    name: Name | None = None
    """What the report calls it, and a key by which `--set` can reach it."""

    @property
    def span(self) -> tuple[int, int]:
        """`at` and `until` in nanoseconds."""
        return ticks(self.at), NEVER if self.until is None else ticks(self.until)

    def label(self) -> str:
        """A few words for the report."""
        return self.kind_name.replace("_", " ")

    def schedule(self, timetable: "Timetable") -> None:
        """Write what this fault does into the timetable. One that writes nothing is warned of.

        `timetable.select(names)` gives nodes' numbers, and `timetable.stop(node, start, end,
        lose_state=False)` takes one down. `timetable.cut(links, start,
        end)` cuts the links that `timetable.links_of(nodes)` gives.
        """
        raise NotImplementedError

    def _foreseen_changes(self, layout: "Layout") -> float:
        """How many changes of state it will reserve, as far as that is known before any link is laid."""
        return 0


class NodeFault(Fault):
    """The base of faults that strike chosen nodes."""

    node: Names | None = None
    """A node, a group, or a list of them."""
    nodes: Names | None = None
    """The same as `node`."""
    party: Names | None = None
    """The same, for a coalition's parties."""

    @property
    def named(self) -> list[str]:
        """All the names given."""
        return [*(self.node or []), *(self.nodes or []), *(self.party or [])]

    def label(self) -> str:
        names = ", ".join(self.named) if len(self.named) <= 3 else f"{len(self.named)} nodes"
        return f"{super().label()}: {names}" if names else super().label()

    def struck(self, timetable: "Timetable") -> list[int]:
        """The chosen nodes."""
        return timetable.select(self.named)
