"""When each node is down, and when it is not a member."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from models.channel.steps import NEVER


@dataclass(frozen=True, order=True, slots=True)
class Outage:
    """A node is down from the tick `start` up to, not including, `end`."""

    start: int
    end: int
    lose_state: bool = False
    fetch_model: bool = False


class Lives:
    """What faults have said of each node, and what that adds up to in a run that lasts until the tick `end`."""

    def __init__(self, end: int) -> None:
        self.end = end
        self.stops: dict[int, list[Outage]] = {}
        self.leaves: dict[int, list[Outage]] = {}
        self.joins: dict[int, list[tuple[int, int, bool]]] = {}  # (start, end, whether it fetches a model)

    def struck(self) -> set[int]:
        """The nodes that may have an outage."""
        return {*self.stops, *self.leaves, *self.joins}

    def absences(self, node: int) -> list[Outage]:
        """When a node is not a member: before it joins, and after it leaves."""
        joins, leaves = sorted(self.joins.get(node, [])), list(self.leaves.get(node, []))
        if joins and not any(leave.start <= joins[0][0] for leave in leaves):
            leaves.append(Outage(0, NEVER))
        for _, end, _ in joins:
            if not any(since <= end < until < NEVER for since, until, _ in joins):
                leaves.append(Outage(end, NEVER))

        def cut_short(leave: Outage) -> Outage:
            for start, end, fetch_model in joins:
                if leave.start <= start < min(leave.end, end):
                    return replace(leave, end=start, fetch_model=fetch_model or leave.fetch_model)
            return leave

        return self._union(map(cut_short, leaves))

    def outages(self, node: int, *more: Outage) -> list[Outage]:
        """When a node is down for any reason, or in `more`, in order."""
        return self._union([*self.stops.get(node, []), *self.absences(node), *more])

    def _union(self, outages: Iterable[Outage]) -> list[Outage]:
        """Outages that overlap or touch are one. Nothing changes at the run's last tick, which only measures."""
        merged: list[Outage] = []
        for outage in sorted(outages):
            if outage.start >= min(outage.end, self.end):
                continue
            if outage.end >= self.end:
                outage = replace(outage, end=NEVER)
            if merged and outage.start <= merged[-1].end:
                last = merged.pop()
                flags = (last.lose_state or outage.lose_state, last.fetch_model or outage.fetch_model)
                outage = Outage(last.start, max(last.end, outage.end), *flags)
            merged.append(outage)
        return merged
