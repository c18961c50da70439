"""Many rows, decided at once as `Policy.decide` would decide each."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.arrays import Bools, Ints
from models.policy.conditions import Feature, all_hold, derive
from models.policy.policy import Policy

NO_LABEL = -1


class Rows:
    """A column for each feature. Each is read once, however many policies ask."""

    def __init__(self, columns: Mapping[str, NDArray[Any]], count: int) -> None:
        self._columns, self._count = columns, count
        self._read: dict[Feature, tuple[NDArray[Any], Bools]] = {}

    def decisions(self, policy: Policy) -> Ints:
        """For each row, the index of its label among the policy's; or `NO_LABEL` where it abstains."""
        read = {feature.name: self._column(feature) for feature in policy.needs}
        values: dict[str, Any] = {feature.name: math.nan for feature in policy.features}
        values |= {name: column for name, (column, _) in read.items()}
        concepts = derive(policy.concepts, values)
        first, conflict = np.full(self._count, NO_LABEL), np.zeros(self._count, dtype=bool)
        for rule, reads in policy._ranked:
            fires, label = all_hold(rule.conditions, values, concepts), policy.labels.index(rule.label)
            for name in reads:
                fires = fires & read[name][1]
            first[fires & (first == NO_LABEL)] = label
            conflict |= fires & (first != label)
        if policy.abstains:
            return np.where(conflict, NO_LABEL, first)
        return np.where(first == NO_LABEL, policy.labels.index(policy.default), first)

    def _column(self, feature: Feature) -> tuple[NDArray[Any], Bools]:
        """Its values, and where there is one."""
        if feature not in self._read:
            values = [feature.read(value) for value in self._columns[feature.name].tolist()]
            column = np.array(values, dtype=object if feature.kind == "category" else float)
            self._read[feature] = column, np.array([value is not None for value in values], dtype=bool)
        return self._read[feature]
