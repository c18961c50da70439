"""The failures of a study's runs that their final values do not show, as each run's own opening finds them."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from analysis.coalition import opening as coalition
from analysis.results import Run
from analysis.sensors import opening as sensors


def own_failures(folders: Iterable[Path]) -> Counter[str]:
    """A clause for each kind of failure, and how many of these runs it befell."""
    found = Counter[str]()
    for run in map(Run.load, folders):
        for name, part in (("coalition", coalition), ("sensors", sensors)):
            if name in run.about:
                found.update(part.contribution(run).kinds)
    return found
