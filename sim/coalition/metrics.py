"""What each of a coalition's numbers means."""

from collections.abc import Sequence
from dataclasses import replace

from sim.coalition.parties import PartyPlan
from sim.coalition.settings import Decider
from sim.recording.record import Metric
from sim.sensors.metrics import fleet_metrics

# A policy has recovered from a drift once it is this close to the accuracy of the policy before it.
RECOVERED_WITHIN = 0.05

_ALWAYS = {
    "accuracy": Metric(
        "Accuracy", "share", "Correct answers ÷ requests. No answer counts as wrong.", "higher", "error"
    ),
    "accuracy_recent": Metric("Accuracy, recent", "share", "The same, over the recent window.", "higher", "error"),
    "requests": Metric("Requests", "requests", "Data points put to the policy agent."),
    "answered": Metric("Requests answered", "requests", "Those that it gave a label.", "higher"),
    "policy_accuracy": Metric(
        "Policy's accuracy", "share", "On the requests that came while there was a policy.", "higher"
    ),
    "vote_accuracy": Metric(
        "Vote's accuracy", "share", "Of the parties' aggregated vote, where any replied.", "higher"
    ),
    "ask_only_accuracy": Metric(
        "Accuracy of only asking", "share", "Correct votes ÷ requests: what a coalition with no policy gets.", "higher"
    ),
    "offline_requests": Metric("Offline requests", "requests", "Those on which no party's reply arrived."),
    "offline_answered": Metric("Offline requests answered", "requests", "", "higher"),
    "offline_accuracy": Metric("Offline accuracy", "share", "Correct answers ÷ offline requests.", "higher"),
    "worst_outage_accuracy": Metric(
        "Worst outage's accuracy", "share", "The lowest accuracy of any one outage.", "higher", final=True
    ),
    "examples": Metric(
        "Examples", "examples", "One for each label of each vote that was complete enough to learn from."
    ),
    "members": Metric("Members", "parties", "The parties that belong to the coalition, whether in reach or not."),
    "retrains": Metric("Retrains", "policies", "Policies learned."),
    "unproved_retrains": Metric(
        "Retrains not proved optimal", "policies", "The report says how far from it each may be."
    ),
    "failed_retrains": Metric("Failed retrains", "attempts", "After these the old policy stayed.", "lower"),
    "rules": Metric("Rules", "rules", "In the last policy."),
}
_TOTALS = ("requests", "answered", "offline_requests", "offline_answered", "examples", "retrains", "failed_retrains")
_AFTER_DRIFT = {
    "recovery_time": Metric(
        "Recovery time",
        "s",
        f"From the start of the last drift until a policy is within {100 * RECOVERED_WITHIN:g} points of the accuracy "
        "before it; or until the end, if none is. Drifts with no recovery between them count as one, from the first. "
        "No recovery is timed from a drift that meets no policy, nor after it unless it was harmless.",
        "lower",
        final=True,
    ),
    "recovered": Metric(
        "Recovered", "share", "1 if a policy recovered from the last drift, and 0 if none did.", "higher", final=True
    ),
}


def coalition_metrics(parties: Sequence[PartyPlan], drifts: bool) -> dict[str, Metric]:
    """All that a coalition's probes record. `drifts` says whether a drift starts in mid-run."""
    metrics = {f"coalition.{name}": metric for name, metric in (_ALWAYS | (_AFTER_DRIFT if drifts else {})).items()}
    metrics |= {f"coalition.{name}": replace(_ALWAYS[name], total=True) for name in _TOTALS}
    meaning = "The share of its replies in which its favourite label was the true one."
    for party in (plan.settings for plan in parties):
        metrics[f"coalition.parties.{party.key}.accuracy"] = Metric(
            f"Accuracy of {party.name}", "share", meaning, "higher"
        )
    for plan in parties:
        own = fleet_metrics(plan.fleet, f"fleets.{plan.settings.key}") if plan.fleet else {}
        # A study compares the coalition's accuracy by default, not that of each fleet within it.
        metrics |= {n: replace(m, label=f"{m.label}: {plan.settings.name}", role=None) for n, m in own.items()}
    return metrics


def trust_metrics(parties: Sequence[PartyPlan]) -> dict[str, Metric]:
    """Those that `learned_trust` adds."""
    meaning = "Its weight in a vote, from how often it has lately agreed with the others."
    return {
        f"coalition.parties.{party.settings.key}.trust": Metric(f"Trust in {party.settings.name}", "share", meaning)
        for party in parties
    }


def decider_metrics(deciders: Sequence[Decider]) -> dict[str, Metric]:
    """Those of the agent that a decider has too, and those of its copy of the policy."""
    shared = ("accuracy", "accuracy_recent", "answered", "offline_answered", "offline_accuracy")
    own = {name: _ALWAYS[name] for name in shared} | {
        "requests": Metric("Requests", "requests", "Data points put to it."),
        "offline_requests": Metric(
            "Offline requests", "requests", "Those at which it had no working path to the agent."
        ),
        "fresh_accuracy": Metric("Accuracy if fresh", "share", "Had it always held the newest policy.", "higher"),
        "version": Metric("Version", "", "Of its copy of the policy; 0 with none."),
        "stale_requests": Metric("Stale requests", "requests", "Those at which it lacked the newest policy.", "lower"),
        "staleness_max": Metric("Greatest staleness", "s", "At a request, the time since it fell behind.", "lower"),
    }
    return {
        f"deciders.{decider.key}.{name}": replace(
            metric, label=f"{metric.label}: {decider.name}", role=None, total=name in _TOTALS
        )
        for decider in deciders
        for name, metric in own.items()
    }
