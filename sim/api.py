"""Running a scenario from Python."""

from collections.abc import Mapping
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from analysis import Run
from analysis.breaks import Break
from analysis.report import page_of
from analysis.study.results import Study
from sim.running.folder import claimed
from sim.running.plan import plan_document
from sim.running.results import run_plan
from sim.running.scenario import open_document
from sim.running.stopping import stoppable
from sim.settings.debugging import raising_causes
from sim.settings.document import Document
from sim.settings.errors import InputError
from sim.settings.warning import collected_warnings
from sim.studies.grid import is_study
from sim.studies.running import Voice
from sim.studies.running import run_study as run_document
from sim.studies.workers import Workers

if TYPE_CHECKING:
    from sim.verdicts.testing import Rulings

Source = str | PathLike[str] | Mapping[str, Any]


@stoppable()
def run(
    scenario: Source,
    overrides: Mapping[str, Any] | None = None,
    *,
    out: str | PathLike[str] | None = None,
    report: bool = True,
    debug: bool = False,
) -> Run:
    """Run one scenario: a path, a shipped scenario's name, or a mapping with the keys of a file.

    `overrides` maps dotted keys to values, as `--set` does. Nothing is written unless `out` names a result folder,
    which then gets a report too unless `report` is false. Raises `InputError` or `RunError`. With `debug`, here
    and in the other functions, an exception in your own code is raised as it is, or printed where it only fails one
    of many runs.
    """
    with raising_causes(debug):
        document, said = _document(scenario, overrides, Voice())
        if is_study(document):
            raise InputError("This scenario has a sweep. Use sim.run_study, or override it with {'sweep': None}.")
        plan = plan_document(document)
        plan.warnings[:0] = said
        if out is None:
            return Run(run_plan(plan))
        with claimed(Path(out)) as folder:
            folder.put(run_plan(plan))
            if report:
                folder.report(page_of([folder.path]))
            return Run.load(out)


@stoppable()
def run_study(
    scenario: Source,
    overrides: Mapping[str, Any] | None = None,
    *,
    out: str | PathLike[str],
    workers: int | None = 0,
    scheduler: str | None = None,
    report: bool = True,
    debug: bool = False,
) -> Study:
    """Run a scenario that has a `sweep` into the folder `out`, skipping the runs that it already holds.

    By default runs stay in this process. `workers` starts local processes: with None, one for each core.
    """
    with raising_causes(debug):
        document, said = _document(scenario, overrides, voice := Voice())
        if not is_study(document):
            raise InputError("This scenario has no sweep. Use sim.run.")
        with claimed(Path(out)) as folder:
            count = None if scheduler else workers
            run_document(document, folder, workers=count, scheduler=scheduler, voice=voice, warnings=said)
            if report:
                folder.report(page_of([folder.path]))
            return Study.load(out)


@stoppable()
def test(
    scenario: Source,
    overrides: Mapping[str, Any] | None = None,
    *,
    workers: int | None = 0,
    scheduler: str | None = None,
    debug: bool = False,
) -> "Rulings":
    """Judge a scenario or a study by its requirements. The result is true only if all are met: `assert` it.

    Nothing is written. Raises `InputError` before any run, if the scenario is wrong or requires nothing.
    """
    with raising_causes(debug):
        from sim.verdicts.testing import Rulings, rule_on

        document, _ = _document(scenario, overrides, voice := Voice())
        [rulings] = rule_on([document], Workers(None if scheduler else workers, scheduler), voice)
        return Rulings(rulings)


vars(test)["__test__"] = False  # or pytest would collect it from a file that imports it


@stoppable()
def find_break(
    scenario: Source,
    overrides: Mapping[str, Any] | None = None,
    *,
    runs: int = 300,
    out: str | PathLike[str] | None = None,
    seed: int | None = None,
    workers: int | None = 0,
    scheduler: str | None = None,
    report: bool = True,
    debug: bool = False,
) -> Break:
    """Search the scenario's threats for the smallest faults that break a requirement. The result is true if any do.

    Results are written, and a stopped search goes on, only with `out`. `seed` seeds the search alone.
    """
    with raising_causes(debug):
        from sim.verdicts.breaking import Search

        document, said = _document(scenario, overrides, voice := Voice())
        search, place = Search(document, runs, seed), Workers(None if scheduler else workers, scheduler, said)
        with nullcontext(out) if out else TemporaryDirectory(prefix="shoal-") as path, claimed(Path(path)) as folder:
            search.run(folder, place, voice)
            if out and report:
                folder.report(page_of([folder.path]))
            return Break(folder.path)


def _document(scenario: Source, overrides: Mapping[str, Any] | None, voice: Voice) -> tuple[Document, tuple[str, ...]]:
    """The document, and the warnings that reading it gave, for a result to keep."""
    with collected_warnings(muted=True) as said:
        document = open_document(scenario if isinstance(scenario, Mapping) else Path(scenario), overrides or {})
    voice.warn(*said)
    return document, tuple(said)
