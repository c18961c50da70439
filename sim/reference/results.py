"""Metrics, from what plans announce; and the files of result folders, from their catalogue."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from sim.recording.record import Metric
from sim.reference.markdown import codes, document, table
from sim.reference.specimens import SPECIMENS
from sim.running.plan import plan_document
from sim.running.scenario import open_document
from sim.sensors.metrics import OPTIMUM_METRICS


def page() -> str:
    """The whole page."""
    source = "the metrics' descriptions, and from a catalogue that a test holds equal to what is written"
    return document("Result reference", source, _blocks())


def catalogue() -> dict[str, dict[str, Any]]:
    """For each kind of folder, its files. Each has a sentence, or that as `holds` beside its columns or keys."""
    loaded: dict[str, dict[str, Any]] = YAML(typ="safe").load(Path(__file__).with_name("catalogue.yaml"))
    return loaded


def metrics() -> dict[str, Metric]:
    """All that are built in, but for those of a party's fleet, which are the sensors'."""
    found = dict(OPTIMUM_METRICS)
    for scenario in SPECIMENS.values():
        found = dict(plan_document(open_document(scenario, {})).metrics) | found
    return {name: found[name] for name in sorted(found) if not name.startswith("fleets.")}


def _blocks() -> Iterator[str]:
    yield "## Metrics"
    yield (
        "Those marked † exist only at the end. `unit` is that of the target. A party's fleet has the sensors' "
        "metrics, files and keys under `fleets.PARTY`, in place of `sensors`."
    )
    rows = [(f"`{name}`" + " †" * m.final, m.unit, f"{m.label}. {m.meaning}") for name, m in metrics().items()]
    yield table(["Metric", "Unit", "Meaning"], rows)
    for folder, files in catalogue().items():
        yield f"## {folder}"
        yield table(["File", "Holds"], [(f"`{name}`", text) for name, text in files.items() if isinstance(text, str)])
        for name, entry in files.items():
            if isinstance(entry, dict):
                yield f"### `{name}`"
                yield entry["holds"]
                header = ["Column" if name.endswith((".parquet", ".csv")) else "Key", "Meaning"]
                yield table(header, [(codes(keys.split()), text) for keys, text in entry["has"].items()])
