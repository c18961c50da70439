"""Where the energy went, each battery's charge over time, and who runs empty first."""

import numpy as np
import pandas as pd

from analysis import words
from analysis.network.findings import by_life
from analysis.page import GREY, PALETTE, Block, Chart, Table, figure, plain, run_times, time_figure
from analysis.page.figures import add_line, add_scatter, pattern, translucent
from analysis.results import Run

_USES = {
    "send_energy": "Sending",
    "receive_energy": "Receiving",
    "listen_energy": "Listening",
    "sleep_energy": "Sleeping",
    "idle_energy": "Idle",
    "sensing_energy": "Sensing",
    "computing_energy": "Computing",
}
_BARS, _NAMED_LINES, _LINES, _ROWS = 60, 3, 200, 10


def spending(run: Run) -> pd.DataFrame:
    """Joules by node, with a column for each use that cost any."""
    spent = run.table("nodes", "send_energy", "receive_energy").filter(list(_USES)).rename(columns=_USES)
    return spent.loc[:, spent.any()]


def energy_blocks(run: Run) -> list[Block]:
    """None if nothing was spent and nothing has a battery."""
    charts = [_by_node(run)] if spending(run).size else []
    return [*charts, charge_chart(run), _first_to_die(run)] if "battery.shortest_life" in run.metrics else [*charts]


def _by_node(run: Run) -> Chart:
    spent, names = spending(run), run.table("nodes", "name")["name"]
    totals, shares = spent.sum(axis=1), (spent.sum() / spent.to_numpy().sum()).sort_values(ascending=False)
    most = totals.nlargest(_BARS).index
    plot = figure("Node", "Energy (J)", barmode="stack", xaxis_type="category", showlegend=True)
    for index, use in enumerate(_USES.values()):
        if use in spent:
            plot.add_bar(
                x=[plain(name) for name in names[most]],
                y=spent[use][most].to_numpy(),
                name=use,
                marker={"color": PALETTE[index], "pattern": pattern(index)},
            )
    which = f"The {_BARS} of {len(names):,} nodes that spent most. " if len(names) > _BARS else ""
    uses = words.listed([f"{str(use).lower()} {words.share(share)}" for use, share in shares.items()], len(shares))
    return Chart(
        "Energy by node", plot, f"{which}The median node spent {words.quantity(totals.median(), 'J')}. In all: {uses}."
    )


def charge_chart(run: Run) -> Chart:
    """Each battery over time."""
    nodes = by_life(run)
    charges = run.table("node_frames", "time", "node", "charge").pivot(index="time", columns="node", values="charge")
    times, plot = run_times(run, charges.index), time_figure(run, "Charge", "share", showlegend=True)
    others = nodes.index[_NAMED_LINES:_LINES]
    if len(others):
        broken = np.vstack([charges[others].to_numpy(), np.full(len(others), np.nan)]).ravel(order="F")
        line = {"color": translucent(GREY, 0.35), "width": 1}
        x = np.tile(np.append(times, np.nan), len(others))
        add_scatter(plot, x=x, y=broken, mode="lines", line=line, name="Others", hoverinfo="skip")
    for index, (node, name) in enumerate(nodes["name"][:_NAMED_LINES].items()):
        add_line(plot, times, charges[node].to_numpy(), name, index)
    lowest = run.measured("battery.lowest_charge")
    add_line(plot, run_times(run, lowest.index), lowest.to_numpy(), "Lowest so far", len(PALETTE) - 1)
    plot.update_traces(line={"dash": "dot", "width": 1.2}, selector=-1)
    drawn = f" Only the {_LINES} with the shortest are drawn." if len(nodes) > _LINES else ""
    caption = f"Each battery at {len(charges)} moments. Those with the shortest lives are named.{drawn}"
    return Chart("Charge over time", plot, caption, shows=["battery.lowest_charge", "battery.empty"])


def _first_to_die(run: Run) -> Table:
    nodes = by_life(run).head(_ROWS)
    deaths = run.table("empty_batteries", "node")["node"].value_counts().reindex(nodes.index, fill_value=0)
    outages = run.table("node_outages", "node", "start", "end")
    down = (outages["end"] - outages["start"]).groupby(outages["node"]).sum().reindex(nodes.index, fill_value=0)
    running = run.about["duration"] - down
    table = pd.DataFrame(
        {
            "Node": nodes["name"],
            "Life": nodes["life"],
            "Times empty": deaths,
            "Charge left": nodes["charge"],
            "Draw while running (mW)": 1000 * spending(run).sum(axis=1)[nodes.index] / running,
        }
    )
    caption = "The life of a node that never ran empty is foreseen from its mean draw, with no more harvest."
    return Table(
        "Who runs empty first", table, caption, {"Life": words.time, "Charge left": words.share}, {"Life": "s"}
    )
