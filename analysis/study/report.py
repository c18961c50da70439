"""The page of a study, or of a comparison of result folders."""

from collections.abc import Sequence
from os import PathLike

import plotly.graph_objects as go

from analysis import words
from analysis.inline import first_figure, show
from analysis.opening import Opening
from analysis.page import Block, Chart, Code, Details, Page, Section
from analysis.privacy import without_folders
from analysis.results import Run
from analysis.study import figures, tables
from analysis.study.cautions import missing
from analysis.study.comparing import comparison_opening, folder_differences
from analysis.study.curves import convergence, headline_chart
from analysis.study.design import Design, design_of
from analysis.study.findings import findings
from analysis.study.margins import answers, verdicts_table
from analysis.study.measures import Measures
from analysis.study.opening import study_opening
from analysis.study.outline import Outline, lowered

_MOST_KEYS = 3


def study_page(folders: Sequence[str | PathLike[str]]) -> Page:
    """The report of a study's folder, or of several result folders. Raises `ResultError` if one cannot be read."""
    design = design_of(folders)
    measures, failures = Measures(design), tables.failures_table(design)
    kind = "Comparison" if design.folders else "Study report"
    if not measures.metrics:
        sections = [Section("Runs", _present(failures))]
        return Page(design.name, _opening(measures), None, design.description, sections=sections, kind=kind)

    outline = Outline(measures)
    differing = folder_differences(outline) if design.folders else []
    by_folder = tables.settings_table(list(design.folders), differing, "How the folders differ")
    by_variant = tables.variants_table(outline) if len(outline.axes[0].values) > len(design.folders) else None
    sections = [
        Section("Settings that differ", _present(by_folder)),
        Section("Requirements", _present(verdicts_table(outline))),
        Section("Convergence", convergence(outline)),
        Section("Final values", [*_finals(outline), *figures.heat_maps(outline), tables.means_table(outline)]),
        Section("Variants compared", _present(tables.differences_table(outline), by_variant)),
        Section("Cost", _present(_target(outline), *figures.costs(outline), tables.target_table(outline))),
        Section("Runs", _present(failures, tables.runs_table(outline), _first_scenario(design))),
    ]
    opening = comparison_opening(outline, differing) if design.folders else study_opening(outline)
    found = [*answers(outline), *findings(outline)]
    return Page(design.name, opening, _main_chart(outline), design.description, found, sections, kind)


def opening_in(folder: str | PathLike[str]) -> Opening:
    """That of a study's folder, without the work of its page."""
    return _opening(Measures(design_of([folder])))


def main_figure(measures: Measures) -> go.Figure | None:
    """The headline metric over time or, if it has no series, at the end."""
    if not measures.metrics:
        return None
    outline = Outline(measures)
    has_series = outline.best and len(outline.curves(outline.best)[outline.headline]) > 1
    return first_figure(convergence(outline) if has_series else _finals(outline))


def show_study(title: str, measures: Measures) -> None:
    """Display a study in a notebook."""
    show(title, _opening(measures), main_figure(measures))


def _opening(measures: Measures) -> Opening:
    if not measures.metrics:
        return Opening("No run has a result.", "bad", warnings=missing(measures))
    outline = Outline(measures)
    return (
        comparison_opening(outline, folder_differences(outline)) if measures.design.folders else study_opening(outline)
    )


def _main_chart(outline: Outline) -> Chart | None:
    return (None if outline.keys else headline_chart(outline)) or figures.main_chart(outline)


def _finals(outline: Outline) -> list[Block]:
    return [chart for axis in outline.keys[:_MOST_KEYS] or outline.varied for chart in figures.against(outline, axis)]


def _present(*blocks: Block | None) -> list[Block]:
    return [block for block in blocks if block]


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


def _first_scenario(design: Design) -> Details | None:
    run = Run.load(next(entry.folder for entry in design.entries if entry.status == "done"))
    if "scenario.yaml" not in run.files:
        return None
    return Details("The first run's scenario", [Code(without_folders(run.text("scenario.yaml")))])
