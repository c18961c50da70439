"""Stations: each with a name, a position, rows to learn from and rows to be scored on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from models.arrays import Floats, Ints
from models.kernel.problem import Rows
from sim.data.tracks import Track
from sim.network.sites import Sites


class _DeferredRows:
    """A field that takes rows, or a function that makes them at first use, so that a refusal need not wait."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, stations: object, rows: Rows | Callable[[], Rows]) -> None:
        vars(stations)[self._name] = rows

    def __get__(self, stations: object, owner: type | None = None) -> Rows:
        if stations is None:
            raise AttributeError(self._name)  # which tells `dataclass` that the field has no default
        rows: Rows | Callable[[], Rows] = vars(stations)[self._name]
        if callable(rows):
            rows = vars(stations)[self._name] = rows()
        return rows


@dataclass(frozen=True)
class Stations:
    """What a fleet of sensors learns from, in the data's own units."""

    sites: Sites
    train: _DeferredRows = _DeferredRows()
    test: _DeferredRows = _DeferredRows()  # the same object as `train` where nothing is held out
    input_names: list[str]  # type: ignore[misc]  # mypy takes the two above for defaults
    output_names: list[str]  # type: ignore[misc]  # the targets' columns, or the labels
    classifies: bool = False
    units: dict[str, str] = field(default_factory=dict)
    order: str = "random"
    times: Floats | None = None  # for each training row, seconds from the start of the run
    # How far the truth has moved since the start, given stations, inputs and times in seconds.
    change: Callable[[Ints, Floats, Floats], Floats] | None = None
    tracks: dict[str, Track] = field(default_factory=dict)  # of the stations that move
    pool: Stations | None = None  # if set, every sensor is scored on all the test rows of these, in place of `test`

    @property
    def held_out(self) -> bool:
        """Whether sensors are scored on rows that none of them learns from."""
        scored = self.pool or self
        return scored.test is not scored.train

    def pooled(self) -> Stations:
        """The same, with each sensor scored on the test rows of all."""
        return replace(self, train=lambda: self.train, test=lambda: self.test, pool=self)
