"""A study from its document to its folder: check every run, carry out those that are new, and list them all."""

from dataclasses import replace
from typing import Any

from sim.running.folder import Folder
from sim.running.plan import Plan
from sim.running.provenance import fingerprint
from sim.running.scenario import Scenario
from sim.running.stopping import stop_if_asked
from sim.settings.document import Document, to_yaml
from sim.settings.errors import InputError, RunError
from sim.settings.objects import Copies
from sim.settings.warning import collected_warnings, warn
from sim.studies.axes import describe_axis
from sim.studies.bisection import Bisection
from sim.studies.folder import StudyFolder
from sim.studies.grid import Cell, Grid, shown
from sim.studies.jobs import Job, Luggage
from sim.studies.plugins import Plugins
from sim.studies.workers import Crew, Executor, Workers

_MOST_WARNINGS = 10


class NoResult(RunError):
    """Every run of a study failed or diverged."""


class Voice:
    """How a study speaks. This one logs each warning once, and shows no progress."""

    def __init__(self) -> None:
        self._said: set[str] = set()

    def note(self, message: str) -> None:
        """Say what is about to happen."""

    def progress(self, stage: str, done: int, total: int) -> None:
        """Show that `done` of `total` runs are through a stage."""

    def warn(self, *messages: str) -> None:
        """Pass on the warnings of a run, unless they have been said, or many others have."""
        for message in messages:
            if message not in self._said and len(self._said) <= _MOST_WARNINGS:
                self._said.add(message)
                more = "There are more warnings. The study's report lists them."
                warn(message if len(self._said) <= _MOST_WARNINGS else more)


def run_study(
    document: Document,
    folder: Folder,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    voice: Voice | None = None,
    warnings: tuple[str, ...] = (),
) -> None:
    """Run a document with a `sweep`, up to its folder's `runs.csv`. Runs that the folder has are not repeated.

    Runs go to the Dask cluster at `scheduler`, or to `workers` local processes: by default one for each core, and
    with 0 they stay in this process. Raises `InputError` before any starts, or `RunError` if none came to a result.
    Each new run keeps the `warnings` that reading the document gave.
    """
    place, voice = Workers(workers, scheduler, warnings), voice or Voice()
    grid, plugins = Grid(document), Plugins()
    with Crew(place, len(grid) if grid.sweep.margin else None) as crew:
        bisection = Bisection(grid) if grid.sweep.margin else None
        values = bisection.opening(document, folder.path, plugins) if bisection else []
        while True:
            study = _Study(Grid(document, values) if values else grid, folder, voice, crew.luggage, plugins)
            study.check(crew)
            study.run(crew)
            if not bisection or not (more := bisection.further(folder.path, values)):
                break
            values = sorted([*values, *more])
    study.list_runs()


def check_run(grid: Grid, cell: Cell, voice: Voice) -> Plan:
    """Plan one run with its data, and give its warnings. Raises `InputError` if it is wrong."""
    with collected_warnings(muted=True) as warnings:
        plan = grid.plan(cell)
    voice.warn(*warnings)
    return plan


class _Study:
    """Runs go by their number in the grid. Of those with the same fingerprint, only the first is carried out."""

    def __init__(self, grid: Grid, folder: Folder, voice: Voice, luggage: Luggage, plugins: Plugins) -> None:
        self.grid, self.voice, self.cells, self.luggage = grid, voice, list(grid), luggage
        self.names = [grid.folder_name(cell) for cell in self.cells]
        self.fingerprints: list[str] = []
        self.plugin_digests: list[str] = []
        with collected_warnings(muted=True) as warnings:
            for cell in self.cells:
                scenario = grid.scenario(cell)
                self.plugin_digests.append(plugins.digest(scenario))
                self.fingerprints.append(fingerprint(scenario, self.plugin_digests[-1]))
                self.luggage.pack(scenario)
        voice.warn(*warnings)
        self.folder = StudyFolder(folder, dict(zip(self.names, self.fingerprints, strict=True)))
        if damaged := self.folder.damaged():
            more = f", and so are {len(damaged) - 1:,} more" if damaged[1:] else ""
            voice.warn(f"{folder.path / 'runs' / damaged[0]} is damaged{more}. Such runs are done again.")

        # Whole replications come first, so that a study that is stopped early already compares every setting.
        self.twins: dict[str, list[int]] = {}
        for number in sorted(range(len(self.cells)), key=lambda number: self.cells[number].replication):
            if not self.folder.has(self.names[number]):
                self.twins.setdefault(self.fingerprints[number], []).append(number)
        self.new = [numbers[0] for numbers in self.twins.values()]
        if self.new or grid.sweep.cheapest:
            # Most mistakes are in every run, and need not wait for workers to start.
            check_run(grid, self.cells[self.new[0] if self.new else 0], voice)
        done = len(self.cells) - sum(map(len, self.twins.values()))
        if done:
            voice.warn(*plugins.caveats())
        voice.note(
            f"{grid.name}: {len(self.cells):,} runs" + (f", of which {done:,} are done already." if done else ".")
        )

    def check(self, executor: Executor) -> None:
        """Have the workers plan every new run. Reading the data takes long enough to be worth sharing out."""
        jobs = (replace(self._job(number), purpose="check") for number in self.new)
        for done, (job, outcome) in enumerate(executor(jobs, len(self.new)), 1):
            if outcome.status != "done":
                # Here, the same mistake is told with its file and line.
                check_run(self.grid, self.cells[job.number], self.voice)
                raise InputError(f"A worker cannot run {self.grid.label(self.cells[job.number])}. {outcome.message}")
            self.voice.warn(*outcome.warnings)
            self.voice.progress("Checking", done, len(self.new))

    def run(self, executor: Executor) -> None:
        """Carry out the new runs, and store each as it ends."""
        self.folder.begin(self._manifest(), self.luggage.copies())
        for done, (job, outcome) in enumerate(executor(map(self._job, self.new), len(self.new)), 1):
            stop_if_asked()
            if outcome.status != "done":
                label, written = (
                    self.grid.label(self.cells[job.number]),
                    self._scenario(job.number).written(Copies(depth=2)),
                )
                self.voice.warn(f"A run {outcome.status} ({label}). {outcome.message}")
                outcome = replace(outcome, files={"scenario.yaml": to_yaml(written).encode()})
            for number in self.twins[job.fingerprint]:
                self.folder.store(self.names[number], outcome)
            self.voice.warn(*outcome.warnings)
            self.voice.progress("Running", done, len(self.new))

    def list_runs(self) -> None:
        """Write `runs.csv`, from what the folder holds."""
        from analysis import ResultError
        from analysis.page.tables import Table
        from analysis.study import Study

        try:
            runs = Study.load(self.folder.path).runs
        except ResultError as error:
            raise RunError(str(error)) from None
        if (runs["status"] == "pending").any():
            raise RunError(f"Runs have gone from {self.folder.path} since they ended. Run the study again.")
        self.folder.write_table(str(Table("Runs", runs).csv()).encode(errors="backslashreplace"))
        if not (runs["status"] == "done").any():
            raise NoResult(f"No run came to a result. {self.folder.path / 'runs.csv'} says why for each.")

    def _job(self, number: int) -> Job:
        settings, origins = self.luggage.pack(self._scenario(number))
        return Job(number, self.fingerprints[number], settings, origins, self.plugin_digests[number])

    def _scenario(self, number: int) -> Scenario:
        with collected_warnings(muted=True):  # its warnings were given when it was first read
            return self.grid.scenario(self.cells[number])

    def _manifest(self) -> dict[str, Any]:
        grid = self.grid
        with collected_warnings(muted=True):
            axes = [describe_axis(grid, key) for key in grid.vary]
        return {
            "name": grid.name,
            "description": grid.description,
            "variants": {name: {key: shown(given[key]) for key in given} for name, given in grid.variants.items()},
            "axes": axes,
            "metrics": grid.sweep.metrics,
            "target": grid.sweep.target,
            "margin": grid.sweep.margin and Bisection(grid).described(),
            "cheapest": grid.sweep.cheapest,
            "runs": [
                {**cell._asdict(), "folder": name, "fingerprint": digest}
                for cell, name, digest in zip(self.cells, self.names, self.fingerprints, strict=True)
            ],
        }
