"""NetCDF, as a table with a row for each grid point or sample that has a value."""

import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sim.files.cf_layout import AXES, by_sample, identifiers, with_our_axes
from sim.files.cf_values import as_dates, flag_codes, flagged_bad, flags_of, months_of, unclear_meanings, unpacked
from sim.files.columns import Column, typed_column
from sim.files.compression import is_packed
from sim.files.contents import check_file, import_extra, read_bytes, reading
from sim.files.names import by_meaning, count_named, find_name, means, plain, with_matches
from sim.files.selection import meets, select
from sim.files.style import Style
from sim.files.table import Table
from sim.settings import limits
from sim.settings.errors import InputError
from sim.settings.warning import warn

if TYPE_CHECKING:
    import xarray as xr


def _read(data: "xr.Dataset", name: str, source: str) -> "xr.Variable":
    values, outside = unpacked(data.variables[name].to_base_variable())
    if outside:
        warn(f"{source}: {outside:,} values of '{name}' are outside its valid range, and count as missing.")
    return values


def _with_plain_coordinates(data: "xr.Dataset", source: str) -> "xr.Dataset":
    """Longitudes within -180 to 180, and time as dates. Where it cannot be, it stays a number, beside `month`."""
    coordinates = {str(name): _read(data, str(name), source) for name in data.coords}
    if (lon := coordinates.get("lon")) is not None:
        east = _column("lon", lon, Style("")).floats().reshape(lon.shape)
        # Rounded, as 260.1 - 360 is not quite -99.9.
        coordinates["lon"] = lon.copy(data=np.where(abs(east) > 180, np.round((east + 180) % 360 - 180, 10), east))
    if (time := coordinates.get("time")) is not None:
        if (dates := as_dates(time)) is not None:
            coordinates["time"] = dates
        elif "month" not in data.variables and (months := months_of(time)) is not None:
            coordinates["month"] = months
    return data.assign_coords(coordinates)


def _variables(data: "xr.Dataset", wanted: Sequence[str], source: str) -> dict[str, str]:
    """The variables to load, by the names of their columns: those wanted, or else all on the main grid."""
    names = [str(name) for name in data.data_vars]
    named, chosen = by_meaning(names), {}
    descriptions: dict[str, list[str]] = {}
    for variable in names:
        for word in by_meaning(str(data.variables[variable].attrs.get(key)) for key in ("long_name", "standard_name")):
            descriptions.setdefault(word, []).append(variable)
    for name in with_matches(wanted, names):
        described = descriptions.get(plain(name), [])
        if found := find_name(name, named.get(plain(name), []), source):
            chosen[found] = found
        elif len(described) == 1 and not find_name(name, map(str, data.coords), source):
            chosen[name] = described[0]
    if chosen:
        return chosen
    if not names:
        raise InputError(f"{source} has no variables beside its axes.")
    bounds = {values.attrs.get("bounds") for values in data.variables.values()}
    merits = {
        name: (name not in bounds and each.dtype.kind in "iuf", each.size > 0, each.ndim, each.size)
        for name in names
        for each in [data.variables[name]]
    }
    grid = set(data.variables[max(names, key=merits.__getitem__)].dims)
    return {name: name for name in names if set(data.variables[name].dims) == grid}


def _column(name: str, values: "xr.DataArray | xr.Variable", style: Style) -> Column:
    flat = values.to_numpy().ravel()
    cells = pd.Series(flat.astype(object) if flat.dtype.kind == "S" else flat)
    if cells.dtype == object:
        numbers, distinct = cells.factorize()
        texts = [each.decode(errors="replace") if isinstance(each, bytes) else str(each) for each in distinct]
        cells = pd.Series(pd.array([*texts, ""], "str").take(numbers))
    return typed_column(name, cells, style, str(values.attrs.get("units", "")))


def _cut(data: "xr.Dataset", where: Mapping[str, Any], source: str, style: Style) -> "xr.Dataset":
    """The part of the grid that `where` selects, from west to east, before any of it is loaded."""
    for name, condition in where.items():
        axis = find_name(name, map(str, data.coords), source)
        if axis and data[axis].ndim == 1:
            column = _column(axis, data[axis], style)
            select(Table(source, [column]), {name: condition})  # explains an empty selection
            chosen = np.flatnonzero(meets(column, condition))
            data = data.isel({data[axis].dims[0]: chosen})
            style.account.note(
                f"data.where selects {len(chosen):,} of the {len(column.cells):,} places along '{axis}'."
            )
    if (
        {"lat", "lon"} <= set(data.coords)
        and data["lon"].ndim == 1
        and not set(data["lon"].dims) & set(data["lat"].dims)
    ):
        # This also drops a meridian that the grid holds twice, as 0 and 360.
        data = data.isel({data["lon"].dims[0]: np.unique(data["lon"], return_index=True)[1]})
    return data


def _without_flagged(
    values: "xr.Variable", name: str, flags: Mapping[str, "xr.Variable"], source: str
) -> "xr.Variable":
    for flag, codes in flags.items():
        bad = flagged_bad(codes)
        if bad is None:
            varied = len(pd.unique(codes.to_numpy()[codes.notnull().to_numpy()])) > 1
            if varied or np.isin(flag_codes(codes), (3, 4)).any():
                warn(
                    f"{source}: '{flag}' flags the readings of '{name}' without saying which are bad, so all are used. "
                    f"To choose, set data.where, as in {{{flag}: [1]}}."
                )
        elif (bad := bad & values.notnull().to_numpy()).any():
            warn(
                f"{source}: '{flag}' flags {bad.sum():,} values of '{name}' as bad, so their rows lack it. "
                f"To choose for yourself, set data.where, as in {{{flag}: [1, 2, 3]}}."
            )
            values = values.where(~bad)  # type: ignore[no-untyped-call]
        if unclear := unclear_meanings(codes, values.notnull().to_numpy()):
            warn(
                f"{source}: '{flag}' flags readings of '{name}' as {', '.join(unclear[:5])}, and they are used. "
                f"To choose, set data.where, as in {{{flag}: [1]}}."
            )
    return values


def _warn_of_adjusted(data: "xr.Dataset", arrays: Mapping[str, "xr.Variable"], source: str) -> None:
    """Argo keeps what a float sent in TEMP, and what was made of it since in TEMP_ADJUSTED."""
    for name, values in arrays.items():
        if (better := f"{name}_ADJUSTED") in data.variables and better not in arrays:
            adjusted = unpacked(data.variables[better])[0]
            if adjusted.notnull().any() and (changed := int((values.notnull() & (adjusted != values)).sum())):
                warn(
                    f"{source}: '{name}' holds raw readings, and '{better}' corrects or rejects {changed:,} "
                    "of them. Use that one."
                )


def _check_related(data: "xr.Dataset", names: Iterable[str], source: str) -> None:
    """Refuse variables whose table would pair each value of one with each of another."""
    spans = {name: data.variables[name].dims for name in names}
    for (first, ours), (second, theirs) in combinations({dims: name for name, dims in spans.items()}.items(), 2):
        if all(any(data.sizes[dim] > 1 for dim in a if dim not in b) for a, b in ((first, second), (second, first))):
            if any({*first, *second} <= set(dims) for dims in spans.values()):
                continue
            raise InputError(
                f"{source}: '{ours}' lies along {', '.join(map(str, first))}, and '{theirs}' along "
                f"{', '.join(map(str, second))}, so their values cannot be paired. Use variables of one grid."
            )


def _flatten(
    data: "xr.Dataset", variables: Mapping[str, str], flags: Mapping[str, Sequence[str]], source: str, style: Style
) -> list[Column]:
    coordinates = dict.fromkeys([*(axis for axis in AXES if axis in data.coords), *map(str, data.coords)])
    sizes = {
        dim: size for name in [*coordinates, *variables.values()] for dim, size in data.variables[name].sizes.items()
    }
    points = math.prod(sizes.values())
    if 8 * points * (len(coordinates) + len(variables)) > limits.FILE_BYTES:
        raise InputError(
            f"{source}: a table of its {points:,} grid points is past the limit of {limits.FILE_BYTES:,} "
            f"bytes. Select part of it with data.where, by {', '.join(coordinates)}."
        )
    arrays = {name: data.variables[name].to_base_variable() for name in coordinates}
    arrays |= {name: _read(data, own, source) for name, own in variables.items()}
    _warn_of_adjusted(data, arrays, source)
    # Land, and what lies below the sea bed, are no rows of the table. A name or a flag alone makes none.
    measured = [name for name in variables if arrays[name].dtype.kind == "f" and set(arrays[name].dims) == set(sizes)]

    def spread(values: Any) -> Any:
        return values.set_dims(sizes).to_numpy()

    held = np.any([pd.notna(spread(arrays[name])) for name in measured or variables], axis=0)
    if not held.any():
        raise InputError(f"{source} has no value of {', '.join(variables)} there. Widen data.where.")
    if not held.all():
        style.account.note(
            f"{(~held).sum():,} of {points:,} points hold only fills or invalid values, and are no rows."
        )

    def rows(values: "xr.Variable") -> "xr.Variable":
        return type(values)("row", np.atleast_1d(spread(values)[held]), values.attrs)

    columns = []
    for name, values in arrays.items():
        own = {flag: rows(unpacked(data.variables[flag])[0]) for flag in flags.get(variables.get(name, name), ())}
        columns.append(_column(name, _without_flagged(rows(values), name, own, source), style))
    return columns


def netcdf_table(path: Path, wanted: Sequence[str], where: Mapping[str, Any], style: Style) -> Table:
    """The wanted variables beside their axes. `where` spares loading the rest of the grid."""
    xarray = import_extra("xarray", "netcdf", path)
    import_extra("netCDF4", "netcdf", path)
    check_file(path)
    source, name = read_bytes(path) if is_packed(path) else path, str(path)
    as_stored = {"mask_and_scale": False, "decode_times": False, "decode_timedelta": False}
    with (
        reading(path, "NetCDF"),
        warnings.catch_warnings(action="ignore"),
        xarray.open_dataset(source, engine="netcdf4", **as_stored) as file,
    ):
        data, own_names = with_our_axes(file)
        data = data.set_coords(identifiers(data))
        variables = _variables(data, [*wanted, *where] if wanted else (), name)
        read = dict.fromkeys(variables.values())
        unread = [str(each) for each in data.data_vars if each not in read]
        data = by_sample(data, read, name)
        # A flag that the scenario selects by is the user's to judge.
        flags = {
            each: [flag for flag in flags_of(each, own_names.get(each, each), data) if not count_named(where, [flag])]
            for each in [*read, *map(str, data[list(read)].coords)]
        }
        beside = [*(flag for own in flags.values() for flag in own), *(f"{each}_ADJUSTED" for each in read)]
        data = data[[each for each in dict.fromkeys([*read, *beside]) if each in data.variables]]
        data = _cut(_with_plain_coordinates(data, name), where, name, style)
        _check_related(data, read, name)
        columns = _flatten(data, variables, flags, name, style)
    for column in columns[:]:
        if (own := own_names.get(column.name)) and not means(column.name, own):
            style.account.note(f"'{own}' is the axis {column.name}.")
            columns += [replace(column, name=own)] * count_named([own], [*wanted, *where])
    style.account.format = "NetCDF"
    style.account.count_rows(len(columns[0].cells))
    table = Table.of_file(name, columns, style.account)
    table.unread = unread
    return table
