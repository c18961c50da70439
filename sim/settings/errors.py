"""The two ways in which a command fails, each with a message meant for the user."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

Key = tuple[str | int, ...]
# How a user's code can fail. An exit that is let through would end `test` with the status of a pass.
FAILURES = (Exception, SystemExit)


class InputError(Exception):
    """A scenario, a file or an argument is wrong. The command exits with status 2.

    `key` is the scenario key at fault, where there is one; the scenario's loader adds its file and line.
    """

    def __init__(self, message: str, key: Key | str = ()) -> None:
        super().__init__(message)
        self.key: Key = tuple(key.split(".")) if isinstance(key, str) else key


class RunError(Exception):
    """A run could not finish. The command exits with status 1."""


class Diverged(RunError):
    """A sensor's model grew without bound."""


def named(error: BaseException) -> str:
    """Someone else's exception, as its type and its message, if it has one."""
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def suggest(word: object, choices: Iterable[object]) -> str:
    """A sentence that offers the choice nearest to `word`, or else lists the first few."""
    names = {str(choice).casefold(): str(choice) for choice in choices}
    if nearest := get_close_matches(str(word).casefold(), names, n=1, cutoff=0.5):
        return f"Did you mean '{names[nearest[0]]}'?"
    if not names:
        return "There is none to choose from."
    return f"Choose from: {', '.join(list(names.values())[:15])}{', ...' if len(names) > 15 else '.'}"


@contextmanager
def blame(key: Key | str) -> Iterator[None]:
    """Lay an `InputError` that names no key of its own at `key`."""
    try:
        yield
    except InputError as error:
        raise InputError(str(error), error.key or key) from None
