"""Tables in which a few sites differ much from their neighbours."""

import numpy as np
import pandas as pd


def uneven_table(folder, seed, sites=16, odd=3, height=12.0, scale=1.0, shift=0.0):
    """A smooth profile at each site, raised or lowered by up to `height` at the `odd` ones. Returns `data`."""
    random = np.random.default_rng(seed)
    places, levels = random.random((sites, 2)) * 1000, random.normal(size=sites)
    levels[:odd] += height * random.uniform(0.5, 1, odd) * random.choice([-1, 1], odd)
    site, depth = np.repeat(np.arange(sites), 20), random.random(sites * 20)
    value = levels[site] + np.sin(3 * depth) + 0.1 * random.normal(size=len(site))
    table = {"station": site, "x": places[site, 0], "y": places[site, 1], "depth": depth}
    pd.DataFrame(table | {"value": value * scale + shift}).to_csv(path := folder / f"{seed}.csv", index=False)
    return {"source": str(path), "station": "station", "inputs": "depth", "target": "value"}
