"""What became of the packets, and what the faults did, in sentences."""

import math

import pandas as pd

from analysis import words
from analysis.faults import slowest_recovery, telling_recoveries
from analysis.results import Run

_CAUSE = "network.lost_by_cause."
AT_ONCE = 1e-7  # seconds; an ideal link takes a tick for each hop
BACKLOG = 0.05  # the share of packets still in flight that is worth a word


def findings(run: Run) -> list[str]:
    """How much was sent, how much was lost and why, and whether the learners recovered."""
    return [*_plain_traffic(run), *_packets(run), *_batteries(run), *_recovery(run)]


def by_life(run: Run) -> pd.DataFrame:
    """The nodes that have a battery, the shortest life first."""
    nodes = run.table("nodes", "name", "life", "capacity", "harvested", "charge")
    return nodes.dropna(subset="capacity").sort_values("life", kind="stable")


def _plain_traffic(run: Run) -> list[str]:
    if (offered := run.values.get("traffic.offered")) is None:
        return []
    delay, missed, delivery = (run.values[f"traffic.{name}"] for name in ("delay_mean", "missed", "delivery"))
    wait = words.quantity(delay, "s")
    text = f"Of {words.count(offered, 'message')} of plain traffic, {words.share(delivery)} arrived"
    text = f"{text}, after {wait} on average." if delay > AT_ONCE else f"{text}."
    never = f" Another {missed:,.0f} fell due at a node that was down or had no neighbour." if missed else ""
    return [(text if offered else "No message of plain traffic was sent.") + never]


def _batteries(run: Run) -> list[str]:
    if (life := run.values.get("battery.shortest_life")) is None:
        return []
    if math.isnan(life):
        return ["Nothing drew on the batteries."]
    nodes = by_life(run)
    first = nodes.iloc[0]
    if math.isnan(run.values["battery.first_death"]):
        draw = "At its mean draw with no more harvest" if first["harvested"] else "At its mean draw"
        return [f"No battery ran out. {draw}, that of “{first['name']}” would be first, at {words.time(life)}."]
    died = run.table("empty_batteries", "node")["node"].nunique()
    held, when = words.count(len(nodes), "battery", "batteries"), words.time(life, run.about["duration"])
    return [f"{died:,} of {held} ran out. The first was that of “{first['name']}”, at {when}."]


def _packets(run: Run) -> list[str]:
    sent, lost = run.values["network.sent"], run.values["network.lost"]
    if not sent:
        return ["No packet was sent."]
    traffic = f"{words.count(sent, 'packet')} ({words.quantity(run.values['network.bytes'], 'bytes')})"
    waiting = run.values["network.in_flight"] / sent
    left = (
        [f"{words.share(waiting)} of them were still queued or on their way at the end."] if waiting >= BACKLOG else []
    )
    if not lost:
        return [f"The nodes sent {traffic}, and none was lost.", *left]
    causes = [f"{run.metrics[name].label.lower()} {words.share(run.values[name] / sent)}" for name in loss_causes(run)]
    why = run.metrics[loss_causes(run)[0]].label.lower() if len(causes) == 1 else words.listed(causes)
    return [f"The nodes sent {traffic}, and {words.share(lost / sent)} were lost ({why}).", *left]


def _recovery(run: Run) -> list[str]:
    found, duration = telling_recoveries(run), run.about["duration"]
    recovered, unrecovered = (found[found["outcome"] == outcome] for outcome in ("recovered", "not_recovered"))
    if len(unrecovered):
        named = zip(unrecovered["label"], unrecovered["start"], strict=True)
        faults = list(dict.fromkeys(f"“{label}” at {words.time(start, duration)}" for label, start in named))
        return [f"The harm from {words.listed(faults, 3)} lasted until the run ended or the next fault began."]
    unknown = len(found[~found["outcome"].isin(["recovered", "not_degraded"])].drop_duplicates(["label", "start"]))
    caveat = [f"For {words.count(unknown, 'fault')}, the measurements cannot show all the harm."] if unknown else []
    slowest, slower = slowest_recovery(run, found)
    if slowest:
        took = words.time(slowest.at_most, duration)
        line = f"The slowest recovery measured, from “{slowest.label}”, took at most {took}."
        return [line + " A slower one was from harm that may be noise." * slower, *caveat]
    if slower:
        return ["Each recovery that took time was from harm that may be noise.", *caveat]
    if len(recovered):
        return ["Wherever a fault did measurable harm, that harm was gone by the time it ended.", *caveat]
    return caveat


def loss_causes(run: Run) -> list[str]:
    """The metrics of the causes that lost any packet, the greatest first."""
    causes = [name for name, value in run.values.items() if name.startswith(_CAUSE) and value > 0]
    return sorted(causes, key=lambda name: -run.values[name])
