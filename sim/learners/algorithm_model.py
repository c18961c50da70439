"""The state of an algorithm at all the sensors, and the course of its round."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from models.arrays import Floats, Ints
from models.indices import are_rising, run_length
from models.parametric import mixing
from sim.learners.algorithm import Algorithm
from sim.sensors.fleet import Fleet
from sim.sensors.fleet_model import FleetModel, Replies, Samples
from sim.sensors.lateness import warn_if_often_late
from sim.settings.errors import RunError
from sim.settings.plugins import broken
from sim.settings.warning import warn

_NUMBERS_AT_ONCE = 2_000_000
_SENSORS_REVIEWED, _ROWS_REVIEWED, _MOSTLY_DEAD = 10, 200, 0.9
RAISE_DEADLINE = "raise the sensors' `deadline` and `period`"


class AlgorithmModel(FleetModel):
    """As it stands, decentralised SGD. A subclass changes any of `step`, `send` and `mix`.

    With its sample, a sensor that is not busy starts to compute. Then it takes `local_steps` steps, and sends. It mixes
    at its deadline or, if that has passed, at once. `parameters` has a vector for each sensor. `shares` has, for each
    edge of the problem, the Metropolis weight that its owner gives to its neighbour.
    """

    def __init__(self, fleet: Fleet, settings: Algorithm) -> None:
        self.fleet, self.settings, problem = fleet, settings, fleet.problem
        self._model = settings.model._sized(fleet.inputs, fleet.outputs)
        self._start = self._model._start(fleet.shared_random())
        self._packing = settings._packing(len(self._start))
        self.parameters = np.tile(self._start, (fleet.count, 1))
        self.shares = 1 / (1 + np.maximum(problem.degrees[problem.owner], problem.degrees[problem.neighbour]))
        self._steps, self._all_steps = np.zeros(fleet.count, dtype=np.int64), 0
        self._computed = self._computed_late = 0
        self._has_sent, self._overdue = np.zeros((2, fleet.count), dtype=bool)
        self._cleared: list[np.ndarray[Any, Any]] = [self._steps, self._has_sent, self._overdue]

    def __setattr__(self, name: str, value: Any) -> None:
        """Compiled code reads `parameters`, and checks no bounds."""
        if name == "parameters" and "_start" in vars(self):
            shape, is_array = (self.fleet.count, len(self._start)), isinstance(value, np.ndarray)
            if not (is_array and value.shape == shape and value.dtype in (np.float64, np.float32)):
                found = f"{value.dtype} of the shape {value.shape}" if is_array else f"a {type(value).__name__}"
                raise ValueError(f"parameters must stay float64 of the shape {shape}, and this is {found}")
        super().__setattr__(name, value)

    def step(self, sensors: Ints) -> None:
        """Take one gradient step."""
        sizes = _required(self.step_sizes, sensors, 1)
        gradients = _required(self.gradients, sensors, self.parameters.shape[1])
        mixing.add_rows(self.parameters, sensors, -sizes.ravel(), gradients)

    def send(self, sensors: Ints) -> None:
        """Share the parameters with the neighbours."""
        vectors = self.fleet.as_sent(sensors, self._vectors(sensors))
        self.fleet.share(sensors, self._packing.pack(vectors), packed=True, only_out=True)

    def mix(self, sensors: Ints) -> None:
        """Average with those that have come. A silent neighbour's share stays with the sensor itself."""
        receivers, _, edges, rows, table = self.fleet.gather(sensors)
        if not len(rows):
            return
        if not self._packing.reads(table):
            raise broken(self.send, "shares rows that the inherited mix() cannot read, so write a mix() too")
        if getattr(self.shares, "shape", None) != self.fleet.problem.owner.shape:
            raise RunError(f"The `shares` of {type(self).__name__} must be an array with a number for each edge.")
        mixing.mix(self.parameters, receivers, self.shares[edges], *self._packing.unpack_rows(table, rows))

    def gradients(self, sensors: Ints) -> Floats:
        """Each one's gradient at its parameters, of a fresh batch's mean loss plus λ/2 times the squared norm."""
        problem, batch, vectors = self.fleet.problem, self.settings.batch, self._vectors(sensors)
        x, y, weight = self.fleet.batches(sensors, None if batch == "all" else batch)

        def slopes_at(outputs: Floats) -> Floats:
            predictions, targets = outputs.reshape(-1, y.shape[2]), y.reshape(-1, y.shape[2])
            return problem.loss.gradients(predictions, targets, weight.ravel() / y.shape[1]).reshape(y.shape)

        with np.errstate(over="ignore", invalid="ignore"):  # a diverging model is the recorder's to report
            gradients = self._model._gradients(vectors, x, slopes_at)
        if problem.regularization:
            mixing.add_scaled(gradients, float(problem.regularization), vectors)
        return gradients

    def step_sizes(self, sensors: Ints) -> Floats:
        """Each one's η, by the schedule and the steps that it has taken, as a column."""
        sizes = np.empty((len(sensors), 1))
        sizes[:] = self.settings.step_after(self._steps[sensors, None] if self.settings.schedule else 0)
        return sizes

    def zeros(self) -> Floats:
        """One more vector for each sensor, which is cleared when that loses its state. Change it only in place."""
        self._cleared.append(vectors := np.zeros(self.parameters.shape))
        return vectors

    def query(self, sensors: Ints, samples: Samples) -> None:
        free = sensors[~self.fleet.busy(sensors)]
        self._has_sent[free] = self._overdue[free] = False
        self.fleet.compute(free, self._work, self.settings.local_steps)

    def update(self, sensors: Ints, samples: Samples, replies: Replies) -> None:
        has_sent = self._has_sent[sensors]
        self._has_sent[sensors], self._overdue[sensors] = False, True
        if len(ready := sensors[has_sent]):
            self.mix(ready)

    def predict(self, sensors: Ints, inputs: Floats) -> Floats:
        if len(sensors) and (length := run_length(sensors)):
            values = self._predict(sensors[::length].copy(), inputs.reshape(-1, length, inputs.shape[1]))
            return values.reshape(len(sensors), -1)
        # Runs of one sensor's rows that are equally long go together.
        values, starts = np.empty((len(sensors), self.fleet.outputs)), np.flatnonzero(np.diff(sensors, prepend=-1))
        lengths = np.diff(starts, append=len(sensors))
        for length in np.unique(lengths).tolist():
            rows = starts[lengths == length, None] + np.arange(length)
            values[rows] = self._predict(sensors[rows[:, 0]], inputs[rows])
        return values

    def predict_shared(self, sensors: Ints, inputs: Floats) -> Floats:
        return self._predict(sensors, np.broadcast_to(inputs, (len(sensors), *inputs.shape)))

    def reset(self, sensor: int) -> None:
        self.parameters[sensor] = self._start
        for values in self._cleared:
            values[sensor] = 0

    def orders(self) -> Ints:
        return np.full(self.fleet.count, len(self._start))

    def updates(self) -> int:
        return self._all_steps

    def state(self, sensor: int) -> Mapping[str, Floats]:
        return {"parameters": self.fleet.as_sent([sensor], self.parameters[[sensor]])[0]}

    def adopt(self, sensor: int, state: Mapping[str, Floats]) -> None:
        self.parameters[sensor] = state["parameters"]

    def saved_state(self, sensor: int) -> Mapping[str, Floats]:
        return {"parameters": self.parameters[sensor]}

    def saved_form(self) -> Mapping[str, Any] | None:
        return self._model._saved_form()

    def _check_created(self) -> None:
        if "_start" not in vars(self):
            raise broken(type(self).__init__, "must call super().__init__(fleet, settings)")
        if hidden := [name for name in ("step", "send", "mix", "gradients") if not callable(getattr(self, name))]:
            raise broken(type(self).__init__, f"sets self.{hidden[0]}, which hides the method of that name")

    def _review(self, sensors: Ints, inputs: Floats) -> None:
        for late, count, what in self._lateness():
            warn_if_often_late(late, count, f"{what}. That can harm learning, though they do not count as lost")
        rows = np.random.default_rng(0).choice(len(inputs), min(len(inputs), _ROWS_REVIEWED), replace=False)
        some = self.parameters[sensors[:: len(sensors) // _SENSORS_REVIEWED + 1]]
        with np.errstate(over="ignore", invalid="ignore"):
            dead = [self._model._dead_shares(vector[None], inputs[rows]) for vector in some]
        if dead and np.mean(dead) >= _MOSTLY_DEAD:
            warn(
                f"Nearly all of a hidden layer's ReLUs have died, as they do if the step, {self.settings.step:g}, is "
                "too long for the inputs' scale. They give 0 for every row tried, and so have no gradient. Try a "
                "smaller step, or none: the data are then scaled, and a step is chosen."
            )

    def _lateness(self) -> list[tuple[int, int, str]]:
        """For each thing that can be late: how many were, of how many, and what to say of them."""
        what = f"updates of {self.settings.kind_name} were computed after the deadline: {RAISE_DEADLINE}"
        return [(self._computed_late, self._computed, what)]

    def _work(self, sensors: Ints) -> None:
        for _ in range(self.settings.local_steps):
            self.step(sensors)
            self._steps[sensors] += 1
        self._all_steps += len(sensors) * self.settings.local_steps
        self.send(sensors)
        overdue = self._overdue[sensors]
        self._has_sent[sensors] = ~overdue
        self._computed += len(sensors)
        if len(late := sensors[overdue]):
            self._computed_late += len(late)
            self.mix(late)

    def _vectors(self, sensors: Ints) -> Floats:
        """Their vectors, to read. Those of a whole fleet in order need no copy."""
        return self.parameters if len(sensors) == self.fleet.count and are_rising(sensors) else self.parameters[sensors]

    def _predict(self, sensors: Ints, inputs: Floats) -> Floats:
        size = len(self._start)
        each = _NUMBERS_AT_ONCE // (size + inputs.shape[1] * (size // self.fleet.inputs + 1)) + 1
        with np.errstate(over="ignore", invalid="ignore"):
            if 0 < len(sensors) <= each:
                return self._model._predict_all(self._vectors(sensors), inputs)
            values = np.empty((*inputs.shape[:2], self.fleet.outputs))
            for part in (slice(first, first + each) for first in range(0, len(sensors), each)):
                values[part] = self._model._predict_all(self._vectors(sensors[part]), inputs[part])
        return values


def _required(method: Callable[[Ints], Floats], sensors: Ints, width: int) -> Floats:
    """Compiled code checks no bounds, so what a subclass gives it must be checked before."""
    returned, shape = method(sensors), (len(sensors), width)
    if (found := getattr(returned, "shape", None)) != shape:
        raise broken(method, f"must give an array of the shape {shape}, and gave {found or type(returned).__name__}")
    return np.asarray(returned, dtype=float)
