"""The final values of a scenario's own metrics, in a sentence."""

import math

from analysis import words
from analysis.results import Run


def findings(run: Run) -> list[str]:
    """Each label with its value."""
    figures = []
    for name in run.about["custom_metrics"]:
        metric, value = run.metrics[name], run.values[name]
        figures.append(f"{metric.label}: {'not known' if math.isnan(value) else words.quantity(value, metric.unit)}.")
    return [" ".join(figures)]
