"""A study's folder: `study.json`, a folder for each run under `runs`, and `runs.csv` once all have ended."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from sim.recording.record import FORMAT
from sim.running.encoding import PROVENANCE, to_json
from sim.running.folder import Folder
from sim.running.ownership import REPORT, is_intact, listed_files, own_files, provenance_of, run_folders, sealed, stored
from sim.running.provenance import file_digest, versions
from sim.settings.errors import InputError
from sim.settings.objects import is_object
from sim.studies.jobs import Outcome

_MANIFEST = "study.json"
_OUTCOME = "outcome.json"
_TABLE = "runs.csv"
_DERIVED = (_TABLE, REPORT)


class StudyFolder:
    """Holds the runs of one study and no others. `wanted` gives each run's fingerprint, by its folder's name."""

    def __init__(self, folder: Folder, wanted: Mapping[str, str]) -> None:
        self.path, self._folder, self._runs, self._wanted = folder.path, folder, folder.path / "runs", wanted
        if self._runs.is_symlink():
            raise InputError(f"{self._runs} is a link. Put the runs back there, and link the study's whole folder.")
        self._fingerprint = hashlib.sha256("".join(wanted.values()).encode()).hexdigest()
        outcomes, digests = {run.name: _outcome(run) for run in run_folders(self.path)}, set(wanted.values())
        self._held = {name: outcome.get("fingerprint") for name, outcome in outcomes.items()}
        # A divergence would only happen again. A failure may have been the machine's, so it gets another try.
        self._sound = {
            name: digest
            for name, digest in self._held.items()
            if digest in digests and outcomes[name].get("status") != "failed" and is_intact(self._runs / name)
        }
        self._reusable = {digest: name for name, digest in self._sound.items()}

    def has(self, name: str) -> bool:
        """Whether there is a result for this run, even if under another name."""
        return self._wanted[name] in self._reusable

    def damaged(self) -> list[str]:
        """The runs whose stored files are no longer as they were written."""
        unsound = (name for name in self._held if name in self._wanted and name not in self._sound)
        same = (self._runs / name for name in unsound if self._held[name] in (None, self._wanted[name]))
        return sorted(run.name for run in same if own_files(run) and not is_intact(run))

    def begin(self, manifest: Mapping[str, Any], inputs: Mapping[str, bytes]) -> None:
        """Make this the folder of the study. Other results are set aside whole, and the runs that apply are kept."""
        described = sealed({PROVENANCE: _provenance(self._fingerprint), _MANIFEST: _stating_format(manifest), **inputs})
        kept, own = list(filter(self.has, self._wanted)), own_files(self.path)
        if self._holds_other_results(own):
            table = [_TABLE] if (self.path / _TABLE).exists() else []  # even if it is the user's: it is in the way
            self._folder.change(chain(described.items(), self._copies(kept)), own + table, keep=True)
            return
        same = _MANIFEST in own and (self.path / _MANIFEST).read_bytes() == described[_MANIFEST]
        outdated = {*described, *filter(is_object, own), *(() if same and len(kept) == len(self._wanted) else _DERIVED)}
        # Damaged runs and failures go now, so that a study that is stopped again has only sound runs to report.
        redone = {f"runs/{name}" for name in self._wanted if name not in self._sound}
        old = [name for name in own if name in outdated or "/".join(name.split("/")[:2]) in redone]
        self._folder.change(chain(described.items(), self._copies(n for n in kept if n not in self._sound)), old)

    def store(self, name: str, outcome: Outcome) -> None:
        """Write a run's folder, whole or not at all."""
        digest = self._wanted[name]
        ended = _stating_format({"fingerprint": digest, "status": outcome.status, "message": outcome.message})
        files = sealed({PROVENANCE: _provenance(digest)} | outcome.files | {_OUTCOME: ended})
        self._folder.change((f"runs/{name}/{file}", content) for file, content in files.items())

    def write_table(self, content: bytes) -> None:
        """Put `runs.csv` in place."""
        self._folder.change([(_TABLE, content)], [_TABLE] if (self.path / _TABLE).is_file() else [])

    def _copies(self, names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """The files of these runs, each read from the stored run with the same fingerprint."""
        for name in names:
            source = self._runs / self._reusable[self._wanted[name]]
            for file in (PROVENANCE, *listed_files(source)):
                yield f"runs/{name}/{file}", (source / file).read_bytes()

    def _holds_other_results(self, own: list[str]) -> bool:
        """Whether the folder is not a study's, or has or lists a run that is not one of this study's."""
        if any("/" not in name and name not in (PROVENANCE, _MANIFEST, *_DERIVED) for name in own):
            return True
        if any(digest and digest != self._wanted.get(name) for name, digest in self._held.items()):
            return True
        if provenance_of(self.path).get("fingerprint") == self._fingerprint:
            return False
        # A damaged run may not say what it was. And a user short of space may have kept only the table and report.
        unknown = {name for name, digest in self._held.items() if not digest and own_files(self._runs / name)}
        summed_up = any(name in own for name in _DERIVED)
        try:
            listed = {str(run["folder"]): run["fingerprint"] for run in stored(self.path / _MANIFEST)["runs"]}
        except (KeyError, TypeError):
            return summed_up or bool(unknown)
        return any(
            name not in listed or listed[name] != self._wanted.get(name)
            for name in unknown.union(listed if summed_up else ())
        )


def _stating_format(data: Mapping[str, Any]) -> bytes:
    return to_json({"format": FORMAT, **data})


def _provenance(digest: str) -> bytes:
    return _stating_format({"fingerprint": digest, "versions": versions()})


def _outcome(run: Path) -> dict[str, str]:
    """How a run ended, unless the file that says so is damaged."""
    outcome, digest = stored(run / _OUTCOME), listed_files(run).get(_OUTCOME)
    if outcome and digest in (None, file_digest(run / _OUTCOME)):
        return {key: str(value) for key, value in outcome.items()}
    return {}
