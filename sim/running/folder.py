"""The one way to write in a result folder.

Shoal touches only folders that it made, with one writer at a time. Whatever stops it, each result is whole or plainly
unfinished, and the next writer repairs it.
"""

import errno
import json
import os
import shlex
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from analysis.writing import LOCK, UNFINISHED, locked
from sim.running.change import WORK, change, settle
from sim.running.encoding import PROVENANCE
from sim.running.ownership import (
    REPORT,
    is_shoals,
    is_vacant,
    listed_files,
    own_files,
    provenance_of,
    run_folders,
    run_of,
    sealed,
)
from sim.running.stopping import stop_if_asked
from sim.settings.errors import InputError, RunError
from sim.settings.warning import warn

if TYPE_CHECKING:
    from analysis.page import Page

_ELSEWHERE = "Choose another folder with --out."
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Folder:
    """A result folder while it is `claimed`. `path` is as the user gave it."""

    def __init__(self, path: Path) -> None:
        self.path, self._real = path, path.resolve()

    def put(self, files: Mapping[str, bytes]) -> None:
        """Make this the folder of one result. Other results are moved beside it, never overwritten."""
        files = sealed(files)
        provenance = json.loads(files[PROVENANCE])
        same = provenance_of(self.path).get("fingerprint") == provenance["fingerprint"]
        # No fingerprint covers everything, such as a library's version, so the numbers must agree too.
        same &= listed_files(self.path).get("summary.json") == provenance["files"].get("summary.json")
        self.change(files.items(), [name for name in own_files(self.path) if not same or name != REPORT], keep=not same)

    def change(self, new: Iterable[tuple[str, bytes]], old: Iterable[str] = (), *, keep: bool = False) -> None:
        """Add `new` files and take away `old` ones, all or none. With `keep`, the old go to `DIR.1`, `DIR.2`, ..."""
        stop_if_asked()
        try:
            aside = change(self._real, new, old, keep)
        except OSError as error:
            cure = "Make room" if error.errno in _NO_ROOM else "Mend that"
            raise RunError(
                f"Cannot write to {self.path}: {error.strerror}. Finished results are kept. {cure}, and run again."
            ) from None
        if aside:
            warn(f"{self._real.name} held other results. They are now in {aside}.")

    def report(self, page: "Page") -> Path:
        """Write the report of the results that are here, and return its path."""
        from analysis.page import write_page

        stop_if_asked()
        try:
            return write_page(page, self.path / REPORT)
        except OSError as error:
            raise RunError(
                f"{self.path / REPORT} could not be written: {error.strerror}. The results are whole, and "
                f"`shoal report {shlex.quote(str(self.path))}` writes it later."
            ) from None


@contextmanager
def claimed(path: Path, *, for_report: bool = False) -> Iterator[Folder]:
    """Be the only writer of a folder that is new, empty or Shoal's, and first repair what an earlier one left.

    Raises `InputError` for any other folder. One that is made here and gets no file is removed again.
    """
    with ExitStack() as stack:
        try:
            real = Path(os.path.realpath(path))
            if path.is_symlink() and not path.exists():
                raise InputError(f"{path} is a link to nothing. {_ELSEWHERE}")
            if not for_report and (whole := run_of(real)):
                raise InputError(f"{path} is one run of a {whole}. {_ELSEWHERE}")
            if not has_writer(real):
                _refuse_if_foreign(path)
            stack.callback(_remove_if_empty, [each for each in (real, *real.parents) if not each.exists()])
            real.mkdir(parents=True, exist_ok=True)
            stack.enter_context(locked(real / LOCK))
            settle(real)
            _refuse_if_foreign(path)
            for folder in (real, *run_folders(real)):
                _clear_leftovers(folder)
        except BlockingIOError:
            raise InputError(
                f"Another command is writing to {path}. Wait for it to end, or write elsewhere with --out."
            ) from None
        except OSError as error:
            failure = RunError if error.errno in _NO_ROOM else InputError
            raise failure(f"Cannot write to {path}: {error.strerror}. {_ELSEWHERE}") from None
        yield Folder(path)


def has_writer(folder: Path) -> bool:
    """Whether a writer is at work in a folder, or was killed there."""
    return (folder / LOCK).exists() or (folder / WORK).exists()


def _refuse_if_foreign(path: Path) -> None:
    if path.exists() and not (is_vacant(path) or is_shoals(path)):
        raise InputError(f"{path} holds files that are not Shoal's results. {_ELSEWHERE}")


def _clear_leftovers(folder: Path) -> None:
    for entry in folder.glob(f"{UNFINISHED}*"):
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        elif entry.name != LOCK:
            entry.unlink()


def _remove_if_empty(folders: list[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
