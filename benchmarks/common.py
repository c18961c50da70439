"""What the benchmarks share: CPU time of a function or a command, and the baseline of an empty SimPy timeout."""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Generator
from pathlib import Path
from typing import NamedTuple

import simpy

ROOT = Path(__file__).parents[1]


class Cost(NamedTuple):
    """Of a whole process: user and system CPU seconds, and peak memory in MB."""

    cpu: float
    memory: float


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


def command_cost(*arguments: object) -> Cost:
    """The cost of `python -m sim`."""
    return process_cost("-m", "sim", *arguments)


def process_cost(*arguments: object, **variables: str) -> Cost:
    """Run Python in an empty folder. Shoal's bytecode is cached first, as an installed package's is."""
    for package in ("sim", "models", "analysis"):
        compileall.compile_dir(ROOT / package, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, *map(str, arguments)]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(command, cwd=folder, env=os.environ | variables, **quiet)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
