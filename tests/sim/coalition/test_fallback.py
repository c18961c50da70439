"""The policy agent at awkward times. `coalition` says when its votes close and its policies enter service."""

from contextlib import contextmanager
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sim
from models.fastlas import Embedded, LearningError
from sim.network.transport import Transport
from tests.coalitions import coalition, party, requests_of
from tests.running import record


def blackout(at, until=None):
    return {"kind": "blackout", "at": at, "until": until}


def retrains_of(run):
    return run.tables["coalition.retrains"]


def test_requests_wait_for_the_vote_until_the_first_policy_serves():
    run = record(coalition())
    requests = requests_of(run)
    assert retrains_of(run)["start"].tolist() == pytest.approx([29.2, 59.2, 89.2, 119.2])
    assert retrains_of(run)["version"].tolist() == [1, 2, 3, 0]
    assert (requests.loc[:34, "basis"] == "vote").all()
    assert requests.loc[:34, "answer"].equals(requests.loc[:34, "vote"].rename("answer"))
    assert requests["version"].tolist() == [0] * 35 + [1] * 30 + [2] * 30 + [3] * 25
    assert run.summary["network.sent"] == 4 * 120
    assert run.summary["coalition.examples"] == 4 * 120


def test_a_blackout_after_the_first_policy_leaves_no_request_unanswered():
    summary = record(coalition(blackout(70))).summary
    assert summary["coalition.offline_requests"] == summary["coalition.offline_answered"] == 50
    assert summary["coalition.offline_accuracy"] > 0.8
    assert summary["coalition.ask_only_accuracy"] == pytest.approx(summary["coalition.vote_accuracy"] * 70 / 120)


def test_a_blackout_before_the_first_policy_leaves_its_requests_unanswered():
    run = record(coalition(blackout(10, 60)))
    assert [run.summary[f"coalition.offline_{name}"] for name in ("requests", "answered", "accuracy")] == [50, 0, 0]
    assert run.summary["coalition.answered"] == 70
    assert retrains_of(run)["end"][0] == pytest.approx(84.2)


def test_a_retrain_finishes_during_a_blackout_and_the_old_policy_serves_meanwhile():
    requests = requests_of(record(coalition(blackout(60)))).loc[60:]
    assert requests["version"].tolist() == [1] * 5 + [2] * 55
    assert requests["answer"].notna().all()


def test_with_every_party_gone_the_policy_decides_and_nothing_is_sent():
    run = record(coalition({"kind": "leave", "party": ["a", "b"], "at": 70}))
    assert run.summary["coalition.offline_answered"] == 50
    assert (run.summary["coalition.members"], run.summary["network.sent"]) == (0, 4 * 70)


def test_a_run_with_no_reply_at_all_ends_and_says_why_it_has_no_policy():
    run = record(coalition(), {"network.link.loss": 1})
    assert (run.summary["coalition.requests"], run.summary["coalition.answered"]) == (120, 0)
    assert run.about["warnings"] == ["No policy was learned: no party's reply ever arrived."]


class PlainMean(sim.Aggregation):
    def weights(self, confidences, parties, labels):
        return confidences.mean(axis=0) - 0.5


def test_an_aggregation_that_lets_one_partys_unknown_label_spread_is_named_as_the_cause():
    parties = [party("a"), party("b", labels=["surface", "upper", "middle"])]
    run = sim.run(coalition(parties=parties, policy={"aggregation": PlainMean}, duration=40))
    assert run.about["warnings"][0].startswith("No policy was learned: the aggregation gave NaN for 'deep'")


@pytest.mark.parametrize(("deadline", "replies"), [("200 ms", 2), ("199.999999 ms", 0)])
def test_a_reply_counts_up_to_the_deadline_and_not_after(deadline, replies):
    run = record(coalition(requests={"deadline": deadline}, duration=20))
    assert (requests_of(run)["replies"] == replies).all()
    assert run.summary["network.lost_by_cause.late"] == 20 * (2 - replies)
    assert any("Raise coalition.requests.deadline" in warning for warning in run.about["warnings"]) == (not replies)


def test_a_late_reply_is_not_taken_for_the_next_requests():
    slow = [{"around": "b", "latency": 0.6}]
    run = record(coalition(requests={"deadline": 0.5}, duration=20), {"network.links": slow})
    assert set(run.tables["coalition.replies"]["party"]) == {"a"}


@pytest.mark.parametrize(("fault", "replies"), [("leave", 1), ("crash", 2)])
def test_a_reply_on_its_way_from_a_party_that_has_left_does_not_count(fault, replies):
    run = record(coalition({"kind": fault, "party": "b", "at": 10.15}, duration=20))
    assert requests_of(run).loc[9:11, "replies"].tolist() == [2, replies, 1]


def test_a_party_is_asked_only_while_it_is_a_member():
    faults = [{"kind": "join", "party": "b", "at": 5}, {"kind": "leave", "party": "b", "at": 10, "until": 15}]
    run = record(coalition(*faults, duration=20))
    assert requests_of(run)["replies"].tolist() == ([1] * 5 + [2] * 5) * 2
    assert run.summary["network.lost"] == 0


SPECIALISTS = [party("a", labels=["surface", "upper"]), party("b", labels=["upper", "middle", "deep"])]


def surface_recall(fault):
    """At the end of a long time without the only party that knows `surface`."""
    scenario = coalition(fault | {"at": 100}, parties=SPECIALISTS, policy={"dataset": {"window": 90}}, duration=400)
    late = requests_of(record(scenario)).loc[300:]
    return late[late["truth"] == "surface"]["correct"].mean(), late["made_examples"].any()


def test_a_long_partial_outage_does_not_erase_a_label():
    recall, learned = surface_recall({"kind": "link_down", "around": "a"})
    assert recall > 0.7
    assert learned


def test_a_window_forgets_a_party_that_left():
    assert surface_recall({"kind": "leave", "party": "a"}) == (0, True)


def test_votes_short_of_a_quorum_answer_but_make_no_examples():
    run = record(coalition({"kind": "crash", "party": "b", "at": 10}, policy={"quorum": 2}, duration=40))
    assert (run.summary["coalition.answered"], run.summary["coalition.examples"]) == (40, 40)


def test_at_its_work_limit_the_learners_best_rules_serve_marked_as_not_proved():
    policy = {"features": ["temperature", "salinity", "lat"], "backend": {"work_limit": 0}}
    run = record(coalition(policy=policy, parties=[party("a", unreliable={"noise": 0.5})]))
    assert run.summary["coalition.unproved_retrains"] == run.summary["coalition.retrains"] == 3
    assert b'"optimal": false' in run.files["policies/003.json"]
    assert run.summary["coalition.policy_accuracy"] > 0.7


def test_when_the_learner_fails_the_old_policy_stays(monkeypatch):
    outcomes, learn = iter([True, False, True]), Embedded.learn

    def unreliable(self, task):
        if not next(outcomes):
            raise LearningError("The solver broke.")
        return learn(self, task)

    monkeypatch.setattr(Embedded, "learn", unreliable)
    run = record(coalition())
    assert requests_of(run)["version"].tolist() == [0] * 35 + [1] * 60 + [2] * 25
    assert (run.summary["coalition.retrains"], run.summary["coalition.failed_retrains"]) == (2, 1)
    assert "at 64.2 s: The solver broke." in run.about["warnings"][0]


def test_a_cooldown_delays_a_retrain_which_then_starts_even_in_a_blackout():
    run = record(coalition(blackout(65), policy={"retrain": {"batch": 120, "cooldown": 50}}))
    assert retrains_of(run)["start"].tolist() == pytest.approx([29.2, 84.2])


def test_disagreement_alone_learns_a_first_policy_and_then_rests():
    run = record(coalition(policy={"retrain": {"disagreement": {"window": 40, "above": 0.3}}}, duration=200))
    assert retrains_of(run)[["cause", "points"]].to_numpy().tolist() == [["start", 40]]


@pytest.mark.parametrize(("state", "after"), [("kept", [1] * 5 + [2] * 25), ("lost", [0] * 30)])
def test_an_agent_that_crashes_in_a_retrain_starts_it_again_or_starts_afresh(state, after):
    run = record(coalition({"kind": "crash", "node": "agent", "at": 62, "until": 70, "state": state}, duration=100))
    requests = requests_of(run)
    assert requests.loc[62:69, "answer"].isna().all()
    assert requests.loc[70:, "version"].tolist() == after
    assert retrains_of(run)["error"][1] == "The policy agent went down."


def test_an_agent_that_abstains_answers_only_where_rules_agree():
    policy = {"abstain": True, "scale": 0.4, "features": ["salinity"]}
    requests = requests_of(record(coalition(policy=policy))).loc[35:]
    assert requests["answer"].notna().equals((requests["basis"] == "rule").rename("answer"))
    assert requests["answer"].isna().any()


TIMES = st.integers(0, 600).map(lambda tenths: tenths / 10)
FAULTS = st.builds(
    lambda kind, node, at, length: {"kind": kind, "node": node, "at": at, "until": at + length},
    st.sampled_from(["crash", "leave", "join"]),
    st.sampled_from(["a", "b", "agent"]),
    TIMES,
    TIMES,
)


@contextmanager
def spy(name):
    """The times at which a method of the transport is called."""
    times, method = [], getattr(Transport, name)

    def noted(transport, *arguments, **options):
        times.append(transport.clock.now / 1e9)
        method(transport, *arguments, **options)

    with patch.object(Transport, name, noted):
        yield times


@pytest.mark.slow
@settings(max_examples=12)
@given(st.lists(FAULTS, max_size=4), st.sampled_from([0, 0.3]), st.sampled_from([0.05, 1.5]))
def test_every_request_is_settled_once_whatever_fails(faults, loss, jitter):
    scenario = coalition(*faults, policy={"retrain": {"batch": 40}}, duration=60, requests={"arrivals": "poisson"})
    with spy("send") as sent, spy("_arrive") as arrived:
        run = record(scenario, {"network.link.loss": loss, "network.link.jitter": jitter})
    summary, requests = run.summary, requests_of(run)
    assert requests["request"].tolist() == list(range(summary["coalition.requests"]))
    assert summary["coalition.accuracy"] == pytest.approx(requests["correct"].mean())
    assert summary["coalition.offline_requests"] == (requests["replies"] == 0).sum()
    assert requests[requests["version"] > 0]["answer"].notna().all()
    # Each message takes one hop, and one that is handed over at the last tick is not sent.
    assert summary["network.sent"] == sum(time < 60 for time in sent)
    assert summary["network.delivered"] == len(arrived)
    assert summary["network.in_flight"] <= sum(60 - 0.1 - jitter < time < 60 for time in sent)


@pytest.mark.parametrize(("kind", "node", "replies"), [("leave", "a", 0), ("crash", "agent", 0), ("crash", "a", 1)])
def test_a_reply_no_longer_counts_if_its_party_left_or_the_agent_crashed_while_the_vote_was_open(kind, node, replies):
    # The reply of a is in by 5.2 s, and the vote waits for b until its deadline.
    faults = {"kind": "crash", "node": "b"}, {"kind": kind, "node": node, "at": 5.25, "until": 5.3}
    requests = requests_of(record(coalition(*faults, duration=8, requests={"deadline": 0.5})))
    assert requests["replies"].loc[[4, 5, 6]].tolist() == [1, replies, 1]
