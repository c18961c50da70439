import csv
import io
from xml.etree import ElementTree

import pytest

from analysis import Run, write_report
from analysis.opening import Opening
from analysis.page import Page, write_page
from analysis.run_page import run_page
from tests.analysis.runs import HOSTILE, SCENARIOS, files_of, hostile, write
from tests.browser import NARROW, open_report
from tests.running import small

pytestmark = pytest.mark.slow
MAP = "The network over time"


def svg_texts(report, title):
    drawing = ElementTree.fromstring(report.export(title, "SVG"))
    return ["".join(text.itertext()) for text in drawing.iter("{http://www.w3.org/2000/svg}text")]


def test_controls_work_on_wide_and_narrow_screens(tmp_path):
    with open_report(write_report(write(tmp_path, files_of(SCENARIOS["faults"])))) as report:
        network = report.figure(MAP)
        network.locator("input").fill("9")
        assert "6 of 6 nodes running, 0 of" in network.locator("output").text_content()
        network.locator("input").fill("23")
        assert "3 of 6 nodes running" in network.locator("output").text_content()
        assert "Node down" in svg_texts(report, MAP)
        network.locator("input").fill("50")
        network.get_by_role("button", name="Play").click()
        network.locator("output", has_text="800 s").wait_for()
        network.get_by_role("button", name="Play").wait_for()

        profile = report.figure("One station's profile")
        first = profile.locator(".scatterlayer .js-line").get_attribute("d")
        profile.locator("select").select_option("3")
        assert profile.locator(".scatterlayer .js-line").get_attribute("d") != first

        title = "Packets by fate"
        for descending in (False, True):
            report.figure(title).locator("th", has_text="Packets").click()
            shown = [int(text.replace(",", "")) for text in report.column(title, 1)]
            assert shown == sorted(shown, reverse=descending)
            assert [int(row["Packets"]) for row in csv.DictReader(io.StringIO(report.export(title, "CSV")))] == shown

        report.page.set_viewport_size({"width": NARROW, "height": 800})
        for chart in report.page.locator("figure.chart").all():
            chart.locator('.main-svg[width^="3"]').first.wait_for()


def test_users_text_stays_text(tmp_path):
    with open_report(write_report(write(tmp_path / "run", files_of(hostile(tmp_path)))), NARROW) as report:
        page = report.page
        assert page.locator("h1").text_content() == HOSTILE[0]
        assert page.locator("b, i, u, img").count() == 0
        assert report.figure("One station's profile").locator("option").all_text_contents() == HOSTILE
        assert set(HOSTILE) <= set(svg_texts(report, MAP))
        assert set(HOSTILE) <= set(svg_texts(report, "Energy by node"))
        assert set(HOSTILE[:3]) <= set(svg_texts(report, "Traffic"))
        assert {"<i>x", "<b>y (<u>m)"} <= set(svg_texts(report, "Every station's profile"))
        for title in (MAP, "Every station's profile"):
            plot = report.figure(title).locator(".plot")
            plot.evaluate("plot => Plotly.Fx.hover(plot, [{curveNumber: 0, pointNumber: 0}])")
            assert HOSTILE[0] in plot.locator(".hovertext").text_content()
        assert report.column("Time to recover", 0)[::2] == HOSTILE
        assert "\n'=1+1," in report.export("Time to recover", "CSV")
        assert r"a\_b\% \&amp; \%\{x\} &" in report.export("Time to recover", "LaTeX")


def test_every_figure_of_odd_runs_is_drawn(tmp_path):
    names = ["alone", "everyone_left", "nobody_came", "several_inputs", "one_measurement", "radio", "traffic_alone"]
    scenarios = [*(SCENARIOS[name] for name in names), hostile(tmp_path, label="label")]
    sections = [section for scenario in scenarios for section in run_page(Run(files_of(scenario))).sections]
    with open_report(
        write_page(Page("Odd runs", Opening("They are odd."), sections=sections), tmp_path / "odd.html")
    ) as report:
        assert report.figure(MAP).count() == len(scenarios)
        assert set(HOSTILE) <= set(svg_texts(report, "Labels at every station"))


def test_the_report_of_ten_thousand_sensors_opens(tmp_path):
    path = write_report(write(tmp_path, files_of(small(duration=20, data={"synthetic": {"nodes": 10_000}}))))
    assert path.stat().st_size < 12e6
    with open_report(path) as report:
        assert report.figure(MAP).locator(".scatterlayer .point").count() == 10_000
