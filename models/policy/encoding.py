"""The global dataset as a FastLAS task, and that task's rules as conditions.

The task holds only names that we made up: `label(2)`, `f0_above(3)`, `f1_is(0)`, `k0`. So no column, category or
label can break it, whatever it is called, and both back ends get the same one.
"""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.arrays import Ints
from models.fastlas.task import Example, Task
from models.policy.conditions import Condition, Feature
from models.policy.cuts import cut_points
from models.policy.dataset import Points
from models.policy.language import Language


class Encoding:
    """One task. `conditions` gives the meaning of each literal, and `offered` lists those that its rules may hold.

    Points on which all literals agree are one *cell*: `cell_of` gives each point's, and `first` a point of each.
    """

    def __init__(self, language: Language, points: Points) -> None:
        self.language = language
        self.conditions: dict[str, Condition] = {}
        self.offered: list[str] = []
        self._types = [f"class(0..{len(language.labels) - 1})"]
        self._modes: list[str] = []
        columns = [
            self._category(n, feature, points) if feature.kind == "category" else self._number(n, feature, points)
            for n, feature in enumerate(language.features)
        ]
        self._definitions = self._concepts()
        codes = np.column_stack([codes for codes, _ in columns])
        self._atoms = [atoms for _, atoms in columns]
        self._cells, self.first, cell_of = np.unique(codes, axis=0, return_index=True, return_inverse=True)
        self.cell_of: Ints = cell_of.ravel()
        weights = language.scaled(points.weights)
        self.is_signed = bool(weights.min() < 0)
        self._sums = self.by_cell(np.stack([weights.clip(min=0), (-weights).clip(min=0)], axis=2))

    def task(self, most: int | None = None) -> Task:
        """With the examples of every cell, or of at `most` so many, evenly spaced."""
        count = min(most or len(self._cells), len(self._cells))
        bias, final_bias = self.language.scoring()
        return Task(
            modeh=["label(const(class))"],
            modeb=self._modes,
            examples=self._examples(np.arange(count) * len(self._cells) // count),
            background=[*self._types, *self._definitions],
            bias=bias,
            final_bias=final_bias,
        )

    def by_cell(self, values: NDArray[Any]) -> NDArray[Any]:
        """The sum over each cell of what is given for each point."""
        sums = np.zeros((len(self._cells), *values.shape[1:]), dtype=values.dtype)
        np.add.at(sums, self.cell_of, values)
        return sums

    def legend(self) -> str:
        """Comments for the top of the `.las` file, which say what its names stand for."""
        meanings: dict[str, tuple[str, str, object]] = {
            f"label({n})": (self.language.decides, "is", label) for n, label in enumerate(self.language.labels)
        }
        for literal, condition in self.conditions.items():
            if not literal.startswith("not "):
                meanings[literal] = (condition.name, condition.test, condition.value)
        # JSON keeps a name on one line, and in ASCII.
        return "".join(
            f"% {atom}: {json.dumps(name)} {test}{'' if value is None else f' {json.dumps(value)}'}\n"
            for atom, (name, test, value) in meanings.items()
        )

    def _number(self, n: int, feature: Feature, points: Points) -> tuple[Ints, Callable[[int], list[str]]]:
        """Each point's interval between the cuts, and the atoms that hold in an interval."""
        values, sureness = points.columns[feature.name], points.weights.max(axis=1).clip(min=0)
        named = {float(value) for value in self._in_background(feature)}
        cuts = sorted(named.union(cut_points(values, points.votes, sureness, self.language.cuts)))
        for k, cut in enumerate(cuts):
            self.conditions[f"f{n}_above({k})"] = Condition(feature.name, ">", cut)
            self.conditions[f"f{n}_below({k})"] = Condition(feature.name, "<=", cut)
            self.offered += [f"f{n}_above({k})", f"f{n}_below({k})"]
        if cuts:
            self._types.append(f"f{n}_cut(0..{len(cuts) - 1})")
            self._modes += [f"f{n}_above(const(f{n}_cut))", f"f{n}_below(const(f{n}_cut))"]

        def atoms(passed: int) -> list[str]:
            return [f"f{n}_{'above' if k < passed else 'below'}({k})" for k in range(len(cuts))]

        return np.searchsorted(cuts, values), atoms

    def _category(self, n: int, feature: Feature, points: Points) -> tuple[Ints, Callable[[int], list[str]]]:
        code = {category: k for k, category in enumerate(feature.categories)}
        codes = np.array([code[value] for value in points.columns[feature.name].tolist()])
        for category, k in code.items():
            self.conditions[f"f{n}_is({k})"] = Condition(feature.name, "is", category)
            self.conditions[f"not f{n}_is({k})"] = Condition(feature.name, "is not", category)
        present, negated = np.unique(codes).tolist(), self.language.negation and len(code) > 2
        self.offered += [f"{sign}f{n}_is({k})" for k in present for sign in ("", "not ")[: 1 + negated]]
        self._types += [f"f{n}_value({k})" for k in present]
        self._modes.append(f"f{n}_is(const(f{n}_value))")
        if negated:
            self._modes.append(f"not f{n}_is(const(f{n}_value))")
        return codes, lambda k: [f"f{n}_is({k})"]

    def _in_background(self, feature: Feature) -> list[float | str]:
        cases = [case for concept in self.language.concepts for case in concept.cases]
        return [each.value for case in cases for each in case if each.name == feature.name and each.value is not None]

    def _concepts(self) -> list[str]:
        for k, concept in enumerate(self.language.concepts):
            self.conditions[f"k{k}"] = Condition(concept.name, "holds")
            self.conditions[f"not k{k}"] = Condition(concept.name, "fails")
            self._modes += [f"k{k}", f"not k{k}"]
            self.offered += [f"k{k}", f"not k{k}"]
        literal = {condition: text for text, condition in self.conditions.items()}
        return [
            f"k{k} :- {', '.join(literal[condition] for condition in case)}" if case else f"k{k}"
            for k, concept in enumerate(self.language.concepts)
            for case in concept.cases
        ]

    def _examples(self, chosen: Ints) -> list[Example]:
        """Equal examples become one with the sum of their weights, which changes no hypothesis's score."""
        examples = []
        for cell, by_label in zip(self._cells[chosen].tolist(), self._sums[chosen].tolist(), strict=True):
            context = [atom for code, atoms in zip(cell, self._atoms, strict=True) for atom in atoms(code)]
            for label, (wanted, unwanted) in enumerate(by_label):
                if wanted:
                    examples.append(Example([f"label({label})"], [], context, wanted))
                if unwanted:
                    examples.append(Example([], [f"label({label})"], context, unwanted))
        return examples
