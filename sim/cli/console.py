"""Standard output and error, whatever their encoding and wherever they lead."""

import codecs
import io
import os
import sys

_HANDLER = "shoal"
_PLAIN = {"−": "-", "–": "-", "—": "-", "≤": "<=", "≥": ">=", "×": "x", "±": "+/-", "²": "^2", "°": "deg", "µ": "u"}
_PLAIN |= {"“": '"', "”": '"', "’": "'", "…": "...", "·": "*", "→": "->", "γ": "gamma", "η": "eta", "λ": "lambda"}


def print_any_text() -> None:
    """Have what the console's encoding lacks spelt plainly, or else escaped, so that printing never fails on it."""
    codecs.register_error(_HANDLER, _spell)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_HANDLER)


def flush_output() -> None:
    """Raise `OSError` now if the output cannot be written, and not in a traceback as Python exits."""
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise OSError(error.errno, error.strerror, "Standard output") from None


def _spell(error: UnicodeError) -> tuple[str | bytes, int]:
    assert isinstance(error, UnicodeEncodeError)
    letter, after = error.object[error.start], error.start + 1
    if "\udc80" <= letter <= "\udcff" and not error.encoding.startswith(("utf-16", "utf-32")):
        return letter.encode(errors="surrogateescape"), after  # a byte of a file's name, as the system gave it
    return _PLAIN.get(letter) or letter.encode("ascii", "backslashreplace").decode(), after
