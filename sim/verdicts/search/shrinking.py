"""Making a breaking attack as small as it can be: fewer faults, then shorter ones."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from sim.verdicts.search.attacks import Attack, Strike, attack_of, rounded
from sim.verdicts.search.logbook import Logbook, OutOfRuns

INSTANT = 0.001  # seconds. No fault is made shorter: some break a requirement however brief they are.

Part = tuple[float, float]  # of a fault's span, from 0 at its start to 1 at its end

# Each step keeps the most harmful of its parts that still breaks. Trimming one end at a time would instead slide a
# long fault off the weak spot, and leave a longer one that just touches it.
_HALVES: list[Part] = [(0, 0.5), (0.25, 0.75), (0.5, 1)]
_QUARTERS: list[Part] = [(0, 0.75), (0.125, 0.875), (0.25, 1)]
_TENTHS: list[Part] = [(0, 0.9), (0.1, 1)]
_SLIDES: list[Part] = [(-0.4, 0.45), (-0.15, 0.7), (0.3, 1.15), (0.55, 1.4)]


class Shrinker:
    """`attack` always breaks a requirement, so that the runs may end at any point."""

    def __init__(self, logbook: Logbook, attack: Attack) -> None:
        self.attack, self._logbook, self._arsenal = attack, logbook, logbook.arsenal

    def shrink(self, spare: int) -> bool:
        """Returns whether the attack ends up locally minimal. It is polished only while `spare` runs would be left."""
        try:
            self._drop()
            self._end_at_the_failure()
            self._align()
            self._shorten(None)
            self._settle()
        except OutOfRuns:
            return False
        minimal = self.attack
        with suppress(OutOfRuns):
            while self._logbook.left > spare + len(_SLIDES) and self._take(self._cut(None, part) for part in _SLIDES):
                self._shorten(None)
                self._settle()
                minimal = self.attack
        self.attack = minimal
        return True

    def _take(self, attacks: Iterable[Attack | None]) -> bool:
        """Move to the most harmful of these that still breaks a requirement."""
        candidates = [attack for attack in attacks if attack and attack != self.attack]
        try:
            self._logbook.learn(candidates)
        finally:
            if breaking := self._logbook.breaking(candidates):
                self.attack = max(breaking, key=self._logbook.harm)
        return bool(breaking)

    def _drop(self) -> None:
        """Delta debugging: remove halves, then quarters, and so on down to single faults."""
        size = len(self.attack) // 2
        while size:
            if not self._take(self.attack[:at] + self.attack[at + size :] for at in range(0, len(self.attack), size)):
                size //= 2
            size = min(size, len(self.attack) // 2)

    def _end_at_the_failure(self) -> None:
        """Nothing after a failure can have caused it."""
        failure = self._logbook.effects[self.attack].failure
        if failure and failure.failed_at is not None:
            time = failure.failed_at
            if begun := [strike for strike in self.attack if strike.start <= time]:
                margin = max(2 * INSTANT, (time - min(strike.start for strike in begun)) / 10)
                if (end := rounded(time + margin, margin)) < self._arsenal.duration:
                    self._take([attack_of(strike._replace(end=min(strike.end, end)) for strike in begun)])

    def _align(self) -> None:
        """Faults often hurt only while all of them hold."""
        start, end = max(strike.start for strike in self.attack), min(strike.end for strike in self.attack)
        if start < end:
            self._take([attack_of(strike._replace(start=start, end=end) for strike in self.attack)])

    def _shorten(self, which: int | None) -> None:
        """Shorten one fault, or all in proportion."""
        halved = 0
        while self._take(self._cut(which, part) for part in _HALVES):
            if (halved := halved + 1) % 4 == 0:
                self._take(self._instants(which))
        for parts in (_QUARTERS, _TENTHS):
            while self._take(self._cut(which, part) for part in parts):
                pass

    def _settle(self) -> None:
        """Go on until no fault can be removed, or made a fifth shorter at either end."""
        while True:
            self._drop()
            fifths = [(which, each) for which, strike in enumerate(self.attack) for each in self._fifths(strike)]
            shorter = {self._with(which, strike): strike for which, strike in fifths}
            before = self.attack
            if not self._take(shorter):
                return
            # Rounder times are easier to read, and a fault that can lose a fifth can often lose more.
            found, self.attack = self.attack, before
            self._shorten(next(which for which, strike in fifths if strike == shorter[found]))
            if self.attack == before:
                self.attack = found

    def _fifths(self, strike: Strike) -> list[Strike]:
        length = self._arsenal.length(strike)
        if 0.8 * length < INSTANT:
            return []
        start, end = round(strike.start + length / 5, 9), round(strike.start + 0.8 * length, 9)
        return [strike._replace(start=start), strike._replace(end=end)]

    def _with(self, which: int, strike: Strike) -> Attack:
        return attack_of([*self.attack[:which], strike, *self.attack[which + 1 :]])

    def _cut(self, which: int | None, part: Part) -> Attack | None:
        def span(strike: Strike, length: float) -> tuple[float, float]:
            start, end = (rounded(strike.start + share * length, length / 2) for share in part)
            return strike.start if part[0] == 0 else start, strike.end if part[1] == 1 else end

        return self._respanned(which, [span(strike, self._arsenal.length(strike)) for strike in self.attack])

    def _instants(self, which: int | None) -> list[Attack | None]:
        """The briefest faults: at the start, at the end, and at the time of the failure."""
        failure = self._logbook.effects[self.attack].failure
        ends = [(min(strike.end, self._arsenal.duration) - INSTANT, strike.end) for strike in self.attack]
        spans = [[(strike.start, strike.start + INSTANT) for strike in self.attack], ends]
        if failure and (time := failure.failed_at) is not None:
            spans.append([(time, time + INSTANT)] * len(self.attack))
        return [self._respanned(which, each) for each in spans]

    def _respanned(self, which: int | None, spans: Sequence[tuple[float, float]]) -> Attack | None:
        """The attack with one fault, or all, moved to these spans: each only if that makes it shorter."""
        strikes = list(self.attack)
        for number in range(len(strikes)) if which is None else [which]:
            new = self._arsenal.within(strikes[number][:2], *spans[number])
            if INSTANT <= self._arsenal.length(new) < self._arsenal.length(strikes[number]):
                strikes[number] = new
        return attack_of(strikes)
