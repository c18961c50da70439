"""A published page must not show its author's folders, so a file keeps only its name."""

import re
from typing import Any

# A folder's name may hold spaces, but none at its ends, and none after what looks like the end of a file's name.
_FOLDER = r"""(?! )(?:(?!\.\w{1,7}['",:;)]?\s)[^\\/\n"<>|:])+(?<! )[\\/]+"""
_PATH = re.compile(
    rf"""(?<![^\s'"“(\[{{=,>])(?:[A-Za-z]:[\\/]+(?:{_FOLDER})*|(?:file://|~)?(?:/|\\\\)(?:{_FOLDER})+)"""
)
_YAML_PATH = re.compile(r"""(?m)^(\s*(?:- )?(?:\w+: )?['"]?)(?:/|[A-Za-z]:\\).*[/\\]""")


def without_paths(text: str) -> str:
    """Any text, such as a message that names a file."""
    return _PATH.sub("", text) if "/" in text or "\\" in text else text


def without_folders(scenario: str) -> str:
    """A written scenario or one of its values, in which a path is known to fill its line, whatever it holds."""
    return _YAML_PATH.sub(r"\1", scenario)


def public(data: Any) -> Any:
    """JSON with `without_paths` applied to each text. Plotly's `bdata` is base 64, and no text."""
    if isinstance(data, dict):
        return {key: value if key == "bdata" else public(value) for key, value in data.items()}
    if isinstance(data, list):
        return list(map(public, data))
    return without_paths(data) if isinstance(data, str) else data
