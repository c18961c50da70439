"""A run says when much came too late, and which keys to change."""

import re

import pytest

import sim
from analysis.closing import run_opening
from tests.coalitions import fleet_coalition, party
from tests.running import small

UPDATES = "{} updates reached the server after the deadline: raise the sensors' `deadline` and `period`."
AVERAGES = "{} averages reached clients after the next round had begun: raise the sensors' `period`."


def said(scenario, overrides):
    """The first sentence of each warning of lateness."""
    warnings = run_opening(sim.run(scenario, overrides)).warnings
    return [re.split(r"(?<=\.) ", warning)[0] for warning in warnings if ": raise " in warning]


def training(kind):
    """Ten rounds of six sensors that are all linked."""
    learner = {"kind": kind, "model": "linear"}
    return small(duration=10, sensors={"learner": learner}, network={"topology": "complete"})


@pytest.mark.parametrize("medium", [{}, {"battery": "1 kJ"}], ids=["links", "stepped"])
@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"network.link.latency": 0.5}, []),
        ({"network.link.latency": 0.1, "network.link.loss": 0.6}, []),
        ({"network.link.latency": 0.1, "sensors.clocks": "out_of_step"}, []),
        ({"network.link.latency": 0.7}, [UPDATES.format("50 of 60"), AVERAGES.format("45 of 45")]),
        ({"network.link.latency": 2.1}, [UPDATES.format("40 of 50"), AVERAGES.format("40 of 40")]),
        ({"network.link.latency": 0.7, "sensors.deadline": 0.8}, [AVERAGES.format("45 of 45")]),
        ({"network.link.latency": 0.7, "sensors.deadline": 1, "sensors.period": 2}, []),
        ({"sensors.compute_time": 0.7}, [UPDATES.format("60 of 60")]),
        ({"sensors.roles.slow": {"nodes": "5", "compute_time": 0.7}}, []),
    ],
)
def test_fedavg_counts_the_updates_and_averages_that_were_late(changes, expected, medium):
    assert said(training("fedavg"), changes | {f"network.{key}": value for key, value in medium.items()}) == expected


@pytest.mark.parametrize("kind", ["dsgd", "gradient_tracking", "push_sum", "choco"])
def test_an_algorithm_counts_the_updates_that_were_computed_too_late(kind):
    (warning,) = said(training(kind), {"sensors.compute_time": 0.7})
    assert warning.startswith(f"60 of 60 updates of {kind} were computed after the deadline")
    assert said(training(kind), {"sensors.compute_time": 0.7, "sensors.deadline": 0.8}) == []


@pytest.mark.parametrize(
    ("scenario", "link"),
    [(small(), "network.link"), (fleet_coalition("two_sided", duration=40), "coalition.parties.buoys.fleet.link")],
)
def test_the_keys_that_a_warning_of_late_replies_names_cure_it(scenario, link):
    slow = {f"{link}.latency": 0.3}
    (warning,) = said(scenario, slow)
    deadline, period = re.search(r"100% of queries had no reply: raise (\S+) and (\S+)\.$", warning).groups()
    assert said(scenario, slow | {deadline: 1.5, period: 2}) == []
    assert said(scenario, {f"{link}.loss": 0.6}) == []


@pytest.mark.parametrize("medium", [{}, {"network.battery": "1 kJ"}], ids=["links", "stepped"])
@pytest.mark.parametrize("kind", ["dsgd", "gradient_tracking", "push_sum", "choco"])
def test_an_algorithm_counts_the_updates_that_reached_neighbours_late(kind, medium):
    for latency in (0.7, 2.1):
        (warning,) = said(training(kind), medium | {"network.link.latency": latency})
        assert re.match(r"(\d+) of \1 updates reached neighbours after the deadline: raise sensors.deadline", warning)
    assert said(training(kind), medium | {"network.link.latency": 0.5, "network.link.loss": 0.5}) == []


@pytest.mark.parametrize("deadline", [0.5, 1])
def test_what_is_computed_just_at_the_deadline_cannot_arrive_by_it(deadline):
    changes = {"network.link.latency": 0.1, "sensors.deadline": deadline, "sensors.compute_time": deadline}
    (warning,) = said(training("dsgd"), changes)
    assert re.match(r"(\d+) of \1 updates reached neighbours after the deadline", warning)


def test_late_votes_are_not_laid_to_a_fleet_that_only_loses_packets():
    scenario = fleet_coalition("two_sided", duration=40, loss=0.2)
    scenario["coalition"]["parties"].append(party("b"))
    late_votes = {"network.link.latency": 1.5, "coalition.requests.every": 0.2}
    assert said(scenario, late_votes) == []
    (warning,) = said(scenario, late_votes | {"coalition.parties.buoys.fleet.link.latency": 0.3})
    assert "100% of queries had no reply" in warning
