"""What `run` and `check` do with a study."""

import sys
from pathlib import Path
from time import monotonic

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from analysis import words
from analysis.report import page_of
from analysis.study.report import opening_in
from sim.cli.accounts import print_accounts
from sim.cli.report import announce
from sim.running.folder import claimed
from sim.settings.document import Document
from sim.studies.bisection import Bisection
from sim.studies.grid import Grid
from sim.studies.running import Voice, check_run, run_study

_SECONDS_BETWEEN_LINES = 30


class Terminal(Voice):
    """Shows a bar on a terminal, and in a log a line now and then."""

    def __init__(self) -> None:
        super().__init__()
        columns = (TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
        self._bar = Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4)
        self._task, self._stage, self._spoke = self._bar.add_task(""), "", monotonic()

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *error: object) -> None:
        if self._stage:
            self._bar.stop()

    def note(self, message: str) -> None:
        print(message, file=sys.stderr)

    def progress(self, stage: str, done: int, total: int) -> None:
        if sys.stderr.isatty():
            if stage != self._stage:
                self._stage = stage
                self._bar.reset(self._task, description=stage, total=total)
                self._bar.start()
            self._bar.update(self._task, completed=done)
        elif monotonic() - self._spoke > _SECONDS_BETWEEN_LINES:
            self._spoke = monotonic()
            self.note(f"{stage}: {done:,} of {total:,} runs.")


def run(
    document: Document, folder: Path, workers: int | None, scheduler: str | None, report: bool, open_report: bool
) -> None:
    """Run a study, and print its opening."""
    with claimed(folder) as destination:
        try:
            with Terminal() as voice:
                run_study(document, destination, workers=workers, scheduler=scheduler, voice=voice)
        except KeyboardInterrupt:
            print("Stopped. Finished runs are kept: the same command goes on from here.", file=sys.stderr)
            raise
        page = page_of([folder]) if report else None
        print(*(page.opening if page else opening_in(folder)).lines(), f"Runs: {folder / 'runs.csv'}", sep="\n")
        written = destination.report(page) if page else None
    if written:
        announce(written, open_report)


def check(document: Document) -> None:
    """Check every run of a study with its data, and say how many there are."""
    grid = Grid(document)
    for cell in grid:
        grid.scenario(cell)
    if grid.sweep.margin:
        Bisection(grid)
    with Terminal() as voice:
        for done, cell in enumerate(grid, 1):
            plan = check_run(grid, cell, voice)
            voice.progress("Checking", done, len(grid))
            if done == 1:
                first, accounts = " ".join(part.describe() for part in plan.parts), plan.accounts
    factors = [words.count(len(grid.variants), "variant")] if grid.sweep.variants else []
    factors += [f"{words.count(len(values), 'value')} of {key}" for key, values in grid.vary.items()]
    factors.append(words.count(grid.sweep.replications, "replication"))
    print(f"{grid.name} is ready: {words.count(len(grid), 'run')} ({' × '.join(factors)}).")
    if margin := grid.sweep.margin:
        print(f"Bisection then adds up to {margin.steps} values of {margin.key} for each of the other settings.")
    print(f"In the first, {first}")
    print_accounts(accounts)
