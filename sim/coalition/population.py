"""The table behind a coalition: its rows and true labels, and how they drift. No agent holds this."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from models.arrays import Bools, Floats, Ints
from models.draws import Randomness, uniforms
from models.policy.conditions import Feature
from models.policy.local import as_numbers
from sim.coalition.drifts import Arrivals, Labels
from sim.coalition.own.names import quoted
from sim.coalition.settings import Coalition
from sim.data.settings import Data
from sim.files.columns import Column
from sim.files.selection import meets
from sim.settings import limits
from sim.settings.errors import InputError, Key, blame, suggest
from sim.settings.warning import warn


class Belonging(Protocol):
    """A party's own table or model."""

    columns: dict[str, str]

    def choose(self, available: Mapping[str, str]) -> list[str]:
        """The party's default features, if it has any, given the name as a feature of each column of the requests."""


class Population:
    """The rows of `data.source`, of a `data.test` file, and then the parties' own. Labels go by their index.

    `reads` has each party's features. Parties go by their number in `brought`.
    """

    def __init__(
        self, data: Data, settings: Coalition, randomness: Randomness, brought: Mapping[int, Belonging]
    ) -> None:
        if data.synthetic or not data.label:
            raise InputError("A coalition needs a table as `source`, and its column of classes here.", "data.label")
        self.data, self.drifts, self.randomness, self.decides = data, settings.drift, randomness, data.label
        named = _named_columns(data, settings)
        unlisted = [brought.get(number) for number, party in enumerate(settings.parties) if not party.features]
        offered = [name for own in unlisted if own for name in own.columns]
        listed = bool(settings.policy.features or data.inputs or all(own and own.columns for own in unlisted))
        self._tables = [
            data.read([*named, *offered], test, labels=[data.label, *settings.categorical], only=listed)
            for test in (False, True)[: 1 + isinstance(data.test, Path)]
        ]
        self.data = data.matched(self._tables[0])
        named = _named_columns(self.data, settings)
        for table in self._tables:
            for name, key in named.items():
                with blame(key):
                    table.column(name)

        table = self._tables[0]
        others = {table.find(name) for name in (data.label, data.weight, data.stamps, data.station_column) if name}
        if not listed and table.indexes:
            table.note(f"'{table.indexes[0]}' only numbers the rows, and is no feature.")
            others.update(table.indexes)
        spellings = {table.find(name): name for name in [*named, *settings.policy.features]}
        available = {column: spellings.get(column, column) for column in table.columns if column not in others}
        default = settings.policy.features or self.data.inputs or list(available)
        self.reads = [
            list(dict.fromkeys(party.features or (number in brought and brought[number].choose(available)) or default))
            for number, party in enumerate(settings.parties)
        ]
        names = list(dict.fromkeys([*settings.policy.features, *(name for own in self.reads for name in own)]))
        if not names:
            raise InputError(f"{table.name} has no column but the label to decide from.", "data.source")
        for name in names:
            if table.find(name) == table.find(data.label):
                raise InputError(f"'{name}' is the label, so it cannot be a feature.", named.get(name, "data.label"))
        categorical = {table.find(name) for name in settings.categorical}
        texts = [name for name in names if table.find(name) in categorical or not table.is_numeric(name)]
        numbers = [name for name in [*names, data.weight, data.stamps] if name and name not in texts]
        roles = [(data.label, "label"), (data.weight, "weight"), (data.stamps, "time")]
        described = [*((name, "feature") for name in names), *((name, role) for name, role in roles if name)]
        shared = {*(settings.policy.features or names), *(name for name, _ in roles)}
        own = [name for name in names if name not in shared]
        frame = self._complete_rows(list(dict.fromkeys(numbers)), [*texts, data.label], described, own)
        self.gaps: dict[str, Bools] = {name: frame[name].isna().to_numpy() for name in own if frame[name].hasnans}
        for name, gaps in self.gaps.items():
            if gaps.all():
                raise InputError(f"No row has a value for '{name}'.", named.get(name, "data.source"))
            readers = quoted(party.name for party, own in zip(settings.parties, self.reads, strict=True) if name in own)
            warn(f"{gaps.sum():,} of {len(gaps):,} rows have no '{name}'. Only its readers go without them: {readers}.")
            frame[name] = frame[name].ffill().bfill()  # never read, but the party's matrix must be whole

        self.columns: dict[str, NDArray[Any]] = {n: frame[n].to_numpy(str if n in texts else float) for n in names}
        self.features = {name: self._feature(name, name in texts) for name in names}
        self.weights: Floats = frame[data.weight].to_numpy(float) if data.weight else np.ones(len(frame))
        self.times: Floats | None = frame[data.stamps].to_numpy(float) if data.stamps else None
        self.in_source = len(self._tables[0])
        codes, labels = frame[data.label].factorize()
        self.labels: list[str] = list(labels)
        self._first_labels: Ints = codes.astype(np.int64)
        self._chosen = [self._prepare_drift(number) for number in range(len(self.drifts))]
        self._drift_key = randomness.keys("drift", ["which rows follow it"])
        if not 2 <= len(self.labels) <= limits.LABELS:
            message = f"A coalition can tell 2 to {limits.LABELS} labels apart, and there are {len(self.labels):,}."
            raise InputError(message, "data.label")
        self.common_labels = self.labels.copy()  # without those that only parties bring

    def __len__(self) -> int:
        return len(self.weights)

    def add_labels(self, labels: Sequence[str], party: str) -> None:
        """Take in the labels of a party's own data or model."""
        common, new = self.common_labels, [label for label in labels if label not in self.common_labels]
        cure = "If that is another name for one of theirs, set the party's `translate.labels`."
        if len(labels) < 2:
            raise InputError(
                f"'{party}' knows only {quoted(labels)}, so it is always sure. Give it two labels or more."
            )
        if len(new) == len(labels):
            raise InputError(f"'{party}' knows {quoted(labels)}, and requests have {quoted(common)}. {cure}")
        self.labels += [label for label in new if label not in self.labels]
        if len(self.labels) > limits.LABELS:
            raise InputError(f"With those of '{party}' there are {len(self.labels):,} labels, past {limits.LABELS}.")
        if new:
            warn(f"'{party}' knows {quoted(new)}, which no request has. {cure} {suggest(new[0], common)}")

    def add_rows(self, columns: Mapping[str, Any], labels: Any, weights: Floats, drifting: Sequence[Bools]) -> int:
        """Add a party's own rows, and return the place of the first. `drifting` marks those that each drift is about.

        The features stay as they are, so that nothing of these rows gets into a policy.
        """
        first, count = len(self), len(weights)
        for name, column in self.columns.items():
            blank = "" if self.features[name].kind == "category" else np.nan
            self.columns[name] = np.concatenate([column, columns.get(name, np.full(count, blank))])
        self.gaps = {name: np.r_[gaps, np.zeros(count, dtype=bool)] for name, gaps in self.gaps.items()}
        self.weights = np.r_[self.weights, weights]
        self.times = None if self.times is None else np.r_[self.times, np.arange(count)]
        self._first_labels = np.r_[self._first_labels, pd.Index(self.labels).get_indexer(labels)]
        self._chosen = [np.r_[chosen, own] for chosen, own in zip(self._chosen, drifting, strict=True)]
        return first

    def inputs(self, names: Sequence[str], rows: Ints) -> tuple[Floats, list[str]]:
        """These features of these rows as numbers, and the names of those columns."""
        return as_numbers([self.features[name] for name in names], {name: self.columns[name][rows] for name in names})

    def label_numbers(self, names: Sequence[str]) -> Ints:
        """The indices of these labels, in rising order."""
        for name in names:
            if name not in self.labels:
                raise InputError(f"No row has the label '{name}'. {suggest(name, self.labels)}")
        return np.unique([self.labels.index(name) for name in names])

    def meeting(self, where: Mapping[str, Any]) -> Bools:
        """Which rows of the scenario's tables meet these conditions. To choose none is an error."""
        chosen = np.ones(sum(map(len, self._tables)), dtype=bool)
        for name, condition in where.items():
            try:
                chosen &= np.concatenate([meets(table.column(name), condition) for table in self._tables])
            except InputError as error:
                raise InputError(str(error).removeprefix("data.where: ")) from None
        if not chosen.any():
            raise InputError("No row meets these conditions.")
        return chosen

    def having(self, names: Sequence[str]) -> Bools:
        """Which rows have a value in each of these columns."""
        having = np.ones(len(self), dtype=bool)
        for name in self.gaps.keys() & names:
            having &= ~self.gaps[name]
        return having

    def sort_keys(self, name: str) -> NDArray[Any]:
        """A column of `data.source`, to sort its rows by."""
        return sort_keys(self._tables[0].column(name))

    def labels_at(self, rows: Ints, when: Ints) -> Ints:
        """The true label of each row, if it arrives at its tick."""
        labels = self._first_labels[rows]
        for drift, chosen, holds in zip(self.drifts, self._chosen, self._holding(when).T, strict=True):
            labels = np.where(holds, drift.relabelled(labels, chosen[rows], self.labels), labels)
        return labels

    def draw(self, pool: Ints, draws: Floats, when: Ints) -> Ints:
        """The row of `pool` that arrives at each tick, given a uniform draw for each."""
        rows = np.empty(len(when), dtype=np.int64)
        states, state_of = np.unique(np.c_[self._holding(when), np.ones(len(when))], axis=0, return_inverse=True)
        for number, holding in enumerate(states[:, :-1]):
            now, marks = state_of.ravel() == number, self.state(pool, holding > 0)[1].cumsum()
            rows[now] = pool[np.searchsorted(marks, draws[now] * marks[-1], side="right")]
        return rows

    def state(self, pool: Ints, holding: Bools) -> tuple[Ints, Floats]:
        """The labels of a pool's rows, and their chances of arriving, while the drifts marked in `holding` hold."""
        labels, chances = self._first_labels[pool], np.ones(len(pool))
        for drift, chosen, holds in zip(self.drifts, self._chosen, holding, strict=True):
            if holds:
                labels = drift.relabelled(labels, chosen[pool], self.labels)
                chances = drift.chances(chances, chosen[pool])
        return labels, chances

    def _holding(self, when: Ints) -> Bools:
        """For each tick and drift, whether a row that arrives then follows it."""
        coins = uniforms(self._drift_key, when.astype(np.uint64))
        holding = [coins < drift.progress(when) for drift in self.drifts]
        return np.array(holding, dtype=bool).reshape(len(self.drifts), len(when)).T

    def _complete_rows(
        self, numbers: list[str], texts: list[str], roles: list[tuple[str, str]], own: list[str]
    ) -> pd.DataFrame:
        """A gap in a column that is only some parties' `own` drops no row."""
        frames = []
        for number, table in enumerate(self._tables):
            with blame("data.test" if number else "data.source"):
                arrays = table.arrays(numbers, texts)
                table.describe(roles, arrays, self.data.units)
                table.warn_of_flags(numbers, self.data.where)
                whole = table.complete_rows({name: values for name, values in arrays.items() if name not in own})
            frames.append(pd.DataFrame(arrays)[whole])
            self._tables[number] = table.rows(np.flatnonzero(whole))
        return pd.concat(frames, ignore_index=True)

    def _feature(self, name: str, categorical: bool) -> Feature:
        table = self._tables[0]
        if not categorical:
            unit = self.data.units.get(name) or table.units.get(table.find(name) or name, "")
            return Feature(name, "date") if table.is_date(name) else Feature(name, "number", unit)
        categories = tuple(dict.fromkeys(self.columns[name].tolist()))
        if len(categories) > limits.CATEGORIES:
            raise InputError(
                f"The column '{name}' has {len(categories):,} different values, such as '{categories[0]}', past the "
                f"limit of {limits.CATEGORIES} categories. List the features here and for the parties, without it.",
                "coalition.policy.features",
            )
        return Feature(name, "category", categories=categories)

    def _prepare_drift(self, number: int) -> Bools:
        drift, key = self.drifts[number], ("coalition", "drift", number)
        if isinstance(drift, Labels):
            with blame((*key, "change")):
                self.label_numbers(list(drift.change))
            self.labels += [label for label in dict.fromkeys(drift.change.values()) if label not in self.labels]
        if isinstance(drift, Arrivals) and self.data.order != "random":
            raise InputError(f"With `data.order: {self.data.order}`, which rows arrive is fixed.", key)
        with blame((*key, "where")):
            return self.meeting(drift.where)


def sort_keys(column: Column) -> NDArray[Any]:
    """Numbers by which to sort a column's rows."""
    return np.asarray(column.texts().factorize()[0] if column.kind == "text" else column.numbers())


def _named_columns(data: Data, settings: Coalition) -> dict[str, Key]:
    """Each column that the settings name, with the key to blame if it is not there."""
    lists: dict[Key, Sequence[str | None]] = {
        ("data", "label"): [data.label],
        ("data", "weight"): [data.weight],
        ("data", "time"): [data.stamps],
        ("data", "inputs"): data.inputs,
        ("coalition", "categorical"): settings.categorical,
        ("coalition", "policy", "features"): settings.policy.features,
    }
    for number, party in enumerate(settings.parties):
        key = ("coalition", "parties", number)
        lists[(*key, "features")] = party.features
        if not party.data:
            lists[(*key, "where")] = list(party.where)
            lists[(*key, "fleet", "split_by")] = [party.fleet.split_by] if party.fleet else []
    for number, drift in enumerate(settings.drift):
        lists["coalition", "drift", number, "where"] = list(drift.where)
    named: dict[str, Key] = {}
    for place, names in lists.items():
        for name in filter(None, names):
            named.setdefault(name, place)
    return named
