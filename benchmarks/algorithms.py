"""Decentralised SGD beside a bare NumPy loop, and its memory for a large fleet.

    python benchmarks/algorithms.py

The loop trains `tests/acceptance/digits` on the same graph and shards, with all nodes in batched products of matrices
and one dense product to mix. It has no clock, packets or scores. Shoal's time leaves out start-up and planning, and
includes its 11 measurements. Each figure is the best of five, taken in turns.
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
from common import ROOT, command_cost, cpu_seconds

from sim.running.plan import Plan, plan_document
from sim.running.scenario import open_document
from sim.running.simulation import simulate
from sim.sensors.plan import FleetPlan

DIGITS = ROOT / "tests/acceptance/digits/scenario.yaml"
ROUNDS, BATCH, HIDDEN, STEP, REPEATS = 1000, 16, 32, 0.2, 5


def bare_loop(fleet: FleetPlan) -> float:
    """Returns the nodes' mean accuracy on the test rows."""
    problem, train, random = fleet.problem, fleet.train, np.random.default_rng(0)
    count, first, held = len(fleet.nodes), train.first[:-1, None], np.diff(train.first)[:, None]
    mixing = np.zeros((count, count))
    mixing[problem.owner, problem.neighbour] = 1 / (1 + problem.degrees[problem.owner])  # the graph is regular
    mixing += np.diag(1 - mixing.sum(axis=1))
    shapes = [(fleet.inputs, HIDDEN), (1, HIDDEN), (HIDDEN, fleet.outputs), (1, fleet.outputs)]
    start = [random.normal(size=shape) * np.sqrt(2 / shape[0]) * (shape[0] > 1) for shape in shapes]
    w1, b1, w2, b2 = (np.tile(values, (count, 1, 1)) for values in start)
    for _ in range(ROUNDS):
        rows = first + (random.random((count, BATCH)) * held).astype(int)
        x = train.inputs[rows]
        hidden = np.maximum(x @ w1 + b1, 0)
        scores = hidden @ w2 + b2
        odds = np.exp(scores - scores.max(axis=2, keepdims=True))
        outer = (odds / odds.sum(axis=2, keepdims=True) - train.targets[rows]) * (STEP / BATCH)
        inner = outer @ w2.mT * (hidden > 0)
        w1 -= x.mT @ inner
        b1 -= inner.sum(axis=1, keepdims=True)
        w2 -= hidden.mT @ outer
        b2 -= outer.sum(axis=1, keepdims=True)
        w1, b1, w2, b2 = ((mixing @ each.reshape(count, -1)).reshape(each.shape) for each in (w1, b1, w2, b2))
    assert fleet.stations.pool
    test = fleet.stations.pool.test
    return float(
        ((np.maximum(test.inputs @ w1 + b1, 0) @ w2 + b2).argmax(axis=2) == test.targets.argmax(axis=1)).mean()
    )


def speed(plan: Plan) -> None:
    fleet = plan.parts[0].fleet
    accuracies = bare_loop(fleet), simulate(plan).summary["sensors.site_accuracy"]
    times = [(cpu_seconds(lambda: bare_loop(fleet)), cpu_seconds(lambda: simulate(plan))) for _ in range(REPEATS)]
    bare, ours = np.min(times, axis=0)
    for name, seconds, accuracy in zip(("bare loop", "Shoal"), (bare, ours), accuracies, strict=True):
        each = 1e6 * seconds / ROUNDS / len(fleet.nodes)
        print(f"{name:10} {each:6.1f} µs an update  {seconds / bare:5.2f} times the loop  accuracy {accuracy:.3f}")


def memory(kind: str) -> None:
    """1,000 nodes with 10,060 parameters each, for 20 rounds: the whole command, with its results and its report."""
    changes = {
        "duration": 20,
        "record.every": 10,
        "data.stations": 1000,
        "data.split": "iid",
        "sensors.learner": f"{{kind: {kind}, model: {{kind: mlp, hidden: 134}}, step: 0.05}}",
    }
    cost = command_cost("run", DIGITS, *(f"--set={key}={value}" for key, value in changes.items()))
    print(f"{kind:18} {cost.memory:6,.0f} MB  {cost.cpu:5.1f} CPU s")


if __name__ == "__main__":
    speed(plan_document(open_document(DIGITS, {})))
    for algorithm in ("dsgd", "gradient_tracking", "push_sum", "choco", "fedavg"):
        memory(algorithm)
