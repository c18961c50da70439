"""The `coalition` section as a part of a run."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from models.arrays import Ints
from models.draws import uniforms
from models.policy.conditions import Concept
from models.policy.language import Language
from models.policy.policy import Policy
from sim.clock import seconds, ticks
from sim.coalition.metrics import coalition_metrics, decider_metrics, trust_metrics
from sim.coalition.parties import Parties, PartyPlan
from sim.coalition.placing import Places, link_parties
from sim.coalition.policy_settings import PolicySettings
from sim.coalition.population import Population
from sim.coalition.settings import Coalition, Decider, Requests
from sim.coalition.start_from import starting_policy
from sim.data.settings import Data
from sim.network.air_time import Load
from sim.network.layout import Layout
from sim.recording.record import Metric
from sim.sensors.plan import FleetPlan
from sim.settings import limits
from sim.settings.errors import InputError, Key, blame, suggest
from sim.settings.warning import warn

if TYPE_CHECKING:
    from sim.recording.recorder import Probe
    from sim.world.world import World

_POINTS_A_BATCH = 100
_POINTS_TO_READ = 500_000  # over all retrains, past which they take most of a run's time


class DeciderPlan(NamedTuple):
    """Request k is the row `rows[k]` of the population, at the tick `ticks[k]`."""

    settings: Decider
    node: int
    rows: Ints
    ticks: Ints


@dataclass(frozen=True)
class CoalitionPart:
    """Request k is the row `request_rows[k]` of the population, at the tick `request_ticks[k]`."""

    section: ClassVar[str] = "coalition"
    settings: Coalition  # with every default filled in
    population: Population
    language: Language
    agent: int
    parties: list[PartyPlan]
    pool: Ints  # the rows that requests are drawn from
    request_rows: Ints
    request_ticks: Ints
    end: int
    deciders: list[DeciderPlan]
    first_policy: Policy | None  # that it starts from

    @classmethod
    def plan(cls, settings: Coalition, data: Data, layout: Layout, places: Places) -> "CoalitionPart":
        """Read the data, share out its rows, and link the nodes that stand at `places`."""
        when = _request_ticks(settings.requests, layout, ("coalition",))
        theirs = [
            _request_ticks(decider.requests, layout, ("coalition", "deciders", number), decider.name)
            for number, decider in enumerate(settings.deciders)
        ]
        _check_field_work(settings.deciders, theirs, layout.end)
        members = Parties(settings, data, layout.randomness)
        population, pool = members.population, members.pool
        rows = _request_rows(population, pool, when, when)
        parties = members.plan(layout, places.parties, rows)
        link_parties(places, layout)
        for drift in settings.drift:
            if ticks(drift.at) >= layout.end:
                warn(f"The drift at {drift.at:g} s starts after the run has ended.")

        policy, labels = settings.policy, population.labels
        if unknown := [label for n, label in enumerate(labels) if not any(n in party.labels for party in parties)]:
            warn(f"No party knows {', '.join(unknown[:5])}, so no policy can give it.")
        policy = policy.model_copy(update={"features": list(dict.fromkeys(policy.features or population.features))})
        if not (policy.retrain.batch or policy.retrain.disagreement):
            retrain = policy.retrain.model_copy(update={"batch": _POINTS_A_BATCH * len(labels)})
            policy = policy.model_copy(update={"retrain": retrain})
        _warn_of_growth(policy, len(when), len(labels))
        with blame("coalition.policy.aggregation"):
            policy.aggregation._check([party.name for party in settings.parties], labels)
        with blame("coalition.policy.backend"):
            policy.check_backend()
        filled = settings.model_copy(update={"policy": policy, "parties": [party.settings for party in parties]})
        deciders = [
            DeciderPlan(decider, node, _request_rows(population, pool, own, when, decider.name), own)
            for decider, node, own in zip(settings.deciders, places.deciders, theirs, strict=True)
        ]
        language = _language(policy, population)
        with blame("coalition.policy.start_from"):
            file = policy.start_from
            first = starting_policy(file, language, policy.abstain, policy.max_rules) if file else None
        return cls(filled, population, language, places.agent, parties, pool, rows, when, layout.end, deciders, first)

    @property
    def beat(self) -> int:
        return ticks(self.settings.requests.every)

    @property
    def metrics(self) -> dict[str, Metric]:
        drifts = any(0 < ticks(drift.at) < self.end for drift in self.settings.drift)
        trust = trust_metrics(self.parties) if self.first_trust else {}
        return coalition_metrics(self.parties, drifts) | trust | decider_metrics(self.settings.deciders)

    @property
    def first_trust(self) -> list[float]:
        """The trust in each party before any vote; nothing, if the agent learns none."""
        return self.settings.policy.aggregation._afresh()._trust([party.name for party in self.settings.parties])

    def describe(self) -> str:
        from analysis import words

        fleets, parties = sum(party.fleet is not None for party in self.parties), len(self.parties)
        return (
            f"{parties} {'party' if parties == 1 else 'parties'}{f' ({fleets} of sensors)' if fleets else ''} and a "
            f"policy agent decide {self.language.decides} ({len(self.language.labels)} labels) from "
            f"{', '.join(self.settings.policy.features)}, for {words.count(len(self.request_rows), 'request')} "
            f"drawn from {words.count(len(self.pool), 'row')}."
        )

    @property
    def fleets(self) -> list[FleetPlan]:
        return [party.fleet for party in self.parties if party.fleet]

    def add_load(self, load: Load) -> None:
        rate = len(self.request_ticks) / seconds(self.end)
        queries = np.array([load.size(2 + len(party.settings.features)) for party in self.parties])
        replies = np.array([load.size(1 + len(party.labels)) for party in self.parties])
        load.add_routed([party.node for party in self.parties], self.agent, rate * replies, rate * queries)
        if self.deciders:  # the size of a policy is not known before the run
            polls = np.array([load.size(1) / decider.settings.poll for decider in self.deciders])
            load.add_routed([decider.node for decider in self.deciders], self.agent, polls)
        for fleet in self.fleets:
            fleet.add_load(load)

    def start(self, world: "World") -> list["Probe"]:
        from sim.coalition.starting import start_coalition

        return start_coalition(self, world)


def _warn_of_growth(policy: PolicySettings, requests: int, labels: int) -> None:
    if policy.retrain.batch and not (policy.dataset.window or policy.dataset.half_life):
        retrains = min(requests, requests * labels // policy.retrain.batch)
        if retrains * requests / 2 > _POINTS_TO_READ:
            warn(
                f"The agent will retrain about {retrains:,} times on a dataset that forgets nothing, so the time "
                "to run grows with the square of the duration. Set coalition.policy.dataset.window, or a larger "
                "coalition.policy.retrain.batch."
            )


def _check_field_work(deciders: list[Decider], requests: list[Ints], end: int) -> None:
    if (count := sum(map(len, requests)) + sum(end // ticks(decider.poll) for decider in deciders)) > limits.REQUESTS:
        message = f"The deciders have {count:,} requests and polls in all, past the limit of {limits.REQUESTS:,}."
        raise InputError(f"{message} Make `requests.every` or `poll` longer.", "coalition.deciders")


def _request_ticks(requests: Requests, layout: Layout, key: Key, *decider: str) -> Ints:
    every = ticks(requests.every)
    if (count := -(-layout.end // every)) > limits.REQUESTS:
        message = f"The run has {count:,} requests, past the limit of {limits.REQUESTS:,}."
        raise InputError(f"{message} Make this longer, or the run shorter.", (*key, "requests", "every"))
    if requests.arrivals == "regular":
        return np.arange(0, layout.end, every)
    gaps = layout.randomness.generator("request times", *decider).exponential(every, 2 * count + 100)
    times = np.concatenate([[0.0], gaps.cumsum()])
    return times[times < layout.end].astype(np.int64)


def _request_rows(population: Population, pool: Ints, when: Ints, pace: Ints, decider: str | None = None) -> Ints:
    """Rows in order pass at the `pace` of the agent's requests, or a slower decider would get those long learned."""
    numbers = np.arange(len(when))
    if population.data.order == "random":
        key = population.randomness.keys(*(("decider's requests", [decider]) if decider else ("requests", ["rows"])))
        return population.draw(pool, uniforms(key, numbers), when)
    if population.times is not None:
        pool = pool[np.argsort(population.times[pool], kind="stable")]
    return np.asarray(pool[(np.searchsorted(pace, when) if decider else numbers) % len(pool)])


def _language(policy: PolicySettings, population: Population) -> Language:
    features, scoring = tuple(population.features[name] for name in policy.features), policy.scoring
    for name in scoring.prices:
        if name not in policy.features:
            message = f"'{name}' is not a feature of the policy. {suggest(name, policy.features)}"
            raise InputError(message, "coalition.policy.scoring.prices")
    key = "coalition.policy.background"
    try:
        concepts: tuple[Concept, ...] = ()
        if policy.background:
            from models.policy.background import read_background

            concepts = read_background(policy.background, features)
        language = Language(
            population.decides,
            tuple(population.labels),
            features,
            concepts,
            policy.cuts,
            policy.negation,
            policy.scale,
            **scoring.model_dump(),
        )
        key = "coalition.policy.scoring"
        language.check_scoring()
    except ValueError as error:
        raise InputError(str(error), key) from None
    return language
