"""Mode declarations that can give no rule anything, as a misspelt name or a wrong number of arguments makes them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import TypeVar

from . import syntax
from .modes import Mode
from .task import Example
from .terms import Literal, Term, is_comparison

Place = TypeVar("Place")


def idle_modes(
    modes: Iterable[tuple[str, Literal, Place]],
    known: Mapping[str, Sequence[str]],
    examples: Sequence[Example],
    constants: Collection[str],
) -> Iterator[tuple[Place, str]]:
    """For the first mode that each unknown predicate is in, where it stands and what is wrong."""
    asked = by_predicate(atom for example in examples for atom in (*example.inclusions, *example.exclusions))
    types = {**known, **{name: [f"{name}(X)"] for name in constants}}
    told: set[str] = set()
    for directive, declaration, place in modes if examples else ():
        name, arity = declaration.atom.name, len(declaration.atom.args)
        suspects: list[tuple[str, int, Mapping[str, Sequence[str]], str]] = [
            (slot.type, 1, types, "the type {} has no values") for slot in Mode.of(declaration).slots
        ]
        if directive == "#modeh" and "inclusion" not in known:
            suspects.append((name, arity, asked, "no example includes or excludes {}"))
        # A feature that is never true is common in tasks that a program wrote, so only a near miss is told of.
        elif directive == "#modeb" and not is_comparison(declaration.atom) and _nearly_in(name, known):
            suspects.append((name, arity, known, "no context or background has {}"))
        for word, count, choices, problem in suspects:
            if word in told or any(len(atom.args) == count for atom in _heads(word, choices)):
                continue
            told.add(word)
            if word in choices:
                cause = f"{word!r} never has {count} argument{'s' * (count != 1)}"
                hint = f" The task has {next(_heads(word, choices))}."
            else:
                cause = problem.format(repr(word))
                hint = "".join(f" Did you mean '{near}'?" for near in get_close_matches(word, sorted(choices), 1))
            yield place, f"{cause}, so {directive}({declaration}) is of no use.{hint}"


def by_predicate(statements: Iterable[str]) -> dict[str, list[str]]:
    """The distinct statements that define each predicate, in order."""
    found = defaultdict(list)
    for text in dict.fromkeys(statements):
        plain = syntax.is_atom(text)
        for name in {syntax.predicate(text)} if plain else syntax.predicates(syntax.statement(text).heads):
            found[name].append(text)
    return dict(found)


def _heads(name: str, known: Mapping[str, Sequence[str]]) -> Iterator[Term]:
    """The atoms of a predicate, as the statements that define it write them."""
    for text in known.get(name, ()):
        atoms = (syntax.term(text),) if syntax.is_atom(text) else syntax.statement(text).heads
        yield from (atom for atom in atoms if atom.name == name)


def _nearly_in(name: str, names: Collection[str]) -> bool:
    return name in names or bool(get_close_matches(name, names, 1, 0.8))
