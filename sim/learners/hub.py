"""The sensor that others send to: `central`'s sink and `fedavg`'s server."""

import numpy as np

from sim.sensors.learner import Calibration
from sim.settings.errors import InputError, suggest

_SOURCES = 100


def choose_hub(calibration: Calibration, name: str | None, key: str) -> str:
    """`name`, if there is such a sensor. By default, the one with the fewest hops to the others, or to 100 of them."""
    names = calibration.names
    if name is not None:
        if name not in names:
            raise InputError(f"There is no sensor '{name}'. {suggest(name, names)}", key)
        return name
    from scipy.sparse import csgraph, csr_array

    problem, count = calibration.problem, len(names)
    edges = (np.ones(len(problem.neighbour)), problem.neighbour, problem.first_edge)
    graph: csr_array[np.float64] = csr_array(edges, shape=(count, count))
    sources = np.unique(np.linspace(0, count - 1, _SOURCES).round().astype(int))
    hops = csgraph.dijkstra(graph, indices=sources, unweighted=True)
    return names[int(np.minimum(hops, count).sum(axis=0).argmin())]
