"""When a fault is likely to hurt: at drifts, beside other faults, around retrains, and where a bound is nearest."""

import math
from collections.abc import Iterator

import numpy as np

from analysis import Run
from analysis.faults import fault_spans
from sim.running.scenario import Scenario
from sim.verdicts.search.attacks import Arsenal, Timing, rounded
from sim.verdicts.search.weak_points import in_turn

_OF_EACH_KIND = 12
_HALVINGS = 6


def timings(scenario: Scenario, unharmed: Run, arsenal: Arsenal) -> list[Timing]:
    """The most promising first, starting with as early and as long as the threats allow. `scenario` is as planned."""
    end, threats = scenario.duration, range(len(arsenal.threats))
    first, last = min(arsenal.limits(each)[0] for each in threats), max(arsenal.limits(each)[1] for each in threats)
    drifts = [drift for drift in (scenario.coalition.drift if scenario.coalition else []) if 0 < drift.at < end]
    faults = fault_spans(unharmed)[["start", "end"]].to_numpy()[:_OF_EACH_KIND].tolist()
    events = in_turn(
        (Timing(drift.at, lead) for lead in (0, 0.25, -0.25) for drift in drifts),
        (each for at, until in faults for each in (Timing(at), Timing(until), Timing(at, 1), Timing(until, 0.5))),
        _at_requirements(scenario, unharmed),
        [Timing(last, 1)],
    )
    spread = [rounded(first + (last - first) * share, last - first) for share in _halvings()]
    # A fault that ends leaves a restart behind it, so a short one can be worse than one that lasts.
    short = (Timing(time, 0.5, share) for time in spread for share in (1 / 2, 1 / 16))
    later = in_turn(
        (Timing(time, 0.5) for time in spread),
        _at_retrains(unharmed, min((drift.at for drift in drifts), default=0)),
        short,
    )
    found = [Timing(first), *in_turn(events, later)]
    return list({tuple(arsenal.strike((each, 0), timing) for each in threats): timing for timing in found}.values())


def _at_requirements(scenario: Scenario, unharmed: Run) -> Iterator[Timing]:
    for wanted in scenario.require:
        if wanted.start is not None:
            line = unharmed.measured(wanted.metric).loc[wanted.start : wanted.until]
            least, most = (
                float(default if bound is None else bound)
                for bound, default in ((wanted.at_least, -math.inf), (wanted.at_most, math.inf))
            )
            nearest = float(line.index.to_numpy()[np.minimum(line - least, most - line).argmin()])
            yield from (Timing(nearest, 0.9), Timing(wanted.start, 1), Timing(wanted.until or scenario.duration, 0.9))


def _at_retrains(unharmed: Run, drift: float) -> list[Timing]:
    """Just before each, which it then puts off; and just after, which keeps that policy. From a drift on, first."""
    if "coalition.retrains" not in unharmed.tables:
        return []
    starts = sorted(
        unharmed.table("coalition.retrains")["start"], key=lambda start: (start < drift, abs(start - drift))
    )
    return [Timing(float(start), lead) for start in starts[:_OF_EACH_KIND] for lead in (0.1, 0)]


def _halvings() -> list[float]:
    """1/2, 1/4, 3/4, 1/8, 5/8, ...: any first few are spread evenly."""
    return [int(f"{number:0{_HALVINGS}b}"[::-1], 2) / 2**_HALVINGS for number in range(1, 2**_HALVINGS)]
