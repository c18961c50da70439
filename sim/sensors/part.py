"""The `sensors` section as a part of a run."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from sim.data.settings import Data
from sim.data.stations import read_stations
from sim.data.synthetic import make_stations
from sim.network.layout import Layout
from sim.sensors.plan import FleetPlan, check_rounds, plan_fleet
from sim.sensors.settings import FleetSettings, Sensors
from sim.settings.errors import InputError, blame

if TYPE_CHECKING:
    from sim.recording.recorder import Probe
    from sim.world.world import World


@dataclass(frozen=True)
class SensorsPart:
    """One sensor at each station of the data, linked by the network's topology."""

    section: ClassVar[str] = "sensors"
    fleet: FleetPlan
    reference: bool

    @classmethod
    def plan(cls, settings: Sensors, data: Data, layout: Layout) -> "SensorsPart":
        """Read the data, and add the sensors to the layout."""
        check_rounds(("sensors",), settings, layout.end)
        network, named = layout.settings, layout.settings.named_sites()
        with blame("data"):
            if data.synthetic:
                stations = make_stations(data.synthetic, named, data.order, layout.randomness)
            else:
                stations = read_stations(data, named, network.positions is not None, layout.randomness)
            if "sensors" in stations.sites.names:
                raise InputError("A station is called 'sensors', which is the name for all of them. Rename it.")
            nodes = layout.place(stations.sites, "sensor", "sensors")
        with blame("network.topology"):
            neighbours = layout.connect(nodes, network.topology)
        fleet = plan_fleet(("sensors",), settings, stations, layout, nodes, neighbours)
        if settings.reference:
            from sim.sensors.optimum import check_solvable

            with blame("sensors.reference"):
                check_solvable(fleet)
        return cls(fleet, settings.reference)

    @property
    def beat(self) -> int:
        return self.fleet.stream.period

    @property
    def settings(self) -> FleetSettings:
        return self.fleet.settings

    def describe(self) -> str:
        fleet, stations = self.fleet, self.fleet.stations
        learned = "a label" if stations.classifies else ", ".join(stations.output_names)
        return (
            f"{len(fleet.nodes):,} sensors learn {learned} from {', '.join(stations.input_names)} "
            f"({len(stations.train.weights):,} rows) with the {fleet.settings.learner.kind_name} learner."
        )

    def start(self, world: "World") -> list["Probe"]:
        from sim.sensors.optimum import OptimumProbe
        from sim.sensors.probe import FleetProbe
        from sim.sensors.process import FleetProcess

        fleet = FleetProcess(self.fleet, world)
        return [FleetProbe(fleet), OptimumProbe(fleet)] if self.reference else [FleetProbe(fleet)]
