"""What happens at exactly the same tick, and to packets that a fault catches."""

import math

import pytest

from sim.clock import Phase, ticks
from sim.recording.recorder import Recorder
from sim.world.world import World
from tests.running import plan, record, small

LINE = {"kind": "networkx", "generator": "path_graph"}


def two_sensors(link, deadline=0.5, duration=10):
    sensors = {"deadline": deadline, "learner": "conservative"}
    return record(small(duration=duration, data={"synthetic": {"nodes": 2}}, network={"link": link}, sensors=sensors))


def send(times, link, faults=(), nodes=2, topology=LINE):
    """Send from the first node to the last. Returns the arrival times, and the losses by cause."""
    data, network = {"synthetic": {"nodes": nodes}}, {"topology": topology, "link": link}
    planned = plan(small(duration=20, data=data, network=network, faults=list(faults)))
    world, arrivals = World(planned.timetable, planned.interval), []
    world.transport.listen(nodes - 1, "test", lambda message: arrivals.append(world.clock.now / 1e9))
    for time in times:
        event = world.clock.at(ticks(time), Phase.ACTION)
        event.callbacks.append(lambda _: world.transport.send(0, nodes - 1, "test", None, 0))
    recorder = Recorder(world, [], planned.window, lambda share: None)
    world.clock.env.run(recorder.process)
    summary = recorder.finish().summary
    return arrivals, {name.split(".")[-1]: count for name, count in summary.items() if "by_cause" in name and count}


def test_a_reply_exactly_at_the_deadline_counts():
    assert two_sensors({"latency": "250 ms"}).summary["sensors.exchange_success"] == 1


def test_a_reply_one_tick_later_is_lost_as_late():
    summary = two_sensors({"latency": "250 ms"}, deadline=0.499999999).summary
    assert (summary["sensors.exchange_success"], summary["network.lost_by_cause.late"]) == (0, 20)


def test_a_late_query_is_answered_and_never_taken_for_a_later_round():
    summary = two_sensors({"latency": 1.1}).summary
    assert summary["sensors.exchange_success"] == 0
    counts = [summary[f"network.{name}"] for name in ("sent", "delivered", "lost_by_cause.late", "in_flight")]
    assert counts == [2 * (10 + 9), 2 * 9, 2 * 8, 2 * 2]


@pytest.mark.parametrize(("duration", "deadline", "updates"), [(10, 1, 20), (10.4, 0.5, 20), (10.5, 0.5, 22)])
def test_a_round_counts_if_its_deadline_is_within_the_run(duration, deadline, updates):
    assert two_sensors({}, deadline, duration).summary["sensors.updates"] == updates


def test_a_run_shorter_than_a_round_still_ends():
    summary = two_sensors({}, duration=0.1).summary
    assert summary["sensors.updates"] == 0
    assert math.isnan(summary["sensors.exchange_success"])


def test_a_fault_holds_from_its_first_tick_but_not_at_its_last_and_spares_packets_in_flight():
    blackout = {"kind": "blackout", "at": 2, "until": 4}
    assert send([1.5, 2, 3.999999999, 4], {"latency": 1}, [blackout]) == ([2.5, 5], {"blackout": 2})


def test_a_packet_is_lost_if_its_receiver_is_down_on_arrival():
    crash = {"kind": "crash", "node": 1, "at": 2, "until": 4}
    assert send([0.5, 1, 2.5, 3], {"latency": 1}, [crash]) == ([1.5, 4], {"node_down": 2})


def test_a_packet_from_before_a_restart_is_stale():
    assert send([1], {"latency": 5}, [{"kind": "crash", "node": 1, "at": 2, "until": 3}]) == ([], {"stale": 1})


def test_a_crash_empties_the_senders_queue_but_not_the_air():
    crash = {"kind": "crash", "node": 0, "at": 2, "until": 2.5}
    link = {"bandwidth": 128, "latency": 3}  # a second for each 16-byte packet
    assert send([0, 0, 0, 0, 2.5], link, [crash]) == ([4, 5, 6.5], {"node_down": 2})


def test_a_queued_packet_meets_the_link_as_it_is_when_its_turn_comes():
    blackout = {"kind": "blackout", "at": 0.5, "until": 1.5}
    assert send([0, 0, 0], {"bandwidth": 128}, [blackout]) == ([1, 3], {"blackout": 1})


def test_a_place_in_the_queue_is_free_at_the_tick_its_packet_leaves():
    assert send([0, 0, 0, 1], {"bandwidth": 128, "queue": 1}) == ([1, 2, 3], {"queue_full": 1})


def test_a_retry_outlasts_a_short_outage():
    link = {"latency": 1, "retries": 2, "retry_after": 2}
    assert send([0], link, [{"kind": "blackout", "until": 3}]) == ([5], {})


def test_a_distant_node_is_reached_hop_by_hop_and_around_a_fault():
    ring = {"kind": "edges", "links": [[0, 1], [1, 4], [0, 2], [2, 3], [3, 4]]}
    faults = [{"kind": "crash", "node": 1, "at": 5}, {"kind": "link_down", "between": [2, 3], "at": 10}]
    assert send([0, 5, 10], {"latency": 1}, faults, nodes=5, topology=ring) == ([2, 8], {"no_route": 1})
