"""Nodes in the field that decide from their last copy of the policy, and the agent's side of keeping them current."""

import json
from collections.abc import Callable, Iterable

from models.policy.policy import Policy
from sim.clock import Phase, Process, ticks
from sim.coalition.cases import Request
from sim.coalition.part import DeciderPlan
from sim.coalition.trainer import Trainer
from sim.network.transport import Message
from sim.world.world import World

_POLICY, _POLL = "policy", "policy?"


def policy_numbers(policy: Policy) -> int:
    """A policy's size in a packet: its JSON with no spaces, in numbers of 8 bytes."""
    text = json.dumps(json.loads(policy.to_json()), separators=(",", ":"), ensure_ascii=False)
    return -(-len(text.encode(errors="replace")) // 8)


class Publisher:
    """Sends each new policy to every decider, and the one in service to any that reports an older version."""

    def __init__(self, node: int, trainer: Trainer, deciders: Iterable[int], world: World) -> None:
        self._node, self._trainer, self._deciders, self._transport = node, trainer, list(deciders), world.transport
        self._numbers = policy_numbers(trainer.policy) if trainer.policy else 0
        trainer.subscribers.append(self._publish)
        world.transport.listen(node, _POLL, self._answer)

    def _publish(self, policy: Policy) -> None:
        self._numbers = policy_numbers(policy)
        for decider in self._deciders:
            self._transport.send(self._node, decider, _POLICY, policy, self._numbers)

    def _answer(self, poll: Message) -> None:
        if (policy := self._trainer.policy) and policy.version > poll.payload:
            self._transport.send(self._node, poll.source, _POLICY, policy, self._numbers, since=poll.sent)


class FieldDecider:
    """`decided(request, policy)` is told of each request, and of the copy at hand: None if it has none or is down."""

    def __init__(
        self,
        plan: DeciderPlan,
        agent: int,
        policy: Policy | None,
        world: World,
        requests: Iterable[Request],
        decided: Callable[[Request, Policy | None], None],
    ) -> None:
        self._node, self._agent, self._world, self._decided = plan.node, agent, world, decided
        self.policy = policy
        self.lost: tuple[int, int] | None = None  # the version of the last copy that a crash took, and the tick
        world.transport.listen(plan.node, _POLICY, self._take)
        world.watch(plan.node, self._stop, self._start)
        every = ticks(plan.settings.poll)
        world.clock.start(self._poll(range(every, world.end, every)))
        world.clock.start(self._serve(requests))

    def _serve(self, requests: Iterable[Request]) -> Process:
        for request in requests:
            yield self._world.clock.at(request.tick, Phase.ACTION)
            self._decided(request, self.policy if self._world.up[self._node] else None)
            self._world.compute([self._node])

    def _poll(self, when: Iterable[int]) -> Process:
        for tick in when:
            yield self._world.clock.at(tick, Phase.RECOVERY)
            if self._world.up[self._node]:
                self._world.transport.send(self._node, self._agent, _POLL, self.policy.version if self.policy else 0, 1)

    def _take(self, message: Message) -> None:
        if self.policy is None or message.payload.version > self.policy.version:
            self.policy = message.payload

    def _start(self, fetch_model: bool) -> None:
        self._world.clock.start(self._poll([self._world.clock.now]))

    def _stop(self, lose_state: bool) -> None:
        if lose_state and self.policy:
            self.lost, self.policy = (self.policy.version, self._world.clock.now), None
