"""Starting a coalition's processes. Here the truth is kept from the agents: only the probe is given it."""

from collections.abc import Iterator

import numpy as np

from models.arrays import Ints
from models.draws import uniforms
from sim.clock import ticks
from sim.coalition.agent import PolicyAgent
from sim.coalition.cases import Member, Request
from sim.coalition.decider_probe import DeciderProbe
from sim.coalition.deciders import Publisher
from sim.coalition.fleet_probe import PartyFleetProbe
from sim.coalition.part import CoalitionPart
from sim.coalition.parties import PartyPlan
from sim.coalition.population import Population
from sim.coalition.probe import CoalitionProbe
from sim.coalition.responders import Examples, Gateway, ModelResponder, TrainedResponder
from sim.recording.recorder import Probe
from sim.sensors.process import FleetProcess
from sim.world.world import World


def start_coalition(part: CoalitionPart, world: World) -> list[Probe]:
    """Start the parties and the policy agent, and return what measures them."""
    fleets: list[Probe] = []
    for party in part.parties:
        if party.fleet:
            fleet = FleetProcess(party.fleet, world)
            Gateway(party, world, fleet, part.request_rows)
            fleets.append(PartyFleetProbe(fleet, party, part.population))
        elif party.trained:
            TrainedResponder(party, world, part.request_rows)
        else:
            ModelResponder(party, world, _examples(party, part.population, world.end), part.request_rows)
    members = [Member(plan.settings.name, plan.node, plan.settings.features, plan.labels) for plan in part.parties]
    probe = CoalitionProbe(part, members, world)
    requests = _requests(part.population, part.request_ticks, part.request_rows)
    agent = PolicyAgent(part.settings, part.language, part.agent, members, world, requests, probe)
    if part.first_policy:
        agent.start_from(part.first_policy)
    if part.deciders:
        Publisher(part.agent, agent.trainer, [decider.node for decider in part.deciders], world)
    deciders = [
        DeciderProbe(part, decider, agent.trainer, world, _requests(part.population, decider.ticks, decider.rows))
        for decider in part.deciders
    ]
    return [probe, *fleets, *deciders]


def _requests(population: Population, when: Ints, rows: Ints) -> Iterator[Request]:
    columns, gaps = {name: column[rows].tolist() for name, column in population.columns.items()}, population.gaps
    for number, (tick, row) in enumerate(zip(when.tolist(), rows.tolist(), strict=True)):
        features = {name: own[number] for name, own in columns.items() if not (name in gaps and gaps[name][row])}
        yield Request(number, tick, features)


def _examples(party: PartyPlan, population: Population, end: int) -> Examples:
    """The rows that a party starts with, and those that it will come across."""
    updates = party.settings.updates
    rows = party.rows[: updates and updates.start_with]
    when = np.zeros_like(rows)
    if updates:
        later = np.arange(ticks(updates.every), end, ticks(updates.every))
        draws = uniforms(population.randomness.keys("party's new rows", [party.settings.name]), np.arange(len(later)))
        rows, when = np.r_[rows, population.draw(party.rows, draws, later)], np.r_[when, later]
    labels = population.labels_at(rows, when)
    known = np.isin(labels, party.labels)
    return Examples(when[known], party.inputs(rows[known]), labels[known], population.weights[rows[known]])
