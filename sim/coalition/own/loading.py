"""Opening a trained model, and what it says of itself."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from sim.settings.errors import FAILURES, InputError, named
from sim.settings.warning import warn


class Answers(NamedTuple):
    """What a model gives for some rows: scores, in whatever form; its favourite labels; or both."""

    scores: Any = None
    favourites: Any = None


class Loaded(NamedTuple):
    """`columns`, their number and `classes` are None where the model does not say."""

    ask: Callable[[pd.DataFrame], Answers]
    columns: list[str] | None = None
    width: int | None = None
    classes: list[Any] | None = None
    needs_all: bool = False  # of its columns. A pipeline may have been fitted on some that it drops.


def load_pickle(file: Path, party: str) -> Loaded:
    """Runs whatever code the file names."""
    import joblib
    import sklearn
    from sklearn.exceptions import InconsistentVersionWarning

    caught: list[Any] = []
    try:
        with warnings.catch_warnings(record=True, action="always") as caught:
            model = joblib.load(file)
    except FAILURES as error:
        raise InputError(
            f"cannot be loaded from {file.name}: {named(error)}. It must be a file of joblib or "
            f"pickle whose classes can be imported, saved with this scikit-learn, {sklearn.__version__}; or an .onnx."
        ) from None
    finally:
        for other in [each for each in caught if each.category is InconsistentVersionWarning][:1]:
            saved = vars(other.message)["original_sklearn_version"]
            warn(
                f"The model of '{party}' was saved with scikit-learn {saved}, and this is "
                f"{sklearn.__version__}, under which it may fail or answer differently. Save it again, or as ONNX."
            )
    return load_object(model)


def load_object(model: Any) -> Loaded:
    """An estimator, a class of one that takes no arguments, or a function."""
    model = model() if isinstance(model, type) else model
    names, width, classes = (getattr(model, name, None) for name in ("feature_names_in_", "n_features_in_", "classes_"))
    method = getattr(model, "predict_proba", None) or getattr(model, "predict", model)
    if not callable(method):
        raise InputError(f"is a {type(model).__name__}, which has no predict_proba or predict, and is no function.")

    def ask(rows: pd.DataFrame) -> Answers:
        # It was fitted on an array, and scikit-learn warns of a table then.
        given = method(rows.to_numpy(copy=True) if names is None and width else rows)
        _check_order(given, rows)
        if hasattr(model, "predict_proba") or isinstance(given, dict) or given is None:
            return Answers(given)
        items = pd.Series(list(given), dtype=object) if getattr(given, "ndim", 1) == 1 else None
        return Answers(None, items) if items is not None and items.map(pd.api.types.is_scalar).all() else Answers(given)

    return Loaded(ask, None if names is None else list(map(str, names)), width, None if classes is None else [*classes])


def _check_order(given: object, rows: pd.DataFrame) -> None:
    """Answers count by position. After a sort or a grouping, either that or their index is wrong."""
    for part in given.values() if isinstance(given, dict) else [given]:
        index = part.index if isinstance(part, pd.Series | pd.DataFrame) else rows.index
        if len(index) == len(rows) and not index.equals(rows.index) and set(index) == set(rows.index):
            raise InputError("gave its rows in another order than it got them. Use sort_index(), or give an array.")
