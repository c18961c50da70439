"""The interface of a user's metric, and how a scenario's are announced."""

import inspect
import re
from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar, Literal, Self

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

    label: ClassVar[str] = ""  # by default, its name in the scenario
    unit: ClassVar[str] = ""  # "share" is shown in per cent
    better: ClassVar[Literal["lower", "higher"] | None] = None
    final: ClassVar[bool] = False  # worked out only at the end, so it has no series

    def measure(self, snapshot: "Snapshot") -> float | None:
        """The value now, from the sensors' models. None means that it is not known."""
        return None

    def derive(self, values: Mapping[str, float]) -> float | None:
        """The value at one measurement, from all metrics' values then. It is called after the run."""
        raise NotImplementedError

    @classmethod
    def _complete(cls, found: type[Self]) -> type[Self]:
        if found.better not in ("lower", "higher", None):
            raise ValueError(f"{found.__name__}.better is {found.better!r}. Write 'lower', 'higher' or None.")
        if not (isinstance(found.label, str) and isinstance(found.unit, str)):
            raise ValueError(f"The label and the unit of {found.__name__} must be text.")
        return super()._complete(found)

    @classmethod
    def _writes(cls, method: str) -> bool:
        return getattr(cls, method) is not getattr(CustomMetric, method)


def custom_metrics(given: Mapping[str, CustomMetric], has_sensors: bool) -> dict[str, Metric]:
    """What a scenario's own metrics announce. Raises `InputError` for one that it cannot give."""
    announced, uses = {}, Counter(metric.label for metric in given.values())
    for name, metric in given.items():
        if not re.fullmatch(r"[^\W\d]\w*", name):
            raise InputError("Name a metric with letters, digits and _, such as `worst_recall`.", (SECTION, name))
        if metric._writes("measure") and not has_sensors:
            message = f"{metric.kind_name}.measure() looks at `sensors`, and this scenario has none. Write derive()."
            raise InputError(message, (SECTION, name))
        label = metric.label or name.replace("_", " ").capitalize()
        label += f" ({name})" if metric.label and uses[label] > 1 else ""
        meaning = " ".join(inspect.cleandoc(type(metric).__doc__ or "").split("\n\n")[0].split())
        announced[f"{SECTION}.{name}"] = Metric(label, metric.unit, meaning, metric.better, final=bool(metric.final))
    return announced
