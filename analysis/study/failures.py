"""The failures of a study's runs that their final values do not show, as each run's own opening finds them."""

import numpy as np
from numpy.typing import NDArray

from analysis.coalition import opening as coalition
from analysis.results import Run
from analysis.sensors import opening as sensors
from analysis.study.design import Design


def own_failures(design: Design) -> dict[str, NDArray[np.bool_]]:
    """A clause for each kind of failure, and whether it befell each run."""
    found: dict[str, NDArray[np.bool_]] = {}
    for number, entry in enumerate(design.entries):
        if entry.status == "done":
            run = Run.load(entry.folder)
            parts = [part for name, part in (("coalition", coalition), ("sensors", sensors)) if name in run.about]
            for kind in (kind for part in parts for kind in part.contribution(run).kinds):
                found.setdefault(kind, np.zeros(len(design.entries), dtype=bool))[number] = True
    return found
