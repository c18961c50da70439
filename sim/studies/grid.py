"""The runs that a document with `sweep:` stands for."""

import hashlib
import json
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from sim.requirements.planning import announced
from sim.running.plan import Plan, plan_document
from sim.running.scenario import Scenario, explained, validate
from sim.running.sweep import Sweep
from sim.settings import limits
from sim.settings.base import Settings
from sim.settings.document import Document
from sim.settings.errors import InputError, Key, blame
from sim.settings.objects import is_object
from sim.settings.warning import warn

_ONLY_VARIANT = "default"
_NOT_VARIED = {"sweep", "extends", "format", "name", "description", "replication"}
_OPTION = "--set"


class Cell(NamedTuple):
    """One run's place in the grid. `choices` holds the index of its value for each varied key."""

    variant: str
    choices: tuple[int, ...]
    replication: int


def is_study(document: Document) -> bool:
    """Whether a document has a sweep. `sweep: null` takes away one that it extends."""
    return document.data.get("sweep") is not None


def shown(value: object) -> str:
    """A value much as a scenario writes it, on one line."""
    if isinstance(value, type):
        return value.__name__
    if isinstance(value, str) and is_object(value):
        return Path(value).stem
    if isinstance(value, Settings):
        return f"{type(value).__name__} {shown(value.model_dump(mode='json'))}"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {shown(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(shown, value)) + "]"
    return json.dumps(value) if isinstance(value, int | float | None) else str(value)


class Grid:
    """A study's variants, values and replications. Documents are made on demand, so that many runs cost little."""

    def __init__(self, document: Document, bisected: Sequence[float] = ()) -> None:
        """The key of a `margin` is the first that varies: over the values `bisected`, or else its range's ends."""
        self._source = _with_dotted_keys(document)
        try:
            self.sweep = Sweep.model_validate(self._source.data["sweep"])
        except ValidationError as errors:
            raise explained(errors, self._source, ("sweep",)) from None
        self.name = str(document.data.get("name", "study"))
        self.description = str(document.data.get("description") or "")
        self.vary = self.sweep.vary
        if margin := self.sweep.margin:
            self.vary = {margin.key: list(bisected) or [margin.mild, margin.harsh]} | self.vary
            self._source.places[("sweep", "vary", margin.key)] = self._source.place(("sweep", "margin"))
        self.variants = {name: changes or {} for name, changes in self.sweep.variants.items()} or {_ONLY_VARIANT: {}}
        # Runs go without the description, so that rewording it repeats none of them.
        shared = {key: value for key, value in document.data.items() if key not in ("sweep", "description")}
        self._base = Document(shared, document.places)
        try:
            self._check()
        except InputError as error:
            raise self._source.explain(error) from None
        self._warn_of_lost_settings()

    def __len__(self) -> int:
        return len(self.variants) * math.prod(map(len, self.vary.values())) * self.sweep.replications

    def __iter__(self) -> Iterator[Cell]:
        for variant, choices in product(self.variants, product(*(range(len(values)) for values in self.vary.values()))):
            for replication in range(self.sweep.replications):
                yield Cell(variant, choices, replication)

    def with_values(self, key: str, values: list[Any]) -> "Grid":
        """A copy in which a varied key has other values."""
        other = copy(self)
        other.vary = self.vary | {key: values}
        return other

    def explain(self, error: InputError) -> InputError:
        """An error about the sweep, with the place at which its key is written."""
        return self._source.explain(error)

    def values(self, cell: Cell) -> dict[str, Any]:
        """The value of each varied key in a run."""
        return {key: values[choice] for (key, values), choice in zip(self.vary.items(), cell.choices, strict=True)}

    def document(self, cell: Cell) -> Document:
        """One run's scenario. All runs have the same seed, so those of one replication share their random draws."""
        document = self._base
        for changes, under in (
            (self.variants[cell.variant], ("variants", cell.variant)),
            (self.values(cell), ("vary",)),
        ):
            # A section goes before the keys inside it, which it would otherwise replace.
            for key in sorted(changes, key=lambda key: key.count(".")):
                document = document.overridden(key, changes[key], self._source.place(("sweep", *under, key)))
        return document.overridden("replication", cell.replication, self._source.place(("sweep", "replications")))

    def scenario(self, cell: Cell) -> Scenario:
        """One run's settings, checked without reading its data."""
        with self._naming(cell):
            return validate(self.document(cell))

    def plan(self, cell: Cell) -> Plan:
        """One run, checked in full."""
        with self._naming(cell):
            plan = plan_document(self.document(cell))
            try:
                self._check_questions(plan)
            except InputError as error:
                raise self._source.explain(error) from None
            return plan

    def label(self, cell: Cell) -> str:
        """What messages call a run."""
        variant = [cell.variant] if self.sweep.variants else []
        values = [f"{key} = {shown(value)}" for key, value in self.values(cell).items()]
        return ", ".join([*variant, *values, f"replication {cell.replication}"])

    def folder_name(self, cell: Cell) -> str:
        """A name that is safe on any file system, and stays the same as the study grows."""
        words = [cell.variant, *map(shown, self.values(cell).values())]
        readable = "_".join(re.sub(r"[^A-Za-z0-9.-]+", "-", word).strip(".-")[:24] for word in words)[:60]
        digest = hashlib.sha256(json.dumps([*self.vary, *words]).encode()).hexdigest()[:10]
        return f"{readable}_{digest}_r{cell.replication}"

    @contextmanager
    def _naming(self, cell: Cell) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"{error}\nThis is in the run: {self.label(cell)}.") from None

    def _check_questions(self, plan: Plan) -> None:
        for key in ("margin", "cheapest"):
            if getattr(self.sweep, key) and not plan.scenario.require:
                raise InputError("This needs requirements to meet. Add `require`.", ("sweep", key))
        if self.sweep.cheapest:
            with blame("sweep.cheapest"):
                announced(self.sweep.cheapest, plan.metrics)

    def _check(self) -> None:
        if (runs := self.__len__()) > limits.RUNS:  # len() overflows on a grid that is large enough
            message = f"{runs:,} runs are past the limit of {limits.RUNS:,}. Use fewer values or replications."
            raise InputError(message, "sweep")
        keys: list[Key] = [("variants", name, key) for name, changes in self.variants.items() for key in changes]
        for key in [*keys, *(("vary", key) for key in self.vary)]:
            if (section := str(key[-1]).split(".")[0]) in _NOT_VARIED:
                cure = "Set `sweep.replications`." if section == "replication" else "Remove it."
                raise InputError(f"A study cannot vary `{section}`. {cure}", ("sweep", *key))
        for key, varied in product(keys, self.vary):
            if f"{key[-1]}.".startswith(f"{varied}."):
                raise InputError(f"`vary` replaces {varied} in every run. Set it in one place.", ("sweep", *key))
        for varied, values in self.vary.items():
            seen = set()
            for value in values:
                if (same := shown(value).removesuffix(".0")) in seen:
                    raise InputError(f"{shown(value)} is listed twice. Keep one.", ("sweep", "vary", varied))
                seen.add(same)

    def _warn_of_lost_settings(self) -> None:
        options = {key for key, at in self._base.places.items() if at == _OPTION}
        for variant, changes in self.variants.items():
            places = self.document(Cell(variant, (0,) * len(self.vary), 0)).places
            if lost := [key for key in options if places.get(key) != _OPTION]:
                key = max(".".join(map(str, parts)) for parts in lost)
                cure = f" To choose its values, use --set 'sweep.vary.{key}=[...]'." if key in self.vary else ""
                warn(f"The sweep replaces --set {key} wherever it sets that key itself.{cure}")
            for section, value in changes.items():
                before = self._base.data.get(section)
                if isinstance(before, dict) and isinstance(value, dict) and (dropped := before.keys() - value.keys()):
                    warn(
                        f"The variant '{variant}' replaces all of `{section}`, and drops {', '.join(sorted(dropped))}. "
                        f"To change single keys, write them dotted, as `{section}.KEY: VALUE`."
                    )


def _with_dotted_keys(document: Document) -> Document:
    """A copy in which the sweep's keys are dotted, even where `--set` or the user's indentation nested them."""
    sweep, places = document.data["sweep"], dict(document.places)
    if not isinstance(sweep, dict):
        return document

    def flattened(changes: object, under: Key, always: bool) -> object:
        if not isinstance(changes, dict):
            return changes
        flat: dict[str, Any] = {}

        def add(path: tuple[str, ...], value: object) -> None:
            # An override's value may be a mapping itself. `--set` gives a place only to the keys on the way to it.
            if isinstance(value, dict) and (always or any(places.get((*under, *path, k)) == _OPTION for k in value)):
                for key, item in value.items():
                    add((*path, key), item)
            else:
                flat[".".join(path)] = value
                places[(*under, ".".join(path))] = document.place((*under, *path))

        for key, value in changes.items():
            add((key.strip(),), value)
        return flat

    sweep = {key: value for key, value in sweep.items() if value is not None}
    for key in sweep.keys() & {"vary", "labels"}:
        sweep[key] = flattened(sweep[key], ("sweep", key), always=True)
    if isinstance(vary := sweep.get("vary"), dict):
        # Null takes away a key that the study extends, as it does a whole section.
        for key in [key for key in vary if vary[key] is None]:
            del vary[key]
            if isinstance(sweep.get("labels"), dict):
                sweep["labels"].pop(key, None)
    if isinstance(variants := sweep.get("variants"), dict):
        sweep["variants"] = {name: flattened(variants[name], ("sweep", "variants", name), False) for name in variants}
    return Document(document.data | {"sweep": sweep}, places)
