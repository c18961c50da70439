"""The lower bounds in `pyproject.toml` are true: a sample of the tests passes on exactly those versions."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
TOOLS = ("hypothesis", "jsonschema", "pytest", "skl2onnx")

# Each with the libraries for which it is here.
SAMPLE = (
    "tests/analysis/test_results.py",  # pandas, pyarrow, jinja2, plotly, simpy, numba
    "tests/models/fastlas/test_branching.py",  # python-sat, scipy
    "tests/models/kernel/test_optimum.py",  # cvxpy, clarabel, numpy
    "tests/sim/cli/test_learn.py",  # typer, clingo
    "tests/sim/files/test_formats.py",  # xarray, netCDF4, openpyxl
    "tests/sim/files/test_graphs.py",  # networkx
    "tests/sim/scenario/test_documents.py",  # pydantic, ruamel.yaml
    "tests/sim/scenario/test_yaml_size.py",  # pyyaml
    "tests/sim/running/test_folder.py",  # filelock
    "tests/models/test_compiler.py",  # numba
    "tests/sim/network/medium/test_batteries.py::test_a_full_battery_takes_no_more",  # numba
    "tests/sim/coalition/test_trained.py::test_a_pickle_of_another_version_is_warned_of",  # joblib
    "tests/test_extras.py",  # threadpoolctl
    "tests/test_frozen.py::test_counts_are_exact_and_the_rest_is_close[gulf-coalition]",  # scikit-learn
)
SLOW = (
    "tests/sim/studies/test_cluster.py::test_a_script_with_no_main_guard_can_run_a_study",  # dask
    "tests/sim/coalition/test_onnx.py",  # onnxruntime
)


def lowest():
    """A pin of each library that Shoal or an extra needs, and of the build's, at its lower bound."""
    project = PYPROJECT["project"]
    extras = [lines for name, lines in project["optional-dependencies"].items() if name not in ("dev", "torch")]
    pins = []
    for lines in (PYPROJECT["build-system"]["requires"], project["dependencies"], *extras):
        for requirement in map(Requirement, lines):
            if requirement.name == project["name"]:
                continue
            bounds = [part.version for part in requirement.specifier if part.operator == ">="]
            assert bounds, f"{requirement} has no lower bound"
            requirement.specifier &= f"=={bounds[0]}"
            pins.append(str(requirement))
    return pins


def call(*command, **environment):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PYTEST_", "PYTHON"))}
    result = subprocess.run(command, cwd=ROOT, env=inherited | environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.slow
@pytest.mark.skipif(
    PYPROJECT["project"]["requires-python"] != f">={sys.version_info.major}.{sys.version_info.minor}",
    reason="needs the oldest Python that Shoal supports, for which the lowest versions have wheels",
)
def test_a_sample_passes_on_the_lowest_versions(tmp_path):
    python = tmp_path / "venv/bin/python"
    call(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    tools = [line for line in (ROOT / "requirements/dev.txt").read_text().splitlines() if line.split("==")[0] in TOOLS]
    install = (sys.executable, "-m", "uv", "pip", "install", "--quiet", "--python", python)
    call(*install, "--only-binary", ":all:", *lowest(), *tools)
    call(*install, "--no-build-isolation", "--no-deps", ROOT)
    for tier, tests in (("not slow", SAMPLE), ("slow", SLOW)):
        options = ("--quiet", "--tb=short", "--basetemp", tmp_path / "runs", "-m", tier)
        # Two versions of Numba that share a cache throw out each other's machine code.
        call(python, "-m", "pytest", *options, *tests, NUMBA_CACHE_DIR=str(tmp_path / "cache"))
