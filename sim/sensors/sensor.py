"""All that a user's model may know of its sensor, and its ways to act."""

from collections.abc import Callable, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from models.arrays import Floats
from sim.clock import seconds, ticks
from sim.sensors.equipment import Equipment
from sim.sensors.fleet_model import Samples
from sim.sensors.payloads import frozen_copy
from sim.sensors.timers import Timer
from sim.settings import limits


class Sensor:
    """What `Learner.create` is given.

    `index` and `name` identify the sensor among the fleet's `count`, and `names` has every name by index.
    `neighbours` maps each neighbour's index to the tolerance γ. `inputs` and `outputs` are the lengths of x and y.
    `kernel`, `loss`, `regularization` and `squared_proximity` are the problem's.
    """

    def __init__(self, equipment: Equipment, names: tuple[str, ...], index: int) -> None:
        self._equipment, mail = equipment, equipment.mail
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
        """The number of this sensor's latest round, from 0. Rounds pass while it is down or has no sample, too.

        At a deadline of a whole period, that is the next round.
        """
        return max(0, (self._mail.now - self._phase) // self._mail.plan.stream.period)

    @cached_property
    def random(self) -> np.random.Generator:
        """This sensor's own seeded draws."""
        return self._mail.world.randomness.generator("learner", self.name)

    def shared_random(self) -> np.random.Generator:
        """A fresh generator that gives every sensor the same draws, as a seed agreed beforehand would."""
        return self._mail.world.randomness.generator("learners' shared seed")

    @property
    def rows(self) -> Samples:
        """All the rows that it holds: its training rows, as its instrument now reads them.

        With `data.order: time`, they are its samples since it had no state.
        """
        return self._equipment.rows.all_of(self.index, self._mail.now)

    def batch(self, size: int) -> Samples:
        """So many of `rows`, drawn with replacement."""
        drawn = self._equipment.rows.batches(np.array([self.index]), whole("size", size), self._mail.now)
        return Samples._make(values[0] for values in drawn)

    def in_neighbours(self, within: float | None = None) -> list[int]:
        """The neighbours that can send to it, or those from which a packet has come `within` so many seconds."""
        return self._mail.neighbourhood.senders(self.index, self._since(within))

    def out_neighbours(self, within: float | None = None) -> list[int]:
        """Those that it can send to, less those that could have been heard `within` so many seconds, and were not.

        It never learns that the far end of a one-way link is gone.
        """
        return self._mail.neighbourhood.receivers(self.index, self._since(within))

    def after(self, delay: float, action: Callable[[], object]) -> Timer:
        """Call `action` in so many seconds or, if the sensor is down then, once it is back with its state.

        The result has `cancel()`.
        """
        if not (delay > 0 and callable(action)):
            raise ValueError("after() takes a number of seconds above 0, and then a function to call")
        return self._equipment.timers.after(self.index, max(1, _ticks(delay)), lambda sensors: action())

    def compute(self, action: Callable[[], object], steps: int = 1) -> None:
        """Call `action` once the sensor has spent its `compute_time` on so many steps, after any earlier ones.

        With no `compute_time`, that is at once. Computing pauses while it is down. Its battery pays for the steps as
        they are queued, and from then on not for updates.
        """
        if not callable(action):
            raise ValueError("compute() takes a function to call, and then a number of steps")
        self._equipment.timers.compute(np.array([self.index]), whole("steps", steps), lambda sensors: action())

    @property
    def busy(self) -> bool:
        """Whether it is computing."""
        return bool(self._equipment.timers.busy[self.index])

    def as_sent(self, values: ArrayLike) -> Floats:
        """A model's numbers as this sensor would send them: unchanged, unless its role `sends` something else."""
        return np.asarray(self._equipment.as_sent(np.array([self.index]), np.array(values, dtype=float)[None])[0])

    def send(self, receiver: int, payload: Any, *, routed: bool = True, packed: bool = False) -> None:
        """Send a copy of `payload` to any sensor, hop by hop; or, if not `routed`, over the one link to a neighbour.

        A payload is a number, an array, or a tuple, list or dict of payloads, and arrives read-only. Each hop is a
        packet, of the header and 8 bytes a number. If it is `packed`, a number costs the bytes of its type, as a key
        too, and it may also hold `bytes`, structured arrays and SciPy's sparse arrays.
        """
        if receiver not in range(self.count):
            raise ValueError(f"there is no sensor {receiver!r}: they go by index, from 0 to {self.count - 1}")
        if routed:
            self._mail.send(self.index, receiver, *frozen_copy(payload, packed))
        elif (edge := self._mail.neighbourhood.edge(self.index, receiver)) is not None:
            self._mail.send_over(edge, *frozen_copy(payload, packed))
        else:
            raise ValueError(f"sensor {receiver} is no neighbour of sensor {self.index}, so one hop cannot reach it")

    def broadcast(self, payload: Any, *, packed: bool = False) -> None:
        """Send a copy of `payload` to each neighbour, as a packet for each."""
        self._mail.broadcast(self.index, *frozen_copy(payload, packed))

    def _since(self, within: float | None) -> int | None:
        if within is None:
            return None
        if not within >= 0:
            raise ValueError("within is a number of seconds, from 0")
        self._mail.look(self.index)
        return self._mail.now - _ticks(within)


def whole(name: str, value: int) -> int:
    """An argument that counts something."""
    if not (isinstance(value, int | np.integer) and value >= 1):
        raise ValueError(f"{name} must be a whole number from 1, and is {value!r}")
    return int(value)


def _ticks(span: float) -> int:
    return ticks(min(float(span), 2 * limits.SECONDS))
