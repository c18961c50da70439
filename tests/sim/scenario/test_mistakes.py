"""Each mistake gets exit status 2, and a message that names the place, the key and the cure."""

import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sim import InputError
from tests.running import ACCEPTANCE, plan, shoal, small


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(ACCEPTANCE / "replay", tmp_path / "replay")


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ("latency", "latancy", ":14: network.link.latancy: There is no such key. Did you mean 'latency'?"),
        (
            "conservative",
            "conservativ",
            ":23: sensors.learner.kind: 'conservativ' is not a kind of learner. Did you mean 'conservative'?",
        ),
        (
            "proximity: squared",
            "proximity: square",
            ":20: sensors.problem.proximity: 'square' is not a choice here. Did you mean 'squared'?",
        ),
        ("[x1]", "[x2]", "train.csv has no column 'x2'. Did you mean 'x1'?"),
        ("train.csv", "trian.csv", "Did you mean 'train.csv'?"),
        ("20 ms", "20 km", ":14: network.link.latency: '20 km' is not a time. Write a number with one of: s, ms"),
        ("500 km", "500,5 km", "Write a decimal point"),
        (
            "loss: 0",
            "loss: 30",
            ":14: network.link.loss: 30 is not a share between 0 and 1. For 30 in a hundred, write 0.3 or 30%.",
        ),
        ("step: 0.05", "step: .nan", ":24: sensors.learner.step: This should be a finite number"),
        ("step: 0.05", "step: true", "sensors.learner.step: This should be a number, not true"),
        ("step: 0.05", "step: 0,05", "sensors.learner.step: '0,05' is not a number. Write a decimal point"),
        ("step: 0.05", "step: -1", "greater than 0"),
        ("seed: 1", "seed: 5 min", "seed: '5 min' is not a whole number. Write digits, and no unit"),
        ("seed: 1", "seed: 1\nseed: 2", ":4: the key 'seed' is repeated from"),
        ("300 s", "1e15 s", ":4: duration: 1e+15 s is past the limit"),
        ("period: 1 s", "period: 1 ns", "sensors.period: The run has 300,000,000,000 rounds, past the limit"),
        ("period: 1 s", "period: 0", "must be more than 0"),
        ("period: 1 s", "period: 1 s\n  deadline: 2 s", "sensors.deadline: A round must end before the next starts"),
        ("duration: 300 s\n", "", "duration: This key is missing."),
        ("  source", "\tsource", "Indent with spaces"),
        ("seed: 1", "faults: [{kind: crash, node: s9}]", ":3: faults.0: There is no node or group 's9'."),
        ("seed: 1", "faults: [{kind: crash}]", "Say whom this fault strikes"),
        ("seed: 1", "faults: [{kind: blackout, at: 9, until: 3}]", "faults.0.until: The fault ends at 3 s, before"),
        ("seed: 1", "faults: [{kind: churn, mean_up: 1 us, mean_down: 1 us}]", "past the limit"),
        ("seed: 1", "record: {every: 1 us}", "record.every: 300,000,000 measurements are past the limit"),
        ("seed: 1", "extends: scenario.yaml", "extend each other in a circle"),
        ("seed: 1", "extends: gulf-temperatur", "Did you mean 'gulf-temperature'?"),
        ("seed: 1", "format: 2", "Upgrade Shoal"),
        ("seed: 1", "seed: !!python/object/apply:os.getcwd []", "tag"),
        ("bandwidth: 0.5", "bandwidth: [1, 2]", "There are 2 bandwidths for 1 inputs"),
        ("proximity: squared", "loss: logistic", "choose squared or huber"),
        ("kind: conservative", "kind: mine:Learner", "There is no file"),
    ],
)
def test_a_mistake_in_a_file(folder, right, wrong, said):
    path = folder / "scenario.yaml"
    path.write_text(path.read_text().replace(right, wrong))
    result = shoal("check", path)
    assert result.status == 2
    assert said in result.err


@pytest.mark.parametrize(
    ("override", "said"),
    [
        ("network.link.los=0.1", "--set: network.link.los: There is no such key. Did you mean 'loss'?"),
        ("network.link.loss", "write KEY=VALUE"),
        ("network.link.loss.rate=0.1", "Set network.link.loss whole"),
        ("data.inputs.3=x", "has no item '3'"),
        ("seed={", "not valid YAML"),
    ],
)
def test_a_mistake_in_an_override(folder, override, said):
    result = shoal("check", folder / "scenario.yaml", "--set", override)
    assert (result.status, said in result.err) == (2, True), result.err


def test_a_mistake_is_laid_at_the_file_that_made_it(folder):
    (folder / "base.yaml").write_text("extends: scenario.yaml\n\nnetwork:\n  link: {jitter: soon}\n")
    (folder / "top.yaml").write_text("extends: base.yaml\nseed: 3\n")
    assert "base.yaml:4: network.link.jitter" in shoal("check", folder / "top.yaml").err


@pytest.mark.parametrize(
    "text",
    [
        "a: &a [1,1,1,1,1,1,1,1,1]\n"
        + "".join(f"{b}: &{b} [{f'*{a},' * 9}]\n" for a, b in zip("abcdefghi", "bcdefghij", strict=True)),
        "a: &a [*a]",
        "#" * 2_000_001,
    ],
    ids=["aliases", "recursion", "size"],
)
def test_yaml_that_expands_too_far_is_refused(tmp_path, text):
    (tmp_path / "s.yaml").write_text(text)
    result = shoal("check", tmp_path / "s.yaml")
    assert (result.status, "past the limit" in result.err) == (2, True)


@pytest.mark.parametrize(
    "overrides",
    [
        {"data.synthetic.nodes": 10**7},
        {"data.synthetic": {"nodes": 3000, "rows": 1, "test_rows": 1}, "network.topology": "complete"},
        {
            "data.synthetic": {"nodes": 3000, "rows": 1, "test_rows": 1},
            "network.topology": {"kind": "range", "radius": 1e9},
        },
        {"network.movement": "drift", "network.movement_step": "1 us"},
    ],
)
def test_a_network_past_the_limits_is_refused(overrides):
    with pytest.raises(InputError, match=r"limit|less than or equal to 200000"):
        plan(small(), overrides)


def dotted(data, above=""):
    items = data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else []
    for key, value in items:
        yield f"{above}{key}"
        yield from dotted(value, f"{above}{key}.")


FULL = small(
    sensors={"problem": {"kernel": {"bandwidth": 0.3}}},
    network={
        "link": {"loss": [0.1, {"kind": "bursty", "rate": 0.1, "mean_outage": 2}], "bandwidth": 9600},
        "links": [{"around": 0, "latency": 1}],
        "topology": {"kind": "range", "radius": 200},
        "movement": {"kind": "waypoints", "points": [[0, 0]], "speed": 1},
        "movement_step": 5,
    },
    faults=[
        {"kind": "churn", "mean_up": 9, "mean_down": 1},
        {"kind": "partition", "sides": [[0]]},
        {"kind": "stuck", "node": 1},
    ],
)
ODD = [None, True, -1, 0, 1e-300, 1e300, 10**30, "", "x", "1e999", [], [[]], [None], {}, {"kind": 3}, {"kind": ":"}]


@pytest.fixture(scope="module")
def written():
    return plan(FULL).scenario.written()


@settings(max_examples=200)
@given(data=st.data())
def test_any_odd_value_is_accepted_or_refused_in_words(written, data):
    key, value = data.draw(st.sampled_from(list(dotted(written)))), data.draw(st.sampled_from(ODD))
    try:
        assert plan(written, {key: value}).parts
    except InputError as error:
        assert "Traceback" not in str(error)
