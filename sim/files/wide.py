"""A table with a column for each station, as one with a row for each reading."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from sim.files.columns import Column
from sim.files.names import count_named, may_be_id, split_unit
from sim.files.table import Table
from sim.settings.errors import InputError, suggest

# A pattern never takes these for stations.
_AXES = ("time", "date", "datetime", "timestamp", "depth", "lat", "lon")


def unclaimed(table: Table, claimed: Sequence[str]) -> list[str]:
    """The columns that a pattern may take: not those that are `claimed`, nor those that only number the rows."""
    free = [name for name in table.columns if name not in table.indexes and not count_named(claimed, [name])]
    return [name for name in free if not _numbers_rows(table, name)]


def _numbers_rows(table: Table, name: str) -> bool:
    """Whether a column such as `id` or RECORD only counts upward."""
    if not may_be_id(name) or (column := table.column(name)).kind != "number" or len(table) < 2:
        return False
    return bool(column.texts().str.isdigit().all() and (np.diff(column.floats()) > 0).all())


@dataclass(frozen=True)
class WideColumns:
    """The stations' columns, by name or pattern; and what to call the columns of their names and of their values."""

    patterns: Sequence[str]
    station: str
    value: str

    def among(self, table: Table, wanted: Sequence[str]) -> list[Column]:
        """The stations' columns of a table. A pattern leaves out those that are `wanted` for something else."""
        free = unclaimed(table, [*wanted, *_AXES])
        chosen: set[str] = set()
        for pattern in self.patterns:
            named = table.find(pattern)
            found = [named] if named else [name for name in free if fnmatchcase(name.casefold(), pattern.casefold())]
            if not found:
                raise InputError(f"{table.name} has no column '{pattern}'. {suggest(pattern, free)}", "data.wide")
            chosen.update(found)
        return [column for column in table.parts if column.name in chosen]

    def long_form(self, table: Table, stations: Sequence[Column]) -> Table:
        """Each station's rows in turn, beside the columns that they share."""
        units = {column.unit for column in stations if column.unit}
        names = [split_unit(column.name)[0] for column in stations]
        if len(set(names)) < len(names):
            names, units = [column.name for column in stations], set()  # What is in brackets tells them apart.
        if len(set(names)) < len(names):
            raise InputError(f"{table.name} has two columns '{max(names, key=names.count)}'. Rename one.", "data.wide")
        if len(units) > 1:
            message = (
                f"{table.name}: the stations' columns are in {' and '.join(sorted(units))}. Name those of one unit."
            )
            raise InputError(message, "data.wide")
        # Column by column, so that a message names the one at fault, and each has its own gaps.
        numeric = any(column.kind == "number" and column.numbers().notna().any() for column in stations)
        values = pd.concat([column.numbers() if numeric else column.texts() for column in stations])
        own, style = {column.name for column in stations}, stations[0].style
        shared = [
            column for column in table.parts if column.name not in own and not count_named([self.value], [column.name])
        ]
        rows = np.tile(np.arange(len(table)), len(stations))
        labels = pd.Series(names, dtype="str").repeat(len(table)).set_axis(values.index)
        made = [
            Column(self.station, labels, style),
            Column(self.value, values, style, "".join(units), trusted=all(column.trusted for column in stations)),
        ]
        style.account.is_wide = True
        listed = ", ".join(names[:20]) + ", ..." * (len(names) > 20)
        table.note(f"{len(names):,} columns are stations, with a reading of '{self.value}' in each row: {listed}.")
        long = Table(table.name, [], table.unread, [origin.at(rows) for origin in table.origins])
        return long.with_columns([*made, *(column.rows(rows) for column in shared)])
