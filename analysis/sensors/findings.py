"""How a fleet did, in sentences."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from analysis import words
from analysis.results import Metric, Run

_FEW_ROWS = 30
_OFTEN = 0.25
_BARELY = 0.75  # a fleet that keeps more than this share of a guess's error is not said to have learned
RELAPSE = "fell back near guessing"
FALSE_GAP = "The constraints are broken, so the gap does not say how near the models are to the optimum."


def findings(run: Run, prefix: str = "sensors") -> list[str]:
    """The score of the fleet whose metrics go under `prefix`, and whether its constraints hold."""
    fleet, constraints = run.about[prefix], _constraints(run, prefix)
    if fleet.get("diverged") or run.values[f"{prefix}.running"] < fleet["count"]:
        left = "had not diverged" if fleet.get("diverged") else "were running"
        constraints = constraints.replace("The constraints", f"Among the sensors that {left}, the constraints")
    if "default_tolerance" in fleet and not math.isnan(run.values[f"{prefix}.violation_max"]):
        constraints += f" {default_tolerance([fleet['default_tolerance']])}"
    lines = (_score(run, prefix), _roles(run, prefix), _unserved(run, prefix), constraints, _gap(run, prefix))
    return [line for line in lines if line]


def score_of(run: Run, prefix: str) -> str:
    """The metric that a fleet is judged by: that of all sites, which older results do not have, or the honest ones."""
    score = str(run.about[prefix].get("site_score", run.about[prefix]["score"]))
    return honest if (honest := f"{prefix}.honest.{score.rpartition('.')[2]}") in run.metrics else score


def worst_site(run: Run, prefix: str) -> str:
    """The metric of the worst site's score."""
    return ".worst_".join(score_of(run, prefix).rsplit(".", 1))


def final(run: Run, name: str, signed: bool = False) -> str:
    """A metric's final value, with its unit."""
    return words.quantity(run.values[name], run.metrics[name].unit, signed)


def trivial(run: Run, prefix: str) -> tuple[str, float]:
    """The guess that needs no learning, and its score."""
    fleet = run.about[prefix]
    score = run.about.get("baselines", {}).get(score_of(run, prefix), fleet["trivial_score"])
    return ("the commonest label" if fleet["classifies"] else "the overall mean"), math.nan if score is None else score


def beats(score: float, guess: float, metric: Metric) -> bool:
    """Whether a score is better than a guess's."""
    return not math.isclose(score, guess) and (score > guess if metric.better == "higher" else score < guess)


def barely_beats(score: float, guess: float, metric: Metric) -> bool:
    """Whether a fleet's error or accuracy leaves most of a guess's error."""
    return 1 - score > _BARELY * (1 - guess) if metric.better == "higher" else score > _BARELY * guess


def beside_guess(score: float, guess: float, metric: Metric) -> str:
    """Such as `no better than guessing`. Nothing for a score that shows learning, or where either is not known."""
    if math.isnan(score) or math.isnan(guess):
        return ""
    if not beats(score, guess, metric):
        return "no better than guessing"
    return "little better than guessing" if barely_beats(score, guess, metric) else ""


def shortcoming(run: Run, prefix: str) -> str:
    """What a fleet did in place of learning. Nothing if it learned, or ended with no score."""
    score, guess, duration = score_of(run, prefix), trivial(run, prefix)[1], run.about["duration"]
    if not run.values[f"{prefix}.running"] or math.isnan(run.values[score]):
        return ""
    if how := beside_guess(run.values[score], guess, run.metrics[score]):
        return f"did {how}"
    # A score that swings can be good at the last measurement by luck.
    line = run.measured(score).dropna()
    line = line[run.measured(f"{prefix}.running").reindex(line.index) != 0]
    poor = line.map(lambda value: bool(beside_guess(value, guess, run.metrics[score]))).astype(bool)
    relapses = line.index[poor & ~poor.cummin() & (line.index >= duration - run.about["window"])]
    return f"{RELAPSE} as late as {words.time(relapses[-1], duration)}" if len(relapses) else ""


def _score(run: Run, prefix: str) -> str:
    fleet, running, score = run.about[prefix], run.values[f"{prefix}.running"], score_of(run, prefix)
    learned = "a label" if fleet["classifies"] else words.listed(fleet["outputs"])
    sensors, duration = words.count(fleet["count"], "sensor"), words.time(run.about["duration"])
    if not running or math.isnan(run.values[score]):
        why = "no running sensor had rows to be scored on" if running else "no sensor was running"
        why += f" ({len(fleet['diverged']):,} had diverged)" if "diverged" in fleet else ""
        return f"After {duration}, {why}, so there is no final score."
    guess, baseline = trivial(run, prefix)
    failed = not (beats(run.values[score], baseline, run.metrics[score]) or math.isnan(baseline))
    opening = f"In {duration}, {sensors} {'tried' if shortcoming(run, prefix) else 'learned'} to predict {learned}"
    if running < fleet["count"]:
        opening += f"; {running:,} {'was' if running == 1 else 'were'} running at the end"
    if stranded := fleet.get("hub", {}).get("stranded"):
        opening += f"; {stranded:,} could not reach the {fleet['hub']['role']}"
    if diverged := fleet.get("diverged"):
        opening += f", and {len(diverged):,} diverged"
    name = "accuracy" if fleet["classifies"] else "mean squared error"
    name = f"honest sensors' {name}" if "roles" in fleet else name
    rows = "on held-out rows" if fleet["held_out"] else "on the training rows (fit, not held-out error)"
    if fleet.get("shared"):
        rows = f"on {words.count(fleet['test_rows'], 'held-out row')} shared by all"
        rows = rows if fleet["held_out"] else "on all sites' training rows (fit, not held-out error)"
    baseline_text = words.quantity(baseline, run.metrics[score].unit)
    comparison = f", {'no better than the' if failed else 'against'} {baseline_text} from always guessing {guess}"
    line = f"{opening}. The {name} is {final(run, score)} {rows}{'' if math.isnan(baseline) else comparison}."
    if fleet.get("sites", 1) > 1:
        line += f" At the worst site it is {final(run, worst_site(run, prefix))}."
    if has_few_rows(fleet):
        line += f" That rests on {words.count(fleet['test_rows'], 'row')}, too few to judge by."
    return line


def role_scores(run: Run, prefix: str) -> dict[str, str]:
    """The metric of each role's score."""
    score = score_of(run, prefix).rpartition(".")[2]
    return {role: f"{prefix}.roles.{role}.{score}" for role in run.about[prefix].get("roles", {})}


def _roles(run: Run, prefix: str) -> str:
    sentences = []
    for name, score in role_scores(run, prefix).items():
        role = run.about[prefix]["roles"][name]
        kind = "honest" if role["honest"] else "not honest"
        sentences.append(
            f"The role “{name}” ({kind}) has {words.listed(role['sensors'])}, and scores {final(run, score)}."
        )
    return " ".join(sentences)


def _unserved(run: Run, prefix: str) -> str:
    """What the score of running sensors hides, where it is not that of all sites."""
    fleet, running, sentences = run.about[prefix], run.values[f"{prefix}.running"], []
    if "down_since" in (hub := fleet.get("hub", {})):
        since = words.time(hub["down_since"], run.about["duration"])
        sentences.append(f"The {hub['role']}, {hub['name']}, is down from {since}, when learning through it stopped.")
    if stranded := hub.get("stranded", 0):
        sentences.append(
            f"No samples reach the {hub['role']}, {hub['name']}, from {stranded:,} of "
            f"{words.count(fleet['sites'], 'site')}. The scores and the constraints still credit "
            f"{'it' if stranded == 1 else 'them'} with its model, and so flatter this network."
        )
    if running and (unserved := run.values.get(f"{prefix}.unserved_sites", 0) - stranded):
        sentences.append(
            f"Of {words.count(fleet['sites'], 'site')}, {unserved:,} ended with no working model, and "
            f"{'is' if unserved == 1 else 'are'} scored by the nearest one, or else by guessing."
        )
        if running < fleet["sites"] and not math.isnan(run.values[fleet["score"]]):
            sentences.append(
                f"{fleet['score']}, {final(run, fleet['score'])}, covers only the {running:,} with a running sensor, "
                f"and cannot be compared with that of all {fleet['sites']:,}."
            )
    return " ".join(sentences)


def default_tolerance(values: Sequence[float]) -> str:
    """A caution for a verdict on constraints that the user never set."""
    ends = " to ".join(dict.fromkeys(words.number(value) for value in (min(values), max(values))))
    return f"The tolerance of the constraints, {ends}, is a default chosen by Shoal: `problem.tolerance` sets it."


def late_replies(run: Run, prefix: str, key: str) -> list[str]:
    """A warning, if many of a fleet's queries went unanswered and lateness is much of the loss. `key` is its own."""
    success, late = run.values[f"{prefix}.exchange_success"], run.values["network.lost_by_cause.late"]
    if not (success <= 1 - _OFTEN and late):
        return []
    # The count is the whole network's, so whatever did not arrive on a coalition's links may be a late vote.
    votes = _undelivered_beyond_fleets(run) if "coalition" in run.about else 0
    if (late := late - votes) <= 0 or late < _OFTEN * (run.values["network.lost"] - votes):
        return []
    return [
        f"{'At least ' * bool(votes)}{words.count(late, 'packet')} came too late, and {words.share(1 - success)} of "
        f"queries had no reply: raise {key}.deadline and {key}.period."
    ]


def _undelivered_beyond_fleets(run: Run) -> int:
    nodes, links = run.table("nodes", "node", "role"), run.table("links", "source", "target", "sent", "delivered")
    within = links[["source", "target"]].isin(nodes["node"][nodes["role"] == "sensor"].tolist()).all(axis=1)
    return int((links["sent"] - links["delivered"])[~within].sum())


def has_few_rows(fleet: Mapping[str, Any]) -> bool:
    """Whether a fleet, as its run's `about` has it, is scored on too few rows to judge by."""
    return bool(fleet.get("test_rows", _FEW_ROWS) < _FEW_ROWS)


def has_constraints(run: Run, prefix: str) -> bool:
    """Whether the violation of the constraints was measured."""
    return f"{prefix}.violation_max" in run.metrics


def breaks_constraints(run: Run, prefix: str) -> bool:
    """Whether either violation ends above 0."""
    return any(run.values.get(f"{prefix}.violation_{span}", 0) > 0 for span in ("max", "recent"))


def _constraints(run: Run, prefix: str) -> str:
    if not has_constraints(run, prefix):
        return ""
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
    if gap < 0:
        return f"{line} Only models that break constraints can undercut the optimum."
    return f"{line} {FALSE_GAP}" if breaks_constraints(run, prefix) else line
