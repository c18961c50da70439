"""The rows that each sensor holds, as its instrument reads them."""

import numpy as np

from models.arrays import Ints
from models.draws import subkeys, uniforms
from sim.sensors.fleet_model import Samples
from sim.sensors.plan import FleetPlan
from sim.world.world import World


class LocalRows:
    """A sensor holds all its training rows or, where they come in order of time, the samples that it has taken."""

    def __init__(self, plan: FleetPlan, world: World) -> None:
        self._plan, self._world, train = plan, world, plan.train
        self._in_time = plan.stations.order == "time"
        nodes = {node: sensor for sensor, node in enumerate(plan.nodes)} if world.instruments else {}
        self.instruments = {nodes[node]: own for node, own in world.instruments.items() if node in nodes}
        rows = train.inputs, train.targets, train.weights
        self._held = Samples(*map(np.zeros_like, rows)) if self._in_time else Samples(*rows)
        self.counts = np.diff(train.first) * (not self._in_time)
        self._keys = subkeys(plan.stream.keys, np.full(1, 2**40))  # past any round, whose draws choose its sample
        self._drawn_at, self._draws = np.full(len(plan.nodes), -1), np.zeros(len(plan.nodes), dtype=np.int64)

    def note(self, sensors: Ints, samples: Samples) -> None:
        """These sensors have taken these samples."""
        if self._in_time:
            for held, values in zip(self._held, samples, strict=True):
                held[self._plan.train.first[sensors] + self.counts[sensors]] = values
            self.counts[sensors] += 1

    def forget(self, sensor: int) -> None:
        """A sensor has lost its state."""
        if self._in_time:
            self.counts[sensor] = 0

    def all_of(self, sensor: int, now: int) -> Samples:
        """All that one sensor holds."""
        rows = self._plan.train.first[sensor] + np.arange(self.counts[sensor])
        return Samples._make(values[0] for values in self._read(np.array([sensor]), rows[None], now))

    def batches(self, sensors: Ints, size: int | None, now: int) -> Samples:
        """For each sensor, rows drawn with replacement or, with no size, all its own, padded as `Fleet.batches` says.

        A draw depends on the sensor, the tick and how many batches it drew at that tick, and on nothing earlier.
        """
        first, counts = self._plan.train.first[sensors, None], self.counts[sensors, None]
        if size is None:
            places = np.arange(max(1, counts.max(initial=0)))
            rows = first + np.minimum(places, np.maximum(counts - 1, 0))
            shares = (places < counts) * (len(places) / np.maximum(counts, 1))
        else:
            draws = self._draws[sensors] * (self._drawn_at[sensors] == now)
            self._drawn_at[sensors], self._draws[sensors] = now, draws + 1
            keys = subkeys(subkeys(self._keys[sensors], np.full(1, now)), draws)
            rows = self._plan.stream.pick(sensors, uniforms(keys[:, None], np.arange(size)), counts, now)
            shares = counts > 0
        x, y, weight = self._read(sensors, rows, now)
        return Samples(x, y, weight * shares)

    def _read(self, sensors: Ints, rows: Ints, now: int) -> Samples:
        x, y, weight = (values.take(rows, axis=0) for values in self._held)
        stream = self._plan.stream
        if not self._in_time and (self.instruments or stream.changes):
            y = stream.targets(sensors, rows, np.full(rows.shape, now), self.instruments)
            weight *= y.any(axis=2) if self._plan.stations.classifies else 1  # a drift has taken the label away
        return Samples(x, y, weight)
