"""What a result came from: a fingerprint of its inputs, and the versions that made it."""

import hashlib
import json
import platform
import sys
from functools import cache
from pathlib import Path

from models.own_code import sources
from sim.running.plugin_code import PluginCode, plugin_classes
from sim.running.scenario import Scenario
from sim.settings.version import VERSION

_LIBRARIES = (
    "numpy",
    "scipy",
    "numba",
    "simpy",
    "networkx",
    "pandas",
    "sklearn",
    "clingo",
    "pysat",
    "cvxpy",
    "onnxruntime",
)


def fingerprint(scenario: Scenario, plugins: str | None = None) -> str:
    """A digest of the settings, the content of every file that they name, Shoal's own code, and the plug-ins'.

    `plugins` stands in for the digest of their code.
    """
    if plugins is None:
        plugins = PluginCode(plugin_classes(scenario)).digest
    written = json.dumps(scenario.written(path=file_digest), sort_keys=True)
    return hashlib.sha256((code_digest() + written + plugins).encode()).hexdigest()


def file_digest(path: Path) -> str:
    """A digest of a file's content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def code_digest() -> str:
    """A digest of the version, and of all the code that a result depends on."""
    return hashlib.sha256(b"".join([VERSION.encode(), *sources().values()])).hexdigest()


def versions() -> dict[str, str]:
    """Shoal's version, Python's, and those of the numerical libraries in use."""
    loaded = {name: str(getattr(sys.modules[name], "__version__", "")) for name in _LIBRARIES if name in sys.modules}
    return {"shoal": VERSION, "python": platform.python_version(), **loaded}
