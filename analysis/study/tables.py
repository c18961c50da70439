"""The tables of a study's report."""

import math
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import pandas as pd

from analysis import words
from analysis.page import Table
from analysis.statistics import Estimate
from analysis.study.cautions import other_data
from analysis.study.design import Design, Entry, Point, with_first_variant
from analysis.study.drawing import rounded
from analysis.study.outline import Outline, lowered
from analysis.study.settings import Difference, differences, scenario_in

_MOST_ROWS = 2000
_MOST_METRICS = 30
_MOST_VARIANTS = 20
_MARGIN = "± "
_MARGINS = "Each ± is half the width of the 95% confidence interval of the mean to its left."

_UNKNOWN = Estimate(math.nan, math.nan, math.nan, 0)

Column = tuple[str, Sequence[Any]]


def means_table(outline: Outline) -> Table:
    """The leading metrics and the traffic, for each setting."""
    points, measures = list(outline.measures.members)[:_MOST_ROWS], outline.measures
    columns: list[Column] = [("Runs", [measures.mean(point, outline.headline).count for point in points])]
    columns += [("Constraints hold", list(map(outline.holds, points)))] if outline.violations else []
    for name in dict.fromkeys([*outline.leads, *filter(None, [outline.cost])]):
        means = [_UNKNOWN if outline.misleads(point, name) else measures.mean(point, name) for point in points]
        columns += _estimates(outline.label(name), means, *outline.scale(name))
    return _table("Means", outline, points, columns, f"At the end of the runs that finished. {_gap(outline)}{_MARGINS}")


def _gap(outline: Outline) -> str:
    left_out = "The optimality gap is left out where the constraints are broken. "
    return left_out * any(map(outline.needs_constraints, outline.leads))


def differences_table(outline: Outline) -> Table | None:
    """Each other variant less the first."""
    points, measures = [point for point in outline.measures.members if point[0]][:_MOST_ROWS], outline.measures
    if not points:
        return None

    def difference(point: Point, name: str) -> Estimate:
        pair = point, with_first_variant(point)
        return _UNKNOWN if any(outline.misleads(each, name) for each in pair) else measures.difference(*pair, name)

    found = {name: [difference(point, name) for point in points] for name in outline.leads}
    verdicts = [verdict(outline, estimate) for estimate in found[outline.headline]]
    columns: list[Column] = [("Less", [outline.axes[0].text(0)] * len(points))]
    columns += [("Pairs", [estimate.count for estimate in found[outline.headline]]), ("Verdict", verdicts)]
    for name, estimates in found.items():
        columns += _estimates(outline.label(name), estimates, *outline.scale(name))
    caption = (
        f"Each variant less {outline.axes[0].text(0)}, replication by replication. The verdict is on the "
        f"{lowered(outline.label(outline.headline))}, and is unclear where the interval includes 0. "
        f"{_gap(outline)}{_MARGINS} {other_data(outline, ((with_first_variant(point), point) for point in points))}"
    ).rstrip()
    return _table("Paired differences", outline, points, columns, caption)


def verdict(outline: Outline, difference: Estimate) -> str:
    """What a paired difference in the headline says."""
    if difference.count and difference.mean == 0 and not difference.margin > 0:
        return "same"
    if not difference.sign:
        return "unclear"
    if not outline.metrics[outline.headline].better:
        return "higher" if difference.sign > 0 else "lower"
    return "worse" if difference.sign == outline.sense else "better"


def target_table(outline: Outline) -> Table | None:
    """How many runs reach the target, when, at what cost, and whether the constraints hold there."""
    points = list(outline.reach)[:_MOST_ROWS]
    reaches = [outline.reach[point] for point in points]
    if not points:
        return None
    times, (scale, unit) = [reach.time for reach in reaches], outline.scale(outline.headline)
    columns: list[Column] = [
        (words.with_unit("Target", unit), [(outline.target or 0) / scale] * len(points)),
        ("Reach it", [reach.reached for reach in reaches]),
        ("Never", [reach.runs - reach.reached for reach in reaches]),
        *_estimates("Time", times, *words.time_unit(max((time.mean for time in times if time.count), default=0))),
    ]
    if outline.cost:
        columns += _estimates(outline.label(outline.cost), [r.cost for r in reaches], *outline.scale(outline.cost))
    for name in outline.violations:
        columns.append(
            (f"Holds: {lowered(outline.label(name))}", [reach.holds.get(name, math.nan) for reach in reaches])
        )
    held = "“Holds” counts those whose violation is at most 0 on reaching it. " if outline.violations else ""
    caption = f"Counts are of runs, and one that failed or diverged never reaches the target. {held}{_MARGINS}"
    return _table("Reaching the target", outline, points, columns, caption)


def runs_table(outline: Outline) -> Table:
    """A row for each run, with the metrics that differ between runs."""
    entries = outline.measures.design.entries[:_MOST_ROWS]
    columns: list[Column] = [("Replication", [e.replication for e in entries]), ("Status", [e.status for e in entries])]
    for name in [*outline.leads, *outline.others][:_MOST_METRICS]:
        scale, unit = outline.scale(name)
        columns.append((words.with_unit(outline.label(name), unit), list(outline.measures.finals[name] / scale)))
    if not any("/" in str(value) or "\\" in str(value) for axis in outline.axes[1:] for value in axis.values):
        columns.append(("Folder", [entry.folder.name for entry in entries]))  # its name spells out the values
    caption = "Choose a heading to sort. The command “shoal report FOLDER” gives a run's own report."
    caption += " The optimality gap misleads where a violation is above 0." * bool(_gap(outline))
    return _table("Every run", outline, [entry.point for entry in entries], columns, caption)


def failures_table(design: Design) -> Table | None:
    """The runs that ended with no result, and why."""
    failed = [entry for entry in design.entries if entry.status not in ("done", "pending")][:_MOST_ROWS]
    rows = [[*_texts(design, entry.point), entry.replication, entry.status, entry.message] for entry in failed]
    frame = pd.DataFrame(rows, columns=[*(axis.label for axis in design.axes), "Replication", "Status", "Why"])
    return Table("Runs with no result", frame) if failed else None


def variants_table(outline: Outline) -> Table | None:
    """The settings in which the variants differ, from the scenario of each one's first run."""
    firsts: dict[int, Entry] = {}
    for entry in outline.measures.design.entries:
        if entry.point[0] < _MOST_VARIANTS and entry.status != "pending":
            firsts.setdefault(entry.point[0], entry)
    names = [outline.axes[0].text(variant) for variant in firsts]
    found = differences([scenario_in(entry.folder) for entry in firsts.values()])
    return settings_table(names, found, "How the variants differ")


def settings_table(names: Sequence[str], found: Sequence[Difference], title: str) -> Table | None:
    """Every key, with a column for each name."""
    caption = "With defaults filled in, and quantities in seconds, metres and bits a second."
    rows = [[each.key, *each.values] for each in found]
    return Table(title, pd.DataFrame(rows, columns=["Key", *names]), caption) if rows else None


def _texts(design: Design, point: Point) -> list[str]:
    return [axis.text(index) for axis, index in zip(design.axes, point, strict=True)]


class _Rounded(float):
    """A number that sorts and exports in full, and shows as `text`."""

    text: str

    @classmethod
    def of(cls, value: float, text: str) -> "_Rounded":
        number = cls(value)
        number.text = text
        return number


def _estimates(label: str, estimates: Sequence[Estimate], scale: float, unit: str) -> list[Column]:
    pairs = [(estimate.mean / scale, estimate.margin / scale) for estimate in estimates]
    means, margins = zip(*(map(_Rounded.of, pair, rounded(*pair)) for pair in pairs), strict=True)
    columns: list[Column] = [(words.with_unit(label, unit), means), (_MARGIN + words.with_unit(label, unit), margins)]
    return columns if any(estimate.count > 1 for estimate in estimates) else columns[:1]


def _table(title: str, outline: Outline, points: Sequence[Point], columns: list[Column], caption: str) -> Table:
    keys: list[Column] = []
    named = outline.axes[0].text(0) != "default"  # a lone variant that has a name is kept too
    for number in dict.fromkeys([*[0] * named, *(outline.varied or [0])]):
        axis = outline.axes[number]
        if axis.positions is None:
            keys.append((axis.label, [axis.text(point[number]) for point in points]))
        else:
            scale, unit = (100, "%") if axis.unit == "share" else (1, axis.unit)
            texts = [f"{scale * axis.positions[point[number]]:.12g}" for point in points]
            keys.append((words.with_unit(axis.label, unit), [_Rounded.of(float(text), text) for text in texts]))
    names, values = zip(*keys, *columns, strict=True)
    frame = pd.DataFrame(list(zip(*values, strict=False)), columns=list(names), dtype=object)
    margins = {name.removeprefix(_MARGIN): name for name, _ in columns if name.startswith(_MARGIN)}
    if not margins:
        caption = caption.replace(_MARGINS, "").strip()
    if len(points) == _MOST_ROWS:
        caption += f" The table stops at {_MOST_ROWS:,} rows; runs.csv has every run."
    formats = {name: attrgetter("text") for name, cells in [*keys, *columns] if isinstance(cells[0], _Rounded)}
    return Table(title, frame, caption, formats, margins=margins)
