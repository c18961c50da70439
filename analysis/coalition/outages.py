"""The stretches in which no party replied, and whether the policy could be trusted in each."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis import words
from analysis.results import Run

LEAST_REQUESTS = 10  # in a row with no reply; fewer are taken for chance loss, unless a blackout explains them
ENOUGH = 50  # requests, for a share of them to count in a verdict
ENOUGH_OF_A_LABEL = 10
BEHIND_VOTE, FAR_BEHIND_VOTE, LEAST_RECALL = 0.05, 0.10, 0.5
OFFLINE_SCORES = ("offline_accuracy", "worst_outage_accuracy")
ON_ITS_WAY = 5  # seconds for which a decider may wait for its first copy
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
        return self.requests["correct"].iloc[-max(1, len(self.requests) // 4) :]

    @property
    def recall(self) -> pd.DataFrame:
        """For each true label that occurred, its `size` in requests and the `mean` of them answered correctly."""
        return _recall(self.requests)

    def span(self, run: Run, word: str = "to") -> str:
        """Such as `60 s to 280 s`."""
        return f" {word} ".join(words.time(seconds, run.about["duration"]) for seconds in (self.start, self.end))

    def share(self, basis: str) -> float:
        """The share of decisions that had this basis."""
        return mean(self.requests["basis"] == basis)

    def doubts(self) -> list[str]:
        """Why the fallback could not be trusted, the gravest reason first; nothing if it could."""
        if down := self.share("down"):
            return [f"the policy agent itself was down for {words.share(down)} of the requests"]
        if not self.version:
            return ["there was no policy to answer from"]
        found = []
        for correct, margin, where in (
            (self.requests["correct"], BEHIND_VOTE, "overall"),
            (self.late, FAR_BEHIND_VOTE, "in the last quarter"),
            (self.unseen, FAR_BEHIND_VOTE, "on rows that it never saw"),
        ):
            if len(correct) >= ENOUGH and self._is_behind(correct, margin):
                found.append(f"{words.share(mean(correct))} {where}")
        if found:
            found = [f"accuracy was {words.listed(found)}, against the vote's {words.share(self.vote)} {self.voted}"]
        if len(self.requests) >= ENOUGH and not clearly_beats_guessing(self.requests):
            found.append("it was not clearly better than always giving the commonest label")
        return [*found, *filter(None, [weak_recall(self.requests)])]

    def verdict(self) -> str:
        """`yes`, `no`, or `too short to say`."""
        return "no" if self.doubts() else "yes" if len(self.requests) >= ENOUGH else "too short to say"

    def _is_behind(self, correct: "pd.Series[bool]", margin: float) -> bool:
        return mean(correct) < self.vote - margin


class _DeciderOutage(Outage):
    """A run may have many, and none is ever called trusted: so a bound on chance takes the place of wider margins."""

    def _is_behind(self, correct: "pd.Series[bool]", margin: float) -> bool:
        return clearly_below(correct, self.vote - BEHIND_VOTE)


def mean(values: "pd.Series[bool]") -> float:
    """The share that are true, or NaN of none."""
    return float(values.mean()) if len(values) else math.nan


def weak_recall(requests: pd.DataFrame) -> str:
    """A clause on the labels that were mostly missed, if there are any."""
    recall = _recall(requests)
    weak = recall["mean"][(recall["size"] >= ENOUGH_OF_A_LABEL) & (recall["mean"] < LEAST_RECALL)]
    return f"recall was {words.listed([f'{words.share(r)} for {n}' for n, r in weak.items()])}" if len(weak) else ""


def _recall(requests: pd.DataFrame) -> pd.DataFrame:
    return requests.groupby("truth", sort=False)["correct"].agg(["size", "mean"])


def read_requests(run: Run) -> pd.DataFrame:
    """The table of requests, with whether the answer was `correct`, and whether the vote was."""
    needed = ("request", "time", "truth", "answer", "basis", "version", "vote", "replies", "made_examples", "seen")
    requests = run.table("coalition.requests", "row", *needed)
    return requests.assign(
        correct=requests["answer"] == requests["truth"], correct_vote=requests["vote"] == requests["truth"]
    )


def commonest(truths: "pd.Series[str]") -> tuple[str, float]:
    """The label that is most often the true one, and the accuracy of always answering it."""
    counts = truths.value_counts()
    return (str(counts.index[0]), float(counts.iloc[0] / len(truths))) if len(counts) else ("", math.nan)


def clearly_beats_guessing(requests: pd.DataFrame) -> bool:
    """Whether the accuracy's lower bound, at 95% confidence, is above that of always giving one label.

    A row that is asked about again is no new evidence, so the trials are Kish's effective number of rows.
    """
    from analysis.statistics import least_share

    if requests.empty:
        return False
    trials = len(requests) ** 2 / float((requests["row"].value_counts() ** 2).sum())
    return least_share(mean(requests["correct"]) * trials, trials) > commonest(requests["truth"])[1]


def clearly_below(correct: "pd.Series[bool]", accuracy: float) -> bool:
    """Whether the upper bound of the share that are true, at 95% confidence, is below an accuracy."""
    from analysis.statistics import least_share

    return 1 - least_share(int((~correct).sum()), len(correct)) < accuracy


def outage_rows(requests: pd.DataFrame, faults: pd.DataFrame) -> list[slice]:
    """Each run of requests with no reply that is too long for chance, in order of time."""
    times, blackouts = requests["time"].to_numpy(), faults[faults["kind"] == "blackout"]
    in_blackout = np.zeros(len(times), dtype=bool)
    for start, end in zip(blackouts["start"], blackouts["end"], strict=True):
        in_blackout |= (start <= times) & (times < end)
    silent = _stretches(requests["replies"] == 0)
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
        outages.append(Outage(start, end, requests.iloc[rows], version, age, *_vote_near(voted, start)))
    return outages


def read_decider_requests(run: Run, prefix: str) -> pd.DataFrame:
    """A decider's table of requests, with the columns by which an outage of the agent's is judged."""
    requests = run.table(f"{prefix}.requests", "time", "row", "truth", "answer", "version", "staleness", "offline")
    return requests.assign(correct=requests["answer"] == requests["truth"], basis="", seen=True)


def decider_outages(run: Run, requests: pd.DataFrame, asked: pd.DataFrame) -> list[Outage]:
    """Each stretch in which a decider lacked the newest policy or used one offline, and then all their answers as one.

    `asked` are the agent's requests.
    """
    times, voted = np.r_[requests["time"], run.about["duration"]], asked[asked["vote"].notna()]
    stale, held = requests["staleness"] > 0, requests["version"] > 0
    overdue = stale & (held.cummax() | (requests["staleness"] > ON_ITS_WAY))
    apart = overdue | requests["offline"] & (stale | held)
    # Each vote goes with the decider's last request before it.
    votes = voted["correct_vote"].set_axis(np.searchsorted(requests["time"], voted["time"], "right") - 1)
    outages: list[Outage] = []
    stretches = [*_stretches(apart & ~held), *_stretches(apart)]  # good answers must not hide a spell of none
    for own in [*(requests.iloc[rows] for rows in stretches), requests[apart & held]]:
        if len(own) >= LEAST_REQUESTS:
            start, end = times[own.index[0]], times[own.index[-1] + 1]
            during = votes[votes.index.isin(own.index)]
            vote = (mean(during), "meanwhile") if len(during) >= ENOUGH else _vote_near(voted, start)
            outages.append(_DeciderOutage(start, end, own, int(own["version"].max()), math.nan, *vote))
    return outages


def _stretches(marked: "pd.Series[bool]") -> list[slice]:
    return [slice(*ends) for ends in np.flatnonzero(np.diff(np.r_[0, marked, 0])).reshape(-1, 2).tolist()]


def _vote_near(voted: pd.DataFrame, time: float) -> tuple[float, str]:
    before = voted["correct_vote"][voted["time"] < time].iloc[-_VOTES_BEFORE:]
    return (mean(before), "before") if len(before) else (mean(voted["correct_vote"].iloc[:_VOTES_BEFORE]), "after")
