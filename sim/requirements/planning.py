"""Holding requirements against the metrics that a run will give, before it starts."""

import math
from collections.abc import Mapping, Sequence

from sim.clock import seconds, ticks
from sim.recording.record import Metric
from sim.requirements.settings import Requirement
from sim.settings.errors import InputError, blame, suggest
from sim.settings.units import in_unit


def plan_requirements(
    requirements: Sequence[Requirement], metrics: Mapping[str, Metric], interval: int, end: int
) -> list[Requirement]:
    """The requirements with their bounds as numbers. Raises `InputError` for one that no run could be judged by."""
    planned = []
    for number, requirement in enumerate(requirements):
        key = ("require", number)
        with blame((*key, "metric")):
            metric = announced(requirement.metric, metrics)
        bounds = {}
        for name in ("at_least", "at_most"):
            if (bound := getattr(requirement, name)) is not None:
                with blame((*key, name)):
                    bounds[name] = _number(bound, metric)
        if bounds.get("at_least", -math.inf) > bounds.get("at_most", math.inf):
            raise InputError("This is below `at_least`, so no value could pass.", (*key, "at_most"))
        with blame(key):
            _check_times(requirement, metric, interval, end)
        planned.append(requirement.model_copy(update=bounds))
    return planned


def announced(name: str, metrics: Mapping[str, Metric]) -> Metric:
    """The metric of that name, if the run will give it."""
    if name not in metrics:
        section = name.split(".")[0]
        near = [each for each in metrics if each.endswith(f".{name}")] or [
            each for each in metrics if each.startswith(f"{section}.")
        ]
        advice = suggest(name, near or metrics)
        if not near and "." in name:
            sections = ", ".join(dict.fromkeys(each.split(".")[0] for each in metrics))
            advice = f"Its metrics are under: {sections}. {advice}"
        if (
            name.rpartition(".")[2] in ("violation_max", "violation_recent")
            and f"{name.rpartition('.')[0]}.updates" in metrics
        ):
            advice = "The constraints are not measured. Set `measure_constraints: true` beside the learner."
        raise InputError(f"This scenario gives no metric '{name}'. {advice}")
    return metrics[name]


def _number(bound: float | str, metric: Metric) -> float:
    try:
        value = in_unit(bound, metric.unit)
    except ValueError as error:
        raise InputError(str(error)) from None
    if not math.isfinite(value):
        raise InputError("This should be a finite number.")
    return value


def _check_times(requirement: Requirement, metric: Metric, interval: int, end: int) -> None:
    if metric.final and (requirement.start is not None or requirement.recover_within is not None):
        raise InputError(f"{requirement.metric} is known only at the end. Remove `from` and `recover_within`.")
    if not requirement.bounded and (metric.total or not metric.better):
        raise InputError(f"{requirement.metric} has no level to come back to. Add `at_least` or `at_most`.")
    if requirement.start is None:
        return
    if (start := ticks(requirement.start)) > end:
        raise InputError(f"`from` is after the run ends, at {seconds(end):g} s, so nothing would be judged.")
    if ticks(requirement.until or 0) > end:
        raise InputError(f"`until` is after the run ends, at {seconds(end):g} s. Remove it, or make the run longer.")
    if requirement.until is not None and min(-(-start // interval) * interval, end) > ticks(requirement.until):
        raise InputError("No measurement falls between `from` and `until`. Widen them, or lower `record.every`.")
