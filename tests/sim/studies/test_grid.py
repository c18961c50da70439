import pytest

from sim.running.scenario import open_document
from sim.settings.errors import InputError
from sim.studies.axes import describe_axis
from sim.studies.grid import Grid
from tests.running import ACCEPTANCE, shoal, small
from tests.sim.studies.studying import write_study

LOSS = "network.link.loss"


def grid(sweep, overrides=None, **sections):
    return Grid(open_document(small(sweep=sweep, **sections), overrides or {}))


def test_every_variant_runs_at_every_combination_with_one_seed():
    study = Grid(open_document(ACCEPTANCE / "bands/study.yaml", {}))
    scenarios = [study.scenario(cell) for cell in study]
    assert len(study) == 36
    assert [(s.sensors.learner.kind, s.network.link.loss[0].rate, s.replication, s.seed) for s in scenarios] == [
        (kind, loss, replication, 1)
        for kind in ("conservative", "two_sided")
        for loss in (0, 0.3, 0.6, 0.8, 0.95, 1)
        for replication in range(3)
    ]


def test_a_key_inside_a_varied_section_survives_whatever_their_order():
    study = grid({"vary": {f"{LOSS}.rate": [0.4], LOSS: [{"kind": "bursty", "rate": 0, "mean_outage": 3}]}})
    (loss,) = study.scenario(next(iter(study))).network.link.loss
    assert (loss.kind, loss.rate) == ("bursty", 0.4)


def test_set_reaches_the_dotted_keys_of_a_sweep():
    sweep = {"vary": {LOSS: [0, 1]}, "variants": {"a": {"sensors.learner.step": 0.1, "sensors.period": 2}}}
    study = grid(sweep, {f"sweep.vary.{LOSS}": [0.5], "sweep.variants.a.sensors.learner.step": 0.2})
    (scenario,) = map(study.scenario, study)
    assert (scenario.network.link.loss[0].rate, scenario.sensors.learner.step, scenario.sensors.period) == (0.5, 0.2, 2)


def test_null_stops_varying_a_key():
    assert len(grid({"vary": {LOSS: [0, 1]}, "labels": {LOSS: "Loss"}}, {f"sweep.vary.{LOSS}": None})) == 1


def test_settings_that_a_sweep_would_drop_are_pointed_out(caplog):
    grid({"vary": {LOSS: [0, 1]}}, {LOSS: 0.5})
    grid({"variants": {"a": {"sensors": {"period": 2}}}}, sensors={"clocks": "out_of_step"})
    grid({"vary": {LOSS: [0, 1]}}, {"network.link.jitter": 0.1})
    first, second = caplog.messages
    assert f"sweep.vary.{LOSS}=[...]" in first
    assert "drops clocks" in second


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"replication": 3}, "Did you mean 'replications'"),
        ({"replications": 0}, "sweep.replications"),
        ({"replications": 10**30}, "past the limit"),
        ({"vary": {f"sensors.k{n}": list(range(50)) for n in range(20)}}, "past the limit"),
        ({"vary": {LOSS: []}}, f"sweep.vary.{LOSS}"),
        ({"vary": {LOSS: [0, 0.5, 0.0]}}, "listed twice"),
        ({"vary": {"replication": [0, 1]}}, "Set `sweep.replications`"),
        ({"vary": {LOSS: [0, 1]}, "variants": {"a": {f"{LOSS}.kind": "bursty"}}}, "Set it in one place"),
        ({"vary": {LOSS: [0, 1]}, "labels": {"network.link.los": "Loss"}}, f"Did you mean '{LOSS}'"),
        ({"variants": ["a", "b"]}, "should hold keys"),
        ([1], "should hold keys"),
    ],
)
def test_a_wrong_sweep_is_refused_with_its_cure(sweep, message):
    with pytest.raises(InputError, match=message):
        grid(sweep)


def test_check_counts_the_runs(tmp_path):
    sweep = {"replications": 2, "variants": {"a": None, "b": {"duration": 5}}, "vary": {LOSS: [0, 0.5, 1]}}
    result = shoal("check", write_study(tmp_path, sweep))
    assert result.status == 0
    assert f"12 runs (2 variants × 3 values of {LOSS} × 2 replications)" in result.out


@pytest.mark.parametrize(("key", "values"), [(LOSS, [0, 30]), ("data.target", ["y", "z"])])
def test_check_names_the_line_and_the_run_of_a_mistake(tmp_path, key, values):
    path = write_study(tmp_path, {"vary": {key: values}})
    line = path.read_text().splitlines().index(f"    {key}:") + 1
    result = shoal("check", path)
    assert result.status == 2
    assert f"study.yaml:{line}: {key}" in result.err
    assert f"in the run: {key} = {values[1]}" in result.err


@pytest.mark.parametrize(
    ("key", "values", "unit", "positions"),
    [
        (LOSS, [0, "30%"], "share", [0, 0.3]),
        ("sensors.period", [0.5, 1], "s", [0.5, 1]),
        ("network.link.latency", ["20 ms", "1 s"], "s", [0.02, 1]),
        ("network.link.bandwidth", ["9.6 kbit/s", 100], "bit/s", [9600, 100]),
        ("sensors.learner.step", [0.1, 0.2], "", [0.1, 0.2]),
        ("sensors.learner.max_order", [None, 5], "", None),
        ("sensors.learner.kind", ["local", "penalty"], "", None),
    ],
)
def test_an_axis_knows_its_unit(key, values, unit, positions):
    axis = describe_axis(grid({"vary": {key: values}}), key)
    assert (axis["unit"], axis["positions"]) == (unit, positions)


def test_folder_names_are_safe_and_distinct_on_any_file_system():
    study = grid({"variants": dict.fromkeys(["a", "A", "../a", "a/", "é", "ü", "x" * 500]), "replications": 2})
    names = [study.folder_name(cell) for cell in study]
    assert len({name.casefold() for name in names}) == 14
    assert all(len(name) < 100 and "/" not in name and not name.startswith(".") for name in names)
