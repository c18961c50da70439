"""A page as one HTML file that needs nothing else."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Any

import plotly.graph_objects as go
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from analysis.page.blocks import Block, Chart, Note, Page, Section, Versions
from analysis.page.figures import TEMPLATE
from analysis.page.tables import Table
from analysis.privacy import public, without_paths
from analysis.writing import write_whole

_ASSETS = Path(__file__).parent / "assets"
_SCRIPTS = ("figures", "playback", "tables", "versions", "page")


def render(page: Page) -> str:
    """The page's HTML, with Plotly, styles and data inside it."""
    environment = Environment(
        loader=FileSystemLoader(_ASSETS), autoescape=True, undefined=StrictUndefined, trim_blocks=True, finalize=_shown
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    said: list[Block] = [*map(Note, page.opening.warnings), *page.findings, *filter(None, [page.description])]
    sections = [Section("Findings and warnings" if page.opening.warnings else "Findings", said), *page.sections]
    return environment.get_template("page.html").render(
        page=page,
        opening=page.opening,
        sections=sorted((section for section in sections if section.blocks), key=lambda section: section.late),
        style=(_ASSETS / "page.css").read_text("utf-8"),
        scripts=[get_plotlyjs(), *((_ASSETS / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)],
        template=TEMPLATE,
        anchor=_anchor,
        by_kind=_by_kind,
        chart_data=_chart_data,
        table_data=_table_data,
        versions_data=_versions_data,
    )


def write_page(page: Page, path: Path) -> Path:
    """Write the page to this file, whole or not at all, and return its path."""
    write_whole(path, render(page).encode(errors="replace"))
    return path


def _shown(value: object) -> object:
    """All text passes through here. Scripts and their data are marked as safe, and so are not plain strings."""
    return without_paths(value) if type(value) is str else value


def _anchor(title: str) -> str:
    return "-".join(re.findall(r"\w+", title.lower()))


def _by_kind(blocks: Sequence[Block]) -> list[tuple[str, list[Block]]]:
    def kind(block: Block) -> str:
        return "str" if isinstance(block, str) else type(block).__name__

    return [(name, list(group)) for name, group in groupby(blocks, kind)]


def _chart_data(chart: Chart) -> dict[str, Any]:
    views = chart.figure if isinstance(chart.figure, Mapping) else {"": chart.figure}
    data = {"views": [[name, _spec(view)] for name, view in views.items()], "playback": chart.playback}
    return dict(public(json.loads(to_json_plotly(data))))


def _spec(figure: go.Figure | dict[str, Any]) -> dict[str, Any]:
    spec: dict[str, Any] = figure if isinstance(figure, dict) else figure.to_dict()
    spec["layout"].pop("template", None)
    return spec


def _table_data(table: Table) -> dict[str, Any]:
    table = table.reworded(without_paths)
    return {"csv": asdict(table.csv()), "tex": asdict(table.latex())}


def _versions_data(block: Versions) -> dict[str, Any]:
    """Each line once, since most are in many versions."""
    numbers: dict[tuple[str, str], int] = {}
    versions = [[numbers.setdefault(line, len(numbers)) for line in lines] for lines in block.versions.values()]
    return {"lines": public(list(map(list, numbers))), "versions": versions}
