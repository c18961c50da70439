"""Cells that may spell numbers, with a decimal point or comma and with thousands separators."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from models.arrays import Bools, Floats
from sim.files.cell_grid import bools

MISSING = ("", "nan", "na", "n/a", "#n/a", "<na>", "nat", "null", "none", "-", "--", "–", "—", "?", ".")
INFINITY = r"(?i)[+-]?inf(inity)?"
_SAMPLE = 100


def _number_pattern(decimal: str, group: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{group} '’\xa0" + "\u202f" + r"]\d{3})+)"
    return rf"[+\-−]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?".replace(r"\d", "[0-9]")


NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


def matching(texts: pa.Array, pattern: str) -> Bools:
    """Which texts are of a pattern, from end to end."""
    return bools(pc.match_substring_regex(texts, f"^({pattern})$"))


def _as_they_stand(texts: pa.Array) -> Floats | None:
    """The numbers, if Arrow reads every text as a finite one. It rounds correctly, as `pandas.to_numeric` does not."""
    try:
        # Arrow goes on to the end after a failure, and slowly.
        if len(texts) > _SAMPLE:
            texts[:_SAMPLE].cast(pa.float64())
        numbers = np.array(texts.cast(pa.float64()).to_numpy(zero_copy_only=False))
    except pa.ArrowInvalid:
        return None
    return numbers if np.isfinite(numbers).all() else None


class Numerals:
    """`gaps` are further words for a missing value. Each mask but `present` has an entry for each of the `words`."""

    def __init__(self, cells: pa.Array, gaps: tuple[str, ...] = ()) -> None:
        self._cells, self._gaps, self._fitting = cells, gaps, dict[str, Bools]()

    @cached_property
    def _whole(self) -> Floats | None:
        return None if self._gaps else _as_they_stand(self._cells)

    @cached_property
    def present(self) -> Bools:
        """Which cells hold a value."""
        if self._whole is not None:
            return np.ones(len(self._cells), dtype=bool)
        gaps = pa.array([*MISSING, *map(str.lower, self._gaps), None], pa.large_string())
        lower = pc.ascii_lower if "".join(self._gaps).isascii() else pc.utf8_lower
        return ~bools(pc.is_in(lower(self._cells), gaps))

    @cached_property
    def words(self) -> pa.Array:
        """Those cells."""
        return self._cells if self.present.all() else self._cells.filter(self.present)

    @cached_property
    def bare(self) -> Floats | None:
        """The words as numbers, if all are spelt as programs spell them."""
        return self._whole if self.present.all() and not self._gaps else _as_they_stand(self.words)

    def fits(self, mark: str) -> Bools:
        """Which words are numbers with this decimal mark."""
        if mark not in self._fitting:
            bare = mark == "." and self.bare is not None
            self._fitting[mark] = np.ones(len(self.words), dtype=bool) if bare else matching(self.words, NUMBER[mark])
        return self._fitting[mark]

    def hold(self, mark: str) -> Bools:
        """Which words have this mark in them."""
        return bools(pc.match_substring(self.words, mark))

    @cached_property
    def numeric(self) -> Bools:
        """Which words are numbers of any spelling."""
        if self.fits(".").all():
            return self.fits(".")
        return self.fits(",") if self.fits(",").all() else self.fits(".") | self.fits(",") | self.infinite

    @property
    def infinite(self) -> Bools:
        """Which words spell infinity."""
        return matching(self.words, INFINITY)

    @property
    def surely_points(self) -> bool:
        """Whether a quick look shows that no word can have a thousands separator."""
        if self.bare is None:
            return False
        return not matching(self.words[:_SAMPLE], NUMBER[","]).all() or not self.hold(".").any()

    @property
    def only_mark(self) -> str | None:
        """The decimal mark with which every word is a number, if there is just one."""
        marks = [mark for mark in ".," if matching(self.words[:_SAMPLE], NUMBER[mark]).all() and self.fits(mark).all()]
        return marks[0] if len(marks) == 1 else None

    def read(self, mark: str) -> Floats:
        """A number or NaN for each cell. Every word must fit the decimal `mark`."""
        numbers = self.bare if mark == "." else None
        if numbers is None and mark == "," and not self.hold(".").any():
            numbers = _as_they_stand(pc.replace_substring(self.words, ",", "."))
        if numbers is None:
            digits = pc.replace_substring_regex(pc.replace_substring(self.words, "−", "-"), rf"[^0-9eE+\-{mark}]", "")
            numbers = pc.replace_substring(digits, mark, ".").cast(pa.float64()).to_numpy()
        every = np.full(len(self._cells), np.nan)
        every[self.present] = numbers
        return every
