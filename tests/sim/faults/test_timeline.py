import json
import math

import numpy as np
import pytest
from hypothesis import given

import sim
from sim.world.lives import Outage
from tests.reference.network import END
from tests.reference.sensors import KernelSensors
from tests.running import plan, record, small
from tests.strategies import faults, scenarios

SECOND, NEVER = 10**9, 2**63 - 1
LOSSY = {"link": {"loss": [0.2, {"kind": "bursty", "rate": 0.2, "mean_outage": 3}], "jitter": 0.1}}
CHURN = {"kind": "churn", "mean_up": 10, "mean_down": 2}


def model(result, sensor):
    return json.loads(result.files["sensors.models.json"])["sensors"][str(sensor)]


@given(scenarios({"kind": "two_sided"}))
def test_any_timeline_ends_conserves_packets_and_repeats(scenario):
    # Measurements fall between the ticks at which packets are handed over.
    scenario["record"] = {"every": 0.370000001}
    result = record(scenario)
    reference, open_packets = KernelSensors(plan(scenario)), []
    for time in result.series["network.in_flight"][0][:-1]:
        reference.net.at(round(time * SECOND), END).callbacks.append(
            lambda _: open_packets.append(len(reference.net.open))
        )
    at_the_end = reference.net.run()["in_flight"]
    assert result.series["network.in_flight"][1][1:] == [*open_packets[1:], at_the_end]
    assert result.tables["links"].sent.sum() == result.summary["network.sent"]
    again = record(plan(scenario).scenario.written(), {"record.every": 0.3})
    assert json.dumps(again.summary) == json.dumps(result.summary)


@given(faults())
def test_adding_a_fault_leaves_the_data_and_the_other_outages(fault):
    before, after = plan(small(network=LOSSY, faults=[CHURN])), plan(small(network=LOSSY, faults=[fault, CHURN]))
    assert (before.timetable.wiring.records == after.timetable.wiring.records).all()
    np.testing.assert_array_equal(*(p.parts[0].fleet.stream.block(0, 40, {}).targets for p in (before, after)))
    for node, stops in before.timetable.lives.stops.items():
        assert set(stops) <= set(after.timetable.lives.stops[node])


def test_a_fault_on_one_link_leaves_every_other_links_packets_alone():
    cut = {"kind": "link_down", "between": [0, 1], "at": 5, "until": 30}
    network = LOSSY | {"topology": "complete"}
    before, after = (record(small(network=network, faults=[CHURN, *more])).tables["links"] for more in ([], [cut]))
    changed = before[(before.sent != after.sent) | (before.delivered != after.delivered)]
    assert set(zip(changed.source, changed.target, strict=True)) == {(0, 1), (1, 0)}


def test_changing_the_learner_leaves_the_outages_and_the_losses():
    kinds = ("conservative", "two_sided", "local")
    first, second, alone = (record(small(network=LOSSY, faults=[CHURN], sensors={"learner": kind})) for kind in kinds)
    assert first.tables["links"].delivered.equals(second.tables["links"].delivered)
    for name in ("links_down", "node_outages"):
        assert first.tables[name].equals(alone.tables[name])
    assert first.tables["sensors.rows"].target.equals(alone.tables["sensors.rows"].target)


def test_overlapping_outages_merge_and_lose_state_if_any_does():
    timeline = [
        {"kind": "crash", "node": 0, "at": 5, "until": 10},
        {"kind": "leave", "node": 0, "at": 10, "state": "lost"},
        {"kind": "join", "node": 0, "at": 20, "until": 30, "fetch_model": True},
        {"kind": "join", "node": 1, "at": 7},
    ]
    timetable = plan(small(faults=timeline)).timetable
    assert timetable.lives.outages(0) == [Outage(5 * SECOND, 20 * SECOND, True, True), Outage(30 * SECOND, NEVER)]
    assert [(spell.start, spell.end) for spell in timetable.lives.absences(0)] == [
        (10 * SECOND, 20 * SECOND),
        (30 * SECOND, NEVER),
    ]
    assert timetable.lives.outages(1) == [Outage(0, 7 * SECOND)]


def test_one_fault_ending_does_not_heal_another():
    timeline = [{"kind": "blackout", "at": 5, "until": 30}, {"kind": "blackout", "at": 10, "until": 15}]
    assert record(small(faults=timeline)).summary["sensors.exchange_success"] == 15 / 40


def test_a_crash_abandons_the_round_and_keeps_or_loses_the_model():
    crash = {"kind": "crash", "node": 0, "at": 30.2, "until": 39.9}
    kept, lost = record(small(faults=[crash])), record(small(faults=[crash | {"state": "lost"}]))
    assert kept.summary["sensors.updates"] == 5 * 40 + 30
    assert model(kept, 0) == model(record(small(duration=30)), 0)
    assert model(lost, 0)["points"] == []


def test_a_newcomer_fetches_its_nearest_neighbours_model_and_pays_for_it():
    join = {"kind": "join", "node": 0, "at": 39.6, "fetch_model": True}
    result = record(small(faults=[join], sensors={"learner": "local"}))
    links = result.tables["links"].query("source == 0")
    nearest = model(result, links.target[links.length.idxmin()])
    assert sorted(model(result, 0)["points"]) == sorted(nearest["points"])
    assert result.summary["network.bytes"] == 16 + 16 + 8 * 2 * len(nearest["points"])


def test_a_newcomer_tries_other_neighbours_and_then_gives_up():
    timeline = [{"kind": "join", "node": 0, "at": 5, "fetch_model": True}, {"kind": "blackout"}]
    result = record(small(faults=timeline, sensors={"learner": "local"}))
    assert result.summary["network.sent"] == 8
    assert (result.tables["links"].sent > 0).sum() >= 4


def test_a_run_ends_when_everyone_has_left():
    summary = record(small(faults=[{"kind": "leave", "nodes": "sensors", "at": 10}])).summary
    assert (summary["sensors.updates"], summary["sensors.running"]) == (60, 0)
    assert math.isnan(summary["sensors.test_mse"])


def test_jamming_cuts_the_links_of_the_nodes_inside():
    where = plan(small()).timetable.wiring.tracks.positions[0, 2].tolist()
    links = record(small(faults=[{"kind": "jamming", "center": where, "radius": 1}])).tables["links"]
    assert ((links.delivered == 0) == ((links.source == 2) | (links.target == 2))).all()


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ({"kind": "stuck"}, lambda good: np.full(10, good[9])),
        ({"kind": "stuck", "value": 7}, lambda good: np.full(10, 7.0)),
        ({"kind": "sensor_drift", "by": 6, "per": "1 min"}, lambda good: good[10:20] + 0.1 * np.arange(10)),
    ],
)
def test_a_faulty_instrument_changes_only_its_own_readings_in_the_targets_units(fault, expected):
    planned = plan(small(faults=[fault | {"node": 1, "at": 10, "until": 20}]))
    fleet = planned.parts[0].fleet
    good, read = (
        fleet.stream.block(0, 40, broken).targets[..., 0] + fleet.scaling.target_shift
        for broken in ({}, planned.timetable.instruments())
    )
    good[1, 10:20] = expected(good[1])
    np.testing.assert_allclose(read, good)


@pytest.mark.parametrize(
    ("spells", "away"),
    [
        ([("leave", 10, 20), ("leave", 20, 30)], [(10, 30)]),
        ([("leave", 10, 30), ("leave", 15, 20)], [(10, 30)]),
        ([("leave", 10, None), ("leave", 15, 20)], [(10, None)]),
        ([("leave", 10, 30), ("join", 20, None)], [(10, 20)]),
        ([("join", 5, 20), ("join", 10, 30)], [(0, 5), (30, None)]),
        ([("join", 5, 10), ("join", 10, 20), ("join", 25, None)], [(0, 5), (20, 25)]),
        ([("join", 0, None), ("leave", 5, None), ("join", 9, None)], [(5, 9)]),
        ([("join", 5, 5)], [(0, None)]),
    ],
)
def test_comings_and_goings_that_touch_or_overlap(spells, away):
    timeline = [{"kind": kind, "node": 0, "at": at, "until": until} for kind, at, until in spells]
    expected = [Outage(start * SECOND, NEVER if end is None else end * SECOND) for start, end in away]
    assert plan(small(faults=timeline)).timetable.lives.outages(0) == expected


@pytest.mark.parametrize(
    ("fault", "same"),
    [
        ({"kind": "crash", "at": 20, "until": 40, "state": "lost"}, {"until": None}),
        ({"kind": "crash", "at": 40}, {"at": 50}),
        ({"kind": "join", "at": 5, "until": 40}, {"until": None}),
    ],
)
def test_a_faults_edge_at_the_very_end_changes_nothing(fault, same):
    first, second = (record(small(faults=[fault | {"nodes": [0, 1]} | change])).summary for change in ({}, same))
    assert first == second


def readings(timeline, **sections):
    """What sensor 1 reports in each round, less the truth."""
    planned = plan(small(faults=[fault | {"node": 1} for fault in timeline], **sections))
    stream = planned.parts[0].fleet.stream
    return [stream.block(0, 40, broken).targets[1, :, 0] for broken in ({}, planned.timetable.instruments())]


DRIFT, STUCK = {"kind": "sensor_drift", "by": 1}, {"kind": "stuck", "at": 20, "until": 30}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("other", "held"),
    [
        (DRIFT, lambda good: good[19] + 19),
        (DRIFT | {"until": 20}, lambda good: good[19] + 19),
        (DRIFT | {"until": 19}, lambda good: good[19]),
        (DRIFT | {"at": 25}, lambda good: good[19]),
        ({"kind": "stuck", "at": 10, "until": 20}, lambda good: good[9]),
        ({"kind": "stuck", "at": 10}, lambda good: good[9]),
        ({"kind": "crash", "at": 10.5, "until": 25}, lambda good: good[10]),
        ({"kind": "crash", "at": 10.5, "until": 19}, lambda good: good[19]),
    ],
)
def test_a_stuck_sensor_repeats_what_it_last_reported_in_whatever_order_faults_are_listed(other, held, order):
    good, read = readings([other, STUCK][::order])
    assert read[20:30] == pytest.approx(np.full(10, held(good)))


def test_a_sensor_with_rare_rows_sticks_at_the_drift_of_its_last_row(tmp_path):
    rows = [f"{station},{time},0.5,10" for station in "01" for time in range(0, 40, 7)]
    (tmp_path / "rows.csv").write_text("\n".join(["station,time,depth,value", *rows]))
    data = {"station": "station", "time": "time", "order": "time", "inputs": "depth", "target": "value"}
    good, read = readings([DRIFT, STUCK], data=data | {"source": tmp_path / "rows.csv"})
    assert (read - good)[[14, 21, 28, 35]].tolist() == [14, 14, 14, 35]


@pytest.mark.parametrize(
    "fault",
    [
        {"kind": "crash", "node": "sensors", "state": "lost", "at": 30, "until": 30},
        {"kind": "crash", "node": 1, "at": 30, "until": 30 + 1e-12},
        {"kind": "leave", "node": 1, "at": 30, "until": 30},
        {"kind": "blackout", "at": 30, "until": 30},
        {"kind": "join", "node": 1},
        {"kind": "stuck", "node": 1, "at": 30, "until": 30},
        {"kind": "churn", "mean_up": "10 days", "mean_down": 1, "at": 30, "until": 31},
        {"kind": "partition", "sides": ["sensors"], "at": 30, "until": 35},
    ],
)
def test_a_fault_that_does_nothing_is_warned_of_and_not_recovered_from(fault):
    result = record(small(faults=[fault | {"name": "idle"}, {"kind": "blackout", "at": 5, "until": 5.001}]))
    assert ["'idle'" in warning for warning in result.about["warnings"]] == [True]
    assert result.tables["faults"]["label"].tolist() == ["blackout"]


def test_a_users_fault_may_give_its_ticks_as_floats():
    class Forever(sim.Fault):
        def schedule(self, timetable):
            timetable.stop(0, 5e9, math.inf)

    assert plan(small(faults=[Forever()])).timetable.lives.outages(0) == [Outage(5 * SECOND, NEVER)]


def test_a_node_counts_as_down_from_the_first_tick_of_its_outage_and_not_at_the_last():
    result = record(small(duration=6, faults=[{"kind": "crash", "node": [0, 1], "at": 2, "until": 4}]))
    assert result.series["network.nodes_up"][1] == result.series["sensors.running"][1] == [6, 6, 4, 4, 6, 6, 6]
