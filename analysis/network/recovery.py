"""The time to recover from each fault, as the page gives it."""

import math
from functools import partial
from typing import Any

import pandas as pd

from analysis import words
from analysis.faults import LEAST_MARGIN, NOISE_WINDOWS, fault_spans, sites_lost, telling_recoveries
from analysis.page import Block, Table
from analysis.results import Run

_TIMES = ("From", "To", "Recovery")
_VERDICTS = {
    "not_degraded": "No degradation measured",
    "too_coarse": "Unknown: too few measurements",
    "no_baseline": "Unknown: not measured before the fault",
    "not_comparable": "Unknown: it leaves out the sensors that were lost",
}


def recovery_blocks(run: Run) -> list[Block]:
    """A table of the faults with each metric's recovery, and its definition. Nothing, if there were no faults."""
    faults, found = fault_spans(run), telling_recoveries(run, fleets=True)
    if faults.empty:
        return []
    time = partial(words.time, duration=run.about["duration"])
    formats, units = dict.fromkeys(_TIMES, time), dict.fromkeys(_TIMES, "s")
    rows = faults if found.empty else found
    table = pd.DataFrame({"Fault": rows["label"], "From": rows["start"], "To": rows["end"]})
    if found.empty:
        nothing = "No error or violation was measured, so there is no recovery to time."
        return [nothing, Table("Faults", table, "", formats, units)]
    metrics = [run.metrics[name] for name in found["metric"]]
    table["Metric"] = [words.with_unit(metric.label, metric.unit) for metric in metrics]
    table[["Before", "Limit", "Worst"]] = found[["before", "limit", "worst"]]
    table["Recovery"] = found["at_most"]
    table["Outcome"] = [_outcome(run, row) for row in found.itertuples()]
    window = words.time(run.about["window"], run.about["duration"])
    definition = (
        "A metric is degraded if it passes its limit during a fault or in the window after it. The limit is the last "
        f"value before the fault, worsened by {LEAST_MARGIN:.0%} or by twice the largest setback in the "
        f"{NOISE_WINDOWS} windows before (the run's first aside), whichever is more; for a violation it is never "
        "below 0. The recovery time runs from the fault's end, or from the start of one that never ends, until the "
        f"metric is within its limit and stays there for a window. The window is {window}."
    )
    cautions = (
        "A recovery time is an upper bound, as exact as the measurements are frequent (record.every). A recent "
        "figure averages over a window, so it lags by up to that long. A fault that only slows learning passes no "
        "limit, and noise sometimes does: to be sure, compare with runs without the fault."
    )
    return [Table("Time to recover", table, cautions, formats, units), definition]


def _outcome(run: Run, row: Any) -> str:
    duration = run.about["duration"]
    if row.outcome == "recovered":
        least, most = words.time(row.at_least, duration), words.time(row.at_most, duration)
        text = f"Recovered after {least} to {most}" if row.at_least else f"Recovered within {most}"
        text = text if row.at_most else "Recovered before the fault ended"
        text += "" if row.confirmed else "; watched for less than a window"
    elif row.outcome == "not_recovered":
        text = f"Not recovered after {words.time(row.at_least, duration)}" if row.at_least else "No recovery measured"
    else:
        text = _VERDICTS[row.outcome]
    if row.outcome in ("recovered", "not_degraded") and row.end >= duration:
        lost = sites_lost(run, row.metric, row.start, math.inf)
        text += f"; but {words.count(lost[-1], 'more site')} ended unserved" if len(lost) and lost[-1] > 0 else ""
    return text + ("; a drift or another fault overlaps" if row.overlaps and row.outcome != "no_baseline" else "")
