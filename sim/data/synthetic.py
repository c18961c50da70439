"""Stations that sample a smooth random field."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from models.arrays import Floats, Ints
from models.channel.geometry import cartesian
from models.draws import Randomness
from models.kernel.problem import Rows
from sim.data.settings import Synthetic
from sim.data.stations import Stations
from sim.network.sites import Sites
from sim.settings import limits
from sim.settings.errors import InputError

_WAVES = 32
_CHUNK = 50_000


@dataclass(frozen=True)
class Field:
    """A sum of random plane waves. Its covariance is Gaussian in position, input and time, on average over seeds."""

    phases: Floats  # station, wave
    along_inputs: Floats  # input, wave
    along_time: Floats  # wave

    def __call__(self, stations: Ints, inputs: Floats, times: Floats | None = None) -> Floats:
        """The field's values, at time 0 unless `times` are given."""
        values = np.empty((len(stations), 1))
        for first in range(0, len(stations), _CHUNK):
            rows = slice(first, first + _CHUNK)
            angles = inputs[rows] @ self.along_inputs
            angles += self.phases[stations[rows]]
            if times is not None:
                angles += times[rows, None] * self.along_time
            values[rows, 0] = np.sqrt(2 / _WAVES) * np.cos(angles, out=angles).sum(axis=1)
        return values

    def change(self, stations: Ints, inputs: Floats, times: Floats) -> Floats:
        """How far the field has moved since time 0."""
        return self(stations, inputs, times) - self(stations, inputs)

    def rows(self, randomness: Randomness, purpose: str, each: int, noise: float) -> Rows:
        """`each` rows for every station, at random inputs."""
        count = len(self.phases)
        owners = np.repeat(np.arange(count), each)
        inputs = randomness.generator(purpose, "inputs").random((len(owners), len(self.along_inputs)))
        errors = noise * randomness.generator(purpose, "noise").standard_normal((len(owners), 1))
        return Rows(np.arange(count + 1) * each, inputs, self(owners, inputs) + errors, np.ones(len(owners)))


def make_stations(settings: Synthetic, named: Sites | None, order: str, randomness: Randomness) -> Stations:
    """Stations at the `named` nodes or, with none, scattered at random."""
    count = settings.nodes or (len(named.names) if named else 0)
    if not count:
        raise InputError("Say how many sensors there are.", "data.synthetic.nodes")
    if named and count > len(named.names):
        raise InputError(f"The network's file has only {len(named.names)} nodes.", "data.synthetic.nodes")
    if (values := count * (settings.rows + settings.test_rows) * settings.inputs) > limits.SYNTHETIC_VALUES:
        message = f"{values:,} input values are past the limit of {limits.SYNTHETIC_VALUES:,}. Use fewer rows."
        raise InputError(message, "data.synthetic.rows")

    scattered = randomness.generator("positions").random((count, 2)) * settings.spacing * np.sqrt(count)
    sites = named.only(named.names[:count]) if named else Sites([str(n) for n in range(count)], scattered)
    places, spacing = scattered, settings.spacing
    if named and sites.placed:
        # A node of unknown position is taken to stand in the middle of the others.
        places = cartesian(sites.positions, sites.degrees)
        places = np.where(np.isnan(places), np.nanmean(places, axis=0), places)
        spacing = float(np.ptp(places, axis=0).max() / np.sqrt(count)) or spacing

    draws = randomness.generator("field")
    along_space = draws.standard_normal((3, _WAVES))[: places.shape[1]] / (settings.correlation or 5 * spacing)
    field = Field(
        places @ along_space + draws.uniform(0, 2 * np.pi, _WAVES),
        along_time=draws.standard_normal(_WAVES) / (settings.drift or np.inf),
        along_inputs=draws.standard_normal((settings.inputs, _WAVES)) / settings.bandwidth,
    )
    return Stations(
        sites,
        partial(field.rows, randomness, "training rows", settings.rows, settings.noise),
        partial(field.rows, randomness, "test rows", settings.test_rows, 0.0),
        input_names=[f"x{axis + 1}" for axis in range(settings.inputs)],
        output_names=["value"],
        order=order,
        change=field.change if settings.drift else None,
    )
