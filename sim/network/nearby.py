"""Which nodes are near each other. Too many pairs are refused before they are all listed."""

import math
from collections.abc import Callable

import numpy as np

from models.arrays import Floats, Ints
from models.channel.geometry import EARTH_RADIUS, cartesian, pairs_within
from sim.network.pairs import check_link_count, distinct, packed, unpacked
from sim.settings import limits
from sim.settings.errors import InputError

_FEW = 200  # up to here, trying every pair is quicker than importing a k-d tree
_ROUNDING = 1e-9
_BATCH = 4096  # nodes whose pairs are counted between checks
_CHOICES = 200_000  # nearest nodes that are found between checks
_SAMPLED, _SAMPLED_STEPS, _SURE = 8, 32, 6  # nodes, in roots of their number; steps; and standard errors


def in_range(positions: Floats, radius: float, degrees: bool) -> Ints:
    """The pairs of rows, smaller first, that are less than `radius` apart."""
    if len(positions) ** 2 > limits.LINKS:
        from scipy.spatial import KDTree

        points, links = cartesian(positions, degrees), 0
        chord = 2 * EARTH_RADIUS * np.sin(min(radius / EARTH_RADIUS, np.pi) / 2) if degrees else radius
        tree = KDTree(points, balanced_tree=False)
        for first in range(0, len(points), _BATCH):
            batch = KDTree(points[tree.indices[first : first + _BATCH]])
            links += int(batch.count_neighbors(tree, chord * (1 - _ROUNDING))) - batch.n
            check_link_count(links, exact=False)
    return pairs_within(positions, radius, degrees)


def ever_in_range(tracks: Floats, radius: float, degrees: bool) -> Ints:
    """The packed pairs, smaller first, that are in range at some step. `tracks` go by step and node."""
    met, fresh, waiting = np.empty(0, dtype=np.int64), [], 0
    # Steps that are far apart share the fewest pairs, so from coarse to fine the limit is passed soonest.
    for step in sorted(range(len(tracks)), key=lambda step: -(step & -step)):
        fresh.append(packed(*in_range(tracks[step], radius, degrees).T))
        waiting += len(fresh[-1])
        if 2 * waiting > len(met):
            met, fresh, waiting = distinct(met, *fresh), [], 0
            check_link_count(2 * len(met), exact=False)
    return distinct(met, *fresh)


def check_meetings(track_of: Callable[[Ints], Floats], count: int, radius: float, degrees: bool) -> None:
    """Refuse nodes that will surely meet too many others, from the tracks of a few of them at some of the steps."""
    size = min(count, round(_SAMPLED * math.sqrt(count)))
    tracks = track_of(np.random.default_rng(0).choice(count, size, replace=False))
    met = np.concatenate(unpacked(ever_in_range(tracks[:: len(tracks) // _SAMPLED_STEPS + 1], radius, degrees)))
    links = np.bincount(met, minlength=size) * (count * (count - 1) / (size - 1))  # as each node would have it
    # Each pair counts at both its ends, which doubles the standard error.
    check_link_count(int(links.mean() - _SURE * 2 * links.std() / math.sqrt(size)), exact=False)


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
