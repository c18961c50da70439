"""What rules and policies cost, under the same `#bias` and `#final_bias` as FastLAS's."""

import math
from collections.abc import Iterable

import numpy as np

from models.arrays import Floats
from models.fastlas import syntax
from models.fastlas.bias import Bias, FinalBias
from models.fastlas.bits import union
from models.fastlas.budget import Budget
from models.fastlas.monotone import FORBIDDEN
from models.fastlas.terms import Term
from models.policy.encoding import Encoding

Body = tuple[int, ...]  # indexes of the encoding's `offered` literals, in rising order

_STEPS_A_PROGRAM = 1_000_000  # for a bias to score one rule, or a final bias one policy


class Costs:
    """A rule's price is its cost, infinite if it is forbidden, and the mask of what it shows to the final bias."""

    def __init__(self, encoding: Encoding, budget: Budget) -> None:
        language, self._budget = encoding.language, budget
        self.literals = [syntax.parse(text, syntax.Parser.literal) for text in encoding.offered]
        self.heads = [Term("label", (Term(str(label)),)) for label in range(len(language.labels))]
        self.longest = language.max_conditions or len(self.literals)
        # If so, `estimates` are exact.
        self.is_plain = not (language.bias or language.final_bias or any(language.prices.values()))
        self._prices: dict[tuple[int, Body], tuple[float, int]] = {}
        # The least that a rule costs, and that the final bias charges.
        self.least, self.floor = (0 if language.bias else 1), 0
        if not self.is_plain:
            bias, final_bias = language.scoring()
            self._bias = Bias(bias, intermediates=True)
            self._programs = [self._bias.monotone(head, self.literals) for head in self.heads]
            atoms = {atom for head in self.heads for atom in self._bias.possible_intermediates(head, self.literals)}
            self._final = FinalBias(final_bias, atoms)
            self.floor = self._final.floor

    def price(self, label: int, body: Body) -> tuple[float, int]:
        """Of one rule."""
        if self.is_plain:
            return 1 + len(body), 0
        if (label, body) not in self._prices:
            self._prices[label, body] = self._work_out(label, body)
        return self._prices[label, body]

    def final(self, held: Iterable[int]) -> float:
        """What the final bias charges for rules that show it these."""
        cost = 0 if self.is_plain else self._final.cost(union(held), Budget(_STEPS_A_PROGRAM))
        return math.inf if cost is None else cost

    def estimates(self, label: int, held: int) -> Floats:
        """About what each literal adds to the cost of a rule, in a policy that already shows `held`."""
        if self.is_plain or self._programs[label] is None:
            return np.ones(len(self.literals))
        self._budget.spend(2 * len(self.literals))
        cost, own = self.price(label, ())
        if math.isinf(cost):
            return np.full(len(self.literals), math.inf)
        prices = [self.price(label, (literal,)) for literal in range(len(self.literals))]
        added = np.array([more - cost for more, _ in prices], dtype=float)
        if math.isfinite(before := self.final([held, own])):
            added += [self.final([held, shown]) - before for _, shown in prices]
        return added

    def _work_out(self, label: int, body: Body) -> tuple[float, int]:
        if program := self._programs[label]:
            self._budget.spend(20)
            state = program.extend(program.base, union(program.implied(program.inputs[i]) for i in body))
            shown = (text for atom, text in program.intermediates.items() if state >> atom & 1)
            return math.inf if state & FORBIDDEN else max(0, program.cost(state)), self._final.mask(shown)
        steps = Budget(_STEPS_A_PROGRAM, self._budget)
        price = self._bias.price(self.heads[label], [self.literals[i] for i in body], steps)
        return (math.inf, 0) if price is None else (price.cost, self._final.mask(price.intermediates))
