"""How well a decider answers, how stale its copy of the policy is, and what that costs."""

from collections import Counter
from collections.abc import Iterable

import pandas as pd

from analysis.coalition.trust import commonest
from models.arrays import Floats
from models.policy.policy import Policy
from sim.clock import seconds
from sim.coalition.cases import Request
from sim.coalition.deciders import FieldDecider
from sim.coalition.part import CoalitionPart, DeciderPlan
from sim.coalition.probe import share
from sim.coalition.trainer import Trainer
from sim.network.routing import NO_LINK
from sim.recording.record import Record
from sim.world.world import World

_COLUMNS = {
    "time": float,
    "row": int,
    "truth": "str",
    "answer": "str",
    "version": int,
    "staleness": float,
    "fresh_answer": "str",
    "offline": bool,
}


class DeciderProbe:
    """Starts a decider, and watches it beside the agent's trainer."""

    def __init__(
        self, part: CoalitionPart, plan: DeciderPlan, trainer: Trainer, world: World, requests: Iterable[Request]
    ) -> None:
        self._part, self._plan, self._world, self._prefix = part, plan, world, f"deciders.{plan.settings.key}"
        self._truths = [part.population.labels[label] for label in part.population.labels_at(plan.rows, plan.ticks)]
        self._learned = [(0, part.first_policy)] if part.first_policy else []  # by version, from 1
        self._counts, self._stalest = Counter[str](), 0.0
        self._rows: list[tuple[object, ...]] = []
        trainer.subscribers.append(lambda policy: self._learned.append((world.clock.now, policy)))
        self._decider = FieldDecider(plan, part.agent, part.first_policy, world, requests, self._decided)

    def totals(self) -> Counter[str]:
        return self._counts.copy()

    def measure(self, earlier: Counter[str], nodes: dict[str, Floats]) -> dict[str, float]:
        counts, recent, policy = self._counts, self._counts - earlier, self._decider.policy

        metrics = {name: counts[name] for name in ("requests", "answered", "offline_requests", "offline_answered")} | {
            "accuracy": share(counts, "correct", "requests"),
            "accuracy_recent": share(recent, "correct", "requests"),
            "offline_accuracy": share(counts, "offline_correct", "offline_requests"),
            "fresh_accuracy": share(counts, "fresh_correct", "requests"),
            "version": policy.version if policy else 0,
            "stale_requests": counts["stale"],
            "staleness_max": self._stalest,
        }
        return {f"{self._prefix}.{name}": value for name, value in metrics.items()}

    def finish(self, record: Record) -> None:
        record.add_rows(f"{self._prefix}.requests", self._rows, _COLUMNS)
        about = {"name": self._plan.settings.name, "prefix": self._prefix, "down": self._counts["down"]}
        record.about.setdefault("deciders", []).append(about)
        offline = [truth for truth, row in zip(self._truths, self._rows, strict=True) if row[-1]]
        for name, truths in (("accuracy", self._truths), ("offline_accuracy", offline)):
            record.baselines[f"{self._prefix}.{name}"] = commonest(pd.Series(truths, dtype="str"))[1]

    def _behind_since(self, version: int) -> int:
        """When the next version was learned; or when a crash took a copy that was still the newest."""
        if version or not self._decider.lost:
            return self._learned[version][0]
        version, tick = self._decider.lost
        return min(tick, self._learned[version][0]) if version < len(self._learned) else tick

    def _decided(self, request: Request, policy: Policy | None) -> None:
        world, truth, version = self._world, self._truths[request.number], policy.version if policy else 0
        answer = policy.decide(request.features).label if policy else None
        stale = world.up[self._plan.node] and version < len(self._learned)
        fresh = self._learned[-1][1].decide(request.features).label if stale else answer
        staleness = seconds(request.tick - self._behind_since(version)) if stale else 0.0
        offline = world.transport.next_link(self._plan.node, self._part.agent) == NO_LINK
        for scope in ("", "offline_")[: 1 + offline]:
            self._counts[f"{scope}requests"] += 1
            self._counts[f"{scope}answered"] += answer is not None
            self._counts[f"{scope}correct"] += answer == truth
        self._counts.update(
            fresh_correct=int(fresh == truth), stale=int(stale), down=int(not world.up[self._plan.node])
        )
        self._stalest = max(self._stalest, staleness)
        row = int(self._plan.rows[request.number])
        self._rows.append((seconds(request.tick), row, truth, answer, version, staleness, fresh, offline))
