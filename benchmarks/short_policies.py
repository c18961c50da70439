"""Short policies beside scikit-learn's decision trees. From the project's root:

    python -m benchmarks.short_policies

A quarter of each table is kept out of the run, and gives the accuracies. Three parties have an eighth of the table
each, and vote on 1,000 requests drawn from what is left. The tree is grown on the same rows and votes.
"""

import logging
import tempfile
from pathlib import Path

import pandas as pd
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.tree import DecisionTreeClassifier

import sim
from benchmarks.common import ROOT
from models.policy import Policy

SEEDS, SIZES, VOTES = range(1, 6), (8, 12, 20), 1000


def tables():
    for name, label in (("car", "acceptability"), ("zones", "zone")):
        yield name, pd.read_csv(ROOT / "scenarios" / "data" / f"{name}.csv").rename(columns={label: "label"})
    for name, load in (("digits", load_digits), ("breast cancer", load_breast_cancer)):
        bunch = load(as_frame=True)
        yield name, bunch.data.assign(label=[f"class {label}" for label in bunch.target])


def learned(table, seed, most, folder):
    """The policy of a run on this table, and the votes behind it by row."""
    table.to_csv(folder / "table.csv", index=False)
    models, batch = ("random_forest", "logistic", "naive_bayes"), VOTES * table["label"].nunique()
    coalition = {
        "parties": [{"name": model, "model": model, "examples": len(table) // 6} for model in models],
        "policy": {"max_rules": most, "retrain": {"batch": batch}, "learning_time": {"per_example": 0}},
    }
    data = {"source": folder / "table.csv", "label": "label"}
    run = sim.run({"seed": seed, "duration": VOTES + 5, "data": data, "coalition": coalition})
    (folder / "policy.json").write_text(run.text("policies/001.json"), "utf-8")
    assert run.table("coalition.retrains")["points"].tolist() == [VOTES]
    votes = run.table("coalition.requests").query("made_examples")[:VOTES]
    assert table["label"].iloc[votes["row"]].tolist() == votes["truth"].tolist()
    return Policy.load(folder / "policy.json"), votes


def compare(table, seed, folder):
    table = table.sample(frac=1, random_state=seed)
    inputs, unseen = pd.get_dummies(table.drop(columns="label")), slice(len(table) * 3 // 4, None)
    truth, rows = table["label"].iloc[unseen], table.iloc[unseen].to_dict("records")
    for size in SIZES:
        figures = {"size": size}
        for name, most in (("policy", size), ("one rule fewer", size - 1)):
            policy, votes = learned(table[: unseen.start], seed, most, folder)
            figures[name] = 100 * (truth == [policy.decide(row).label for row in rows]).mean()
            figures.setdefault("rules", len(policy.rules))
        tree = DecisionTreeClassifier(max_leaf_nodes=size, random_state=seed)
        tree.fit(inputs.iloc[votes["row"]], votes["vote"])
        figures["tree"] = 100 * tree.score(inputs.iloc[unseen], truth)
        yield figures | {"lead": figures["policy"] - figures["tree"]}


if __name__ == "__main__":
    logging.disable()
    for title, whole in tables():
        with tempfile.TemporaryDirectory() as scratch:
            found = pd.DataFrame(row for seed in SEEDS for row in compare(whole, seed, Path(scratch))).groupby("size")
        means = found.mean().assign(least_lead=found["lead"].min())
        print(f"\n{title}: means over {len(SEEDS)} seeds\n{means.round(1).to_string()}", flush=True)
