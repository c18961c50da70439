"""Laying a failure at the line of a user's own code."""

import re
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np

from models.arrays import Floats
from sim.settings.errors import InputError, RunError
from sim.settings.kinds import Kind


@contextmanager
def blaming_plugins(when: Callable[[], str] = lambda: "") -> Iterator[None]:
    """Turn an exception that arose in a user's kind into a `RunError` of one line, which ends with `when()`."""
    try:
        yield
    except (InputError, RunError, MemoryError):
        raise
    except Exception as error:
        packages = {kind.__module__.partition(".")[0] for kind in _descendants(Kind)} - {"sim"}
        # The first two frames are this one and that of the `with`.
        for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))[2:]):
            if frame.f_globals.get("__name__", "").partition(".")[0] in packages:
                place = _place(frame.f_code, frame.f_globals, line)
                raise RunError(f"{place}: {type(error).__name__}: {error}{when()}") from error
        # A call with the wrong arguments never enters the method. Only the message names it.
        if isinstance(error, TypeError) and (called := re.match(r"(.+)\.(\w+)\(\) (.*)", str(error))):
            for owner in _descendants(object):
                named = owner.__qualname__ == called[1] and called[2] in vars(owner)
                if named and owner.__module__.partition(".")[0] in packages:
                    raise broken(getattr(owner, called[2]), f"{called[3]}. See docs/extending.md") from error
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
