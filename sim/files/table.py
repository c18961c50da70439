"""A table that has been read, whatever its format was."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from models.arrays import Bools
from sim.files.columns import Column
from sim.files.names import by_meaning, find_name, plain, warn_of_near_twins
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

    @cached_property
    def _by_meaning(self) -> dict[str, list[str]]:
        return by_meaning(self.columns)

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.parts}

    def find(self, name: str) -> str | None:
        """The column that `name` means, if any: `Latitude` or `LAT (deg)` for `lat`. A tie is an error."""
        return find_name(name, self._by_meaning.get(plain(name), []), self.name)

    def column(self, name: str) -> Column:
        """The column that `name` means. An unknown one is an error."""
        found = self.find(name)
        if found is None:
            offer = suggest(name, self.columns + self.unread)
            raise InputError(f"{self.name} has no column '{name}'. {offer}")
        return self._by_name[found]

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
        frame = pd.DataFrame(self.arrays(numbers, texts), index=pd.RangeIndex(len(self)))
        return self.complete(frame) if drop_missing else frame

    def arrays(self, numbers: Sequence[str], texts: Sequence[str]) -> dict[str, Any]:
        """All the rows of what `take` gives: NumPy's arrays for `numbers`, and pandas' for `texts`."""
        if both := set(numbers) & set(texts):
            raise InputError(f"{self.name}: column '{min(both)}' cannot serve both as numbers and as labels.")
        arrays: dict[str, Any] = {name: self.column(name).floats() for name in numbers}
        arrays |= {name: self.column(name).texts().array for name in texts}
        for name in numbers:
            self.column(name).warn_of_codes(arrays[name])
        for name in texts:
            warn_of_near_twins(arrays[name].unique().dropna().tolist(), f"{self.name}, column '{name}'")
        return arrays

    def complete(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The rows of `frame`, taken from this table, that lack no value. The others are counted aloud."""
        kept = self.complete_rows({str(name): values.array for name, values in frame.items()})
        return (frame if kept.all() else frame[kept]).reset_index(drop=True)

    def complete_rows(self, arrays: Mapping[str, Any]) -> Bools:
        """Which rows of `arrays`, taken from this table, lack no value. The others are counted aloud."""
        missing = {name: pd.isna(values) for name, values in arrays.items()}
        kept: Bools = ~np.any(list(missing.values()), axis=0)
        if dropped := np.count_nonzero(~kept):
            gaps = ", ".join(f"{rows.sum():,} in '{name}'" for name, rows in missing.items() if rows.any())
            if dropped == len(kept):
                raise InputError(f"{self.name}: every row lacks a value ({gaps}). Use other columns or rows.")
            warn(f"{self.name}: dropped {dropped:,} of {len(kept):,} rows for missing values ({gaps}).")
        return kept
