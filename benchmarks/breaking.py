"""How often `break` finds a planted weakness in 300 runs, beside random draws; and the acceptance searches.

python benchmarks/breaking.py [--seed N] [--only FAMILY]... [--no-baseline]
python benchmarks/breaking.py --acceptance search|scenario
"""

import argparse
import logging
import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
from common import ROOT
from planted import Case, cases

import sim
from sim.settings.document import read_document
from sim.studies import workers
from sim.studies.jobs import Job, Luggage, Outcome
from sim.verdicts.search.strategies import by_chance

_RUNS = 300
_TIGHTNESS = 0.7  # where the bound lies, from the worst smaller part of the planted faults to all of them


def bounded(case: Case) -> dict[str, Any]:
    """The scenario, with a requirement that takes all the planted faults to break."""
    own = case.scenario.get("faults", [])
    parts = [[], *([each for each in case.planted if each is not left_out] for left_out in case.planted)]
    runs = [sim.run(case.scenario, {"faults": own + faults}) for faults in (case.planted, *parts)]
    lower = runs[0].metrics[case.metric].better == "lower"
    whole, *smaller = (run.values[case.metric] for run in runs)
    worst = max(smaller) if lower else min(smaller)
    if not (whole > worst if lower else whole < worst):
        raise SystemExit(f"The planted faults do no more harm than a part of them: {case.planted}")
    bound = worst + _TIGHTNESS * (whole - worst)
    return case.scenario | {"require": [{"metric": case.metric, "at_most" if lower else "at_least": bound}]}


def audit(file: Path, added: int) -> str:
    """Judge a counterexample by `test` alone: it must fail, and no longer with a fault gone or a fifth shorter."""
    if sim.test(file):
        return "PASSES"
    data, instant = read_document(file).data, False
    faults = data["faults"]
    for number in range(len(faults) - added, len(faults)):
        fault, others = faults[number], faults[:number] + faults[number + 1 :]
        fifth = (fault.get("until", data["duration"]) - fault["at"]) / 5
        shorter = [[fault | {"at": fault["at"] + fifth}], [fault | {"until": fault["at"] + 4 * fifth}]]
        instant |= (brief := 4 * fifth < 0.001)
        if not all(sim.test(file, {"faults": others + changed}) for changed in ([], *([] if brief else shorter))):
            return "NOT MINIMAL"
    return "1 ms" if instant else "minimal"


def by_draws_alone(scenario: dict[str, Any], seed: int) -> int | None:
    """The run in which the search's own random draws first break it."""
    draws = np.random.default_rng(seed)
    with (
        patch("sim.verdicts.breaking.strategies_for", lambda logbook, *_: {"chance": by_chance(logbook, draws)}),
        patch("sim.verdicts.breaking.Shrinker.shrink", return_value=False),
        patch("sim.verdicts.breaking._REPLAYS", 0),
    ):
        first: int | None = sim.find_break(scenario, runs=_RUNS).stored.get("found_after")
    return first


def planted(seed: int, only: list[str], baseline: bool) -> None:
    """A row for each case, and the totals."""
    print("| Weakness | Faults | Found in | Runs in all | Added faults | Audit | Random draws | CPU s |")
    found, drawn = [], []
    with TemporaryDirectory() as folder:
        for number, (family, case) in enumerate(cases(seed, Path(folder))):
            if only and family not in only:
                continue
            scenario, out, started = bounded(case), Path(folder, f"out-{number}"), time.process_time()
            result = sim.find_break(scenario, runs=_RUNS, out=out, seed=seed, report=False)
            cpu = time.process_time() - started
            found.append(audit(out / "counterexample.yaml", len(result.faults)) if result.faults else "-")
            drawn.append(by_draws_alone(scenario, seed) if baseline else None)
            row = [family, len(case.planted), result.stored.get("found_after", "-"), result.runs, len(result.faults)]
            print("", *row, found[-1], drawn[-1] or "-", f"{cpu:.0f} |", sep=" | ", flush=True)
    sound = sum(each in ("minimal", "1 ms") for each in found)
    print(f"break found {len(found) - found.count('-')} of {len(found)}; {sound} fail by themselves and are minimal.")
    if baseline:
        print(f"Random draws found {sum(map(bool, drawn))}.")


def acceptance(of: str) -> None:
    """Both searches on ten seeds, of the `search` alone or of the whole `scenario`. No run is carried out twice."""
    outcomes: dict[tuple[str, str], Outcome] = {}
    execute = workers.execute

    def once(job: Job, luggage: Luggage) -> Outcome:
        if (key := (job.fingerprint, job.purpose)) not in outcomes:
            outcomes[key] = execute(job, luggage)
        return outcomes[key]

    with patch("sim.verdicts.breaking._REPLAYS", 0), patch.object(workers, "execute", once):
        for name, seed in product(("bridges", "fallback"), range(10)):
            overrides = {"seed": seed} if of == "scenario" else {}
            result = sim.find_break(ROOT / f"tests/acceptance/break/{name}.yaml", overrides, seed=seed)
            print(name, seed, f"{result.runs} runs", result.faults or result.findings, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", action="append", default=[])
    parser.add_argument("--no-baseline", action="store_true")
    parser.add_argument("--acceptance", choices=["search", "scenario"])
    given = parser.parse_args()
    logging.getLogger("sim").setLevel(logging.ERROR)
    acceptance(given.acceptance) if given.acceptance else planted(given.seed, given.only, not given.no_baseline)
