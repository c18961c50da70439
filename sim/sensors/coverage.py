"""Whose model answers for each site, so that no site leaves a score by losing its sensor."""

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.channel.geometry import cartesian
from sim.network.pairs import components
from sim.network.routing import NO_LINK, next_links
from sim.sensors.process import FleetProcess

NOBODY = -1
_UNHEARD = 20  # samples in a row, or half of a shorter run's; fewer are taken for chance loss
_FEW_PAIRS = 1_000_000  # up to here, trying every pair is quicker than importing a k-d tree


class Coverage:
    """Sites go by their sensor's index, and the vacant ones follow."""

    def __init__(self, fleet: FleetProcess) -> None:
        self.fleet, self.wiring, model = fleet, fleet.world.wiring, fleet.model.hub
        vacant, index = fleet.plan.vacant, self.wiring.layout.index
        self._sensors = np.array(fleet.plan.nodes)
        # A vacant site is a node only if the topology names it.
        others = [index.get(name, NOBODY) for name in vacant.sites.names] if vacant else []
        self._nodes = np.array([*fleet.plan.nodes, *others])
        self._vacant_places = vacant.sites.positions if vacant else np.empty((0, 2))
        self._nearest_for: tuple[bytes, int] | None = None
        self._nearest = np.arange(len(self._nodes))
        self._holder = model.hub if model and model.holds_the_only_model else None
        if self._holder is not None:
            part = components(len(self.wiring.names), self.wiring.layout.pairs())[self._sensors]
            self._linked_to_holder = part == part[self._holder]

    def served(self) -> Bools:
        """The sensors that run, and have a model or a working route to the node that holds it."""
        up, world = self.fleet.up, self.fleet.world
        if self._holder is None:
            return up
        toward = next_links(world.transport.box, self.wiring.first_link, self._sensors[self._holder], world.clock.now)
        reaches = (toward[self._sensors] != NO_LINK) | ~self._linked_to_holder
        reaches[self._holder] = True
        return np.asarray(up & reaches & up[self._holder])

    def stranded(self, served: Bools) -> Bools:
        """Those `served` that have no path to the holder even with no fault, or whose samples do not arrive.

        They keep its model, so that with no fault the score of sites is that of sensors, but they count as unserved.
        """
        model = self.fleet.model.hub
        if model is None or self._holder is None:
            return np.zeros_like(served)
        most = min(_UNHEARD, max(2, self.fleet.world.end // self.fleet.plan.stream.period // 2))
        return np.asarray(served & (~self._linked_to_holder | (model.unheard >= most)))

    def scorers(self, served: Bools) -> Ints:
        """For each site, the sensor whose model it is scored by: its own, the nearest running one, or NOBODY."""
        tracks = self.wiring.tracks
        step = min(self.fleet.world.clock.now // tracks.step, len(tracks.positions) - 1)
        if self._nearest_for != (state := (self.fleet.up.tobytes(), step)):
            self._nearest_for, self._nearest = state, self._find_nearest(tracks.positions[step, self._sensors])
        return np.where(np.r_[served, False][self._nearest], self._nearest, NOBODY)

    def _find_nearest(self, positions: Floats) -> Ints:
        running, nearest = np.flatnonzero(self.fleet.up), np.full(len(self._nodes), NOBODY)
        nearest[running] = running
        running = running[self.fleet.plan.cast.honest[running]]  # a liar's own model is of no use to others
        places = cartesian(np.vstack([positions, self._vacant_places]), self.wiring.tracks.degrees)
        placed = np.asarray(np.isfinite(places).all(axis=1))
        sources, lacking = running[placed[running]], np.flatnonzero(placed & (nearest == NOBODY))
        if len(sources) and len(lacking):
            nearest[lacking] = sources[_closest(places[sources], places[lacking])]
        lacking = np.flatnonzero((nearest == NOBODY) & (self._nodes != NOBODY))
        if len(running) and len(lacking):
            nearest[lacking] = self._by_hops(running)[self._nodes[lacking]]
        return nearest

    def _by_hops(self, running: Ints) -> Ints:
        """For each node, the first of the running sensors that are the fewest hops away in the topology."""
        source, target, none = self.wiring.source, self.wiring.target, len(self._sensors)
        nearest = np.full(len(self.wiring.names), none)
        nearest[self._sensors[running]] = running
        while (outward := (nearest[source] != none) & (nearest[target] == none)).any():
            np.minimum.at(nearest, target[outward], nearest[source[outward]])
        return np.where(nearest == none, NOBODY, nearest)


def _closest(sources: Floats, places: Floats) -> Ints:
    if len(sources) * len(places) <= _FEW_PAIRS:
        return np.asarray(np.square(places[:, None] - sources).sum(axis=2).argmin(axis=1))
    from scipy.spatial import KDTree

    return np.asarray(KDTree(sources).query(places)[1], dtype=np.int64)
