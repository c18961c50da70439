"""`break`: the unharmed run, the hunt, shrinking and replays, into a folder."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from analysis import Run
from analysis.breaks import COUNTEREXAMPLE, HARMED, RESULT, UNHARMED
from analysis.verdicts import Verdict, verdicts_of
from sim.recording.record import FORMAT
from sim.running.encoding import to_json
from sim.running.folder import Folder
from sim.running.plan import plan_document
from sim.running.provenance import fingerprint
from sim.running.scenario import validate
from sim.settings import limits
from sim.settings.document import Document, to_yaml
from sim.settings.errors import InputError, RunError
from sim.settings.objects import Copies
from sim.settings.warning import collected_warnings
from sim.studies.grid import is_study
from sim.studies.jobs import Outcome
from sim.studies.plugins import Plugins
from sim.studies.running import Voice
from sim.studies.workers import Crew, Workers
from sim.verdicts.search.attacks import Arsenal, Attack
from sim.verdicts.search.bench import Bench, Variation
from sim.verdicts.search.folder import SearchFolder
from sim.verdicts.search.hunting import hunt, strategies_for
from sim.verdicts.search.logbook import Effect, Logbook
from sim.verdicts.search.shrinking import INSTANT, Shrinker
from sim.verdicts.search.terrain import Terrain
from sim.verdicts.testing import required, verdicts_in
from sim.world.faults.base import Fault

_FEWEST_RUNS = 3  # the unharmed one, an attack, and that attack again for the report
_REPLAYS = 10
_WIDEST_ROUND = 20


class Search:
    """A search that is ready to start. Raises `InputError` if the scenario cannot be searched."""

    def __init__(self, document: Document, runs: int, seed: int | None) -> None:
        if not _FEWEST_RUNS <= runs <= limits.RUNS:
            raise InputError(f"--runs {runs}: give {_FEWEST_RUNS} to {limits.RUNS:,} runs.")
        if is_study(document):
            message = "`break` searches one scenario, and this is a study. Add --set sweep=null for the one underneath."
            raise document.explain(InputError(message, "sweep"))
        self._plan = required(plan_document(document), document)
        if not self._plan.scenario.threats:
            message = "There is nothing to search. List the faults to try, as in {kind: link_down, count: 2}."
            raise document.explain(InputError(message, "threats"))
        with collected_warnings(muted=True):
            self._document, self._scenario = document, validate(document)
        self._runs, self._seed = runs, self._scenario.seed if seed is None else seed

    def run(self, folder: Folder, workers: Workers, voice: Voice) -> None:
        """Search, going on from the runs that the folder holds, and write the results there."""
        with self._bench(folder, workers, voice) as (bench, store):
            outcome = bench.recorded(Variation([]))
            if outcome.refused:
                raise InputError(outcome.message)
            files, verdicts = _under(UNHARMED, outcome), self._verdicts(outcome)
            result = self._opening(verdicts)
            if not Effect(verdicts).held:
                result |= {"broken": True, "minimal": True, "verdicts": result["unharmed"]}
            else:
                result |= self._attack(bench, Run(outcome.files), files)
            if result["broken"]:
                files[COUNTEREXAMPLE] = _written(bench, result["faults"])
            store.write(files | bench.copies() | {RESULT: to_json(result | {"runs": bench.spent})})

    @contextmanager
    def _bench(self, folder: Folder, workers: Workers, voice: Voice) -> Iterator[tuple[Bench, SearchFolder]]:
        plugins = Plugins()
        digest = plugins.digest(self._scenario)
        identity = f"break {self._seed} {fingerprint(self._scenario, digest)}"
        store = SearchFolder(folder, hashlib.sha256(identity.encode()).hexdigest())
        if store.effects:
            voice.warn(*plugins.caveats())
            voice.note(f"Going on from {len(store.effects):,} stored runs.")
        with Crew(workers, _WIDEST_ROUND) as crew:
            yield Bench(self._scenario, self._plan, digest, crew, store, voice, self._runs), store

    def _verdicts(self, outcome: Outcome) -> list[Verdict]:
        return verdicts_of(Run(outcome.files)) if outcome.files else verdicts_in(self._plan, outcome)

    def _opening(self, unharmed: list[Verdict]) -> dict[str, Any]:
        scenario = self._scenario
        return {
            "format": FORMAT,
            "name": scenario.name,
            "broken": False,
            "runs": 0,
            "allowed_runs": self._runs,
            "seed": self._seed,
            "duration": scenario.duration,
            "unharmed_passes": Effect(unharmed).held,
            "unharmed": list(map(asdict, unharmed)),
            "threats": scenario.written()["threats"],
            "faults": [],
        }

    def _attack(self, bench: Bench, unharmed: Run, files: dict[str, bytes]) -> dict[str, Any]:
        plan = self._plan
        try:
            arsenal = Arsenal(plan.scenario.threats, Terrain(plan.timetable.wiring, unharmed), plan.scenario.duration)
        except InputError as error:
            raise self._document.explain(error) from None

        def run(attacks: list[Attack]) -> list[Effect]:
            return bench.effects([Variation(arsenal.faults(each), not arsenal.allows(each)) for each in attacks])

        logbook = Logbook(arsenal, verdicts_of(unharmed), run, self._runs - bench.spent - 1)
        found, tried = hunt(logbook, strategies_for(logbook, plan.scenario, unharmed, self._seed))
        result = {"tried": dict(sorted(tried.items()))} | self._coverage(logbook)
        if found is None:
            return result | _nearest(logbook) | _hollow(logbook)
        bench.stage, shrinker = "Shrinking", Shrinker(logbook, found)
        result |= {"broken": True, "found_after": bench.spent, "minimal": shrinker.shrink(2 * _REPLAYS)}
        faults = arsenal.faults(shrinker.attack)
        bench.stage, outcome = "Replaying", bench.recorded(Variation(faults))
        if not Effect(verdicts := self._verdicts(outcome)).failure:
            raise RunError(
                f"These faults broke a requirement once, and not when they were run again: {faults}. If a plug-in "
                "draws random numbers of its own, seed them. If a worker died, run the command again."
            )
        files |= _under(HARMED, outcome)
        result |= {"faults": faults, "struck": _struck(arsenal, shrinker.attack)}
        result |= {"cut_off": len(apart := arsenal.cut_off(shrinker.attack)), "cut_off_nodes": apart}
        return result | {"verdicts": list(map(asdict, verdicts)), "replays": self._replays(bench, faults)}

    def _coverage(self, logbook: Logbook) -> dict[str, Any]:
        """What the hunt did and did not try."""
        effects = [logbook.effects[attack] for attack in logbook.allowed]
        refusals = [effect.refusal for effect in effects if effect.refusal]
        if len(refusals) == len(effects):
            raise InputError(f"This scenario takes none of the faults that were tried. {refusals[0]}")
        aims = {strike[:2] for each in logbook.allowed if logbook.effects[each].verdicts for strike in each}
        return {
            "attacks": len(effects),
            "refused": len(refusals),
            "unproven": sum(not (effect.held or effect.failure or effect.refusal) for effect in effects),
            "targets": [
                {"all": len(targets), "struck": sum(aim[0] == threat for aim in aims)}
                for threat, targets in enumerate(logbook.arsenal.targets)
            ],
        }

    def _replays(self, bench: Bench, faults: list[dict[str, Any]]) -> dict[str, Any]:
        """Other seeds may draw another network, which need not have the links that the faults name."""
        seeds = [self._scenario.seed + 1 + n for n in range(min(_REPLAYS, (self._runs - bench.spent) // 2))]
        effects = bench.effects([Variation(added, seed=seed) for added in (faults, []) for seed in seeds])
        return {
            name: {"runs": sum(not each.refusal for each in own), "failed": sum(bool(each.failure) for each in own)}
            for name, own in ((HARMED, effects[: len(seeds)]), (UNHARMED, effects[len(seeds) :]))
        } | {"seeds": seeds}


def _nearest(logbook: Logbook) -> dict[str, Any]:
    attack = max((each for each in logbook.allowed if logbook.effects[each].verdicts), key=logbook.harm)
    number = max(range(len(logbook.unharmed)), key=lambda number: logbook.harm(attack, number))
    if logbook.harm(attack) <= 0:
        return {}
    verdict = asdict(logbook.effects[attack].verdicts[number])
    faults, struck = logbook.arsenal.faults(attack), _struck(logbook.arsenal, attack)
    return {"nearest": {"faults": faults, "struck": struck, "requirement": number, "verdict": verdict}}


def _hollow(logbook: Logbook) -> dict[str, Any]:
    """The attacks with harm that a requirement does not count, and the verdict on one of them."""
    firsts = (
        next((each for each in logbook.effects[attack].verdicts if each.omits), None) for attack in logbook.allowed
    )
    hiding = [verdict for verdict in firsts if verdict]
    return {"hollow": {"attacks": len(hiding), "verdict": asdict(hiding[0])}} if hiding else {}


def _struck(arsenal: Arsenal, attack: Attack) -> list[dict[str, Any]]:
    """For each of `arsenal.faults`: its label, and the nodes that it touches."""
    return [
        {
            "label": Fault.parse(arsenal.faults((strike,))[0]).label(),
            "nodes": sorted(arsenal.targets[strike.threat].nodes[[strike.target]].indices.tolist()),
            "instant": 0.8 * arsenal.length(strike) < INSTANT,
        }
        for strike in sorted(attack, key=lambda strike: strike.start)
    ]


def _under(name: str, outcome: Outcome) -> dict[str, bytes]:
    return {f"{name}/{file}": content for file, content in outcome.files.items()}


def _written(bench: Bench, added: list[Mapping[str, Any]]) -> bytes:
    """The scenario with its faults first, and the added ones as briefly as a user would write them."""
    written = bench.scenario(Variation([])).written(Copies())
    front = {"format": written["format"], "name": f"{written['name']}-counterexample"}
    front |= {"faults": [*written["faults"], *added], "require": written["require"]}
    del written["threats"]
    return to_yaml(front | written | front).encode()
