"""Packets for each CPU second, beside ns.py (`pip install ns.py`), on the links of the paper's scenario.

On both sides each node sends a packet on each of its links once a second, through a queue at 9.6 kbit/s, with
20 ms of latency and 20% loss. Start-up is left out. Shoal is timed twice: asking, where each query is answered and
the sensors also learn; and sending, where each packet wakes a Python function.
"""

import importlib.util
import statistics
from collections.abc import Generator

import numpy as np
import simpy
from common import ROOT, cpu_seconds

from sim.clock import Phase, ticks
from sim.running.plan import Plan, plan_document
from sim.running.scenario import open_document
from sim.running.simulation import simulate
from sim.world.world import World

LINK = {"latency": 0.02, "loss": 0.2, "bandwidth": 9600}
ROUNDS, REPEATS = 50, 3


def paper(duration: int) -> Plan:
    """The paper's scenario on these links."""
    overrides = {"duration": duration, "network.link": LINK}
    return plan_document(open_document(ROOT / "tests/acceptance/paper.yaml", overrides))


def shoal_asking() -> float:
    """Packets for each CPU second in a whole simulation."""
    plan, records = paper(2430), []
    seconds = cpu_seconds(lambda: records.append(simulate(plan)))
    return records[0].summary["network.sent"] / seconds


def shoal_sending() -> float:
    """The same, for packets that are pushed to a listener."""
    plan = paper(ROUNDS)
    world = World(plan.timetable, plan.interval)

    def node(number: int) -> Generator[simpy.Event, None, None]:
        links = np.flatnonzero(world.wiring.source == number)
        for second in range(ROUNDS):
            yield world.clock.at(ticks(second), Phase.ACTION)
            world.transport.broadcast(number, links, "benchmark", None, 1)

    for number in range(len(world.wiring.names)):
        world.transport.listen(number, "benchmark", lambda message: None)
        world.clock.env.process(node(number))
    return ROUNDS * len(world.wiring.source) / cpu_seconds(world.clock.env.run)


def ns_py() -> float:
    """The same, through a Port and a Wire for each link, into a sink that does nothing."""
    from ns.packet.packet import Packet
    from ns.port.port import Port
    from ns.port.wire import Wire

    class Sink:
        def put(self, packet: Packet) -> None:
            pass

    env, sources = simpy.Environment(), paper(ROUNDS).timetable.wiring.source

    def node(degree: int) -> Generator[simpy.Event, None, None]:
        ports = [Port(env, LINK["bandwidth"], qlimit=33) for _ in range(degree)]
        for port in ports:
            port.out = Wire(env, lambda: LINK["latency"], lambda packet_id: LINK["loss"])
            port.out.out = Sink()
        for second in range(ROUNDS):
            for port in ports:
                port.put(Packet(env.now, 24, second))
            yield env.timeout(1)

    for degree in np.bincount(sources):
        env.process(node(degree))
    return ROUNDS * len(sources) / cpu_seconds(env.run)


if __name__ == "__main__":
    if importlib.util.find_spec("ns") is None:
        raise SystemExit("Install ns.py in this environment to compare with it.")
    shoal_sending()
    rates = [(ns_py(), shoal_asking(), shoal_sending()) for _ in range(REPEATS)]
    theirs, asking, sending = map(statistics.median, zip(*rates, strict=True))
    print(f"ns.py: {theirs:,.0f} packets for each CPU second")
    print(f"Shoal, asking and learning: {asking:,.0f} ({asking / theirs:.0f} times)")
    print(f"Shoal, sending: {sending:,.0f} ({sending / theirs:.1f} times)")
