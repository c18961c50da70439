"""How hot loops are compiled, cached and called.

`compiled` marks a function that Python calls; `inner` and `inlined` mark those that only these call.
The latter two allocate nothing and count no references, which is most of their speed. None uses fast-math,
so a result never depends on how the optimiser ordered a sum. To load a function that makes an array, Numba imports
much of its compiler, so those that every run calls are given their results' arrays.
"""

import hashlib
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

import numba
from numba.core.types.containers import StructRef
from numba.experimental import structref
from numba.extending import overload

from models.compiler import Cache, PieceCompiler, ProgramCompiler, with_plain_arguments
from models.own_code import sources

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

_ALWAYS = {"error_model": "numpy", "no_cfunc_wrapper": True, "no_rewrites": True}
_INNER = _ALWAYS | {"_nrt": False, "no_cpython_wrapper": True, "pipeline_class": PieceCompiler}


def machine_code_digest(modules: Mapping[str, bytes]) -> str:
    """A digest of the modules with compiled code, and of those whose constants and functions they may take in.

    Numba itself checks only the file of the cached function, and would miss an edit to any other.
    """
    own = {name for name, source in modules.items() if b"\nfrom models.compile" in source}
    imported = {name.decode() for module in own for name in re.findall(rb"\nfrom (\S+) import", modules[module])}
    counted = b"".join(source for name, source in modules.items() if name in own or name in imported)
    return hashlib.blake2b(counted, digest_size=8).hexdigest()


@cache
def cache_folder() -> Path:
    """Where machine code is kept."""
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 (never raises)
    return Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache) / "shoal" / machine_code_digest(sources())


def compiled(function: F) -> F:
    """Compile on first use, and cache the result if any folder can be written."""
    dispatcher = numba.njit(pipeline_class=ProgramCompiler, **_ALWAYS)(function)
    with suppress(RuntimeError):
        dispatcher._cache = Cache(function, str(cache_folder()))
    return cast(F, dispatcher)


def direct(function: F, *examples: object) -> F:
    """A `compiled` function for arguments of exactly the examples' types, without the cost of checking them."""
    return cast(F, function.compile(tuple(map(numba.typeof, examples))))  # type: ignore[attr-defined]


def inner(function: F) -> F:
    """Compile for other compiled functions to call."""
    return cast(F, with_plain_arguments(numba.njit(**_INNER)(function)))


def inlined(function: F) -> F:
    """Compile into each caller: for work done for every packet or dictionary element."""
    return cast(F, with_plain_arguments(numba.njit(forceinline=True, **_INNER)(function)))


@structref.register
class _BoxType(StructRef):  # type: ignore[misc]
    pass


class Box(structref.StructRefProxy, Generic[T]):  # type: ignore[misc]
    """A named tuple of arrays that Python hands to compiled code as one pointer, not array by array."""

    value: T  # readable in compiled code only


structref.define_boxing(_BoxType, Box)


@overload(Box, jit_options=_INNER | {"_nrt": True})  # type: ignore[untyped-decorator]
def _make_box(value: Any) -> Any:
    kind = _BoxType([("value", value)])

    def make(value: Any) -> Any:
        made = structref.new(kind)
        made.value = value
        return made

    return make


@compiled
def box(value: T) -> Box[T]:
    """Put `value` in a box. Its arrays are shared, not copied."""
    return Box(value)
