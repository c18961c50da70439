"""The global dataset: the data points that were voted on, each with a weight for each label."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.arrays import Bools, Floats, Ints
from models.policy.conditions import Value

# After so many half-lives a point weighs less than a millionth, and is dropped.
_HALF_LIVES = 20
# Points that were blind to a label stay until so many have heard it, lest a policy be learned from next to nothing.
_VOTES_TO_REPLACE = 50


class _Point(NamedTuple):
    values: list[Value]
    weights: Floats
    vote: int
    blind: Sequence[int]
    request: int


class Points(NamedTuple):
    """The dataset at one moment, oldest first. `weights` and `recency` have been decayed."""

    columns: dict[str, NDArray[Any]]
    weights: Floats  # a column for each label; 0 makes no example
    votes: Ints
    recency: Floats
    requests: Ints  # the number of each point's request

    def only(self, kept: Bools) -> "Points":
        """Some of the points."""
        columns = {name: column[kept] for name, column in self.columns.items()}
        return Points(columns, self.weights[kept], self.votes[kept], self.recency[kept], self.requests[kept])

    @property
    def commonest(self) -> int:
        """The label that won the most votes."""
        return int(np.bincount(self.votes, self.recency).argmax())


class GlobalDataset:
    """Grows without end, as in the paper, unless it keeps a `window` of points or decays them by `half_life`.

    Both count data points and not time, so that an outage, which adds none, forgets none.
    """

    def __init__(self, features: Sequence[str], window: int | None = None, half_life: float | None = None) -> None:
        self.features, self.half_life = list(features), half_life
        sizes = [size for size in (window, half_life and int(_HALF_LIVES * half_life) + 1) if size]
        self._points: deque[_Point] = deque(maxlen=int(min(*sizes, 2**62)) if sizes else None)
        self._heard_since: dict[int, int] = {}  # for each label that some points are blind to, the votes that had it

    def __len__(self) -> int:
        return len(self._points)

    def add(self, row: Mapping[str, Value], weights: Floats, blind: Sequence[int] = (), request: int = 0) -> None:
        """Add a data point's examples. A label whose weight is NaN makes none.

        A point may truly have one of the labels that it is `blind` to. So it is dropped once that label is `heard`.
        """
        vote = int(np.nanargmax(weights))
        values = [row[name] for name in self.features]
        self._points.append(_Point(values, np.nan_to_num(weights), vote, blind, request))
        for label in blind:
            self._heard_since.setdefault(label, 0)

    def heard(self, labels: Bools) -> list[int]:
        """Mark the labels that the last point's vote could go to. Returns those whose blind points this drops."""
        back = []
        for label in [label for label in self._heard_since if labels[label]]:
            self._heard_since[label] += 1
            if self._heard_since[label] == _VOTES_TO_REPLACE:
                del self._heard_since[label]
                self._points = deque((point for point in self._points if label not in point.blind), self._points.maxlen)
                back.append(label)
        return back

    def points(self) -> Points:
        """A copy of what it holds, which must not be nothing."""
        rows, weights, votes, _, requests = zip(*self._points, strict=True)
        ages = np.arange(len(rows))[::-1]
        recency = 0.5 ** (ages / self.half_life) if self.half_life else np.ones(len(rows))
        columns = {name: np.array(column) for name, column in zip(self.features, zip(*rows, strict=True), strict=True)}
        return Points(columns, np.array(weights) * recency[:, None], np.array(votes), recency, np.array(requests))


class UsualVotes:
    """For each label, the mean weights of the votes that it won."""

    def __init__(self) -> None:
        self._totals: dict[int, tuple[Floats, int]] = {}

    def add(self, vote: int, weights: Floats) -> None:
        """Take a vote."""
        total, count = self._totals.get(vote, (0.0, 0))
        self._totals[vote] = total + np.where(np.isnan(weights), 0.0, weights), count + 1

    def weights(self, label: int) -> Floats | None:
        """None if that label has won none."""
        return self._totals[label][0] / self._totals[label][1] if label in self._totals else None
