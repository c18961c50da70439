"""A table that has been read, whatever its format was."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from models.arrays import Bools, Ints
from sim.files.account import Account, Origin
from sim.files.columns import Column, warn_of_fills
from sim.files.names import by_meaning, find_name, plain, warn_of_near_twins
from sim.settings.errors import InputError, suggest
from sim.settings.warning import collected_warnings, warn

# What pandas and R call a saved index, and what a reader calls a first column that has no name.
_INDEX = re.compile(r"Unnamed: \d+(\.\d+)?|__index_level_\d+__|\.\.\.1|column 1|index|level_0")
_TIMES = ("time", "datetime", "timestamp", "date", "timeS", "timeJ", "scan")  # the last three are Sea-Bird's
_FLAGS = ("qc", "flag", "qcflag", "qualityflag", "qcagg")


class Table:
    """Named columns of equal length. Cells are interpreted, and can be at fault, only when they are taken."""

    def __init__(
        self, name: str, columns: Sequence[Column], unread: Sequence[str] = (), origins: Sequence[Origin] = ()
    ) -> None:
        self.name, self.origins = name, list(origins)
        self.columns = [column.name for column in columns]
        self.units = {column.name: column.unit for column in columns if column.unit}
        self.parts = list(columns)
        # Variables of the file that were not loaded, to offer in place of a misspelt name.
        self.unread = list(unread)

    @classmethod
    def of_file(cls, name: str, columns: Sequence[Column], account: Account, rows: Ints | None = None) -> "Table":
        """The table of one file. Its rows are those that `account` has counted, or come from these `rows` of them."""
        account.names |= {plain(column.name) for column in columns}
        return cls(name, columns, origins=[Origin([account], np.arange(len(account.kept)) if rows is None else rows)])

    def with_columns(self, columns: Sequence[Column]) -> "Table":
        """The same rows of one file, with these columns."""
        for origin in self.origins:
            origin.accounts[0].names |= {plain(column.name) for column in columns}
        return Table(self.name, columns, self.unread, self.origins)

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
            raise InputError(f"{self.name} has no column '{name}'. {offer}{self.header_hint}")
        return self._by_name[found]

    @property
    def header_hint(self) -> str:
        """What to add to a message that a column is missing."""
        if self.parts[0].style.has_settings and any(re.fullmatch(r"[+-]?[\d.,]+", name) for name in self.columns):
            return " If the file has no header, name its columns in data.columns."
        return ""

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

    @property
    def _time_column(self) -> str | None:
        return next((found for name in _TIMES for found in self._by_meaning.get(plain(name), [])), None)

    @property
    def is_timed(self) -> bool:
        """Whether a column of times gives most rows one of their own."""
        name = self._time_column
        return name is not None and 2 * self.column(name).cells.nunique() > len(self)

    @property
    def is_in_time_order(self) -> bool:
        """Whether, beyond that, no row is earlier than the one above it."""
        with suppress(InputError), collected_warnings(muted=True):
            return self.is_timed and not (np.diff(self.column(str(self._time_column)).floats()) < 0).any()
        return False

    def rows(self, positions: NDArray[np.intp]) -> "Table":
        """The rows at these positions; -1 gives a row of missing values."""
        columns = [column.rows(positions) for column in self.parts]
        return Table(self.name, columns, self.unread, [origin.at(positions) for origin in self.origins])

    def only(self, kept: Bools, reason: str) -> "Table":
        """The rows that are `kept`. The files' accounts give the others this reason."""
        self.keep(kept, reason)
        return self if kept.all() else self.rows(np.flatnonzero(kept))

    def keep(self, rows: Ints | Bools, reason: str) -> None:
        """Enter in the files' accounts that only these rows are still in use, and why the others are not."""
        for origin in self.origins:
            origin.keep(rows, reason)

    def note(self, text: str) -> None:
        """Enter in the files' accounts something that was assumed or decided."""
        for origin in self.origins:
            for account in origin.accounts:
                account.note(text)

    def describe(self, roles: Iterable[tuple[str, str]], arrays: Mapping[str, Any], units: Mapping[str, str]) -> None:
        """Enter columns and their roles in the files' accounts, with the values and units that they were given."""
        joined = len(self.origins) > 1
        files = [file for origin in self.origins for file in origin.by_file(joined=joined)]
        for name, role in roles:
            column, values = self.column(name), arrays.get(name)
            if values is None:
                values = column.texts().array if column.kind == "text" else column.floats()
            dates = isinstance(values, np.ndarray) and column.kind == "date"
            unit = "" if dates else units.get(name, column.unit)
            for account, rows in files:
                if not joined or plain(column.name) in account.names:
                    account.describe(column.name, role, unit, values[rows], dates=dates)

    def read_as_numbers(self, names: Iterable[str]) -> None:
        """Say which columns of one file will be, before any is: only those may tell how others are spelt."""
        used = {column for name in names for column in self._by_meaning.get(plain(name), [])}
        style = self.parts[0].style
        style.used = [column.cells for column in self.parts if column.name in used]
        style.unused = [column.cells for column in self.parts if column.name not in used]

    @cached_property
    def indexes(self) -> list[str]:
        """The columns that only number the rows, as a saved index of pandas does."""
        found = []
        for column in self.parts:
            if _INDEX.fullmatch(column.name) and (texts := column.texts()).str.fullmatch("[0-9]+").all():
                counts = texts.iloc[0] in ("0", "1") and (np.diff(column.floats()) == 1).all()
                found += [column.name] * bool(counts or column.name != "index")
        return found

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
            self.column(name).warn_of_serial_dates(arrays[name])
        warn_of_fills([(self.column(name), arrays[name]) for name in numbers])
        for name in texts:
            warn_of_near_twins(arrays[name].unique().dropna().tolist(), f"{self.name}, column '{name}'")
        return arrays

    def warn_of_flags(self, names: Iterable[str], selected: Iterable[str]) -> None:
        """Say so if a column such as `temp_qc`, by which no rows were `selected`, calls readings of these bad."""
        chosen = set(map(plain, selected))
        for name in names:
            flags = [plain(name) + ending for ending in _FLAGS if plain(name) + ending not in chosen]
            for flag in (self._by_name[found] for word in flags for found in self._by_meaning.get(word, [])):
                if (bad := flag.texts().str.lower().isin(["3", "4", "3.0", "4.0", "bad", "fail"]).to_numpy()).any():
                    warn(
                        f"{flag.style.at(flag.cells.index[bad][0])}: '{flag.name}' is {flag.texts()[bad].iloc[0]}, "
                        f"which often marks a bad reading ({bad.sum():,} such rows). They are all used. To choose "
                        f"the good ones, set data.where, as in {{{flag.name}: [1, 2]}}."
                    )

    def complete(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The rows of `frame`, taken from this table, that lack no value. The others are counted aloud."""
        kept = self.complete_rows({str(name): values.array for name, values in frame.items()})
        return (frame if kept.all() else frame[kept]).reset_index(drop=True)

    def complete_rows(self, arrays: Mapping[str, Any], *, ends: Collection[str] = ()) -> Bools:
        """Which rows of `arrays`, taken from this table, lack no value. The others are counted aloud.

        So are the names that no row holds any more. The columns of a link's `ends` count as one.
        """
        missing = {name: pd.isna(values) for name, values in arrays.items()}
        kept: Bools = ~np.any(list(missing.values()), axis=0)
        if dropped := np.count_nonzero(~kept):
            gaps = ", ".join(f"{rows.sum():,} in '{name}'" for name, rows in missing.items() if rows.any())
            if dropped == len(kept):
                raise InputError(f"{self.name}: every row lacks a value ({gaps}). Use other columns or rows.")
            groups = {f"whose '{name}' is": [values] for name, values in arrays.items() if name not in ends}
            groups["with the node"] = [arrays[end] for end in ends]
            gone = "".join(_wholly_dropped(which, columns, kept) for which, columns in groups.items())
            warn(f"{self.name}: dropped {dropped:,} of {len(kept):,} rows for missing values ({gaps}).{gone}")
            lacking = [f"'{name}'" for name, rows in missing.items() if rows.any()]
            self.keep(kept, f"no value of {' or '.join(lacking[:5])}{', or others' * (len(lacking) > 5)}")
        return kept


def _wholly_dropped(which: str, columns: Sequence[Any], kept: Bools) -> str:
    """A sentence on the labels, nodes or categories that have no row left, since no score will count them."""
    texts = [values for values in columns if not pd.api.types.is_numeric_dtype(values)]
    left = {value for values in texts for value in values[kept].unique()}
    dropped = dict.fromkeys(value for values in texts for value in values[~kept].dropna().unique())
    gone = [f"'{value}'" for value in dropped if value != "" and value not in left]
    listed = " or ".join(gone[:5]) + f" ({len(gone):,} in all)" * (len(gone) > 5)
    return f" No row is left {which} {listed}." if gone else ""
