"""When links do not work: by a fault, by range, or as a measured trace says."""

from collections.abc import Callable
from typing import Any

import numpy as np

from models.arrays import Bools, Ints
from models.channel.link import Fate
from models.channel.steps import NEVER, StepsBuilder
from sim.clock import TICKS_PER_SECOND
from sim.network.wiring import Wiring
from sim.settings import limits
from sim.settings.errors import InputError


class Cuts:
    """Times are ticks, and links are numbers. `spans` has each cut link's (start, end, cause), as they were added."""

    def __init__(self, wiring: Wiring) -> None:
        self.wiring = wiring
        self.spans: dict[int, list[tuple[int, int, Fate]]] = {}
        self._entries = 0.0
        self.add(np.flatnonzero(wiring.missing), 0, NEVER, Fate.ONE_WAY)
        if np.isfinite(wiring.reach).any():
            self.add_by_step(lambda step: wiring.lengths(step) >= wiring.reach, 0, NEVER, Fate.OUT_OF_RANGE)
        self.traced = self._traced_links()

    def reserve(self, entries: float) -> None:
        """Refuse changes of state that are about to grow too many."""
        self._entries += entries
        if self._entries > limits.TIMETABLE_ENTRIES:
            raise InputError(
                f"Links and nodes would change state about {self._entries:,.0f} times, past the limit of "
                f"{limits.TIMETABLE_ENTRIES:,}. Make changes rarer, or the run shorter."
            )

    def add(self, links: Ints, start: int, end: int, cause: Fate) -> bool:
        """Lose what these links start to transmit from `start` up to `end`. Returns whether that cuts anything."""
        if start >= end:
            return False
        self.reserve(len(links))
        for link in links.tolist():
            self.spans.setdefault(link, []).append((start, end, cause))
        return len(links) > 0 and start < self.wiring.layout.end

    def add_by_step(self, is_cut: Callable[[int], Bools], start: int, end: int, cause: Fate) -> bool:
        """As `add`, for the links that `is_cut` marks at each movement step."""
        tracks, cut_any = self.wiring.tracks, False
        since = np.full(len(self.wiring.source), NEVER)
        for step in range(len(tracks.positions) + 1):
            last = step == len(tracks.positions)
            tick, now = (NEVER, np.zeros(len(since), dtype=bool)) if last else (step * tracks.step, is_cut(step))
            ending = np.flatnonzero(~now & (since != NEVER))
            for first in np.unique(since[ending]).tolist():
                cut_any |= self.add(ending[since[ending] == first], max(first, start), min(tick, end), cause)
            since = np.where(now, np.minimum(since, tick), NEVER)
        return cut_any

    def changes(self) -> list[int]:
        """The ticks at which a link starts or stops working, in order."""
        changes = {tick for spans in self.spans.values() for span in spans for tick in span[:2]}
        for ticks, losses in self.traced.values():
            changes.update(np.array(ticks[1:])[np.diff(np.array(losses) == 1)].tolist())
        return sorted(changes)

    def write(self, links: Any, builder: StepsBuilder) -> None:
        """Add the cuts and traces as step functions, and point the links' records at theirs."""
        shared: dict[tuple[tuple[int, int, Fate], ...], int] = {}
        for link, spans in self.spans.items():
            if (key := tuple(spans)) not in shared:
                shared[key] = builder.add(*_causes_over_time(spans))
            links["cut"][link] = shared[key]
        for link, (ticks, losses) in self.traced.items():
            links["trace"][link], links["fading"][link] = builder.add(ticks, losses, before=losses[0]), True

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
