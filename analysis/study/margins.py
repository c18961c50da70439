"""A study's findings on its requirements: which settings pass, how far a key can go, and what is cheapest."""

import math
from collections.abc import Mapping
from itertools import takewhile

import pandas as pd

from analysis import words
from analysis.page import Table
from analysis.study.design import Point
from analysis.study.drawing import with_interval
from analysis.study.outline import Outline, lowered
from analysis.study.verdicts import Passes, passes_of, passing
from analysis.verdicts import line as verdict_line

_MOST_LINES = 8
_MOST_ROWS = 2000


def answers(outline: Outline) -> list[str]:
    """Nothing, for a study with no requirements."""
    measures = outline.measures
    if not measures.verdicts:
        return []
    if not outline.varied:
        own = passes_of(measures, outline.origin)
        return [verdict_line(each.outcome, each.example.requirement, each.detail) for each in own]
    passes = passing(measures)
    numeric = [axis for axis in outline.keys if outline.axes[axis].positions]
    starts = [point for point in measures.members if point[numeric[0]] == outline.origin[numeric[0]]] if numeric else []
    margins = [_margin(outline, passes, numeric[0], start) for start in starts[:_MOST_LINES]]
    lines = (*margins, _cheapest(outline, passes), _hollow(outline, passes), _overall(outline, passes))
    return [line for line in lines if line]


def from_mild_end(
    outline: Outline, passes: Mapping[Point, bool], axis: int, line: list[Point]
) -> tuple[list[Point], bool]:
    """A line in that order, and whether its values fall. Unless a range names that end, it is the one that passes."""
    harsh, least = outline.measures.design.harsh_end, min(outline.axes[axis].positions or [0])
    falling = math.isclose(harsh, least) if harsh is not None else passes[line[-1]] and not passes[line[0]]
    return line[::-1] if falling else line, falling


def _margin(outline: Outline, passes: dict[Point, bool], axis: int, start: Point) -> str:
    """How far one key can go from its mild end."""
    key = outline.axes[axis]
    if not (line := [point for point in outline.along(axis, start) if point in passes]):
        return ""
    line, falling = from_mild_end(outline, passes, axis, line)
    texts = {point: key.text(point[axis]) for point in line}
    rest = outline.name(start, [other for other in outline.varied if other != axis])
    opening, label = f"With {rest}, the requirements" if rest else "The requirements", lowered(key.label)
    mild = list(takewhile(passes.__getitem__, line))
    if len(mild) == len(line):
        return f"{opening} hold at every value of {label} tried, from {texts[line[0]]} to {texts[line[-1]]}."
    first = line[len(mild)]
    missed = next(each for each in passes_of(outline.measures, first) if each.outcome != "pass")
    why = f"{missed.example.requirement} passed in {missed.passes:,} of {words.count(missed.runs, 'run')}"
    if not missed.example.metric:
        why = "no run came to a result"
    why += ", too few to prove it" if missed.outcome == "unproven" else ""
    again = words.listed([texts[point] for point in line[len(mild) :] if passes[point]])
    if mild:
        sentence = (
            f"{opening} hold {'down' if falling else 'up'} to {label} {texts[mild[-1]]}. At {texts[first]}, {why}."
        )
        return sentence + (f" They hold again at {again}, so the edge is not sharp." if again else "")
    where = f"hold only at {label} {again}" if again else f"hold at no value of {label} tried"
    return f"{opening} {where}. At {texts[first]}, {why}."


def cheapest(outline: Outline, passes: Mapping[Point, bool]) -> list[Point]:
    """The settings that pass, from the cheapest, if the study asks."""
    measures, name = outline.measures, outline.measures.design.cheapest
    if name not in outline.metrics or name is None:
        return []
    if (harsh := measures.design.harsh_end) is not None and outline.varied != [1]:
        # The range is the conditions to stand, so costs are compared under the same ones: its mild end.
        places = outline.axes[1].positions or []
        mild = max(range(len(places)), key=lambda at: abs(places[at] - harsh))
        passes = {point: passed for point, passed in passes.items() if point[1] == mild}
    sense = -1 if outline.metrics[name].better == "higher" else 1
    costs = {point: sense * measures.mean(point, name).mean for point, passed in passes.items() if passed}
    return sorted((point for point in costs if not math.isnan(costs[point])), key=costs.__getitem__)


def _cheapest(outline: Outline, passes: dict[Point, bool]) -> str:
    measures, name = outline.measures, outline.measures.design.cheapest
    if name not in outline.metrics or name is None or not any(passes.values()):
        return ""
    metric, label = outline.metrics[name], lowered(outline.label(name))
    if not (ranked := cheapest(outline, passes)):
        return f"No setting that passes has a value of {label} to compare, so none is the cheapest."
    best = ranked[0]
    figure = with_interval(measures.mean(best, name), metric.unit)
    sentence = f"By {label}, the cheapest setting that passes is {outline.name(best)}, with {figure}."
    if ranked[1:] and not measures.difference(ranked[1], best, name).sign:
        sentence += f" The runs do not show that it is clearly cheaper than {outline.name(ranked[1])}."
    return sentence


def hollow_passes(outline: Outline, passes: Mapping[Point, bool]) -> dict[Point, Passes]:
    """The settings that pass while a part of them, which the metric does not count, has failed."""
    good = (point for point, passed in passes.items() if passed)
    return {point: each for point in good for each in passes_of(outline.measures, point) if each.omits}


def _hollow(outline: Outline, passes: dict[Point, bool]) -> str:
    if not (hollow := hollow_passes(outline, passes)):
        return ""
    last = list(hollow)[-1]
    return (
        f"A pass hides a failure in {words.count(len(hollow), 'setting')}. "
        f"With {outline.name(last)}, {hollow[last].example.requirement} holds. {hollow[last].omits}"
    )


def _overall(outline: Outline, passes: dict[Point, bool]) -> str:
    good = [point for point, passed in passes.items() if passed]
    if not good:
        return f"None of {words.count(len(passes), 'setting')} meets every requirement."
    line = f"Of {words.count(len(passes), 'setting')}, {len(good):,} {'meets' if len(good) == 1 else 'meet'}"
    line += " every requirement"
    line += "." if outline.keys else f": {words.listed([outline.name(point) for point in good], 6)}."
    every = (each for point in good for each in passes_of(outline.measures, point))
    weakest = min(every, key=lambda each: each.interval.low)
    return (
        f"{line} A pass in {weakest.passes:,} of {words.count(weakest.runs, 'run')} leaves the true share of passes "
        f"between {words.share(weakest.interval.low)} and {words.share(weakest.interval.high)}."
    )


def verdicts_table(outline: Outline) -> Table | None:
    """Each requirement's share of passes in each setting."""
    if not outline.measures.verdicts:
        return None
    rows = [
        {
            "Setting": outline.name(point),
            "Requirement": each.example.requirement,
            "Verdict": each.outcome,
            "Passed": each.passes,
            "Runs": each.runs,
            "Least share": each.interval.low,
            "Greatest share": each.interval.high,
            "Example": f"Replication {each.replication}: {each.example.found}. {each.example.caution}".strip(),
        }
        for point in list(outline.measures.members)[:_MOST_ROWS]
        for each in passes_of(outline.measures, point)
    ]
    caption = (
        "The two shares are the exact 95% interval of the share of passes. A run with no result does not pass. "
        "The example is the first run that failed, or else the one that came nearest to it."
    )
    return Table("Verdicts", pd.DataFrame(rows), caption, dict.fromkeys(["Least share", "Greatest share"], words.share))
