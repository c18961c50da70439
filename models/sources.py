"""The simulator's own source, from which the names of caches and the fingerprints of results are made."""

import os
from functools import cache
from pathlib import Path


@cache
def sources() -> tuple[bytes, ...]:
    """The content of each module of `models` and `sim`, in a fixed order, with plain line ends."""
    contents = []
    for package in ("models", "sim"):
        for folder, inner, names in os.walk(Path(__file__).parents[1] / package):
            inner[:] = sorted(set(inner) - {"__pycache__"})
            contents += [Path(folder, name).read_bytes() for name in sorted(names) if name.endswith(".py")]
    return tuple(content.replace(b"\r\n", b"\n") for content in contents)
