"""A study's results as tables: its runs, means with intervals, paired differences, and what a target costs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from analysis.results import ResultError
from analysis.study.design import Design, Point, design_of
from analysis.study.measures import Measures
from analysis.study.verdicts import passes_of

if TYPE_CHECKING:
    import plotly.graph_objects as go


class Study:
    """Many runs, grouped by setting: a variant at one value of each varied key.

    Each table has a row for each setting, and starts with `variant` and the varied keys. Means are over the runs
    that finished and have the metric, and `count` says how many those are. `metrics` says what each name means.
    """

    def __init__(self, design: Design) -> None:
        self._design, self._measures = design, Measures(design)
        self.name, self.metrics = design.name, self._measures.metrics

    @classmethod
    def load(cls, *folders: str | PathLike[str]) -> Self:
        """A study's folder, or several result folders as variants. Raises `ResultError` if one cannot be read."""
        return cls(design_of(folders))

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each run, as in `runs.csv`: `replication`, `status`, the summary, `folder` and `message`."""
        entries = self._design.entries
        finals = {
            name: values if name in self._measures.fractional else pd.Series(values).astype("Int64")
            for name, values in self._measures.finals.items()
        }
        columns = {"replication": [entry.replication for entry in entries], "status": [e.status for e in entries]}
        where = {"folder": [entry.folder.name for entry in entries], "message": [entry.message for entry in entries]}
        return pd.concat([self._keys([e.point for e in entries]), pd.DataFrame(columns | finals | where)], axis=1)

    def means(self, metric: str, confidence: float = 0.95) -> pd.DataFrame:
        """The final value of a metric: `mean`, `low`, `high` and `count`."""
        return self._table(
            {point: asdict(self._measures.mean(point, metric, confidence)) for point in self._measures.members}
        )

    def differences(self, metric: str, baseline: str | None = None, confidence: float = 0.95) -> pd.DataFrame:
        """Each other variant's final value less that of `baseline` (by default the first), paired by replication."""
        variants = list(self._design.axes[0].values)
        if baseline is not None and baseline not in variants:
            raise ResultError(f"There is no variant '{baseline}'. Choose from: {', '.join(map(str, variants))}.")
        base = 0 if baseline is None else variants.index(baseline)
        others = [point for point in self._measures.members if point[0] != base]
        return self._table(
            {p: asdict(self._measures.difference(p, (base, *p[1:]), metric, confidence)) for p in others}
        )

    def curves(self, metric: str, confidence: float = 0.95) -> pd.DataFrame:
        """A metric over time, with a row for each setting and `time`: `mean`, `low`, `high` and `count`."""
        self._measures.check(metric)
        bands = {point: self._measures.curves(point, [metric], confidence)[metric] for point in self._measures.members}
        keys = self._keys([point for point, band in bands.items() for _ in range(len(band))])
        return pd.concat([keys, pd.concat(bands.values()).rename_axis("time").reset_index()], axis=1)

    def to_target(self, metric: str, target: float, confidence: float = 0.95) -> pd.DataFrame:
        """When a metric reaches `target` for good, and how many bytes have been sent by then.

        Of the `runs` that ended, so many `reached` it and the rest `never` did, failures among them. `time` and
        `bytes`, each with `_low` and `_high`, are means over those that did. For each metric of violation,
        `holds.NAME` counts those in which the constraints hold at that time.
        """
        rows = {}
        for point in self._measures.members:
            reach = self._measures.reach(point, metric, target, confidence)
            row: dict[str, float] = {"runs": reach.runs, "reached": reach.reached, "never": reach.runs - reach.reached}
            for name, estimate in (("time", reach.time), ("bytes", reach.cost)):
                row |= {name: estimate.mean, f"{name}_low": estimate.low, f"{name}_high": estimate.high}
            rows[point] = row | {
                f"holds.{name}": reach.holds.get(name, math.nan) for name in self._measures.with_role("violation")
            }
        return self._table(rows)

    def verdicts(self) -> pd.DataFrame:
        """A row for each setting and `requirement`: `outcome`, `passes`, `runs`, and the share's `low` and `high`."""
        every = [(point, each) for point in self._measures.members for each in passes_of(self._measures, point)]
        every = every if self._measures.verdicts else []
        rows = [
            (each.example.requirement, each.outcome, each.passes, each.runs, each.interval.low, each.interval.high)
            for _, each in every
        ]
        table = pd.DataFrame(rows, columns=["requirement", "outcome", "passes", "runs", "low", "high"])
        return pd.concat([self._keys([point for point, _ in every]), table], axis=1)

    def figure(self, metric: str | None = None) -> "go.Figure | None":
        """A Plotly figure of a metric's means and intervals. By default the report's first, if it has any."""
        from analysis.study.report import main_figure

        if metric is None:
            return main_figure(self._measures)
        self._measures.check(metric)
        return main_figure(Measures(replace(self._design, metrics=[metric], target=None)))

    def _ipython_display_(self) -> None:
        from analysis.study.report import show_study

        show_study(repr(self), self._measures)

    def __repr__(self) -> str:
        return f"<Study {self.name!r}: {len(self._design.entries):,} runs of {len(self._measures.members):,} settings>"

    def _keys(self, points: Sequence[Point]) -> pd.DataFrame:
        columns = {}
        for dimension, axis in enumerate(self._design.axes):
            # A key such as coalition.requests can have the name of a metric.
            name = f"{axis.key} (varied)" if axis.key in self._measures.finals else axis.key
            columns[name] = [axis.values[point[dimension]] for point in points]
        return pd.DataFrame(columns)

    def _table(self, rows: Mapping[Point, Mapping[str, Any]]) -> pd.DataFrame:
        return pd.concat([self._keys(list(rows)), pd.DataFrame(list(rows.values()))], axis=1)
