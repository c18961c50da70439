"""The policy agent: it answers from its policy, gathers votes, and retrains. It never sees a true label."""

from bisect import bisect_right
from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
import simpy

from models.arrays import Floats, Ints
from models.fastlas import LearningError, TaskError
from models.policy.conditions import Value
from models.policy.dataset import GlobalDataset
from models.policy.language import Language
from models.policy.learning import Learned, learn
from models.policy.policy import Policy
from models.policy.triggers import Triggers
from sim.clock import Phase, ticks
from sim.coalition.responders import QUERY, REPLY
from sim.coalition.settings import Coalition
from sim.network.transport import Message
from sim.settings.errors import RunError
from sim.world.timetable import Outage
from sim.world.world import World

Process = Generator[simpy.Event, None, None]


class Request(NamedTuple):
    """A data point to decide."""

    number: int
    tick: int
    features: Mapping[str, Value]


class Member(NamedTuple):
    """What the agent knows of a party. Joining and leaving are agreed beforehand, so it knows those times too."""

    name: str
    node: int
    features: Sequence[str]
    labels: Ints
    absences: Sequence[Outage]

    def belongs(self, since: int, until: int) -> bool:
        """Whether it is a member from one tick to the other."""
        last = bisect_right(self.absences, until, key=lambda absence: absence.start) - 1
        return last < 0 or self.absences[last].end <= since


@dataclass
class Case:
    """What became of a request. Labels and parties go by their index."""

    request: Request
    answer: int | None = None
    basis: str = "none"  # a decision's basis; "vote", before the first policy; or "down", if the agent was
    version: int = 0  # of the policy that answered
    replies: dict[int, Floats] = field(default_factory=dict)
    vote: int | None = None
    made_examples: bool = False


@dataclass
class Retraining:
    """One attempt to learn a policy. It has no `end` while it runs; then it has been `learned`, or has an `error`."""

    cause: str
    start: int
    points: int
    end: int | None = None
    learned: Learned | None = None
    error: str = ""


class Witness(Protocol):
    """Is told what the agent does, and tells it nothing."""

    def settled(self, case: Case) -> None:
        """A request's vote has closed."""

    def retraining(self, attempt: Retraining) -> None:
        """A retrain starts. The agent fills in the rest of `attempt` when it ends."""

    def serving(self, policy: Policy | None) -> None:
        """The policy in service has changed. With None, it has been lost together with the global dataset."""


class PolicyAgent:
    """One process takes requests, one for each request gathers its vote, and one retrains."""

    policy: Policy | None
    dataset: GlobalDataset
    _triggers: Triggers

    def __init__(
        self,
        settings: Coalition,
        language: Language,
        node: int,
        members: Sequence[Member],
        world: World,
        requests: Iterable[Request],
        witness: Witness,
    ) -> None:
        self.settings, self.language, self.node, self.members = settings.policy, language, node, members
        self.clock, self.transport, self.witness = world.clock, world.transport, witness
        self._patience, self._end = ticks(settings.requests.deadline), world.end
        self._backend = self.settings.backend.build()
        self._label_numbers = {label: number for number, label in enumerate(language.labels)}
        self._party_at = {member.node: party for party, member in enumerate(members)}
        self._open: dict[int, tuple[Case, int, simpy.Event]] = {}  # with how many were asked, and when all have replied
        self._life = 0  # counts stops and starts, so it is even while the agent runs
        self._versions = 0
        self._news, self._stopped = self.clock.env.event(), self.clock.env.event()
        self._attempt: Retraining | None = None
        self._forget()
        world.watch(node, self._stop, self._start)
        self.transport.listen(node, REPLY, self._take_reply)
        self.clock.env.process(self._serve(requests))
        self.clock.env.process(self._retrain())

    def _serve(self, requests: Iterable[Request]) -> Process:
        for request in requests:
            yield self.clock.at(request.tick, Phase.ACTION)
            if self._life % 2:
                self.witness.settled(Case(request, basis="down"))
                continue
            case = Case(request)
            if self.policy:
                decision = self.policy.decide(request.features)
                case.basis, case.version = decision.basis, self.policy.version
                case.answer = None if decision.label is None else self._label_numbers[decision.label]
            self.clock.env.process(self._gather(case))

    def _gather(self, case: Case) -> Process:
        (number, now, features), life = case.request, self._life
        asked, deadline = [member for member in self.members if member.belongs(now, now)], now + self._patience
        for member in asked:
            query = (number, deadline, *(features[name] for name in member.features))
            self.transport.send(self.node, member.node, QUERY, query, len(query))
        if asked:
            self._open[number] = case, len(asked), (all_in := self.clock.env.event())
            yield all_in | self.clock.at(min(deadline, self._end), Phase.DEADLINE)
            del self._open[number]
        # A party that has left no longer speaks for the coalition, and a crash ends the votes that were open.
        replies = sorted(case.replies.items()) if life == self._life else []
        case.replies = {party: reply for party, reply in replies if self.members[party].belongs(now, self.clock.now)}
        if case.replies:
            self._count_vote(case)
        self.witness.settled(case)

    def _take_reply(self, message: Message) -> None:
        number, *confidences = message.payload
        if number in self._open:
            case, asked, all_in = self._open[number]
            case.replies[self._party_at[message.source]] = np.array(confidences)
            if len(case.replies) == asked:
                all_in.succeed()

    def _count_vote(self, case: Case) -> None:
        labels, now = self.language.labels, self.clock.now
        matrix = np.full((len(case.replies), len(labels)), np.nan)
        for row, (party, confidences) in enumerate(case.replies.items()):
            matrix[row, self.members[party].labels] = confidences
        unknown = np.isnan(matrix).all(axis=0)
        weights = self._aggregate(matrix, [self.members[party].name for party in case.replies])
        weights[unknown] = np.nan
        if not (heard := ~np.isnan(weights)).any():
            return
        case.vote = int(np.nanargmax(weights))
        if not case.version:
            case.answer, case.basis = case.vote, "vote"
        # A vote that could not have gone to some label would teach the policy that the label never occurs.
        complete = all(heard[member.labels].all() for member in self.members if member.belongs(now, now))
        case.made_examples = complete and len(case.replies) >= self.settings.quorum
        if case.made_examples:
            self.dataset.add(case.request.features, weights)
            self._triggers.observe(len(labels), self._differs(case))
            if not self._news.triggered:
                self._news.succeed()

    def _aggregate(self, matrix: Floats, parties: list[str]) -> Floats:
        aggregation, labels = self.settings.aggregation, self.language.labels
        weights = np.array(aggregation.weights(matrix, parties, labels), dtype=float)
        if weights.shape != (len(labels),) or np.isinf(weights).any():
            message = f"The aggregation {aggregation.kind_name} must give a finite weight or NaN for each of"
            raise RunError(f"{message} the {len(labels)} labels, and gave {weights.tolist()}.")
        return weights

    def _differs(self, case: Case) -> bool:
        """Whether the policy now in service differs from the vote."""
        if self.policy is None or case.version == self.policy.version:
            return self.policy is None or case.answer != case.vote
        return self._label_numbers.get(self.policy.decide(case.request.features).label or "") != case.vote

    def _retrain(self) -> Process:
        time, cooldown = self.settings.learning_time, ticks(self.settings.retrain.cooldown)
        while True:
            while self._life % 2 or not (cause := self._triggers.cause()):
                self._news = self.clock.env.event()
                yield self._news
            points = self.dataset.points()
            cause = "start" if cause == "disagreement" and self.policy is None else cause
            attempt = self._attempt = Retraining(cause, self.clock.now, len(self.dataset))
            used = self._triggers.examples
            self.witness.retraining(attempt)
            finish = self.clock.now + ticks(time.fixed + time.per_example * points.weights.size)
            self._stopped = self.clock.env.event()
            yield self._stopped | self.clock.at(finish, Phase.DEADLINE)
            if attempt.end is not None:
                continue
            try:
                attempt.learned = learn(
                    self.language, points, self._backend, version=self._versions + 1, abstains=self.settings.abstain
                )
            except (LearningError, TaskError) as error:
                attempt.error = str(error)
            else:
                self._versions += 1
                self.policy = attempt.learned.policy
                self.witness.serving(self.policy)
            attempt.end, self._attempt = self.clock.now, None
            self._triggers.finish(used)
            yield self.clock.at(self.clock.now + cooldown, Phase.DEADLINE)

    def _forget(self) -> None:
        retrain, memory = self.settings.retrain, self.settings.dataset
        self.policy = None
        self.dataset = GlobalDataset(self.settings.features, memory.window, memory.half_life)
        self._triggers = Triggers(retrain.batch, **(retrain.disagreement.model_dump() if retrain.disagreement else {}))

    def _stop(self, outage: Outage) -> None:
        self._life += 1
        if attempt := self._attempt:
            attempt.end, attempt.error, self._attempt = self.clock.now, "The policy agent went down.", None
            self._stopped.succeed()
        if outage.lose_state:
            self._forget()
            self.witness.serving(None)

    def _start(self, outage: Outage) -> None:
        self._life += 1
        if not self._news.triggered:
            self._news.succeed()
