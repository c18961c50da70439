"""Study folders written by hand, with metrics that Shoal has never heard of and answers known in advance."""

import json
from itertools import product

from sim.recording.record import Metric, Record
from sim.running.encoding import encode
from tests.running import write_folder

TIMES = [0.0, 10.0, 20.0, 30.0]
METRICS = {
    "farm.yield": Metric("Harvest quality", "share", "Made up.", "higher", "error"),
    "farm.excess": Metric("Overuse", "kg", "", "lower", "violation"),
    "farm.talk": Metric("Chatter", "bytes", "", "lower", "cost"),
    "farm.goats": Metric("Goats", "goats"),
}


def axis(key, values, unit=""):
    numeric = not isinstance(values[0], str)
    return {"key": key, "label": key, "unit": unit, "values": values, "positions": values if numeric else None}


def write_run(folder, series, metrics=METRICS, scenario="duration: 30", baselines=()):
    about = {"name": "farm", "duration": 30, "window": 10, "warnings": []}
    record = Record({name: values[-1] for name, values in series.items()}, metrics=dict(metrics), about=about)
    record.baselines = dict(baselines)
    record.series = {name: (TIMES, values) for name, values in series.items()}
    record.files["scenario.yaml"] = scenario.encode()
    write_folder(folder, encode(record, {"fingerprint": "f"}))
    return folder


def write_study(folder, variants, axes, replications, result, metrics=METRICS, baselines=(), **manifest):
    """`result(variant, *values, replication)` gives a run's series by metric, or its status if it has none."""
    runs = []
    for variant, choices in product(variants, product(*(range(len(axis["values"])) for axis in axes))):
        for replication in range(replications):
            run = folder / "runs" / str(len(runs))
            place = {"variant": variant, "choices": choices, "replication": replication}
            runs.append(place | {"folder": run.name, "fingerprint": "f"})
            series = result(variant, *(a["values"][at] for a, at in zip(axes, choices, strict=True)), replication)
            run.mkdir(parents=True)
            if not isinstance(series, str):
                write_run(run, series, metrics, json.dumps({"plan": variant}), baselines)
            if series != "pending":
                outcome = {"status": series if isinstance(series, str) else "done", "message": "", "fingerprint": "f"}
                (run / "outcome.json").write_text(json.dumps(outcome))
    described = {"format": 1, "name": "farm", "description": "", "metrics": [], "target": None, "axes": axes}
    described |= {"variants": {name: {} for name in variants}, "runs": runs}
    (folder / "study.json").write_text(json.dumps(described | manifest))
    return folder


def harvest(variant, rain, replication):
    """Quality ends at 0.9 less the rain, ± 0.01 by replication; `late` is 0.05 worse, and talks twice as much."""
    end = 0.9 - rain + 0.01 * (replication - 1) - (0.05 + 0.001 * replication) * (variant == "late")
    return {
        "farm.yield": [0.1, end - 0.1, end, end],
        "farm.excess": [1, 1, rain - 0.1, rain - 0.3],
        "farm.talk": [time * 100 * (1 + (variant == "late")) for time in TIMES],
        "farm.goats": [0, 1, 2, 3 + replication],
    }


def farm(folder, result=harvest, variants=("early", "late"), replications=3, **manifest):
    return write_study(folder, variants, [axis("rain", [0, 0.2, 0.5], "share")], replications, result, **manifest)
