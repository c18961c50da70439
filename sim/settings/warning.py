"""Warnings. A result keeps its own whatever the logger `sim` is set to, which decides only what is printed."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from sim.settings.objects import briefly

_collectors: ContextVar[tuple[list[str], ...]] = ContextVar("collectors", default=())
_muted: ContextVar[bool] = ContextVar("muted", default=False)


def warn(message: str) -> None:
    """Tell the user of something that does not stop the work."""
    message = briefly(message)
    for collected in _collectors.get():
        if message not in collected:
            collected.append(message)
    if not _muted.get():
        logging.getLogger("sim").warning(message)


@contextmanager
def collected_warnings(*, muted: bool = False) -> Iterator[list[str]]:
    """Gather this thread's warnings, each once. Those that are `muted` are not logged."""
    collected: list[str] = []
    collectors, silence = _collectors.set((*_collectors.get(), collected)), _muted.set(muted or _muted.get())
    try:
        yield collected
    finally:
        _collectors.reset(collectors)
        _muted.reset(silence)


@contextmanager
def discarded_warnings() -> Iterator[None]:
    """For a trial on part of the input, whose warnings would not be true of the whole."""
    collectors = _collectors.set(())
    try:
        with collected_warnings(muted=True):
            yield
    finally:
        _collectors.reset(collectors)
