"""A study's folder: `study.json`, a folder for each run under `runs`, and `runs.csv` once all have ended."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sim.recording.record import FORMAT
from sim.running.encoding import PROVENANCE, to_json
from sim.running.folder import check_destination, set_aside, write_folder
from sim.running.provenance import versions
from sim.settings.errors import RunError
from sim.studies.jobs import Outcome

_MANIFEST = "study.json"
_OUTCOME = "outcome.json"
_DERIVED = ("runs.csv", "report.html")


class StudyFolder:
    """Holds the runs of one study and no others. `wanted` gives each run's fingerprint, by its folder's name."""

    def __init__(self, path: Path, wanted: Mapping[str, str]) -> None:
        check_destination(path)
        self.path, self._runs, self._wanted = path, path / "runs", wanted
        self._held = {run.name: ended for run in self._runs.glob("*") if (ended := _ended(run))}
        # A divergence would only happen again. A failure may have been the machine's, so it gets another try.
        self._reusable = {digest: name for name, (digest, status) in self._held.items() if status != "failed"}

    def has(self, name: str) -> bool:
        """Whether there is a result for this run, even if under another name."""
        return self._wanted[name] in self._reusable

    def begin(self, manifest: Mapping[str, Any]) -> None:
        """Make this the folder of the study. Other results are set aside whole, and the runs that apply are kept."""
        content, described = to_json({"format": FORMAT, **manifest}), self.path / _MANIFEST
        kept = {name: self._reusable[digest] for name, digest in self._wanted.items() if self.has(name)}
        if self._holds_other_results():
            with tempfile.TemporaryDirectory(prefix=".shoal-", dir=self.path.resolve().parent) as staging:
                for name, source in kept.items():
                    shutil.copytree(self._runs / source, Path(staging, name))
                set_aside(self.path)
                self._describe(content)
                for name in kept:
                    shutil.move(Path(staging, name), self._runs / name)
            return
        if len(kept) < len(self._wanted) or not described.is_file() or described.read_bytes() != content:
            for name in _DERIVED:
                (self.path / name).unlink(missing_ok=True)
        self._describe(content)
        for name, source in kept.items():
            if self._held.get(name) != self._held[source]:
                self.copy(source, name)

    def store(self, name: str, outcome: Outcome) -> None:
        """Write a run's folder, whole or not at all."""
        digest = self._wanted[name]
        ended = {"format": FORMAT, "fingerprint": digest, "status": outcome.status, "message": outcome.message}
        files = {PROVENANCE: _provenance(digest)} | outcome.files | {_OUTCOME: to_json(ended)}
        # What stands here is a failure that we have tried again, or what a killed command left half written.
        shutil.rmtree(self._runs / name, ignore_errors=True)
        write_folder(self._runs / name, files)

    def copy(self, source: str, name: str) -> None:
        """Give a run the result of another with the same fingerprint."""
        origin = self._runs / source
        files = {str(path.relative_to(origin)): path.read_bytes() for path in origin.rglob("*") if path.is_file()}
        shutil.rmtree(self._runs / name, ignore_errors=True)
        write_folder(self._runs / name, files)

    def write(self, name: str, content: bytes) -> None:
        """Put one of the study's own files in place, whole or not at all."""
        unfinished = self.path / f".unfinished-{name}"
        try:
            unfinished.write_bytes(content)
            unfinished.replace(self.path / name)
        except OSError as error:
            unfinished.unlink(missing_ok=True)
            raise RunError(f"Cannot write to {self.path}: {error.strerror}. Finished runs are kept.") from None

    def _holds_other_results(self) -> bool:
        """Whether the folder is a single run's, or has or lists a run that is not one of this study's."""
        runs = [(name, digest) for name, (digest, _) in self._held.items()]
        if any((self.path / name).exists() for name in _DERIVED):
            # A user short of space may have deleted the runs, and kept their table and report.
            try:
                listed = json.loads((self.path / _MANIFEST).read_bytes())["runs"]
                runs += [(str(run["folder"]), run["fingerprint"]) for run in listed]
            except (OSError, ValueError, KeyError, TypeError):
                return True
        return (self.path / "summary.json").exists() or any(self._wanted.get(name) != digest for name, digest in runs)

    def _describe(self, manifest: bytes) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        self.write(PROVENANCE, _provenance(hashlib.sha256("".join(self._wanted.values()).encode()).hexdigest()))
        self.write(_MANIFEST, manifest)
        self._runs.mkdir(exist_ok=True)


def _provenance(digest: str) -> bytes:
    return to_json({"format": FORMAT, "fingerprint": digest, "versions": versions()})


def _ended(run: Path) -> tuple[str, str] | None:
    """The fingerprint and status of a run whose folder is whole."""
    try:
        outcome = json.loads((run / _OUTCOME).read_bytes())
        if outcome["status"] == "done":
            json.loads((run / "summary.json").read_bytes())
        return str(outcome["fingerprint"]), str(outcome["status"])
    except (OSError, ValueError, KeyError, TypeError):
        return None
