"""What a policy's rules may say, and what they cost."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from models.arrays import Floats, Ints
from models.policy.conditions import Concept, Feature, features_behind

_NAMED = re.compile(r'\b(uses|gives)\(\s*"((?:[^"\\]|\\.)*)"\s*\)')


@dataclass(frozen=True)
class Language:
    """What rules may say, and what they cost. `prices` are paid once for each feature that any rule reads."""

    decides: str
    labels: tuple[str, ...]
    features: tuple[Feature, ...]
    concepts: tuple[Concept, ...] = ()
    cuts: int = 8
    negation: bool = False
    scale: float = 10.0
    max_conditions: int | None = None
    prices: Mapping[str, int] = field(default_factory=dict)
    bias: str = ""
    final_bias: str = ""

    def scaled(self, weights: Floats) -> Ints:
        """Weights as whole numbers, on the scale of the costs."""
        return np.rint(weights * self.scale).astype(np.int64)

    def scoring(self) -> tuple[list[str], list[str]]:
        """The task's `#bias` and `#final_bias` programs. Raises ValueError if they name what is not there."""
        bias = ["penalty(1, head) :- in_head(X).", "penalty(1, body(X)) :- in_body(X)."]
        if self.max_conditions:
            bias.append(f":- #count {{ X : in_body(X) }} > {self.max_conditions}.")
        number = {feature.name: n for n, feature in enumerate(self.features)}
        priced = {number[name]: price for name, price in self.prices.items() if price}
        if priced or self.bias or self.final_bias:
            bias += self._vocabulary()
        bias += [f"intermediate(uses({n})) :- uses({n})." for n in (number.values() if self.final_bias else priced)]
        if self.final_bias:
            bias.append("intermediate(gives(L)) :- gives(L).")
        final = [f"penalty({price}, price({n})) :- intermediate(uses({n}))." for n, price in priced.items()]
        return [*bias, self._numbered(self.bias)], [*final, self._numbered(self.final_bias)]

    def check_scoring(self) -> None:
        """Raise ValueError if the user's own programs are not valid."""
        if self.bias or self.final_bias:
            from models.fastlas import asp
            from models.fastlas.task import clean_bias

            for name, program in (("bias", self.bias), ("final_bias", self.final_bias)):
                asp.check(clean_bias(self._numbered(program)), name)

    def _vocabulary(self) -> list[str]:
        """Rules by which a bias knows the label that a rule `gives`, and the features that it `uses`."""
        rules, behind = ["gives(L) :- in_head(label(L))."], features_behind(self.concepts)
        for n, feature in enumerate(self.features):
            category = feature.kind == "category"
            literals = [f"f{n}_is(X)", f"neg(f{n}_is(X))"] if category else [f"f{n}_above(X)", f"f{n}_below(X)"]
            for k, concept in enumerate(self.concepts):
                literals += [f"k{k}", f"neg(k{k})"] * (feature.name in behind[concept.name])
            rules += [f"uses({n}) :- in_body({literal})." for literal in literals]
        return rules

    def _numbered(self, program: str) -> str:
        def number(found: re.Match[str]) -> str:
            uses, name = found[1] == "uses", re.sub(r"\\(.)", r"\1", found[2])
            names = [feature.name for feature in self.features] if uses else list(self.labels)
            if name not in names:
                raise ValueError(f"'{name}' is not one of the {'features' if uses else 'labels'}: {', '.join(names)}.")
            return f"{found[1]}({names.index(name)})"

        return _NAMED.sub(number, program)
