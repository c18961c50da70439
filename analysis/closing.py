"""What happened in a run: its opening, which also ends the `run` command, and its findings in full."""

from dataclasses import replace

from analysis.opening import Opening, Tone, also, sentence
from analysis.parts import Contribution, part_modules
from analysis.results import Run
from analysis.verdicts import Verdict, verdicts_of


def closing_lines(run: Run) -> list[str]:
    """The verdict, the requirements, any warnings and the main figures. They end `run`, and open the report."""
    return run_opening(run).lines()


def findings(run: Run) -> list[str]:
    """All that the parts have to say, in sentences."""
    lines = [line for part in part_modules(run, "findings") for line in part.findings(run)]
    return [*map(str, verdicts_of(run)), *lines]


def contributions_of(run: Run) -> list[Contribution]:
    """That of the requirements, and then each part's."""
    return [_requirements(verdicts_of(run)), *(part.contribution(run) for part in part_modules(run, "opening"))]


def failures_of(run: Run) -> list[str]:
    """A clause for each thing that went wrong."""
    return [clause for own in contributions_of(run) for clause in [own.lead] * own.failed + own.failures]


def run_opening(run: Run) -> Opening:
    """It is marked good only where the scenario's requirements say what good is."""
    contributions, verdicts = contributions_of(run), verdicts_of(run)
    first = next(own for own in contributions if own.lead)
    failures = [c for own in contributions for c in [own.lead] * (own.failed and own is not first) + own.failures]
    successes = [clause for own in contributions for clause in own.successes]
    warnings = [
        *also(failures),
        *contributions[0].warnings,
        *run.about["warnings"],
        *(w for own in contributions[1:] for w in own.warnings),
    ]
    tone: Tone = "bad" if failures or first.failed else "good" if verdicts and not warnings else None
    headlines = [headline for own in contributions for headline in own.headlines]
    return Opening(
        sentence(first.lead[0].upper() + first.lead[1:], failures, successes, first.failed),
        tone,
        [verdict.check for verdict in verdicts],
        list(dict.fromkeys(warnings)),
        [replace(each, tone=None) if each.tone == "good" and tone == "bad" else each for each in headlines],
    )


def _requirements(verdicts: list[Verdict]) -> Contribution:
    outcomes, own = [verdict.outcome for verdict in verdicts], Contribution()
    for outcome, text in (("fail", "failed"), ("unproven", "could not be proved")):
        if some := outcomes.count(outcome):
            which = f"{some:,} of {len(outcomes):,} requirements" if outcomes[1:] else "the requirement"
            own.failures.append(f"{which} {text}")
    if any(verdict.held and verdict.omits for verdict in verdicts):
        own.failures.append("a pass hides a failure")
    if verdicts:
        every = {1: "the requirement", 2: "both requirements"}.get(len(verdicts), f"all {len(verdicts):,} requirements")
        own.successes.append(f"{every} passed")
    own.warnings = [doubt for each in sorted(verdicts, key=lambda each: not each.omits) for doubt in each.doubts]
    return own
