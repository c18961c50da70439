"""A table that has been read, whatever its format was."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sim.files.columns import Column
from sim.files.names import find_name, warn_of_near_twins
from sim.settings.errors import InputError, suggest
from sim.settings.warning import warn


class Table:
    """Named columns of equal length. Cells are interpreted, and can be at fault, only when they are taken."""

    def __init__(self, name: str, columns: Sequence[Column], unread: Sequence[str] = ()) -> None:
        self.name = name
        self.columns = [column.name for column in columns]
        self.units = {column.name: column.unit for column in columns if column.unit}
        self.parts = list(columns)
        # Variables of the file that were not loaded, to offer in place of a misspelt name.
        self.unread = list(unread)

    def __len__(self) -> int:
        return len(self.parts[0].cells)

    def find(self, name: str) -> str | None:
        """The column that `name` means, if any: `Latitude` or `LAT (deg)` for `lat`. A tie is an error."""
        return find_name(name, self.columns, self.name)

    def column(self, name: str) -> Column:
        """The column that `name` means. An unknown one is an error."""
        found = self.find(name)
        if found is None:
            offer = suggest(name, self.columns + self.unread)
            raise InputError(f"{self.name} has no column '{name}'. {offer}")
        return self.parts[self.columns.index(found)]

    def first_of(self, names: Sequence[str]) -> str | None:
        """The column that the first of `names` to be found means."""
        return next(filter(None, map(self.find, names)), None)

    def is_numeric(self, name: str) -> bool:
        """Whether every value of the column is a number, or every one a date."""
        column = self.column(name)
        column.warn_of_strays()
        return column.kind != "text"

    def is_date(self, name: str) -> bool:
        """Whether every value of the column is a date."""
        return self.column(name).kind == "date"

    def rows(self, positions: NDArray[np.intp]) -> "Table":
        """The rows at these positions; -1 gives a row of missing values."""
        return Table(self.name, [column.rows(positions) for column in self.parts], self.unread)

    def take(
        self, numbers: Sequence[str] = (), texts: Sequence[str] = (), *, drop_missing: bool = True
    ) -> pd.DataFrame:
        """Some columns, named as asked, with rows numbered from 0.

        `numbers` become float64, a date in days since 1970-01-01 UTC; `texts` stay as the file spells them.
        Rows that lack a value in any of them are dropped, with a warning, unless `drop_missing` is false.
        """
        if both := set(numbers) & set(texts):
            raise InputError(f"{self.name}: column '{min(both)}' cannot serve both as numbers and as labels.")
        frame = pd.DataFrame(
            {name: self.column(name).numbers().array for name in numbers}
            | {name: self.column(name).texts().array for name in texts},
            index=pd.RangeIndex(len(self)),
        )
        for name in numbers:
            self.column(name).warn_of_codes(frame[name].set_axis(self.column(name).cells.index))
        for name in texts:
            warn_of_near_twins(frame[name].dropna().unique(), f"{self.name}, column '{name}'")
        return self.complete(frame) if drop_missing else frame

    def complete(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The rows of `frame`, taken from this table, that lack no value. The others are counted aloud."""
        kept = frame.dropna().reset_index(drop=True)
        if len(kept) < len(frame):
            gaps = ", ".join(f"{count:,} in '{name}'" for name, count in frame.isna().sum().items() if count)
            if kept.empty:
                raise InputError(f"{self.name}: every row lacks a value ({gaps}). Use other columns or rows.")
            dropped = len(frame) - len(kept)
            warn(f"{self.name}: dropped {dropped:,} of {len(frame):,} rows for missing values ({gaps}).")
        return kept
