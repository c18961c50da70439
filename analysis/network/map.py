"""The network on plain axes, with the frames by which the page plays it over time."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import NDArray

from analysis import words
from analysis.faults import fault_spans
from analysis.network.cuts import cut_off
from analysis.network.placement import beside, laid_out
from analysis.page import GREY, PALETTE, SEQUENTIAL, Chart, figure, plain, translucent
from analysis.results import Metric, Run

# What one page can hold and still play: links drawn, and nodes or links times frames.
_LINKS = 30_000
_NODE_FRAMES = 120_000
_LINK_FRAMES = 600_000
_STILL_LINKS = 3000
_DOTTED_LINKS = 3000  # dots are slow to draw
_LEAST_FRAMES = 5
_LABELLED_NODES = 20
_NAMED_RINGS = 100
_RINGS = ("circle", "diamond", "square", "triangle-up", "hexagon", "star")
_NAMED = 30


def node_columns(run: Run) -> dict[str, Metric]:
    """The figures that were ever known for single nodes, by column of `node_frames`, errors first."""
    frames = run.table("node_frames").drop(columns=["time", "node", "up", "lat", "lon", "x", "y"], errors="ignore")
    # A column holds the nodes of every fleet, so it must not take the name of one.
    by_leaf = {
        name.rpartition(".")[2].removesuffix("_mean"): replace(metric, label=_own_label(metric.label))
        for name, metric in run.metrics.items()
        if name.startswith(("sensors.", "fleets."))
    }
    by_leaf["charge"] = Metric("Charge", "share")
    known = {name: by_leaf.get(name, Metric(name.replace("_", " "))) for name in frames.columns[frames.notna().any()]}
    return dict(sorted(known.items(), key=lambda item: not item[0].startswith("test_")))


def _own_label(label: str) -> str:
    label = label.partition(": ")[0].removeprefix("Running sensors' ")
    return label[0].upper() + label[1:]


def map_chart(run: Run) -> Chart:
    """Links, live nodes and each node's error, at the recorded frames."""
    names, links = run.table("nodes", "name")["name"], run.table("links", "link", "source", "target")
    pairs, pair_of_link = np.unique(np.sort(links[["source", "target"]].to_numpy(int)), axis=0, return_inverse=True)
    drawn = _evenly(len(pairs), _LINKS)
    frames = run.table("node_frames", "time", "node", "up").sort_values(["time", "node"])
    most = max(_LEAST_FRAMES, min(_NODE_FRAMES // len(names), _LINK_FRAMES // max(1, len(drawn))))
    times = frames["time"].unique()
    times = times[_evenly(len(times), most)]
    frames = frames[frames["time"].isin(times)]

    column, metric = next(iter(node_columns(run).items()), ("", None))
    values = frames[column].to_numpy(float) if metric else np.full(len(frames), np.nan)
    plot, places, how = _axes(frames, len(names), pairs)
    _add_traces(plot, names, len(drawn), metric, values[np.isfinite(values)])
    moving = bool((places != places[0]).any())
    cuts = run.table("links_down", "time", "link").groupby("time")["link"].agg(list)
    played: list[dict[str, Any]] = []
    ups = frames["up"].to_numpy(bool).reshape(len(times), -1)
    for index, (time, up, own) in enumerate(zip(times, ups, values.reshape(len(times), -1), strict=True)):
        cut = np.unique(pair_of_link[cuts.get(time, [])])
        status = (
            f"{words.time(time, run.about['duration'])}: {up.sum():,} of {words.count(len(up), 'node')} running, "
            f"{len(pairs) - len(cut):,} of {words.count(len(pairs), 'link')} working"
        )
        apart = cut_off(pairs, cut, up)
        if len(apart):
            status += f". Cut off: {'all' if len(apart) == up.sum() else words.listed(list(names[apart]), _NAMED)}"
        down = {"down": np.flatnonzero(~up).tolist(), "cut": np.flatnonzero(np.isin(drawn, cut)).tolist()}
        down["apart"] = apart.tolist() if len(apart) < up.sum() else []
        shown = {"time": float(time), "place": index if moving else 0, "values": _rounded(own, 3), "status": status}
        played.append(down | shown)
    playback: dict[str, Any] = {
        "names": [plain(name) for name in names],
        "label": plain(words.with_unit(metric.label, metric.unit)) if metric else "",
        "source": pairs[drawn, 0].tolist(),
        "target": pairs[drawn, 1].tolist(),
        "places": [
            {"x": _rounded(at[:, 0], 8), "y": _rounded(at[:, 1], 8)} for at in (places if moving else places[:1])
        ],
        "frames": played,
    }
    number_of = {name: node for node, name in enumerate(names)}
    for index, (role, own) in enumerate(run.about.get("sensors", {}).get("roles", {}).items()):
        label = role if own["honest"] else f"{role} (not honest)"
        add_rings(plot, label, [number_of[name] for name in own["sensors"]], len(names), index + 1)
    # It opens at the fault that cuts off most, since that is what a reader looks for.
    faults = fault_spans(run)
    counts = [len(f["apart"]) * ((faults["start"] <= f["time"]) & (f["time"] <= faults["end"])).any() for f in played]
    playback["start"] = int(np.argmax(counts)) if any(counts) else len(played) - 1
    if most := max(len(frame["apart"]) for frame in played):
        add_rings(plot, "Cut off", "cut off", len(names), named=most <= _NAMED_RINGS)
    caption = (
        f"{words.count(len(times), 'snapshot')} of the run. {how}A link is down when a fault, a burst, the range or a "
        "stopped node blocks either of its directions; chance loss does not count. A running node is cut off if it "
        "cannot reach the largest group that is left."
    )
    if len(drawn) < len(pairs):
        caption += f" Only {len(drawn):,} of the {len(pairs):,} links are drawn."
    return Chart("The network over time", plot, caption, wide=True, playback=playback)


def add_rings(
    plot: go.Figure, name: str, nodes: Sequence[int] | str, count: int, index: int = 0, named: bool = False
) -> None:
    """Have playback.js ring these of `count` nodes wherever they are; or, given `cut off`, each frame's."""
    plot.add_scatter(
        meta={"rings": nodes},
        name=plain(name),
        mode="markers+text" if named else "markers",
        textposition="top center",
        marker=ring(index, 1.5 * _marker_size(count)),
        hoverinfo="skip",
    )


def ring(index: int, size: float) -> dict[str, Any]:
    """The `index`th open marker. Each has a shape of its own, for print in grey."""
    colour, symbol = PALETTE[(index + 1) % len(PALETTE)], f"{_RINGS[index % len(_RINGS)]}-open"
    return {"symbol": symbol, "size": size, "color": colour, "line": {"width": 2}}


def still_map(run: Run, metric: Metric, values: NDArray[np.float64]) -> go.Figure:
    """The nodes where they start, coloured by a figure of the whole run."""
    nodes, links = run.table("nodes", "name"), run.table("links", "source", "target")
    pairs = links.loc[links["source"] < links["target"], ["source", "target"]].to_numpy(np.int64)
    plot, [places], _ = _axes(nodes, len(nodes), pairs)
    if len(pairs) <= _STILL_LINKS:
        ends = np.concatenate([places[pairs], np.full((len(pairs), 1, 2), np.nan)], axis=1).reshape(-1, 2)
        line = {"color": translucent(GREY, 0.3), "width": 1}
        plot.add_scatter(x=ends[:, 0], y=ends[:, 1], mode="lines", line=line, hoverinfo="skip")
    colours = _colours(metric, values, False) | {"cmin": 0, "cmax": values.max() or 1, "color": values}
    texts = [
        plain(f"{name}: {words.quantity(value, metric.unit)}")
        for name, value in zip(nodes["name"], values, strict=True)
    ]
    marker = colours | {"size": _marker_size(len(nodes))}
    plot.add_scatter(x=places[:, 0], y=places[:, 1], mode="markers", marker=marker, hovertext=texts, hoverinfo="text")
    return plot.update_layout(height=400, showlegend=False)


def _marker_size(count: int) -> float:
    return float(np.clip(170 / np.sqrt(count), 3.5, 15))


def _axes(frames: pd.DataFrame, count: int, pairs: NDArray[np.int64]) -> tuple[go.Figure, NDArray[np.float64], str]:
    """An empty figure, (x, y) by frame and node, and a sentence on any node that has no position."""
    degrees, how, stretch = "lat" in frames, "", 1.0
    places = frames[["lon", "lat"] if degrees else ["x", "y"]].to_numpy(float, copy=True).reshape(-1, count, 2)
    placed = np.isfinite(places).all(axis=(0, 2))
    if not placed.any():
        places[:] = laid_out(count, pairs)
        plot = figure("", "").update_xaxes(visible=False).update_yaxes(visible=False)
        how = "The nodes have no positions, so they are laid out by their links. "
    elif degrees:
        longitudes = places[:, placed, 0]
        if np.ptp(longitudes % 360) < np.ptp(longitudes) - 1:  # They lie astride the 180th meridian.
            places[:, :, 0] %= 360
        plot = figure("Longitude (°E)", "Latitude (°N)")
        stretch = 1 / max(0.1, np.cos(np.radians(places[:, placed, 1].mean())))
    else:
        in_km = np.abs(places[:, placed]).max() >= 5000
        places /= 1000 if in_km else 1
        plot = figure(*(f"{axis} ({'km' if in_km else 'm'})" for axis in "xy"))
    if placed.any() and not placed.all():
        places[:, ~placed] = beside(places[:, placed].reshape(-1, 2), int((~placed).sum()))
        how = "Nodes with no position stand on an arc above the others. "
    low, high = places.min(axis=(0, 1)), places.max(axis=(0, 1))
    margin = 0.07 * ((high - low).max() or 1.0)
    plot.update_xaxes(range=[low[0] - margin, high[0] + margin])
    plot.update_yaxes(range=[low[1] - margin, high[1] + margin], scaleanchor="x", scaleratio=stretch)
    return plot.update_layout(height=560, showlegend=True), places, how


def _add_traces(
    plot: go.Figure, names: "pd.Series[str]", links: int, metric: Metric | None, values: NDArray[np.float64]
) -> None:
    """The empty shapes and traces that playback.js fills."""
    opacity = 0.8 if links < 200 else 0.45 if links < 800 else 0.28
    keys = []
    down = "dot" if links <= _DOTTED_LINKS else "solid"
    for name, colour, dash in (("Link", GREY, "solid"), ("Link down", PALETTE[1], down)):
        line = {"color": translucent(colour, opacity), "width": 1, "dash": dash}
        plot.add_shape(type="path", path="M0,0", line=line, layer="between", legendgroup=name)
        keys.append(
            go.Scatter(x=[None], y=[None], mode="lines", line=line | {"color": colour}, name=name, legendgroup=name)
        )
    size = _marker_size(len(names))
    marker = {"size": size, "line": {"color": "white", "width": 1 if size > 6 else 0}}
    labelled = len(names) <= _LABELLED_NODES
    common = {"mode": "markers+text" if labelled else "markers", "textposition": "top center", "hoverinfo": "text"}
    logarithmic = bool(metric and metric.unit != "share" and len(values) and 0 < 20 * values.min() < values.max())
    colours = _colours(metric, values, logarithmic) if metric and len(values) else {}
    plot.add_scatter(marker=marker | colours, showlegend=False, meta="log" if logarithmic else "linear", **common)
    plot.add_scatter(marker=marker | {"color": PALETTE[0], "symbol": "square"}, name="Node, not scored", **common)
    plot.add_scatter(marker=marker | {"color": PALETTE[1], "symbol": "x"}, name="Node down", **common)
    plot.add_traces(keys)


def _colours(metric: Metric, values: NDArray[np.float64], logarithmic: bool) -> dict[str, Any]:
    """One scale for all frames, so that they can be compared."""
    title = words.with_unit(metric.label, "%" if metric.unit == "share" else metric.unit)
    bar: dict[str, Any] = {"title": {"text": plain(title), "side": "right"}, "thickness": 10, "outlinewidth": 0}
    low, high = values.min(), values.max()
    if logarithmic:
        low, high = np.log10(low), np.log10(high)
        powers = np.arange(np.floor(low), high + 1, max(1, (high - low) // 6))
        ticks = np.sort(np.r_[powers, powers + np.log10(3)]) if high - low < 3 else powers
        bar |= {"tickvals": ticks.tolist(), "ticktext": [words.number(10**tick) for tick in ticks]}
    elif metric.unit == "share":
        bar["tickformat"] = ".0%" if high >= 0.1 else ".2~%"
    return {"colorscale": SEQUENTIAL, "cmin": low, "cmax": high, "colorbar": bar, "showscale": True}


def _evenly(count: int, most: int) -> NDArray[np.int64]:
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def _rounded(values: NDArray[np.float64], digits: int) -> list[float | None]:
    return [float(f"{value:.{digits}g}") if np.isfinite(value) else None for value in values]
