"""What a sensor may send, and what that costs."""

import sys
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import numpy as np

NUMBER = 8  # bytes


def frozen_copy(payload: Any, packed: bool) -> tuple[Any, int]:
    """A copy that neither sender nor receivers can change under each other, and its bytes.

    Each number costs 8 bytes or, if the payload is `packed`, what its type takes in memory. So do a packed dict's
    keys, unless they are names, which a protocol fixes beforehand.
    """
    if isinstance(payload, np.ndarray) and is_numeric(payload.dtype, packed):
        array = payload.copy()
        array.flags.writeable = False
        return array, array.nbytes if packed else NUMBER * array.size
    if isinstance(payload, np.integer | np.floating | np.bool_) and packed:
        return payload, payload.nbytes
    if isinstance(payload, int | float | np.integer | np.floating | np.bool_):
        return payload, NUMBER
    if isinstance(payload, tuple | list):
        items = [frozen_copy(item, packed) for item in payload]
        return tuple(item for item, _ in items), sum(size for _, size in items)
    if isinstance(payload, Mapping):
        values, size = frozen_copy(list(payload.values()), packed)
        indices = [key for key in payload if packed and not isinstance(key, str)]
        return MappingProxyType(dict(zip(payload, values, strict=True))), size + frozen_copy(indices, True)[1]
    if packed and isinstance(payload, bytes):
        return payload, len(payload)
    if packed and (sparse := sys.modules.get("scipy.sparse")) and sparse.issparse(payload):
        matrix = payload.asformat("coo" if payload.format in ("lil", "dok", "dia") else payload.format).copy()
        parts = [matrix.data, *(matrix.coords if matrix.format == "coo" else (matrix.indices, matrix.indptr))]
        for part in parts:
            part.flags.writeable = False
        return matrix, sum(part.nbytes for part in parts)
    more = "" if packed else ". With packed=True it may also hold bytes, structured arrays and SciPy's sparse arrays"
    found = f"an array of {payload.dtype}" if isinstance(payload, np.ndarray) else type(payload).__name__
    raise TypeError(f"a payload holds numbers and arrays, in tuples, lists and dicts; not {found}{more}")


def is_numeric(dtype: np.dtype[Any], structured: bool) -> bool:
    """Whether a type holds only numbers, and in named fields only if it may be `structured`."""
    if dtype.names and structured:
        return all(is_numeric(dtype[name].base, True) for name in dtype.names)
    return dtype.kind in "biuf"
