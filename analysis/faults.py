"""When each fault held, and how long the learners took to recover from it."""

import math
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.results import Metric, Run

Outcome = Literal["recovered", "not_recovered", "not_degraded", "too_coarse", "no_baseline", "not_comparable"]

LEAST_MARGIN = 0.05
# Within one window a recent figure hardly varies, since its values share their samples.
NOISE_WINDOWS = 2
_CLEAR_MARGINS, _CLEAR_ERRORS = 2, 3
_FLEETS_VIOLATION = re.compile(r"fleets\.[^.]+\.violation_")


@dataclass(frozen=True)
class Recovery:
    """One metric's course through one fault. `recovery_times` defines each field."""

    outcome: Outcome
    before: float = math.nan
    limit: float = math.nan
    worst: float = math.nan
    at_least: float = math.nan
    at_most: float = math.nan
    confirmed: bool = False


def fault_spans(run: Run) -> pd.DataFrame:
    """The table `faults` in order of time. A join for good is an instant, and a leave ends when its nodes return."""
    faults = run.table("faults", "kind", "label", "start", "end").sort_values("start", kind="stable", ignore_index=True)
    for row in faults.index[(faults["end"] >= run.about["duration"]) & faults["kind"].isin(["join", "leave"])]:
        start = faults["start"][row]
        if faults["kind"][row] == "join":
            faults.loc[row, "end"] = start
        else:
            outages = run.table("node_outages", "start", "end")
            returns = outages["end"][np.isclose(outages["start"], start, rtol=0, atol=1e-8)]
            faults.loc[row, "end"] = max(returns, default=faults["end"][row])
    return faults


def diverged_sensors(run: Run) -> dict[str, float]:
    """When each sensor that diverged, in any fleet, was stopped for good."""
    fleets = [part for name, part in run.about.items() if name == "sensors" or name.startswith("fleets.")]
    return {sensor: time for fleet in fleets for sensor, time in fleet.get("diverged", {}).items()}


def recovery_times(run: Run) -> pd.DataFrame:
    """A row for each fault and each error or violation that can show it: the outcome, and bounds on the time.

    It has the fault's `label`, `start` and `end`; the `metric`, its value `before`, its `limit` and its `worst` value;
    and `overlaps`, which is true if another fault or a coalition's drift came meanwhile and may share the blame. The
    time lies between `at_least` and `at_most`, the measurements on either side of the return. The `outcome` is one
    of these.

    `recovered`: the time is 0 if the harm was gone when the fault ended. `confirmed` is false if the run ended, or the
    next fault began, less than a window later.

    `not_recovered`: there was no lasting return before the run ended or the next fault began. It was still degraded
    after `at_least`, or a sensor had diverged for good.

    `not_degraded`: no measurement passed the limit.

    `too_coarse`: nothing was measured in the window before the fault, or nothing during it and no harm after it. Lower
    `record.every`, unless every sensor was down.

    `not_comparable`: the metric looks unharmed or recovered, but leaves out sensors or senders that were lost. Read the
    score of sites; the report leaves that of running sensors out.

    `no_baseline`: the fault started before the metric was known.
    """
    return recoveries(run, _watched(run))


def recoveries(run: Run, metrics: Sequence[str]) -> pd.DataFrame:
    """`recovery_times` for these metrics."""
    faults, duration, window = fault_spans(run), run.about["duration"], run.about["window"]
    starts, ends = faults["start"].to_numpy(), faults["end"].to_numpy()
    lines = {name: run.measured(name) for name in metrics} if len(faults) else {}
    # A fleet in a coalition has no roles, so that a study does not lead with it.
    described = {
        name: replace(run.metrics[name], role="violation") if _FLEETS_VIOLATION.match(name) else run.metrics[name]
        for name in lines
    }
    drifts = [(d["at"], d["at"] + d["over"] + window) for d in run.about.get("coalition", {}).get("drifts", [])]
    changes, rows, lost = np.r_[starts, ends], [], diverged_sensors(run).values()
    for number, (label, start, end) in enumerate(zip(faults["label"], starts, ends, strict=True)):
        lasting = end >= duration
        # The swings of the run's first window are the start of learning, and would pass for noise.
        since = changes[changes < start].max(initial=max(window, start - NOISE_WINDOWS * window))
        horizon = starts[(starts > start) & (lasting | (starts >= end))].min(initial=math.inf)
        for name, line in lines.items():
            found = recover(line[line.index < horizon], described[name], since, start, end, window, lasting)
            # A figure that is back because a diverged sensor no longer counts has not recovered.
            if found.outcome in ("recovered", "not_degraded") and any(start <= time < horizon for time in lost):
                watched = max(0.0, min(horizon, duration) - (start if lasting else end))
                found = Recovery("not_recovered", found.before, found.limit, found.worst, watched)
            elif found.outcome in ("recovered", "not_degraded") and _leaves_out(run, name, found, start, horizon):
                found = Recovery("not_comparable", found.before, found.limit, found.worst)
            until = min(horizon, end + {"recovered": found.at_most, "not_recovered": math.inf}.get(found.outcome, 0))
            others = (starts < until) & (ends > start) & (np.arange(len(faults)) != number)
            drifted = any(first < until and last > start for first, last in drifts)
            fault = {"label": label, "start": start, "end": end, "metric": name}
            rows.append(fault | asdict(found) | {"overlaps": bool(others.any() or drifted)})
    columns = ["label", "start", "end", "metric", *(field.name for field in fields(Recovery)), "overlaps"]
    return pd.DataFrame(rows, columns=columns)


def sites_lost(run: Run, metric: str, start: float, horizon: float) -> NDArray[np.float64]:
    """At each measurement from `start` up to `horizon`, how many more of a fleet's sites are unserved than before."""
    line = run.measured(f"{metric.rpartition('.')[0]}.unserved_sites")
    times, counts = line.index.to_numpy(float), line.to_numpy(float)
    return np.asarray(counts[(times >= start) & (times < horizon)] - np.r_[0, counts[times < start]][-1])


def covers_all_sites(metric: str) -> bool:
    """Whether a fleet's metric still counts a site that has lost its sensor."""
    return metric.rpartition(".")[2].startswith(("site_", "worst_site_"))


def _leaves_out(run: Run, metric: str, found: Recovery, start: float, horizon: float) -> bool:
    """Whether a good outcome rests on measurements from which sensors, or senders of plain traffic, are missing."""
    if metric in ("traffic.delivery", "traffic.delay_mean"):
        missed = run.measured("traffic.missed")
        times = missed.index.to_numpy(float)
        more = np.diff(missed.to_numpy(float), prepend=0)[(times >= start) & (times < horizon)]
        return bool(more.any())
    lost = sites_lost(run, metric, start, horizon) > 0
    return not covers_all_sites(metric) and bool((lost if found.outcome == "not_degraded" else lost[-1:]).any())


def telling_recoveries(run: Run, fleets: bool = False) -> pd.DataFrame:
    """`recovery_times` without the running sensors' score, where that of all sites stands for it.

    `fleets` adds the score and the violation of each fleet in a coalition.
    """
    parts = {name: part for name, part in run.about.items() if name == "sensors" or name.startswith("fleets.")}
    hidden = [part["score"] for part in parts.values() if "site_score" in part]
    metrics = [name for name in _watched(run) if name not in hidden]
    for prefix, part in parts.items() if fleets else ():
        own = (part.get("site_score", part["score"]), f"{prefix}.violation_recent")
        metrics += [name for name in own if name not in metrics and run.measured(name).notna().any()]
    return recoveries(run, metrics)


def slowest_recovery(run: Run, found: pd.DataFrame) -> tuple[Any, bool]:
    """The row of the slowest recovery from clear harm that took time, or None; and whether any other was slower."""
    timed = found[(found["outcome"] == "recovered") & (found["at_most"] > 0)]
    rows: list[Any] = list(timed.itertuples())
    slowest = max((row for row in rows if _is_clear(run, row)), key=lambda row: row.at_most, default=None)
    return slowest, any(slowest is None or row.at_most > slowest.at_most for row in rows)


def _is_clear(run: Run, row: Any) -> bool:
    """Noise passes a limit now and then, but seldom by as much again. A share of requests goes by standard errors."""
    harm, (part, _, name) = abs(row.worst - row.before), row.metric.rpartition(".")
    if name == "accuracy_recent" and (requests := run.values.get(f"{part}.requests")):
        count, share = requests * min(run.about["window"], row.start) / run.about["duration"], row.worst + harm / 2
        return bool(harm > _CLEAR_ERRORS * math.sqrt(2 * share * (1 - share) / count))
    # A violation's limit of 0 is the constraint itself, and no measure of noise.
    return bool(row.limit == 0 or harm > _CLEAR_MARGINS * abs(row.limit - row.before))


def recover(
    line: "pd.Series[float]", metric: Metric, since: float, start: float, end: float, window: float, lasting: bool
) -> Recovery:
    """Judge a series, cut short before the next fault, against its measurements from `since` up to `start`.

    A `lasting` fault never ends. It is a change to adapt to, so the time counts from its start.
    """
    sign = -1.0 if metric.better == "higher" else 1.0
    times, bad = line.index.to_numpy(float), sign * line.to_numpy(float)
    earlier = np.flatnonzero(times < start)
    if not len(earlier) or np.isnan(before := bad[earlier[-1]]):
        return Recovery("no_baseline")
    if start - times[earlier[-1]] > window:
        return Recovery("too_coarse")
    limit = _limit(bad[earlier[times[earlier] >= min(since, times[earlier[-1]])]], metric)
    levels, zero = (sign * before, sign * limit), start if lasting else end

    # Harm can show late: a node that lost its model counts again only once it restarts.
    last_watched = max(end + window, times[times >= end].min(initial=times[-1]))
    watched = (times >= start) & (times <= last_watched) & ~np.isnan(bad)
    harmed = np.flatnonzero(watched & (bad > limit))
    if not len(harmed):
        seen = watched & (times < end) if start < end and not lasting else watched
        worst = sign * bad[watched].max() if watched.any() else math.nan
        return Recovery("not_degraded" if seen.any() else "too_coarse", *levels, worst)

    within = bad <= limit
    for index in np.flatnonzero(within & (times >= zero) & (times > times[harmed[-1]])):
        if within[(times >= times[index]) & (times <= times[index] + window)].all():
            last_beyond = np.flatnonzero(bad[:index] > limit)[-1]
            back = np.flatnonzero(~within[:index])[-1] + 1
            bounds = (max(0.0, times[last_beyond] - zero), max(0.0, times[back] - zero))
            worst = sign * np.nanmax(bad[harmed[0] : index])
            return Recovery("recovered", *levels, worst, *bounds, bool(times[index] + window <= times[-1]))
    last_beyond = np.flatnonzero(bad > limit)[-1]
    return Recovery("not_recovered", *levels, sign * np.nanmax(bad[harmed[0] :]), max(0.0, times[last_beyond] - zero))


def _limit(bad: NDArray[np.floating], metric: Metric) -> float:
    """The worst value that still counts as the level of these last measurements, of which higher is worse."""
    bad = bad[~np.isnan(bad)]
    # The largest setback measures noise and ignores progress, which a standard deviation would count as noise.
    setback = (bad - np.minimum.accumulate(bad)).max()
    limit = float(bad[-1] + max(LEAST_MARGIN * abs(bad[-1]), 2 * setback))
    return max(limit, 0.0) if metric.role == "violation" else limit


def _watched(run: Run) -> list[str]:
    """Errors and violations that were ever known. Where a part has a recent figure, a whole-run mean is too slow."""
    groups: dict[tuple[str, str], list[str]] = {}
    for name, metric in run.metrics.items():
        if metric.role in ("error", "violation") and run.measured(name).notna().any():
            groups.setdefault((name.rpartition(".")[0], metric.role), []).append(name)
    deciders = [f"{own['prefix']}.accuracy_recent" for own in run.about.get("deciders", [])]
    return [name for names in groups.values() for name in [n for n in names if "recent" in n] or names] + deciders
