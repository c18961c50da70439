"""The rules by which a policy's answers to some requests can be trusted, whoever gave them."""

import math
from collections.abc import Mapping

import pandas as pd

from analysis import words

ENOUGH = 50  # requests, for a share of them to count in a verdict
ENOUGH_OF_A_LABEL = 10
BEHIND_VOTE, FAR_BEHIND_VOTE, LEAST_RECALL = 0.05, 0.10, 0.5
OVERALL, LATE = "overall", "in the last quarter"


def doubts(requests: pd.DataFrame, behind: "Mapping[str, pd.Series[bool]]", vote: float, voted: str) -> list[str]:
    """Why the answers could not be trusted, the gravest reason first; nothing if they could.

    `behind` has, by where they lie, the answers that fell behind the `vote`, whose accuracy is that of when it `voted`.
    """
    if not requests["version"].any():
        return ["there was no policy to answer from"]
    found = [f"{words.share(mean(correct))} {where}" for where, correct in behind.items() if len(correct) >= ENOUGH]
    if found:
        found = [f"accuracy was {words.listed(found)}, against the vote's {words.share(vote)} {voted}"]
    if len(requests) >= ENOUGH and not clearly_beats_guessing(requests):
        found.append("it was not clearly better than always giving the commonest label")
    return [*found, *filter(None, [weak_recall(requests)])]


def last_quarter(requests: pd.DataFrame) -> "pd.Series[bool]":
    """Whether each answer was right, in the last quarter."""
    return requests["correct"].iloc[-max(1, len(requests) // 4) :]


def mean(values: "pd.Series[bool]") -> float:
    """The share that are true, or NaN of none."""
    return float(values.mean()) if len(values) else math.nan


def weak_recall(requests: pd.DataFrame) -> str:
    """A clause on the labels that were mostly missed, if there are any."""
    recall = recall_by_label(requests)
    weak = recall["mean"][(recall["size"] >= ENOUGH_OF_A_LABEL) & (recall["mean"] < LEAST_RECALL)]
    return f"recall was {words.listed([f'{words.share(r)} for {n}' for n, r in weak.items()])}" if len(weak) else ""


def recall_by_label(requests: pd.DataFrame) -> pd.DataFrame:
    """For each true label that occurred, its `size` in requests and the `mean` of them answered correctly."""
    return requests.groupby("truth", sort=False)["correct"].agg(["size", "mean"])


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
