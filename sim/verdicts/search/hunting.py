"""Rounds of attacks, until one breaks a requirement."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress

from analysis import Run
from analysis.faults import fault_spans
from models.draws import Randomness
from sim.running.scenario import Scenario
from sim.verdicts.search.attacks import Attack
from sim.verdicts.search.logbook import Logbook, OutOfRuns
from sim.verdicts.search.strategies import Strategy, by_chance, by_climbing, by_elimination, by_screening, by_structure
from sim.verdicts.search.timings import timings

_IDLE_ROUNDS = 20
_MOMENTS = 4


def strategies_for(logbook: Logbook, scenario: Scenario, unharmed: Run, seed: int) -> dict[str, Strategy]:
    """Each by its name in `break.json`."""
    times, randomness = timings(scenario, unharmed, logbook.arsenal), Randomness(seed)
    faults = fault_spans(unharmed)[:_MOMENTS]
    moments = [*((faults["start"] + faults["end"]) / 2), *(scenario.duration * share for share in (0.5, 0.95))]
    return {
        "structure": by_structure(logbook, times, moments),
        "screening": by_screening(logbook, times, randomness.generator("screening")),
        "elimination": by_elimination(logbook, times, randomness.generator("elimination")),
        "climbing": by_climbing(logbook, times, randomness.generator("climbing")),
        "chance": by_chance(logbook, randomness.generator("chance")),
    }


def hunt(logbook: Logbook, strategies: Mapping[str, Strategy]) -> tuple[Attack | None, Counter[str]]:
    """The first allowed attack that breaks a requirement, and the runs that each strategy took.

    A round is settled before any of it runs, so the answer does not depend on how many workers share it.
    """
    chosen: dict[Attack, str] = {}
    idle, turn = 0, 0
    with suppress(OutOfRuns):
        while idle < _IDLE_ROUNDS and not logbook.breaking(logbook.allowed):
            # The first strategy goes alone at first, since its best guesses are often enough.
            names, known = list(strategies)[: None if turn else 1], len(logbook.effects)
            batch = [(attack, name) for name in names for attack in next(strategies[name], [])]
            chosen = dict(reversed(batch)) | chosen
            logbook.learn(attack for attack, _ in batch)
            idle, turn = idle + 1 if len(logbook.effects) == known else 0, turn + 1
    found = min(logbook.breaking(logbook.allowed), key=len, default=None)
    return found, Counter(name for attack, name in chosen.items() if attack in logbook.effects)
