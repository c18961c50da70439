"""What each sensor has learned at the end, against its data."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from analysis import words
from analysis.page import GREY, PALETTE, Block, Chart, add_scatter, confusion_figure, figure, plain, translucent
from analysis.page.figures import Spec, redrawn
from analysis.results import Run

_VIEWS = 200
_POINTS = 3000
_SPLITS = {"train": ("Training rows", GREY, "circle"), "test": ("Test rows", PALETTE[1], "diamond")}


def profile_blocks(run: Run, prefix: str) -> list[Block]:
    """Profiles for one input; predicted against true for several; a confusion matrix for labels."""
    view = _Views(run, prefix)
    fleet, rows = view.fleet, view.rows
    scored = rows[rows["split"] == "test"] if fleet["held_out"] else rows
    which = "held-out rows" if fleet["held_out"] else "own training rows, so this is fit and not held-out error"
    if fleet.get("shared"):
        which = "shared held-out rows" if fleet["held_out"] else which.replace("own", "pooled")
    if view.curves is not None:
        draw, titles = view.profile, ("Every station's profile", "One station's profile")
        opening = (
            "Each line is the function that a sensor holds at the end, and the points are a sample of its rows. Far "
            "from any row, most kernels fall back to 0, or to the mean if the target is centred."
        )
    elif fleet["classifies"]:
        draw, titles, rows = view.confusion, ("Labels at every station", "Labels at one station"), scored
        opening = f"The labels that the sensors' final models give to a sample of their {which}."
    else:
        draw, titles, rows = view.scatter, ("Predictions at every station", "Predictions at one station"), scored
        opening = f"The final models on a sample of the sensors' {which}. A perfect prediction lies on the diagonal."
    if rows.empty:
        return ["No sensor has rows to be scored on."]

    outputs = {0: ""} if fleet["classifies"] else dict(enumerate(fleet["outputs"]))
    outputs = {output: name for output, name in outputs.items() if output < _VIEWS}
    recorded = rows["node"].unique()
    shown = _spread(recorded, _VIEWS // len(outputs))
    if len(recorded) < fleet["count"]:
        opening += f" The figures cover {len(recorded):,} of the {fleet['count']:,} stations."
    if len(shown) < len(recorded):
        opening += f" The menu holds {words.count(len(shown), 'station')}."
    together = {name: draw(rows[rows["output"] == output], output, None) for output, name in outputs.items()}
    groups, draw_one = rows.groupby(["node", "output"]), draw if view.curves is None else view.own_profile
    apart = {
        view.station(node) + (f": {name}" if len(outputs) > 1 else ""): draw_one(
            groups.get_group((node, output)), output, node
        )
        for node in shown
        for output, name in outputs.items()
    }
    return [
        opening,
        Chart(titles[0], together if len(together) > 1 else together.popitem()[1], menu="Output"),
        Chart(titles[1], apart, menu="Station"),
    ]


class _Views:
    """Each way to draw some rows of one output, for one node or, given None, for all."""

    def __init__(self, run: Run, prefix: str) -> None:
        self.fleet: dict[str, Any] = run.about[prefix]
        self.rows = run.table(f"{prefix}.rows", "node", "output", "input", "target", "prediction", "split")
        self.nodes = run.table("nodes", "node", "name", "up").set_index("node")
        self.curves = None
        self._drawn: dict[tuple[object, ...], Spec] = {}  # a station's profile, by its output and splits
        if f"{prefix}.profiles" in run.tables:
            curves = run.table(f"{prefix}.profiles", "node", "output", "input", "prediction")
            self.curves = {name: column.to_numpy() for name, column in curves.items()}

    def station(self, node: int) -> str:
        return f"{self.nodes['name'][node]}{'' if self.nodes['up'][node] else ' (down at the end)'}"

    def profile(self, rows: pd.DataFrame, output: int, node: int | None) -> go.Figure:
        assert self.curves is not None
        plot = figure(self._title(self.fleet["inputs"][0]), self._title(self.fleet["outputs"][output]), height=380)
        splits = rows["split"].to_numpy()
        for split in dict.fromkeys(splits):
            self._add_points(plot, rows[splits == split], "input", "target", str(split), crowded=node is None)
        nodes, drawn = self.curves["node"], self.curves["output"] == output
        if node is not None:
            drawn &= nodes == node
        # One trace for all curves: a gap after each keeps them apart.
        gaps = np.flatnonzero(np.diff(nodes[drawn])) + 1
        x, y = (np.insert(self.curves[column][drawn], gaps, np.nan) for column in ("input", "prediction"))
        line = {"color": translucent(PALETTE[0], 0.4), "width": 1} if len(gaps) else {"color": PALETTE[0], "width": 2}
        return add_scatter(plot, x=x, y=y, mode="lines", line=line, name="Learned")

    def own_profile(self, rows: pd.DataFrame, output: int, node: int) -> Spec:
        """As `profile`. Stations differ only in their points."""
        assert self.curves is not None
        x, y, splits = (rows[column].to_numpy() for column in ("input", "target", "split"))
        if (key := (output, *dict.fromkeys(splits))) not in self._drawn:
            self._drawn[key] = self.profile(rows, output, node).to_dict()
        drawn = (self.curves["output"] == output) & (self.curves["node"] == node)
        curve = self.curves["input"][drawn], self.curves["prediction"][drawn]
        return redrawn(self._drawn[key], [*((x[splits == split], y[splits == split]) for split in key[1:]), curve])

    def scatter(self, rows: pd.DataFrame, output: int, node: int | None) -> go.Figure:
        title = self._title(self.fleet["outputs"][output])
        plot = figure(f"True {title}", f"Predicted {title}", height=380, showlegend=False)
        ends = [rows["target"].min(), rows["target"].max()]
        add_scatter(
            plot, x=ends, y=ends, mode="lines", line={"color": GREY, "width": 1, "dash": "dot"}, hoverinfo="skip"
        )
        self._add_points(plot, rows, "target", "prediction", rows["split"].iloc[0], crowded=node is None)
        return plot.update_traces(marker={"color": PALETTE[0], "symbol": "circle"})

    def confusion(self, rows: pd.DataFrame, output: int, node: int | None) -> go.Figure:
        labels = self.fleet["outputs"]
        truths, answers = rows["target"].to_numpy(int), rows["prediction"].to_numpy(int)
        present = np.arange(len(labels)) if len(labels) <= 15 else np.union1d(truths, answers)
        counts = np.zeros((len(present), len(present)), dtype=int)
        np.add.at(counts, (np.searchsorted(present, truths), np.searchsorted(present, answers)), 1)
        return confusion_figure(counts, [labels[label] for label in present])

    def _add_points(self, plot: go.Figure, rows: pd.DataFrame, x: str, y: str, split: str, crowded: bool) -> None:
        name, colour, symbol = _SPLITS[split]
        rows = rows.sample(_POINTS, random_state=0) if len(rows) > _POINTS else rows
        add_scatter(
            plot,
            x=rows[x].to_numpy(),
            y=rows[y].to_numpy(),
            name=name,
            mode="markers",
            marker={
                "color": colour,
                "symbol": symbol,
                "size": 4 if crowded else 7,
                "opacity": 0.45 if crowded else 0.8,
            },
            text=[f"<br>Station {plain(name)}" for name in self.nodes["name"][rows["node"]]] if crowded else None,
            hovertemplate="%{x:.4~g}, %{y:.4~g}" + ("%{text}" if crowded else ""),
        )

    def _title(self, column: str) -> str:
        return words.with_unit(column, self.fleet["units"].get(column, ""))


def _spread(nodes: Any, most: int) -> list[int]:
    return [int(nodes[index]) for index in np.unique(np.linspace(0, len(nodes) - 1, most).round().astype(int))]
