"""How a coalition did, in sentences."""

import math
from typing import Any

import numpy as np
import pandas as pd

from analysis import words
from analysis.coalition.deciders import decider_lines
from analysis.coalition.outages import Outage, find_outages, read_requests
from analysis.coalition.trust import ENOUGH, clearly_beats_guessing, commonest
from analysis.results import Run


def findings(run: Run) -> list[str]:
    """Its accuracy, how it fared offline, and what it learned."""
    return [
        line for line in (_accuracy(run), _diverged(run), _offline(run), *decider_lines(run), _policies(run)) if line
    ]


def value(run: Run, name: str) -> float:
    """One of the coalition's final figures, or NaN."""
    return run.values.get(f"coalition.{name}", math.nan)


def _accuracy(run: Run) -> str:
    about, requests, answered = run.about["coalition"], value(run, "requests"), value(run, "answered")
    line = (
        f"A coalition of {words.count(len(about['parties']), 'party', 'parties')} decided {about['decides']} for "
        f"{words.count(requests, 'request')}, {_correctly(value(run, 'accuracy'), requests)}"
    )
    line += f"; {requests - answered:,} had no answer." if answered < requests else "."
    line += _guessing(run)
    if math.isnan(value(run, "vote_accuracy")):
        return line
    line += f" The parties' vote was right {words.share(value(run, 'vote_accuracy'))} of the time that there was one"
    alone = f", so only asking them would have scored {words.share(value(run, 'ask_only_accuracy'))}."
    return line + (alone if value(run, "offline_requests") else ".")


def _correctly(accuracy: float, requests: float) -> str:
    """A count, where the requests are too few for a share to mean much."""
    return (
        f"{words.share(accuracy) if requests >= ENOUGH else round(requests and accuracy * requests)} of them correctly"
    )


def _guessing(run: Run) -> str:
    if (requests := read_requests(run)).empty:
        return ""
    label, score = commonest(requests["truth"])
    line = f" Always answering {label} would score {words.share(score)}"
    if len(requests) < ENOUGH:
        return f"{line}, and these are too few requests to judge by."
    return f"{line}." if clearly_beats_guessing(requests) else f"{line}, and the coalition is not clearly better."


def _diverged(run: Run) -> str:
    sentences = []
    for party in run.about["coalition"]["parties"]:
        if diverged := run.about.get(party["fleet"] or "", {}).get("diverged"):
            sentence = f"In the fleet {party['name']}, {words.count(len(diverged), 'sensor')} diverged"
            if party["name"] in diverged:  # the gateway has the party's name
                sentence += f", and it cast no vote after {words.time(diverged[party['name']], run.about['duration'])}"
            sentences.append(f"{sentence}.")
    return " ".join(sentences)


def _offline(run: Run) -> str:
    outages, duration = find_outages(run, read_requests(run)), run.about["duration"]
    if not outages:
        return ""
    longest, worst = max(outages, key=lambda each: len(each.requests)), min(outages, key=lambda each: each.accuracy)
    line = _outage(longest, "the outage" if len(outages) == 1 else f"the longest of {len(outages)} outages,", duration)
    if worst.accuracy < longest.accuracy:
        line += f" {_outage(worst, 'the worst,', duration)}"
    others = [outage for outage in outages if outage is not longest and outage is not worst]
    if doubted := sum(outage.verdict() == "no" for outage in others):
        line += f" In {doubted} of the others it could not be trusted."
    if len(outages) > 1 and value(run, "offline_requests") >= ENOUGH:
        line += f" Over all offline requests, {words.share(value(run, 'offline_accuracy'))} were answered correctly."
    return line


def _outage(outage: Outage, which: str, duration: float) -> str:
    line = f"In {which} from {words.time(outage.start, duration)} to {words.time(outage.end, duration)}, "
    if not outage.version:
        return f"{line}none of {words.count(len(outage.requests), 'request')} was answered: {outage.doubts()[0]}."
    asked = words.count(len(outage.requests), "request")
    if len(outage.requests) < ENOUGH:
        line += f"the policy answered {outage.requests['correct'].sum()} of {asked} correctly."
    else:
        line += (
            f"the policy answered {'all' if outage.answered == 1 else f'{words.share(outage.answered)} of'} {asked}, "
            f"{words.share(outage.accuracy)} correctly, against {words.share(outage.guess)} from always giving the "
            "commonest label."
        )
    if doubts := outage.doubts():
        return f"{line} It could not be trusted: {'; '.join(doubts)}."
    return f"{line} It could be trusted." if outage.verdict() == "yes" else f"{line} That is too few to judge by."


def gap_of(retrain: "pd.Series[Any]") -> str:
    """The most by which the optimal score may be below a policy's, as a share that is rounded up."""
    gap = (retrain["score"] - retrain["lower_bound"]) / max(1, abs(retrain["score"]))
    return f"{np.ceil(round(100 * gap, 9)):.0f}%"


def _policies(run: Run) -> str:
    retrains, unproved = value(run, "retrains"), value(run, "unproved_retrains")
    given = "start_from" in run.about["coalition"]
    if not (retrains or given):
        return "No policy was learned."
    line = f"The agent learned {words.count(retrains, 'policy', 'policies')}"
    if given:
        line = f"The agent started from an earlier policy and learned {f'{retrains:,}' if retrains else 'no'} more"
    line += f" ({unproved:,} not proved optimal)" if unproved else ""
    line += f", and the last has {words.count(value(run, 'rules'), 'rule')}."
    if math.isnan(value(run, "recovered")):
        return line
    if not value(run, "recovered"):
        return f"{line} No policy had recovered from the last drift by the end."
    if took := value(run, "recovery_time"):
        line += f" Its latest recovery from drift took {words.time(took, run.about['duration'])}"
    else:
        line += " The last drift did the policy little harm"
    return f"{line}." if clearly_beats_guessing(read_requests(run)) else f"{line}, which says little so near guessing."
