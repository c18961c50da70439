"""Rules that might improve a policy: by beam search from nothing, or by one change to a rule that it had."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from models.arrays import Bools, Floats
from models.policy.policy import DOUBT
from models.policy.short.costs import Body
from models.policy.short.scoring import Scoring, Standing

_BEAM = 3
_DEEPEST = 8


class Proposal(NamedTuple):
    """A rule, and about what it would add to the score: below 0 if it helps."""

    change: float
    length: int
    label: int
    body: Body


class _Weighed(NamedTuple):
    """Arrays with a row for each of some bodies, and a column for each further literal; the last is for none."""

    change: Floats
    cost: Floats
    gain: Floats  # and `loss`, were the rule to win every conflict
    loss: Floats
    narrows: Bools


class Proposer:
    """Proposes rules of one label, to be added to those of `start`."""

    def __init__(self, scoring: Scoring, start: Standing, label: int) -> None:
        self._scoring, self._start, self._label = scoring, start, label
        self._estimates = np.append(scoring.costs.estimates(label, start.shows), 0)
        # One product with the literals' truth sums these rows. The last are the change under each bar.
        change = start.change[label]
        by_bar = change * (start.bar_of == np.arange(len(start.bars))[:, None])
        self._rows = np.vstack([scoring.evidence[label], change.clip(min=0), by_bar]).T.copy()
        scoring.budget.spend(20 + self._rows.size // 200)

    def near(self, body: Body) -> list[Proposal]:
        """The best with one literal more, one fewer, or one exchanged."""
        stems = [body, *(body[:at] + body[at + 1 :] for at in range(len(body)))]
        return self._proposals(stems, self._weigh(stems).change)

    def fresh(self, rivals: Sequence[Proposal]) -> list[Proposal]:
        """Those met while the most promising bodies grow, a literal at a time, for as long as they might be best."""
        proposals: list[Proposal] = []
        bodies: list[Body] = [()]
        to_beat = -min([0.0, *(rival.change for rival in rivals)])
        while bodies and len(bodies[0]) < _DEEPEST:
            change, cost, gain, loss, narrows = self._weigh(bodies)
            proposals += self._proposals(bodies, change)
            utmost, to_beat = gain - cost, max(to_beat, -change.min())
            # What a body could save at most, discounted by the share of its cells' stakes that it would lose.
            promise = np.where(narrows & (utmost > to_beat), utmost, 0) * gain / np.maximum(gain + loss, 1)
            bodies = list(_lowest(bodies, -promise, 0, _BEAM))
        return proposals

    def _proposals(self, bodies: list[Body], change: Floats) -> list[Proposal]:
        best = _lowest(bodies, change, math.inf, _BEAM * len(bodies))
        return [Proposal(amount, len(body), self._label, body) for body, amount in best.items()]

    def _weigh(self, bodies: list[Body]) -> _Weighed:
        scoring, width = self._scoring, len(self._estimates)
        sums, cost = np.empty((self._rows.shape[1], len(bodies), width)), np.empty((len(bodies), width))
        for at, body in enumerate(bodies):
            cells = np.flatnonzero(scoring.covered(body))
            rows = self._rows.take(cells, axis=0).T
            sums[:, at] = rows @ scoring.padded.take(cells, axis=0).astype(float)
            scoring.budget.spend(60 + len(cells) * (width + 20) * (20 + len(rows)) // 12_000)
            cost[at] = self._estimates + (1 + sum(self._estimates[literal] for literal in body))
            cost[at, slice(-1) if len(body) >= scoring.costs.longest else list(body)] = math.inf
        (support, weight, gain), by_bar = sums[:3], sums[3:]
        saved = (by_bar * (self._start.bars[:, None, None] < (support / (weight + DOUBT)).round(6))).sum(axis=0)
        narrows = (gain < gain[:, -1:]) | (weight < weight[:, -1:] - 1e-6)
        return _Weighed(cost - saved, cost, gain, gain - by_bar.sum(axis=0), narrows)


def _lowest(bodies: list[Body], values: Floats, below: float, count: int) -> dict[Body, float]:
    """The bodies at the lowest places of an array that is laid out as those of `_Weighed`."""
    found: dict[Body, float] = {}
    for place in np.argsort(values, axis=None, kind="stable")[: 2 * count].tolist():
        if len(found) == count or (value := values.item(place)) >= below:
            break
        at, literal = divmod(place, values.shape[1])
        found.setdefault(bodies[at] if literal == values.shape[1] - 1 else tuple(sorted((*bodies[at], literal))), value)
    return found
