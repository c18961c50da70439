"""Laying a failure at the line of a user's own code."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from models.arrays import Floats
from sim.settings.errors import InputError, RunError
from sim.settings.kinds import Kind, is_plugin


@contextmanager
def blaming_plugins(when: Callable[[], str] = lambda: "") -> Iterator[None]:
    """Turn an exception that arose in a user's kind into a `RunError` of one line, which ends with `when()`."""
    try:
        yield
    except (InputError, RunError, MemoryError):
        raise
    except Exception as error:
        packages = _packages(Kind) - {"sim"}
        # The first two frames are this one and that of the `with`.
        for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))[2:]):
            module = frame.f_globals.get("__name__", "")
            if is_plugin(module) or module.partition(".")[0] in packages:
                place = f"{Path(frame.f_code.co_filename).name}:{line}"
                raise RunError(f"{place}: {type(error).__name__}: {error}{when()}") from error
        raise


def broken(method: Callable[..., Any], complaint: str) -> RunError:
    """An error with the file and line at which `method` is defined."""
    code = getattr(method, "__code__", None)
    place = f"{Path(code.co_filename).name}:{code.co_firstlineno}: " if code else ""
    return RunError(f"{place}{getattr(method, '__qualname__', method)}() {complaint}.")


def as_numbers(method: Callable[..., Any], returned: object) -> Floats:
    """A copy of what `method` returned, as an array."""
    try:
        if returned is not None:
            return np.array(returned, dtype=float)
    except (TypeError, ValueError):
        pass
    raise broken(method, f"must give numbers, and gave {returned!r:.60}")


def _packages(base: type) -> set[str]:
    return {base.__module__.partition(".")[0]}.union(*map(_packages, base.__subclasses__()))
