"""`--debug`: the full stack behind an error of one line."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from sim.settings.errors import InputError, RunError

# While debugging, the stacks that have been shown.
_shown: ContextVar[set[str] | None] = ContextVar("shown", default=None)


@contextmanager
def debugging(on: bool) -> Iterator[None]:
    """Have `show_stack` print."""
    token = _shown.set(set() if on else _shown.get())
    try:
        yield
    finally:
        _shown.reset(token)


@contextmanager
def printing_stacks(on: bool) -> Iterator[None]:
    """A command's `--debug`. Its error and its exit status are as ever."""
    with debugging(on):
        try:
            yield
        except (InputError, RunError, OSError, MemoryError) as error:
            if not _shown.get():
                show_stack(stack_of(error))
            raise


@contextmanager
def raising_causes(on: bool) -> Iterator[None]:
    """A function's `debug=True`. A user's exception comes out as it is, so that a debugger opens where it arose."""
    with debugging(on):
        try:
            yield
            return
        except RunError as error:
            if not on or isinstance(cause := _cause(error), RunError):
                raise
            cause.add_note(str(error))
    raise cause


def stack_of(error: BaseException) -> str:
    """The traceback of an error or, if it only stands for another, of that."""
    return "".join(traceback.format_exception(_cause(error)))


def show_stack(stack: str) -> None:
    """While debugging, print a stack, unless one that passes the same lines has been. Many runs may fail alike."""
    lines = "".join(line for line in stack.splitlines() if line.lstrip().startswith("File "))
    if (shown := _shown.get()) is not None and stack and lines not in shown:
        shown.add(lines)
        print(stack, end="", file=sys.stderr)


def _cause(error: BaseException) -> BaseException:
    while isinstance(error, InputError | RunError) and error.__cause__:
        error = error.__cause__
    return error
