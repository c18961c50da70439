"""Reports as people use them: on a phone, by keyboard, going back, and saved for a paper."""

import csv
import io
import re
import shutil
import subprocess
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

import sim
from analysis import Run, write_report
from analysis.coalition.policies import changes
from analysis.page import Table, write_page
from analysis.report import page_of
from sim.settings.document import to_yaml
from tests.analysis.runs import SCENARIOS, files_of, write
from tests.analysis.study.made_up import axis, harvest, write_study
from tests.browser import NARROW, OVERLAPS, open_report
from tests.coalitions import coalition, party
from tests.running import shoal, small
from tests.test_stored import STORED

pytestmark = pytest.mark.slow
MAP = "The network over time"
VARIANTS = ["early", "late", *(f"α {n} & a variant with a name that is long_{n}" for n in range(6))]
CHAIN = {"topology": {"kind": "edges", "links": [[n, n + 1] for n in range(23)]}}
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    def result(variant, rain, replication):
        return harvest(variant, rain + 0.02 * VARIANTS.index(variant), replication)

    folder = write_study(tmp_path_factory.mktemp("study"), VARIANTS, [axis("rain", [0, 0.5], "share")], 2, result)
    return write_page(page_of([folder]), folder / "report.html")


@pytest.fixture(scope="module")
def fleets(tmp_path_factory):
    """A long run with two fleets, many policies, and an outage of two requests."""
    parties = [{"name": name, "fleet": {"sensors": 3, "period": 60}} for name in ("west", "east")]
    faults = [
        {"kind": "crash", "node": "west-1", "at": 3000, "until": 3195.588, "state": "lost"},
        {"kind": "blackout", "at": 6010, "until": 6130},
    ]
    scenario = coalition(*faults, parties=[*parties, party("ship")], duration=14400, requests={"every": 60})
    folder = tmp_path_factory.mktemp("fleets")
    sim.run(scenario, out=folder)
    return folder


def test_a_study_fits_a_phone_and_works_by_keyboard(study):
    with open_report(study, NARROW, unfolded=False) as report:
        page, keys = report.page, report.page.keyboard
        assert page.locator(".js-plotly-plot").count() == 1
        page.get_by_role("button", name="Unfold all").press("Enter")
        report.settle()
        assert report.overlaps() == []

        controls = "a, summary, button, select, input, .plot, .scroll, pre, .legendtoggle"
        page.evaluate("addEventListener('focusin', (event) => (event.target.dataset.reached = ''))")
        page.locator("h1").click()
        for _ in range(page.locator(controls).count() + 5):
            keys.press("Tab")
        assert page.locator(f":is({controls}):not([data-reached])").count() == 0

        chart = report.figure("Convergence by rain")
        chart.locator("select").press("ArrowDown")
        report.settle()
        assert chart.locator(".plot").evaluate("plot => plot.data.at(-1).name") == "50%"
        assert chart.locator("select").input_value() == "late"
        plot = page.locator("header .plot")
        plot.locator(".legendtoggle").first.press("Enter")
        plot.locator(".legend .traces[style*='opacity: 0.5']").wait_for()
        assert plot.evaluate("plot => plot.data[0].visible") == "legendonly"
        widths = []
        for key in "+0":
            plot.press(key)
            report.settle()
            widths.append(plot.evaluate("plot => plot.layout.xaxis.range[1] - plot.layout.xaxis.range[0]"))
        assert widths[0] == pytest.approx(widths[1] / 2, rel=0.1)
        report.figure("Means").get_by_role("button", name="Harvest quality (%)", exact=True).press("Space")
        assert report.column("Means", 0)[0] == VARIANTS[-1]
        with page.expect_download():
            report.figure("Means").get_by_role("button", name="Save Means as CSV").press("Enter")
        page.locator("#cost > summary").press("Enter")
        assert not page.locator("#cost").evaluate("fold => fold.open")
        page.get_by_role("link", name="Cost").press("Enter")
        assert page.locator("#cost").evaluate("fold => fold.open")


def test_after_going_back_the_menu_and_the_figure_agree(study):
    with open_report(study, unfolded=False) as report:
        page, chart = report.page, report.figure("Convergence by rain")
        page.get_by_role("link", name="Convergence").click()
        chart.locator("select").select_option("late")
        page.get_by_role("link", name="Runs").click()
        page.go_back()
        for _ in range(2):  # from a link within the page, and then from another page
            report.settle()
            variant = chart.locator("select").input_value()
            drawn = chart.locator(".plot").evaluate("plot => plot._fullData.find((line) => line.name == '0%').y.at(-1)")
            assert drawn == pytest.approx({"early": 89.5, "late": 82.45}[variant])
            page.goto("about:blank")
            page.go_back()


def test_saved_tables_keep_variants_and_units_and_compile(study, fleets, tmp_path):
    saved = {}
    for path in (study, fleets / "report.html"):
        with open_report(path) as report:
            assert report.overlaps() == []
            for title in report.page.locator(".table h3").all_text_contents():
                saved[title] = report.export(title, "CSV"), report.export(title, "LaTeX")
    heads = {title: next(csv.reader(io.StringIO(text))) for title, (text, _) in saved.items()}
    assert all(len(set(head)) == len(head) for head in heads.values())
    assert {"Variant", "rain (%)", "± Harvest quality (%)", "± Overuse (kg)"} <= set(heads["Means"])
    assert {"From (s)", "Accuracy (share)"} <= set(heads["The fallback in each outage"])
    differences = pd.read_csv(io.StringIO(saved["Paired differences"][0]))
    assert differences.loc[0, ["Variant", "Less"]].tolist() == ["late", "early"]
    assert r"early & 0 & 2 & yes & 90 $\pm$ 6 &" in saved["Means"][1]

    units = pd.DataFrame({"Oxygen (µmol kg⁻¹)": [1.5], "Flux (10⁴ m⁻² s⁻¹)": [2], "Salinity (‰)": [35]})
    saved["Units"] = "", str(Table("Units", units).latex())

    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex and the package booktabs")
    body = "\n\\newpage\n".join(text for _, text in saved.values())
    document = f"\\documentclass{{article}}\\usepackage{{booktabs}}\\begin{{document}}\n{body}\\end{{document}}\n"
    (tmp_path / "paper.tex").write_text(document, "utf-8")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    assert "Missing character" not in (tmp_path / "paper.log").read_text(errors="replace")


def test_a_saved_figure_is_legible_at_a_columns_width_and_in_grey(study):
    with open_report(study, unfolded=False) as report:
        report.page.get_by_role("link", name="Convergence").click()
        report.settle()
        text = report.export("Convergence by variant", "SVG")
        drawing = ElementTree.fromstring(text)
        points = float(drawing.get("width").removesuffix("pt"))
        assert 80 < points / 72 * 25.4 < 90
        scale = points / float(drawing.get("viewBox").split()[2])
        assert min(scale * float(size) for size in re.findall(r"font-size: ([\d.]+)px", text)) >= 8
        assert drawing.find(f"{SVG}title").text == "Convergence by variant: rain = 0%"
        keys = [line for group in drawing.iter(f"{SVG}g") if group.get("class") == "legendlines" for line in group]
        dashes = [re.findall(r"stroke-dasharray: ([^;]+)", line.get("style")) for line in keys]
        assert len(dashes) > len(VARIANTS) and all(a != b for a, b in combinations(dashes, 2))
        report.figure("Convergence by variant").locator(".legendtoggle").first.press("Enter")
        report.page.locator(".legend .traces[style*='opacity: 0.5']").wait_for()
        assert ">early<" in text and ">early<" not in report.export("Convergence by variant", "SVG")
        report.figure("Convergence by variant").locator(".legendtoggle[aria-label=target]").press("Enter")
        report.page.locator(".legend .traces[style*='opacity: 0.5']", has_text="target").wait_for()
        assert report.page.locator(":focus").get_attribute("aria-label") == "target"
        assert ">target<" in text and ">target<" not in report.export("Convergence by variant", "SVG")
        paper = report.page.context.browser.new_page()
        paper.set_content(text)
        assert paper.evaluate(OVERLAPS) == []
        paper.add_style_tag(content="text { font-size: 30px !important }")
        assert {"overlaps", "cut"} <= set(" ".join(paper.evaluate(OVERLAPS)).split())  # so the check can fail


def test_a_coalitions_page_names_fleets_rightly_words_numbers_well_and_compares_any_policies(fleets):
    with open_report(fleets / "report.html", NARROW) as report:
        page = report.page
        assert report.overlaps() == []
        assert "east" not in " ".join(report.figure("Nodes").locator("th").all_text_contents())
        assert report.figure(MAP).locator(".cbtitle").text_content() == "Accuracy (%)"
        assert {"Sites' accuracy: west (share)", "Sites' accuracy: east (share)"} <= set(
            report.column("Time to recover", 3)
        )

        text = " ".join(page.locator("p, td, dd, figcaption, output").all_text_contents())
        assert not re.search(r"\b0\.\d+ (h|days)\b|([1-9]\d*\.\d{3,}|\.\d{4,}) (s|h)\b", text)
        assert "the policy answered 2 of 2 requests correctly" in text
        assert [report.column("The fallback in each outage", n) for n in (3, 5)] == [["2"], ["–"]]
        assert "outage" not in page.locator("header dl").text_content()
        assert "too few requests to judge the policy in the outage" in page.locator("header .note").text_content()

        rules, block = Run.load(fleets).table("coalition.rules"), report.figure("What changed between two policies")
        last = rules["version"].max()
        assert last > 3
        for pair in ((1, last), (last, 2), (2, 2)):
            for menu, version in zip(block.locator("select").all(), pair, strict=True):
                menu.select_option(f"Version {version}")
            both = pd.concat(rules[rules["version"] == v].assign(version=n) for n, v in enumerate(pair))
            shown = [line for line in block.locator("pre").text_content().split("\n") if "otherwise" not in line]
            assert "\n".join(shown) == ("\n".join(changes(both, 1)) or "No change.")
            assert bool(changes(both, 1)) == (pair != (2, 2))


def test_the_map_names_the_nodes_that_a_fault_cut_off(tmp_path):
    faults = [{"kind": "crash", "node": 20, "at": 10, "until": 20}]
    sim.run(small(data={"synthetic": {"nodes": 24}}, network=CHAIN, faults=faults), out=tmp_path)
    with open_report(tmp_path / "report.html", unfolded=False) as report:
        report.page.get_by_role("link", name="Network").click()
        report.settle()
        network = report.figure(MAP)
        assert network.locator("output").text_content().endswith("Cut off: 21, 22 and 23")
        assert network.locator(".textpoint").all_text_contents() == ["21", "22", "23"]
        network.locator("input").press("End")
        assert "Cut off" not in network.locator("output").text_content()
        network.get_by_role("button", name="Play").press("Enter")
        network.get_by_role("button", name="Pause").press("Enter")


def test_a_crowded_map_names_a_node_that_is_cut_off_before_its_neighbours(tmp_path):
    links = [[n, n + 1] for n in range(19)]
    faults = [{"kind": "link_down", "between": [0, 1], "at": 10, "until": 20}]
    rows = [
        {"site": n, "lat": 50 + 9 * (n == 19) + n / 100, "lon": 0, "a": a, "b": a} for n in range(20) for a in (0, 1)
    ]
    pd.DataFrame(rows).to_csv(tmp_path / "rows.csv", index=False)
    data = {"source": str(tmp_path / "rows.csv"), "station": "site", "inputs": ["a"], "target": "b"}
    sim.run(
        small(data=data, network={"topology": {"kind": "edges", "links": links}}, faults=faults), out=tmp_path / "r"
    )
    with open_report(tmp_path / "r/report.html", NARROW) as report:
        assert report.figure(MAP).locator("output").text_content().endswith("Cut off: 0")
        assert "0" in report.figure(MAP).locator(".textpoint text:visible").all_text_contents()


def test_an_address_unfolds_its_section_and_a_mangled_one_does_no_harm(study):
    with open_report(study, unfolded=False) as report:
        for ending, unfolded in (("#cost%", []), ("#cost", ["cost"])):
            report.page.goto("about:blank")
            report.page.goto(study.as_uri() + ending)
            report.settle()
            assert [fold.get_attribute("id") for fold in report.page.locator("details[open]").all()] == unfolded


def test_a_search_opens_with_its_counterexample_and_its_map_names_who_was_cut_off(tmp_path, monkeypatch):
    monkeypatch.setattr("sim.verdicts.breaking._REPLAYS", 1)
    scenario = small(
        duration=20,
        network={"topology": {"kind": "edges", "links": [[n, n + 1] for n in range(5)]}},
        sensors={"learner": {"kind": "central", "sink": "0"}},
        require=[{"metric": "sensors.updates", "at_least": 80}],
        threats=[{"kind": "link_down", "count": 1}],
    )
    (tmp_path / "s.yaml").write_text(to_yaml(scenario), "utf-8")
    result = shoal("break", tmp_path / "s.yaml", "--runs", 12, "--workers", 0, "--out", tmp_path / "out")
    assert result.status == 1 and len(result.out.splitlines()) <= 12
    with open_report(tmp_path / "out/report.html", unfolded=False) as report:
        report.check_opening(result.out)
        report.unfold()
        assert report.overlaps() == []
        assert re.search(r"off from the rest: \d", report.figure("Counterexample").locator("figcaption").text_content())
        traces = report.figure("Counterexample").locator(".plot").evaluate("plot => plot.data.slice(5)")
        shapes = [trace["marker"]["symbol"] for trace in traces]
        assert len(set(shapes)) == len(shapes) > 1  # so that they differ in grey


def test_no_page_or_export_holds_a_path_of_the_authors_machine(tmp_path):
    home = tmp_path / "Jo's secret folder"
    files = [home / name / "rows.csv" for name in ("a", "b")]
    for file in files:
        file.parent.mkdir(parents=True)
        pd.DataFrame({"x": range(60), "y": range(60)}).to_csv(file, index=False)
    (home / "mine.py").write_text(
        "import sim\n\nclass Mine(sim.Learner):\n    def create(self, sensor):\n"
        "        raise OSError(f'Cannot read {__file__}')\n"
    )
    base = small(duration=5, data={"source": str(files[0]), "stations": 2, "inputs": ["x"], "target": "y"})
    variants = {
        "one": {},
        "other": {"data.test": str(files[1])},
        "own": {"sensors.learner": {"kind": f"{home}/mine.py:Mine"}},
    }
    sweep = {"replications": 1, "variants": variants, "vary": {"data.source": list(map(str, files))}}
    sim.run_study(base | {"sweep": sweep}, out=home / "study")
    sim.run(base, out=home / "x" / "run")
    sim.run(base, {"data.source": str(files[1])}, out=tmp_path / "y" / "run", report=False)
    compared = write_page(page_of([home / "x" / "run", tmp_path / "y" / "run"]), tmp_path / "comparison.html")
    for path in (home / "study/report.html", home / "x/run/report.html", compared):
        text = path.read_text("utf-8")
        assert "rows.csv" in text
        assert [word for word in ("secret folder", tmp_path.name, tmp_path.parent.name) if word in text] == []
    with open_report(home / "study/report.html", unfolded=False) as report:
        report.page.get_by_role("link", name="Runs").click()
        report.settle()
        assert set(report.column("Means", 1)) == {"a/rows.csv", "b/rows.csv"}
        assert "secret" not in report.export("Runs with no result", "CSV") + report.export("Every run", "LaTeX")


def test_stored_folders_and_their_comparison_open(tmp_path):
    folders = [shutil.copytree(STORED / "format-1" / name, tmp_path / name) for name in ("run", "study")]
    new = write(tmp_path / "new", files_of(SCENARIOS["faults"]))
    for own in ([folders[0]], [folders[1]], [folders[0], new]):
        page = page_of(own)
        with open_report(write_page(page, tmp_path / "page.html"), unfolded=False) as report:
            report.check_opening("\n".join(page.opening.lines()))


@pytest.mark.parametrize("name", ["radio", "traffic_alone"])
def test_a_network_alone_has_an_opening_and_nothing_overlaps(name, tmp_path):
    path = write_report(write(tmp_path, files_of(SCENARIOS[name])))
    with open_report(path, unfolded=False) as report:
        report.check_opening("\n".join(page_of([Path(tmp_path)]).opening.lines()))
        report.unfold()
        assert report.overlaps() == []
