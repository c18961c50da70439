"""What each attack did, and how much harm that is."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from analysis.verdicts import Verdict
from sim.verdicts.search.attacks import Arsenal, Attack

_UNMEASURED = 1e6  # the harm of a failure that has no value, or that cut its run short
_ON_AVERAGE = 0.25  # the weight of the mean slack, which shows harm that has yet to reach the worst measurement


@dataclass(frozen=True)
class Effect:
    """A run's verdicts. There are none if the scenario was refused with those faults, for the reason `refusal`."""

    verdicts: list[Verdict]
    refusal: str = ""

    @property
    def failure(self) -> Verdict | None:
        """The first requirement that is shown to fail."""
        return next((verdict for verdict in self.verdicts if verdict.outcome == "fail"), None)

    @property
    def held(self) -> bool:
        """Whether every requirement is shown to hold."""
        return bool(self.verdicts) and all(verdict.held for verdict in self.verdicts)


class OutOfRuns(Exception):
    """No run is left."""


class Logbook:
    """Tries each attack once, in at most `left` runs. `effects` is in the order of asking, not of ending."""

    def __init__(
        self, arsenal: Arsenal, unharmed: Sequence[Verdict], run: Callable[[list[Attack]], list[Effect]], left: int
    ) -> None:
        self.arsenal, self.unharmed, self.left, self._run = arsenal, unharmed, left, run
        self.effects: dict[Attack, Effect] = {(): Effect(list(unharmed))}
        self.allowed: list[Attack] = []  # the others were probes, with more faults than the threats allow

    def learn(self, attacks: Iterable[Attack]) -> None:
        """Run those that are new, side by side. Raises `OutOfRuns` after the last that can be afforded."""
        new = [attack for attack in dict.fromkeys(attacks) if attack not in self.effects]
        afforded = new[: self.left]
        self.left -= len(afforded)
        self.effects.update(zip(afforded, self._run(afforded), strict=True))
        self.allowed += filter(self.arsenal.allows, afforded)
        if len(afforded) < len(new):
            raise OutOfRuns

    def breaking(self, attacks: Iterable[Attack]) -> list[Attack]:
        """Those that are known to break a requirement."""
        return [attack for attack in attacks if attack in self.effects and self.effects[attack].failure]

    def harm(self, attack: Attack, requirement: int | None = None) -> float:
        """The share of a requirement's unharmed slack that an attack takes away; by default, the greatest."""
        if requirement is None:
            return max(self.harm(attack, number) for number in range(len(self.unharmed)))
        effect, before = self.effects[attack], self.unharmed[requirement]
        after = effect.verdicts[requirement] if len(effect.verdicts) == len(self.unharmed) else None
        if after is None or after.slack is None or after.mean_slack is None:
            return _UNMEASURED if effect.failure else 0.0
        least, mean = before.slack or 0, before.mean_slack or 0
        return (least - after.slack) / (least or 1) + _ON_AVERAGE * (mean - after.mean_slack) / (mean or 1)
