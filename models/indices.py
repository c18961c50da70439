"""Quick checks of arrays of indices, for calls that are made in every round."""

from models.arrays import Ints
from models.compiled import compiled


@compiled
def all_below(indices: Ints, count: int) -> bool:
    """Whether each is from 0 and below `count`."""
    inside = True
    for index in indices:
        inside &= 0 <= index < count
    return inside


@compiled
def are_rising(indices: Ints) -> bool:
    """Whether each is above the one before."""
    rising = True
    for n in range(1, len(indices)):
        rising &= indices[n] > indices[n - 1]
    return rising


@compiled
def run_length(indices: Ints) -> int:
    """How often each index is repeated in a row, if that is the same for all. Else 0."""
    length = 1
    while length < len(indices) and indices[length] == indices[0]:
        length += 1
    if len(indices) % length:
        return 0
    for first in range(0, len(indices), length):
        for n in range(first + 1, first + length):
            if indices[n] != indices[first]:
                return 0
    return length
