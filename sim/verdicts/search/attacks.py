"""Attacks: the sets of faults that a scenario's threats allow."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sim.running.threats import BlackoutThreat, Threat
from sim.settings.errors import blame
from sim.verdicts.search.targets import targets_of
from sim.verdicts.search.terrain import Terrain

FOREVER = math.inf  # the end of a fault that still holds at the last measurement

Aim = tuple[int, int]  # the number of a threat, and that of one of its targets


class Strike(NamedTuple):
    """One added fault, in seconds."""

    threat: int
    target: int
    start: float
    end: float


Attack = tuple[Strike, ...]


class Timing(NamedTuple):
    """A span for any threat: this `share` of its longest, of which the part `lead` comes before `time`."""

    time: float
    lead: float = 0.0
    share: float = 1.0


def attack_of(strikes: Iterable[Strike]) -> Attack:
    """The one way to write these strikes, so that no attack runs twice."""
    return tuple(sorted(set(strikes)))


def rounded(time: float, length: float) -> float:
    """A time with no more digits than matter to a span of this length."""
    return float(round(time, min(9, -math.floor(math.log10(length / 20)))))


class Arsenal:
    """A scenario's threats, with their targets."""

    def __init__(self, threats: Sequence[Threat], terrain: Terrain, duration: float) -> None:
        self.threats, self.terrain, self.duration, self.targets = threats, terrain, duration, []
        for number, threat in enumerate(threats):
            with blame(("threats", number)):
                self.targets.append(targets_of(threat, terrain))

    def repeats(self, threat: int) -> bool:
        """Whether a threat's faults differ only in time. Those of any other each have a target of their own."""
        return isinstance(self.threats[threat], BlackoutThreat)

    def most(self, threat: int) -> int:
        """How many strikes a threat can make in one attack."""
        count = self.threats[threat].count
        return count if self.repeats(threat) else min(count, len(self.targets[threat]))

    def with_room(self, strikes: Iterable[Aim | Strike]) -> list[int]:
        """The threats that can add another strike to these."""
        used = Counter(strike[0] for strike in strikes)
        return [threat for threat in range(len(self.threats)) if used[threat] < self.most(threat)]

    def allows(self, attack: Attack) -> bool:
        """Whether an attack keeps to the threats' counts."""
        aims = [strike[:2] for strike in attack if not self.repeats(strike.threat)]
        used = Counter(strike.threat for strike in attack)
        return len(set(aims)) == len(aims) and all(count <= self.most(threat) for threat, count in used.items())

    def limits(self, threat: int) -> tuple[float, float, float]:
        """The earliest start of a threat's faults, their latest end within the run, and their greatest length."""
        own = self.threats[threat]
        last = min(own.until or FOREVER, self.duration)
        return own.start, last, min(own.longest or FOREVER, last - own.start)

    def brief(self, threat: int) -> bool:
        """Whether a threat's faults are too short to fill the time in which they may strike."""
        first, last, longest = self.limits(threat)
        return longest < last - first

    def length(self, strike: Strike) -> float:
        """How long it lasts within the run."""
        return round(min(strike.end, self.duration) - strike.start, 9)

    def strike(self, aim: Aim, timing: Timing) -> Strike:
        """A strike as near to this timing as its threat allows."""
        first, last, longest = self.limits(aim[0])
        length = longest * timing.share
        start, end = timing.time - timing.lead * length, timing.time + (1 - timing.lead) * length
        # A span that had to be cut off at the threat's limits is moved within them instead, unless it would fill them.
        if length < last - first or end <= first or start >= last:
            start = min(max(start, first), last - length)
            end = start + length
        if first < start < last - length:
            start, end = (start := min(max(first, rounded(start, length)), last - length)), start + length
        return self.within(aim, start, end)

    def within(self, aim: Aim, start: float, end: float) -> Strike:
        """A strike over as much of a span as its threat allows. One that reaches the end of the run may outlast it."""
        first, last, longest = self.limits(aim[0])
        start = round(max(start, first), 9)
        end = round(min(end, last, start + longest), 9)
        endless = end >= self.duration and (self.threats[aim[0]].until or FOREVER) > self.duration
        return Strike(*aim, start, FOREVER if endless else end)

    def attack(self, aims: Iterable[Aim], timing: Timing) -> Attack:
        """Strikes at the same time. Those with the same aim follow each other."""
        before: Counter[Aim] = Counter()
        strikes = []
        for aim in aims:
            turn = before[aim] if timing.lead < 1 else -before[aim]
            strikes.append(self.strike(aim, timing._replace(lead=timing.lead - turn)))
            before[aim] += 1
        return attack_of(strikes)

    def faults(self, attack: Attack) -> list[dict[str, Any]]:
        """As a scenario lists them."""
        return [
            self.threats[strike.threat].fault(self.targets[strike.threat].where(strike.target))
            | {"at": strike.start}
            | ({} if strike.end == FOREVER else {"until": strike.end})
            for strike in sorted(attack, key=lambda strike: strike.start)
        ]

    def cut_off(self, attack: Attack) -> list[str]:
        """The nodes that it does not strike and that lose their way to most others, while all its faults hold."""
        start, end = max(strike.start for strike in attack), min(self.duration, *(strike.end for strike in attack))
        working, terrain = self.terrain.working((start + end) / 2), self.terrain
        before = terrain.reached(working)
        for strike in attack:
            targets = self.targets[strike.threat]
            working[targets.links[[strike.target]].indices] = False
            if self.threats[strike.threat].kind != "link_down":
                before[targets.nodes[[strike.target]].indices] = False
        apart = (before & ~terrain.reached(working)).nonzero()[0]
        return [terrain.wiring.names[node] for node in apart] if start < end else []

    def near(self, strike: Strike, threat: int) -> list[int]:
        """A threat's targets that touch the nodes of a strike, or their neighbours."""
        touched = self.targets[strike.threat].nodes[[strike.target]].toarray()[0]
        reached = touched + self.terrain.adjacency @ touched
        return [int(target) for target in (self.targets[threat].nodes @ reached).nonzero()[0]]
