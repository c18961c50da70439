"""A run's page: what its parts say, then every other metric, and the settings."""

from itertools import chain

import pandas as pd

from analysis import words
from analysis.accounts import files_section
from analysis.closing import findings, run_opening
from analysis.coalition.outages import OFFLINE_SCORES
from analysis.coalition.trust import ENOUGH
from analysis.page import Block, Chart, Code, Details, Page, Section, Table, metric_chart
from analysis.page.blocks import every_block
from analysis.parts import part_modules
from analysis.privacy import without_folders
from analysis.results import Run
from analysis.verdict_chart import verdict_chart
from analysis.verdicts import verdicts_of


def run_page(run: Run) -> Page:
    """The whole report."""
    parts = part_modules(run, "report")
    sections = [section for part in parts for section in part.sections(run)]
    return Page(
        run.name,
        run_opening(run),
        main_chart(run),
        run.about.get("description", ""),
        findings(run),
        [
            Section("Requirements", _bounded(run)),
            *sections,
            _other_metrics(run, sections),
            files_section(run),
            _settings(run),
        ],
    )


def main_chart(run: Run) -> Chart | None:
    """That of a requirement that did not pass, or else of the part that leads."""
    missed = (verdict_chart(verdict, {run.name: run}) for verdict in verdicts_of(run) if not verdict.held)
    own = (part.main_chart(run) for part in part_modules(run, "report") if hasattr(part, "main_chart"))
    return next(filter(None, chain(missed, own)), None)


def _bounded(run: Run) -> list[Block]:
    charts = (verdict_chart(verdict, {run.name: run}) for verdict in verdicts_of(run))
    return [chart for chart in charts if chart]


def _other_metrics(run: Run, sections: list[Section]) -> Section:
    charts = [block for section in sections for block in every_block(section.blocks) if isinstance(block, Chart)]
    shown = {name for chart in charts for name in chart.shows}
    others = {name: run.measured(name).dropna() for name in run.metrics if name not in shown}
    varying = [name for name, line in others.items() if line.diff().any()]
    blocks: list[Block] = [chart for name in varying if (chart := metric_chart(run, [name]))]
    steady = [
        f"{run.metrics[name].label}: {words.quantity(line.iloc[0], run.metrics[name].unit)}"
        for name, line in others.items()
        if name not in varying and line.any()
    ]
    if steady:
        blocks.append(f"These were the same at every measurement. {'. '.join(steady)}.")
    rows = [
        (metric.label, run.values[name], metric.unit, name, metric.meaning + _too_few(run, name))
        for name, metric in run.metrics.items()
        if name in run.values
    ]
    table = pd.DataFrame(rows, columns=["Metric", "Value", "Unit", "Key", "Meaning"], dtype=object)
    caption = "At the end of the run, as in summary.json. A dash stands for a value that is not known."
    return Section(
        "Other metrics", [*blocks, Details("Every final value", [Table("Summary", table, caption)])], late=True
    )


def _too_few(run: Run, name: str) -> str:
    part, _, own = name.rpartition(".")
    count = run.values.get(f"{part}.offline_requests", 0) if own in OFFLINE_SCORES else 0
    return f" It rests on {words.count(count, 'request')}, too few to judge by." if 0 < count < ENOUGH else ""


def _settings(run: Run) -> Section:
    made = run.provenance
    versions = ", ".join(f"{name} {version}" for name, version in made["versions"].items())
    return Section(
        "Settings",
        [
            f"The run started at {made['started']} and took {words.number(made['cpu_seconds'])} s of processor time. "
            f"Versions: {versions}. The fingerprint of its settings, data and code is {made['fingerprint'][:16]}.",
            "This is the scenario with the values that Shoal chose, in seconds, metres and bits a second.",
            Code(without_folders(run.text("scenario.yaml"))),
        ],
        late=True,
    )
