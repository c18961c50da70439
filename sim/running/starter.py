"""A first scenario: commented, and fitted to a user's table as well as can be guessed."""

import json
import os
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from sim.files.reading import Table, read_table
from sim.settings.errors import InputError

SCHEMA_FILE = "shoal.schema.json"

_STATION_NAMES = ("station", "station_id", "site", "sensor", "sensor_id", "node", "buoy", "location")
_INPUT_NAMES = ("depth", "time", "date", "datetime", "month")
_MOST_STATIONS, _MOST_FEATURES, _MOST_LABELS = 50, 6, 20
_ROWS_TO_HOLD_OUT = 10


def starter(name: str, folder: Path, data: Path | None) -> str:
    """The text of a scenario that will stand in `folder`."""
    templates = Environment(loader=PackageLoader("sim.running"), trim_blocks=True, keep_trailing_newline=True)
    templates.filters["quoted"] = lambda value: json.dumps(value, ensure_ascii=False)
    guesses: dict[str, Any] = {"placed": True}
    if data:
        table, near = read_table(data), Path(os.path.relpath(data, folder))
        source = data.absolute() if near.parts[:2] == ("..", "..") else near
        guesses = {"source": source.as_posix(), "columns": table.columns[:30], **_guess(table)}
    return templates.get_template("new.yaml.j2").render(name=name, schema=SCHEMA_FILE, **guesses)


def _guess(table: Table) -> dict[str, Any]:
    """A table with stations, or with numbers only, is for sensors. One that ends in a label is for a coalition."""
    station, axes = table.first_of(_STATION_NAMES), [table.find("lat"), table.find("lon")]
    if not all(axes) and len(table.columns) >= 4:
        axes = [table.find("x"), table.find("y")]
    places = [axis for axis in axes if axis] if all(axes) else []
    numeric = [column for column in table.columns if table.is_numeric(column)]
    texts = [column for column in table.columns if column not in numeric]
    frame = table.take(numeric, texts, drop_missing=False)
    varied = [column for column in table.columns if frame[column].nunique() > 1]

    last = table.columns[-1]
    if last in texts and last != station and len(varied) > 1 and 1 < frame[last].nunique() <= _MOST_LABELS:
        features = [c for c in varied if c != last and (c in numeric or frame[c].nunique() <= _MOST_LABELS)]
        return {"label": last, "inputs": features[:_MOST_FEATURES], "examples": max(1, min(200, len(frame) // 5))}

    measured = [column for column in varied if column in numeric and column not in (station, *places)]
    if len(measured) < 2:
        raise InputError(
            f"{table.name} needs two numeric columns that vary, an input and a target, besides stations and "
            f"positions; or a last column of labels. Its numeric columns are: {', '.join(numeric) or 'none'}."
        )
    owners = frame.groupby([station] if station else places).ngroup() if station or places else None
    # A good input changes within a station, as depth and time do.
    changing = [c for c in measured if owners is None or frame[c].groupby(owners).nunique().max() > 1] or measured
    natural = [column for column in map(table.find, _INPUT_NAMES) if column in changing]
    others = [column for column in measured if column not in map(table.find, _INPUT_NAMES)]
    target = max(others, key=lambda column: frame[column].count()) if natural and others else measured[-1]
    inputs = [column for column in natural[:1] or measured if column != target][:_MOST_FEATURES]

    usable = frame[[*inputs, target]].notna().all(axis=1)
    count = min(8, int(usable.sum())) if owners is None else owners[usable].nunique()
    return {
        "inputs": inputs,
        "target": target,
        "station": station,
        "placed": bool(places),
        "stations": min(count, _MOST_STATIONS) if owners is None or count > _MOST_STATIONS else None,
        "held_out": usable.sum() >= _ROWS_TO_HOLD_OUT * count,
    }
