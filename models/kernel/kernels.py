"""Kernels. Compiled code chooses among them by number, since a function as an argument defeats the cache."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from models.arrays import Floats
from models.compiled import compiled, inlined, inner
from models.kernel.exponential import decay

GAUSSIAN, LAPLACIAN, MATERN, POLYNOMIAL = range(4)
_CODES = {"gaussian": GAUSSIAN, "laplacian": LAPLACIAN, "matern": MATERN, "polynomial": POLYNOMIAL}


class KernelCode(NamedTuple):
    """A kernel as compiled code reads it."""

    kind: int
    scales: Floats  # one over each input's bandwidth
    shape: float  # Matérn's smoothness, or the polynomial's degree
    offset: float


@dataclass(frozen=True)
class Kernel:
    """A kernel on inputs that are first divided by `bandwidth`, a number or one for each input.

    With r the Euclidean distance between two such inputs u and v: `gaussian` is exp(−r²/2); `laplacian` is
    exp(−‖u − v‖₁); `matern` has `smoothness` 0.5, 1.5 or 2.5; `polynomial` is (offset + u·v)^degree.
    """

    kind: Literal["gaussian", "laplacian", "matern", "polynomial"] = "gaussian"
    bandwidth: float | tuple[float, ...] = 1.0
    smoothness: float = 1.5
    degree: int = 2
    offset: float = 1.0

    def __post_init__(self) -> None:
        if self.kind not in _CODES:
            raise ValueError(f"unknown kernel {self.kind!r}; choose from {', '.join(_CODES)}")
        if not np.all(np.isfinite(self.bandwidth) & (np.asarray(self.bandwidth) > 0)):
            raise ValueError("bandwidth must be positive")
        if self.smoothness not in (0.5, 1.5, 2.5):
            raise ValueError("smoothness must be 0.5, 1.5 or 2.5")
        if self.degree < 1 or self.degree % 1 or self.offset < 0:
            raise ValueError("degree must be a whole number from 1, and offset must not be negative")

    def __call__(self, left: ArrayLike, right: ArrayLike) -> Floats:
        """The matrix of kernel values between the rows of `left` and those of `right`."""
        rows, columns = (np.array(side, dtype=float, ndmin=2, order="C") for side in (left, right))
        if rows.shape[1] != columns.shape[1]:
            raise ValueError("both sides need the same number of inputs")
        return _gram(self.code(rows.shape[1]), rows, np.ascontiguousarray(columns.T))

    def code(self, inputs: int) -> KernelCode:
        """This kernel for points with `inputs` coordinates."""
        bandwidth = np.atleast_1d(np.asarray(self.bandwidth, dtype=float))
        if len(bandwidth) not in (1, inputs):
            raise ValueError(f"{len(bandwidth)} bandwidths do not fit {inputs} inputs")
        shape = self.degree if self.kind == "polynomial" else self.smoothness
        return KernelCode(_CODES[self.kind], np.ones(inputs) / bandwidth, float(shape), float(self.offset))


@inlined
def kernel_arguments(kernel: KernelCode, points: Floats, count: int, x: Floats, out: Floats) -> None:
    """The distance or product between `x` and the first `count` columns of `points`, for `kernel_values`."""
    scale, here = kernel.scales[0], x[0]
    for m in range(count):
        out[m] = _term(kernel.kind, points[0, m], here, scale)
    for axis in range(1, len(x)):
        scale, here = kernel.scales[axis], x[axis]
        for m in range(count):
            out[m] += _term(kernel.kind, points[axis, m], here, scale)


@inlined
def _term(kind: int, there: float, here: float, scale: float) -> float:
    if kind == POLYNOMIAL:
        return (there * scale) * (here * scale)
    gap = (there - here) * scale
    return abs(gap) if kind == LAPLACIAN else gap * gap


@inner
def kernel_values(kernel: KernelCode, values: Floats, count: int) -> None:
    """Turn the first `count` arguments in `values` into kernel values."""
    if kernel.kind == POLYNOMIAL:
        for m in range(count):
            values[m] = (kernel.offset + values[m]) ** kernel.shape
    elif kernel.kind == MATERN:
        linear, square = 1.0 * (kernel.shape > 1), (kernel.shape > 2) / 3
        for m in range(count):
            r = math.sqrt(2 * kernel.shape * values[m])
            values[m] = (1 + linear * r + square * r * r) * decay(-r)
    else:
        rate = -0.5 if kernel.kind == GAUSSIAN else -1.0
        for m in range(count):
            values[m] = decay(rate * values[m])


@inlined
def kernel_at_itself(kernel: KernelCode, x: Floats) -> float:
    """κ(x, x)."""
    if kernel.kind != POLYNOMIAL:
        return 1.0
    product = 0.0
    for axis in range(len(x)):
        product += (x[axis] * kernel.scales[axis]) ** 2
    return float((kernel.offset + product) ** kernel.shape)


@compiled
def _gram(kernel: KernelCode, rows: Floats, points: Floats) -> Floats:
    gram = np.empty((len(rows), points.shape[1]))
    for row in range(len(rows)):
        kernel_arguments(kernel, points, points.shape[1], rows[row], gram[row])
        kernel_values(kernel, gram[row], points.shape[1])
    return gram
