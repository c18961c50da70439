"""Learning a policy from the global dataset: through either of FastLAS's back ends, or by the search for short ones."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from models.fastlas import terms
from models.fastlas.budget import Budget
from models.fastlas.embedded import out_of_reach
from models.fastlas.errors import LearningError
from models.fastlas.las import format_las
from models.fastlas.task import Backend, Result
from models.policy.conditions import Condition, all_hold, derive
from models.policy.dataset import Points
from models.policy.encoding import Encoding
from models.policy.language import Language
from models.policy.policy import DOUBT, Policy, Rule
from models.policy.short.scoring import Scoring, Standing
from models.policy.short.search import by_size

_NO_RULES = "no rule is worth its cost, so every decision is the default"


# More cells only add candidates, so if a proof is out of reach for these, it is for all.
_CELLS_TO_LOOK_AHEAD = 200
# With fewer literals there are too few bodies, under any but the tiniest work limit.
_LITERALS_TO_LOOK_AHEAD = 16


@dataclass(frozen=True)
class Learned:
    """A policy with what it came from. `trivial` says why it is, if it is.

    If the search for `short` policies found it, the result has that search's score, and not FastLAS's.
    """

    policy: Policy
    result: Result
    trivial: str | None
    encoding: Encoding
    short: bool = False

    @property
    def las(self) -> str:
        """The text of the FastLAS task that the votes make."""
        note = "% The policy came from the search for short policies, so this task's best rules are others.\n"
        return note * self.short + self.encoding.legend() + format_las(self.encoding.task())


def learn(language: Language, points: Points, backend: Backend, *, version: int = 1, abstains: bool = False) -> Learned:
    """The best rules that the back end finds. Its `TaskError` or `LearningError` passes through."""
    encoding = Encoding(language, points)
    result = backend.learn(encoding.task())
    concepts, rules = derive(language.concepts, points.columns), []
    for learned in result.rules:
        label = int(learned.head.args[0].name)
        body: list[Condition] = [encoding.conditions[str(literal)] for literal in learned.body]
        covered = points.weights[:, label] * all_hold(body, points.columns, concepts)
        support, weight = float(covered.clip(min=0).sum()), float(np.abs(covered).sum())
        rules.append(Rule(language.labels[label], tuple(body), round(support / (weight + DOUBT), 6), round(support, 6)))
    policy = _marked(_policy(encoding, points, rules, abstains), version, result)
    return Learned(policy, result, _trivial(encoding, policy), encoding)


def learn_short(
    language: Language, points: Points, most: int, work_limit: int | None, *, version: int = 1, abstains: bool = False
) -> Learned:
    """The best policy found of at most `most` rules. Raises `LearningError` if the final bias allows none of them."""
    encoding = Encoding(language, points)
    scoring = Scoring(encoding, points, abstains, Budget(work_limit))
    (best,) = deque(islice(by_size(scoring), most + 1), maxlen=1)
    if best.score == math.inf:
        raise LearningError(f"No policy within max_rules, which is {most}, was found that the final bias allows.")
    heads, literals = scoring.costs.heads, scoring.costs.literals
    rules = tuple(terms.Rule(heads[rule.label], tuple(literals[i] for i in rule.body)) for rule in best.rules)
    score, bound = int(best.score), scoring.lower_bound(most)
    result = Result(rules, score, score == bound, bound, scoring.budget.used)
    policy = _marked(_short_policy(encoding, points, best, abstains), version, result)
    return Learned(policy, result, None if policy.rules else _NO_RULES, encoding, short=True)


def is_out_of_reach(language: Language, points: Points, work_limit: int) -> bool:
    """Whether the embedded learner plainly cannot prove any rules optimal within the limit."""
    encoding = Encoding(language, points)
    wide = len(encoding.offered) >= _LITERALS_TO_LOOK_AHEAD
    return wide and out_of_reach(encoding.task(_CELLS_TO_LOOK_AHEAD), work_limit)


def short_policies(
    language: Language, points: Points, work_limit: int | None, abstains: bool
) -> Iterator[Policy | None]:
    """What `learn_short` gives for 0, 1, 2, … rules, None where it fails, until more would change nothing."""
    encoding = Encoding(language, points)
    for best in by_size(Scoring(encoding, points, abstains, Budget(work_limit))):
        yield _short_policy(encoding, points, best, abstains) if best.score < math.inf else None


def _short_policy(encoding: Encoding, points: Points, best: Standing, abstains: bool) -> Policy:
    labels, conditions = encoding.language.labels, [encoding.conditions[text] for text in encoding.offered]
    rules = [
        Rule(labels[rule.label], tuple(conditions[i] for i in rule.body), rule.precision, rule.support)
        for rule in best.rules
    ]
    return _policy(encoding, points, rules, abstains)


def _policy(encoding: Encoding, points: Points, rules: Iterable[Rule], abstains: bool) -> Policy:
    """Conditions are put in the order of the features, and rules in that of the labels."""
    language, order = encoding.language, {condition: n for n, condition in enumerate(encoding.conditions.values())}
    tidy = [replace(rule, conditions=tuple(sorted(rule.conditions, key=order.__getitem__))) for rule in rules]
    tidy.sort(key=lambda rule: (language.labels.index(rule.label), -rule.support, [order[c] for c in rule.conditions]))
    default, labels = language.labels[points.commonest], language.labels
    return Policy(
        language.decides, labels, language.features, tuple(tidy), default, language.concepts, abstains, optimal=False
    )


def _marked(policy: Policy, version: int, result: Result) -> Policy:
    return replace(policy, version=version, optimal=result.optimal, gap=None if result.optimal else result.gap)


def _trivial(encoding: Encoding, policy: Policy) -> str | None:
    if not policy.rules:
        return _NO_RULES
    if not encoding.is_signed and len({rule.label for rule in policy.rules}) > 1:
        return "no weight is negative, so the best rules give every label, always"
    return None
