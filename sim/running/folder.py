"""Writing a result folder. `summary.json` is put in place last, so a folder that has it is whole."""

import json
import shutil
import tempfile
from collections.abc import Mapping
from itertools import count
from pathlib import Path

from sim.running.encoding import PROVENANCE
from sim.settings.errors import InputError, RunError
from sim.settings.warning import warn

_STAGING = ".unfinished-"


def check_destination(folder: Path) -> None:
    """Before any work is done, refuse a folder that cannot be written or that holds a user's own files."""
    try:
        if folder.is_dir() and _entries(folder) and not (folder / PROVENANCE).is_file():
            raise InputError(f"{folder} holds files that are not Shoal's results. Choose another folder with --out.")
        tempfile.TemporaryFile(dir=next(path for path in (folder, *folder.absolute().parents) if path.exists())).close()
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. Choose another folder with --out.") from None


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write all the files or none. Other results in the folder are moved beside it, never overwritten."""
    check_destination(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        staging = Path(tempfile.mkdtemp(prefix=_STAGING, dir=folder))
        try:
            for name, content in files.items():
                (staging / name).parent.mkdir(parents=True, exist_ok=True)
                (staging / name).write_bytes(content)
            if _entries(folder) and stored_fingerprint(folder) != stored_fingerprint(staging):
                set_aside(folder)
            for name in sorted(files, key=lambda name: (name == "summary.json", name != PROVENANCE)):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (staging / name).replace(folder / name)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
    except OSError as error:
        raise RunError(f"Cannot write to {folder}: {error.strerror}. Earlier results are unchanged.") from None


def stored_fingerprint(folder: Path) -> str | None:
    """The fingerprint of the results in a folder, if it can be read."""
    try:
        return str(json.loads((folder / PROVENANCE).read_bytes())["fingerprint"])
    except (OSError, ValueError, KeyError, TypeError):
        return None


def set_aside(folder: Path) -> None:
    """Move all that a folder holds into a new one beside it, and say so."""
    folder = folder.resolve()
    aside = next(path for n in count(1) if not (path := folder.with_name(f"{folder.name}.{n}")).exists())
    aside.mkdir()
    for entry in sorted(_entries(folder), key=lambda entry: (entry.name != "summary.json", entry.name == PROVENANCE)):
        entry.rename(aside / entry.name)
    warn(f"{folder.name} held other results. They are now in {aside}.")


def _entries(folder: Path) -> list[Path]:
    return [entry for entry in folder.iterdir() if not entry.name.startswith(_STAGING)]
