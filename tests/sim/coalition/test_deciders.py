"""Deciders. In these coalitions, policies are learned at 34.2 s and each 30 s after, and links take 0.1 s."""

import json

import pandas as pd
import pytest

from analysis import Run
from analysis.closing import findings
from analysis.page.render import render
from analysis.run_page import run_page
from models.policy import Policy
from sim.requirements.cautions import blind_spots, left_out
from sim.requirements.settings import Requirement
from tests.analysis.runs import files_of
from tests.coalitions import ZONES, coalition
from tests.running import plan, record

CUT = {"kind": "link_down", "around": "ship", "at": 50, "until": 130}


def with_ship(*faults, **ship):
    return coalition(*faults, duration=200, deciders=[{"name": "ship", "poll": 20} | ship])


def test_a_cut_off_decider_answers_from_the_last_version_that_reached_it_and_then_catches_up(tmp_path):
    result = record(with_ship(CUT))
    requests = result.tables["deciders.ship.requests"].set_index("time")
    learned = result.tables["coalition.retrains"].query("version > 0").set_index("version")["end"]
    assert set(requests.loc[:34, "version"]) == {0}
    assert set(requests.loc[35:130, "version"]) == {1}
    assert requests.loc[141, "version"] == (learned < 140).sum() > 2
    assert requests.index[requests["offline"]].tolist() == list(range(50, 130))
    assert result.summary["deciders.ship.offline_answered"] == 80
    assert requests.loc[129, "staleness"] == pytest.approx(129 - learned[2])
    (tmp_path / "first.json").write_bytes(result.files["policies/001.json"])
    first, rows = Policy.load(tmp_path / "first.json"), pd.read_csv(ZONES).iloc[requests.loc[50:129, "row"]]
    assert requests.loc[50:129, "answer"].tolist() == [first.decide(row).label for row in rows.to_dict("records")]


def test_a_policy_costs_its_true_size_and_the_agent_is_as_it_was():
    result, alone = record(with_ship()), record(coalition(duration=200))
    texts = [json.loads(result.files[name]) for name in result.files if name.endswith(".json") and "policies/" in name]
    sizes = [len(json.dumps(text, separators=(",", ":"), ensure_ascii=False).encode()) for text in texts]
    polls, policies = 9 * (16 + 8), sum(16 + -(-n // 8) * 8 for n in sizes)
    assert result.summary["network.bytes"] - alone.summary["network.bytes"] == polls + policies
    assert all(
        result.summary[name] == value
        for name, value in alone.summary.items()
        if name.startswith("coalition.") and value == value
    )


@pytest.mark.parametrize(("state", "answered"), [("kept", True), ("lost", False)])
def test_a_decider_that_restarts_while_cut_off_has_only_what_it_kept(state, answered):
    crash = {"kind": "crash", "node": "ship", "at": 60, "until": 70, "state": state}
    answers = record(with_ship(CUT, crash)).tables["deciders.ship.requests"].set_index("time")["answer"].notna()
    assert not answers.loc[60:69].any()
    assert set(answers.loc[70:130]) == {answered}
    assert answers.loc[141:].all()


def test_one_that_comes_back_asks_at_once():
    away = {"kind": "crash", "node": "ship", "at": 10, "until": 55.5}
    assert record(with_ship(away, poll=1000)).tables["deciders.ship.requests"].set_index("time").loc[56, "version"] == 1


def test_the_report_says_who_was_stale_and_keeps_a_name_as_text():
    scenario = with_ship(CUT | {"around": "<b>ship"}, name="<b>ship")
    run = Run(files_of(scenario))
    [line] = [line for line in findings(run) if line.startswith("“<b>ship”")]
    assert "answered 165 of 200 requests" in line
    assert "it lacked the newest policy" in line
    body = render(run_page(run)).partition("<body>")[2].partition("</main>")[0]
    assert "Versions in the field" in body
    assert "<b>ship" not in body


@pytest.mark.parametrize(("at", "behind_since"), [(60, 60), (100, 64.2)])
def test_a_lost_copy_is_stale_from_the_loss_unless_it_was_behind_already(at, behind_since):
    crash = {"kind": "crash", "node": "ship", "at": at, "until": at + 2, "state": "lost"}
    summary = record(with_ship(CUT, crash), {"duration": 110, "faults.0.until": 110}).summary
    assert summary["deciders.ship.staleness_max"] == pytest.approx(109 - behind_since, abs=0.3)


def test_rows_in_order_reach_a_slower_decider_when_they_reach_the_agent():
    part = plan(with_ship(requests={"every": 10}), {"data.order": "file"}).parts[0]
    assert part.deciders[0].rows.tolist() == part.request_rows[::10].tolist()


def test_polls_count_as_air_time():
    planned = plan(with_ship(poll=0.01), {"network.link.bandwidth": 10_000})
    assert any("air time" in warning for warning in planned.warnings)


@pytest.mark.parametrize(
    ("metric", "faults", "caution"),
    [
        ("staleness_max", [{"kind": "crash", "node": "ship", "at": 20}], "leaves out 10 requests at which it was down"),
        ("stale_requests", [], "It held no policy at the end"),
        ("offline_accuracy", [CUT | {"at": 20, "until": 23}], "That rests on 3 requests"),
    ],
)
def test_a_hollow_pass_says_so(metric, faults, caution):
    result = record(with_ship(*faults), {"duration": 30})
    wanted = Requirement(metric=f"deciders.ship.{metric}", at_most=1)
    assert caution in " ".join([*left_out(wanted, result, [wanted.metric]), *blind_spots(wanted, result)])


def test_the_harm_of_a_fault_to_a_decider_is_not_judged_by_the_agent_alone():
    run = Run(files_of(with_ship({"kind": "crash", "node": "ship", "at": 120})))
    assert any(line.startswith("The harm from “crash: ship”") for line in findings(run))


def test_an_older_copy_that_arrives_late_is_ignored():
    overrides = {"network.link.jitter": 40, "coalition.requests.deadline": 100, "coalition.policy.retrain.batch": 40}
    versions = record(with_ship(poll=2), overrides).tables["deciders.ship.requests"]["version"]
    assert versions.is_monotonic_increasing
    assert versions.max() > 2
