"""The driver of the real FastLAS. Its exit status proves little, so nothing that it says is taken on trust."""

import os
import re
import shutil
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from . import asp, syntax
from .bias import Bias
from .budget import Budget
from .errors import LearningError, TaskError, Unsatisfiable
from .firing import parse_rule, score
from .language import Language
from .las import format_las
from .modes import Mode
from .task import Example, Result, Task
from .terms import Literal, Rule, Term, is_variable
from .worlds import Worlds

_PROBE_SECONDS = 60
_STEPS_A_SECOND = 1_000_000
_LENGTH = ("penalty(1, head) :- in_head(X).", "penalty(1, body(X)) :- in_body(X).")
_BOUNDED = {"go :- fuel(V_0_level)", "V_0_level >= 2", "V_0_level <= 2"}


class Executable:
    """Runs the user's FastLAS 2: `program` is a path, or a name on PATH. `time_limit` is in wall-clock seconds.

    The result's score is our own. It is `optimal` on FastLAS's word, if FastLAS reached the same score and the
    task is not of a kind on which it is known to miss the optimum; if not, the lower bound is 0, or the score if
    that is less. `steps` measures the task's size, not FastLAS's work.
    """

    def __init__(self, program: str | os.PathLike[str] = "FastLAS", time_limit: float = 600, threads: int = 1):
        if not 0 < time_limit <= 1e6 or threads < 1:
            raise ValueError("The time limit must be above 0 and at most 1,000,000 s, and threads at least 1.")
        self.program, self.time_limit, self.threads = os.fspath(program), time_limit, threads
        self._checked: str | None = None
        self._bounds_checked = False

    def check(self, *, bounds: bool = True) -> None:
        """Raise `LearningError`, with the cause, unless FastLAS solves tiny tasks with known answers.

        With `bounds`, one of them needs bounds on a `num_var`. `learn` asks that only for a task that has one.
        """
        path = self._checked = self._checked or self._working_program()
        if bounds and not self._bounds_checked:
            cases = [
                Example((), "go", "fuel(1).", 9),
                Example("go", (), "fuel(2).", 9),
                Example((), "go", "fuel(3).", 9),
            ]
            task = Task("go", "fuel(num_var(level))", cases, "level(1..3).", _LENGTH)
            lines, _ = _read(self._run(path, task, _PROBE_SECONDS))
            if [set(line.removesuffix(".").split(", ")) for line in lines] != [_BOUNDED]:
                raise LearningError(
                    f"{path} failed on a task that needs bounds on a num_var, as the tag v2.1.0 does, so it would "
                    "call worse rules optimal. Build commit a84004a or a later one, or use the embedded back end."
                )
            self._bounds_checked = True

    def _working_program(self) -> str:
        path = shutil.which(os.path.expanduser(self.program))  # noqa: PTH111
        if path is None:
            raise LearningError(
                f"Cannot find the program '{self.program}'. Put FastLAS on PATH, give its path, "
                "or use the embedded back end."
            )
        path = str(Path(path).absolute())
        task = Task(
            ["go"],
            ["fuel", "crew"],
            [Example(["go"], [], ["fuel", "crew"], 9, "a"), Example([], ["go"], ["fuel"], 9, "b")],
            bias=_LENGTH,
        )
        lines, _ = _read(self._run(path, task, _PROBE_SECONDS))
        if lines != ["go :- crew."]:
            cause = _clingo_fault() or f"It printed {' '.join(lines)[:200]!r}. Is it FastLAS 2?"
            raise LearningError(f"{path} failed on a task with a known answer. {cause}")
        return path

    def learn(self, task: Task) -> Result:
        """Raises `Unsatisfiable`, or `LearningError` if FastLAS fails, runs out of time or answers wrongly."""
        _refuse_what_it_mishandles(task)
        # This grounds every context, so an unsafe rule is reported here and not passed over by FastLAS.
        reliable = _is_reliable_on(task)
        self.check(bounds=any(Mode.of(mode).holes("num_var") for mode in task.modeb))
        assert self._checked is not None
        lines, reported = _read(self._run(self._checked, task, self.time_limit))
        budget = Budget(max(self.time_limit, 1) * _STEPS_A_SECOND)
        if lines == ["UNSATISFIABLE"]:
            if score(task, [], budget) is None:
                raise Unsatisfiable
            raise LearningError("FastLAS called the task unsatisfiable, but having no rules at all satisfies it.")
        try:
            rules = tuple(read_rule(line, task) for line in lines)
            total = score(task, rules, budget)
        except TaskError as error:
            raise LearningError(f"FastLAS printed a rule that cannot be used. {error}") from None
        if total is None:
            raise LearningError("FastLAS's rules break a hard example or a constraint of the bias.")
        size = sum(15 + len(example.context) for example in task.examples)
        optimal = reliable and total == reported
        return Result(rules, total, optimal, total if optimal else min(0, total), size)

    def _run(self, path: str, task: Task, seconds: float) -> str:
        flags = ["--opl", "--debug", "--threads", str(self.threads)]
        flags += ["--force-safety"] * task.force_safety
        flags += ["--num-var-count", str(task.num_var_count)] * (task.num_var_count > 1)
        with TemporaryDirectory(prefix="fastlas-", ignore_cleanup_errors=True) as folder:
            Path(folder, "task.las").write_text(format_las(task), encoding="utf-8", newline="\n")
            return _call([path, *flags, "task.las"], seconds, folder)


def _call(command: Sequence[str], seconds: float, folder: str | None = None) -> str:
    """A program's output. It runs in a process group of its own, which is ended whatever happens."""
    try:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env={**os.environ, "TMPDIR": folder} if folder else None,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
    except OSError as error:
        raise LearningError(f"Cannot start {command[0]}: {error.strerror}.") from None
    with process:
        try:
            output, errors = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            raise LearningError(f"{command[0]} was stopped at the time limit of {seconds:g} s.") from None
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
    if status := process.returncode:
        how = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
        raise LearningError(f"{command[0]} {how}: {' '.join(errors.split())[:300] or 'it gave no reason.'}")
    return output


def _read(output: str) -> tuple[list[str], int | None]:
    """The lines of the hypothesis, and the score that the summary of `--debug` gives it."""
    answer, _, summary = output.rpartition("Solving...\n")[2].partition('\n{\n  "Length"')
    figures = re.match(r': (-?\d+),\s*"Noisy Example Penalty": (-?\d+)', summary)
    lines = [line.strip() for line in answer.split("\n") if line.strip() and not line.startswith("%")]
    return lines, int(figures[1]) + int(figures[2]) if figures else None


def _clingo_fault() -> str:
    path = shutil.which("clingo")
    if path is None:
        return "It needs a program named clingo on PATH, built with Lua, and there is none."
    try:
        version = _call([path, "--version"], _PROBE_SECONDS)
    except LearningError as error:
        return f"Its clingo does not run: {error}"
    return "" if "with Lua" in version else f"It needs a clingo built with Lua, and {path} is not."


def _refuse_what_it_mishandles(task: Task) -> None:
    """On all of these FastLAS would exit with status 0 and a wrong answer."""
    Bias(task.bias, intermediates=False)
    asp.check("\n".join(task.final_bias), "#final_bias")
    if sum(example.weight or 0 for example in task.examples) > syntax.LARGEST_INTEGER:
        raise TaskError("The weights add up past 2^31 - 1, which overflows in FastLAS. Scale them down.")
    texts = {*task.background, *map(str, task.modeh + task.modeb)}
    texts.update(*{part for e in task.examples for part in (e.context, e.inclusions, e.exclusions)})
    for text in sorted(texts):
        if "v_a_r" in text or "  " in text:
            raise TaskError(f"FastLAS garbles names with 'v_a_r' and strings with runs of spaces: {text}")


def _is_reliable_on(task: Task) -> bool:
    """Whether each context has one answer set, one value for each `num_var`, and types that hide nothing."""
    grounder = Worlds(task.background)
    found = grounder.of(example.context for example in task.examples).values()
    if any(len(worlds) != 1 for worlds in found):
        return False
    worlds, facts = {worlds[0] for worlds in found}, grounder.facts
    language = Language(task, worlds, facts)
    # FastLAS takes a literal for false wherever its constant's type is; harmless if the type is the literal.
    kinds = {
        slot.type
        for mode in map(Mode.of, task.modeh + task.modeb)
        for slot in mode.holes("const")
        if mode.negated or mode.pattern != Term(slot.type, (slot.hole,))
    }
    constants = {f"{kind}({value})" for kind in kinds for value in language.values[kind]} - facts
    always = {pair for atom in facts for pair in language.readings.get(atom, ())}
    for world in worlds:
        readings = always.union(*(language.readings.get(atom, ()) for atom in world))
        types = {f"{language.number_types[variable]}({value})" for variable, value in readings} - facts
        if len(dict(readings)) < len(readings) or not constants | types <= world:
            return False
    return True


def read_rule(line: str, task: Task) -> Rule:
    """A rule as FastLAS prints it: the body ends with one type atom for each `var` variable."""
    rule = parse_rule(line)
    kinds = {slot.type for mode in task.modeh + task.modeb for slot in Mode.of(mode).holes("var")}
    body = list(rule.body)
    types: dict[Term, Term] = {}
    while body and _is_type_atom(body[-1], kinds) and body[-1].atom.args[0] not in types:
        atom = body.pop().atom
        types[atom.args[0]] = atom
    return Rule(rule.head, tuple(body), tuple(reversed(types.values())))


def _is_type_atom(literal: Literal, kinds: set[str]) -> bool:
    name, args = literal.atom
    return not literal.negated and name in kinds and len(args) == 1 and is_variable(args[0]) and "_" not in args[0].name
