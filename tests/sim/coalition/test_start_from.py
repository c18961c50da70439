"""Starting from an earlier policy. In these coalitions, policies are learned at 34.2 s and each 30 s after."""

import json
import runpy
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import sim
from analysis import Run
from analysis.closing import findings
from models.policy import Policy, Rule
from models.policy.conditions import Condition, Feature
from tests.coalitions import ZONES, coalition, party, requests_of
from tests.running import plan, record, shoal

STORED = Path(__file__).parents[2] / "stored/format-1/run"
CUTS = {"surface": (">", 22.0), "upper": (">", 14.0), "deep": ("<=", 4.8)}
EARLIER = Policy(
    "zone",
    ("deep", "middle", "upper", "surface"),
    (Feature("temperature", unit="°C"), Feature("unread")),
    tuple(Rule(label, (Condition("temperature", *cut),), 1 - n / 10) for n, (label, cut) in enumerate(CUTS.items())),
    default="middle",
    version=7,
)


def by_hand(rows):
    temperatures = pd.read_csv(ZONES)["temperature"][list(rows)]
    return pd.cut(temperatures, [-99, 4.8, 14, 22, 99], labels=EARLIER.labels).tolist()


@pytest.fixture
def started(tmp_path):
    def scenario(*faults, earlier=EARLIER, policy=None, **section):
        (tmp_path / "earlier.json").write_text(earlier.to_json())
        policy = {"start_from": tmp_path / "earlier.json"} | (policy or {})
        return coalition(*faults, policy=policy, deciders=[{"name": "ship", "poll": 20}], **section)

    return scenario


def test_the_agent_and_a_decider_answer_from_the_first_request(started):
    run = record(started({"kind": "link_down", "around": "ship", "until": 50}))
    agent, ship = requests_of(run), run.tables["deciders.ship.requests"].set_index("time")
    for requests, last in ((agent, 34), (ship, 60)):
        assert requests.index[requests["version"] == 1].tolist() == list(range(last + 1))
        assert requests.loc[:last, "answer"].tolist() == by_hand(requests.loc[:last, "row"])
    assert ship.loc[[34, 60], "staleness"].tolist() == pytest.approx([0, 60 - 34.2])
    assert agent.loc[:34, "seen"].all()
    assert (run.summary["coalition.retrains"], run.summary["deciders.ship.version"]) == (3, 4)
    assert (agent.loc[35:, "version"] > 1).all()
    assert run.tables["coalition.retrains"]["accuracy"][0] == pytest.approx(
        (by_hand(range(1879)) == pd.read_csv(ZONES)["zone"]).mean(), abs=0.03
    )


def test_a_crash_takes_the_starting_policy_and_a_decider_is_sent_it_again(started):
    def run(node):
        return record(started({"kind": "crash", "node": node, "at": 5, "until": 10, "state": "lost"}, duration=15))

    ship, agent = run("ship"), run("agent")
    assert ship.tables["deciders.ship.requests"]["version"].tolist() == [1] * 5 + [0] * 6 + [1] * 4
    assert requests_of(agent)["version"].tolist() == [1] * 5 + [0] * 10
    size = len(json.dumps(json.loads(EARLIER.to_json()), separators=(",", ":"), ensure_ascii=False).encode())
    extra = ship.summary["network.bytes"] - record(started(duration=15)).summary["network.bytes"]
    assert extra == 24 + 16 + -(-size // 8) * 8


def test_a_label_of_the_starting_policy_outlasts_a_party_that_is_never_heard(started):
    parties = [party("a", labels=["surface", "upper", "middle"]), party("b")]
    run = record(started({"kind": "crash", "party": "b"}, parties=parties, policy={"silent_after": 5}, duration=200))
    deep = requests_of(run).query("version > 1 and truth == 'deep'")
    assert deep["correct"].mean() > 0.6


@pytest.mark.parametrize(("duration", "last"), [(20, 1), pytest.param(70, 3, marks=pytest.mark.slow)])
def test_the_result_serves_decide_export_and_a_further_run(started, tmp_path, duration, last):
    out = tmp_path / "out"
    sim.run(started(duration=duration), out=out)
    assert Policy.load(out).version == last
    assert Policy.load(out, 1).rules == EARLIER.rules
    assert "started from an earlier policy" in " ".join(findings(Run.load(out)))
    assert shoal("report", out).status == 0
    assert "which the run started from" in (out / "report.html").read_text()
    decided = [line.split(",")[5] for line in shoal("decide", out, ZONES).out.splitlines()[1:]]
    assert shoal("export", out, "--format", "python", "--out", tmp_path / "p.py").status == 0
    assert list(map(runpy.run_path(tmp_path / "p.py")["decide"], pd.read_csv(ZONES).to_dict("records"))) == decided
    assert plan(coalition(policy={"start_from": out})).parts[0].first_policy.rules == Policy.load(out).rules
    (out / f"policies/{last:03}.json").unlink()
    with pytest.raises(sim.InputError, match=r"start_from: .*(which is missing|holds no policy)"):
        plan(coalition(policy={"start_from": out}))


@pytest.mark.slow
def test_a_result_that_replaces_the_one_that_it_started_from_can_be_repeated(started, tmp_path):
    sim.run(started(duration=40), out=tmp_path / "out")
    second = sim.run(
        coalition(policy={"start_from": tmp_path / "out"}, duration=40) | {"seed": 2}, out=tmp_path / "out"
    )
    assert plan(tmp_path / "out/scenario.yaml").parts[0].first_policy.rules == Policy.load(tmp_path / "out.1").rules
    assert second.values["coalition.retrains"] == 1


def test_a_folder_of_format_1():
    earlier = Policy.load(STORED)
    policy = {"start_from": STORED, "features": [feature.name for feature in earlier.features]}
    requests = requests_of(record(coalition(policy=policy, duration=20)))
    rows = pd.read_csv(ZONES).iloc[requests["row"]].to_dict("records")
    assert requests["answer"].tolist() == [earlier.decide(row).label for row in rows]


def test_a_policy_that_only_partly_fits_is_warned_of(started):
    earlier = replace(EARLIER, labels=EARLIER.labels[1:], rules=EARLIER.rules[:2])
    labels, rules = plan(started(earlier=earlier, policy={"max_rules": 1})).warnings
    assert "does not know 'deep'" in labels
    assert "has 2 rules" in rules


def test_a_poor_starting_policy_is_judged_by_the_votes_after_an_outage(started):
    rules = (replace(EARLIER.rules[0], conditions=(Condition("temperature", ">", 19.0),)), *EARLIER.rules[1:])
    scenario = started({"kind": "blackout", "until": 300}, earlier=replace(EARLIER, rules=rules), duration=400)
    lines = " ".join(findings(sim.run(scenario, {"coalition.policy.retrain.batch": 9999})))
    assert "could not be trusted: accuracy was" in lines
    assert "% after" in lines


@pytest.mark.parametrize(
    ("changes", "overrides", "message"),
    [
        ({"decides": "colour"}, {}, "decides 'colour', and the coalition decides 'zone'"),
        ({"labels": (*EARLIER.labels, "midle"), "default": "midle"}, {}, "gives 'midle'.*Did you mean 'middle'"),
        ({}, {"coalition.policy.features": ["salinity"]}, "reads 'temperature', which is not among"),
        ({}, {"data.units.temperature": "°F"}, "in °C, and here it is in °F"),
        ({"features": (Feature("temperature", "date"),)}, {}, "as a date, and here it is a number"),
        ({}, {"coalition.policy.start_from": ZONES}, "is not a saved policy"),
        ({}, {"coalition.policy.start_from": "nowhere"}, "There is no folder or file"),
        ({}, {"coalition.policy.start_from": STORED.parent / "study"}, "one of its runs"),
    ],
)
def test_a_policy_that_does_not_fit(started, changes, overrides, message):
    with pytest.raises(sim.InputError, match=f"coalition.policy.start_from: .*{message}"):
        plan(started(earlier=replace(EARLIER, **changes)), overrides)
