"""What a user's model must return, and errors that point at the method which did not."""

import json
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

from models.arrays import Floats, Ints
from sim.sensors.fleet_model import FleetModel, Samples
from sim.settings.plugins import as_numbers, broken

Method = Callable[..., Any]
T = TypeVar("T")


def created(method: Method, returned: object, base: type[T], *needed: str) -> T:
    """What `method` returned, if it is a `base` with the methods that must be written."""
    if not isinstance(returned, base):
        raise broken(method, f"must return a sim.{base.__name__}, and returned {returned!r:.60}")
    for name in needed:
        if getattr(type(returned), name) is getattr(base, name):
            raise broken(method, f"returned a {type(returned).__name__}, which has no {name}() of its own")
    return returned


def predictions(method: Method, returned: object, rows: int, outputs: int) -> Floats:
    """A row of outputs for each input. With one row or one output, they may come flat."""
    values, shape = as_numbers(method, returned), (rows, outputs)
    if values.shape == shape:
        return values
    if values.ndim < 2 and 1 in shape and values.size == rows * outputs:
        return values.reshape(shape)
    raise broken(method, f"must give the shape {shape}, a row for each input, and gave {values.shape}")


def shared_predictions(model: FleetModel, sensors: Ints, inputs: Floats, outputs: int) -> Floats:
    """Each of these sensors' outputs for all the rows, by sensor, row and output."""
    method, shape = model.predict_shared, (len(sensors), len(inputs), outputs)
    if (predicted := method(sensors.copy(), inputs.copy())) is None:
        predicted = model.predict(sensors.repeat(len(inputs)), np.tile(inputs, (len(sensors), 1)))
        return predictions(model.predict, predicted, len(sensors) * len(inputs), outputs).reshape(shape)
    if (values := as_numbers(method, predicted)).shape != shape:
        raise broken(method, f"gave the shape {values.shape}, and must give {shape}: sensors, rows and outputs")
    return values


def queries(model: FleetModel, sensors: Ints, samples: Samples) -> list[tuple[int, Floats]]:
    """Those of these sensors that ask, each with a copy of its query."""
    if (returned := model.query(sensors.copy(), samples)) is None:
        return []
    if not hasattr(returned, "__len__") or len(returned) != len(sensors):
        raise broken(model.query, f"must give a query for each of the {len(sensors)} sensors, or None")
    each = zip(sensors.tolist(), returned, strict=True)
    return [(sensor, as_numbers(model.query, query).ravel()) for sensor, query in each if query is not None]


def size(method: Method) -> float:
    """The one number that `method` gives, or NaN for None."""
    return float(sizes(method, 1)[0])


def sizes(method: Method, count: int) -> Floats:
    """The `count` numbers that `method` gives, or NaN for None."""
    returned = method()
    values = np.full(count, np.nan) if returned is None else as_numbers(method, returned).ravel()
    if len(values) != count:
        raise broken(method, f"must return one number{'' if count == 1 else ' for each sensor'}, or None")
    return values


def count(method: Method, returned: object) -> int | None:
    """What `method` returned, if that is a whole number from 0, or None."""
    if returned is None or (isinstance(returned, int | np.integer) and returned >= 0):
        return None if returned is None else int(returned)
    raise broken(method, f"must give a whole number or None, and gave {returned!r:.60}")


def plain(method: Method) -> Any:
    """What `method` gives, as JSON holds it."""
    returned = method()
    try:
        return json.loads(json.dumps(returned, default=np.ndarray.tolist))
    except (TypeError, ValueError):
        raise broken(method, f"must give plain data, and gave {returned!r:.60}") from None


def arrays(method: Method, returned: object) -> dict[str, Floats]:
    """Copies of arrays by name."""
    if not (isinstance(returned, Mapping) and all(isinstance(name, str) for name in returned)):
        raise broken(method, "must return a dict of arrays by name")
    return {name: as_numbers(method, values) for name, values in returned.items()}
