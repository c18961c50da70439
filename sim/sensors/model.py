"""The interface of a learner's state at one sensor."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from models.arrays import Floats

EXPANSION: Mapping[str, Any] = {"kind": "expansion"}


class Sample(NamedTuple):
    """One round's reading: the inputs, the target (one-hot for a label), and its trust weight.

    Inputs and targets are as the problem scales and centres them.
    """

    x: Floats
    y: Floats
    weight: float


class Model:
    """One sensor's state. Only `predict` and `update` must be written.

    In each round Shoal calls `query`, and at the deadline `update`. In between, and at any other time, it may call
    `answer` and `receive`, in the order in which their packets arrive. Sensors go by their index in the fleet. A round
    with no sample, as with `data.order: time`, calls neither `query` nor `update`.
    """

    reply_size: int | None = None
    """How many numbers `answer` returns. By default, one for each output."""

    def predict(self, inputs: Floats) -> ArrayLike:
        """A row of outputs for each row of inputs. The recorder calls this too, so it must change nothing."""
        raise NotImplementedError

    def query(self, sample: Sample) -> ArrayLike | None:
        """As a sample is taken: the numbers to ask every neighbour about, or None to ask nothing."""
        return None

    def answer(self, neighbour: int, query: Floats) -> ArrayLike:
        """The reply to a neighbour's query: by default, the prediction there. It may not send."""
        return self.predict(query[None])

    def update(self, sample: Sample, replies: Mapping[int, Floats]) -> None:
        """At the deadline, learn from the round's sample, and from the replies that came in time, by neighbour."""
        raise NotImplementedError

    def receive(self, sender: int, payload: Any) -> None:
        """Take what another sensor sent or broadcast."""

    def order(self) -> int | None:
        """The model's size, without which `sensors.model_order_mean` is not reported."""
        return None

    def squared_norm(self) -> float | None:
        """The squared Hilbert norm, without which the objective and the optimality gap are not reported."""
        return None

    def state(self) -> Mapping[str, ArrayLike]:
        """Named arrays that describe the function. They are saved, and sent to a newcomer that asks."""
        return {}

    def adopt(self, state: Mapping[str, Floats]) -> None:
        """Start from a neighbour's `state`."""

    def saved_form(self) -> Mapping[str, Any] | None:
        """`{"kind": "expansion"}`, if `state` is `points` and `weights` of the problem's kernel.

        `load_models` can then predict. Otherwise only the arrays load.
        """
        return None
