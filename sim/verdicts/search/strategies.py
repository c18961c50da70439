"""Five ways to choose attacks. Each yields a batch for a round, and may read its effects in the logbook afterwards."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import count, islice, product
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from sim.verdicts.search.attacks import Aim, Arsenal, Attack, Strike, Timing, attack_of
from sim.verdicts.search.logbook import Logbook
from sim.verdicts.search.weak_points import busiest, in_turn, small_cuts

T = TypeVar("T")
Strategy = Iterator[list[Attack]]

_SETS = 400  # of aims, that structure suggests
_DRAWS = 100  # in a row with nothing new, after which a strategy passes its turn
_POOL = 512  # the most targets of a threat that one screening takes
_GROUPS = 8
_FOLLOWED = 2
_ELITE = 5
_MOST_CULPRITS = 6  # with more, a step of elimination takes many runs and spares few targets
_TIMES = 8


def by_structure(logbook: Logbook, timings: Sequence[Timing], moments: Sequence[float]) -> Strategy:
    """Small cuts and busy targets, at telling times. At `moments` the network may have had cuts of its own."""
    arsenal, usual = logbook.arsenal, small_cuts(logbook.arsenal)
    known, shapes = set(map(frozenset, usual)), {arsenal.terrain.working().tobytes()}
    passing: list[list[tuple[list[Aim], Sequence[Timing]]]] = []
    for moment in moments:
        if (shape := arsenal.terrain.working(moment).tobytes()) not in shapes:
            shapes.add(shape)
            fresh = [aims for aims in small_cuts(arsenal, moment) if frozenset(aims) not in known]
            passing.append([(aims, [Timing(moment, 0.5), *timings]) for aims in fresh])
    streams = ((aims, timings) for aims in usual), in_turn(*passing), ((aims, timings) for aims in busiest(arsenal))
    sets = list(islice(in_turn(*streams), _SETS))
    # Where a fault can last throughout, when it strikes matters much less than where.
    brief = any(map(arsenal.brief, range(len(arsenal.threats))))
    pairs = product(range(len(sets)), range(len(timings)))
    order = sorted(pairs, key=lambda pair: (pair[0] + 1) * (pair[1] + 1) ** (1 if brief else 2))
    attacks = (arsenal.attack(sets[where][0], sets[where][1][when]) for where, when in order)
    while batch := list(islice((attack for attack in attacks if attack not in logbook.effects), 4)):
        yield batch


def by_screening(logbook: Logbook, timings: Sequence[Timing], draws: Generator) -> Strategy:
    """Build an attack greedily: add the target that does most harm, as found by striking whole groups of them."""
    arsenal = logbook.arsenal
    yield []  # so that the first probes of elimination can show the worst time
    for turn in count():
        requirement = turn % len(logbook.unharmed) if turn else None
        timing, built = timings[turn // 2 % len(timings)], attack_of([])
        if turn % 2 == 0 and (worst := max(logbook.effects, key=partial(logbook.harm, requirement=requirement))):
            timing = _timing_of(arsenal, worst[0])
        while threats := arsenal.with_room(built):
            groups = [group for threat in threats for group in _groups(arsenal, threat, built, draws if turn else None)]
            singles: dict[Attack, float] = {}
            while groups:
                probes = [attack_of([*built, *arsenal.attack(group, timing)]) for group in groups]
                yield probes
                gains = [logbook.harm(probe, requirement) - logbook.harm(built, requirement) for probe in probes]
                harmful = [each for each in zip(gains, groups, probes, strict=True) if each[0] > 0]
                singles |= {probe: gain for gain, group, probe in harmful if len(group) == 1}
                # No member of a group is likely to do more harm than all of it.
                hopeful = [each for each in harmful if each[1][1:] and each[0] > max(singles.values(), default=0)]
                best = heapq.nlargest(_FOLLOWED, hopeful, key=lambda each: each[0])
                groups = [part for _, group, _ in best for part in _parts(group, 4)]
            if not singles:
                break
            built = max(singles, key=singles.__getitem__)


def _groups(arsenal: Arsenal, threat: int, built: Attack, draws: Generator | None) -> list[list[Aim]]:
    """A threat's free targets, dealt in order of traffic, or else at random."""
    size, taken = len(arsenal.targets[threat]), set() if arsenal.repeats(threat) else {each[:2] for each in built}
    pool = (draws.permutation(size) if draws else np.arange(size))[:_POOL].tolist()
    return _parts([(threat, target) for target in pool if (threat, target) not in taken], _GROUPS)


def _parts(group: list[Aim], parts: int) -> list[list[Aim]]:
    return [group[start::parts] for start in range(min(parts, len(group)))]


def by_elimination(logbook: Logbook, timings: Sequence[Timing], draws: Generator) -> Strategy:
    """Strike all of a threat's targets, and spare more and more of them while the requirement stays broken.

    This finds faults that do no harm until all are there. If k of them suffice, one of any k + 1 parts can be spared.
    """
    arsenal = logbook.arsenal
    for threat, targets in enumerate(arsenal.targets):
        if not (most := arsenal.most(threat)) < len(targets) or most > _MOST_CULPRITS:
            continue
        aims = [(threat, target) for target in draws.permutation(min(len(targets), _POOL)).tolist()]
        times = {arsenal.attack(aims, each): each for each in timings[: _TIMES if arsenal.brief(threat) else 1]}
        yield list(times)
        timing = times[attack := max(times, key=logbook.harm)]
        while logbook.breaking([attack]) and len(aims) > most:
            rests = ([aim for aim in aims if aim not in part] for part in _parts(aims, most + 1))
            probes = {arsenal.attack(rest, timing): rest for rest in rests}
            yield list(probes)
            aims = probes[
                attack := max(probes, key=lambda probe: (bool(logbook.breaking([probe])), logbook.harm(probe)))
            ]


def by_climbing(logbook: Logbook, timings: Sequence[Timing], draws: Generator) -> Strategy:
    """Vary the attacks that came nearest to breaking each requirement."""
    for turn in count():
        elite = _elite(logbook, turn % len(logbook.unharmed))
        yield _new(logbook, (_varied(logbook.arsenal, elite, timings, draws) for _ in range(_DRAWS if elite else 0)), 4)


def _elite(logbook: Logbook, requirement: int | None) -> list[Attack]:
    """The most harmful attacks. Of those that do the very same harm, the one with the fewest faults stands for all."""
    by_harm = {logbook.harm(attack, requirement): attack for attack in sorted(logbook.allowed, key=len, reverse=True)}
    return [by_harm[harm] for harm in heapq.nlargest(_ELITE, by_harm) if harm > 0]


def _varied(arsenal: Arsenal, elite: list[Attack], timings: Sequence[Timing], draws: Generator) -> Attack:
    strikes = list(_early(elite, draws))
    one, move = _any(strikes, draws), draws.random()
    timing, others = _timing_of(arsenal, one), [strike for strike in strikes if strike != one]
    if move < 0.35:
        shifted = Timing(one.start + draws.normal(0, 0.35) * arsenal.length(one), 0, _any([timing.share, 1], draws))
        timing = shifted if draws.random() < 0.6 else _early(timings, draws)
        if draws.random() < 0.6:
            return arsenal.attack((strike[:2] for strike in strikes), timing)
        return attack_of([*others, arsenal.strike(one[:2], timing)])
    if not arsenal.with_room(strikes):
        strikes = others
    threat = _any(arsenal.with_room(strikes), draws)
    proven = [strike for attack in elite for strike in attack if strike.threat == threat and strike not in strikes]
    if move < 0.6 and proven:
        return attack_of([*strikes, _any(proven, draws)])
    near = arsenal.near(_any([*strikes, one], draws), threat) if move < 0.9 else []
    target = _any(near or range(len(arsenal.targets[threat])), draws)
    return attack_of([*strikes, arsenal.strike((threat, target), timing._replace(lead=-arsenal.repeats(threat)))])


def _timing_of(arsenal: Arsenal, strike: Strike) -> Timing:
    first, last, longest = arsenal.limits(strike.threat)
    cut_off = longest == last - first and strike.end >= last
    return Timing(strike.start, 0, 1 if cut_off else arsenal.length(strike) / longest)


def by_chance(logbook: Logbook, draws: Generator, batch: int = 1) -> Strategy:
    """All the faults that the threats allow, on targets and at times drawn evenly."""
    while True:
        yield _new(logbook, (_drawn(logbook.arsenal, draws) for _ in range(_DRAWS)), batch)


def _drawn(arsenal: Arsenal, draws: Generator) -> Attack:
    """Half of the attacks last as long as they may, and half strike together."""
    strikes, longest, together, shared = [], draws.random() < 0.5, draws.random() < 0.5, draws.random(2)
    for threat, targets in enumerate(arsenal.targets):
        first, last, most = arsenal.limits(threat)
        for target in draws.choice(len(targets), arsenal.most(threat), replace=arsenal.repeats(threat)).tolist():
            place, share = (shared if together else draws.random(2)).tolist()
            share = 1 if longest else max(share, 0.01)
            strikes.append(
                arsenal.strike((threat, target), Timing(first + place * (last - first - share * most), 0, share))
            )
    return attack_of(strikes)


def _new(logbook: Logbook, attacks: Iterable[Attack], most: int) -> list[Attack]:
    return list(
        islice((each for each in attacks if each not in logbook.effects and logbook.arsenal.allows(each)), most)
    )


def _any(items: Sequence[T], draws: Generator) -> T:
    return items[int(draws.integers(len(items)))]


def _early(items: Sequence[T], draws: Generator) -> T:
    """Any item, but more often one near the front."""
    return items[int((len(items) + 1) ** draws.random()) - 1]
