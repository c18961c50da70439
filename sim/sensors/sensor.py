"""All that a user's model may know of its sensor, and its way to send."""

from collections.abc import Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np

from sim.clock import seconds
from sim.sensors.mail import Mail


class Sensor:
    """What `Learner.create` is given.

    `index` and `name` identify the sensor among the fleet's `count`, and `names` has every name by index.
    `neighbours` maps each neighbour's index to the tolerance γ. `inputs` and `outputs` are the lengths of x and y.
    `kernel`, `loss`, `regularization` and `squared_proximity` are the problem's.
    """

    def __init__(self, mail: Mail, names: tuple[str, ...], index: int) -> None:
        plan, problem, edges = mail.plan, mail.problem, mail.problem.edges(index)
        self.index, self.name, self.count, self.names = index, names[index], len(names), names
        tolerances = zip(problem.neighbour[edges].tolist(), problem.tolerance[edges].tolist(), strict=True)
        self.neighbours: Mapping[int, float] = MappingProxyType(dict(tolerances))
        self.inputs, self.outputs = plan.inputs, plan.outputs
        self.kernel, self.loss = problem.kernel, problem.loss
        self.regularization, self.squared_proximity = problem.regularization, problem.squared_proximity
        self._mail, self._phase = mail, int(plan.stream.phases[index])

    @property
    def time(self) -> float:
        """Simulated seconds since the start."""
        return seconds(self._mail.now)

    @property
    def round(self) -> int:
        """The number of this sensor's latest round, from 0. Rounds pass while it is down or has no sample, too."""
        return max(0, (self._mail.now - self._phase) // self._mail.plan.stream.period)

    @cached_property
    def random(self) -> np.random.Generator:
        """This sensor's own seeded draws."""
        return self._mail.world.randomness.generator("learner", self.name)

    def shared_random(self) -> np.random.Generator:
        """A fresh generator that gives every sensor the same draws, as a seed agreed beforehand would."""
        return self._mail.world.randomness.generator("learners' shared seed")

    def send(self, receiver: int, payload: Any) -> None:
        """Send a copy of `payload` to any sensor, hop by hop.

        A payload is a number, an array, or a tuple, list or dict of payloads. Each number costs 8 bytes.
        """
        if receiver not in range(self.count):
            raise ValueError(f"there is no sensor {receiver!r}: they go by index, from 0 to {self.count - 1}")
        self._mail.send(self.index, receiver, *frozen_copy(payload))

    def broadcast(self, payload: Any) -> None:
        """Send a copy of `payload` to each neighbour, as a packet for each."""
        self._mail.broadcast(self.index, *frozen_copy(payload))


def frozen_copy(payload: Any) -> tuple[Any, int]:
    """A copy that neither sender nor receivers can change under each other, and how many numbers it holds."""
    if isinstance(payload, np.ndarray) and payload.dtype.kind in "biuf":
        array = payload.copy()
        array.flags.writeable = False
        return array, array.size
    if isinstance(payload, int | float | np.integer | np.floating | np.bool_):
        return payload, 1
    if isinstance(payload, tuple | list):
        items = [frozen_copy(item) for item in payload]
        return tuple(item for item, _ in items), sum(size for _, size in items)
    if isinstance(payload, Mapping):
        values, size = frozen_copy(list(payload.values()))
        return MappingProxyType(dict(zip(payload, values, strict=True))), size
    raise TypeError(f"a payload holds numbers and arrays, in tuples, lists and dicts; not {type(payload).__name__}")
