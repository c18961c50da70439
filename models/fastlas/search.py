"""The bitset search: every rule worth having, for a monotone bias and one row a target.

Bodies are visited by length, so that a search cut short has all the short ones. A body is dropped, with all
that contain it, when a hypothesis that used it could be made at least as good without it:

- its cost is no less than the weight that it can gain, or than a total already reached;
- one of its options keeps out no more loss than that option costs;
- one of its options could give way to a stricter one, at no more cost, and nothing gained would be lost.
"""

from collections import defaultdict
from typing import NamedTuple

from .budget import Budget
from .monotone import FORBIDDEN
from .pricing import Pricing
from .problem import Candidate, Problem

# What the later stages spend on each candidate. They have as many steps as the search.
_LATER_STEPS = 20
LEAST_STEPS_A_BODY = 8  # for one that is kept


class _Node(NamedTuple):
    body: tuple[int, ...]
    key: int
    good: int
    bad: int
    state: int
    cost: int


def search(pricing: Pricing, problem: Problem, ceiling: int, budget: Budget) -> tuple[list[Candidate], list[Candidate]]:
    """The candidates that could be in a hypothesis with a total below `ceiling`, and the frontier.

    The frontier is empty if the search was complete. If not, each rule that was missed gains no more than, and
    costs no less than, one on the frontier.
    """
    table, program = pricing.table, pricing.program
    assert program is not None
    own_cost, effects, clashes = pricing.own_cost, pricing.effects, table.clashes
    gain_of, loss_of, cost_of = problem.gain.total, problem.loss.total, program.cost
    lost = lost_if_stricter(pricing, problem)
    least = min(own_cost, default=0)
    found: list[Candidate] = []
    losses: dict[int, int] = {}

    def visit(parent: _Node, option: int, good: int, bad: int, siblings: list[_Node]) -> int:
        """Weigh the parent's body with one more option. Returns the steps that it took."""
        body, key = (*parent.body, option), parent.key | 1 << option
        allowed = losses[parent.key]
        for i in body:
            without = losses.get(key ^ 1 << i)
            if without is None or not good & lost[i]:
                return 1
            if without - own_cost[i] < allowed:
                allowed = without - own_cost[i]
        gain = gain_of(good)
        if gain <= parent.cost + own_cost[option]:
            return 2
        loss = loss_of(bad)
        if loss >= allowed:
            return 4
        state = program.extend(parent.state, effects[option])
        keep(_Node(body, key, good, bad, state, max(0, cost_of(state))), gain, loss, siblings)
        return LEAST_STEPS_A_BODY * (1 if program.is_linear else 2)

    def keep(node: _Node, gain: int, loss: int, siblings: list[_Node]) -> None:
        cost = node.cost
        if node.state & FORBIDDEN or cost >= gain or cost >= ceiling:
            return
        if cost + (problem.sure_loss.total(node.bad) if problem.compound else loss) < ceiling:
            held = pricing.intermediates(node.state)
            found.append(Candidate(cost, node.good | node.bad, held, pricing.index, node.body))
        if loss > least and cost + least < min(gain, ceiling):
            losses[node.key] = loss
            siblings.append(node)

    rows = table.rows
    root = _Node((), 0, rows & problem.gain.mask, rows & problem.loss.mask, program.base, max(0, program.fixed))
    roots: list[_Node] = []
    keep(root, gain_of(root.good), loss_of(root.bad), roots)
    first: list[_Node] = []
    for i, option in enumerate(table.options if roots else ()):
        budget.spend(problem.steps * visit(root, i, root.good & option.rows, root.bad & option.rows, first))
    level = [first]
    room = budget.limit / (_LATER_STEPS * problem.steps)
    while level:
        deeper = []
        for siblings in level:
            for at, parent in enumerate(siblings):
                if not budget.left or len(found) > room:
                    sure = problem.sure_gain.mask
                    nodes = (node for group in level for node in group)
                    return found, [Candidate(n.cost + least, n.good & sure, 0, pricing.index, n.body) for n in nodes]
                children: list[_Node] = []
                clash, steps = clashes[parent.body[-1]], 2 + (len(siblings) - at) // 4
                for other in siblings[at + 1 :]:
                    if (good := parent.good & other.good) and not clash >> other.body[-1] & 1:
                        steps += visit(parent, other.body[-1], good, parent.bad & other.bad, children)
                budget.spend(problem.steps * steps)
                if len(children) > 1:
                    deeper.append(children)
        level = deeper
    return found, []


def lost_if_stricter(pricing: Pricing, problem: Problem) -> list[int]:
    """For each option, the gains that the next stricter one of its family would lose; all, if there is none."""
    options, program = pricing.table.options, pricing.program
    lost = [problem.gain.mask] * len(options)
    if program is None or not program.is_linear:
        return lost
    held = sum(1 << atom for atom in program.intermediates) if pricing.final else 0
    families = defaultdict(list)
    for i, option in enumerate(options):
        # Options may stand in for each other only if they differ in nothing but a cost of their own.
        effect = pricing.effects[i]
        families[option.family, effect & (held | FORBIDDEN | pricing.shared & program.prices.mask)].append(i)
    for family in families.values():
        family.sort(key=lambda i: -options[i].rows.bit_count())
        for at, i in enumerate(family):
            rows = options[i].rows
            for j in family[at + 1 :]:
                inner = options[j].rows
                if inner & rows == inner != rows and pricing.own_cost[j] <= pricing.own_cost[i]:
                    lost[i] = problem.gain.mask & ~inner
                    break
    return lost
