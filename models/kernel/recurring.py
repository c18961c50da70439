"""A bank's values at inputs that recur, as depth levels and months do.

While all samples stand on few distinct inputs, an expansion is summed at all of them at once, with vector instructions
and no exponential, and then only looked up until it changes. Each sum has the terms of `bank.evaluate` in the same
order, so the values are the same to the last bit.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.arrays import Floats, Ints
from models.compiled import inlined, inner
from models.kernel.bank import Bank, evaluate_each
from models.kernel.kernels import kernel_arguments, kernel_values
from models.kernel.vectors import find, same

# With more inputs for each reader than 24 ÷ (outputs + 2), summing every output at all of them costs about as much as
# the readers' own sums and exponentials.
_BUDGET, _OVERHEAD = 24, 2
_MOST_INPUTS = 256  # a place fits in a byte


class Recurring(NamedTuple):
    """The distinct inputs met so far. The first that finds no room ends their use."""

    size: Ints  # one entry
    points: Floats  # point, input
    gram: Floats
    places: NDArray[np.uint8]  # expansion, element: which point it was when last summed
    values: Floats  # expansion, output, point
    summed: Ints  # for each expansion, at how many points `values` holds. Set it to 0 when the expansion changes.


def new_recurring(bank: Bank, readers: float) -> Recurring:
    """For a bank in which an expansion has so many `readers` between two changes, on average."""
    (expansions, inputs, _), outputs = bank.points.shape, bank.weights.shape[1]
    room = min(_MOST_INPUTS, int(_BUDGET / (outputs + _OVERHEAD) * readers) + 1)
    return Recurring(
        np.zeros(1, dtype=np.int64),
        np.zeros((room, inputs)),
        np.zeros((room, room)),
        np.zeros((expansions, room), dtype=np.uint8),
        np.zeros((expansions, outputs, room)),
        np.zeros(expansions, dtype=np.int64),
    )


@inner
def look_up_each(met: Recurring, bank: Bank, members: Ints, x: Floats, out: Floats) -> None:
    """As `evaluate_each`."""
    place = np.uint64(_place(met, bank, x))
    for k in range(len(members) if _in_use(met) else 0):
        member = np.uint64(members[k])
        if met.summed[member] <= np.int64(place):
            _sum(met, bank, members[k])
        for output in range(out.shape[1]):
            out[k, output] = met.values[member, output, place]
    if not _in_use(met):
        evaluate_each(bank, members, x, out)


@inlined
def _in_use(met: Recurring) -> bool:
    return bool(met.size[0] <= len(met.points))


@inner
def _sum(met: Recurring, bank: Bank, member: int) -> None:
    places, order = met.places[member], bank.order[member]
    if order > len(places):
        met.size[0] = len(places) + 1
    for m in range(order if _in_use(met) else 0):
        if not same(met.points[places[m]], bank.points[member, :, m]):
            places[m] = _place(met, bank, bank.points[member, :, m])
    size = met.summed[member] = met.size[0]
    for output in range(bank.weights.shape[1] if _in_use(met) else 0):
        values = met.values[member, output]
        for point in range(size):
            values[point] = 0.0
        for m in range(order):
            weight, row = bank.weights[member, output, m], met.gram[places[m]]
            for point in range(size):
                values[point] += weight * row[point]


@inner
def _place(met: Recurring, bank: Bank, x: Floats) -> int:
    """Where `x` is among the points, which it joins if it is new. It is 0 once there are too many."""
    size: int = met.size[0]
    if not _in_use(met):
        return 0
    place = find(met.points, size, x)
    if place >= 0:
        return place
    met.size[0] += 1
    if not _in_use(met):
        return 0
    for axis in range(len(x)):
        met.points[size, axis] = x[axis]
    kernel_arguments(bank.kernel, met.points.T, size + 1, met.points[size], met.gram[size])
    kernel_values(bank.kernel, met.gram[size], size + 1)
    for other in range(size):
        met.gram[other, size] = met.gram[size, other]
    return size
