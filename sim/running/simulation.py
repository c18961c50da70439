"""One run, from its plan to its record."""

import traceback
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from sim.clock import seconds
from sim.recording.record import Record
from sim.recording.recorder import Recorder
from sim.running.plan import Plan
from sim.settings.document import to_yaml
from sim.settings.errors import InputError, RunError
from sim.settings.kinds import is_plugin
from sim.settings.warning import collected_warnings
from sim.world.world import World


def simulate(plan: Plan, progress: Callable[[float], None] = lambda share: None) -> Record:
    """Run to the end, calling `progress` with the share done. Raises `RunError` if it cannot finish."""
    world = World(plan.timetable, plan.interval)
    try:
        with collected_warnings() as warnings:
            probes = [probe for part in plan.parts for probe in part.start(world)]
            recorder = Recorder(world, probes, plan.window, progress)
            world.clock.env.run(until=recorder.process)
            record = recorder.finish()
    except (InputError, RunError):
        raise
    except Exception as error:
        if blamed := _plugin_failure(error):
            raise RunError(f"{blamed}, at {seconds(world.clock.now):g} s.") from error
        raise

    scenario = plan.scenario
    faults = [
        (fault.kind_name, fault.name or fault.label(), fault.at, min(seconds(fault.span[1]), scenario.duration))
        for fault in scenario.faults
        if fault.at < scenario.duration
    ]
    columns = {"kind": "str", "label": "str", "start": "float", "end": "float"}
    record.tables["faults"] = pd.DataFrame(faults, columns=list(columns)).astype(columns)
    record.about |= {
        "name": scenario.name,
        "description": scenario.description,
        "duration": scenario.duration,
        "window": seconds(plan.window),
        "warnings": [*plan.warnings, *warnings],
    }
    record.files["scenario.yaml"] = to_yaml(scenario.written()).encode()
    return record


def _plugin_failure(error: BaseException) -> str | None:
    """Where in a user's plug-in an error arose, if it did. SimPy re-raises a copy whose cause is the original."""
    for link in (error.__cause__, error):
        for frame, line in reversed(list(traceback.walk_tb(link.__traceback__ if link else None))):
            if is_plugin(frame.f_globals.get("__name__", "")):
                return f"{Path(frame.f_code.co_filename).name}:{line}: {type(error).__name__}: {error}"
    return None
