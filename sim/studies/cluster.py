"""Carrying out jobs on Dask: local worker processes, or the user's own cluster."""

import logging
import operator
import pickle
import sys
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from threading import Event
from time import monotonic
from typing import Any

import dask
import distributed
from dask.system import CPU_COUNT

from sim.running.provenance import code_digest
from sim.settings.errors import InputError, RunError, named
from sim.settings.warning import warn
from sim.studies.jobs import Job, Luggage, Outcome, execute

_LOOPBACK = "127.0.0.1"
_ATTEMPTS = 3
_POLL_SECONDS = 0.5
_CONNECT_SECONDS = 10
_FETCH_SECONDS = 600
_PATIENCE_SECONDS = 10
# What Dask raises about a worker that has gone since it was listed.
_GONE = (OSError, KeyError, CancelledError)
_LOCAL_SETTINGS = {
    # Compiled code holds the interpreter for long stretches, which Dask would take for a worker's death.
    "distributed.scheduler.worker-ttl": None,
    # With no dashboard, nobody reads what Dask records of itself, and it costs time and memory.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "60s",
    "distributed.admin.low-level-log-length": 10,
    "distributed.admin.log-length": 10,
}


def cores() -> int:
    """How many cores this process may use, within any limit on its container."""
    return int(CPU_COUNT)


@contextmanager
def connected(workers: int, scheduler: str | None) -> Iterator[Any]:
    """A Dask client of the `scheduler`, or else of so many new processes that listen on loopback only."""
    with ExitStack() as stack:
        stack.enter_context(_quiet_dask())
        if scheduler:
            try:
                client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
            except (OSError, ValueError, TypeError) as error:
                raise InputError(
                    f"--scheduler {scheduler}: no Dask scheduler answers there ({error}). "
                    "Start one with `dask scheduler`, and give the address that it prints."
                ) from None
        else:
            stack.enter_context(dask.config.set(_LOCAL_SETTINGS))
            stack.enter_context(_main_script_hidden())
            cluster = distributed.LocalCluster(  # type: ignore[no-untyped-call]
                n_workers=workers,
                threads_per_worker=1,
                memory_limit=0,
                host=_LOOPBACK,
                # Even with no dashboard there is a web server, which by default listens on every interface.
                dashboard_address=f"{_LOOPBACK}:0",
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.CRITICAL,
            )
            client = distributed.Client(stack.enter_context(cluster), set_as_default=False)  # type: ignore[no-untyped-call]
        yield stack.enter_context(client)


@dataclass(frozen=True)
class _Runner:
    """Goes to each worker once. Tasks call it on bytes, so the scheduler has nothing of Shoal's to import."""

    luggage: Luggage

    def __call__(self, job: bytes) -> Outcome:
        return execute(pickle.loads(job), self.luggage)


def _introduction() -> Callable[[], str]:
    """What a worker does first: load Shoal, and give its code's digest. Being nested, it travels as code."""

    def introduce() -> str:
        import sys
        from pathlib import Path

        from sim.settings import version

        # `dask worker` puts its own folder first on the path, where PySAT installs a script called models.py.
        sys.path.insert(0, root := str(Path(version.__file__).parents[2]))
        try:
            import analysis  # noqa: F401
            from sim.running.provenance import code_digest
        finally:
            sys.path.remove(root)
        return code_digest()

    return introduce


class Dispatcher:
    """Gives each worker process one job at a time, and hands a lost worker's job to another.

    We place jobs ourselves, so that only workers with our code get any, a job that kills its worker takes no
    other down with it, and the driver holds as many results as there are workers.
    """

    def __init__(self, client: Any, luggage: Luggage) -> None:
        self._client, self._runner = client, _Runner(luggage)
        self._admitted: dict[str, Any] = {}  # each worker's copy of the runner, as a future
        self._running: dict[str, tuple[Job, Any]] = {}
        self._again: deque[Job] = deque()
        self._losses: Counter[int] = Counter()
        self._ended = Event()

    def run(self, jobs: Iterator[Job], count: int) -> Iterator[tuple[Job, Outcome]]:
        """The outcomes of `count` jobs, as they come. Workers may join and leave meanwhile."""
        busy_at = monotonic()
        while count:
            threads = self._workers()
            for address in threads.keys() - self._running.keys():
                if job := (self._again.popleft() if self._again else next(jobs, None)):
                    self._start(job, address, threads[address])
            if self._running:
                busy_at = monotonic()
            elif monotonic() - busy_at > _PATIENCE_SECONDS:
                warn("The cluster has no workers. Waiting for `dask worker` to add one.")
                busy_at = float("inf")
            self._ended.wait(_POLL_SECONDS)
            self._ended.clear()
            for address, (job, future) in list(self._running.items()):
                if future.done() or address not in threads:
                    del self._running[address]
                    if outcome := self._collect(job, future, address):
                        count -= 1
                        yield job, outcome

    def _workers(self) -> dict[str, int]:
        """The number of threads of each worker, by its address."""
        try:
            if self._client.status == "running":
                return dict(self._client.nthreads())
        except (OSError, RuntimeError, AttributeError, CancelledError):
            pass
        raise RunError("The connection to the Dask scheduler was lost. Run the study again to go on from here.")

    def _start(self, job: Job, address: str, threads: int) -> None:
        try:
            if address not in self._admitted:
                self._admit(address, threads)
            runner = self._admitted[address]
            future = self._client.submit(operator.call, runner, pickle.dumps(job), workers=[address], pure=False)
        except _GONE:
            self._admitted.pop(address, None)
            self._again.append(job)
        else:
            self._running[address] = job, future
            future.add_done_callback(lambda _: self._ended.set())

    def _admit(self, address: str, threads: int) -> None:
        cure = "Install the same version of Shoal on every machine, and restart the workers."
        try:
            digest = self._client.run(_introduction(), workers=[address])[address]
        except _GONE:
            raise
        except Exception as error:
            raise InputError(f"The worker at {address} cannot load Shoal ({error}). {cure}") from None
        if digest != code_digest():
            raise InputError(f"The worker at {address} has other Shoal code than this command. {cure}")
        if threads > 1:
            warn(
                "A worker process does one run at a time, whatever its threads. "
                "To use every core, start workers with `dask worker ADDRESS --nworkers CORES --nthreads 1`."
            )
        self._admitted[address] = self._client.scatter(self._runner, workers=[address], hash=False, direct=False)

    def _collect(self, job: Job, future: Any, address: str) -> Outcome | None:
        """The job's outcome, or None if its worker was lost and it is to run again."""
        try:
            if future.done():
                outcome: Outcome = future.result(_FETCH_SECONDS)
                return outcome
        except (CancelledError, TimeoutError, distributed.KilledWorker):
            pass
        except Exception as error:
            return Outcome("failed", f"The worker could not start the run: {named(error)}")
        finally:
            future.release()
        self._admitted.pop(address, None)
        self._losses[job.number] += 1
        if self._losses[job.number] == _ATTEMPTS:
            return Outcome("failed", f"Its worker died {_ATTEMPTS} times. It may have run out of memory, or crashed.")
        self._again.append(job)
        return None


@contextmanager
def _quiet_dask() -> Iterator[None]:
    """Dask logs tracebacks for what we handle and report ourselves, such as a lost worker."""
    logs = [logging.getLogger(name) for name in ("distributed", "distributed.client", "tornado.application")]
    levels = [log.level for log in logs]
    for log in logs:
        log.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for log, level in zip(logs, levels, strict=True):
            log.setLevel(level)


@contextmanager
def _main_script_hidden() -> Iterator[None]:
    """A spawned process runs the main script again, unless it is named `__main__`: a user's would start the study."""
    main = sys.modules["__main__"]
    spec, main.__spec__ = getattr(main, "__spec__", None), ModuleSpec("__main__", None)
    try:
        yield
    finally:
        main.__spec__ = spec
