"""Destructive kernel orthogonal matching pursuit with pre-fitting, at O(M²) an element.

With Q the inverse of the Gram matrix, dropping element j and refitting the rest moves the function by a squared
Hilbert norm of ‖w_j‖² / Q_jj. Successive projections are orthogonal, so these costs add up to the squared
distance from the function before any pruning. Only Q's diagonal is kept, beside a Cholesky factor: updating Q
itself by rank-one steps loses all accuracy at small budgets.
"""

import math

from models.arrays import Floats
from models.compiled import inlined, inner
from models.kernel import cholesky
from models.kernel.bank import Bank, Staging, kernel_row
from models.kernel.kernels import kernel_arguments, kernel_at_itself, kernel_values
from models.kernel.vectors import copy, dot, find, subtract

# Below this share of κ(x, x), a Schur complement is rounding error: the point lies in the dictionary's span.
_DEPENDENT = 1e-15
# An entry of Q's diagonal that has shrunk by this much has lost too many digits, and is computed afresh.
_CANCELLED = 1e-4


@inner
def compress(
    bank: Bank, staging: Staging, member: int, count: int, shrink: float, budget: float, max_order: int
) -> float:
    """Replace f by shrink · f plus the first `count` staged elements, then prune it.

    Elements go, cheapest first, while the function stays within `budget` or its order exceeds `max_order`.
    Returns the distance that pruning moved it. The bank needs room for all the staged elements.
    """
    weights = bank.weights[member]
    for output in range(len(weights)):
        for m in range(bank.order[member]):
            weights[output, m] *= shrink
    count = _merge_repeats(bank, staging, member, count)
    spent = _admit(bank, staging, member, count, budget * budget, max_order)
    return math.sqrt(_prune(bank, staging.column, member, spent, budget * budget, max_order))


@inner
def _merge_repeats(bank: Bank, staging: Staging, member: int, count: int) -> int:
    """Add the weight of each repeated point to its twin. Returns how many staged elements are left."""
    left = 0
    for new in range(count):
        x = staging.points[new]
        old = find(bank.points[member].T, bank.order[member], x)
        twin = find(staging.points, left, x)
        for output in range(staging.weights.shape[1]):
            if old >= 0:
                bank.weights[member, output, old] += staging.weights[new, output]
            elif twin >= 0:
                staging.weights[twin, output] += staging.weights[new, output]
        if old < 0 and twin < 0:
            copy(staging.points[left], x)
            copy(staging.weights[left], staging.weights[new])
            left += 1
    return left


@inner
def _admit(bank: Bank, staging: Staging, member: int, count: int, allowed: float, max_order: int) -> float:
    """Bring the staged elements into the dictionary or its span. Returns the squared error of the latter.

    They enter furthest from the span first. This pivoting keeps the factor accurate when many are nearly
    dependent, and ensures that once one is dependent, so are all the rest.
    """
    factor, weights = bank.factor[member], bank.weights[member]
    for new in range(count):
        solved, order = staging.solved[new], bank.order[member]
        kernel_row(bank, member, staging.points[new], solved)
        cholesky.solve_lower(factor, order, solved, 0)
        staging.schur[new] = kernel_at_itself(bank.kernel, staging.points[new]) - dot(solved, solved, order)

    spent = 0.0
    for left in range(count, 0, -1):
        order, new = bank.order[member], _furthest(staging.schur, left)
        schur, fit = staging.schur[new], staging.column
        copy(fit[:order], staging.solved[new])
        cholesky.solve_upper(factor, order, fit)
        cost = dot(staging.weights[new], staging.weights[new], len(weights)) * max(schur, 0.0)
        dependent = schur <= _DEPENDENT * kernel_at_itself(bank.kernel, staging.points[new])
        # Usually the newest element is the first to be pruned, and the factor need not grow only to shrink.
        doomed = left == 1 and (spent + cost <= allowed or order >= max_order)
        if dependent or (doomed and _is_cheapest(bank, member, fit, schur, cost)):
            for output in range(len(weights)):
                subtract(weights[output, :order], fit, -staging.weights[new, output])
            spent += cost
        else:
            _append(bank, staging, member, new, left)
        copy(staging.points[new], staging.points[left - 1])
        copy(staging.weights[new], staging.weights[left - 1])
        copy(staging.solved[new, : bank.order[member]], staging.solved[left - 1])
        staging.schur[new] = staging.schur[left - 1]
    return spent


@inner
def _append(bank: Bank, staging: Staging, member: int, new: int, count: int) -> None:
    """Move a staged element into the dictionary, and bring the others' rows up to date with it."""
    order, schur, fit = bank.order[member], staging.schur[new], staging.column
    inverse, peak = bank.inverse[member], bank.peak[member]
    cholesky.append(bank.factor[member], order, staging.solved[new], schur)
    for m in range(order):
        inverse[m] += fit[m] * fit[m] / schur
        peak[m] = max(peak[m], inverse[m])
    inverse[order] = peak[order] = 1 / schur
    for axis in range(staging.points.shape[1]):
        bank.points[member, axis, order] = staging.points[new, axis]
    for output in range(staging.weights.shape[1]):
        bank.weights[member, output, order] = staging.weights[new, output]
    bank.order[member] = order + 1

    kernel_arguments(bank.kernel, staging.points.T, count, staging.points[new], bank.values)
    kernel_values(bank.kernel, bank.values, count)
    for other in range(count):
        overlap = dot(staging.solved[other], staging.solved[new], order)
        entry = (bank.values[other] - overlap) / math.sqrt(schur)
        staging.solved[other, order] = entry
        staging.schur[other] -= entry * entry


@inner
def _prune(bank: Bank, column: Floats, member: int, spent: float, allowed: float, max_order: int) -> float:
    factor, inverse, peak, weights = (
        bank.factor[member],
        bank.inverse[member],
        bank.peak[member],
        bank.weights[member],
    )
    while bank.order[member] > 0:
        order, victim, least = bank.order[member], 0, math.inf
        for m in range(order):
            cost = _squared_weight(weights, m) / inverse[m]
            if cost < least:
                victim, least = m, cost
        forced = order > max_order
        if not (forced or spent + least <= allowed):
            break
        # The running diagonal chooses, but only an exact entry may spend the budget.
        pivot = inverse[victim] = cholesky.inverse_entry(factor, order, victim, column)
        cost = _squared_weight(weights, victim) / pivot
        if not (forced or spent + cost <= allowed):
            continue
        spent += cost
        cholesky.solve_upper(factor, order, column)
        for output in range(len(weights)):
            subtract(weights[output, :order], column, weights[output, victim] / pivot)
            _close_gap(weights[output], victim, order)
        for m in range(order):
            inverse[m] -= column[m] * column[m] / pivot
        for axis in range(bank.points.shape[1]):
            _close_gap(bank.points[member, axis], victim, order)
        _close_gap(inverse, victim, order)
        _close_gap(peak, victim, order)
        cholesky.delete(factor, order, victim)
        bank.order[member] = order - 1
        for m in range(order - 1):
            if inverse[m] < _CANCELLED * peak[m]:
                inverse[m] = peak[m] = cholesky.inverse_entry(factor, order - 1, m, column)
    return spent


@inlined
def _is_cheapest(bank: Bank, member: int, fit: Floats, schur: float, cost: float) -> bool:
    """Whether no element would cost less than `cost` to drop, once the new one had joined."""
    for m in range(bank.order[member]):
        if _squared_weight(bank.weights[member], m) < cost * (bank.inverse[member, m] + fit[m] * fit[m] / schur):
            return False
    return True


@inlined
def _squared_weight(weights: Floats, element: int) -> float:
    total = 0.0
    for output in range(len(weights)):
        total += weights[output, element] * weights[output, element]
    return total


@inlined
def _furthest(schur: Floats, count: int) -> int:
    best = 0
    for new in range(1, count):
        if schur[new] > schur[best]:
            best = new
    return best


@inlined
def _close_gap(values: Floats, gap: int, count: int) -> None:
    for m in range(gap, count - 1):
        values[m] = values[m + 1]
