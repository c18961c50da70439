"""The parts of a run that speak for themselves in its report.

A part is a key of `about`, and a package of the same name here with two modules:

- `closing`, with `closing_lines(run) -> list[str]`. It must not import Plotly.
- `report`, with `headlines(run) -> list[Headline]` and `sections(run) -> list[Section]`.

A metric with a series that none of their charts `shows` gets a plot of its own.
"""

from importlib import import_module
from types import ModuleType

from analysis.results import Run

_PARTS = ("coalition", "sensors", "custom_metrics", "trace")


def part_modules(run: Run, module: str) -> list[ModuleType]:
    """That module of each part of this run, in the order of the report. Every run has a network, which is last."""
    parts = [*(part for part in _PARTS if part in run.about), "network"]
    return [import_module(f"analysis.{part}.{module}") for part in parts]
