"""A `kind:` names a class, and the other keys beside it are that class's settings."""

import hashlib
import importlib
import pkgutil
import sys
import traceback
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar, Self

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler, PrivateAttr, SerializationInfo
from pydantic_core import core_schema

from sim.settings.base import Settings, write_path, wrong
from sim.settings.debugging import show_stack, stack_of
from sim.settings.errors import FAILURES, suggest

_PLUGIN_PREFIX = "shoal_plugin_"
_OWN_CLASS = "Name a class of yours, as in mine.py:MyClass."


class Kind(Settings):
    """The base of each family of kinds, such as learners or faults.

    A kind is found by its `kind` among the family's own modules, then among the installed entry points of the
    group `shoal.<family>`. `module:Class` names one in a file beside the scenario, or in an installed module.
    """

    family: ClassVar[str]
    home: ClassVar[str]  # the module or package that holds the built-in kinds
    _usual_home: ClassVar[str | None] = None  # a module of that package to try first, to spare importing them all
    default_kind: ClassVar[str | None] = None
    number_means: ClassVar[tuple[str, str] | None] = None  # the kind and the key that a bare number stands for
    kind: ClassVar[str]
    _methods: ClassVar[tuple[str, ...]] = ()  # a user's kind writes one of these; with none, users can add no kind

    _named: str | None = PrivateAttr(default=None)

    @classmethod
    def expand(cls, value: object) -> object:
        """The settings that a short form stands for. A word is a kind with its defaults."""
        if cls.number_means and (isinstance(value, int | float) or str(value)[:1] in set("0123456789.+-")):
            kind, key = cls.number_means
            return {"kind": kind, key: value}
        return {"kind": value} if isinstance(value, str | type) else value

    @classmethod
    @cache
    def built_in(cls) -> dict[str, type[Self]]:
        """The family's own kinds, by name."""
        home = importlib.import_module(cls.home)
        children = pkgutil.iter_modules(getattr(home, "__path__", []), f"{cls.home}.")
        return cls._kinds_in(home, *(importlib.import_module(child.name) for child in children))

    @classmethod
    def _kinds_in(cls, *modules: ModuleType) -> dict[str, type[Self]]:
        return {
            member.kind: member
            for module in modules
            for member in vars(module).values()
            if isinstance(member, type) and issubclass(member, cls) and "kind" in vars(member)
        }

    @classmethod
    def _find_built_in(cls, name: str) -> type[Self] | None:
        usual = cls._kinds_in(importlib.import_module(cls._usual_home)) if cls._usual_home else {}
        return usual.get(name) or cls.built_in().get(name)

    @classmethod
    def find(cls, name: str | type) -> type[Self]:
        """The class that `name` stands for. Raises ValueError, with advice, if there is none."""
        found: object
        if isinstance(name, type):
            found, name = name, name.__name__
        elif ":" in name:
            module, _, attribute = name.rpartition(":")
            members = vars(import_plugin(module, getattr(name, "folder", Path())))
            if attribute not in members and module == "__main__":
                raise ValueError(
                    f"{attribute} was defined in a notebook or a script. Define it again, or name its file."
                )
            if attribute not in members:
                classes = [key for key, member in members.items() if isinstance(member, type)]
                raise ValueError(f"{module} has no class '{attribute}'. {suggest(attribute, classes)}")
            found = members[attribute]
        elif (found := cls._find_built_in(name.lower().replace("-", "_"))) is None:
            from importlib.metadata import entry_points

            installed = entry_points(group=f"shoal.{cls.family}")
            if name not in installed.names:
                choices = [*cls.built_in(), *installed.names]
                advice = suggest(name, choices) if choices else _OWN_CLASS
                raise ValueError(f"'{name}' is not a kind of {cls.family}. {advice}")
            try:
                found = installed[name].load()
            except FAILURES as error:
                raise ValueError(_load_failure(installed[name].value, error)) from None
        if not (isinstance(found, type) and issubclass(found, cls)):
            if not cls._methods:
                own = ", ".join(cls.built_in())
                raise ValueError(f"Kinds of {cls.family} cannot be added from outside. Choose from: {own}.")
            raise ValueError(f"'{name}' is not a {cls.family}: it must be a subclass of sim.{cls.__name__}.")
        return cls._complete(found)

    @classmethod
    def _complete(cls, found: type[Self]) -> type[Self]:
        if cls._methods and all(getattr(found, method) is getattr(cls, method) for method in cls._methods):
            raise ValueError(f"{found.__name__} needs a method {'() or '.join(cls._methods)}().")
        return found

    @classmethod
    def parse(cls, value: object) -> Self:
        """The kind, with its settings, that a scenario's value stands for."""
        if isinstance(value, cls):
            cls._complete(type(value))
            return value
        settings = cls.expand(value)
        if not isinstance(settings, dict):
            example = next(iter(cls.built_in()), "mine.py:MyClass")
            raise ValueError(f"This should be a {cls.family}, such as {{kind: {example}, ...}}.")
        name = settings.get("kind", cls.default_kind)
        if not isinstance(name, str | type):
            choices = f"Choose from: {', '.join(cls.built_in())}." if cls.built_in() else _OWN_CLASS
            raise wrong("kind", f"A {cls.family} needs a kind. {choices}")
        try:
            chosen, dropped = cls.find(name), {"kind"}
            # Changing only the kind keeps the settings that both kinds have, and drops the old kind's others.
            if replaced := getattr(name, "replaced", None):
                with suppress(ValueError):  # it may be replaced because it is gone, as a notebook's class is
                    old = cls.find(replaced[0] or cls.default_kind or name)
                    dropped |= set(replaced[1]) & set(old.known_keys()) - set(chosen.known_keys())
        except ValueError as error:
            raise wrong("kind", str(error)) from None
        parsed = chosen.model_validate({key: item for key, item in settings.items() if key not in dropped})
        if isinstance(name, str) and (":" in name or not is_built_in(chosen)):
            parsed._named = str(name)
        return parsed

    def _as_mapping(self) -> dict[str, Any]:
        """What `parse` would make this object's settings from."""
        fields = type(self).model_fields
        return {"kind": type(self)} | {
            fields[name].alias or name: getattr(self, name) for name in self.model_fields_set
        }

    @property
    def kind_name(self) -> str:
        """What to call this kind in messages and reports."""
        return self._named.rpartition(":")[2] if self._named else getattr(self, "kind", type(self).__name__)

    def _written(self, info: SerializationInfo) -> dict[str, Any]:
        kind, module = type(self), sys.modules[type(self).__module__]
        name = self._named or self.kind_name
        if is_plugin(module.__name__):
            name = f"{write_path(Path(str(module.__file__)), info)}:{self.kind_name if self._named else kind.__name__}"
        elif not self._named and not is_built_in(kind):
            # A user's class that is given as an object may have inherited the `kind` of a built-in one.
            name = f"{module.__name__}:{kind.__name__}"
        return {"kind": name, **self.model_dump(mode=info.mode, context=info.context)}


class AnyKind:
    """Marks a setting as any kind of its family: `Annotated[Learner, AnyKind()]`."""

    def __get_pydantic_core_schema__(self, family: type[Kind], handler: GetCoreSchemaHandler) -> Any:
        self._family = family
        writer = core_schema.plain_serializer_function_ser_schema(Kind._written, info_arg=True)
        return core_schema.no_info_plain_validator_function(family.parse, serialization=writer)

    def __get_pydantic_json_schema__(self, core: Any, handler: GetJsonSchemaHandler) -> Any:
        family, options = self._family, []
        for name, kind in family.built_in().items():
            kind.model_rebuild()
            schema = dict(handler.resolve_ref_schema(handler(kind.__pydantic_core_schema__)))
            schema["properties"] = {"kind": {"const": name}, **schema["properties"]}
            options.append(schema)
        other = {"type": "string", "not": {"enum": list(family.built_in())}}
        plugin = {"type": "object", "properties": {"kind": other}, "required": ["kind"]}
        short_form = {"type": ["string", "number"]}
        return {"anyOf": [*options, plugin, short_form], "x-family": family.family, "x-default": family.default_kind}


def is_built_in(kind: type) -> bool:
    """Whether a kind is one of Shoal's own."""
    return kind.__module__.startswith("sim.") and "kind" in vars(kind)


def is_plugin(module_name: str) -> bool:
    """Whether a module was loaded from a user's file."""
    return module_name.startswith(_PLUGIN_PREFIX)


def import_plugin(name: str, folder: Path) -> ModuleType:
    """The file `name` or `name`.py in `folder`, or else an installed module. Raises ValueError if it fails.

    A file is loaded by its path under a name of ours, so that a user's `models.py` hides nothing.
    """
    path = (folder / (name if name.endswith(".py") else f"{name}.py")).resolve()
    try:
        if name == "__main__" or not path.is_file():
            return importlib.import_module(name)
        source = path.read_bytes()
        alias = _PLUGIN_PREFIX + hashlib.blake2b(bytes(path) + source, digest_size=8).hexdigest()
        if alias not in sys.modules:
            module = sys.modules[alias] = ModuleType(alias)
            module.__file__ = str(path)
            try:
                exec(compile(source, path, "exec"), vars(module))
            except BaseException:
                del sys.modules[alias]
                raise
        return sys.modules[alias]
    except FAILURES as error:
        if isinstance(error, ModuleNotFoundError) and not path.is_file() and f"{name}.".startswith(f"{error.name}."):
            raise ValueError(f"There is no file {path}, and no installed module '{name}'.") from None
        raise ValueError(_load_failure(name, error)) from None


def _load_failure(name: str, error: BaseException) -> str:
    """What went wrong, and at which line of the plug-in's top level."""
    show_stack(stack_of(error))
    lines = [(at.filename, at.lineno) for at in traceback.extract_tb(error.__traceback__) if at.name == "<module>"]
    if isinstance(error, SyntaxError):
        lines = [(error.filename or name, error.lineno)]
    place = f"{Path(lines[0][0]).name}:{lines[0][1]}: " if lines else ""
    return f"{name} failed to load: {place}{type(error).__name__}: {getattr(error, 'msg', error)}".removesuffix(": ")
