"""The stretches in which a decider was out of touch with the agent, and whether it could be trusted in them."""

import numpy as np
import pandas as pd

from analysis import words
from analysis.coalition.outages import LEAST_REQUESTS, stretches, vote_near
from analysis.coalition.trust import BEHIND_VOTE, ENOUGH, LATE, OVERALL, clearly_below, doubts, last_quarter, mean
from analysis.results import Run

ON_ITS_WAY = 5  # seconds for which a decider may wait for its first copy


def read_decider_requests(run: Run, prefix: str) -> pd.DataFrame:
    """A decider's table of requests, with whether the answer was `correct`."""
    requests = run.table(f"{prefix}.requests", "time", "row", "truth", "answer", "version", "staleness", "offline")
    return requests.assign(correct=requests["answer"] == requests["truth"])


def first_doubt(run: Run, requests: pd.DataFrame, asked: pd.DataFrame) -> str:
    """A clause on when a decider could first not be trusted, and why; or nothing. `asked` are the agent's requests.

    A run may have many stretches, and none is ever called trusted: so a bound on chance stands for wider margins.
    """
    times, voted = np.r_[requests["time"], run.about["duration"]], asked[asked["vote"].notna()]
    # Each vote goes with the decider's last request before it.
    votes = voted["correct_vote"].set_axis(np.searchsorted(requests["time"], voted["time"], "right") - 1)
    for own in _out_of_touch(requests):
        start, end = times[own.index[0]], times[own.index[-1] + 1]
        during = votes[votes.index.isin(own.index)]
        vote, when = (mean(during), "meanwhile") if len(during) >= ENOUGH else vote_near(voted, start)
        parts = {OVERALL: own["correct"], LATE: last_quarter(own)}
        behind = {where: correct for where, correct in parts.items() if clearly_below(correct, vote - BEHIND_VOTE)}
        if found := doubts(own, behind, vote, when):
            span = " and ".join(words.time(seconds, run.about["duration"]) for seconds in (start, end))
            return f"when out of touch between {span}, {found[0]}"
    return ""


def _out_of_touch(requests: pd.DataFrame) -> list[pd.DataFrame]:
    """Each stretch in which it lacked the newest policy or used one offline, and then all their answers as one."""
    stale, held = requests["staleness"] > 0, requests["version"] > 0
    overdue = stale & (held.cummax() | (requests["staleness"] > ON_ITS_WAY))
    apart = overdue | requests["offline"] & (stale | held)
    spells = [*stretches(apart & ~held), *stretches(apart)]  # good answers must not hide a spell of none
    every = [*(requests.iloc[rows] for rows in spells), requests[apart & held]]
    return [own for own in every if len(own) >= LEAST_REQUESTS]
