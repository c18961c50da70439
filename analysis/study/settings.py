"""The dotted keys in which scenarios differ."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from analysis import words
from analysis.privacy import without_folders
from analysis.study.design import MANIFEST

_MOST = 2000
_ABSENT = object()


@dataclass(frozen=True)
class Difference:
    """A key and its value in each scenario.

    It is `implied` if it follows from another, as a learner's settings do from its kind, or if all that differs is a
    file's folder, or that the key is not recorded: an earlier version may not have had it.
    """

    key: str
    values: Sequence[str]
    implied: bool


def scenario_in(folder: Path) -> dict[str, Any]:
    """A run's settings, or none if they cannot be read."""
    try:
        read = YAML(typ="safe").load(folder / "scenario.yaml")
        return {key: value for key, value in read.items() if key not in ("name", "description")}
    except (OSError, YAMLError, ValueError, AttributeError, RecursionError):
        return {}


def sweep_in(folder: Path) -> dict[str, Any]:
    """What a study varies, by the keys of its scenario. Its manifest has been checked."""
    manifest = json.loads((folder / MANIFEST).read_bytes())
    return {
        "variants": manifest["variants"],
        "vary": {axis["key"]: axis["values"] for axis in manifest["axes"]},
        "replications": len({run["replication"] for run in manifest["runs"]}),
    }


def differences(scenarios: Sequence[Mapping[str, Any]]) -> list[Difference]:
    """Those that someone chose come first."""
    return sorted(islice(_differences("", scenarios, False), _MOST), key=lambda each: each.implied)


def _differences(key: str, values: Sequence[Any], implied: bool) -> Iterator[Difference]:
    present = [value for value in values if not _empty(value)]
    if not present or (len(present) == len(values) and all(value == values[0] for value in values)):
        return
    if all(isinstance(value, list) for value in values) and any(isinstance(v, dict) for own in present for v in own):
        for at in range(max(map(len, values))):
            yield from _differences(f"{key}.{at}", [own[at] if own[at:] else None for own in values], implied)
    elif all(isinstance(value, Mapping) for value in values):
        other_kind = len({str(value.get("kind")) for value in values}) > 1
        for name in dict.fromkeys(name for value in values for name in value):
            own = [value.get(name, _ABSENT) for value in values]
            # An entry of the user's own, such as a role, is a mapping. A setting that a version lacked is seldom one.
            unrecorded = _ABSENT in own and (other_kind or not any(isinstance(each, dict) for each in own))
            yield from _differences(f"{key}.{name}" if key else str(name), own, implied or unrecorded)
    else:
        texts = list(map(_text, values))
        if moved := len(set(texts)) == 1:
            texts = [
                text if own == values[0] else f"{text} (in another folder)"
                for text, own in zip(texts, values, strict=True)
            ]
        yield Difference(key, texts, implied or moved)


def _empty(value: Any) -> bool:
    return all(map(_empty, value.values())) if isinstance(value, Mapping) else value in (_ABSENT, None, [])


def _text(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {_text(own)}" for key, own in value.items() if own not in (None, [])) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_text, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return words.UNKNOWN if value is None or value is _ABSENT else without_folders(str(value))
