"""A fleet's learners before a run: whether they can do what their roles ask, and their defaults."""

from sim.sensors import contract
from sim.sensors.learner import Calibration, Learner
from sim.sensors.settings import FleetSettings
from sim.settings.errors import InputError, Key
from sim.settings.kinds import is_built_in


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


def _calibrated(learner: Learner, calibration: Calibration, key: Key) -> Learner:
    try:
        return contract.created(learner.with_defaults, learner.with_defaults(calibration), Learner)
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
