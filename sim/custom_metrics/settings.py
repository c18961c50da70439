"""The interface of a user's metric, and how a scenario's are announced."""

import inspect
import re
from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar, Literal

from sim.recording.record import Metric
from sim.settings.errors import InputError
from sim.settings.kinds import Kind

if TYPE_CHECKING:
    from sim.custom_metrics.snapshot import Snapshot

SECTION = "metrics"


class CustomMetric(Kind):
    """The base of users' metrics. A subclass writes `measure`, `derive` or both, and its fields are its settings.

    Its docstring says what it means, in reports.
    """

    family: ClassVar[str] = "metric"
    home: ClassVar[str] = __name__
    _methods: ClassVar[tuple[str, ...]] = ("measure", "derive")

    # These have no values here, so that a subclass may set them with an annotation or without.
    label: ClassVar[str]  # by default, its name in the scenario
    """What reports call it. By default, its name in the scenario."""
    unit: ClassVar[str]  # "share" is shown in per cent
    """Its unit. `share` is shown in per cent."""
    better: ClassVar[Literal["lower", "higher"] | None]
    """Whether `lower` or `higher` is better."""
    final: ClassVar[bool]  # worked out only at the end, so it has no series
    """Work it out only at the end, with no series. `derive` then also gets the metrics that exist only then."""

    def measure(self, snapshot: "Snapshot") -> float | None:
        """The value at each measurement, from the sensors' models. None, NaN and infinity mean that it is not known."""
        return None

    def derive(self, values: Mapping[str, float]) -> float | None:
        """The value at one measurement, worked out after the run.

        `values` has every built-in metric at that time, your earlier ones, and what this one's `measure` gave.
        """
        raise NotImplementedError

    @property
    def _is_final(self) -> bool:
        return bool(getattr(self, "final", False))

    @classmethod
    def _writes(cls, method: str) -> bool:
        return getattr(cls, method) is not getattr(CustomMetric, method)


def custom_metrics(given: Mapping[str, CustomMetric], has_sensors: bool) -> dict[str, Metric]:
    """What a scenario's own metrics announce. Raises `InputError` for one that it cannot give."""
    announced, uses = {}, Counter(str(getattr(metric, "label", "")) for metric in given.values())
    for name, metric in given.items():
        if not re.fullmatch(r"[^\W\d]\w*", name):
            raise InputError("Name a metric with letters, digits and _, such as `worst_recall`.", (SECTION, name))
        if metric._writes("measure") and not has_sensors:
            message = f"{metric.kind_name}.measure() looks at `sensors`, and this scenario has none. Write derive()."
            raise InputError(message, (SECTION, name))
        label, unit, better = getattr(metric, "label", ""), getattr(metric, "unit", ""), getattr(metric, "better", None)
        if better not in ("lower", "higher", None):
            raise InputError(f"{metric.kind_name}.better is {better!r}. Write 'lower' or 'higher'.", (SECTION, name))
        if not (isinstance(label, str) and isinstance(unit, str)):
            raise InputError(f"The label and the unit of {metric.kind_name} must be text.", (SECTION, name))
        label = f"{label} ({name})" if label and uses[label] > 1 else label or name.replace("_", " ").capitalize()
        meaning = " ".join(inspect.cleandoc(type(metric).__doc__ or "").split("\n\n")[0].split())
        announced[f"{SECTION}.{name}"] = Metric(label, unit, meaning, better, final=metric._is_final)
    return announced
