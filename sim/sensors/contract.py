"""What a user's model must return, and errors that point at the method which did not."""

import traceback
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from models.arrays import Floats
from sim.clock import seconds
from sim.sensors.learner import Learner, Model
from sim.settings.errors import RunError

F = TypeVar("F", bound=Callable[..., Any])


def blaming(method: F) -> F:
    """Marks a team's method that calls models. An error in the learner's package is reported by file and line."""

    @wraps(method)
    def guarded(team: Any, *arguments: Any) -> Any:
        try:
            return method(team, *arguments)
        except Exception as error:
            blame_learner(team, error)
            raise

    return cast(F, guarded)


def blame_learner(team: Any, error: Exception) -> None:
    """Raise `RunError` if `error` arose in the package of a user's learner."""
    package = type(team.plan.settings.learner).__module__.partition(".")[0]
    if package == "sim" or isinstance(error, RunError):
        return
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if frame.f_globals.get("__name__", "").partition(".")[0] == package:
            place = f"{Path(frame.f_code.co_filename).name}:{line}"
            raise RunError(f"{place}: {type(error).__name__}: {error}, at {seconds(team.now):g} s.") from error


def broken(method: Callable[..., Any], complaint: str) -> RunError:
    """An error with the file and line at which `method` is defined."""
    code = getattr(method, "__code__", None)
    place = f"{Path(code.co_filename).name}:{code.co_firstlineno}: " if code else ""
    return RunError(f"{place}{getattr(method, '__qualname__', method)}() {complaint}.")


def as_numbers(method: Callable[..., Any], returned: object) -> Floats:
    """A copy of what `method` returned, as an array."""
    try:
        if returned is not None:
            return np.array(returned, dtype=float)
    except (TypeError, ValueError):
        pass
    raise broken(method, f"must give numbers, and gave {returned!r:.60}")


def checked_model(learner: Learner, created: object) -> Model:
    """What `create` returned, if it is a model with the methods that must be written."""
    if not isinstance(created, Model):
        raise broken(learner.create, f"must return a sim.Model, and returned {created!r:.60}")
    for name in ("predict", "update"):
        if getattr(type(created), name) is getattr(Model, name):
            raise broken(learner.create, f"returned a {type(created).__name__}, which has no {name}() of its own")
    return created


def checked_predictions(model: Model, inputs: Floats, outputs: int) -> Floats:
    """A model's predictions, a row for each input. With one row or one output, it may give them flat."""
    values, shape = as_numbers(model.predict, model.predict(inputs)), (len(inputs), outputs)
    if values.shape == shape:
        return values
    if values.ndim < 2 and 1 in shape and values.size == len(inputs) * outputs:
        return values.reshape(shape)
    raise broken(model.predict, f"must give the shape {shape}, a row for each input, and gave {values.shape}")
