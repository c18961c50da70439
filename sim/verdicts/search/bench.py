"""Running a scenario with added faults, on any workers, and never twice."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from sim.running.plan import Plan
from sim.running.scenario import Scenario
from sim.studies.jobs import Job, Outcome
from sim.studies.running import Voice
from sim.studies.workers import Crew
from sim.verdicts.search.folder import SearchFolder
from sim.verdicts.search.logbook import Effect
from sim.verdicts.testing import verdicts_in
from sim.world.faults.base import Fault


class Variation(NamedTuple):
    """One run of the scenario. Unless it must be `whole`, it ends at its first certain failure."""

    faults: list[dict[str, Any]]
    whole: bool = False
    seed: int | None = None


class Bench:
    """`spent` counts every run that was asked for, also if an earlier command had stored it."""

    def __init__(
        self, scenario: Scenario, plan: Plan, plugins: str, crew: Crew, folder: SearchFolder, voice: Voice, runs: int
    ) -> None:
        self._scenario, self._plan, self._plugins = scenario.model_copy(update={"threats": []}), plan, plugins
        self._crew, self._folder, self._voice, self._runs = crew, folder, voice, runs
        self.spent, self.stage = 0, "Searching"

    def scenario(self, variation: Variation) -> Scenario:
        """With those faults after its own, and no threats."""
        own = self._scenario
        faults = [*own.faults, *map(Fault.parse, variation.faults)]
        return own.model_copy(update={"faults": faults, "seed": own.seed if variation.seed is None else variation.seed})

    def copies(self) -> dict[str, bytes]:
        """The DataFrames and graphs that the result's scenarios name."""
        return self._crew.luggage.copies()

    def recorded(self, variation: Variation) -> Outcome:
        """A run with all its files."""
        [(_, outcome)] = self._crew(iter([self._job(variation, 0, "run")]), 1)
        self._count(1)
        return outcome

    def effects(self, variations: Sequence[Variation]) -> list[Effect]:
        """Those of runs that may go side by side."""
        jobs = [self._job(each, number, "test" if each.whole else "break") for number, each in enumerate(variations)]
        found = {job.number: self._folder.effects[_key(job)] for job in jobs if _key(job) in self._folder.effects}
        new = [job for job in jobs if job.number not in found]
        self._count(len(found))
        for job, outcome in self._crew(iter(new), len(new)):
            effect = Effect([], outcome.message) if outcome.refused else Effect(verdicts_in(self._plan, outcome))
            found[job.number] = effect
            if outcome.status != "failed" or outcome.refused:  # a failure may have been the machine's
                self._folder.add(_key(job), effect)
            self._count(1)
        return [found[job.number] for job in jobs]

    def _job(self, variation: Variation, number: int, purpose: Literal["run", "test", "break"]) -> Job:
        job = self._crew.luggage.job(self.spent + number, self.scenario(variation), self._plugins)
        return replace(job, purpose=purpose, depth=1)

    def _count(self, runs: int) -> None:
        self.spent += runs
        self._voice.progress(self.stage, self.spent, self._runs)


def _key(job: Job) -> str:
    return f"{job.purpose} {job.fingerprint}"
