"""One run, from its plan to its record."""

from collections.abc import Callable

from sim.clock import seconds
from sim.custom_metrics.probe import CustomProbe
from sim.network.air_time import takes_air_time, warn_of_air_time
from sim.network.medium.hindsight import Hindsight, Unforeseen
from sim.recording.record import Record
from sim.recording.recorder import Recorder
from sim.running.plan import Plan
from sim.sensors.divergence import Crashed
from sim.sensors.probe import FleetProbe
from sim.settings.document import to_yaml
from sim.settings.objects import Copies
from sim.settings.plugins import blaming_plugins
from sim.settings.warning import collected_warnings
from sim.world.world import World


def simulate(
    plan: Plan,
    progress: Callable[[float], None] = lambda share: None,
    watch: Callable[[Record], None] = lambda record: None,
) -> Record:
    """Run to the end. Raises `RunError` if it cannot finish.

    After each measurement, `progress` gets the share done, and `watch` the record so far.
    """

    def measured(share: float, record: Record) -> None:
        progress(share)
        watch(record)

    diverged: dict[int, int] = {}
    hindsight: Hindsight = ()
    while True:
        world = World(plan.timetable, plan.interval, diverged, hindsight, plan.traced)
        try:
            record, warnings = _attempt(plan, world, measured)
            break
        except Crashed as crashed:
            # The transport has already worked out packets that this crash will cut short. Up to the crash a run
            # repeats exactly, so it starts again with the crash in its timetable.
            diverged = diverged | dict.fromkeys(crashed.nodes, min(crashed.tick, world.end - 1))
        except Unforeseen as death:
            hindsight = (*hindsight, (death.node, death.tick))

    scenario = plan.scenario
    record.about |= {
        "name": scenario.name,
        "description": scenario.description,
        "duration": scenario.duration,
        "window": seconds(plan.window),
        "warnings": [*plan.warnings, *warnings],
        "accounts": plan.accounts,
    }
    written = scenario.written(path=(copies := Copies()))
    for name, path in copies.paths.items():
        record.files.defer(name, path.read_bytes)
    if scenario.coalition and scenario.coalition.policy.start_from:
        # This result may take the place of the one that it started from, so it names its own copy.
        written["coalition"]["policy"]["start_from"] = "policies/001.json"
    record.files.defer("scenario.yaml", lambda: to_yaml(written).encode())
    return record


def _attempt(plan: Plan, world: World, measured: Callable[[float, Record], None]) -> tuple[Record, list[str]]:
    with collected_warnings() as warnings, blaming_plugins(lambda: f", at {seconds(world.clock.now):g} s."):
        probes = [probe for part in plan.parts for probe in part.start(world)]
        fleet = next((each.fleet for each in probes if isinstance(each, FleetProbe) and each.prefix == "sensors"), None)
        custom = CustomProbe(plan.scenario.metrics, fleet)
        probes += [custom] if plan.scenario.metrics else []
        recorder: Recorder = Recorder(world, probes, plan.window, lambda share: measured(share, recorder.record))
        world.clock.run(until=recorder.process)
        recorder.record.metrics |= plan.metrics
        faults = [
            (fault.kind_name, label, fault.at, min(seconds(fault.span[1]), plan.scenario.duration))
            for fault, label in plan.faults
        ]
        recorder.record.add_rows("faults", faults, {"kind": "str", "label": "str", "start": "float", "end": "float"})
        record = recorder.finish()
        custom.derive(record, [seconds(tick) for tick in recorder.ticks])
        if takes_air_time(world.wiring) and not plan.overloaded:
            warn_of_air_time(world.wiring, world.transport.wires.links["bytes_sent"] / seconds(world.end), None)
        return record, warnings
