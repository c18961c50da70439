"""Where to draw nodes that have no position."""

import numpy as np
from numpy.typing import NDArray

_SPRUNG_NODES = 300
_PIVOTS = 30


def laid_out(count: int, pairs: NDArray[np.int64]) -> NDArray[np.float64]:
    """Repeatable (x, y) for each node, such that linked nodes are near each other."""
    import networkx as nx  # these take long to load, and most networks have positions
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import shortest_path

    if count <= _SPRUNG_NODES:
        graph = nx.empty_graph(count)
        graph.add_edges_from(pairs.tolist())
        places = nx.spring_layout(graph, seed=0, iterations=200)
        return np.array([places[node] for node in range(count)])
    # Springs take quadratic time. This is Brandes and Pich's pivot scaling, on hops from a few nodes.
    links = coo_array((np.ones(len(pairs)), tuple(pairs.T.astype(np.int32))), shape=(count, count)).tocsr()
    pivots = np.linspace(0, count - 1, _PIVOTS).astype(np.int32)
    hops = shortest_path(links, directed=False, unweighted=True, indices=pivots).T
    squares = np.where(np.isfinite(hops), hops, hops[np.isfinite(hops)].max() + 1) ** 2
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    directions, sizes, _ = np.linalg.svd(squares, full_matrices=False)
    places = directions[:, :2] * sizes[:2]
    # Nodes with the same neighbours would hide each other.
    return np.asarray(places / np.abs(places).max() + np.random.default_rng(0).normal(0, 0.01, places.shape))


def beside(placed: NDArray[np.float64], count: int) -> NDArray[np.float64]:
    """(x, y) for nodes with no position, on an arc above those that have one."""
    low, high = placed.min(axis=0), placed.max(axis=0)
    size = (high - low).max() or 1.0
    angles = np.linspace(np.pi, 0, count + 2)[1:-1]
    x = (low[0] + high[0] + size * np.cos(angles)) / 2
    return np.column_stack([x, high[1] + size * (0.05 + 0.25 * np.sin(angles))])
