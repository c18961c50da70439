"""Each model of a link against its closed form. Tolerances are about four standard errors."""

import math

import numpy as np
import pytest
from scipy import stats

from models.channel.link import Fate
from models.channel.steps import NEVER
from sim.network.transmission import BYTES, RETRIES
from sim.world.world import World
from tests.running import plan, record, small

SECOND = 10**9


def pair(link, duration=1e6, **network):
    """The transport between two nodes."""
    scenario = small(duration=duration, data={"synthetic": {"nodes": 2}}, network={"link": link, **network})
    planned = plan(scenario)
    return World(planned.timetable, planned.interval).transport


def delays(transport, times, size=100, link=0):
    """Seconds from handing over to arrival, or NaN."""
    ticks = (np.asarray(times) * SECOND).astype(np.int64)
    arrivals = np.array([transport._send_one(transport.box, link, t, size, t, NEVER) for t in ticks.tolist()])
    return np.where(arrivals == NEVER, np.nan, (arrivals - ticks) / SECOND)


def assert_share(observed, expected):
    assert np.mean(observed) == pytest.approx(expected, abs=4 * math.sqrt(expected * (1 - expected) / len(observed)))


def test_independent_loss_has_its_rate_and_no_memory():
    transport = pair({"loss": 0.3})
    lost, back = (np.isnan(delays(transport, np.arange(50_000), link=link)) for link in (0, 1))
    assert_share(lost, 0.3)
    assert_share(lost[1:][lost[:-1]], 0.3)
    assert_share(back[lost], 0.3)


def test_packets_at_one_tick_have_their_own_fates():
    assert_share(np.isnan(delays(pair({"loss": 0.3}), np.zeros(20_000))), 0.3)


def test_delay_is_latency_plus_propagation_plus_uniform_jitter():
    transport = pair({"latency": 0.2, "jitter": 0.1, "speed": 1500})
    least = 0.2 + transport.wiring.lengths()[0] / 1500
    assert stats.kstest(delays(transport, np.arange(20_000)), "uniform", (least, 0.1)).pvalue > 1e-3


@pytest.mark.parametrize("rate", [0.05, 0.3, 0.8])
def test_bursts_have_their_rate_and_exponential_outages_in_both_directions(rate):
    transport, times = pair({"loss": {"kind": "bursty", "rate": rate, "mean_outage": 5}}), np.arange(0, 40_000, 0.2)
    lost = np.isnan(delays(transport, times))
    cycle = 5 / rate
    assert lost.mean() == pytest.approx(rate, abs=4 * rate * (1 - rate) * math.sqrt(2 * cycle / times[-1]))
    # Seen every 0.2 s, a two-state chain leaves the bad state with this chance.
    assert_share(~lost[1:][lost[:-1]], (1 - rate) * -math.expm1(-0.2 / (5 * (1 - rate))))
    np.testing.assert_array_equal(np.isnan(delays(transport, times[::50], link=1)), lost[::50])


def test_bursts_start_from_the_steady_state():
    network = {"topology": "complete", "link": {"loss": {"kind": "bursty", "rate": 0.3, "mean_outage": 1e4}}}
    planned = plan(small(data={"synthetic": {"nodes": 100, "rows": 2}}, network=network))
    world = World(planned.timetable, planned.interval)
    assert_share(~world.transport.working_links(0)[world.wiring.source < world.wiring.target], 0.3)


@pytest.mark.parametrize("rate", [0, 1])
def test_bursts_at_the_ends_of_their_range(rate):
    lost = np.isnan(delays(pair({"loss": {"kind": "bursty", "rate": rate, "mean_outage": 5}}), np.arange(500)))
    assert lost.mean() == rate


@pytest.mark.parametrize("size", [20, 500])
def test_bit_errors_lose_long_packets_more(size):
    lost = np.isnan(delays(pair({"loss": {"kind": "bit_error", "rate": 2e-4}}), np.arange(30_000), size))
    assert_share(lost, 1 - (1 - 2e-4) ** (8 * size))


@pytest.mark.parametrize("widths", [-2, 0, 1])
def test_loss_by_distance_follows_its_curve(widths):
    length = float(pair({}).wiring.lengths()[0])
    transport = pair({"loss": {"kind": "distance", "half": length - widths, "width": 1}})
    assert_share(np.isnan(delays(transport, np.arange(20_000))), 1 / (1 + math.exp(-widths)))


@pytest.mark.parametrize("retries", [1, 3])
def test_retries_deliver_all_but_a_power_of_the_loss(retries):
    transport = pair({"loss": 0.5, "latency": 0.01, "retries": retries})
    delay = delays(transport, np.arange(40_000))
    assert_share(np.isnan(delay), 0.5 ** (retries + 1))
    for attempt in range(retries + 1):
        assert_share(np.isclose(delay, 0.01 + 0.02 * attempt), 0.5 ** (attempt + 1))
    totals = transport.wires.ledger.sum(axis=0)
    assert totals[BYTES] == 100 * (40_000 + totals[RETRIES])


def m_d_1_k(load, places):
    """The chance of overflow and the mean time in the system, from the chain embedded at departures."""
    chain = np.zeros((places, places))
    for left in range(places):
        first = max(left - 1, 0)
        chain[left, first:-1] = stats.poisson.pmf(np.arange(places - 1 - first), load)
        chain[left, -1] = 1 - chain[left].sum()
    at_departures = np.linalg.matrix_power(chain, 4096)[0]
    shares = at_departures / (at_departures[0] + load)
    full = 1 - shares.sum()
    return full, (shares @ np.arange(places) + full * places) / (load * (1 - full))


@pytest.mark.parametrize(("load", "queue"), [(0.5, 0), (0.8, 3), (0.95, 10), (1.5, 5)])
def test_a_queue_is_m_d_1_k(load, queue):
    transport = pair({"bandwidth": 800, "queue": queue})
    delay = delays(transport, np.random.default_rng(1).exponential(1 / load, 150_000).cumsum())
    overflow, sojourn = m_d_1_k(load, queue + 1)
    print(load, np.isnan(delay).mean(), overflow, np.nanmean(delay), sojourn)
    assert np.isnan(delay).mean() == pytest.approx(overflow, abs=0.005)
    assert np.nanmean(delay) == pytest.approx(sojourn, rel=0.03)
    assert transport.wires.ledger[:, Fate.QUEUE_FULL].sum() == np.isnan(delay).sum()


def test_churn_has_its_availability_and_mean_spells_from_the_start():
    faults = [{"kind": "churn", "mean_up": 30, "mean_down": 10}]
    timetable = plan(small(duration=2000, data={"synthetic": {"nodes": 400, "rows": 2}}, faults=faults)).timetable
    outages = [timetable.lives.outages(node) for node in range(400)]
    assert_share([own[0].start == 0 for own in outages], 0.25)
    spells = np.array([min(outage.end / SECOND, 2000) - outage.start / SECOND for own in outages for outage in own])
    assert spells.sum() / (400 * 2000) == pytest.approx(0.25, abs=0.008)
    assert spells.mean() == pytest.approx(10, rel=0.03)


def test_a_plain_trace_delivers_at_its_rates_in_each_direction(tmp_path):
    (tmp_path / "t.csv").write_text("time,source,target,delivery\n10,0,1,0.9\n100,0,1,0.2\n200,0,1,0\n0,1,0,1\n")
    transport = pair({}, trace={"file": tmp_path / "t.csv"})
    arrived = ~np.isnan(delays(transport, np.arange(0, 300, 0.01))).reshape(3, -1)
    for share, stretch in zip([0.9, 0.2, 0], arrived, strict=True):
        assert_share(stretch, share)
    assert not np.isnan(delays(transport, np.arange(300), link=1)).any()


@pytest.mark.slow
@pytest.mark.parametrize(("name", "hours"), [("grenoble.k7.gz", 48), ("grenoble_2017.k7.gz", 1.7)])
def test_a_measured_trace_delivers_at_its_recorded_rates(shared, name, hours):
    from sim.files.traces import read_trace

    end, file = hours * 3600, shared / "public/links" / name
    learner = {"kind": "conservative", "step": 0.01}
    scenario = small(duration=end, data={"synthetic": {}}, network={"trace": {"file": file}})
    result = record(scenario | {"sensors": {"period": end / 2000, "learner": learner}})
    rows = read_trace(file).query("time < @end")
    rows["held"] = rows.groupby(["source", "target"])["time"].shift(-1, fill_value=end) - rows["time"]
    recorded = (rows["held"] * rows["delivery"]).groupby([rows["source"], rows["target"]]).sum() / end
    links, names = result.tables["links"], result.tables["nodes"]["name"].to_numpy()
    expected = np.array([recorded.get(ends, 0) for ends in zip(names[links.source], names[links.target], strict=True)])
    gaps = links.delivered / links.sent - expected
    print(f"{name}: {np.mean(links.delivered / links.sent):.4f} {expected.mean():.4f}, worst {gaps.abs().max():.3f}")
    assert abs(gaps.mean()) < 0.005
    assert gaps.abs().max() < 0.08


def test_energy_is_bits_times_their_price():
    link = {"preset": "acoustic", "bandwidth": "9.6 kbit/s", "speed": None, "loss": 0.2}
    result = record(small(network={"link": link}, sensors={"learner": "conservative"}))
    nodes, summary = result.tables["nodes"], result.summary
    assert nodes.send_energy.sum() == pytest.approx(summary["network.bytes"] * 8 * 50 / 80)
    assert nodes.receive_energy.sum() == pytest.approx(summary["network.delivered"] * 24 * 8 * 0.158 / 80)
    assert summary["network.energy"] == pytest.approx(nodes.send_energy.sum() + nodes.receive_energy.sum())
