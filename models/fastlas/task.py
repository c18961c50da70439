"""What both back ends take and give: a task with its examples, and a result."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from operator import index
from typing import Protocol

from . import syntax
from .errors import TaskError
from .modes import Mode, atoms_read, check_mode, check_observational
from .syntax import LARGEST_INTEGER, Parser
from .terms import Literal, Rule, Term

Program = str | Iterable[str | Term]

_BIAS_TOKEN = re.compile(r'"(?:[^"\\\n]|\\["\\n])*+"|%\*.*?\*%|%[^\n]*|#\w*|:~|[@"]|\s+', re.DOTALL)
_BIAS_DIRECTIVES = ("#count", "#sum", "#min", "#max", "#inf", "#sup", "#true", "#false", "#const")


@dataclass(frozen=True, init=False)
class Example:
    """A `#pos` example: covered if some answer set has every inclusion and no exclusion.

    Inclusions and exclusions are ground atoms, such as `["label(allow)"]`. The context is a program, as text
    (`"speed(3). fog."`) or, much faster, statement by statement (`["speed(3)", "fog"]`). An uncovered example
    costs its `weight`, a whole number from 1; with None it is hard, and must be covered.
    """

    inclusions: tuple[str, ...]
    exclusions: tuple[str, ...]
    context: tuple[str, ...]
    weight: int | None
    id: str | None

    def __init__(
        self,
        inclusions: Iterable[str | Term] = (),
        exclusions: Iterable[str | Term] = (),
        context: Program = (),
        weight: int | None = None,
        id: str | None = None,
    ) -> None:
        if weight is not None and not (hasattr(weight, "__index__") and 1 <= weight <= LARGEST_INTEGER):
            raise TaskError(f"A weight is a whole number from 1 to {LARGEST_INTEGER}, not {weight!r}.")
        vars(self).update(
            inclusions=_atoms(inclusions),
            exclusions=_atoms(exclusions),
            context=syntax.program(context),
            weight=None if weight is None else index(weight),
            id=id if id is None or syntax.PLAIN_FACT.fullmatch(id) else _atoms(id)[0],
        )


@dataclass(frozen=True, init=False)
class Task:
    """A learning task for FastLAS's `--opl` mode. Invalid parts raise `TaskError`.

    `modeh` and `modeb` hold what stands inside the directives of those names: `"label(const(class))"`,
    `"not fog"`. `background` is a program, like an example's context. `bias` and `final_bias` are clingo
    programs, as one text or several; without a bias every rule is free. `force_safety` and `num_var_count`
    are FastLAS's flags of those names, and so are not part of a `.las` file.
    """

    modeh: tuple[Literal, ...]
    modeb: tuple[Literal, ...]
    examples: tuple[Example, ...]
    background: tuple[str, ...]
    bias: tuple[str, ...]
    final_bias: tuple[str, ...]
    maxv: int
    force_safety: bool
    num_var_count: int

    def __init__(
        self,
        modeh: Iterable[str | Literal] = (),
        modeb: Iterable[str | Literal] = (),
        examples: Iterable[Example] = (),
        background: Program = (),
        bias: Iterable[str] = (),
        final_bias: Iterable[str] = (),
        maxv: int = 3,
        force_safety: bool = False,
        num_var_count: int = 1,
    ) -> None:
        if maxv < 0 or num_var_count < 1:
            raise TaskError("maxv must be at least 0, and num_var_count at least 1.")
        vars(self).update(
            modeh=_modes(modeh, head=True),
            modeb=_modes(modeb, head=False),
            examples=tuple(examples),
            background=syntax.program(background),
            bias=_biases(bias),
            final_bias=_biases(final_bias),
            maxv=maxv,
            force_safety=force_safety,
            num_var_count=num_var_count,
        )
        self._check()

    def _check(self) -> None:
        heads = [Mode.of(declaration) for declaration in self.modeh]
        for declarations, head in ((self.modeh, True), (self.modeb, False)):
            for declaration in declarations:
                check_observational(heads, atoms_read(Mode.of(declaration), head=head), str(declaration))
        statements = set(self.background).union(*{example.context for example in self.examples})
        for text in sorted(text for text in statements if not syntax.is_atom(text)):
            check_statement(heads, text)
        ids = set()
        for example in self.examples:
            if example.id is not None and example.id in ids:
                raise TaskError(f"Two examples have the id {example.id}.")
            ids.add(example.id)


@dataclass(frozen=True)
class Result:
    """The best rules found, and their score: rule costs + final bias + weights of uncovered examples.

    No hypothesis scores below `lower_bound`, which equals `score` when `optimal`. `steps` counts the work
    done, and is the same in every run.
    """

    rules: tuple[Rule, ...]
    score: int
    optimal: bool
    lower_bound: int
    steps: int

    @property
    def gap(self) -> float:
        """The most by which the optimum can be below the score, as a share of the score. It is rounded up."""
        return -(-10_000 * (self.score - self.lower_bound) // max(1, abs(self.score))) / 10_000


class Backend(Protocol):
    """A way to solve tasks."""

    def learn(self, task: Task) -> Result:
        """Raises `TaskError` for what it does not support, and `LearningError` if it finds no hypothesis."""


def check_statement(heads: list[Mode], text: str) -> None:
    """Refuse a statement that reads a learned atom. A choice rule reads its own atoms, to count them."""
    found = syntax.statement(text)
    check_observational(heads, found.body + (found.heads if found.choice else ()), f"{text}.")


def clean_bias(text: str) -> str:
    """A bias on one line and without comments. Refuses whatever could run code or read a file."""

    def clean(found: re.Match[str]) -> str:
        token = found[0]
        if token[0] == "%" or token.isspace():
            return " "
        if token == "#script":
            raise TaskError("Embedded scripts (#script) are refused.")
        if token == '"':
            raise TaskError(r"A string in a bias is not closed, or has an escape other than \", \\ and \n.")
        if token[0] != '"' and token not in _BIAS_DIRECTIVES:
            raise TaskError(f"'{token}' is not supported in a bias.")
        return token

    if "\0" in text:
        raise TaskError("A bias holds a NUL character.")
    # The second pass merges the spaces that comments leave.
    return _BIAS_TOKEN.sub(clean, _BIAS_TOKEN.sub(clean, text) if "%" in text else text).strip()


def _listed(items: Iterable[syntax.T]) -> Iterable[syntax.T | str]:
    """One text, term or literal stands for a list of itself."""
    return [str(items)] if isinstance(items, str | Term | Literal) else items


def _biases(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(filter(None, map(clean_bias, _listed(texts))))


def _atoms(items: Iterable[str | Term]) -> tuple[str, ...]:
    return _ground_atoms(tuple(items if type(items) is list else _listed(items)))


@lru_cache(maxsize=10_000)
def _ground_atoms(items: tuple[str | Term, ...]) -> tuple[str, ...]:
    atoms = syntax.program(items)
    for atom in atoms:
        if not syntax.is_atom(atom):
            raise TaskError(f"'{atom}' must be one atom, without variables, ranges or arithmetic.")
    return atoms


def _modes(declarations: Iterable[str | Literal], *, head: bool) -> tuple[Literal, ...]:
    literals = tuple(syntax.parse(str(item), Parser.literal) for item in _listed(declarations))
    for literal in literals:
        check_mode(literal, head=head)
    return literals
