"""The kinds of model that an algorithm can train: each is a vector of parameters with a gradient."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, PrivateAttr

from models.arrays import Floats
from models.parametric.layers import Layers
from sim.sensors import contract
from sim.settings.base import OneOrMore
from sim.settings.kinds import Kind
from sim.settings.plugins import as_numbers, broken
from sim.settings.units import Count, Positive


class ParametricModel(Kind):
    """The base of models. A subclass declares its settings as fields, and writes three methods for one vector."""

    family: ClassVar[str] = "model"
    home: ClassVar[str] = __name__
    _methods: ClassVar[tuple[str, ...]] = ("predict",)
    _lengths: tuple[int, int] = PrivateAttr(default=(0, 0))

    @property
    def inputs(self) -> int:
        """The length of x."""
        return self._lengths[0]

    @property
    def outputs(self) -> int:
        """The length of y."""
        return self._lengths[1]

    def initial(self, random: np.random.Generator) -> ArrayLike:
        """The vector from which every sensor starts."""
        raise NotImplementedError

    def predict(self, parameters: Floats, inputs: Floats) -> ArrayLike:
        """A row of outputs for each row of inputs. For labels they are scores, before any softmax."""
        raise NotImplementedError

    def gradient(self, parameters: Floats, inputs: Floats, slopes: Floats) -> ArrayLike:
        """The gradient in the parameters of the sum of `slopes * predict(parameters, inputs)`."""
        raise NotImplementedError

    def _sized(self, inputs: int, outputs: int) -> Self:
        sized = self.model_copy()
        sized._lengths = inputs, outputs
        for name in [name for name in vars(sized) if isinstance(getattr(type(self), name, None), cached_property)]:
            del vars(sized)[name]
        return sized

    def _size(self) -> int:
        return len(self._start(np.random.default_rng(0)))

    def _start(self, random: np.random.Generator) -> Floats:
        vector = as_numbers(self.initial, self.initial(random))
        if vector.ndim != 1 or not vector.size or not np.isfinite(vector).all():
            raise broken(
                self.initial, f"must give one flat vector of finite numbers, and gave the shape {vector.shape}"
            )
        return vector

    def _predict_all(self, parameters: Floats, inputs: Floats) -> Floats:
        """As `Layers.predict`."""
        each = zip(parameters.copy(), np.broadcast_to(inputs, (len(parameters), *inputs.shape[-2:])), strict=True)
        return np.array(
            [contract.predictions(self.predict, self.predict(*own), len(own[1]), self.outputs) for own in each]
        )

    def _gradients(self, parameters: Floats, inputs: Floats, slopes_at: Callable[[Floats], Floats]) -> Floats:
        """As `Layers.gradients`."""
        gradients, slopes = np.empty(parameters.shape), slopes_at(self._predict_all(parameters, inputs))
        for place, own in enumerate(zip(parameters.copy(), inputs, slopes, strict=True)):
            if (gradient := as_numbers(self.gradient, self.gradient(*own))).shape != (shape := own[0].shape):
                raise broken(
                    self.gradient, f"must give the shape of the parameters, {shape}, and gave {gradient.shape}"
                )
            gradients[place] = gradient
        return gradients

    def _saved_form(self) -> Mapping[str, Any] | None:
        return None

    def _caution(self) -> None:
        """Warn of what a user may not expect of this model."""

    def _dead_shares(self, parameters: Floats, inputs: Floats) -> Floats:
        """As `Layers.dead_shares`, if it is known to have such units."""
        return np.zeros(len(parameters))


class _Dense(ParametricModel):
    """Steps all sensors in a few products of matrices, unless a subclass has a method of its own."""

    @cached_property
    def layers(self) -> Layers:
        """The arithmetic."""
        return Layers((self.inputs, *getattr(self, "hidden", ()), self.outputs), getattr(self, "activation", "relu"))

    def initial(self, random: np.random.Generator) -> ArrayLike:
        return self.layers.initial(random, getattr(self, "output_gain", None) or 1.0)

    def predict(self, parameters: Floats, inputs: Floats) -> ArrayLike:
        return np.asarray(self.layers.predict(parameters[None], inputs)[0])

    def gradient(self, parameters: Floats, inputs: Floats, slopes: Floats) -> ArrayLike:
        return np.asarray(self.layers.gradients(parameters[None], inputs[None], lambda outputs: slopes[None])[0])

    @cached_property
    def _as_built(self) -> bool:
        return type(self).predict is _Dense.predict and type(self).gradient is _Dense.gradient

    def _size(self) -> int:
        return len(self.layers) if self._as_built else super()._size()

    def _predict_all(self, parameters: Floats, inputs: Floats) -> Floats:
        return (self.layers.predict if self._as_built else super()._predict_all)(parameters, inputs)

    def _gradients(self, parameters: Floats, inputs: Floats, slopes_at: Callable[[Floats], Floats]) -> Floats:
        return (self.layers.gradients if self._as_built else super()._gradients)(parameters, inputs, slopes_at)

    def _saved_form(self) -> Mapping[str, Any] | None:
        form = {"kind": "layers", "sizes": self.layers.sizes, "activation": self.layers.activation}
        return form if self._as_built else None


class Linear(_Dense):
    """A weight for each input and output, and a bias for each output. All start at 0."""

    kind: ClassVar[str] = "linear"


class Mlp(_Dense):
    """A multi-layer perceptron. Weights start as He's normal draws, or for `tanh` as LeCun's, and biases at 0."""

    kind: ClassVar[str] = "mlp"
    hidden: Annotated[OneOrMore[Annotated[Count, Field(le=1_000_000)]], Field(min_length=1, max_length=100)] = [32]
    """The width of each hidden layer."""
    activation: Literal["relu", "tanh"] = "relu"
    """What follows each of them."""
    output_gain: Positive | None = None
    """A factor on the last layer's first weights. By default 1 or, with no `step`, the target's spread if less."""

    def _dead_shares(self, parameters: Floats, inputs: Floats) -> Floats:
        known = self._as_built and self.activation == "relu"
        return (self.layers.dead_shares if known else super()._dead_shares)(parameters, inputs)
