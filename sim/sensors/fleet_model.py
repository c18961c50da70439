"""The interface of learners that step many sensors at once."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from models.arrays import Floats, Ints

Replies = Mapping[int, Mapping[int, Floats]]
NO_MODEL: Mapping[str, Any] = {"kind": "none"}  # the saved form of sensors that keep no state and predict 0


class Samples(NamedTuple):
    """One round's readings, with a row for each sensor: as `Sample`, stacked."""

    x: Floats
    y: Floats
    weight: Floats


class FleetModel:
    """The state of all a fleet's sensors. Only `predict`, `update` and `reset` must be written.

    It is to a `Fleet` what a `Model` is to a `Sensor`. In each round, the running sensors that take a sample at the
    same time come in one call of `query`, and at their deadline in one of `update`, in order of index. What one sensor
    knows may reach another only in a packet: `check_learner` tests that. A method that gets one `sensor` or many
    `sensors` gets indices.
    """

    def predict(self, sensors: Ints, inputs: Floats) -> ArrayLike:
        """For each row of inputs, the outputs of the sensor named for it, running or not. It must change nothing."""
        raise NotImplementedError

    def predict_shared(self, sensors: Ints, inputs: Floats) -> ArrayLike | None:
        """Each of these sensors' outputs for all the rows, by sensor, row and output, if that is quicker at once."""
        return None

    def query(self, sensors: Ints, samples: Samples) -> Sequence[ArrayLike | None] | Floats | None:
        """For each sensor, the numbers to ask every neighbour about, or None. Or None for all."""
        return None

    def reply_size(self, sensor: int) -> int | None:
        """How many numbers answer this sensor's queries. By default, one for each output."""
        return None

    def answer(self, sensor: int, neighbour: int, query: Floats) -> ArrayLike:
        """A sensor's reply to its neighbour's query: by default, its prediction there. It may not send."""
        return self.predict(np.array([sensor]), query[None])

    def update(self, sensors: Ints, samples: Samples, replies: Replies) -> None:
        """Learn from the round's samples. For each sensor that asked, `replies` has those that came in time."""
        raise NotImplementedError

    def receive(self, sensor: int, sender: int, payload: Any) -> None:
        """Take what `Sensor.send` or `Sensor.broadcast` has brought to a sensor."""

    def reset(self, sensor: int) -> None:
        """A sensor has gone down and lost its state."""
        raise NotImplementedError

    def start(self, sensor: int) -> None:
        """A sensor starts to run: at the beginning, or after it was down."""

    def orders(self) -> ArrayLike | None:
        """Each sensor's model size, for reports."""
        return None

    def squared_norms(self) -> ArrayLike | None:
        """Each sensor's squared Hilbert norm, without which the objective is not reported."""
        return None

    def updates(self) -> int | None:
        """How many samples have been learned from in all, if that is not one for each sensor in each `update`."""
        return None

    def state(self, sensor: int) -> Mapping[str, ArrayLike]:
        """Named arrays that describe a sensor's function, to send to a newcomer that asks."""
        return {}

    def adopt(self, sensor: int, state: Mapping[str, Floats]) -> None:
        """Start a sensor from a neighbour's `state`."""

    def saved_state(self, sensor: int) -> Mapping[str, ArrayLike]:
        """The arrays that are saved with the results. By default, `state`."""
        return self.state(sensor)

    def saved_form(self) -> Mapping[str, Any] | None:
        """As `Model.saved_form`."""
        return None

    def _check_created(self) -> None:
        """Refuse a subclass that the inherited methods cannot work with."""

    def _review(self, sensors: Ints, inputs: Floats) -> None:
        """At the end, warn of what has kept these sensors from learning. `inputs` are those of the training rows."""

    def _vectors(self, sensors: Ints) -> Floats | None:
        """The vectors of parameters of those of these sensors that have the fleet's usual model."""
        return None


class HubModel(FleetModel):
    """Models that learn through one sensor, the `hub`. Scores and reports must know when it is lost."""

    hub: int
    hub_role: str  # what the learner's settings call it
    holds_the_only_model = False  # whether `predict` gives the hub's own model for every sensor
    unheard: Ints  # if so, how many samples each sensor has sent since one of them last arrived
