"""Looking up a model's values at inputs that recur changes no bit of a result."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.kernel.bank import new_bank
from models.kernel.kernels import Kernel
from models.kernel.recurring import new_recurring
from sim.learners import kernel_models
from tests.running import record

KERNELS = ["gaussian", "laplacian", "matern", {"kind": "polynomial", "degree": 3}]


def run_with(scenario, readers):
    """The result and the lookup's state, with room for as many inputs as suit so many readers. With 0, for one."""
    made = []

    def sized(bank, real):
        made.append(new_recurring(bank, readers))
        return made[-1]

    with mock.patch.object(kernel_models, "new_recurring", sized):
        result = record(scenario)
    return (result.files["sensors.models.json"], repr(result.summary)), made[-1]


def table(folder, seed, levels, inputs, classifies):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(levels, inputs)).round(3)
    points[0] = 0
    lines = [",".join(["site", "y", *(f"x{axis}" for axis in range(inputs))])]
    for row in range(max(120, levels)):
        x = points[row % levels if row < 2 * levels else rng.integers(levels)]
        y = "abc"[rng.integers(3)] if classifies else np.sin(x.sum()) + rng.normal() / 4
        lines.append(",".join(map(str, [f"s{rng.integers(5) if row > 4 else row}", y, *x])))
    (folder / "rows.csv").write_text("\n".join(lines))
    columns = {"station": "site", "inputs": "x*", "label" if classifies else "target": "y"}
    return {"source": folder / "rows.csv", **columns}


def scenario_of(data, seed=0, kind="two_sided", kernel="gaussian", clocks="in_step"):
    learner = {"kind": kind, "step": 0.002, "parsimony": 0.01}
    return {
        "seed": seed,
        "duration": 40,
        "data": data,
        "network": {"topology": "complete", "link": {"latency": 0.1, "loss": 0.2}},
        "sensors": {"clocks": clocks, "problem": {"kernel": kernel, "tolerance": 0.001}, "learner": learner},
        "faults": [
            {"kind": "crash", "node": "s0", "at": 10.5, "until": 13.5, "state": "lost"},
            {"kind": "crash", "node": "s1", "at": 20.5, "until": 23.5, "state": "lost", "fetch_model": True},
        ],
    }


@settings(max_examples=12)
@given(
    seed=st.integers(0, 10**6),
    levels=st.integers(3, 30),
    inputs=st.integers(1, 3),
    classifies=st.booleans(),
    kind=st.sampled_from(["conservative", "two_sided"]),
    kernel=st.sampled_from(KERNELS),
    clocks=st.sampled_from(["in_step", "out_of_step"]),
)
def test_the_result_is_that_of_evaluating_afresh(tmp_path_factory, seed, levels, inputs, classifies, **choices):
    scenario = scenario_of(table(tmp_path_factory.mktemp("rows"), seed, levels, inputs, classifies), seed, **choices)
    (looked_up, used), (afresh, unused) = run_with(scenario, 8), run_with(scenario, 0)
    assert 1 < used.size[0] <= len(used.points)
    assert unused.size[0] > len(unused.points)
    assert looked_up == afresh


@pytest.mark.parametrize(("room", "levels"), [(17, 17), (17, 18), (17, 40), (256, 256), (256, 257)])
def test_one_input_too_many_ends_the_lookup_and_changes_nothing(tmp_path, room, levels):
    scenario = scenario_of(table(tmp_path, 1, levels, 2, False)) | {"duration": max(40, 3 * levels)}
    result, met = run_with(scenario, 2 if room == 17 else 1000)
    assert (len(met.points), met.size[0]) == (room, min(levels, room + 1))
    assert result == run_with(scenario, 0)[0]


@pytest.mark.parametrize("labels", [1, 3, 10, 100])
def test_the_values_that_are_summed_for_a_reader_do_not_grow_with_the_labels(labels):
    readers = 20
    met = new_recurring(new_bank(Kernel(), 1, 2, labels), readers)
    assert met.values.size <= 24 * readers + labels
