"""A coalition's share of the opening."""

import math

import pandas as pd

from analysis import words
from analysis.coalition.findings import value
from analysis.coalition.outages import (
    ENOUGH,
    FAR_BEHIND_VOTE,
    clearly_beats_guessing,
    commonest,
    find_outages,
    read_requests,
)
from analysis.opening import Headline
from analysis.parts import Contribution
from analysis.results import Run
from analysis.sensors.findings import near_guessing


def contribution(run: Run) -> Contribution:
    """Its accuracy, whether its fallback could be trusted, its worst decider, its policy and its fleets."""
    requests = read_requests(run)
    own = _accuracy(run, requests)
    _offline(run, requests, own)
    _deciders(run, own)
    about = run.about["coalition"]
    if policies := value(run, "retrains") + ("start_from" in about):
        beside = f"in the last of {policies:,.0f} policies" if policies > 1 else "in the only policy"
        beside += (", the first of them given" if policies > 1 else ", which was given") * ("start_from" in about)
        own.headlines.append(Headline("Rules", words.number(value(run, "rules")), beside))
    else:
        own.failures.append("no policy was learned")
    if value(run, "recovered") == 0:
        own.failures.append("no policy recovered from the last drift")
    elif (took := value(run, "recovery_time")) > 0:
        own.headlines.append(Headline("Recovery from drift", words.time(took, run.about["duration"]), "the last one"))
    _fleets(run, own)
    return own


def _accuracy(run: Run, requests: pd.DataFrame) -> Contribution:
    about, asked = run.about["coalition"], words.count(len(requests), "request")
    lead = f"a coalition of {words.count(len(about['parties']), 'party', 'parties')} decided {about['decides']}"
    if len(requests) < ENOUGH:
        few = f"{lead} correctly for {requests['correct'].sum():,} of {asked}"
        return Contribution(few, failures=["those are too few to judge by"])
    accuracy, poor = words.share(value(run, "accuracy")), not clearly_beats_guessing(requests)
    own = Contribution(f"{lead} correctly for {accuracy} of {asked}")
    own.failures += ["that is not clearly better than guessing"] * poor
    own.headlines.append(Headline("Accuracy", accuracy, _guessing(requests), "bad" if poor else None))
    if not math.isnan(vote := value(run, "vote_accuracy")):
        alone = f"only asking scores {words.share(value(run, 'ask_only_accuracy'))}"
        own.headlines.append(Headline("The parties' vote", words.share(vote), f"when there was one; {alone}"))
    return own


def _offline(run: Run, requests: pd.DataFrame, own: Contribution) -> None:
    if not (outages := find_outages(run, requests)):
        return
    verdicts = [outage.verdict() for outage in outages]
    doubted, trusted = verdicts.count("no"), verdicts.count("yes")

    def some(count: int) -> str:
        return f"{count:,} of {len(outages):,} outages" if outages[1:] else "the outage"

    if doubted:
        own.failures.append(f"its policy could not be trusted in {some(doubted)}")
        first = outages[verdicts.index("no")]
        own.warnings.append(f"From {first.span(run)}, {first.doubts()[0]}.")
    elif trusted:
        own.successes.append(f"its policy could be trusted in {some(trusted)}")
    if short := len(outages) - doubted - trusted:
        own.warnings.append(f"There were too few requests to judge the policy in {some(short)}.")
    if judged := [outage for outage in outages if len(outage.requests) >= ENOUGH]:
        worst = min(judged, key=lambda outage: outage.accuracy)
        label = "Worst outage's accuracy" if judged[1:] else "Accuracy in the outage"
        beside = f"{worst.span(run)}; {_guessing(worst.requests)}"
        own.headlines.append(Headline(label, words.share(worst.accuracy), beside, "bad" if worst.doubts() else None))


def _deciders(run: Run, own: Contribution) -> None:
    found = []
    for decider in run.about.get("deciders", []):
        requests = run.table(f"{decider['prefix']}.requests", "truth")
        if len(requests) >= ENOUGH:
            accuracy, fresh = (run.values[f"{decider['prefix']}.{name}"] for name in ("accuracy", "fresh_accuracy"))
            poor = accuracy <= commonest(requests["truth"])[1] or accuracy < fresh - FAR_BEHIND_VOTE
            beside = f"“{decider['name']}”; {words.share(fresh)} with the newest policy; {_guessing(requests)}"
            found.append((not poor, accuracy, beside))
    if few := len(run.about.get("deciders", [])) - len(found):
        own.warnings.append(f"There were too few requests to judge {words.count(few, 'decider')}.")
    if found:
        well, accuracy, beside = min(found)
        label = "Worst decider's accuracy" if found[1:] else "The decider's accuracy"
        own.headlines.append(Headline(label, words.share(accuracy), beside, None if well else "bad"))
        if not well:
            own.failures.append(f"{words.count(sum(not each[0] for each in found), 'decider')} fell far behind")


def _fleets(run: Run, own: Contribution) -> None:
    fleets = {party["name"]: party["fleet"] for party in run.about["coalition"]["parties"] if party["fleet"]}
    if diverged := sum(len(run.about[prefix].get("diverged", ())) for prefix in fleets.values()):
        own.failures.append(f"{words.count(diverged, 'sensor')} diverged")
    poor = {name: how for name, prefix in fleets.items() if (how := near_guessing(run, prefix))}
    if len(poor) > 1:
        own.failures.append(f"{len(poor):,} fleets did little or no better than guessing")
    else:
        own.failures += [f"the fleet “{name}” did {how}" for name, how in poor.items()]


def _guessing(requests: pd.DataFrame) -> str:
    return f"guessing scores {words.share(commonest(requests['truth'])[1])}"
