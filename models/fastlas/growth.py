"""The rules of a first, greedy cover, each grown around one target."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

from .bits import HARD, members
from .budget import Budget
from .pricing import Pricing
from .problem import Candidate, Problem
from .table import Option, Table

_LEAST_STEPS = 2_000_000  # for one head's greedy cover
_LONG_FAMILY = 100

_Rank = tuple[float, int, int, int]  # an option's merit, its gain, its index negated, and the loss that it leaves


def grow(pricing: Pricing, problem: Problem, budget: Budget) -> list[Candidate]:
    """Rules for a greedy cover. So that there is always an answer, it may overrun the budget a little, and for
    hard examples as far as it must.

    From the heaviest target not yet derived, a body grows by the option that best trades gain for loss. Every
    stage of its growth is kept, and the one that pays least for its gain marks targets as derived.
    """
    table = pricing.table
    found: dict[tuple[int, ...], Candidate | None] = {}
    enough = budget.used + max(budget.left, _LEAST_STEPS)
    left = problem.gain.mask & table.derived(table.rows)
    unaffordable = len(table.options) * problem.steps * left.bit_count() > 4 * (enough - budget.used)
    growth = _Growth(table, problem, budget, sparse=unaffordable)
    for target in sorted(members(left), key=lambda target: -problem.gain.each[target]):
        if not left >> target & 1:
            continue
        if budget.used > enough and problem.gain.each[target] < HARD:
            break
        stages = []
        for body in growth.bodies(target, left):
            if body not in found:
                found[body] = pricing.candidate(body, budget)
            if (stage := found[body]) and not stage.derives & problem.sure_loss.hard:
                gain = problem.gain.total(stage.derives & left)
                stages.append(((stage.cost + problem.loss.total(stage.derives)) / gain, stage.derives))
        price, derives = min(stages, default=(1, 0))
        left &= ~(derives if price < 1 else 1 << target)
    return [rule for rule in found.values() if rule and not rule.derives & problem.sure_loss.hard]


class _Growth:
    """Grows bodies for one head. Many start alike, so their losses are kept.

    If `sparse`, each step weighs only some of a long family's options, such as the thousands of bounds on a number.
    """

    def __init__(self, table: Table, problem: Problem, budget: Budget, sparse: bool) -> None:
        self._table, self._problem, self._budget = table, problem, budget
        self._losses: dict[tuple[int, ...], dict[int, int]] = defaultdict(dict)
        self._chains = _chains(table) if sparse else []
        chained = {i for chain in self._chains for i in chain}
        self._loose = [i for i in range(len(table.options)) if i not in chained]

    def bodies(self, target: int, left: int) -> list[tuple[int, ...]]:
        """The stages of a body that derives the target, and much of `left`."""
        table, options = self._table, self._table.options
        rows, anchor = table.rows, table.spread(1 << target)
        open_ = [i for i in self._loose if options[i].rows & anchor]
        chains = [own for chain in self._chains if (own := _holding(chain, options, anchor))]
        loss = self._problem.loss.total(table.derived(rows))
        bodies: list[tuple[int, ...]] = [()]
        self._budget.spend(self._problem.steps * (10 + len(self._loose) // 8))
        while loss and (open_ or chains):
            rank = partial(self._ranked, bodies[-1], rows, loss, left)
            ranked = rank(open_)
            if not (choices := ranked + [entry for chain in chains for entry in _best_in(chain, rank)]):
                break
            _, _, best, loss = max(choices)
            rows &= options[-best].rows
            bodies.append(tuple(sorted((*bodies[-1], -best))))
            clash = table.clashes[-best]
            open_ = [-i for _, _, i, _ in ranked if i != best and not clash >> -i & 1]
            open_ = [i for i in open_ if options[i].rows & rows & anchor]
            chains = [own for own in chains if not clash >> own[-1] & 1 and not clash >> own[0] & 1]
            chains = [own for chain in chains if (own := _holding(chain, options, rows & anchor))]
        return bodies

    def _ranked(self, body: tuple[int, ...], rows: int, loss: int, left: int, choices: Sequence[int]) -> list[_Rank]:
        """Those of the options that lessen the body's loss."""
        table, gain_of, loss_of = self._table, self._problem.gain.total, self._problem.loss.total
        losses, ranked = self._losses[body], []
        for i in choices:
            derives = rows & table.options[i].rows
            if table.depth > 1:
                derives = table.derived(derives)
            if i not in losses:
                losses[i] = loss_of(derives)
            if (after := losses[i]) < loss:
                gain = gain_of(derives & left)
                ranked.append((gain * (loss - after) / (gain + after), gain, -i, after))
        self._budget.spend(self._problem.steps * 3 * len(choices) * (1 + table.depth // 4))
        return ranked


def _chains(table: Table) -> list[list[int]]:
    """The long families of bounds, each from its strictest to its loosest."""
    families = defaultdict(list)
    for i, option in enumerate(table.options):
        if len(option.literals) > 1:
            families[option.family].append(i)
    long = (family for family in families.values() if len(family) > _LONG_FAMILY)
    return [sorted(family, key=lambda i: table.options[i].rows.bit_count()) for family in long]


def _holding(chain: list[int], options: Sequence[Option], rows: int) -> list[int]:
    return chain[bisect_left(chain, True, key=lambda i: bool(options[i].rows & rows)) :]


def _best_in(chain: list[int], rank: Callable[[Sequence[int]], list[_Rank]]) -> list[_Rank]:
    """A good bound: the best at distances that double from the strictest, then moved by strides that halve."""
    places = [(1 << n) - 1 for n in range(len(chain).bit_length())]
    ranked = {entry: at for at in places for entry in rank([chain[at]])}
    stride = (ranked[max(ranked)] + 1) // 2 if ranked else 0
    while stride:
        at = ranked[max(ranked)]
        ranked |= {e: to for to in (at - stride, at + stride) if 0 <= to < len(chain) for e in rank([chain[to]])}
        stride //= 2
    return [max(ranked)] if ranked else []
