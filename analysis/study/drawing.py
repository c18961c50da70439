"""What the figures of a study have in common: their scales, and points with error bars."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from analysis import words
from analysis.page import GREY, PALETTE, add_line, add_scatter, plain
from analysis.page.figures import WIDEST_LOG
from analysis.statistics import Estimate
from analysis.study.design import Axis

LIMIT = "limit"
BROKEN = "hollow: constraints broken"
MOST_LINES = 10
MOST_VIEWS = 12
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "triangle-down", "star", "cross", "pentagon", "bowtie")
_LOG_RANGE = 20
_MOST_OWN_TICKS = 7


def views(figures: Mapping[str, go.Figure]) -> go.Figure | Mapping[str, go.Figure]:
    """The figures for a chart's menu. A lone one needs no menu."""
    return next(iter(figures.values())) if len(figures) == 1 else figures


def wants_log(values: ArrayLike) -> bool:
    """Whether these values are positive and range too widely for a linear axis."""
    known = np.asarray(values, dtype=float)
    known = known[np.isfinite(known)]
    return bool(len(known) and 0 < _LOG_RANGE * known.min() < known.max() < WIDEST_LOG * known.min())


def log_axis(values: ArrayLike) -> dict[str, Any]:
    """A logarithmic axis that spans these values, with ticks written in full."""
    low, high = np.log10(np.nanmin(values)), np.log10(np.nanmax(values))
    room = 0.08 * (high - low)
    steps = (1, 2, 5) if high - low < 2.5 else (1,)
    ticks = [step * 10.0**power for power in range(math.floor(low), math.ceil(high) + 1) for step in steps]
    ticks = ticks[:: len(ticks) // 13 + 1]
    return {
        "type": "log",
        "range": [low - room, high + room],
        "tickvals": ticks,
        "ticktext": [*map(words.number, ticks)],
    }


def key_axis(axis: Axis) -> tuple[list[float], dict[str, Any]]:
    """Where each value of a varied key lies, and the layout of the axis that shows them."""
    if axis.positions is None:
        texts = [wrapped(axis.text(index), 18) for index in axis.order()]
        ticks = {"tickvals": axis.order(), "ticktext": texts, "range": [-0.5, len(texts) - 0.5], "showgrid": False}
        return list(map(float, axis.order())), {"title": {"text": plain(axis.label)}, **ticks}
    share = axis.unit == "share"
    positions = [100 * position if share else position for position in axis.positions]
    title = {"title": {"text": plain(words.with_unit(axis.label, "%" if share else axis.unit))}}
    # Values such as 1, 10 and 100 call for a logarithmic axis; 1, 50 and 100 do not.
    geometric = wants_log(positions) and np.median(positions) < max(positions) / 4
    if not geometric:
        return positions, title
    own_ticks = {"tickvals": positions, "ticktext": [f"{position:,.6g}" for position in positions]}
    return positions, title | log_axis(positions) | (own_ticks if len(positions) <= _MOST_OWN_TICKS else {})


def wrapped(text: str, width: int) -> str:
    """Plain text in lines of about this many characters."""
    return "<br>".join(map(plain, textwrap.wrap(text, width, max_lines=3, placeholder="…")))


def with_interval(estimate: Estimate, unit: str, signed: bool = False) -> str:
    """Such as `1.15 ± 0.04 m`."""
    if not estimate.margin > 0:
        return words.quantity(estimate.mean, unit, signed)
    scale, unit = words.scaled(unit, abs(estimate.mean))
    text = " ± ".join(rounded(estimate.mean / scale, estimate.margin / scale, signed))
    return f"{text}%" if unit == "%" else f"{text} {unit}".strip()


def rounded(mean: float, margin: float, signed: bool = False) -> tuple[str, str]:
    """A mean and its margin to the same decimal place: as fine as the margin warrants, in two to five digits."""
    if not (margin > 0 and 1e-4 < max(abs(mean), margin) < 1e9):
        return words.number(mean, signed), words.number(margin)
    place = math.floor(math.log10(margin))
    place -= margin < 3 * 10**place  # one digit would round a margin that starts with 1 or 2 too coarsely
    leading = math.floor(math.log10(max(abs(mean), margin)))
    decimals = max(0, 1 - leading, min(-place, 4 - leading))
    margin_text = f"{margin:,.{decimals}f}" if round(margin, decimals) else f"{margin:.1g}"
    return f"{mean:{'+' if signed else ''},.{decimals}f}".replace("-", "−"), margin_text


def error_bars(estimates: Sequence[Estimate], scale: float, index: int) -> dict[str, Any]:
    """Plotly's bars for these intervals, in the `index`th colour."""
    margins = [estimate.margin / scale for estimate in estimates]
    return {"array": margins, "thickness": 1.2, "width": 3, "color": PALETTE[index % len(PALETTE)]}


def add_points(
    plot: go.Figure, x: Sequence[float], y: Sequence[float], texts: Sequence[str], name: str, index: int, **trace: Any
) -> None:
    """A line through points, each with a text to hover over. Each `index` has its own colour and symbol."""
    marker = {"symbol": _SYMBOLS[index % len(_SYMBOLS)], "size": 7, "color": PALETTE[index % len(PALETTE)]}
    look = {
        "mode": "lines+markers",
        "marker": marker,
        "hoverinfo": "text",
        "hovertext": [wrapped(t, 60) for t in texts],
    }
    add_line(plot, x, y, name, index, showlegend=bool(name), **look | trace)


def hollow(plot: go.Figure, broken: Sequence[Sequence[bool]]) -> None:
    """Leave unfilled the points of each trace at which the constraints are broken, and say so in the legend."""
    if not any(map(any, broken)):
        return
    for trace, own in zip(plot.data, broken, strict=True):
        colour = trace.line.color
        fills = ["white" if each else colour for each in own]
        trace.marker.update(size=8, line={"color": colour, "width": 1.3}, color=fills)
    marker = {"color": "white", "size": 8, "line": {"color": GREY, "width": 1.3}}
    add_scatter(plot, x=[None], y=[None], mode="markers", marker=marker, name=BROKEN, showlegend=True)
    plot.layout.showlegend = True


def add_rule(plot: go.Figure, y: float, name: str, axis: str = "y") -> None:
    """A level line, such as the target or the `LIMIT` of the constraints, named once in the legend."""
    line = {"color": GREY, "width": 1.6 if name == LIMIT else 1, "dash": "1px,3px" if name == LIMIT else "22px,4px"}
    legend = {"name": plain(name), "showlegend": all(shape.name != plain(name) for shape in plot.layout.shapes)}
    plot.add_shape(type="line", xref="paper", x0=0, x1=1, yref=axis, y0=y, y1=y, line=line, **legend)
    plot.layout.showlegend = True
