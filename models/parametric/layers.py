"""Dense layers with an activation between them, for many vectors of parameters at once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from models.arrays import Floats


@dataclass(frozen=True)
class Layers:
    """`sizes` run from the inputs to the outputs. With only those two, the model is linear.

    A vector holds, for each layer, a matrix with a row for each of its inputs, and a last row of biases.
    `parameters` have a vector for each model, and `inputs` go by model, row and input.
    """

    sizes: tuple[int, ...]
    activation: str = "relu"

    def __len__(self) -> int:
        return self._spans[-1][1]

    def initial(self, random: np.random.Generator, last_gain: float = 1.0) -> Floats:
        """Zeros for a linear model. Else biases of 0, and normal weights: He's for `relu`, and LeCun's for `tanh`."""
        vector, gain = np.zeros((1, len(self))), 2.0 if self.activation == "relu" else 1.0
        for layer in self._matrices(vector) if len(self.sizes) > 2 else ():
            weights = layer[0, :-1]
            weights[:] = random.standard_normal(weights.shape) * np.sqrt(gain / len(weights))
        vector[:, self._spans[-1][0] :] *= last_gain
        return vector.ravel()

    def predict(self, parameters: Floats, inputs: Floats) -> Floats:
        """The outputs, by model, row and output. Rows that all models share need no first axis."""
        return self._forward(self._matrices(parameters), inputs)[-1]

    def gradients(self, parameters: Floats, inputs: Floats, slopes_at: Callable[[Floats], Floats]) -> Floats:
        """For each model, the gradient of a loss whose slopes in the outputs are `slopes_at(outputs)`."""
        matrices, gradients = self._matrices(parameters), np.empty(parameters.shape)
        *seen, outputs = self._forward(matrices, inputs)
        slopes = slopes_at(outputs)
        for depth, own in reversed(list(enumerate(self._matrices(gradients)))):
            np.matmul(seen[depth].mT, slopes, out=own[:, :-1])
            np.einsum("mro->mo", slopes, out=own[:, -1])
            if depth:
                slopes = slopes @ matrices[depth][:, :-1].mT
                slopes *= seen[depth] > 0 if self.activation == "relu" else 1 - np.square(seen[depth])
        return gradients

    def dead_shares(self, parameters: Floats, inputs: Floats) -> Floats:
        """For each model, the share of units that give 0 for every row, in the hidden layer where that is largest."""
        hidden = self._forward(self._matrices(parameters), inputs)[1:-1]
        return np.asarray(np.max([(values == 0).all(axis=1).mean(axis=1) for values in hidden], axis=0))

    @cached_property
    def _spans(self) -> list[tuple[int, int, int]]:
        spans = [(0, 0, 0)]
        for inputs, outputs in pairwise(self.sizes):
            spans.append((spans[-1][1], spans[-1][1] + (inputs + 1) * outputs, outputs))
        return spans[1:]

    def _matrices(self, vectors: Floats) -> list[Floats]:
        return [vectors[:, start:end].reshape(len(vectors), -1, outputs) for start, end, outputs in self._spans]

    def _forward(self, matrices: list[Floats], inputs: Floats) -> list[Floats]:
        values = [inputs]
        for depth, layer in enumerate(matrices, start=1):
            sums = values[-1] @ layer[:, :-1]
            sums += layer[:, -1:]
            if depth < len(matrices):
                sums = np.maximum(sums, 0.0, out=sums) if self.activation == "relu" else np.tanh(sums, out=sums)
            values.append(sums)
        return values
