"""Which nodes have lost their way to the rest."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]


def cut_off(pairs: Ints, cut: Ints, up: NDArray[np.bool_]) -> Ints:
    """The running nodes outside the largest piece that is left of their part of the network.

    `cut` holds the rows of `pairs` that are down. Where no link of a part is left, all its nodes are cut off.
    """
    if not len(cut):
        return cut
    whole, left = _pieces(pairs, len(up)), _pieces(np.delete(pairs, cut, axis=0), len(up))
    sizes = np.bincount(left, up)
    by_size = np.lexsort((-left, sizes[left]))
    largest = np.zeros(whole.max() + 1, dtype=np.int64)
    largest[whole[by_size]] = left[by_size]  # of those written to one place, the last stays
    return np.flatnonzero(up & (np.bincount(whole)[whole] > 1) & ((left != largest[whole]) | (sizes[left] == 1)))


def _pieces(pairs: Ints, count: int) -> Ints:
    # Importing these takes a twentieth of a run's time, and most runs cut nothing.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(pairs)), tuple(pairs.T.astype(np.int32))), shape=(count, count)).tocsr()
    return np.asarray(connected_components(links, directed=False)[1], dtype=np.int64)
