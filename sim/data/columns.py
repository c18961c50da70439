"""The columns of a table that a fleet uses, and their values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.kernel.problem import Rows
from sim.data.settings import Data
from sim.settings.errors import InputError, blame, suggest

if TYPE_CHECKING:
    from sim.files.positions import Axes
    from sim.files.reading import Table

Frame = dict[str, Any]  # columns of one length, as `Table.arrays` gives them
# Further entries of a frame: each row's place in the table, its position, and its time stamp in seconds.
ROW, POSITION, SECONDS = "\0row", "\0position", "\0seconds"

_ROLES = {"inputs": "input"}
_CURE = "name the columns lat and lon; for metres, write `x (m)` and `y (m)`"


class UsedColumns:
    """The columns that the settings name, each with the key to blame if it is wrong."""

    def __init__(self, data: Data) -> None:
        self.data = data
        numbers: dict[str, Sequence[str | None]] = {
            "inputs": data.inputs,
            "target": data.target,
            "weight": [data.weight],
            "time": [data.stamps],
        }
        texts = {"label": [None if data.target else data.label], "station": [data.station_column]}
        self._roles = [(name, _ROLES.get(key, key)) for key, own in (numbers | texts).items() for name in own if name]
        self.numbers = {name: key for key, names in numbers.items() for name in names if name}
        self.texts = {name: key for key, names in texts.items() for name in names if name}
        self.wanted = [*self.numbers, *self.texts]
        if both := self.numbers.keys() & self.texts.keys():
            name = both.pop()
            raise InputError(f"'{name}' is also named in data.{self.numbers[name]}.", f"data.{self.texts[name]}")

    def read(self, test: bool = False) -> Table:
        """The table of `data.source`, or of `data.test`."""
        return self.data.read(self.wanted, test, labels=list(self.texts), only=True)

    def axes(self, table: Table) -> Axes:
        """The columns that hold stations' positions. Where x or y is an input or a target, they do not."""
        from sim.files.positions import station_axes

        return station_axes(table, self.wanted, self.data.units)

    def take(self, table: Table, axes: Axes, key: str = "data.source") -> Frame:
        """The rows that lack no value. The table's account gets the columns, and the other rows."""
        from sim.files.positions import converted

        for name, own_key in (self.numbers | self.texts).items():
            if table.find(name) is None:
                message = f"{table.name} has no column '{name}'. {suggest(name, table.columns + table.unread)}"
                raise InputError(message + table.header_hint, f"data.{own_key}" if key == "data.source" else key)
        with blame(key):
            asked = {table.find(name): name for name in self.numbers}
            places = {column.name: asked.get(column.name, column.name) for column, _ in axes.values()}
            frame = table.arrays(list(dict.fromkeys([*self.numbers, *places.values()])), list(self.texts))
            table.describe(self._roles, frame, self.data.units)
            position = converted(table, axes, {own: frame[name] for own, name in places.items()}, _CURE)
            table.warn_of_flags(self.numbers, self.data.where)
            complete = table.complete_rows(frame)
        frame[ROW] = np.arange(len(table))
        if axes:
            frame[POSITION] = np.column_stack(list(position.values()))
        return frame if complete.all() else rows_of(frame, complete)

    def take_unplaced_test(self) -> Frame:
        """All the rows of the file `data.test`, which need name no station."""
        columns = UsedColumns(self.data.model_copy(update={"station": None}))
        return columns.take(columns.read(test=True), {}, "data.test")

    def rows(self, frame: Frame, owners: Ints, stations: int, labels: list[str]) -> Rows:
        """A frame's rows, which are sorted by their `owners`, as learners take them."""
        data = self.data
        if labels:
            targets = (frame[str(data.label)].to_numpy(str)[:, None] == np.array(labels)).astype(float)
        else:
            targets = _matrix(frame, data.target)
        weights = frame[data.weight] if data.weight else np.ones(len(owners))
        if not labels and (weights < 0).any():
            raise InputError("A negative weight has a meaning for a label, and none for a target.", "data.weight")
        first = np.searchsorted(owners, np.arange(stations + 1))
        return Rows(first, _matrix(frame, data.inputs), targets, weights)


def rows_of(frame: Frame, rows: Ints | Bools) -> Frame:
    """Some of a frame's rows."""
    return {name: values[rows] for name, values in frame.items()}


def _matrix(frame: Frame, names: Sequence[str]) -> Floats:
    return np.column_stack([frame[name] for name in names])
