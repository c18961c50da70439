"""The rows that each sensor holds, as its instrument reads them."""

import numpy as np

from models.arrays import Floats, Ints, Keys
from models.compiled import compiled
from models.draws import subkey, subkeys, uniform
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
        self._drawn = np.zeros((len(plan.nodes), 2), dtype=np.int64)  # the tick of the last batch, and how many then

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
        counts = self.counts[sensors, None]
        if size is not None:
            draws = _draw(self._keys, self._drawn, sensors, size, now)
            drawn = self._read(sensors, self._plan.stream.pick(sensors, draws, counts, now), now)
            return drawn._replace(weight=drawn.weight * (counts > 0)) if self._in_time else drawn
        places = np.arange(max(1, counts.max(initial=0)))
        rows = self._plan.train.first[sensors, None] + np.minimum(places, np.maximum(counts - 1, 0))
        x, y, weight = self._read(sensors, rows, now)
        return Samples(x, y, weight * (places < counts) * (len(places) / np.maximum(counts, 1)))

    def _read(self, sensors: Ints, rows: Ints, now: int) -> Samples:
        held, stream = self._held, self._plan.stream
        x, y, weight = held.x.take(rows, axis=0), held.y.take(rows, axis=0), held.weight.take(rows)
        if not self._in_time and (self.instruments or stream.changes):
            y = stream.targets(sensors, rows, np.full(rows.shape, now), self.instruments)
            weight *= y.any(axis=2) if self._plan.stations.classifies else 1  # a drift has taken the label away
        return Samples(x, y, weight)


@compiled
def _draw(keys: Keys, drawn: Ints, sensors: Ints, size: int, now: int) -> Floats:
    draws = np.empty((len(sensors), size))
    for place in range(len(sensors)):
        own = drawn[sensors[place]]
        own[0], own[1] = now, own[1] + 1 if own[0] == now else 1
        key = subkey(subkey(keys[sensors[place]], now), own[1])
        for n in range(size):
            draws[place, n] = uniform(key, n)
    return draws
