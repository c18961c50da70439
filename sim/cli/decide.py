"""`decide`: apply a saved policy to a table, with no network."""

import csv
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sim.settings.errors import InputError, suggest
from sim.settings.warning import warn

if TYPE_CHECKING:
    from models.policy.conditions import Feature
    from sim.files.table import Table

# Spreadsheets take a cell that starts so for a formula, unless it is a plain number.
_FORMULA = re.compile(r"(?![+-]?[\d.,]*\d([eE][+-]?\d+)?\Z)(\s*[=+\-@]|\t)")


def decide(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A result folder, or one of its policies' JSON files.")],
    rows: Annotated[Path, typer.Argument(metavar="ROWS.csv", help="A table with the columns that the rules read.")],
    version: Annotated[int | None, typer.Option(min=1, metavar="N", help="Which policy. By default, the last.")] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of an Excel workbook.")] = None,
    decimal: Annotated[
        str | None, typer.Option(metavar="MARK", help="The decimal mark, where the file leaves it in doubt.")
    ] = None,
    date_format: Annotated[
        str | None, typer.Option(metavar="FORMAT", help="How dates are spelt, such as %d/%m/%Y.")
    ] = None,
    encoding: Annotated[str, typer.Option(metavar="NAME", help="The encoding of a text file.")] = "utf-8-sig",
) -> None:
    """Apply a saved policy to each row of a table, and print it as CSV with each decision and its reason.

    The table may be in any format that Shoal reads. The new columns are `decision`, `basis` (`rule`, `conflict` or
    `default`) and `explanation`. A rule does not fire where one of its values is missing, and a line with no value at
    all is no row. Name a version if the run is unfinished, or its last policy is missing.
    """
    from models.policy import Policy
    from sim.files.reading import read_table

    try:
        policy = Policy.load(folder, version)
    except ValueError as error:
        raise InputError(str(error)) from None
    if not rows.exists() or rows.is_dir():
        raise InputError(f"There is no file {rows}. {suggest(rows.name, [p.name for p in rows.parent.glob('*.*')])}")
    try:
        names = [feature.name for feature in policy.features]
        table = read_table(
            rows, columns=names, sheet=sheet, decimal=decimal, date_format=date_format, encoding=encoding
        )
        values = {feature.name: _values(table, feature) for feature in policy.needs}
    except InputError as error:
        # The readers name a scenario's keys, and here flags take their place.
        flags = re.sub(r"\bdata\.(sheet|decimal|date_format|encoding)\b", lambda key: _flag(key[1]), str(error))
        raise InputError(flags) from None

    added = ["decision", "basis", "explanation"]
    while set(added) & set(table.columns):
        added = [f"policy_{name}" for name in added]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(_as_text, [*table.columns, *added]))
    for number, cells in enumerate(zip(*(column.texts().fillna("") for column in table.parts), strict=True)):
        decision = policy.decide({name: column[number] for name, column in values.items()})
        writer.writerow(map(_as_text, [*cells, decision.label or "", decision.basis, decision.explanation]))


def _flag(key: str) -> str:
    return "--" + key.replace("_", "-")


def _values(table: "Table", feature: "Feature") -> list[Any]:
    column, category = table.column(feature.name), feature.kind == "category"
    if not category and column.kind != "text" and (column.kind == "date") != (feature.kind == "date"):
        found, wanted = column.kind, feature.kind
        if column.numbers().notna().any():
            raise InputError(f"{table.name}: column '{column.name}' holds {found}s, and the policy reads {wanted}s.")
    taken = table.take(*(([], [feature.name]) if category else ([feature.name], [])), drop_missing=False)
    values = [feature.read(value) for value in taken[feature.name]]
    if column.unit and feature.unit and column.unit != feature.unit:
        warn(f"{table.name}: column '{column.name}' is read as it stands, and the rules are in {feature.unit}.")
    among = f"of {len(values):,} rows have"
    if gaps := values.count(None):
        warn(f"{table.name}: {gaps:,} {among} no '{feature.name}', so rules that read it cannot fire there.")
    if category and (new := [value for value in values if value is not None and value not in feature.categories]):
        warn(
            f"{table.name}: {len(new):,} {among} a '{feature.name}' that the policy has never met, such as "
            f"'{new[0]}'. {suggest(new[0], feature.categories)}"
        )
    return values


def _as_text(cell: str) -> str:
    # The writer quotes a line feed, and would let a bare carriage return start a row.
    cell = re.sub(r"\r\n?", "\n", cell)
    return f"'{cell}" if _FORMULA.match(cell) else cell
