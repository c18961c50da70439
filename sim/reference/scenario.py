"""The scenario reference, as Markdown made from the JSON Schema."""

import json
import re
from typing import Any

from sim.reference.markdown import document, table
from sim.running.schema import json_schema

Schema = dict[str, Any]

_WORDS = {"integer": "whole number", "string": "text", "boolean": "true or false", "object": "mapping"}
_INTRODUCTION = """Here is every key of a scenario file. [Writing a scenario](scenarios.md) explains `extends`,
`--set` and kinds; [units and limits](input-reference.md) have their own page.
A default with no unit is in seconds, metres, bytes or bits a second."""


class _Page:
    """Writes a section for each group of settings and each family of kinds, the first time that one is met."""

    def __init__(self, schema: Schema) -> None:
        self.definitions = schema["$defs"]
        self.sections: list[tuple[str, Schema]] = [("Scenario", schema)]

    def text(self) -> str:
        parts = [_INTRODUCTION]
        for title, schema in self.sections:  # which grows as links are made
            parts.append(f"## {title}")
            parts += self._family(schema) if "x-family" in schema else self._group(schema)
        return document("Scenario reference", "the source of the JSON Schema", parts)

    def _family(self, schema: Schema) -> list[str]:
        kinds = [option for option in schema["anyOf"] if "const" in option.get("properties", {}).get("kind", {})]
        first = kinds[0]["properties"]
        shared = {key: value for key, value in first.items() if all(k["properties"].get(key) == value for k in kinds)}
        parts = [f"The default kind is `{schema['x-default']}`."] if schema["x-default"] else []
        if shared := {key: value for key, value in shared.items() if key != "kind"}:
            parts += self._group({"description": "Every kind takes:", "properties": shared})
        for kind in kinds:
            own = {key: value for key, value in kind["properties"].items() if key not in {"kind", *shared}}
            parts += [f"### `{kind['properties']['kind']['const']}`", *self._group(kind | {"properties": own})]
        return parts

    def _group(self, schema: Schema) -> list[str]:
        rows = []
        for key, value in schema["properties"].items():
            default = "required" if key in schema.get("x-required", []) else _default(value.get("default"))
            rows.append((f"`{key}`", self._type(value), default, value.get("description", "")))
        return [schema.get("description", ""), table(["Key", "Value", "Default", "Meaning"], rows)]

    def _type(self, schema: Schema) -> str:
        if "$ref" in schema:
            name = schema["$ref"].rsplit("/", 1)[1]
            title = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.split("__")[-1].removesuffix("Settings")).capitalize()
            return self._link(title, self.definitions[name])
        if "x-family" in schema and "const" not in schema["anyOf"][0]["properties"]["kind"]:
            return "a class of yours"
        if "x-family" in schema:
            return self._link(f"Kinds of {schema['x-family'].replace('_', ' ')}", schema)
        if "anyOf" in schema:
            options = [self._type(option) for option in schema["anyOf"] if option.get("type") != "null"]
            is_one_or_more = options[1:] == [f"list of {options[0]}"]
            return f"{options[0]}, or a list" if is_one_or_more else " or ".join(dict.fromkeys(options))
        if choices := schema.get("enum") or ([schema["const"]] if "const" in schema else None):
            return ", ".join(map(_default, choices))
        if schema.get("type") == "array":
            return "pair" if "prefixItems" in schema else f"list of {self._type(schema['items'])}"
        if isinstance(each := schema.get("additionalProperties"), dict) and "$ref" in each:
            return f"mapping of names to {self._type(each)}"
        kind = schema.get("x-unit") or schema.get("type", "anything")
        words: list[str] = kind if isinstance(kind, list) else [kind]
        most = schema.get("maximum") if kind == "integer" else None
        return " or ".join(_WORDS.get(word, word) for word in words) + (f" up to {most:,}" if most else "")

    def _link(self, title: str, schema: Schema) -> str:
        if title not in dict(self.sections):
            self.sections.append((title, schema))
        return f"[{title.lower()}](#{title.lower().replace(' ', '-')})"


def _default(value: object) -> str:
    if value in (None, "", [], {}):
        return ""
    return f"`{value:g}`" if isinstance(value, float) else f"`{json.dumps(value).strip(chr(34))}`"


def page() -> str:
    """The whole page."""
    return _Page(json_schema()).text()
