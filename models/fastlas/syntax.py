"""FastLAS's subset of clingo's language.

A program is kept as a tuple of statements: canonical text without the full stop. A ground atom's canonical
text is what clingo prints for it, so atoms can be compared as strings.
"""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple, NoReturn, TypeVar

from .errors import TaskError
from .terms import COMPARISONS, Literal, Term, has_arithmetic, is_comparison, variables

T = TypeVar("T")

LARGEST_INTEGER = 2**31 - 1

_TOKEN = re.compile(
    r"""(?:\s|%[^\n]*)*+
    ( "(?:[^"\\]|\\.)*+" | '(?:[^'\\]|\\.)*+' | [0-9]+(?:\.[0-9]+)? | \#?[A-Za-z_][A-Za-z0-9_]*
    | :[-~] | \.\. | \*[*%] | [<>!=]= | . | \Z )""",
    re.VERBOSE | re.DOTALL,
)
_IDENTIFIER = re.compile(r"(?!not\Z)[a-z][A-Za-z0-9_]*")
_WORD = r"(?!not\b)[a-z]\w*"
_INTEGER = r"0|-?[1-9]\d{0,8}"
_VARIABLE = re.compile(r"[A-Z]\w*|_", re.ASCII)


def _plain(depth: int) -> str:
    argument = f"(?:{_plain(depth - 1) if depth > 1 else _WORD}|{_INTEGER})"
    return rf"{_WORD}(?:\({argument}(?:,{argument})*\))?"


# Ground atoms that are written as clingo prints them, and so need no parsing.
PLAIN_FACT = re.compile(_plain(3), re.ASCII)
_FLAT_FACT = re.compile(_plain(1), re.ASCII)
_OPERATORS = (("..",), ("+", "-"), ("*", "/", "\\"))
_UNSUPPORTED = {
    "==": "'==' is not supported; write '='",
    ":~": "weak constraints (':~') are not supported; score rules with #bias",
    ":": "conditional literals (':') are not supported",
    ";": "pools and disjunctions (';') are not supported; write one statement for each",
    "{": "aggregates, and choice rules without both bounds, are not supported; write '0 {a; b} 2'",
    "*%": "block comments are not supported; start each line with '%'",
    "#script": "embedded scripts (#script) are refused",
    "#neg": "#neg is not supported; put what must not be derived among the exclusions of a #pos",
    '"': "a string is not closed",
    "'": "a string is not closed",
}


class Statement(NamedTuple):
    """A fact, a rule, a choice rule or a constraint."""

    text: str
    heads: tuple[Term, ...]
    body: tuple[Term, ...]
    choice: bool = False

    @property
    def is_fact(self) -> bool:
        """Whether it states atoms outright, as `p(1)` and `p(1..3)` do."""
        return not self.body and not self.choice


class Parser:
    """A recursive-descent parser. `token` is the next token, which starts at `start`; "" ends the text."""

    def __init__(self, text: str, source: str | None = None) -> None:
        self.text, self.source = text, source
        self.seek(0)

    def seek(self, position: int) -> None:
        found = _TOKEN.match(self.text, position)
        assert found is not None
        self.token, (self.start, self._end) = found[1], found.span(1)
        self._after = position

    def take(self) -> str:
        token = self.token
        self.seek(self._end)
        return token

    def accept(self, *tokens: str) -> str:
        return self.take() if self.token in tokens else ""

    def expect(self, *tokens: str) -> None:
        for token in tokens:
            if self.token != token:
                self.unexpected(repr(token) if token else "nothing more")
            self.take()

    def place(self, position: int) -> str:
        if self.source is None:
            return f"In {self.text[:80]!r}"
        return f"{self.source}, line {self.text.count(chr(10), 0, position) + 1}"

    def fail(self, message: str, position: int | None = None) -> NoReturn:
        raise TaskError(f"{self.place(self.start if position is None else position)}: {message}.")

    def unexpected(self, wanted: str) -> NoReturn:
        if self.token in _UNSUPPORTED:
            self.fail(_UNSUPPORTED[self.token])
        if wanted == "'.'" and self.token:
            # The statement that lacks its full stop may have ended lines ago.
            self.fail(f"expected '.', but found {self.token[:40]!r}", self._after)
        if self.token[1:] and self.token[0] == "#":
            self.fail(f"expected {wanted}, but found {self.token}, which is not supported here")
        if not self.token:
            self.fail(f"expected {wanted}, but the text ends", len(self.text.rstrip()))
        self.fail(f"expected {wanted}, but found {self.token[:40]!r}")

    def separated(self, item: Callable[[], T], *separators: str) -> tuple[T, ...]:
        items = [item()]
        while self.accept(*separators):
            items.append(item())
        return tuple(items)

    def integer(self) -> int:
        if not re.fullmatch(r"[0-9]+", self.token):
            self.unexpected("a whole number that is not negative")
        if len(self.token) > 20 or int(self.token) > LARGEST_INTEGER:
            self.fail(f"{self.token[:40]} is past the largest integer, {LARGEST_INTEGER}")
        return int(self.take())

    def term(self, level: int = 0) -> Term:
        if level == len(_OPERATORS):
            base = self._operand()
            return Term("**", (base, self.term(level))) if self.accept("**") else base
        left = self.term(level + 1)
        while operator := self.accept(*_OPERATORS[level]):
            left = Term(operator, (left, self.term(level + 1)))
        return left

    def _operand(self) -> Term:
        token = self.token
        if _IDENTIFIER.fullmatch(token):
            self.take()
            return Term(token, self._arguments() if self.token == "(" else ())
        if _VARIABLE.fullmatch(token):
            return Term(self.take())
        if re.fullmatch(r"[0-9]+\.[0-9]+", token):
            return Term(f'"{self.take()}"')
        if re.fullmatch(r"[0-9]+", token):
            return Term(str(self.integer()))
        if len(token) > 1 and token[0] in "\"'":
            return self._string()
        if token == "(":
            items = self._arguments()
            return items[0] if len(items) == 1 else Term("", items)
        if self.accept("|"):
            inner = self.term()
            self.expect("|")
            return Term("|", (inner,))
        if self.accept("-"):
            if "." in self.token and self.token[0].isdigit():
                self.fail("negative decimals are not supported; scale the values to integers")
            inner = self._operand()
            return Term(str(-int(inner.name))) if inner.name.isdigit() else Term("-", (inner,))
        self.unexpected("a term")

    def _arguments(self) -> tuple[Term, ...]:
        self.expect("(")
        items = self.separated(self.term, ",")
        self.expect(")")
        return items

    def _string(self) -> Term:
        content = self.token[1:-1]
        if self.token[0] == "'":
            content = re.sub(r"""\\.|\"""", lambda m: {"\\'": "'", '"': '\\"'}.get(m[0], m[0]), content)
        if not re.fullmatch(r'(?:[^\\\x00-\x08\x0a-\x1f]|\\["\\n])*+', content):
            self.fail(r"a string must end on its line, and its only escapes are \", \\ and \n")
        self.take()
        return Term(f'"{content}"')

    def atom(self) -> Term:
        start = self.start
        return self._checked(self.term(), start)

    def _checked(self, atom: Term, start: int) -> Term:
        if atom.name == "-":
            self.fail("classical negation ('-p') is not supported", start)
        if not _IDENTIFIER.fullmatch(atom.name):
            self.fail(f"expected an atom, which starts with a small letter, but found {atom}", start)
        return atom

    def literal(self) -> Literal:
        negated = bool(self.accept("not"))
        start, left = self.start, self.term()
        if operator := self.accept(*COMPARISONS):
            return Literal(Term(operator, (left, self.term())), negated)
        if self.token in ("==", "{"):
            self.unexpected("a comparison")
        return Literal(self._checked(left, start), negated)

    def statement(self) -> Statement:
        """One statement, up to its full stop."""
        head, choice = "", False
        heads: tuple[Term, ...] = ()
        if self.token != ":-":
            start, first = self.start, self.term()
            if choice := bool(self.accept("{")):
                heads = self.separated(self.atom, ";", ",")
                self.expect("}")
                if self.token in (".", ":-"):
                    self.fail(_UNSUPPORTED["{"])
                head = f"{first} {{{'; '.join(map(str, heads))}}} {self.term()}"
            else:
                head, heads = str(first), (self._checked(first, start),)
        body = self.separated(self.literal, ",", ";") if self.accept(":-") else ()
        conditions = ", ".join(f"not {atom}" if negated else str(atom) for atom, negated in body)
        text = f"{head} :- {conditions}".lstrip() if body else head
        return Statement(text, heads, tuple(literal.atom for literal in body), choice)

    def program(self, end: str = "") -> tuple[str, ...]:
        statements = []
        while self.token != end:
            statements.append(self.statement().text)
            self.expect(".")
        return tuple(statements)


def parse(text: str, part: Callable[[Parser], T]) -> T:
    """Read all of `text` as one `part`, such as `Parser.atom`."""
    parser = Parser(text)
    try:
        result = part(parser)
    except RecursionError:
        parser.fail("a term is nested too deeply")
    parser.expect("")
    return result


@lru_cache(maxsize=100_000)
def statement(text: str) -> Statement:
    return parse(text.rstrip().removesuffix("."), Parser.statement)


@lru_cache(maxsize=100_000)
def term(text: str) -> Term:
    if not _FLAT_FACT.fullmatch(text):
        return parse(text, Parser.term)
    name, _, arguments = text.removesuffix(")").partition("(")
    return Term(name, tuple(map(Term, arguments.split(","))) if arguments else ())


@lru_cache(maxsize=100_000)
def is_atom(text: str) -> bool:
    """Whether a canonical statement is one ground atom, with nothing left to work out."""
    if PLAIN_FACT.fullmatch(text):
        return True
    found = statement(text)
    return found.is_fact and not has_arithmetic(found.heads[0]) and not variables(found.heads[0])


@lru_cache(maxsize=100_000)
def _canonical(item: str | Term) -> str:
    text = str(item)
    return text if PLAIN_FACT.fullmatch(text) else statement(text).text


def program(source: str | Iterable[str | Term]) -> tuple[str, ...]:
    """The statements of a program that is given as text, or statement by statement."""
    return parse(source, Parser.program) if isinstance(source, str) else tuple(map(_canonical, source))


def predicates(atoms: Iterable[Term]) -> set[str]:
    return {atom.name for atom in atoms if not is_comparison(atom)}


def predicate(atom: str) -> str:
    return atom.partition("(")[0]
