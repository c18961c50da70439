"""Reading a run's result folder. Only JSON, Parquet and plain text are read, so a folder can run no code."""

import io
import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

if TYPE_CHECKING:
    import plotly.graph_objects as go

FORMAT = 1
_AGAIN = "Run the scenario again."
_ABOUT: dict[str, Any] = {
    "name": str,
    "duration": int | float,
    "window": int | float,
    "warnings": list,
    "metrics": dict,
}


class ResultError(Exception):
    """A result folder is missing, damaged, or from a later version of Shoal. The message is meant for the user."""


@dataclass(frozen=True)
class Metric:
    """What a number means. `role` marks an `error`, a `violation` of the constraints, or the `cost` in traffic."""

    label: str
    unit: str = ""
    meaning: str = ""
    better: Literal["lower", "higher"] | None = None
    role: Literal["error", "violation", "cost"] | None = None


class Run:
    """The results of one run, from the `files` of its folder by relative path. Tables are read when asked for.

    `summary`, `about` and `provenance` are the JSON files as stored. `values` is the summary by dotted name, with
    NaN for null, and `metrics` says what each name means. `folder` is None for a run that was never written.
    """

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.files = files
        self.folder = files.path if isinstance(files, _Folder) else None
        self.summary, self.about, self.provenance = map(self._header, ("summary.json", "about.json", "provenance.json"))
        for key, kind in _ABOUT.items():
            if not isinstance(self.about.get(key), kind):
                raise self._damaged("about.json", f"it has no valid '{key}'")
        try:
            self.values = dict(_flat({key: value for key, value in self.summary.items() if key != "format"}))
        except (TypeError, ValueError):
            raise self._damaged("summary.json", "a value is not a number") from None
        try:
            described = {name: _metric(entry) for name, entry in self.about["metrics"].items()}
        except TypeError:
            raise self._damaged("about.json", "a metric has no label") from None
        self.metrics = described | {name: Metric(name) for name in self.values if name not in described}

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Self:
        """The run in a result folder. Raises `ResultError` if there is none that this version can read."""
        path = Path(folder)
        if not path.is_dir():
            raise ResultError(f"{path} is a file. Give its folder." if path.exists() else f"There is no folder {path}.")
        if not (path / "summary.json").is_file():
            raise ResultError(f"{path} holds no finished run: it has no summary.json.")
        return cls(_Folder(path))

    @property
    def name(self) -> str:
        """The scenario's name."""
        return str(self.about["name"])

    @cached_property
    def series(self) -> pd.DataFrame:
        """The metrics over time: a column for each, indexed by simulated seconds. NaN where one was not measured."""
        return pd.DataFrame(self._measured).sort_index().rename_axis("time")

    def measured(self, name: str) -> "pd.Series[float]":
        """One metric at just the times when it was measured; empty if it has no series."""
        return self._measured[name].copy() if name in self._measured else pd.Series(name=name, dtype=float)

    @cached_property
    def _measured(self) -> "dict[str, pd.Series[float]]":
        tidy = self.table("series", "time", "metric", "value").drop_duplicates(["time", "metric"], keep="last")
        by_metric = tidy.set_index("time").groupby("metric", sort=False)["value"]
        return {str(name): values.rename(str(name)) for name, values in by_metric}

    @property
    def tables(self) -> list[str]:
        """The names that `table` accepts."""
        return sorted(name.removesuffix(".parquet") for name in self.files if name.endswith(".parquet"))

    def table(self, name: str, *needed: str) -> pd.DataFrame:
        """A fresh copy of a table, such as `nodes`. Raises `ResultError` if it, or a `needed` column, is missing."""
        file = f"{name}.parquet"
        if file not in self.files:
            raise ResultError(f"{self._place(file)} is missing. This run's tables are: {', '.join(self.tables)}.")
        try:
            # A thread of Arrow's that still holds Python's bytes as the interpreter exits aborts the process.
            stored = pq.ParquetFile(io.BytesIO(self.files[file]), pre_buffer=False).read(use_threads=False)
            # The stored pandas metadata names types to look up, so it is left unread.
            table: pd.DataFrame = stored.to_pandas(ignore_metadata=True, use_threads=False)
        except (pa.ArrowException, OSError, ValueError):
            raise self._damaged(file, "it is not a Parquet table") from None
        if missing := [column for column in needed if column not in table]:
            raise self._damaged(file, f"it has no column '{missing[0]}'")
        return table

    def text(self, name: str) -> str:
        """A text file of the folder, such as `scenario.yaml`."""
        if name not in self.files:
            raise ResultError(f"{self._place(name)} is missing. {_AGAIN}")
        try:
            return self.files[name].decode("utf-8-sig")
        except UnicodeDecodeError:
            raise self._damaged(name, "it is not UTF-8 text") from None

    def json(self, name: str) -> Any:
        """A JSON file of the folder, such as `sensors.models.json`."""
        try:
            return json.loads(self.text(name))
        except (ValueError, RecursionError):
            raise self._damaged(name, "it is not JSON") from None

    def figure(self, metric: str | None = None) -> "go.Figure | None":
        """A Plotly figure of one metric over time. By default the report's first, if it has any."""
        from analysis.inline import run_figure

        return run_figure(self, metric)

    def _ipython_display_(self) -> None:
        from analysis.inline import show_run

        show_run(self)

    def __repr__(self) -> str:
        return f"<Run {self.name!r}: {self.about['duration']:g} simulated seconds, {len(self.values)} metrics>"

    def _header(self, name: str) -> dict[str, Any]:
        data = self.json(name)
        if not isinstance(data, dict) or not isinstance(data.get("format"), int):
            raise self._damaged(name, "it does not state its format")
        if data["format"] > FORMAT:
            raise ResultError(
                f"{self._place(name)} has format {data['format']}, and this version reads format {FORMAT}. "
                "Upgrade Shoal."
            )
        return data

    def _place(self, name: str) -> str:
        return str(self.folder / name) if self.folder else name

    def _damaged(self, name: str, why: str) -> ResultError:
        return ResultError(f"{self._place(name)} is damaged: {why}. {_AGAIN}")


class _Folder(Mapping[str, bytes]):
    """A folder's files, read on demand. A name that leads outside the folder is not among them."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __contains__(self, name: object) -> bool:
        file = self.path / str(name)
        return file.is_file() and file.resolve().is_relative_to(self.path.resolve())

    def __getitem__(self, name: str) -> bytes:
        if name not in self:
            raise KeyError(name)
        return (self.path / name).read_bytes()

    def __iter__(self) -> Iterator[str]:
        names = (file.relative_to(self.path).as_posix() for file in sorted(self.path.rglob("*")))
        return (name for name in names if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _flat(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, float]]:
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, math.nan if value is None else value if isinstance(value, int) else float(value)


def _metric(entry: Mapping[str, Any]) -> Metric:
    return Metric(**{field.name: entry[field.name] for field in fields(Metric) if field.name in entry})
