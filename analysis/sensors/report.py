"""A fleet's main figures, and its learning over time."""

import math
from dataclasses import replace

import numpy as np

from analysis import words
from analysis.page import Block, Chart, Section, add_level, metric_chart
from analysis.page.figures import WIDEST_LOG
from analysis.results import Run
from analysis.sensors.findings import FALSE_GAP, breaks_constraints, has_constraints, role_scores, score_of, trivial
from analysis.sensors.profiles import profile_blocks

_WHY_BOTH = (
    "Read the score together with the violation. Each sensor must stay close to its neighbours: on every edge, the "
    "distance h between the two predictions must on average be within the tolerance γ. That costs accuracy, so losing "
    "packets can improve the score while it breaks the constraints."
)
_NO_VIOLATION = "No sensor took a sample while it had a neighbour, so there is no violation."


def main_chart(run: Run) -> Chart | None:
    """The score over time, beside that of guessing."""
    return _score_chart(run, "sensors")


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
    if gap and breaks_constraints(run, prefix):
        gap = replace(gap, title=f"{gap.title} (constraints broken)", caption=f"{FALSE_GAP} {gap.caption}")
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
    consensus = _falling(run, [f"{prefix}.consensus_distance"])
    absent = [
        *([_NO_VIOLATION] if constrained and not beside_score[0] else []),
        *([] if order else ["No model order was measured."]),
        *([] if exchanges else ["No sensor queried a neighbour, so there are no exchanges."]),
    ]
    charts = [_score_chart(run, prefix), *beside_score, consensus, order, exchanges, objective]
    opening = " ".join([_WHY_BOTH, *absent] if constrained and beside_score[0] else absent)
    return [block for block in (opening, *charts) if block]


def _score_chart(run: Run, prefix: str) -> Chart | None:
    guess, baseline = trivial(run, prefix)
    sites, running = score_of(run, prefix), run.about[prefix]["score"]
    names = [sites] if np.array_equal(run.measured(sites), run.measured(running), equal_nan=True) else [sites, running]
    if roles := role_scores(run, prefix):
        names = [sites, *roles.values()]
    chart = _falling(run, names, baseline, f"Guessing {guess}")
    return chart and replace(chart, shows=[*names, running])


def _falling(run: Run, names: list[str], level: float = math.nan, level_name: str = "") -> Chart | None:
    """A chart of metrics that may fall by orders of magnitude, with a level to compare them with."""
    if (values := run.measured(names[0]).dropna()).empty:
        return None
    metric, least, most = run.metrics[names[0]], values.min(), values.max()
    if logarithmic := metric.unit != "share" and 0 < 20 * least < most < WIDEST_LOG * least:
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
