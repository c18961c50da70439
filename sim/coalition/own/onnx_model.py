"""A model in ONNX, run by ONNX Runtime."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sim.coalition.own.loading import Answers, Loaded
from sim.files.contents import import_extra
from sim.settings.errors import InputError

_TYPES = {"float": "float32", "double": "float64", "string": "object"}


def load_onnx(file: Path) -> Loaded:
    """Inputs of one column each go by their names. Wider ones take the party's features in order."""
    try:
        runtime = import_extra("onnxruntime", "onnx", file)
    except InputError as error:
        raise InputError(f"cannot be loaded. {error}") from None
    options = runtime.SessionOptions()
    # More threads would add in another order. Its log only repeats what it raises.
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = runtime.InferenceSession(file.read_bytes(), options, providers=["CPUExecutionProvider"])
    inputs = session.get_inputs()
    widths = [_size(each.shape[-1]) if len(each.shape) > 1 else 1 for each in inputs]
    batch = _size(inputs[0].shape[0]) if inputs[0].shape else None

    def run(rows: pd.DataFrame) -> list[Any]:
        ends = np.cumsum([width or rows.shape[1] for width in widths])
        parts = (rows.iloc[:, start:end] for start, end in zip([0, *ends], ends, strict=False))
        return list(session.run(None, {own.name: _tensor(part, own) for own, part in zip(inputs, parts, strict=True)}))

    def ask(rows: pd.DataFrame) -> Answers:
        size = batch or len(rows)  # a fixed batch is filled up with rows from the start
        runs = [run(rows.iloc[np.arange(at, at + size) % len(rows)]) for at in range(0, len(rows), size)]
        outputs = [np.concatenate(parts)[: len(rows)] for parts in zip(*runs, strict=True)]
        maps = [list(each) for each in outputs if isinstance(each.flat[0], dict)]
        scores = [*maps, *(each for each in outputs if each.dtype.kind == "f"), None][0]
        labels = [each for each in outputs if each.dtype.kind != "f" and not isinstance(each.flat[0], dict)]
        return Answers(scores, pd.Series(labels[0].ravel(), dtype=object) if labels else None)

    names = [each.name for each in inputs] if set(widths) == {1} else None
    return Loaded(ask, names, sum(filter(None, widths)) if all(widths) else None, needs_all=True)


def _size(dimension: object) -> int | None:
    return dimension if isinstance(dimension, int) and dimension > 0 else None


def _tensor(columns: pd.DataFrame, wanted: Any) -> Any:
    kind = wanted.type.removeprefix("tensor(").removesuffix(")")
    if kind == "string":
        columns = columns.astype(str)
    elif unfit := [name for name, values in columns.items() if values.dtype.kind not in "biuf"]:
        raise ValueError(f"its input '{wanted.name}' takes numbers, and '{unfit[0]}' holds none")
    values = columns.to_numpy(_TYPES.get(kind, kind))
    if values.dtype.kind in "biu" and (values != columns.to_numpy(float)).any():
        raise ValueError(f"its input '{wanted.name}' takes {kind}, which cannot hold the requests' values")
    return values if len(wanted.shape) > 1 else values.ravel()
