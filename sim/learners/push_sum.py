"""Stochastic gradient push, for links that go one way."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.kernel.problem import Problem
from models.parametric import mixing
from models.parametric.packing import Packing
from sim.learners.algorithm import NeighbourAlgorithm
from sim.learners.algorithm_model import AlgorithmModel
from sim.sensors.fleet import Fleet
from sim.sensors.fleet_model import FleetModel
from sim.settings.errors import InputError


class PushSum(NeighbourAlgorithm):
    """Each sensor splits its parameters and a weight among those that it reaches. Their ratio is its model.

    After Assran et al. 2019. It is for one-way links that each have a way back.
    """

    kind: ClassVar[str] = "push_sum"

    def create_fleet_model(self, fleet: Fleet) -> FleetModel:
        return PushSumModels(fleet, self)

    def _packing(self, size: int) -> Packing:
        return Packing(size, self.precision, weight=np.float64)

    def _check_links(self, names: Sequence[str], problem: Problem, heard: Bools) -> None:
        if heard.all():
            return
        from scipy.sparse import coo_array, csgraph

        receivers, senders = problem.owner[heard], problem.neighbour[heard]
        graph = coo_array((np.ones(len(senders)), (senders, receivers)), shape=(len(names), len(names)))
        parts = csgraph.connected_components(graph.tocsr(), connection="strong")[1]
        if (leaks := np.flatnonzero(parts[senders] != parts[receivers])).size:
            sender, receiver = names[senders[leaks[0]]], names[receivers[leaks[0]]]
            raise InputError(
                f"push_sum needs a way back for every link, and none leads from '{receiver}' to '{sender}', whose "
                "weight would drain away. Add a link, or use dsgd.",
                "network.links",
            )


class PushSumModels(AlgorithmModel):
    """`parameters` are the ratios. A silent neighbour is taken to send its last weight, with the sensor's own ratio.

    Lost weight would otherwise shrink every weight towards 0, and the steps, which are divided by it, would explode.
    """

    def __init__(self, fleet: Fleet, settings: PushSum) -> None:
        super().__init__(fleet, settings)
        problem = fleet.problem
        self._kept = 1 / np.array([1 + len(sensor.out_neighbours()) for sensor in fleet.sensors])
        hears = [np.isin(list(sensor.neighbours), sensor.in_neighbours()) for sensor in fleet.sensors]
        self._first_given = np.concatenate(hears) * self._kept[problem.neighbour]
        self._weights, self._given = np.ones(fleet.count), self._first_given.copy()

    def step_sizes(self, sensors: Ints) -> Floats:
        return super().step_sizes(sensors) / self._weights[sensors, None]

    def send(self, sensors: Ints) -> None:
        ratios = self.fleet.as_sent(sensors, self._vectors(sensors))
        weights = self._kept[sensors] * self._weights[sensors]
        self.fleet.share(sensors, self._packing.pack(ratios, weight=weights), packed=True, only_out=True)

    def mix(self, sensors: Ints) -> None:
        receivers, _, edges, rows, table = self.fleet.gather(sensors)
        if len(rows):
            self._given[edges] = table["weight"][rows]
        own, places = self.fleet.problem.edges_of(sensors)
        self._weights[sensors] *= self._kept[sensors]
        self._weights[sensors] += np.bincount(places, self._given[own], len(sensors))
        if len(rows):
            shares = self._given[edges] / self._weights[receivers]
            mixing.mix(self.parameters, receivers, shares, *self._packing.unpack_rows(table, rows))

    def reset(self, sensor: int) -> None:
        super().reset(sensor)
        edges = self.fleet.problem.edges(sensor)
        self._weights[sensor], self._given[edges] = 1.0, self._first_given[edges]
