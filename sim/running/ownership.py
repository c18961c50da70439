"""Which folders and files are Shoal's, and whether they are still as it wrote them."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from analysis.writing import UNFINISHED
from sim.running.encoding import PROVENANCE, to_json
from sim.running.provenance import file_digest

REPORT = "report.html"
_RUN_FOLDER = re.compile(r"runs/[^/]*_[0-9a-f]{10}_r\d+")  # of a study
_RUNS_OF_A_SEARCH = ("unharmed", "counterexample")

# Any one of these files, with these keys, shows that Shoal made a folder, so damage to another does not disown it.
_SIGNS = {
    "about.json": {"format", "name", "duration", "window", "warnings", "metrics"},
    "study.json": {"format", "name", "variants", "axes", "runs"},
    "break.json": {"format", "name", "broken", "allowed_runs", "unharmed_passes"},
    "trials.json": {"format", "search_fingerprint", "trials"},
}
# What counts as Shoal's in a folder with no list of files: one of the first release, or one whose list is damaged.
_USUAL = re.compile(
    r"(break|trials)\.json|counterexample\.yaml"
    rf"|(({'|'.join(_RUNS_OF_A_SEARCH)})/)?("
    r"(summary|about|provenance|outcome|study)\.json|scenario\.yaml|runs\.csv|report\.html|policies/\d+\.(json|las)"
    r"|(series|faults|nodes|links|node_frames|links_down|node_outages|empty_batteries|packets)\.parquet"
    r"|(sensors|fleets\..+)\.((edges|rows|profiles)\.parquet|models\.json)"
    r"|coalition\.(requests|replies|absences|retrains|rules|sizes)\.parquet|deciders\..+\.requests\.parquet"
    r"|inputs/\w+-[0-9a-f]{12}\.\w+)"
)
_FILE_MANAGERS = {".DS_Store", "Thumbs.db", "desktop.ini"}


def sealed(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """A result's files, with a digest of each of the others in its `provenance.json`."""
    digests = {name: hashlib.sha256(files[name]).hexdigest() for name in sorted(files) if name != PROVENANCE}
    return {**files, PROVENANCE: to_json(json.loads(files[PROVENANCE]) | {"files": digests})}


def stored(path: Path) -> dict[str, Any]:
    """The keys of a JSON file: none if it is missing or damaged."""
    try:
        data = json.loads(path.read_bytes()) if path.is_file() else None
    except (OSError, ValueError, RecursionError):
        return {}
    return data if isinstance(data, dict) else {}


def provenance_of(folder: Path) -> dict[str, Any]:
    """A folder's `provenance.json`: empty unless Shoal wrote it."""
    match stored(folder / PROVENANCE):
        case {"format": int(), "fingerprint": str(), "versions": {"shoal": str()}} as provenance:
            return provenance
    return {}


def listed_files(folder: Path) -> dict[str, str]:
    """The digest of each file that a folder was written with, if it has that list."""
    digests = provenance_of(folder).get("files")
    return digests if isinstance(digests, dict) else {}


def is_shoals(folder: Path) -> bool:
    """Whether Shoal has written results in a folder. A copy of one of its files among others does not show that."""
    signed = (
        bool(provenance_of(folder))
        or any(keys <= stored(folder / name).keys() for name, keys in _SIGNS.items())
        or any(map(provenance_of, run_folders(folder)))
    )
    return signed and (len(own := own_files(folder)) > 1 or is_vacant(folder, *own))


def run_of(folder: Path) -> str | None:
    """Whether a folder, by its real path, is the place of one run of a "study" or of a "search"."""
    if _RUN_FOLDER.fullmatch("/".join(folder.parts[-2:])) and is_shoals(folder.parents[1]):
        return "study"
    if folder.name in _RUNS_OF_A_SEARCH and (folder.parent / "trials.json").exists() and is_shoals(folder.parent):
        return "search"
    return None


def is_vacant(folder: Path, *but: str) -> bool:
    """Whether a folder holds nothing that anyone would miss, `but` for these files."""
    return all(entry.name in {*_FILE_MANAGERS, *but} or entry.name.startswith(UNFINISHED) for entry in folder.iterdir())


def is_intact(folder: Path) -> bool:
    """Whether a folder has a list of its files, and each is there as it was written."""
    return bool(listed_files(folder)) and not altered_files(folder)


def altered_files(folder: Path) -> list[str]:
    """The files of a folder's list that are missing, or no longer as they were written."""
    digests, unchanged = listed_files(folder), set()
    for name in digests.keys() & files_under(folder):
        with suppress(OSError):
            if (folder / name).is_file() and file_digest(folder / name) == digests[name]:
                unchanged.add(name)
    return sorted(digests.keys() - unchanged)


def run_folders(study: Path) -> Iterator[Path]:
    """The folders that a study has made for its runs."""
    for run in () if (study / "runs").is_symlink() else study.glob("runs/*"):
        if _RUN_FOLDER.fullmatch(f"runs/{run.name}") and run.is_dir() and not run.is_symlink():
            yield run


def own_files(folder: Path) -> list[str]:
    """The files that Shoal wrote in one of its folders, those of a study's runs among them, by relative path."""
    listed = listed_files(folder).keys()
    later = {PROVENANCE, REPORT, *(["runs.csv"] if "study.json" in listed else [])}
    present = files_under(folder)
    own = [name for name in present if (name in listed or name in later if listed else _USUAL.fullmatch(name))]
    runs = run_folders(folder) if not listed or "study.json" in listed else ()
    return own + [f"runs/{run.name}/{name}" for run in runs for name in own_files(run)]


def files_under(folder: Path, prefix: str = "") -> Iterator[str]:
    """The relative path of all but the folders in a folder. A link counts as a file, and is not followed."""
    try:
        with os.scandir(folder) as scan:
            entries = [(entry.name, entry.is_dir(follow_symlinks=False)) for entry in scan]
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return
    for name, is_folder in entries:
        if is_folder:
            yield from files_under(folder / name, f"{prefix}{name}/")
        else:
            yield prefix + name
