"""The `sensors` section as a part of a run."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from sim.clock import seconds
from sim.data.reading import read_stations
from sim.data.settings import Data
from sim.data.synthetic import make_stations
from sim.network.air_time import Load
from sim.network.layout import Layout
from sim.recording.record import Metric
from sim.sensors.learner_plan import check_learner_size
from sim.sensors.metrics import OPTIMUM_METRICS, fleet_metrics
from sim.sensors.plan import FleetPlan, check_rounds, plan_fleet
from sim.sensors.settings import FleetSettings, Sensors
from sim.sensors.vacancies import split_off
from sim.settings import limits
from sim.settings.errors import InputError, blame
from sim.settings.warning import warn

if TYPE_CHECKING:
    from sim.recording.recorder import Probe
    from sim.world.world import World

_INPUTS_NAMED = 12


@dataclass(frozen=True)
class SensorsPart:
    """One sensor at each station of the data, linked by the network's topology."""

    section: ClassVar[str] = "sensors"
    fleet: FleetPlan
    reference: bool

    @property
    def beat(self) -> int:
        return self.fleet.stream.period

    @property
    def settings(self) -> FleetSettings:
        return self.fleet.settings

    @property
    def metrics(self) -> dict[str, Metric]:
        return fleet_metrics(self.fleet, "sensors") | (OPTIMUM_METRICS if self.reference else {})

    @property
    def shared_predictions(self) -> int:
        """How many predictions on shared rows each measurement takes."""
        pool = self.fleet.stations.pool
        return len(self.fleet.nodes) * len(pool.test.weights) if pool else 0

    def describe(self) -> str:
        from analysis import words

        fleet, stations = self.fleet, self.fleet.stations
        learned = "a label" if stations.classifies else ", ".join(stations.output_names)
        names = stations.input_names
        inputs = (
            ", ".join(names) if len(names) <= _INPUTS_NAMED else f"{len(names):,} inputs, {names[0]} to {names[-1]}"
        )
        return (
            f"{words.count(len(fleet.nodes), 'sensor learns', 'sensors learn')} {learned} from {inputs} "
            f"({words.count(len(stations.train.weights), 'row')}) with the {fleet.settings.learner.kind_name} learner."
        )

    @property
    def fleets(self) -> list[FleetPlan]:
        return [self.fleet]

    def add_load(self, load: Load) -> None:
        self.fleet.add_load(load)

    def start(self, world: "World") -> list["Probe"]:
        from sim.sensors.optimum import OptimumProbe
        from sim.sensors.probe import FleetProbe
        from sim.sensors.process import FleetProcess

        fleet = FleetProcess(self.fleet, world)
        return [FleetProbe(fleet), OptimumProbe(fleet)] if self.reference else [FleetProbe(fleet)]


class PlacedSensors:
    """Sensors whose data are read and whose nodes are in the layout. Each later step costs more than the one before."""

    def __init__(self, settings: Sensors, data: Data, layout: Layout) -> None:
        if settings.reference and any(learner._is_parametric for learner in settings.learners):
            warn("There will be no optimum or optimality gap: they are those of kernel models, not of a `model`.")
            settings = settings.model_copy(update={"reference": False})
        self._settings, self._layout, self._synthetic = settings, layout, data.synthetic
        check_rounds(("sensors",), settings, layout.end)
        network, named = layout.settings, layout.settings.named_sites()
        with blame("data"):
            if data.synthetic:
                self._stations = make_stations(data.synthetic, named, data.order, layout.randomness)
            else:
                self._stations = read_stations(data, named, network.positions is not None, layout.randomness)
            if "sensors" in self._stations.sites.names:
                raise InputError("A station is called 'sensors', which is the name for all of them. Rename it.")
            if data.score_on == "shared":
                self._share_test_rows()
            self._vacant = None
            if settings.vacant_sites:
                with blame("sensors.vacant_sites"):
                    self._stations, self._vacant = split_off(self._stations, settings.vacant_sites)
            self._nodes = layout.place(self._stations.sites, "sensor", "sensors")
            for name, track in self._stations.tracks.items():
                at = partial(track.at, period=settings.period, duration=seconds(layout.end))
                if name in layout.index and not layout.follow(layout.index[name], at):
                    warn("network.movement takes the place of the tracks in the data, for the sensors that it moves.")
        if self._stations.classifies:
            layout.label_readers.update(self._nodes)
        check_learner_size(settings, self._stations, ("sensors",))
        self._check_optimum(0)

    def link(self) -> None:
        """Lay the network's topology."""
        with blame("network.topology"):
            self._pairs = self._layout.wire(self._nodes, self._layout.settings.topology)

    def plan(self) -> SensorsPart:
        """Make the rows, and choose the defaults that depend on them."""
        settings, layout, nodes = self._settings, self._layout, self._nodes
        neighbours = layout.neighbours(nodes, self._pairs)
        self._check_optimum(sum(map(len, neighbours)))
        if settings.reference and settings.measure_constraints is None:  # a gap means nothing without the violation
            settings = settings.model_copy(update={"measure_constraints": True})
        fleet = plan_fleet(("sensors",), settings, self._stations, layout, nodes, neighbours)
        if settings.reference:
            from sim.sensors.optimum import check_solvable

            with blame("sensors.reference"):
                check_solvable(fleet)
        return SensorsPart(replace(fleet, vacant=self._vacant), settings.reference)

    def _share_test_rows(self) -> None:
        count = len(self._stations.sites.names)
        rows = count * self._synthetic.test_rows if self._synthetic else len(self._stations.test.weights)
        if count * rows > limits.SHARED_SCORES:
            raise InputError(
                f"Scoring {count:,} sensors on {rows:,} rows each is past the limit of {limits.SHARED_SCORES:,} "
                "predictions. Use fewer test rows.",
                "data.score_on",
            )
        self._stations = self._stations.pooled()

    def _check_optimum(self, edges: int) -> None:
        """Synthetic rows are slow to make, and their number is known before."""
        if self._settings.reference and self._synthetic:
            from sim.sensors.optimum import check_terms

            with blame("sensors.reference"):
                check_terms((len(self._nodes) + edges) * self._synthetic.rows)
