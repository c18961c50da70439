"""Every outage of a run, known before it starts, so that the transport can look ahead. No agent reads it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from models.arrays import Bools, Ints
from models.channel.link import Fate
from models.channel.steps import NEVER, Steps, StepsBuilder
from sim.clock import TICKS_PER_SECOND
from sim.network.wiring import Wiring
from sim.settings import limits
from sim.settings.errors import InputError
from sim.world.faults.readings import ReadingFault


@dataclass(frozen=True, order=True, slots=True)
class Outage:
    """A node is down from the tick `start` up to, not including, `end`."""

    start: int
    end: int
    lose_state: bool = False
    fetch_model: bool = False


class Timetable:
    """Faults write into this. Times are ticks, and nodes and links are numbers."""

    def __init__(self, wiring: Wiring) -> None:
        self.wiring = wiring
        self.reading_faults: dict[int, list[ReadingFault]] = {}
        self._cuts: dict[int, list[tuple[int, int, Fate]]] = {}
        self._stops: dict[int, list[Outage]] = {}
        self._leaves: dict[int, list[Outage]] = {}
        self._joins: dict[int, list[tuple[int, int, bool]]] = {}  # (start, end, whether it fetches a model)
        self._entries = 0.0
        self.cut(np.flatnonzero(wiring.missing), 0, NEVER, Fate.ONE_WAY)
        if np.isfinite(wiring.reach).any():
            self.cut_by_step(lambda step: wiring.lengths(step) >= wiring.reach, 0, NEVER, Fate.OUT_OF_RANGE)
        self._traced = self._traced_links()

    def select(self, names: Sequence[str]) -> list[int]:
        """The nodes that these names of nodes and groups stand for."""
        if not names:
            raise InputError("Say whom this fault strikes, with `node` or `party`.")
        return self.wiring.layout.select(names)

    def links_of(self, nodes: Sequence[int]) -> Ints:
        """The links to and from these nodes."""
        return np.flatnonzero(np.isin(self.wiring.source, nodes) | np.isin(self.wiring.target, nodes))

    def reserve(self, entries: float) -> None:
        """Refuse a timetable that is about to grow too large."""
        self._entries += entries
        if self._entries > limits.TIMETABLE_ENTRIES:
            raise InputError(
                f"Links and nodes would change state about {self._entries:,.0f} times, past the limit of "
                f"{limits.TIMETABLE_ENTRIES:,}. Make changes rarer, or the run shorter."
            )

    def cut(self, links: Ints, start: int, end: int, cause: Fate = Fate.LINK_DOWN) -> None:
        """Lose what these links start to transmit from `start` up to `end`."""
        if start < end:
            self.reserve(len(links))
            for link in links.tolist():
                self._cuts.setdefault(link, []).append((start, end, cause))

    def cut_by_step(self, is_cut: Callable[[int], Bools], start: int, end: int, cause: Fate) -> None:
        """Between `start` and `end`, cut the links that `is_cut` marks at each movement step."""
        tracks = self.wiring.tracks
        since = np.full(len(self.wiring.source), NEVER)
        for step in range(len(tracks.positions) + 1):
            last = step == len(tracks.positions)
            tick, now = (NEVER, np.zeros(len(since), dtype=bool)) if last else (step * tracks.step, is_cut(step))
            ending = np.flatnonzero(~now & (since != NEVER))
            for first in np.unique(since[ending]).tolist():
                self.cut(ending[since[ending] == first], max(first, start), min(tick, end), cause)
            since = np.where(now, np.minimum(since, tick), NEVER)

    def stop(self, node: int, start: int, end: int, *, lose_state: bool = False, fetch_model: bool = False) -> None:
        """Take a node down from `start` up to `end`."""
        self._stops.setdefault(node, []).append(Outage(start, end, lose_state, fetch_model))

    def leave(self, node: int, start: int, end: int, *, lose_state: bool = False, fetch_model: bool = False) -> None:
        """A node is away from `start` up to `end`, or until it next joins."""
        self._leaves.setdefault(node, []).append(Outage(start, end, lose_state, fetch_model))

    def join(self, node: int, start: int, end: int, *, fetch_model: bool = False) -> None:
        """A node is there from `start`, and leaves at `end`. If it has not left before, it is away until then."""
        self._joins.setdefault(node, []).append((start, end, fetch_model))

    def absences(self, node: int) -> list[Outage]:
        """When a node is not a member: before it joins, and after it leaves."""
        joins, leaves = sorted(self._joins.get(node, [])), list(self._leaves.get(node, []))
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

    def outages(self, node: int) -> list[Outage]:
        """When a node is down for any reason, in order."""
        return self._union([*self._stops.get(node, []), *self.absences(node)])

    def _union(self, outages: Iterable[Outage]) -> list[Outage]:
        """Outages that overlap or touch are one. Nothing changes at the run's last tick, which only measures."""
        merged: list[Outage] = []
        for outage in sorted(outages):
            if outage.start >= min(outage.end, self.wiring.layout.end):
                continue
            if outage.end >= self.wiring.layout.end:
                outage = replace(outage, end=NEVER)
            if merged and outage.start <= merged[-1].end:
                last = merged.pop()
                flags = (last.lose_state or outage.lose_state, last.fetch_model or outage.fetch_model)
                outage = Outage(last.start, max(last.end, outage.end), *flags)
            merged.append(outage)
        return merged

    def link_changes(self) -> list[int]:
        """The ticks at which a link starts or stops working, in order."""
        changes = {tick for cuts in self._cuts.values() for cut in cuts for tick in cut[:2]}
        for ticks, losses in self._traced.values():
            changes.update(np.array(ticks[1:])[np.diff(np.array(losses) == 1)].tolist())
        return sorted(changes)

    def compile(self, links: Any) -> tuple[Steps, Ints]:
        """The timetable as step functions. Points the links' records at theirs, and returns each node's cursor."""
        builder, lives = StepsBuilder(), np.zeros(len(self.wiring.names), dtype=np.int64)
        for node in range(len(lives)):
            if ticks := [tick for o in self.outages(node) for tick in (o.start, o.end) if tick != NEVER]:
                lives[node] = builder.add(ticks, [1 - n % 2 for n in range(len(ticks))])
        shared: dict[tuple[tuple[int, int, Fate], ...], int] = {}
        for link, cuts in self._cuts.items():
            if (key := tuple(cuts)) not in shared:
                shared[key] = builder.add(*_causes_over_time(cuts))
            links["cut"][link] = shared[key]
        for link, (ticks, losses) in self._traced.items():
            links["trace"][link], links["fading"][link] = builder.add(ticks, losses, before=losses[0]), True
        return builder.build(), lives

    def _traced_links(self) -> dict[int, tuple[list[int], list[float]]]:
        layout, traced = self.wiring.layout, {}
        if layout.settings.trace is None:
            return {}
        rows = layout.settings.trace.rows
        rows = rows.assign(tick=(rows["time"].clip(upper=limits.SECONDS) * TICKS_PER_SECOND).round().astype("int64"))
        for (source, target), states in rows.groupby(["source", "target"], sort=False):
            ends = (layout.index.get(str(source), -1), layout.index.get(str(target), -1))
            if (link := self.wiring.link_between.get(ends)) is not None:
                traced[link] = (states["tick"].tolist(), (1 - states["delivery"]).tolist())
        if not traced:
            first = f"'{rows['source'].iloc[0]}' to '{rows['target'].iloc[0]}'"
            raise InputError(f"None of this trace's links, such as {first}, is in the topology.", "network.trace")
        return traced


def _causes_over_time(cuts: list[tuple[int, int, Fate]]) -> tuple[list[int], list[float]]:
    """Overlapping cuts as one step function. Where several hold, the cause that `Fate` lists first is blamed."""
    holding, causes = dict.fromkeys(Fate, 0), {}
    for tick, change, cause in sorted(edge for a, b, why in cuts for edge in ((a, 1, why), (b, -1, why))):
        holding[cause] += change
        causes[tick] = float(next((fate for fate, count in holding.items() if count), 0))
    causes.pop(NEVER, None)
    return list(causes), list(causes.values())
