"""A search's folder: the runs so far in `trials.json`, and `break.json` once it has ended."""

from collections.abc import Mapping
from dataclasses import asdict
from time import monotonic

from analysis.verdicts import Verdict
from sim.recording.record import FORMAT
from sim.running.encoding import PROVENANCE, to_json
from sim.running.folder import Folder
from sim.running.ownership import REPORT, is_intact, own_files, provenance_of, sealed, stored
from sim.running.provenance import versions
from sim.verdicts.search.logbook import Effect

_TRIALS = "trials.json"
_PATIENCE = 20  # times as long as the last write took, which keeps writing to a twentieth of a search


class SearchFolder:
    """Holds one search and nothing else. `effects` has each finished run by its job's purpose and fingerprint."""

    def __init__(self, folder: Folder, fingerprint: str) -> None:
        self._folder, self._fingerprint, self._due = folder, fingerprint, 0.0
        same = provenance_of(folder.path).get("fingerprint") == fingerprint and is_intact(folder.path)
        trials = stored(folder.path / _TRIALS).get("trials", {}) if same else {}
        self.effects = {
            key: Effect([Verdict.read(verdict) for verdict in trial["verdicts"]], trial["refusal"])
            for key, trial in trials.items()
        }
        self.write({}, keep=not same)

    def add(self, key: str, effect: Effect) -> None:
        """Note a finished run."""
        self.effects[key] = effect
        if monotonic() >= self._due:
            self.write({})

    def write(self, results: Mapping[str, bytes], *, keep: bool = False) -> None:
        """Store the runs so far with these results, in place of what was there. With `keep`, that is set aside."""
        started, path = monotonic(), self._folder.path
        trials = {key: asdict(self.effects[key]) for key in sorted(self.effects)}
        provenance = {"format": FORMAT, "fingerprint": self._fingerprint, "versions": versions()}
        so_far = {"format": FORMAT, "search_fingerprint": self._fingerprint, "trials": trials}
        files = {PROVENANCE: to_json(provenance), _TRIALS: to_json(so_far), **results}
        old = own_files(path)
        reports = {f"{name.rpartition('/')[0]}/{REPORT}" for name in old if name.endswith("/summary.json")}
        self._folder.change(sealed(files).items(), {*old, *(n for n in reports if (path / n).is_file())}, keep=keep)
        self._due = monotonic() + _PATIENCE * (monotonic() - started)
