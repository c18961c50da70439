import numpy as np
import pytest

from models.policy.aggregation import Reputations
from sim.running.simulation import simulate
from tests.coalitions import coalition, party
from tests.running import plan, record


def test_trust_follows_its_formula_and_spares_those_who_cannot_be_judged():
    reputations, nan = Reputations(half_life=10), np.nan
    confidences = np.array([[0.9, 0.1, 0], [0.8, 0.2, 0], [0.7, 0.3, 0], [0.4, 0.6, 0], [nan, 0.3, 0.7]])
    for _ in range(10):
        reputations.weigh(confidences, "abcde")
    # Half of the way from 1 to −1/2, which is what always disagreeing on three labels scores.
    assert [reputations.trust(name) for name in "abcde"] == pytest.approx([1, 1, 1, 0.25**2, 1])


def test_a_liar_loses_its_weight_and_earns_it_back():
    liar = party("liar", unreliable={"wrong": 1, "overconfidence": 20, "until": 400})
    parties = [party(name, model="logistic") for name in ("a", "b")] + [liar]
    plain, learned = (
        record(
            coalition(
                parties=parties,
                policy={"aggregation": kind, "dataset": {"window": 30}, "retrain": {"batch": 2000}},
                duration=700,
            )
        )
        for kind in ("margin", "learned_trust")
    )

    def at(result, name, time):
        return np.interp(time, *result.series[f"coalition.{name}"])

    assert at(learned, "parties.liar.trust", 390) < 0.05 < 0.5 < at(learned, "parties.a.trust", 390)
    assert at(learned, "parties.liar.trust", 700) > 0.5
    honest = record(coalition(parties=parties[:2], policy={"retrain": {"batch": 2000}}, duration=400))
    spoilt, cured, best = (at(result, "vote_accuracy", 390) for result in (plain, learned, honest))
    assert cured - spoilt > (best - spoilt) / 2 > 0.02


def test_trust_belongs_to_one_life_of_the_agent():
    parties = [party("a"), party("b"), party("liar", unreliable={"wrong": 1})]
    crash = {"kind": "crash", "node": "agent", "at": 80, "until": 90, "state": "lost"}
    planned = plan(coalition(crash, parties=parties, policy={"aggregation": "learned_trust"}, duration=100))
    first, second = (simulate(planned).series["coalition.parties.liar.trust"] for _ in range(2))
    assert first == second
    assert np.interp(79, *first) < 0.1 < 0.8 < np.interp(92, *first)
