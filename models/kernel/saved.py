"""The sensors' models of a result folder. They are plain JSON, so loading them runs no code from the folder."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from models.arrays import Floats
from models.kernel.features import Features, Fourier, Monomials
from models.kernel.kernels import Kernel
from models.parametric.layers import Layers

_FORMAT = 1


class SavedModel:
    """One sensor's final model, in the data's own units.

    `inputs` names its input columns, and `outputs` its targets or labels. `state` holds its arrays as the learner
    saved them, which is all that there is of a user's own learner.
    """

    def __init__(self, saved: Mapping[str, Any], sensor: str) -> None:
        self.inputs: list[str] = list(saved["inputs"])
        self.outputs: list[str] = list(saved["outputs"])
        self.state = _arrays(saved["sensors"][sensor])
        self._learner, self._classifies, self._form = saved["learner"], saved["classifies"], saved["form"]
        self._scaling = _arrays(saved["scaling"])
        self._kernel = Kernel(**saved["kernel"] | {"bandwidth": tuple(saved["kernel"]["bandwidth"])})

    def predict(self, inputs: ArrayLike | pd.DataFrame) -> NDArray[Any]:
        """For each row, its label, its target, or a row of targets if there are several.

        `inputs` is a DataFrame with the input columns, or an array with those columns in their order. A column
        of dates counts in days since 1970, as it did in the run.
        """
        scores = self.scores(inputs)
        if self._classifies:
            return np.asarray(np.array(self.outputs)[scores.argmax(axis=1)])
        return scores[:, 0] if len(self.outputs) == 1 else scores

    def scores(self, inputs: ArrayLike | pd.DataFrame) -> Floats:
        """The function's values: a row for each row of `inputs`, and a column for each of `outputs`."""
        rows = (self._rows(inputs) - self._scaling["input_shift"]) / self._scaling["input_scale"]
        if self._form is not None and not self.state:  # it never ran
            return np.zeros((len(rows), 1)) + self._scaling["target_shift"]
        if self._form is not None and self._form["kind"] == "layers":
            layers = Layers(tuple(self._form["sizes"]), self._form["activation"])
            return np.asarray(layers.predict(self.state["parameters"][None], rows)[0] + self._scaling["target_shift"])
        return np.asarray(
            self._basis(rows) @ self.state["weights"].reshape(-1, len(self.outputs)) + self._scaling["target_shift"]
        )

    def _rows(self, inputs: ArrayLike | pd.DataFrame) -> Floats:
        if isinstance(inputs, pd.DataFrame):
            columns = {str(column).casefold(): column for column in inputs.columns}
            if missing := [name for name in self.inputs if name.casefold() not in columns]:
                raise ValueError(f"the table has no column '{missing[0]}'")
            inputs = np.column_stack([_numbers(inputs[columns[name.casefold()]]) for name in self.inputs])
        rows = np.asarray(inputs, dtype=float)
        if rows.ndim < 2:
            rows = rows.reshape(-1, 1) if len(self.inputs) == 1 else rows.reshape(1, -1)
        if rows.shape[1:] != (len(self.inputs),) or not np.isfinite(rows).all():
            raise ValueError(f"each row needs a finite number for each of: {', '.join(self.inputs)}")
        return rows

    def _basis(self, rows: Floats) -> Floats:
        if self._form is None:
            raise ValueError(
                f"only the code of {self._learner} can predict with its models; their arrays are in .state"
            )
        kind, arrays = self._form["kind"], _arrays(self._form.get("arrays", {}))
        if kind == "expansion":
            return self._kernel(rows, self.state["points"].reshape(-1, len(self.inputs)))
        features: Features = Fourier(**arrays) if kind == "fourier" else Monomials(**arrays)
        return features(rows)


def load_models(path: str | Path) -> dict[str, SavedModel]:
    """Each sensor's final model by the sensor's name, from a result folder or one of its `*.models.json` files."""
    file = Path(path) / "sensors.models.json" if Path(path).is_dir() else Path(path)
    content = file.read_bytes()
    try:
        saved = json.loads(content)
        if saved["format"] != _FORMAT:
            raise ValueError(f"its format is {saved['format']}, and this version of Shoal reads {_FORMAT}")
        return {sensor: SavedModel(saved, sensor) for sensor in saved["sensors"]}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"{file} is not a readable file of models: {cause}") from None


def _numbers(column: "pd.Series[Any]") -> Floats:
    if pd.api.types.is_datetime64_any_dtype(column):
        return np.asarray((pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1))
    return column.to_numpy(dtype=float)


def _arrays(lists: Mapping[str, Any]) -> dict[str, Floats]:
    return {name: np.array(values, dtype=float) for name, values in lists.items()}
