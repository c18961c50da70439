"""A digest of the code that a scenario's plug-ins would run.

A class may have no file, as in a notebook, or a file that has changed since it was loaded. So we follow the live
objects: methods, the globals and modules that they name, and so on, until an installed library is reached.
"""

import dis
import hashlib
import importlib.util
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from copyreg import dispatch_table
from functools import cache, cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from pydantic import BaseModel

from sim.coalition.classifiers import Classifier
from sim.coalition.own.settings import Trained

_OURS = ("sim", "models", "analysis")
_ROOT = Path(__file__).parents[2]
# What Python and pydantic keep in a class or a module for themselves. Some of it changes with use.
_BOOKKEEPING = (
    "__pydantic_",
    "__private_attributes__",
    "_abc_",
    "__annotat",
    "__slotnames__",
    "__signature__",
    "__firstlineno__",
)
_LABELS = {"__module__", "__doc__", "__dict__", "__weakref__", "__dataclass_fields__", "__dataclass_params__"}
_FINDS_CODE = {"eval", "exec", "globals", "__import__", "import_module", "exec_module", "run_path", "run_module"}
_READS = {"read", "readline", "readlines", "read_text", "read_bytes", "read_csv", "read_parquet", "environ", "getenv"}
_READS |= {"load", "loadtxt", "genfromtxt", "fromfile"}


class PluginCode:
    """What some plug-in classes are made of.

    `doubts` names each thing that could change the code and leave `digest` as it is. `reads` is whether the code
    seems to read files or the environment while it runs.
    """

    def __init__(self, classes: tuple[type, ...]) -> None:
        loaded = len(sys.modules)
        self._read(classes)
        if len(sys.modules) != loaded:  # following an import has added to a package that was already read
            self._read(classes)

    def _read(self, classes: tuple[type, ...]) -> None:
        self.doubts: list[str] = []
        self.reads = False
        self._hash, self._seen = hashlib.sha256(), dict[int, tuple[int, object]]()
        self._within = "", False
        for each in classes:
            if _is_installed(sys.modules.get(each.__module__)):
                self._note(_package_digest(each.__module__.partition(".")[0]))
            self._named(each.__name__, each, in_file=False)
        self.digest = self._hash.hexdigest() if classes else ""

    @classmethod
    def of_value(cls, value: object) -> str:
        """A digest of any value, with the code that it leads to."""
        code = cls(())
        code._named("", value, in_file=True)
        return code._hash.hexdigest()

    def _note(self, *facts: object) -> None:
        self._hash.update(ascii(facts).encode())

    def _named(self, name: str, value: object, in_file: bool) -> None:
        """Add a value. One that cannot be read is no matter if it is `in_file`, whose source says how it was made."""
        self._note(name)
        outer, self._within = self._within, (name, in_file)
        try:
            self._add(value)
        finally:
            self._within = outer

    def _add(self, value: Any) -> None:
        if type(value) in (bytes, bytearray):
            self._note(hashlib.sha256(value).hexdigest())
        elif value is None or value is ... or type(value) in (bool, int, float, complex, str):
            self._note(value)
        elif type(value) is tuple:
            self._note("tuple", len(value))
            for item in value:
                self._add(item)
        elif id(value) in self._seen:
            self._note("again", self._seen[id(value)][0])
        else:
            self._seen[id(value)] = len(self._seen), value  # held, so that no other object gets its id
            try:
                self._add_new(value)
            except Exception as error:
                name, in_file = self._within
                if not in_file or isinstance(error, RecursionError):
                    self.doubts.append(f"the value of `{name}` cannot be compared")

    def _add_new(self, value: Any) -> None:
        self._note(type(value).__name__)
        match value:
            case ModuleType() if _is_library(value):
                self._note(value.__name__)
            case ModuleType():
                members = {name: member for name, member in vars(value).items() if not name.startswith("__")}
                self._members(members, self._source(vars(value)))
            case type() if _is_library(sys.modules.get(value.__module__)):
                self._note(value.__module__, value.__qualname__)
            case type():
                self._add((value.__qualname__, value.__bases__))
                own = {n: v for n, v in vars(value).items() if n not in _LABELS and not n.startswith(_BOOKKEEPING)}
                if issubclass(value, BaseModel):
                    fields: dict[str, Any] = {**value.model_fields, **value.__private_attributes__}
                    own |= {name: (field.default, field.default_factory) for name, field in fields.items()}
                self._members(own, self._source(getattr(sys.modules.get(value.__module__), "__dict__", {})))
            case FunctionType():
                self._function(value)
            case CodeType():
                self._add((value.co_code, value.co_consts, value.co_names, value.co_varnames, value.co_exceptiontable))
            case property():
                self._add((value.fget, value.fset, value.fdel))
            case cached_property():
                self._add(value.func)
            case classmethod() | staticmethod():
                self._add(value.__func__)
            case _ if type(value) in (list, dict, type(vars(object))):
                self._add(tuple(value if isinstance(value, list) else value.items()))
            case set() | frozenset():
                self._add(tuple(sorted(value, key=repr)))
            case _ if callable(value) and "__wrapped__" in getattr(value, "__dict__", ()):
                self._add(value.__wrapped__)  # as under `functools.cache` or `numba.njit`
            case _:
                self._add(_as_pickled(value))

    def _members(self, members: Mapping[str, object], in_file: bool) -> None:
        for name in sorted(members):
            self._named(name, members[name], in_file)

    def _function(self, function: FunctionType) -> None:
        space, cells = function.__globals__, {}
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # it has no value yet
                cells[name] = cell.cell_contents
        if _is_library(sys.modules.get(space.get("__name__", ""))):
            # A library's decorator holds the user's function.
            self._note(space["__name__"], function.__qualname__)
            self._members({name: cell for name, cell in cells.items() if callable(cell)}, in_file=True)
            return
        self._add(function.__code__)
        used = {"its defaults": (function.__defaults__, function.__kwdefaults__), **vars(function), **cells}
        steps = list(_steps(function.__code__))
        for at, step in enumerate(steps):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in space and step.argval[:2] != "__":
                used[step.argval] = space[step.argval]
            elif step.opname == "IMPORT_NAME":
                used[f"import {at}"] = _imported(step.argval, space, steps[at - 1].argval, steps[at - 2].argval)
        names = {step.argval for step in steps if step.opcode in dis.hasname}
        builtins = {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}
        for name in sorted(_FINDS_CODE & (names - ({"eval", "exec"} - builtins))):  # a model's eval() is harmless
            self.doubts.append(f"{function.__qualname__} calls `{name}`")
        self.reads |= bool(names & _READS)
        self._members(used, self._source(space))

    def _source(self, space: Mapping[str, Any]) -> bool:
        """Add a module's file, if it has one. A script is left out, since it also holds the study, which may grow."""
        if space.get("__name__") == "__main__" or not (path := Path(space.get("__file__") or "")).is_file():
            return False
        self._note(hashlib.sha256(path.read_bytes()).hexdigest())
        return True


def plugins_in(value: object) -> Iterator[object]:
    """Each group of settings, at any depth, whose class is not Shoal's, and each model named by its path."""
    if isinstance(value, Classifier | Trained) and value.imported:
        yield value
    elif isinstance(value, BaseModel):
        if not _is_ours(sys.modules.get(type(value).__module__)):
            yield value
        yield from plugins_in([getattr(value, name, None) for name in type(value).model_fields])
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from plugins_in(item)


def plugin_classes(settings: BaseModel) -> tuple[type, ...]:
    """The classes of a scenario's plug-ins, each once."""
    classes = (each.imported if isinstance(each, Classifier | Trained) else type(each) for each in plugins_in(settings))
    return tuple(dict.fromkeys(filter(None, classes)))


def _as_pickled(value: object) -> object:
    """What pickle would store of a value: its name, or how to make it and what it holds."""
    parts = dispatch_table[type(value)](value) if type(value) in dispatch_table else value.__reduce_ex__(4)
    return parts if isinstance(parts, str) else (*parts[:3], *(tuple(items or ()) for items in parts[3:5]))


def _steps(code: CodeType) -> Iterator[dis.Instruction]:
    """The instructions of a function, and of the functions and classes within it."""
    yield from (step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _steps(constant)


def _imported(name: str, space: dict[str, Any], members: tuple[str, ...] | None, level: int) -> ModuleType | None:
    """What an import inside a function gives, if that is the user's own code. A library is left unloaded."""
    with suppress(Exception):  # the run will say what is wrong, if it gets there
        spec = None if level else importlib.util.find_spec(name.partition(".")[0])
        if level or (spec and not _is_library(importlib.util.module_from_spec(spec))):
            return __import__(name, space, None, members or (), level)
    return None


def _is_library(module: ModuleType | None) -> bool:
    return _is_ours(module) or _is_installed(module)


def _is_ours(module: ModuleType | None) -> bool:
    return any(_place(module).is_relative_to(_ROOT / name) for name in _OURS)


def _is_installed(module: ModuleType | None) -> bool:
    """Whether a module is part of Python, or of a package that was installed as a copy."""
    if module is None or module.__name__ == "__main__":
        return False
    place = _place(module)
    if place == Path():
        top = module.__name__.partition(".")[0]
        return top in sys.stdlib_module_names or (top != module.__name__ and _is_installed(sys.modules.get(top)))
    return any(place.is_relative_to(folder) for folder in _library_folders())


def _place(module: ModuleType | None) -> Path:
    space = vars(module) if module else {}
    return Path(space.get("__file__") or next(iter(space.get("__path__") or ()), ""))


@cache
def _library_folders() -> set[Path]:
    own = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
    others = [entry for entry in sys.path if Path(entry).name in ("site-packages", "dist-packages", "DLLs")]
    return set(map(Path, [*own, *others, site.getusersitepackages()]))


@cache
def _package_digest(name: str) -> str:
    """A digest of an installed package's Python files. It is taken once, as the package is loaded once."""
    package, digest = sys.modules[name], hashlib.sha256()
    files = [path for folder in getattr(package, "__path__", ()) for path in sorted(Path(folder).rglob("*.py"))]
    for path in filter(Path.is_file, files or [_place(package)]):
        digest.update(path.read_bytes())
    return digest.hexdigest()
