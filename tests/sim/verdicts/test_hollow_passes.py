"""Values within their bounds that come from a system which has failed."""

import pytest

import sim
from analysis.report import page_of
from analysis.run_page import run_page
from tests.coalitions import coalition
from tests.running import small

DELIVERY = {"metric": "traffic.delivery", "at_least": "90%"}
SENDERS_DIE = [{"kind": "crash", "node": ["b", "c"], "at": 10}]
SWAP = {"kind": "labels", "at": 110, "change": {"upper": "middle", "middle": "upper"}}


def plain(*require, network=None, **sections):
    """Two nodes that each send to a third once a second."""
    network = {"topology": {"kind": "edges", "links": [["a", "b"], ["a", "c"]]}} | (network or {})
    traffic = [{"to": "a", "every": 1, "size": 40}]
    return {"duration": 40, "network": network, "traffic": traffic, "require": list(require)} | sections


def test_a_delivery_says_what_dead_senders_never_offered():
    dead, back = sim.test(plain(DELIVERY, {"metric": "traffic.delivery", "recover_within": 5}, faults=SENDERS_DIE))
    assert (dead.outcome, back.outcome) == ("pass", "unproven")
    assert "It leaves out 60 messages never sent" in dead.detail
    covered, _ = sim.test(plain(DELIVERY, {"metric": "traffic.served", "at_least": 0.9}, faults=SENDERS_DIE))
    assert covered.detail == "100% at the end. That rests on 20 messages, too few to judge by."
    assert sim.test(plain(DELIVERY))[0].detail == "100% at the end."


def test_a_delay_says_how_little_arrived():
    [found] = sim.test(plain({"metric": "traffic.delay_mean", "at_most": 1}, faults=[{"kind": "blackout", "at": 9.5}]))
    assert "It covers only the 25% that arrived" in found.detail


def test_a_whole_run_mean_is_not_taken_for_the_state_at_each_time():
    wanted = [{"metric": f"sensors.exchange_success{end}", "at_least": 0.9, "from": 5} for end in ("", "_recent")]
    whole, recent = sim.test(small(require=wanted, faults=[{"kind": "blackout", "at": 37}]))
    assert (whole.outcome, recent.outcome) == ("pass", "fail")
    assert "hides a late lapse: bound sensors.exchange_success_recent too" in whole.detail


def test_exchanges_say_that_every_battery_ran_out():
    network = {"battery": [{"capacity": "1 J", "idle": "50 mW"}]}
    [found] = sim.test(small(network=network, require=[{"metric": "sensors.exchange_success", "at_least": 0.9}]))
    assert "It does not count the loss of 6 sites" in found.detail


def test_a_battery_life_is_asked_for_and_told_in_its_own_units():
    wanted = [{"metric": f"battery.{name}", "at_least": "2 years"} for name in ("shortest_life", "first_death")]
    life, death = sim.test(plain(*wanted, network={"battery": [{"capacity": "36 J", "idle": "1 mW"}]}))
    assert (life.requirement, life.detail) == ("battery.shortest_life at least 730.5 days", "10 h at the end.")
    assert "since no battery ran out" in death.detail


def test_a_score_says_that_the_sink_hears_nobody():
    wanted = [{"metric": "sensors.site_mse", "at_most": 0.9}]
    page = run_page(sim.run(small(sensors={"learner": "central"}, network={"link": {"loss": 1}}, require=wanted)))
    assert "no samples reach the sink from 5 sites" in page.findings[0]
    assert "but a pass hides a failure" in page.opening.verdict and page.opening.tone == "bad"
    assert "no samples reach the sink from 5 sites" in page.opening.shown_warnings[0]


def test_a_policy_that_never_recovered_has_no_time_to_pass_with():
    wanted = [
        {"metric": "coalition.recovery_time", "at_most": 60},
        {"metric": "coalition.recovery_time", "at_most": 5},
        {"metric": "coalition.accuracy_recent", "recover_within": 5},
    ]
    found = sim.test(coalition(drift=[SWAP]) | {"require": wanted})
    assert [each.outcome for each in found] == ["unproven", "fail", "pass"]
    assert "A drift is not a fault" in found[2].detail


@pytest.mark.parametrize("bound", [{}, {"at_most": 0.9}])
@pytest.mark.parametrize(("start", "outcome"), [(39, "unproven"), (30, "pass")])
def test_a_lasting_fault_needs_time_to_show_its_harm(bound, start, outcome):
    wanted = [{"metric": "sensors.site_mse", "recover_within": 20} | bound]
    assert sim.test(small(require=wanted, faults=[{"kind": "blackout", "at": start}]))[0].outcome == outcome


def test_faults_in_close_order_do_not_excuse_a_long_lapse_in_silence():
    wanted = [{"metric": "sensors.exchange_success_recent", "at_least": 0.99, "recover_within": 5}]
    faults = [{"kind": "blackout", "at": at, "until": at + 3} for at in range(5, 30, 4)]
    assert "it was out of bounds for 29 s on end" in sim.test(small(require=wanted, faults=faults))[0].detail
    assert "out of bounds" not in sim.test(small(require=wanted, faults=faults[:1]))[0].detail


def test_a_study_does_not_recommend_a_dead_network_in_silence(tmp_path):
    sweep = {"variants": {"well": {}, "dead": {"faults": SENDERS_DIE}}, "cheapest": "network.bytes"}
    sim.run_study(plain(DELIVERY, sweep=sweep), out=tmp_path, report=False, workers=0)
    found = page_of([tmp_path]).findings
    assert "the cheapest setting that passes is dead" in found[0]
    assert found[1].startswith("A pass hides a failure in 1 setting. With dead, traffic.delivery at least 90% holds.")
    assert "had no neighbour in 1 run, with “dead”" in " ".join(found)


def test_a_search_says_when_the_requirements_cannot_see_its_harm(tmp_path):
    scenario = plain(DELIVERY, threats=[{"kind": "crash", "except": "a"}])
    found = sim.find_break(scenario, runs=5, out=tmp_path, workers=0)
    assert not found
    assert "a pass hid a failure" in str(found)


def test_a_pass_says_that_a_fault_fell_between_measurements():
    wanted = [{"metric": "sensors.running", "at_least": 5, "from": 0}]
    faults = [{"kind": "crash", "node": "1", "at": at, "until": at + 0.6} for at in (10.2, 20, 39.5)]
    assert "No measurement fell within 1 fault" in sim.test(small(require=wanted, faults=faults))[0].detail


def test_a_time_that_the_run_never_reaches_cannot_pass():
    with pytest.raises(sim.InputError, match="`until` is after the run ends, at 40 s"):
        sim.test(small(require=[{"metric": "sensors.running", "at_least": 6, "from": 0, "until": 41}]))


def test_a_pass_on_a_handful_of_requests_says_so():
    wanted = [{"metric": f"coalition.{scope}accuracy", "at_least": 0.2} for scope in ("worst_outage_", "")]
    few, enough = sim.test(coalition({"kind": "blackout", "at": 60}, duration=64) | {"require": wanted})
    assert "That rests on 4 requests, too few to judge by" in few.detail
    assert "too few" not in enough.detail


def test_a_margin_that_ends_in_divergence_says_so(tmp_path):
    study = small(require=[{"metric": "sensors.site_mse", "at_most": 5}])
    sim.run_study(
        study | {"sweep": {"vary": {"sensors.learner.step": [0.1, 50]}}}, out=tmp_path, report=False, workers=0
    )
    assert page_of([tmp_path]).findings[0].endswith("At 50, no run came to a result.")
