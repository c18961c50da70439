"""How a coalition is scored. Only this knows the requests' true labels."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis import words
from analysis.coalition.outages import outage_rows
from analysis.coalition.trust import commonest
from models.arrays import Floats
from models.policy.dataset import Points
from models.policy.policy import Policy
from sim.clock import seconds
from sim.coalition.cases import Case, Member, Retraining
from sim.coalition.part import CoalitionPart
from sim.coalition.versions import Versions
from sim.recording.record import Record
from sim.settings.warning import warn
from sim.world.world import World

_LABELS_NAMED = 10


class CoalitionProbe:
    """The agent's witness. A request counts from when its vote closes, which is at the latest when the run ends."""

    def __init__(self, part: CoalitionPart, members: Sequence[Member], world: World) -> None:
        self.part, self.members, self.world = part, members, world
        self.truths: list[int] = part.population.labels_at(part.request_rows, part.request_ticks).tolist()
        self._counts = Counter[str]()
        self._requests: list[tuple[int, int, str, int, int, int, bool]] = []
        self._replies: list[tuple[int, int, int, float]] = []
        self._unheard: dict[int, list[int]] = {}  # by label, the ticks of the votes that went on without it
        self._unweighed: set[int] = set()
        self._trust: Sequence[float] = part.first_trust
        self._attempts: list[Retraining] = []
        self._last_points: Points | None = None
        self._service: list[tuple[int, Policy | None]] = []
        # The points that made examples are counted as they come: for each row its first, and for each version all.
        self._points = self._points_at_start = 0
        self._first_taught = np.full(len(part.population), np.inf)
        self._points_behind = [0]

    def settled(self, case: Case) -> None:
        number, counts = case.request.number, self._counts
        truth, answer, vote = self.truths[number], case.answer, case.vote
        for scope, applies in (("", True), ("offline_", not case.replies), ("policy_", case.version > 0)):
            counts[f"{scope}requests"] += applies
            counts[f"{scope}answered"] += applies and answer is not None
            counts[f"{scope}correct"] += applies and answer == truth
        counts["votes"] += vote is not None
        counts["correct_votes"] += vote == truth
        for party, confidences in case.replies.items():
            favourite = int(self.members[party].labels[confidences.argmax()])
            counts[f"replies {party}"] += 1
            counts[f"correct {party}"] += favourite == truth
            self._replies.append((number, party, favourite, float(confidences.max())))
        self._trust = case.trust or self._trust
        self._unweighed.update(case.unweighed)
        for label in case.unheard:
            self._unheard.setdefault(label, []).append(case.request.tick)
        if case.made_examples:
            row = self.part.request_rows[number]
            self._first_taught[row] = min(self._first_taught[row], self._points)
            self._points += 1
        answer, vote = (-1 if label is None else label for label in (answer, vote))
        self._requests.append((number, answer, case.basis, case.version, vote, len(case.replies), case.made_examples))

    def retraining(self, attempt: Retraining) -> None:
        self._attempts.append(attempt)
        self._points_at_start = self._points

    def learned_from(self, points: Points) -> None:
        self._last_points = points

    def serving(self, policy: Policy | None) -> None:
        self._service.append((self.world.clock.now, policy))
        if policy:
            self._points_behind.append(self._points_at_start)

    def totals(self) -> Counter[str]:
        return self._counts.copy()

    def measure(self, earlier: Counter[str], nodes: dict[str, Floats]) -> dict[str, float]:
        counts, now = self._counts, self.world.clock.now
        policies = [attempt.learned.policy for attempt in self._attempts if attempt.learned]
        last = policies[-1] if policies else self.part.first_policy
        metrics = {
            **{name: counts[name] for name in ("requests", "answered", "offline_requests", "offline_answered")},
            "accuracy": share(counts, "correct", "requests"),
            "accuracy_recent": share(counts - earlier, "correct", "requests"),
            "policy_accuracy": share(counts, "policy_correct", "policy_requests"),
            "vote_accuracy": share(counts, "correct_votes", "votes"),
            "ask_only_accuracy": share(counts, "correct_votes", "requests"),
            "offline_accuracy": share(counts, "offline_correct", "offline_requests"),
            "examples": self._points * len(self.part.language.labels),
            "members": sum(self.world.belongs(member.node, now) for member in self.members),
            "retrains": len(policies),
            "unproved_retrains": sum(not policy.optimal for policy in policies),
            "failed_retrains": sum(bool(attempt.error) for attempt in self._attempts),
            "rules": len(last.rules) if last else 0,
        }
        for number, party in enumerate(self.part.parties):
            metrics[f"parties.{party.settings.key}.accuracy"] = share(counts, f"correct {number}", f"replies {number}")
        for party, trust in zip(self.part.parties, self._trust, strict=False):
            metrics[f"parties.{party.settings.key}.trust"] = trust
        return {f"coalition.{name}": value for name, value in metrics.items()}

    def finish(self, record: Record) -> None:
        versions = Versions(self.part, self._attempts)
        versions.write(record, self._last_points)
        recovery = versions.recovery(self._service, self.world.end)
        record.summary |= {f"coalition.{name}": value for name, value in recovery.items()}
        record.tables.update(self._tables())
        self._add_outages_and_baselines(record)
        record.about["coalition"] = self._about()
        for warning in self._warnings(record):
            warn(warning)

    def _add_outages_and_baselines(self, record: Record) -> None:
        requests = record.tables["coalition.requests"]
        correct, truths = (requests["answer"] == requests["truth"]).to_numpy(), requests["truth"]
        outages = outage_rows(requests, record.tables["faults"])
        worst = min(outages, key=lambda rows: correct[rows].mean(), default=slice(0))
        record.summary["coalition.worst_outage_accuracy"] = float(correct[worst].mean()) if outages else math.nan
        among = {"": truths, "offline_": truths[requests["replies"] == 0], "worst_outage_": truths.iloc[worst]}
        record.baselines |= {f"coalition.{scope}accuracy": commonest(own)[1] for scope, own in among.items()}

    def _tables(self) -> dict[str, pd.DataFrame]:
        part, end = self.part, self.world.end
        labels = pd.array([*part.language.labels, None], dtype="str")  # so that −1 is no label
        columns = ["request", "answer", "basis", "version", "vote", "replies", "made_examples"]
        requests = pd.DataFrame(sorted(self._requests), columns=columns)
        requests.insert(1, "time", [seconds(tick) for tick in part.request_ticks.tolist()])
        requests.insert(2, "row", part.request_rows)
        requests.insert(3, "truth", self.truths)
        requests["seen"] = self._first_taught[part.request_rows] < np.array(self._points_behind)[requests["version"]]
        if part.first_policy:  # it may have been learned from any row
            requests["seen"] |= requests["version"] == 1
        for name in ("truth", "answer", "vote"):
            requests[name] = labels[requests[name].to_numpy()]
        types = {"request": int, "party": int, "label": int, "confidence": float}
        replies = pd.DataFrame(sorted(self._replies), columns=list(types)).astype(types)
        replies["party"] = pd.array([member.name for member in self.members], dtype="str")[replies["party"].to_numpy()]
        replies["label"] = labels[replies["label"].to_numpy()]
        absences = [
            (member.name, seconds(left), seconds(min(joined, end)))
            for member in self.members
            for left, joined in self.world.absences.get(member.node, [])
        ]
        spans = {"party": "str", "start": "float", "end": "float"}
        return {
            "coalition.requests": requests,
            "coalition.replies": replies,
            "coalition.absences": pd.DataFrame(absences, columns=list(spans)).astype(spans),
        }

    def _about(self) -> dict[str, object]:
        settings, language = self.part.settings, self.part.language
        parties = [
            {
                "name": party.name,
                "key": party.key,
                "model": model.title if (model := party.model or party.trained) else None,
                "fleet": f"fleets.{party.key}" if party.fleet else None,
                **party.model_dump(include={"examples", "features", "labels"}),
                "unreliable": party.unreliable is not None,
                "updates": party.updates is not None,
                "trained": party.trained is not None,
                "data": [path.name for path in party.data.source] if party.data else [],
            }
            for party in settings.parties
        ]
        drifts = [
            {"label": drift.name or f"drift in {drift.kind_name}", "at": drift.at, "over": drift.over}
            for drift in settings.drift
            if drift.at + drift.over > 0
        ]
        return {
            "decides": language.decides,
            "labels": list(language.labels),
            "features": settings.policy.features,
            "parties": parties,
            "drifts": drifts,
            "abstains": settings.policy.abstain,
            "max_rules": settings.policy.max_rules,
            "background": settings.policy.background,
            **({"start_from": str(self.part.first_policy)} if self.part.first_policy else {}),
        }

    def _warnings(self, record: Record) -> list[str]:
        counts, warnings, policy = self._counts, [], self.part.settings.policy
        learned = [attempt.learned for attempt in self._attempts if attempt.learned]
        if trivial := [each for each in learned if each.trivial]:
            unsigned = bool(trivial[-1].policy.rules)
            cure = "Use a signed aggregation, such as margin." if unsigned else "Raise coalition.policy.scale."
            warnings.append(f"{len(trivial)} of {len(learned)} policies are trivial: {trivial[-1].trivial}. {cure}")
        if failed := [attempt for attempt in self._attempts if attempt.error]:
            first = f"The first failure, at {seconds(failed[0].end or 0):g} s: {failed[0].error}"
            warnings.append(f"{len(failed)} of {len(self._attempts)} retrains failed, and changed no policy. {first}")
        for label, when in sorted(self._unheard.items())[:_LABELS_NAMED]:
            silent = ", ".join(f"'{member.name}'" for member in self.members if label in member.labels)
            warnings.append(
                f"The label '{self.part.language.labels[label]}' was missing from {len(when):,} votes between "
                f"{seconds(min(when)):g} and {seconds(max(when)):g} s, since all who know it were silent: {silent}. "
                "The agent went on learning the others, and could learn nothing new of this one."
            )
        late = record.summary["network.lost_by_cause.late"]
        if late > len(self._replies) and counts["offline_requests"] > counts["requests"] / 2:
            warnings.append(
                f"Most requests had no reply, and {late:,} packets were late. Raise coalition.requests.deadline."
            )
        if not learned and not failed and not (self.part.first_policy and self._points):
            if self._attempts:
                why = "the run ended during the first retrain. Shorten coalition.policy.learning_time"
            elif self._points:
                why = f"{words.count(self._points, 'voted point')} fired no trigger. See coalition.policy.retrain"
            elif self._unweighed:
                first = self.part.language.labels[min(self._unweighed)]
                why = f"the aggregation gave NaN for '{first}', though a party that replied knows that label"
            elif counts["votes"]:
                why = f"no vote had a quorum of {policy.quorum} that knew all the members' labels"
            else:
                why = "no party's reply ever arrived"
            warnings.append(f"No policy was learned: {why}.")
        return warnings


def share(counts: Counter[str], part: str, whole: str) -> float:
    """One count as a share of another, or NaN if that is 0."""
    return counts[part] / counts[whole] if counts[whole] else math.nan
