"""Quantities as scenario files write them (`20 ms`, `350 km`, `9.6 kbit/s`), held in base units."""

import math
import re
from functools import partial
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from sim.settings import limits

_LENGTH = {"m": 1.0, "km": 1e3, "cm": 1e-2, "metres": 1.0, "meters": 1.0, "nmi": 1852.0}
_TIME = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9, "min": 60.0, "h": 3600.0, "d": 86400.0}
_TIME_WORDS = {"millisecond": "ms", "sec": "s", "second": "s", "minute": "min", "hr": "h", "hour": "h", "day": "d"}
_TIME |= {word + plural: _TIME[unit] for word, unit in _TIME_WORDS.items() for plural in ("", "s")}
_SPEED = {"m/s": 1.0, "cm/s": 1e-2, "km/s": 1e3, "km/h": 1 / 3.6, "kn": 1852 / 3600}
_PREFIXES = {"": 1.0, "k": 1e3, "M": 1e6, "G": 1e9, "K": 1e3, "m": 1e6, "g": 1e9}
_BITS = {"bit/s": 1, "B/s": 8, "b/s": 1, "bps": 1, "Bps": 8}
_RATE = {prefix + unit: size * bits for prefix, size in _PREFIXES.items() for unit, bits in _BITS.items()}
_SIZE = {"B": 1.0, "kB": 1e3, "bytes": 1.0, "bits": 1 / 8, "b": 1 / 8, "kb": 125.0, "KB": 1e3, "byte": 1.0}
_ENERGY = {"J/bit": 1.0, "mJ/bit": 1e-3, "uJ/bit": 1e-6, "µJ/bit": 1e-6, "nJ/bit": 1e-9}
# Megawatts and megajoules are listed so that `MW` is not read as milliwatts.
_METRIC = {"": 1.0, "m": 1e-3, "u": 1e-6, "µ": 1e-6, "n": 1e-9, "k": 1e3, "M": 1e6}
_POWER = {f"{prefix}W": size for prefix, size in _METRIC.items()} | {"mw": 1e-3}
_JOULES = {"J": 1.0, "kJ": 1e3, "Wh": 3600.0, "mWh": 3.6, "kWh": 3.6e6} | {f"{p}J": s for p, s in _METRIC.items()}
_CHARGE_AT_VOLTAGE = re.compile(r"(.*?A ?h)\s*(?:(?:at|@|,|x|×)\s*(.*))?", re.IGNORECASE)

_QUANTITY = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(.*?)\s*")


def seconds_in(unit: str) -> float | None:
    """The length of a unit of time, if it is one."""
    return _size(unit, _TIME)


def in_unit(value: float | str, unit: str) -> float:
    """A number, or a text such as `90%` or `2 MB`, in a metric's `unit`. Raises ValueError if it is neither."""
    scaled = {f"{prefix}{unit}": size for prefix, size in (("", 1.0), ("m", 1e-3), ("k", 1e3), ("M", 1e6))}
    sizes = {
        "share": {"%": 0.01},
        "s": _TIME | dict.fromkeys(("year", "years"), 365.25 * _TIME["d"]),  # a battery's life
        "bytes": _SIZE | {"MB": 1e6, "GB": 1e9, "Mb": 1e6 / 8, "Gb": 1e9 / 8},
        "J": scaled,
    }
    if not unit and isinstance(value, str) and not ((match := _QUANTITY.fullmatch(value)) and not match[2]):
        raise ValueError(f"'{value}' is not a number. This metric has no unit; write a decimal point, and no comma.")
    number = float(str(_parse(value, sizes.get(unit, {unit: 1.0}), "a value of this metric")))
    return _is_share(number) if unit == "share" else number


def worded_time(seconds: float, *, up: bool = False, digits: int = 3) -> str:
    """A time as a scenario would write it. With `up`, it is never less than it stands for."""
    unit = next((unit for unit in ("d", "h", "min") if seconds >= 2 * _TIME[unit]), None)
    unit = unit or next((unit for unit in ("s", "ms", "µs") if seconds >= _TIME[unit]), "ns" if seconds else "s")
    number = seconds / _TIME[unit]
    if up and number:
        step = 10.0 ** (math.floor(math.log10(number)) + 1 - digits)
        number = math.ceil(number / step - 1e-9) * step
    return f"{float(f'{number:.{digits}g}'):g} {unit}"


def _size(unit: str, units: dict[str, float]) -> float | None:
    """Letter case is free, except where it tells bytes from bits."""
    if unit in units:
        return units[unit]
    alike = {size for name, size in units.items() if name.casefold() == unit.casefold()}
    return alike.pop() if len(alike) == 1 else None


def _parse(value: object, units: dict[str, float], what: str) -> object:
    if not isinstance(value, str):
        return value
    if match := _QUANTITY.fullmatch(value):
        number, unit = float(match[1]), match[2]
        if not unit:
            return number
        if size := _size(unit, units):
            return number * size if size >= 1 else number / round(1 / size, 9)
    hint = " Write a decimal point, and no separator of thousands." if "," in value else ""
    raise ValueError(f"'{value}' is not {what}. Write a number with one of: {', '.join(list(units)[:8])}.{hint}")


def _quantity(units: dict[str, float], what: str) -> tuple[Any, ...]:
    return (
        BeforeValidator(partial(_parse, units=units, what=what)),
        WithJsonSchema({"type": ["number", "string"], "x-unit": what.split(" ", 1)[1]}),
    )


def _joules(value: object) -> object:
    """A capacity in ampere-hours at a voltage, as joules. Anything else is left as it is."""
    if not (isinstance(value, str) and (match := _CHARGE_AT_VOLTAGE.fullmatch(value.strip()))):
        return value
    if not match[2]:
        raise ValueError(f"'{value}' is a charge, which holds more energy at a higher voltage. Write '{value} at 3 V'.")
    coulombs: Any = _parse(match[1].replace(" h", "h"), {"mAh": 3.6, "Ah": 3600.0}, "a charge")
    return coulombs * _parse(match[2], {"V": 1.0, "mV": 1e-3}, "a voltage")


def _within_limit(seconds: float) -> float:
    if seconds > limits.SECONDS:
        raise ValueError(f"{seconds:g} s is past the limit of {limits.SECONDS:,} s (31 years).")
    return seconds


def _at_least_a_tick(seconds: float) -> float:
    if seconds < 1e-9:
        raise ValueError("This time must be more than 0: at least 1 ns.")
    return seconds


def _is_share(share: float) -> float:
    if not 0 <= share <= 1:
        cure = f" For {share:g} in a hundred, write {share / 100:g} or {share:g}%." if 1 < share <= 100 else ""
        raise ValueError(f"{share:g} is not a share between 0 and 1.{cure}")
    return share


def _not_a_truth_value(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"This should be a number, not {str(value).lower()}.")
    return value


Number = Annotated[float, BeforeValidator(_not_a_truth_value)]
Positive = Annotated[float, Field(gt=0), BeforeValidator(_not_a_truth_value)]
NonNegative = Annotated[float, Field(ge=0), BeforeValidator(_not_a_truth_value)]
Whole = Annotated[int, Field(ge=0), BeforeValidator(_not_a_truth_value)]
Count = Annotated[int, Field(ge=1), BeforeValidator(_not_a_truth_value)]

Share = Annotated[Number, AfterValidator(_is_share), *_quantity({"%": 0.01}, "a share")]
Duration = Annotated[NonNegative, AfterValidator(_within_limit), *_quantity(_TIME, "a time")]
Interval = Annotated[Duration, AfterValidator(_at_least_a_tick)]
Distance = Annotated[Positive, *_quantity(_LENGTH, "a distance")]
Speed = Annotated[NonNegative, *_quantity(_SPEED, "a speed")]
BitRate = Annotated[Positive, *_quantity(_RATE, "a bit rate")]
Size = Annotated[NonNegative, Field(le=1e6, multiple_of=1), *_quantity(_SIZE, "a size in bytes")]
EnergyPerBit = Annotated[NonNegative, *_quantity(_ENERGY, "an energy for each bit")]
Power = Annotated[NonNegative, Field(le=1e5), *_quantity(_POWER, "a power")]
Energy = Annotated[NonNegative, Field(le=1e15), *_quantity(_JOULES, "an energy"), BeforeValidator(_joules)]
Decibels = Annotated[Number, Field(ge=-300, le=300), *_quantity({"dB": 1.0, "dBm": 1.0}, "a level in decibels")]
Absorption = Annotated[NonNegative, Field(le=1e4), *_quantity({"dB/km": 1.0, "dB/m": 1e3}, "a loss in dB/km")]
Frequency = Annotated[Positive, *_quantity({"Hz": 1.0, "kHz": 1e3}, "a frequency")]
Drift = Annotated[NonNegative, Field(le=0.01), *_quantity({"ppm": 1e-6, "%": 0.01}, "a drift")]
