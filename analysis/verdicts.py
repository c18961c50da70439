"""A run's verdicts on its requirements, as its folder holds them and as they read."""

import re
from dataclasses import dataclass, fields
from typing import Any, Self

from analysis.opening import Check, sentences
from analysis.results import ResultError, Run

_GUESS = re.compile(r"^Guessing scores (?!.*?, which passes too)(.+?)\.(?: |$)")


@dataclass(frozen=True)
class Verdict:
    """One requirement in one run. docs/result-reference.md defines each field."""

    requirement: str
    metric: str
    held: bool
    found: str
    value: float | None = None
    failed_at: float | None = None
    at_least: float | None = None
    at_most: float | None = None
    share: float | None = None
    certain: bool = True  # false if it is not held only because the run cannot show it
    caution: str = ""
    omits: str = ""  # the part of the caution that tells of failures which the metric does not count
    # How far inside the bound the metric stayed, at its nearest and on average. The search for faults steers by them.
    slack: float | None = None
    mean_slack: float | None = None

    @classmethod
    def read(cls, stored: dict[str, Any]) -> Self:
        """From its JSON, which a later version may have added to."""
        return cls(**{field.name: stored[field.name] for field in fields(cls) if field.name in stored})

    @property
    def outcome(self) -> str:
        """`pass`, `fail`, or `unproven`. One run proves no share."""
        return "fail" if self.certain and not self.held else "pass" if self.held and not self.share else "unproven"

    @property
    def detail(self) -> str:
        """What was found, and what that does not show."""
        more = f"One run proves no share: {proof(self.share, 0)}." if self.share and self.held else ""
        return " ".join(filter(None, [f"{self.found}.", self.caution, more]))

    @property
    def check(self) -> Check:
        """As an opening shows it, beside what guessing scores."""
        guess = _GUESS.match(self.caution)
        more = [f"guessing scores {guess[1]}"] if guess else []
        more += ["one run proves no share"] if self.share and self.held else []
        return Check(self.outcome, self.requirement, "; ".join([self.found, *more]))

    @property
    def doubts(self) -> list[str]:
        """A warning for each sentence of the caution on a pass. A baseline that fails is none."""
        rest = _GUESS.sub("", self.caution) if self.held else ""
        return [f"On {self.metric}: {own[0].lower()}{own[1:]}" for own in sentences(rest) if own]

    def __str__(self) -> str:
        return line(self.outcome, self.requirement, self.detail)


def no_result(like: Verdict, status: str, message: str) -> Verdict:
    """The verdict on the same requirement in a run that `failed` or `diverged`."""
    found = f"the run {status} ({message.rstrip('.')})" if message else f"the run {status}"
    bounds = {"at_least": like.at_least, "at_most": like.at_most, "share": like.share}
    return Verdict.read(
        {"requirement": like.requirement, "metric": like.metric, "held": False, "found": found} | bounds
    )


def line(outcome: str, requirement: str, detail: str) -> str:
    """A verdict as the commands print it."""
    return f"{outcome.upper()} {requirement}: {detail}"


def proof(share: float, failures: int) -> str:
    """How many runs it takes to prove a share."""
    from analysis.statistics import trials_to_prove  # SciPy would slow every run

    allowed = f"no more than {failures:,} failing" if failures else "none failing"
    return f"{trials_to_prove(share, failures):,} replications with {allowed} would prove it"


def verdicts_of(run: Run) -> list[Verdict]:
    """In the order of `require`. Empty if the scenario has none."""
    try:
        return [Verdict.read(stored) for stored in run.about.get("verdicts", [])]
    except TypeError:
        raise ResultError(f"The verdicts of {run.folder or run.name} are damaged. Run the scenario again.") from None
