"""`export`: a saved policy as source code that needs no Shoal."""

from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from sim.settings.errors import InputError


class CodeFormat(StrEnum):
    python = "python"
    c = "c"
    asp = "asp"


def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A result folder, or one of its policies' JSON files.")],
    format: Annotated[CodeFormat, typer.Option(metavar="python|c|asp", help="The language.", case_sensitive=False)],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write. Only an earlier export is replaced.")],
    version: Annotated[int | None, typer.Option(min=1, metavar="N", help="Which policy. By default, the last.")] = None,
) -> None:
    """Write a saved policy as Python, C or ASP that runs without Shoal.

    The file lists its rules, says how to call it, and decides as `decide` does. In C and ASP, a date is days since 1970
    in UTC.

    `python`: `decide(row)` takes a mapping, and returns the label or None. A missing value is None, NaN or empty.

    `c`: `shoal_decide(&row)` takes a `struct shoal_row`, and returns the label or NULL. It is C99, and allocates
    nothing. A missing number is NAN, so do not use `-ffast-math`. A missing category is NULL or empty. Letter case is
    ignored for A to Z only.

    `asp`: under clingo, facts `row(R)` and `value(R, "feature", V)` give `decision(R, "label")`. A missing value has no
    fact. Categories are spelt exactly, 26.4 is `decimal(26, "4")`, and numbers lie within ±2,147,483,647. A value of
    another form gives `unreadable(R, "feature")`, and no decision.
    """
    from analysis.writing import write_whole
    from models.policy import Policy
    from models.policy.export.outline import MARK

    try:
        policy = Policy.load(folder, version)
        code = import_module(f"models.policy.export.{format}").write(policy)
    except ValueError as error:
        raise InputError(str(error)) from None
    opening = out.read_bytes().splitlines()[:2] if out.is_file() else []  # reading a pipe would wait for ever
    if out.exists() and not any(MARK.encode() in line for line in opening):
        raise InputError(f"{out} is there already, and is no export of a policy. Choose another name, or remove it.")
    write_whole(out, code.encode())
    print(f"Wrote version {policy.version} of the policy to {out}.")
