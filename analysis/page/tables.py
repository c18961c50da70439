"""A table, as the page shows it and as it is exported."""

import csv
import io
import numbers
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from analysis import words

# Spreadsheets take a cell that starts so for a formula.
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_GREEK = {
    letter: unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
_GREEK |= {letter: _GREEK[letter.lower()].title() for letter in "ΓΔΘΛΞΠΣΦΨΩ"}
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {letter: f"$\\{name}$" for letter, name in _GREEK.items()}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "\n": " ", "\r": " "}
    | {"−": "$-$", "–": "--", "±": r"$\pm$", "×": r"$\times$", "≤": r"$\leq$", "≥": r"$\geq$", "→": r"$\to$"}
    | {raised: f"$^{sign}$" for raised, sign in zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+-", strict=True)}
    | {"°": r"$^\circ$", "≈": r"$\approx$", "≠": r"$\neq$", "∞": r"$\infty$"}
    | {f"{chr(0x2080 + digit)}": f"$_{digit}$" for digit in range(10)}
)


@dataclass(frozen=True)
class Export:
    """A file in pieces, so that the page can put the rows in the order in which they are sorted."""

    head: str
    rows: list[str]
    foot: str = ""

    def __str__(self) -> str:
        return self.head + "".join(self.rows) + self.foot


@dataclass(frozen=True)
class Table:
    """A sortable table of `frame`'s columns; the index is not shown.

    Leave numbers as numbers: they sort as such, and go to CSV in full. The page and LaTeX show them as
    `words.number` does, or as the column's entry in `formats` does. Such a format hides its numbers' unit from CSV, so
    `units` gives it. `margins` names, for a column of means, the column of their ±.
    """

    title: str
    frame: pd.DataFrame
    caption: str = ""
    formats: Mapping[str, Callable[[Any], str]] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    margins: Mapping[str, str] = field(default_factory=dict)

    def reworded(self, change: Callable[[str], str]) -> Self:
        """With that change to each text."""

        def changed(value: Any) -> Any:
            return change(value) if isinstance(value, str) else value

        rows = [list(map(changed, row)) for row in self.frame.itertuples(index=False, name=None)]
        frame = pd.DataFrame(rows, columns=list(map(changed, self.frame.columns)), dtype=object)
        return replace(self, title=change(self.title), frame=frame, caption=change(self.caption))

    def cells(self) -> list[list[tuple[str, float | None]]]:
        """Row by row, each cell's text, and the number by which it sorts if it is one."""
        formats = [self.formats.get(column) for column in self.frame.columns]
        return [
            [
                (_shown(value, formatter), float(value) if _is_number(value) else None)
                for value, formatter in zip(row, formats, strict=True)
            ]
            for row in self.frame.itertuples(index=False, name=None)
        ]

    def numeric(self) -> list[bool]:
        """For each column, whether it holds numbers."""
        return [column.dtype.kind == "f" or any(map(_is_number, column)) for _, column in self.frame.items()]

    def csv(self) -> Export:
        """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
        units = {name: "share" for name, shown in self.formats.items() if shown is words.share} | dict(self.units)
        heads = [words.with_unit(name, units.get(name, "")) for name in self.frame.columns]
        rows = self.frame.itertuples(index=False, name=None)
        return Export(_csv_line(heads), [_csv_line(row) for row in rows])

    def latex(self) -> Export:
        """A `tabular` for the package booktabs, under a comment that says what it is. A ± shares its mean's cell."""
        names = list(self.frame.columns)
        kept = [at for at, name in enumerate(names) if name not in self.margins.values()]
        margins = {at: names.index(self.margins[names[at]]) for at in kept if names[at] in self.margins}

        def text(row: list[tuple[str, float | None]], at: int) -> str:
            margin, known = row[margins[at]] if at in margins else ("", None)
            return row[at][0] if known is None else f"{row[at][0]} ± {margin}"

        numeric, about = self.numeric(), " ".join(f"{self.title}. {self.caption}".split())
        head = f"% {about}\n\\begin{{tabular}}{{{''.join('r' if numeric[at] else 'l' for at in kept)}}}\n\\toprule\n"
        head += f"{_latex_line(str(names[at]) for at in kept)}\\midrule\n"
        rows = [_latex_line(text(row, at) for at in kept) for row in self.cells()]
        return Export(head, rows, "\\bottomrule\n\\end{tabular}\n")


def _is_missing(value: Any) -> bool:
    return pd.isna(value) is True


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and not _is_missing(value)


def _shown(value: Any, formatter: Callable[[Any], str] | None) -> str:
    if _is_missing(value):
        return words.UNKNOWN
    if formatter:
        return formatter(value)
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    return words.number(value) if _is_number(value) else str(value)


def _csv_line(values: Iterable[Any]) -> str:
    cells = ["" if _is_missing(v) else f"'{v}" if not _is_number(v) and _FORMULA.match(str(v)) else v for v in values]
    csv.writer(line := io.StringIO()).writerow(cells)
    return line.getvalue()


def _latex_line(texts: Iterable[str]) -> str:
    return " & ".join(text.translate(_LATEX) for text in texts) + " \\\\\n"
