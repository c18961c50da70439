"""Everything that can be settled, and found wrong, before a run starts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from models.draws import Randomness
from sim.clock import seconds, ticks
from sim.coalition.placing import place_nodes
from sim.custom_metrics.settings import custom_metrics
from sim.data.settings import Data
from sim.files.collecting import collected_accounts
from sim.network.air_time import Load, takes_air_time, warn_of_air_time
from sim.network.cuts import check_changes
from sim.network.layout import Layout
from sim.network.tracing import Chosen
from sim.network.wiring import Wiring
from sim.recording.network import network_metrics
from sim.recording.packets import choose_packets
from sim.recording.record import Metric
from sim.requirements.planning import plan_requirements
from sim.running.scenario import Scenario, validate
from sim.running.threats import check_threats
from sim.sensors.part import PlacedSensors, SensorsPart
from sim.settings import limits
from sim.settings.base import Settings
from sim.settings.document import Document
from sim.settings.errors import InputError, blame
from sim.settings.plugins import blaming_plugins
from sim.settings.warning import collected_warnings, warn
from sim.traffic.part import TrafficPart, place_plain_nodes
from sim.world.faults.base import Fault
from sim.world.timetable import Timetable

if TYPE_CHECKING:
    from sim.recording.recorder import Probe
    from sim.world.world import World

_MEASUREMENTS, _FEWEST_MEASUREMENTS = 200, 20
_SHARED_PREDICTIONS = 10_000_000  # in a run, unless that leaves too few measurements


class Part(Protocol):
    """A section of a scenario that puts agents on the network."""

    section: ClassVar[str]

    @property
    def beat(self) -> int:
        """The ticks between the part's rounds or requests. Measuring more often shows nothing new."""

    @property
    def settings(self) -> Settings | Sequence[Settings]:
        """The section, with the defaults that this part chose."""

    @property
    def metrics(self) -> dict[str, Metric]:
        """Exactly the metrics that its probes will record, by dotted name."""

    def describe(self) -> str:
        """A sentence for `check`."""

    def add_load(self, load: Load) -> None:
        """Add the packets that it is known to send."""

    def start(self, world: "World") -> list["Probe"]:
        """Start the part's processes, and return what measures them."""


@dataclass(frozen=True)
class Plan:
    """A run that is ready to start. `interval` and `window` are those of the recorder, in ticks."""

    scenario: Scenario  # with every default filled in
    parts: list[Part]
    timetable: Timetable
    faults: list[tuple[Fault, str]]  # those that strike, with their labels
    interval: int
    window: int
    warnings: list[str]
    metrics: dict[str, Metric]  # all that the run will give
    accounts: list[dict[str, Any]]  # of the files that were read
    overloaded: bool  # whether a node is known to need more air time than there is
    traced: Chosen | None = None


def plan_document(document: Document) -> Plan:
    """Check a document and plan its run. An error names the file, line and key."""
    with blaming_plugins():
        scenario = validate(document)
    try:
        return make_plan(scenario)
    except InputError as error:
        raise document.explain(error) from None


def make_plan(scenario: Scenario) -> Plan:
    """Read the data, lay out the network and fill the timetable. Runs no compiled code."""
    if (every := ticks(scenario.record.every or 0)) and (
        count := ticks(scenario.duration) // every
    ) > limits.MEASUREMENTS:
        message = f"{count:,} measurements are past the limit of {limits.MEASUREMENTS:,}. Make this longer."
        raise InputError(message, "record.every")
    custom = custom_metrics(scenario.metrics, scenario.sensors is not None)
    with collected_warnings() as warnings, collected_accounts() as accounts, blaming_plugins():
        layout = Layout(scenario.network, scenario.duration, Randomness(scenario.seed, scenario.replication))
        parts, sensors = _place_learners(scenario, scenario.data, layout) if scenario.data else ([], None)
        if not scenario.data:
            place_plain_nodes(layout)
            _check_foreseen(scenario.faults, layout)
        if scenario.traffic:
            beat = layout.end if scenario.data else max(1, layout.end // _MEASUREMENTS)
            parts.append(TrafficPart.plan(scenario.traffic, layout, beat))
        with blame("network"):
            timetable = Timetable(Wiring(layout))
        traced = choose_packets(scenario.record.trace, layout)
        faults = _schedule(scenario.faults, timetable)
        if sensors:
            parts.insert(0, sensors.plan())
        for fleet in (fleet for part in parts for fleet in getattr(part, "fleets", ())):
            fleet.check_links(timetable.wiring)
        check_threats(scenario.threats, timetable.wiring)
        overloaded = takes_air_time(timetable.wiring) and _warn_of_load(parts, timetable.wiring)

    beat, end = min(part.beat for part in parts), layout.end
    interval = every or beat * max(1, round(end / beat / _measurements(parts)))
    window = ticks(scenario.record.window or 0) or max(beat, end // 10)
    recording = scenario.record.model_copy(update={"every": seconds(interval), "window": seconds(window)})
    scenario = scenario.model_copy(update={"record": recording} | {part.section: part.settings for part in parts})
    announced = [network_metrics(timetable.medium), *(part.metrics for part in parts)]
    metrics = {name: metric for own in [*announced, custom] for name, metric in own.items()}
    scenario = scenario.model_copy(update={"require": plan_requirements(scenario.require, metrics, interval, end)})
    return Plan(scenario, parts, timetable, faults, interval, window, warnings, metrics, accounts, overloaded, traced)


def _place_learners(scenario: Scenario, data: Data, layout: Layout) -> tuple[list[Part], PlacedSensors | None]:
    """What is quick to refuse comes before what is slow to make."""
    parts: list[Part] = []
    places = scenario.coalition and place_nodes(scenario.coalition, layout)
    sensors = PlacedSensors(scenario.sensors, data, layout) if scenario.sensors else None
    _check_foreseen(scenario.faults, layout)
    if sensors:
        sensors.link()
    if scenario.coalition and places:
        from sim.coalition.part import CoalitionPart

        parts.append(CoalitionPart.plan(scenario.coalition, data, layout, places))
    for key in () if scenario.sensors else ("target", "stations", "split", "score_on"):
        if getattr(data, key) != Data.model_fields[key].default:
            warn(f"data.{key} is for `sensors`. A coalition does not read it.")
    return parts, sensors


def _measurements(parts: list[Part]) -> int:
    """How many to take by default. Scoring many sensors on shared rows can cost more than their learning."""
    each = sum(part.shared_predictions for part in parts if isinstance(part, SensorsPart))
    return max(_FEWEST_MEASUREMENTS, min(_MEASUREMENTS, _SHARED_PREDICTIONS // max(1, each)))


def _warn_of_load(parts: list[Part], wiring: Wiring) -> bool:
    load = Load(wiring)
    for part in parts:
        part.add_load(load)
    return warn_of_air_time(wiring, load.rates, load.period)


def _check_foreseen(faults: list[Fault], layout: Layout) -> None:
    changes = 0.0
    for number, fault in enumerate(faults):
        changes += fault._foreseen_changes(layout)
        with blame(("faults", number)):
            check_changes(changes)


def _schedule(faults: list[Fault], timetable: Timetable) -> list[tuple[Fault, str]]:
    """Write the faults into the timetable. One that does nothing is warned of, and no recovery from it is reported."""
    striking = []
    for number, fault in enumerate(faults):
        before, (start, end) = timetable.effects, fault.span
        with blame(("faults", number)):
            fault.schedule(timetable)
        label = fault.name or fault.label()
        if start >= timetable.lives.end:
            warn(f"The fault '{fault.label()}' starts after the run has ended.")
        elif timetable.effects > before:
            striking.append((fault, label))
        elif start == end:
            warn(
                f"The fault '{label}' ends as it starts, so it does nothing. For a brief one, make `until` 1 ms later."
            )
        else:
            warn(f"The fault '{label}' strikes no node or link in this run.")
    return striking
