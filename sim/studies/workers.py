"""Choosing where jobs run: on the user's cluster, in local processes, or in this one."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any, Self

from sim.running.plan import plan_document
from sim.settings.debugging import show_stack
from sim.settings.document import read_document
from sim.settings.errors import InputError
from sim.settings.warning import collected_warnings, warn
from sim.studies.jobs import Job, Luggage, Outcome, execute

# Takes jobs and their number, and gives each with its outcome, in the order in which they end.
Executor = Callable[[Iterator[Job], int], Iterator[tuple[Job, Outcome]]]

_INSTALL = "Install it with `pip install 'shoalsim[dask]'`."
_MOST_FOR_A_CORE = 8
_TINY_RUN = {"duration": 3, "data": {"synthetic": {"nodes": 5}}, "sensors": {}}


@dataclass(frozen=True)
class Workers:
    """The cluster at `scheduler`, or else `count` local processes: by default one a core, and with 0, this one."""

    count: int | None = None
    scheduler: str | None = None
    warnings: tuple[str, ...] = ()  # for each run to keep with its own

    def __post_init__(self) -> None:
        if self.scheduler is not None and self.count is not None:
            raise InputError("Give --workers for local processes, or --scheduler for a cluster, not both.")
        if self.scheduler is not None and not self.scheduler.strip():
            raise InputError("--scheduler needs an address, such as tcp://HOST:8786.")
        if self.scheduler and not find_spec("distributed"):
            raise InputError(f"--scheduler needs Dask. {_INSTALL}")
        if not 0 <= (self.count or 0) <= (most := _MOST_FOR_A_CORE * (os.cpu_count() or 1)):
            raise InputError(f"--workers {self.count}: give up to {most} processes here, or 0 to run in this one.")

    @contextmanager
    def started(self, luggage: Luggage, jobs: int) -> Iterator[Executor]:
        """What carries out jobs, with no more local processes than there are `jobs`."""
        if jobs and not self.scheduler:
            _compile_once()
        if jobs and self.count != 0 and find_spec("distributed"):
            from sim.studies.cluster import Dispatcher, connected, cores

            travelling = luggage.for_workers()
            with connected(min(self.count or cores(), jobs), self.scheduler) as client:
                yield Dispatcher(client, travelling).run
            return
        if jobs and self.count != 0:
            warn(f"Without Dask, the study runs in one process. {_INSTALL}")
        yield lambda waiting, count: ((job, execute(job, luggage)) for job in waiting)


class Crew:
    """Workers that start with the first jobs, and stay until the `with` ends. Pack all luggage before then."""

    def __init__(self, workers: Workers, most: int | None = None) -> None:
        self.luggage, self._workers, self._most, self._stack = Luggage(), workers, most, ExitStack()
        self._executor: Executor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)

    def __call__(self, jobs: Iterator[Job], count: int) -> Iterator[tuple[Job, Outcome]]:
        if count and self._executor is None:
            self._executor = self._stack.enter_context(self._workers.started(self.luggage, self._most or count))
        jobs = (replace(job, warnings=self._workers.warnings) for job in jobs)
        for job, outcome in self._executor(jobs, count) if self._executor else ():
            show_stack(outcome.stack)
            yield job, outcome


def _compile_once() -> None:
    """Fill an empty cache of machine code with a tiny run, so that the workers do not all compile the same."""
    from models.compiled import cache_folder

    if not any(cache_folder().glob("*/*.nbi")):
        from sim.running.simulation import simulate

        with collected_warnings(muted=True):
            simulate(plan_document(read_document(_TINY_RUN)))
