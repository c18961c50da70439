"""Helpers for tests of parties with trained models."""

import numpy as np
import pandas as pd

from tests.coalitions import ZONES, coalition
from tests.running import plan

TABLE = pd.read_csv(ZONES)
TABLE = TABLE.assign(
    sea=np.where(TABLE["temperature"] > 20, "warm", "cold"),
    band=(TABLE["temperature"] // 8).astype(int),
    salty=TABLE["salinity"] > 36,
)
LABELS = sorted(set(TABLE["zone"]))
NUMBERS = ["salinity", "temperature"]


def trained(folder, model, table=TABLE, **settings):
    """A coalition whose only party, `south`, has this model."""
    table.to_csv(folder / "rows.csv", index=False)
    made = coalition(parties=[{"name": "south", "trained": model} | settings], duration=60, categorical=["band"])
    return made | {"data": {"source": folder / "rows.csv", "label": "zone"}}


def confidences(scenario):
    """What `south` makes of each request, by the row's number and the label."""
    part = plan(scenario).parts[0]
    (south,) = part.parties
    labels = [part.population.labels[label] for label in south.labels]
    return pd.DataFrame(south.trained.values, south.trained.rows, labels).sort_index(axis=1)
