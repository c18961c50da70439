"""Changing several files of a folder as one step, whatever stops the process.

New files are written to `draft`, in a hidden work folder. Then `old` is made, `draft` becomes `new`, and the outgoing
files move to `old`. One move of `old` decides the change, after which the new files move in. So the work folder alone
says how to settle a change that was cut short: undo it while `old` is there, and else finish it.
"""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path, PurePosixPath

from analysis.writing import UNFINISHED
from sim.running.encoding import PROVENANCE
from sim.running.ownership import REPORT, files_under

WORK = f"{UNFINISHED}change"
# Files arrive in this order, with all others at 0, and leave in its reverse: what says "finished" is never alone.
_ARRIVAL = {PROVENANCE: -1, "outcome.json": 1, "summary.json": 2, "study.json": 3, "runs.csv": 4, REPORT: 5}


def change(folder: Path, new: Iterable[tuple[str, bytes]], old: Iterable[str], keep: bool) -> Path | None:
    """Put `new` files in the place of `old` ones, in a folder whose lock is held.

    With `keep`, or if anything else stands where a new file goes, all that leaves is kept in a folder beside this
    one, which is returned.
    """
    work, leaving = folder / WORK, set(old)
    settle(folder)
    try:
        (work / "draft").mkdir(parents=True)
        obstacles = set()
        for name, content in new:
            (work / "draft" / name).parent.mkdir(parents=True, exist_ok=True)
            (work / "draft" / name).write_bytes(content)
            obstacles |= _in_the_way(folder, name) - leaving
        (work / "old").mkdir()
        (work / "draft").rename(work / "new")
        _move(folder, work / "old", reversed(_in_order(leaving | obstacles)))
        aside = _beside(folder) if obstacles or (keep and leaving) else None
        (work / "old").rename(aside or work / "gone")
        return aside
    finally:
        try:
            settle(folder)
        except BaseException:
            settle(folder)  # an interrupt here would leave the folder unfinished until its next writer comes
            raise


def settle(folder: Path) -> None:
    """Undo or finish a change, if there is one. This too may be cut short, and then be done again."""
    work = folder / WORK
    if work.is_symlink() or not work.is_dir():
        return
    if (work / "old").exists() and (work / "new").exists():
        (work / "new").rename(work / "draft")
    for source in (work / "old", work / "new"):
        if not source.is_symlink():
            _move(source, folder, _in_order(files_under(source)))
    shutil.rmtree(work)


def _in_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (_ARRIVAL.get(name.rpartition("/")[2], 0), name.count("/"), name))


def _in_the_way(folder: Path, name: str) -> set[str]:
    """What stands at a file's place, or is no real folder on the way to it."""
    for step in reversed(PurePosixPath(name).parents[:-1]):
        if (folder / step).is_symlink() or (folder / step).is_file():
            return {str(step)}
    return {name} if os.path.lexists(folder / name) else set()


def _move(source: Path, target: Path, names: Iterable[str]) -> None:
    """Move files, and remove the folders that this empties."""
    emptied: set[PurePosixPath] = set()
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).replace(target / name)
        emptied.update(PurePosixPath(name).parents[:-1])
    for inner in sorted(emptied, reverse=True):
        with suppress(OSError):
            (source / inner).rmdir()


def _beside(folder: Path) -> Path:
    return next(path for n in count(1) if not os.path.lexists(path := folder.with_name(f"{folder.name}.{n}")))
