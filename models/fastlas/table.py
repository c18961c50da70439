"""For one head, where each possible body literal is true. From here on, learning needs no logic.

A *row* is a target with one value for every variable. The j-th row of target t is bit `j * size + t`. A rule
derives a target if all its options are true in one of the target's rows. Policies have one row a target.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from functools import reduce
from itertools import product
from math import prod
from operator import and_
from typing import NamedTuple

from . import syntax
from .bits import mask_of, members, union
from .budget import Budget
from .errors import TaskError
from .firing import holds
from .language import Condition, Head, Language, Types
from .problem import Problem, bind
from .terms import Literal, Rule, Term, is_comparison, number, substitute, variables
from .worlds import World

MOST_ROWS = 500_000
_NOTHING = Term("#inf")

Row = tuple[int, World, dict[Term, Term]]


class Option(NamedTuple):
    """What a body may gain in one step: a literal, or a bound together with the atom that binds its variable.

    Options of one `family` come from one mode, and differ only in their constants.
    """

    literals: tuple[Literal, ...]
    types: Types
    rows: int
    family: tuple[object, ...]


class Table:
    """`clashes[i]` is the mask of the options that cannot stand in one body with option i."""

    def __init__(self, head: Head, problem: Problem, language: Language, facts: World, budget: Budget) -> None:
        self.head, self.size = head, len(problem.targets)
        self._language, self._facts = language, facts
        own = dict(head.types)
        conditions = [c for c in language.conditions if all(own.get(v, kind) == kind for v, kind in c.types)]
        # Only rules that derive an inclusion are considered, so a head that fits none needs no rows.
        wanted = problem.targets[: problem.included.bit_length()]
        fits = not head.types or any(bind(head, target, facts) for target in wanted)
        rows = list(self._rows(problem, conditions)) if fits else []
        self.rows = mask_of(bit for bit, _, _ in rows)
        self.depth = -(-self.rows.bit_length() // max(1, self.size))
        included = self.spread(problem.included)
        truth = self._truth(rows, conditions)
        self.options: list[Option] = []
        binders = defaultdict(list)
        for condition in conditions:
            if (where := truth(condition)) & included:
                family = (condition.mode, condition.types, condition.numbers)
                self.options.append(Option((condition.literal,), condition.types, where, family))
                for variable in condition.numbers:
                    binders[variable].append(self.options[-1])
        for variable, options in binders.items():
            self.options += self._bounds(variable, options, rows, included)
        self.clashes = self._clashes()
        lookups = sum(bool(c.types or c.numbers) for c in conditions)
        budget.spend(len(rows) * (8 + lookups // 2) + 5 * len(conditions) + 10 * len(self.options))

    def spread(self, targets: int) -> int:
        """The rows of some targets."""
        return union(targets << j * self.size for j in range(self.depth)) & self.rows

    def derived(self, rows: int) -> int:
        """The targets of some rows."""
        depth = self.depth
        while depth > 1:
            depth = -(-depth // 2)
            rows = rows >> depth * self.size | rows & (1 << depth * self.size) - 1
        return rows

    def literals(self, body: Sequence[int]) -> tuple[Literal, ...]:
        return tuple(dict.fromkeys(literal for i in sorted(body) for literal in self.options[i].literals))

    def rule(self, body: Sequence[int]) -> Rule:
        types = dict(self.head.types).items() | {pair for i in body for pair in self.options[i].types}
        atoms = tuple(Term(kind, (variable,)) for variable, kind in sorted(types))
        return Rule(self.head.atom, self.literals(body), atoms)

    def _rows(self, problem: Problem, conditions: list[Condition]) -> Iterator[Row]:
        free = sorted({v for c in conditions for v, _ in c.types} - dict(self.head.types).keys())
        kinds = {kind for condition in conditions for _, kind in condition.types}
        numbers = sorted(self._language.number_types)
        atom, count = str(self.head.atom), 0
        constant = self._domains(self._facts, kinds) if free or numbers else {}
        for i, target in enumerate(problem.targets):
            values = bind(self.head, target, self._facts) if self.head.types else {}
            if values is None or (not self.head.types and target[1] != atom):
                continue
            if not free and not numbers:
                yield i, target[0], values
                continue
            found = self._domains(target[0], kinds)
            keys = [None] * len(free) + numbers
            domains = [sorted(found.get(key, set()) | constant.get(key, set())) or [_NOTHING] for key in keys]
            count += prod(map(len, domains))
            if max(count, prod(map(len, domains)) * self.size // 100) > MOST_ROWS:
                raise TaskError(
                    f"The variables of rules for {atom} can be bound in too many ways (the limit is "
                    f"{MOST_ROWS:,} over all examples). Lower #maxv, or make the types smaller."
                )
            for j, choice in enumerate(product(*domains)):
                yield j * self.size + i, target[0], values | dict(zip(free + numbers, choice, strict=True))

    def _domains(self, atoms: World, kinds: set[str]) -> dict[Term | None, set[Term]]:
        """The values that these atoms offer each `num_var` variable and, under None, the `var` variables."""
        found: dict[Term | None, set[Term]] = defaultdict(set)
        for atom in atoms:
            for variable, value in self._language.readings.get(atom, ()):
                found[variable].add(value)
            if kinds and syntax.predicate(atom) in kinds and len(args := syntax.term(atom).args) == 1:
                found[None].add(args[0])
        return found

    def _truth(self, rows: list[Row], conditions: list[Condition]) -> Callable[[Condition], int]:
        holding: dict[str, list[int]] = defaultdict(list)
        if not all(condition.types or condition.numbers for condition in conditions):
            for bit, world, _ in rows:
                for atom in world:
                    holding[atom].append(bit)
        # Rows that agree on the world and on a literal's variables agree on the literal.
        groups: dict[tuple[Term, ...], dict[tuple[Term, ...], dict[World, list[int]]]] = {}
        typed: dict[tuple[tuple[Term, ...], Types], int] = {}

        def where_true(literal: Literal, names: tuple[Term, ...]) -> int:
            bits = []
            for choice, worlds in groups[names].items():
                values = dict(zip(names, choice, strict=True))
                if is_comparison(literal.atom):
                    bits += [bit for group in worlds.values() for bit in group] * holds(literal, values)
                    continue
                atom = str(substitute(literal.atom, values))
                for world, group in worlds.items():
                    if (atom in world or atom in self._facts) != literal.negated:
                        bits += group
            return mask_of(bits)

        def truth(condition: Condition) -> int:
            atom, negated = condition.literal
            names = tuple(sorted(variables(atom)))
            if not names and not is_comparison(atom):
                where = self.rows if str(atom) in self._facts else mask_of(holding.get(str(atom), ()))
                return self.rows & ~where if negated else where
            if names not in groups:
                groups[names] = defaultdict(lambda: defaultdict(list))
                for bit, world, values in rows:
                    groups[names][tuple(values[name] for name in names)][world].append(bit)
            if (names, condition.types) not in typed:
                masks = (where_true(Literal(Term(kind, (name,))), names) for name, kind in condition.types)
                typed[names, condition.types] = reduce(and_, masks, self.rows)
            return typed[names, condition.types] & where_true(condition.literal, names)

        return truth

    def _bounds(self, variable: Term, binders: list[Option], rows: list[Row], included: int) -> Iterator[Option]:
        by_value = defaultdict(list)
        for bit, _, values in rows:
            by_value[values[variable]].append(bit)
        masks = {value: mask_of(bits) for value, bits in by_value.items()}
        limits = self._language.bounds(variable, (value for value, mask in masks.items() if mask & included))
        by_number: dict[Decimal, int] = defaultdict(int)
        for value, mask in masks.items():
            if (amount := number(value)) is not None:
                by_number[amount] |= mask
        for comparison in (">=", "<="):
            within, so_far = {}, 0
            for amount in sorted(by_number, reverse=comparison == ">="):
                within[amount] = so_far = so_far | by_number[amount]
            for binder, limit in product(binders, limits):
                amount = number(limit)
                assert amount is not None
                if (where := binder.rows & within[amount]) & included:
                    literals = (*binder.literals, Literal(Term(comparison, (variable, limit))))
                    yield Option(literals, binder.types, where, (binder.literals, variable, comparison))

    def _clashes(self) -> list[int]:
        """A variable has one type, and a rule bounds one variable, at most once from each side."""
        typed: dict[tuple[Term, str], int] = defaultdict(int)
        bounding: dict[tuple[Term, str], int] = defaultdict(int)
        for i, option in enumerate(self.options):
            for pair in option.types:
                typed[pair] |= 1 << i
            if len(option.literals) > 1:
                bound = option.literals[1].atom
                bounding[bound.args[0], bound.name] |= 1 << i
        clashes = [0] * len(self.options)
        for (variable, kind), mask in typed.items():
            others = union(other for key, other in typed.items() if key[0] == variable and key[1] != kind)
            for i in members(mask):
                clashes[i] |= others
        for (variable, side), mask in bounding.items():
            others = union(other for key, other in bounding.items() if key[0] != variable or key[1] == side)
            for i in members(mask):
                clashes[i] |= others & ~(1 << i)
        return clashes
