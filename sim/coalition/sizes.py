"""Accuracy against the number of rules: what each `max_rules` would have made of the last policy's votes."""

from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from models.arrays import Bools, Ints
from models.policy.dataset import Points
from models.policy.learning import short_policies
from models.policy.policy import Policy
from models.policy.rows import Rows
from sim.coalition.part import CoalitionPart

_SIZES = 24  # or the run's own `max_rules`, if that is more
_MOST_ROWS = 5000
# Votes are set aside until so many rows have none, or this share of the rows that requests are drawn from.
_ENOUGH_ROWS, _ENOUGH_SHARE = 200, 0.25
_COLUMNS: dict[str, Any] = {
    "max_rules": "Int64",
    "rules": int,
    "conditions": int,
    "accuracy": float,
    "rows": int,
    "set_aside": int,
}


def sizes_table(part: CoalitionPart, last: Policy, points: Points, holding: Bools) -> pd.DataFrame:
    """Each policy is scored by the true labels of rows that it was not learned from, under the drifts in `holding`.

    The row with no `max_rules` is the run's `last` policy. It is left out if it was learned from some of those rows.
    """
    settings, taught = part.settings.policy, part.request_rows[points.requests]
    rows = _rows_to_score(part, taught)
    aside = np.isin(taught, rows)
    policies: list[tuple[int | None, Policy | None]] = [] if aside.any() else [(None, last)]
    if len(rows) and not aside.all():
        path = short_policies(part.language, points.only(~aside), settings.work_limit, settings.abstain)
        policies += enumerate(islice(path, max(_SIZES, settings.max_rules or 0) + 1))
    table = Rows({name: column[rows] for name, column in part.population.columns.items()}, len(rows))
    labels, chances = part.population.state(rows, holding)
    scores = [
        (
            most,
            len(policy.rules),
            sum(len(rule.conditions) for rule in policy.rules),
            np.average(table.decisions(policy) == labels, weights=chances),
            round(chances.sum() ** 2 / (chances**2).sum()),  # Kish's effective number
            aside.sum(),
        )
        for most, policy in policies
        if policy and chances.any()
    ]
    return pd.DataFrame(scores, columns=list(_COLUMNS)).astype(_COLUMNS)


def _rows_to_score(part: CoalitionPart, taught: Ints) -> Ints:
    shuffled = part.population.randomness.generator("rows to score sizes on").permutation(part.pool)
    seen = np.isin(shuffled, taught)
    count = max(int((~seen).sum()), min(_ENOUGH_ROWS, int(_ENOUGH_SHARE * len(shuffled))))
    return np.concatenate([shuffled[~seen], shuffled[seen]])[: min(count, _MOST_ROWS)]
