"""The `data` section of a scenario."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, PlainSerializer, PlainValidator, SerializationInfo, WithJsonSchema, model_validator

from sim.data.splits import Dirichlet, Split
from sim.settings import limits
from sim.settings.base import File, Name, Names, OneOrMore, Settings, find_file, write_path, wrong
from sim.settings.errors import InputError, blame
from sim.settings.kinds import AnyKind
from sim.settings.units import Count, Distance, Interval, NonNegative, Positive

if TYPE_CHECKING:
    from sim.files.reading import Table


_OF_TABLES = (
    *("inputs", "target", "label", "weight", "station", "stations", "time", "test", "where"),
    *("wide", "moving", "missing", "columns", "split"),
)


def _read_test(value: object) -> Path | float:
    if isinstance(value, str) and value.endswith("%"):
        value = float(value[:-1]) / 100
    if not isinstance(value, int | float):
        return find_file(value)
    if not 0 < value < 1:
        raise ValueError(f"{value} is not a share to hold out. Write one between 0 and 1, such as 0.2, or a file.")
    return float(value)


def _write_test(value: Path | float, info: SerializationInfo) -> str | float:
    return write_path(value, info) if isinstance(value, Path) else value


Test = Annotated[
    Path | float,
    PlainValidator(_read_test),
    PlainSerializer(_write_test),
    WithJsonSchema({"type": ["string", "number"]}),
]


def _read_gap(value: object) -> str | float:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError("Give a number, or a word in quotes.")
    return value


Gaps = OneOrMore[
    Annotated[str | int | float, PlainValidator(_read_gap), WithJsonSchema({"type": ["string", "number"]})]
]


class Synthetic(Settings):
    """A smooth random field over positions and inputs, with unit variance. Inputs are uniform in 0 to 1."""

    nodes: Annotated[Count, Field(le=limits.NODES)] | None = None
    """How many sensors. By default, the nodes that the network's files name."""
    inputs: Annotated[Count, Field(le=100)] = 1
    """How many inputs."""
    spacing: Distance = 100.0
    """Sensors with no given position are scattered over a square, one for each `spacing` squared."""
    correlation: Distance | None = None
    """The distance over which sensors' functions differ. By default, five times the sensors' spacing."""
    bandwidth: Positive = 0.2
    """The same, along each input."""
    noise: NonNegative = 0.1
    """The standard deviation of the noise on training rows. Test rows have none."""
    drift: Interval | None = None
    """The time over which the field changes. By default, it does not. Sensors are scored on the field as it is at the
    time.
    """
    rows: Annotated[Count, Field(le=100_000)] = 100
    """Training rows for each sensor."""
    test_rows: Annotated[Count, Field(le=100_000)] = 20
    """Test rows for each sensor."""


class Data(Settings):
    """The rows that are learned from."""

    source: OneOrMore[File] | None = None
    """A table, or several to join on their coordinates."""
    synthetic: Synthetic | None = None
    """A random field, in place of a table."""
    inputs: Names = []
    """The columns that sensors predict from. A date counts in days. A pattern with `*` or `?`, such as `"p*"`, takes
    all that match, in the file's order, but none that has another role or only numbers the rows.
    """
    target: Names = []
    """The numeric column, or columns, that sensors predict."""
    label: Name | None = None
    """The column of classes: what a coalition decides, and what sensors predict if there is no `target`."""
    weight: Name | None = None
    """A column of trust weights. For a label, a negative one means "prefer not this label"."""
    station: Name | None = None
    """The column that tells stations apart. By default, each distinct position is one. With no such column, stations
    are named `0`, `1`, ... in order of first appearance.
    """
    stations: Count | None = None
    """Keep the N stations with the most rows, ties in file order. If the table has none, deal rows among N."""
    split: Annotated[Split, AnyKind()] | None = None
    """How to deal the training rows among `stations`: anew for each replication, and alike for every learner. By
    default, in turn.
    """
    wide: Names = []
    """For a table with a column for each station: those columns, or a pattern such as `T_*`. `target` names all. A
    pattern passes over coordinates, a counter such as `RECORD`, and columns that other keys name.
    """
    moving: bool | None = None
    """Whether positions that change are a platform's track. By default they are, where `station` names the platform.
    With `false`, each then stays at its first position. With no `station`, `true` makes all rows one platform.
    """
    order: Literal["random", "file", "time"] = "random"
    """What a sensor takes in each round: one of its rows, with replacement; its next row, cycling; or the newest row
    stamped since its last round. With no such row it takes no sample, and skipped rows are counted aloud.
    """
    time: Name | Annotated[list[Name], Field(min_length=2)] | None = None
    """For `order: time`, a column of dates, or of numbers in its unit or seconds. The earliest starts the run. A list,
    such as `[date, clock]` or `[year, month, day]`, makes one column called `time`, with any `order`. It may list a
    date; or year, month and day; or year and `doy`; and then any time of day, or hour, minute and second.
    """
    test: Test | None = None
    """A file with the same columns, or a share of each station's rows to hold out. With a `split`, of all rows. They
    are held out before the rest are dealt. Without it, sensors are scored on their own rows, and the report calls that
    fit.
    """
    score_on: Literal["own", "shared"] = "own"
    """Whether each sensor is scored on its own test rows, or on those of all. With `shared`, a test file needs no
    stations. With `own`, a `split` deals the test rows as it does the training rows.
    """
    where: dict[str, Any] = {}
    """Keep the rows that meet every condition: a column has a value, one of a list, or lies within `{min, max}`. A
    range includes its ends, and may lack either. A date with no time means its whole day. `lon` runs eastward from
    `min` to `max`, also across the date line, and may go from 0 to 360.
    """
    units: dict[str, str] = {}
    """The units of columns, for reports and rules."""
    missing: Gaps | dict[Name, Gaps] = []
    """Further values that stand for a gap. A list, such as `[-999, MM]`, holds for all columns, labels too. By column,
    as in `{depth: [0], height: []}`, an empty list ends the warning of fill values.
    """
    columns: Names = []
    """The names of the columns, for a file with no header."""
    sheet: Name | None = None
    """The sheet of an Excel workbook. By default, the first that has the scenario's columns."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, where nothing tells whether `1,234`, or `1.234` between semicolons, is a fraction."""
    date_format: str | None = None
    """How dates are spelt, such as `%d/%m/%Y`. It is needed if no date tells the day from the month, years have two
    digits, or dates are spelt in a way that Shoal does not know.
    """
    encoding: str = "utf-8-sig"
    """The encoding of a text file that is not UTF-8, such as `cp1252` or `utf-16`."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if bool(self.source) == bool(self.synthetic):
            raise wrong("source", "Give either a table as `source`, or `synthetic`.")
        for key in _OF_TABLES:
            if self.synthetic and getattr(self, key):
                raise wrong(key, "This key is about a table. Remove it, or use `source` in place of `synthetic`.")
        if self.wide and (len(self.target) > 1 or not (self.target or self.label)):
            raise wrong("wide", "Give one `target`, as the name for what the stations' columns hold.")
        if len(set(self.columns)) < len(self.columns):
            raise wrong("columns", f"'{max(self.columns, key=self.columns.count)}' stands twice. Rename one.")
        if (self.order == "time") != bool(self.time) and not isinstance(self.time, list):
            raise wrong("time", "`order: time` and `time`, the column of time stamps, go together.")
        if both := {name.casefold() for name in self.inputs} & {name.casefold() for name in self.target}:
            raise wrong("inputs", f"'{both.pop()}' is both an input and a target. Remove it from one.")
        if self.split:
            self._check_split()
        return self

    def _check_split(self) -> None:
        if not self.stations:
            raise wrong("stations", "Say among how many stations `split` deals the rows, as in `stations: 32`.")
        for key in ("station", "wide", "moving"):
            if getattr(self, key):
                raise wrong("split", f"With `{key}` the rows have their stations already. Remove one of the two.")
        if isinstance(self.split, Dirichlet) and self.target:
            raise wrong("split", "`dirichlet` deals by label. For a `target`, use `shards` or `iid`.")

    def matched(self, table: "Table") -> Self:
        """These settings, with the table's columns in place of each pattern among the inputs."""
        from sim.files.names import matching
        from sim.files.wide import unclaimed

        if not (patterns := [name for name in self.inputs if matching(name, [name]) and not table.find(name)]):
            return self
        claimed = [*self.inputs, *self.target, self.label, self.weight, self.stamps, self.station_column]
        free, inputs = unclaimed(table, [name for name in claimed if name]), []
        for name in self.inputs:
            if not (found := matching(name, free) if name in patterns else [name]):
                shown = ", ".join(free[:15]) + ", ..." * (len(free) > 15)
                others = f"Those with no other role are: {shown}." if free else "All have another role."
                raise InputError(
                    f"No column of {table.name} matches '{name}'. {others}{table.header_hint}", "data.inputs"
                )
            inputs += found
        return self.model_copy(update={"inputs": list(dict.fromkeys(inputs))})

    @property
    def stamps(self) -> str | None:
        """The column by which `order: time` replays the rows."""
        return None if self.order != "time" else self.time if isinstance(self.time, str) else "time"

    @property
    def station_column(self) -> str | None:
        """The column that names each row's station. A wide table is given one."""
        return self.station or ("station" if self.wide else None)

    def read(
        self, columns: Sequence[str], test: bool = False, *, labels: Sequence[str] = (), only: bool = False
    ) -> "Table":
        """The table of `source`, or of `test`. The other arguments say what the caller will want, as `read_table`'s."""
        from sim.files.reading import read_table
        from sim.files.wide import WideColumns

        value = self.target[0] if self.target else str(self.label)
        with blame("data.test" if test else "data.source"):
            return read_table(
                [self.test] if test and isinstance(self.test, Path) else self.source or [],
                columns=columns,
                labels=labels,
                only=only,
                where=self.where,
                sheet=self.sheet,
                decimal=self.decimal,
                date_format=self.date_format,
                encoding=self.encoding,
                missing=self.missing,
                names=self.columns,
                time=self.time if isinstance(self.time, list) else (),
                wide=WideColumns(self.wide, str(self.station_column), value) if self.wide else None,
                purpose="test data" if test else "data",
            )
