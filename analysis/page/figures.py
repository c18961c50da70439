"""Plotly figures in the reports' style. Every function here takes plain text."""

import base64
import html
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

Spec = dict[str, Any]  # a figure as Plotly's plain data

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart. Their yellow is too pale
# for lines on white.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#6b7480"
WIDEST_LOG = 1e12  # values that range further hold a 0 with rounding error, which a logarithmic axis would dwell on
SEQUENTIAL = "Viridis"
DIVERGING = [[0, "#0072B2"], [0.5, "#f7f7f7"], [1, "#D55E00"]]
# Grey loses those colours, so each line also has a dash, and each area a pattern. Short dashes show whole in a legend.
_DASHES = (
    "solid",
    "7px,3px",
    "2px,2px",
    "8px,2px,2px,2px",
    "14px,3px",
    "4px,5px",
    "7px,2px,2px,2px,2px,2px",
    "2px,6px",
    "13px,2px,5px,2px",
    "2px,2px,2px,8px",
)
_PATTERNS = ("", "/", ".", "\\", "x", "-", "|")
_AXIS = {
    "automargin": True,
    "gridcolor": "#eceff2",
    "linecolor": "#9aa3ad",
    "showline": True,
    "ticks": "outside",
    "tickcolor": "#9aa3ad",
    "ticklen": 4,
    "zeroline": False,
    "exponentformat": "power",
    "minexponent": 5,
    "separatethousands": True,
    "title": {"standoff": 8},
}
# Stored once in a page, and applied to each of its figures.
TEMPLATE = {
    "layout": {
        "font": {"family": "Helvetica, Arial, sans-serif", "size": 12, "color": "#1d2733"},
        "colorway": PALETTE,
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "margin": {"l": 56, "r": 24, "t": 16, "b": 44},
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 1.01,
            "yanchor": "bottom",
            "traceorder": "grouped",
            "tracegroupgap": 0,
        },
        "hoverlabel": {"namelength": -1},
        "hovermode": "closest",
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}


def plain(text: object) -> str:
    """Text that Plotly shows as it is, in a label, a hover text or a hover template."""
    return html.escape(str(text), quote=False).replace("%{", "&#37;{")


def figure(x: str, y: str, **layout: Any) -> go.Figure:
    """An empty figure with these axis titles. `layout` is Plotly's, such as `yaxis_type="log"` or `height=400`."""
    axes = {
        axis: {"title": {"text": plain(text)}} | layout.get(axis, {}) for axis, text in (("xaxis", x), ("yaxis", y))
    }
    return go.Figure(layout={"template": {}} | layout | axes)


def add_scatter(plot: go.Figure, **trace: Any) -> go.Figure:
    """As `plot.add_scatter`, which checks each property twice and takes twice as long."""
    return plot.add_trace({"type": "scatter", **trace})


def redrawn(spec: Spec, points: Sequence[tuple[ArrayLike, ArrayLike]]) -> Spec:
    """A figure's `to_dict()`, with another x and y in each trace. That is many times quicker than a new figure."""

    def packed(values: ArrayLike) -> dict[str, str]:
        return {"dtype": "f8", "bdata": base64.b64encode(np.asarray(values, dtype="<f8").tobytes()).decode()}

    traces = [trace | {"x": packed(x), "y": packed(y)} for trace, (x, y) in zip(spec["data"], points, strict=True)]
    return spec | {"data": traces}


def add_line(plot: go.Figure, x: ArrayLike, y: ArrayLike, name: str, index: int = 0, **trace: Any) -> None:
    """Draw a line in the `index`th style, of a colour and a dash."""
    line = {"color": PALETTE[index % len(PALETTE)], "dash": _DASHES[index % len(_DASHES)], "width": 2}
    mode = "lines" if np.isfinite(np.asarray(y, dtype=float)).sum() > 2 else "lines+markers"
    usual = {"x": x, "y": y, "name": plain(name), "mode": mode, "legendgroup": str(index)}
    add_scatter(plot, **usual | trace | {"line": line | trace.get("line", {})})


def pattern(index: int) -> dict[str, Any]:
    """The `index`th hatching of a bar or an area."""
    return {"shape": _PATTERNS[index % len(_PATTERNS)], "fillmode": "overlay", "fgcolor": "white", "size": 6}


def add_band(plot: go.Figure, x: ArrayLike, low: ArrayLike, high: ArrayLike, index: int = 0) -> None:
    """Shade from `low` to `high` where both are known. It hides and shows with the line of the same `index`."""
    x, low, high = np.asarray(x), np.asarray(low, dtype=float), np.asarray(high, dtype=float)
    known = np.isfinite(low) & np.isfinite(high)
    add_scatter(
        plot,
        x=np.r_[x[known], x[known][::-1]],
        y=np.r_[low[known], high[known][::-1]],
        mode="lines",
        line={"width": 0},
        fill="toself",
        fillcolor=translucent(PALETTE[index % len(PALETTE)], 0.18),
        legendgroup=str(index),
        showlegend=False,
        hoverinfo="skip",
    )


def add_level(plot: go.Figure, y: float, name: str) -> None:
    """Draw a level line across the figure, such as a baseline, and name it in the legend."""
    line = {"color": GREY, "width": 1.6, "dash": "1px,3px"}
    plot.add_shape(type="line", xref="paper", x0=0, x1=1, y0=y, y1=y, line=line, name=plain(name), showlegend=True)
    plot.layout.showlegend = True


def confusion_figure(counts: ArrayLike, truths: Sequence[str], answers: Sequence[str] | None = None) -> go.Figure:
    """Counts with a row for each true label and a column for each answer, coloured by their share of the row."""
    counts, answers = np.asarray(counts), truths if answers is None else answers
    plot = figure("Predicted label", "True label", height=min(720, 240 + 28 * len(truths)))
    plot.add_heatmap(
        z=counts / np.maximum(counts.sum(axis=1, keepdims=True), 1),
        x=[plain(label) for label in answers],
        y=[plain(label) for label in truths],
        text=[[f"{cell:,.0f}" for cell in row] for row in counts],
        texttemplate="%{text}" if len(answers) <= 15 else "",
        hovertemplate="True: %{y}<br>Predicted: %{x}<br>%{text} (%{z:.1%} of the row)<extra></extra>",
        colorscale=[[0, "#f4f8fb"], [1, PALETTE[0]]],
        colorbar={"title": {"text": "Share of the row", "side": "right"}, "tickformat": ".0%", "thickness": 10},
        zmin=0,
        zmax=1,
        xgap=2,
        ygap=2,
    )
    plot.update_xaxes(type="category", showgrid=False)
    return plot.update_yaxes(type="category", showgrid=False, autorange="reversed")


def translucent(colour: str, opacity: float) -> str:
    """A colour given as #rrggbb, with this opacity."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"
