"""A coalition's share of the opening."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from analysis import words
from analysis.coalition.findings import value
from analysis.coalition.out_of_touch import ON_ITS_WAY, first_doubt, read_decider_requests
from analysis.coalition.outages import LEAST_REQUESTS, find_outages, read_requests
from analysis.coalition.trust import (
    ENOUGH,
    FAR_BEHIND_VOTE,
    clearly_beats_guessing,
    clearly_below,
    commonest,
    mean,
    weak_recall,
)
from analysis.opening import Headline
from analysis.parts import NEAR_GUESSING, Contribution
from analysis.results import Run
from analysis.sensors.findings import late_replies, shortcoming

_MOST_UNANSWERED = 0.1  # of a decider's requests: it has no policy at the start of most runs

_Deciders = Sequence[tuple[Mapping[str, Any], pd.DataFrame]]  # each as `about` has it, and its requests


def contribution(run: Run) -> Contribution:
    """Its accuracy, whether its fallback could be trusted, its worst decider, its policy and its fleets."""
    requests = read_requests(run)
    own = _accuracy(run, requests)
    _ending(run, requests, own)
    _offline(run, requests, own)
    _online(requests, own)
    deciders = [(each, read_decider_requests(run, each["prefix"])) for each in run.about.get("deciders", [])]
    _deciders(run, deciders, own)
    _deciders_apart(run, deciders, requests, own)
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
        own.headlines.append(
            Headline("Recovery from drift", words.time(took, run.about["duration"]), "the latest recovery")
        )
    _fleets(run, own)
    return own


def _accuracy(run: Run, requests: pd.DataFrame) -> Contribution:
    about, asked = run.about["coalition"], words.count(len(requests), "request")
    lead = f"a coalition of {words.count(len(about['parties']), 'party', 'parties')} decided {about['decides']}"
    if len(requests) < ENOUGH:
        few = f"{lead} correctly for {requests['correct'].sum():,} of {asked}"
        return Contribution(few, failures=["those are too few to judge by"], kinds=["requests are too few to judge by"])
    accuracy, poor = words.share(value(run, "accuracy")), not clearly_beats_guessing(requests)
    own = Contribution(f"{lead} correctly for {accuracy} of {asked}")
    if poor:
        own.fail("that is not clearly better than guessing", NEAR_GUESSING)
    own.headlines.append(Headline("Accuracy", accuracy, _guessing(requests), "bad" if poor else None))
    if not math.isnan(vote := value(run, "vote_accuracy")):
        alone = f"only asking scores {words.share(value(run, 'ask_only_accuracy'))}"
        own.headlines.append(Headline("The parties' vote", words.share(vote), f"when there was one; {alone}"))
    return own


def _ending(run: Run, requests: pd.DataFrame, own: Contribution) -> None:
    count = max(ENOUGH, int((requests["time"] >= run.about["duration"] - run.about["window"]).sum()))
    earlier, last = requests["correct"].iloc[:-count], requests["correct"].iloc[-count:]
    if len(earlier) >= ENOUGH and clearly_below(last, mean(earlier) - FAR_BEHIND_VOTE):
        own.fail(f"that fell to {words.share(mean(last))} for the last {count:,} requests", "accuracy fell at the end")


def _offline(run: Run, requests: pd.DataFrame, own: Contribution) -> None:
    if not (outages := find_outages(run, requests)):
        return
    verdicts = [outage.verdict() for outage in outages]
    doubted, trusted = verdicts.count("no"), verdicts.count("yes")

    def some(count: int) -> str:
        return f"{count:,} of {len(outages):,} outages" if outages[1:] else "the outage"

    if doubted:
        own.fail(f"its policy could not be trusted in {some(doubted)}", "the policy could not be trusted in an outage")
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
        own.fail("its policy was far behind the vote", "the policy is far behind the vote")
    if weak := weak_recall(both):
        own.warnings.append(f"The policy's {weak}.")


def _deciders(run: Run, deciders: _Deciders, own: Contribution) -> None:
    found = []
    for decider, requests in deciders:
        if len(requests) >= ENOUGH:
            accuracy, fresh = (run.values[f"{decider['prefix']}.{name}"] for name in ("accuracy", "fresh_accuracy"))
            poor = accuracy <= commonest(requests["truth"])[1] or accuracy < fresh - FAR_BEHIND_VOTE
            beside = f"“{decider['name']}”; {words.share(fresh)} with the newest policy; {_guessing(requests)}"
            found.append((not poor, accuracy, beside))
    if few := len(deciders) - len(found):
        own.warnings.append(f"There were too few requests to judge {words.count(few, 'decider')}.")
    if found:
        well, accuracy, beside = min(found)
        label = "Worst decider's accuracy" if found[1:] else "The decider's accuracy"
        own.headlines.append(Headline(label, words.share(accuracy), beside, None if well else "bad"))
        if not well:
            behind = words.count(sum(not each[0] for each in found), "decider")
            own.fail(f"{behind} fell far behind", "a decider fell far behind")


def _deciders_apart(run: Run, deciders: _Deciders, asked: pd.DataFrame, own: Contribution) -> None:
    """A mean over the whole run hides the times that a decider is there for."""
    silent, doubted = {}, {}
    for decider, requests in deciders:
        name = decider["name"]
        if what := _unanswered(requests, decider["down"]):
            silent[name] = what
        if doubt := first_doubt(run, requests, asked):
            doubted[name] = f"At “{name}”, {doubt}."
    if silent:
        own.fail(_clause(silent, "", "deciders left requests unanswered"), "a decider left requests unanswered")
    if doubted:
        how = "could not be trusted while out of touch"
        own.fail(_clause(dict.fromkeys(doubted, how), "", f"deciders {how}"), "a decider could not be trusted")
        own.warnings.append(next(iter(doubted.values())))


def _unanswered(requests: pd.DataFrame, down: int) -> str:
    """What a decider missed, unless that was only a moment's crash or the wait for the first policy."""
    missed = requests[requests["version"] == 0]
    many = len(missed) > _MOST_UNANSWERED * len(requests)
    share = f"{len(missed):,} of its {words.count(len(requests), 'request')}"
    if down:
        return (
            f"gave no answer to {share}" if many or down >= LEAST_REQUESTS or not requests["version"].iloc[-1] else ""
        )
    overdue = (missed["staleness"] > ON_ITS_WAY).any()
    return f"had no policy for {share}" if many and (overdue or len(missed) >= LEAST_REQUESTS) else ""


def _fleets(run: Run, own: Contribution) -> None:
    fleets = {party["name"]: party["fleet"] for party in run.about["coalition"]["parties"] if party["fleet"]}
    if diverged := sum(len(run.about[prefix].get("diverged", ())) for prefix in fleets.values()):
        own.failures.append(f"{words.count(diverged, 'sensor')} diverged")
    if poor := {name: how for name, prefix in fleets.items() if (how := shortcoming(run, prefix))}:
        own.fail(_clause(poor, "the fleet ", "fleets have not learned"), "a fleet has not learned")
    for name, prefix in fleets.items():
        own.warnings += late_replies(run, prefix, f"coalition.parties.{name}.fleet")


def _clause(befell: Mapping[str, str], noun: str, several: str) -> str:
    """It names one, or counts several."""
    (name, what), *others = befell.items()
    return f"{len(befell):,} {several}" if others else f"{noun}“{name}” {what}"


def _guessing(requests: pd.DataFrame) -> str:
    return f"guessing scores {words.share(commonest(requests['truth'])[1])}"
