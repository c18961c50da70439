"""The page of a study, or of a comparison of result folders."""

from collections import Counter
from collections.abc import Sequence
from os import PathLike

import plotly.graph_objects as go

from analysis import words
from analysis.inline import first_figure, show
from analysis.page import Block, Code, Details, Page, Section
from analysis.results import Run
from analysis.study import figures, tables
from analysis.study.curves import convergence
from analysis.study.design import Design, design_of
from analysis.study.findings import findings
from analysis.study.margins import answers, verdicts_table
from analysis.study.measures import Measures
from analysis.study.outline import Outline, lowered

_MOST_KEYS = 3
_MOST_WARNINGS = 3


def study_page(folders: Sequence[str | PathLike[str]]) -> Page:
    """The report of a study's folder, or of several result folders. Raises `ResultError` if one cannot be read."""
    design = design_of(folders)
    measures, failures = Measures(design), tables.failures_table(design)
    kind, warnings = "Comparison" if folders[1:] else "Study report", _warnings(measures)
    if not measures.metrics:
        sections = [Section("Runs", [failures] if failures else [])]
        return Page(design.name, design.description, ["No run has a result."], warnings, sections=sections, kind=kind)

    outline = Outline(measures)
    sections = [
        Section("Requirements", _present(verdicts_table(outline))),
        Section("Convergence", convergence(outline)),
        Section("Final values", [*_finals(outline), *figures.heat_maps(outline), tables.means_table(outline)]),
        Section("Variants compared", _present(tables.differences_table(outline), tables.variants_table(outline))),
        Section("Cost", _present(_target(outline), *figures.costs(outline), tables.target_table(outline))),
        Section("Runs", _present(failures, tables.runs_table(outline), *_appendix(measures))),
    ]
    found = [*answers(outline), *findings(outline)]
    return Page(design.name, design.description, found, warnings, sections=sections, kind=kind)


def main_figure(measures: Measures) -> go.Figure | None:
    """The headline metric over time or, if it has no series, at the end."""
    if not measures.metrics:
        return None
    outline = Outline(measures)
    has_series = outline.best and len(outline.curves(outline.best)[outline.headline]) > 1
    return first_figure(convergence(outline) if has_series else _finals(outline))


def show_study(title: str, measures: Measures) -> None:
    """Display a study in a notebook."""
    outline = Outline(measures) if measures.metrics else None
    found = [*answers(outline), *findings(outline)] if outline else ["No run has a result."]
    show(title, _warnings(measures), found, main_figure(measures))


def _finals(outline: Outline) -> list[Block]:
    return [chart for axis in outline.keys[:_MOST_KEYS] or outline.varied for chart in figures.against(outline, axis)]


def _present(*blocks: Block | None) -> list[Block]:
    return [block for block in blocks if block]


def _warnings(measures: Measures) -> list[str]:
    design, warnings = measures.design, []
    statuses = Counter(entry.status for entry in design.entries)
    pending, runs = statuses.pop("pending", 0), words.count(len(design.entries), "run")
    if pending:
        warnings.append(f"The study is unfinished: {pending:,} of {runs} are still to come. Run it again to go on.")
    if lost := [f"{count:,} {status}" for status, count in statuses.items() if status != "done"]:
        warnings.append(
            f"Of {runs}, {words.listed(lost)}. Means leave them out, and so may flatter their settings. "
            "They are listed under Runs."
        )
    for name in design.metrics if measures.metrics else ():
        if name not in measures.metrics:
            warnings.append(
                f"No run has the metric {name}, which sweep.metrics names. The columns of runs.csv are the choices."
            )
    said = _said(measures)
    more = [f"There are {len(said):,} warnings in all, listed under Runs."] if said[_MOST_WARNINGS:] else []
    return [*warnings, *said[:_MOST_WARNINGS], *more]


def _said(measures: Measures) -> list[str]:
    """The runs' own warnings, the commonest first."""
    ranked = sorted(measures.warnings.items(), key=lambda item: (-item[1], item[0]))
    return [f"{warning} (In {words.count(runs, 'run')}.)" if runs else warning for warning, runs in ranked]


def _target(outline: Outline) -> str | None:
    if outline.target is None:
        return None
    target = words.quantity(outline.target, outline.metrics[outline.headline].unit)
    chosen = "That is 90% of the way from the best setting's start to its end; sweep.target sets another."
    return (
        f"A run reaches the target at the first measurement from which its {lowered(outline.label(outline.headline))} "
        f"stays at or {'above' if outline.sense < 0 else 'below'} {target}. "
        + (chosen if outline.measures.design.target is None else "")
    ).strip()


def _appendix(measures: Measures) -> list[Block]:
    said, blocks = _said(measures), list[Block]()
    if said[_MOST_WARNINGS:]:
        blocks.append(Details("All warnings", said[:1000]))
    if scenario := _first_scenario(measures.design):
        blocks.append(Details("The first run's scenario", [Code(scenario)]))
    return blocks


def _first_scenario(design: Design) -> str:
    run = Run.load(next(entry.folder for entry in design.entries if entry.status == "done"))
    return run.text("scenario.yaml") if "scenario.yaml" in run.files else ""
