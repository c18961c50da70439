"""A comparison's opening: the settings in which its folders differ, and the change in the main metrics."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from analysis import words
from analysis.closing import failures_of
from analysis.opening import MOST_LINES, Opening, Row, also, sentence
from analysis.results import Run
from analysis.statistics import Estimate
from analysis.study.cautions import other_data, warnings_of
from analysis.study.design import Point, is_study
from analysis.study.drawing import with_interval
from analysis.study.opening import checks, failures_in
from analysis.study.outline import Outline, lowered
from analysis.study.settings import Difference, differences, scenario_in, sweep_in
from analysis.study.verdicts import passes_of

_MOST_FOLDERS = 4
_MOST_METRICS = 3
_KEYS_LISTED = 20


def folder_differences(outline: Outline) -> list[Difference]:
    """Between each folder's scenario. A study's is that of its first run, with its sweep."""
    design, scenarios = outline.measures.design, []
    for folder in design.folders.values():
        ended = (
            e.folder for e in design.entries if folder in (e.folder, e.folder.parent.parent) and e.status != "pending"
        )
        scenarios.append(scenario_in(next(ended, folder)) | {"sweep": sweep_in(folder) if is_study(folder) else None})
    return differences(scenarios)


def comparison_opening(outline: Outline, found: Sequence[Difference]) -> Opening:
    """Each folder against the first. Studies are compared at the setting that they share and that changed most."""
    design = outline.measures.design
    points, where = _compared(outline)
    names = list(points)[:_MOST_FOLDERS]
    shown = [points[name] for name in names]
    figures = [_metric_row(outline, shown, metric) for metric in _metrics(outline)]
    if outline.measures.verdicts:
        figures.insert(0, _requirements_row(outline, shown))

    failures, warnings = _troubles(outline, design.folders)
    warnings[:0] = filter(None, [other_data(outline, ((shown[0], point) for point in shown[1:]))])
    warnings += [f"Only the first {len(names)} of {len(points):,} folders are shown here."] * (len(points) > len(names))
    judged = [check for outcome in ("fail", "unproven") for check in checks(outline) if check.outcome == outcome][:1]
    room = MOST_LINES - 2 - bool(warnings) - len(judged) - len(figures)
    chosen = [each for each in found if not each.implied]
    listed = chosen if len(chosen) + (len(found) > len(chosen)) <= room else chosen[: room - 1]
    rows = [Row([each.key, *each.values[: len(names)], *[""] * (len(names) == 2)]) for each in listed]
    if rest := [each.key for each in found[len(listed) :]]:
        lead = "Also" if rows else "Settings" if chosen else "Only in another folder, or not recorded in each"
        rows.append(Row([f"{lead}: {words.listed(rest, _KEYS_LISTED)}"]))
    elif not found:
        rows.append(Row(["No setting differs."]))
    columns = ["", *names, *["Change"] * (len(names) == 2)]
    verdict = sentence(_verdict(outline, points) + where, failures)
    return Opening(verdict, "bad" if failures else None, judged, warnings, (), columns, [*rows, *figures])


def _compared(outline: Outline) -> tuple[dict[str, Point], str]:
    """A setting of each folder, and a phrase on which that is."""
    measures, own = outline.measures, dict[str, dict[str, Point]]()
    for point in measures.members:
        folder, variant = measures.design.origins[point[0]]
        name = ", ".join(filter(None, [variant, outline.name(point, outline.keys)]))
        own.setdefault(folder, {})[name] = point
    first, *others = own.values()

    def change(name: str) -> float:
        sizes = (abs(measures.difference(other[name], first[name], outline.headline).mean) for other in others)
        return max(math.inf if math.isnan(size) else size for size in sizes)

    if shared := [name for name in first if all(name in other for other in others)]:
        name = max(shared, key=change)
        means = ({measures.mean(points[each], outline.headline).mean for points in own.values()} for each in shared)
        same = all(len(found) == 1 for found in means)
        where = f", with {name}, as in every shared setting" if same else f", where it changed most ({name})"
        return {folder: points[name] for folder, points in own.items()}, where * bool(shared[1:])
    firsts = {folder: next(iter(points.values())) for folder, points in own.items()}
    return firsts, ", in the first setting of each"


def _metrics(outline: Outline) -> list[str]:
    others = [name for name in outline.others if outline.metrics[name].better and outline.metrics[name].role is None]
    part = outline.headline.partition(".")[0]
    scores = [name for name in outline.measures.with_role("error") if not name.startswith((f"{part}.", "fleets."))]
    leads = [outline.headline, *outline.violations[:1], *(n for n in outline.leads if n not in outline.violations)]
    leads += [name for name in scores if not np.isnan(outline.measures.finals[name]).all()][:1]  # another part's
    return list(dict.fromkeys([*leads, *filter(None, [outline.cost]), *others]))[:_MOST_METRICS]


def _change(outline: Outline, point: Point, base: Point, metric: str) -> str:
    difference = outline.measures.difference(point, base, metric)
    own, other = (outline.measures.mean(each, metric) for each in (point, base))
    if difference.count < max(own.count, other.count):  # the runs that pair would not give the change in the means
        difference = Estimate(own.mean - other.mean, math.nan, math.nan, difference.count)
    return with_interval(difference, outline.metrics[metric].unit, signed=True).replace("%", " points")


def _metric_row(outline: Outline, points: Sequence[Point], metric: str) -> Row:
    described, means = outline.metrics[metric], [outline.measures.mean(point, metric) for point in points]
    violation = described.role == "violation"
    cells = [outline.label(metric), *(with_interval(mean, described.unit, violation) for mean in means)]
    cells += [_change(outline, points[1], points[0], metric)] if len(points) == 2 else []
    return Row(
        cells, [at for at, point in enumerate(points, 1) if violation and outline.measures.above_zero(point, metric)]
    )


def _requirements_row(outline: Outline, points: Sequence[Point]) -> Row:
    outcomes = [[each.outcome == "pass" for each in passes_of(outline.measures, point)] for point in points]
    cells = [f"{sum(own)} of {len(own)}" if own else words.UNKNOWN for own in outcomes]
    bad = [at for at, own in enumerate(outcomes, 1) if not all(own)]
    return Row(["Requirements met", *cells, *[""] * (len(points) == 2)], bad)


def _verdict(outline: Outline, points: dict[str, Point]) -> str:
    measures, headline = outline.measures, outline.headline
    label, unit = lowered(outline.label(headline)), outline.metrics[headline].unit
    means = {name: measures.mean(point, headline).mean for name, point in points.items()}
    if lacking := [name for name, mean in means.items() if math.isnan(mean)]:
        return f"There is no {label} in {words.listed(lacking)}"
    if len(set(means.values())) == 1:
        return f"The {label} is the same in each, {words.quantity(next(iter(means.values())), unit)}"
    first, last = points if len(points) == 2 else (end(means, key=means.__getitem__) for end in (min, max))
    ends = [f"{words.quantity(means[name], unit)} in {name}" for name in (first, last)]
    difference = measures.difference(points[last], points[first], headline)
    unclear = ", which is no clear change" * (difference.count > 1 and not difference.sign)
    return f"The {label} goes from {ends[0]} to {ends[1]}{unclear}"


def _troubles(outline: Outline, folders: dict[str, Path]) -> tuple[list[str], list[str]]:
    """Clauses for the verdict, and warnings. A single run has more to say of itself than a study's summary does."""
    runs = {name: Run.load(folder) for name, folder in folders.items() if not is_study(folder)}
    failing: dict[str, list[str]] = {}
    for name, run in runs.items():
        if "network.sent" in run.values and (own := failures_of(run)):
            failing.setdefault(words.listed(own, 3), []).append(name)
    clauses = [
        f"in {'each' if len(own) == len(folders) else words.listed(own, 3)} {text}" for text, own in failing.items()
    ]
    failures, rest = clauses[:2], [f"Also, {clause}." for clause in clauses[2:]]
    if len(runs) < len(folders):
        unmet = any(check.outcome != "pass" for check in checks(outline))
        failures += ["not every requirement is met"] * unmet + failures_in(outline, {})
    return failures, [*also(failures), *rest, *warnings_of(outline)]
