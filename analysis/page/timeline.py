"""Figures of one run over simulated time, with its faults shaded."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import ArrayLike, NDArray

from analysis import words
from analysis.faults import fault_spans
from analysis.page.blocks import Chart
from analysis.page.figures import GREY, PALETTE, add_line, figure, plain, translucent
from analysis.results import Run

_POINTS = 2000
_LABELLED_FAULTS = 12
_LABEL = {
    "yref": "paper",
    "y": 1,
    "xanchor": "left",
    "yanchor": "top",
    "showarrow": False,
    "font": {"size": 11, "color": "#525b66"},
    "borderpad": 0,
}


def run_times(run: Run, seconds: ArrayLike) -> NDArray[np.float64]:
    """Seconds, in the unit of this run's time axes."""
    return np.asarray(seconds, dtype=np.float64) / words.time_unit(run.about["duration"])[0]


def time_figure(run: Run, label: str, unit: str = "", **layout: Any) -> go.Figure:
    """An empty figure over the run, with its faults shaded. Give its traces `run_times` for x."""
    scale, time_unit = words.time_unit(run.about["duration"])
    y_title = words.with_unit(label, "%" if unit == "share" else unit)
    plot = figure(f"Simulated time ({time_unit})", y_title, hovermode="x unified", yaxis_hoverformat=",.4~r")
    plot.update_xaxes(range=[0, run.about["duration"] / scale])
    if unit == "share":
        plot.update_yaxes(tickformat=".0%", hoverformat=".1%", range=[-0.02, 1.02])
    faults = fault_spans(run)
    shade(plot, zip(faults["label"], faults["start"] / scale, faults["end"] / scale, strict=True))
    return plot.update_layout(**layout)


def shade(plot: go.Figure, spans: Iterable[tuple[str, float, float]]) -> None:
    """Shade each (label, start, end), in the x axis's unit. Hovering over a label gives it in full.

    A span that fills the axis is a strip along the top, so that it does not hide the others.
    """
    spans = sorted(spans, key=lambda span: span[1])
    left, right = plot.layout.xaxis.range or (-np.inf, np.inf)
    look = {"fillcolor": translucent(GREY, 0.12), "line": {"width": 0.6, "color": translucent(GREY, 0.45)}}
    shapes, labels = [*plot.layout.shapes], [*plot.layout.annotations]
    for label, start, end in spans:
        throughout = start <= left and end >= right
        box = {"x0": start, "x1": end, "yref": "paper", "y0": 0.94 if throughout else 0, "y1": 1}
        shapes.append({"type": "rect", "layer": "below"} | box | look)
        text = label if len(label) <= 20 else f"{label[:19]}…"
        if len(spans) <= _LABELLED_FAULTS:  # figures.js moves them apart
            labels.append(_LABEL | {"x": start, "text": plain(text), "hovertext": plain(label)})
    plot.layout.shapes, plot.layout.annotations = shapes, labels


def add_marks(plot: go.Figure, x: ArrayLike, texts: Sequence[str], name: str, index: int = 0) -> None:
    """Mark events along the bottom of a figure, each with a text to hover over."""
    plot.update_layout(yaxis2={"overlaying": "y", "range": [0, 1], "visible": False, "fixedrange": True})
    symbols = ("triangle-up", "diamond", "square", "circle", "x")
    plot.add_scatter(
        x=x,
        y=np.full(len(texts), 0.03),
        yaxis="y2",
        name=plain(name),
        mode="markers",
        cliponaxis=False,
        marker={"symbol": symbols[index % len(symbols)], "size": 8, "color": PALETTE[index % len(PALETTE)]},
        text=[plain(text) for text in texts],
        hovertemplate="%{text}<extra></extra>",
    )


def metric_chart(run: Run, names: Sequence[str], title: str = "", caption: str = "", **layout: Any) -> Chart | None:
    """Metrics of one unit over time, or None if none of them was ever known. The first gives the default texts."""
    known = [name for name in names if name in run.series and run.series[name].notna().any()]
    if not known:
        return None
    first, values = run.metrics[known[0]], run.series[known].to_numpy(float)
    least, most = np.nanmin(values), np.nanmax(values)
    scale, unit = (1, "share") if first.unit == "share" else words.scaled(first.unit, most)
    plot = time_figure(run, title or first.label, unit, **layout)
    if first.unit == "share" and not 0 <= least <= most <= 1:
        plot.update_yaxes(range=None)
    for index, name in enumerate(known):
        line = thinned(run.measured(name)) / scale
        add_line(plot, run_times(run, line.index), line.to_numpy(), run.metrics[name].label, index)
    return Chart(title or first.label, plot, caption or first.meaning, shows=names)


def thinned(line: "pd.Series[float]") -> "pd.Series[float]":
    """A long series cut to what a screen can show. Its ends stay, and each stretch's least and greatest values."""
    if len(line) <= _POINTS:
        return line
    values, kept = line.to_numpy(), {0, len(line) - 1}
    for stretch in np.array_split(np.arange(len(line)), _POINTS // 2):
        order = stretch[np.argsort(values[stretch])]
        known = order[~np.isnan(values[order])]
        kept.update([order[0], order[-1], *known[-1:]])
    return line.iloc[sorted(kept)]
