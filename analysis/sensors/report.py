"""A fleet's main figures, and its learning over time."""

import math
from dataclasses import replace

import numpy as np

from analysis import words
from analysis.page import Block, Chart, Headline, Section, add_level, metric_chart, metric_headline
from analysis.results import Run
from analysis.sensors.closing import beats_trivial, final, has_constraints, score_of, trivial, worst_site
from analysis.sensors.profiles import profile_blocks

_WHY_BOTH = (
    "Read the score together with the violation. Each sensor must stay close to its neighbours: on every edge, the "
    "distance h between the two predictions must on average be within the tolerance γ. That costs accuracy, so losing "
    "packets can improve the score while it breaks the constraints."
)
_NO_VIOLATION = "No sensor took a sample while it had a neighbour, so there is no violation."


def headlines(run: Run, prefix: str = "sensors") -> list[Headline]:
    """The main figures of the fleet whose metrics go under `prefix`."""
    made = [_score_headline(run, prefix), *_violation_headlines(run, prefix)]
    if run.about[prefix].get("sites", 1) > 1:
        made.append(metric_headline(run, worst_site(run, prefix)))
    if run.values.get(unserved := f"{prefix}.unserved_sites"):
        made = [replace(each, tone=None) if each.tone == "good" else each for each in made]
        share = f"{run.values[unserved]:,} of {run.about[prefix]['sites']:,}"
        made.insert(1, replace(metric_headline(run, unserved), value=share, tone="bad"))
    if diverged := run.about[prefix].get("diverged"):
        made = [replace(each, tone=None) if each.tone == "good" else each for each in made]
        share = f"{len(diverged):,} of {run.about[prefix]['count']:,}"
        made.insert(0, replace(metric_headline(run, f"{prefix}.diverged"), value=share, tone="bad"))
    if _known(run, gap := f"{prefix}.optimality_gap"):
        made.append(replace(metric_headline(run, gap), value=final(run, gap, signed=True)))
    rest = [f"{prefix}.model_order_mean", f"{prefix}.exchange_success"]
    return made + [metric_headline(run, name) for name in rest if _known(run, name)]


def sections(run: Run, prefix: str = "sensors") -> list[Section]:
    """Its learning over time, and what each sensor learned."""
    return [
        Section("Learning", learning_blocks(run, prefix)),
        Section("What was learned", profile_blocks(run, prefix), late=True),
    ]


def learning_blocks(run: Run, prefix: str) -> list[Block]:
    """The score beside the violation, the gap if it was measured, the model order and the exchanges."""
    whole, recent = f"{prefix}.violation_max", f"{prefix}.violation_recent"
    window = f"Recent means the last {words.time(run.about['window'], run.about['duration'])}."
    gap, constrained = _falling(run, [f"{prefix}.optimality_gap"], 0, "The optimum"), has_constraints(run, prefix)
    if not constrained:
        beside_score = [gap]
    elif gap:
        beside_score = [_violation(run, [whole], "", ""), gap, _violation(run, [recent], "", window)]
    else:
        beside_score = [_violation(run, [recent, whole], "Constraint violation", window)]
    order = metric_chart(run, [f"{prefix}.model_order_mean"], yaxis_rangemode="tozero")
    exchanges = metric_chart(
        run,
        [f"{prefix}.exchange_success_recent", f"{prefix}.exchange_success"],
        "Exchanges completed",
        f"The share of queries whose reply came in time. {window}",
    )
    objective = _falling(run, [f"{prefix}.objective", f"{prefix}.optimum"])
    absent = [
        *([_NO_VIOLATION] if constrained and not beside_score[0] else []),
        *([] if order else ["No model order was measured."]),
        *([] if exchanges else ["No sensor queried a neighbour, so there are no exchanges."]),
    ]
    charts = [_score_chart(run, prefix), *beside_score, order, exchanges, objective]
    opening = " ".join([_WHY_BOTH, *absent] if constrained and beside_score[0] else absent)
    return [opening, *(chart for chart in charts if chart)]


def _known(run: Run, name: str) -> bool:
    return not math.isnan(run.values.get(name, math.nan))


def _score_headline(run: Run, prefix: str) -> Headline:
    score, (guess, baseline) = score_of(run, prefix), trivial(run, prefix)
    headline = metric_headline(run, score)
    if not _known(run, score):
        return replace(headline, meaning="No running sensor could be scored at the end.")
    if math.isnan(baseline):
        return headline
    comparison = f"Always guessing {guess} scores {words.quantity(baseline, run.metrics[score].unit)}."
    return replace(
        headline, meaning=f"{headline.meaning} {comparison}", tone=None if beats_trivial(run, prefix) else "bad"
    )


def _violation_headlines(run: Run, prefix: str) -> list[Headline]:
    whole, recent = f"{prefix}.violation_max", f"{prefix}.violation_recent"
    if not has_constraints(run, prefix):
        return []
    if not _known(run, whole):
        return [Headline("Violation", words.UNKNOWN, "No sensor took a sample while it had a neighbour.")]
    edges = run.table(f"{prefix}.edges", "violation")["violation"].dropna()
    window = words.time(run.about["window"], run.about["duration"])
    exceeded = f"{(edges > 0).sum():,}" if (edges > 0).any() else "none"
    meanings = {
        whole: "How far the worst edge exceeds its tolerance, on average. "
        f"Of {words.count(len(edges), 'edge')}, {exceeded} exceeded it.",
        recent: f"The same, over the last {window} only."
        if _known(run, recent)
        else f"Not measured in the last {window}.",
    }
    return [
        Headline(
            run.metrics[name].label,
            final(run, name, signed=True),
            meaning,
            "bad" if run.values[name] > 0 else "good" if _known(run, name) else None,
        )
        for name, meaning in meanings.items()
    ]


def _score_chart(run: Run, prefix: str) -> Chart | None:
    guess, baseline = trivial(run, prefix)
    sites, running = score_of(run, prefix), run.about[prefix]["score"]
    names = [sites] if np.array_equal(run.measured(sites), run.measured(running), equal_nan=True) else [sites, running]
    chart = _falling(run, names, baseline, f"Guessing {guess}")
    return chart and replace(chart, shows=[sites, running])


def _falling(run: Run, names: list[str], level: float = math.nan, level_name: str = "") -> Chart | None:
    """A chart of metrics that may fall by orders of magnitude, with a level to compare them with."""
    if (values := run.measured(names[0]).dropna()).empty:
        return None
    metric, least, most = run.metrics[names[0]], values.min(), values.max()
    if logarithmic := metric.unit != "share" and 0 < 20 * least < most:
        axis = {"type": "log", "dtick": "D2" if most < 1000 * least and len(names) == 1 else 1, "tickformat": ",~g"}
        chart = metric_chart(run, names, caption=f"{metric.meaning} The scale is logarithmic.", yaxis=axis)
    else:
        chart = metric_chart(run, names, yaxis_rangemode="tozero")
    if chart and (level > 0 if logarithmic else not math.isnan(level)):
        add_level(chart.figure, level, level_name)
    return chart


def _violation(run: Run, names: list[str], title: str, window: str) -> Chart | None:
    caption = f"The worst edge's mean of h − γ. At or below 0, every constraint holds. {window}"
    if chart := metric_chart(run, names, title, caption.strip()):
        add_level(chart.figure, 0, "At the tolerance")
    return chart
