"""The commands that help to write a scenario: `new` and `schema`."""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from sim.cli.accounts import print_accounts
from sim.cli.run import parsed
from sim.settings.errors import InputError


def new(
    name: Annotated[Path, typer.Argument(metavar="NAME", help="The scenario to write, with or without .yaml.")],
    data: Annotated[Path | None, typer.Option(metavar="FILE", help="A table of yours to learn from.")] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="data.KEY=VALUE", help="How to read it, as in data.missing=-200. Repeatable."),
    ] = None,
) -> None:
    """Write a commented scenario that runs, and beside it the schema that lets an editor check it.

    From a table it guesses the inputs, the target and the stations, and plans the scenario before it writes it. An id
    is no target, and a last column of labels gives a coalition. It keeps at most 50 stations and 6 features, and says
    what it leaves out, on the screen and in the file.
    """
    from analysis.writing import write_whole
    from sim.running.starter import SCHEMA_FILE, starter

    path = name if name.suffix in (".yaml", ".yml") else Path(f"{name}.yaml")
    if path.exists() or path.is_symlink():
        raise InputError(f"{path} exists already. Choose another name.")
    text, accounts = starter(path.stem, path.parent, data, dict(parsed(overrides)))
    write_whole(path.parent / SCHEMA_FILE, _schema().encode())
    write_whole(path, text.encode(errors="surrogateescape"))
    print(f"Wrote {path}. Look through it, then: python -m sim run {shlex.quote(str(path))} --open")
    print_accounts(accounts)


def schema() -> None:
    """Print the JSON Schema of scenario files.

    Editors with the YAML language server use it to complete and check keys.
    """
    print(_schema())


def _schema() -> str:
    from sim.running.schema import json_schema

    return json.dumps(json_schema(), indent=1)
