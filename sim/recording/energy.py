"""Batteries' part of a record, and where each node's energy went."""

from typing import TYPE_CHECKING, Any

import numpy as np

from models.arrays import Floats
from sim.clock import TICKS_PER_SECOND, seconds
from sim.network.medium.state import USES
from sim.recording.record import Metric, Record
from sim.world.world import World

if TYPE_CHECKING:
    from sim.network.medium.transport import SteppedTransport

BATTERY_METRICS = {
    "battery.first_death": Metric(
        "First empty battery", "s", "When the first battery ran out, if any did.", "higher", final=True
    ),
    "battery.shortest_life": Metric(
        "Shortest battery life",
        "s",
        "The least time until a node is empty: as it happened, or else at its mean draw while it ran, with no harvest.",
        "higher",
        final=True,
    ),
    # These cover all the time so far, since measurements that fall by day would miss every night.
    "battery.lowest_charge": Metric(
        "Lowest charge", "share", "The least of its capacity that any battery has held so far.", "higher"
    ),
    "battery.empty": Metric("Emptied batteries", "nodes", "Nodes that have run empty so far.", "lower"),
}


def stepped_columns(world: World, transport: "SteppedTransport") -> dict[str, Any]:
    """At the end of a run, for the table of nodes. Energies are joules, and times seconds."""
    transport.settle()
    nodes, spent = transport.medium.nodes, transport.medium.spent
    columns: dict[str, Any] = {f"{use}_energy": spent[:, number] for number, use in enumerate(USES)}
    if radio := world.medium.radio:
        columns |= {"air_time": nodes["air_time"] / TICKS_PER_SECOND, "frames": nodes["frames"]}
        columns |= {"collisions": nodes["collisions"]} | ({} if radio.slots is None else {"slot": radio.slots})
    if world.medium.has_batteries:
        capacity = np.where(np.isfinite(nodes["capacity"]), nodes["capacity"], np.nan)
        columns |= {"capacity": capacity, "harvested": nodes["harvested"], "life": _lives(world, transport)}
    return columns


class BatteryProbe:
    """Measures the nodes that have a battery of some capacity."""

    def __init__(self, world: World, transport: "SteppedTransport") -> None:
        self.world, self.transport = world, transport

    def totals(self) -> None:
        """It has no recent figures."""

    def measure(self, earlier: None, nodes: dict[str, Floats]) -> dict[str, float]:
        """The metrics now, and each node's charge as a share."""
        records = self.transport.medium.nodes
        held, charge = np.isfinite(records["capacity"]), np.full(len(records), np.nan)
        charge[held] = self.transport.charges()[held] / records["capacity"][held]
        earlier_least = np.minimum(records["lowest"], records["charge"])[held] / records["capacity"][held]
        nodes["charge"] = charge.clip(0, 1)
        lowest = 0.0 if self.world.flat else np.minimum(earlier_least, charge[held]).min()
        return {"battery.lowest_charge": max(float(lowest), 0.0), "battery.empty": len(self.world.flat)}

    def finish(self, record: Record) -> None:
        """Add the lives, and when each node was empty."""
        world, lives = self.world, _lives(self.world, self.transport)
        deaths = (seconds(spells[0][0]) for spells in world.flat.values())
        record.summary["battery.first_death"] = min(deaths, default=np.nan)
        record.summary["battery.shortest_life"] = float(np.fmin.reduce(lives))
        record.add_spells("empty_batteries", world.flat, world.end)


def _lives(world: World, transport: "SteppedTransport") -> Floats:
    """NaN for a node that would never be empty. Time that a node was down does not thin its mean draw."""
    spent, charge = transport.medium.spent.sum(axis=1), transport.medium.nodes["charge"]
    running = np.full(len(spent), seconds(world.end))
    for node, spans in world.downtime.items():
        running[node] = seconds(world.end - sum(min(end, world.end) - start for start, end in spans))
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        lives = seconds(world.end) + running * np.maximum(charge, 0) / spent
    for node, spans in world.flat.items():
        lives[node] = seconds(spans[0][0])
    return np.where(np.isfinite(lives), lives, np.nan)
