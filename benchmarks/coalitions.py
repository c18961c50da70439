"""The figures on coalitions in docs/validation.md. From the project's root:

    python -m benchmarks.coalitions [acceptance] [wide] [fleets] [triggers]

Times are processor seconds for planning and simulating in this process, so the first of a kind includes imports.
"""

import logging
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from tests.coalitions import fleet_coalition, matched_triggers, requests_of, wide_coalition
from tests.running import ACCEPTANCE, record

SEEDS = range(1, 6)


def timed(scenario, overrides=None):
    start = time.process_time()
    run = record(scenario, overrides)
    names = ("accuracy", "policy_accuracy", "vote_accuracy", "retrains", "unproved_retrains")
    return run, {name: run.summary[f"coalition.{name}"] for name in names} | {"cpu": time.process_time() - start}


def acceptance():
    for seed in SEEDS:
        run, figures = timed(ACCEPTANCE / "coalition" / "scenario.yaml", {"seed": seed})
        blackout = requests_of(run).loc[2000:]
        yield figures | {
            "blackout_answered": blackout["answer"].count(),
            "blackout_accuracy": blackout["correct"].mean(),
            "unseen_accuracy": blackout["correct"][~blackout["seen"]].mean(),
        }


def wide():
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as folder:
            yield timed(wide_coalition(Path(folder), seed))[1]


def fleets():
    """The policy's accuracy from 400 s to 600 s, when a fleet is its only party."""
    cases = {name: ((name,), {}) for name in ("local", "conservative", "two_sided")}
    cases |= {f"two_sided, loss {loss}": (("two_sided",), {"loss": loss}) for loss in (0.5, 0.9)}
    cases["two_sided, 3 down"] = (("two_sided", {"kind": "crash", "node": ["buoys-1", "buoys-2", "buoys-3"]}), {})
    cases |= {f"{name}, mixed rows": ((name,), {"split_by": None}) for name in ("local", "conservative", "two_sided")}
    for seed in SEEDS:
        runs = {name: record(fleet_coalition(*given, **named, seed=seed)) for name, (given, named) in cases.items()}
        yield {name: requests_of(run).loc[400:, "correct"].mean() for name, run in runs.items()}


def triggers():
    for seed in range(10):
        runs = dict(zip(("disagreement", "batch"), matched_triggers(seed, 700 + 40 * seed), strict=True))
        names = ("recovery_time", "retrains", "policy_accuracy")
        yield {f"{name}, {trigger}": runs[trigger][f"coalition.{name}"] for name in names for trigger in runs}


if __name__ == "__main__":
    logging.disable()
    for measure in (acceptance, wide, fleets, triggers):
        if measure.__name__ in sys.argv[1:] or not sys.argv[1:]:
            table = pd.DataFrame(measure())
            print(f"\n{measure.__name__}: a column for each seed")
            print(table.T.assign(mean=table.mean()).round(3).to_string(), flush=True)
