"""When two spellings name the same thing."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from functools import lru_cache

from sim.settings.errors import InputError
from sim.settings.warning import warn

SYNONYMS = {"latitude": "lat", "longitude": "lon", "long": "lon", "lng": "lon"}
_WITH_UNIT = re.compile(r"(.+?)\s*[(\[（]([^()\[\]（）]+)[)\]）]")

_ID = re.compile(r"(?i:(.*[\W_])?(id|uuid|guid|identifier|idx|rowid|objectid|serial))|.*[a-z](Id|ID)|(?i:id[\W_].*)")
_COUNTER = re.compile(
    r"(?i).*(id|no\.?|nr|num|number|code|key|index|status|#)"
    r"|row|record|sample|scan|seq\w*|obs\w*|cast|cruise|profile|cycle|bottle|epoch|trial|run|batch"
    r"|zip|fips|wmo|mmsi|imei"
)


def is_id(name: str) -> bool:
    """Whether a column is called as only ids are."""
    return _ID.fullmatch(name) is not None


def may_be_id(name: str) -> bool:
    """Whether a column is called as ids often are. Only its values can tell: NO is also a gas."""
    return is_id(name) or _COUNTER.fullmatch(name) is not None


def split_unit(name: str) -> tuple[str, str]:
    """`depth (m)` as `depth` and `m`. The unit is empty where there is none."""
    found = _WITH_UNIT.fullmatch(name)
    return (found[1], found[2].strip()) if found else (name, "")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()


@lru_cache(maxsize=1 << 16)
def plain(name: str) -> str:
    """A name without its letter case and word separators, and in its short form."""
    word = re.sub(r"[\s_-]+", "", _folded(name).lstrip("#"))
    return SYNONYMS.get(word, word)


@lru_cache(maxsize=1 << 16)
def _spellings(column: str) -> frozenset[str]:
    return frozenset((plain(column), plain(split_unit(column.strip())[0])))


def means(name: str, column: str) -> bool:
    """Whether `name` may stand for `column`."""
    return plain(name) in _spellings(column)


def matching(pattern: str, columns: Iterable[str]) -> list[str]:
    """The columns that a pattern with * or ? stands for, with or without their units. A plain name is no pattern."""
    if not {"*", "?"} & set(pattern):
        return []
    folded = _folded(pattern).replace("[", "[[]")
    return [name for name in columns if any(fnmatchcase(_folded(own), folded) for own in (name, split_unit(name)[0]))]


def with_matches(names: Iterable[str], columns: list[str]) -> list[str]:
    """The names, each pattern followed by the columns that it stands for."""
    return [each for name in names for each in (name, *matching(name, columns))]


def name_counter(names: Iterable[str]) -> Callable[[Iterable[str]], int]:
    """`count_named` for these names, to try on many rows."""
    uses = Counter(map(plain, names))
    return lambda columns: sum(uses.get(word, 0) for word in {word for each in columns for word in _spellings(each)})


def count_named(names: Iterable[str], columns: Iterable[str]) -> int:
    """How many of the names stand for one of the columns."""
    return name_counter(names)(columns)


def by_meaning(columns: Iterable[str]) -> dict[str, list[str]]:
    """The columns that each `plain` name may stand for, in order."""
    meant: dict[str, list[str]] = {}
    for column in columns:
        for word in _spellings(column):
            meant.setdefault(word, []).append(column)
    return meant


def find_name(name: str, columns: Iterable[str], source: str) -> str | None:
    """The column that `name` means, if any. The closest spelling wins, and a tie is an error."""
    loose = [column for column in columns if means(name, column)]
    found = (
        [column for column in loose if column == name]
        or [column for column in loose if _folded(column) == _folded(name)]
        or loose
    )
    if len(found) > 1:
        choices = " or ".join(f"'{column}'" for column in found)
        raise InputError(f"{source}: '{name}' could mean the column {choices}. Rename all but one of them.")
    return found[0] if found else None


def warn_of_near_twins(labels: Iterable[str], source: str) -> None:
    """Say so if two labels differ only as a slip would make them, like `Nice` and `NICE.`, or 7 and 7.0."""
    seen: dict[str, str] = {}
    for label in labels:
        word = " ".join(unicodedata.normalize("NFKC", label).casefold().rstrip(".").split())
        first = seen.setdefault(word.removesuffix(".0"), label)
        if first != label:
            warn(f"{source}: '{first}' and '{label}' count as two names. If they are one, spell them alike.")
            return
