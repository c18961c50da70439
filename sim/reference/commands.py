"""The commands and their flags, from their help; and the shipped scenarios, from their descriptions."""

import inspect
from collections.abc import Iterator
from typing import Any

from typer.main import get_command

from sim.cli.app import app
from sim.reference.markdown import document, table
from sim.settings.document import read_document, shipped_scenarios


def page() -> str:
    """The whole page."""
    return document("Command reference", "the commands' `--help`, and the shipped scenarios' descriptions", _blocks())


def _blocks() -> Iterator[str]:
    group: Any = get_command(app)
    for name, command in {"shoal": group, **group.commands}.items():
        yield f"## `{name}`"
        yield inspect.cleandoc(command.help)
        yield table(["Takes", "Meaning"], map(_row, command.params))
    yield "## Shipped scenarios"
    shipped = {name: read_document(path).data for name, path in shipped_scenarios().items()}
    rows = [(f"`{n}`", "study" if data.get("sweep") else "run", data["description"]) for n, data in shipped.items()]
    yield table(["Name", "Is a", "Shows"], rows)


def _row(parameter: Any) -> tuple[str, str]:
    flag = parameter.opts[0] if parameter.opts[0].startswith("-") else ""
    default = f" By default, `{parameter.default}`." if parameter.default else ""
    return f"`{' '.join(filter(None, [flag, parameter.metavar]))}`", parameter.help + default
