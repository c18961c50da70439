"""A learned policy: how it decides, how it explains, and how it is stored."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Literal

from models.policy.conditions import (
    Concept,
    Condition,
    Feature,
    all_hold,
    derive,
    describe,
    features_behind,
    features_read,
)

FORMAT = 1
FOLDER = "policies"
# Without this weight against each rule, one that fits a single noisy vote is 100% precise and wins every conflict.
DOUBT = 2.0

Basis = Literal["rule", "conflict", "default"]


@dataclass(frozen=True)
class Rule:
    """Gives `label` where all its conditions hold.

    Among the examples of that label that it covered, `support` is the positive weight, and `precision` is
    support ÷ (support + the negative weight + 2). The 2 keeps a rule with little support from seeming sure.
    """

    label: str
    conditions: tuple[Condition, ...] = ()
    precision: float = 1.0
    support: float = 0.0


@dataclass(frozen=True)
class Decision:
    """A policy's answer. `label` is None if it abstained.

    `basis` is "rule" if the `rules` that fired agree, "conflict" if they do not, and "default" if none fired.
    The rule that won comes first.
    """

    label: str | None
    basis: Basis
    rules: tuple[Rule, ...]
    explanation: str


@dataclass(frozen=True)
class Policy:
    """Rules that choose one of `labels` for the column `decides`.

    >>> warm = Rule("surface", (Condition("temperature", ">", 23.0),))
    >>> policy = Policy("zone", ("surface", "deep"), (Feature("temperature", unit="°C"),), (warm,), default="deep")
    >>> policy.decide({"temperature": 26.4}).explanation
    'zone is surface if temperature > 23 °C.'
    """

    decides: str
    labels: tuple[str, ...]
    features: tuple[Feature, ...]
    rules: tuple[Rule, ...]
    default: str
    concepts: tuple[Concept, ...] = ()
    abstains: bool = False
    version: int = 1
    optimal: bool = True
    gap: float | None = None  # unless `optimal`, the share of its score by which the optimum may be lower

    def __post_init__(self) -> None:
        if strays := self._gives - set(self.labels):
            raise ValueError(f"'{min(strays)}' is not among the labels")
        known: set[str] = set()
        for concept in self.concepts:
            for case in concept.cases:
                self._check(case, known)
            known.add(concept.name)
        for rule in self.rules:
            self._check(rule.conditions, known)

    @classmethod
    def load(cls, path: str | PathLike[str], version: int | None = None) -> "Policy":
        """Read a policy's JSON file, or one from a result folder: the last, or that `version`.

        Raises ValueError, with the cause, if there is no such policy.
        """
        from pydantic import TypeAdapter, ValidationError

        file = find_policy(Path(path), version)
        try:
            stored = json.loads(file.read_bytes())
        except (ValueError, RecursionError):
            stored = None
        if not isinstance(stored, dict) or not {"format", "rules"} <= stored.keys():
            raise ValueError(f"{file} is not a saved policy. Give a result folder, or a JSON file of its {FOLDER}/.")
        if stored["format"] != FORMAT:
            raise ValueError(f"{file} has format {stored['format']}, and this Shoal reads {FORMAT}. Upgrade Shoal.")
        try:
            policy = TypeAdapter(cls).validate_python(stored)
        except ValidationError as errors:
            error = errors.errors()[0]
            place = ".".join(map(str, error["loc"])) or "policy"
            raise ValueError(f"{file} is damaged: {place}: {error['msg'].removeprefix('Value error, ')}.") from None
        if version not in (None, policy.version):
            raise ValueError(f"{file} holds version {policy.version}, not {version}.")
        return policy

    def to_json(self) -> str:
        """The text that `load` reads."""
        fields = {name: value for name, value in asdict(self).items() if value is not None}
        return json.dumps({"format": FORMAT, **fields}, indent=1, ensure_ascii=False) + "\n"

    @cached_property
    def needs(self) -> tuple[Feature, ...]:
        """The features that some rule reads. A row must have these, and needs no others."""
        read = set().union(*(reads for _, reads in self._ranked))
        return tuple(feature for feature in self.features if feature.name in read)

    def decide(self, row: Mapping[str, object]) -> Decision:
        """The label for a row, and why. A rule that reads a missing value (None, NaN or "") does not fire."""
        values: dict[str, object] = {feature.name: math.nan for feature in self.features}
        missing = []
        for feature in self.needs:
            if feature.name not in row:
                raise ValueError(f"The row has no '{feature.name}', which the policy's rules read.")
            if (value := feature.read(row[feature.name])) is None:
                missing.append(feature.name)
            else:
                values[feature.name] = value
        concepts = derive(self.concepts, values)
        fired = tuple(
            rule
            for rule, reads in self._ranked
            if reads.isdisjoint(missing) and all_hold(rule.conditions, values, concepts)
        )
        labels = {rule.label for rule in fired}
        basis: Basis = "default" if not labels else "rule" if len(labels) == 1 else "conflict"
        label = None if self.abstains and basis != "rule" else fired[0].label if fired else self.default
        gaps = f" No value for {', '.join(missing)}." if missing else ""
        return Decision(label, basis, fired, self._explain(label, basis, fired) + gaps)

    def describe(self, rule: Rule) -> str:
        """A rule in the user's column names and units."""
        conditions = describe(rule.conditions, self._by_name)
        return f"{self.decides} is {rule.label} {f'if {conditions}' if conditions else 'always'}"

    def __str__(self) -> str:
        otherwise = "abstain" if self.abstains else f"{self.decides} is {self.default}"
        rules = (self.describe(rule) for rule, _ in self._ranked)  # so that the first to fire decides
        return "\n".join([*rules, f"otherwise {otherwise}", *map(self._define, self.concepts)])

    def _define(self, concept: Concept) -> str:
        cases = (describe(case, self._by_name) or "always" for case in concept.cases)
        return f"{concept.name} means: {'; or '.join(cases)}"

    @property
    def _gives(self) -> set[str]:
        return {self.default, *(rule.label for rule in self.rules)}

    @cached_property
    def _by_name(self) -> dict[str, Feature]:
        return {feature.name: feature for feature in self.features}

    @cached_property
    def _ranked(self) -> list[tuple[Rule, set[str]]]:
        """The rules in the order in which they win a conflict, each with the features that it reads."""
        behind = features_behind(self.concepts)
        ranked = sorted(self.rules, key=lambda rule: (-rule.precision, -rule.support))
        return [(rule, features_read(rule.conditions, behind)) for rule in ranked]

    def _explain(self, label: str | None, basis: Basis, fired: tuple[Rule, ...]) -> str:
        if basis == "rule":
            return "; ".join(map(self.describe, fired)) + "."
        if basis == "default":
            outcome = "the policy abstains" if label is None else f"{self.decides} is {label}, the commonest vote"
            return f"No rule fired, so {outcome}."
        rivals = "; ".join(f"{self.describe(rule)} (precision {rule.precision:.1%})" for rule in fired)
        return f"Rules conflict, so {'the policy abstains' if label is None else 'the most precise wins'}: {rivals}."

    def _check(self, conditions: tuple[Condition, ...], concepts: set[str]) -> None:
        for condition in conditions:
            if condition.is_about_concept:
                fits = condition.name in concepts and condition.value is None
            elif (feature := self._by_name.get(condition.name)) is None:
                fits = False
            elif feature.kind == "category":
                fits = condition.test in ("is", "is not") and isinstance(condition.value, str)
            else:
                fits = condition.test in (">", "<=") and isinstance(condition.value, int | float)
            if not fits:
                raise ValueError(f"a condition on '{condition.name}' fits no feature or concept")


def find_policy(path: Path, version: int | None = None) -> Path:
    """The file that `Policy.load` would read."""
    if path.is_file():
        return path
    if not path.is_dir():
        raise ValueError(f"There is no folder or file {path}.")
    folder = path / FOLDER if (path / FOLDER).is_dir() else path
    files = {int(file.stem): file for file in folder.glob("*.json") if file.stem.isdecimal()}
    if not files:
        cure = "Give the folder of one of its runs." if (path / "runs.csv").is_file() else "Did its run learn one?"
        raise ValueError(f"{path} holds no policy. {cure}")
    if version is not None and version not in files:
        raise ValueError(f"{path} has no version {version} of the policy. It has {min(files)} to {max(files)}.")
    if version is None and (path / "about.json").is_file():
        _check_last(path, max(files))
    return files[max(files) if version is None else version]


def _check_last(result: Path, latest: int) -> None:
    """The summary is written last, and counts the policies that were learned, but not a starting one."""
    cure = f"Run it again, or ask for version {latest}, the latest that is there."
    try:
        last = json.loads((result / "summary.json").read_bytes())["coalition"]["retrains"]
        last += "start_from" in json.loads((result / "about.json").read_bytes())["coalition"]
    except (OSError, ValueError, LookupError, TypeError):
        raise ValueError(f"{result} is an unfinished or damaged run, whose last policy is not known. {cure}") from None
    if last != latest:
        raise ValueError(f"{result} ended with version {last} of the policy, which is missing. {cure}")
