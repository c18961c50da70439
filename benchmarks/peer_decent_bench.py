"""Updates of a linear model at 20% loss, beside decent-bench.

    python benchmarks/peer_decent_bench.py PYTHON

PYTHON is an interpreter (3.13 or later) that has decent-bench. Without one, the comparison is skipped.

Both sides have 50 nodes with 8 neighbours each, 10 inputs and an intercept. In each round they take one gradient step
on two rows, send their weights, and mix with Metropolis weights: decent-bench by its DGD, and Shoal by `dsgd`.
decent-bench runs in lock step and stores each state, and is timed without computing any metric. Shoal also gives each
packet a delay, counts it, and scores the models 200 times, or else only at the start and the end.
Start-up is left out on both sides, and each figure is the best of three.
"""

import json
import os
import subprocess
import sys
import time

NODES, DEGREE, INPUTS, ROWS, ROUNDS, LOSS, REPEATS = 50, 8, 10, 100, 400, 0.2, 3


def peer_seconds() -> float:
    """Runs in the other interpreter."""
    import networkx as nx
    import numpy as np
    from decent_array import interoperability as iop
    from decent_array.types import Devices, Frameworks
    from decent_bench.agents import Agent
    from decent_bench.algorithms.p2p import DGD
    from decent_bench.benchmark import configure
    from decent_bench.costs import LinearRegressionCost
    from decent_bench.networks import P2PNetwork
    from decent_bench.schemes import UniformDropRate

    configure(Frameworks.NUMPY, Devices.CPU, seed=1, log_level=40)
    random, agents = np.random.default_rng(1), []
    for _ in range(NODES):
        inputs = np.c_[random.random((ROWS, INPUTS)), np.ones(ROWS)]
        rows = [(iop.from_numpy(x), iop.from_numpy(x.sum(keepdims=True))) for x in inputs]
        agents.append(Agent(LinearRegressionCost(rows, batch_size=2)))
    graph = nx.random_regular_graph(DEGREE, NODES, seed=1)
    network = P2PNetwork(graph, agents, message_drop=UniformDropRate(LOSS))
    start = time.process_time()
    DGD(step_size=0.01).run(network, ROUNDS)
    return time.process_time() - start


def shoal_seconds(rounds: int = ROUNDS, every: int | None = None) -> float:
    from sim.running.plan import plan_document
    from sim.running.scenario import open_document
    from sim.running.simulation import simulate

    topology = {"kind": "networkx", "generator": "random_regular_graph", "arguments": {"d": DEGREE}}
    scenario = {
        "duration": rounds,
        "data": {"synthetic": {"nodes": NODES, "inputs": INPUTS, "rows": ROWS, "bandwidth": 3}},
        "network": {"topology": topology, "link": {"latency": "20 ms", "loss": LOSS}},
        "sensors": {"learner": {"kind": "dsgd", "model": "linear", "batch": 2, "step": 0.01}},
        "record": {"every": every},
    }
    plan = plan_document(open_document(scenario, {}))
    start = time.process_time()
    assert simulate(plan).summary["sensors.updates"] == NODES * rounds
    return time.process_time() - start


def main(python: str) -> None:
    seconds: dict[str, list[float]] = {"decent-bench DGD": [], "dsgd": [], "dsgd, scored twice": []}
    for _ in range(REPEATS):
        peer = subprocess.run([python, __file__, "--peer"], capture_output=True, text=True, check=False)
        if peer.returncode:
            sys.exit(f"decent-bench did not run in {python}:\n{peer.stderr}")
        seconds["decent-bench DGD"].append(json.loads(peer.stdout))
        shoal_seconds(rounds=2)  # loads the compiled code
        seconds["dsgd"].append(shoal_seconds())
        seconds["dsgd, scored twice"].append(shoal_seconds(every=ROUNDS))
    for name, times in seconds.items():
        ratio = min(seconds["decent-bench DGD"]) / min(times)
        print(f"{name:19} {NODES * ROUNDS / min(times):9,.0f} updates a CPU second  {ratio:5.1f} times decent-bench")


if __name__ == "__main__":
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.argv[1:] == ["--peer"]:
        print(peer_seconds())
    elif sys.argv[1:]:
        main(sys.argv[1])
    else:
        print("Skipped: give the path of a Python that has decent-bench.")
