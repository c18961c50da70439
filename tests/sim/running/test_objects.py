"""DataFrames, graphs and classes in a scenario."""

import itertools
import shutil

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import sim
from analysis import ResultError, Run
from analysis.report import page_of
from sim.settings import objects
from tests.running import ACCEPTANCE, plan, record, small

ROWS = pd.DataFrame({"site": list("abc") * 10, "u": np.linspace(0, 1, 30) ** 1.1, "y": np.sin(np.arange(30))})


class Resting(sim.Learner):
    step: float = 0.1
    margin: float = 0.0

    def create(self, sensor):
        raise AssertionError("only planned")


def scenario(rows=ROWS, **sections):
    return small(
        **{"duration": 5, "data": {"source": rows, "station": "site", "inputs": "u", "target": "y"}} | sections
    )


def links(planned):
    wiring = planned.timetable.wiring
    return {(wiring.names[a], wiring.names[b]) for a, b in zip(wiring.source, wiring.target, strict=True)}


def forget_objects():
    """As when the kernel has ended."""
    shutil.rmtree(objects._folder().name)


def test_dataframes_give_the_run_of_their_files():
    frames = {
        f"data.{key}": pd.read_csv(ACCEPTANCE / f"replay/{name}.csv")
        for key, name in (("source", "train"), ("test", "test"))
    }
    file, short = ACCEPTANCE / "replay/scenario.yaml", {"duration": 10}
    np.testing.assert_equal(record(file, frames | short).summary, record(file, short).summary)


@pytest.mark.parametrize(
    "spelt",
    [
        lambda rows: rows.set_index("site"),
        lambda rows: rows.set_index(["site", "u"], drop=False),
        lambda rows: rows.astype({"site": "category", "u": object, "y": "Float64"}),
        lambda rows: rows.assign(odd=[1, "a", {2}] * 10, bins=pd.cut(rows["u"], 3), z=1j, lists=[[1]] * 30),
        lambda rows: rows.assign(month=pd.period_range("2020", periods=30, freq="M"), wait=pd.Timedelta(1, "s")),
        lambda rows: rows.set_axis(pd.MultiIndex.from_arrays([rows.columns, [""] * 3]), axis=1),
    ],
)
def test_however_a_dataframe_holds_its_columns(spelt):
    stations = plan(scenario(spelt(ROWS))).parts[0].fleet.stations
    assert stations.sites.names == list("abc")
    assert stations.train.inputs[:, 0].tolist() == ROWS.sort_values("site", kind="stable")["u"].tolist()


def test_numbered_columns_and_an_index_of_dates():
    rows = pd.DataFrame(np.arange(8.0).reshape(4, 2), index=pd.date_range("2024-03-01", periods=4, freq="s"))
    data = {"source": rows, "inputs": 0, "target": 1, "stations": 1, "order": "time", "time": "time"}
    assert plan(small(data=data)).parts[0].fleet.stations.times.tolist() == [0, 1, 2, 3]


def test_messages_name_a_dataframe_without_its_folder():
    with pytest.raises(sim.InputError, match=r"data.inputs: DataFrame-\w+.parquet has no column 'u'"):
        plan(scenario(ROWS.rename(columns={"u": "w"})))
    assert plan(scenario(ROWS.assign(u=ROWS["u"].mask(ROWS.index == 4)))).warnings[0].startswith("DataFrame-")
    with pytest.raises(sim.InputError, match="two columns called 'u'"):
        plan(scenario(ROWS[["site", "u", "u", "y"]]))
    with pytest.raises(sim.InputError, match=r"goes in data\.source"):
        plan(small(data=ROWS))
    with pytest.raises(sim.InputError, match="has no rows"):
        plan(scenario(ROWS[:0]))


def test_positions_edges_and_traces_may_be_dataframes():
    network = {
        "positions": pd.DataFrame({"x": [0, 300, 0], "y": [0, 400, 900]}, index=pd.Index(list("abc"), name="node")),
        "topology": pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"], "loss": [0, 0.5]}),
        "trace": {"file": pd.DataFrame({"time": [0], "source": ["a"], "target": ["b"], "delivery": [0]})},
    }
    made = record(scenario(network=network, duration=40))
    assert (len(made.tables["links"]), made.tables["links"]["length"][0]) == (4, 500)
    assert (
        made.tables["links"]["delivered"][0]
        == 0
        < made.tables["links"]["delivered"][3]
        < made.tables["links"]["sent"][3]
    )


def test_a_graph_is_a_topology_by_its_names_or_in_order():
    star = nx.Graph([("b", "a"), ("b", "c"), ("c", "relay")])
    nx.set_node_attributes(star, {name: {"label": name * 2, "colour": (1, 2)} for name in star})
    assert links(plan(scenario(network={"topology": star}))) == set(star.to_directed().edges)
    grid = nx.grid_2d_graph(2, 3)
    nx.set_node_attributes(grid, {node: 500 * np.array(node) for node in grid}, "pos")
    planned = plan(small(network={"topology": grid}))
    assert links(planned) == {(str(a), str(b)) for a, b in grid.to_directed().edges}
    assert planned.timetable.wiring.lengths().tolist() == [500] * 14
    with pytest.raises(sim.InputError, match="both spelt '1'"):
        plan(small(network={"topology": nx.Graph([(1, "1")])}))


def test_a_graph_has_its_directions_and_its_edges_values():
    ring = nx.cycle_graph(6, nx.DiGraph)
    nx.set_edge_attributes(ring, {edge: np.float32(0.25) if edge[0] else 1 for edge in ring.edges}, "wait (s)")
    network = {"topology": {"kind": "file", "file": ring, "latency": "wait"}}
    packets = record(small(network=network, sensors={"learner": "gossip"}, record={"trace": True})).tables["packets"]
    delivered = packets.query("fate == 'delivered'").eval("took = ended - sent").groupby(["source", "target"])["took"]
    assert delivered.mean().to_dict() == pytest.approx(
        {(str(a), str(b)): 0.25 if a else 1 for a, b in ring.edges}, abs=0.02
    )


@pytest.mark.parametrize("learner", [Resting, Resting(margin=0.01), {"kind": Resting}])
def test_a_class_or_an_object_takes_further_settings(learner):
    fleet = plan(small(sensors={"learner": learner}), {"sensors.learner.step": 0.03}).parts[0].fleet
    given = {"margin": 0.01} if isinstance(learner, Resting) else {}
    assert fleet.settings.learner == Resting(step=0.03, **given)
    assert (
        plan(small(sensors={"learner": learner}), {"sensors.learner.kind": "gossip"})
        .parts[0]
        .describe()
        .count("gossip")
    )


def test_the_wrong_class_is_named():
    with pytest.raises(sim.InputError, match=r"'Model' is not a learner: it must be a subclass of sim.Learner"):
        plan(small(sensors={"learner": sim.Model}))


def test_a_result_keeps_its_objects_and_runs_again_in_place(tmp_path):
    first = sim.run(scenario(network={"topology": nx.path_graph("abc")}), out=tmp_path / "run", report=False).summary
    forget_objects()
    for _ in range(2):
        assert sim.run(tmp_path / "run/scenario.yaml", out=tmp_path / "run", report=False).summary == first
    assert len(list(tmp_path.glob("run/inputs/*"))) == 2


@pytest.mark.slow
def test_a_study_keeps_one_copy_and_notices_a_change(tmp_path):
    def study(rows):
        sweep = {"vary": {"network.topology": [nx.path_graph("abc"), nx.complete_graph("abc")]}}
        return sim.run_study(scenario(rows, sweep=sweep), out=tmp_path / "study", report=False).runs

    def stamps():
        return {path: path.stat().st_mtime_ns for path in tmp_path.glob("study/runs/*/summary.json")}

    first, stored = study(ROWS), stamps()
    forget_objects()
    assert (study(ROWS.copy()).equals(first), stamps(), first["network.sent"].tolist()) == (True, stored, [40, 60])
    changed = study(ROWS.assign(y=ROWS["y"].mask(ROWS.index == 0, 5)))
    assert (changed["sensors.test_mse"] != first["sensors.test_mse"]).all()
    forget_objects()
    for folder in ("study", "study.1"):
        assert len([path for path in (tmp_path / folder).rglob("*") if objects.is_object(path)]) == 3
        run = tmp_path / folder / "runs" / first["folder"][0]
        assert sim.run(run / "scenario.yaml").summary == Run.load(run).summary


@pytest.mark.slow
def test_a_counterexample_keeps_its_objects(tmp_path):
    asked = {"require": [{"metric": "network.lost", "at_most": 0}], "threats": [{"kind": "blackout"}]}
    assert sim.find_break(scenario(**asked), runs=12, out=tmp_path, report=False)
    forget_objects()
    assert not sim.test(tmp_path / "counterexample.yaml")
    assert sim.test(tmp_path / "unharmed/scenario.yaml")


@pytest.mark.slow
def test_the_figures_of_a_run_and_a_study_hold_their_numbers(tmp_path):
    run = sim.run(scenario())
    assert list(run.figure().data[0].y) == run.series["sensors.site_mse"].tolist()
    assert list(run.figure("network.sent").data[0].y) == run.series["network.sent"].tolist()
    with pytest.raises(ResultError, match="no series of 'sent'"):
        run.figure("sent")
    sweep = {"vary": {"network.link.send_energy": [1e-3, 2e-3]}, "replications": 2}
    study = sim.run_study(scenario(sweep=sweep), out=tmp_path, report=False)
    lines = [trace for trace in study.figure().data if trace.showlegend]
    assert [line.y[-1] for line in lines] == pytest.approx(study.means("sensors.site_mse")["mean"])
    energies = [list(trace.y) for trace in study.figure("network.energy").data]
    assert pytest.approx(study.means("network.energy")["mean"].tolist()) in energies


@pytest.mark.parametrize("values", [range(1, 3), {1: "a", 2: "b"}.keys()])
def test_a_study_takes_its_values_as_python_gives_them(tmp_path, values):
    study = sim.run_study(scenario(sweep={"vary": {"duration": values}}), out=tmp_path / "study", report=False)
    assert study.runs["sensors.updates"].tolist() == [3, 6]


@pytest.mark.parametrize("faults", [range(10**12), itertools.count()])
def test_too_many_values_are_refused(faults):
    with pytest.raises(sim.InputError, match="past the limit of 5,000,000 values"):
        sim.run(scenario(faults=faults))


def test_a_generator_serves_one_run_and_the_next_is_warned(caplog):
    once = scenario(faults=({"kind": kind} for kind in ["blackout"]))
    assert sim.run(once).values["network.delivered"] == 0
    assert "gave no values" not in caplog.text
    again = sim.run(once)
    assert again.values["network.delivered"] > 0
    assert again.about["warnings"][0].startswith("A generator in the scenario gave no values")
    assert caplog.text.count("gave no values") == 1


@pytest.mark.parametrize("search", [False, True])
def test_a_study_and_a_search_keep_the_warning_of_a_used_up_iterator(search, tmp_path, caplog):
    used = scenario(faults=iter([]), require=[{"metric": "network.sent", "at_least": 0}])
    if search:
        sim.find_break(used | {"threats": [{"kind": "blackout"}]}, runs=3, out=tmp_path, report=False)
    else:
        sim.run_study(used | {"sweep": {"replications": 2}}, out=tmp_path, report=False)
    assert any("gave no values" in warning for warning in page_of([tmp_path]).opening.shown_warnings)
    assert caplog.text.count("gave no values") == 1


def test_a_value_that_no_scenario_can_hold_is_named(tmp_path):
    with pytest.raises(sim.InputError, match="duration: This should be a valid number, not Timedelta"):
        sim.run_study(scenario(sweep={"vary": {"duration": [pd.Timedelta("2s")]}}), out=tmp_path / "study")
