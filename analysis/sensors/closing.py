"""How a fleet did, in sentences."""

import math

from analysis import words
from analysis.results import Run


def closing_lines(run: Run, prefix: str = "sensors") -> list[str]:
    """The score of the fleet whose metrics go under `prefix`, and whether its constraints hold."""
    constraints = _constraints(run, prefix)
    if run.about[prefix].get("diverged"):
        constraints = constraints.replace("The constraints", "Among the sensors that had not diverged, the constraints")
    return [line for line in (_score(run, prefix), constraints, _gap(run, prefix)) if line]


def final(run: Run, name: str, signed: bool = False) -> str:
    """A metric's final value, with its unit."""
    return words.quantity(run.values[name], run.metrics[name].unit, signed)


def trivial(run: Run, prefix: str) -> tuple[str, float]:
    """The guess that needs no learning, and its score."""
    fleet = run.about[prefix]
    score = math.nan if fleet["trivial_score"] is None else fleet["trivial_score"]
    return ("the commonest label" if fleet["classifies"] else "the overall mean"), score


def beats_trivial(run: Run, prefix: str) -> bool:
    """Whether the final score is better than that guess's."""
    fleet, guess = run.about[prefix], trivial(run, prefix)[1]
    return run.values[fleet["score"]] > guess if fleet["classifies"] else run.values[fleet["score"]] < guess


def _score(run: Run, prefix: str) -> str:
    fleet, running = run.about[prefix], run.values[f"{prefix}.running"]
    learned = "a label" if fleet["classifies"] else words.listed(fleet["outputs"])
    sensors, duration = words.count(fleet["count"], "sensor"), words.time(run.about["duration"])
    if math.isnan(run.values[fleet["score"]]):
        why = "no running sensor had rows to be scored on" if running else "no sensor was running"
        why += f" ({len(fleet['diverged']):,} had diverged)" if "diverged" in fleet else ""
        return f"After {duration}, {why}, so there is no final score."
    opening = f"In {duration}, {sensors} learned to predict {learned}"
    if running < fleet["count"]:
        opening += f"; {running:,} {'was' if running == 1 else 'were'} running at the end"
    if diverged := fleet.get("diverged"):
        opening += f", and {len(diverged):,} diverged and {'is' if len(diverged) == 1 else 'are'} not scored"
    guess, baseline = trivial(run, prefix)
    name = "accuracy" if fleet["classifies"] else "mean squared error"
    rows = "on held-out rows" if fleet["held_out"] else "on the training rows (fit, not held-out error)"
    against = "against" if beats_trivial(run, prefix) else "no better than the"
    baseline_text = words.quantity(baseline, run.metrics[fleet["score"]].unit)
    comparison = "" if math.isnan(baseline) else f", {against} {baseline_text} from always guessing {guess}"
    return f"{opening}. The {name} is {final(run, fleet['score'])} {rows}{comparison}."


def _constraints(run: Run, prefix: str) -> str:
    whole, recent = (run.values[f"{prefix}.violation_{span}"] for span in ("max", "recent"))
    if math.isnan(whole):
        return "No constraint was measured: no sensor took a sample while it had a neighbour."
    window = f"the last {words.time(run.about['window'], run.about['duration'])}"
    figures = f"{final(run, f'{prefix}.violation_max', True)} over the whole run"
    if math.isnan(recent):
        verdict = "held" if whole <= 0 else "were broken"
        return f"The constraints {verdict}: the worst violation is {figures}. None was measured in {window}."
    figures = f"the worst violation is {figures} and {final(run, f'{prefix}.violation_recent', True)} over {window}"
    if recent > 0:
        verdict = "are broken" if whole > 0 else "hold on average, but not lately"
        return f"The constraints {verdict}: {figures}. Ignoring them can improve the score, so do not read it alone."
    return f"The constraints {'hold' if whole <= 0 else 'hold now, but not on average'}: {figures}."


def _gap(run: Run, prefix: str) -> str:
    gap = run.values.get(f"{prefix}.optimality_gap", math.nan)
    if math.isnan(gap):
        return ""
    line = (
        f"The objective is {final(run, f'{prefix}.objective')} against an optimum of "
        f"{final(run, f'{prefix}.optimum')}, a gap of {final(run, f'{prefix}.optimality_gap', True)}."
    )
    return f"{line} Only models that break constraints can undercut the optimum." if gap < 0 else line
