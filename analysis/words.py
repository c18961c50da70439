"""Numbers and lists as they read in a sentence."""

import math
from collections.abc import Sequence

UNKNOWN = "–"
_YEAR = 365.25 * 86_400
_BYTES = ("bytes", "kB", "MB", "GB", "TB")


def number(value: float, signed: bool = False) -> str:
    """Three significant digits, or a whole number in full. `signed` adds a plus sign. A dash stands for NaN."""
    if math.isnan(value):
        return UNKNOWN
    size = abs(value)
    text = f"{size:,.0f}" if 999.5 <= size < 1e12 else f"{size:.3g}".replace("e-0", "e-")
    return ("−" if value < 0 else "+" if signed and value > 0 else "") + text


def share(value: float) -> str:
    """A percentage that reads 0% or 100% only when that is exact."""
    if math.isnan(value):
        return UNKNOWN
    if 0 < value < 0.001:
        return "<0.1%"
    if 0.999 < value < 1:
        return ">99.9%"
    return f"{100 * value:.1f}".removesuffix(".0").replace("-", "−") + "%"


def quantity(value: float, unit: str = "", signed: bool = False) -> str:
    """A number with its metric's unit. A `share` is a percentage, and bytes and seconds take a unit that suits."""
    if math.isnan(value):
        return UNKNOWN
    if unit == "share":
        return ("+" if signed and value > 0 else "") + share(value)
    scale, unit = scaled(unit, abs(value))
    return f"{number(value / scale, signed)} {unit}".strip()


def scaled(unit: str, largest: float) -> tuple[float, str]:
    """What to divide values up to `largest` by, and the unit that they then have."""
    if unit == "s":
        return (_YEAR, "years") if largest >= 2 * _YEAR else (1e-3, "ms") if 0 < largest < 0.1 else time_unit(largest)
    return {"share": (0.01, "%"), "bytes": byte_unit(largest)}.get(unit, (1.0, unit))


def byte_unit(largest: float) -> tuple[float, str]:
    """The size and name of the unit in which to give up to this many bytes."""
    power = sum(largest >= 999.5 * 1000**n for n in range(len(_BYTES) - 1))
    return 1000.0**power, _BYTES[power]


def time_unit(duration: float) -> tuple[float, str]:
    """The seconds in, and the name of, the unit in which to give the times of a run that lasts this long."""
    return (86400.0, "days") if duration >= 864_000 else (3600.0, "h") if duration >= 14_400 else (1.0, "s")


def time(seconds: float, duration: float | None = None) -> str:
    """A time, in the unit of a run of this `duration`, or in a smaller one where it would be less than 1 of that."""
    if not math.isfinite(seconds):
        return UNKNOWN if math.isnan(seconds) else "for ever"
    scale, unit = time_unit(seconds if duration is None else duration)
    if 0 < seconds < scale > 1:
        scale, unit = (3600, "h") if seconds >= 3600 else (60, "min") if seconds >= 600 else (1, "s")
    elif duration is None or 0 < seconds < 0.01:
        scale, unit = scaled("s", seconds)
    # A time that someone set, such as 10.25 s, stays whole. One that was measured needs no more than three digits.
    value = seconds / scale
    exact = math.isclose(value, round(value, 2), rel_tol=1e-9)
    return f"{f'{round(value, 2):,.12g}' if exact else number(value)} {unit}"


def count(how_many: float, noun: str, plural: str = "") -> str:
    """Such as `1 sensor` or `1,200 sensors`."""
    return f"{how_many:,.0f} {noun if how_many == 1 else plural or noun + 's'}"


def listed(items: Sequence[str], most: int = 4) -> str:
    """Such as `a, b and c`. Past `most` items, the rest are counted."""
    words = [*items[: most - 1], f"{len(items) - most + 1} more"] if len(items) > most else list(items)
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


def with_unit(label: str, unit: str) -> str:
    """The title of an axis or a column."""
    if not unit or unit in label.lower().split():
        return label
    return f"{label}, {unit}" if "(" in unit else f"{label} ({unit})"
