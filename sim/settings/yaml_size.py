"""The limits on how far a YAML text expands, checked before the slow work of reading it."""

from dataclasses import dataclass

from sim.settings import limits
from sim.settings.errors import InputError

DEEPEST = 40


def too_large(name: str) -> InputError:
    """The refusal of a text that has too many values or levels."""
    return InputError(
        f"{name} expands past the limit of {limits.SCENARIO_VALUES:,} values or {DEEPEST} levels. "
        "Look for aliases that repeat each other."
    )


@dataclass
class _Open:
    """A list or a mapping that has not ended yet."""

    anchor: str | None
    is_mapping: bool
    values_before: int
    depth: int
    deepest: int
    children: int = 0
    merging: bool = False  # whether its last key is <<, whose value stands at the mapping's own level


def check_expansion(text: str, name: str) -> None:
    """Refuse a text with too many values or levels, aliases expanded. Any other fault is the reader's to name.

    This counts the events of libyaml, which is many times as quick as the reader but knows only YAML 1.1.
    """
    import yaml  # type: ignore[import-untyped, unused-ignore]

    values, above = 0, [_Open(None, False, 0, -1, 0)]
    anchored: dict[str | None, tuple[int, int]] = {}  # each anchor's values, and the levels below it
    try:
        for event in yaml.parse(text, yaml.CBaseLoader):
            parent = above[-1]
            if isinstance(event, yaml.CollectionEndEvent):
                above.pop()
                anchored[parent.anchor] = (values - parent.values_before, parent.deepest - parent.depth)
                above[-1].deepest = max(above[-1].deepest, parent.deepest)
            elif isinstance(event, yaml.NodeEvent):
                parent.children += 1
                opens = isinstance(event, yaml.CollectionStartEvent)
                if parent.is_mapping and parent.children % 2 and not opens:
                    parent.merging = getattr(event, "value", None) == "<<"
                    continue
                size, levels = anchored.get(event.anchor, (1, 0)) if isinstance(event, yaml.AliasEvent) else (1, 0)
                depth = parent.depth + (not parent.merging)
                if opens:
                    above.append(_Open(event.anchor, isinstance(event, yaml.MappingStartEvent), values, depth, depth))
                elif isinstance(event, yaml.ScalarEvent):
                    anchored[event.anchor] = (1, 0)
                values, parent.deepest = values + size, max(parent.deepest, depth + levels)
                if values > limits.SCENARIO_VALUES or parent.deepest > DEEPEST:
                    raise too_large(name)
    except (yaml.YAMLError, UnicodeError) as error:
        if "maximum nesting depth" in str(error):  # libyaml's own limit, which it meets while it looks ahead
            raise too_large(name) from None
