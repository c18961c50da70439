"""One column of a table, and the numbers, dates or labels that its cells stand for."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from models.arrays import Bools, Floats
from sim.files.cell_grid import bools
from sim.files.dates import DATE, DateError, parse_dates
from sim.files.names import means
from sim.settings.errors import InputError
from sim.settings.warning import warn

_MISSING = ("", "nan", "na", "n/a", "#n/a", "<na>", "nat", "null", "none", "-", "--", "–", "—", "?", ".")
_MISSING_CELLS = pa.array([*_MISSING, None], pa.large_string())
_FILL_VALUES = np.array([-999, -999.9, -999.99, -9999, -99999, -1e10, -1e34, 1e20, 9.96921e36])
# The years 1982 to 2064, as a spreadsheet counts days.
SERIAL_DATES = (30_000, 60_000)
_INFINITY = r"(?i)[+-]?inf(inity)?"


def _number_pattern(decimal: str, group: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{group} '’\xa0" + "\u202f" + r"]\d{3})+)"
    return rf"[+\-−]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?".replace(r"\d", "[0-9]")


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
# A number that Arrow reads as it stands. This pattern takes a fraction of the time to compile.
_BARE_NUMBER = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
_VALUE = re.compile("(?i)" + "|".join(each.removeprefix("(?i)") for each in (*_NUMBER.values(), _INFINITY, DATE)))


def _matching(texts: pa.Array, pattern: str) -> Bools:
    return bools(pc.match_substring_regex(texts, f"^({pattern})$"))


def _holding(texts: pa.Array, mark: str) -> Bools:
    return bools(pc.match_substring(texts, mark))


@dataclass
class Style:
    """How one file writes its values."""

    place: str  # such as "data.csv, line", for messages
    decimal: str | None = None
    date_format: str | None = None
    semicolons: bool = False
    # False where no setting can settle an ambiguity, so that messages offer none.
    has_settings: bool = True
    cells: list[pd.Series] = field(default_factory=list)

    def at(self, line: object) -> str:
        """Where a row is. In files put end to end, a row's label names its file too."""
        return " ".join(map(str, line)) if isinstance(line, tuple) else f"{self.place} {line}"

    @cached_property
    def has_commas(self) -> bool:
        """Whether any cell may hold a comma."""
        return not self.cells or any(_holding(pa.array(cells.array), ",").any() for cells in self.cells)

    @cached_property
    def marks(self) -> set[str]:
        """The decimal marks that some whole column of the file can only be read with."""
        fitting = (Column("", cells, self).marks for cells in self.cells)
        return {marks[0] for marks in fitting if len(marks) == 1}


@dataclass
class Column:
    """Cells indexed by their line: text as the file has it, or the numbers or dates of a typed format."""

    name: str
    cells: pd.Series
    style: Style
    unit: str = ""
    # The column before rows were selected, since all of a file's rows tell how it writes its values.
    whole: "Column | None" = None

    def rows(self, positions: NDArray[np.intp]) -> "Column":
        """The cells at these positions; -1 gives a missing one."""
        cells = pd.Series(self.cells.array.take(positions, allow_fill=True), self.cells.index[positions])
        return replace(self, cells=cells, whole=self.whole or self)

    def refuse(self, wrong: pd.Series | Bools, complaint: str) -> None:
        """Raise an error that names the first cell for which `wrong` holds, if there is one."""
        if wrong.any():
            self._fail(self.cells[np.asarray(wrong)], complaint)

    def _fail(self, cells: pd.Series, complaint: str) -> NoReturn:
        place = self.style.at(cells.index[0])
        raise InputError(f"{place}: '{str(cells.iloc[0])[:80]}' in column '{self.name}' {complaint}")

    @property
    def is_spelt(self) -> bool:
        """Whether the cells are text, whatever they stand for."""
        return isinstance(self.cells.dtype, pd.StringDtype)

    @cached_property
    def _spelt(self) -> pa.Array:
        return pa.array(self.cells.array)

    @cached_property
    def _present(self) -> Bools:
        return ~bools(pc.is_in(pc.utf8_lower(self._spelt), _MISSING_CELLS))

    @cached_property
    def _words(self) -> pa.Array:
        """The cells that are present. Each mask below has an entry for each."""
        return self._spelt if self._present.all() else self._spelt.filter(self._present)

    @cached_property
    def _values(self) -> pd.Series:
        return self.cells[self._present]

    @cached_property
    def _bare(self) -> Bools:
        return _matching(self._words, _BARE_NUMBER)

    @cached_property
    def _fits_point(self) -> Bools:
        return self._bare if self._bare.all() else _matching(self._words, _NUMBER["."])

    @cached_property
    def _fits_comma(self) -> Bools:
        return _matching(self._words, _NUMBER[","])

    def _fits(self, mark: str) -> Bools:
        return self._fits_point if mark == "." else self._fits_comma

    @property
    def marks(self) -> list[str]:
        """The decimal marks with which every value is a number."""
        return [mark for mark in ".," if self._fits(mark).all()]

    @cached_property
    def _numeric(self) -> Bools:
        if self._fits_point.all():
            return self._fits_point
        return self._fits_point | self._fits_comma | _matching(self._words, _INFINITY)

    @cached_property
    def _dated(self) -> Bools:
        if (pattern := self.style.date_format) is None:
            # Every date has a digit, which is far quicker to look for.
            digits = bools(pc.match_substring_regex(self._words, "[0-9]"))
            return _matching(self._words, DATE) if digits.any() else digits
        dates = pd.to_datetime(self._values, format=pattern, errors="coerce", utc=True)
        parsed = dates.notna().to_numpy()
        if self._numeric.all():
            # Plain numbers are dates only if all are spelt exactly so, as 20240131 is by %Y%m%d.
            return parsed & bool(parsed.all() and (dates.dt.strftime(pattern) == self._values).all())
        return parsed | _matching(self._words, DATE)

    @cached_property
    def kind(self) -> Literal["number", "date", "text"]:
        """What all of the values are."""
        if not self.is_spelt:
            return "date" if self.cells.dtype.kind == "M" else "number"
        if not self.style.date_format and len(self._words) and not _VALUE.fullmatch(self._words[0].as_py()):
            return "text"
        if self.style.date_format and len(self._words) and self._dated.all():
            return "date"
        if self._numeric.all():
            return "number"
        return "date" if self._dated.all() else "text"

    def warn_of_strays(self) -> None:
        """Say so if a few stray values, perhaps slips, are all that keeps this column from being numbers."""
        if self.kind == "text" and self._numeric.mean() > 0.9 and self._values.nunique() > 10:
            strays = self._values[~self._numeric]
            warn(
                f"{self.style.at(strays.index[0])}: '{strays.iloc[0]}' is not a number, "
                f"so all of column '{self.name}' counts as labels."
            )

    def warn_of_codes(self, numbers: Floats) -> None:
        """Say so if this column's `numbers` look like codes for something else."""
        if (filled := (numbers[:, None] == _FILL_VALUES).any(axis=1)).any() and not (numbers[~filled] < -900).any():
            warn(
                f"{self.style.at(self.cells.index[filled.argmax()])}: {numbers[filled][0]:g} in column '{self.name}' "
                f"counts as a value ({filled.sum():,} in all). If it marks a gap, exclude it by data.where."
            )
        if self.kind == "number" and means("date", self.name) and (numbers.clip(*SERIAL_DATES) == numbers).all():
            warn(
                f"{self.style.at(self.cells.index[0])}: column '{self.name}' counts as plain numbers. "
                "If they are a spreadsheet's days since 1900, format them as dates and save it again."
            )

    @cached_property
    def _decimal(self) -> str:
        if self.style.decimal:
            return self.style.decimal
        if self.whole:
            return self.whole._decimal
        if not (self.style.semicolons or self.style.has_commas):
            return "."
        point, comma = self._fits_point.sum(), self._fits_comma.sum()
        holds = {mark: self._fits_point & self._fits_comma & _holding(self._words, mark) for mark in ".,"}
        if not (unclear := holds["."] | holds[","]).any():
            return "." if point >= comma else ","
        if point != comma:
            mark, other = (".", ",") if point > comma else (",", ".")
            # One 26.5 typed among many 26,357 must not turn those into thousands.
            if not (holds[other].any() and other in self.style.marks):
                return mark
        elif len(self.style.marks) == 1:
            return next(iter(self.style.marks))
        elif not (self.style.semicolons or "," in self.style.marks or holds[","].any()):
            return "."
        cure = "Set data.decimal to '.' or ','." if self.style.has_settings else "Write it as in 1234.5000."
        self._fail(self._values[unclear], f"could have a decimal mark or a thousands separator. {cure}")

    def dates(self) -> pd.Series:
        """The values as times in UTC."""
        if not self.is_spelt:
            return pd.to_datetime(self.cells, utc=True)
        self._refuse_values(~self._dated, "is not a date. Write it as in 2024-01-31 13:45:00.")
        texts = self.cells.where(self._present)
        context = self.whole._values if self.whole else self._values
        try:
            return parse_dates(texts, context, self.style.date_format)
        except DateError as error:
            setting = f", or set data.date_format, such as '{error.example}'" * self.style.has_settings
            self._fail(error.cells, f"{error}. Write dates as in 2024-01-31{setting}.")

    def _refuse_values(self, wrong: Bools, complaint: str) -> None:
        if wrong.any():
            self._fail(self._values[wrong], complaint)

    def numbers(self) -> pd.Series:
        """`floats`, indexed by line."""
        return pd.Series(self.floats(), self.cells.index, copy=False)

    def floats(self) -> Floats:
        """The values as floats, with NaN where one is missing. A date counts in days since 1970 in UTC."""
        if self.kind == "date" or (self.kind == "text" and self._dated.sum() > self._numeric.sum()):
            since = self.dates().dt.as_unit("us").dt.tz_localize(None).to_numpy() - np.datetime64(0, "us")
            return np.asarray(since / np.timedelta64(1, "D"))
        if self.is_spelt:
            numbers = self._parsed()
        elif self.cells.dtype == np.float32:
            # By its shortest spelling, so that 26.357 is the number that a CSV would give.
            numbers = np.array(pa.array(self.cells.to_numpy()).cast(pa.string()).cast(pa.float64()))
        else:
            numbers = self.cells.to_numpy(float, copy=True, na_value=np.nan)
        self.refuse(np.isinf(numbers), "is infinite. Correct it, or leave the cell empty.")
        return numbers

    def _parsed(self) -> Floats:
        cure = "Correct it, or leave the cell empty."
        self._refuse_values(~self._numeric, f"is not a number. {cure}")
        if not self._fits_point.all():
            self._refuse_values(_matching(self._words, _INFINITY), f"is infinite. {cure}")
        words, mark = self._words, self._decimal
        self._refuse_values(~self._fits(mark), f"is not a number with the decimal mark '{mark}'. {cure}")
        if mark == "," or not self._bare.all():
            digits = pc.replace_substring_regex(pc.replace_substring(words, "−", "-"), rf"[^0-9eE+\-{mark}]", "")
            words = pc.replace_substring(digits, mark, ".")
        numbers = np.full(len(self.cells), np.nan)
        # Arrow rounds correctly; `pandas.to_numeric` can be off in the last digit.
        numbers[self._present] = words.cast(pa.float64()).to_numpy()
        return numbers

    def texts(self) -> pd.Series:
        """The values as labels, missing where a cell is empty."""
        if not self.is_spelt:
            return self.cells.astype("str").str.removesuffix(".0")
        empty = bools(pc.equal(self._spelt, ""))
        texts = self.cells.mask(empty) if empty.any() else self.cells.copy(deep=False)
        if pc.all(pc.string_is_ascii(self._spelt), min_count=0).as_py():
            return texts
        return texts.str.normalize("NFC").str.replace("\xa0", " ")


def typed_column(name: str, values: pd.Series, style: Style, unit: str = "") -> Column:
    """A column of a format that stores types. All but plain numbers and dates become text."""
    if values.dtype.kind not in "iufM":
        values = values.astype("str").str.strip()
    return Column(name, values.set_axis(pd.RangeIndex(1, len(values) + 1)), style, unit)
