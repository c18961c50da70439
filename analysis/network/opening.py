"""The network's share of the opening: plain traffic, packets, batteries, and the harm of faults."""

import math

from analysis import words
from analysis.faults import slowest_recovery, telling_recoveries
from analysis.network.findings import AT_ONCE, BACKLOG, by_life, loss_causes
from analysis.opening import Headline
from analysis.parts import Contribution
from analysis.results import Run


def contribution(run: Run) -> Contribution:
    """It leads only where nothing learns."""
    own = _plain_traffic(run) if "traffic.offered" in run.values else Contribution()
    sent, lost = run.values["network.sent"], run.values["network.lost"]
    own.lead = own.lead or f"the nodes sent {words.count(sent, 'packet')}"
    if sent:
        causes = [f"chiefly {run.metrics[name].label.lower()}" for name in loss_causes(run)[:1]]
        beside = "; ".join([f"of {sent:,}, {words.quantity(run.values['network.bytes'], 'bytes')} in all", *causes])
        own.headlines.append(Headline("Packets lost", words.share(lost / sent), beside, minor=lost < sent / 2))
        if not run.values["network.delivered"] and not own.failed:
            own.failures.append("no packet arrived")
        if (waiting := run.values["network.in_flight"] / sent) >= BACKLOG:
            own.warnings.append(f"{words.share(waiting)} of the packets were still on their way at the end.")
    _batteries(run, own)
    found = telling_recoveries(run)
    slowest, slower = slowest_recovery(run, found)
    if lasting := len(found[found["outcome"] == "not_recovered"].drop_duplicates(["label", "start"])):
        own.fail(f"the harm of {words.count(lasting, 'fault')} lasted", "the harm of a fault lasted")
    elif slowest:
        took = words.time(slowest.at_most, run.about["duration"])
        beside = f"at most, from “{slowest.label}”; by “{run.metrics[slowest.metric].label}”"
        beside += "; a drift or another fault overlaps" * slowest.overlaps + "; a slower one may be noise" * slower
        own.headlines.append(Headline("Slowest recovery", took, beside))
    return own


def _plain_traffic(run: Run) -> Contribution:
    offered, missed, delivery, delay = (
        run.values[f"traffic.{name}"] for name in ("offered", "missed", "delivery", "delay_mean")
    )
    if not offered:
        return Contribution("no message was sent", failed=True, kinds=["no message was sent"])
    served = run.values["traffic.served"]
    own = Contribution(
        f"of {words.count(offered + missed, 'message')}, {words.share(served)} arrived", not delivery > 0
    )
    own.failures += [f"{words.count(missed, 'message')} could not even be sent"] * bool(missed)
    own.headlines.append(Headline("Messages served", words.share(served), f"of {offered + missed:,.0f} that fell due"))
    if delay > AT_ONCE:
        own.headlines.append(Headline("Mean delay", words.quantity(delay, "s"), "of those that arrived"))
    return own


def _batteries(run: Run, own: Contribution) -> None:
    if math.isnan(life := run.values.get("battery.shortest_life", math.nan)):
        return
    nodes, died = by_life(run), not math.isnan(run.values["battery.first_death"])
    name, label = f"“{nodes['name'].iloc[0]}”", "Shortest battery life"
    if died:
        empty = run.table("empty_batteries", "node")["node"].nunique()
        own.failures.append(f"{empty:,} of {words.count(len(nodes), 'battery', 'batteries')} ran out")
        beside = f"{name} ran out in a run of {words.time(run.about['duration'])}"
        own.headlines.append(Headline(label, words.time(life), beside, "bad"))
    else:
        own.headlines.append(Headline(label, words.time(life), f"foreseen for {name}, at its mean draw"))
