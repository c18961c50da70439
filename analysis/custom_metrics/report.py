"""A scenario's own metrics, among the main figures and over time."""

from analysis.page import Headline, Section, metric_chart, metric_headline
from analysis.results import Run


def headlines(run: Run) -> list[Headline]:
    """Their final values."""
    return [metric_headline(run, name) for name in run.about["custom_metrics"]]


def sections(run: Run) -> list[Section]:
    """A chart for each that has a series."""
    charts = (metric_chart(run, [name]) for name in run.about["custom_metrics"])
    return [Section("Custom metrics", [chart for chart in charts if chart])]
