"""A coalition's verdict names each part of it that failed, however good the accuracy of the whole."""

import pytest

import sim
from analysis.closing import run_opening
from analysis.faults import recovery_times
from analysis.study.report import opening_in
from tests.coalitions import coalition, party

SWAP = {"kind": "labels", "at": 500, "change": {"surface": "upper", "upper": "surface"}}
CUT = {"kind": "link_down", "around": "ship", "at": 490, "until": 600}
CRASH = {"kind": "crash", "node": "ship", "at": 300, "until": 400}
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
    assert opening.warnings[0].startswith("At “ship” from 490 s to 6")


def test_a_decider_that_was_down_is_named_with_the_requests_that_it_missed():
    assert run_opening(sim.run(with_ship(CRASH))).verdict.endswith("but “ship” was down for 100 of its 900 requests.")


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
        (with_ship(), {"faults": [CRASH]}, "a decider is far behind the vote"),
    ],
)
def test_a_study_names_them_too(tmp_path, scenario, change, said):
    sweep = {"variants": {"sound": {}, "failing": change}, "replications": 1}
    sim.run_study(scenario | {"sweep": sweep}, out=tmp_path, report=False)
    assert opening_in(tmp_path).verdict.endswith(f"but {said} in 1 of 2 settings.")
