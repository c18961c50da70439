"""One run as it travels: its settings and files go to a worker, and its result folder comes back as bytes."""

import json
import sys
import tempfile
import threading
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from threadpoolctl import threadpool_limits

from sim.running.plan import plan_document
from sim.running.provenance import fingerprint
from sim.running.scenario import Scenario, validate
from sim.running.stopping import stop_if_asked
from sim.settings.debugging import stack_of
from sim.settings.document import Document, to_yaml
from sim.settings.errors import FAILURES, Diverged, InputError, RunError, named
from sim.settings.kinds import is_plugin
from sim.settings.objects import INPUTS, Copies, briefly, is_object
from sim.settings.warning import collected_warnings
from sim.studies.main_module import defined_here, pickled, unpickled

if TYPE_CHECKING:
    from sim.running.trials import Trial

Status = Literal["done", "diverged", "failed"]

# A run catches the process's warnings and unloads its plug-ins, so two studies that share a worker must take turns.
_ONE_RUN_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Job:
    """A run that needs no shared disk. `number` is its place in the study."""

    number: int
    fingerprint: str
    settings: str  # as JSON, in which each file has its name in the luggage
    origins: dict[str, str]  # the user's own path for each of those names
    plugins: str = ""  # the digest of their code that is in the fingerprint
    # To `check` is to plan the run and not start it. The last two give a trial and no files, the last a hasty one.
    purpose: Literal["run", "check", "test", "break"] = "run"
    depth: int = 2  # of its folder, below the one that keeps the copies of DataFrames and graphs
    warnings: tuple[str, ...] = ()  # from reading the scenario, which its settings no longer show


@dataclass(frozen=True)
class Outcome:
    """How a run ended, with its folder's files if it is done."""

    status: Status
    message: str = ""
    files: dict[str, bytes] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    trial: "Trial | None" = None
    refused: bool = False  # it failed for a mistake in its settings
    stack: str = ""  # of its failure


class Luggage:
    """The data files and plug-ins of a study, read once, so that all its runs see the same."""

    def __init__(self) -> None:
        self.contents: dict[str, bytes] = {}
        self._names: dict[str, str] = {}
        self._defined: dict[str, None] = {}  # the names that it needs from a notebook or a script
        self.code = b""  # of those, once it is to leave this process

    def for_workers(self) -> "Luggage":
        """A copy for other processes. Raises `InputError` if it cannot travel."""
        other = copy(self)
        other.code = pickled(self._defined)
        return other

    def copies(self) -> dict[str, bytes]:
        """The DataFrames and graphs among the files, by their place in a result folder."""
        return {f"{INPUTS}/{Path(name).name}": content for name, content in self.contents.items() if is_object(name)}

    def pack(self, scenario: Scenario) -> tuple[str, dict[str, str]]:
        """Add a scenario's files, and return the `settings` and `origins` of its job."""
        origins = {}

        def add(path: Path) -> str:
            # A folder for each file lets it keep its name, by which its format is known.
            name = self._names.setdefault(str(path), f"{len(self._names)}/{path.name}")
            if name not in self.contents:
                self.contents[name] = path.read_bytes()
            origins[name] = str(path)
            return name

        settings = json.dumps(scenario.written(path=add))
        self._defined |= dict.fromkeys(defined_here(settings))
        return settings, origins

    def job(self, number: int, scenario: Scenario, plugins: str) -> Job:
        """Add a scenario's files, and return the job of running it. `plugins` is the digest of their code."""
        return Job(number, fingerprint(scenario, plugins), *self.pack(scenario), plugins)


def execute(job: Job, luggage: Luggage) -> Outcome:
    """Run a job in this process. Whatever goes wrong with the run is in the outcome."""
    with (
        _ONE_RUN_AT_A_TIME,
        collected_warnings(muted=True),
        warnings.catch_warnings(record=True) as caught,
        _unpacked(job, luggage) as folder,
    ):
        origins = {str(folder / name): origin for name, origin in job.origins.items()}
        try:
            with unpickled(luggage.code):
                outcome = _run(job, folder, origins)
        except Diverged as error:
            return Outcome("diverged", str(error))
        except FAILURES as error:
            if not (ours := isinstance(error, InputError | RunError)):
                stop_if_asked()
            texts = str(error) if ours else named(error), stack_of(error)
            message, stack = (_with_origins(text, origins) for text in texts)
            return Outcome("failed", message, refused=isinstance(error, InputError), stack=stack)
    return replace(outcome, warnings=[*outcome.warnings, *{str(warning.message) for warning in caught}])


def _run(job: Job, folder: Path, origins: dict[str, str]) -> Outcome:
    document = Document()
    for key, value in json.loads(job.settings).items():
        document = document.overridden(key, value, "On the worker", folder)
    if fingerprint(validate(document), job.plugins) != job.fingerprint:
        raise RunError("The scenario or one of its files changed on its way to the worker. Run the study again.")
    with one_thread():
        return _plan_and_run(job, document, origins)


def one_thread() -> AbstractContextManager[object]:
    """BLAS rounds differently on several threads, and Dask's workers have one: so a run has one wherever it is."""
    import scipy.linalg  # noqa: F401 (it has a BLAS of its own, and only a loaded one can be limited)

    limit: AbstractContextManager[object] = threadpool_limits(1)
    return limit


def _plan_and_run(job: Job, document: Document, origins: dict[str, str]) -> Outcome:
    plan = plan_document(document)
    plan = replace(plan, warnings=[*job.warnings, *(_with_origins(warning, origins) for warning in plan.warnings)])
    if job.purpose == "check":
        return Outcome("done", warnings=plan.warnings)
    if job.purpose != "run":
        from sim.running.trials import trial

        with collected_warnings() as said:
            return Outcome("done", trial=trial(plan, hasty=job.purpose == "break"), warnings=said)

    from sim.running.results import run_plan  # with the compiled code, which a driver does without

    made, copied = run_plan(plan), Copies(job.depth)
    files = {name: made[name] for name in made if not is_object(name)}
    files["scenario.yaml"] = to_yaml(plan.scenario.written(path=lambda path: copied(Path(origins[str(path)])))).encode()
    return Outcome("done", files=files, warnings=json.loads(files["about.json"])["warnings"])


@contextmanager
def _unpacked(job: Job, luggage: Luggage) -> Iterator[Path]:
    """A temporary folder with the job's files. Its plug-ins load afresh, so no run sees another's state."""
    loaded = set(sys.modules)
    with ExitStack() as stack:
        try:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="shoal-"))).resolve()
            for name in job.origins:
                (folder / name).parent.mkdir()
                (folder / name).write_bytes(luggage.contents[name])
        except OSError as error:
            raise RunError(
                f"Cannot copy a run's files to the temporary folder: {error.strerror}. Make room there, or set TMPDIR."
            ) from None
        try:
            yield folder
        finally:
            for name in filter(is_plugin, set(sys.modules) - loaded):
                del sys.modules[name]


def _with_origins(message: str, origins: dict[str, str]) -> str:
    for unpacked, origin in origins.items():
        message = message.replace(unpacked, origin)
    return briefly(message)
