"""Pairs of nodes as arrays. A pair is one number, so that pairs sort by their first node and then their second."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from models.arrays import Ints
from sim.settings import limits
from sim.settings.errors import InputError

_SHIFT = 32


@dataclass(frozen=True)
class NamedPairs:
    """Links from `first` to `second`, which index `names`. They may repeat, and go both ways unless `directed`."""

    names: list[str]
    first: Ints
    second: Ints
    directed: bool = False


def named_pairs(links: Iterable[tuple[str, str]], *, directed: bool, also: Iterable[str] = ()) -> NamedPairs:
    """Links between names. `also` are nodes that need not have a link."""
    number = {name: n for n, name in enumerate(also)}
    ends = np.array([number.setdefault(name, len(number)) for link in links for name in link], dtype=np.int64)
    return NamedPairs(list(number), ends[::2], ends[1::2], directed)


def packed(first: Ints, second: Ints) -> Ints:
    """A number for each pair."""
    return first << _SHIFT | second


def unpacked(pairs: Ints) -> tuple[Ints, Ints]:
    """The first and the second node of each pair."""
    return pairs >> _SHIFT, pairs & ((1 << _SHIFT) - 1)


def flipped(pairs: Ints) -> Ints:
    """Each pair the other way round."""
    first, second = unpacked(pairs)
    return packed(second, first)


def distinct(*parts: Ints) -> Ints:
    """The pairs in any of `parts`, sorted and each once. On millions, `np.unique` takes many times as long."""
    pairs = np.concatenate(parts)
    pairs.sort()
    new = np.ones(len(pairs), dtype=bool)
    new[1:] = pairs[1:] != pairs[:-1]
    return pairs[new]


def both_ways(pairs: Ints) -> Ints:
    """These pairs and their reverses, sorted and each once."""
    return distinct(pairs, flipped(pairs))


def components(count: int, pairs: Ints) -> Ints:
    """For each of `count` nodes, the lowest node that a path joins it to, whichever way its links point."""
    lowest, (a, b) = np.arange(count), unpacked(pairs)
    while len(a):
        np.minimum.at(lowest, np.maximum(a, b), np.minimum(a, b))
        while ((further := lowest[lowest]) != lowest).any():
            lowest = further
        a, b = lowest[a], lowest[b]
        apart = a != b
        a, b = a[apart], b[apart]
    return lowest


def check_link_count(links: float, *, exact: bool = True) -> None:
    """Refuse too many directed links. Unless `exact`, there may be more than `links`."""
    if links > limits.LINKS:
        raise InputError(
            f"This topology has {'' if exact else 'at least '}{links:,.0f} directed links, past the limit of "
            f"{limits.LINKS:,}. Link fewer nodes, as with {{kind: nearest, neighbours: 8}}."
        )
