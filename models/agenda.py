"""Lists of things that fall due at a tick, in arrays, for work that is settled lazily and needs no event."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from models.arrays import Ints
from models.compiled import inlined

NONE = -1


class Agenda(NamedTuple):
    """A linked list for each owner, in order of due tick, drawn from one pool of entries."""

    head: Ints
    next: Ints
    due: Ints
    body: NDArray[Any]
    spare: Ints  # the first free entry, and how many there are


def new_agenda(owners: int, width: int, dtype: DTypeLike) -> Agenda:
    """Empty lists, and no room yet. Each entry will hold `width` values."""
    nothing = np.zeros(0, dtype=np.int64)
    return Agenda(np.full(owners, NONE), nothing, nothing, np.zeros((0, width), dtype), np.array([NONE, 0]))


def grown(agenda: Agenda, needed: int) -> Agenda:
    """The same lists, with at least `needed` more free entries."""
    size, more = len(agenda.due), max(needed, len(agenda.due), 1)
    links = np.r_[agenda.next, np.arange(size + 1, size + more), agenda.spare[0]]
    body = np.pad(agenda.body, ((0, more), (0, 0)))
    return Agenda(agenda.head, links, np.pad(agenda.due, (0, more)), body, np.array([size, agenda.spare[1] + more]))


@inlined
def has_room(agenda: Agenda, needed: int) -> bool:
    """Whether `needed` entries can be added."""
    return bool(agenda.spare[1] >= needed)


@inlined
def push(agenda: Agenda, owner: int, due: int) -> int:
    """Add an entry behind those due no later. Returns its row of `body`."""
    entry: int = agenda.spare[0]
    agenda.spare[0], agenda.spare[1] = agenda.next[entry], agenda.spare[1] - 1
    before, after = NONE, agenda.head[owner]
    while after != NONE and agenda.due[after] <= due:
        before, after = after, agenda.next[after]
    agenda.due[entry], agenda.next[entry] = due, after
    if before == NONE:
        agenda.head[owner] = entry
    else:
        agenda.next[before] = entry
    return entry


@inlined
def is_due(agenda: Agenda, owner: int, now: int) -> bool:
    """Whether an entry is due by `now`."""
    return bool(agenda.head[owner] != NONE and agenda.due[agenda.head[owner]] <= now)


@inlined
def pop(agenda: Agenda, owner: int) -> int:
    """Remove the first entry. Its row is good until the next `push`."""
    entry: int = agenda.head[owner]
    agenda.head[owner], agenda.next[entry] = agenda.next[entry], agenda.spare[0]
    agenda.spare[0], agenda.spare[1] = entry, agenda.spare[1] + 1
    return entry


def clear(agenda: Agenda, owner: int) -> None:
    """Remove all of an owner's entries."""
    while agenda.head[owner] != NONE:
        pop.py_func(agenda, owner)  # type: ignore[attr-defined]
