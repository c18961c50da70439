"""Recording users' metrics: measured during the run, and derived once all other metrics are known."""

import math
from bisect import bisect_right
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from models.arrays import Floats
from sim.clock import seconds
from sim.custom_metrics.settings import SECTION, CustomMetric
from sim.custom_metrics.snapshot import Snapshot
from sim.recording.record import Record
from sim.sensors.process import FleetProcess
from sim.settings.errors import suggest
from sim.settings.plugins import blaming_plugins, broken


class CustomProbe:
    """Each metric is a fresh copy, so what it remembers is of this run alone."""

    def __init__(self, metrics: Mapping[str, CustomMetric], fleet: FleetProcess | None) -> None:
        self._metrics = {f"{SECTION}.{name}": metric.model_copy(deep=True) for name, metric in metrics.items()}
        self._fleet = fleet
        self._measured: dict[str, dict[float, float]] = {name: {} for name in self._metrics}

    def totals(self) -> None:
        return None

    def measure(self, earlier: None, nodes: dict[str, Floats]) -> dict[str, float]:
        known: dict[str, float] = {}
        for name, metric in self._metrics.items() if self._fleet else ():
            assert self._fleet
            world = self._fleet.world
            if metric._writes("measure") and (world.clock.now == world.end or not metric._is_final):
                now = seconds(world.clock.now)
                self._measured[name][now] = _value(name, now, metric.measure, Snapshot(self._fleet))
                if not (metric._is_final or metric._writes("derive")):
                    known[name] = self._measured[name][now]
        return known

    def finish(self, record: Record) -> None:
        record.about["custom_metrics"] = list(self._metrics)

    def derive(self, record: Record, times: list[float]) -> None:
        """Add those that had to wait for the finished record, in the scenario's order."""
        for name, metric in self._metrics.items():
            own, values = self._measured[name], []
            if not metric._writes("derive"):
                record.summary[name] = own[times[-1]]
                continue
            for now in times[-1:] if metric._is_final else times:
                known = _Values(record, None if metric._is_final else now)
                known |= {name: np.float64(own[now])} if own else {}
                values.append(_value(name, now, metric.derive, known))
            record.summary[name] = values[-1]
            if not metric._is_final:
                record.series[name] = (list(times), values)


class _Values(dict[str, float]):
    """Each metric at `now`, or in the summary. They are NumPy's numbers, so that a division by 0 is just not known."""

    def __init__(self, record: Record, now: float | None) -> None:
        self._finals = record.summary.keys() - record.series.keys()
        if now is None:
            self.update({name: np.float64(value) for name, value in record.summary.items()})
            return
        for name, (times, values) in record.series.items():
            self[name] = np.float64(values[place - 1] if (place := bisect_right(times, now)) else math.nan)

    def __missing__(self, name: str) -> float:
        if name in self._finals:
            raise LookupError(f"{name} is known only at the end. Set `final = True` in this class")
        raise LookupError(f"there is no metric '{name}' before this one. {suggest(name, self)[:-1]}")


def _value(name: str, now: float, method: Callable[[Any], object], given: object) -> float:
    where = f", in {name} at {now:g} s"
    with blaming_plugins(lambda: f"{where}."), np.errstate(divide="ignore", invalid="ignore"):
        returned = method(given)
    if returned is None:
        return math.nan
    try:
        if not isinstance(returned, str | bytes) and np.size(returned) == 1:  # type: ignore[arg-type]
            value = float(np.asarray(returned).item())
            return value if math.isfinite(value) else math.nan
    except (TypeError, ValueError):
        pass
    shown = f"the shape {returned.shape}" if isinstance(returned, np.ndarray) else f"{returned!r:.60}"
    raise broken(method, f"must give one number or None, and gave {shown}{where}")
