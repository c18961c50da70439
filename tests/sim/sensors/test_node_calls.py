"""What a protocol may ask of its node: rows, timers, computing, one hop, neighbours, and payloads' true sizes."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import sim
from models.channel.steps import NEVER
from models.kernel import Kernel, Loss
from models.kernel.problem import Problem
from sim.sensors.shelf import Shelf
from tests.running import record

LINE = {"topology": {"kind": "edges", "links": [[0, 1], [1, 2]]}, "link": {"latency": 0.1}}
MEDIA = pytest.mark.parametrize("medium", [{}, {"network.battery": "1 kJ"}], ids=["links", "stepped"])


def run(overrides=None, created=None, updated=None, received=None, asks=False, duration=10):
    """Three sensors in a line, whose models call these functions. Returns the record."""

    class Scripted(sim.Learner):
        def create(self, sensor):
            return Script(sensor)

    class Script(sim.Model):
        def __init__(self, sensor):
            self.sensor = sensor
            created and created(sensor)

        def predict(self, inputs):
            return np.zeros(len(inputs))

        def query(self, sample):
            return sample.x if asks and self.sensor.index == 0 else None

        def update(self, sample, replies):
            updated and updated(self.sensor)

        def receive(self, sender, payload):
            received and received(self.sensor, sender, payload)

    data = {"synthetic": {"nodes": 3, "rows": 5}}
    return record({"duration": duration, "data": data, "network": LINE, "sensors": {"learner": Scripted()}}, overrides)


def crash(at, until, state="kept"):
    return {"faults": [{"kind": "crash", "node": 0, "at": at, "until": until, "state": state}]}


def times_of(start, overrides=None):
    """What sensor 0 notes, and when, if it calls `start(sensor, note)` as it is first created."""
    log = []

    def created(sensor):
        if sensor.index == 0 and sensor.time == 0:
            start(sensor, lambda name: lambda: log.append((name, sensor.time)))

    run(overrides, created)
    return log


@pytest.mark.parametrize(
    ("faults", "expected"),
    [
        ({}, [("a", 2.0), ("b", 2.0), ("c", 3.0), ("d", 10.0)]),
        (crash(2, 4), [("a", 4.0), ("b", 4.0), ("c", 4.0), ("d", 10.0)]),
        (crash(1, 3), [("a", 3.0), ("b", 3.0), ("c", 3.0), ("d", 10.0)]),
        (crash(2.5, 2.6, "lost"), [("a", 2.0), ("b", 2.0)]),
    ],
)
def test_timers(faults, expected):
    def start(sensor, note):
        for name, delay in [("c", 3), ("a", 2), ("b", 2), ("d", 10), ("never", float("inf"))]:
            sensor.after(delay, note(name))
        sensor.after(2, sensor.after(2.2, note("cancelled")).cancel)

    assert times_of(start, faults) == expected


def test_a_packet_that_arrives_as_its_timeout_ends_is_in_time():
    log, timers = [], []

    def created(sensor):
        if sensor.index == 1:
            timers.append(sensor.after(0.1, lambda: log.append("timeout")))
        if sensor.index == 2:
            sensor.send(1, 7)

    run(None, created, received=lambda sensor, sender, payload: (log.append(payload), timers[0].cancel()))
    assert log == [7]


@pytest.mark.parametrize(
    ("faults", "expected"),
    [({}, [1.5, 4.5]), (crash(1, 3), [3.5, 6.5]), (crash(1.5, 2), [2.0, 5.0]), (crash(2, 3, "lost"), [1.5])],
)
def test_computations_queue_and_pause_while_the_sensor_is_down(faults, expected):
    def start(sensor, note):
        sensor.compute(note("first"))
        sensor.compute(note("second"), steps=2)
        assert sensor.busy

    assert [time for _, time in times_of(start, {"sensors.compute_time": 1.5} | faults)] == expected


@pytest.mark.parametrize(("state", "expected"), [("kept", [(True, 5.5), (False, 8.5)]), ("lost", [(False, 6.5)])])
def test_a_computation_after_a_crash_waits_only_for_those_that_were_kept(state, expected):
    log = []

    def begin(sensor):
        sensor.compute(lambda: log.append((sensor.busy, sensor.time)))

    run(
        {"sensors.compute_time": 3} | crash(1, 3, state),
        updated=lambda sensor: sensor.index == 0 and sensor.round in (0, 3) and begin(sensor),
    )
    assert log == expected


def test_a_query_is_answered_as_the_model_was_before_a_timer_rang():
    replies_seen = []

    class Late(sim.Learner):
        def create(self, sensor):
            model = LateModel()
            sensor.after(0.15, lambda: setattr(model, "value", 1))
            return model

    class LateModel(sim.Model):
        value = 0

        def predict(self, inputs):
            return np.full(len(inputs), self.value)

        def query(self, sample):
            return sample.x

        def update(self, sample, replies):
            replies_seen.extend(reply[0] for reply in replies.values())

    run({"sensors.learner": Late(), "record.every": 2}, duration=2)
    assert replies_seen == [0] * 4 + [1] * 4


def test_noise_is_drawn_anew_for_each_time():
    sent = set()
    liars = {"sensors.roles.bad": {"nodes": [0, 1], "sends": "noise"}}
    run(liars, updated=lambda sensor: sent.add(sensor.as_sent([0])[0]))
    assert len(sent) == 2 * 10 + 1


def test_computing_times_differ_by_role_and_by_chance():
    spans = {0: [], 1: [], 2: []}

    def updated(sensor):
        began = sensor.time
        sensor.compute(lambda: spans[sensor.index].append(sensor.time - began))

    roles = {"slow": {"nodes": 2, "compute_time": 0.5}}
    slow = {"sensors.compute_time": 0.1, "sensors.compute_jitter": 0.2, "sensors.roles": roles}
    run(slow, updated=updated, duration=300)
    for sensor, least in enumerate([0.1, 0.1, 0.5]):
        assert np.quantile(spans[sensor], [0, 0.5, 1]) == pytest.approx(least + np.array([0, 0.1, 0.2]), abs=0.02)
    assert spans[0] != spans[1]


def test_each_step_of_computing_costs_energy():
    def spent(updated):
        made = run({"network.battery": {"capacity": "1 kJ", "computing": "1 J"}}, updated=updated)
        return 1000 * (1 - made.summary["battery.lowest_charge"])

    assert spent(lambda sensor: sensor.compute(list, steps=4)) == pytest.approx(10 * 4)
    assert spent(None) == pytest.approx(10)


def test_settings_that_a_users_learner_ignores_are_warned_of():
    roles = {"bad": {"nodes": 1, "sends": "noise"}}
    ignored = run({"sensors.compute_time": 1, "sensors.roles": roles}).about["warnings"]
    assert [word in " ".join(ignored) for word in ("compute()", "as_sent()")] == [True, True]
    heeded = run({"sensors.compute_time": 1, "sensors.roles": roles}, lambda s: s.compute(lambda: s.as_sent([1])))
    assert not [warning for warning in heeded.about["warnings"] if "never called" in warning]


@MEDIA
def test_one_hop_is_not_routed_round_a_dead_link(medium):
    got, triangle = (
        [],
        {"network.topology": "complete", "faults": [{"kind": "link_down", "between": [0, 1], "until": 1}]},
    )

    def updated(sensor):
        if sensor.index == 0 and sensor.round < 2:
            sensor.send(1, (sensor.round, True))
            sensor.send(1, (sensor.round, False), routed=False)

    made = run(triangle | medium, updated=updated, received=lambda sensor, sender, payload: got.append(payload))
    assert got == [(0, True), (1, True), (1, False)]
    assert (made.summary["network.sent"], made.summary["network.lost_by_cause.link_down"]) == (5, 1)
    with pytest.raises(sim.RunError, match="sensor 2 is no neighbour of sensor 0"):
        run(updated=lambda sensor: sensor.send(2, 1, routed=False))


@MEDIA
def test_a_sensor_learns_of_its_neighbours_only_from_packets(medium):
    seen = {}

    def updated(sensor):
        seen[sensor.index, sensor.round] = sensor.in_neighbours(within=2), sensor.out_neighbours(within=2)
        assert (sensor.in_neighbours(), sensor.out_neighbours()) == [([1], [1]), ([0], [0, 2]), ([1], [])][sensor.index]
        sensor.broadcast(0)

    outages = [{"kind": "crash", "node": [0, 2], "at": 3, "until": 7}]
    run({"network.links": [{"from": 1, "to": 2, "one_way": True}], "faults": outages} | medium, updated=updated)
    # Sensor 0 is last heard at 2.6 s, and next at 7.6 s. Sensor 1 has no way to know that 2 is gone.
    assert [seen[1, round] for round in range(10)] == [([0], [0, 2])] * 5 + [([], [2])] * 3 + [([0], [0, 2])] * 2


@MEDIA
def test_a_shared_row_is_heard_as_it_arrives_and_not_as_it_is_collected(medium):
    seen = []

    def created(sensor):
        for delay in (3.05, 3.15):
            sensor.after(delay, lambda: seen.append(sensor.in_neighbours(within=0.5)))

    dsgd = {"sensors.roles.others": {"nodes": [0, 2], "learner": "dsgd"}}
    run(dsgd | medium, created, duration=4)
    assert seen == [[], [0, 2]]


def test_a_neighbour_that_comes_in_range_later_is_not_heard_at_the_start(tmp_path):
    (tmp_path / "places.csv").write_text("node,x,y\n0,0,0\n1,10,0\n2,100,0\n")
    network = {
        "positions": tmp_path / "places.csv",
        "topology": {"kind": "range", "radius": 20, "neighbours": "ever"},
        "movement": [{"kind": "waypoints", "nodes": 2, "points": [[20, 0]], "speed": 20}],
    }
    seen = {}
    run({"network": network}, lambda sensor: seen.update({sensor.index: sensor.in_neighbours(within=1)}))
    assert seen == {0: [1], 1: [0], 2: []}


@pytest.mark.parametrize(("state", "remembered"), [("kept", [1]), ("lost", [])])
def test_whom_a_sensor_has_heard_is_part_of_its_state(state, remembered):
    seen = {}

    def updated(sensor):
        seen[sensor.index, sensor.round] = sensor.in_neighbours(within=3)
        sensor.round == 4 and sensor.broadcast(0)

    run(crash(5, 6, state), updated=updated)
    assert seen[0, 6] == remembered


def test_queries_and_replies_are_heard_and_relayed_messages_are_not():
    seen = {}

    def updated(sensor):
        seen[sensor.index] = sensor.in_neighbours(within=2)
        sensor.index == 2 and sensor.send(0, 1)

    cut = {"network.topology": "complete", "faults": [{"kind": "link_down", "between": [0, 2]}]}
    run(cut, updated=updated, asks=True)
    assert seen == {0: [1], 1: [0], 2: []}


RECORDS = np.zeros(3, dtype=[("index", np.uint16), ("value", np.float32)])


@MEDIA
@pytest.mark.parametrize(
    ("payload", "plain", "packed"),
    [
        (np.ones(10, np.float32), 80, 40),
        ({"levels": np.ones(11, np.int8), "unit": np.float32(2), "round": 3}, 104, 23),
        ({np.uint16(7): np.float32(1), 9: 2.0}, 16, 22),
        (RECORDS, None, 18),
        (b"abc", None, 3),
        (sparse.coo_array(np.eye(1, 500, dtype=np.float32)), None, 12),
    ],
)
def test_a_packed_payload_costs_its_bytes(medium, payload, plain, packed):
    def cost(**options):
        got = []
        created = lambda sensor: sensor.index or sensor.broadcast(payload, **options)  # noqa: E731
        made = run(medium, created, received=lambda sensor, sender, copy: got.append(copy))
        assert getattr(got[0], "dtype", None) == getattr(payload, "dtype", None)
        return made.summary["network.bytes"] - 16

    assert cost(packed=True) == packed
    if plain:
        assert cost() == plain
    else:
        with pytest.raises(sim.RunError, match="packed=True"):
            cost()


def own_table(folder, **data):
    table = pd.DataFrame({"s": np.repeat([0, 1, 2], 4), "t": np.tile([0, 2, 4, 6], 3), "x": np.arange(12.0)})
    table.assign(y=10 * table["x"]).to_csv(folder / "rows.csv", index=False)
    columns = {"source": folder / "rows.csv", "station": "s", "inputs": "x", "target": "y"}
    return {"data": columns | data, "sensors.problem.center_target": False}


def test_a_sensor_holds_its_own_rows_as_its_instrument_reads_them(tmp_path):
    held, drawn = {}, []

    def updated(sensor):
        held[sensor.index, sensor.round] = sensor.rows.y.ravel().tolist()
        sensor.rows.y[:] = -1
        if sensor.index == 1:
            drawn.extend([sensor.batch(400), sensor.batch(400)])

    stuck = {"faults": [{"kind": "stuck", "node": 1, "at": 2, "until": 3, "value": 7}]}
    run(own_table(tmp_path) | stuck, updated=updated, duration=4)
    assert [held[1, round] for round in (1, 2, 3)] == [[40, 50, 60, 70], [7] * 4, [40, 50, 60, 70]]
    assert held[2, 2] == [80, 90, 100, 110]
    assert len({batch.x.tobytes() for batch in drawn}) == 8
    assert (drawn[0].y == 10 * drawn[0].x).all() and (drawn[4].y == 7).all()
    assert np.bincount(np.concatenate([batch.x[:, 0] for batch in drawn]).astype(int))[4:] == pytest.approx(800, abs=90)


@pytest.mark.parametrize(("state", "last"), [("kept", [0, 2, 3]), ("lost", [2, 3])])
def test_rows_in_order_of_time_are_held_only_once_they_are_sampled(tmp_path, state, last):
    held = []
    note = lambda sensor: sensor.index or held.append(sensor.rows.x.ravel().tolist())  # noqa: E731
    run(own_table(tmp_path, order="time", time="t") | crash(1, 3, state), note, note)
    assert (held[:2], held[-1]) == ([[], [0]], last)


def test_a_batch_does_not_depend_on_earlier_draws(tmp_path):
    def last_batch(faults):
        drawn = []
        run(own_table(tmp_path) | faults, updated=lambda sensor: sensor.index or drawn.append(sensor.batch(30).x))
        return drawn[-1].tolist()

    assert last_batch({}) == last_batch(crash(2, 5, "lost")) != last_batch({"seed": 5})


EVENTS = st.tuples(st.sets(st.integers(0, 3)), st.lists(st.integers(0, 6) | st.just(None), min_size=12, max_size=12))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(EVENTS, st.sets(st.integers(0, 3))), max_size=25))
def test_the_shelf_gives_the_last_row_to_arrive_and_frees_the_rest(ticks):
    neighbour = np.array([other for own in range(4) for other in range(4) if other != own])
    problem = Problem(Kernel("gaussian", (1.0,)), Loss(), 0.0, False, np.arange(0, 13, 3), neighbour, np.zeros(12))
    shelf, sent = Shelf(problem, np.zeros(12, dtype=np.int64)), []
    for now, ((senders, delays), receivers) in enumerate([*ticks, *[((set(), []), {0, 1, 2, 3})] * 7]):
        senders = np.array(sorted(senders), dtype=np.int64)
        edges, places = problem.edges_of(senders)
        arrivals = np.array([NEVER if delays[edge] is None else now + delays[edge] for edge in edges], dtype=np.int64)
        shelf.expect(edges, shelf.put(np.c_[senders, np.full(len(senders), now)], places), arrivals, now)
        sent += [(arrivals[n], now, neighbour[edge], problem.owner[edge]) for n, edge in enumerate(edges)]
        due = sorted(packet for packet in sent if packet[0] <= now and packet[2] in receivers)
        sent = [packet for packet in sent if packet not in due]
        to, by, _, slots = shelf.take(np.array(sorted(receivers), dtype=np.int64), now)
        found = {(to[n], by[n]): shelf.table[slot].tolist() for n, slot in enumerate(slots)}
        assert found == {(receiver, sender): [sender, tick] for _, tick, receiver, sender in due}
    assert shelf._books.free[0] == len(shelf.table)


def test_rows_lost_on_a_stepped_medium_do_not_pile_up(monkeypatch):
    sizes, put = [], Shelf.put
    monkeypatch.setattr(Shelf, "put", lambda self, *rows: (sizes.append(len(self.table)), put(self, *rows))[1])
    run({"sensors.learner": "dsgd", "network.battery": "1 kJ", "network.link.loss": 0.7}, duration=400)
    assert len(sizes) == 400 and max(sizes) < 20
