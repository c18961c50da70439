"""What a study's report is about: its leading metrics, its target, and the slices of the grid that figures show."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import product
from typing import TypeVar

import numpy as np
import pandas as pd

from analysis import words
from analysis.study.design import Point
from analysis.study.measures import Measures, Reach

T = TypeVar("T")

_WAY_TO_BEST = 0.9


class Outline:
    """Metrics are known only by their descriptions, so a new one needs nothing here.

    `leads` are the metrics to show first, and the first of them is the `headline`. `others` are the rest that differ
    between runs. `varied` lists the axes with more than one value, by their index; axis 0 is the variants.
    """

    def __init__(self, measures: Measures) -> None:
        self.measures, self.metrics, self.axes = measures, measures.metrics, measures.design.axes
        self.varied = [number for number, axis in enumerate(self.axes) if len(axis.values) > 1]
        self.keys = [number for number in self.varied if number]
        self.origin: Point = tuple(axis.order()[0] for axis in self.axes)
        known = {name: values[~np.isnan(values)] for name, values in measures.finals.items()}
        known = {name: values for name, values in known.items() if len(values)}

        violations = [name for name in measures.with_role("violation") if name in known]
        custom = [name for name in known if name.startswith("metrics.")]
        chosen = [name for name in dict.fromkeys(measures.design.metrics) if name in known]
        done = sum(entry.status == "done" for entry in measures.design.entries)
        whole = [name for name in measures.with_role("error") if len(known.get(name, ())) == done]
        # An earlier version's folder may lack the first error, and a comparison needs one that all have.
        shared = [name for name in whole if measures.design.folders]
        ranked = [
            *(name for name in whole if ".honest." in name),
            *shared,
            *measures.with_role("error"),
            *(name for name in known if self.metrics[name].better),
            *known,
        ]
        self.leads = chosen or list(
            dict.fromkeys([*[name for name in ranked if name in known][:1], *violations[:2], *custom[:2]])
        )
        # An error can fall because constraints are ignored, so it is never shown without them.
        self.leads += [] if set(self.leads) & set(violations) else violations[:1]
        self.headline = self.leads[0]
        self.violations = [name for name in self.leads if name in violations]
        self.cost = next((name for name in measures.with_role("cost") if name in known), None)
        self.others = [name for name in self.metrics if name not in self.leads and len(set(known.get(name, ()))) > 1]
        self.others.sort(key=lambda name: self.metrics[name].better is None)

        self._curves: dict[Point, dict[str, pd.DataFrame]] = {}
        self.sense = -1 if self.metrics[self.headline].better == "higher" else 1  # times the headline, less is better
        self.best = self.best_of(measures.members)

    @cached_property
    def target(self) -> float | None:
        """The user's, or else one that the best setting reaches."""
        return self._default_target() if self.measures.design.target is None else self.measures.design.target

    @cached_property
    def reach(self) -> dict[Point, Reach]:
        """How each setting reaches the target, if there is one."""
        if self.target is None:
            return {}
        return {point: self.measures.reach(point, self.headline, self.target) for point in self.measures.members}

    def needs_constraints(self, metric: str) -> bool:
        """Whether a metric says nothing where the constraints are broken, as the distance from their optimum does."""
        return metric.endswith(".optimality_gap")

    def misleads(self, point: Point, metric: str) -> bool:
        """Whether it is such a metric, in such a setting."""
        violation = f"{metric.rpartition('.')[0]}.violation_max"
        return (
            self.needs_constraints(metric)
            and violation in self.metrics
            and self.measures.above_zero(point, violation) > 0
        )

    def best_of(self, points: Iterable[Point]) -> Point | None:
        """The setting with the best mean of the headline, of those that lost no run and no sensor to divergence."""
        points = [point for point in points if point not in self.measures.diverged and not self.measures.lost(point)]
        points = [point for point in points if not self.misleads(point, self.headline)]
        means = {point: self.sense * self.measures.mean(point, self.headline).mean for point in points}
        return min((point for point in means if not math.isnan(means[point])), key=means.__getitem__, default=None)

    def holds(self, point: Point) -> bool | None:
        """Whether every run of a setting keeps the constraints, by the first measure of violation, if that is known."""
        if not self.violations or not (known := self.measures.mean(point, self.violations[0]).count):
            return None
        if self.measures.above_zero(point, self.violations[0]):
            return False
        ended = sum(self.measures.design.entries[n].status != "pending" for n in self.measures.members[point])
        return None if known < ended or point in self.measures.diverged else True

    def broken_in(self, points: Sequence[Point]) -> str:
        """Such as ` in 2 of 3 runs`; or nothing, if all these settings' runs break the constraints."""
        broken = sum(self.measures.above_zero(point, self.violations[0]) for point in points)
        runs = sum(self.measures.mean(point, self.violations[0]).count for point in points)
        return f" in {broken:,} of {runs:,} runs" if 0 < broken < runs else ""

    def along(self, axis: int, start: Point) -> list[Point]:
        """The settings that differ from `start` on one axis only, in that axis's order."""
        return [(*start[:axis], index, *start[axis + 1 :]) for index in self.axes[axis].order()]

    def slices(self, shown: Sequence[int], most: int) -> dict[str, Point]:
        """By name, a setting for each combination of the axes that a figure does not show, or `most` of them."""
        fixed = [axis for axis in self.varied if axis not in shown]
        orders = [axis.order() if number in fixed else [self.origin[number]] for number, axis in enumerate(self.axes)]
        return {self.name(point, fixed): point for point in spread(list(product(*orders)), most)}

    def name(self, point: Point, axes: Sequence[int] | None = None) -> str:
        """What to call a setting, by these of its axes or by all that vary."""
        parts = []
        for number in (self.varied or [0]) if axes is None else axes:
            axis, value = self.axes[number], self.axes[number].text(point[number])
            parts.append(f"{lowered(axis.label)}{' =' * (axis.label == axis.key)} {value}" if number else value)
        return ", ".join(parts)

    def label(self, metric: str) -> str:
        """A metric's label, told apart from any other's."""
        label = self.metrics[metric].label
        return f"{label} [{metric}]" if sum(other.label == label for other in self.metrics.values()) > 1 else label

    def scale(self, metric: str) -> tuple[float, str]:
        """What to divide a metric by for an axis or a column, and the unit that it then has."""
        return words.scaled(self.metrics[metric].unit, np.nanmax(np.r_[0, self.measures.finals[metric]]))

    def curves(self, point: Point) -> dict[str, pd.DataFrame]:
        """A setting's metrics over time, with their intervals."""
        if point not in self._curves:
            self._curves[point] = self.measures.curves(point, self.leads)
        return self._curves[point]

    def _default_target(self) -> float | None:
        """Most of the way from where the best setting starts to where it ends, rounded."""
        curve = self.curves(self.best)[self.headline]["mean"] if self.best else pd.Series()
        if len(curve) < 2 or not self.metrics[self.headline].better:
            return None
        start, end = curve.iloc[0], curve.iloc[-1]
        # An accuracy that is first measured on a few lucky answers says nothing of where learning began.
        start = start if self.sense * start > self.sense * end else self.sense * (self.sense * curve).max()
        slack = (1 - _WAY_TO_BEST) * abs(start - end)
        if not 0 < slack < math.inf:
            return None
        return float(round(end + self.sense * slack, 1 - math.floor(math.log10(slack))))


def spread(items: Sequence[T], most: int) -> list[T]:
    """All the items, or `most` of them evenly spaced from the first to the last."""
    return [items[index] for index in np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)]


def lowered(label: str) -> str:
    """A label as it reads inside a sentence: `Violation, recent` becomes `violation (recent)`."""
    head, comma, rest = label.partition(", ")
    head = head[:1].lower() + head[1:] if head[1:2].islower() else head
    return f"{head} ({rest})" if comma else head
