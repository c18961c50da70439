import math

import pandas as pd
import pytest

import sim
from analysis.closing import findings
from analysis.coalition.outages import find_outages, read_requests
from analysis.coalition.policies import changes, policy_blocks
from analysis.coalition.report import sections
from analysis.page import Chart, Table, Versions, render, write_page
from analysis.results import Run
from analysis.run_page import run_page
from models.policy import Policy
from sim.running.results import run_plan
from tests.browser import NARROW, WIDE, open_report
from tests.coalitions import coalition, party
from tests.running import plan

MARKUP = "<img src=x onerror=alert(1)>"


def run_of(scenario, overrides=None):
    return Run(run_plan(plan(scenario, overrides)))


def blackout(at, until):
    return {"kind": "blackout", "at": at, "until": until}


@pytest.fixture(scope="module")
def stormy():
    """Blackouts before any policy, with a sound one, and after a drift has made it stale."""
    drift = {"kind": "labels", "name": MARKUP, "at": 400, "change": {"deep": MARKUP}}
    parties = [party("a"), party("b"), {"name": MARKUP, "fleet": {"sensors": 3}}]
    faults = [blackout(5, 8), blackout(130, 330), blackout(400, 600), {"kind": "leave", "party": "b", "at": 350}]
    return run_of(coalition(*faults, parties=parties, drift=drift, duration=600))


def test_two_policies_differ_if_their_default_labels_do():
    drift = {"kind": "labels", "at": 100, "change": dict.fromkeys(["upper", "middle", "deep"], "x")}
    parties = [party("a", updates={"every": 1, "start_with": 40, "keep": 40, "retrain_after": 10})]
    run = run_of(coalition(parties=parties, drift=drift, duration=400), {"coalition.policy.dataset.window": 100})
    (block,) = (block for block in policy_blocks(run) if isinstance(block, Versions))
    first, *_, last = ([text for _, text in lines] for lines in block.versions.values())
    assert "otherwise zone is x" in last and "otherwise zone is x" not in first


def test_read_from_the_top_a_short_policy_decides_as_it_does(tmp_path):
    run = sim.run(coalition(policy={"max_rules": 4}), out=tmp_path, report=False)
    policy = Policy.load(tmp_path)
    (table,) = (block for block in policy_blocks(run) if isinstance(block, Table) and block.title == "Rules")
    decisions = [policy.decide({"temperature": value}) for value in range(30)]
    assert "conflict" in [each.basis for each in decisions]
    for lines in (table.frame["Rule"].tolist(), str(policy).splitlines()):
        for each in (each for each in decisions if each.rules):
            assert min(each.rules, key=lambda rule: lines.index(policy.describe(rule))).label == each.label


def test_a_lone_policy_is_not_called_the_last():
    (rules,) = (each for each in run_page(run_of(coalition(duration=40))).opening.headlines if each.label == "Rules")
    assert rules.beside == "in the only policy"


def test_each_outage_is_found_and_judged(stormy):
    early, sound, stale = find_outages(stormy, read_requests(stormy))
    assert [(outage.start, outage.end) for outage in (early, sound, stale)] == [(5, 8), (130, 330), (400, 600)]
    assert [outage.verdict() for outage in (early, sound, stale)] == ["no", "yes", "no"]
    assert early.doubts() == ["there was no policy to answer from"]
    assert stale.doubts()[-1] == f"recall was 0% for {MARKUP}"
    assert sound.age == pytest.approx(330 - 122.2)


def test_unseen_rows_are_those_that_the_serving_policy_was_not_learned_from(stormy):
    requests = read_requests(stormy)
    sound = find_outages(stormy, requests)[1]
    taught = requests["row"][requests["made_examples"] & (requests["time"] <= 122)]
    assert sound.unseen.index.tolist() == sound.requests.index[~sound.requests["row"].isin(taught)].tolist()
    assert 0 < len(sound.unseen) < len(sound.requests)


def test_the_baseline_has_no_answer_in_a_blackout_and_the_policy_does(stormy):
    lines = {trace.name: pd.Series(trace.y, trace.x) for trace in sections(stormy)[0].blocks[0].figure.data}
    assert (lines["Only asking the parties"].loc[130:329] == 0).all()
    assert lines["Vote"].loc[130:329].isna().all()
    assert lines["Policy"].loc[130:329].mean() == pytest.approx(
        read_requests(stormy)["correct"][130:330].mean(), abs=0.02
    )
    assert len(lines["Retrain: batch"]) == stormy.values["coalition.retrains"]


def test_the_confusion_matrix_counts_every_request(stormy):
    chart = next(
        block for block in sections(stormy)[0].blocks if isinstance(block, Chart) and "Confusion" in block.title
    )
    counts = pd.DataFrame(chart.figure["All answers"].data[0].text).astype(int).to_numpy()
    assert (counts.sum(), counts[:, -1].sum()) == (600, 3)
    assert counts.trace() / 600 == pytest.approx(stormy.values["coalition.accuracy"])


def test_changes_tell_a_moved_cut_point_from_a_new_rule():
    rules = [(1, "a", "x > 1", "x>"), (1, "a", "y > 1", "y>"), (1, "b", "z > 1", "z>")]
    rules += [(2, "a", "x > 2", "x>"), (2, "a", "y > 1", "y>"), (2, "a", "z > 5", "z>")]
    table = pd.DataFrame(rules, columns=["version", "label", "text", "form"])
    assert changes(table, 2) == ["~ x > 2\n  was: x > 1", "+ z > 5", "− z > 1"]


@pytest.mark.parametrize(
    ("overrides", "said"),
    [
        ({"network.link.loss": 1}, "none of 60 requests was answered: there was no policy"),
        ({"duration": 0.05}, "No policy was learned."),
        ({"coalition.policy.scale": 0.01, "coalition.policy.abstain": True}, "the last has 0 rules"),
        ({"faults": [{"kind": "crash", "node": "agent", "at": 32}]}, "the policy agent itself was down"),
    ],
)
def test_a_run_with_little_to_show_still_has_a_report(overrides, said):
    run = run_of(coalition(duration=60), overrides)
    assert said in " ".join(findings(run))
    assert "Accuracy over time" in render(run_page(run))


@pytest.mark.slow
@pytest.mark.parametrize("width", [WIDE, NARROW])
def test_the_report_draws_in_a_browser_and_names_stay_text(stormy, tmp_path, width):
    with open_report(write_page(run_page(stormy), tmp_path / "report.html"), width) as report:
        assert report.column("The fallback in each outage", 2) == ["no", "yes", "no"]
        assert report.column("Parties", 0) == ["a", "b", MARKUP]
        assert all(rule.startswith("zone is ") for rule in report.column("Rules", 0))
        assert report.page.locator("img[src=x]").count() == 0
        matrix = report.figure("Confusion matrix")
        matrix.locator("select").select_option(label="Outage, 130 s to 330 s")
        matrix.get_by_text("(no answer)").wait_for(state="detached")
        assert report.export("Recall of each label", "CSV").count("\n") == 6


def test_the_policy_section_draws_each_size_and_states_the_gap():
    run = run_of(coalition(policy={"max_rules": 2}))
    words, *blocks = next(section for section in sections(run) if section.title == "Policy").blocks
    last, sizes = run.table("coalition.retrains").query("version > 0").iloc[-1], run.table("coalition.sizes")
    assert "not proved optimal, for the votes on 90 data points" in words
    assert f"below {last['lower_bound']:.0f}: so the optimum is at most {math.ceil(100 * last['gap'])}% lower" in words
    [chart] = [block for block in blocks if isinstance(block, Chart)]
    _, line, own = chart.figure.data
    assert list(line.y) == list(sizes["accuracy"][1:])
    assert (list(own.x), list(own.y)) == ([2], [line.y[2]])
    assert f"true labels of {sizes['rows'][0]:,} rows on which none of those votes was cast." in chart.caption
