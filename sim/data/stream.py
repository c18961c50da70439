"""What each sensor samples in each round. It depends on the round's number, never on what happened before."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Ints
from models.draws import Randomness, uniforms
from models.kernel.problem import Rows
from sim.clock import TICKS_PER_SECOND
from sim.data.stations import Stations
from sim.world.faults.readings import Instrument

NO_ROW = -1


@dataclass(frozen=True)
class Scaling:
    """Learners see (x − input_shift) / input_scale and y − target_shift."""

    input_shift: Floats
    input_scale: Floats
    target_shift: Floats

    def inputs(self, raw: Floats) -> Floats:
        """Inputs as learners see them."""
        return np.ascontiguousarray((raw - self.input_shift) / self.input_scale)

    def rows(self, raw: Rows) -> Rows:
        """Rows as learners see them."""
        return Rows(raw.first, self.inputs(raw.inputs), raw.targets - self.target_shift, raw.weights)


class Block(NamedTuple):
    """The samples of some rounds, by sensor and then round. A weight of NaN means that there is no sample."""

    inputs: Floats
    targets: Floats
    weights: Floats


class Stream:
    """Sensor i takes its sample of round k at the tick phases[i] + k · period."""

    def __init__(self, stations: Stations, scaling: Scaling, period: int, phases: Ints, randomness: Randomness) -> None:
        self.stations, self.scaling, self.period, self.phases = stations, scaling, period, phases
        self.keys = randomness.keys("samples", stations.sites.names)
        self.changes = stations.change is not None  # whether a row's target depends on when it is read

    def block(self, first: int, count: int, instruments: Mapping[int, Instrument]) -> Block:
        """The samples of `count` rounds from round `first`, as the sensors' faulty instruments read them."""
        sensors, rounds = np.arange(len(self.phases)), np.arange(first, first + count)
        rows, train = self.rows(sensors, rounds), self.stations.train
        targets = self.targets(sensors, rows, self.ticks(sensors, rounds), instruments)
        weights = np.where(rows == NO_ROW, np.nan, train.weights[rows])
        return Block(self.scaling.inputs(train.inputs[rows]), targets, weights)

    def targets(self, sensors: Ints, rows: Ints, ticks: Ints, instruments: Mapping[int, Instrument]) -> Floats:
        """What each sensor reads for its rows at their ticks, as learners see it."""
        readings = self._readings(rows, ticks)
        for place, sensor in enumerate(sensors.tolist() if instruments else ()):
            if sensor in instruments:
                readings[place] = self._distorted(sensor, readings[place], ticks[place], instruments[sensor])
        return readings - self.scaling.target_shift

    def pick(self, sensors: Ints, draws: Floats, counts: Ints, tick: int) -> Ints:
        """For each of a sensor's draws from [0, 1), one of its first `counts` training rows."""
        return np.asarray(self.stations.train.first[sensors, None] + (draws * counts).astype(np.int64))

    def ticks(self, sensors: Ints, rounds: Ints) -> Ints:
        """When these sensors take their samples of these rounds."""
        return np.asarray(self.phases[sensors, None] + rounds * self.period)

    def rows(self, sensors: Ints, rounds: Ints) -> Ints:
        """The training row of each of these sensors in each of these rounds, or NO_ROW."""
        train = self.stations.train
        first, count = train.first[sensors, None], np.diff(train.first)[sensors, None]
        if self.stations.order == "file":
            return np.asarray(first + rounds % count)
        if self.stations.order == "random":
            return np.asarray(first + (uniforms(self.keys[sensors, None], rounds) * count).astype(np.int64))
        rows = []
        for sensor, ticks in zip(sensors, self.ticks(sensors, rounds), strict=True):
            newest, earlier = self._newest(sensor, ticks), self._newest(sensor, ticks - self.period)
            rows.append(np.where(newest > earlier, newest, NO_ROW))
        return np.array(rows)

    def unread_rows(self, end: int) -> int:
        """How many time-stamped rows no round takes, because a newer one comes first or the run ends."""
        if self.stations.times is None:
            return 0
        owners = self.stations.train.owners
        ticks = np.minimum(self.stations.times * TICKS_PER_SECOND, end).round().astype(np.int64)
        rounds = np.maximum(0, -((self.phases[owners] - ticks) // self.period))
        in_time = self.phases[owners] + rounds * self.period < end
        return len(owners) - len(np.unique(np.column_stack([owners, rounds])[in_time], axis=0))

    def _newest(self, sensor: int, ticks: Ints) -> Ints:
        """The last row stamped at or before each tick; one less than the sensor's first if there is none."""
        own = self.stations.train.of(sensor)
        assert self.stations.times is not None
        stamps = (self.stations.times[own] * TICKS_PER_SECOND).round()
        return np.asarray(own.start + np.searchsorted(stamps, ticks, side="right") - 1)

    def _readings(self, rows: Ints, ticks: Ints) -> Floats:
        train, change = self.stations.train, self.stations.change
        readings = train.targets[rows]
        if change:
            moved = change(train.owners[rows.ravel()], train.inputs[rows.ravel()], ticks.ravel() / TICKS_PER_SECOND)
            readings += moved.reshape(readings.shape)
        return readings

    def _distorted(self, sensor: int, readings: Floats, ticks: Ints, own: Instrument) -> Floats:
        """What a sensor reports. Biases add up, and the last fault to hold the readings still overrules them."""
        for fault in sorted(own.faults, key=lambda fault: (fault.holds, fault.span[0])):
            start, end = fault.span
            if (during := (start <= ticks) & (ticks < end)).any():
                elapsed = (ticks[during] - start) / TICKS_PER_SECOND
                earlier = own._replace(faults=[other for other in own.faults if other.span[0] < start])
                last = partial(self._last_reading, sensor, start, earlier)
                readings[during] = fault.distort(readings[during], elapsed, last)
        return readings

    def _last_reading(self, sensor: int, before: int, own: Instrument) -> Floats:
        """What a sensor last reported before a tick; if nothing, what its first row says."""
        sensors, first = np.array([sensor]), self.stations.train.first[sensor]
        rounds = np.array([max(0, (before - 1 - self.phases[sensor]) // self.period)])
        ticks = self.ticks(sensors, rounds)
        if self.stations.order == "time":
            assert self.stations.times is not None
            rows = np.maximum(self._newest(sensor, ticks), first)
            stamp = min(round(self.stations.times[rows[0, 0]] * TICKS_PER_SECOND), int(ticks[0, 0]))
            ticks = self.ticks(sensors, np.array([max(0, -((self.phases[sensor] - stamp) // self.period))]))
        else:
            rows = np.maximum(self.rows(sensors, rounds), first)
        for start, end in own.down:
            if start <= ticks[0, 0] < min(end, before):
                return self._last_reading(sensor, start, own)
        return np.asarray(self._distorted(sensor, self._readings(rows, ticks)[0], ticks[0], own)[0])
