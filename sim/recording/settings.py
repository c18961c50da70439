"""The `record` section of a scenario."""

from sim.settings.base import Settings
from sim.settings.units import Interval


class Recording(Settings):
    """How the run is measured."""

    every: Interval | None = None
    """The time between measurements. By default, about 200 in a run. It never changes the summary."""
    window: Interval | None = None
    """How far back the figures called recent look. By default, a tenth of the run."""
