"""A party's own table, and how its rows join the population."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from models.arrays import Bools, Ints
from sim.coalition.drifts import Labels
from sim.coalition.own.names import counterpart, quoted, speller, translated_columns, translated_labels, warn_of_unit
from sim.coalition.population import Population, sort_keys
from sim.coalition.settings import Party
from sim.data.settings import Data
from sim.files.reading import Table, read_table
from sim.files.selection import meets
from sim.settings.errors import InputError, Key, blame, suggest
from sim.settings.warning import warn


class OwnTable:
    """`columns` gives the file's name for each column that could be a feature, by its name once translated."""

    def __init__(self, party: Party, key: Key, shared: Data) -> None:
        assert party.data is not None
        self.party, self.key, self._data = party, key, (data := party.data)
        own = {name: original for original, name in party.translate.columns.items()}
        label = data.label or own.get(str(shared.label), str(shared.label))
        wanted = [label, data.weight, *own.values(), *(own.get(name, name) for name in [*party.features, *party.where])]
        try:
            table = self._table = read_table(
                data.source,
                columns=list(dict.fromkeys(filter(None, wanted))),
                labels=[label],
                names=data.columns,
                purpose=f"data of {party.name}",
                **{name: value for name, value in data if name not in ("source", "label", "weight", "columns")},
            )
            with blame("data.label"):
                self._label = table.column(label).name
            with blame("data.weight"):
                self._weight = table.column(data.weight).name if data.weight else None
        except InputError as error:
            raise InputError(str(error), (*key, *(error.key or ["data"]))) from None
        self._all = translated_columns(table.columns, party.translate.columns, table.name, key)
        others = {self._label, self._weight, *table.indexes}
        self.columns = {name: column for name, column in self._all.items() if column not in others}

    def choose(self, available: Mapping[str, str]) -> list[str]:
        """Its default features: those of its columns that requests have too."""
        found = {name: counterpart(name, available, "data.source") for name in self.columns}
        if lacking := [name for name, column in found.items() if column is None]:
            message = f"Requests have no {quoted(lacking)}, so '{self.party.name}' cannot use that of its own data."
            message += f" {suggest(lacking[0], available)} Set its `translate.columns`, or list its `features`."
            if len(lacking) == len(found):
                raise InputError(message, (*self.key, "data"))
            warn(message)
        if not found:
            raise InputError(f"{self._table.name} has no column but the label to decide from.", (*self.key, "data"))
        return list(dict.fromkeys(available[column] for column in found.values() if column))

    def join(self, party: Party, population: Population, pool: Ints) -> tuple[Party, Ints]:
        """Add its rows to the population. Returns the party with its defaults, and the places of those rows."""
        with blame((*self.key, "data")):
            table, frame = self._complete_rows(party.features, population)
        labels = self._labels(frame[self._label], population)
        with blame((*self.key, "where")):
            allowed = self._meeting(table, party.where)
            if not allowed.any():
                raise InputError(f"No row of {table.name} meets these conditions.")
        table.keep(allowed, "not selected by the party's `where`")
        known = self._known(list(dict.fromkeys(labels[allowed].tolist())), population)
        table.keep(allowed := allowed & np.isin(labels, known), "not among the party's `labels`")

        order = population.randomness.generator("party's rows", party.name).permutation(np.flatnonzero(allowed))
        if len(rows := order[: party.examples]) < (party.examples or 1):
            message = f"'{party.name}' wants {party.examples or 1:,} rows, and {table.name} has {len(rows):,} for it."
            raise InputError(message, (*self.key, "examples" if party.examples else "labels"))
        table.keep(rows, "past the party's `examples`")
        party = party.model_copy(update={"labels": known, "examples": len(rows)})
        if shortage := party.shortage():
            raise InputError(shortage[1], (*self.key, shortage[0]))
        if party.fleet and party.fleet.split_by:
            with blame((*self.key, "fleet", "split_by")):
                keys = sort_keys(table.column(self._own(party.fleet.split_by, self._all)))
            rows = rows[np.argsort(keys[rows], kind="stable")]

        kept = np.sort(rows)
        columns = {name: self._values(name, frame.iloc[kept], population) for name in party.features}
        self._warn_of_requests_among(columns, population, pool)
        weights = frame[self._weight].to_numpy(float)[kept] if self._weight else np.ones(len(kept))
        drifting = [self._drifting(table, number, population)[kept] for number in range(len(population.drifts))]
        return party, population.add_rows(columns, labels[kept], weights, drifting) + np.searchsorted(kept, rows)

    def _own(self, name: str, among: Mapping[str, str]) -> str:
        if (found := counterpart(name, among, self._table.name)) is None:
            offer = f"{suggest(name, among)} If it has another name there, set the party's `translate.columns`."
            raise InputError(f"{self._table.name} has no column '{name}'. {offer}{self._table.header_hint}")
        return among[found]

    def _complete_rows(self, features: Sequence[str], population: Population) -> tuple[Table, pd.DataFrame]:
        table, numbers, texts = self._table, [self._weight] if self._weight else [], [self._label]
        roles = [(self._label, "label"), *((name, "weight") for name in numbers)]
        for feature in (population.features[name] for name in features):
            with blame((*self.key, "features")):
                column = table.column(self._own(feature.name, self.columns))
            if {column.kind, feature.kind} == {"number", "date"} and column.numbers().notna().any():
                raise InputError(f"{table.name}: '{column.name}' holds {column.kind}s, and requests {feature.kind}s.")
            warn_of_unit(column.unit, feature, table.name)
            (texts if feature.kind == "category" else numbers).append(column.name)
            roles.append((column.name, "feature"))
        arrays = table.arrays(numbers, texts)
        table.describe(roles, arrays, {})
        table.warn_of_flags(numbers, self._data.where)
        whole = table.complete_rows(arrays)
        return table.rows(np.flatnonzero(whole)), pd.DataFrame(arrays)[whole]

    def _labels(self, column: "pd.Series[str]", population: Population) -> Any:
        codes, own = column.factorize()
        translation = self.party.translate.labels
        present = set(map(speller(translation), self._table.column(self._label).texts().dropna().unique()))
        for label in [label for label in translation if label not in present][:1]:
            warn(f"{self._table.name} has no label '{label}' to translate. {suggest(label, own)}")
        return np.array(translated_labels(own, translation, [*population.labels, *self.party.labels]))[codes]

    def _known(self, found: list[str], population: Population) -> list[str]:
        """The labels that it knows. One that goes on learning also knows what a drift makes of them."""
        party, known = self.party, found.copy()
        for drift in population.drifts if party.updates or party.fleet else ():
            known += [drift.change.get(label, label) for label in known] if isinstance(drift, Labels) else []
        for label in party.labels:
            if label not in known:
                message = f"{self._table.name} has no row for '{party.name}' with the label '{label}'."
                cure = "If it has another name there, set the party's `translate.labels`."
                raise InputError(f"{message} {suggest(label, found)} {cure}", (*self.key, "labels"))
        known = [label for label in dict.fromkeys(known) if label in (party.labels or known)]
        with blame((*self.key, "labels" if party.labels else "data")):
            population.add_labels(known, party.name)
        return known

    def _meeting(self, table: Table, where: Mapping[str, Any]) -> Bools:
        chosen = np.ones(len(table), dtype=bool)
        for name, condition in where.items():
            chosen &= meets(table.column(self._own(name, self._all)), condition).to_numpy()
        return chosen

    def _drifting(self, table: Table, number: int, population: Population) -> Bools:
        """Which rows a drift is about. It cannot reach a party that has done learning when it starts."""
        drift, party = population.drifts[number], self.party
        if not (party.updates or party.fleet or (isinstance(drift, Labels) and not drift.at + drift.over)):
            return np.zeros(len(table), dtype=bool)
        with blame(("coalition", "drift", number, "where")):
            # Its own spellings would meet no condition on the coalition's labels.
            on_label = [name for name in drift.where if counterpart(name, [population.decides], "data.source")]
            chosen = self._meeting(table, {name: each for name, each in drift.where.items() if name not in on_label})
        labels = self._labels(table.column(self._label).texts(), population)
        for name in on_label:
            chosen &= np.isin(labels, np.array(drift.where[name], dtype=str))
        return chosen

    def _values(self, name: str, frame: pd.DataFrame, population: Population) -> Any:
        feature, column = population.features[name], frame[self._own(name, self.columns)]
        if feature.kind != "category":
            return column.to_numpy(float)
        codes, own = column.factorize()
        spelt = list(map(speller(feature.categories), own))
        if new := [value for value in spelt if value not in feature.categories]:
            message = f"{self._table.name}: no request has the '{name}' {quoted(new)}."
            message += f" {suggest(new[0], feature.categories)}"
            if len(new) == len(spelt):
                raise InputError(message, (*self.key, "data"))
            warn(message)
        return np.array(spelt)[codes]

    def _warn_of_requests_among(self, columns: Mapping[str, Any], population: Population, pool: Ints) -> None:
        """Rows may be equal by chance, about as often as the requests' rows are to each other."""
        requests = pd.MultiIndex.from_arrays([population.columns[name][pool] for name in columns])
        own = pd.MultiIndex.from_arrays(list(columns.values()))
        if (both := requests.isin(own)).mean() > max(0.05, 3 * requests.duplicated(keep=False).mean()):
            warn(
                f"{both.sum():,} of the {len(pool):,} rows for requests are also in {self._table.name}, which "
                f"'{self.party.name}' learns from. That flatters its accuracy."
            )
