"""The commands that exit with a verdict: `test` and `break`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from sim.cli.report import announce
from sim.cli.run import Debug, Overrides, Source, default_folder, read_scenario, workers_for
from sim.settings.debugging import printing_stacks
from sim.settings.errors import InputError

Processes = Annotated[
    int | None, typer.Option(min=0, metavar="N", help="Local processes. By default, one for each core.")
]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")]


def test(
    scenarios: Annotated[list[str], typer.Argument(metavar="SCENARIO...", help="Files, or shipped scenarios' names.")],
    overrides: Overrides = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the verdicts as JUnit XML.")] = None,
    workers: Processes = None,
    scheduler: Scheduler = None,
    debug: Debug = False,
) -> None:
    """Judge scenarios and studies by their requirements. Exits with 1 unless all are met.

    It checks every scenario before any runs, and exits with 2 for wrong input, such as a metric that a scenario cannot
    give. It prints each requirement's bound, its value and when it first failed, and writes no results.

    In the JUnit XML, each scenario is a suite and each line a case; an unproven one is a failure. An earlier JUnit file
    is removed first, so that CI never shows an old pass. No other file is replaced.
    """
    workers = workers_for(debug, workers, scheduler)
    with printing_stacks(debug):
        if junit:
            _make_way(junit)
        documents = [read_scenario(scenario, overrides) for scenario in scenarios]

        from analysis import words
        from analysis.writing import write_whole
        from sim.cli.study import Terminal
        from sim.studies.workers import Workers
        from sim.verdicts.junit import junit as as_junit
        from sim.verdicts.testing import rule_on

        with Terminal() as voice:
            suites = list(rule_on(documents, Workers(workers, scheduler), voice))
        rulings = [ruling for suite in suites for ruling in suite]
        passed = sum(ruling.outcome == "pass" for ruling in rulings)
        if junit:
            write_whole(junit, as_junit(suites))
        print(*rulings, f"{passed:,} of {words.count(len(rulings), 'requirement')} passed.", sep="\n")
        raise typer.Exit(0 if passed == len(rulings) else 1)


def _make_way(junit: Path) -> None:
    """Remove earlier verdicts, which CI would show if this command stopped short. No other file is replaced."""
    if junit.is_dir():
        raise InputError(f"--junit {junit}: this is a folder. Name a file, such as {junit / 'shoal.xml'}.")
    if junit.exists():
        if not junit.is_file() or ((start := junit.read_bytes()[:1000]) and b"<testsuite" not in start):
            raise InputError(f"--junit {junit}: this file is not JUnit XML, and would be lost. Choose another.")
        junit.unlink()


def break_(
    scenario: Source,
    runs: Annotated[int, typer.Option(metavar="N", help="The most runs, with shrinking and replays.")] = 300,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The result folder. By default, results/NAME-break.")
    ] = None,
    overrides: Overrides = None,
    seed: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Seeds the search alone. By default, the scenario's seed.")
    ] = None,
    workers: Processes = None,
    scheduler: Scheduler = None,
    open_report: Annotated[bool, typer.Option("--open", help="Open the report in a browser.")] = False,
    debug: Debug = False,
) -> None:
    """Search the scenario's threats for the smallest faults that break a requirement. Exits with 1 if it finds any.

    It also exits with 1, and says so, if a requirement fails with no fault added. With 0, nothing broke: it says what
    it tried and what came nearest, which is no proof. A study, or a scenario with no requirement or no threat, gives 2.

    After a kill, or with more runs, it goes on from the stored runs, and repeats only the two that the report shows.
    """
    workers = workers_for(debug, workers, scheduler)
    with printing_stacks(debug):
        document = read_scenario(scenario, overrides)

        from analysis.breaks import COUNTEREXAMPLE, Break
        from analysis.report import page_of
        from sim.cli.study import Terminal
        from sim.running.folder import claimed
        from sim.studies.workers import Workers
        from sim.verdicts.breaking import Search

        search, place = Search(document, runs, seed), Workers(workers, scheduler)
        with claimed(folder := out or default_folder(document, "-break")) as destination:
            try:
                with Terminal() as voice:
                    search.run(destination, place, voice)
            except KeyboardInterrupt:
                print("Stopped. Finished runs are kept: the same command goes on from here.", file=sys.stderr)
                raise
            found = Break(folder)
            page = page_of([folder])
            where = f"Counterexample: {folder / COUNTEREXAMPLE}" if found else f"Results: {folder}"
            print(*page.opening.lines(), where, sep="\n")
            written = destination.report(page)
        announce(written, open_report)
        raise typer.Exit(1 if found else 0)
