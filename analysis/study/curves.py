"""Convergence: each setting's mean over time, in a band."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from analysis import words
from analysis.page import Block, Chart, Details, add_band, add_line, figure, plain
from analysis.study.design import Point
from analysis.study.drawing import LIMIT, MOST_LINES, MOST_VIEWS, add_rule, log_axis, views, wants_log, wrapped
from analysis.study.outline import Outline, lowered, spread

_POINTS = 101
_PANELS = 2
_MOST_LEADS = 4
_MOST_METRICS = 40
_PANEL_HEIGHT = 190

Curves = Mapping[str, pd.DataFrame]  # by metric


def convergence(outline: Outline) -> list[Block]:
    """The leading metrics over time: a line for each value of the first key, and a line for each variant."""
    metrics = [name for name in outline.leads if outline.best and len(outline.curves(outline.best)[name]) > 1]
    axes = [*outline.keys[:1], *(axis for axis in outline.varied if axis not in outline.keys[:1])][:2] or [0]
    blocks: list[Block] = []
    for first in range(0, min(len(metrics), _MOST_LEADS), _PANELS):
        panels = metrics[first : first + _PANELS]
        subject = words.listed([outline.label(panels[0]), *(lowered(outline.label(name)) for name in panels[1:])])
        blocks += [_chart(outline, axis, panels, subject if first else "Convergence", outline.target) for axis in axes]

    others = [*metrics[_MOST_LEADS:], *outline.others][:_MOST_METRICS]
    start = outline.best or outline.origin
    lines = {point: outline.measures.curves(point, others) for point in _lines(outline, axes[0], start)}
    drawn = [n for n in others if any(len(own[n]) > 1 and not outline.misleads(p, n) for p, own in lines.items())]
    if drawn:
        figures = {outline.label(name): _figure(outline, axes[0], lines, [name], None) for name in drawn}
        rest = outline.name(start, [axis for axis in outline.varied if axis != axes[0]])
        chart = Chart("Other metrics over time", views(figures), rest and f"For {rest}.", menu="Metric")
        blocks.append(Details("Other metrics over time", [chart]))
    return blocks


def headline_chart(outline: Outline) -> Chart | None:
    """The headline alone, if it has a series. An opening has no room to explain a target that Shoal chose."""
    if outline.best is None or len(outline.curves(outline.best)[outline.headline]) < 2:
        return None
    axis, target = (outline.varied or [0])[0], outline.measures.design.target
    return _chart(outline, axis, [outline.headline], outline.label(outline.headline), target)


def _lines(outline: Outline, axis: int, start: Point) -> list[Point]:
    return spread(outline.along(axis, start), MOST_LINES)


def _chart(outline: Outline, axis: int, metrics: Sequence[str], subject: str, target: float | None) -> Chart:
    figures = {}
    for name, start in outline.slices([axis], MOST_VIEWS).items():
        lines = {point: outline.curves(point) for point in _lines(outline, axis, start)}
        if any(len(curves[metrics[0]]) for curves in lines.values()):
            figures[name] = _figure(outline, axis, lines, metrics, target)
    if not figures:
        assert outline.best is not None
        lines = {outline.best: outline.curves(outline.best)}
        figures[outline.name(outline.best)] = _figure(outline, axis, lines, metrics, target)
    caption = "Lines are means over replications, and bands their 95% confidence intervals at each time."
    if len(outline.axes[axis].values) > MOST_LINES:
        caption += f" {MOST_LINES} of the {len(outline.axes[axis].values):,} values are drawn."
    if set(metrics) & set(outline.violations):
        caption += " The constraints hold at or below the limit."
    if any(map(outline.needs_constraints, metrics)):
        caption += " The optimality gap is left out where the constraints are broken."
    title = f"{subject} by {lowered(outline.axes[axis].label)}" if outline.varied else f"{subject} over time"
    return Chart(title, views(figures), caption, menu="For")


def _figure(
    outline: Outline, axis: int, lines: Mapping[Point, Curves], metrics: Sequence[str], target: float | None
) -> go.Figure:
    """A panel for each metric, one above the other on the same time axis."""
    end = max(curves[name].index.max() for curves in lines.values() for name in metrics if len(curves[name]))
    time_scale, time_unit = words.time_unit(end)
    plot = figure(f"Simulated time ({time_unit})", "", height=150 + _PANEL_HEIGHT * len(metrics), showlegend=True)
    plot.update_layout(legend_title_text=plain(outline.axes[axis].label) if axis else None, hovermode="x unified")
    plot.update_xaxes(range=[0, end / time_scale], anchor="free", position=0)
    named = set()
    for panel, metric in enumerate(metrics):
        suffix, (scale, unit) = str(panel + 1) if panel else "", outline.scale(metric)
        means = np.concatenate([curves[metric]["mean"].to_numpy() for curves in lines.values()]) / scale
        log = (
            wants_log(means) and outline.metrics[metric].role != "violation" and metric in outline.leads and unit != "%"
        )
        top = 1 - panel / len(metrics)
        layout = {
            "title": {"text": wrapped(words.with_unit(outline.label(metric), unit), 18)},
            "domain": [max(0, top - 1 / len(metrics)) + (0.06 if panel < len(metrics) - 1 else 0), top],
            "hoverformat": ",.4~r",
        }
        plot.update_layout({f"yaxis{suffix}": layout | (log_axis(means) if log else {})})
        for index, (point, curves) in enumerate(lines.items()):
            band = curves[metric].iloc[spread(range(len(curves[metric])), _POINTS)]
            if not len(band) or outline.misleads(point, metric):
                continue
            times = band.index.to_numpy(np.float32) / time_scale
            mean, low, high = (band[column].to_numpy() / scale for column in ("mean", "low", "high"))
            if unit == "%" and not (means < 0).any():  # the interval knows nothing of a share's bounds
                low, high = low.clip(0, 100), high.clip(0, 100)
            if (high > low).any():
                add_band(plot, times, np.maximum(low, means.min() / 100) if log else low, high, index)
                plot.data[-1].yaxis = f"y{suffix}"
            name = outline.axes[axis].text(point[axis])
            add_line(plot, times, mean, name, index, yaxis=f"y{suffix}", showlegend=point not in named)
            named.add(point)
        if metric in outline.violations:
            add_rule(plot, 0, LIMIT, f"y{suffix}")
        elif metric == outline.headline and target is not None:
            add_rule(plot, target / scale, "target", f"y{suffix}")
    return plot
