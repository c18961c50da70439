"""Stopping when asked, by Ctrl-C or by a signal to end.

Python drops an exception that arises in a callback from C or in `__del__`, and libraries and plug-ins may catch it or
turn it into another. So we note the request, and raise it again until it is heeded.
"""

import _thread
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_SECONDS_BETWEEN_REMINDERS = 0.1
_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")]


class Stopped(KeyboardInterrupt):
    """A signal other than Ctrl-C's asked for an end."""

    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.number = number


class _Request:
    """The handler of the signals. `number` is the first that came, or 0."""

    def __init__(self) -> None:
        self.number, self._open, self._reminding, self._turn = 0, True, False, threading.Lock()
        self._process = os.getpid()

    def __call__(self, number: int, frame: object) -> None:
        if os.getpid() != self._process:  # a plug-in's forked child has none of our work to clean up
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        reminder, self._reminding = self._reminding, False
        if not self.number:
            self.number = number
            _thread.start_new_thread(self._remind, ())  # `threading` takes locks that the interrupted code may hold
        if self._open and not (reminder and _cleaning_up()):
            self.heed()

    def heed(self) -> None:
        # PySAT takes Ctrl-C over while it works, and tells of it only by an error of its own.
        if type(error := sys.exception()).__module__ in ("pysolvers", "pycard") and "interrupt" in str(error):
            self.number = self.number or signal.SIGINT
        if self.number:
            raise (KeyboardInterrupt() if self.number == signal.SIGINT else Stopped(self.number)) from None

    def close(self) -> None:
        self._open = False
        with self._turn:  # a reminder that is on its way still finds this handler
            pass

    def _remind(self) -> None:
        while True:
            time.sleep(_SECONDS_BETWEEN_REMINDERS)
            with self._turn:
                if not self._open:
                    return
                self._reminding = True
                _thread.interrupt_main(signal.Signals(self.number))


_requests: list[_Request] = []


@contextmanager
def stoppable(*, then_die: bool = True) -> Iterator[None]:
    """Make sure that a signal ends the block, with all its cleaning up, in `KeyboardInterrupt`.

    A signal that would have killed the process does so afterwards, unless `then_die` is false. Signals that the
    program ignores or handles itself stay as they are.
    """
    if _requests or threading.current_thread() is not threading.main_thread():
        yield
        return
    request, complain = _Request(), sys.unraisablehook
    usual = {n: was for n in _SIGNALS if (was := signal.getsignal(n)) in (signal.SIG_DFL, signal.default_int_handler)}
    try:
        _requests.append(request)
        sys.unraisablehook = lambda lost: None if request.number else complain(lost)
        for number in usual:
            signal.signal(number, request)
        yield
    finally:
        try:
            request.close()
        finally:
            for number, handler in usual.items():
                signal.signal(number, handler)
            sys.unraisablehook = complain
            _requests.clear()
        if then_die and request.number and signal.getsignal(request.number) == signal.SIG_DFL:
            signal.raise_signal(request.number)
        request.heed()


def stop_if_asked() -> None:
    """Call this before keeping a result: code that lost an interrupt may have left out some of its work."""
    if _requests and threading.current_thread() is threading.main_thread():
        _requests[0].heed()


def exit_status(stop: KeyboardInterrupt) -> int:
    """What a shell reports for a process that the same signal has killed."""
    return 128 + (stop.number if isinstance(stop, Stopped) else signal.SIGINT)


def _cleaning_up() -> bool:
    error = sys.exception()
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None
