"""A party that is a fleet: its rows as stations, and samples that follow the drift."""

from dataclasses import replace

import numpy as np

from models.arrays import Floats, Ints
from models.draws import uniforms
from models.kernel.defaults import rounded
from models.kernel.problem import Rows
from sim.coalition.population import Population
from sim.coalition.settings import Party, PartyFleet
from sim.data.stations import Stations
from sim.data.stream import NO_ROW, Stream
from sim.learners.primal_dual import AskingLearner, Conservative
from sim.network.layout import Layout
from sim.sensors.plan import FleetPlan, plan_fleet
from sim.sensors.problem import Polynomial
from sim.settings.errors import Key, blame

_TEST_ROWS = 100
_LONGEST_STEP = 0.2


class DriftingStream(Stream):
    """`table_rows` gives each training row's place in the population. A label that the party lacks is no sample."""

    def __init__(self, stream: Stream, population: Population, table_rows: Ints, labels: Ints) -> None:
        super().__init__(stream.stations, stream.scaling, stream.period, stream.phases, population.randomness)
        self.population, self.table_rows, self.labels = population, table_rows, labels
        self._own_row = np.zeros(len(population), dtype=np.int64)
        self._own_row[table_rows] = np.arange(len(table_rows))
        self.changes = True

    def pick(self, sensors: Ints, draws: Floats, counts: Ints, tick: int) -> Ints:
        if self.stations.order != "random":
            return super().pick(sensors, draws, counts, tick)
        pools, ticks = (
            (self.table_rows[self.stations.train.of(sensor)] for sensor in sensors),
            np.full(draws.shape[1], tick),
        )
        return self._own_row[[self.population.draw(pool, own, ticks) for pool, own in zip(pools, draws, strict=True)]]

    def rows(self, sensors: Ints, rounds: Ints) -> Ints:
        rows, ticks = super().rows(sensors, rounds), self.ticks(sensors, rounds)
        for n, sensor in enumerate(sensors if self.stations.order == "random" else []):
            pool, draws = self.table_rows[self.stations.train.of(sensor)], uniforms(self.keys[[sensor]], rounds)
            rows[n] = self._own_row[self.population.draw(pool, draws, ticks[n])]
        return np.where(self._readings(rows, ticks).any(axis=2), rows, NO_ROW)

    def _readings(self, rows: Ints, ticks: Ints) -> Floats:
        labels = self.population.labels_at(self.table_rows[rows.ravel()], ticks.ravel())
        return np.asarray(labels.reshape(*rows.shape, 1) == self.labels, dtype=float)


def plan_party_fleet(
    key: Key,
    party: Party,
    population: Population,
    rows: tuple[Ints, Ints],
    layout: Layout,
    nodes: list[int],
) -> tuple[FleetPlan, Ints]:
    """Plan a fleet, given its own rows and those of the requests. Also returns the rows that it is scored on."""
    assert party.fleet is not None
    (own, requested), count = rows, len(nodes)
    labels = population.label_numbers(party.labels)
    if party.fleet.split_by and not party.data:  # its own data come sorted
        own = own[np.argsort(population.sort_keys(party.fleet.split_by)[own], kind="stable")]
    shares = np.array_split(own, count)
    shares = shares[count // 2 :] + shares[: count // 2]
    order = "random" if population.data.order == "random" else "file"
    sequence = np.arange(len(population)) if population.times is None else population.times
    shares = [share[np.argsort(sequence[share], kind="stable")] for share in shares]

    def first_labels(rows: Ints) -> Ints:
        return population.labels_at(rows, np.zeros_like(rows))

    def as_rows(parts: list[Ints]) -> Rows:
        chosen = np.concatenate(parts)
        targets = (first_labels(chosen)[:, None] == labels).astype(float)
        numbers = population.inputs(party.features, chosen)[0]
        return Rows(np.cumsum([0, *map(len, parts)]), numbers, targets, population.weights[chosen])

    known = requested[np.isin(first_labels(requested), labels)]
    scored = population.randomness.generator("fleet's test rows", party.name).permutation(known)[:_TEST_ROWS]
    units = {name: feature.unit for name, feature in population.features.items() if feature.unit}
    outputs = [population.labels[label] for label in labels]
    train, test = as_rows(shares), as_rows([scored] * count)
    names = population.inputs(party.features, own[:0])[1]
    stations = Stations(layout.sites(nodes), train, test, names, outputs, True, units, order)
    with blame((*key, "fleet", "topology")):
        neighbours = layout.connect(nodes, party.fleet.topology, party.fleet.link) if count > 1 else [[]]
    layout.label_readers.update(nodes)
    plan = plan_fleet((*key, "fleet"), _steadied(party.fleet, neighbours), stations, layout, nodes, neighbours)
    stream = DriftingStream(plan.stream, population, np.concatenate(shares), labels)
    return replace(plan, stream=stream), np.tile(scored, count)


def _steadied(fleet: PartyFleet, neighbours: list[list[int]]) -> PartyFleet:
    """Neighbours that see different labels pull each other hard, and diverge at a classifier's usual step."""
    learner, most = fleet.learner, max(map(len, neighbours))
    if (
        not isinstance(learner, AskingLearner)
        or learner.step
        or not most
        or isinstance(fleet.problem.kernel, Polynomial)
    ):
        return fleet
    step = rounded(min(_LONGEST_STEP, 1 / most))
    guard = {"safeguard": True} if isinstance(learner, Conservative) and learner.safeguard is None else {}
    return fleet.model_copy(update={"learner": learner.model_copy(update={"step": step} | guard)})
