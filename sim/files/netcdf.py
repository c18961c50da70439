"""Gridded NetCDF, as a table with a row for each grid point that has a value."""

import math
import re
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sim.files.columns import Column, Style, typed_column
from sim.files.contents import check_file, format_of, import_extra, read_bytes, reading
from sim.files.names import by_meaning, find_name, plain
from sim.files.selection import meets, select
from sim.files.table import Table
from sim.settings import limits
from sim.settings.errors import InputError

if TYPE_CHECKING:
    import xarray as xr

# Rows are ordered by these, so that each station's rows stand together.
_AXES = ("lat", "lon", "depth", "time")


def _axis(name: str, attributes: Mapping[str, Any]) -> str | None:
    """Which of our axes a coordinate is, by the CF conventions or by its name."""
    units, standard = (str(attributes.get(key, "")).lower() for key in ("units", "standard_name"))
    if found := re.fullmatch(r"degrees?_?(n|north|e|east)", units):
        return "lat" if found[1][0] == "n" else "lon"
    if " since " in units:
        return "time"
    if str(attributes.get("positive")).lower() == "down" and re.fullmatch("m|met(er|re)s?", units):
        return "depth"
    return next((axis for axis in _AXES if axis in (plain(name), plain(standard))), None)


def _with_our_axes(data: "xr.Dataset") -> "xr.Dataset":
    for name in [*data.coords, *data.data_vars]:
        axis = _axis(str(name), data.variables[name].attrs)
        if axis and axis not in data.variables and (name in data.coords or data[name].ndim < 3):
            data = data.rename_vars({name: axis})
    data = data.set_coords([axis for axis in _AXES if axis in data.variables])
    if "lon" in data.coords:
        east = _column("lon", data["lon"], Style("")).numbers().to_numpy().reshape(data["lon"].shape)
        # Rounded, as 260.1 - 360 is not quite -99.9.
        wrapped = np.where(abs(east) > 180, np.round((east + 180) % 360 - 180, 10), east)
        data = data.assign_coords(lon=(data["lon"].dims, wrapped, data["lon"].attrs))
    return _with_dates(data) if "time" in data.coords else data


def _with_dates(data: "xr.Dataset") -> "xr.Dataset":
    """Time as dates. Where it cannot be, as in a climatology's year 0, it stays a number, beside `month`."""
    import netCDF4
    import xarray as xr

    time = data["time"].variable
    with suppress(ValueError, OverflowError):
        return data.assign_coords(time=xr.coders.CFDatetimeCoder(use_cftime=False).decode(time).load())
    with suppress(ValueError, OverflowError):
        units = time.attrs["units"]
        calendar = "360_day" if units.startswith("month") else time.attrs.get("calendar", "proleptic_gregorian")
        dates = np.asarray(netCDF4.num2date(time.values, units, calendar, has_year_zero=True)).ravel()
        if "month" not in data.variables:
            months = np.reshape([date.month for date in dates], time.shape)
            return data.assign_coords(month=(time.dims, months))
    return data


def _variables(data: "xr.Dataset", wanted: Sequence[str], source: str) -> dict[str, str]:
    """The variables to load, by the names of their columns: those wanted, or else all on the main grid."""
    names = [str(name) for name in data.data_vars]
    named, chosen = by_meaning(names), {}
    descriptions: dict[str, list[str]] = {}
    for variable in names:
        for word in by_meaning(str(data.variables[variable].attrs.get(key)) for key in ("long_name", "standard_name")):
            descriptions.setdefault(word, []).append(variable)
    for name in wanted:
        described = descriptions.get(plain(name), [])
        if found := find_name(name, named.get(plain(name), []), source):
            chosen[found] = found
        elif len(described) == 1 and not find_name(name, map(str, data.coords), source):
            chosen[name] = described[0]
    if chosen:
        return chosen
    if not names:
        raise InputError(f"{source} has no variables beside its axes.")
    grid = set(max((data.variables[name] for name in names), key=lambda values: (values.ndim, values.size)).dims)
    return {name: name for name in names if set(data.variables[name].dims) == grid}


def _column(name: str, values: "xr.DataArray | xr.Variable", style: Style) -> Column:
    flat = values.to_numpy().ravel()
    cells = pd.Series(np.char.decode(flat, "utf-8") if flat.dtype.kind == "S" else flat)
    return typed_column(name, cells, style, str(values.attrs.get("units", "")))


def _cut(data: "xr.Dataset", where: Mapping[str, Any], source: str, style: Style) -> "xr.Dataset":
    """The part of the grid that `where` selects, from west to east, before any of it is loaded."""
    for name, condition in where.items():
        axis = find_name(name, map(str, data.coords), source)
        if axis and data[axis].ndim == 1:
            column = _column(axis, data[axis], style)
            select(Table(source, [column]), {name: condition})  # explains an empty selection
            data = data.isel({data[axis].dims[0]: np.flatnonzero(meets(column, condition))})
    if {"lat", "lon"} <= set(data.coords) and data["lon"].ndim == 1 and data["lon"].dims != data["lat"].dims:
        # This also drops a meridian that the grid holds twice, as 0 and 360.
        data = data.isel({data["lon"].dims[0]: np.unique(data["lon"], return_index=True)[1]})
    return data


def _flatten(data: "xr.Dataset", variables: Mapping[str, str], source: str, style: Style) -> list[Column]:
    axes = [axis for axis in _AXES if axis in data.coords]
    coordinates = dict.fromkeys([*axes, *map(str, data.coords)])
    sizes = {
        dim: size for name in [*coordinates, *variables.values()] for dim, size in data.variables[name].sizes.items()
    }
    points = math.prod(sizes.values())
    if 8 * points * (len(coordinates) + len(variables)) > limits.FILE_BYTES:
        raise InputError(
            f"{source}: a table of its {points:,} grid points is past the limit of {limits.FILE_BYTES:,} "
            f"bytes. Select part of it with data.where, by {', '.join(coordinates)}."
        )
    arrays: dict[str, Any] = {name: data.variables[variables.get(name, name)] for name in [*coordinates, *variables]}
    spread = {name: array.set_dims(sizes) for name, array in arrays.items()}
    # Land, and what lies below the sea bed, are no rows of the table.
    held = np.any([spread[name].notnull() for name in variables], axis=0)
    if not held.any():
        raise InputError(f"{source} has no value of {', '.join(variables)} there. Widen data.where.")
    return [
        _column(name, type(values)("row", values.to_numpy()[held], values.attrs), style)
        for name, values in spread.items()
    ]


def netcdf_table(path: Path, wanted: Sequence[str], where: Mapping[str, Any], style: Style) -> Table:
    """The wanted variables beside their axes. `where` spares loading the rest of the grid."""
    xarray = import_extra("xarray", "netcdf", path)
    import_extra("netCDF4", "netcdf", path)
    check_file(path)
    source = path if format_of(path) == path.suffix.lower() else read_bytes(path)
    with (
        reading(path, "NetCDF"),
        warnings.catch_warnings(action="ignore"),
        xarray.open_dataset(source, engine="netcdf4", decode_times=False, decode_timedelta=False) as file,
    ):
        data = _with_our_axes(file)
        variables = _variables(data, [*wanted, *where] if wanted else (), str(path))
        read = dict.fromkeys(variables.values())
        unread = [str(name) for name in data.data_vars if name not in read]
        data = _cut(data[list(read)], where, str(path), style)
        return Table(str(path), _flatten(data, variables, str(path), style), unread)
