"""The manual's examples work, and its links lead somewhere."""

import doctest
import re
import shlex
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest
from ruamel.yaml import YAML

from models.kernel import estimators, expansion
from sim.settings import limits
from tests.running import record, shoal

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page):
    """Each fenced block's language, file name and text."""
    return re.findall(r'^```(\w+)(?: title="(.+)")?\n((?s:.*?))^```', page.read_text(encoding="utf-8"), re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text(encoding="utf-8")] == []


@pytest.mark.parametrize("name", ["NODES", "LINKS", "ROUNDS", "RUNS", "TIMETABLE_ENTRIES", "QUEUE_PLACES", "REQUESTS"])
def test_the_stated_limits_are_the_real_ones(name):
    assert f"{getattr(limits, name):,}" in (ROOT / "docs/scenarios.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("module", [expansion, estimators])
def test_examples_in_docstrings(module):
    failed, tried = doctest.testmod(module)
    assert (failed, tried > 0) == (0, True)


@pytest.mark.parametrize("name", ["network.md", "scenarios.md"])
def test_example_scenarios_run(name, monkeypatch):
    monkeypatch.chdir(ROOT / "scenarios")
    scenario, *others = [YAML().load(text) for language, _, text in blocks(ROOT / "docs" / name) if language == "yaml"]
    assert record(scenario).summary["network.lost"] > 0
    assert all(record(other).summary["sensors.updates"] > 0 for other in others)


@pytest.mark.slow
def test_the_tutorial_from_top_to_bottom(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    python_on_results = [block for block in blocks(ROOT / "docs/results.md") if block[0] == "python"]
    for language, file, text in [*blocks(ROOT / "docs/tutorial.md"), *python_on_results]:
        if file:
            Path(file).write_text(text, encoding="utf-8")
        elif language == "python":
            exec(text, {})
        else:
            for line in text.splitlines():
                result = shoal(*shlex.split(line.removeprefix("python -m sim "), comments=True))
                assert (result.status, "Error" in result.err) == (line.endswith("exits with 1"), False), result.err
    clean, lossy = (
        YAML().load(Path("results", name, "summary.json"))["sensors"] for name in ("gulf-temperature", "lossy")
    )
    assert lossy["test_mse"] < clean["test_mse"]
    assert lossy["violation_max"] > 0 > clean["violation_max"]


@pytest.mark.slow
def test_the_page_of_algorithms_from_top_to_bottom(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shorter = "duration: 40 s\nsweep:\n  replications: 2\n  vary: {network.link.loss: [0, 30%]}\n"
    for _, file, text in blocks(ROOT / "docs/algorithms.md"):
        if file:
            Path(file).write_text(text.replace("sweep:\n", shorter), encoding="utf-8")
        else:
            exec(text, {})
    accuracy = pd.read_csv("momentum/runs.csv").groupby("variant")["sensors.site_accuracy"].mean()
    assert accuracy["momentum"] > accuracy["dsgd"] > 0.3
    assert record("liars.yaml", {"duration": 100}).summary["sensors.honest.site_accuracy"] > 0.3
    for model in ["Line", "Net"] if find_spec("torch") else ["Line"]:
        own = {"sweep": None, "duration": 40, "data.stations": 8, "sensors.learner.model": f"nets.py:{model}"}
        made = record("algorithms-under-loss", own)
        assert made.summary["sensors.site_accuracy"] > 2 * made.baselines["sensors.site_accuracy"]
