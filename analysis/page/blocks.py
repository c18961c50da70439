"""What a page is made of. A plain string among a section's blocks is a paragraph."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import plotly.graph_objects as go

from analysis.opening import Opening
from analysis.page.tables import Table


@dataclass(frozen=True)
class Chart:
    """A figure, or several by name, among which a menu labelled `menu` chooses.

    Charts that follow each other stand two abreast where there is room, unless `wide`. `shows` names the metrics
    whose series it draws. `playback` is a network's frames, as `analysis.network.map` makes them.
    """

    title: str
    figure: go.Figure | Mapping[str, go.Figure | dict[str, Any]]
    caption: str = ""
    wide: bool = False
    menu: str = "Show"
    shows: Sequence[str] = ()
    playback: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class Note:
    """A paragraph that must not be missed."""

    text: str


@dataclass(frozen=True)
class Code:
    """Text shown as it is, such as settings or rules."""

    text: str


@dataclass(frozen=True)
class Details:
    """Blocks that stay folded under a title until the reader opens them."""

    title: str
    blocks: "Sequence[Block]"


@dataclass(frozen=True)
class Versions:
    """Two menus, and what changed between the versions that they choose.

    Each version lists its lines, as (form, text). A line has moved if another of the same form took its place.
    """

    title: str
    versions: Mapping[str, Sequence[tuple[str, str]]]
    caption: str = ""


Block: TypeAlias = str | Chart | Table | Note | Code | Details | Versions


@dataclass(frozen=True)
class Section:
    """A titled run of blocks, folded. One with no blocks is left out, and those that are `late` follow all others."""

    title: str
    blocks: Sequence[Block]
    late: bool = False


@dataclass(frozen=True)
class Page:
    """A report: its `opening` beside one `chart`, and then, folded, the `findings` in sentences and the sections."""

    title: str
    opening: Opening
    chart: Chart | None = None
    description: str = ""
    findings: Sequence[str] = ()
    sections: Sequence[Section] = ()
    kind: str = "Run report"


def every_block(blocks: Sequence[Block]) -> Iterator[Block]:
    """These blocks, and those folded inside them."""
    for block in blocks:
        yield block
        if isinstance(block, Details):
            yield from every_block(block.blocks)
