"""What a study found, in sentences. A difference is called clear only if its paired 95% interval excludes 0."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby

from analysis import words
from analysis.study.cautions import cautions, other_data
from analysis.study.design import Point, with_first_variant
from analysis.study.drawing import with_interval
from analysis.study.outline import Outline, lowered
from analysis.study.tables import verdict

_MOST_VARIANTS = 7
_MOST_KEYS = 3
_MOST_BESIDE = 2


def findings(outline: Outline) -> list[str]:
    """How the first variant responds to each key, then how the others compare with it, then the best of all."""
    sentences = [_diverged(outline)]
    for axis in outline.keys[:_MOST_KEYS]:
        line = outline.along(axis, outline.origin)
        sentences += [_trend(outline, axis, line) + _beside(outline, line), _constraints(outline, axis, line)]
        sentences.append(_target(outline, axis, line) if axis == outline.keys[0] else "")
    if not outline.keys:
        sentences.append(_alone(outline, outline.origin))
    sentences += [_variant(outline, point) for point in outline.along(0, outline.origin)[1:_MOST_VARIANTS]]
    sentences += [_best(outline), *cautions(outline), _extent(outline)]
    return [sentence.strip() for sentence in sentences if sentence]


def _diverged(outline: Outline) -> str:
    if not (diverged := outline.measures.diverged):
        return ""
    where = f", with {words.listed([outline.name(point) for point in diverged], 5)}" if outline.varied else ""
    return (
        f"Sensors diverged in {words.count(diverged.total(), 'run')}{where}. The figures below come from the "
        "sensors that were left, so they flatter such a setting, and none counts as the best."
    )


def _final(outline: Outline, point: Point, metric: str) -> str:
    described = outline.metrics[metric]
    text = with_interval(outline.measures.mean(point, metric), described.unit, described.role == "violation")
    return text + " (constraints broken)" * outline.misleads(point, metric)


def _known(outline: Outline, line: Sequence[Point], metric: str) -> list[Point]:
    return [point for point in line if outline.measures.mean(point, metric).count]


def _where(outline: Outline, axis: int, line: Sequence[Point], chosen: Sequence[Point]) -> str:
    """Some values of a key, with neighbouring numbers as a range: `at 0% to 60% and 100%`, or `throughout`."""
    if len(chosen) == len(line):
        return "throughout"
    values, texts = outline.axes[axis], []
    for inside, group in groupby(line, set(chosen).__contains__):
        run = [values.text(point[axis]) for point in group]
        if inside:
            texts += [f"{run[0]} to {run[-1]}"] if len(run) > 2 and values.positions else run
    return f"at {words.listed(texts, 5)}"


def _clearly(outline: Outline, axis: int, line: Sequence[Point], verdicts: Mapping[Point, str], than: str = "") -> str:
    """Such as `clearly worse at 95%, and clearly better at 30%`; or nothing, if no verdict is clear."""
    clauses: list[str] = []
    for word in ("worse", "better", "higher", "lower"):
        if points := [point for point in verdicts if verdicts[point] == word]:
            clauses.append(f"clearly {word}{'' if clauses else than} {_where(outline, axis, line, points)}")
    return ", and ".join(clauses)


def _trend(outline: Outline, axis: int, line: Sequence[Point]) -> str:
    headline, key = outline.headline, outline.axes[axis]
    if len(known := _known(outline, line, headline)) < 2:
        return ""
    first, last, label = known[0], known[-1], lowered(outline.label(headline))
    rest = outline.name(first, [other for other in outline.varied if other != axis])
    opening = f"With {rest}, the {label}" if rest else f"The {label}"
    verdicts = {point: verdict(outline, outline.measures.difference(point, first, headline)) for point in known[1:]}
    if set(verdicts.values()) == {"same"}:
        return f"{opening} is {_final(outline, first, headline)} at every value of {lowered(key.label)}."
    sentence = (
        f"{opening} goes from {_final(outline, first, headline)} at {outline.name(first, [axis])} "
        f"to {_final(outline, last, headline)} at {key.text(last[axis])}."
    )
    if clear := _clearly(outline, axis, line, verdicts):
        return f"{sentence} Against {key.text(first[axis])}, it is {clear}."
    replicated = any(outline.measures.mean(point, headline).count > 1 for point in known)
    return f"{sentence} No value differs clearly from {key.text(first[axis])}." if replicated else sentence


def _beside(outline: Outline, line: Sequence[Point]) -> str:
    """How the other leading metrics, besides the violations, go along a line of settings."""
    sentences = []
    for metric in [name for name in outline.leads[1:] if name not in outline.violations][:_MOST_BESIDE]:
        if known := _known(outline, line, metric):
            first, last = (_final(outline, point, metric) for point in (known[0], known[-1]))
            sentences.append(f" {outline.label(metric)}: {first if first == last else f'from {first} to {last}'}.")
    return "".join(sentences)


def _holding(outline: Outline, axis: int, line: Sequence[Point]) -> str:
    """Such as `hold at 0%, and are broken at 30% to 100%`."""
    holds, broken = ([point for point in line if outline.holds(point) is state] for state in (True, False))
    states = (("hold", holds), (f"are broken{outline.broken_in(broken) if broken else ''}", broken))
    return ", and ".join(f"{state} {_where(outline, axis, line, points)}" for state, points in states if points)


def _constraints(outline: Outline, axis: int, line: Sequence[Point]) -> str:
    if not (holding := _holding(outline, axis, line)):
        return ""
    metric, measures = outline.violations[0], outline.measures
    known = _known(outline, line, metric)
    sentence = (
        f"Over those values of {lowered(outline.axes[axis].label)}, the constraints {holding}: the "
        f"{lowered(outline.label(metric))} goes from {_final(outline, known[0], metric)} "
        f"to {_final(outline, known[-1], metric)}."
    )
    misleading = [
        point
        for point in known[1:]
        if outline.holds(point) is False
        and measures.difference(point, known[0], metric).sign > 0
        and verdict(outline, measures.difference(point, known[0], outline.headline)) == "better"
    ]
    if misleading:
        sentence += (
            f" So do not read the {lowered(outline.label(outline.headline))} alone: "
            f"{_where(outline, axis, line, misleading)} it improves while the constraints get worse."
        )
    return sentence


def _goal(outline: Outline) -> str:
    assert outline.target is not None
    bound = "at least" if outline.sense < 0 else "at most"
    target = words.quantity(outline.target, outline.metrics[outline.headline].unit)
    return f"the target ({lowered(outline.label(outline.headline))} {bound} {target})"


def _price(outline: Outline, point: Point) -> str:
    reach = outline.reach[point]
    cost = "" if math.isnan(reach.cost.mean) else f" and {words.quantity(reach.cost.mean, 'bytes')}"
    return f"{words.quantity(reach.time.mean, 's')}{cost}"


def _held_there(outline: Outline, points: Sequence[Point]) -> str:
    reaches = [outline.reach[point] for point in points]
    reached = sum(reach.reached for reach in reaches)
    counts = [
        f"{sum(reach.holds.get(name, 0) for reach in reaches):,} of {reached:,} by the {lowered(outline.label(name))}"
        for name in outline.violations
        if any(name in reach.holds for reach in reaches)
    ]
    return f" On reaching it, the constraints hold in {', and in '.join(counts)}." if counts else ""


def _target(outline: Outline, axis: int, line: Sequence[Point]) -> str:
    if not outline.reach:
        return ""
    runs, reached = (sum(getattr(outline.reach[point], name) for point in line) for name in ("runs", "reached"))
    if not (there := [point for point in line if outline.reach[point].reached]):
        return f"None of these {words.count(runs, 'run')} reaches {_goal(outline)}." if runs else ""
    ends = dict.fromkeys([there[0], there[-1]])
    prices = ", and ".join(f"{_price(outline, point)} at {outline.axes[axis].text(point[axis])}" for point in ends)
    never = [point for point in line if outline.reach[point].runs and point not in there]
    missing = f" {runs - reached:,} of {runs:,} runs never reach it" if reached < runs else " Every run reaches it"
    missing += f", including all {_where(outline, axis, line, never)}." if never else "."
    return f"Reaching {_goal(outline)} takes {prices}.{missing}{_held_there(outline, there)}"


def _alone(outline: Outline, point: Point) -> str:
    if not _known(outline, [point], outline.headline):
        return ""
    label = lowered(outline.label(outline.headline))
    opening = f"With {outline.name(point)}, the {label}" if outline.varied else f"The {label}"
    return f"{opening} is {_final(outline, point, outline.headline)}.{_standing(outline, point)}"


def _standing(outline: Outline, point: Point) -> str:
    """One setting's other leading metrics, and whether it keeps the constraints and reaches the target."""
    text = _beside(outline, [point])
    if (holds := outline.holds(point)) is not None:
        metric = outline.violations[0]
        figure = f"{lowered(outline.label(metric))} {_final(outline, point, metric)}"
        text += f" The constraints {'hold' if holds else 'are broken'}{outline.broken_in([point])}, with {figure}."
    if (reach := outline.reach.get(point)) and reach.runs:
        goal = _goal(outline) if point == outline.origin else "the target"
        some = "It reaches" if reach.reached == reach.runs else f"{reach.reached} of its {reach.runs} runs reach"
        text += f" {some} {goal} after {_price(outline, point)}." if reach.reached else f" It never reaches {goal}."
    return text


def _variant(outline: Outline, start: Point) -> str:
    headline, axis = outline.headline, (outline.keys or [0])[0]
    name, baseline, label = outline.name(start, [0]), outline.axes[0].text(0), lowered(outline.label(headline))
    line = outline.along(axis, start) if axis else [start]
    if not (known := _known(outline, line, headline)):
        return f"{name} has no {label} to compare."
    differences = {point: outline.measures.difference(point, with_first_variant(point), headline) for point in known}
    verdicts = {point: verdict(outline, difference) for point, difference in differences.items()}
    unlike = f" {other_data(outline, [(with_first_variant(point), point) for point in known])}".rstrip()
    if not axis:
        word, change = verdicts[start], with_interval(differences[start], outline.metrics[headline].unit, signed=True)
        change = change.replace("%", " points")
        judged = {"same": f"the same as {baseline}", "unclear": f"{change} against {baseline}"}
        comparison = judged.get(word, f"clearly {word} than {baseline} ({change})")
        comparison += ", which is no clear difference" * (word == "unclear" and differences[start].count > 1)
        comparison = f", {comparison}" if differences[start].count else ""
        sentence = f"With {name}, it is {_final(outline, start, headline)}{comparison}.{unlike}"
        return sentence + _standing(outline, start) + _traffic(outline, known)

    ends = [_final(outline, point, headline) for point in (known[0], known[-1])]
    at = [outline.axes[axis].text(point[axis]) for point in (known[0], known[-1])]
    course = f"goes from {ends[0]} at {at[0]} to {ends[1]} at {at[1]}" if known[1:] else f"is {ends[0]} at {at[0]}"
    if len(known) == len(line) and len({outline.measures.mean(point, headline).mean for point in known}) == 1:
        course = f"is {ends[0]} throughout"
    replicated = any(difference.count > 1 for difference in differences.values())
    comparison = _clearly(outline, axis, line, verdicts, f" than {baseline}")
    comparison = comparison or (f"nowhere clearly different from {baseline}" if replicated else "")
    sentence = f"With {outline.name(start, [a for a in outline.varied if a != axis])}, the {label} {course}"
    sentence += f": {comparison}." if comparison else "."
    sentence += unlike + _beside(outline, line)
    if holding := _holding(outline, axis, line):
        sentence += f" The constraints {holding}."
    if outline.reach:
        always = [point for point in line if 0 < outline.reach[point].reached == outline.reach[point].runs]
        if always:
            sentence += f" Every run reaches the target {_where(outline, axis, line, always)}."
        elif not any(outline.reach[point].reached for point in line):
            sentence += " No run reaches the target."
    return sentence + _traffic(outline, known)


def _traffic(outline: Outline, points: Sequence[Point]) -> str:
    """How a variant's traffic compares with the first's, where they are far apart."""
    if not (cost := outline.cost):
        return ""
    own, base = (sum(outline.measures.mean((v, *p[1:]), cost).mean for p in points) for v in (points[0][0], 0))
    if not base > 0 or not abs(own - base) > max(own, base) / 2:
        return ""
    return (
        f" It sends {words.number(float(f'{own / base:.2g}'))} times the bytes of {outline.axes[0].text(0)}."
        if own
        else " It sends nothing."
    )


def _best(outline: Outline) -> str:
    best, headline = outline.best, outline.headline
    if best is None or not outline.varied or not outline.metrics[headline].better:
        return ""
    label = lowered(outline.label(headline))
    sentence = f"The best {label} is {_final(outline, best, headline)}, with {outline.name(best)}"
    if (holds := outline.holds(best)) is not False:
        return f"{sentence}, where the constraints hold." if holds else f"{sentence}."
    if not (kept := outline.best_of(point for point in outline.measures.members if outline.holds(point))):
        any_hold = bool(outline.broken_in(list(outline.measures.members)))
        return f"{sentence}. No setting keeps the constraints{' in every run' * any_hold}."
    return (
        f"{sentence}, but that breaks the constraints{outline.broken_in([best])}. "
        f"The best that keeps them is {_final(outline, kept, headline)}, with {outline.name(kept)}."
    )


def _extent(outline: Outline) -> str:
    measures = outline.measures
    statuses = Counter(entry.status for entry in measures.design.entries)
    ended = "".join(f", {count:,} {status}" for status, count in statuses.items() if status != "done")
    most, *uneven = sorted(set(map(len, measures.members.values())), reverse=True)
    runs = f"{words.count(statuses.total(), 'run')}: {statuses['done']:,} finished{ended}" if ended else ""
    runs = runs or words.count(statuses.total(), "run")
    if most < 2:
        return f"This rests on {runs}. With one run of each setting there are no intervals, and chance may be at work."
    return (
        f"This rests on {runs}. Figures are means of {'up to ' * bool(ended or uneven)}{most:,} replications, "
        "± half their 95% confidence interval. "
        "“Clearly” means that the interval of the paired difference excludes 0."
    )
