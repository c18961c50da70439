"""`data.split`: how a table's rows are dealt among stations."""

from typing import ClassVar

import numpy as np

from models.arrays import Floats, Ints, rows_by_owner
from sim.settings.errors import InputError
from sim.settings.kinds import Kind
from sim.settings.units import Count, Positive


class Split(Kind):
    """The base of the ways to deal rows. A row's `key` is the number of its label, or else its first target."""

    family: ClassVar[str] = "split"
    home: ClassVar[str] = __name__
    skewed: ClassVar[bool] = True  # whether stations get different labels or targets

    def deal(self, keys: Floats, stations: int, draws: np.random.Generator) -> Ints:
        """The station of each training row. Every station gets one at least."""
        raise NotImplementedError


class Iid(Split):
    """Shuffled, and dealt in equal numbers."""

    kind: ClassVar[str] = "iid"
    skewed: ClassVar[bool] = False

    def deal(self, keys: Floats, stations: int, draws: np.random.Generator) -> Ints:
        return draws.permutation(len(keys)) % stations


class Shards(Split):
    """Sorted by label or target and cut into equal runs, which are dealt at random (McMahan et al., 2017)."""

    kind: ClassVar[str] = "shards"
    per_station: Count = 2
    """How many runs each station gets."""

    def deal(self, keys: Floats, stations: int, draws: np.random.Generator) -> Ints:
        if (shards := stations * self.per_station) > len(keys):
            message = f"{len(keys):,} training rows cannot make {shards:,} shards. Lower this, or data.stations."
            raise InputError(message, "data.split.per_station")
        ranks = np.lexsort((draws.permutation(len(keys)), keys)).argsort()
        return np.asarray(draws.permutation(shards)[ranks * shards // len(keys)] % stations)


class Dirichlet(Split):
    """Each label's rows go to the stations in shares drawn from a Dirichlet distribution (Yurochkin et al., 2019).

    Stations differ in size. One that would get no row takes one from the largest.
    """

    kind: ClassVar[str] = "dirichlet"
    alpha: Positive = 0.5
    """The concentration. At 0.1 a station has few labels, and at 100 all have much the same."""

    def deal(self, keys: Floats, stations: int, draws: np.random.Generator) -> Ints:
        owners = np.empty(len(keys), dtype=np.int64)
        for label in np.unique(keys):
            rows, shares = np.flatnonzero(keys == label), draws.dirichlet(np.full(stations, self.alpha))
            owners[rows] = np.searchsorted(shares.cumsum()[:-1], _evenly(len(rows), draws), side="right")
        sizes = np.bincount(owners, minlength=stations)
        for empty in np.flatnonzero(sizes == 0):
            largest = sizes.argmax()
            owners[draws.choice(np.flatnonzero(owners == largest))] = empty
            sizes[largest] -= 1
        return owners


def deal_alike(keys: Floats, trained: Floats, owners: Ints, draws: np.random.Generator) -> Ints:
    """Stations for test rows, so that each has a key as often as among its training rows, whose keys are `trained`.

    A key that no training row has goes with the next larger one.
    """
    order = np.lexsort((owners, trained))
    known, firsts, counts = np.unique(trained[order], return_index=True, return_counts=True)
    groups = np.searchsorted(known, keys).clip(max=len(known) - 1)
    places = np.empty(len(keys))
    for _, rows in rows_by_owner(groups):
        places[rows] = _evenly(len(rows), draws)
    return np.asarray(owners[order[firsts[groups] + (places * counts[groups]).astype(np.int64)]])


def _evenly(count: int, draws: np.random.Generator) -> Floats:
    """Evenly spaced points in [0, 1), shifted and shuffled at random, so that a share's count is within one of due."""
    return np.asarray((draws.permutation(count) + draws.random()) / count)
