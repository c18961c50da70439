"""The keys with which a party names its own table or model."""

import re
import sys
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, Literal, Self

from pydantic import PlainSerializer, PlainValidator, SerializationInfo, ValidationInfo, WithJsonSchema, model_validator

from sim.data.settings import Gaps
from sim.settings.base import File, Name, Names, OneOrMore, Settings, find_file, write_path, wrong
from sim.settings.errors import suggest
from sim.settings.kinds import import_plugin, is_plugin


class PartyData(Settings):
    """A party's own table. These keys use the file's own names."""

    source: OneOrMore[File]
    """A table, or several to join on their coordinates."""
    label: Name | None = None
    """The column of classes. By default, the coalition's."""
    weight: Name | None = None
    """A column of trust weights."""
    where: dict[str, Any] = {}
    """As `data.where`."""
    missing: Gaps | dict[Name, Gaps] = []
    """As `data.missing`."""
    columns: Names = []
    """As `data.columns`."""
    sheet: Name | None = None
    """As `data.sheet`."""
    decimal: Literal[".", ","] | None = None
    """As `data.decimal`."""
    date_format: str | None = None
    """As `data.date_format`."""
    encoding: str = "utf-8-sig"
    """As `data.encoding`."""

    @model_validator(mode="after")
    def _columns_differ(self) -> Self:
        if len(set(self.columns)) < len(self.columns):
            raise wrong("columns", f"'{max(self.columns, key=self.columns.count)}' stands twice. Rename one.")
        return self


class Translation(Settings):
    """From the names in a party's own `data` or `trained` model to the coalition's. Other names stay as they are.

    Letter case needs no translation, and units are not converted. Numbered classes need `labels`. A label that no
    request has joins the coalition's, with a warning.
    """

    columns: dict[Name, Name] = {}
    """Such as `{T: temperature}`."""
    labels: dict[Name, Name] = {}
    """Such as `{0: deep, 1: surface}`. Several may become one."""

    @model_validator(mode="after")
    def _columns_stay_apart(self) -> Self:
        if len(set(names := list(self.columns.values()))) < len(names):
            raise wrong("columns", f"Two columns would be called '{max(names, key=names.count)}'.")
        return self


@dataclass(frozen=True)
class Trained:
    """Where a trained model is: in a `file`, which only a plan opens, or in the attribute `model` of `imported`."""

    name: str
    file: Path | None = None
    imported: type | None = None

    @property
    def title(self) -> str:
        """What to call it in reports."""
        return self.file.name if self.file else self.name.rpartition(":")[2]


def _find(value: object) -> Trained:
    if not isinstance(value, str | Path):
        raise ValueError("Give a joblib or ONNX file, or file.py:object. In a script, `__main__:name` names an object.")
    if not (named := re.fullmatch(r"(.+):(\w+)", str(value))):
        if str(value).endswith(".py"):
            raise ValueError(f"Say which object it is, as in {value}:model.")
        return Trained(str(value), find_file(value))
    module = import_plugin(named[1], getattr(value, "folder", Path()))
    if not hasattr(module, named[2]):
        own = [name for name, member in vars(module).items() if name[0] != "_" and not isinstance(member, ModuleType)]
        raise ValueError(f"{named[1]} has no '{named[2]}'. {suggest(named[2], own)}")
    return Trained(str(value), imported=_holder(module, named[2], id(getattr(module, named[2]))))


@lru_cache(maxsize=16)
def _holder(module: ModuleType, name: str, identity: int) -> type:
    """Fingerprints follow code from classes, so an object gets one. A notebook may bind a name anew."""
    return type(name, (), {"model": staticmethod(getattr(module, name)), "__module__": module.__name__})


def _read(value: object, info: ValidationInfo) -> Trained:
    try:
        return _find(value)
    except ValueError as error:
        raise ValueError(f"The model of '{info.data.get('name')}' cannot be loaded. {error}") from None


def _write(trained: Trained, info: SerializationInfo) -> str:
    if trained.imported and is_plugin(module := trained.imported.__module__):
        return f"{write_path(Path(str(sys.modules[module].__file__)), info)}:{trained.title}"
    return write_path(trained.file, info) if trained.file else trained.name


TrainedName = Annotated[Trained, PlainValidator(_read), PlainSerializer(_write), WithJsonSchema({"type": "string"})]
