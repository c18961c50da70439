"""Users' own metrics."""

import math
from pathlib import Path

import numpy as np
import pytest

import sim
from analysis.page import Chart
from analysis.report import page_of
from tests.manual import ROOT, blocks
from tests.running import plan, record, shoal, small

CRASH = [{"kind": "crash", "nodes": [2], "at": 10, "until": 25}]


class Error(sim.CustomMetric):
    """The running sensors' error, worked out again.

    Not for the report.
    """

    unit: str = "K²"
    better = "lower"
    scale: float = 1.0

    def measure(self, snapshot):
        test, errors = snapshot.test, []
        for sensor in np.flatnonzero(snapshot.running):
            own = test.owners == sensor
            errors.append(np.square(snapshot.predict(test.inputs[own], [sensor])[0] - test.targets[own]).mean())
        return self.scale * np.mean(errors)


class Meddler(sim.CustomMetric):
    _calls: list = []

    def measure(self, snapshot):
        self._calls.append(snapshot.time)
        snapshot.predict(snapshot.train.inputs, range(6))[:] = 9
        for sensor in range(6):
            for values in snapshot.state(sensor).values():
                values[...] = 9
        snapshot.running[:], snapshot.edges[:] = False, 0
        for values in (snapshot.train.inputs, snapshot.test.targets):
            with pytest.raises(ValueError, match="read-only"):
                values[:] = 9
        return len(self._calls)


class Ratio(sim.CustomMetric):
    of: str
    to: str = "network.sent"

    def derive(self, values):
        return values[self.of] / values[self.to]


class FinalRatio(Ratio):
    final = True


class FinalError(Error):
    final = True


class ErrorAByte(Error):
    def derive(self, values):
        return values["metrics.both"] * values["network.bytes"]


class Faulty(sim.CustomMetric):
    gives: str

    def measure(self, snapshot):
        return 0 if snapshot.time < 3 else eval(self.gives, {"snapshot": snapshot, "np": np})


@pytest.mark.parametrize("learner", ["two_sided", "gossip", "krls"])
def test_a_metric_can_work_out_one_of_ours(learner):
    data = {"synthetic": {"nodes": 6, "drift": 30}}
    metrics = {"error": Error(), "twice": Error(scale=2), "last": FinalError()}
    sensors = {"learner": learner, "problem": {"scale_inputs": True}}
    made = record(small(data=data, sensors=sensors, faults=CRASH, metrics=metrics))
    times, ours = made.series["sensors.test_mse"]
    assert made.series["metrics.error"] == (times, pytest.approx(ours))
    assert [made.summary["metrics.twice"], made.summary["metrics.last"]] == pytest.approx([2 * ours[-1], ours[-1]])
    assert made.metrics["metrics.error"].unit == "K²"
    assert made.metrics["metrics.error"].meaning == "The running sensors' error, worked out again."


@pytest.mark.parametrize("learner", ["two_sided", "gossip", "central"])
@pytest.mark.parametrize("medium", [{}, {"battery": "9 J"}])
def test_a_metric_cannot_change_the_run_and_starts_afresh_in_each(learner, medium):
    network = {"link": {"latency": "0.7 s", "loss": 0.2}} | medium
    scenario, meddler = small(sensors={"learner": learner}, network=network, faults=CRASH), Meddler()
    plain, measured = record(scenario), record(scenario | {"metrics": {"calls": meddler}})
    assert (measured.series.pop("metrics.calls")[1], meddler._calls) == (list(range(1, 42)), [])
    np.testing.assert_equal(measured.series, plain.series)
    assert measured.files["sensors.models.json"] == plain.files["sensors.models.json"]


def test_a_metric_is_derived_from_others_at_each_measurement():
    metrics = {
        "both": ErrorAByte(),
        "lost": Ratio(of="network.lost"),
        "again": Ratio(of="metrics.lost"),
        "energy": FinalRatio(of="network.energy"),
    }
    made = record(small(network={"link": {"loss": 0.3}}, metrics=metrics))
    error, size, lost, sent = (
        np.array(made.series[name][1]) for name in ("sensors.test_mse", "network.bytes", "network.lost", "network.sent")
    )
    assert made.series["metrics.both"][1] == pytest.approx(error * size)
    assert made.series["metrics.again"][1] == pytest.approx([math.nan, *(lost[1:] / sent[1:] ** 2)], nan_ok=True)
    assert made.summary["metrics.energy"] == made.summary["network.energy"] / sent[-1]


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        (Faulty(gives="{}[4]"), r"test_custom_metrics.py:\d+: KeyError: 4, in metrics.mine at 3 s\.$"),
        (Faulty(gives="np.ones(6)"), r"Faulty.measure\(\) must give one number.*shape \(6,\), in metrics.mine at 3 s"),
        (Faulty(gives="'1'"), "must give one number or None, and gave '1'"),
        (Faulty(gives="snapshot.predict([1, 2])"), r"rows of 1 inputs, and got the shape \(2,\), in metrics.mine"),
        (Ratio(of="network.byte"), "no metric 'network.byte'.*Did you mean 'network.bytes', in metrics.mine at 0 s"),
        (Ratio(of="network.energy"), "known only at the end. Set `final = True`"),
    ],
)
def test_a_metric_that_fails_is_named_with_its_line_and_time(metric, message):
    with pytest.raises(sim.RunError, match=message):
        record(small(metrics={"mine": metric}))


def test_mistakes_in_a_metric_are_found_before_the_run():
    class Unsure(Error):
        better = "less"

    traffic = {"duration": 5, "network": {"topology": {"kind": "edges", "links": [["a", "b"]]}}}
    traffic["traffic"] = {"to": "neighbours", "every": 1, "size": 8}
    assert record(traffic | {"metrics": {"share": Ratio(of="network.delivered")}}).summary["metrics.share"] == 1
    for scenario, message in [
        (traffic | {"metrics": {"error": Error()}}, "metrics.error: .*looks at `sensors`"),
        (small(metrics={"a.b": Error()}), "letters, digits and _"),
        (small(metrics={"a": Unsure()}), "Unsure.better is 'less'"),
        (small(metrics={"a": sim.CustomMetric()}), r"needs a method measure\(\) or derive\(\)"),
        (small(metrics={"a": "spread"}), "Name a class of yours"),
        (small(metrics={"a": lambda snapshot: 1}), "This should be a metric"),
        (small(metrics={"a": Error()}, require=[{"metric": "metrics.b", "at_most": 1}]), "Did you mean 'metrics.a'"),
    ]:
        with pytest.raises(sim.InputError, match=message):
            plan(scenario)


@pytest.mark.slow
def test_the_manuals_metrics_reach_verdicts_reports_and_studies(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _, file, text in blocks(ROOT / "docs/extending.md"):
        if file in ("mine.py", "spread.yaml"):
            Path(file).write_text(text, encoding="utf-8")
    said = shoal("run", "spread.yaml", "--out", "run", "--set", "data.stations=8")
    assert "Traffic for each update: " in said.out, said.err
    assert "Custom metrics" in Path("run/report.html").read_text(encoding="utf-8")
    few = {"data.stations": 8}
    assert (bool(sim.test("spread.yaml", few)), bool(sim.test("spread.yaml", few | {"require.0.at_most": 0}))) == (1, 0)
    sweep = {"vary": {"network.link.loss": [0, 1]}, "replications": 2}
    study = sim.run_study("spread.yaml", few | {"sweep": sweep}, out="study", report=False)
    cheaper = study.means("metrics.cost")["mean"]
    assert (cheaper[1], study.metrics["metrics.spread"].unit) == (pytest.approx(cheaper[0] / 2), "°C")
    charts = [block for section in page_of([Path("study")]).sections for block in section.blocks]
    assert any("traffic for each update" in block.title.lower() for block in charts if isinstance(block, Chart))
