"""Where shared rows wait until they are collected. A row is stored once, however many neighbours it is sent to."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from models import agenda
from models.agenda import Agenda, is_due, pop, push
from models.arrays import Ints
from models.channel.steps import NEVER
from models.compiled import Box, box, compiled, inlined, inner
from models.kernel.problem import Problem

NONE = -1


class _Books(NamedTuple):
    """Edges are the receivers' own: they lead from a receiver to a sender."""

    first_edge: Ints
    neighbour: Ints
    reverse: Ints
    coming: Agenda  # for each receiver, the packets on their way: (edge, slot)
    latest: Ints  # for each edge, the slot of the last row to have arrived, or NONE once that is collected
    waiting: Ints  # in a receiver's stretch, the edges that have such a row, in the order in which they got one
    counts: Ints  # for each receiver, how many those are
    heard: Ints  # for each edge, the tick of the last arrival
    holders: Ints  # for each slot, how many packets have its row
    free: Ints  # how many slots have none, and then those


class Shelf:
    """`table` has the rows, by slot. A slot that is collected keeps its row until the next `put`."""

    def __init__(self, problem: Problem, heard: Ints) -> None:
        count, edges = len(problem.degrees), len(problem.neighbour)
        self.table: NDArray[Any] = np.zeros((0, 0))
        self.readable = self.table  # a view of it that cannot be written
        first, neighbour, reverse = problem.first_edge, problem.neighbour, problem.reverse
        waiting, counts, holders, free = (np.zeros(length, dtype=np.int64) for length in (edges, count, 0, 1))
        coming = agenda.new_agenda(count, 2, np.int64)
        self._keep(
            _Books(first, neighbour, reverse, coming, np.full(edges, NONE), waiting, counts, heard, holders, free)
        )

    def put(self, rows: NDArray[Any], places: Ints) -> Ints:
        """Store rows for packets, each of which carries the row at its place. Returns each packet's slot."""
        if not len(rows):
            return places
        if (lacking := len(rows) - self._books.free.item(0)) > 0:
            self._grow(rows, max(lacking, len(self.table) // 2))
        slots = _reserve(self._box, len(rows), places)
        self.table[slots] = rows
        return slots[places]

    def expect(self, edges: Ints, slots: Ints, arrivals: Ints, now: int) -> None:
        """Packets on these edges of their senders arrive at these ticks, or NEVER."""
        if self._books.coming.spare.item(1) < len(edges):
            self._keep(self._books._replace(coming=agenda.grown(self._books.coming, len(edges))))
        _expect(self._box, edges, slots, arrivals, now)

    def take(self, receivers: Ints, now: int) -> Ints:
        """The last row to arrive from each neighbour, as four rows of numbers: receivers, senders, edges and slots."""
        return _take(self._box, receivers, now)

    def look(self, receiver: int, now: int) -> None:
        """Bring a receiver's ticks of last arrival up to now."""
        _look(self._box, receiver, now)

    def _grow(self, rows: NDArray[Any], more: int) -> None:
        books, size = self._books, len(self.table)
        table = np.zeros((size + more, *rows.shape[1:]), rows.dtype)
        if size:
            table[:size] = self.table
        free, used = np.pad(books.free, (0, more)), books.free[0] + 1
        free[used : used + more], free[0] = np.arange(size, size + more)[::-1], free[0] + more
        self.table, self.readable = table, np.broadcast_to(table, table.shape)
        self._keep(books._replace(holders=np.pad(books.holders, (0, more)), free=free))

    def _keep(self, books: _Books) -> None:
        self._books, self._box = books, box(books)


@inlined
def _release(books: _Books, slot: int) -> None:
    books.holders[slot] -= 1
    if not books.holders[slot]:
        books.free[0] += 1
        books.free[books.free[0]] = slot


@inner
def _open(books: _Books, receiver: int, now: int) -> None:
    while is_due(books.coming, receiver, now):
        entry = pop(books.coming, receiver)
        edge = books.coming.body[entry, 0]
        if books.latest[edge] == NONE:
            books.waiting[books.first_edge[receiver] + books.counts[receiver]] = edge
            books.counts[receiver] += 1
        else:
            _release(books, books.latest[edge])
        books.latest[edge] = books.coming.body[entry, 1]
        books.heard[edge] = max(books.heard[edge], books.coming.due[entry])


@compiled
def _reserve(state: Box[_Books], rows: int, places: Ints) -> Ints:
    books, slots = state.value, np.empty(rows, dtype=np.int64)
    for row in range(rows):
        slots[row] = books.free[books.free[0]]
        books.free[0] -= 1
        books.holders[slots[row]] = 1
    for place in places:
        books.holders[slots[place]] += 1
    for row in range(rows):
        _release(books, slots[row])
    return slots


@compiled
def _expect(state: Box[_Books], edges: Ints, slots: Ints, arrivals: Ints, now: int) -> None:
    books = state.value
    for n in range(len(edges)):
        if arrivals[n] == NEVER:
            _release(books, slots[n])
            continue
        receiver = books.neighbour[edges[n]]
        _open(books, receiver, now)  # so that rows which nobody collects do not pile up
        entry = push(books.coming, receiver, arrivals[n])
        books.coming.body[entry, 0], books.coming.body[entry, 1] = books.reverse[edges[n]], slots[n]


@compiled
def _look(state: Box[_Books], receiver: int, now: int) -> None:
    _open(state.value, receiver, now)


@compiled
def _take(state: Box[_Books], receivers: Ints, now: int) -> Ints:
    books, most, done = state.value, 0, 0
    for receiver in receivers:
        _open(books, receiver, now)
        most += books.counts[receiver]
    taken = np.empty((4, most), dtype=np.int64)
    for receiver in receivers:
        for n in range(books.counts[receiver]):
            edge = books.waiting[books.first_edge[receiver] + n]
            taken[0, done], taken[1, done] = receiver, books.neighbour[edge]
            taken[2, done], taken[3, done] = edge, books.latest[edge]
            _release(books, books.latest[edge])
            books.latest[edge], done = NONE, done + 1
        books.counts[receiver] = 0
    return taken[:, :done]
