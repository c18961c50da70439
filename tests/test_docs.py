"""The manual is short and current, its examples work, and its links lead somewhere."""

import doctest
import re
import shlex
import webbrowser
from pathlib import Path

import pandas as pd
import pytest

from analysis import Run
from models.kernel import estimators, expansion
from models.policy import policy
from sim.settings import document
from tests.manual import GENERATED, PAGES, ROOT, WRITTEN, blocks, check_benchmark, check_make, follow, shortened
from tests.running import summary_of

RUN_ELSEWHERE = {"notebooks.md": "tests/test_notebook.py runs its cells in a real kernel"}
MOST_WORDS = 22_000


def text_of(page):
    return page.read_text(encoding="utf-8")


def anchors(page):
    headings = re.findall(r"^#+ (.+)", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_guides_are_short():
    """As `wc -w` counts them. Before you cut, move each fact to where the generated reference takes it from."""
    assert sum(len(text_of(page).split()) for page in WRITTEN if page.name != "README.md") <= MOST_WORDS


@pytest.mark.parametrize("name", GENERATED)
def test_the_reference_is_up_to_date(name):
    assert GENERATED[name]() == text_of(ROOT / "docs" / name), "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in text_of(PAGES[0])] == []


def test_the_pages_that_the_code_names_exist():
    sources = [
        path for folder in ("sim", "analysis", "models", "benchmarks") for path in ROOT.glob(f"{folder}/**/*.py")
    ]
    named = {name for path in sources for name in re.findall(r"docs/[\w-]+\.md", text_of(path))}
    assert [name for name in named if not (ROOT / name).exists()] == [] != list(named)


@pytest.mark.parametrize("page", WRITTEN, ids=lambda page: page.stem)
def test_the_commands_and_paths_in_sentences_exist(page):
    commands = text_of(ROOT / "docs/command-reference.md")
    for span in re.findall(r"`([^`\n]+)`", re.sub(r"(?s)```.*?```", "", text_of(page))):
        if span.startswith("make "):
            check_make(span.split())
        elif span.startswith("python ") and span != "python -m sim":
            check_benchmark(shlex.split(re.sub(r"-m benchmarks\.(\w+)", r"benchmarks/\1.py", span)))
        elif span.startswith("shoal "):
            assert f"## `{span.removeprefix('shoal ')}`" in commands, "Put a whole command in a block, to have it run."
        elif re.match(r"(benchmarks|tests|scenarios|requirements|models|\.ci|\.\.)/", span):
            assert (ROOT / span).exists()
            assert (ROOT / span).resolve().is_relative_to(ROOT.resolve())


@pytest.mark.parametrize("module", [expansion, estimators, policy])
def test_examples_in_docstrings(module):
    failed, tried = doctest.testmod(module)
    assert (failed, tried > 0) == (0, True)


def the_tutorial_is_right():
    clean, lossy = (summary_of(Path("results", name))["sensors"] for name in ("wells", "field"))
    assert lossy["test_mse"] == pytest.approx(clean["test_mse"], rel=0.25)
    assert lossy["violation_max"] > 3 * clean["violation_max"] > 0
    assert Path("shoal.xml").is_file()


def the_algorithms_learn():
    accuracy = pd.read_csv("momentum/runs.csv").groupby("variant")["sensors.site_accuracy"].mean()
    assert accuracy["momentum"] > accuracy["dsgd"] > 0.3
    assert summary_of("liars")["sensors"]["honest"]["site_accuracy"] > 0.15
    for run in map(Run.load, filter(Path.exists, [Path("line"), Path("net")])):
        assert run.values["sensors.site_accuracy"] > 2 * run.about["baselines"]["sensors.site_accuracy"]


def the_learner_is_compared_fairly():
    mine, ours = summary_of("nudge"), summary_of("two-sided")
    assert mine["sensors"]["test_mse"] < 0.1
    assert (mine["network"]["sent"], mine["network"]["lost"]) == (ours["network"]["sent"], ours["network"]["lost"])


def the_parties_own_models_work():
    parties = summary_of("own")["coalition"]["parties"]
    assert parties["survey"]["accuracy"] > parties["south"]["accuracy"] > 0.5
    assert Run.load("own").about["warnings"] == []
    assert pd.read_csv("decided.csv").eval("decision == zone").mean() > 0.8


# What a page says of its examples' results, besides the output that it shows.
CLAIMS = {
    "tutorial.md": the_tutorial_is_right,
    "algorithms.md": the_algorithms_learn,
    "coalitions.md": the_parties_own_models_work,
    "extending.md": the_learner_is_compared_fairly,
}


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in WRITTEN if blocks(page) and page.name not in RUN_ELSEWHERE], ids=lambda page: page.stem
)
def test_a_page_from_top_to_bottom(page, tmp_path, tmp_path_factory, monkeypatch):
    shipped = shortened(tmp_path_factory.mktemp("shipped"))
    monkeypatch.setattr(document, "shipped_scenarios", lambda: shipped)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(webbrowser, "open", lambda address: True)
    follow(page)
    CLAIMS.get(page.name, lambda: None)()
