"""The compiled radio against one with a process for each frame."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sim.network.medium.state import USES
from sim.running.simulation import simulate
from tests.reference.radio import RadioNetwork
from tests.running import assert_traced, network_counts, placed, plan
from tests.strategies import NODES, faults, losses, node, pick, some

# Each is slowed down or spread out until five nodes disturb each other for much of twelve seconds.
RADIOS = {
    "ieee802154": (140, {"bit_rate": 10_000, "backoff_period": 0.008, "sense_time": 0.0032, "turnaround": 0.0048}),
    "lora": (4000, {"spreading_factor": 7, "duty_cycle": 0.5}),
    "acoustic": (1200, {"bit_rate": 4000, "send_level": 130}),
}


@st.composite
def radio_scenarios(draw):
    preset = draw(pick(*RADIOS))
    side, figures = RADIOS[preset]
    radio = {"preset": preset, "max_payload": 30, "draw": {"send": 1, "receive": 0.3, "listen": 0.1, "sleep": 0.01}}
    radio |= figures | draw(some(capture=pick(False), queue=pick(0, 2), duty_cycle=pick(0.2, 1), spacing=pick(0, 0.01)))
    radio |= {"access": draw(pick("aloha", "csma", "tdma")), "retries": draw(pick(0, 1, 3))}
    if radio["access"] != "tdma" and preset != "acoustic" and draw(st.booleans()):
        radio["wake"] = {"every": 1, "for": 0.5}
    battery = st.fixed_dictionaries(
        {"capacity": pick(0.41, 0.97, 2.3)},
        optional={"nodes": st.lists(node, min_size=1), "idle": pick(0.033), "harvest": pick(0.07, 0.19)},
    )
    network = {
        "topology": draw(
            pick({"kind": "complete"}, {"kind": "range", "radius": 0.7 * side}, {"kind": "nearest", "neighbours": 1})
        ),
        "radio": radio,
        "link": draw(some(latency=pick(0.125), jitter=pick(0.05), loss=losses)),
        "battery": draw(st.lists(battery, max_size=2)),
    }
    if draw(pick(False, False, True)):
        network |= {"movement": {"kind": "drift", "spread": side / 50, "memory": 5}, "movement_step": 0.5}
    source = {
        "to": st.one_of(pick("neighbours"), node),
        "every": pick(0.25, 0.5, 1),
        "arrivals": pick("regular", "staggered", "poisson"),
        "size": pick(10, 30, 70),
    }
    seed = draw(st.integers(0, 10**6))
    return [(0, 0), *np.random.default_rng(seed).uniform(-side / 2, side / 2, (NODES - 1, 2))], {
        "seed": seed,
        "duration": draw(pick(12, 12.25)),
        "network": network,
        "traffic": draw(st.lists(st.fixed_dictionaries(source), min_size=1, max_size=2)),
        "faults": draw(st.lists(faults(fetch=False).filter(lambda fault: fault["kind"] != "stuck"), max_size=3)),
    }


def assert_radios_agree(folder, positions, scenario):
    planned = plan(placed(folder, positions, scenario), {"record.trace": True})
    result, reference = simulate(planned), RadioNetwork(planned)
    assert network_counts(result) == reference.run()
    assert_traced(result, reference.packets)
    traffic, nodes = reference.traffic, result.tables["nodes"]
    assert [result.summary[f"traffic.{name}"] for name in ("offered", "missed")] == [
        traffic["offered"],
        traffic["missed"],
    ]
    if traffic["arrived"]:
        assert result.summary["traffic.delivery"] == traffic["arrived"] / traffic["offered"]
        assert result.summary["traffic.delay_mean"] == pytest.approx(traffic["delay"] / traffic["arrived"] / 1e9)
    spent = nodes[[f"{use}_energy" for use in USES]].to_numpy()
    np.testing.assert_allclose(spent, [[own.spent[use] for use in USES] for own in reference.nodes], atol=1e-6)
    if "capacity" in nodes:
        left = nodes["capacity"] + nodes["harvested"] - spent.sum(axis=1)
        np.testing.assert_allclose(left, nodes["charge"] * nodes["capacity"], atol=1e-6)
        np.testing.assert_allclose(left, [getattr(own, "charge", np.nan) for own in reference.nodes], atol=1e-6)
        deaths = [death for own in reference.nodes for death in own.deaths]
        np.testing.assert_allclose(result.tables["empty_batteries"]["start"], deaths, atol=1e-6)
    return network_counts(result)


@settings(max_examples=25)
@given(radio_scenarios())
def test_random_layouts_faults_and_batteries(tmp_path_factory, drawn):
    assert_radios_agree(tmp_path_factory.getbasetemp(), *drawn)


@pytest.mark.slow
def test_many_more_of_them_meet_every_cause_of_loss(tmp_path):
    met = Counter()

    @settings(max_examples=300)
    @given(radio_scenarios())
    def agree(drawn):
        met.update(assert_radios_agree(tmp_path, *drawn))

    agree()
    causes = {"collision", "channel_busy", "half_duplex", "distance", "queue_full", "node_down", "out_of_range"}
    assert causes | {"no_route", "random", "jammed", "retries", "in_flight"} <= set(met)
