import math
import re
from base64 import b64decode
from functools import cache
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest

from analysis import Run, words
from analysis.closing import findings
from analysis.network.map import map_chart
from analysis.network.placement import laid_out
from analysis.page import Chart, Table, render
from analysis.page.blocks import every_block
from analysis.run_page import run_page
from sim.recording.record import Metric
from tests.analysis.runs import SCENARIOS, files_of, hostile


@cache
def run_of(name):
    return Run(files_of(SCENARIOS[name]))


def blocks(page, kind=Chart):
    found = [block for section in page.sections for block in every_block(section.blocks)]
    return {block.title: block for block in found if isinstance(block, kind)}


def add(made, name, metric, values):
    times = made.series["sensors.updates"][0]
    made.series[name], made.summary[name] = (times, np.linspace(*values, len(times))), values[-1]
    made.metrics[name] = metric


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("plain", "on held-out rows"),
        ("faults", "random loss"),
        ("alone", "No constraint was measured"),
        ("total_loss", "100% were lost"),
        ("everyone_left", "there is no final score"),
        ("nobody_came", "No packet was sent"),
        ("several_inputs", "Predictions at every station"),
        ("one_measurement", "too few measurements"),
        ("radio", "Its schedule has 6 slots"),
        ("traffic_alone", "Nothing drew on the batteries"),
    ],
)
@pytest.mark.slow
def test_every_kind_of_run_gets_a_page_that_says_what_happened(name, said):
    body = render(run_page(run_of(name))).partition("<body>")[2].partition("</main>")[0]
    text = re.sub(r"(?s)<script.*?</script>|<[^>]+>", " ", body)
    assert said in text
    assert not re.search(r"\b(nan|NaN|inf|None(?! was))\b", text)


@pytest.mark.parametrize(
    ("whole", "recent", "verdict"),
    [
        (-1, 0, "constraints hold:"),
        (1, 1, "are broken"),
        (-1, 1e-9, "but not lately"),
        (1, -1, "hold now, but not on average"),
        (1, math.nan, "were broken"),
    ],
)
def test_the_verdict_on_the_constraints_follows_both_violations(whole, recent, verdict):
    values = {"sensors.violation_max": whole, "sensors.violation_recent": recent}
    assert verdict in findings(Run(files_of(SCENARIOS["plain"], lambda made: made.summary.update(values))))[1]


def test_fit_is_called_fit_and_a_score_worse_than_guessing_is_flagged(tmp_path):
    page = run_page(Run(files_of(hostile(tmp_path), lambda made: made.summary.update({"sensors.site_mse": 50}))))
    assert "fit, not held-out error" in page.findings[0]
    assert "no better than" in page.findings[0]
    assert [headline.label for headline in page.opening.headlines[:2]] == ["Mean squared error", "Worst site's error"]
    assert page.opening.headlines[0].tone == "bad"
    assert "no position" in page.opening.warnings[0]


def test_plots_hold_the_recorded_series_and_shade_each_fault():
    run = run_of("faults")
    charts = blocks(run_page(run))
    assert charts["Mean squared error"].figure.data[0].y.tolist() == run.series["sensors.site_mse"].tolist()
    assert charts["Traffic"].figure.data[0].y[-1] == run.values["network.bytes"] / 1e6
    assert charts["Traffic"].figure.layout.yaxis.title.text == "Traffic (MB)"
    timed = [chart.figure.layout for chart in charts.values() if chart.shows]
    assert len(timed) >= 8
    for layout in timed:
        assert [(box.x0, box.x1) for box in layout.shapes if box.type == "rect"] == [(100, 150), (300, 320)]


def test_packets_and_energy_add_up():
    run = run_of("faults")
    page = run_page(run)
    assert blocks(page, Table)["Packets by fate"].frame["Packets"].sum() == run.values["network.sent"]
    areas = {
        layer.name: np.diff(layer.x) @ layer.y[1:] for layer in blocks(page)["Packets delivered and lost"].figure.data
    }
    assert areas["Blackout"] == pytest.approx(run.values["network.lost_by_cause.blackout"])
    assert sum(areas.values()) == pytest.approx(run.values["network.sent"] - run.values["network.in_flight"])
    energy = sum(bars.y.sum() for bars in blocks(page)["Energy by node"].figure.data)
    assert energy == pytest.approx(run.values["network.energy"])
    assert "Energy by node" not in blocks(run_page(run_of("plain")))


def test_the_map_plays_outages_movement_and_errors():
    run = run_of("faults")
    playback, stored = map_chart(run).playback, run.table("node_frames").groupby("time")
    for frame, (time, nodes) in zip(playback["frames"], stored, strict=True):
        assert frame["down"] == ([0, 1, 2] if 300 <= time < 320 else [])
        ends = zip(playback["source"], playback["target"], strict=True)
        cut = [n for n, pair in enumerate(ends) if 100 <= time < 150 or set(pair) & set(frame["down"])]
        assert frame["cut"] == cut
        assert playback["places"][frame["place"]]["x"] == pytest.approx(nodes["x"].tolist())
        assert np.array(frame["values"], float) == pytest.approx(nodes["test_mse"].to_numpy(), rel=5e-3, nan_ok=True)


def test_nodes_astride_the_180th_meridian_stay_together_and_one_with_no_position_is_drawn():
    def move(made):
        frames = made.tables["node_frames"].rename(columns={"x": "lat", "y": "lon"})
        made.tables["node_frames"] = frames.assign(
            lat=10.0, lon=np.array([179, -179, 178, -178, 180, np.nan])[frames["node"]]
        )

    place = map_chart(Run(files_of(SCENARIOS["plain"], move))).playback["places"][0]
    assert place["x"] == [179, 181, 178, 182, 180, 180]
    assert place["y"][5] > 10


@pytest.mark.parametrize("side", [6, 40])
def test_a_layout_puts_linked_nodes_near_each_other(side):
    pairs = np.array(nx.convert_node_labels_to_integers(nx.grid_2d_graph(side, side)).edges)
    places = laid_out(side**2 + 1, pairs)
    assert np.isfinite(places).all()
    assert np.linalg.norm(places[pairs[:, 0]] - places[pairs[:, 1]], axis=1).mean() < places[:-1].std(axis=0).max()


def test_a_confusion_matrix_agrees_with_the_accuracy(tmp_path):
    run = Run(files_of(hostile(tmp_path, label="label", test=0.3)))
    views = blocks(run_page(run))["Labels at one station"].figure.values()
    counts = [np.array(view.data[0].text, dtype=int) for view in views]
    assert np.mean([own.trace() / own.sum() for own in counts]) == pytest.approx(run.values["sensors.test_accuracy"])


def test_each_station_and_output_has_its_own_profile(tmp_path):
    run = Run(files_of(hostile(tmp_path, target=["<b>y", "z"])))
    views = blocks(run_page(run))["One station's profile"].figure
    points, curve = (
        SimpleNamespace(**{axis: np.frombuffer(b64decode(trace[axis]["bdata"]), trace[axis]["dtype"]) for axis in "xy"})
        for trace in views["=1+1: z"]["data"]
    )
    assert len(views) == 8
    assert points.x.tolist() == points.y.tolist() == pytest.approx(np.linspace(0, 1, 80)[1::4].tolist())
    assert curve.y.tolist() == run.table("sensors.profiles").query("node == 1 and output == 1")["prediction"].tolist()


def test_an_unknown_metric_gets_a_plot_and_the_gap_stands_beside_the_violation():
    def change(made):
        add(made, "mine.heat", Metric("Heat", "K"), (1, 2))
        add(made, "mine.mass", Metric("Mass", "kg"), (3, 3))
        add(made, "sensors.objective", Metric("Objective"), (1, 0.15))
        add(made, "sensors.optimum", Metric("Optimum"), (0.2, 0.2))
        add(made, "sensors.optimality_gap", Metric("Optimality gap"), (0.8, -0.05))

    page = run_page(Run(files_of(SCENARIOS["plain"], change)))
    assert list(blocks(page))[2:4] == ["Optimality gap (constraints broken)", "Violation, recent"]
    assert "Optimality gap" not in [headline.label for headline in page.opening.headlines]
    assert blocks(page)["Heat"].figure.layout.yaxis.title.text == "Heat (K)"
    assert "Mass: 3 kg" in render(page)
    assert "a gap of −0.05. Only models that break constraints" in page.findings[2]


def test_a_learner_with_no_order_and_a_run_with_no_sensors_get_pages():
    def no_order(made):
        add(made, "sensors.model_order_mean", made.metrics["sensors.model_order_mean"], (math.nan, math.nan))

    page = run_page(Run(files_of(SCENARIOS["plain"], no_order)))
    assert "Model order" not in [*blocks(page), *(headline.label for headline in page.opening.headlines)]
    assert words.UNKNOWN not in [headline.value for headline in page.opening.headlines]
    page = run_page(Run(files_of(SCENARIOS["plain"], lambda made: made.about.pop("sensors"))))
    assert [headline.label for headline in page.opening.headlines] == ["Packets lost"]
