"""The public Python names, from their signatures and docstrings."""

import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from typing import Any

from analysis.breaks import Break
from sim.reference.markdown import document, table
from sim.running.docstrings import attribute_docstrings
from sim.verdicts.testing import Ruling, Rulings

MODULES = (
    "sim",
    "analysis",
    "analysis.statistics",
    "analysis.study",
    "models.kernel",
    "models.fastlas",
    "models.policy",
)
# What Shoal's own parts call, and no user needs. To be on the page is a promise.
_INTERNAL = {
    *("Break.__init__", "Rulings.__init__", "SavedModel.__init__", "Study.__init__", "Backend.__init__"),
    *("Break.span", "Break.verdicts", "Kernel.code", "Loss.code", "Topology.expand", "Topology.sites"),
}


def page() -> str:
    """The whole page."""
    return document("Python reference", "the signatures and docstrings of the public names", _blocks())


def _blocks() -> Iterator[str]:
    for module in map(import_module, MODULES):
        yield f"## `{module.__name__}`"
        for name in sorted(module.__all__, key=lambda name: name[0].isupper()):
            yield from _entry(f"{module.__name__}.{name}", getattr(module, name))
    yield "## What `sim.test` and `sim.find_break` return"
    for returned in (Rulings, Ruling, Break):
        yield from _entry(returned.__name__, returned)


def _entry(title: str, thing: Any) -> Iterator[str]:
    yield f"### `{title}`"
    is_class = inspect.isclass(thing)
    if is_class and (title.startswith("sim.") or issubclass(thing, Exception)):  # subclassed, handed over or raised
        bases = [base.__name__ for base in thing.__mro__[1:] if base.__name__ in import_module("sim").__all__]
        yield f"Extends `{bases[0]}`." if bases else ""
    elif f"{thing.__name__}.__init__" not in _INTERNAL:
        yield f"`{thing.__name__}{_arguments(thing)}`"
    yield re.sub(r"(?s)^>>> .*", r"```pycon\n\g<0>\n```", inspect.cleandoc(thing.__doc__), flags=re.MULTILINE)
    if is_class:
        members = {name: row for name, row in _members(thing).items() if f"{thing.__name__}.{name}" not in _INTERNAL}
        yield table(["Member", "Meaning"], members.values())


def _members(owner: type) -> dict[str, tuple[str, str]]:
    """Those with a docstring of their own. A field of settings is in the scenario reference instead."""
    attributes, settings = attribute_docstrings(owner), getattr(owner, "model_fields", {})
    found = {name: (f"`{name}`", text) for name, text in attributes.items() if name not in settings}
    for name, member in vars(owner).items():
        if isinstance(member, property | cached_property):
            found[name] = f"`{name}`", member.__doc__ or ""
        elif inspect.isroutine(bound := getattr(owner, name, None)) and bound.__qualname__.startswith(owner.__name__):
            found[name] = f"`{name}{_arguments(bound)}`", bound.__doc__ or ""
    return {name: row for name, row in found.items() if row[1] and not name.startswith("_")}


def _arguments(function: Any) -> str:
    given = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    return str(inspect.Signature([each.replace(annotation=each.empty) for each in given]))
