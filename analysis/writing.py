"""Writing a file whole, and one writer at a time. Reports use this, and so does the simulator."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# Work in progress has a name that starts so. In a result folder, whoever next holds its lock clears it away.
UNFINISHED = ".unfinished-"
LOCK = f"{UNFINISHED}lock"


@contextmanager
def locked(lock: Path) -> Iterator[None]:
    """Hold a lock file, which the system frees if the process dies. Raises `BlockingIOError` if another holds it."""
    from filelock import FileLock, Timeout

    held = FileLock(lock, timeout=0)
    try:
        held.acquire()
    except Timeout:
        raise BlockingIOError(errno.EAGAIN, "Another command is writing here", str(lock.parent)) from None
    try:
        yield
    finally:
        try:
            # Once released, the file may be the next writer's. Windows may refuse this; a file left there is no lock.
            with suppress(OSError):
                lock.unlink()
        finally:
            held.release()


def write_whole(path: Path, content: bytes) -> None:
    """Put a file in place whole or not at all, over what a killed attempt left. An `OSError` names the file."""
    draft = path.with_name(f"{UNFINISHED}{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with locked(draft.with_name(f"{draft.name}.lock")):
            try:
                draft.unlink(missing_ok=True)
                draft.write_bytes(content)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
