"""Shoal: a discrete-event simulator of networks that learn.

The names in `__all__` are the public interface. They load on first use, so that importing this package is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sim.settings.version import VERSION

if TYPE_CHECKING:
    from sim.api import find_break, run, run_study, test
    from sim.coalition.aggregations import Aggregation
    from sim.custom_metrics.settings import CustomMetric
    from sim.custom_metrics.snapshot import Snapshot
    from sim.learners.algorithm import Algorithm
    from sim.learners.algorithm_model import AlgorithmModel
    from sim.learners.parametric import ParametricModel
    from sim.learners.torch_model import TorchModel
    from sim.network.movements import Movement
    from sim.network.topologies import Topology
    from sim.sensors.fleet import Fleet
    from sim.sensors.fleet_model import FleetModel, Samples
    from sim.sensors.learner import Calibration, Learner
    from sim.sensors.model import Model, Sample
    from sim.sensors.problem import Tolerance
    from sim.sensors.sensor import Sensor
    from sim.settings.errors import Diverged, InputError, RunError
    from sim.verdicts.conformance import check_learner
    from sim.world.faults.base import Fault

__version__ = VERSION

_HOMES = {
    "check_learner": "sim.verdicts.conformance",
    "find_break": "sim.api",
    "run": "sim.api",
    "run_study": "sim.api",
    "test": "sim.api",
    "Aggregation": "sim.coalition.aggregations",
    "CustomMetric": "sim.custom_metrics.settings",
    "Snapshot": "sim.custom_metrics.snapshot",
    "Algorithm": "sim.learners.algorithm",
    "AlgorithmModel": "sim.learners.algorithm_model",
    "ParametricModel": "sim.learners.parametric",
    "TorchModel": "sim.learners.torch_model",
    "Fault": "sim.world.faults.base",
    "Topology": "sim.network.topologies",
    "Movement": "sim.network.movements",
    "Tolerance": "sim.sensors.problem",
    "Diverged": "sim.settings.errors",
    "InputError": "sim.settings.errors",
    "Learner": "sim.sensors.learner",
    "Model": "sim.sensors.model",
    "RunError": "sim.settings.errors",
    "Sample": "sim.sensors.model",
    "Samples": "sim.sensors.fleet_model",
    "Fleet": "sim.sensors.fleet",
    "FleetModel": "sim.sensors.fleet_model",
    "Calibration": "sim.sensors.learner",
    "Sensor": "sim.sensors.sensor",
}

__all__ = [
    "Aggregation",
    "Algorithm",
    "AlgorithmModel",
    "Calibration",
    "CustomMetric",
    "Diverged",
    "Fault",
    "Fleet",
    "FleetModel",
    "InputError",
    "Learner",
    "Model",
    "Movement",
    "ParametricModel",
    "RunError",
    "Sample",
    "Samples",
    "Sensor",
    "Snapshot",
    "Tolerance",
    "Topology",
    "TorchModel",
    "check_learner",
    "find_break",
    "run",
    "run_study",
    "test",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sim' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)
