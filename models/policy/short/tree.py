"""A decision tree on the votes, whose leaves are rules from which the search can start again."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from models.policy.short.costs import Body
from models.policy.short.scoring import Candidate, Scoring


class _Leaf(NamedTuple):
    """Its rule, and the literal that would split it with the greatest `gain` by Gini's measure."""

    gain: float
    rule: Candidate
    literal: int


def trees(scoring: Scoring) -> Iterator[list[Candidate]]:
    """The tree's rules after each split, the best split first. A leaf that gives the default needs no rule."""
    literal_of = {column.tobytes(): literal for literal, column in reversed(list(enumerate(scoring.truth.T)))}
    opposite = [literal_of.get((~column).tobytes(), -1) for column in scoring.truth.T]
    splits = np.array(opposite) >= 0

    def leaf(body: Body) -> _Leaf:
        cells = scoring.covered(body)
        for literal in body:  # a later split may have made it needless
            shorter = tuple(other for other in body if other != literal)
            body = shorter if (scoring.covered(shorter) == cells).all() else body
        votes = scoring.votes[:, cells]
        total, inside = votes.sum(axis=1, keepdims=True), votes @ scoring.truth[cells].astype(float)
        scoring.budget.spend(100 + 40 * len(body) + votes.shape[1] * len(splits) // 400)
        yes, no, both = (
            (side**2).sum(axis=0) / side.sum(axis=0).clip(min=1e-9) for side in (inside, total - inside, total)
        )
        gains = np.append((yes + no - both).round(6) * splits * (len(body) < scoring.costs.longest), 0)
        return _Leaf(float(gains.max()), scoring.candidate(int(total.round(6).argmax()), body), int(gains.argmax()))

    leaves = [leaf(())]
    while leaves[best := int(np.argmax([each.gain for each in leaves]))].gain > 0:
        _, rule, literal = leaves.pop(best)
        leaves += [leaf(tuple(sorted((*rule.body, side)))) for side in (literal, opposite[literal])]
        allowed = [each.rule for each in leaves if each.rule.cost < math.inf]
        yield [rule for rule in allowed if scoring.abstains or rule.label != scoring.default]
