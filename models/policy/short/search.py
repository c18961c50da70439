"""The search for short policies. It adds one rule at a time, revises those that it has, and tries a tree's leaves.

Nothing depends on how many rules are allowed, so one search passes through the answer for every limit in turn.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from models.policy.short.proposals import Proposal, Proposer
from models.policy.short.scoring import Scoring, Standing
from models.policy.short.tree import trees

_FINALISTS = 3
# A tree that starts behind is worth revising only when it has grown by this factor since the last that was.
_GROWTH = 1.25


def by_size(scoring: Scoring) -> Iterator[Standing]:
    """The best policy found of at most 0, 1, 2, … rules. It ends when more rules would change nothing.

    Rules are added even past the budget, so that there is an answer for each size. Revising stops there.
    """
    best, growing = scoring.standing([]), trees(scoring)
    tree, revised_at, full = next(growing, None), 0, None
    for most in count():
        fitting = None
        while tree is not None and len(tree) <= most:
            fitting, tree = tree, next(growing, None)
        if best is not full:
            best = _filled(scoring, best, most)
        if fitting is not None:
            rival = scoring.standing(fitting)
            if most > _GROWTH * revised_at + 1 or _order(rival) < _order(best):
                rival, revised_at = _revised(scoring, rival), most
            if _order(rival) < _order(best):
                best = _filled(scoring, rival, most)
        full = best if len(best.rules) < most else None
        yield best
        if full and (tree is None or not scoring.budget.left):
            return


def _filled(scoring: Scoring, best: Standing, most: int) -> Standing:
    """Add rules while there is room, and one is worth its cost."""
    while len(best.rules) < most:
        proposals: list[Proposal] = []
        # The label with most to gain goes first, and may spare the others their search.
        for label in np.argsort(-best.change.clip(min=0).sum(axis=1), kind="stable").tolist():
            proposals += Proposer(scoring, best, label).fresh(proposals if scoring.costs.is_plain else ())
        if (grown := _best_of(scoring, best, proposals, best)) is best:
            break
        best = _revised(scoring, grown)
    return best


def _revised(scoring: Scoring, best: Standing) -> Standing:
    """Drop or edit each rule in turn, until none can be bettered or the budget is spent."""
    unchanged = 0
    while unchanged < len(best.rules) and scoring.budget.left:
        rule = best.rules[0]
        rest = scoring.standing(best.rules[1:])
        kept = best._replace(rules=(*rest.rules, rule))
        proposals = Proposer(scoring, rest, rule.label).near(rule.body)
        best = _best_of(scoring, rest, proposals, min(kept, rest, key=_order))
        unchanged = unchanged + 1 if best is kept else 0
    return best


def _best_of(scoring: Scoring, start: Standing, proposals: Sequence[Proposal], best: Standing) -> Standing:
    """The better of `best`, and `start` with one of the most promising rules, scored exactly."""
    tried = 0
    for change, _, label, body in sorted(set(proposals)):
        if best.score < math.inf and (tried >= _FINALISTS or best.score <= start.score + change < math.inf):
            break
        cost, shows = scoring.costs.price(label, body)
        if cost < math.inf and (best.score == math.inf or scoring.costs.final([start.shows, shows]) < math.inf):
            tried += 1
            best = min(best, scoring.standing([*start.rules, scoring.candidate(label, body)]), key=_order)
    return best


def _order(standing: Standing) -> tuple[float, float, int]:
    """A policy that the final bias forbids can still be on the way to one that it allows."""
    return standing.score, standing.unpriced, len(standing.rules)
