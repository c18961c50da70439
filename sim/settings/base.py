"""The base of every group of settings, and the types of value that many of them share."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    SerializationInfo,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import PydanticCustomError, core_schema

from sim.settings.errors import suggest

T = TypeVar("T")
_FILE_SCHEMA = {"type": "string", "x-unit": "file"}


def wrong(key: str, message: str) -> PydanticCustomError:
    """The error for a validator of a whole group to raise about one of its keys."""
    return PydanticCustomError("wrong_key", "{message}", {"key": key, "message": message})


class Settings(BaseModel):
    """A group of scenario keys. Each field is a key, and the docstring under it is that key's documentation."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        serialize_by_alias=True,
        defer_build=True,
    )

    @classmethod
    def known_keys(cls) -> list[str]:
        """The keys as a scenario spells them."""
        return [field.alias or name for name, field in cls.model_fields.items()]

    @model_validator(mode="before")
    @classmethod
    def _read_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        keys = _keys_of(cls, cls.__pydantic_complete__)
        for key in data:
            if key[:1].isdigit() and data[key] is None:
                raise wrong(key, "Inside braces, a comma starts a new key. Write a decimal point, as in 0.5.")
            if key not in keys.known:
                raise wrong(key, f"There is no such key. {suggest(key, cls.known_keys())}")
        # A list or a section whose lines are all commented out reads as null, and means that it is empty.
        given = {key: value for key, value in data.items() if value is not None or key not in keys.groups}
        for key, value in given.items():
            if isinstance(value, str) and value.lower() in keys.choices.get(key, ()):
                given[key] = value.lower()
        return given


class _Keys(NamedTuple):
    known: set[str]
    groups: set[str]  # lists and sections
    choices: dict[str, list[object]]  # among them each key's fixed words, which may be in any letter case


@lru_cache(maxsize=1024)
def _keys_of(settings: type[Settings], _built: bool) -> _Keys:
    """Building a class resolves its forward references, so its table is then made anew."""
    fields = settings.model_fields.items()
    return _Keys(
        set(settings.known_keys()),
        {name for name, field in fields if field.default_factory or isinstance(field.default, list | dict | Settings)},
        {
            name: [word for part in (field.annotation, *get_args(field.annotation)) for word in get_args(part)]
            for name, field in fields
        },
    )


def listed(value: object) -> object:
    """A list as it is, and anything else as a list of one."""
    return value if isinstance(value, list | tuple) else [value]


def find_file(value: object) -> Path:
    """The file that a scenario names, relative to the file that names it."""
    if not isinstance(value, str | Path):
        raise ValueError("This should be the path of a file or, from Python, a DataFrame or a graph.")
    path = (getattr(value, "folder", Path()) / Path(value).expanduser()).resolve()
    if not path.is_file():
        nearby = sorted(other.name for other in path.parent.glob("*") if other.is_file())
        raise ValueError(f"There is no file {path}. {suggest(path.name, nearby)}")
    return path


def write_path(path: Path, info: SerializationInfo) -> str:
    """A path as a written scenario has it: as the context's function `path` names it, or else in full."""
    rename: Callable[[Path], str] = (info.context or {}).get("path", str)
    return rename(path)


File = Annotated[Path, PlainValidator(find_file), PlainSerializer(write_path), WithJsonSchema(_FILE_SCHEMA)]


def _exactly_as_typed(name: object) -> object:
    if isinstance(name, bool | float):
        raise ValueError(f"YAML reads this name as {name}, which may not be how it is spelt. Put it in quotes.")
    return name


class _OneOrMore:
    def __get_pydantic_json_schema__(self, core: Any, handler: Any) -> Any:
        schema = handler(core)
        return {"anyOf": [schema["items"], schema]}


class OrShortForm:
    """Marks a group of keys that may be written as the value of its main one."""

    def __get_pydantic_json_schema__(self, core: Any, handler: Any) -> Any:
        return {"anyOf": [handler(core), {"type": ["string", "number"]}]}


class OnDemand:
    """Marks a large group of keys that most scenarios lack. Its checks are built only for those that have it."""

    def __get_pydantic_core_schema__(self, group: type[Settings], handler: Any) -> Any:
        self._group = group
        writer = core_schema.plain_serializer_function_ser_schema(self._written, info_arg=True)
        return core_schema.no_info_plain_validator_function(group.model_validate, serialization=writer)

    def __get_pydantic_json_schema__(self, core: Any, handler: Any) -> Any:
        self._group.model_rebuild()
        return handler(self._group.__pydantic_core_schema__)

    @staticmethod
    def _written(settings: Settings, info: SerializationInfo) -> dict[str, Any]:
        return settings.model_dump(mode=info.mode, context=info.context)


OneOrMore = Annotated[list[T], BeforeValidator(listed), _OneOrMore()]
Name = Annotated[
    str, BeforeValidator(_exactly_as_typed), WithJsonSchema({"type": ["string", "integer"], "x-unit": "name"})
]
Names = OneOrMore[Name]
