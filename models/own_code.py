"""The simulator's own source, from which the names of caches and the fingerprints of results are made."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path


@cache
def sources() -> Mapping[str, bytes]:
    """Each module of `models` and `sim` by its dotted name, in a fixed order, with plain line ends."""
    root, found = Path(__file__).parents[1], {}
    for top in ("models", "sim"):
        for folder, inner, files in os.walk(root / top):
            inner[:] = sorted(set(inner) - {"__pycache__"})
            package = ".".join(Path(folder).relative_to(root).parts)
            for file in sorted(name for name in files if name.endswith(".py")):
                found[f"{package}.{file[:-3]}"] = Path(folder, file).read_bytes().replace(b"\r\n", b"\n")
    return found
