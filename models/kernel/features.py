"""Fixed features that stand in for a kernel, so that a model is a vector which sensors can average."""

import math
from collections import Counter
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from models.arrays import Floats, Ints
from models.kernel.kernels import Kernel


@dataclass(frozen=True)
class Fourier:
    """Random Fourier features: a cosine and a sine at each frequency. Their product is κ on average over draws."""

    frequencies: Floats  # input, frequency

    def __len__(self) -> int:
        return 2 * int(self.frequencies.shape[1])

    def __call__(self, inputs: Floats) -> Floats:
        angles = inputs @ self.frequencies
        waves: Floats = np.concatenate((np.cos(angles), np.sin(angles)), axis=-1)
        return waves / math.sqrt(angles.shape[-1])


@dataclass(frozen=True)
class Monomials:
    """The polynomial kernel's own features. Their product is κ exactly."""

    powers: Floats  # feature, input
    factors: Floats

    def __len__(self) -> int:
        return len(self.factors)

    def __call__(self, inputs: Floats) -> Floats:
        return np.asarray((inputs[..., None, :] ** self.powers).prod(axis=-1) * self.factors)


Features = Fourier | Monomials


def count_features(kernel: Kernel, inputs: int, wanted: int) -> int:
    """How many features `draw_features` gives."""
    return math.comb(inputs + kernel.degree, inputs) if kernel.kind == "polynomial" else wanted + wanted % 2


def draw_features(kernel: Kernel, inputs: int, wanted: int, random: np.random.Generator) -> Features:
    """About `wanted` features, drawn from the kernel's spectrum; for a polynomial kernel, all of its own."""
    scales = kernel.code(inputs).scales
    if kernel.kind == "polynomial":
        return _monomials(kernel.degree, np.append(scales, math.sqrt(kernel.offset)))
    shape = (inputs, (wanted + 1) // 2)
    frequencies = random.standard_cauchy(shape) if kernel.kind == "laplacian" else random.standard_normal(shape)
    if kernel.kind == "matern":
        frequencies /= np.sqrt(random.chisquare(2 * kernel.smoothness, shape[1]) / (2 * kernel.smoothness))
    return Fourier(frequencies * scales[:, None])


def _monomials(degree: int, scales: Floats) -> Monomials:
    """The multinomial expansion, in which the offset is one more input that is always 1."""
    terms = [Counter(axes) for axes in combinations_with_replacement(range(len(scales)), degree)]
    powers = np.array([[term[axis] for axis in range(len(scales))] for term in terms], dtype=float)
    ways = [math.factorial(degree) / math.prod(map(math.factorial, term.values())) for term in terms]
    return Monomials(powers[:, :-1], np.sqrt(ways) * (scales**powers).prod(axis=1))


def metropolis_means(own: Floats, degrees: Ints, receivers: Ints, heard: Floats, senders_degrees: Floats) -> Floats:
    """Mix models, a row each, with the rows that they have `heard`. Those go to `receivers`, in rising order.

    A link weighs the same at both ends, and a silent neighbour's weight stays with the sensor itself. So silence
    shrinks no model and, where both directions of a link are equally reliable, it favours no sensor's data.
    """
    shares = 1 / (1 + np.maximum(senders_degrees, degrees[receivers]))
    firsts = np.flatnonzero(receivers != np.concatenate(([-1], receivers[:-1])))
    mixed = own * (1 - np.bincount(receivers, shares, len(own)))[:, None]
    mixed[receivers[firsts]] += np.add.reduceat(shares[:, None] * heard, firsts)
    return np.asarray(mixed)
