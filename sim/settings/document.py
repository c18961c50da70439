"""A scenario as plain data that remembers where each value was written: YAML, `extends` and overrides."""

from collections.abc import Iterable, Iterator, KeysView, Mapping, ValuesView
from copy import deepcopy
from dataclasses import dataclass, field
from io import IOBase, StringIO
from itertools import islice
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from sim.settings import limits
from sim.settings.errors import InputError, Key, suggest
from sim.settings.kinds import Kind
from sim.settings.objects import as_file, briefly
from sim.settings.warning import warn
from sim.settings.yaml_reading import read_yaml

SHIPPED = Path(__file__).parents[2] / "scenarios"
PRESET_KEYS = ("latency", "speed", "bandwidth", "send_energy", "receive_energy")  # those that a `preset` decides
# The same for a radio. A written scenario has them all.
RADIO_PRESET_KEYS = (
    *("access", "retries", "draw", "send_level", "loss_at_1m", "path_exponent", "absorption", "noise", "floor"),
    *("errors", "min_snr", "min_sir", "busy_level", "bit_rate", "overhead", "ack_size", "max_payload", "turnaround"),
    *("spacing", "backoff_period", "sense_time", "spreading_factor", "channel_width", "duty_cycle"),
)


class Text(str):
    """A string that knows the folder of the file it stands in, in case it is a path.

    As a `kind` that took the place of another, it also knows that kind and the settings written for it.
    """

    folder = Path()
    replaced: tuple[object, tuple[str, ...]] | None = None


@dataclass
class Document:
    """Nested dicts and lists, with the place (a file and line, or an option) that each key came from."""

    data: dict[str, Any] = field(default_factory=dict)
    places: dict[Key, str] = field(default_factory=dict)

    def place(self, key: Key) -> str:
        """Where `key` was written or, if it was not, the nearest key above it."""
        while key and key not in self.places:
            key = key[:-1]
        return self.places.get(key, "scenario")

    def explain(self, error: InputError) -> InputError:
        """The same error, headed by the place and the key that it is about."""
        if not error.key:
            return error
        return InputError(briefly(f"{self.place(error.key)}: {'.'.join(map(str, error.key))}: {error}"))

    def overridden(self, dotted: str, value: object, place: str, folder: Path = Path()) -> "Document":
        """A copy in which `value` replaces what stood at a dotted key. A list's item goes by number or `name`."""
        data = _copied(self.data)
        parts, parent = dotted.strip().split("."), data
        key: Key = ()
        try:
            for part in parts[:-1]:
                key += (_step(parent, part, key),)
                if isinstance(parent, dict):
                    parent[part] = {} if parent.get(part) is None else _long_form(parent[part])
                parent = parent[key[-1]]
            key += (_step(parent, parts[-1], key),)
        except InputError as error:
            raise InputError(f"{place}: {dotted}: {error}") from None
        value = _as_text(value, folder.absolute())
        if isinstance(parent, dict):
            _make_way(parent, {parts[-1]: value})
        parent[key[-1]] = value
        places = {known: where for known, where in self.places.items() if known[: len(key)] != key}
        return Document(data, {key[:end]: place for end in range(1, len(key) + 1)} | places)


def shipped_scenarios() -> dict[str, Path]:
    """The scenarios installed with Shoal, by name."""
    return {path.stem: path for path in sorted(SHIPPED.glob("*.yaml"))}


def read_document(source: str | Path | Mapping[str, Any]) -> Document:
    """Read a file, a shipped scenario or a mapping, together with all that it extends."""
    if isinstance(source, Mapping):
        return _extended(Document(_as_text(source, Path.cwd())), Path(), ())
    return _read(_locate(str(source), Path()), ())


def parse_value(text: str, place: str) -> object:
    """The value that a line of YAML stands for."""
    return _parse(text, place, Path())[0]


def to_yaml(data: object) -> str:
    """Plain data as YAML, with keys in their order."""
    yaml, stream = YAML(typ="safe", pure=True), StringIO()
    yaml.default_flow_style, yaml.sort_base_mapping_type_on_output = False, False  # type: ignore[assignment]
    yaml.width, yaml.allow_unicode = 10_000, True
    yaml.dump(data, stream)
    return stream.getvalue()


def _locate(name: str, folder: Path) -> Path:
    if (path := folder / Path(name).expanduser()).is_file():
        return path
    if name in (shipped := shipped_scenarios()):
        return shipped[name]
    nearby = [str(Path(name).parent / other.name) for other in sorted(path.parent.glob("*.y*ml"))]
    raise InputError(f"There is no scenario file or shipped scenario '{name}'. {suggest(name, [*shipped, *nearby])}")


def _read(path: Path, chain: tuple[Path, ...]) -> Document:
    if path.resolve() in chain:
        names = " -> ".join(link.name for link in (*chain, path))
        raise InputError(f"{path}: extends: these files extend each other in a circle: {names}. Remove one.")
    if path.stat().st_size > limits.SCENARIO_BYTES:
        raise InputError(f"{path} is past the limit of {limits.SCENARIO_BYTES:,} bytes for a scenario.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    data, places = _parse(text, str(path), path.parent)
    if not isinstance(data, dict):
        raise InputError(f"{path} is not a scenario: it should hold keys such as `duration:` and `data:`.")
    document = _extended(Document(data, places), path.parent, (*chain, path.resolve()))
    document.data["name"] = data.get("name", path.stem)
    return document


def _extended(document: Document, folder: Path, chain: tuple[Path, ...]) -> Document:
    if (name := document.data.pop("extends", None)) is None:
        return document
    try:
        path = _locate(str(name), folder)
    except InputError as error:
        raise document.explain(InputError(str(error), "extends")) from None
    base = _read(path, chain)
    base.data.pop("description", None)
    return Document(_merged(base.data, document.data), base.places | document.places)


def _merged(base: object, change: Any) -> Any:
    base = _long_form(base)
    if not (isinstance(base, dict) and isinstance(change, dict)):
        return change
    _make_way(base, change)
    return base | {key: _merged(base.get(key), value) for key, value in change.items()}


def _long_form(value: object) -> Any:
    """A kind that is written as a bare word, a class or an object, as a mapping that other settings can join."""
    if isinstance(value, Kind):
        return value._as_mapping()
    if isinstance(value, type):
        return {"kind": value}
    return {"kind": value} if isinstance(value, str) and value[:1].isalpha() else value


def _make_way(settings: dict[str, Any], change: dict[str, Any]) -> None:
    """Prepare for a change of `kind` or `preset`, which outranks settings that were written before it."""
    if change.get("preset"):
        for key in (*PRESET_KEYS, *(RADIO_PRESET_KEYS if _is_another_radio(settings, change) else ())):
            settings.pop(key, None)
    if isinstance(kind := change.get("kind"), Text):
        earlier = settings.get("kind")
        kind.replaced = getattr(earlier, "replaced", None) or (earlier, tuple(settings))


def _is_another_radio(settings: dict[str, Any], change: dict[str, Any]) -> bool:
    written = settings.keys() >= set(RADIO_PRESET_KEYS)
    return written and str(settings.get("preset")).lower() != str(change["preset"]).lower()


def _step(parent: object, part: str, key: Key) -> str | int:
    above = ".".join(map(str, key))
    if isinstance(parent, dict) and part:
        return part
    if not isinstance(parent, list):
        raise InputError(f"{above} holds one value, not keys. Set {above} whole." if part else "A key is missing.")
    choices = {str(item["name"]): n for n, item in enumerate(parent) if isinstance(item, dict) and "name" in item}
    choices |= {str(n): n for n in range(len(parent))}
    if part not in choices:
        raise InputError(f"The list {above} has no item '{part}'. {suggest(part, choices)}")
    return choices[part]


def _copied(value: Any) -> Any:
    """A deep copy that shares its strings, which nothing changes once they are in a document."""
    if isinstance(value, dict):
        return {key: _copied(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_copied(item) for item in value]
    return value if isinstance(value, str | int | float) else deepcopy(value)


def _as_text(value: object, folder: Path) -> Any:
    """A copy of plain data in which every string is a `Text`, by default of the absolute `folder`."""
    if isinstance(value, str | Path):
        text = Text(value)
        text.folder = value.folder if isinstance(value, Text) else folder
        return text
    if type(value) in (int, float):  # most of a long scenario
        return value
    if isinstance(value, Mapping):
        return {str(key): _as_text(item, folder) for key, item in value.items()}
    if isinstance(value, list | tuple | KeysView | ValuesView):
        return [_as_text(item, folder) for item in value]
    if isinstance(value, range | Iterator) and not isinstance(value, IOBase):
        return _as_text(_listed(value), folder)
    if file := as_file(value):
        return _as_text(file, folder)
    return value.tolist() if hasattr(value, "tolist") and not isinstance(value, type) else value


def _listed(values: Iterable[object]) -> list[object]:
    items, kind = list(islice(values, limits.LINKS + 1)), type(values).__name__  # the longest list is that of links
    if len(items) > limits.LINKS:
        raise InputError(f"A {kind} in the scenario is past the limit of {limits.LINKS:,} values.")
    if not items and isinstance(values, Iterator):
        warn(f"A {kind} in the scenario gave no values. If an earlier run used them up, give a list.")
    return items


def _parse(text: str, name: str, folder: Path) -> tuple[object, dict[Key, str]]:
    """A text's data, and the place of each key. Both are the caller's to change."""
    data, places = read_yaml(text, name)
    return _as_text(data, folder.absolute()), dict(places)
