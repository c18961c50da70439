"""Vector arithmetic for compiled code that may not allocate."""

from models.arrays import Floats
from models.compiled import inlined


@inlined
def copy(target: Floats, source: Floats) -> None:
    """target ← source, over the length of `target`."""
    for m in range(len(target)):
        target[m] = source[m]


@inlined
def subtract(target: Floats, source: Floats, times: float) -> None:
    """target −= times · source, over the length of `target`."""
    for m in range(len(target)):
        target[m] -= times * source[m]


@inlined
def dot(left: Floats, right: Floats, count: int) -> float:
    """The product of the first `count` entries."""
    total = 0.0
    for m in range(count):
        total += left[m] * right[m]
    return total


@inlined
def same(left: Floats, right: Floats) -> bool:
    """Whether all entries are equal."""
    axis = 0
    while axis < len(left) and left[axis] == right[axis]:
        axis += 1
    return axis == len(left)


@inlined
def find(rows: Floats, count: int, x: Floats) -> int:
    """Which of the first `count` rows is `x`, or −1."""
    for m in range(count):
        if same(x, rows[m]):
            return m
    return -1
