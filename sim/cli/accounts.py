"""The account of a file, as `check` and `new` print it."""

from collections.abc import Iterable, Mapping
from typing import Any

_MOST_COLUMNS = 12


def print_accounts(accounts: Iterable[Mapping[str, Any]]) -> None:
    """Print a paragraph for each file."""
    for account in accounts:
        print("", *_lines(account), sep="\n")


def _lines(account: Mapping[str, Any]) -> list[str]:
    from analysis import words

    read, used = words.count(account["rows_read"], "row"), account["rows_used"]
    text = [f"{account['file']} ({account['purpose']}; {account['format']}): {read} read, {used:,} used."]
    if lines := account["lines"]:
        kinds = [kind for kind in ("data", "header", "note", "empty", "left_out") if lines[kind]]
        counts = ", ".join(f"{lines[kind]:,} {kind.replace('_', ' ')}" for kind in kinds)
        text.append(f"  Its {lines['total']:,} lines: {counts}.")
    for entry in account["left_out"]:
        where = f", first on line {entry['first_line']}" if entry["first_line"] else ""
        text.append(f"  Left out {entry['rows']:,}{where}: {entry['reason']}.")
    text += [f"  {_column_line(column)}" for column in account["columns"][:_MOST_COLUMNS]]
    if more := account["columns"][_MOST_COLUMNS:]:
        missing = sum(column["missing"] for column in more)
        text.append(f"  And {len(more):,} more columns, with {missing:,} missing values. A run's report lists them.")
    return text + [f"  {note}" for note in account["notes"]]


def _column_line(column: Mapping[str, Any]) -> str:
    if column["labels"] is not None:
        values = f"{column['labels']:,} label{'s' * (column['labels'] != 1)}"
    elif column["min"] is None:
        values = "no values"
    else:
        ends = (end if isinstance(end, str) else f"{end:.7g}" for end in (column["min"], column["max"]))
        values = f"{' to '.join(ends)} {column['unit']}".strip()
    missing = f"{column['missing']:,}" if column["missing"] else "none"
    return f"{column['name']} ({column['role']}): {values}; {missing} missing."
