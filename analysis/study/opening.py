"""A study's opening: a verdict on all its settings, and a row for each line of them along the first varied key."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from analysis import words
from analysis.opening import Check, Opening, Row, Tone, also, sentence
from analysis.parts import NEAR_GUESSING
from analysis.study.cautions import guess_in, near_guessing, no_better_than_guessing, warnings_of, with_unserved
from analysis.study.design import Point
from analysis.study.drawing import with_interval
from analysis.study.failures import own_failures
from analysis.study.margins import cheapest, from_mild_end, hollow_passes
from analysis.study.outline import Outline, lowered
from analysis.study.verdicts import Passes, passes_of, passing

_MOST_COLUMNS = 5

Line = Sequence[Point]


@dataclass(frozen=True)
class _Column:
    """`cell` gives a line's text, and whether that tells of a failure."""

    title: str
    cell: Callable[[Line], tuple[str, bool]]


def study_opening(outline: Outline) -> Opening:
    """The question is that of the requirements, or else of the user's target, or else which setting is best."""
    measures, axis = outline.measures, (outline.keys or [0])[0]
    others = [other for other in outline.varied if not axis or other != axis]
    starts = [point for point in measures.members if not axis or point[axis] == outline.origin[axis]]
    lines = {outline.name(p, others or [0]): outline.along(axis, p) if axis else [p] for p in starts}
    passes = passing(measures) if measures.verdicts else {}
    reached = {} if passes or measures.design.target is None else _reached(outline)

    columns = [_extent_column(outline, "Requirements met", passes)] if passes else []
    if reached:
        columns.append(_extent_column(outline, f"Converges to {_target(outline)}", reached))
    if outline.violations:
        holding = {point: holds for point in measures.members if (holds := outline.holds(point)) is not None}
        recent = "sensors.violation_recent"
        late = recent in measures.metrics and any(holding[p] and measures.above_zero(p, recent) for p in holding)
        columns.append(_extent_column(outline, "Constraints hold" + " on average" * late, holding))
    columns += _value_columns(outline, list(lines.values()))
    columns = columns[: _MOST_COLUMNS - 1]
    rows = []
    for name, line in lines.items():
        texts, bad = zip(*(column.cell(line) for column in columns), strict=True)
        rows.append(Row([name, *texts], [at for at, failed in enumerate(bad, 1) if failed]))

    if passes:
        lead, failed = _on_requirements(outline, passes), not all(passes.values())
    elif reached:
        lead, failed = _on_target(outline, reached, list(lines.values())), not all(reached.values())
    else:
        lead, failed = _on_the_best(outline, list(lines.values())), False
    failures = failures_in(outline, passes)
    warnings = [*also(failures), *warnings_of(outline)]
    tone: Tone = "bad" if failed or failures else "good" if passes and not warnings else None
    titles = ["Variant" if others == [0] else "Setting", *(column.title for column in columns)]
    return Opening(sentence(lead, failures, failed=failed), tone, checks(outline), warnings, (), titles, rows)


def checks(outline: Outline) -> list[Check]:
    """Each requirement, over all the settings that have it."""
    every: dict[str, list[Passes]] = {}
    for point in outline.measures.members if outline.measures.verdicts else ():
        for each in passes_of(outline.measures, point):
            every.setdefault(each.example.requirement, []).append(each)
    found = []
    for requirement, own in every.items():
        outcomes, runs = Counter(each.outcome for each in own), sum(each.runs for each in own)
        text = f"{sum(each.passes for each in own):,} of {words.count(runs, 'run')} passed"
        text = f"met in {outcomes['pass']:,} of {len(own):,} settings" if own[1:] else text
        found.append(Check(next(each for each in ("fail", "unproven", "pass") if outcomes[each]), requirement, text))
    return found


def _reached(outline: Outline) -> dict[Point, bool]:
    return {point: reach.reached == reach.runs for point, reach in outline.reach.items() if reach.runs}


def _target(outline: Outline) -> str:
    assert outline.target is not None
    return words.quantity(outline.target, outline.metrics[outline.headline].unit)


def _extent_column(outline: Outline, title: str, good: Mapping[Point, bool]) -> _Column:
    def cell(line: Line) -> tuple[str, bool]:
        if not any(point in good for point in line):
            return words.UNKNOWN, False
        if not line[1:]:
            return "yes" if good[line[0]] else "no", not good[line[0]]
        axis = outline.keys[0]
        # Bisection tries only some values. One that was tried, and of which nothing is known, ends a stretch.
        tried = {point: good.get(point, False) for point in line if point in outline.measures.members}
        key, held = outline.axes[axis], [point for point in tried if tried[point]]
        if len(held) == len(tried):
            return "throughout", False
        known, falling = from_mild_end(outline, tried, axis, list(tried))
        texts = [key.text(point[axis]) for point in known if tried[point]]
        if key.positions and held[1:] and len(list(takewhile(tried.__getitem__, known))) == len(held):
            return f"{'down' if falling else 'up'} to {texts[-1]}", False
        return (
            (f"only {'at' if key.positions else 'with'} {words.listed(texts, 3)}", False) if held else ("never", True)
        )

    return _Column(title, cell)


def _value_columns(outline: Outline, lines: Sequence[Line]) -> list[_Column]:
    """The leading metrics. What guessing scores stands in the headline's title, or beside it if it differs."""
    measures, headline, first = outline.measures, outline.headline, lines[0]
    poor = {measures.design.entries[number].point for number in near_guessing(outline)}
    key = outline.axes[outline.keys[0]] if first[1:] else None
    ends = bool(key and (key.positions or len(first) == 2))
    span = f", {key.text(first[0][outline.keys[0]])} → {key.text(first[-1][outline.keys[0]])}" if key and ends else ""

    def column(metric: str) -> _Column:
        unit, (scale, shown) = outline.metrics[metric].unit, outline.scale(metric)

        def cell(line: Line) -> tuple[str, bool]:
            bad = metric == headline and not poor.isdisjoint(line)
            if not key:
                return with_interval(measures.mean(line[0], metric), unit), bad
            means = [measures.mean(point, metric).mean / scale for point in line if point in measures.members]
            means = means if ends else sorted(mean for mean in means if not math.isnan(mean)) or [math.nan]
            texts = dict.fromkeys(map(words.number, (means[0], means[-1])))
            return (" → " if ends else " to ").join(texts), bad

        label = words.with_unit(outline.label(metric), shown) if key else outline.label(metric)
        return _Column(label + span * (metric == headline), cell)

    def guessing(line: Line) -> tuple[str, bool]:
        return words.number(guess_in(outline, line) / outline.scale(headline)[0]), False

    rest = [
        name for name in outline.leads[1:] if name not in outline.violations and not outline.needs_constraints(name)
    ]
    own, guesses = column(headline), {guessing(line)[0] for line in lines} if headline in measures.baselines else set()
    if len(guesses) == 1:
        guess = words.quantity(guess_in(outline, first), outline.metrics[headline].unit)
        own = _Column(f"{own.title}; guessing {guess}", own.cell)
    beside = _Column(words.with_unit("Guessing", outline.scale(headline)[1]), guessing)
    return [own, *[beside] * (len(guesses) > 1), *map(column, rest)]


def _on_requirements(outline: Outline, passes: Mapping[Point, bool]) -> str:
    good = sum(passes.values())
    if not outline.varied:
        runs = words.count(len(outline.measures.design.entries), "run")
        return f"Over {runs}, {'every requirement is' if good else 'the requirements are not'} met"
    text = f"Of {words.count(len(passes), 'setting')}, {f'{good:,}' if good else 'none'} met every requirement"
    if ranked := cheapest(outline, passes):
        name = outline.measures.design.cheapest or ""
        cost = words.quantity(outline.measures.mean(ranked[0], name).mean, outline.metrics[name].unit)
        text += f", most cheaply {outline.name(ranked[0])} ({cost})"
    return text


def _on_target(outline: Outline, reached: Mapping[Point, bool], lines: Sequence[Line]) -> str:
    goal = f"{lowered(outline.label(outline.headline))} {_target(outline)}"
    if not (outline.keys and lines[1:]):
        return f"Of {words.count(len(reached), 'setting')}, {sum(reached.values()):,} converged to {goal}"
    kinds = Counter(frozenset(reached.get(point, False) for point in line) for line in lines)
    key = lowered(outline.axes[outline.keys[0]].label)
    extents = {f"at every {key}": {True}, f"at some {'' if kinds[frozenset({True})] else key}": {True, False}}
    some = [f"{kinds[frozenset(own)]:,} {text.strip()}" for text, own in extents.items() if kinds[frozenset(own)]]
    if not some:
        return f"No setting converged to {goal}"
    some[0] = some[0].replace(" ", " converged ", 1)
    if never := kinds[frozenset({False})]:
        some.append(f"{never:,} never")
    noun = "variants" if outline.varied[0] == 0 and not outline.keys[1:] else "series"
    return f"Of {len(lines):,} {noun}, {words.listed(some)}"


def _on_the_best(outline: Outline, lines: Sequence[Line]) -> str:
    measures, headline = outline.measures, outline.headline
    label, metric = lowered(outline.label(headline)), outline.metrics[headline]

    keeping = {outline.holds(point) for point in measures.members} >= {True, False}
    subject = f"Where the constraints hold, the {label}" if keeping else f"The {label}"

    def best(points: Line, axes: Sequence[int] | None = None) -> str:
        points = [point for point in points if not keeping or outline.holds(point)]
        if (first := outline.best_of(points)) is None:
            return "no setting"
        second = outline.best_of(point for point in points if point != first)
        lead = None if second is None else measures.difference(second, first, headline)
        close = lead is not None and not lead.sign and (lead.count > 1 or lead.mean == 0)
        score = words.quantity(measures.mean(first, headline).mean, metric.unit)
        return f"{outline.name(first, axes)} ({score}{', no clear lead' * close})"

    if not outline.varied:
        return f"The {label} is {with_interval(measures.mean(outline.origin, headline), metric.unit)}"
    if not metric.better:
        ends = (words.quantity(end(measures.finals[headline]), metric.unit) for end in (np.nanmin, np.nanmax))
        return f"Over all runs, the {label} goes from {' to '.join(ends)}"
    if outline.best is None:
        return "No setting came through all its runs whole, so none is the best"
    if outline.varied[0] == 0 and len(outline.keys) == 1 and (key := outline.axes[outline.keys[0]]).positions:
        first, last = ([line[end] for line in lines] for end in (0, -1))
        at = outline.name(first[0], outline.keys), key.text(last[0][outline.keys[0]])
        return f"{subject} is best with {best(first, [0])} at {at[0]}, and with {best(last, [0])} at {at[1]}"
    return f"{subject} is best with {best(list(measures.members))}"


def failures_in(outline: Outline, passes: Mapping[Point, bool]) -> list[str]:
    """A clause for each kind of failure, with the number of settings that it befell."""
    measures = outline.measures
    # With requirements, the user has said which settings may fail, so only the others need a word.
    points = [point for point in measures.members if passes.get(point, True)]
    every = f"{len(measures.members):,} settings"
    looked_at = every if len(points) == len(measures.members) else "those that passed"

    def clauses(counts: Mapping[str, int], among: str) -> list[str]:
        return [text + f" in {count:,} of {among}" * bool(outline.varied) for text, count in counts.items() if count]

    def final(metric: str) -> NDArray[np.float64]:
        return measures.finals.get(metric, np.full(len(measures.design.entries), np.nan))

    def befell(runs: NDArray[np.bool_], among: Line = points) -> int:
        return sum(bool(runs[measures.members[point]].any()) for point in among)

    grave = {
        "a pass hides a failure": len(hollow_passes(outline, passes)),
        "runs came to no result": sum(bool(measures.lost(point)) for point in measures.members),
        "sensors diverged": len(measures.diverged),
    }
    unbroken = [point for point in points if outline.holds(point) is not False]
    late = befell(final("sensors.violation_recent") > 0, unbroken)
    broken = clauses({"the constraints are broken": len(points) - len(unbroken)}, looked_at)
    broken = [text + f" ({late:,} more at the end)" * bool(late) for text in broken]
    poor = {measures.design.entries[number].point for number in no_better_than_guessing(outline)}
    silent = (final("network.delivered") == 0) & (final("network.sent") > 0)
    others = {
        "the constraints are broken at the end": 0 if broken else late,
        "batteries ran out": befell(~np.isnan(final("battery.first_death"))),
        "guessing does as well": len(poor.intersection(points)),
        "no policy was learned": befell((final("coalition.retrains") == 0) & (final("coalition.rules") == 0)),
        "no policy recovered from the last drift": befell(final("coalition.recovered") == 0),
        "messages could not be sent": befell(final("traffic.missed") > 0),
        "no message arrived": befell((final("traffic.delivery") == 0) & ~silent),
        "no packet arrived": befell(silent),
    }
    found = [*clauses(grave, every), *broken, *clauses(others, looked_at)]
    found += _in_runs(outline, passes)
    if not found:  # or else the table's marks tell of them
        near = {measures.design.entries[number].point for number in near_guessing(outline)}
        found += clauses({"guessing does nearly as well": len(near.intersection(points))}, looked_at)
    if not (found and with_unserved(outline)[0]):  # or else the verdict is bad already, and a warning tells of them
        found += clauses({"sites ended unserved": befell(final("sensors.unserved_sites") > 0)}, looked_at)
    return found


def _in_runs(outline: Outline, passes: Mapping[Point, bool]) -> list[str]:
    """The runs' own failures, in the settings not yet said to fail. Chance can bring a few, so runs are counted."""
    measures, entries = outline.measures, outline.measures.design.entries
    good = passes or ({} if measures.design.target is None else _reached(outline))
    folders = [entry.folder for entry in entries if entry.status == "done" and good.get(entry.point, True)]
    among = words.count(len(folders), "run")
    among += f" of the settings that {'passed' if passes else 'converged'}" * (not all(good.values()))
    found = own_failures(folders)
    if any(passes.get(entries[number].point, True) for number in near_guessing(outline)):  # the headline tells of it
        del found[NEAR_GUESSING]
    return [f"{kind} in {count:,} of {among}" for kind, count in found.items()]
