"""A YAML 1.2 text as plain data, with the line of each key."""

import re
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import ScalarNode

from sim.settings import limits
from sim.settings.errors import InputError, Key
from sim.settings.yaml_size import DEEPEST, check_expansion, too_large

_SHORT = 10_000  # characters; with no alias, such a text is read in a moment
_CORE = "tag:yaml.org,2002:"
_PLAIN_TAGS = {_CORE + kind for kind in ("map", "seq", "str", "int", "float", "bool", "null", "timestamp")}
_WHOLE = re.compile(r"0|-?[1-9]\d*")
# Where libyaml, which knows only YAML 1.1, may give other data. It also accepts a few odd texts that ruamel refuses.
_DISPUTED = re.compile(
    r"""
    [\t\x85\u2028\u2029\ufeff]
    | %(?:YAML|TAG)
    | [|>][-+\d]*\#                              # a comment with no space before it
    | [?!] (?<![^\s\[{,:].)                      # a word that starts as a tag or an explicit key does
    | [&*] (?<![^\s\[{,:].) [\w-]++ [^\s,\]}]    # a sign in the name of an anchor
    | & [\w-]++ \s++ [:\#]                       # an anchor that may stand for a key
    """,
    re.VERBOSE,
)


@lru_cache(maxsize=16)  # since a script may run one file thousands of times
def read_yaml(text: str, name: str) -> tuple[object, dict[Key, str]]:
    """The data, in which aliases have become copies, and the place of each key. The caller must change neither."""
    if len(text) > _SHORT or "*" in text:
        check_expansion(text, name)
    yaml = YAML(typ="safe", pure=True)
    try:
        root = (len(text) > _SHORT and _composed_quickly(text, yaml)) or yaml.compose(text)
        return _built(root, name, yaml)
    except MarkedYAMLError as error:
        mark, problem = error.problem_mark or error.context_mark, str(error.problem or error.context)
        hint = " Indent with spaces, not tabs." if "\\t" in problem else ""
        raise InputError(f"{name}:{mark.line + 1}: this is not valid YAML: {problem}.{hint}") from None
    except (YAMLError, RecursionError, ValueError, TypeError, KeyError) as error:
        raise InputError(f"{name}: this is not valid YAML: {error}") from None


def _composed_quickly(text: str, slow: YAML) -> object:
    """The nodes that `slow` would compose, in a tenth of its time. None for a text that it must judge itself."""
    import yaml  # type: ignore[import-untyped, unused-ignore]

    @cache
    def tag_of(value: str) -> str:
        return str(slow.resolver.resolve(ScalarNode, value, (True, False)))

    class Loader(yaml.CBaseLoader):  # type: ignore[misc, unused-ignore]
        def resolve(self, kind: type, value: str, implicit: tuple[bool, bool]) -> object:
            return tag_of(value) if kind is yaml.ScalarNode and implicit[0] else super().resolve(kind, value, implicit)

    if not _DISPUTED.search(text):
        with suppress(yaml.YAMLError, UnicodeError):
            root = yaml.compose(text, Loader)
            return root if isinstance(root, yaml.CollectionNode) else None
    return None


def _built(root: Any, name: str, yaml: YAML) -> tuple[object, dict[Key, str]]:
    places: dict[Key, str] = {(): name}
    budget = limits.SCENARIO_VALUES

    @cache
    def scalar(tag: str, text: str) -> object:
        # Dates, and whole numbers such as 007 or 1_2, stay as they were typed, in case they are names.
        if tag == _CORE + "timestamp" or (tag == _CORE + "int" and not _WHOLE.fullmatch(text)):
            return text
        return yaml.constructor.construct_object(ScalarNode(tag, text, None, None))

    def build(node: Any, key: Key, line: int) -> Any:
        nonlocal budget
        budget -= 1
        if key:
            places[key] = f"{name}:{line + 1}"
        if budget < 0 or len(key) > DEEPEST:
            raise too_large(name)
        if (tag := str(node.tag)) not in _PLAIN_TAGS:
            raise InputError(f"{name}:{line + 1}: the tag {tag} has no meaning in a scenario. Remove it.")
        if node.id == "scalar":
            return scalar(tag, node.value)
        if node.id == "sequence":
            return [build(item, (*key, n), item.start_mark.line) for n, item in enumerate(node.value)]
        own: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        for label, item in node.value:
            word, row = str(label.value), label.start_mark.line
            if label.id != "scalar":
                raise InputError(f"{name}:{row + 1}: a key should be a word, not a list or a group of keys.")
            if word == "<<":
                merged = build(item, key, row)
                for source in merged if isinstance(merged, list) else [merged]:
                    inherited = dict(source) | inherited
            elif word in own:
                first = places[(*key, word)]
                raise InputError(f"{name}:{row + 1}: the key '{word}' is repeated from {first}. Keep one of them.")
            else:
                own[word] = build(item, (*key, word), row)
        return inherited | own

    return None if root is None else build(root, (), 0), places
