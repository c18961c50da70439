"""A task reduced to weighted cover problems that share nothing.

A *target* is an atom in a world that some example includes or excludes. A rule derives a set of targets, and
whether an example is covered depends only on the targets derived.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from . import syntax
from .bits import HARD, Weights, mask_of
from .budget import Budget
from .firing import asked, computes_examples
from .language import Head, Language
from .task import Example, Task
from .terms import Term, match
from .worlds import World, Worlds

Target = tuple[World, str]


class Demand(NamedTuple):
    """An example as its weight and the ways to cover it: targets to derive, and targets not to."""

    weight: int
    ways: Sequence[tuple[Sequence[Target], Sequence[Target]]]


class Candidate(NamedTuple):
    """A rule: its cost, the targets it derives, its intermediate atoms, and its head's and options' indexes."""

    cost: int
    derives: int
    intermediates: int
    head: int
    body: tuple[int, ...]


class Problem:
    """Some heads, and the examples that only they bear on. Sets of targets are masks over `targets`.

    Examples about one target are merged into `sure_gain` and `sure_loss`, and what must be paid either way into
    `fixed`. The others are `compound`. `gain` and `loss` count both kinds, so they bound what deriving a
    target can save and cost. `included` are all the targets that some example includes.
    """

    def __init__(self, heads: list[Head], demands: Iterable[Demand]) -> None:
        self.heads = heads
        wanted: dict[Target, int] = defaultdict(int)
        unwanted: dict[Target, int] = defaultdict(int)
        compound = []
        for weight, ways in demands:
            include, exclude = ways[0]
            if len(ways) == 1 and (weight == HARD or len(include) + len(exclude) == 1):
                for target in include:
                    wanted[target] += weight
                for target in exclude:
                    unwanted[target] += weight
            else:
                compound.append(Demand(weight, ways))
        included = dict.fromkeys([*wanted, *(t for _, ways in compound for include, _ in ways for t in include)])
        excluded = [*unwanted, *(t for _, ways in compound for _, exclude in ways for t in exclude)]
        # Included targets come first, which keeps the masks of what a rule gains short.
        self.targets = list(dict.fromkeys([*included, *excluded]))
        self.included = (1 << len(included)) - 1
        index = {target: i for i, target in enumerate(self.targets)}
        self.fixed = 0
        gain, loss = {}, {}
        for i, target in enumerate(self.targets):
            plus, minus = wanted.get(target, 0), unwanted.get(target, 0)
            self.fixed += (both := min(plus, minus))
            gain[i], loss[i] = (HARD if weight >= HARD else weight - both for weight in (plus, minus))
        self.sure_gain, self.sure_loss = Weights(gain), Weights(loss)
        self.compound: list[tuple[int, list[tuple[int, int]]]] = []
        for weight, ways in compound:
            masks = [(mask_of(index[t] for t in plus), mask_of(index[t] for t in minus)) for plus, minus in ways]
            self.compound.append((weight, masks))
            for side, weights in enumerate((gain, loss)):
                for i in {index[target] for way in ways for target in way[side]}:
                    weights[i] += weight
        self.gain, self.loss = (Weights(gain), Weights(loss)) if compound else (self.sure_gain, self.sure_loss)
        # What weighing one mask costs.
        self.steps = 1 + len(self.targets) // 2500

    def penalty(self, derived: int) -> int:
        """The weight of the examples left uncovered, apart from `fixed`."""
        total = self.sure_gain.total(~derived) + self.sure_loss.total(derived)
        for weight, ways in self.compound:
            if not any(include & derived == include and not exclude & derived for include, exclude in ways):
                total += weight
        return total


def bind(head: Head, target: Target, facts: World) -> dict[Term, Term] | None:
    """The values of the head's variables with which it is the target's atom, if there are any."""
    world, atom = target
    values, typed = _matched(head, atom)
    return values if all(atom in world or atom in facts for atom in typed) else None


@lru_cache(maxsize=10_000)
def _matched(head: Head, atom: str) -> tuple[dict[Term, Term] | None, list[str]]:
    """The values that make the head this atom, and the type atoms that must then hold."""
    values: dict[Term, Term] = {}
    if not match(head.atom, syntax.term(atom), values):
        return None, []
    return values, [f"{kind}({values[variable]})" for variable, kind in head.types]


class Reduction:
    """`fixed` is the weight of the examples that no rule can cover."""

    def __init__(self, task: Task, budget: Budget) -> None:
        grounder = Worlds(task.background)
        self.facts = grounder.facts
        worlds = grounder.of(example.context for example in task.examples)
        self.language = Language(task, (world for found in worlds.values() for world in found), self.facts)
        demands = list(self._demands(task, worlds))
        included = {atom for _, ways in demands for include, _ in ways for _, atom in include}
        # Only a bias can tell `p(V1)` from `p(V0)`.
        heads = self.language.heads(included, every_naming=any("v_a_r" in text for text in task.bias))
        self._heads = heads
        self._fitting: dict[str, list[int]] = {}
        self._typed = any(head.types for head in heads)
        self._binding: dict[Target, list[int]] = {}
        self._group = list(range(len(heads)))
        self.fixed = 0
        kept = [found for demand in demands if (found := self._simplify(demand))]
        # A final bias ties all rules together, and counts even if there are none.
        if task.final_bias:
            self.problems = [Problem(heads, (demand for _, demand in kept))]
        else:
            grouped = defaultdict(list)
            for head, demand in kept:
                grouped[self._group[head]].append(demand)
            self.problems = [
                Problem([head for head, of in zip(heads, self._group, strict=True) if of == group], grouped[group])
                for group in sorted(grouped)
            ]
        budget.spend(grounder.steps + 15 * len(task.examples) + 20 * len(self.language.conditions))

    def _demands(self, task: Task, worlds: dict[tuple[str, ...], list[World]]) -> Iterator[Demand]:
        """Examples that ask the same of one context become one, with the sum of their weights."""
        computed = computes_examples(task)
        alike: dict[object, tuple[Example, int]] = {}
        for example in task.examples:
            key = example.context, example.inclusions, example.exclusions, example.weight is None
            alike[key] = example, (example.weight or 0) + (alike[key][1] if key in alike else 0)
        for example, weight in alike.values():
            ways = []
            for world in worlds[example.context]:
                if sets := asked(example, world, self.facts, computed=computed):
                    ways.append(([(world, atom) for atom in sets[0]], [(world, atom) for atom in sets[1]]))
            yield Demand(weight or HARD, ways)

    def _deriving(self, target: Target) -> list[int]:
        """The indexes of the heads that can derive a target."""
        atom, heads = target[1], self._heads
        if atom not in self._fitting:
            self._fitting[atom] = [i for i, head in enumerate(heads) if match(head.atom, syntax.term(atom), {})]
        if not self._typed:
            return self._fitting[atom]
        if target not in self._binding:
            fitting = self._fitting[atom]
            self._binding[target] = [i for i in fitting if not heads[i].types or bind(heads[i], target, self.facts)]
        return self._binding[target]

    def _simplify(self, demand: Demand) -> tuple[int, Demand] | None:
        """Drop the targets that no head derives, and tie together the heads of the rest; returns one."""
        first = [*demand.ways[0][0], *demand.ways[0][1]] if len(demand.ways) == 1 else []
        if len(first) == 1 and len(heads := self._deriving(first[0])) == 1:  # as in every policy
            return heads[0], demand
        ways = [
            (include, [target for target in exclude if self._deriving(target)])
            for include, exclude in demand.ways
            if all(map(self._deriving, include))
        ]
        if not ways:
            self.fixed += demand.weight
        if not ways or ([], []) in ways:
            return None
        heads = [head for way in ways for targets in way for target in targets for head in self._deriving(target)]
        if len(groups := {self._group[head] for head in heads}) > 1:
            self._group = [min(groups) if group in groups else group for group in self._group]
        return heads[0], Demand(demand.weight, ways)
