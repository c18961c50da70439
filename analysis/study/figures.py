"""Final values across the grid: against a varied key, as heat maps of two, and against their cost in bytes."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import plotly.graph_objects as go

from analysis import words
from analysis.page import DIVERGING, SEQUENTIAL, Chart, add_line, figure, plain
from analysis.statistics import Estimate
from analysis.study import drawing
from analysis.study.design import Point
from analysis.study.drawing import MOST_LINES, MOST_VIEWS
from analysis.study.outline import Outline, lowered, spread

_BARS = "Bars are 95% confidence intervals."
_MOST_METRICS = 40
_MOST_WRITTEN_CELLS = 64


@dataclass(frozen=True)
class _Quantity:
    """What a vertical axis shows. Its estimates, in `base_unit`, are divided by `scale` to be in `unit`."""

    label: str
    of: Callable[[Point], Estimate]
    base_unit: str
    scale: float
    unit: str
    rule: tuple[float, str] | None = None
    may_be_log: bool = True
    broken: Callable[[Point], bool] = lambda point: False  # whether to mark that the constraints are

    def hover(self, point: Point) -> str:
        estimate, broken = self.of(point), ", constraints broken" * self.broken(point)
        return f"{drawing.with_interval(estimate, self.base_unit)} ({words.count(estimate.count, 'run')}{broken})"


def against(outline: Outline, axis: int) -> list[Chart]:
    """Each leading metric against one axis, and a chart with a menu of all the others."""
    charts = [
        _chart(outline, axis, _final(outline, name), f"{outline.metrics[name].meaning} {_BARS}".strip())
        for name in outline.leads
    ]
    lines = _line_axis(outline, axis)
    name, start = next(iter(outline.slices([axis, *lines], 1).items()))
    figures = {
        outline.label(m): _against(outline, axis, start, _final(outline, m)) for m in outline.others[:_MOST_METRICS]
    }
    caption = f"For {name}. {_BARS}" if name else _BARS
    charts.append(_menu(_title("Other metrics", outline, axis), figures, caption, "Metric", wide=len(charts) % 2 == 0))
    return [chart for chart in charts if chart]


def main_chart(outline: Outline) -> Chart | None:
    """The headline at the end, against the first key or the variants. A requirement's metric leads if it is missed."""
    every = (verdict for verdicts in outline.measures.verdicts.values() for verdict in verdicts)
    missed = next((each for each in every if not each.held and each.metric in outline.metrics), None)
    metric = missed.metric if missed else outline.headline
    quantity, rules = _final(outline, metric), list[tuple[float | None, str]]()
    if missed:
        quantity, rules = replace(quantity, rule=None), [(missed.at_least, "required"), (missed.at_most, "required")]
    elif outline.measures.design.target is not None:
        rules = [(outline.target, "target")]
    levels = [(level / quantity.scale, name) for level, name in rules if level is not None]
    axis = (outline.keys or [0])[0]
    slices = outline.slices([axis, *_line_axis(outline, axis)], MOST_VIEWS)
    figures = {name: _against(outline, axis, start, quantity, levels) for name, start in slices.items()}
    return _menu(f"{quantity.label} at the end", figures, _BARS)


def heat_maps(outline: Outline) -> list[Chart]:
    """Each leading metric over the first two varied keys."""
    if len(outline.keys) < 2:
        return []
    slices = outline.slices(outline.keys[:2], MOST_VIEWS)
    charts = [
        _menu(
            f"{outline.label(metric)}: heat map",
            {name: _heat_map(outline, metric, start) for name, start in slices.items()},
            "Means over replications. "
            + "Constraints hold in blue cells. " * (metric in outline.violations)
            + "Cells in which the constraints are broken are left out. " * outline.needs_constraints(metric),
        )
        for metric in outline.leads
    ]
    return [chart for chart in charts if chart]


def costs(outline: Outline) -> list[Chart]:
    """The headline against traffic, and the time and the traffic that reaching the target takes."""
    axis, charts = (outline.keys or [0])[0], []
    if outline.cost and outline.cost != outline.headline:
        traffic = _final(outline, outline.cost)
        # A line runs along the key that moves the traffic most.
        key = max(outline.keys, key=lambda key: _range(traffic, outline.along(key, outline.origin)), default=0)
        slices = outline.slices([key, *_line_axis(outline, key)], MOST_VIEWS)
        figures = {name: _trade_off(outline, key, start, outline.cost) for name, start in slices.items()}
        joined = f"A line joins the values of {lowered(outline.axes[key].label)}. " if key else ""
        title = f"{outline.label(outline.headline)} against {lowered(outline.label(outline.cost))}"
        charts.append(_menu(title, figures, f"{joined}{_BARS}", wide=True))
    if outline.reach:
        caption = f"Over the runs that reach the target. A setting where none does has no point. {_BARS}"
        times, sent = zip(*((r.time.mean, r.cost.mean) for r in outline.reach.values()), strict=True)
        time_unit, byte_unit = words.time_unit(np.nanmax([0, *times])), words.byte_unit(np.nanmax([0, *sent]))
        for quantity in (
            _Quantity("Time to target", lambda point: outline.reach[point].time, "s", *time_unit),
            _Quantity("Traffic to target", lambda point: outline.reach[point].cost, "bytes", *byte_unit),
        ):
            charts.append(_chart(outline, axis, quantity, caption))
    return [chart for chart in charts if chart]


def _final(outline: Outline, metric: str) -> _Quantity:
    scale, unit = outline.scale(metric)
    violation, scored = (outline.metrics[metric].role == role for role in ("violation", "error"))
    return _Quantity(
        outline.label(metric),
        lambda point: outline.measures.mean(point, metric),
        outline.metrics[metric].unit,
        scale,
        unit,
        (0, drawing.LIMIT) if violation else None,
        may_be_log=not violation and unit != "%",
        broken=lambda point: outline.misleads(point, metric) or (scored and outline.holds(point) is False),
    )


def _title(label: str, outline: Outline, axis: int) -> str:
    return f"{label} by {lowered(outline.axes[axis].label)}" if len(outline.keys) > 1 else label


def _menu(
    title: str, figures: Mapping[str, go.Figure | None], caption: str, menu: str = "For", wide: bool = False
) -> Chart | None:
    """A chart of those figures that have something to show."""
    drawn = {name: plot for name, plot in figures.items() if plot is not None}
    alone = f"For {next(iter(drawn))}. " if len(drawn) == 1 and next(iter(drawn)) else ""
    return Chart(title, drawing.views(drawn), alone + caption.strip(), wide, menu) if drawn else None


def _chart(outline: Outline, axis: int, quantity: _Quantity, caption: str) -> Chart | None:
    slices = outline.slices([axis, *_line_axis(outline, axis)], MOST_VIEWS)
    figures = {name: _against(outline, axis, start, quantity) for name, start in slices.items()}
    return _menu(_title(quantity.label, outline, axis), figures, caption)


def _line_axis(outline: Outline, axis: int) -> list[int]:
    """The axis whose values are a figure's lines, if another varies."""
    return [other for other in outline.varied if other != axis][:1]


def _lines(outline: Outline, axis: int, start: Point) -> tuple[dict[str, list[Point]], dict[str, Any]]:
    """A figure's lines by name, each with its settings along `axis`; and the layout of its legend."""
    for other in _line_axis(outline, axis):
        starts = spread(outline.along(other, start), MOST_LINES)
        lines = {outline.axes[other].text(point[other]): outline.along(axis, point) for point in starts}
        title = plain(outline.axes[other].label) if other else None
        return lines, {"showlegend": True, "legend_title_text": title, "height": 370}
    return {"": outline.along(axis, start)}, {}


def _against(
    outline: Outline, axis: int, start: Point, quantity: _Quantity, levels: Sequence[tuple[float, str]] = ()
) -> go.Figure | None:
    (lines, legend), (positions, x_layout) = _lines(outline, axis, start), drawing.key_axis(outline.axes[axis])
    plot = figure("", words.with_unit(quantity.label, quantity.unit), **legend).update_xaxes(x_layout)
    numeric, every, marks = outline.axes[axis].positions is not None, [], []
    for index, (name, points) in enumerate(lines.items()):
        estimates = [quantity.of(point) for point in points]
        every += (y := [estimate.mean / quantity.scale for estimate in estimates])
        # Nothing lies between named values, so their points stand side by side, unjoined.
        shift = 0 if numeric else 0.6 * ((index + 0.5) / len(lines) - 0.5)
        x = [positions[point[axis]] + shift for point in points]
        texts = [f"{outline.name(point)}: {quantity.hover(point)}" for point in points]
        bars = drawing.error_bars(estimates, quantity.scale, index)
        drawing.add_points(plot, x, y, texts, name, index, error_y=bars, mode="lines+markers" if numeric else "markers")
        marks.append([quantity.broken(point) for point in points])
    drawing.hollow(plot, marks)
    return _finished(plot, quantity, every, levels)


def _trade_off(outline: Outline, axis: int, start: Point, cost: str) -> go.Figure | None:
    score, traffic = _final(outline, outline.headline), _final(outline, cost)
    lines, legend = _lines(outline, axis, start)
    if not axis:
        lines, legend = (
            {outline.name(point): [point] for point in lines[""]},
            {"showlegend": len(lines[""]) <= 2 * MOST_LINES},
        )
    x_title, y_title = (words.with_unit(quantity.label, quantity.unit) for quantity in (traffic, score))
    plot, every_y, marks = figure(x_title, y_title, **legend | {"height": 420}), [], list[list[bool]]()
    sent = {name: [traffic.of(point) for point in points] for name, points in lines.items()}
    spent = [estimate.mean / traffic.scale for line in sent.values() for estimate in line if estimate.mean > 0]
    # A logarithmic axis has no place for no traffic, but a line that never sends can lie level across it.
    silent = {name for name, line in sent.items() if {e.mean for e in line} == {0} and not _range(score, lines[name])}
    log = drawing.wants_log(spent) and not any(e.mean == 0 for name in sent.keys() - silent for e in sent[name])
    for index, (name, points) in enumerate(lines.items()):
        scores = [score.of(point) for point in points]
        every_y += (y := [estimate.mean / score.scale for estimate in scores])
        if log and name in silent:
            add_line(plot, [min(spent), max(spent)], y[:1] * 2, f"{name} (no traffic)", index, mode="lines")
            marks.append([])
            continue
        x = [estimate.mean / traffic.scale for estimate in sent[name]]
        texts = [f"{outline.name(point)}: {score.hover(point)} for {traffic.hover(point)}" for point in points]
        bars = {
            "error_x": drawing.error_bars(sent[name], traffic.scale, index),
            "error_y": drawing.error_bars(scores, score.scale, index),
        }
        drawing.add_points(plot, x, y, texts, name, index, **bars)
        trace = plot.data[-1]
        if axis and not index:
            ends = [plain(outline.axes[axis].text(p[axis])) if p in (points[0], points[-1]) else "" for p in points]
            trace.update(mode="lines+markers+text", text=ends, textposition="top right", cliponaxis=False)
        marks.append([outline.holds(point) is False for point in points])
    drawing.hollow(plot, marks)
    if log:
        plot.update_xaxes(drawing.log_axis(spent))
    return _finished(plot, score, every_y)


def _range(quantity: _Quantity, points: Sequence[Point]) -> float:
    means = [estimate.mean for estimate in map(quantity.of, points) if estimate.count]
    return max(means, default=0) - min(means, default=0)


def _finished(
    plot: go.Figure, quantity: _Quantity, values: Sequence[float], levels: Sequence[tuple[float, str]] = ()
) -> go.Figure | None:
    if all(map(math.isnan, values)):
        return None
    for rule in filter(None, [quantity.rule, *levels]):
        drawing.add_rule(plot, *rule)
    values = [*values, *(level for level, _ in levels)]
    if quantity.unit == "%" and 0 <= np.nanmin(values) <= np.nanmax(values) <= 100:  # an interval knows no such bounds
        plot.update_yaxes(autorangeoptions={"clipmin": -2, "clipmax": 102})
    if quantity.may_be_log and drawing.wants_log(values):
        plot.update_yaxes(drawing.log_axis(values))
    return plot


def _heat_map(outline: Outline, metric: str, start: Point) -> go.Figure | None:
    (across, up), quantity = outline.keys[:2], _final(outline, metric)
    grid = [outline.along(across, row) for row in outline.along(up, start)]
    means = np.array([[quantity.of(point).mean for point in row] for row in grid]) / quantity.scale
    means[np.array([[outline.misleads(point, metric) for point in row] for row in grid])] = np.nan
    if np.isnan(means).all():
        return None
    # Every view has the same colours, so that they can be compared.
    every = np.array([quantity.of(point).mean for point in outline.measures.members]) / quantity.scale
    colours: dict[str, Any] = {"colorscale": SEQUENTIAL, "z": means, "zmin": np.nanmin(every), "zmax": np.nanmax(every)}
    bar: dict[str, Any] = {"title": {"text": plain(words.with_unit(quantity.label, quantity.unit)), "side": "right"}}
    if quantity.rule:
        # Each side of zero has its own scale, so that a small slack is as plain to see as a large violation.
        low, high = min(np.nanmin(every), 0), max(np.nanmax(every), 0)
        shades = np.where(means > 0, means / (high or 1), -means / (low or 1))
        sides = [colour for (_, colour), used in zip(DIVERGING, (low or not high, True, high), strict=True) if used]
        colours = {"colorscale": sides, "z": shades, "zmin": -1 if low or not high else 0, "zmax": 1 if high else 0}
        bar |= {"tickvals": [-1, 0, 1], "ticktext": [words.number(value, signed=True) for value in (low, 0, high)]}
    elif quantity.may_be_log and drawing.wants_log(every):
        ticks = drawing.log_axis(every)
        colours |= {key: np.log10(colours[key]) for key in ("z", "zmin", "zmax")}
        bar |= {"tickvals": np.log10(ticks["tickvals"]).tolist(), "ticktext": ticks["ticktext"]}
    plot = figure(outline.axes[across].label, outline.axes[up].label, height=340)
    plot.add_heatmap(
        text=[[words.number(mean) for mean in row] for row in means],
        texttemplate="%{text}" if means.size <= _MOST_WRITTEN_CELLS else "",
        hovertext=[[plain(f"{outline.name(point)}: {quantity.hover(point)}") for point in row] for row in grid],
        hoverinfo="text",
        colorbar=bar | {"thickness": 10},
        xgap=2 * (means.size <= _MOST_WRITTEN_CELLS),
        ygap=2 * (means.size <= _MOST_WRITTEN_CELLS),
        **colours,
    )
    for update, axis in ((plot.update_xaxes, outline.axes[across]), (plot.update_yaxes, outline.axes[up])):
        marked = dict(spread(list(enumerate(axis.order())), 10))
        texts = [drawing.wrapped(axis.text(index), 18) for index in marked.values()]
        update(tickvals=list(marked), ticktext=texts, showgrid=False, showline=False)
    return plot
