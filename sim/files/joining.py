"""Several files as one table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from sim.files.columns import Column, Style
from sim.files.names import plain
from sim.files.selection import select
from sim.files.table import Table
from sim.settings.errors import InputError

# The style and the index of columns put end to end, by the identities of their styles: one of each for a file.
_Shared = dict[tuple[int, ...], tuple[Style, pd.Index]]


def _end_to_end(columns: Sequence[Column], shared: _Shared) -> Column:
    first, kinds = columns[0], {column.kind for column in columns}
    if kinds == {"date"}:
        parts = [column.dates() for column in columns]
    elif all(column.is_spelt and column.style.semicolons == first.style.semicolons for column in columns):
        parts = [column.cells for column in columns]  # as they are spelt, since 007 may be a label
    elif kinds == {"number"}:
        parts = [column.numbers() for column in columns]
    else:
        parts = [column.texts() for column in columns]
    if (files := tuple(id(column.style) for column in columns)) not in shared:
        placed = [
            part if part.index.nlevels > 1 else pd.concat({column.style.place: part})
            for column, part in zip(columns, parts, strict=True)
        ]
        style = replace(first.style, cells=[cells for column in columns for cells in column.style.cells])
        shared[files] = style, pd.concat(placed).index
    style, index = shared[files]
    return replace(first, cells=pd.concat(parts, ignore_index=True).set_axis(index), style=style, whole=None)


def _stack(tables: Sequence[Table]) -> Table:
    if len(tables) == 1:
        return tables[0]
    shared: _Shared = {}
    columns = [_end_to_end([table.column(name) for table in tables], shared) for name in tables[0].columns]
    return Table(" + ".join(table.name for table in tables), columns, tables[0].unread)


def _join(left: Table, right: Table) -> Table:
    shared = {name: found for name in left.columns if (found := right.find(name))}
    both, by = f"{left.name} and {right.name}", ", ".join(shared)
    if not shared:
        raise InputError(f"{both} share no column to join them by. Give their coordinates the same names.")
    alike: _Shared = {}
    keys = [_end_to_end([left.column(name), right.column(found)], alike) for name, found in shared.items()]
    values = pd.DataFrame(
        {at: key.texts().array if key.kind == "text" else key.floats() for at, key in enumerate(keys)}
    )
    # Rows with the same coordinates get one number; a row that lacks any matches nothing.
    group = values.groupby(list(values), sort=False).ngroup().fillna(-1 - values.index.to_series())
    sides = [
        pd.DataFrame({"group": part.array, side: range(len(part))})
        for side, part in (("left", group[: len(left)]), ("right", group[len(left) :]))
    ]
    repeated = [side["group"][side["group"].duplicated()] for side in sides]
    if (twice := repeated[0][repeated[0].isin(repeated[1])]).size:
        raise InputError(
            f"{keys[0].style.at(keys[0].cells.index[twice.index[0]])}: {both} each have several rows with "
            f"this {by}, so they cannot be paired. Add to both a column that tells those rows apart."
        )
    pairs = sides[0].merge(sides[1], how="outer", on="group").sort_values(["left", "right"])
    if pairs.dropna().empty:
        raise InputError(f"{both} have no row with the same {by}. Only coordinates may share a name.")
    in_left, in_right = (pairs[side].fillna(-1).to_numpy(np.intp) for side in ("left", "right"))
    columns = [key.rows(np.where(in_left >= 0, in_left, len(left) + in_right)) for key in keys]
    columns += [column.rows(in_left) for column in left.parts if column.name not in shared]
    paired = set(shared.values())
    columns += [column.rows(in_right) for column in right.parts if column.name not in paired]
    return Table(f"{left.name} + {right.name}", columns, left.unread + right.unread)


def combine(tables: Sequence[Table], where: Mapping[str, Any]) -> Table:
    """The selected rows of tables put end to end where their columns are the same, and else joined.

    A row with no partner stays, with missing values, so that it is counted if it comes to be dropped.
    """
    alike: dict[frozenset[str], list[Table]] = {}
    for table in tables:
        alike.setdefault(frozenset(map(plain, table.columns)), []).append(table)
    stacks = [_stack(group) for group in alike.values()]
    if len(stacks) > 1:
        # Selecting first spares joining the whole globe.
        stacks = [select(each, {name: where[name] for name in where if each.find(name)}) for each in stacks]
    return select(reduce(_join, stacks), where)
