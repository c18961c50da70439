"""The policies of a run, as the recorder sees them: how good each was, and what changed."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from models.arrays import Bools, Ints
from models.policy.dataset import Points
from models.policy.learning import Learned
from models.policy.policy import FOLDER, Policy
from models.policy.rows import Rows
from sim.clock import seconds, ticks
from sim.coalition.cases import Retraining
from sim.coalition.metrics import RECOVERED_WITHIN
from sim.coalition.part import CoalitionPart
from sim.coalition.sizes import sizes_table
from sim.recording.record import Record

_ROWS_SCORED = 1000
_RETRAINS = {
    "start": "float",
    "end": "float",
    "cause": "str",
    "points": "int",
    "error": "str",
    "version": "int",
    "rules": "float",
    "optimal": "bool",
    "score": "float",
    "lower_bound": "float",
    "steps": "float",
    "default": "str",
    "accuracy": "float",
    "changed": "float",
    "gap": "float",
    "search": "str",
}
_RULES = {"version": "int", "label": "str", "text": "str", "form": "str", "precision": "float", "support": "float"}


class Versions:
    """Scores policies on the rows that requests are drawn from, which has less chance in it than the requests."""

    def __init__(self, part: CoalitionPart, attempts: Sequence[Retraining]) -> None:
        self.population, self.attempts, self.first = part.population, attempts, part.first_policy
        self.part = part
        self.rows = self.population.randomness.generator("rows to score policies on").permutation(part.pool)
        self.rows = self.rows[:_ROWS_SCORED]
        self._values = Rows(
            {name: column[self.rows] for name, column in self.population.columns.items()}, len(self.rows)
        )
        self._answers: dict[int, Ints] = {}

    def write(self, record: Record, last_points: Points | None) -> None:
        """Add each policy with its task, and the tables of retrains, rules and sizes."""
        retrains, rules, earlier = [], [], self.first
        if first := self.first:
            record.files[f"{FOLDER}/{first.version:03}.json"] = first.to_json().encode()
            row = {"start": 0.0, "end": 0.0, "cause": "start_from", "points": 0, "error": "", "optimal": False}
            row |= {"version": first.version, "rules": len(first.rules), "default": first.default}
            retrains.append(row | {"accuracy": self._accuracy(first, self._under_way(0))})
            rules += _rule_rows(first)
        for attempt in self.attempts:
            row = {"start": seconds(attempt.start), "cause": attempt.cause, "points": attempt.points, "version": 0}
            row |= {"end": attempt.end and seconds(attempt.end), "error": attempt.error, "optimal": False}
            if (learned := attempt.learned) and attempt.end is not None:
                policy, result = learned.policy, learned.result
                record.files[f"{FOLDER}/{policy.version:03}.json"] = policy.to_json().encode()
                record.files.defer(f"{FOLDER}/{policy.version:03}.las", partial(_task_file, learned))
                row |= {"version": policy.version, "rules": len(policy.rules), "default": policy.default}
                row |= {name: getattr(result, name) for name in ("optimal", "score", "lower_bound", "gap", "steps")}
                row["search"] = "short" if learned.short else "fastlas"
                row["accuracy"] = self._accuracy(policy, self._under_way(attempt.end))
                row["changed"] = earlier and float((self._decided(policy) != self._decided(earlier)).mean())
                rules += _rule_rows(policy)
                earlier = policy
                assert last_points is not None
                sizes = partial(sizes_table, self.part, policy, last_points, self._under_way(attempt.end))
                record.tables.defer("coalition.sizes", sizes)  # the last policy's stands
            retrains.append(row)
        record.add_rows("coalition.retrains", retrains, _RETRAINS)
        record.add_rows("coalition.rules", rules, _RULES)

    def recovery(self, service: Sequence[tuple[int, Policy | None]], end: int) -> dict[str, float]:
        """How long the policy took to recover from the last drift, given when each one entered service.

        A drift that comes before the recovery from another belongs with it, since it starts from a ruined accuracy.
        So after one that met no policy and could harm one, a failure to recover can be shown, but no recovery.
        """
        begins = np.array([ticks(drift.at) for drift in self.population.drifts], dtype=np.int64)

        def serving(tick: int) -> Policy | None:
            return [None, *(policy for entered, policy in service if entered <= tick)][-1]

        found: dict[str, float] = {}
        unknown, may_be_ruined = {"recovery_time": math.nan, "recovered": math.nan}, False
        for start, following in pairwise([*sorted({at for at in begins.tolist() if 0 < at < end}), end]):
            if found.get("recovered") != 0:
                if (before := serving(start)) is None:
                    found = unknown
                    may_be_ruined |= self._most_harm(begins < start, begins <= start) > RECOVERED_WITHIN
                    continue
                since, target = start, self._accuracy(before, self._under_way(start - 1)) - RECOVERED_WITHIN
            found = {"recovery_time": seconds(end - since), "recovered": 0}
            changes = {start, *self._halfway.tolist(), *(entered for entered, _ in service)}
            for tick in sorted(tick for tick in changes if start <= tick <= following):
                # A later drift that will undo the first has not done so until it is under way.
                states = (begins <= start, (begins <= since) | (begins <= start) & self._under_way(tick))
                if (policy := serving(tick)) and all(self._accuracy(policy, state) >= target for state in states):
                    found = {"recovery_time": seconds(tick - since), "recovered": 1}
                    break
        return unknown if may_be_ruined and found["recovered"] else found

    def _most_harm(self, before: Bools, after: Bools) -> float:
        """The most accuracy that any policy can lose between these two sets of drifts: their total variation."""
        (old, was), (new, now) = (self.population.state(self.rows, holding) for holding in (before, after))
        return float(1 - np.minimum(was / was.sum(), now / now.sum())[old == new].sum())

    @cached_property
    def _halfway(self) -> Ints:
        """The first tick at which most rows follow each drift."""
        return np.array([ticks(each.at) + (ticks(each.over) + 1) // 2 for each in self.population.drifts], np.int64)

    def _under_way(self, tick: int) -> Bools:
        """The drifts that most rows follow at this tick."""
        return self._halfway <= tick

    def _accuracy(self, policy: Policy, holding: Bools) -> float:
        labels, chances = self.population.state(self.rows, holding)
        return float(np.average(self._decided(policy) == labels, weights=chances))

    def _decided(self, policy: Policy) -> Ints:
        if policy.version not in self._answers:
            self._answers[policy.version] = self._values.decisions(policy)
        return self._answers[policy.version]


def _task_file(learned: Learned) -> bytes:
    return learned.las.encode()


def _rule_rows(policy: Policy) -> list[tuple[object, ...]]:
    rows: list[tuple[object, ...]] = []
    for rule in policy.rules:
        # Rules of one form differ only in their cut points.
        form = [(each.name, each.test, isinstance(each.value, str) and each.value) for each in rule.conditions]
        rows.append((policy.version, rule.label, policy.describe(rule), repr(form), rule.precision, rule.support))
    return rows
