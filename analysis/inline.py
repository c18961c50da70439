"""A result's main figure, and how a notebook shows it."""

import json
from collections.abc import Iterable, Mapping
from html import escape

import plotly.graph_objects as go

from analysis.closing import run_opening
from analysis.opening import Opening
from analysis.page import Block, Chart, metric_chart
from analysis.page.figures import TEMPLATE, plain
from analysis.results import ResultError, Run
from analysis.run_page import main_chart

_HEIGHT = 380
_TITLE = 44


def run_figure(run: Run, metric: str | None) -> go.Figure | None:
    """One metric over time, or else the first chart of the report."""
    if metric is None:
        return first_figure(filter(None, [main_chart(run)]))
    if not (chart := metric_chart(run, [metric])):
        known = [name for name in run.metrics if run.measured(name).notna().any()]
        raise ResultError(f"This run has no series of '{metric}'. Choose from: {', '.join(known)}.")
    return first_figure([chart])


def first_figure(blocks: Iterable[Block]) -> go.Figure | None:
    """The first view of the first chart, with the title and the style that a report would give it."""
    if not (chart := next((block for block in blocks if isinstance(block, Chart)), None)):
        return None
    view, plot = next(iter(chart.figure.items())) if isinstance(chart.figure, Mapping) else ("", chart.figure)
    title = {"text": plain(f"{chart.title}: {view}" if view else chart.title), "font_size": 14, "x": 0.01}
    return plot.update_layout(
        template=TEMPLATE,
        title=title | {"yref": "container", "y": 0.98, "yanchor": "top"},
        margin_t=_TITLE + 16,
        height=(plot.layout.height or _HEIGHT) + _TITLE,
    )


def show_run(run: Run) -> None:
    """Display a run."""
    show(repr(run), run_opening(run), run_figure(run, None))


def show(title: str, opening: Opening, plot: go.Figure | None) -> None:
    """Display the opening of a report, and a figure."""
    from IPython.display import publish_display_data

    lines = opening.lines()
    indented = escape("\n".join(line for line in lines if line.startswith(" ")))
    paragraphs = (
        "".join(f"<p>{escape(line)}</p>" for line in lines if not line.startswith(" ")) + f"<pre>{indented}</pre>"
    )
    # These classes keep MathJax from reading a user's dollar signs.
    text = f'<div class="tex2jax_ignore mathjax_ignore">{paragraphs}</div>'
    publish_display_data({"text/plain": "\n".join([title, *lines]), "text/html": text})  # type: ignore[no-untyped-call]
    if plot:
        # Front ends that lack Plotly's renderer take the page. Holding the library would add 5 MB to each output.
        page, height = escape(plot.to_html(include_plotlyjs="cdn")), plot.layout.height + 24
        frame = (
            f'<iframe srcdoc="{page}" sandbox="allow-scripts" style="width:100%;height:{height}px;border:0"></iframe>'
        )
        publish_display_data({"application/vnd.plotly.v1+json": json.loads(plot.to_json()), "text/html": frame})  # type: ignore[no-untyped-call]
