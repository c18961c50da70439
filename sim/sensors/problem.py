"""The `sensors.problem` section: what is to be learned."""

from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from models.arrays import Floats, Ints
from models.channel.geometry import distances
from models.kernel import Kernel, Loss
from sim.network.sites import Sites
from sim.settings.base import OneOrMore, Settings
from sim.settings.kinds import AnyKind, Kind
from sim.settings.units import Count, Distance, NonNegative, Positive


class KernelKind(Kind):
    """The base of kernels."""

    family: ClassVar[str] = "kernel"
    home: ClassVar[str] = __name__
    default_kind: ClassVar[str | None] = "gaussian"

    bandwidth: Annotated[OneOrMore[Positive], Field(min_length=1)] | None = None
    """σ: what each input is divided by. One number, or one for each input. By default, a multiple of each input's
    standard deviation: the widest whose leave-one-out error on 300 rows is within 10% of the best.
    """

    def build(self) -> Kernel:
        """The kernel itself, once it has a bandwidth."""
        return Kernel(self.kind, tuple(self.bandwidth or [1.0]), **self.model_dump(exclude={"bandwidth"}))  # type: ignore[arg-type]


class Gaussian(KernelKind):
    """exp(−r² / 2), with r the Euclidean distance in bandwidths. It is smooth: it needs the fewest elements, and blurs
    steps.
    """

    kind: ClassVar[str] = "gaussian"


class Laplacian(KernelKind):
    """exp(−r), with r the sum of the distances along each input, in bandwidths.

    It is rough: dictionaries are larger, and the optimum is often out of reach.
    """

    kind: ClassVar[str] = "laplacian"


class Matern(KernelKind):
    """The Matérn kernel of the Euclidean distance in bandwidths. In roughness it lies between `gaussian` and
    `laplacian`.
    """

    kind: ClassVar[str] = "matern"
    smoothness: Literal[0.5, 1.5, 2.5] = 1.5  # type: ignore[valid-type]
    """How often its functions can be differentiated, plus a half."""


class Polynomial(KernelKind):
    """(offset + u·v)^degree, with u and v the inputs in bandwidths. It is unbounded, so inputs need scaling."""

    kind: ClassVar[str] = "polynomial"
    degree: Annotated[Count, Field(le=20)] = 2
    """The degree. With 1, the model is linear."""
    offset: NonNegative = 1.0
    """The weight of the lower degrees."""


class LossKind(Kind):
    """The base of loss functions."""

    family: ClassVar[str] = "loss_function"
    home: ClassVar[str] = __name__
    classifies: ClassVar[bool] = False

    def build(self) -> Loss:
        """The loss itself."""
        return Loss(self.kind, **self.model_dump())  # type: ignore[arg-type]


class Squared(LossKind):
    """(f − y)², with no factor ½, for a target."""

    kind: ClassVar[str] = "squared"


class Huber(LossKind):
    """The squared loss up to a threshold, and linear beyond it: for a target with outliers."""

    kind: ClassVar[str] = "huber"
    threshold: Positive = 1.0
    """In the target's units."""


class Hinge(LossKind):
    """max(0, 1 + the best other score − the label's), for a label. It gives no probabilities."""

    kind: ClassVar[str] = "hinge"
    classifies: ClassVar[bool] = True


class Logistic(LossKind):
    """−log softmax(f)[label], for a label."""

    kind: ClassVar[str] = "logistic"
    classifies: ClassVar[bool] = True


class Tolerance(Kind):
    """The base of the ways to set γ, how far neighbours may differ."""

    family: ClassVar[str] = "tolerance"
    _methods: ClassVar[tuple[str, ...]] = ("of_edges",)
    home: ClassVar[str] = __name__
    number_means: ClassVar[tuple[str, str] | None] = ("constant", "value")

    def of_edges(self, sites: Sites, owner: Ints, neighbour: Ints) -> Floats:
        """γ for each directed edge."""
        raise NotImplementedError


class Constant(Tolerance):
    """The same for every edge. `tolerance: 0.5` is short for this."""

    kind: ClassVar[str] = "constant"
    value: NonNegative
    """γ, in the units of h."""

    def of_edges(self, sites: Sites, owner: Ints, neighbour: Ints) -> Floats:
        return np.full(len(owner), self.value)


class Decay(Tolerance):
    """exp(−distance / scale) at the start, as in the paper. It binds far neighbours tighter than near ones."""

    kind: ClassVar[str] = "decay"
    scale: Distance
    """The distance at which γ is 1/e."""

    def of_edges(self, sites: Sites, owner: Ints, neighbour: Ints) -> Floats:
        sites.require_positions("A tolerance that decays")
        return np.exp(-distances(sites.positions[owner], sites.positions[neighbour], sites.degrees) / self.scale)


class ProblemSettings(Settings):
    """What is to be learned. Every learner is scored against it."""

    kernel: Annotated[KernelKind, AnyKind()] = Gaussian.model_construct()
    """The space of functions."""
    loss: Annotated[LossKind, AnyKind()] | None = None
    """ℓ, which each sample's trust weight multiplies. By default, `squared` for a target and `logistic` for a label."""
    regularization: NonNegative = 1e-5
    """λ, the weight of half the squared Hilbert norm."""
    proximity: Literal["absolute", "squared"] = "absolute"
    """h: the distance between two neighbours' predictions, or its square."""
    tolerance: Annotated[Tolerance, AnyKind()] | None = None
    """γ, the bound on the mean of h. By default, a distance of a quarter of the target's spread; 1 for labels."""
    scale_inputs: bool | None = None
    """Give each input mean 0 and variance 1. By default, only for a polynomial kernel with no bandwidth, or an
    algorithm with no `step`."""
    center_target: bool | None = None
    """Learn the target less its mean, since models start at 0. By default, only if no bandwidth is given or, for
    an algorithm, no `step`."""
