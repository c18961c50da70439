"""No result depends on which extras are installed."""

import json
import os
import subprocess
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from threadpoolctl import threadpool_limits

import sim
from tests.running import small

ROOT = Path(__file__).parents[1]

# Its prediction is a checksum of long sums, which BLAS splits among its threads. Any one sum may round alike on one
# thread and on two, and how far it is off depends on the processor.
LONG_SUMS = """
import zlib

import numpy as np
from scipy.linalg.blas import ddot

import sim


class Rounding(sim.Model):
    def __init__(self):
        rows = np.random.default_rng(0).normal(size=(20, 50_000))
        sums = np.array([(terms @ terms, ddot(terms, terms)) for terms in rows])
        self.checksum = zlib.crc32(sums.tobytes()) / 2**32

    def predict(self, inputs):
        return [[self.checksum]] * len(inputs)

    def update(self, sample, replies):
        pass


class Summing(sim.Learner):
    def create(self, sensor):
        return Rounding()
"""

SUMMARIES = """
import functools, json, sys
import pytest

sys.modules |= dict.fromkeys(sys.argv[1:])
sys.modules["pytest"] = pytest

import sim
from tests.test_frozen import SHORTENED, summaries

sim.run_study = functools.partial(sim.run_study, workers=1)
print(json.dumps({"runs": {name: summaries(name) for name in SHORTENED}, "dask": bool(sys.modules["distributed"])}))
"""


def test_a_study_without_dask_does_not_depend_on_the_threads_of_its_process(tmp_path):
    (tmp_path / "summing.py").write_text(LONG_SUMS)
    scenario = small(duration=2, sensors={"learner": {"kind": f"{tmp_path}/summing.py:Summing"}})

    def error(threads):
        with threadpool_limits(threads):
            study = sim.run_study(
                scenario | {"sweep": {"replications": 1}}, out=tmp_path / str(threads), workers=0, report=False
            )
        return study.runs["sensors.test_mse"].item()

    assert error(1) == error(2) > 0


def beyond_the_base_install():
    """The top-level modules that `requirements/run.txt` does not give."""
    lines = (ROOT / "requirements/run.txt").read_text().splitlines()
    # SciPy fails if sys.modules has None for PyTorch. Without the libraries that it needs, it is of no use anyway.
    base = {"shoalsim", "torch", *(Requirement(line).name for line in lines)}
    return [name for name, homes in packages_distributions().items() if base.isdisjoint(map(canonicalize_name, homes))]


def summaries_without(modules):
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    command = [sys.executable, "-c", SUMMARIES, *modules]
    return json.loads(subprocess.run(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, check=True).stdout)


@pytest.mark.slow
def test_the_shipped_scenarios_give_the_same_digits_with_no_extras():
    pytest.importorskip("distributed")
    full, base = summaries_without([]), summaries_without(beyond_the_base_install())
    assert (full["dask"], base["dask"]) == (True, False)
    assert full["runs"] == base["runs"]
