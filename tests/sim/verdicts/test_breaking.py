"""`break`, as users run it."""

import json

import pytest

import sim
from analysis import words
from analysis.page import render
from analysis.report import page_of
from sim.settings.document import read_document, to_yaml
from sim.studies import workers
from tests.running import ACCEPTANCE, shoal, small
from tests.sim.verdicts.searching import relayed

TWO_LINKS = {"kind": "link_down", "count": 2}


@pytest.fixture(autouse=True)
def few_replays(monkeypatch):
    monkeypatch.setattr("sim.verdicts.breaking._REPLAYS", 2)


@pytest.fixture
def started(monkeypatch):
    """The jobs that have really run."""
    jobs, execute = [], workers.execute
    monkeypatch.setattr(workers, "execute", lambda job, luggage: jobs.append(job) or execute(job, luggage))
    return jobs


def command(tmp_path, scenario, *more):
    (tmp_path / "s.yaml").write_text(to_yaml(scenario), encoding="utf-8")
    return shoal("break", tmp_path / "s.yaml", "--out", tmp_path / "out", "--workers", 0, *more)


def assert_locally_minimal(file):
    assert not sim.test(file)
    faults = read_document(file).data["faults"]
    for fault in faults:
        others, fifth = [each for each in faults if each is not fault], (fault["until"] - fault["at"]) / 5
        for shorter in ([], [fault | {"at": fault["at"] + fifth}], [fault | {"until": fault["until"] - fifth}]):
            assert sim.test(file, {"faults": others + shorter})


def test_it_finds_the_cut_shrinks_it_and_reports_it(tmp_path, started):
    name, out = "<script>alert(1)</script>", tmp_path / "out"
    result = command(tmp_path, relayed(TWO_LINKS, name=name))
    stored = json.loads((out / "break.json").read_text())
    assert (result.status, stored["broken"], stored["runs"]) == (1, True, len(started))
    assert sorted(fault["between"] for fault in stored["faults"]) == [["1", "5"], ["2", "6"]]
    assert f"Nodes cut off: 4 ({words.listed(stored['cut_off_nodes'])})" in result.out
    assert "Fails on other seeds: 2 of 2 (unharmed, 0 of 2)" in result.out
    assert_locally_minimal(out / "counterexample.yaml")
    assert name not in (out / "report.html").read_text(encoding="utf-8")
    sections = {section.title: section.blocks for section in page_of([out]).sections}
    assert [trace.name for trace in sections["Timeline"][0].figure.data][:2] == ["Unharmed", "Counterexample"]
    unharmed, harmed = (chart.playback for chart in sections["Map"])
    assert [len(each["frames"][each["start"]]["cut"]) for each in (unharmed, harmed)] == [0, 2]


def test_finding_nothing_is_called_no_proof_and_says_what_came_nearest(tmp_path, started):
    result = command(tmp_path, relayed({"kind": "crash", "except": 0}), "--runs", 12)
    assert (result.status, len(started)) == (0, 11)
    assert all(text in result.out for text in ("no proof", "of 7 nodes.", "nearest, 84 samples at the end; unharmed"))
    assert not (tmp_path / "out/counterexample.yaml").exists()


def test_a_scenario_that_fails_unharmed_is_reported_as_that(tmp_path, started):
    result = command(tmp_path, relayed(TWO_LINKS), "--set", "require.0.at_least=97")
    assert (result.status, len(started)) == (1, 1)
    assert "even with no added fault" in result.out
    assert not sim.test(tmp_path / "out/counterexample.yaml")


def test_a_stopped_search_goes_on_to_the_same_answer_and_more_runs_shrink_further(tmp_path, started, monkeypatch):
    monkeypatch.setattr("sim.verdicts.search.folder._PATIENCE", 0)
    scenario, options = relayed(TWO_LINKS), {"out": tmp_path / "out", "report": False}
    whole, execute = sim.find_break(scenario), workers.execute
    started.clear()
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(workers, "execute", lambda *job: execute(*job) if len(started) < 4 else interrupt())
        sim.find_break(scenario, **options)
    assert "has not ended" in shoal("report", tmp_path / "out").err
    short = sim.find_break(scenario, runs=8, **options)
    assert (short.broken, short.minimal, short.runs, "raise --runs" in str(short)) == (True, False, 8, True)
    assert sim.find_break(scenario, **options).stored == whole.stored
    trials = [job.fingerprint for job in started if job.purpose != "run"]
    assert len(trials) == len(set(trials))
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


@pytest.mark.parametrize("damaged", ["provenance.json", "trials.json"])
def test_a_stopped_search_with_a_damaged_file_is_set_aside_and_done_again(tmp_path, started, monkeypatch, damaged):
    scenario, options = relayed({"kind": "blackout"}), {"out": tmp_path / "out", "report": False, "runs": 4}
    execute = workers.execute
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(workers, "execute", lambda *job: interrupt() if started else execute(*job))
        sim.find_break(scenario, **options)
    (tmp_path / "out" / damaged).write_text("{")
    assert sim.find_break(scenario, **options).stored == sim.find_break(scenario, runs=4).stored
    assert (tmp_path / "out.1" / damaged).read_text() == "{"


def test_a_users_own_file_of_trials_does_not_make_a_folder_shoals(tmp_path):
    (tmp_path / "trials.json").write_text(mine := '{"format": 1, "trials": {}}')
    with pytest.raises(sim.InputError, match="not Shoal's results"):
        sim.find_break(relayed({"kind": "blackout"}), out=tmp_path, runs=4)
    assert [path.read_text() for path in tmp_path.iterdir()] == [mine]


def interrupt():
    raise KeyboardInterrupt


def test_other_results_and_an_edited_counterexample_are_kept(tmp_path):
    options = {"out": tmp_path / "out", "report": False, "runs": 4}
    sim.find_break(relayed({"kind": "blackout"}), **options)
    (tmp_path / "out/counterexample.yaml").write_text("mine")
    sim.find_break(relayed({"kind": "blackout"}), **options)
    assert not sim.find_break(relayed({"kind": "blackout", "longest": 1}), **options)
    assert (tmp_path / "out.1/counterexample.yaml").read_text() == "mine"
    assert [(tmp_path / name / "counterexample.yaml").exists() for name in ("out.2", "out")] == [True, False]


def test_a_run_that_diverges_is_a_break_and_has_a_report(tmp_path):
    threats, require = [{"kind": "stuck", "value": 1e200}], [{"metric": "network.sent", "at_least": 0}]
    found = sim.find_break(small(duration=5, threats=threats, require=require), runs=4, out=tmp_path, report=False)
    assert "the run diverged" in repr(found)
    assert "stuck" in render(page_of([tmp_path]))


def test_a_fault_that_breaks_however_brief_ends_the_shrinking():
    require = [{"metric": "sensors.running", "at_least": 6, "from": 3}]
    found = sim.find_break(small(duration=10, require=require, threats=[{"kind": "crash"}]))
    [fault] = found.faults
    assert (fault["until"] - fault["at"], found.minimal, found.runs < 40) == (pytest.approx(0.001), True, True)


def test_a_recovery_that_the_run_cannot_show_is_not_a_break():
    require = [{"metric": "sensors.exchange_success_recent", "at_least": 1, "recover_within": 30}]
    found = sim.find_break(small(duration=10, require=require, threats=[{"kind": "blackout"}]), runs=4)
    assert (found.broken, "could not show a recovery" in str(found)) == (False, True)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"threats": []}, "nothing to search"),
        ({"require": []}, "nothing to judge"),
        ({"require": [{"metric": "sensors.update", "at_least": 1}]}, "Did you mean 'sensors.updates'"),
        ({"threats": [{"kind": "crashes"}]}, "Did you mean 'crash'"),
        ({"threats": [{"kind": "crash", "among": "sensor"}]}, "Did you mean 'sensors'"),
        ({"threats": [{"kind": "crash", "among": "parties"}]}, "no node here"),
        ({"threats": [{"kind": "link_down", "among": 0, "except": [1, 2, 3]}]}, "no link here"),
        ({"threats": [{"kind": "blackout", "from": 12}]}, "no fault could strike"),
        ({"threats": [{"kind": "blackout", "from": 5, "until": 5}]}, "leaves no time"),
        ({"threats": [{"kind": "blackout", "count": 0}]}, "threats.0.count"),
        ({"sweep": {"replications": 2}}, "sweep=null"),
    ],
)
def test_wrong_input_is_refused_before_any_run(tmp_path, started, changes, message):
    result = command(tmp_path, relayed(TWO_LINKS) | changes)
    assert (result.status, started, (tmp_path / "out").exists()) == (2, [], False)
    assert message in result.err


@pytest.mark.slow
def test_acceptance_bridges():
    found = sim.find_break(ACCEPTANCE / "break/bridges.yaml", runs=20)
    assert sorted(fault["between"] for fault in found.faults) == [["3", "17"], ["9", "22"]]
    assert all(fault.get("until", 200) - fault["at"] < 90 for fault in found.faults)


@pytest.mark.slow
def test_acceptance_fallback():
    [fault] = sim.find_break(ACCEPTANCE / "break/fallback.yaml", runs=16).faults
    assert 400 <= fault["at"] <= 650
    assert fault["until"] - fault["at"] < 300
