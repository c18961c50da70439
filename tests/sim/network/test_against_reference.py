"""The batched transport against one with an event for each packet."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sim.running.simulation import simulate
from tests.reference.sensors import KernelSensors, PushSensors
from tests.running import assert_traced, network_counts, plan, record, small
from tests.strategies import scenarios

STEPS = {"step": 0.2, "margin": 0.01, "dual_regularization": 0.5, "parsimony": 0.2}


def saved_models(result):
    return list(json.loads(result.files["sensors.models.json"])["sensors"].values())


def assert_kernel_learners_agree(scenario):
    planned = plan(scenario, {"record.trace": True})
    result, reference = simulate(planned), KernelSensors(planned)
    assert network_counts(result) == reference.net.run()
    assert_traced(result, reference.net.packets)
    grid, kernel = np.linspace(0, 1, 9)[:, None], reference.problem.kernel
    for i, model in enumerate(saved_models(result)):
        values = kernel(grid, model["points"]) @ model["weights"] if model.get("points") else 0 * grid
        np.testing.assert_allclose(values, reference.models[i].predict(grid), atol=1e-7)
    worst = max(map(np.mean, reference.excess.values()), default=np.nan)
    assert result.summary["sensors.violation_max"] == pytest.approx(worst, abs=1e-7, nan_ok=True)


def assert_push_agrees(scenario):
    planned = plan(scenario, {"record.trace": True})
    result, reference = simulate(planned), PushSensors(planned)
    assert network_counts(result) == reference.net.run()
    assert_traced(result, reference.net.packets)
    assert [model.get("value", [0])[0] for model in saved_models(result)] == list(reference.value.values())


def kernel_scenarios(failing):
    return st.one_of(*(scenarios({"kind": kind, **STEPS}, failing) for kind in ("conservative", "two_sided")))


def push_scenarios(failing):
    return scenarios({"kind": "tests.reference.learners:Pushing"}, failing, fetch=False)


@pytest.mark.parametrize("failing", [False, True])
@given(data=st.data())
def test_kernel_learners(failing, data):
    assert_kernel_learners_agree(data.draw(kernel_scenarios(failing)))


@pytest.mark.parametrize("failing", [False, True])
@given(data=st.data())
def test_a_push_protocol_with_routing(failing, data):
    assert_push_agrees(data.draw(push_scenarios(failing)))


@given(scenarios({"kind": "tests.reference.learners:Asking", **STEPS}, fetch=False, proximities=["squared"]))
def test_a_users_learner_that_asks(scenario):
    assert_kernel_learners_agree(scenario)


@pytest.mark.parametrize(("seed", "kind", "at"), [(0, "conservative", 9.75), (23885, "two_sided", 0)])
def test_rounding_between_a_fetched_model_and_its_original_does_not_steer_the_step(seed, kind, at):
    churn = {"kind": "churn", "mean_up": 3, "mean_down": 0.5, "fetch_model": True, "at": at}
    problem = {"kernel": {"bandwidth": 0.3}, "regularization": 0.01, "tolerance": 0.02}
    scenario = small(
        seed=seed,
        duration=12,
        data={"synthetic": {"nodes": 5, "correlation": 100, "rows": 30, "test_rows": 5}},
        network={"topology": {"kind": "range", "radius": 150}, "link": {"jitter": 0.05, "retries": 1} if seed else {}},
        sensors={"deadline": 0.25, "problem": problem, "learner": {"kind": kind, **STEPS}},
        faults=[{"kind": "crash", "node": 0, "at": 9.25 if seed else 0}, churn],
    )
    assert_kernel_learners_agree(scenario)


@pytest.mark.slow
@settings(max_examples=150)
@given(kernel_scenarios(True), push_scenarios(True))
def test_many_more_timelines(kernel, push):
    assert_kernel_learners_agree(kernel)
    assert_push_agrees(push)


@pytest.mark.parametrize("learner", [{"kind": "two_sided", **STEPS}, {"kind": "tests.reference.learners:Pushing"}])
@pytest.mark.slow
def test_everything_at_once_meets_every_cause_of_loss(learner, tmp_path):
    (tmp_path / "trace.csv").write_text("time,source,target,delivery\n0,0,1,0.5\n20,0,1,0\n30,0,1,1\n5,2,3,0.4\n")
    pushes = "step" not in learner
    losses = [
        0.1,
        {"kind": "bursty", "rate": 0.2, "mean_outage": 2},
        {"kind": "distance", "half": 280},
        {"kind": "bit_error", "rate": 0.0005},
    ]
    scenario = small(
        duration=80,
        network={
            "topology": {"kind": "range", "radius": 260},
            "link": {"jitter": 0.4, "speed": 1500, "loss": losses, "bandwidth": 2000, "queue": 1, "retries": 1},
            "links": [{"from": 0, "to": 2, "one_way": True}, {"around": 3, "bandwidth": None, "latency": 0.3}],
            "movement": {"kind": "drift", "spread": 3, "memory": 20},
            "trace": {"file": tmp_path / "trace.csv"},
        },
        sensors={"clocks": "out_of_step", "deadline": 0.8, "problem": {"tolerance": 0.02}, "learner": learner},
        faults=[
            {"kind": "churn", "mean_up": 8, "mean_down": 0.3, "state": "lost", "fetch_model": not pushes},
            {"kind": "link_down", "between": [0, [1, 2, 3]], "at": 5, "until": 12},
            {"kind": "partition", "sides": [[0, 1]], "at": 10, "until": 20},
            {"kind": "blackout", "at": 30, "until": 33},
            {"kind": "jamming", "center": [100, 100], "radius": 100, "at": 40, "until": 50},
        ],
    )
    (assert_push_agrees if pushes else assert_kernel_learners_agree)(scenario)
    never = {name for name, count in record(scenario).summary.items() if "by_cause" in name and not count}
    assert {name.split(".")[-1] for name in never} <= {"no_route", "late" if pushes else "no_route"}
