"""How long the whole command takes to refuse a scenario that is just past a limit. Name some cases to run only those.

Each case is the slowest that we know for its limit: the network is as large as the other limits allow.
"""

import sys
import tempfile
from pathlib import Path

from common import ROOT, command_cost

SYNTHETIC = "duration: 100\ndata: {synthetic: {nodes: %s}}\nsensors: {}\n"
FEW, MANY, MOST = (SYNTHETIC % nodes for nodes in (6, 20_000, 200_000))
SENSORS = "duration: 100\ndata: {synthetic: {%s}}\nsensors: {%s}\n"
COALITION = "duration: 100\ndata: {source: %s, label: zone}\ncoalition: {%s}\n"
ZONES, PARTY = ROOT / "scenarios/data/zones.csv", "parties: [{name: a, model: logistic, examples: 9}]"
RADIO = "network: {topology: {kind: nearest, neighbours: 4}, radio: {preset: ieee802154, %s}}"
CHURN = "{kind: churn, mean_up: %s, mean_down: 0.05}"
TABLES = {
    "stations.csv": "site,depth,value\n" + "".join(f"s{n},1,{n}\n" for n in range(200_001)),
    "positions.csv": "node,x,y\n" + "".join(f"s{n},1,{n}\n" for n in range(200_001)),
    "labels.csv": "depth,zone\n" + "".join(f"{n},z{n % 201}\n" for n in range(5000)),
    "categories.csv": "ship,zone\n" + "".join(f"s{n % 201},z{n % 2}\n" for n in range(5000)),
}


def linked(nodes: int, topology: str, more: str = "") -> str:
    """A scenario of so many sensors, with this topology and `more` keys of the network."""
    return SYNTHETIC % nodes + f"network: {{topology: {{{topology}}}, {more}}}\n"


def generated(nodes: int, generator: str, arguments: str = "") -> str:
    """The same for one of NetworkX's generators."""
    return linked(nodes, f"kind: networkx, generator: {generator}, arguments: {{{arguments}}}")


CASES = {
    "nodes": SYNTHETIC % 200_001,
    "stations": "duration: 9\ndata: {source: stations.csv, station: site, inputs: depth, target: value}\nsensors: {}",
    "positions": FEW + "network: {positions: positions.csv}",
    "complete": linked(2237, "kind: complete"),
    "range": linked(20_000, "kind: range, radius: 920"),
    "range_most": linked(200_000, "kind: range, radius: 284"),
    "range_far": linked(200_000, "kind: range, radius: 20000"),
    "nearest": linked(20_000, "kind: nearest, neighbours: 240"),
    "nearest_most": linked(200_000, "kind: nearest, neighbours: 23"),
    "range_moving_barely": linked(3000, "kind: range, radius: 2000", "movement: {kind: drift, spread: 100, memory: 3}"),
    "range_moving_most": linked(19_000, "kind: range, radius: 800", "movement: {kind: drift, spread: 100, memory: 3}"),
    "range_moving_fast": linked(19_000, "kind: range, radius: 150", "movement: {kind: drift, spread: 100, memory: 3}"),
    "range_moving_doubt": linked(19_000, "kind: range, radius: 122", "movement: {kind: drift, spread: 100, memory: 3}"),
    "generator": generated(3169, "paley", "p: 3169"),
    "generator_threshold": generated(2400, "geographical_threshold", "theta: 0"),
    "generator_waxman": generated(20_000, "waxman"),
    "generator_geometric": generated(20_000, "random_geometric", "radius: 0.0665"),
    "generator_degrees": generated(20_000, "configuration_model", f"deg_sequence: {[260] * 20_000}"),
    "generator_unknown": generated(3000, "k_random_intersection", "m: 50, k: 10"),
    "rounds": SENSORS % ("nodes: 200000", "period: 0.0009 ms"),
    "time": MOST + "faults: [{kind: blackout, at: 2e9}]",
    "measurements": MOST + "record: {every: 0.9 ms}",
    "runs": MOST + "sweep: {replications: 100001}",
    "churn": MANY + f"faults: [{CHURN % 0.14}]",
    "churn_most": MOST + f"faults: [{CHURN % 3}, {CHURN % 3.1}]",
    "cuts": linked(2200, "kind: complete") + "faults: [" + "{kind: blackout, at: 1}, " * 5 + "]",
    "tracks": MANY + "network: {movement: drift}",
    "queue": FEW + "network: {link: {bandwidth: 100, queue: 100001}}",
    "queues": MOST + "network: {link: {bandwidth: 100, queue: 220}}",
    "synthetic": SENSORS % ("nodes: 200000, rows: 501", ""),
    "features": SENSORS
    % ("nodes: 20000, inputs: 9", "learner: gossip, problem: {kernel: {kind: polynomial, degree: 7}}"),
    "parameters": SENSORS % ("nodes: 200000", "learner: {kind: dsgd, model: {kind: mlp, hidden: [40, 40]}}"),
    "hearers": SENSORS % ("nodes: 200000, spacing: 20", "") + RADIO % "",
    "wakings": SENSORS % ("nodes: 200000, spacing: 100", "") + RADIO % "wake: {every: 9 ms, for: 8 ms}",
    "optimum_terms": SENSORS % ("nodes: 20000", "reference: true"),
    "optimum_basis": SENSORS % ("nodes: 100", "reference: true, problem: {kernel: laplacian}"),
    "requests": COALITION % (ZONES, f"{PARTY}, requests: {{every: 0.09 ms}}"),
    "rows": COALITION % (ZONES, "parties: [{name: a, model: logistic, examples: 9, updates: {every: 0.09 ms}}]"),
    "parties": COALITION % (ZONES, "parties: [" + "".join(f"{{name: p{n}, model: mlp}}, " for n in range(1001)) + "]"),
    "labels": COALITION % ("labels.csv", PARTY),
    "categories": COALITION % ("categories.csv", PARTY),
    "scenario_bytes": FEW + "#" * 2_000_000,
    "scenario_values": FEW + "description: [" + "1, " * 200_000 + "]",
    "after_many_links": SENSORS % ("nodes: 20000", "period: 0.0009 ms")
    + f"network: {{topology: {{kind: edges, links: {[[n % 20_000, n // 4 + 1] for n in range(66_000)]}}}}}",
    "after_many_faults": SENSORS % ("nodes: 20000", "period: 0.0009 ms")
    + "faults:\n"
    + "".join(f"- {{kind: crash, node: {n % 20_000}, at: {n % 100} s}}\n" for n in range(45_000)),
    "scenario_depth": FEW + "description: " + "[" * 41 + "]" * 41,
}


def main() -> None:
    """Print each refusal's CPU time, and its ratio to a `check` of six sensors just before."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, text in {**TABLES, "few.yaml": FEW}.items():
            (folder / file).write_text(text)
        baseline = 0.0
        for number, case in enumerate(sys.argv[1:] or CASES):
            if number % 8 == 0:
                baseline = command_cost("check", folder / "few.yaml").cpu
            (folder / "case.yaml").write_text(CASES[case])
            cost = command_cost("run", folder / "case.yaml", status=2)
            said = cost.errors.strip().rpartition("case.yaml")[2][:110]
            print(f"{case:20}{cost.cpu:5.1f} CPU s {cost.cpu / baseline:5.1f} times  {said}", flush=True)


if __name__ == "__main__":
    main()
