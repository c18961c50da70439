"""Terms, literals and learned rules. `str` gives each in FastLAS's syntax."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

COMPARISONS = ("=", "!=", "<", "<=", ">", ">=")
_ARITHMETIC = ("+", "-", "*", "/", "\\", "**", "..", "|")
_NUMBER = re.compile(r'-?[0-9]+|"(-?[0-9]+\.[0-9]+)"')


class Term(NamedTuple):
    """An atom or a term: `label(3)` is `Term("label", (Term("3"),))`.

    `name` is an identifier, a variable, an integer, a string with its quotes, an operator, or empty for a
    tuple. A decimal is a string, as it is in FastLAS.
    """

    name: str
    args: tuple["Term", ...] = ()

    def __str__(self) -> str:
        name, args = self
        if not args:
            return name
        if name in COMPARISONS:
            return f"{args[0]} {name} {args[1]}"
        if name == "|":
            return f"|{args[0]}|"
        if name in _ARITHMETIC:
            parts = [f"({arg})" if arg.name in _ARITHMETIC or arg.name[:1] == "-" else str(arg) for arg in args]
            return name.join(parts) if len(parts) == 2 else name + parts[0]
        return f"{name}({','.join(map(str, args))})"


class Literal(NamedTuple):
    """An atom or a comparison, possibly under `not`."""

    atom: Term
    negated: bool = False

    def __str__(self) -> str:
        text = str(self.atom)
        # FastLAS prints a decimal bound without its quotes; a negative one could not then be read.
        if is_bound(self.atom) and '"-' not in text:
            text = text.replace('"', "")
        return f"not {text}" if self.negated else text


@dataclass(frozen=True)
class Rule:
    """A learned rule. `types` are the type atoms of its `var` variables, which cost nothing. `str` gives FastLAS's
    syntax.
    """

    head: Term
    body: tuple[Literal, ...] = ()
    types: tuple[Term, ...] = ()

    def __str__(self) -> str:
        conditions = ", ".join(map(str, (*self.body, *self.types)))
        return f"{self.head} :- {conditions}." if conditions else f"{self.head}."


def walk(term: Term) -> Iterator[Term]:
    """The term and every term inside it, left to right."""
    yield term
    for arg in term.args:
        yield from walk(arg)


def is_variable(term: Term) -> bool:
    return term.name[:1].isupper() or term.name == "_"


def variables(term: Term) -> list[Term]:
    return list(dict.fromkeys(filter(is_variable, walk(term))))


def has_arithmetic(term: Term) -> bool:
    return any(part.name in _ARITHMETIC for part in walk(term))


def is_comparison(atom: Term) -> bool:
    return atom.name in COMPARISONS


def is_bound(atom: Term) -> bool:
    """Whether the atom bounds a `num_var` variable, as `V_0_speed >= 4` does."""
    return atom.name in (">=", "<=") and atom.args[0].name.startswith("V_") and number(atom.args[1]) is not None


def number(term: Term) -> Decimal | None:
    """The value of an integer or a decimal."""
    found = _NUMBER.fullmatch(term.name)
    return Decimal(found[1] or found[0]) if found else None


def substitute(term: Term, values: Mapping[Term, Term]) -> Term:
    if not term.args:
        return values.get(term, term)
    return Term(term.name, tuple(substitute(arg, values) for arg in term.args))


def match(pattern: Term, ground: Term, values: dict[Term, Term]) -> bool:
    """Whether `ground` is an instance of `pattern`; extends `values` with the variables' values."""
    if is_variable(pattern):
        return values.setdefault(pattern, ground) == ground
    return (
        pattern.name == ground.name
        and len(pattern.args) == len(ground.args)
        and all(match(inner, value, values) for inner, value in zip(pattern.args, ground.args, strict=True))
    )
