"""Batteries against sums that can be done by hand."""

import math

import numpy as np
import pytest

from sim.network.medium.transport import SteppedTransport
from sim.settings import limits
from tests.coalitions import coalition
from tests.running import ACCEPTANCE, network_counts, placed, record, shoal, small

BATTERY = ACCEPTANCE / "radio/battery.yaml"
QUIET = {"traffic.0.every": "100 d"}


def test_the_sender_dies_when_its_frames_and_its_listening_have_cost_it_all():
    life = 10 / (0.05 + 0.95 * 10 * 57 * 32e-6)
    assert record(BATTERY).summary["battery.first_death"] == pytest.approx(life, rel=1e-3)
    short = record(BATTERY, {"duration": 100}).summary
    assert np.isnan(short["battery.first_death"])
    assert short["battery.shortest_life"] == pytest.approx(life)


def test_a_dead_node_sends_relays_moves_and_spends_nothing(tmp_path):
    network = {
        "topology": {"kind": "edges", "links": [[0, 1], [1, 2]]},
        "radio": {"draw": dict.fromkeys(["send", "receive", "listen"], 0.1)},
        "battery": {"capacity": 1.05, "nodes": 1},
        "movement": {"kind": "waypoints", "nodes": 1, "points": [[50, 30]], "speed": 1},
    }
    traffic = {"to": 0, "every": 1, "size": 10, "arrivals": "staggered"}
    scenario = placed(tmp_path, [(0, 0), (50, 0), (100, 0)], {"duration": 30, "network": network, "traffic": traffic})
    result, until_death = record(scenario), record(scenario, {"duration": 10.5})
    assert result.summary["battery.first_death"] == pytest.approx(10.5)
    assert result.summary["network.delivered"] == until_death.summary["network.delivered"] > 25
    assert result.summary["traffic.missed"] + result.summary["traffic.offered"] == 60
    for column in ("frames", "send_energy", "receive_energy", "listen_energy"):
        assert result.tables["nodes"][column][1] == pytest.approx(until_death.tables["nodes"][column][1])
    assert result.tables["node_frames"].query("node == 1")["y"].max() == pytest.approx(10.5, abs=0.05)


def test_a_steady_harvest_brings_a_node_back_again_and_again():
    battery = {"capacity": 1, "harvest": 0.01, "restart": 0.5, "nodes": 0}
    result = record(BATTERY, QUIET | {"network.battery": battery, "duration": 200})
    spans = result.tables["empty_batteries"][["start", "end"]].to_numpy()
    np.testing.assert_allclose(spans, [(25, 75), (87.5, 137.5), (150, 200)])
    assert result.tables["node_outages"]["start"].tolist() == spans[:, 0].tolist()


def test_a_days_sun_gives_the_area_under_its_curve():
    battery = {"capacity": 10_000, "harvest": 0.04, "daylight": "10 h", "sunrise": "7 h", "nodes": 0}
    result = record(BATTERY, QUIET | {"network.battery": battery, "duration": "1 d"})
    assert result.tables["nodes"]["harvested"][0] == pytest.approx(0.04 * 36_000 * 2 / math.pi)
    times, charges = result.tables["node_frames"].query("node == 0")[["time", "charge"]].to_numpy().T
    assert np.interp(6 * 3600, times, charges) == pytest.approx(1 - 0.05 * 6 * 3600 / 10_000, abs=1e-4)


def test_the_charge_that_is_shown_is_the_one_that_settling_finds(monkeypatch):
    charges, gaps = SteppedTransport.charges, []

    def compared(transport):
        shown = charges(transport)
        transport.settle()
        gaps.append(shown - transport.medium.nodes["charge"])
        return shown

    monkeypatch.setattr(SteppedTransport, "charges", compared)
    changes = {
        "duration": 10,
        "record.every": "37 ms",
        "network.battery": {"capacity": 10, "idle": 0.002, "harvest": 0.001},
        "network.radio.wake": {"every": 1, "for": 0.5},
        "network.radio.draw": {"send": 1, "receive": 0.07, "listen": 0.05, "sleep": 0.003},
        "traffic.0.every": "20 ms",
        "faults": [{"kind": "crash", "node": 0, "at": 6, "until": 8}],
    }
    record(BATTERY, changes)
    assert len(gaps) > 250
    np.testing.assert_allclose(gaps, 0, atol=1e-12)


def test_a_full_battery_takes_no_more():
    result = record(BATTERY, QUIET | {"network.battery": {"capacity": 1, "harvest": 5}})
    assert result.summary["battery.lowest_charge"] == 1
    assert result.tables["nodes"]["harvested"][0] == pytest.approx(0.05 * 300)


def test_a_radio_sleeps_outside_its_window_but_for_the_guard_times():
    changes = {"network.radio.wake": {"every": 1, "for": 0.1}, "network.radio.draw.sleep": 0.001, "duration": 100}
    node = record(BATTERY, QUIET | changes).tables["nodes"].iloc[0]
    awake = 100 * (0.1 + 2 * 2 * 40e-6 * 10)
    assert node["listen_energy"] + node["receive_energy"] == pytest.approx(0.05 * awake)
    assert node["sleep_energy"] == pytest.approx(0.001 * (100 - awake))


@pytest.mark.parametrize("learner", ["two_sided", "gossip"])
def test_samples_and_updates_draw_on_the_battery(learner):
    battery = {"capacity": 1, "sensing": 0.07, "computing": 0.03}
    summary = record(small(network={"battery": battery}, sensors={"learner": learner, "deadline": 0.5})).summary
    assert summary["sensors.updates"] == 6 * 10
    assert summary["battery.first_death"] == pytest.approx(9.5)
    assert summary["network.nodes_up"] == 0


def test_how_often_a_run_is_measured_does_not_move_a_death():
    rare, often = (record(BATTERY, {"record.every": every}) for every in (100, 0.37))
    assert rare.summary == often.summary
    assert network_counts(rare)["delivered"] > 1000


def test_a_node_that_joins_late_is_not_given_a_longer_life_for_it():
    late = {"faults": [{"kind": "join", "node": [0, 1], "at": 90}], "duration": 100}
    assert record(BATTERY, QUIET | late | {"traffic.0.arrivals": "staggered"}).summary[
        "battery.shortest_life"
    ] == pytest.approx(90 + 10 / 0.05)


@pytest.mark.parametrize(("capacity", "lowest", "empty"), [(2000, 0, 1), (4000, 1 - 0.05 * 12 * 3600 / 4000, 0)])
def test_nights_count_though_every_measurement_falls_at_sunset(capacity, lowest, empty):
    battery = {"capacity": capacity, "harvest": 20, "daylight": "12 h", "sunrise": "12 h", "nodes": 0}
    summary = record(BATTERY, QUIET | {"network.battery": battery, "duration": "3 d", "record.every": "1 d"}).summary
    assert summary["battery.lowest_charge"] == pytest.approx(lowest, abs=1e-3)
    assert summary["battery.empty"] == empty


def test_a_lump_leaves_no_event_behind(monkeypatch):
    monkeypatch.setattr(limits, "UNDER_WAY", 1000)
    network = {"radio": None, "link": {"send_energy": 1e-5}, "battery": {"capacity": 10, "idle": 0.05, "nodes": 1}}
    changes = {f"network.{key}": value for key, value in network.items()} | {
        "traffic.0.every": 0.01,
        "traffic.0.size": 1,
    }
    assert record(BATTERY, changes).summary["battery.first_death"] == pytest.approx(10 / 0.058, abs=0.01)


def test_a_delivery_that_leaves_out_dead_senders_passes_with_a_caution():
    judged = shoal("test", BATTERY, "--set", "require=[{metric: traffic.delivery, at_least: 0.9}]")
    assert "never sent: bound traffic.served too" in " ".join(judged.out.split())


def test_an_empty_list_of_nodes_puts_nobody_on_the_mains():
    batteries = [{"capacity": 10}, {"capacity": "unlimited", "nodes": []}]
    assert record(BATTERY, QUIET | {"network.battery": batteries}).summary["battery.empty"] == 2


def test_a_links_radio_draws_each_power_for_its_time():
    link = {"bandwidth": 8000, "latency": 0.01, "draw": {"send": 1, "receive": 0.5, "listen": 0.1}}
    changes = {"network.radio": None, "network.battery": None, "network.link": link, "duration": 100}
    spent = record(BATTERY, changes).tables["nodes"][["send_energy", "receive_energy", "listen_energy"]]
    np.testing.assert_allclose(spent, [(0, 20, 6), (40, 0, 6)])  # 40 ms in each 100


def test_a_node_that_is_down_pays_for_no_sample():
    crash = {"kind": "crash", "node": 0, "at": 10, "until": 25}
    nodes = record(small(network={"battery": {"capacity": 100, "sensing": 1}}, faults=[crash])).tables["nodes"]
    assert nodes["sensing_energy"].tolist() == [25] + [40] * 5


def test_with_tdma_a_radio_is_awake_for_its_own_slot_and_its_neighbours(tmp_path):
    radio = {"access": "tdma", "slot": 0.1, "cycle": 1, "resync": 0, "turnaround": 0, "draw": {"sleep": 1}}
    network = {"topology": {"kind": "range", "radius": 15}, "radio": radio}
    scenario = {"duration": 10, "network": network, "traffic": {"to": 0, "every": 100, "size": 1}}
    nodes = record(placed(tmp_path, [(0, 0), (10, 0), (20, 0), (30, 0)], scenario)).tables["nodes"]
    np.testing.assert_allclose(nodes["sleep_energy"], [8, 7, 7, 8])


def test_a_coalition_pays_for_each_request_and_each_training():
    scenario = coalition(duration=100, deciders=[{"name": "ship", "requests": {"every": 2}}])
    nodes = record(scenario, {"network.battery": {"capacity": 1000, "computing": 1}}).tables["nodes"]
    assert nodes["computing_energy"].tolist() == [100 + 3, 100, 100, 50]


def test_messages_that_a_dead_sender_never_sent_are_not_served():
    summary = record(BATTERY, {"duration": 180}).summary
    assert summary["traffic.delivery"] > 0.999
    assert summary["traffic.served"] == pytest.approx(1485 / 1800)
