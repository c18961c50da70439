"""Matching a party's names of columns and labels to the coalition's."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from models.policy.conditions import Feature
from sim.files.names import find_name, split_unit
from sim.settings.errors import InputError, Key, suggest
from sim.settings.warning import warn


def counterpart(name: str, among: Iterable[str], source: str) -> str | None:
    """The column that means the same, though either may have a unit in brackets."""
    among = list(among)
    return find_name(name, among, source) or find_name(split_unit(name)[0], among, source)


def translated_columns(own: Sequence[str], translation: Mapping[str, str], source: str, key: Key) -> dict[str, str]:
    """A party's columns, by their names once translated."""
    becomes = {}
    for name, translated in translation.items():
        if (found := counterpart(name, own, source)) is None:
            hint = "The party's own name comes first." if counterpart(translated, own, source) else suggest(name, own)
            raise InputError(f"{source} has no column '{name}'. {hint}", (*key, "translate", "columns"))
        becomes[found] = translated
    return {becomes.get(name, name): name for name in own if name in becomes or name not in becomes.values()}


def speller(known: Iterable[str]) -> Callable[[object], str]:
    """Spells a label as the one of `known` that it is, but for letter case or as 1.0 is 1. Others stay as they are."""

    def loosely(text: str) -> str:
        return text.casefold().removesuffix(".0")

    exact, loose = set(known), dict[str, list[str]]()
    for each in exact:
        loose.setdefault(loosely(each), []).append(each)

    def spelt(value: object) -> str:
        text = (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip()
        return alike[0] if text not in exact and len(alike := loose.get(loosely(text), [])) == 1 else text

    return spelt


def translated_labels(own: Iterable[object], translation: Mapping[str, str], known: Iterable[str]) -> list[str]:
    """A party's labels as the coalition, which has those `known`, calls them."""
    as_key, as_known = speller(translation), speller(known)
    return [as_known(translation.get(as_key(label), label)) for label in own]


def warn_of_unit(unit: str, feature: Feature, source: str) -> None:
    """Nothing converts units."""
    if unit and feature.unit and unit != feature.unit:
        warn(f"{source} has '{feature.name}' in {unit}, and requests have it in {feature.unit}. Nothing is converted.")


def quoted(names: Iterable[object]) -> str:
    """The first few."""
    names = list(names)
    return ", ".join(f"'{name}'" for name in names[:8]) + (", ..." if len(names) > 8 else "")
