"""The top level of a scenario, and how a document becomes one."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import ValidationError, model_validator
from pydantic_core import ErrorDetails

from sim.coalition.settings import Coalition
from sim.custom_metrics.settings import CustomMetric
from sim.data.settings import Data
from sim.network.settings import Network
from sim.recording.settings import Recording
from sim.requirements.settings import Requirement
from sim.running.threats import Threat
from sim.sensors.settings import Sensors
from sim.settings.base import Name, OnDemand, OneOrMore, Settings, wrong
from sim.settings.document import Document, read_document
from sim.settings.errors import InputError, suggest
from sim.settings.kinds import AnyKind
from sim.settings.objects import is_object
from sim.settings.units import Interval, Whole
from sim.traffic.settings import Source
from sim.world.faults.base import Fault


class Scenario(Settings):
    """What to simulate."""

    format: Literal[1] = 1
    """The version of the scenario format."""
    name: Name = "scenario"
    """The report's title and the default result folder's name. By default, the file's name."""
    description: str = ""
    """A sentence or two for the report and for `list`."""
    seed: Whole = 0
    """Fixes every random draw."""
    replication: Whole = 0
    """Tells independent repeats of one seed apart. A study sets it."""
    duration: Interval
    """How much time to simulate."""
    data: Data | None = None
    """The rows that are learned from. Only plain traffic runs without."""
    network: Network = Network.model_construct()
    """Who is linked to whom, and how well."""
    sensors: Sensors | None = None
    """Sensors that learn a function together."""
    coalition: Annotated[Coalition, OnDemand()] | None = None
    """Parties that share only confidences, and an agent that learns a global policy from them."""
    traffic: OneOrMore[Source] = []
    """Plain packets, alone or as load beside the learners."""
    faults: list[Annotated[Fault, AnyKind()]] = []
    """What fails, and when."""
    metrics: dict[Name, Annotated[CustomMetric, AnyKind()]] = {}
    """Your own metrics: for each name, a class such as `mine.py:Spread`. Each is recorded as `metrics.NAME`."""
    require: list[Requirement] = []
    """What a run must achieve. `test` gives the verdicts."""
    threats: list[Annotated[Threat, AnyKind()]] = []
    """The faults that `break` may add, in search of a run that fails a requirement."""
    record: Recording = Recording.model_construct()
    """How the run is measured."""

    @model_validator(mode="after")
    def _has_something_to_run(self) -> Self:
        learns = self.sensors is not None or self.coalition is not None
        if self.data is None and (learns or not self.traffic):
            raise wrong("data", "This key is missing.")
        if not learns and (self.data is not None or not self.traffic):
            cures = "Add `sensors: {}` for the defaults, or a `coalition`. Plain `traffic` needs no `data`."
            raise wrong("sensors", f"Nothing learns in this scenario. {cures}")
        return self

    def written(self, path: Callable[[Path], str] = str) -> dict[str, Any]:
        """Every setting as plain data that reads back the same. `path` names each data file and plug-in."""
        return self.model_dump(mode="json", context={"path": path})


def open_document(source: str | Path | Mapping[str, Any], overrides: Mapping[str, object]) -> Document:
    """Read a scenario and apply dotted overrides, whose paths are relative to the working folder."""
    document = read_document(source)
    for key, value in overrides.items():
        document = document.overridden(key, value, "--set")
    return document


def validate(document: Document) -> Scenario:
    """The scenario that a document describes. An error names the file, line and key of each mistake."""
    if isinstance(stated := document.data.get("format"), int) and stated > 1:
        raise document.explain(InputError(f"This version reads format 1, not {stated}. Upgrade Shoal.", "format"))
    try:
        # `sweep: null` takes away a sweep that the document extends.
        return Scenario.model_validate(
            {key: value for key, value in document.data.items() if (key, value) != ("sweep", None)}
        )
    except ValidationError as errors:
        raise explained(errors, document) from None


def explained(errors: ValidationError, document: Document, under: tuple[str, ...] = ()) -> InputError:
    """Pydantic's complaints about the part of a document `under` a key, in our words and with their places."""
    lines = []
    for error in errors.errors()[:10]:
        extra = (error["ctx"]["key"],) if error["type"] == "wrong_key" else ()
        key = _as_written((*under, *error["loc"], *extra), document.data)
        lines.append(str(document.explain(InputError(_message(error), key))))
    return InputError("\n".join(lines))


def _as_written(key: tuple[str | int, ...], data: Any) -> tuple[str | int, ...]:
    """The key without the parts that a short form gains, such as `loss: 0.2` for `loss.0.rate`."""
    written: list[str | int] = []
    for part in key:
        if isinstance(part, int) and not isinstance(data, list):
            continue
        if written and data is not None and not isinstance(data, dict | list):
            break
        written.append(part)
        data = (dict(enumerate(data)) if isinstance(data, list) else data or {}).get(part)
    return tuple(written)


def _message(error: ErrorDetails) -> str:
    value = error["input"]
    match error["type"]:
        case "wrong_key" | "value_error":
            return error["msg"].removeprefix("Value error, ")
        case "float_parsing" | "int_parsing":
            whole = error["type"] == "int_parsing"
            number, form = ("a whole number", "digits") if whole else ("a number", "a decimal point")
            return f"'{value}' is not {number}. Write {form}, and no unit or separator of thousands."
        case "missing":
            return "This key is missing."
        case "literal_error" if isinstance(value, str):
            choices = error["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
            return f"'{value}' is not a choice here. {suggest(value, choices)}"
        case "model_type" | "dict_type" if isinstance(value, str) and is_object(value):
            return "This should hold keys. A DataFrame of rows goes in data.source, and a graph in network.topology."
        case "model_type" | "dict_type":
            return f"This should hold keys, indented under it or as {{key: value}}, not {_shown(value)}."
    return f"{error['msg'].replace('Input', 'This', 1)}, not {_shown(value)}."


def _shown(value: object) -> str:
    return "nothing" if value is None else repr(value)[:80]
