"""Classes that a notebook or a script defines. A worker has no file for them, so they travel as code."""

import pickle
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from sim.settings.errors import InputError


def defined_here(settings: str) -> list[str]:
    """The names in `__main__` that a scenario's JSON refers to."""
    return re.findall(r'"__main__[:.](\w+)"', settings.encode().decode("unicode_escape"))


def pickled(names: Iterable[str]) -> bytes:
    """Those objects, with the functions, classes and global values that they use."""
    import cloudpickle

    main = vars(sys.modules["__main__"])
    if not (objects := {name: main[name] for name in names if name in main}):
        return b""
    try:
        return bytes(cloudpickle.dumps(objects))
    except Exception as error:
        raise InputError(
            f"{' or '.join(objects)} uses a value that cannot be sent to a worker ({error}). Make that value inside a "
            "method, or keep the runs in this process, with workers=0."
        ) from None


@contextmanager
def unpickled(code: bytes) -> Iterator[None]:
    """Put fresh copies of the `pickled` objects in `__main__`, for one run."""
    main, objects = vars(sys.modules["__main__"]), pickle.loads(code) if code else {}
    hidden = {name: main[name] for name in objects if name in main}
    main.update(objects)
    try:
        yield
    finally:
        for name in objects:
            del main[name]
        main.update(hidden)
