"""This checkout beside the first release, with the same libraries and in alternating runs.

Name some of `paper`, `short`, `first_run`, `check` and `scale` to run only those. It needs the git history.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from common import RELEASE, ROOT, Cost, process_cost, released_code, timeout_seconds
from simulator import FIELD, PACKETS, PAPER, median

SHORT = """
import sys, time, sim
def run(seed):
    return sim.run({"seed": seed, "duration": 40, "data": {"synthetic": {"nodes": 6}}, "sensors": {}}).values
run(0)
start = time.process_time()
for number in range(1, 51):
    run(number * int(sys.argv[1]))
print((time.process_time() - start) / 50)
"""
IMPORTS = "import gc, os; gc.disable(); import numba, pandas, pyarrow.parquet, pydantic.main, simpy, typer; os._exit(0)"
DENSE = """
duration: 100 s
data: {synthetic: {nodes: 20000}}
network: {topology: {kind: nearest, neighbours: 60}}
sensors: {}
"""


def shoal(code: Path, *arguments: object, **variables: str) -> Cost:
    """The cost of a command, with the packages in the folder `code`."""
    return process_cost("-m", "sim", *arguments, PYTHONPATH=str(code), **variables)


def compare(what: str, seconds: Callable[[Path], float], release: Path, repeats: int) -> None:
    """Print both times, and the ratios of neighbouring runs."""
    before, now = zip(*[(seconds(release), seconds(ROOT)) for _ in range(repeats)], strict=True)
    ratios = [old / new for old, new in zip(before, now, strict=True)]
    times = f"{statistics.median(now):.3g} CPU s against {statistics.median(before):.3g}"
    print(f"{what}: {times}, {median(ratios)} times faster", flush=True)


def paper(release: Path) -> None:
    """The whole warm command."""
    for flags in (["--no-report"], []):
        compare(
            f"run paper.yaml {' '.join(flags)}", lambda code, f=flags: shoal(code, "run", PAPER, *f).cpu, release, 5
        )
    for code, name in ((release, RELEASE), (ROOT, "now")):
        rates = [PACKETS * timeout_seconds() / shoal(code, "run", PAPER, "--no-report").cpu for _ in range(5)]
        print(f"  packets for each empty timeout, {name}: {median(rates)}")
    rates = [PACKETS * timeout_seconds() / process_cost("-c", IMPORTS, OPENBLAS_NUM_THREADS="1").cpu for _ in range(5)]
    print(f"  the same if only importing the libraries cost anything: {median(rates)}")


def short(release: Path) -> None:
    """Six sensors for 40 rounds, through `sim.run(...).values`."""
    for what, varied in (("each on new data", "1"), ("on the same data", "0")):

        def seconds(code: Path, varied: str = varied) -> float:
            variables = os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": str(code)}
            return float(subprocess.check_output([sys.executable, "-c", SHORT, varied], cwd=code, env=variables))

        compare(f"Short runs, {what}", seconds, release, 3)


def first_run(release: Path) -> None:
    """The paper's scenario with an empty cache."""

    def seconds(code: Path) -> float:
        with tempfile.TemporaryDirectory() as cache:
            return shoal(code, "run", PAPER, NUMBA_CACHE_DIR=cache).cpu

    compare("The first run", seconds, release, 3)


def check(release: Path) -> None:
    """20,000 sensors with 60 neighbours each."""
    (path := release / "dense.yaml").write_text(DENSE)
    compare("check of 20,000 sensors", lambda code: shoal(code, "check", path).cpu, release, 3)


def scale(release: Path) -> None:
    """10,000 sensors against 100,000."""
    (path := release / "field.yaml").write_text(FIELD)
    for code, name in ((ROOT, "now"), (release, RELEASE)):
        few, many = (
            shoal(code, "run", path, "--no-report", "--set", f"data.synthetic.nodes={n}") for n in (10**4, 10**5)
        )
        cost = f"{many.cpu:.0f} CPU s, {many.cpu / few.cpu:.1f} times that of 10,000; {many.memory:,.0f} MB"
        print(f"100,000 sensors, {name}: {cost}", flush=True)


if __name__ == "__main__":
    with released_code() as release:
        for code in (release, ROOT):
            shoal(code, "run", PAPER, "--no-report", "--set", "duration=2")
        for part in (paper, short, first_run, check, scale):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part(release)
