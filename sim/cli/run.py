"""The commands that take a scenario: `run`, `check` and `list`."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sim.cli.accounts import print_accounts
from sim.cli.progress import progress_bar
from sim.cli.report import announce
from sim.settings.debugging import printing_stacks
from sim.settings.errors import InputError

if TYPE_CHECKING:
    from sim.settings.document import Document

Source = Annotated[str, typer.Argument(metavar="SCENARIO", help="A file, or the name of a shipped scenario.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Replace a dotted key's value with this YAML. Repeatable."),
]
Debug = Annotated[
    bool, typer.Option("--debug", help="Show the full stack of an error. By default, runs then stay in this process.")
]


def workers_for(debug: bool, workers: int | None, scheduler: str | None) -> int | None:
    """A breakpoint works only in this process."""
    return 0 if debug and workers is None and scheduler is None else workers


def run(
    scenario: Source,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The result folder. By default, results/NAME.")
    ] = None,
    overrides: Overrides = None,
    no_report: Annotated[bool, typer.Option("--no-report", help="Write the results, and no report.")] = False,
    open_report: Annotated[bool, typer.Option("--open", help="Open the report in a browser.")] = False,
    workers: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="A study's local processes. By default, one for each core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run a study on the Dask cluster at this address.")
    ] = None,
    debug: Debug = False,
) -> None:
    """Run a scenario or a study, and write its results and report.

    It reports the verdicts of any requirements, and they do not change its exit status. A study checks every new run
    before it starts any, and exits with 0 if every run has ended and at least one came to a result.
    """
    workers = workers_for(debug, workers, scheduler)
    with printing_stacks(debug):
        if no_report and open_report:
            raise InputError("--open needs a report. Leave out --open or --no-report.")
        document = read_scenario(scenario, overrides)

        from sim.studies.grid import is_study

        folder = out or default_folder(document)
        if is_study(document):
            from sim.cli import study

            study.run(document, folder, workers, scheduler, not no_report, open_report)
            return
        if scheduler:
            print("This scenario has no sweep, so its one run stays on this machine.", file=sys.stderr)
        _run_once(document, folder, not no_report, open_report)


def default_folder(document: "Document", suffix: str = "") -> Path:
    """Where a scenario's results go without `--out`."""
    name = str(document.data["name"]).encode(sys.getfilesystemencoding(), "replace").decode(sys.getfilesystemencoding())
    name = re.sub(r"[^\w.-]+", "-", name).strip(".-")[:100]
    return Path("results") / f"{name or 'scenario'}{suffix}"


def _run_once(document: "Document", folder: Path, report: bool, open_report: bool) -> None:
    from sim.running.plan import plan_document

    plan = plan_document(document)

    # A scenario that is refused need not wait for these.
    from analysis import Run, closing_lines
    from analysis.report import page_of
    from sim.running.folder import claimed
    from sim.running.results import run_plan

    with claimed(folder) as destination:
        with progress_bar(plan.scenario.name) as progress:
            files = run_plan(plan, progress)
        destination.put(files)
        print(*closing_lines(Run(files)), f"Results: {folder}", sep="\n")
        page = destination.report(page_of([folder])) if report else None
    if page:
        announce(page, open_report)


def check(scenario: Source, overrides: Overrides = None, debug: Debug = False) -> None:
    """Check a scenario or a study, with its data, and say what it would run."""
    with printing_stacks(debug):
        document = read_scenario(scenario, overrides)

        from analysis import words
        from sim.running.plan import plan_document
        from sim.studies.grid import is_study

        if is_study(document):
            from sim.cli import study

            study.check(document)
            return
        plan = plan_document(document)
        wiring = plan.timetable.wiring
        print(f"{plan.scenario.name} is ready: 1 run of {plan.scenario.duration:g} simulated seconds.")
        counts = {"node": len(wiring.names), "directed link": len(wiring.source), "fault": len(plan.scenario.faults)}
        print(", ".join(words.count(count, noun) for noun, count in counts.items()) + ".")
        for part in plan.parts:
            print(part.describe())
        if plan.timetable.medium.radio:
            print(plan.timetable.medium.radio.describe())
        print_accounts(plan.accounts)


def list_scenarios() -> None:
    """List the shipped scenarios and studies."""
    from sim.settings.document import read_document, shipped_scenarios

    for name, path in shipped_scenarios().items():
        data = read_document(path).data
        first_sentence = str(data.get("description", "")).split(". ")[0].strip().rstrip(".")
        print(f"{name:32}{'study' if data.get('sweep') else 'run':7}{first_sentence}.")


def read_scenario(scenario: str, overrides: list[str] | None) -> "Document":
    """A scenario as the command line gives it, with its `--set`."""
    from sim.settings.document import read_document

    document = read_document(scenario)
    for key, value in parsed(overrides):
        document = document.overridden(key, value, "--set")
    return document


def parsed(overrides: list[str] | None) -> Iterator[tuple[str, object]]:
    """The key and the value of each `--set`."""
    from sim.settings.document import parse_value

    for override in overrides or []:
        key, equals, value = override.partition("=")
        if not equals:
            raise InputError(f"--set {override}: write KEY=VALUE, such as --set network.link.loss=0.2.")
        yield key, parse_value(value, f"--set {key}")
