"""Units, limits, presets and the names of columns, from the tables that the code reads."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, get_args

from models.fastlas import asp, language, las, worlds
from models.fastlas.table import MOST_ROWS
from sim.files import edge_lists, link_values, names, numerals, positions, traces
from sim.network import presets as link_presets
from sim.network.radio import presets as radio_presets
from sim.reference.markdown import codes, document, table
from sim.running.docstrings import attribute_docstrings
from sim.settings import limits, units
from sim.settings.yaml_size import DEEPEST

_OTHER_LIMITS = {
    "Levels in a scenario file, once its aliases are expanded.": DEEPEST,
    "Rule learning: bytes in a task's file.": las.LARGEST_FILE,
    "Rule learning: ground rules of the background with a context, or of a bias.": asp.MOST_GROUND_RULES,
    "Rule learning: answer sets of one context.": worlds.MOST_WORLDS,
    "Rule learning: body literals.": language.MOST_LITERALS,
    "Rule learning: bindings of a head's variables, over all examples.": MOST_ROWS,
}
_COLUMNS = {
    "A node, in a table of positions": positions.NODE_NAMES,
    "A link's first end": edge_lists.SOURCE,
    "Its second end": edge_lists.TARGET,
    **{f"Its {quality}, in a topology": spellings for quality, spellings in link_values.QUALITY_NAMES.items()},
    "Its delivery, in a trace": link_values.DELIVERY,
    "Its loss, in a trace": link_values.LOSS,
    "Its state, in a trace": traces.STATE_NAMES,
    "The time, in a trace": traces.TIME_NAMES,
    "A contact's start": traces.START_NAMES,
    "A contact's end": traces.END_NAMES,
    **{f"`{axis}`": [name for name, to in names.SYNONYMS.items() if to == axis] for axis in ("lat", "lon")},
}


def page() -> str:
    """The whole page."""
    return document("Input reference", "the code's tables of units, limits, presets and names", _blocks())


def _blocks() -> Iterator[str]:
    yield "## Units"
    yield table(["Quantity", "Units"], _units())
    yield "## Limits"
    described = attribute_docstrings(limits)
    most = {described[name]: value for name, value in vars(limits).items() if name.isupper()} | _OTHER_LIMITS
    yield table(["What", "At most"], [(what, f"{value:,}") for what, value in most.items()])
    for title, module in (("Link presets", link_presets), ("Radio presets", radio_presets)):
        yield f"## {title}"
        yield "Figures are in seconds, metres, bytes, bits, joules, watts and decibels; absorption is in dB/km."
        for name, figures in module.PRESETS.items():
            yield f"### `{name}`"
            yield table(["Figures", "Source"], _preset(figures, module.SOURCES[name]))
    yield "## Names in files"
    yield table(["Column", "Is found as"], [(what, codes(spellings)) for what, spellings in _COLUMNS.items()])
    yield f"A number is missing if its cell is empty or, in any letter case, {codes(filter(None, numerals.MISSING))}."


def _units() -> list[tuple[str, str]]:
    parsers = [getattr(note, "func", None) for quantity in vars(units).values() for note in get_args(quantity)]
    known = {parser.keywords["what"]: parser.keywords["units"] for parser in parsers if isinstance(parser, partial)}
    return [(what.capitalize().replace("db/", "dB/"), codes(_spellings(sizes))) for what, sizes in known.items()]


def _spellings(sizes: Mapping[str, float]) -> list[str]:
    """Less those that differ from an earlier one only in letter case."""
    first: dict[tuple[str, float], str] = {}
    for name, size in sizes.items():
        first.setdefault((name.casefold(), size), name)
    return list(first.values())


def _preset(figures: Mapping[str, Any], sources: Mapping[str, str]) -> list[tuple[str, str]]:
    others = [key for key, value in figures.items() if value is not None and key not in " ".join(sources).split()]
    groups = [*((keys.split(), source) for keys, source in sources.items()), (others, "")]
    return [(codes(f"{key}: {_figure(figures[key])}" for key in keys), source) for keys, source in groups if keys]


def _figure(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_figure(each)}" for key, each in value.items()) + "}"
    return f"{value:.9g}" if isinstance(value, float) else str(value)
