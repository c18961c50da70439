"""A record as the files of a result folder."""

import io
import json
import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from sim.recording.record import FORMAT, Record

# Every folder that Shoal writes has this file, with the `fingerprint` of what the results came from.
PROVENANCE = "provenance.json"


def encode(record: Record, provenance: Mapping[str, Any]) -> dict[str, bytes]:
    """The files of a result folder, by relative path."""
    series = pd.DataFrame(
        {
            "time": np.concatenate([times for times, _ in record.series.values()]),
            "metric": np.repeat(list(record.series), [len(times) for times, _ in record.series.values()]),
            "value": np.concatenate([np.asarray(values, dtype=float) for _, values in record.series.values()]),
        }
    )
    files = {PROVENANCE: to_json({"format": FORMAT, **provenance})} | record.files
    for name, table in (record.tables | {"series": series}).items():
        table.to_parquet(buffer := io.BytesIO(), index=False)
        files[f"{name}.parquet"] = buffer.getvalue()
    metrics = {name: asdict(metric) for name, metric in record.metrics.items()}
    files["about.json"] = to_json({"format": FORMAT, **record.about, "metrics": metrics})
    files["summary.json"] = to_json({"format": FORMAT, **_nested(record.summary)})
    return files


def to_json(data: object) -> bytes:
    """Standard JSON, in which a number that is not known is null."""
    return json.dumps(_plain(data), indent=2, allow_nan=False).encode() + b"\n"


def _nested(flat: Mapping[str, float]) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for name, value in flat.items():
        *path, leaf = name.split(".")
        branch = tree
        for part in path:
            branch = branch.setdefault(part, {})
        branch[leaf] = value
    return tree


def _plain(data: object) -> object:
    if isinstance(data, Mapping):
        return {key: _plain(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_plain(value) for value in data]
    data = data.item() if isinstance(data, np.generic) else data
    return None if isinstance(data, float) and not math.isfinite(data) else data
