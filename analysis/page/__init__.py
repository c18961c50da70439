"""The kit from which every report is made: a `Page` of `Section`s of blocks, written as one offline file.

Give blocks plain text: it is escaped when the page is written. Inside a Plotly figure, pass any text that a user
chose through `plain`; the figure helpers do so for their own arguments.
"""

from analysis.page.blocks import Block, Chart, Code, Details, Note, Page, Section, Versions
from analysis.page.figures import (
    DIVERGING,
    GREY,
    PALETTE,
    SEQUENTIAL,
    add_band,
    add_level,
    add_line,
    add_scatter,
    confusion_figure,
    figure,
    plain,
    translucent,
)
from analysis.page.render import render, write_page
from analysis.page.tables import Table
from analysis.page.timeline import add_marks, metric_chart, run_times, shade, time_figure

__all__ = [
    "DIVERGING",
    "GREY",
    "PALETTE",
    "SEQUENTIAL",
    "Block",
    "Chart",
    "Code",
    "Details",
    "Note",
    "Page",
    "Section",
    "Table",
    "Versions",
    "add_band",
    "add_level",
    "add_line",
    "add_marks",
    "add_scatter",
    "confusion_figure",
    "figure",
    "metric_chart",
    "plain",
    "render",
    "run_times",
    "shade",
    "time_figure",
    "translucent",
    "write_page",
]
