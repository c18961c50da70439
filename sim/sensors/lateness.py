"""The warning that many of a fleet's updates came too late."""

from sim.settings.warning import warn

_OFTEN = 0.25


def warn_if_often_late(late: int, count: int, what: str) -> None:
    """`what` ends a sentence that starts with both counts."""
    if late and late >= _OFTEN * count:
        warn(f"{late:,} of {count:,} {what}.")
