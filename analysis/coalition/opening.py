"""A coalition's share of the opening."""

import math
from collections.abc import Mapping

import pandas as pd

from analysis import words
from analysis.coalition.findings import value
from analysis.coalition.outages import (
    ENOUGH,
    FAR_BEHIND_VOTE,
    clearly_beats_guessing,
    commonest,
    decider_outages,
    find_outages,
    mean,
    read_requests,
    weak_recall,
)
from analysis.opening import Headline
from analysis.parts import Contribution
from analysis.results import Run
from analysis.sensors.findings import shortcoming


def contribution(run: Run) -> Contribution:
    """Its accuracy, whether its fallback could be trusted, its worst decider, its policy and its fleets."""
    requests = read_requests(run)
    own = _accuracy(run, requests)
    _offline(run, requests, own)
    _online(requests, own)
    _deciders(run, own)
    _deciders_apart(run, requests, own)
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


def _online(requests: pd.DataFrame, own: Contribution) -> None:
    both = requests[(requests["version"] > 0) & requests["vote"].notna()]
    if len(both) < ENOUGH:
        return
    if mean(both["correct"]) < mean(both["correct_vote"]) - FAR_BEHIND_VOTE:
        own.failures.append("its policy was far behind the vote")
    if weak := weak_recall(both):
        own.warnings.append(f"The policy's {weak}.")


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


def _deciders_apart(run: Run, requests: pd.DataFrame, own: Contribution) -> None:
    """A mean over the whole run hides the times that a decider is there for."""
    deciders = run.about.get("deciders", [])
    down = {
        each["name"]: f"was down for {each['down']:,} of its {words.count(asked, 'request')}"
        for each in deciders
        if each["down"] and (asked := run.values[f"{each['prefix']}.requests"])
    }
    doubted = {}
    for each in deciders:
        if first := next(
            (outage for outage in decider_outages(run, each["prefix"], requests) if outage.doubts()), None
        ):
            doubted[each["name"]] = f"At “{each['name']}” from {first.span(run)}, {first.doubts()[0]}."
    untrusted = "could not be trusted while out of touch"
    own.failures += _befell(down, "", "deciders were down for some of their requests")
    own.failures += _befell(dict.fromkeys(doubted, untrusted), "", f"deciders {untrusted}")
    own.warnings += list(doubted.values())[:1]


def _fleets(run: Run, own: Contribution) -> None:
    fleets = {party["name"]: party["fleet"] for party in run.about["coalition"]["parties"] if party["fleet"]}
    if diverged := sum(len(run.about[prefix].get("diverged", ())) for prefix in fleets.values()):
        own.failures.append(f"{words.count(diverged, 'sensor')} diverged")
    poor = {name: how for name, prefix in fleets.items() if (how := shortcoming(run, prefix))}
    own.failures += _befell(poor, "the fleet ", "fleets have not learned")


def _befell(what: Mapping[str, str], noun: str, several: str) -> list[str]:
    """A clause that names one, or counts several."""
    return [f"{len(what):,} {several}"] if len(what) > 1 else [f"{noun}“{name}” {how}" for name, how in what.items()]


def _guessing(requests: pd.DataFrame) -> str:
    return f"guessing scores {words.share(commonest(requests['truth'])[1])}"
