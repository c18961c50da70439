"""A scenario's own metrics over time."""

from analysis.page import Section, metric_chart
from analysis.results import Run


def sections(run: Run) -> list[Section]:
    """A chart for each that has a series."""
    charts = (metric_chart(run, [name]) for name in run.about["custom_metrics"])
    return [Section("Custom metrics", [chart for chart in charts if chart])]
