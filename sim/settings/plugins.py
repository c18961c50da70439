"""Laying a failure at the line of a user's own code."""

import re
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from inspect import isroutine
from itertools import chain
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np

from models.arrays import Floats
from sim.settings.errors import FAILURES, InputError, RunError, named
from sim.settings.kinds import Kind


@contextmanager
def blaming_plugins(when: Callable[[], str] = lambda: "") -> Iterator[None]:
    """Turn an exception that arose in a user's kind into a `RunError` of one line, which ends with `when()`."""
    try:
        yield
    except (InputError, RunError, MemoryError):
        raise
    except FAILURES as error:
        packages = {kind.__module__.partition(".")[0] for kind in _descendants(Kind)} - {"sim"}
        frames = list(traceback.walk_tb(error.__traceback__))
        for frame, line in reversed(frames[2:]):  # the first two are this one and that of the `with`
            if frame.f_globals.get("__name__", "").partition(".")[0] in packages:
                place = _place(frame.f_code, frame.f_globals, line)
                raise RunError(f"{place}: {named(error)}{when()}") from error
        # A call with the wrong arguments never enters the function. Only the message names it.
        if isinstance(error, TypeError) and (called := re.match(r"((?:(.+)\.)?([\w<>]+))\(\) (.*)", str(error))):
            full_name, class_name, name, complaint = called.groups()
            owners = (each for each in _descendants(object) if each.__qualname__ == class_name and name in vars(each))
            for function in chain(frames[-1][0].f_locals.values(), (getattr(owner, name) for owner in owners)):
                meant = isroutine(function) and function.__qualname__ == full_name
                if meant and str(function.__module__).partition(".")[0] in packages:
                    raise broken(function, f"{complaint}. See docs/extending.md") from error
        raise


def broken(method: Callable[..., Any], complaint: str) -> RunError:
    """An error with the file and line at which `method` is defined."""
    code = getattr(method, "__code__", None)
    place = f"{_place(code, getattr(method, '__globals__', {}), code.co_firstlineno)}: " if code else ""
    return RunError(f"{place}{getattr(method, '__qualname__', method)}() {complaint}.")


def as_numbers(method: Callable[..., Any], returned: object) -> Floats:
    """A copy of what `method` returned, as an array."""
    try:
        if returned is not None:
            return np.array(returned, dtype=float)
    except (TypeError, ValueError):
        pass
    raise broken(method, f"must give numbers, and gave {returned!r:.60}")


def _place(code: CodeType, space: Mapping[str, Any], line: int) -> str:
    """A notebook's cell has no file, and the name that stands for one would tell its author nothing."""
    if space.get("__name__") == "__main__" and "__file__" not in space:
        return f"{code.co_qualname}, line {line} of its cell"
    return f"{Path(code.co_filename).name}:{line}"


def _descendants(base: type) -> list[type]:
    """The classes below `base`. A plug-in that was loaded again comes before its earlier self."""
    found = [base]
    for each in found:
        found += reversed(type.__subclasses__(each))
    return found
