"""The policy agent: it answers each request from its policy, and puts it to a vote. It never sees a true label."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from models.arrays import Floats
from models.policy.dataset import UsualVotes
from models.policy.language import Language
from models.policy.policy import Policy
from sim.clock import Phase, Process
from sim.coalition.cases import Case, Member, Request, Witness
from sim.coalition.settings import Coalition
from sim.coalition.trainer import Trainer
from sim.coalition.voting import Voting
from sim.world.world import World


class PolicyAgent:
    """One process takes requests, and one for each request carries its vote to the trainer."""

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
        self.clock, self.witness = world.clock, witness
        self.voting = Voting(settings, language.labels, node, members, world)
        self._pay = partial(world.compute, [node])
        self.trainer = Trainer(settings.policy, language, world.clock, witness, self._pay)
        self._label_numbers = {label: number for number, label in enumerate(language.labels)}
        self._usual = UsualVotes()
        self._speakers: dict[int, Policy] = {}  # for each label that has gone unheard, the policy that speaks for it
        self._life = 0  # counts stops and starts, so it is even while the agent runs
        world.watch(node, self._stop, self._start)
        self.clock.start(self._serve(requests))
        self.clock.start(self.trainer.retrain())

    def start_from(self, policy: Policy) -> None:
        """Take over an earlier policy. It counts as one sure vote for each label that it gives, in case of silence."""
        self.trainer.adopt(policy)
        for label in sorted(policy._gives):
            self._usual.add(self._label_numbers[label], np.where(np.array(policy.labels) == label, 1.0, -1.0))

    def _serve(self, requests: Iterable[Request]) -> Process:
        for request in requests:
            yield self.clock.at(request.tick, Phase.ACTION)
            if self._life % 2:
                self.witness.settled(Case(request, basis="down"))
                continue
            case = Case(request)
            self._pay()
            if policy := self.trainer.policy:
                decision = policy.decide(request.features)
                case.basis, case.version = decision.basis, policy.version
                case.answer = None if decision.label is None else self._label_numbers[decision.label]
            self.clock.start(self._put_to_vote(case))

    def _put_to_vote(self, case: Case) -> Process:
        life = self._life
        yield from self.voting.gather(case)
        if life != self._life:  # a crash ends the votes that were open
            case.replies = {}
        if case.replies:
            weights = self.voting.count(case)
            if case.vote is not None and not case.version:
                case.answer, case.basis = case.vote, "vote"
            if case.made_examples:
                heard = ~np.isnan(weights)
                self._learn_from(case, weights)
                for label in self.trainer.dataset.heard(heard):
                    self._speakers.pop(label, None)
        self.witness.settled(case)

    def _learn_from(self, case: Case, weights: Floats) -> None:
        """Where a vote could not go to some labels, what the agent knew of those stands in for it."""
        usual = self._usual
        assert case.vote is not None
        if not case.unheard:
            usual.add(case.vote, weights)
        elif (own := self._recalled(case)) is not None:
            if (remembered := usual.weights(own)) is not None:
                self.trainer.add(case.request, remembered, self._differs(case, own), case.unheard)
                return
        elif (remembered := usual.weights(case.vote)) is not None:
            weights[case.unheard] = np.minimum(remembered[case.unheard], 0)
        self.trainer.add(case.request, weights, self._differs(case, case.vote), case.unheard)

    def _recalled(self, case: Case) -> int | None:
        """The unheard label, if any, that the request has by the first policy of the silence that could give it.

        A later policy is learned from these answers. If it took over, each would add its errors to the last one's.
        """
        policy, speakers = self.trainer.policy, self._speakers
        for label in case.unheard:
            if label not in speakers and policy and policy.labels[label] in policy._gives:
                speakers[label] = policy
        return next((own for own in case.unheard if own in speakers and self._answer(speakers[own], case) == own), None)

    def _differs(self, case: Case, label: int) -> bool:
        """Whether the policy now in service gives another label."""
        policy = self.trainer.policy
        if policy is None or case.version == policy.version:
            return policy is None or case.answer != label
        return self._answer(policy, case) != label

    def _answer(self, policy: Policy, case: Case) -> int | None:
        return self._label_numbers.get(policy.decide(case.request.features).label or "")

    def _stop(self, lose_state: bool) -> None:
        self._life |= 1
        self.trainer.stop(lose_state)
        if lose_state:
            self._usual, self._speakers = UsualVotes(), {}
            self.voting.forget()

    def _start(self, fetch_model: bool) -> None:
        self._life += 1
        self.trainer.start()
