"""A coalition's verdict names each part of it that failed, however good the accuracy of the whole."""

import re

import pytest

import sim
from analysis.closing import failures_of, run_opening
from analysis.faults import recovery_times
from analysis.study.report import opening_in
from tests.coalitions import coalition, party

SWAP = {"kind": "labels", "at": 500, "change": {"surface": "upper", "upper": "surface"}}
CUT = {"kind": "link_down", "around": "ship", "at": 490, "until": 600}
CRASH = {"kind": "crash", "node": "ship", "at": 300, "until": 400}
LIARS = [party(name, unreliable={"wrong": 1, "at": 480}) for name in "ab"]
LIED_TO = coalition(parties=LIARS, policy={"dataset": {"window": 30}}, duration=600)
SLOW_LINKS = {"network": {"link": {"latency": 0.3}}}
SELDOM = {"every": 100}
IDLE = {"sensors": 2, "learner": "idle"}


def with_ship(*faults, **section):
    """Parties that follow a drift within seconds, and a ship that is asked once a second."""
    parties = [party(name, features=["temperature"], updates={"every": 0.2, "keep": 60}) for name in "ab"]
    policy = {"dataset": {"window": 60}}
    return coalition(*faults, parties=parties, policy=policy, duration=900, deciders=[{"name": "ship"}], **section)


def with_fleets(*faults, **fleets):
    own = [{"name": name, "examples": 240, "fleet": fleet} for name, fleet in fleets.items()]
    return coalition(*faults, parties=[party("a"), party("b"), party("c"), *own])


@pytest.mark.parametrize(
    ("fleet", "faults", "said"),
    [
        ({}, [], ""),
        ({"learner": "idle"}, [], "no better than guessing"),
        ({"learner": "local", "split_by": "temperature"}, [], "little better than guessing"),
        ({"learner": "idle"}, [{"kind": "leave", "party": "buoys", "at": 100}], ""),
    ],
)
def test_a_fleet_that_has_not_learned_is_named(fleet, faults, said):
    run = sim.run(with_fleets(*faults, buoys={"sensors": 8} | fleet))
    opening = run_opening(run)
    assert run.values["coalition.accuracy"] > 0.8
    assert ("the fleet “buoys” did" in opening.verdict, opening.tone) == ((True, "bad") if said else (False, None))
    assert said in opening.verdict


def test_several_such_fleets_are_counted():
    assert run_opening(sim.run(with_fleets(west=IDLE, east=IDLE))).verdict.endswith("but 2 fleets have not learned.")


def test_a_decider_is_judged_while_it_is_cut_off_and_not_by_its_mean_alone():
    assert run_opening(sim.run(with_ship(CUT))).tone is None
    run = sim.run(with_ship(CUT, drift=SWAP))
    assert run.values["deciders.ship.accuracy"] > run.values["deciders.ship.fresh_accuracy"] - 0.1
    opening = run_opening(run)
    assert opening.verdict.endswith("but “ship” could not be trusted while out of touch.")
    assert opening.warnings[0].startswith("At “ship”, when out of touch between 490 s and 6")


def test_outages_of_a_decider_that_are_too_short_to_judge_alone_are_judged_together():
    starts = range(100, 900, 100)
    cuts = [CUT | {"at": at - 2, "until": at + 40} for at in starts]
    scenario = with_ship(*cuts, drift=[SWAP | {"at": at} for at in starts])
    run = sim.run(scenario, {"coalition.deciders.0.requests.every": 5, "coalition.deciders.0.poll": 1})
    assert run.values["deciders.ship.offline_accuracy"] < 0.6
    assert "“ship” could not be trusted while out of touch" in failures_of(run)


def test_deciders_that_did_as_well_as_the_newest_policy_are_not_blamed_for_chance():
    ships = [{"name": f"ship {number}"} for number in range(12)]
    run = sim.run(coalition({"kind": "blackout", "at": 400, "until": 460}, duration=500, deciders=ships))
    assert min(run.values[name] for name in run.values if name.endswith(".offline_accuracy")) < (
        run.values["coalition.vote_accuracy"] - 0.05
    )
    assert "out of touch" not in run_opening(run).verdict


@pytest.mark.parametrize(
    ("scenario", "said"),
    [
        (with_ship(CRASH | {"until": 301}), ""),
        (
            with_ship(CUT | {"at": 30, "until": 46}, CUT | {"at": 60.5, "until": 850}),
            "could not be trusted while out of touch",
        ),
        (with_ship(CUT | {"at": 30, "until": 36}), "could not be trusted while out of touch"),
        (
            coalition(CUT | {"at": 0, "until": 250}, duration=900, deciders=[{"name": "ship", "requests": SELDOM}]),
            "had no policy for 3 of its 9 requests",
        ),
        (coalition(duration=900, deciders=[{"name": "ship", "requests": SELDOM}]), ""),
        (coalition(duration=400, deciders=[{"name": "ship", "requests": {"every": 0.025}}]) | SLOW_LINKS, ""),
        (with_ship(CRASH | {"until": 320}), "gave no answer to 55 of its 900 requests"),
        (coalition(deciders=[{"name": "ship"}]), "had no policy for 35 of its 120 requests"),
        (with_ship(CRASH | {"at": 897, "until": None}), "gave no answer to 38 of its 900 requests"),
        (
            with_ship(CRASH | {"until": 301, "state": "lost"}, CUT | {"at": 299, "until": 330}),
            "could not be trusted while out of touch",
        ),
    ],
)
def test_a_decider_that_left_requests_unanswered_is_named(scenario, said):
    verdict = run_opening(sim.run(scenario)).verdict
    assert f"but “ship” {said}" in verdict if said else "but" not in verdict


def test_a_collapse_at_the_end_is_not_hidden_by_a_good_mean():
    run = sim.run(LIED_TO)
    assert run.values["coalition.accuracy"] > 0.7
    assert re.search(r"but that fell to [\d.]+% for the last 60 requests", run_opening(run).verdict)


def test_a_policy_that_is_far_behind_the_vote_is_named_with_no_outage():
    sound, short = (run_opening(sim.run(coalition(policy={"max_rules": most}, duration=300))) for most in (8, 1))
    assert (sound.tone, sound.warnings) == (None, [])
    assert short.verdict.endswith("but its policy was far behind the vote.")
    assert short.warnings[0].startswith("The policy's recall was ") and "for deep" in short.warnings[0]


def test_harm_that_came_with_a_drift_is_not_laid_on_a_fault_alone():
    lasting = CUT | {"until": None}
    found = recovery_times(run := sim.run(with_ship(lasting, drift=SWAP))).set_index("metric")
    assert found.loc["coalition.accuracy_recent", ["outcome", "overlaps"]].tolist() == ["recovered", True]
    assert found.loc["deciders.ship.accuracy_recent", "outcome"] == "not_recovered"
    assert "the harm of 1 fault lasted" in run_opening(run).verdict
    (slowest,) = (h for h in run_opening(sim.run(with_ship(CUT, drift=SWAP))).headlines if "Slowest" in h.label)
    assert "a drift or another fault" in slowest.beside
    assert not recovery_times(sim.run(with_ship(CUT, drift=SWAP | {"at": 200})))["overlaps"].any()


@pytest.mark.parametrize(
    ("scenario", "change", "said"),
    [
        (with_fleets(buoys={"sensors": 2}), {"coalition.parties.buoys.fleet": IDLE}, "a fleet has not learned"),
        (coalition(duration=300), {"coalition.policy.max_rules": 1}, "the policy is far behind the vote"),
        (with_ship(), {"faults": [CRASH]}, "a decider left requests unanswered"),
        (with_ship(CUT), {"coalition.drift": [SWAP]}, "a decider could not be trusted"),
        (coalition(), {"faults": [{"kind": "blackout", "until": 20}]}, "the policy could not be trusted in an outage"),
    ],
)
def test_a_study_names_them_too(tmp_path, scenario, change, said):
    sweep = {"variants": {"sound": {}, "failing": change}, "replications": 1}
    sim.run_study(scenario | {"sweep": sweep}, out=tmp_path, report=False)
    assert opening_in(tmp_path).verdict.endswith(f"but {said} in 1 of 2 runs.")
    next(tmp_path.glob("runs/sound*/outcome.json")).unlink()
    assert f"{said} in 1 of 1 run" in opening_in(tmp_path).verdict
