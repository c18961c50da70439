"""Coalitions in this checkout and in the first release, in alternating runs. From the project's root:

    python -m benchmarks.released_policies [noisy] [command] [shipped]

`noisy` simulates the case of seven features, `command` times its whole `shoal run`, and `shipped` runs the release's
own scenarios. Each run is checked: it may differ only from a policy that the release had not proved optimal, or
from the point at which a member had been silent for long. It needs the git history.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.common import ROOT, process_cost, released_code
from tests.coalitions import wide_coalition
from tests.running import ACCEPTANCE

SEEDS = range(1, 6)
RUN = """
import json, logging, sys, time, sim
logging.disable()
scenario, overrides = sys.argv[1], json.loads(sys.argv[2])
sim.run(scenario, overrides | {"duration": 5})
start = time.process_time()
run = sim.run(scenario, overrides)
accuracy = run.values["coalition.accuracy"]
cpu = time.process_time() - start
policies = [json.loads(run.text(name)) for name in sorted(run.files) if name.endswith(".json") and "policies/" in name]
answers = run.table("coalition.requests")["answer"].fillna("").tolist()
print(json.dumps({"cpu": cpu, "accuracy": accuracy, "policies": policies, "answers": answers}))
"""


def run(code, scenario, overrides):
    variables = os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": str(code)}
    command = [sys.executable, "-c", RUN, str(scenario), json.dumps(overrides)]
    return json.loads(subprocess.check_output(command, cwd=code, env=variables))


def explained(old, new):
    """Whether they are the same; or the first policies to differ are ones that the release had not proved."""
    pairs = zip([*old["policies"], None], [*new["policies"], None], strict=False)
    first = [before for before, now in pairs if before != (now and {k: v for k, v in now.items() if k != "gap"})]
    if not first:
        return "same" if old["answers"] == new["answers"] else ""
    return "unproved" if first[0] and not first[0]["optimal"] else ""


def compare(release, scenario, seed):
    old, new = (run(code, scenario, {"seed": seed}) for code in (release, ROOT))
    if not (change := explained(old, new)):
        patient = run(ROOT, scenario, {"seed": seed, "coalition.policy.silent_after": None})
        change = "silence" if explained(old, patient) else "UNEXPLAINED"
    proved = (f"{sum(each['optimal'] for each in own['policies'])}/{len(own['policies'])}" for own in (old, new))
    figures = {
        f"{name} {when}": own[name] for name in ("accuracy", "cpu") for when, own in (("then", old), ("now", new))
    }
    return {"seed": seed, "change": change, "proved": " → ".join(proved), **figures, "ratio": new["cpu"] / old["cpu"]}


def noisy_scenario(folder, seed):
    (folder / "wide.yaml").write_text(json.dumps(wide_coalition(folder, seed), default=str))
    return folder / "wide.yaml"


def noisy(release, folder):
    yield "Seven noisy features", [compare(release, noisy_scenario(folder, seed), seed) for seed in SEEDS]


def command(release, folder):
    scenario, names = noisy_scenario(folder, 1), {"cpu then": release, "cpu now": ROOT}
    costs = [
        {name: process_cost("-m", "sim", "run", scenario, PYTHONPATH=str(code)).cpu for name, code in names.items()}
        for _ in range(2)
    ]
    yield "The whole command, with its report", [own | {"ratio": own["cpu now"] / own["cpu then"]} for own in costs]


def shipped(release, folder):
    names = ("gulf-coalition", "offline-fallback", "policy-drift")
    scenarios = {name: release / "scenarios" / f"{name}.yaml" for name in names}
    for name, scenario in (scenarios | {"acceptance": ACCEPTANCE / "coalition" / "scenario.yaml"}).items():
        yield name, [compare(release, scenario, seed) for seed in SEEDS[:3]]


if __name__ == "__main__":
    with released_code() as released, tempfile.TemporaryDirectory() as scratch:
        for measure in (noisy, command, shipped):
            if measure.__name__ in sys.argv[1:] or not sys.argv[1:]:
                for title, rows in measure(released, Path(scratch)):
                    print(f"\n{title}\n{pd.DataFrame(rows).round(3).to_string(index=False)}", flush=True)
