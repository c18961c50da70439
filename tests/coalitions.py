"""Small coalitions for tests, and the tables that they run on."""

import numpy as np
import pandas as pd

from sim.settings.document import read_document
from tests.running import ACCEPTANCE, record

ZONES = ACCEPTANCE / "coalition" / "zones.csv"


def party(name, **settings):
    return {"name": name, "model": "naive_bayes", "examples": 100} | settings


def coalition(*faults, parties=None, policy=None, duration=120, **section):
    """Two parties on perfect links of 100 ms. Votes close 0.2 s after each request, and each 30th starts a retrain,
    which takes 5 s: so the first policy enters service at 34.2 s."""
    policy = {
        "features": ["temperature"],
        "retrain": {"batch": 120},
        "learning_time": {"fixed": 5, "per_example": 0},
    } | (policy or {})
    return {
        "seed": 1,
        "duration": duration,
        "data": {"source": ZONES, "label": "zone"},
        "network": {"link": {"latency": 0.1}},
        "coalition": {"parties": parties or [party("a"), party("b")], "policy": policy} | section,
        "faults": list(faults),
    }


def requests_of(run):
    """The requests by their time, with whether each answer was `correct`."""
    requests = run.tables["coalition.requests"].set_index("time")
    return requests.assign(correct=requests["answer"] == requests["truth"])


def wide_coalition(folder, seed=1):
    """7 categorical features, 5 labels and 2,000 requests, with votes too noisy for exact learning to finish.

    The label follows a random decision list, but for a tenth of the rows, which have any label.
    """
    random = np.random.default_rng(seed)
    values = random.integers(4, size=(8000, 7))
    labels = np.zeros(len(values), dtype=int)
    for rule in range(12):
        features = random.choice(7, 2, replace=False)
        labels[(values[:, features] == random.integers(4, size=2)).all(axis=1)] = 1 + rule % 4
    labels = np.where(random.random(len(labels)) < 0.1, random.integers(5, size=len(labels)), labels)
    table = pd.DataFrame(np.array(list("abcd"))[values], columns=[f"f{n}" for n in range(7)])
    table.assign(label=[f"class {label}" for label in labels]).to_csv(folder / "wide.csv", index=False)
    models = ["random_forest", "random_forest", "mlp", "naive_bayes"]
    parties = [party(f"p{n}", model=model, examples=1000, unreliable={"noise": 0.2}) for n, model in enumerate(models)]
    return {
        "seed": seed,
        "duration": 2000,
        "data": {"source": folder / "wide.csv", "label": "label"},
        "network": {"link": {"latency": 0.2, "loss": 0.1}},
        "coalition": {"parties": parties},
    }


def fleet_coalition(learner, *faults, split_by="temperature", loss=0.0, seed=1, duration=600):
    """One fleet of six sensors is the only party, so the policy can know only what its gateway does."""
    fleet = {"sensors": 6, "split_by": split_by, "learner": learner, "link": {"latency": 0.05, "loss": loss}}
    features = ["temperature", "salinity"]
    parties = [{"name": "buoys", "examples": 240, "features": features, "fleet": fleet}]
    policy = {"features": features, "retrain": {"batch": 400}, "dataset": {"window": 200}}
    return coalition(*faults, parties=parties, policy=policy, duration=duration) | {"seed": seed}


def matched_triggers(seed, drift_at):
    """The summaries of `retraining-triggers` by disagreement, and then by a batch sized to retrain as often."""
    scenario = dict(read_document("retraining-triggers").data)
    shared = {"seed": seed, "duration": 1800, "coalition.drift.0.at": drift_at}
    eager = record(scenario, shared | scenario.pop("sweep")["variants"]["disagreement"]).summary
    batch = int(0.99 * eager["coalition.examples"] / eager["coalition.retrains"])
    return eager, record(scenario, shared | {"coalition.policy.retrain": {"batch": batch}}).summary
