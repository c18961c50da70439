"""Asking the processor for memory before it is needed. That changes no result."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from models.compiled import inlined

_LINE = 64  # bytes that the processor loads at once


def _hint(_: Any, array: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        start = context.make_array(array)(context, builder, values[0]).data
        address = builder.gep(builder.bitcast(start, cgutils.voidptr_t), [values[1]])
        form = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        # For reading, into every level of the cache, as data.
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], form),
            [address, *map(cgutils.int32_t, (0, 3, 1))],
        )

    return types.void(array, types.int64), emit


_load: Any = intrinsic(_hint)


@inlined
def prefetch(array: NDArray[Any], row: int, size: int) -> None:
    """Start to load the first `size` bytes of a row."""
    first = row * array.strides[0]
    for offset in range(0, size, _LINE):
        _load(array, first + offset)
    if size > 8:  # it may end in one line more
        _load(array, first + size - 1)
