"""Requirements over many runs: shares of passes, margins and the cheapest setting."""

import math

import pytest
from scipy.stats import binomtest

import sim
from analysis.report import page_of
from analysis.statistics import share_interval, trials_to_prove
from analysis.study.design import design_of
from analysis.study.margins import answers
from analysis.study.measures import Measures
from analysis.study.outline import Outline
from sim.settings.document import to_yaml
from tests.running import shoal, small

# Three sensors have 20 rounds. 10 + 40 updates need the crash to come after the update at 9.5 s.
CRASH = {"kind": "crash", "node": "1", "at": 20}
UPDATES = {"metric": "sensors.updates", "at_least": 50}


def answers_in(folder):
    return answers(Outline(Measures(design_of([folder]))))


def study(require=UPDATES, **sweep):
    return small(duration=20, data={"synthetic": {"nodes": 3}}, faults=[CRASH], require=[require], sweep=sweep)


def answer(scenario, folder):
    return sim.run_study(scenario, out=folder, report=False), answers_in(folder)


@pytest.mark.parametrize(("passes", "runs"), [(0, 1), (1, 1), (7, 10), (59, 59), (3, 200)])
def test_the_interval_is_the_exact_one(passes, runs):
    found = share_interval(passes, runs)
    assert (found.low, found.high) == pytest.approx(tuple(binomtest(passes, runs).proportion_ci(method="exact")))


def test_the_runs_that_prove_a_share_are_those_of_the_tables():
    assert [trials_to_prove(0.95, failures) for failures in (0, 1, 2)] == [59, 93, 124]
    assert trials_to_prove(0.99) == math.ceil(math.log(0.05) / math.log(0.99))


def test_each_run_is_judged_and_not_their_mean(tmp_path):
    lossy = study({"metric": "network.lost", "at_most": 0}, replications=6) | {"network": {"link": {"loss": 0.2}}}
    lost = sim.run_study(lossy, out=tmp_path, report=False).runs["network.lost"]
    [ruling] = sim.test(lossy, {"require.0.at_most": lost.mean() + 0.01})
    assert ruling.outcome == "fail"
    assert ruling.detail.startswith(f"{(lost <= lost.mean()).sum()} of 6 runs passed")
    assert ruling.value == lost[lost > lost.mean()].iloc[0]


def test_a_share_passes_only_once_it_is_proved():
    [few], [enough] = (sim.test(study(UPDATES | {"share": "50%"}, replications=n)) for n in (4, 5))
    assert (few.outcome, enough.outcome) == ("unproven", "pass")
    assert "5 replications with none failing would prove it" in few.detail


def test_the_command_and_the_report_open_with_the_answer(tmp_path):
    (tmp_path / "s.yaml").write_text(to_yaml(study(replications=2)), encoding="utf-8")
    result = shoal("run", tmp_path / "s.yaml", "--out", tmp_path / "out", "--workers", 0, "--no-report")
    assert result.out.splitlines()[1].startswith("PASS sensors.updates at least 50 samples: 2 of 2 runs passed")
    assert page_of([tmp_path / "out"]).opening.lines() == result.out.splitlines()[:-1]


def test_a_run_with_no_result_fails():
    wild = {"sensors.learner.step": 50, "duration": 400}
    rulings = sim.test(study(variants={"tame": {}, "wild": wild}))
    assert [(each.setting, each.outcome) for each in rulings] == [("tame", "pass"), ("wild", "fail")]
    assert "the run diverged" in rulings[1].detail
    assert [each.outcome for each in sim.test(study(variants={"wild": wild}))] == ["fail"]


def test_bisection_finds_the_edge_and_goes_on_where_it_stopped(tmp_path, monkeypatch):
    scenario = study(
        margin={"key": "faults.0.at", "from": "16 s", "to": 0, "steps": 4}, labels={"faults.0.at": "Crash"}
    )
    found, findings = answer(scenario, tmp_path / "out")
    assert findings[0].startswith("The requirements hold down to crash 10 s. At 9 s, sensors.updates at least 50")
    assert found.verdicts().set_index("faults.0.at")["passes"].to_dict() == {0: 0, 8: 0, 9: 0, 10: 1, 12: 1, 16: 1}
    scenario["sweep"]["margin"]["steps"] = 5
    assert "down to crash 10 s. At 9.5 s" in answer(scenario, tmp_path / "out")[1][0]
    monkeypatch.setattr("sim.studies.workers.execute", lambda *_: pytest.fail("a run was repeated"))
    assert len(answer(scenario, tmp_path / "out")[0].runs) == 7
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_a_key_of_whole_numbers_is_bisected_in_them(tmp_path):
    margin = {"key": "data.synthetic.nodes", "from": 9, "to": 2}
    _, findings = answer(study(UPDATES | {"at_least": 100}, margin=margin), tmp_path)
    assert findings[0].startswith("The requirements hold down to data.synthetic.nodes 5. At 4,")


def test_listed_values_give_a_margin_and_the_cheapest_is_one_that_passes(tmp_path):
    variants = {"chatty": {}, "terse": {"sensors.learner.ask_every": 4}, "slow": {"sensors.period": 10}}
    scenario = study(variants=variants, vary={"faults.0.at": [5, 15]}, cheapest="network.bytes")
    found, findings = answer(scenario, tmp_path)
    assert found.runs.nsmallest(1, "network.bytes")["variant"].item() == "slow"
    assert findings[0].startswith("With chatty, the requirements hold down to faults.0.at 15 s. At 5 s")
    assert findings[2].startswith("With slow, the requirements hold at no value")
    assert findings[3].startswith("By traffic, the cheapest setting that passes is terse, faults.0.at = 15 s")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sweep.cheapest": "network.byte"}, "Did you mean 'network.bytes'"),
        ({"sweep.cheapest": "network.bytes", "require": []}, "needs requirements"),
        ({"sweep.margin": {"key": "sensors.learner", "from": "local", "to": "krls"}}, "two numbers"),
        ({"sweep.margin": {"key": "network.link.los", "from": 0, "to": 1}}, "Did you mean 'loss'"),
        ({"sweep.variants": {"a": {}, "b": {"require.0.metric": "sensors.objective"}}}, "no metric"),
    ],
)
def test_a_wrong_question_is_refused_before_any_run(tmp_path, changes, message):
    with pytest.raises(sim.InputError, match=message):
        sim.run_study(study(replications=1), changes, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
