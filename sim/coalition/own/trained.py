"""A party's trained model. It never changes, so the plan asks it about every request, and `check` finds its faults."""

import traceback
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from models.arrays import Floats, Ints
from models.policy.conditions import Feature
from sim.coalition.own.answers import checked
from sim.coalition.own.loading import Answers, load_object, load_pickle
from sim.coalition.own.names import counterpart, quoted, speller, translated_columns, translated_labels, warn_of_unit
from sim.coalition.own.onnx_model import load_onnx
from sim.coalition.population import Population
from sim.coalition.settings import Party
from sim.files.names import split_unit
from sim.settings.errors import FAILURES, InputError, Key, suggest
from sim.settings.kinds import is_plugin
from sim.settings.warning import warn

_ROWS_A_CALL = 4096
_AGREEMENT = 0.8  # of a model's labels with its probabilities, which a support vector machine works out apart


class OwnModel:
    """`columns` gives the model's name for each of its inputs, by its name once translated, if it names them."""

    def __init__(self, party: Party, key: Key) -> None:
        trained = party.trained
        assert trained is not None
        self.party, self.key, self._who = party, key, f"The model of '{party.name}'"
        with self._blamed("cannot be loaded"):
            if not (file := trained.file):
                model = load_object(trained.imported.model)  # type: ignore[union-attr]
            elif file.suffix.lower() != ".onnx":
                model = load_pickle(file, party.name)
            else:
                model = load_onnx(file)
                # The name of a lone tensor, such as X, need not be a column's.
                model = model._replace(columns=None) if model.width == 1 and party.features else model
        self._model, translation = model, party.translate.columns
        self.columns = translated_columns(model.columns, translation, self._who, key) if model.columns else {}

    def choose(self, available: Mapping[str, str]) -> list[str]:
        """Its default features: the columns that it names, if any."""
        found = {name: counterpart(name, available, "data.source") for name in self.columns}
        if lacking := [name for name, column in found.items() if column is None]:
            message = f"{self._who} reads {quoted(lacking)}, which requests lack. {suggest(lacking[0], available)}"
            cure = "Set the party's `translate.columns`, or list the `features` that the model needs."
            raise InputError(f"{message} {cure}", (*self.key, "trained"))
        return [available[str(column)] for column in found.values()]

    def answer(self, party: Party, population: Population, rows: Ints) -> tuple[Party, Floats]:
        """The party with its labels; and for each of these rows, its confidences, in the order of their numbers."""
        columns, parts = {}, []
        for own, name in self._inputs(party).items():
            warn_of_unit(split_unit(own)[1], population.features[name], self._who)
            columns[own] = _raw(population.features[name], population.columns[name], rows)
        frame = pd.DataFrame(columns)
        for first in range(0, len(frame), _ROWS_A_CALL):
            block = frame.iloc[first : first + _ROWS_A_CALL].reset_index(drop=True)
            with self._blamed(f"failed on a table of requests with the columns {quoted(frame)}"):
                parts.append(checked(self._model.ask(block.copy()), block))
        with self._blamed("gave answers that cannot be read"):
            labels, scores = self._labelled(_joined(parts), population)
            known = list(dict.fromkeys(labels))
            self._check_labels(known, population.labels, whole=True)
        try:
            population.add_labels(sorted(known), party.name)
        except InputError as error:
            raise InputError(str(error), (*self.key, "trained")) from None
        merged = np.array(labels)[:, None] == np.array(population.labels)[population.label_numbers(known)]
        return party.model_copy(update={"labels": party.labels or known}), scores @ merged

    def _inputs(self, party: Party) -> dict[str, str]:
        """The party's features by the model's names for them, in its order."""
        features, width, key = party.features, self._model.width, (*self.key, "features")
        if not self.columns:
            if width and width != len(features):
                message = f"{self._who} takes {width} columns with no names, and is given {quoted(features)}."
                raise InputError(f"{message} List them here, in its order.", key)
            if width and width > 1 and not self.party.features:
                warn(
                    f"{self._who} does not name its columns, and gets {quoted(features)}. List `features` in its order."
                )
            own = {name: original for original, name in party.translate.columns.items()}
            return {own.get(name, name): name for name in features}
        found = {counterpart(name, self.columns, self._who): name for name in features}
        if None in found:
            message = f"{self._who} reads {quoted(self.columns)}, and not '{found[None]}'."
            raise InputError(f"{message} If it has another name there, set the party's `translate.columns`.", key)
        if len(found) < len(self.columns) and self._model.needs_all:
            lacking = [name for name in self.columns if name not in found]
            raise InputError(f"{self._who} also reads {quoted(lacking)}.", key)
        return {own: found[name] for name, own in self.columns.items() if name in found}

    def _labelled(self, answers: Answers, population: Population) -> tuple[list[str], Floats]:
        """The coalition's name for each column of probabilities, and those."""
        (scores, favourites), party, classes = answers, self.party, self._model.classes
        known = [*population.labels, *party.labels]

        def translated(own: Sequence[object]) -> list[str]:
            return translated_labels(own, party.translate.labels, known)

        if favourites is not None:
            codes, own = favourites.factorize()
            given = translated(own)
            favourites = np.array(given)[codes]
            if scores is None:
                self._refuse_fractions(own, given, known)
            if scores is None or isinstance(scores.columns, pd.RangeIndex):
                self._check_labels(given, population.labels, whole=False)
        if scores is None:
            warn(
                f"{self._who} gives labels and no probabilities, so it is sure of each, and outweighs those who doubt."
            )
            labels = list(dict.fromkeys(translated(classes) if classes else party.labels or population.common_labels))
            return labels, (favourites[:, None] == np.array(labels)).astype(float)
        values = scores.to_numpy()
        if not isinstance(scores.columns, pd.RangeIndex):
            return translated(list(scores)), values
        if classes:
            orders = [translated(classes)]
        elif favourites is not None:
            listed = self._own_labels(party.labels or population.common_labels)
            numeric = all(label.lstrip("-").isdecimal() for label in listed)
            orders = [translated(sorted(listed, key=int if numeric else str)), translated(listed)]
        elif set(party.translate.labels) == set(map(str, range(values.shape[1]))):
            orders = [translated(range(values.shape[1]))]
        else:
            orders = [party.labels]
        if len(orders[0]) != values.shape[1]:
            said = f"was said to know {quoted(orders[0])}" if classes or party.labels else "does not name their labels"
            message = f"gave {values.shape[1]} columns of probabilities, and {said}."
            raise InputError(message if classes else f"{message} List the party's `labels` in their order.")
        if favourites is None:
            return orders[0], values
        agreed = [(np.array(order)[values.argmax(axis=1)] == favourites).mean() for order in orders]
        if max(agreed) < _AGREEMENT:
            raise InputError("gave labels that belie its probabilities. List the party's `labels` in their order.")
        return orders[int(np.argmax(agreed))], values

    @staticmethod
    def _refuse_fractions(own: Iterable[object], translated: Sequence[str], known: Sequence[str]) -> None:
        """A regression's outputs, or one label's probability, which no translation would mend."""
        for value, label in zip(own, translated, strict=True):
            if isinstance(value, float | np.floating) and value % 1 and label not in known:
                raise InputError(
                    f"gave one number for each row, such as {value:.3g}. It must give a label, or a probability for "
                    "each label, even of two."
                )

    def _own_labels(self, labels: Sequence[str]) -> list[str]:
        translation = self.party.translate.labels
        spelt = speller(labels)
        return [
            own
            for label in labels
            for own in [own for own in translation if spelt(translation[own]) == label] or [label]
        ]

    def _check_labels(self, found: Sequence[str], coalitions: Sequence[str], *, whole: bool) -> None:
        """`found` are all that it knows if they are `whole`, and else those that it gave."""
        said = self.party.labels
        stray = next((label for label in found if label not in (said or coalitions)), 0)
        cure = f"Set the party's `translate.labels`, as in {{{stray!r}: {(said or coalitions)[0]!r}}}"
        if said and not (set(found) == set(said) if whole else set(found) <= set(said)):
            message = f"{'knows' if whole else 'gave'} the labels {quoted(found)}, and was said to know {quoted(said)}."
            raise InputError(f"{message} {cure}, or mend its `labels`.")
        if not said and (strays := [label for label in found if label not in coalitions]):
            message = f"knows {quoted(strays)}, and the coalition's labels are {quoted(coalitions)}."
            raise InputError(f"{message} {cure}, or list all its `labels`.")

    @contextmanager
    def _blamed(self, doing: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"{self._who} {error}", (*self.key, "trained")) from None
        except FAILURES as error:
            frames = traceback.walk_tb(error.__traceback__)
            own = [(at, line) for at, line in frames if is_plugin(at.f_globals.get("__name__", ""))]
            place = f"{Path(own[-1][0].f_code.co_filename).name}:{own[-1][1]}: " if own else ""
            cause = f"{place}{type(error).__name__}: {' '.join(str(error).split()):.400}"
            raise InputError(f"{self._who} {doing}: {cause}", (*self.key, "trained")) from None


def _joined(parts: Sequence[Answers]) -> Answers:
    scores, favourites = ([each for each in own if each is not None] for own in zip(*parts, strict=True))
    forms = {each.shape[1] if isinstance(each.columns, pd.RangeIndex) else 0 for each in scores}
    if len(forms) > 1 or {len(scores), len(favourites)} - {0, len(parts)}:
        raise InputError("gave answers of another shape for some requests than for others.")
    return Answers(
        pd.concat(scores, ignore_index=True).fillna(0) if scores else None,
        pd.concat(favourites, ignore_index=True) if favourites else None,
    )


def _raw(feature: Feature, column: Any, rows: Ints) -> Any:
    """A column's values in these rows, of the type that pandas would give the whole column."""
    if feature.kind == "date":
        return np.round(column[rows] * 86_400_000).astype("datetime64[ms]")
    if feature.kind == "number":
        known = column[~np.isnan(column)]
        return column[rows].astype(np.int64 if ((known % 1 == 0) & (abs(known) < 2**53)).all() else float)
    if {category.lower() for category in feature.categories} <= {"true", "false"}:
        return np.char.lower(column[rows]) == "true"
    with suppress(ValueError):
        return pd.Series(pd.to_numeric(list(feature.categories)), feature.categories)[column[rows]].to_numpy()
    return column[rows]
