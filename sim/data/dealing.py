"""A table whose rows belong to no station, dealt among stations by `data.split`."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from models.arrays import Floats, Ints
from models.draws import Randomness
from sim.data.columns import ROW, Frame, UsedColumns, rows_of
from sim.data.splits import deal_alike
from sim.settings import limits
from sim.settings.errors import InputError
from sim.settings.warning import warn

if TYPE_CHECKING:
    from sim.files.reading import Table

Dealt = tuple[Frame, Ints]  # rows sorted by station, and those stations


def deal(
    columns: UsedColumns, table: "Table", frame: Frame, labels: list[str], randomness: Randomness
) -> tuple[Dealt, Dealt | None]:
    """The training rows, and any test rows. Which rows are held out depends on neither the split nor the stations."""
    data, test = columns.data, None
    assert data.split and data.stations
    if data.stations > limits.NODES:
        raise InputError(f"{data.stations:,} nodes are past the limit of {limits.NODES:,}.", "data.stations")
    if isinstance(data.test, Path):
        test = columns.take_unplaced_test()
    elif data.test:
        rows = len(frame[ROW])
        held = randomness.generator("test rows").permutation(rows) < max(1, round(data.test * rows))
        frame, test = rows_of(frame, ~held), rows_of(frame, held)
        table.note(f"{held.sum():,} of the rows that are used are held out, to score on.")
    if data.stations > (rows := len(frame[ROW])):
        message = f"{rows:,} training rows cannot be dealt among {data.stations:,} stations. Lower this."
        raise InputError(message, "data.stations")

    def keys(own: Frame) -> Floats:
        if not labels:
            return np.asarray(own[data.target[0]])
        return np.asarray(np.searchsorted(labels, own[str(data.label)].to_numpy(str)), dtype=float)

    owners = data.split.deal(keys(frame), data.stations, randomness.generator("split"))
    table.note(f"Its training rows are dealt among {data.stations:,} sensors by the split '{data.split.kind}'.")
    if data.split.skewed and data.score_on == "own":
        what = "labels" if labels else "targets"
        warn(
            f"Each sensor is scored only on the {what} that data.split dealt to it, which flatters learning alone. "
            "To score each on all of them, set `data.score_on: shared`."
        )
    if test is None:
        return _sorted(frame, owners), None
    draws = randomness.generator("split of test rows")
    if data.split.skewed:
        scorers = deal_alike(keys(test), keys(frame), owners, draws)
    else:
        scorers = data.split.deal(keys(test), data.stations, draws)
    return _sorted(frame, owners), _sorted(test, scorers)


def _sorted(frame: Frame, owners: Ints) -> Dealt:
    order = owners.argsort(kind="stable")
    return rows_of(frame, order), owners[order]
