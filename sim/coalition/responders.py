"""The life of a party: it answers with confidences and nothing else, and may go on learning."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from models.arrays import Floats, Ints
from models.draws import subkeys, uniforms
from models.policy.local import LocalModel, distorted
from sim.clock import Phase, Process, seconds, ticks
from sim.coalition.parties import PartyPlan
from sim.network.transport import Message
from sim.sensors.process import FleetProcess
from sim.settings.errors import RunError, named
from sim.world.world import World

QUERY, REPLY = "confidences?", "confidences"
_REQUESTS_A_BLOCK = 256


class Examples(NamedTuple):
    """A party's labelled rows, each with the tick at which it comes across it. Those at 0 it starts with."""

    ticks: Ints
    inputs: Floats
    labels: Ints
    weights: Floats


class Responder:
    """Answers each query at once. A query holds a request's number and this party's features of it.

    `request_rows` lets it look those features up by number, already encoded as its model wants them.
    """

    def __init__(self, plan: PartyPlan, world: World, request_rows: Ints) -> None:
        self.plan, self.world, self._request_rows = plan, world, request_rows
        self._key = world.randomness.keys("unreliable party", [plan.settings.name])
        world.transport.listen(plan.node, QUERY, self._reply)

    def confidences(self, number: int) -> Floats:
        """For a request, a confidence in each of the party's labels."""
        raise NotImplementedError

    def _inputs(self, first: int, count: int) -> Floats:
        return self.plan.inputs(self._request_rows[first : first + count])

    def _reply(self, query: Message) -> None:
        number, flaws, now = query.payload[0], self.plan.settings.unreliable, self.world.clock.now
        confidences = self.confidences(number)
        self.world.compute([self.plan.node])
        if flaws and ticks(flaws.at) <= now and (flaws.until is None or now < ticks(flaws.until)):
            draws = uniforms(subkeys(self._key, np.array([number])), np.arange(len(confidences) + 2))
            confidences = distorted(confidences, draws, flaws.noise, flaws.overconfidence, flaws.wrong)
        reply, deadline = (number, *confidences.tolist()), query.payload[1]
        self.world.transport.send(
            self.plan.node, query.source, REPLY, reply, len(reply), deadline=deadline, since=query.sent
        )


class Gateway(Responder):
    """The first sensor of a fleet, which answers from the model that it has learned with the others."""

    def __init__(self, plan: PartyPlan, world: World, fleet: FleetProcess, request_rows: Ints) -> None:
        super().__init__(plan, world, request_rows)
        self.fleet = fleet

    def confidences(self, number: int) -> Floats:
        inputs = self.fleet.plan.scaling.inputs(self._inputs(number, 1))
        scores = self.fleet.model.predict(np.zeros(1, dtype=np.int64), inputs)[0]
        if not np.isfinite(scores).all():
            raise self.fleet.diverged(0)
        return np.asarray(softmax(scores))


class TrainedResponder(Responder):
    """A party whose model was trained elsewhere, and was asked as the run was planned."""

    def confidences(self, number: int) -> Floats:
        assert self.plan.trained is not None
        rows, values = self.plan.trained
        return np.asarray(values[rows.searchsorted(self._request_rows[number])])


class ModelResponder(Responder):
    """A party with a classifier. It gathers rows only while it runs, and fits a model only once it is asked."""

    def __init__(self, plan: PartyPlan, world: World, examples: Examples, request_rows: Ints) -> None:
        super().__init__(plan, world, request_rows)
        self._examples, self._at_start = examples, int((examples.ticks == 0).sum())
        self._model: LocalModel | None = None
        self._block: tuple[int, Floats] | None = None
        self._start_afresh()
        world.watch(plan.node, self._stop, lambda fetch_model: None)
        if plan.settings.updates:
            world.clock.start(self._gather(plan.settings.updates.retrain_after))

    def confidences(self, number: int) -> Floats:
        # One call to scikit-learn costs as much for a block of rows as for one, and gives the same answers.
        block, offset = divmod(number, _REQUESTS_A_BLOCK)
        if self._block is None or self._block[0] != block:
            try:
                self._model = self._model or self._fit()
                self._block = block, self._model.confidences(self._inputs(number - offset, _REQUESTS_A_BLOCK))
            except Exception as error:
                name, now = self.plan.settings.name, seconds(self.world.clock.now)
                raise RunError(f"The model of '{name}' failed at {now:g} s: {named(error)}") from error
        return np.asarray(self._block[1][offset])

    def _fit(self) -> LocalModel:
        settings, (_, inputs, labels, weights), rows = self.plan.settings, self._examples, self._learned_from
        create = partial(self.plan.create, self.world.randomness.key("party's model", settings.name))
        examples = inputs[rows], labels[rows], weights[rows]
        return LocalModel(create, self.plan.labels, examples, settings.calibrate, settings.scale_inputs is False)

    def _gather(self, retrain_after: int) -> Process:
        for row in range(self._at_start, len(self._examples.ticks)):
            yield self.world.clock.at(int(self._examples.ticks[row]), Phase.ACTION)
            if self.world.up[self.plan.node]:
                self._held.append(row)
                if (len(self._held) - self._at_start) % retrain_after == 0:
                    self.world.compute([self.plan.node])
                    self._retrain()

    def _retrain(self) -> None:
        updates = self.plan.settings.updates
        self._learned_from = self._held[-updates.keep :] if updates and updates.keep else self._held[:]
        self._model = self._block = None

    def _start_afresh(self) -> None:
        self._held = list(range(self._at_start))
        self._retrain()

    def _stop(self, lose_state: bool) -> None:
        if lose_state and len(self._held) > self._at_start:
            self._start_afresh()
