"""Asking the parties about a request, and turning their confidences into a weight for each label."""

from collections.abc import Sequence

import numpy as np
import simpy

from models.arrays import Floats
from sim.clock import Phase, Process, ticks
from sim.coalition.cases import Case, Member
from sim.coalition.responders import QUERY, REPLY
from sim.coalition.settings import Coalition
from sim.network.transport import Message
from sim.settings.errors import RunError
from sim.settings.plugins import as_numbers
from sim.world.world import World


class Voting:
    """The agent's side of each vote. It learns that a party joins or leaves as that happens, at no packet."""

    def __init__(
        self, settings: Coalition, labels: Sequence[str], node: int, members: Sequence[Member], world: World
    ) -> None:
        self.labels, self.node, self.members, self.world = labels, node, members, world
        self._settings, self._patience = settings.policy, ticks(settings.requests.deadline)
        self._party_at = {member.node: party for party, member in enumerate(members)}
        self._open: dict[int, tuple[Case, int, simpy.Event]] = {}  # with how many were asked, and when all have replied
        self.forget()
        world.transport.listen(node, REPLY, self._take_reply)

    def forget(self) -> None:
        """Start with no knowledge of the members."""
        self._missed = [0] * len(self.members)  # votes in a row that had others' replies
        self._aggregation = self._settings.aggregation._afresh()

    def gather(self, case: Case) -> Process:
        """Ask the members, and fill in `case.replies` once all have replied or the deadline has come."""
        (number, now, features), world = case.request, self.world
        asked, deadline = [member for member in self.members if self._is_asked(member, case)], now + self._patience
        for member in asked:
            query = (number, deadline, *(features[name] for name in member.features))
            world.transport.send(self.node, member.node, QUERY, query, len(query))
        if asked:
            self._open[number] = case, len(asked), (all_in := world.clock.env.event())
            yield all_in | world.clock.at(min(deadline, world.end), Phase.DEADLINE)
            del self._open[number]
        # A party that has left no longer speaks for the coalition.
        replies = sorted(case.replies.items())
        case.replies = {party: reply for party, reply in replies if world.belongs(self.members[party].node, now)}

    def count(self, case: Case) -> Floats:
        """Each label's weight, or NaN. Fills in the case's `vote`, and whether that is fit to make examples."""
        matrix = np.full((len(case.replies), len(self.labels)), np.nan)
        for row, (party, confidences) in enumerate(case.replies.items()):
            matrix[row, self.members[party].labels] = confidences
        for party, member in enumerate(self.members):
            self._missed[party] = 0 if party in case.replies else self._missed[party] + self._is_asked(member, case)
        unknown = np.isnan(matrix).all(axis=0)
        weights = self._aggregate(matrix, [self.members[party].name for party in case.replies])
        case.unweighed = np.flatnonzero(np.isnan(weights) & ~unknown).tolist()
        weights[unknown] = np.nan
        case.trust = self._aggregation._trust([member.name for member in self.members])
        if (heard := ~np.isnan(weights)).any():
            case.vote = int(np.nanargmax(weights))
            # A vote that could not have gone to some label would teach the policy that the label never occurs.
            awaited, silent = np.zeros((2, len(self.labels)), dtype=bool)
            for member, missed in zip(self.members, self._missed, strict=True):
                if self.world.belongs(member.node, self.world.clock.now):
                    (silent if missed > (self._settings.silent_after or missed) else awaited)[member.labels] = True
            case.made_examples = bool(heard[awaited].all()) and len(case.replies) >= self._settings.quorum
            case.unheard = np.flatnonzero(silent & ~heard).tolist() if case.made_examples else ()
        return weights

    def _is_asked(self, member: Member, case: Case) -> bool:
        """A member is not asked about a request that lacks one of its features."""
        _, tick, features = case.request
        return self.world.belongs(member.node, tick) and all(name in features for name in member.features)

    def _take_reply(self, message: Message) -> None:
        number, *confidences = message.payload
        if number in self._open:
            case, asked, all_in = self._open[number]
            case.replies[self._party_at[message.source]] = np.array(confidences)
            if len(case.replies) == asked:
                all_in.succeed()

    def _aggregate(self, matrix: Floats, parties: list[str]) -> Floats:
        aggregation, labels = self._aggregation, self.labels
        weights = as_numbers(aggregation.weights, aggregation.weights(matrix, parties, labels))
        if weights.shape != (len(labels),) or np.isinf(weights).any():
            message = f"The aggregation {aggregation.kind_name} must give a finite weight or NaN for each of"
            raise RunError(f"{message} the {len(labels)} labels, and gave {weights.tolist()}.")
        return weights
