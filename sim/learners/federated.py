"""Federated averaging of any model."""

from collections import Counter
from typing import Any

import numpy as np

from models.arrays import Floats, Ints
from models.parametric.mixing import median, trimmed
from models.parametric.packing import Packing, Records
from sim.learners.algorithm_model import RAISE_DEADLINE, AlgorithmModel
from sim.learners.dsgd import Averaging
from sim.sensors.fleet import Fleet
from sim.sensors.fleet_model import HubModel, Replies, Samples


class FederatedModels(AlgorithmModel, HubModel):
    """Clients upload after their steps. At its deadline the server returns the mean of what has come."""

    settings: Averaging

    def __init__(self, fleet: Fleet, settings: Averaging, server: int, server_learns: bool) -> None:
        super().__init__(fleet, settings)
        self.hub, self.hub_role = server, "server"
        self._server_learns = server_learns
        self._upload = Packing(len(self._start), settings.precision, rows=np.uint32, informed=np.bool_)
        self._uploads: dict[int, Any] = {}
        self._sampled = -1  # the last round in which the server had a sample
        self._waiting: dict[int, Floats] = {}  # averages that came while their clients were computing
        self._informed = np.zeros(fleet.count, dtype=bool)
        self._cleared.append(self._informed)
        # A message is late if its sender's next sample or deadline has passed. Only the warnings depend on these.
        self._moments = np.zeros(fleet.count, dtype=np.int64)
        self._arrivals = Counter[tuple[bool, bool]]()  # by whether they were uploads, and whether late

    def send(self, sensors: Ints) -> None:
        vectors, rows = self.fleet.as_sent(sensors, self._vectors(sensors)), self.fleet.row_counts(sensors)
        records = self._upload.pack(vectors, rows=rows, informed=self._informed[sensors])
        for place, sensor in enumerate(sensors.tolist()):
            self._send_stamped(sensor, self.hub, records[place : place + 1], self._overdue.item(sensor))
            if sensor in self._waiting:
                self.parameters[sensor], self._informed[sensor] = self._waiting.pop(sensor), True

    def mix(self, sensors: Ints) -> None:
        """An average is taken as it arrives."""

    def update(self, sensors: Ints, samples: Samples, replies: Replies) -> None:
        self._moments[sensors] += 1
        super().update(sensors, samples, replies)
        if self.hub in sensors:
            self._average()

    def receive(self, sensor: int, sender: int, payload: Any) -> None:
        payload, stamp = payload
        self._arrivals[sensor == self.hub, len(stamp) < self._moments.item(sender)] += 1
        if sensor != self.hub:
            self._take(sensor, payload)
            return
        if sender in self._uploads and self._is_between_samples():
            self._average()
        self._uploads[sender] = payload

    def reset(self, sensor: int) -> None:
        super().reset(sensor)
        self._waiting.pop(sensor, None)
        if sensor == self.hub:
            self._uploads.clear()

    def query(self, sensors: Ints, samples: Samples) -> None:
        self._moments[sensors] += 1
        if self.hub in sensors:
            self._sampled = self.fleet.sensors[self.hub].round
        super().query(sensors if self._server_learns else sensors[sensors != self.hub], samples)

    def _send_stamped(self, sender: int, receiver: int, records: Records, overdue: bool = False) -> None:
        """The stamp is the length of an empty array, since it is no part of the protocol and must cost no bytes."""
        stamp = np.empty((self._moments.item(sender) - overdue, 0))
        self.fleet.sensors[sender].send(receiver, (records, stamp), packed=True)

    def _lateness(self) -> list[tuple[int, int, str]]:
        arrivals = self._arrivals
        legs = {
            True: f"updates reached the server after the deadline: {RAISE_DEADLINE}",
            False: "averages reached clients after the next round had begun: raise the sensors' `period`",
        }
        return [(arrivals[up, True], arrivals[up, True] + arrivals[up, False], what) for up, what in legs.items()]

    def _is_between_samples(self) -> bool:
        """With no sample the server has no deadline, and a client's next upload tells it that a round is over."""
        return self._sampled != self.fleet.sensors[self.hub].round

    def _take(self, sensor: int, packed: Any) -> None:
        average = self._packing.unpack(packed)[0]
        if self.fleet.sensors[sensor].busy:
            self._waiting[sensor] = average
        else:
            self.parameters[sensor], self._informed[sensor] = average, True

    def _average(self) -> None:
        if not self._uploads:
            return
        records, self._uploads = np.concatenate([self._uploads[client] for client in sorted(self._uploads)]), {}
        # A client that has just started would drag the average back to the start. It counts only if the others are
        # too few, since with no average it would never catch up.
        if (average := self._combined(records[records["informed"]])) is None:
            average = self._combined(records)
        if average is not None:
            self._take(self.hub, self._packing.pack(average[None]))
            packed = self._packing.pack(self.fleet.as_sent([self.hub], average[None]))
            for client in range(self.fleet.count):
                if client != self.hub:
                    self._send_stamped(self.hub, client, packed)

    @np.errstate(over="ignore", invalid="ignore")
    def _combined(self, records: Records) -> Floats | None:
        if len(records) < self.settings._quorum:
            return None
        vectors, rows = self._upload.unpack(records), records["rows"]
        if self.settings.mixing == "mean":
            return np.asarray(rows @ vectors / rows.sum())
        if self.settings.mixing == "median":
            return median(vectors)
        return np.asarray(trimmed(vectors, self.settings.trim).mean(axis=0))
