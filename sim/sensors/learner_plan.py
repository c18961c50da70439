"""A fleet's learners before a run: whether they can do what their roles ask, and their defaults."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from numpy.typing import NDArray

from models.arrays import Ints
from sim.data.stations import Stations
from sim.sensors import contract
from sim.sensors.learner import Calibration, Learner
from sim.sensors.settings import FleetSettings
from sim.settings.errors import InputError, Key
from sim.settings.kinds import is_built_in


def check_learner_size(settings: FleetSettings, stations: Stations, key: Key) -> None:
    """Refuse a learner that is past a limit, before any row is made."""
    sizes = map(len, (stations.sites.names, stations.input_names, stations.output_names))
    with _blaming_learner(key):
        settings.learner._check_size(settings.problem.kernel, *sizes)


def with_calibrated_learners(settings: FleetSettings, calibration: Calibration, key: Key) -> FleetSettings:
    """The settings, with the defaults of every learner filled in."""
    _check_roles(settings, key)
    main, roles = _calibrated(settings.learner, calibration, key), dict(settings.roles)
    for name, role in settings.roles.items():
        if role.learner:
            own = _calibrated(role.learner, calibration, (*key, "roles", name))
            roles[name] = role.model_copy(update={"learner": own})
            if own._hub is not None:
                message = f"{own.kind_name} learns through one sensor, so it can only be the whole fleet's learner."
                raise InputError(message, (*key, "roles", name, "learner"))
    return settings.model_copy(update={"learner": main, "roles": roles})


def check_row_formats(settings: FleetSettings, members: Mapping[str, Ints], calibration: Calibration, key: Key) -> None:
    """Refuse built-in learners whose shared rows differ. A user's own shows its rows only as it runs."""
    theirs = {name: role.learner for name, role in settings.roles.items() if role.learner and len(members[name])}
    rest = len(calibration.names) - sum(len(members[name]) for name in theirs)
    first: tuple[str, str] | None = None
    lengths = calibration.rows.inputs.shape[1], calibration.rows.targets.shape[1]
    for name, learner in [("", settings.learner)] * bool(rest and theirs) + list(theirs.items()):
        if is_built_in(type(learner)) and (rows := learner._row_format(calibration.problem, *lengths)) is not None:
            first = first or (learner.kind_name, format_of(rows))
            if format_of(rows) != first[1]:
                raise InputError(
                    f"The learners of all roles must share rows of one format. This {learner.kind_name} would share "
                    f"rows of {format_of(rows)}, and another sensor's {first[0]} rows of {first[1]}.",
                    (*key, "roles", name, "learner"),
                )


def format_of(rows: NDArray[Any]) -> str:
    """The type and length of rows, in words."""
    if rows.dtype.names:
        return f"the type {rows.dtype}"
    return f"{rows.shape[1]} numbers" + ("" if rows.dtype == float else f" of {rows.dtype}")


def _calibrated(learner: Learner, calibration: Calibration, key: Key) -> Learner:
    with _blaming_learner(key):
        return contract.created(learner.with_defaults, learner.with_defaults(calibration), Learner)


@contextmanager
def _blaming_learner(key: Key) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(str(error), (*key, "learner", *error.key)) from None


def _check_roles(settings: FleetSettings, key: Key) -> None:
    for learner in settings.learners:
        if settings.compute_time or settings.compute_jitter:
            _require(learner, "compute_time", (*key, "compute_time" if settings.compute_time else "compute_jitter"))
    for name, role in settings.roles.items():
        for setting in ("compute_time", "sends"):
            if getattr(role, setting):
                _require(role.learner or settings.learner, setting, (*key, "roles", name, setting))
        for learner in (settings.learner, role.learner) if role.learner else ():
            if learner._is_compiled:
                raise InputError(
                    f"{learner.kind_name} steps the whole fleet in compiled code, so no role can have another learner "
                    "beside it. To make some of its sensors wrong, give them a fault such as `stuck`.",
                    (*key, "roles", name, "learner"),
                )


def _require(learner: Learner, setting: str, key: Key) -> None:
    """What a user's own learner heeds shows only as it runs."""
    if is_built_in(type(learner)) and setting not in learner._heeds:
        raise InputError(
            f"The {learner.kind_name} learner would ignore this. Remove it, or use an algorithm with a `model`, such "
            "as dsgd.",
            key,
        )
