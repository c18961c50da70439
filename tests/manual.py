"""Reads the manual's pages, and follows their examples as a user would."""

import doctest
import re
import shlex
import shutil
import subprocess
import tomllib
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from ruamel.yaml import YAML
from typer.main import get_command

from sim.cli.app import app
from sim.reference.pages import PAGES as GENERATED
from sim.settings.document import shipped_scenarios, to_yaml
from tests.running import shoal

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
WRITTEN = [page for page in PAGES if page.name not in GENERATED]

# What is changed in the shipped scenarios that examples name. tests/test_shipped.py runs each at its full length.
SHORTER = {
    "algorithms-under-loss": {
        "duration": 40,
        "data": {"stations": 16},
        "sweep": {"replications": 1, "vary": {"network.link.loss": [0.3]}},
    },
    "learning-on-a-radio": {"duration": 20, "sweep": {"replications": 1}},
    "gulf-threats": {"data": {"stations": 6}},
}


class Block(NamedTuple):
    language: str
    file: str
    text: str


def blocks(page):
    """Each fenced block of a page."""
    found = re.findall(r'^```(\w*)(?: title="(.+)")?\n((?s:.*?))^```', page.read_text(encoding="utf-8"), re.MULTILINE)
    return [Block(*block) for block in found]


def titled(name, file):
    """The text that a page says to save as this file."""
    (text,) = [block.text for block in blocks(ROOT / "docs" / name) if block.file == file]
    return text


def shortened(folder):
    """The shipped scenarios by name, with those of `SHORTER` written to this folder."""
    shipped = shipped_scenarios()
    for name, changes in SHORTER.items():
        (path := folder / f"{name}.yaml").write_text(to_yaml({"extends": str(shipped[name])} | changes))
        shipped[name] = path
    return shipped


def check_make(words):
    assert subprocess.run([*words, "--dry-run"], cwd=ROOT, capture_output=True).returncode == 0


def check_pip(words):
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert words[1] == "install"
    assert set(re.findall(r"\[(\w+)\]", words[2])) <= set(extras)


def check_benchmark(words):
    source = (ROOT / words[1]).read_text(encoding="utf-8")
    assert [word for word in words if word.startswith("--") and f'"{word}"' not in source] == []


def check_dask(words):
    from distributed.cli import dask_scheduler, dask_worker

    {"scheduler": dask_scheduler, "worker": dask_worker}[words[1]].main.make_context("dask", words[2:])


def check_shoal(words):
    get_command(app).commands[words[1]].make_context("shoal", words[2:])


# Commands that cannot run here, by pattern. The arguments of each are checked instead.
NOT_RUN = {
    "^make ": check_make,  # these build environments and run the tests themselves
    "^pip ": check_pip,  # it would change this environment; tests/test_installed.py installs into another
    "^python benchmarks/": check_benchmark,  # each measures for minutes
    "^dask ": check_dask,  # they serve for ever, on other machines; tests/sim/studies/test_cluster.py starts a cluster
    "tcp://HOST": check_shoal,  # likewise
    **({} if find_spec("torch") else {"nets.py:Net": check_shoal}),  # `make test-slow` installs PyTorch
}


def command(line, shown=None):
    """Run one line of shell, and compare what it prints with `shown`, in which `...` stands for anything."""
    words = shlex.split(line, comments=True)
    if check := next((check for pattern, check in NOT_RUN.items() if re.search(pattern, line)), None):
        return check(words)
    assert words[0] == "shoal", f"Run this command, or list it in NOT_RUN: {line}"
    words, output = (words[:-2], words[-1]) if words[-2] == ">" else (words, None)
    # Starting processes would take most of the time, and the answers are the same.
    added = ["--workers", "0"] if words[1] in ("run", "test", "break") else []
    result = shoal(*words[1:], *added)
    assert (result.status, "Error" in result.err) == (line.endswith("exits with 1"), False), result.out + result.err
    if shown:
        assert doctest.OutputChecker().check_output(shown, result.out, doctest.ELLIPSIS), result.out
    if output:
        Path(output).write_text(result.out, encoding="utf-8")


def follow(page):
    """Do all that a page shows, from top to bottom, in the working folder."""
    found, names = blocks(page), {"__name__": "__main__"}
    for data in (ROOT / "scenarios/data").iterdir():
        if any(data.name in block.text and "in scenarios/data" in block.text for block in found):
            shutil.copy(data, ".")
    for number, (language, file, text) in enumerate(found):
        if file:
            Path(file).write_text(text, encoding="utf-8")
        if file == ".gitlab-ci.yml":
            for line in YAML().load(text)["requirements"]["script"]:
                command(line)
        elif file == "pyproject.toml":  # tests/sim/sensors/test_plugins.py installs a package with it
            tomllib.loads(text)
        elif file and any(file in later.text for later in found[number + 1 :]):
            continue
        elif language == "yaml":
            (scenario := Path(file or f"example-{number}.yaml")).write_text(text, encoding="utf-8")
            command(f"shoal run {scenario} --no-report --out {scenario.stem}")
        elif language == "python" and not file:
            exec(text, names)
        elif language == "sh":
            for line in text.replace("\\\n", "").splitlines():
                command(line)
        elif language == "console":
            for session in f"\n{text}".split("\n$ ")[1:]:
                line, _, shown = session.partition("\n")
                command(line, shown and shown.rstrip("\n") + "\n")
        else:
            assert language == "text", f"Nothing on the page uses this block:\n{text}"  # a formula or a diagram
