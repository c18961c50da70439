"""How a value that passes could be true of a system that fails."""

from collections.abc import Collection

import numpy as np

from analysis import words
from analysis.coalition.trust import ENOUGH
from analysis.faults import covers_all_sites
from sim.recording.record import Record
from sim.requirements.settings import Requirement

_COUNTS = ("unserved_sites", "running", "updates", "diverged")  # a fleet's metrics that a lost sensor cannot improve
_WHOLE_RUN = {
    "violation_max": "violation_recent",
    "exchange_success": "exchange_success_recent",
    "accuracy": "accuracy_recent",
}
_TRAFFIC = ("traffic.served", "traffic.delivery", "traffic.delay_mean")
_EVIDENCE = {
    "coalition.accuracy": ("coalition.requests", "request"),
    "coalition.offline_accuracy": ("coalition.offline_requests", "request"),
    "coalition.worst_outage_accuracy": ("coalition.offline_requests", "request"),
    **dict.fromkeys(_TRAFFIC, ("traffic.offered", "message")),
}
_DECIDERS_EVIDENCE = {"accuracy": "requests", "fresh_accuracy": "requests", "offline_accuracy": "offline_requests"}


def left_out(requirement: Requirement, record: Record, required: Collection[str]) -> list[str]:
    """A sentence for each failure in this run that neither its metric nor another that is `required` counts."""
    metric = requirement.metric
    return [
        *_sites(requirement, record, required),
        *_messages(metric, record, required),
        *_copies(metric, record, required),
    ]


def blind_spots(requirement: Requirement, record: Record) -> list[str]:
    """What this way of asking cannot see, whether or not it happened."""
    (part, _, name), found = requirement.metric.rpartition("."), []
    recent = f"{part}.{_WHOLE_RUN.get(name)}"
    timed = requirement.start is not None or requirement.recover_within is not None
    if timed and (recent in record.series or requirement.metric in _TRAFFIC):
        advice = f": bound {recent} too" if recent in record.series else ""
        found.append(f"Each measurement is a mean over the run so far, which hides a late lapse{advice}.")
    if requirement.recover_within is not None and part == "coalition" and "coalition.recovery_time" in record.summary:
        found.append("A drift is not a fault: bound coalition.recovery_time for that.")
    return [*found, *_unmeasured(requirement, record), *_few(requirement.metric, record)]


def _unmeasured(requirement: Requirement, record: Record) -> list[str]:
    if requirement.start is None or requirement.recover_within is not None or "faults" not in record.tables:
        return []
    faults, times = record.tables["faults"], record.series[requirement.metric][0]
    until = times[-1] if requirement.until is None else requirement.until
    faults = faults[faults["start"].between(requirement.start, until) & (faults["end"] < times[-1])]
    if not (missed := (np.searchsorted(times, faults["start"]) == np.searchsorted(times, faults["end"])).sum()):
        return []
    return [f"No measurement fell within {words.count(missed, 'fault')}: lower `record.every`."]


def _few(metric: str, record: Record) -> list[str]:
    part, _, name = metric.rpartition(".")
    if part.startswith("deciders.") and name in _DECIDERS_EVIDENCE:
        counter, noun = f"{part}.{_DECIDERS_EVIDENCE[name]}", "request"
    elif metric in _EVIDENCE:
        counter, noun = _EVIDENCE[metric]
    else:
        return []
    count = record.summary[counter]
    return [f"That rests on {words.count(count, noun)}, too few to judge by."] if count < ENOUGH else []


def _sites(requirement: Requirement, record: Record, required: Collection[str]) -> list[str]:
    fleet, _, name = requirement.metric.rpartition(".")
    if f"{fleet}.unserved_sites" not in record.series or name in _COUNTS or f"{fleet}.unserved_sites" in required:
        return []
    hub, found = record.about[fleet].get("hub", {}), []
    if stranded := hub.get("stranded", 0):
        found.append(
            f"It does not count that no samples reach the {hub['role']} from {words.count(stranded, 'site')}: "
            f"bound {fleet}.unserved_sites too."
        )
    _, unserved = record.series[f"{fleet}.unserved_sites"]
    at_end = requirement.start is None and requirement.recover_within is None
    lost = (unserved[-1] if at_end else max(unserved)) - stranded
    scored = any(covers_all_sites(each) and each.startswith(f"{fleet}.") for each in (requirement.metric, *required))
    if lost and not scored:
        found.append(f"It does not count the loss of {words.count(lost, 'site')}: bound a score of sites too.")
    return found


def _copies(metric: str, record: Record, required: Collection[str]) -> list[str]:
    """A decider that is down is never stale, and nor is one that has no policy to lack."""
    part, _, name = metric.rpartition(".")
    own = next((each for each in record.about.get("deciders", []) if each["prefix"] == part), None)
    if not own or name not in ("staleness_max", "stale_requests"):
        return []
    if {f"{part}.accuracy", f"{part}.answered"} & set(required):
        return []
    if own["down"]:
        return [f"It leaves out {words.count(own['down'], 'request')} at which it was down: bound {part}.accuracy too."]
    return [] if record.summary[f"{part}.version"] else [f"It held no policy at the end: bound {part}.accuracy too."]


def _messages(metric: str, record: Record, required: Collection[str]) -> list[str]:
    if metric not in ("traffic.delivery", "traffic.delay_mean"):
        return []
    found, missed, delivery = [], record.summary["traffic.missed"], record.summary["traffic.delivery"]
    if metric == "traffic.delay_mean" and delivery < 1 and not {"traffic.delivery", "traffic.served"} & set(required):
        found.append(f"It covers only the {words.share(delivery)} that arrived: bound traffic.served too.")
    if missed and not {"traffic.missed", "traffic.served"} & set(required):
        found.append(f"It leaves out {words.count(missed, 'message')} never sent: bound traffic.served too.")
    return found
