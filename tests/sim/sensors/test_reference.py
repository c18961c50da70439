import subprocess
import sys

import numpy as np
import pytest

from sim.sensors import optimum as reference
from sim.settings.errors import InputError
from tests.running import ACCEPTANCE, plan, record, small

pytest.importorskip("cvxpy")
ON = {"sensors.reference": True}


@pytest.fixture(autouse=True)
def solves(monkeypatch, tmp_path):
    """An empty cache, and a list that grows with each call of the solver."""
    calls, solve = [], reference._solve
    monkeypatch.setattr(reference, "cache_folder", lambda: tmp_path / "optima")
    monkeypatch.setattr(reference, "_solve", lambda *problem: calls.append(1) or solve(*problem))
    return calls


def test_the_gap_starts_at_the_zero_functions_and_is_recorded_over_time():
    result, train = record(small(), ON), plan(small()).parts[0].fleet.train
    objective, gap = (np.array(result.series[f"sensors.{name}"][1]) for name in ("objective", "optimality_gap"))
    assert objective[0] == pytest.approx(np.square(train.targets).mean())
    assert gap == pytest.approx(objective - result.summary["sensors.optimum"])
    assert 0 < gap[-1] < gap[0] / 2
    assert {"sensors.objective", "sensors.optimum", "sensors.optimality_gap"} <= set(result.metrics)


def test_learning_alone_undercuts_the_optimum_by_breaking_constraints():
    alone = {"sensors.learner": {"kind": "local", "step": 0.1}, "sensors.problem.tolerance": 0.02, "duration": 600}
    summary = record(small(), ON | alone).summary
    assert summary["sensors.optimality_gap"] < 0 < summary["sensors.violation_recent"]


def test_runs_share_an_optimum_only_if_they_share_the_problem(solves):
    first = record(small(), ON).summary["sensors.optimum"]
    assert (
        record(small(), ON | {"network.link.loss": 0.5, "sensors.learner": "local"}).summary["sensors.optimum"] == first
    )
    assert len(solves) == 1
    changes = {"tolerance": 0.01, "regularization": 0.1, "proximity": "squared", "loss": "huber", "kernel": "matern"}
    for key, value in changes.items():
        record(small(), ON | {f"sensors.problem.{key}": value, "data.synthetic.rows": 10, "duration": 1})
    assert len(solves) == 6


def test_a_damaged_cache_costs_only_time(solves, caplog):
    first = record(small(), ON).summary["sensors.optimum"]
    next(reference.cache_folder().iterdir()).write_text("not a database" * 100)
    assert record(small(), ON).summary["sensors.optimum"] == first
    assert "cannot be cached" in caplog.text


@pytest.mark.slow
def test_of_two_processes_only_one_solves(tmp_path):
    code = f"""
import pathlib, time
from sim.sensors import optimum as reference
from tests.running import plan, small
reference.cache_folder = lambda: pathlib.Path({str(tmp_path)!r})
reference._solve = lambda *problem: print("solved") or time.sleep(3) or 0.5
fleet = plan(small()).parts[0].fleet
print(reference.optimum(fleet.problem, fleet.train))
"""
    root = ACCEPTANCE.parents[1]
    workers = [subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, cwd=root) for _ in range(2)]
    assert sorted(worker.communicate()[0].split() for worker in workers) == [[b"0.5"], [b"solved", b"0.5"]]


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"data.synthetic.drift": 50}, "drifts"),
        ({"data.synthetic.nodes": 1000}, "too large.*terms"),
        ({"data.synthetic.nodes": 100, "sensors.problem.kernel": "laplacian"}, "too large.*basis functions"),
        ({"sensors.problem.regularization": 0}, "above 0"),
    ],
)
def test_what_cannot_be_solved_is_refused_before_the_run(overrides, cause):
    with pytest.raises(InputError, match=f"sensors.reference.*{cause}"):
        plan(small(), ON | overrides)


def test_if_installed_goes_without_the_optimum_and_says_so(monkeypatch, caplog):
    scenario = small(sensors={"reference": "if_installed"})
    assert plan(scenario).scenario.sensors.reference is True
    monkeypatch.setitem(sys.modules, "cvxpy", None)
    assert plan(scenario).scenario.sensors.reference is False
    assert "need the extra `optimum`" in caplog.text


def test_without_cvxpy_the_refusal_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "cvxpy", None)
    with pytest.raises(InputError, match=r"shoalsim\[optimum\]"):
        plan(small(), ON)


@pytest.mark.slow
def test_two_sided_comes_near_the_papers_optimum():
    longer = {"sensors.learner.kind": "two_sided", "sensors.learner.margin": 0, "duration": 10_000}
    summary = record(ACCEPTANCE / "paper.yaml", ON | longer).summary
    assert summary["sensors.optimum"] == pytest.approx(0.220, abs=5e-4)
    assert summary["sensors.objective"] < 1.4 * summary["sensors.optimum"]
    assert summary["sensors.violation_max"] < 0.05
