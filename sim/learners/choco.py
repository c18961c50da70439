"""CHOCO-SGD: decentralised SGD on compressed differences."""

import math
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field

from models.arrays import Ints
from models.parametric import mixing
from models.parametric.packing import Packing
from sim.learners.algorithm import NeighbourAlgorithm
from sim.learners.algorithm_model import AlgorithmModel
from sim.sensors.fleet import Fleet
from sim.sensors.fleet_model import FleetModel, Replies, Samples
from sim.sensors.learner import Calibration
from sim.settings.units import Share


class Choco(NeighbourAlgorithm):
    """Neighbours keep a copy of each sensor's parameters, which it corrects by compressed differences.

    After Koloskova et al. 2019, with top-k.
    """

    kind: ClassVar[str] = "choco"
    _copies: ClassVar[tuple[int, int]] = (6, 3)

    keep: Annotated[Share, Field(gt=0)] = 0.1
    """The share of a difference's entries that is sent: the largest, each with its index."""
    consensus_step: Annotated[Share, Field(gt=0)] | None = None
    """γ: how far a sensor moves by the copies. By default twice `keep`, and at most 1."""

    def create_fleet_model(self, fleet: Fleet) -> FleetModel:
        return ChocoModels(fleet, self)

    def with_defaults(self, calibration: Calibration) -> Self:
        step = self.consensus_step or min(1.0, 2 * self.keep)
        return super().with_defaults(calibration).model_copy(update={"consensus_step": step})

    def _packing(self, size: int) -> Packing:
        kept = max(1, math.ceil(round(self.keep * size, 6)))
        return Packing(size, self.precision, kept, follows=np.uint32, version=np.uint32)


class ChocoModels(AlgorithmModel):
    """A difference has a version, and names the one that it follows. Version 0 is the common start.

    After a lost difference a copy is wrong for good. So a sensor that sees a gap asks for the whole copy, and counts
    that neighbour as silent until it has come.
    """

    settings: Choco

    def __init__(self, fleet: Fleet, settings: Choco) -> None:
        super().__init__(fleet, settings)
        edges = len(fleet.problem.neighbour)
        self._public, self._version = self.parameters.copy(), np.zeros(fleet.count, dtype=np.int64)
        self._copies, self._held = np.tile(self._start, (edges, 1)), np.zeros(edges, dtype=np.int64)
        self._fresh, self._lies = np.zeros(edges, dtype=bool), np.zeros(fleet.count, dtype=bool)

    def send(self, sensors: Ints) -> None:
        told = self.fleet.as_sent(sensors, own := self._vectors(sensors))
        self._lies[sensors] = told is not own and (told != own).any(axis=1)
        with np.errstate(over="ignore", invalid="ignore"):
            differences = told - self._public[sensors]
        # Versions go by the clock, so that none is used again after a loss of state.
        versions = np.maximum(self.fleet.rounds(sensors), self._version[sensors]) + 1
        records = self._packing.pack(differences, follows=self._version[sensors], version=versions)
        mixing.add_rows(self._public, sensors, np.ones(len(sensors)), self._packing.unpack(records))
        self._version[sensors] = versions
        self.fleet.share(sensors, records, packed=True, only_out=True)

    def query(self, sensors: Ints, samples: Samples) -> None:
        self._correct(sensors)
        super().query(sensors, samples)

    def update(self, sensors: Ints, samples: Samples, replies: Replies) -> None:
        self._correct(sensors)  # those that are busy too, or they would miss a difference
        super().update(sensors, samples, replies)

    def mix(self, sensors: Ints) -> None:
        self._correct(sensors)
        edges, places = self.fleet.problem.edges_of(sensors)
        edges, places = edges[self._fresh[edges]], places[self._fresh[edges]]
        shares, self._fresh[edges] = self.shares[edges] * (self.settings.consensus_step or 1.0), False
        # A liar does not believe its own copy, which its model would else be pushed away from without end.
        own = np.where(self._lies[sensors, None], self._vectors(sensors), self._public[sensors])
        mixing.add_rows(self.parameters, sensors[places], shares, self._copies[edges])
        mixing.add_rows(self.parameters, sensors, -np.bincount(places, shares, len(sensors)).astype(float), own)

    def receive(self, sensor: int, sender: int, payload: Any) -> None:
        if not payload:
            whole = np.uint32(self._version[sensor]), self._public[sensor]
            self.fleet.sensors[sensor].send(sender, whole, packed=True)
            return
        edges = self.fleet.problem.edges(sensor)
        edge = edges.start + self.fleet.problem.neighbour[edges].searchsorted(sender)
        if payload[0] > self._held[edge]:
            self._held[edge], self._copies[edge], self._fresh[edge] = payload[0], payload[1], True

    def reset(self, sensor: int) -> None:
        super().reset(sensor)
        edges = self.fleet.problem.edges(sensor)
        self._public[sensor] = self._copies[edges] = self._start
        self._version[sensor] = self._held[edges] = self._fresh[edges] = 0

    def _correct(self, sensors: Ints) -> None:
        """Apply the differences that have come, and ask for the copies that they do not follow."""
        receivers, senders, edges, rows, table = self.fleet.gather(sensors)
        if not len(rows):
            return
        follows, versions = table["follows"][rows], table["version"][rows]
        new = versions > self._held[edges]
        fits = new & ((follows == self._held[edges]) | (follows == 0))
        self._copies[edges[fits & (follows == 0)]] = self._start
        differences, places = self._packing.unpack_rows(table, rows[fits])
        mixing.add_rows(self._copies, edges[fits], np.ones(len(places)), differences[places])
        self._held[edges[fits]], self._fresh[edges[new]] = versions[fits], fits[new]
        for receiver, sender in zip(receivers[new & ~fits].tolist(), senders[new & ~fits].tolist(), strict=True):
            self.fleet.sensors[receiver].send(sender, ())
