"""The varied keys as a report's axes: their units, and where each value lies."""

from typing import Any

from pydantic import TypeAdapter, ValidationError

from sim.running.scenario import validate
from sim.settings import units
from sim.settings.errors import InputError
from sim.studies.grid import Cell, Grid, shown

_QUANTITIES: dict[str, Any] = {
    "%": units.Share,
    "s": units.Duration,
    "m": units.Distance,
    "m/s": units.Speed,
    "bit/s": units.BitRate,
    "bytes": units.Size,
    "J/bit": units.EnergyPerBit,
}


def describe_axis(grid: Grid, key: str) -> dict[str, Any]:
    """A varied key as `study.json` has it. `positions` is null where the values are not numbers."""
    values = grid.vary[key]
    unit, positions = _quantity(grid, key) or ("", values if all(map(_is_number, values)) else None)
    return {
        "key": key,
        "label": grid.sweep.labels.get(key, key),
        "unit": "share" if unit == "%" else unit,
        "values": [value if _is_number(value) else shown(value) for value in values],
        "positions": positions,
    }


def _quantity(grid: Grid, key: str) -> tuple[str, list[float]] | None:
    """The key's base unit, and its values in that unit.

    A bare number does not say what it measures, so we ask the scenario: the key's unit is the one that it accepts.
    """
    readings = {}
    for unit, quantity in _QUANTITIES.items():
        try:
            readings[unit] = list(map(TypeAdapter(quantity).validate_python, grid.vary[key]))
        except ValidationError:
            continue
    for variant in grid.variants if readings else ():
        document = grid.document(Cell(variant, (0,) * len(grid.vary), 0))
        accepted = []
        for unit, text in [("", "1 of no unit"), *((unit, _spelt(read[0], unit)) for unit, read in readings.items())]:
            try:
                validate(document.overridden(key, text, key))
            except InputError:
                continue
            accepted.append(unit)
        # A name takes any text, and so does a key that this variant's kind drops.
        if accepted and "" not in accepted:
            return accepted[0], readings[accepted[0]]
    return None


def _spelt(number: float, unit: str) -> str:
    return f"{number * 100 if unit == '%' else number} {unit}"


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
