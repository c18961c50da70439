"""The catalogue of result folders, from which the reference is made, lists just what Shoal writes."""

import json
import re
from collections import defaultdict
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

import sim
from sim.reference.results import catalogue, metrics
from sim.reference.specimens import SPECIMENS
from tests.running import small

ROOT = Path(__file__).parents[1]
GENERAL = {
    r"^fleets\.[\w-]+": "sensors",
    r"^policies/\d+": "policies/NNN",
    r"^inputs/.*": "inputs/FILE",
    r"^runs/[^/]+": "runs/FOLDER",
    r"^(runs/FOLDER|unharmed|counterexample)/(?!outcome.json).*": r"\1/",
    r"^coalition\.parties\.[\w-]+": "coalition.parties.PARTY",
    r"^deciders\.[\w-]+": "deciders.DECIDER",
}


class Zero(sim.CustomMetric):
    def derive(self, values):
        return 0


def general(name):
    for pattern, replacement in GENERAL.items():
        name = re.sub(pattern, replacement, name)
    return name


def keys(value, listed, path=""):
    """The dotted keys of some JSON, as deep as the `listed` ones go."""
    if path and not any(name.startswith(f"{path}.") for name in listed):
        return {path}
    if isinstance(value, list):
        return {key for item in value for key in keys(item, listed, path)}
    return {key for name, item in value.items() for key in keys(item, listed, f"{path}.{general(name)}".lstrip("."))}


def assert_catalogued(kind, folders, besides=()):
    entries = {name: entry["has"] if isinstance(entry, dict) else {} for name, entry in catalogue()[kind].items()}
    listed = {name: set(" ".join(has).split()) for name, has in entries.items()}
    written = defaultdict(set)
    for folder in folders:
        for path in filter(Path.is_file, folder.rglob("*")):
            found = written[name := general(path.relative_to(folder).as_posix())]
            if listed.get(name) and path.suffix == ".json":
                found |= keys(json.loads(path.read_bytes()), listed[name])
            elif listed.get(name):
                found |= set((pd.read_csv if path.suffix == ".csv" else pd.read_parquet)(path)) - set(besides)
    assert set(written) == set(listed)
    assert {name: written[name] ^ listed[name] for name in listed if written[name] != listed[name]} == {}


def test_every_metric_of_a_shipped_scenario_is_in_the_reference():
    text = (ROOT / "tests/frozen.json").read_text(encoding="utf-8")
    frozen = re.findall(r'"([a-z]+\.[\w.-]+)":', text)
    assert len(frozen) > 100
    assert set(map(general, frozen)) - set(metrics()) == set()


@pytest.mark.slow
def test_a_runs_folder(tmp_path):
    starting = {"coalition.policy.start_from": ROOT / "scenarios/data/western-policy.json"}
    judged = {"require": [{"metric": "sensors.updates", "at_least": 1}], "record.trace": True, "metrics.zero": Zero}
    runs = [
        *((scenario, {}) for name, scenario in SPECIMENS.items() if name != "coalition"),
        (SPECIMENS["coalition"], starting),
        (SPECIMENS["labels"], {"data.score_on": "shared"}),
        (SPECIMENS["kernel learners"], {"sensors.learner.step": 30}),
        (small(), judged | {"sensors.learner": "central", "network.topology": nx.path_graph(6)}),
    ]
    for number, (scenario, overrides) in enumerate(runs):
        sim.run(scenario, overrides, out=tmp_path / str(number), report=number == 0)
    assert_catalogued("A run's folder", tmp_path.iterdir())


@pytest.mark.slow
def test_a_studys_folder(tmp_path):
    margin = {"key": "network.link.latency", "from": "1 ms", "to": "2 ms", "steps": 1}
    scenario = small(require=[{"metric": "sensors.updates", "at_least": 1}])
    sim.run_study(scenario, {"sweep": {"margin": margin, "cheapest": "network.bytes"}}, out=tmp_path)
    assert_catalogued("A study's folder", [tmp_path], besides=[*metrics(), margin["key"]])


@pytest.mark.slow
def test_a_searchs_folder(tmp_path):
    bounds = [
        ("sensors.updates", "at_least", 230),
        ("sensors.updates", "at_least", 1),
        ("sensors.test_mse", "at_most", 9),
    ]
    for number, (metric, side, bound) in enumerate(bounds):
        scenario = small(require=[{"metric": metric, side: bound}], threats=[{"kind": "crash"}])
        sim.find_break(scenario, runs=20, out=tmp_path / str(number), report=number == 0)
    assert_catalogued("A search's folder", tmp_path.iterdir())
