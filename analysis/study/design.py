"""What a study varied and which runs it has, as read from its folder or put together from several."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from analysis import words
from analysis.privacy import without_folders
from analysis.results import FORMAT, ResultError, Run

MANIFEST = "study.json"

# One setting of a study: the index of its variant, then that of its value on each other axis.
Point = tuple[int, ...]


def with_first_variant(point: Point) -> Point:
    """The setting that a variant is compared with."""
    return 0, *point[1:]


@dataclass(frozen=True)
class Axis:
    """The variants, or one varied key. `positions` are its values in `unit`, if they are numbers."""

    key: str
    label: str
    values: Sequence[float | str]
    unit: str = ""
    positions: Sequence[float] | None = None

    @cached_property
    def of_files(self) -> bool:
        """Whether its values are absolute paths."""
        return all(without_folders(str(value)) != str(value) for value in self.values)

    def text(self, index: int) -> str:
        """A value as it reads in a sentence or a legend."""
        if isinstance(value := self.values[index], str):
            return _told_apart([Path(str(each)) for each in self.values])[index] if self.of_files else value
        return f"{100 * value:.10g}%" if self.unit == "share" else f"{value:,.10g} {self.unit}".strip()

    def order(self) -> list[int]:
        """The indices of the values: from least to greatest, or else as they were listed."""
        return sorted(range(len(self.values)), key=lambda index: self.positions[index] if self.positions else index)


@dataclass(frozen=True, slots=True)
class Entry:
    """One run. Its status is `done`, `diverged`, `failed`, or `pending` if it has yet to end."""

    point: Point
    replication: int
    folder: Path
    status: str
    message: str = ""


@dataclass(frozen=True)
class Design:
    """The first of `axes` is the variants. `metrics` and `target` are the user's choices for the report."""

    name: str
    axes: list[Axis]
    entries: list[Entry]
    description: str = ""
    metrics: list[str] = field(default_factory=list)
    target: float | None = None
    cheapest: str | None = None
    harsh_end: float | None = None  # of the first varied key, if its values were found by bisection
    # Of a comparison: its folders by name; and for each variant, its folder's name and what that folder calls it.
    folders: dict[str, Path] = field(default_factory=dict)
    origins: dict[int, tuple[str, str]] = field(default_factory=dict)

    def name_of(self, point: Point) -> str:
        """A setting as the scenario spells it; nothing, if it is the only one."""
        varied = [(axis, at) for axis, at in zip(self.axes, point, strict=True) if axis.values[1:]]
        return ", ".join(
            axis.text(at) if axis is self.axes[0] else f"{axis.key} = {axis.text(at)}" for axis, at in varied
        )


def is_study(folder: Path) -> bool:
    """Whether a folder is a study's, and not a single run's."""
    return (folder / MANIFEST).is_file()


def design_of(folders: Sequence[str | os.PathLike[str]]) -> Design:
    """The design of one result folder, or of the comparison of several."""
    if not folders:
        raise ResultError("Give at least one result folder.")
    paths = [Path(folder) for folder in folders]
    return _combined(paths) if paths[1:] else _read(paths[0])


def _read(folder: Path) -> Design:
    """The design of a study's folder. A run's folder counts as a study of one run."""
    if not is_study(folder):
        run = Run.load(folder)
        return Design(run.name, [_variants([run.name])], [Entry((0,), 0, folder, "done")])
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise ResultError(
                f"{folder / MANIFEST} has format {manifest['format']}, past this version's. Upgrade Shoal."
            )
        variants = {name: index for index, name in enumerate(manifest["variants"])}
        axes = [_variants(list(variants)), *map(_axis, manifest["axes"])]
        entries = [_entry(folder, run, (variants[run["variant"]], *run["choices"]), axes) for run in manifest["runs"]]
        target = None if manifest["target"] is None else float(manifest["target"])
        metrics = list(map(str, manifest["metrics"]))
        design = Design(str(manifest["name"]), axes, entries, str(manifest["description"]), metrics, target)
        margin, cheapest = manifest.get("margin"), manifest.get("cheapest")
        return replace(design, cheapest=cheapest and str(cheapest), harsh_end=margin and float(margin["to"]))
    except (ValueError, KeyError, TypeError, RecursionError):
        raise ResultError(f"{folder / MANIFEST} is damaged. Run the study again: its runs are kept.") from None


def _combined(folders: Sequence[Path]) -> Design:
    """A design whose variants are these folders, or each study's variants. Studies keep axes that they all share."""
    paths = [folder.resolve() for folder in folders]
    if twice := [folder for folder, path in zip(folders, paths, strict=True) if paths.count(path) > 1]:
        raise ResultError(f"{twice[-1]} is given twice. Give each folder once.")
    designs, names = [_read(folder) for folder in folders], [path.name for path in paths]
    if len(set(names)) < len(names):
        names = _told_apart(paths)
    names = [name.encode(errors="backslashreplace").decode() for name in names]  # a folder's name may be any bytes
    shared = designs[0].axes[1:] if all(design.axes[1:] == designs[0].axes[1:] for design in designs) else []

    variants: dict[str, int] = {}
    entries, origins = [], {}
    for name, design in zip(names, designs, strict=True):
        for entry in design.entries:
            split = 1 if shared else len(entry.point)
            own = [axis.text(at) for axis, at in zip(design.axes, entry.point[:split], strict=False) if axis.values[1:]]
            variant = variants.setdefault(f"{name}: {', '.join(own)}" if own else name, len(variants))
            entries.append(replace(entry, point=(variant, *entry.point[split:])))
            origins[variant] = (name, ", ".join(own))
    combined = Design(f"Comparison of {words.listed(names)}", [_variants(list(variants)), *shared], entries)
    return replace(
        combined, metrics=designs[0].metrics, folders=dict(zip(names, folders, strict=True)), origins=origins
    )


def _told_apart(paths: Sequence[Path]) -> list[str]:
    """Each path's name, after those of its nearest folders in which they differ, and no more of the author's."""
    names = [path.name for path in paths]
    for depth in range(2, max(len(path.parts) for path in paths)):
        folders = [path.parts[-depth] if len(path.parts) > depth else "" for path in paths]
        if len(set(names)) < len(names) and len(set(folders)) > 1:
            names = [f"{folder}/{name}".lstrip("/") for folder, name in zip(folders, names, strict=True)]
    return names


def _variants(names: list[str]) -> Axis:
    return Axis("variant", "Variant", names)


def _axis(stored: dict[str, Any]) -> Axis:
    values = [value if isinstance(value, str | int) else float(value) for value in stored["values"]]
    positions = stored["positions"] and [float(at) for at, _ in zip(stored["positions"], values, strict=True)]
    return Axis(str(stored["key"]), str(stored["label"]), values, str(stored["unit"]), positions)


def _entry(study: Path, run: dict[str, Any], point: Point, axes: list[Axis]) -> Entry:
    inside = Path(run["folder"]).name == run["folder"] != ".."
    if not inside or any(index not in range(len(axis.values)) for index, axis in zip(point, axes, strict=True)):
        raise ValueError("the run is not one of this study's")
    pending = Entry(point, int(run["replication"]), study / "runs" / run["folder"], "pending")
    try:
        outcome = json.loads((pending.folder / "outcome.json").read_bytes())
        whole = outcome["status"] != "done" or (pending.folder / "summary.json").is_file()
        if whole and outcome["fingerprint"] == run["fingerprint"]:
            return replace(pending, status=str(outcome["status"]), message=str(outcome["message"]))
    except (OSError, ValueError, KeyError, TypeError):
        pass
    return pending
