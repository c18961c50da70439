"""Moving vectors of parameters: down a gradient, and towards those that others have sent."""

import numpy as np

from models.arrays import Floats, Ints
from models.compiled import compiled


@compiled
def add_rows(vectors: Floats, owners: Ints, factors: Floats, rows: Floats) -> None:
    """Add each of `rows`, times its factor, to its owner's vector."""
    for n in range(len(owners)):
        own, row, factor = vectors[owners[n]], rows[n], factors[n]
        for k in range(len(own)):
            own[k] += factor * row[k]


@compiled
def add_scaled(rows: Floats, factor: float, vectors: Floats) -> None:
    """Add `factor` times each vector to its row."""
    for n in range(len(rows)):
        row, vector = rows[n], vectors[n]
        for k in range(len(row)):
            row[k] += factor * vector[k]


@compiled
def mix(vectors: Floats, receivers: Ints, shares: Floats, table: Floats, rows: Ints) -> None:
    """Replace these shares of each receiver's vector by rows of `table`. A receiver's packets stand together."""
    first = 0
    while first < len(receivers):
        own, last, kept = vectors[receivers[first]], first, 1.0
        while last < len(receivers) and receivers[last] == receivers[first]:
            kept, last = kept - shares[last], last + 1
        for n in range(first, last):
            row, share = table[rows[n]], shares[n]
            for k in range(len(own)):
                own[k] = kept * own[k] + share * row[k]
            kept = 1.0
        first = last


def median(rows: Floats) -> Floats:
    """Of each column. What is not a number counts as the largest."""
    ordered, count = np.sort(rows, axis=0), len(rows)
    return np.asarray((ordered[(count - 1) // 2] + ordered[count // 2]) / 2)


def trimmed(rows: Floats, trim: int) -> Floats:
    """Each column without its `trim` least and largest values, which may leave none."""
    return np.sort(rows, axis=0)[trim : max(trim, len(rows) - trim)]
