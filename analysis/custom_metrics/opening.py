"""A scenario's own metrics, among the main figures."""

import math

from analysis import words
from analysis.opening import Headline
from analysis.parts import Contribution
from analysis.results import Run


def contribution(run: Run) -> Contribution:
    """Each final value, beside the first that was measured."""
    own = Contribution()
    for name in run.about["custom_metrics"]:
        metric, value, line = run.metrics[name], run.values[name], run.measured(name).dropna()
        beside = f"at first {words.quantity(line.iloc[0], metric.unit)}" if len(line) > 1 else ""
        shown = "not known" if math.isnan(value) else words.quantity(value, metric.unit)
        own.headlines.append(Headline(metric.label, shown, beside))
    return own
