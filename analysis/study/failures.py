"""The failures of a study's runs that their final values do not show, as each run's own opening finds them."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from analysis.parts import part_modules
from analysis.results import Run


def own_failures(folders: Iterable[Path]) -> Counter[str]:
    """A clause for each kind of failure, and how many of these runs it befell."""
    found = Counter[str]()
    for run in map(Run.load, folders):
        if "faults.parquet" in run.files:  # or else it holds metrics alone, and has no opening
            found.update({kind: 1 for part in part_modules(run, "opening") for kind in part.contribution(run).kinds})
    return found
