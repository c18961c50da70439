"""Reading and writing `.las` files."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import StringIO
from itertools import chain, count
from os import PathLike
from pathlib import Path

from . import asp, syntax
from .errors import TaskError
from .idle import by_predicate, idle_modes
from .loose import loose_predicates
from .modes import Mode, atoms_read, check_mode, check_observational
from .strays import stray_values
from .syntax import PLAIN_FACT, Parser
from .task import Example, Task, check_statement, clean_bias
from .terms import Literal, Rule, Term, has_arithmetic, variables, walk

LARGEST_FILE = 200_000_000
_CONSTANTS = "_constant"  # ends the name of the type that holds another's `#constant` values

_SET = r"""\s*\{([^{}"'%]*)\}\s*"""
_PLAIN_EXAMPLE = re.compile(
    rf"#pos\(({PLAIN_FACT.pattern})(?:@([1-9]\d{{0,8}}))?,{_SET},{_SET},{_SET}\)\.(?!\.)",
    re.ASCII,
)

Place = tuple[Parser, int]


def read_las(*paths: str | PathLike[str]) -> Task:
    """Read UTF-8 files as one task. What is unsupported raises `TaskError`, with its file and line."""
    reader = _Reader()
    for path in map(Path, paths):
        try:
            if path.stat().st_size > LARGEST_FILE:
                raise TaskError(f"{path} is past the limit of {LARGEST_FILE // 10**6} MB for a task.")
            text = path.read_text(encoding="utf-8-sig")
        except OSError as error:
            raise TaskError(f"Cannot read {path}: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise TaskError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
        reader.read(Parser(text, str(path)))
    return reader.task()


def parse_las(text: str) -> Task:
    """Read a task from the text of a `.las` file."""
    reader = _Reader()
    reader.read(Parser(StringIO(text.removeprefix("\ufeff"), newline=None).read(), "The task"))
    return reader.task()


def write_las(task: Task, path: str | PathLike[str]) -> None:
    """Write a file that both `read_las` and FastLAS 2 read."""
    Path(path).write_text(format_las(task), encoding="utf-8", newline="\n")


def format_las(task: Task) -> str:
    """The text of the task's `.las` file. A weighted example needs an id there, so it is given one."""
    lines = [f"{text}." for text in task.background]
    lines += [f"#modeh({mode})." for mode in task.modeh]
    lines += [f"#modeb({mode})." for mode in task.modeb]
    lines.append(f"#maxv({task.maxv}).")
    lines += [f"#bias({_quoted(text)})." for text in task.bias]
    lines += [f"#final_bias({_quoted(text)})." for text in task.final_bias]
    taken = {example.id for example in task.examples}
    fresh = (name for number in count() if (name := f"e{number}") not in taken)
    for example in task.examples:
        label = "" if example.id is None else f"{example.id}, "
        if example.weight is not None:
            label = f"{example.id or next(fresh)}@{example.weight}, "
        context = ". ".join(example.context) + "." * bool(example.context)
        sets = f"{{{', '.join(example.inclusions)}}}, {{{', '.join(example.exclusions)}}}"
        lines.append(f"#pos({label}{sets}, {{{context}}}).")
    return "\n".join(lines) + "\n"


def _quoted(bias: str) -> str:
    # FastLAS decodes no escapes, and joins the strings with nothing between them.
    if '"' in bias and "'" in bias:
        raise TaskError(f"A .las file cannot hold a bias with both kinds of quotation mark: {bias[:80]}")
    text = bias if bias.endswith(".") else f"{bias} "
    return f"'{text}'" if '"' in bias else f'"{text}"'


@contextmanager
def _at(place: Place) -> Iterator[None]:
    """Add the file and line to an error."""
    try:
        yield
    except TaskError as error:
        raise TaskError(f"{place[0].place(place[1])}: {error}") from None


def without_constant_types(rule: Rule, task: Task) -> Rule:
    """A rule as FastLAS 1 writes it, with no atom for the types that only `#constant` made."""
    made = {
        atom for atom in rule.types if f"{atom.name}(X) :- {atom.name.removesuffix(_CONSTANTS)}(X)" in task.background
    }
    return Rule(rule.head, rule.body, tuple(atom for atom in rule.types if atom not in made))


class _Reader:
    """Gathers the parts of one task from several files, and remembers where they stood."""

    def __init__(self) -> None:
        self.background: list[str] = []
        self.examples: list[Example] = []
        self.ids: dict[str, Example] = {}
        self.repeats: list[tuple[str, Place]] = []  # of examples that stand again, with the same id
        self.modes: dict[str, list[tuple[Literal, Place]]] = {"#modeh": [], "#modeb": []}
        self.biases: dict[str, list[tuple[str, Place]]] = {"#bias": [], "#final_bias": []}
        self.constants: dict[str, dict[Term, None]] = {}
        self.maxv = 3
        self.rules: dict[str, Place] = {}
        self.plain: dict[tuple[str, str], tuple[str, ...] | None] = {}

    def read(self, parser: Parser) -> None:
        directives: dict[str, Callable[[Parser, str, Place], None]] = {
            "#pos": self._example,
            "#modeh": self._mode,
            "#modeb": self._mode,
            "#bias": self._bias,
            "#final_bias": self._bias,
            "#maxv": self._maxv,
            "#constant": self._constant,
        }
        while parser.token:
            name, place = parser.token, (parser, parser.start)
            if name == "#pos" and self._plain_example(parser):
                continue
            try:
                if name in directives:
                    parser.expect(name, "(")
                    directives[name](parser, name, place)
                    parser.expect(")", ".")
                elif name[0] == "#":
                    parser.unexpected(f"a rule or one of {', '.join(directives)}")
                else:
                    self.background.append(self._statement(parser))
            except RecursionError:
                parser.fail("a term is nested too deeply")

    def _statement(self, parser: Parser) -> str:
        place, text = (parser, parser.start), parser.statement().text
        parser.expect(".")
        if not syntax.is_atom(text):
            self.rules.setdefault(text, place)
        return text

    def _plain_example(self, parser: Parser) -> bool:
        """Take an example that has nothing but simple facts, as nearly all do, without tokenising it."""
        found = _PLAIN_EXAMPLE.match(parser.text, parser.start)
        if not found or found[1] in self.ids:
            return False
        inclusions, exclusions = self._plain(found[3], ","), self._plain(found[4], ",")
        context = self._plain(found[5], ".")
        if inclusions is None or exclusions is None or context is None:
            return False
        weight = int(found[2]) if found[2] else None
        self.ids[found[1]] = Example(inclusions, exclusions, context, weight, found[1])
        self.examples.append(self.ids[found[1]])
        parser.seek(found.end())
        return True

    def _plain(self, text: str, separator: str) -> tuple[str, ...] | None:
        if (text, separator) not in self.plain:
            atoms = [piece.strip() for piece in text.split(separator)]
            whole = atoms.pop() == "" if separator == "." or atoms == [""] else True
            self.plain[text, separator] = tuple(atoms) if whole and all(map(PLAIN_FACT.fullmatch, atoms)) else None
        return self.plain[text, separator]

    def _example(self, parser: Parser, _: str, place: Place) -> None:
        name, weight = None, None
        if parser.token != "{":
            name = str(parser.atom())
            if parser.accept("@"):
                weight = parser.integer() or None
            parser.expect(",")
        inclusions = self._atoms(parser)
        parser.expect(",")
        exclusions = self._atoms(parser)
        context = []
        if parser.accept(","):
            parser.expect("{")
            while not parser.accept("}"):
                context.append(self._statement(parser))
        with _at(place):
            example = Example(inclusions, exclusions, context, weight, name)
        if name is None or self.ids.setdefault(name, example) is example:
            self.examples.append(example)
        elif self.ids[name] == example:
            self.repeats.append((name, place))
        else:
            parser.fail(f"another example has the id {name}", place[1])

    def _atoms(self, parser: Parser) -> tuple[Term, ...]:
        parser.expect("{")
        atoms = () if parser.token == "}" else parser.separated(parser.atom, ",")
        parser.expect("}")
        return atoms

    def _mode(self, parser: Parser, name: str, place: Place) -> None:
        if parser.token.isdigit():
            # A recall, which FastLAS ignores; or else the left side of a comparison.
            start = parser.start
            parser.take()
            if not parser.accept(","):
                parser.seek(start)
        declaration = parser.literal()
        if parser.token == ",":
            parser.fail(f"options after the atom of a {name} are not supported")
        with _at(place):
            check_mode(declaration, head=name == "#modeh")
        self.modes[name].append((declaration, place))

    def _bias(self, parser: Parser, name: str, place: Place) -> None:
        if len(parser.token) < 2 or parser.token[0] not in "\"'":
            parser.unexpected("a program in quotation marks")
        token = parser.take()
        text = token[1:-1]
        if '\\"' in text and token[0] == '"':
            text = re.sub(r'\\(["\\])', r"\1", text)
        with _at(place):
            self.biases[name].append((clean_bias(text), place))

    def _maxv(self, parser: Parser, _: str, __: Place) -> None:
        self.maxv = parser.integer()

    def _constant(self, parser: Parser, _: str, place: Place) -> None:
        kind = parser.atom()
        parser.expect(",")
        value = parser.term()
        if kind.args or variables(value) or has_arithmetic(value):
            parser.fail("#constant takes the name of a type and one value", place[1])
        self.constants.setdefault(kind.name, {})[value] = None

    def _check_repeats(self) -> None:
        """FastLAS 2 refuses a repeated example. FastLAS 1, whose tasks have `#constant`, counts it once."""
        if self.repeats:
            name, (parser, start) = self.repeats[0]
            if not self.constants:
                parser.fail(f"another example has the id {name}", start)
            repeated = f"the example {name} is repeated, id and all. It counts once, as in FastLAS 1"
            warnings.warn(f"{parser.place(start)}: {repeated}. Repeats in all: {len(self.repeats):,}.", stacklevel=4)

    def _doubts(self) -> Iterator[tuple[Place, str]]:
        """What is valid, but looks like a mistake."""
        known = by_predicate(chain(self.background, *(example.context for example in self.examples)))
        declared = [(name, *entry) for name, declarations in self.modes.items() for entry in declarations]
        yield from idle_modes(declared, known, self.examples, self.constants)
        yield from stray_values(self.modes["#modeb"], known, self.constants)
        yield from loose_predicates(self.biases["#bias"], self.biases["#final_bias"])

    def task(self) -> Task:
        self._check_repeats()
        heads = [Mode.of(declaration) for declaration, _ in self.modes["#modeh"]]
        for name, declarations in self.modes.items():
            for declaration, place in declarations:
                with _at(place):
                    read = atoms_read(Mode.of(declaration), head=name == "#modeh")
                    check_observational(heads, read, f"{name}({declaration}).")
        for text, place in self.rules.items():
            with _at(place):
                check_statement(heads, text)
                asp.check(f"{text}.", f"'{text}.'")
        for name, pieces in self.biases.items():
            try:
                asp.check("\n".join(text for text, _ in pieces), name)
            except asp.ProgramError as error:
                with _at(pieces[min(error.line, len(pieces)) - 1][1]):
                    raise
        for place, problem in self._doubts():
            warnings.warn(f"{place[0].place(place[1])}: {problem}", stacklevel=3)
        modeh, modeb = ([declaration for declaration, _ in part] for part in self.modes.values())
        for kind, values in self.constants.items():
            modeh, modeb = self._declare(kind, list(values), modeh, modeb)
        bias, final_bias = ([text for text, _ in pieces] for pieces in self.biases.values())
        return Task(modeh, modeb, self.examples, self.background, bias, final_bias, self.maxv)

    def _declare(
        self, kind: str, values: list[Term], modeh: list[Literal], modeb: list[Literal]
    ) -> tuple[list[Literal], list[Literal]]:
        """Put FastLAS 1's `#constant(kind, value)` in FastLAS 2's terms.

        Stating `kind(value)` would make that atom true in every context, so the values get a type of their
        own. A feature that is its own type needs nothing: contexts hold all the values that can matter.
        """
        name = f"{kind}{_CONSTANTS}"
        holders = {"const"}
        if not {f"{kind}({value})" for value in values} <= set(self.background):
            numeric = Term("num_var", (Term(kind),))
            users = {mode.atom for mode in modeb if numeric in walk(mode.atom)} - {Term(kind, (numeric,))}
            holders |= {"var", "num_var"} if users else {"var"}
        if "num_var" in holders:  # A bias knows a numeric variable by its type's name.
            variable = re.compile(rf"\bn_v_a_r_\d+_{re.escape(kind)}\b")
            for pieces in self.biases.values():
                pieces[:] = [(variable.sub(rf"\g<0>{_CONSTANTS}", text), place) for text, place in pieces]

        def rename(term: Term) -> Term:
            if term.name in holders and term.args == (Term(kind),):
                return Term(term.name, (Term(name),))
            return Term(term.name, tuple(map(rename, term.args)))

        def renamed(declaration: Literal) -> Literal:
            own_type = declaration == Literal(Term(kind, (Term("const", (Term(kind),)),)))
            return declaration if own_type else declaration._replace(atom=rename(declaration.atom))

        changed = list(map(renamed, modeh)), list(map(renamed, modeb))
        if changed != (modeh, modeb):
            self.background += [f"{name}(X) :- {kind}(X)", *(f"{name}({value})" for value in values)]
        return changed
