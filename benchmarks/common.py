"""What the benchmarks share: CPU time of a function or a command, and the baseline of an empty SimPy timeout."""

import compileall
import io
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import simpy

ROOT = Path(__file__).parents[1]
RELEASE = "4a1f02f"


class Cost(NamedTuple):
    """Of a whole process: user and system CPU seconds, peak memory in MB, and what it wrote to standard error."""

    cpu: float
    memory: float
    errors: str


def cpu_seconds(work: Callable[[], object]) -> float:
    """The CPU time that `work` takes in this process."""
    start = time.process_time()
    work()
    return time.process_time() - start


def timeout_seconds(count: int = 1_000_000) -> float:
    """The CPU time of one SimPy timeout on which nothing happens."""
    env = simpy.Environment()

    def wait() -> Generator[simpy.Event, None, None]:
        for _ in range(count):
            yield env.timeout(1)

    env.process(wait())
    return cpu_seconds(env.run) / count


def command_cost(*arguments: object, status: int = 0) -> Cost:
    """The cost of `python -m sim`, which must exit with `status`."""
    return process_cost("-m", "sim", *arguments, status=status)


def process_cost(*arguments: object, status: int = 0, **variables: str) -> Cost:
    """Run Python in an empty folder. Shoal's bytecode is cached first, as an installed package's is."""
    for package in ("sim", "models", "analysis"):
        compileall.compile_dir(ROOT / package, quiet=1)
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as errors:
        command = [sys.executable, *map(str, arguments)]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": errors}
        process = subprocess.Popen(command, cwd=folder, env=os.environ | variables, **quiet)
        _, ended, usage = os.wait4(process.pid, 0)
        errors.seek(0)
        said = errors.read()
    if os.waitstatus_to_exitcode(ended) != status:
        raise SystemExit(f"{' '.join(command)} did not exit with {status}. {said}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), said)


@contextmanager
def released_code() -> Iterator[Path]:
    """A folder with the packages of the first release, from the git history."""
    archive = subprocess.check_output(["git", "archive", RELEASE, "sim", "models", "analysis", "scenarios"], cwd=ROOT)
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
        compileall.compile_dir(folder, quiet=1)
        yield Path(folder)
