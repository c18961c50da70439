"""The statistics of one setting at a time, from which a study's tables and figures are made."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.faults import diverged_sensors
from analysis.results import Metric, ResultError, Run
from analysis.sensors.findings import has_few_rows
from analysis.statistics import Estimate, RunningMeans, mean_interval, paired_difference, time_to_target
from analysis.study.design import Design, Point
from analysis.verdicts import Verdict, verdicts_of


@dataclass(frozen=True)
class Reach:
    """How a setting's runs reach a target. `time` and `cost` are over those that do.

    `holds` counts, for each measure of violation that was known there, those in which it is at most 0.
    """

    runs: int
    time: Estimate
    cost: Estimate
    holds: dict[str, int]

    @property
    def reached(self) -> int:
        """How many runs reach the target."""
        return self.time.count


class Measures:
    """Holds each metric's final value in every run, and reads series only when asked.

    `members` lists each setting's runs, by their place in the design and in `finals`. `warnings` counts the runs
    that gave each. Metrics outside `fractional` are whole numbers.
    """

    def __init__(self, design: Design) -> None:
        self.design = design
        self.metrics: dict[str, Metric] = {}
        self.warnings: Counter[str] = Counter()
        self.members: dict[Point, list[int]] = {}
        self.finals: dict[str, NDArray[np.float64]] = {}
        self.fractional: set[str] = set()
        self.diverged: Counter[Point] = Counter()  # each setting's runs that went on without diverged sensors
        self.baselines: dict[str, dict[int, float]] = {}  # what guessing scores, by metric and run
        self.default_tolerances: list[float] = []
        self.mixed_units: dict[str, None] = {}  # the metrics whose unit differs between runs, in order
        self.fitted: list[int] = []  # the runs whose sensors are scored on their training rows
        self.few_rows: list[int] = []  # those in which they are scored on too few to judge by
        self.verdicts: dict[int, list[Verdict]] = {}  # of the runs that have requirements
        for number, entry in enumerate(design.entries):
            self.members.setdefault(entry.point, []).append(number)
            if entry.status == "done":
                self._take(number, Run.load(entry.folder))
        self.metrics = {name: metric for name, metric in self.metrics.items() if name in self.finals}

    def with_role(self, role: str) -> list[str]:
        """The metrics that have a role. Those of the whole run go before those of its parts, with longer names."""
        return sorted((name for name in self.metrics if self.metrics[name].role == role), key=lambda n: n.count("."))

    def check(self, metric: str) -> None:
        """Raise `ResultError` unless some run has this metric."""
        if metric not in self.metrics:
            raise ResultError(f"No run has the metric '{metric}'. Choose from: {', '.join(self.metrics)}.")

    def mean(self, point: Point, metric: str, confidence: float = 0.95) -> Estimate:
        """The mean of a setting's final values."""
        return mean_interval(list(self._values(point, metric).values()), confidence)

    def difference(self, point: Point, base: Point, metric: str, confidence: float = 0.95) -> Estimate:
        """A setting's final values less those of `base`, paired by replication."""
        own, other = self._values(point, metric), self._values(base, metric)
        return paired_difference(list(own.values()), [other.get(number, math.nan) for number in own], confidence)

    def lost(self, point: Point) -> int:
        """How many of a setting's runs failed or diverged, and so are in no mean."""
        return sum(self.design.entries[n].status not in ("done", "pending") for n in self.members.get(point, []))

    def above_zero(self, point: Point, metric: str) -> int:
        """In how many of a setting's runs a metric ends above 0."""
        return sum(bool(value > 0) for value in self._values(point, metric).values())

    def curves(self, point: Point, metrics: Sequence[str], confidence: float = 0.95) -> dict[str, pd.DataFrame]:
        """A setting's metrics over time: `mean`, `low`, `high` and `count`, by seconds."""
        means = RunningMeans()
        for run in self._finished(point):
            means.add(run.series.filter(items=list(metrics)))
        return {metric: means.band(metric, confidence) for metric in metrics}

    def reach(self, point: Point, metric: str, target: float, confidence: float = 0.95) -> Reach:
        """How a setting's runs reach a target. One in which a sensor diverged does not."""
        self.check(metric)
        times, costs, holds = [], [], Counter[str]()
        for run in self._finished(point):
            series = run.measured(metric)
            time = time_to_target(series.index, series, target, self.metrics[metric].better or "lower")
            if not math.isnan(time) and not diverged_sensors(run):
                times.append(time)
                costs += [_at(run, name, time) for name in self.with_role("cost")[:1]]
                violations = {name: _at(run, name, time) for name in self.with_role("violation")}
                holds.update({name: int(value <= 0) for name, value in violations.items() if not math.isnan(value)})
        ended = sum(self.design.entries[number].status != "pending" for number in self.members.get(point, []))
        return Reach(ended, mean_interval(times, confidence), mean_interval(costs, confidence), dict(holds))

    def _take(self, number: int, run: Run) -> None:
        for name, metric in run.metrics.items():
            if self.metrics.setdefault(name, metric).unit != metric.unit:
                self.metrics[name] = replace(metric, unit="")
                self.mixed_units[name] = None
        for name, value in run.values.items():
            if name not in self.finals:
                self.finals[name] = np.full(len(self.design.entries), np.nan)
            self.finals[name][number] = value
            if not (isinstance(value, int) and abs(value) < 2**53):
                self.fractional.add(name)
        self.diverged.update([self.design.entries[number].point] if diverged_sensors(run) else [])
        for name, baseline in run.about.get("baselines", {}).items():
            self.baselines.setdefault(name, {})[number] = math.nan if baseline is None else baseline
        if verdicts := verdicts_of(run):
            self.verdicts[number] = verdicts
        fleets = [part for part in run.about.values() if isinstance(part, dict)]
        self.default_tolerances += [fleet["default_tolerance"] for fleet in fleets if fleet.get("default_tolerance")]
        sensors = run.about.get("sensors", {})
        self.fitted += [] if sensors.get("held_out", True) else [number]
        self.few_rows += [number] * has_few_rows(sensors)
        self.warnings.update(set(map(str, run.about["warnings"])))

    def _values(self, point: Point, metric: str) -> dict[int, float]:
        """A setting's final values, by replication."""
        self.check(metric)
        return {self.design.entries[n].replication: self.finals[metric][n] for n in self.members.get(point, [])}

    def _finished(self, point: Point) -> Iterable[Run]:
        """A setting's runs, read one at a time so that memory does not grow with their number."""
        entries = (self.design.entries[number] for number in self.members.get(point, []))
        return (Run.load(entry.folder) for entry in entries if entry.status == "done")


def _at(run: Run, metric: str, time: float) -> float:
    """A metric's last measurement up to a time."""
    earlier = run.measured(metric).loc[lambda series: series.index <= time]
    return float(earlier.iloc[-1]) if len(earlier) else math.nan
