"""Everything about the parties that is settled before a run starts."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from models.arrays import Floats, Ints
from models.draws import Randomness
from sim.clock import ticks
from sim.coalition.fleets import plan_party_fleet
from sim.coalition.own.rows import OwnTable
from sim.coalition.own.trained import OwnModel
from sim.coalition.population import Population
from sim.coalition.settings import EXAMPLES, Coalition, Party
from sim.coalition.sharing import share_out
from sim.data.settings import Data
from sim.network.layout import Layout
from sim.sensors.plan import FleetPlan
from sim.settings import limits
from sim.settings.errors import InputError, Key
from sim.settings.warning import warn


class Confidences(NamedTuple):
    """What a trained model makes of the population's `rows`, which rise."""

    rows: Ints
    values: Floats


@dataclass(frozen=True)
class PartyPlan:
    """`rows` are its own, in the population."""

    settings: Party  # with every default filled in
    node: int
    labels: Ints
    rows: Ints
    inputs: Callable[[Ints], Floats]  # its features of some rows, as numbers
    categorical: float  # the share of its features that are
    fleet: FleetPlan | None = None
    fleet_test_rows: Ints | None = None
    trained: Confidences | None = None

    def create(self, seed: int = 0) -> Any:
        """A fresh estimator."""
        assert self.settings.model is not None
        return self.settings.model.create(self.settings.parameters, seed, self.categorical)


class Parties:
    """Shares out the rows. Those in `pool` are left for requests."""

    def __init__(self, settings: Coalition, data: Data, randomness: Randomness) -> None:
        self._brought: dict[int, OwnTable | OwnModel] = {}
        for number, party in enumerate(settings.parties):
            if party.data or party.trained:
                key = ("coalition", "parties", number)
                self._brought[number] = OwnTable(party, key, data) if party.data else OwnModel(party, key)
        self.population = Population(data, settings, randomness, self._brought)
        self._parties = []
        for number, party in enumerate(settings.parties):
            usual = {"labels": party.labels or self.population.common_labels, "examples": party.examples or EXAMPLES}
            own = {"features": self.population.reads[number]}
            self._parties.append(party.model_copy(update=own if number in self._brought else own | usual))
        sharing = {number: party for number, party in enumerate(self._parties) if number not in self._brought}
        self._shares, self.pool = share_out(sharing, self.population)

    def plan(self, layout: Layout, nodes: list[list[int]], requests: Ints) -> list[PartyPlan]:
        """Plan each party, given its nodes and the row of each request."""
        plans = [self._plan(number, layout, own, requests) for number, own in enumerate(nodes)]
        _warn_of_lost_votes(plans, self.population, self.pool)
        return plans

    def _plan(self, number: int, layout: Layout, nodes: list[int], requests: Ints) -> PartyPlan:
        party, key, population = self._parties[number], ("coalition", "parties", number), self.population
        having, rows, trained = population.having(party.features), self.pool[:0], None
        if not len(asked := self.pool[having[self.pool]]):
            raise InputError(f"No request has all the features of '{party.name}'.", (*key, "features"))
        match own := self._brought.get(number):
            case OwnModel():
                asked = np.unique(np.r_[asked[0], requests[having[requests]]])
                party, confidences = own.answer(party, population, asked)
                trained = Confidences(asked, confidences)
            case OwnTable():
                party, rows = own.join(party, population, self.pool)
            case _:
                rows = self._shares[number]
        categorical = float(np.mean([population.features[name].kind == "category" for name in party.features]))
        labels, inputs = population.label_numbers(party.labels), partial(_inputs, population, party.features)
        plan = PartyPlan(party, nodes[0], labels, rows, inputs, categorical, trained=trained)
        if party.fleet:
            fleet, scored = plan_party_fleet(key, party, population, (rows, asked), layout, nodes)
            filled = party.model_copy(update={"fleet": fleet.settings})
            return replace(plan, settings=filled, fleet=fleet, fleet_test_rows=scored)
        if party.model:
            _check_model(key, plan, population, layout.end)
        return plan


def _inputs(population: Population, features: list[str], rows: Ints) -> Floats:
    return population.inputs(features, rows)[0]


def _warn_of_lost_votes(plans: list[PartyPlan], population: Population, requested: Ints) -> None:
    """A vote makes examples only if it could go to every label that the members know."""
    if not population.gaps:
        return
    known, heard = (
        np.zeros(len(population.labels), dtype=bool),
        np.zeros((len(population.labels), len(requested)), bool),
    )
    for plan in plans:
        known[plan.labels] = True
        heard[plan.labels] |= population.having(plan.settings.features)[requested]
    if (unheard := ~heard & known[:, None]).any():
        label = population.labels[int(unheard.sum(axis=1).argmax())]
        warn(
            f"{unheard.any(axis=0).sum():,} of the {len(requested):,} rows for requests will teach the policy nothing, "
            f"since their gaps leave nobody to ask about some label, such as '{label}'. Give that label to a party "
            "whose features have no gaps."
        )


def _check_model(key: Key, plan: PartyPlan, population: Population, end: int) -> None:
    party, model = plan.settings, plan.settings.model
    assert model is not None
    if model.imported and party.scale_inputs is None and not model.imported.__module__.startswith("sklearn."):
        warn(
            f"{model.title} is given the features of '{party.name}' scaled to mean 0 and variance 1. For a model that "
            "expects them as they stand, set that party's `scale_inputs: false`. With `true`, this warning goes."
        )
    if party.updates and (arrivals := end // ticks(party.updates.every)) > limits.REQUESTS:
        message = f"The party would gather {arrivals:,} rows, past the limit of {limits.REQUESTS:,}."
        raise InputError(message, (*key, "updates", "every"))
    # Every row that it might have drawn counts, so that whether a scenario is refused does not depend on the seed.
    every = plan.rows if party.data else np.flatnonzero(population.meeting(party.where)[: population.in_source])
    weights = population.weights[every[np.isin(population.labels_at(every, np.zeros_like(every)), plan.labels)]]
    if (weights < 0).any() and (party.calibrate or not model.takes_negative_weights):
        raise InputError(
            f"{'A calibrated model' if party.calibrate else model.title} cannot honour the negative weights in "
            f"the rows of '{party.name}'. Use `model: kernel`, or leave those rows out with "
            f"`where: {{{(party.data or population.data).weight}: {{min: 0}}}}`.",
            (*key, "model"),
        )
    weighted = not np.isin(weights, (0, 1)).all()
    if not (model.imported or party.parameters or weighted):
        return
    try:
        estimator = plan.create()
        if hasattr(estimator, "_parameter_constraints"):
            estimator._validate_params()
    except (TypeError, ValueError) as error:
        raise InputError(f"{model.title} refuses these: {error}", (*key, "parameters")) from None
    if not (hasattr(estimator, "predict_proba") or (party.calibrate and hasattr(estimator, "decision_function"))):
        cure = "Add `calibrate: true`." if hasattr(estimator, "decision_function") else "Choose a classifier."
        raise InputError(f"{model.title} gives no confidences: it has no predict_proba. {cure}", (*key, "model"))
    if weighted and "sample_weight" not in inspect.signature(estimator.fit).parameters:
        message = f"{model.title} cannot honour the weights of '{party.name}': its fit takes no sample_weight."
        raise InputError(message, (*key, "model"))
