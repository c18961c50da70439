"""The score of a short policy: what its rules cost, plus the weight of the votes that its decisions do not follow."""

from collections.abc import Sequence
from functools import reduce
from operator import and_
from typing import NamedTuple

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.fastlas.bits import union
from models.fastlas.budget import Budget
from models.policy.conditions import derive
from models.policy.dataset import Points
from models.policy.encoding import Encoding
from models.policy.policy import DOUBT
from models.policy.short.costs import Body, Costs


class Candidate(NamedTuple):
    """A rule, with the cells that it `covers`, and its price."""

    label: int
    body: Body
    precision: float
    support: float
    covers: Bools
    cost: float
    shows: int

    @property
    def rank(self) -> tuple[float, float, int, Body]:
        """The lowest wins a conflict, as in `Policy.decide`."""
        return -self.precision, -self.support, self.label, self.body


class Standing(NamedTuple):
    """Some rules with their score. A further rule gains `change` in each cell whose bar its precision passes."""

    rules: tuple[Candidate, ...]
    score: float
    unpriced: float  # the score without the final bias
    shows: int
    bars: Floats
    bar_of: Ints
    change: Floats  # a row for each label


class Scoring:
    """The votes by cell. Gains are whole numbers, held as floats for speed, so their sums are exact."""

    def __init__(self, encoding: Encoding, points: Points, abstains: bool, budget: Budget) -> None:
        self.budget, self.abstains, self.default = budget, abstains, points.commonest
        self.costs = Costs(encoding, budget)
        values = {name: column[encoding.first] for name, column in points.columns.items()}
        concepts, self.size = derive(encoding.language.concepts, values), len(encoding.first)
        self._holds = np.ones((len(encoding.offered) + 1, self.size), dtype=bool)
        for literal, text in enumerate(encoding.offered):
            self._holds[literal] = encoding.conditions[text].holds(values, concepts)
        self.padded = self._holds.T.copy()  # the `truth` of each literal in each cell, and a column that is all true
        self.truth = self.padded[:, :-1]
        # For each label, the weight in favour and all the weight, from which a rule's precision comes.
        self.evidence: Floats = encoding.by_cell(np.stack([points.weights.clip(min=0), abs(points.weights)], 2))
        self.evidence = np.ascontiguousarray(self.evidence.transpose(1, 2, 0))
        # No answer gains nothing, so a wrong one must lose, or a policy that may abstain never would.
        gains = encoding.language.scaled(points.weights if abstains else points.weights.clip(min=0))
        self.gains: Floats = np.ascontiguousarray(encoding.by_cell(gains).T, dtype=float)
        self._attainable = float(gains.max(axis=1).clip(min=0).sum())
        self.votes: Floats = encoding.by_cell(np.eye(len(self.gains))[points.votes] * points.recency[:, None]).T
        self._cells = np.arange(self.size)

    def covered(self, body: Body) -> Bools:
        """The cells in which all these literals hold."""
        return np.asarray(reduce(and_, (self._holds[literal] for literal in body), self._holds[-1]))

    def candidate(self, label: int, body: Body) -> Candidate:
        """The rule, whether or not it is allowed."""
        covers = self.covered(body)
        support, weight = (self.evidence[label] @ covers).tolist()
        self.budget.spend(20 + self.size // 50)
        precision = round(support / (weight + DOUBT), 6)
        return Candidate(label, body, precision, round(support, 6), covers, *self.costs.price(label, body))

    def standing(self, rules: Sequence[Candidate]) -> Standing:
        """How these rules decide together."""
        rising = [] if self.abstains else sorted(rules, key=lambda rule: rule.rank, reverse=True)
        bars, bar_of = np.array([-1.0, *(rule.precision for rule in rising)]), np.zeros(self.size, dtype=np.int64)
        if self.abstains:
            fired = np.zeros(self.gains.shape, dtype=bool)
            for rule in rules:
                fired[rule.label] |= rule.covers
            count = fired.sum(axis=0)
            gained = (self.gains * fired).sum(axis=0) * (count == 1)
            change = np.where(count == 0, self.gains, -gained * ~fired)
        else:
            for place, rule in enumerate(rising, 1):
                bar_of[rule.covers] = place
            decided = np.array([self.default, *(rule.label for rule in rising)])[bar_of]
            gained = self.gains[decided, self._cells]
            change = self.gains - gained
        self.budget.spend(20 + (len(rules) + len(self.gains)) * (2 + self.size // 500))
        unpriced = self._attainable - float(gained.sum()) + sum(rule.cost for rule in rules)
        shows = union(rule.shows for rule in rules)
        return Standing(tuple(rules), unpriced + self.costs.final([shows]), unpriced, shows, bars, bar_of, change)

    def lower_bound(self, most: int) -> int:
        """No policy of at most so many rules scores less.

        At best, each cell gets its best label. A label other than the default then needs a rule, or else its cells
        get their second best.
        """
        ordered = np.sort(np.vstack([self.gains.clip(min=0), np.zeros(self.size)]), axis=0)
        stakes = np.bincount(self.gains.argmax(axis=0), ordered[-1] - ordered[-2], len(self.gains))
        stakes = np.sort(stakes if self.abstains else np.delete(stakes, self.default))[::-1]
        paid = np.minimum(stakes[:most], self.costs.least).sum() + stakes[most:].sum()
        return int(self._attainable - ordered[-1].sum() + paid) + self.costs.floor
