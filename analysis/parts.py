"""The parts of a run that speak for themselves in its report.

A part is a key of `about`, and a package of the same name here with three modules. Only the last imports Plotly.

- `opening`, with `contribution(run) -> Contribution`.
- `findings`, with `findings(run) -> list[str]`.
- `report`, with `sections(run) -> list[Section]`. One that can lead a run has `main_chart(run) -> Chart | None` too.

A metric with a series that none of their charts `shows` gets a plot of its own.
"""

from dataclasses import dataclass, field
from importlib import import_module
from types import ModuleType

from analysis.opening import Headline
from analysis.results import Run

_PARTS = ("coalition", "sensors", "custom_metrics", "trace")
NEAR_GUESSING = "the score is near guessing"  # a kind of failure that a study may find for itself


@dataclass
class Contribution:
    """A part's share of the opening. `lead`, `failures` and `successes` are clauses of the verdict.

    The first part that has a `lead` starts the verdict with it. `failed` says that it tells of a failure itself.
    """

    lead: str = ""
    failed: bool = False
    failures: list[str] = field(default_factory=list)
    successes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    headlines: list[Headline] = field(default_factory=list)
    kinds: list[str] = field(default_factory=list)

    def fail(self, clause: str, kind: str) -> None:
        """Add a failure that no final value shows. Its `kind` is a clause with no name or figure, for a study."""
        self.failures.append(clause)
        self.kinds.append(kind)


def part_modules(run: Run, module: str) -> list[ModuleType]:
    """That module of each part of this run, in the order of the report. Every run has a network, which is last."""
    parts = [*(part for part in _PARTS if part in run.about), "network"]
    return [import_module(f"analysis.{part}.{module}") for part in parts]
