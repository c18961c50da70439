"""The JSON Schema of scenario files, made from the settings classes and the docstrings under their fields."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import CoreSchema, core_schema

from sim.running.docstrings import attribute_docstrings
from sim.running.scenario import Scenario
from sim.running.sweep import Sweep
from sim.settings.base import Settings


class _ScenarioFile(Scenario):
    """What to simulate."""

    extends: str | None = None
    """A file or a shipped scenario to start from. Mappings merge key by key; lists and values replace."""
    sweep: Sweep | None = None
    """Makes this a study of many runs."""


class _Documented(GenerateJsonSchema):
    def model_schema(self, schema: core_schema.ModelSchema) -> dict[str, Any]:
        made, settings = super().model_schema(schema), schema["cls"]
        # A file that extends another may leave out any key, so only the reference says which are needed.
        made["x-required"] = made.pop("required", [])
        for name, text in _field_docstrings(settings).items():
            made["properties"][settings.model_fields[name].alias or name]["description"] = text
        return made

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> dict[str, Any]:
        is_section = isinstance(schema.get("default"), BaseModel)
        return self.generate_inner(schema["schema"]) if is_section else super().default_schema(schema)

    def field_title_should_be_set(self, schema: CoreSchema | Any) -> bool:
        return False

    def sort(self, value: dict[str, Any], parent_key: str | None = None) -> dict[str, Any]:
        return value


def json_schema() -> dict[str, Any]:
    """The schema that editors use to complete and check scenario files."""
    schema = _ScenarioFile.model_json_schema(schema_generator=_Documented)
    return {"$schema": _Documented.schema_dialect, **schema, "title": "Scenario"}


def _field_docstrings(settings: type[BaseModel]) -> dict[str, str]:
    """Pydantic can read these itself, but only as each class is defined, which would slow every command."""
    bases = [base for base in reversed(settings.__mro__) if issubclass(base, Settings)]
    found = {name: text for base in bases for name, text in attribute_docstrings(base).items()}
    return {name: text for name, text in found.items() if name in settings.model_fields}
