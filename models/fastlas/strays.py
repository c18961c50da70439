"""Values in the contexts that a body mode cannot use, because they are outside its type."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from . import syntax
from .idle import Place
from .modes import Mode, Slot
from .terms import Literal, Term

_MOST_COMPARISONS = 2_000  # of spellings, for one placeholder
_RANGE = re.compile(r"\w+\(\(?(-?\d+)\)?\.\.\(?(-?\d+)\)?\)")

_Fillings = dict[str, dict[Term, Term]]  # for each atom of a mode's shape, what stands in each hole


@dataclass(frozen=True)
class _Type:
    """The values that are listed, and the ranges, which may be too long to list."""

    values: dict[Term, None]
    ranges: list[range]

    def __contains__(self, value: Term) -> bool:
        if self.ranges and value.name.removeprefix("-").isdigit():
            return value in self.values or any(int(value.name) in span for span in self.ranges)
        return value in self.values


def stray_values(
    declarations: Sequence[tuple[Literal, Place]],
    known: Mapping[str, Sequence[str]],
    constants: Mapping[str, Collection[Term]],
) -> Iterator[tuple[Place, str]]:
    """For the first body mode in which each type seems to lack a value, where it stands and what is wrong.

    Nothing is grounded, so a type or an atom that rules derive is taken on trust.
    """
    modes = [Mode.of(declaration) for declaration, _ in declarations]
    names = {slot.type for mode in modes for slot in mode.slots}
    types = {name: kind for name in names if (kind := _type(known.get(name, ()), constants.get(name, ())))}
    namesakes = defaultdict(list)
    for mode, entry in zip(modes, declarations, strict=True):
        namesakes[mode.pattern.name].append((mode, *entry))
    told: set[str] = set()
    for name, group in namesakes.items():
        texts = known.get(name, ())
        if all(slot.type == name for mode, *_ in group for slot in mode.slots) or not all(map(syntax.is_atom, texts)):
            continue
        shapes = {mode.pattern: mode for mode, *_ in group}
        filled = {pattern: _fillings(mode, texts) for pattern, mode in shapes.items()}
        left = list(texts)  # the atoms that no mode takes
        for mode, *_ in group:
            taken = set(_fitting(left, filled[mode.pattern], mode.slots, types))
            left = [atom for atom in left if atom not in taken]
        for mode, declaration, place in group if left else ():
            values = filled[mode.pattern]
            for slot in (slot for slot in mode.slots if slot.type in types and slot.type not in told):
                # A mode has no bound to set on an atom whose other arguments are not its own.
                others = [other for other in mode.slots if slot.kind == "num_var" and other.kind != "num_var"]
                pairs = ((values[atom][slot.hole], atom) for atom in _fitting(left, values, others, types))
                strays = {value: atom for value, atom in pairs if value not in types[slot.type]}
                seen = {filling[slot.hole] for filling in values.values()}
                if strays and (found := _mistake(slot, types[slot.type], seen, list(strays))):
                    told.add(slot.type)
                    value, hint = found
                    use = "take it as a bound" if slot.kind == "num_var" else "use it"
                    cause = f"{value} in {strays[value]} is not of the type {slot.type!r}"
                    yield place, f"{cause}, so #modeb({declaration}) cannot {use}. {hint}"


def _fillings(mode: Mode, atoms: Iterable[str]) -> _Fillings:
    return {atom: values for atom in atoms if (values := mode.fill(syntax.term(atom))) is not None}


def _fitting(atoms: Iterable[str], values: _Fillings, slots: Iterable[Slot], types: Mapping[str, _Type]) -> list[str]:
    """Those of the atoms that have a mode's shape, and a value of the right type in each of these slots."""
    found = [atom for atom in atoms if atom in values]
    for slot in slots:
        if kind := types.get(slot.type):
            found = [atom for atom in found if values[atom][slot.hole] in kind]
    return found


def _type(statements: Iterable[str], constants: Iterable[Term]) -> _Type | None:
    """None if it has no values, or if only grounding would give them."""
    values, ranges = dict.fromkeys(constants), []
    for text in statements:
        if syntax.is_atom(text):
            if len(args := syntax.term(text).args) == 1:
                values[args[0]] = None
        elif found := _RANGE.fullmatch(text):
            ranges.append(range(int(found[1]), int(found[2]) + 1))
        else:
            return None
    return _Type(values, ranges) if values or ranges else None


def _mistake(slot: Slot, kind: _Type, seen: Collection[Term], strays: Sequence[Term]) -> tuple[Term, str] | None:
    """A stray value and a hint, unless the type may be narrow on purpose, as one for `const` or `var` often is."""
    bare = {_bare(value): value for value in kind.values}
    for value in strays:
        if _bare(value) in bare:
            return value, f"The type has {bare[_bare(value)]}."
    # Values that differ only in their numbers, as in a series, are no misspellings.
    unused = {_letters(value): value for value in kind.values if value not in seen}
    for value in strays[: _MOST_COMPARISONS // len(unused)] if unused else ():
        if _letters(value) not in unused and (near := get_close_matches(_letters(value), unused, 1, 0.8)):
            return value, f"The type has {unused[near[0]]}."
    if slot.kind == "num_var" or not any(value in kind for value in seen):
        return strays[0], f"Such values in all: {len(strays):,} of {len(seen):,}."
    return None


def _bare(value: Term) -> str:
    return str(value).strip('"').casefold()


def _letters(value: Term) -> str:
    return re.sub(r"\d+", "", _bare(value))
