"""What every report opens with, and every command ends with. The page and the console both show this one structure."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

from analysis import words
from analysis.privacy import without_paths

Tone: TypeAlias = Literal["good", "bad"] | None

MOST_WORDS = 80
MOST_LINES = 10  # a command adds two, which say where its files are
MOST_FIGURES = 6
_MOST_CHECKS = 4
_MOST_WARNINGS = 3
_MOST_FAILURES = 3
_LEAST_WARNING = 8  # words; the first warning is not cut shorter
_MORE = 5  # the words that count the warnings left over
_CELL = 44  # characters
_OUTCOMES = ("fail", "unproven", "pass")


@dataclass(frozen=True)
class Headline:
    """A main figure, and `beside` it the baseline to read it by. A `minor` one is the first to make room."""

    label: str
    value: str
    beside: str = ""
    tone: Tone = None
    minor: bool = False


@dataclass(frozen=True)
class Check:
    """A requirement whose `outcome` is `pass`, `fail` or `unproven`, and what was `found`."""

    outcome: str
    requirement: str
    found: str


@dataclass(frozen=True)
class Row:
    """A line of an opening's table. The cells whose numbers are in `bad` tell of a failure."""

    cells: Sequence[str]
    bad: Sequence[int] = ()


@dataclass(frozen=True)
class Opening:
    """A verdict with its evidence: `headlines`, or else `rows` under `columns`.

    Give all that applies, the gravest first. The `shown_` members are what fits the limits. They drop what is well
    before what is not, and count any requirement, warning or row that they leave to the rest of the report.
    """

    verdict: str
    tone: Tone = None
    checks: Sequence[Check] = ()
    warnings: Sequence[str] = ()
    headlines: Sequence[Headline] = ()
    columns: Sequence[str] = ()
    rows: Sequence[Row] = ()

    @cached_property
    def shown_checks(self) -> list[Check]:
        """Those that failed come first. The last may stand for the rest, and has their worst outcome."""
        checks = sorted(self.checks, key=lambda check: _OUTCOMES.index(check.outcome))
        if len(checks) <= (most := 2 if self.rows else _MOST_CHECKS):
            return checks
        rest = [check.outcome for check in checks[most - 1 :]]
        found = ", ".join(f"{rest.count(outcome):,} {outcome}" for outcome in dict.fromkeys(rest))
        return [*checks[: most - 1], Check(rest[0], f"{len(rest):,} more requirements", found)]

    @cached_property
    def shown_warnings(self) -> list[str]:
        """The first sentence of each that there is room for. Only the first, which must be shown, is ever cut."""
        left, shown = MOST_WORDS - _length([self.verdict]) - _MORE, list[str]()
        for warning in self.warnings[:_MOST_WARNINGS]:
            first = sentences(warning)[0].split()
            if shown and len(first) > left:
                break
            left = max(left, _LEAST_WARNING)
            shown.append(" ".join(first[:left]) + "…" * (len(first) > left))
            left -= len(first)
        if more := len(self.warnings) - len(shown):
            shown[-1] += f" The report has {more:,} more."
        return shown

    @cached_property
    def shown_headlines(self) -> list[Headline]:
        """In the order given."""
        kept = sorted(self.headlines, key=lambda each: (each.tone != "bad", each.minor))[:MOST_FIGURES]
        return [each for each in self.headlines if each in kept]

    @cached_property
    def shown_rows(self) -> list[Row]:
        """The last may count the rest."""
        room = MOST_LINES - 2 - len(self.shown_checks) - bool(self.warnings)
        rows = [Row(list(map(_cut, row.cells)), row.bad) if row.cells[1:] else row for row in self.rows]
        if len(rows) <= room:
            return rows
        failing = sum(bool(row.bad) for row in rows[room - 1 :])
        more = f"and {len(rows) - room + 1:,} more" + f", {failing:,} with a failure" * bool(failing)
        return [*rows[: room - 1], Row([more], [0] * bool(failing))]

    def lead(self, description: str) -> str:
        """As many of a description's first sentences as the limit on words has room for, up to a credit of data."""
        left, lead = MOST_WORDS - _length([self.verdict, *self.shown_warnings]), list[str]()
        for sentence in sentences(description):
            if sentence.startswith("Data:") or _length([*lead, sentence]) > min(left, MOST_WORDS // 2):
                break
            lead.append(sentence)
        return " ".join(lead)

    def lines(self) -> list[str]:
        """For the console: at most `MOST_LINES`."""
        lines = [self.verdict, *(f"{c.outcome.upper()} {c.requirement}: {c.found}." for c in self.shown_checks)]
        warnings = [f"Warning: {warning}" for warning in self.shown_warnings]
        lines += [f"Warning: {' '.join(self.shown_warnings)}"] if warnings and self.rows else warnings
        lines = [" ".join(without_paths(line).split()) for line in lines]
        if self.rows:
            return [
                *lines,
                *_aligned(
                    [[" ".join(column.split()) for column in self.columns], *(row.cells for row in self.shown_rows)]
                ),
            ]
        figures = [
            " ".join(f"{each.label}: {each.value}{f' ({each.beside})' * bool(each.beside)}.".split())
            for each in self.shown_headlines
        ]
        abreast = max(1, -(-len(figures) // (MOST_LINES - len(lines))))
        return [*lines, *(f"  {' '.join(figures[at : at + abreast])}" for at in range(0, len(figures), abreast))]


def sentence(lead: str, failures: Sequence[str], successes: Sequence[str] = (), failed: bool = False) -> str:
    """A verdict from clauses. Where anything failed, it says nothing of what went well. `failed` is of `lead`.

    It names the first few failures, and leaves the rest to `also`.
    """
    if failures:
        return f"{lead}, {'and' if failed else 'but'} {words.listed(failures[:_MOST_FAILURES])}."
    *first, last = lead, *([] if failed else successes)
    return f"{', '.join(first)}, and {last}." if first else f"{last}."


def also(failures: Sequence[str]) -> list[str]:
    """A warning of those that a verdict has no room for, if there are any."""
    return [f"Also, {words.listed(rest, len(rest))}."] if (rest := failures[_MOST_FAILURES:]) else []


def sentences(text: str) -> list[str]:
    """A full stop ends one, unless it follows an initial. One may start with a dotted key."""
    return re.split(r"(?<=[.?!])(?<!\b[A-Z]\.)\s+(?=[^a-z]|\w+\.\w)", " ".join(text.split()))


def _length(texts: Iterable[str]) -> int:
    return sum(len(text.split()) for text in texts)


def _cut(cell: str) -> str:
    """A key has twice the room, since it is there to be copied."""
    cell = " ".join(without_paths(cell).split())
    return textwrap.shorten(cell, _CELL, placeholder="…") if " " in cell[:_CELL] else _clipped(cell)


def _clipped(cell: str) -> str:
    return cell[: 2 * _CELL] + "…" * (len(cell) > 2 * _CELL)


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(len(row[at]) for row in rows if row[1:]) for at in range(len(rows[0]))]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
