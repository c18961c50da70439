"""The pieces of a page. Each is a block of text with no empty line at either end."""

from collections.abc import Iterable, Sequence


def document(title: str, source: str, blocks: Iterable[str]) -> str:
    """A whole page, which says where to edit it."""
    return "\n\n".join([f"# {title}", f"`make docs` generates this page from {source}.", *filter(None, blocks)]) + "\n"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Nothing, if there are no rows. A cell's text goes on one line."""
    lines = [[" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in rows]
    shown = [header, ["---"] * len(header), *lines] if lines else []
    return "\n".join(f"| {' | '.join(line)} |" for line in shown)


def codes(names: Iterable[str]) -> str:
    """Names in a list, each as code."""
    return ", ".join(f"`{name}`" for name in names)
