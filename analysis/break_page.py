"""A search's page: the counterexample on the timeline and the map, beside the unharmed run."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from analysis.breaks import COUNTEREXAMPLE, HARMED, UNHARMED, Break, who_is_cut_off
from analysis.network.map import add_rings, map_chart, ring
from analysis.page import Block, Chart, Code, Details, Page, Section, Table, plain, run_times, shade
from analysis.privacy import without_folders
from analysis.results import Run
from analysis.sensors.opening import contribution
from analysis.verdict_chart import verdict_chart

_MOST_METRICS = 4


def break_page(folder: Path) -> Page:
    """Raises `ResultError` if the search has not ended."""
    found = Break(folder)
    titles = {UNHARMED: "Unharmed", HARMED: "Counterexample"}
    runs = {
        title: Run.load(folder / name) for name, title in titles.items() if (folder / name / "summary.json").exists()
    }
    attack = found.stored if found.faults else found.stored.get("nearest")
    scenario = folder / COUNTEREXAMPLE
    written = [Code(without_folders(scenario.read_text("utf-8")))] if scenario.is_file() else []
    timeline = _timeline(found, runs) if runs else []
    sections = [
        Section(
            "The added faults" if found.faults else "The nearest attack", [_faults(found, attack)] if attack else []
        ),
        Section("Timeline", timeline),
        Section("Map", _maps(found, runs, attack) if attack and runs else []),
        Section("Verdicts", [_verdicts(found), *([Details(COUNTEREXAMPLE, written)] if written else [])]),
    ]
    about = next(iter(runs.values())).about if runs else {}
    opening = found.opening
    warnings = [*opening.warnings, *(warning for run in runs.values() for warning in run.about["warnings"])]
    warnings += contribution(runs["Unharmed"]).warnings if "sensors" in about and "Unharmed" in runs else []
    return Page(
        found.stored["name"],
        replace(opening, warnings=list(dict.fromkeys(warnings))),
        next(iter(timeline), None),
        about.get("description", ""),
        found.findings,
        sections,
        kind="Search for faults",
    )


def _faults(found: Break, attack: dict[str, Any]) -> Table:
    rows = [
        (struck["label"], found.span(fault), fault.get("until", found.stored["duration"]) - fault["at"])
        for fault, struck in zip(attack["faults"], attack["struck"], strict=True)
    ]
    table = pd.DataFrame(rows, columns=["Fault", "Holds", "Length (s)"])
    return Table("Faults", table, "These come on top of the scenario's own.")


def _verdicts(found: Break) -> Table:
    unharmed = found.verdicts("unharmed")
    table = pd.DataFrame({"Requirement": [verdict.requirement for verdict in unharmed]})
    for title, verdicts in (("Unharmed", unharmed), ("Counterexample", found.faults and found.verdicts("verdicts"))):
        if verdicts:
            table[title] = [f"{verdict.outcome.upper()}: {verdict.detail}" for verdict in verdicts]
    return Table("Verdicts", table)


def _timeline(found: Break, runs: dict[str, Run]) -> list[Chart]:
    """Each requirement's metric, the failed ones first, and then the errors that reports lead with."""
    verdicts = sorted(found.verdicts("verdicts" if found.faults else "unharmed"), key=lambda verdict: verdict.held)
    first, required = runs["Unharmed"], {verdict.metric for verdict in verdicts}
    others = [name for name, metric in first.metrics.items() if metric.role == "error" and name not in required]
    drawn = [verdict_chart(verdict, runs) for verdict in verdicts]
    drawn += [verdict_chart(verdicts[0], runs, name) for name in [*others[: _MOST_METRICS - 1], "network.lost"]]
    charts = [chart for chart in drawn if chart]
    if found.faults and len(runs) == 1:  # the counterexample's run came to no result, so it has no spans to shade
        for chart in charts:
            assert isinstance(chart.figure, go.Figure)
            for fault, struck in zip(found.faults, found.stored["struck"], strict=True):
                start, end = run_times(first, [fault["at"], fault.get("until", found.stored["duration"])])
                shade(chart.figure, [(struck["label"], start, end)])
    return charts


def _maps(found: Break, runs: dict[str, Run], attack: dict[str, Any]) -> list[Block]:
    """Each run's network, opening at the snapshot in which most of the faults hold."""
    duration, charts = found.stored["duration"], []
    spans = np.array([(fault["at"], fault.get("until", duration + 1)) for fault in attack["faults"]])
    for title, run in runs.items():
        chart = map_chart(run)
        assert chart.playback
        times = np.array([frame["time"] for frame in chart.playback["frames"]])[:, None]
        holding = ((spans[:, 0] <= times) & (times < spans[:, 1])).sum(axis=1)
        start = int(np.lexsort((np.abs(times[:, 0] - spans.mean()), -holding))[0])
        charts.append(replace(chart, title=title, wide=len(runs) == 1, playback={**chart.playback, "start": start}))
    _mark(charts[-1], attack)
    if apart := found.stored.get("cut_off_nodes"):
        names = run.table("nodes", "name")["name"]
        nodes = np.flatnonzero(names.isin(apart)).tolist()
        add_rings(charts[-1].figure, "Cut off by the faults", nodes, len(names), 1, named=True)
        charts[-1] = replace(charts[-1], caption=f"{who_is_cut_off(found.stored)} {charts[-1].caption}")
    return list(charts)


def _mark(chart: Chart, attack: dict[str, Any]) -> None:
    """Draw over what the faults strike, since a short one may fall between the snapshots."""
    assert chart.playback and isinstance(chart.figure, go.Figure)
    place = chart.playback["places"][chart.playback["frames"][chart.playback["start"]]["place"]]
    for number, (fault, struck) in enumerate(zip(attack["faults"], attack["struck"], strict=True)):
        marker = ring(2 + number, 22)  # the first two are for nodes that are cut off
        chart.figure.add_scatter(
            x=[place["x"][node] for node in struck["nodes"]],
            y=[place["y"][node] for node in struck["nodes"]],
            mode="lines+markers" if "between" in fault else "markers",
            line={"width": 5, "color": marker["color"]},
            marker=marker,
            name=plain(struck["label"]),
            hoverinfo="name",
        )
