"""The shipped scenarios, shortened, give the numbers in `frozen.json`.

`python -m tests.test_frozen` writes that file again. A commit that changes a number in it says why.
"""

import json
import math
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

import sim

FROZEN = Path(__file__).with_name("frozen.json")
SCENARIOS = Path(__file__).parents[1] / "scenarios"
# Processors round differently, and the sign in the absolute proximity's gradient can carry that to the fourth digit.
TOLERANCE = {"rel": 1e-3, "abs": 1e-6}


def moved(section, *spans, keys=("at", "until")):
    """Overrides that move each item of a list in time, so that a shorter run still meets it."""
    return {
        f"{section}.{number}.{key}": value
        for number, span in enumerate(spans)
        for key, value in zip(keys, span, strict=False)
    }


SHORTENED = {
    "acoustic-network": {"duration": "4 h", **moved("faults", ("1 h", "1.5 h"), ("2 h", "3 h"))},
    "algorithms-under-loss": {"duration": 12, "sweep.replications": 1, "sweep.vary": {"network.link.loss": [0.3]}},
    "compression-tradeoff": {
        "duration": 100,
        "sweep.replications": 1,
        "sweep.vary": {"sensors.learner.parsimony": [0.4, 150], "sensors.learner.ask_every": [3]},
    },
    "convergence-under-link-failure": {
        "duration": 100,
        "sensors.reference": False,
        "sweep.replications": 1,
        "sweep.vary": {"network.link.loss.rate": [0.3]},
        "sweep.variants.paper on its own setting.duration": 100,
    },
    "drifting-buoys": {"duration": "6 days"},
    "fallback-requirements": {"duration": "30 min", "require": [], **moved("faults", ("15 min", "25 min"))},
    "field-mission": {
        "duration": 400,
        "coalition.policy.retrain.batch": 400,
        "coalition.parties.ferry.unreliable.at": 100,
        **moved("faults", (0, 30), (100, 250), (200,)),
    },
    "gulf-coalition": {"duration": 500, **moved("faults", (), (100,), (150, 220), (350, 450))},
    "gulf-salinity": {"duration": 200},
    "gulf-temperature": {"duration": 200},
    "learning-on-a-radio": {
        "duration": 60,
        "sweep.replications": 1,
        "sweep.vary": {"sensors.learner.kind": ["two_sided"]},
    },
    "gulf-threats": {"duration": 100, "require": [], "threats": []},
    "loss-margin": {"duration": 50, "sweep.replications": 1, "sweep.variants": {}},
    "offline-fallback": {
        "duration": "50 min",
        **moved("coalition.drift", ("20 min", "10 min"), keys=("at", "over")),
        **moved("faults", ("15 min", "35 min")),
    },
    "partition-and-heal": {"duration": 400, **moved("faults", (100, 150), (200, 220), (300, 320))},
    # Fitting the dealer's own neural network turns a processor's rounding into other rules.
    "policy-drift": {
        "duration": 350,
        "coalition.parties.dealer.model": "naive_bayes",
        **moved("coalition.drift", (200,), (200,)),
    },
    "retraining-triggers": {"duration": 450, "sweep.replications": 1, "sweep.vary": {"coalition.drift.0.at": [280]}},
}


def summaries(name):
    """Each run's summary by dotted name, with None for null."""
    if not any(key.startswith("sweep") for key in SHORTENED[name]):
        runs = [sim.run(name, SHORTENED[name]).values]
    else:
        with TemporaryDirectory() as folder:
            study = sim.run_study(name, SHORTENED[name], out=folder, report=False)
            runs = study.runs[list(study.metrics)].astype(object).fillna(math.nan).to_dict("records")
    return [{metric: None if math.isnan(value) else value for metric, value in run.items()} for run in runs]


def test_every_shipped_scenario_is_frozen():
    assert sorted(SHORTENED) == sorted(path.stem for path in SCENARIOS.glob("*.yaml"))


def test_the_compared_algorithms_train_the_same_model():
    runs = json.loads(FROZEN.read_text())["algorithms-under-loss"]
    assert [run["sensors.model_order_mean"] for run in runs] == [65 * 32 + 33 * 10] * 4


@pytest.mark.parametrize("name", SHORTENED)
def test_counts_are_exact_and_the_rest_is_close(name):
    for now, frozen in zip(summaries(name), json.loads(FROZEN.read_text())[name], strict=True):
        expected = {m: pytest.approx(v, **TOLERANCE) if isinstance(v, float) else v for m, v in frozen.items()}
        assert {metric: now[metric] for metric in frozen} == expected


if __name__ == "__main__":
    FROZEN.write_text(json.dumps({name: summaries(name) for name in SHORTENED}, indent=1) + "\n")
