"""Storage for many kernel expansions of one shape, and their evaluation."""

from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Ints
from models.compiled import compiled, inner
from models.kernel.kernels import Kernel, KernelCode, kernel_arguments, kernel_values
from models.kernel.vectors import dot

_BATCH = 1024  # kernel values computed at once: long enough to vectorise, short enough to stay in cache


class Bank(NamedTuple):
    """Expansion i is f(x) = Σ weights[i, :, m] κ(points[i, :, m], x) over m < order[i]."""

    kernel: KernelCode
    order: Ints
    points: Floats  # expansion, input, element
    weights: Floats  # expansion, output, element
    factor: Floats  # the Gram matrix's Cholesky factor, as `cholesky` stores it
    inverse: Floats  # the diagonal of the Gram matrix's inverse
    peak: Floats  # the largest that each such entry has been since it was last computed afresh
    values: Floats  # scratch for kernel values


class Staging(NamedTuple):
    """Elements about to join an expansion, and KOMP's scratch space. One serves a whole bank."""

    points: Floats  # element, input
    weights: Floats  # element, output
    schur: Floats
    solved: Floats  # element: L⁻¹ of its kernel values against the dictionary
    column: Floats


def new_bank(kernel: Kernel, size: int, inputs: int, outputs: int, capacity: int = 16) -> Bank:
    """`size` functions that are zero everywhere."""
    return _allocate(kernel.code(inputs), np.zeros(size, dtype=np.int64), outputs, capacity)


def new_staging(bank: Bank) -> Staging:
    """Scratch space to match the bank's capacity."""
    (_, inputs, capacity), outputs = bank.points.shape, bank.weights.shape[1]
    return Staging(
        np.zeros((capacity, inputs)),
        np.zeros((capacity, outputs)),
        np.zeros(capacity),
        np.zeros((capacity, capacity)),
        np.zeros(capacity),
    )


def grown(bank: Bank, needed: int) -> Bank:
    """The same functions, each with room for at least `needed` elements."""
    old = bank.points.shape[2]
    larger = _allocate(bank.kernel, bank.order, bank.weights.shape[1], (max(needed, old * 5 // 4) + 7) // 8 * 8)
    larger.factor[:, :old, :old] = bank.factor
    for name in ("points", "weights", "inverse", "peak"):
        getattr(larger, name)[..., :old] = getattr(bank, name)
    return larger


def _allocate(kernel: KernelCode, order: Ints, outputs: int, capacity: int) -> Bank:
    size = len(order)
    return Bank(
        kernel,
        order,
        np.zeros((size, len(kernel.scales), capacity)),
        np.zeros((size, outputs, capacity)),
        np.zeros((size, capacity, capacity)),
        np.zeros((size, capacity)),
        np.zeros((size, capacity)),
        np.zeros(_BATCH + capacity),
    )


@inner
def evaluate_each(bank: Bank, members: Ints, x: Floats, out: Floats) -> None:
    """out[k] ← the value at `x` of expansion members[k]."""
    first = 0
    while first < len(members):
        stop, used = first, 0
        while stop < len(members) and used <= _BATCH:
            member = members[stop]
            kernel_arguments(bank.kernel, bank.points[member], bank.order[member], x, bank.values[used:])
            used += bank.order[member]
            stop += 1
        kernel_values(bank.kernel, bank.values, used)
        used = 0
        for k in range(first, stop):
            member = members[k]
            for output in range(out.shape[1]):
                out[k, output] = dot(bank.weights[member, output], bank.values[used:], bank.order[member])
            used += bank.order[member]
        first = stop


@inner
def kernel_row(bank: Bank, member: int, x: Floats, out: Floats) -> None:
    """out ← the kernel's values between `x` and one expansion's dictionary."""
    kernel_arguments(bank.kernel, bank.points[member], bank.order[member], x, out)
    kernel_values(bank.kernel, out, bank.order[member])


@inner
def evaluate(bank: Bank, member: int, x: Floats, out: Floats) -> None:
    """out ← the value at `x` of one expansion."""
    kernel_row(bank, member, x, bank.values)
    for output in range(len(out)):
        out[output] = dot(bank.weights[member, output], bank.values, bank.order[member])


def predict(bank: Bank, members: Ints, inputs: Floats) -> Floats:
    """For each row of `inputs`, the value of the expansion that `members` names for it."""
    out = np.empty((len(inputs), bank.weights.shape[1]))
    _predict(bank, members, inputs, out)
    return out


@compiled
def _predict(bank: Bank, members: Ints, inputs: Floats, out: Floats) -> None:
    for row in range(len(inputs)):
        evaluate(bank, members[row], inputs[row], out[row])


def squared_norm(bank: Bank, member: int) -> float:
    """An expansion's squared Hilbert norm, summed over its outputs."""
    order = bank.order[member]
    lower = np.tril(bank.factor[member, :order, :order])
    return float(np.square(bank.weights[member, :, :order] @ lower).sum())
