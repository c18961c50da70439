"""A small problem for the algorithms, with its gradients and mixing matrices in plain NumPy."""

import json

import networkx as nx
import numpy as np
import pandas as pd

from tests.running import record

RIDGE = 0.01
LINKS = [(0, 1), (1, 2), (2, 3), (3, 4), (4, 0), (0, 2), (4, 5)]


class Regression:
    """Six sensors with 5 to 10 rows each, whose inputs and slopes differ. Parameters are two slopes and a bias."""

    count = 6

    def __init__(self, folder):
        random, self.path = np.random.default_rng(4), folder / "rows.csv"
        self.x = [random.normal(size=(5 + n, 2)) * 0.7 + random.normal(size=2) * 0.5 for n in range(self.count)]
        self.y = [x @ random.normal(size=2) + n / 3 for n, x in enumerate(self.x)]
        tables = [pd.DataFrame({"s": n, "u": x[:, 0], "v": x[:, 1], "y": self.y[n]}) for n, x in enumerate(self.x)]
        pd.concat(tables).to_csv(self.path, index=False)
        self.designs = [np.c_[x, np.ones(len(x))] for x in self.x]

    def scenario(self, learner, rounds=12, links=LINKS, **network):
        return {
            "duration": rounds,
            "data": {"source": self.path, "station": "s", "inputs": ["u", "v"], "target": "y"},
            "network": {"topology": {"kind": "edges", "links": links}, "link": {"latency": 0.01}} | network,
            "sensors": {"problem": {"regularization": RIDGE}, "learner": {"step": 0.05, "batch": "all"} | learner},
            "record": {"every": rounds},
        }

    def run(self, learner, overrides=None, **options):
        return final_parameters(record(self.scenario(learner, **options), overrides))

    def gradients(self, vectors):
        pairs = zip(self.designs, self.y, vectors, strict=True)
        return np.array([2 * a.T @ (a @ w - y) / len(y) + RIDGE * w for a, y, w in pairs])

    def optimum(self, among=range(count)):
        """Of the sum of these sensors' objectives."""
        curvature = sum(2 * self.designs[n].T @ self.designs[n] / len(self.y[n]) + RIDGE * np.eye(3) for n in among)
        return np.linalg.solve(curvature, sum(2 * self.designs[n].T @ self.y[n] / len(self.y[n]) for n in among))


def final_parameters(made):
    saved = json.loads(made.files["sensors.models.json"])["sensors"]
    return np.array([saved[name]["parameters"] for name in sorted(saved, key=int) if saved[name]])


def metropolis(links=LINKS):
    graph = nx.Graph(links)
    weights = np.zeros((len(graph), len(graph)))
    for a, b in graph.edges:
        weights[a, b] = weights[b, a] = 1 / (1 + max(graph.degree[a], graph.degree[b]))
    return weights + np.diag(1 - weights.sum(axis=1))


def one_way(arcs):
    """The options of a scenario whose links are these directions alone."""
    rules = [{"from": a, "to": b, "one_way": True} for a, b in arcs if (b, a) not in arcs]
    return {"links": arcs}, {"network.links": rules}
