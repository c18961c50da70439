"""The parts of the search, against brute force and made-up systems that need no runs."""

from functools import cache
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sim
from analysis.verdicts import Verdict
from sim.verdicts.search.attacks import FOREVER, Strike, Timing, attack_of
from sim.verdicts.search.hunting import hunt, strategies_for
from sim.verdicts.search.logbook import Effect, Logbook
from sim.verdicts.search.shrinking import Shrinker
from sim.verdicts.search.strategies import by_climbing, by_elimination, by_screening
from sim.verdicts.search.weak_points import small_cuts
from tests.coalitions import coalition, party
from tests.running import plan, small
from tests.sim.verdicts.searching import arsenal_of, relayed

QUIET = {"duration": 1, "sensors": {"learner": "local"}}
ANYTHING = [{"metric": "network.sent", "at_least": 0}]


def logbook_of(arsenal, slack, runs=300):
    """For a system whose one requirement has this slack under an attack."""

    def verdicts(attack):
        return [Verdict("r", "m", slack(attack) >= 0, "", slack=slack(attack), mean_slack=slack(attack))]

    return Logbook(arsenal, verdicts(()), lambda attacks: [Effect(verdicts(each)) for each in attacks], runs)


def overlap(strikes, start, end):
    return max(0, min(end, *(each.end for each in strikes)) - max(start, *(each.start for each in strikes)))


@cache
def crashes(nodes, **threat):
    threats = [{"kind": "crash", "count": 3} | threat]
    sections = {"data": {"synthetic": {"nodes": nodes}}, "sensors": {"learner": "local", "period": 500}}
    return arsenal_of(small(duration=1000, threats=threats, **sections))


@settings(max_examples=12)
@given(seed=st.integers(0, 1000), links=st.integers(0, 2), nodes=st.integers(0, 1))
def test_small_cuts_split_the_network_and_one_is_found_whenever_one_exists(seed, links, nodes):
    graph = nx.connected_watts_strogatz_graph(9, 4, 0.6, seed=seed)
    threats = [{"kind": kind, "count": count} for kind, count in (("link_down", links), ("crash", nodes)) if count]
    arsenal = arsenal_of(relayed(*threats, links=list(map(list, graph.edges)), **QUIET))

    def splits(cut, crashed):
        return not nx.is_connected(nx.restricted_view(graph, crashed, cut))

    found = []
    for aims in small_cuts(arsenal):
        attack = arsenal.attack(aims, Timing(0))
        assert arsenal.allows(attack)
        faults = arsenal.faults(attack)
        cut = [tuple(map(int, fault["between"])) for fault in faults if "between" in fault]
        crashed = [int(fault["node"]) for fault in faults if "node" in fault]
        assert crashed or splits(cut, [])
        found.append(splits(cut, crashed))
    every = ((cut, crashed) for cut in combinations(graph.edges, links) for crashed in combinations(graph, nodes))
    assert any(found) == any(splits(*each) for each in every)


@given(needed=st.integers(1, 3), start=st.integers(0, 700), width=st.integers(20, 300), share=st.floats(0.05, 0.95))
def test_shrinking_ends_near_the_least_faults_and_is_locally_minimal(needed, start, width, share):
    def slack(attack):
        own = [strike for strike in attack if strike.target < needed]
        return share * width - (overlap(own, start, start + width) if len(own) == needed else 0)

    logbook = logbook_of(crashes(6), slack)
    logbook.learn([whole := attack_of(Strike(0, target, 0, FOREVER) for target in range(3))])
    shrinker = Shrinker(logbook, whole)
    assert shrinker.shrink(0)
    assert (len(shrinker.attack), slack(shrinker.attack) < 0) == (needed, True)
    for strike in shrinker.attack:
        others, length = [each for each in shrinker.attack if each != strike], min(strike.end, 1000) - strike.start
        assert slack([*others, strike._replace(start=strike.start + length / 5)]) >= 0
        assert slack([*others, strike._replace(end=strike.start + 0.8 * length)]) >= 0
        assert length < share * width / 0.6
    assert 300 - logbook.left < 100


@pytest.mark.parametrize("runs", [1, 2, 5, 11])
def test_shrinking_that_runs_out_still_holds_a_break_and_claims_no_more(runs):
    logbook = logbook_of(crashes(6), lambda attack: 10 - (overlap(attack, 300, 400) if attack else 0), runs)
    logbook.learn([whole := attack_of(Strike(0, target, 0, FOREVER) for target in range(3))])
    shrinker = Shrinker(logbook, whole)
    assert not shrinker.shrink(0)
    assert (logbook.left, logbook.breaking([shrinker.attack])) == (0, [shrinker.attack])


def test_screening_finds_three_among_400_that_nothing_marks():
    weak = {57, 211, 398}
    logbook = logbook_of(crashes(400), lambda attack: 2.5 - sum(strike.target in weak for strike in attack), 100)
    found, _ = hunt(logbook, {"screening": by_screening(logbook, [Timing(0)], np.random.default_rng(0))})
    assert {strike.target for strike in found} == weak


def test_elimination_finds_three_among_400_that_do_no_harm_until_all_are_struck():
    weak = {57, 211, 398}
    logbook = logbook_of(crashes(400), lambda attack: 0.5 - (weak <= {strike.target for strike in attack}), 100)
    found, _ = hunt(logbook, {"elimination": by_elimination(logbook, [Timing(0)], np.random.default_rng(0))})
    assert {strike.target for strike in found} == weak


@pytest.mark.parametrize("seed", range(3))
def test_climbing_moves_a_fault_onto_the_weak_time(seed):
    arsenal = crashes(6, count=1, longest=50)
    logbook = logbook_of(arsenal, lambda attack: 45 - sum(overlap([each], 620, 670) for each in attack), 150)
    logbook.learn([arsenal.attack([(0, 0)], Timing(580))])
    found, _ = hunt(logbook, {"climbing": by_climbing(logbook, [Timing(0)], np.random.default_rng(seed))})
    assert 615 < found[0].start < 625


SPARING = {"except": [0, 1]}
FLEET = coalition(parties=[party("a"), {"name": "b", "fleet": {"sensors": 3}, "examples": 60}], duration=12)


@pytest.mark.parametrize(
    "scenario",
    [
        relayed({"kind": "link_down"} | SPARING, {"kind": "crash", "state": "lost"} | SPARING),
        relayed({"kind": "jamming", "radius": 40} | SPARING, {"kind": "out_of_reach"} | SPARING),
        relayed({"kind": "stuck", "value": 0} | SPARING, {"kind": "sensor_drift", "by": 1} | SPARING),
        relayed({"kind": "blackout"}, {"kind": "partition"}),
        FLEET | {"threats": [{"kind": "leave", "among": "parties"}, {"kind": "link_down"}, {"kind": "stuck"}]},
    ],
    ids=lambda scenario: scenario["threats"][0]["kind"],
)
def test_every_attack_keeps_to_its_threats_and_can_be_planned(scenario):
    limits = {"count": 2, "from": 2.05, "until": 11, "longest": 3.3}
    scenario = scenario | {"require": ANYTHING, "threats": [threat | limits for threat in scenario["threats"]]}
    arsenal = arsenal_of(scenario)
    logbook = logbook_of(
        arsenal, lambda attack: 100 - sum(each.target % 3 + each.start / 9 for each in attack) % 50, 90
    )
    found, tried = hunt(logbook, strategies_for(logbook, plan(scenario).scenario, sim.run(scenario), 0))
    assert (found, tried.total(), len(tried)) == (None, 90, 5)
    assert all(2.05 <= each.start < each.end <= min(11, each.start + 3.3 + 1e-9) for a in logbook.effects for each in a)
    assert all(sum(each.threat == threat for each in attack) <= 2 for attack in logbook.allowed for threat in range(3))
    faults = [fault for attack in logbook.allowed for fault in arsenal.faults(attack)]
    timetable = plan(scenario, {"faults": faults}).timetable
    if "except" in scenario["threats"][0]:
        assert not {0, 1} & {*timetable.lives.stops, *timetable.reading_faults}
        assert timetable.wiring.link_between[0, 1] not in timetable.cuts.spans


def test_a_fault_names_one_link_of_a_fleets_gateway_and_a_party_leaves_whole():
    scenario = FLEET | {"threats": [{"kind": "link_down"}, {"kind": "leave", "among": "parties"}]}
    arsenal = arsenal_of(scenario)

    def struck(threat):
        attacks = (arsenal.attack([(threat, target)], Timing(0)) for target in range(len(arsenal.targets[threat])))
        return [plan(scenario, {"faults": arsenal.faults(attack)}).timetable for attack in attacks]

    assert {len(timetable.cuts.spans) for timetable in struck(0)} == {2}
    assert sorted(len(timetable.lives.leaves) for timetable in struck(1)) == [1, 3]
