"""The columns of a topology that give each link its delivery, loss or latency."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from models.arrays import Floats
from sim.files.columns import Column, warn_of_fills
from sim.files.names import count_named
from sim.files.table import Table
from sim.settings import limits
from sim.settings.errors import InputError, suggest
from sim.settings.units import seconds_in
from sim.settings.warning import warn

_PER_CENT = ("", "_%", "_pct", "_percent")
DELIVERY = tuple(name + unit for unit in _PER_CENT for name in ("delivery", "pdr", "prr"))
LOSS = tuple(name + unit for unit in _PER_CENT for name in ("loss", "loss_rate"))
_LATENCY = tuple(f"{name}{unit}" for name in ("latency", "delay") for unit in ("", "_s", "_ms", "_us"))
QUALITY_NAMES = {
    "delivery": DELIVERY,
    "loss": (*LOSS, *(f"packet_loss{unit}" for unit in _PER_CENT)),
    "latency": _LATENCY,
}
_DIRECTION = ("type", "directed")
_DESCRIPTIONS = ("id", "edge_id", "key", "label", "name", *_DIRECTION)
_SAYS_PER_CENT = re.compile(r"(?i)(?<!\d)(%|pct|per[ _]?cent(age)?)\W*$|^(%|pct|percent(?!ile))")
_VALUE = r"(?i)[+-]?[.,]?\d|(down|false|off|no|inactive|disabled)$"


def shares_in(column: Column, cure: str = "") -> Floats:
    """A column of shares such as 0.3 or 30%."""
    if column.unit.lower() in ("db", "dbm"):
        raise InputError(
            f"{column.style.at(column.cells.index[0])}: column '{column.name}' is in {column.unit}, and so is no share "
            f"of packets. Write a share as 0.3 or as 30%{cure}."
        )
    stated = any(map(_SAYS_PER_CENT.search, (column.name, column.unit)))
    percent, bare = np.full(len(column.cells), stated), column
    if column.is_spelt and (signed := column.cells.str.endswith("%").to_numpy()).any():
        percent |= signed
        bare = replace(column, cells=column.cells.str.removesuffix("%").str.strip(), whole=None)
    shares = bare.floats() / np.where(percent, 100, 1)
    column.refuse((shares < 0) | (shares > 1), f"is not within 0 to 1. Write a share as 0.3 or as 30%{cure}.")
    return shares


def _latencies(column: Column) -> Floats:
    """Seconds, from cells such as `20 ms`, or from numbers in the column's unit."""
    own = column.cells.str.extract(r"^(.*[\d.]) ?([^\W\d]+)$")
    suffix = re.split(r"(?i)latency|delay|[\W_]", column.name)[-1]
    suffix = suffix if seconds_in(suffix) else re.split(r"(?<=[a-z])(?=[A-Z])", suffix)[-1]
    # In `delay_min`, the ending more likely means the least than minutes.
    unit = column.unit or (suffix if 0 < (seconds_in(suffix) or 0) <= 1 else "")
    lengths = own[1].fillna(unit or "s").map(seconds_in).to_numpy(float)
    column.refuse(np.isnan(lengths), "is in no unit of time. Use s, ms or us.")
    numbers = replace(column, cells=own[0].fillna(column.cells).astype("str"), whole=None).floats()
    warn_of_fills([(column, numbers)])
    seconds: Floats = numbers * lengths
    column.refuse((seconds < 0) | (seconds > limits.SECONDS), "is no latency. Correct it, or leave the cell empty.")
    if not unit and (bare := own[1].isna().to_numpy() & (seconds >= 1)).any():
        warn(
            f"{column.style.at(column.cells.index[bare][0])}: the latency {seconds[bare][0]:g} counts as seconds. "
            "To state its unit, name the column as in 'latency (ms)' or 'latency (s)'."
        )
    return seconds


def _find(table: Table, name: str, others: Sequence[str], key: str) -> str:
    found = table.find(name) or (table.find(f"column {name}") if name.isdigit() else None)
    if found is None or found not in others:
        raise InputError(
            f"{table.name} has no further column '{name}'. {suggest(name, others)}", f"network.topology.{key}"
        )
    return found


def _may_matter(column: Column, *, is_list: bool) -> bool:
    """Whether a column that is not read could say how good the links are, or be a node."""
    texts = column.texts().dropna()
    if count_named(_DESCRIPTIONS, [column.name]) or texts.str.fullmatch(r"1([.,]0*)?").all():
        return False
    if not is_list:
        return bool(texts.str.fullmatch(r"0(\.\d+)?|1(\.0*)?").all() and texts.str.match(r"0\.\d*[1-9]").any())
    return column.name.startswith("column ") or bool(texts.str.match(_VALUE).any())


def link_values(
    table: Table, ends: Sequence[str], named: Mapping[str, str], ignored: Sequence[str], *, is_list: bool
) -> dict[str, Floats]:
    """Each edge's `delivery` and `latency` in seconds, as far as the table has them. NaN where a cell is empty."""
    others = [name for name in table.columns if name not in ends and name not in table.indexes]
    left = {_find(table, name, others, "ignore") for name in ignored}
    chosen = {role: _find(table, name, others, role) for role, name in named.items()}
    for role, names in QUALITY_NAMES.items():
        taken = role in chosen or (role != "latency" and chosen.keys() & {"delivery", "loss"})
        if not taken and (found := table.first_of(names)) in others and found not in {*left, *chosen.values()}:
            chosen[role] = str(found)
    table.read_as_numbers(chosen.values())
    values = {}
    for role, name in chosen.items():
        column = table.column(name)
        if role == "latency":
            values[role] = read = _latencies(column)
        else:
            read = shares_in(column, ", or list the column in network.topology.ignore")
            values["delivery"] = read if role == "delivery" else (1 - read).round(15)
        table.describe([(name, role)], {name: read}, {name: "s" if role == "latency" else ""})
        if (gaps := np.isnan(read)).any():
            warn(f"{table.name}: {gaps.sum():,} edges have no '{name}', so only network.link applies to them.")
    unread = [column for column in table.parts if column.name in others and column.name not in chosen.values()]
    if names := tuple(column.name for column in unread if column.name.lower() not in _DIRECTION):
        table.note(f"Not read: {', '.join(names)}.")
    if doubtful := [each for each in unread if each.name not in left and _may_matter(each, is_list=is_list)]:
        _warn_of_unread(table, doubtful)
    return values


def _warn_of_unread(table: Table, columns: Sequence[Column]) -> None:
    keys = [column.name.removeprefix("column ") for column in columns]
    hints = {"loss": "(?i)los[st]|drop|error", "latency": "(?i)latency|delay|rtt"}
    role = next((role for role, hint in hints.items() if re.search(hint, keys[0])), "delivery")
    listed = " and ".join(
        f"{'the third column' if key == '3' else f'column {key!r}'} (such as {column.texts().dropna().iloc[0]})"
        for key, column in zip(keys, columns, strict=True)
    )
    warn(
        f"{table.name}: {listed} {'is' if len(keys) == 1 else 'are'} not read. To use one as "
        f"each link's delivery, loss or latency, name it under network.topology, as in `{role}: {keys[0]}`, or give "
        f"the links as a network.trace. Otherwise set `ignore: [{', '.join(keys)}]` there."
    )
