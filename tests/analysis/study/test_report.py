import csv
import math
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from analysis.page import Chart, Table, render
from analysis.page.blocks import every_block
from analysis.study.drawing import rounded
from analysis.study.report import study_page
from tests.analysis.study.made_up import METRICS, axis, farm, harvest, write_run, write_study
from tests.browser import NARROW, WIDE, open_report
from tests.running import shoal

HOSTILE = ["</script><b>", "=1+1"]


def blocks(page, kind):
    found = (block for section in page.sections for block in every_block(section.blocks))
    return {block.title: block for block in found if isinstance(block, kind)}


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    return study_page([farm(tmp_path_factory.mktemp("farm"), target=0.695)])


def test_findings_say_what_the_numbers_show(page):
    trend, constraints, target, variant, best, extent = page.findings
    assert "harvest quality goes from 90.0 ± 2.5% at rain = 0% to 40.0 ± 2.5% at 50%" in trend
    assert "clearly worse at 20% and 50%" in trend
    assert "hold at 0% and 20%, and are broken at 50%" in constraints
    assert "takes 10 s and 1 kB at 0%, and 20 s and 2 kB at 20%. 4 of 9 runs never reach it" in target
    assert "clearly worse than early throughout" in variant
    assert "with early, rain = 0%, where the constraints hold" in best
    assert "18 runs" in extent


def test_figures_of_unheard_of_metrics_hold_their_means_and_units(page):
    charts = blocks(page, Chart)
    quality = charts["Harvest quality"].figure
    assert (quality.layout.xaxis.title.text, quality.layout.yaxis.title.text) == ("rain (%)", "Harvest quality (%)")
    assert (list(quality.data[0].x), list(quality.data[0].y)) == ([0, 20, 50], pytest.approx([90, 70, 40]))
    assert list(quality.data[0].error_y.array) == pytest.approx([2.484] * 3, abs=1e-3)
    assert list(charts["Harvest quality against chatter"].figure.data[1].x) == [6, 6, 6]
    assert "Goats" in charts["Other metrics"].figure and "Goats" in charts["Other metrics over time"].figure


def test_a_score_that_improves_while_constraints_break_is_called_out(tmp_path):
    metrics = METRICS | {"farm.yield": replace(METRICS["farm.yield"], better="lower")}
    text = " ".join(study_page([farm(tmp_path, variants=["early"], metrics=metrics)]).findings)
    assert "do not read the harvest quality alone: at 50% it improves" in text
    assert "but that breaks the constraints. The best that keeps them is 70.0 ± 2.5%" in text


def test_noise_and_single_runs_are_never_called_clear(tmp_path):
    noisy = farm(tmp_path / "noisy", lambda variant, rain, n: harvest("early", 0, (n + (variant == "late")) % 3))
    single = farm(tmp_path / "single", replications=1)
    noisy, single = (" ".join(study_page([folder]).findings) for folder in (noisy, single))
    assert "nowhere clearly different" in noisy and "no intervals" in single
    assert "clearly" not in single and "clearly worse" not in noisy and "clearly better" not in noisy


def test_a_variant_that_sends_nothing_stays_in_the_figure_of_traffic(tmp_path):
    def result(variant, rain, replication):
        talk = {"early": 10, "late": 5000, "alone": 0}[variant]
        return harvest("early", rain * bool(talk), replication) | {"farm.talk": [0, 0, 0, talk]}

    page = study_page([farm(tmp_path, result, ["early", "late", "alone"], replications=1)])
    plot = blocks(page, Chart)["Harvest quality against chatter"].figure
    assert (plot.layout.xaxis.type, plot.data[2].name, plot.data[2].y) == ("log", "alone (no traffic)", (89, 89))
    assert "500 times the bytes of early" in page.findings[3] and "sends nothing" in page.findings[4]


def test_a_heat_map_puts_each_mean_in_its_cell(tmp_path):
    axes = [axis("rain", [0.2, 0]), axis("soil", ["clay", "sand", "loam"])]
    folder = write_study(
        tmp_path, ["a"], axes, 1, lambda v, rain, soil, n: harvest(v, rain + 0.3 * (soil == "sand"), 1)
    )
    heat = blocks(study_page([folder]), Chart)["Harvest quality: heat map"].figure
    assert (heat.layout.xaxis.ticktext, heat.layout.yaxis.ticktext) == (("0", "0.2"), ("clay", "sand", "loam"))
    assert [list(row) for row in heat.data[0].text] == [["90", "70"], ["60", "40"], ["90", "70"]]


@pytest.mark.parametrize(
    "result",
    [
        lambda variant, rain, n: "diverged" if variant == "early" else harvest(variant, rain, n),
        lambda variant, rain, n: harvest(variant, rain, n) if rain == 0.2 and variant == "late" else "failed",
        lambda variant, rain, n: "diverged" if rain else {"farm.goats": [1, 1, 1, 1]},
        lambda variant, rain, n: "diverged" if rain else {"farm.yield": [math.nan] * 4, "farm.talk": [0] * 4},
        lambda variant, rain, n: "failed",
    ],
)
def test_runs_with_no_result_are_counted_whatever_is_left(tmp_path, result):
    page = study_page([farm(tmp_path, result, replications=2)])
    lost = len(blocks(page, Table)["Runs with no result"].frame)
    assert f"Of 12 runs, {lost} " in page.opening.warnings[0]
    assert " nan" not in " ".join(page.findings) and "Runs with no result" in render(page)


@pytest.mark.parametrize(
    ("mean", "margin", "texts"),
    [
        (36.153, 0.056, ("36.15", "0.06")),
        (-0.0643, 0.0075, ("−0.064", "0.007")),
        (1234.4, 120, ("1,234", "120")),
        (0.9, 0.0248, ("0.900", "0.025")),
        (25.5, 1e-7, ("25.500", "1e-07")),
    ],
)
def test_a_mean_is_as_precise_as_its_margin(mean, margin, texts):
    assert rounded(mean, margin) == texts


def test_report_compares_folders_and_says_how_they_differ(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, rain in (("dry", 0), ("wet", 0.5)):
        write_run(tmp_path / name, harvest("early", rain, 1), scenario=f"seed: 1\nweather: {{rain: {rain}}}")
    assert shoal("report", "dry", "wet").status == 0
    assert "With wet, it is 40%, −50 points against dry" in (tmp_path / "comparison.html").read_text()
    differing = blocks(study_page(["dry", "wet"]), Table)["How the folders differ"].frame
    assert differing.to_numpy().tolist() == [["weather.rain", "0", "0.5"]]
    assert shoal("report", "dry", "nowhere").status == 2


@pytest.mark.slow
@pytest.mark.parametrize("width", [WIDE, NARROW])
def test_the_page_works_in_a_browser_and_names_stay_text(tmp_path, width):
    axes = [axis("rain", [0, 0.2, 0.5], "share"), axis("<i>soil", HOSTILE)]
    result = lambda v, rain, soil, n: harvest("late" if v == "=1+1" else v, rain + 0.1 * (soil == "=1+1"), n)  # noqa: E731
    assert shoal("report", write_study(tmp_path, HOSTILE, axes, 2, result, name=HOSTILE[0])).status == 0
    with open_report(tmp_path / "report.html", width) as report:
        assert report.page.locator("h1").text_content() == HOSTILE[0]
        assert report.page.locator("b, i").count() == 0
        chart = report.figure("Harvest quality by rain")
        assert chart.locator(".legendtext").all_text_contents() == [*HOSTILE, "hollow: constraints broken"]

        before = chart.locator(".js-line").first.get_attribute("d"), chart.locator(".ytick").all_text_contents()
        chart.locator("select").select_option(index=1)
        assert (
            chart.locator(".js-line").first.get_attribute("d"),
            chart.locator(".ytick").all_text_contents(),
        ) != before
        for menu in report.page.locator("select:visible").all():
            menu.select_option(index=menu.locator("option").count() - 1)
        assert HOSTILE[0] in ElementTree.fromstring(report.export("Harvest quality: heat map", "SVG")).itertext()

        report.figure("Every run").get_by_role("button", name="Harvest quality (%)").click()
        qualities = list(map(float, report.column("Every run", 5)))
        assert qualities == sorted(qualities) and len(qualities) == 24
        rows = list(csv.DictReader(report.export("Every run", "CSV").splitlines()))
        assert {row["Variant"] for row in rows} == {"</script><b>", "'=1+1"}
        assert r"\textless{}/script\textgreater{}" in report.export("Means", "LaTeX")
