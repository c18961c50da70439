"""What went wrong in a study's coalitions, as far as their summaries show."""

import math
import re

import numpy as np
from numpy.typing import NDArray

from analysis.coalition.outages import ENOUGH, FAR_BEHIND_VOTE
from analysis.sensors.findings import near_guessing
from analysis.study.measures import Measures


def coalition_failures(measures: Measures) -> dict[str, NDArray[np.bool_]]:
    """A clause for each kind of failure, and whether it befell each run."""
    runs, final = len(measures.design.entries), measures.final

    def behind(accuracy: str, requests: str) -> NDArray[np.bool_]:
        return (final(requests) >= ENOUGH) & (final(accuracy) < final("coalition.vote_accuracy") - FAR_BEHIND_VOTE)

    deciders, fleets = np.zeros((2, runs), dtype=bool)
    for name, metric in measures.metrics.items():
        part = name.rpartition(".")[0]
        if re.fullmatch(r"deciders\..+\.offline_accuracy", name):
            deciders |= behind(name, f"{part}.offline_requests")
        elif re.fullmatch(r"fleets\..+\.site_accuracy", name):
            guesses = measures.baselines.get(name, {})
            poor = [bool(near_guessing(score, guesses.get(n, math.nan), metric)) for n, score in enumerate(final(name))]
            fleets |= (final(f"{part}.running") > 0) & poor
    return {
        "no policy was learned": (final("coalition.retrains") == 0) & (final("coalition.rules") == 0),
        "no policy recovered from the last drift": final("coalition.recovered") == 0,
        "the policy is far behind the vote": behind("coalition.policy_accuracy", "coalition.requests"),
        "a decider is far behind the vote": deciders,
        "a fleet has not learned": fleets,
    }
