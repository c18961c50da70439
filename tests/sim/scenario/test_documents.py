import json
import shutil

import jsonschema
import pytest
from ruamel.yaml import YAML

from sim.network.links import Link
from sim.reference.scenario import page as reference
from sim.settings.document import shipped_scenarios
from tests.running import ACCEPTANCE, plan, record, shoal, small

REPLAY = ACCEPTANCE / "replay/scenario.yaml"


@pytest.fixture(scope="module")
def editor():
    schema = json.loads(shoal("schema").out)
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


@pytest.mark.parametrize(
    ("key", "written", "value"),
    [
        ("latency", "20 ms", 0.02),
        ("latency", "20MS", 0.02),
        ("latency", "1.5 hours", 5400),
        ("latency", "1e-5", 1e-5),
        ("bandwidth", "9.6 kbit/s", 9600),
        ("bandwidth", "2 kB/s", 16_000),
        ("bandwidth", "2 kBps", 16_000),
        ("bandwidth", "2 KB/s", 16_000),
        ("bandwidth", "2 Kbps", 2000),
        ("bandwidth", "2 MBIT/S", 2e6),
        ("speed", "36 km/h", 10),
        ("send_energy", "50 nJ/bit", 5e-8),
    ],
)
def test_units(key, written, value):
    assert getattr(Link.model_validate({key: written}), key) == pytest.approx(value, rel=1e-9)


def test_paths_are_relative_to_the_file_that_names_them(tmp_path, monkeypatch):
    shutil.copytree(REPLAY.parent, tmp_path / "base")
    (tmp_path / "mine").mkdir()
    shutil.copy(REPLAY.parent / "test.csv", tmp_path / "mine/other.csv")
    (tmp_path / "mine/s.yaml").write_text("extends: ../base/scenario.yaml\ndata: {test: other.csv}\n")
    monkeypatch.chdir(tmp_path)
    scenario = plan("mine/s.yaml").scenario
    assert (scenario.data.source, scenario.data.test) == ([tmp_path / "base/train.csv"], tmp_path / "mine/other.csv")
    assert plan("mine/s.yaml", {"data.test": "base/test.csv"}).scenario.data.test == tmp_path / "base/test.csv"
    assert scenario.name == "s"


def test_an_override_replaces_and_leaves_an_alias_alone(tmp_path):
    text = "faults:\n  - &cut {kind: blackout, at: 5}\n  - *cut\n  - {<<: *cut, at: 7, name: last}\n"
    (tmp_path / "s.yaml").write_text(f"extends: {REPLAY}\n{text}")
    scenario = plan(
        tmp_path / "s.yaml", {"faults.0.at": 1, "faults.last.until": 9, "network.link": {"loss": 0.5}}
    ).scenario
    assert [(fault.at, fault.until) for fault in scenario.faults] == [(1, None), (5, None), (7, 9)]
    assert scenario.network.link.latency == 0


def test_changing_a_kind_keeps_the_settings_that_both_have():
    learner = plan(REPLAY, {"sensors.learner.kind": "local"}).scenario.sensors.learner
    assert (learner.kind, learner.step, learner.parsimony) == ("local", 0.05, 2)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    folder = shutil.copytree(REPLAY.parent, tmp_path / "copy")
    (folder / "scenario.yaml").write_bytes(
        REPLAY.read_text().replace("\n", "\r\n").encode("utf-8-sig") + b"faults:\r\n"
    )
    assert record(folder / "scenario.yaml").summary == record(REPLAY).summary


def test_quoted_numbers_and_capitals_read_the_same():
    clean = {"seed": 2, "sensors.problem.tolerance": 0.25, "sensors.clocks": "out_of_step", "network.link.loss": 0.1}
    clean |= {"network.link.preset": "satellite", "sensors.learner.kind": "local"}
    typed = {key: str(value).upper() for key, value in clean.items()}
    assert plan(REPLAY, typed).scenario.written() == plan(REPLAY, clean).scenario.written()


def test_the_written_scenario_has_the_chosen_defaults_and_gives_the_same_run(tmp_path):
    first = record(small())
    (tmp_path / "s.yaml").write_bytes(first.files["scenario.yaml"])
    assert YAML().load(tmp_path / "s.yaml")["sensors"]["learner"]["step"] > 0
    again = record(tmp_path / "s.yaml")
    assert (again.summary, again.files) == (first.summary, first.files)


@pytest.mark.parametrize(
    "path", [*shipped_scenarios().values(), *ACCEPTANCE.rglob("*.yaml")], ids=lambda path: path.stem
)
def test_the_schema_accepts_real_scenarios(editor, path):
    editor.validate(YAML().load(path))


@pytest.mark.parametrize(
    "wrong", [{"durations": 1}, {"sensors": {"learner": {"kind": "local", "steps": 1}}}, {"data": {"order": "any"}}]
)
def test_the_schema_catches_mistakes(editor, wrong):
    with pytest.raises(jsonschema.ValidationError):
        editor.validate(wrong)


def test_the_reference_explains_every_key():
    page = reference()
    assert [line for line in page.splitlines() if line.startswith("| `") and line.endswith("|  |")] == []


def test_a_preset_outranks_what_was_written_before_it_and_not_after():
    extended = plan({"extends": REPLAY, "network": {"link": {"preset": "satellite", "jitter": 1}}}).scenario
    assert (extended.network.link.latency, extended.network.link.jitter) == (0.279, 1)
    acoustic = plan(REPLAY, {"network.link.preset": "acoustic"}).scenario.written()
    radio = plan(acoustic, {"network.link.preset": "low_power_radio", "network.link.latency": 2}).scenario.network.link
    assert (radio.bandwidth, radio.latency) == (250e3, 2)
    wiring = plan(acoustic, {"network.links": [{"around": "s0", "preset": "satellite"}]}).timetable.wiring
    assert {tuple(link) for link in wiring.records[wiring.source == 0][["ticks_per_byte", "far"]]} == {(0, False)}


def test_a_kind_written_as_a_word_survives_added_settings(tmp_path):
    (tmp_path / "base.yaml").write_text(f"extends: {REPLAY}\nsensors: {{learner: local, problem: {{kernel: matern}}}}")
    child = {"extends": tmp_path / "base.yaml", "sensors": {"learner": {"step": 0.07}}}
    sensors = plan(child, {"sensors.problem.kernel.bandwidth": 2}).scenario.sensors
    assert (sensors.learner.kind, sensors.learner.step, sensors.problem.kernel.kind) == ("local", 0.07, "matern")


def test_names_that_look_like_numbers_are_never_respelt(tmp_path):
    (tmp_path / "at.csv").write_text("node,x,y\n1_2,0,0\n12,1,0\n007,2,0\n1.1,3,0\n1.10,4,0\n")
    base = "duration: 5\ndata: {synthetic: {}}\nsensors: {}\nnetwork: {positions: at.csv}\n"
    (tmp_path / "s.yaml").write_text(base + "faults: [{kind: crash, nodes: [1_2, 007, '1.10']}]")
    timetable = plan(tmp_path / "s.yaml").timetable
    assert [node for node in range(5) if timetable.lives.outages(node)] == [0, 2, 4]
    assert "Put it in quotes" in shoal("check", tmp_path / "s.yaml", "--set", "faults.0.nodes=1.10").err
