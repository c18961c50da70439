"""What a study's findings must be read with: the score of guessing, and what its figures leave out."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from analysis import words
from analysis.coalition.outages import OFFLINE_SCORES
from analysis.coalition.trust import ENOUGH
from analysis.faults import covers_all_sites
from analysis.sensors.findings import barely_beats, default_tolerance
from analysis.statistics import mean_interval
from analysis.study.design import Point
from analysis.study.measures import Measures
from analysis.study.outline import Outline, lowered

_MOST_SAID = 200
_LIKE_GUESS = 0.1  # scores of guessing within this share of each other are taken to come from like data


def cautions(outline: Outline) -> list[str]:
    """The sentences that apply, of which some may be empty."""
    tolerances = outline.measures.default_tolerances if outline.violations else []
    default = default_tolerance(tolerances) if tolerances else ""
    return [_guessing(outline), _unserved(outline), _unsent(outline), _lost(outline), default]


def warnings_of(outline: Outline) -> list[str]:
    """Those that change what the figures mean, each in one short sentence, and the runs' own."""
    measures, headline = outline.measures, outline.headline
    done = [entry.status == "done" for entry in measures.design.entries]
    few = np.zeros(len(done), dtype=bool)
    for part, _, name in (lead.rpartition(".") for lead in outline.leads):
        if name in OFFLINE_SCORES:
            few |= ((asked := measures.finals[f"{part}.offline_requests"]) > 0) & (asked < ENOUGH)
    dishonest = any(".honest." in name for name in outline.metrics) and ".honest." not in headline
    counted = {
        f"The {lowered(outline.label(headline))} is not known {{}}: its means leave those runs out.": np.flatnonzero(
            np.isnan(measures.finals[headline]) & done
        ).tolist(),
        "Sites ended unserved {}, which can flatter the figures.": with_unserved(outline)[0],
        "Delivery and delay leave out messages that could not be sent {}.": _with_unsent(outline),
        "Offline accuracy rests on too few requests {}.": np.flatnonzero(few).tolist(),
        "The score rests on too few rows {}.": measures.few_rows,
        "The score is on training rows {}.": measures.fitted,
    }
    own = [text.replace("{}", _where(outline, runs)) for text, runs in counted.items() if runs]
    own += ["The score counts the sites of sensors in every role, honest or not."] * (
        dishonest and bool(outline.metrics[headline].role)
    )
    own += ["The constraints' tolerance is a default chosen by Shoal."] * bool(
        outline.violations and measures.default_tolerances
    )
    own += ["With one run of each, chance may be at work."] * (max(map(len, measures.members.values())) < 2)
    doubts = dict.fromkeys(
        doubt for verdicts in measures.verdicts.values() for each in verdicts for doubt in each.doubts
    )
    return [*missing(measures), *list(doubts)[:_MOST_SAID], *said(measures)[:_MOST_SAID], *own]


def _where(outline: Outline, runs: list[int]) -> str:
    """Their variant, if they are all its runs, or else their number."""
    entries = outline.measures.design.entries
    if len(runs) == len(entries):
        return "in every run"
    variant = entries[runs[0]].point[0]
    whole = runs == [number for number, entry in enumerate(entries) if entry.point[0] == variant]
    return f"with “{outline.axes[0].text(variant)}”" if whole else f"in {words.count(len(runs), 'run')}"


def missing(measures: Measures) -> list[str]:
    """Warnings of runs and metrics that have no result, or none that can be compared."""
    design, warnings = measures.design, []
    statuses = Counter(entry.status for entry in design.entries)
    pending, runs = statuses.pop("pending", 0), words.count(len(design.entries), "run")
    if pending:
        warnings.append(f"The study is unfinished: {pending:,} of {runs} are still to come. Run it again to go on.")
    if lost := [f"{count:,} {status}" for status, count in statuses.items() if status != "done"]:
        warnings.append(
            f"Of {runs}, {words.listed(lost)}: means leave them out, and so may flatter their settings. "
            "They are listed under Runs."
        )
    if mixed := list(measures.mixed_units):
        warnings.append(f"The runs measure {words.listed(mixed, 3)} in different units, so compare them with care.")
    for name in design.metrics if measures.metrics else ():
        if name not in measures.metrics:
            warnings.append(
                f"No run has the metric {name}, which sweep.metrics names. The columns of runs.csv are the choices."
            )
    return warnings


def said(measures: Measures) -> list[str]:
    """The runs' own warnings, the commonest first."""
    ranked = sorted(measures.warnings.items(), key=lambda item: (-item[1], item[0]))
    return [f"{warning} (In {words.count(runs, 'run')}.)" if runs else warning for warning, runs in ranked]


def no_better_than_guessing(outline: Outline) -> list[int]:
    """Those runs, by the headline."""
    finals, guesses = outline.measures.finals[outline.headline], _guesses(outline)
    return [
        n
        for n, guess in guesses.items()
        if math.isclose(finals[n], guess, rel_tol=1e-5) or outline.sense * (finals[n] - guess) > 0
    ]


def near_guessing(outline: Outline) -> list[int]:
    """Those runs, and any whose sensors did little better: a run's own report does not say that they learned."""
    finals, metric = outline.measures.finals[outline.headline], outline.metrics[outline.headline]
    guesses = _guesses(outline) if outline.headline.startswith("sensors.") else {}
    return sorted(
        {*no_better_than_guessing(outline), *(n for n in guesses if barely_beats(finals[n], guesses[n], metric))}
    )


def _guesses(outline: Outline) -> dict[int, float]:
    return {
        n: guess for n, guess in outline.measures.baselines.get(outline.headline, {}).items() if not np.isnan(guess)
    }


def guess_in(outline: Outline, points: Iterable[Point]) -> float:
    """What guessing scores by the headline, as a mean over these settings' runs; or NaN."""
    known = outline.measures.baselines.get(outline.headline, {})
    own = [known.get(number, math.nan) for point in points for number in outline.measures.members.get(point, [])]
    return mean_interval(own).mean


def other_data(outline: Outline, pairs: Iterable[Sequence[Point]]) -> str:
    """A sentence on the first pair of settings whose variants are scored on unlike data, if there is one."""
    unit = outline.metrics[outline.headline].unit
    for pair in pairs:
        guesses = [guess_in(outline, [point]) for point in pair]
        if abs(guesses[0] - guesses[1]) > _LIKE_GUESS * max(guesses):
            own = [f"{words.quantity(guesses[n], unit)} with “{outline.name(pair[n], [0])}”" for n in (0, 1)]
            return f"The data differ: guessing scores {words.listed(own)}."
    return ""


def _guessing(outline: Outline) -> str:
    if not (guesses := _guesses(outline)):
        return ""
    ends = (words.quantity(end(guesses.values()), outline.metrics[outline.headline].unit) for end in (min, max))
    line = f"Guessing, with no learning, scores {' to '.join(dict.fromkeys(ends))}"
    if not (poor := no_better_than_guessing(outline)):
        return f"{line}."
    return f"{line}, and {len(poor):,} of {words.count(len(guesses), 'run')} did no better{_with(outline, poor)}."


def with_unserved(outline: Outline) -> tuple[list[int], list[str]]:
    """The runs that ended with sites unserved, and the leading metrics which that can flatter."""
    flattered = [name for name in outline.leads if outline.metrics[name].role and not covers_all_sites(name)]
    counts = [outline.measures.finals.get(f"{name.rpartition('.')[0]}.unserved_sites") for name in flattered]
    runs = sorted({int(n) for own in counts if own is not None for n in np.flatnonzero(own > 0)})
    labels = [lowered(outline.label(name)) for name, own in zip(flattered, counts, strict=True) if own is not None]
    return runs, labels


def _with_unsent(outline: Outline) -> list[int]:
    return list(map(int, np.flatnonzero(outline.measures.finals.get("traffic.missed", np.zeros(0)) > 0)))


def _unserved(outline: Outline) -> str:
    runs, labels = with_unserved(outline)
    if not runs:
        return ""
    return (
        f"Sites were unserved at the end of {words.count(len(runs), 'run')}{_with(outline, runs)}. "
        f"The {words.listed(labels)} can improve as sensors are lost or cut off."
    )


def _unsent(outline: Outline) -> str:
    if not (runs := _with_unsent(outline)):
        return ""
    return (
        f"Messages fell due at a node that was down or had no neighbour in {words.count(len(runs), 'run')}"
        f"{_with(outline, runs)}. Delivery and delay leave them out, and so can improve as nodes are lost."
    )


def _lost(outline: Outline) -> str:
    runs = [n for n, entry in enumerate(outline.measures.design.entries) if entry.status not in ("done", "pending")]
    if not runs or not outline.varied:
        return ""
    return f"Runs came to no result{_with(outline, runs)}. No such setting is the best, or keeps the constraints."


def _with(outline: Outline, runs: list[int]) -> str:
    points = dict.fromkeys(outline.measures.design.entries[number].point for number in runs)
    return f", with {words.listed([f'“{outline.name(point)}”' for point in points])}" if outline.varied else ""
