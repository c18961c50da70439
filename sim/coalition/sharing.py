"""Sharing the scenario's table among the parties that bring no data, and the requests."""

from collections.abc import Mapping

import numpy as np

from models.arrays import Ints
from sim.coalition.population import Population
from sim.coalition.settings import Party
from sim.settings.errors import InputError, blame


def share_out(parties: Mapping[int, Party], population: Population) -> tuple[dict[int, Ints], Ints]:
    """Disjoint rows for each party, by its number, and the rows for requests."""
    every, randomness, test = np.arange(len(population)), population.randomness, population.data.test
    labels, free = population.labels_at(every, np.zeros_like(every)), every < population.in_source
    if isinstance(test, float):
        free &= randomness.generator("request rows").permutation(len(every)) >= max(1, round(test * len(every)))
    held_out, allowed, shares = ~free, {}, {}
    for number, party in parties.items():
        with blame(("coalition", "parties", number, "labels")):
            known = population.label_numbers(party.labels)
            if len(known) < 2:
                raise InputError("A party with one label is always sure of it. Give it two or more.")
        with blame(("coalition", "parties", number, "where")):
            allowed[number] = np.isin(labels, known) & population.meeting(party.where)
        allowed[number] &= population.having(party.features)
    # The party with the fewest rows to choose from chooses first.
    for number in sorted(parties, key=lambda number: allowed[number].sum()):
        party = parties[number]
        order = randomness.generator("party's rows", party.name).permutation(len(every))
        shares[number] = order[(allowed[number] & free)[order]][: party.examples]
        if len(shares[number]) < (party.examples or 0):
            message = f"'{party.name}' wants {party.examples:,} rows, and only {len(shares[number]):,} are left for it."
            raise InputError(f"{message} No two parties share a row.", ("coalition", "parties", number, "examples"))
        free[shares[number]] = False
    # A row that is not trusted does not say what its true label is.
    requested = np.flatnonzero((held_out if test else free) & (population.weights > 0))
    if not len(requested):
        raise InputError("No row is left for requests. Give the parties fewer `examples`.", "coalition.parties")
    return shares, requested
