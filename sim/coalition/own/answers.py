"""Checking a trained model's answers. Each complaint completes a sentence that starts with the model."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sim.coalition.own.loading import Answers
from sim.settings.errors import InputError

_SLACK = 0.02  # in a sum of probabilities, which may have been rounded


def checked(answers: Answers, rows: pd.DataFrame) -> Answers:
    """The scores as a table of probabilities, whose columns are numbered unless the model names them."""
    scores, favourites = answers
    if scores is None and favourites is None:
        raise InputError("gave nothing.")
    if favourites is not None:
        if len(favourites) != len(rows):
            raise InputError(f"gave {len(favourites):,} labels for {len(rows):,} rows.")
        if favourites.isna().any():
            raise InputError(f"gave NaN or None as the label for {_row(rows, favourites.isna().argmax())}.")
    return Answers(None if scores is None else _probabilities(scores, rows), favourites)


def _probabilities(scores: Any, rows: pd.DataFrame) -> pd.DataFrame:
    try:
        if isinstance(scores, Sequence) and scores and all(isinstance(each, Mapping) for each in scores):
            labels = dict.fromkeys(label for each in scores for label in each)
            scores = {label: [each.get(label, 0) for each in scores] for label in labels}
        names = list(scores) if isinstance(scores, Mapping | pd.DataFrame) else None
        values = np.asarray(pd.DataFrame(scores) if names else scores, dtype=float)
    except (TypeError, ValueError, RuntimeError):
        raise InputError(
            f"must give a table of probabilities, and gave {' '.join(repr(scores).split()):.80}."
        ) from None
    if values.ndim != 2 or len(values) != len(rows) or values.shape[1] < 2:
        raise InputError(
            f"gave the shape {values.shape} for {len(rows):,} rows. It must give a row for each, and a column for "
            "each of its labels."
        )
    if (broken := np.isnan(values).any(axis=1)).any():
        raise InputError(f"gave NaN for {_row(rows, broken.argmax())}.")
    inside = ((values > -1e-6) & (values < 1 + 1e-6)).all(axis=1)
    if (broken := ~inside | (abs(values.clip(0, 1).sum(axis=1) - 1) > _SLACK)).any():
        shown = ", ".join(f"{value:.3g}" for value in values[broken.argmax(), :8])
        message = f"gave {shown} for {_row(rows, broken.argmax())}."
        raise InputError(f"{message} Probabilities lie from 0 to 1, and add up to 1.")
    return pd.DataFrame(values.clip(0, 1), columns=names)


def _row(rows: pd.DataFrame, number: Any) -> str:
    return "the request with " + ", ".join(f"{name} {values.iloc[number]}" for name, values in [*rows.items()][:8])
