"""Which nodes are near each other. Too many pairs are refused before they are all listed."""

import math
from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

from models.arrays import Floats, Ints
from models.channel.geometry import EARTH_RADIUS, cartesian, distances, pairs_within
from sim.network.pairs import check_link_count, distinct, packed, unpacked
from sim.settings import limits
from sim.settings.errors import InputError

_FEW = 200  # up to here, trying every pair is quicker than importing a k-d tree
_ROUNDING = 1e-9
_BATCH = 4096  # nodes whose pairs are counted between checks
_CHOICES = 200_000  # nearest nodes that are found between checks
_SAMPLES = (8, 24)  # nodes, in roots of their number
_SURE = 6  # standard errors
_UNSEEN = 21  # a sample that should hold so many nodes of some kind holds none once in 10⁹
_SETTLED = 1.02  # twice the steps find at most so many times the pairs


def _chord(radius: float, degrees: bool) -> float:
    return 2 * EARTH_RADIUS * math.sin(min(radius / EARTH_RADIUS, math.pi) / 2) if degrees else radius


def _check_pairs(points: Floats, chord: float) -> None:
    from scipy.spatial import KDTree

    tree, links = KDTree(points, balanced_tree=False), 0
    for first in range(0, len(points), _BATCH):
        batch = KDTree(points[tree.indices[first : first + _BATCH]])
        links += int(batch.count_neighbors(tree, chord * (1 - _ROUNDING))) - batch.n
        check_link_count(links, exact=False)


def in_range(positions: Floats, radius: float, degrees: bool) -> Ints:
    """The pairs of rows, smaller first, that are less than `radius` apart."""
    if len(positions) ** 2 > limits.LINKS:
        _check_pairs(cartesian(positions, degrees), _chord(radius, degrees))
    return pairs_within(positions, radius, degrees)


def _newly_in_range(positions: Floats, others: Floats, radius: float, degrees: bool) -> Ints:
    """The packed pairs in range, less most of those that are so in one of the `others`, which go by step and node."""
    if len(positions) <= _FEW:
        return packed(*pairs_within(positions, radius, degrees).T)
    from scipy.spatial import KDTree

    points, chord = cartesian(positions, degrees), _chord(radius, degrees)
    if len(points) ** 2 > 4 * limits.LINKS:
        # To count takes as long as to list, so it is done only where a few nodes hint at far too many pairs.
        few = KDTree(points[np.random.default_rng(0).integers(len(points), size=len(points) // 16)])
        if 16**2 * (few.count_neighbors(few, chord) - few.n) > 2 * limits.LINKS:
            _check_pairs(points, chord)
    pairs = KDTree(points, balanced_tree=False).query_pairs(radius * (1 + _ROUNDING), output_type="ndarray")
    a, b = np.ascontiguousarray(pairs.T, np.int64)
    for other in cartesian(others, degrees):
        with np.errstate(over="ignore"):
            squares = sum(np.square(axis.take(a) - axis.take(b)) for axis in other.T)
        apart = np.flatnonzero(squares >= 0.99 * chord * chord)
        a, b = a.take(apart), b.take(apart)
    return packed(a, b)[distances(positions.take(a, axis=0), positions.take(b, axis=0), degrees) < radius]


def _meetings(tracks: Floats, radius: float, degrees: bool) -> Iterator[Ints]:
    """The packed pairs in range at the first and last step, then also midway, and so on until all steps are seen.

    Steps that are far apart share the fewest pairs, so in this order the limit is passed soonest.
    """
    last, met = len(tracks) - 1, np.empty(0, dtype=np.int64)
    steps, spans = [(0, list[int]()), (last, [0])], [(0, last)]
    while steps:
        fresh, waiting = [], 0
        for step, seen in steps:
            fresh.append(_newly_in_range(tracks[step], tracks[seen], radius, degrees))
            waiting += len(fresh[-1])
            if step == steps[-1][0] or (2 * (len(met) + waiting) > limits.LINKS and 20 * waiting > len(met)):
                met, fresh, waiting = distinct(met, *fresh), [], 0
                check_link_count(2 * len(met), exact=False)
        yield met
        steps = [((start + end) // 2, [start, end]) for start, end in spans if end - start > 1]
        spans = [span for step, (start, end) in steps for span in ((start, step), (step, end))]


def ever_in_range(tracks: Floats, radius: float, degrees: bool) -> Ints:
    """The packed pairs, smaller first, that are in range at some step. `tracks` go by step and node."""
    return deque(_meetings(tracks, radius, degrees), maxlen=1).pop()


def check_meetings(track_of: Callable[[Ints], Floats], count: int, radius: float, degrees: bool) -> None:
    """Refuse nodes that will surely meet too many others, from the tracks of a few, and then of more if in doubt."""
    order = np.random.default_rng(0).permutation(count)
    for size in (round(roots * math.sqrt(count)) for roots in _SAMPLES if 2 * roots < math.sqrt(count)):
        mean = 0.0
        for met in _meetings(track_of(order[:size]), radius, degrees):
            # The links in all, as each node would have it.
            links = np.bincount(np.concatenate(unpacked(met)), minlength=size) * (count * (count - 1) / (size - 1))
            mean, before = links.mean(), mean
            # Each pair counts at both its ends, which doubles the error.
            error = 2 * math.hypot(_SURE * links.std() / math.sqrt(size), _UNSEEN * mean / size)
            check_link_count(int(mean - error), exact=False)
            if mean < _SETTLED * before:
                break
        if mean < limits.LINKS:
            return


def nearest(points: Floats, count: int) -> Ints:
    """For each point, a row of the `count` others that are nearest to it, in order."""
    if len(points) <= _FEW:
        with np.errstate(over="ignore"):
            squares = np.square(points[:, None] - points).sum(axis=2)
        order = squares.argsort(axis=1)[:, : count + 2]
        ranked = np.take_along_axis(squares, order, axis=1)
        # Ties are the tree's to break, so that they fall the same way among few points as among many.
        if (ranked[:, :-1] < ranked[:, 1:] * (1 - _ROUNDING)).all():
            return np.asarray(order[:, 1 : count + 1])

    from scipy.spatial import KDTree

    tree, found = KDTree(points), np.empty((len(points), count + 1), dtype=np.int64)
    reach, links, batch = np.full(len(points), np.inf), len(points) * count, _CHOICES // (count + 1) + 1
    # In the tree's own order, one search finds in the cache what the last one used.
    for first in range(0, len(points), batch):
        rows = tree.indices[first : first + batch]
        apart, found[rows] = (np.reshape(part, (len(rows), -1)) for part in tree.query(points[rows], count + 1))
        if np.isinf(apart[:, -1]).any():
            raise InputError("These nodes are too far apart to measure. Give positions in metres or in degrees.")
        # To choose a node whose own choices are all nearer adds a link back.
        reach[rows] = apart[:, -1]
        links += int(np.count_nonzero(apart > reach[found[rows]]))
        check_link_count(links, exact=False)
    itself = found == np.arange(len(points))[:, None]
    itself[~itself.any(axis=1), -1] = True  # where more than `count` others stand on the same spot
    return np.reshape(found[~itself], (len(points), count))
