"""A fleet's share of the opening."""

import math

from analysis import words
from analysis.opening import Headline
from analysis.parts import NEAR_GUESSING, Contribution
from analysis.results import Run
from analysis.sensors.findings import (
    RELAPSE,
    beside_guess,
    final,
    has_constraints,
    has_few_rows,
    late_replies,
    score_of,
    shortcoming,
    trivial,
    worst_site,
)

_FLEET = "sensors"


def contribution(run: Run) -> Contribution:
    """Whether it learned, what it lost, and whether its constraints hold."""
    own = _score(run)
    _losses(run, own)
    own.warnings[:0] = late_replies(run, _FLEET, _FLEET)
    _constraints(run, own)
    if not math.isnan(run.values.get(apart := "sensors.consensus_distance", math.nan)):
        most = words.number(run.measured(apart).max())
        own.headlines.append(
            Headline(run.metrics[apart].label, final(run, apart), f"0 is agreement; its peak was {most}")
        )
    return own


def _score(run: Run) -> Contribution:
    fleet, score = run.about[_FLEET], score_of(run, _FLEET)
    sensors = words.count(fleet["count"], "sensor")
    if dishonest := sum(len(role["sensors"]) for role in fleet.get("roles", {}).values() if not role["honest"]):
        sensors = f"{words.count(fleet['count'] - dishonest, 'honest sensor')} of {fleet['count']:,}"
    if not run.values["sensors.running"]:
        return Contribution("no sensor was running at the end", failed=True)
    if math.isnan(run.values[score]):
        return Contribution("no sensor could be scored at the end", failed=True, kinds=["no sensor could be scored"])
    task = "classify" if fleet["classifies"] else f"predict {words.listed(fleet['outputs'], 2)}"
    how = shortcoming(run, _FLEET)
    own = Contribution(f"{sensors} tried to {task} and {how}" if how else f"{sensors} learned to {task}", bool(how))
    own.kinds += [f"the score {RELAPSE}" if how.startswith(RELAPSE) else NEAR_GUESSING] * bool(how)
    worst = [worst_site(run, _FLEET)] if fleet.get("sites", 1) > 1 else []
    for name in (score, *worst):
        guess = run.about.get("baselines", {}).get(name) or trivial(run, _FLEET)[1]
        poor = how if name == score else beside_guess(run.values[name], guess, run.metrics[name])
        beside = "" if math.isnan(guess) else f"guessing scores {words.quantity(guess, run.metrics[name].unit)}"
        if name == score and fleet.get("shared") and fleet["held_out"]:
            beside = f"on {words.count(fleet['test_rows'], 'held-out row')} shared by all; {beside}".removesuffix("; ")
        own.headlines.append(Headline(run.metrics[name].label, final(run, name), beside, "bad" if poor else None))
        if poor and not own.failed:
            own.fail(f"the worst site does {poor}", "the worst site is near guessing")
    if has_few_rows(fleet):
        own.warnings.append(f"The score rests on {words.count(fleet['test_rows'], 'row')}, too few to judge by.")
    if not fleet["held_out"]:
        own.warnings.append("The score is on the training rows: fit, not held-out error.")
    return own


def _losses(run: Run, own: Contribution) -> None:
    fleet = run.about[_FLEET]
    if diverged := len(fleet.get("diverged", ())):
        own.failures.insert(0, f"{diverged:,} diverged")
        own.headlines.insert(0, Headline("Sensors diverged", f"{diverged:,} of {fleet['count']:,}", tone="bad"))
    if "down_since" in (hub := fleet.get("hub", {})):
        own.failures.append(f"the {hub['role']} is down")
    # Older results do not count sites.
    sites = fleet.get("sites", fleet["count"])
    if unserved := run.values.get("sensors.unserved_sites", sites - run.values["sensors.running"]):
        own.failures += [f"{unserved:,} of {words.count(sites, 'site')} ended unserved"] * bool(own.headlines)
        own.headlines.insert(1, Headline("Sites unserved", f"{unserved:,} of {sites:,}", tone="bad"))
        own.warnings += ["The score leaves out the sensors that were lost."] * ("site_score" not in fleet)


def _constraints(run: Run, own: Contribution) -> None:
    if not has_constraints(run, _FLEET):
        return
    names = ("sensors.violation_max", "sensors.violation_recent")
    whole, recent = (run.values[name] for name in names)
    if math.isnan(whole):
        own.warnings.append("No constraint was measured: no sensor took a sample while it had a neighbour.")
        return
    if whole > 0:
        own.failures.append(f"the constraints are broken{' on average' * (recent <= 0)}")
    elif recent > 0:
        own.failures.append("the constraints are broken at the end")
    else:
        own.successes.append("the constraints held")
    for name in names:
        if not math.isnan(value := run.values[name]):
            label, shown = run.metrics[name].label, final(run, name, signed=True)
            own.headlines.append(Headline(label, shown, "the limit is 0", "bad" if value > 0 else "good"))
    if (tolerance := run.about[_FLEET].get("default_tolerance")) is not None:
        own.warnings.append(f"The constraints' tolerance, {words.number(tolerance)}, is a default chosen by Shoal.")
    # Models that break the constraints can come near the optimum, or undercut it, by doing so.
    if not (math.isnan(run.values.get(gap := "sensors.optimality_gap", math.nan)) or whole > 0 or recent > 0):
        beside = f"the optimum is {final(run, 'sensors.optimum')}"
        own.headlines.append(Headline(run.metrics[gap].label, final(run, gap, signed=True), beside))
