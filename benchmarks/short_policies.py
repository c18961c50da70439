"""Short policies beside scikit-learn's decision trees. From the project's root:

    python -m benchmarks.short_policies [SEEDS [TABLE]]

A quarter of each table is kept out of the run, and gives the accuracies. Three parties have an eighth of the table
each, and vote on 1,000 requests drawn from what is left. The tree is grown on the same rows and votes.
"""

import logging
import sys
import tempfile
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import pandas as pd
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.tree import DecisionTreeClassifier

import sim
from benchmarks.common import ROOT
from models.policy.learning import learn_short, short_policies
from sim.coalition.policy_settings import PolicySettings

SIZES, VOTES = (8, 12, 20), 1000


def tables():
    for name, label in (("car", "acceptability"), ("zones", "zone")):
        yield name, pd.read_csv(ROOT / "scenarios" / "data" / f"{name}.csv").rename(columns={label: "label"})
    for name, load in (("digits", load_digits), ("breast cancer", load_breast_cancer)):
        bunch = load(as_frame=True)
        yield name, bunch.data.assign(label=[f"class {label}" for label in bunch.target])


def votes_on(table, seed, folder):
    """The policy's language in a run on this table, and the votes behind its policy."""
    table.to_csv(folder / "table.csv", index=False)
    models, batch = ("random_forest", "logistic", "naive_bayes"), VOTES * table["label"].nunique()
    coalition = {
        "parties": [{"name": model, "model": model, "examples": len(table) // 6} for model in models],
        "policy": {"max_rules": 1, "retrain": {"batch": batch}, "learning_time": {"per_example": 0}},
    }
    data = {"source": folder / "table.csv", "label": "label"}
    with patch("sim.coalition.trainer.learn_short", wraps=learn_short) as learner:
        sim.run({"seed": seed, "duration": VOTES + 5, "data": data, "coalition": coalition})
    return learner.call_args.args[:2]


def compare(table, seed, folder):
    table, count = table.sample(frac=1, random_state=seed), len(table) * 3 // 4
    unseen, (language, points) = table[count:], votes_on(table[:count], seed, folder)
    # One search passes through the policy of each max_rules.
    policies = list(islice(short_policies(language, points, PolicySettings().work_limit, False), max(SIZES) + 1))
    inputs = pd.get_dummies(pd.concat([pd.DataFrame(points.columns), unseen.drop(columns="label")])).to_numpy(float)
    for size in SIZES:
        figures = {"size": size, "rules": len(policies[: size + 1][-1].rules)}
        for name, policy in (("policy", policies[: size + 1][-1]), ("one rule fewer", policies[:size][-1])):
            answers = [policy.decide(row).label for row in unseen.to_dict("records")]
            figures[name] = 100 * (unseen["label"] == answers).mean()
        tree = DecisionTreeClassifier(max_leaf_nodes=size, random_state=seed)
        tree.fit(inputs[: len(points.votes)], [language.labels[vote] for vote in points.votes])
        figures["tree"] = 100 * tree.score(inputs[len(points.votes) :], unseen["label"])
        yield figures | {"lead": figures["policy"] - figures["tree"]}


if __name__ == "__main__":
    logging.disable()
    seeds = range(1, 1 + int(sys.argv[1] if sys.argv[1:] else 5))
    for title, whole in (each for each in tables() if each[0] in sys.argv[2:] or not sys.argv[2:]):
        with tempfile.TemporaryDirectory() as scratch:
            found = pd.DataFrame(row for seed in seeds for row in compare(whole, seed, Path(scratch))).groupby("size")
        means = found.mean().assign(lead_error=found["lead"].sem(), least_lead=found["lead"].min())
        print(f"\n{title}: means over {len(seeds)} seeds\n{means.round(1).to_string()}", flush=True)
