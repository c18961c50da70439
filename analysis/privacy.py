"""A published page must not show its author's folders, so a file keeps only its name."""

import os
import re
from typing import Any

# A folder's name may hold spaces, but none at its ends, and none after what looks like the end of a file's name.
_FOLDER = r"""(?! )(?:(?!\.\w{1,7}['",:;)]?\s)[^\\/\n"<>|:])+(?<! )[\\/]+"""
_PATH = re.compile(
    rf"""(?<![^\s'"“‘`(\[{{=,>])(?:[A-Za-z]:[\\/]+(?:{_FOLDER})*|(?:file://|~)?(?:/|\\\\)(?:{_FOLDER})+)"""
)
_YAML_PATH = re.compile(r"""(?m)^(\s*(?:- )?(?:\w+: )?['"]?)((?:/|[A-Za-z]:\\).*[/\\])""")
_ROOT = re.compile(r"/[^/]+")
_HOMES = ("/home", "/Users")
_FILE = re.compile(r"(?:/[^\s/]+)+\.[A-Za-z]")


def without_paths(text: str) -> str:
    """Any text, such as a message that names a file."""
    return _PATH.sub(lambda found: _unless_path(found, 0), text) if "/" in text or "\\" in text else text


def without_folders(scenario: str) -> str:
    """A written scenario or one of its values, in which a path is known to fill its line, whatever it holds."""
    return _YAML_PATH.sub(lambda found: found[1] + _unless_path(found, 2), scenario)


def public(data: Any) -> Any:
    """JSON with `without_paths` applied to each text. Plotly's `bdata` is base 64, and no text."""
    if isinstance(data, dict):
        return {key: value if key == "bdata" else public(value) for key, value in data.items()}
    if isinstance(data, list):
        return list(map(public, data))
    return without_paths(data) if isinstance(data, str) else data


def _unless_path(found: re.Match[str], group: int) -> str:
    """Units and labels, such as /m2/s, start with a slash too. A path names a file, or starts in a real folder."""
    root = _ROOT.match(found[group])
    if not root or root[0] in _HOMES or os.path.isdir(root[0]):  # noqa: PTH112 (Path.is_dir raises on a long name)
        return ""
    return "" if _FILE.match(found.string, found.start(group)) else found[group]
