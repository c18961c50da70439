"""Rules that might improve a policy: by beam search from nothing, or by one change to a rule that it had."""

import math
from typing import NamedTuple

import numpy as np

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


class _Lead(NamedTuple):
    """A body that may be worth narrowing. No narrower one can add less to the score than `utmost`."""

    rank: float
    utmost: float
    body: Body


class Proposer:
    """Proposes rules of one label, to be added to those of `start`."""

    def __init__(self, scoring: Scoring, start: Standing, label: int) -> None:
        self._scoring, self._start, self._label = scoring, start, label
        self._estimates = scoring.costs.estimates(label, start.shows)
        # One product with the literals' truth sums these rows. The last are the change under each bar.
        change = start.change[label]
        by_bar = change * (start.bar_of == np.arange(len(start.bars))[:, None])
        self._rows = np.vstack([scoring.evidence[label], change.clip(min=0), by_bar]).T.copy()
        scoring.budget.spend(20 + self._rows.size // 200)

    def near(self, body: Body) -> list[Proposal]:
        """The best with one literal more, one fewer, or one exchanged."""
        stems = [body, *(body[:at] + body[at + 1 :] for at in range(len(body)))]
        return [proposal for stem in stems for proposal in self._extend(stem)[0]]

    def fresh(self) -> list[Proposal]:
        """Those met while the most promising bodies grow, a literal at a time."""
        proposals: list[Proposal] = []
        bodies: list[Body] = [()]
        for _ in range(_DEEPEST):
            leads = []
            for body in bodies:
                found, onward = self._extend(body)
                proposals += found
                leads += onward
            best = min([0.0, *(proposal.change for proposal in proposals)])
            bodies = list(dict.fromkeys(lead.body for lead in sorted(leads) if lead.utmost < best))[:_BEAM]
        return proposals

    def _extend(self, body: Body) -> tuple[list[Proposal], list[_Lead]]:
        """Weigh the body with each further literal and, in the last place of each array, as it is."""
        scoring, count = self._scoring, len(self._estimates)
        cells = np.flatnonzero(scoring.covered(body))
        rows = self._rows[cells].T
        sums = np.column_stack([rows @ scoring.truth[cells].astype(float), rows.sum(axis=1)])
        scoring.budget.spend(100 + len(cells) * (count + 20) * (20 + len(rows)) // 12_000)
        (support, weight, gain), by_bar = sums[:3], sums[3:]
        saved = (by_bar * (self._start.bars[:, None] < (support / (weight + DOUBT)).round(6))).sum(axis=0)
        cost = np.append(self._estimates, 0) + 1 + self._estimates[list(body)].sum()
        cost[slice(count) if len(body) >= scoring.costs.longest else list(body)] = math.inf

        def longer(literal: int) -> Body:
            return body if literal == count else tuple(sorted((*body, literal)))

        change = cost - saved
        best = [i for i in np.argsort(change, kind="stable")[:_BEAM].tolist() if change[i] < math.inf]
        # What a body could save at most, discounted by the share of its cells' stakes that it would lose.
        narrows = (gain < gain[-1]) | (weight < weight[-1] - 1e-6)
        promise = narrows * (gain - cost).clip(min=0) * gain / (2 * gain - by_bar.sum(axis=0)).clip(min=1)
        leads = [i for i in np.argsort(-promise, kind="stable")[:_BEAM].tolist() if promise[i] > 0]
        return (
            [Proposal(float(change[i]), len(longer(i)), self._label, longer(i)) for i in best],
            [_Lead(-float(promise[i]), float(cost[i] - gain[i]), longer(i)) for i in leads],
        )
