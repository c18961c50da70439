"""The network's sections: recovery, traffic, losses, the radio, energy and the map."""

import numpy as np
import pandas as pd

from analysis import words
from analysis.network.energy import charge_chart, energy_blocks, spending
from analysis.network.findings import loss_causes
from analysis.network.map import map_chart, node_columns
from analysis.network.radio import radio_blocks
from analysis.network.recovery import recovery_blocks
from analysis.page import (
    GREY,
    PALETTE,
    Block,
    Chart,
    Details,
    Section,
    Table,
    metric_chart,
    plain,
    run_times,
    time_figure,
)
from analysis.page.figures import pattern
from analysis.results import Run

_STEPS = 400
_ROWS = 1000
_PLAIN_TRAFFIC = ("traffic.served", "traffic.delay_mean")


def main_chart(run: Run) -> Chart | None:
    """The charge of the batteries if any ran out, and otherwise what became of the packets."""
    if run.values.get("battery.first_death", np.nan) >= 0:
        return charge_chart(run)
    return _fates(run) if run.values["network.sent"] else None


def sections(run: Run) -> list[Section]:
    """Recovery from faults, traffic, and the network itself."""
    changed = run.measured("network.nodes_up").diff().any()
    running = metric_chart(run, ["network.nodes_up"], yaxis_rangemode="tozero") if changed else None
    nodes = [block for block in (map_chart(run), running) if block]
    return [
        Section("Recovery from faults", recovery_blocks(run)),
        Section("Traffic", _traffic(run)),
        Section("Radio", radio_blocks(run)),
        Section("Energy", energy_blocks(run)),
        Section("Network", [*nodes, _node_table(run)]),
    ]


def _traffic(run: Run) -> list[Block]:
    sent, causes = run.values["network.sent"], loss_causes(run)
    if not sent:
        return ["No packet was sent."]
    charts = [
        metric_chart(run, ["network.bytes"], caption="All transmitted so far, with headers and retries."),
        _fates(run),
        *(metric_chart(run, [name]) for name in _PLAIN_TRAFFIC),
    ]
    fates = ["network.delivered", *causes, *(["network.in_flight"] if run.values["network.in_flight"] else [])]
    rows = [
        (run.metrics[name].label, run.values[name], run.values[name] / sent, run.metrics[name].meaning)
        for name in fates
    ]
    table = pd.DataFrame(rows, columns=["Fate", "Packets", "Share of sent", "Meaning"])
    caption = (
        f"Each of the {words.count(sent, 'packet')} sent is counted once: delivered, lost by one cause, or in flight."
    )
    tables = [Table("Packets by fate", table, caption, {"Share of sent": words.share})] if causes else []
    return [*(chart for chart in charts if chart), *tables]


def _fates(run: Run) -> Chart:
    """Packets a second, stacked by fate. Losses lie on the axis, where they are easiest to compare."""
    causes = loss_causes(run)
    totals = run.series[["network.delivered", *causes]].dropna()
    totals = totals.iloc[np.unique(np.linspace(0, len(totals) - 1, _STEPS).round().astype(int))]
    rates = totals.diff().div(totals.index.diff(), axis=0).bfill()
    layers = [
        (run.metrics[name].label, rates[name], colour) for name, colour in zip(causes, PALETTE[1:6], strict=False)
    ]
    if rest := causes[len(layers) :]:
        layers.append(("Other causes", rates[rest].sum(axis=1), GREY))
    plot = time_figure(run, "Packets a second", showlegend=True)
    layers.append(("Delivered", rates["network.delivered"], "#c7e0ee"))
    for index, (name, rate, colour) in enumerate(layers, 1):
        plot.add_scatter(
            x=run_times(run, rates.index),
            y=rate.to_numpy(),
            name=plain(name),
            mode="lines",
            stackgroup="fates",
            fillcolor=colour,
            fillpattern=pattern(index % len(layers)) | {"bgcolor": colour},
            line={"width": 0, "shape": "vh", "color": colour},
        )
    caption = "Stacked, with each cause of loss in its own colour. Each step is the mean between two measurements."
    shows = ["network.sent", "network.delivered", "network.lost", "network.in_flight", *causes]
    return Chart("Packets delivered and lost", plot, caption, shows=shows)


def _node_table(run: Run) -> Details:
    nodes, links = run.table("nodes", "name", "role", "up"), run.table("links", "source", "sent", "delivered")
    table = pd.DataFrame({"Node": nodes["name"], "Role": nodes["role"], "Running": nodes["up"]})
    for column, metric in node_columns(run).items():
        table[words.with_unit(metric.label, metric.unit)] = nodes[column]
    for title, column in (("Packets sent", "sent"), ("Of those, delivered", "delivered")):
        table[title] = links.groupby("source")[column].sum().reindex(nodes["node"], fill_value=0).to_numpy()
    if spending(run).size:
        table["Energy (J)"] = spending(run).sum(axis=1)
    which = f" These are the first {_ROWS:,} of {len(table):,}; nodes.parquet has all." if len(table) > _ROWS else ""
    return Details("Each node's figures", [Table("Nodes", table.head(_ROWS), f"At the end of the run.{which}")])
