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
        world.transport.listen(node, REPLY, self._take_reply)

    def gather(self, case: Case) -> Process:
        """Ask the members, and fill in `case.replies` once all have replied or the deadline has come."""
        (number, now, features), world = case.request, self.world
        asked, deadline = [member for member in self.members if world.belongs(member.node, now)], now + self._patience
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
        unknown = np.isnan(matrix).all(axis=0)
        weights = self._aggregate(matrix, [self.members[party].name for party in case.replies])
        weights[unknown] = np.nan
        if (heard := ~np.isnan(weights)).any():
            case.vote = int(np.nanargmax(weights))
            # A vote that could not have gone to some label would teach the policy that the label never occurs.
            present = [member for member in self.members if self.world.belongs(member.node, self.world.clock.now)]
            complete = all(heard[member.labels].all() for member in present)
            case.made_examples = complete and len(case.replies) >= self._settings.quorum
        return weights

    def _take_reply(self, message: Message) -> None:
        number, *confidences = message.payload
        if number in self._open:
            case, asked, all_in = self._open[number]
            case.replies[self._party_at[message.source]] = np.array(confidences)
            if len(case.replies) == asked:
                all_in.succeed()

    def _aggregate(self, matrix: Floats, parties: list[str]) -> Floats:
        aggregation, labels = self._settings.aggregation, self.labels
        weights = as_numbers(aggregation.weights, aggregation.weights(matrix, parties, labels))
        if weights.shape != (len(labels),) or np.isinf(weights).any():
            message = f"The aggregation {aggregation.kind_name} must give a finite weight or NaN for each of"
            raise RunError(f"{message} the {len(labels)} labels, and gave {weights.tolist()}.")
        return weights
