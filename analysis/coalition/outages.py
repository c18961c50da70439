"""The stretches in which no party replied, and whether the policy could be trusted in each."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis import words
from analysis.coalition.trust import (
    BEHIND_VOTE,
    ENOUGH,
    FAR_BEHIND_VOTE,
    LATE,
    OVERALL,
    commonest,
    doubts,
    last_quarter,
    mean,
    recall_by_label,
)
from analysis.results import Run

LEAST_REQUESTS = 10  # in a row with no reply; fewer are taken for chance loss, unless a blackout explains them
OFFLINE_SCORES = ("offline_accuracy", "worst_outage_accuracy")
_VOTES_BEFORE = 500


@dataclass(frozen=True)
class Outage:
    """`requests` are its rows of the table; times are seconds.

    `vote` is the vote's accuracy just before it; or just after, if no vote came before.
    """

    start: float
    end: float
    requests: pd.DataFrame
    version: int
    age: float  # of the policy at the end, since its dataset was taken
    vote: float
    voted: str = "before"

    @property
    def accuracy(self) -> float:
        return mean(self.requests["correct"])

    @property
    def guess(self) -> float:
        """The accuracy of always giving the label that was commonest in it."""
        return commonest(self.requests["truth"])[1]

    @property
    def answered(self) -> float:
        return mean(self.requests["answer"].notna())

    @property
    def unseen(self) -> "pd.Series[bool]":
        """Whether each answer was right, for the rows that the policy had not learned from."""
        return self.requests["correct"][~self.requests["seen"]]

    @property
    def late(self) -> "pd.Series[bool]":
        """Whether each answer was right, in the last quarter."""
        return last_quarter(self.requests)

    @property
    def recall(self) -> pd.DataFrame:
        """For each true label that occurred, its `size` in requests and the `mean` of them answered correctly."""
        return recall_by_label(self.requests)

    def span(self, run: Run) -> str:
        """Such as `60 s to 280 s`."""
        return " to ".join(words.time(seconds, run.about["duration"]) for seconds in (self.start, self.end))

    def share(self, basis: str) -> float:
        """The share of decisions that had this basis."""
        return mean(self.requests["basis"] == basis)

    def doubts(self) -> list[str]:
        """Why the fallback could not be trusted, the gravest reason first; nothing if it could."""
        if down := self.share("down"):
            return [f"the policy agent itself was down for {words.share(down)} of the requests"]
        behind = {
            where: correct
            for where, correct, margin in (
                (OVERALL, self.requests["correct"], BEHIND_VOTE),
                (LATE, self.late, FAR_BEHIND_VOTE),
                ("on rows that it never saw", self.unseen, FAR_BEHIND_VOTE),
            )
            if mean(correct) < self.vote - margin
        }
        return doubts(self.requests, behind, self.vote, self.voted)

    def verdict(self) -> str:
        """`yes`, `no`, or `too short to say`."""
        return "no" if self.doubts() else "yes" if len(self.requests) >= ENOUGH else "too short to say"


def read_requests(run: Run) -> pd.DataFrame:
    """The table of requests, with whether the answer was `correct`, and whether the vote was."""
    needed = ("request", "time", "truth", "answer", "basis", "version", "vote", "replies", "made_examples", "seen")
    requests = run.table("coalition.requests", "row", *needed)
    return requests.assign(
        correct=requests["answer"] == requests["truth"], correct_vote=requests["vote"] == requests["truth"]
    )


def outage_rows(requests: pd.DataFrame, faults: pd.DataFrame) -> list[slice]:
    """Each run of requests with no reply that is too long for chance, in order of time."""
    times, blackouts = requests["time"].to_numpy(), faults[faults["kind"] == "blackout"]
    in_blackout = np.zeros(len(times), dtype=bool)
    for start, end in zip(blackouts["start"], blackouts["end"], strict=True):
        in_blackout |= (start <= times) & (times < end)
    silent = stretches(requests["replies"] == 0)
    return [rows for rows in silent if rows.stop - rows.start >= LEAST_REQUESTS or in_blackout[rows].any()]


def find_outages(run: Run, requests: pd.DataFrame) -> list[Outage]:
    """A run's outages, in order of time."""
    times = np.r_[requests["time"], run.about["duration"]]
    taken = run.table("coalition.retrains", "version", "start").groupby("version")["start"].first()
    if "start_from" in run.about["coalition"]:
        taken[1] = math.nan
    outages, voted = [], requests[requests["vote"].notna()]
    for rows in outage_rows(requests, run.table("faults", "kind", "start", "end")):
        version = int(requests["version"].iloc[rows].max())
        start, end = times[rows.start], times[rows.stop]
        age = end - taken[version] if version else math.nan
        outages.append(Outage(start, end, requests.iloc[rows], version, age, *vote_near(voted, start)))
    return outages


def stretches(marked: "pd.Series[bool]") -> list[slice]:
    """Each run of rows that are marked."""
    return [slice(*ends) for ends in np.flatnonzero(np.diff(np.r_[0, marked, 0])).reshape(-1, 2).tolist()]


def vote_near(voted: pd.DataFrame, time: float) -> tuple[float, str]:
    """The accuracy of the votes `before` a time or, with none, `after` it; and which of the two."""
    before = voted["correct_vote"][voted["time"] < time].iloc[-_VOTES_BEFORE:]
    return (mean(before), "before") if len(before) else (mean(voted["correct_vote"].iloc[:_VOTES_BEFORE]), "after")
