"""Judging scenarios and studies by their requirements."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from analysis.study.design import design_of
from analysis.study.measures import Measures
from analysis.study.verdicts import passes_of
from analysis.verdicts import Verdict, line, no_result
from sim.running.folder import claimed
from sim.running.plan import Plan, plan_document
from sim.running.scenario import validate
from sim.running.trials import judges, trial
from sim.settings.debugging import show_stack, stack_of
from sim.settings.document import Document
from sim.settings.errors import Diverged, InputError, RunError
from sim.settings.warning import collected_warnings
from sim.studies.bisection import Bisection
from sim.studies.grid import Grid, is_study
from sim.studies.jobs import Outcome, one_thread
from sim.studies.plugins import Plugins
from sim.studies.running import NoResult, Voice, check_run, run_study
from sim.studies.workers import Crew, Workers


@dataclass(frozen=True)
class Ruling:
    """One requirement in a scenario, or in one setting of a study.

    `outcome` is `pass`, `fail` or `unproven`, and `detail` says why. `failed_at` is in seconds. In a study, it and
    `value` are those of the first run that failed, or else of the one that came nearest.
    """

    scenario: str
    setting: str
    requirement: str
    outcome: str
    detail: str
    value: float | None
    failed_at: float | None

    def __str__(self) -> str:
        return line(self.outcome, ": ".join(filter(None, [self.scenario, self.setting, self.requirement])), self.detail)


class Rulings(list[Ruling]):
    """A list of `Ruling` that is true only if every requirement passed, so that `assert` can hold it."""

    @property
    def passed(self) -> bool:
        """Whether there are rulings, and all are passes."""
        return {ruling.outcome for ruling in self} == {"pass"}

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return "\n".join(map(str, self))

    def __repr__(self) -> str:
        """What pytest shows of a failed assertion."""
        return " ".join(str(ruling) for ruling in self if self.passed or ruling.outcome != "pass")


def rule_on(documents: Sequence[Document], workers: Workers, voice: Voice) -> Iterator[list[Ruling]]:
    """Each document's rulings in turn. Raises `InputError` before any run if one of them is wrong."""
    plans = {number: plan for number, document in enumerate(documents) if (plan := _checked(document, voice))}
    outcomes = _outcomes({number: (documents[number], plan) for number, plan in plans.items()}, workers, voice)
    for number, document in enumerate(documents):
        yield _of_run(plans[number], outcomes[number]) if number in plans else _of_study(document, workers, voice)


def _checked(document: Document, voice: Voice) -> Plan | None:
    """A scenario's plan; or, for a study, None once each of its settings has been planned."""
    if not is_study(document):
        return required(plan_document(document), document)
    grid = Grid(document)
    for cell in grid:
        if not cell.replication:
            required(check_run(grid, cell, voice), document)
    if grid.sweep.margin:
        Bisection(grid)
    return None


def required(plan: Plan, document: Document) -> Plan:
    """The plan, if it has any requirement."""
    if not plan.scenario.require:
        example = "{metric: network.lost, at_most: 0}"
        raise document.explain(InputError(f"There is nothing to judge. List requirements, as in {example}.", "require"))
    return plan


def _outcomes(runs: dict[int, tuple[Document, Plan]], workers: Workers, voice: Voice) -> dict[int, Outcome]:
    if not workers.scheduler and (workers.count == 0 or len(runs) == 1):
        return {number: _here(plan) for number, (_, plan) in runs.items()}
    outcomes, plugins = {}, Plugins()
    with Crew(workers) as crew:
        with collected_warnings(muted=True):
            scenarios = {number: validate(document) for number, (document, _) in runs.items()}
        jobs = [replace(crew.luggage.job(n, own, plugins.digest(own)), purpose="test") for n, own in scenarios.items()]
        for job, outcome in crew(iter(jobs), len(jobs)):
            outcomes[job.number] = outcome
            voice.warn(*outcome.warnings)
            voice.progress("Running", len(outcomes), len(jobs))
    return outcomes


def _here(plan: Plan) -> Outcome:
    try:
        with one_thread():
            return Outcome("done", trial=trial(plan))
    except RunError as error:
        if not isinstance(error, Diverged):
            show_stack(stack_of(error))
        return Outcome("diverged" if isinstance(error, Diverged) else "failed", str(error))


def verdicts_in(plan: Plan, outcome: Outcome) -> list[Verdict]:
    """Those of a trial. A run that came to no result fails every requirement of its plan."""
    if outcome.trial:
        return outcome.trial.verdicts
    return [no_result(judge.made(False, ""), outcome.status, outcome.message) for judge in judges(plan)]


def _of_run(plan: Plan, outcome: Outcome) -> list[Ruling]:
    return [
        Ruling(plan.scenario.name, "", each.requirement, each.outcome, each.detail, each.value, each.failed_at)
        for each in verdicts_in(plan, outcome)
    ]


def _of_study(document: Document, workers: Workers, voice: Voice) -> list[Ruling]:
    with TemporaryDirectory(prefix="shoal-") as path:
        with claimed(Path(path)) as folder, suppress(NoResult):
            run_study(document, folder, workers=workers.count, scheduler=workers.scheduler, voice=voice)
        measures = Measures(design := design_of([path]))
    return [
        Ruling(
            design.name,
            design.name_of(point),
            each.example.requirement,
            each.outcome,
            each.detail,
            each.example.value,
            each.example.failed_at,
        )
        for point in measures.members
        for each in passes_of(measures, point)
    ]
