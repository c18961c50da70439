"""Putting a network together: each part of a scenario adds its nodes, and the result is wired once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from models.arrays import Floats, Ints
from models.draws import Randomness
from sim.clock import seconds, ticks
from sim.network.links import Link, check_queue_places
from sim.network.movements import Drifting, Movement, Waypoints
from sim.network.nearby import check_meetings, ever_in_range
from sim.network.pairs import both_ways, check_link_count, components, distinct, named_pairs, packed, unpacked
from sim.network.settings import Network
from sim.network.sites import Sites
from sim.network.topologies import Complete, FromFile, Nearest, Range, Topology, links_of
from sim.settings import limits
from sim.settings.errors import InputError, blame, suggest
from sim.settings.plugins import as_numbers, broken
from sim.settings.warning import warn

RELAY = "relay"
_MOVEMENT_STEPS = 1000


@dataclass  # not frozen, which would take three times as long to make
class Node:
    """One node, and where it was placed."""

    name: str
    role: str
    group: str
    position: Floats
    move: Callable[[], Floats] | None = None

    @property
    def track(self) -> Floats:
        """A position for each movement step, or just one if the node stands still."""
        return self._moves if self.move else self.position[None]

    @cached_property
    def _moves(self) -> Floats:
        assert self.move
        return self.move()


@dataclass(frozen=True)
class Laid:
    """Directions of links that were laid together. With a `reach`, each works only while its ends are closer."""

    pairs: Ints  # packed and sorted
    mutual: Ints  # the same with their reverses
    link: Link
    reach: float | None = None


class Layout:
    """The nodes and links so far, and the names by which a scenario may choose among them."""

    def __init__(self, settings: Network, duration: float, randomness: Randomness) -> None:
        self.settings, self.randomness, self.end = settings, randomness, ticks(duration)
        self.nodes: list[Node] = []
        self.index: dict[str, int] = {}
        self.groups: dict[str, list[int]] = {}
        self.laid: list[Laid] = []  # where several hold one pair, the last counts
        self.measured: list[tuple[Ints, Floats, Floats]] = []  # packed pairs, with a file's deliveries and latencies
        self.label_readers: set[int] = set()  # the sensors whose readings are labels
        self.has_traffic = False
        self.degrees: bool | None = None
        self.movement_step = ticks(settings.movement_step or 0) or max(1, self.end // _MOVEMENT_STEPS)
        self._most_links = 0
        self._movers = [
            (movement, {member for entry in movement.nodes or [] for member in settings.groups.get(entry, [entry])})
            for movement in reversed(settings.movement)
        ]

    def check_room(self, more: int, moving: bool = False) -> None:
        """Refuse `more` nodes if they, or the positions that they move through, would be too many."""
        if (count := len(self.nodes) + more) > limits.NODES:
            raise InputError(f"{count:,} nodes are past the limit of {limits.NODES:,}.")
        positions = (self.end // self.movement_step + 1) * count
        if (moving or self._movers) and positions > limits.TIMETABLE_ENTRIES:
            message = f"Movement needs {positions:,} positions, past the limit of {limits.TIMETABLE_ENTRIES:,}."
            raise InputError(f"{message} Make this step longer.", "network.movement_step")

    def place(self, sites: Sites, role: str, group: str = "") -> list[int]:
        """Add nodes with no links, as members of `group`. Returns their numbers."""
        self.check_room(len(sites.names))
        if sites.placed:
            if self.degrees not in (None, sites.degrees):
                raise InputError("Some positions are in degrees and others in metres. Use one of the two.")
            self.degrees = sites.degrees
        first = len(self.nodes)
        numbers = list(range(first, first + len(sites.names)))
        movable = np.asarray(np.isfinite(sites.positions).all(axis=1) & bool(self._movers)).tolist()
        for number, name, position, may_move in zip(numbers, sites.names, sites.positions, movable, strict=True):
            if self.index.setdefault(name, number) != number:
                raise InputError(f"Two nodes are called '{name}'. Rename one.")
            move = self._mover(name, group, position) if may_move else None
            self.nodes.append(Node(name, role, group, position, move))
        if group:
            self.groups.setdefault(group, []).extend(numbers)
        return numbers

    def follow(self, node: int, at: Callable[[Floats], Floats]) -> bool:
        """Have a node be `at` a position at each time, unless `network.movement` moves it. Returns whether it is."""
        self.check_room(0, moving=True)
        if (own := self.nodes[node]).move:
            return False
        own.move = lambda: at(self._step_times())
        return True

    def drifts(self, node: int) -> bool:
        """Whether a node is carried along, and so goes on moving with an empty battery."""
        return isinstance(self._movement_of(self.nodes[node].name, self.nodes[node].group), Drifting)

    def join(self, a: int, b: int, link: Link | None = None) -> None:
        """Link two nodes both ways."""
        pairs = both_ways(packed(np.array([a]), np.array([b])))
        self._lay(Laid(pairs, pairs, link or self.settings.link))

    def connect(self, members: Sequence[int], topology: Topology | None, link: Link | None = None) -> list[list[int]]:
        """Link placed nodes by a topology. Returns each one's neighbours, as sorted indices into `members`.

        Nodes that the topology names beyond `members` become relays.
        """
        return self.neighbours(members, self.wire(members, topology, link))

    def wire(self, members: Sequence[int], topology: Topology | None, link: Link | None = None) -> Ints:
        """As `connect`, for nodes that talk over several hops. Returns the packed pairs of neighbours, both ways."""
        self._check_before_moving(members, topology)
        sites, group = self.sites(members), self.nodes[members[0]].group
        trace = self.settings.trace
        if topology is None and trace and set(sites.names) & {*trace.rows["source"], *trace.rows["target"]}:
            links = named_pairs(trace.links(), directed=True)
        else:
            topology = topology or (Nearest() if np.isfinite(sites.positions).all() else Complete())
            links = links_of(topology, sites, lambda: self.randomness.generator("topology", group))
        if relays := sorted(name for name in links.names if name not in self.index):
            if groups := [name for name in relays if name in self.groups or name in self.settings.groups]:
                raise InputError(f"'{groups[0]}' is a group, and a topology links single nodes. Name each of them.")
            known = self.settings.named_sites()
            is_known = known and set(relays) <= set(known.names)
            self.place(known.only(relays) if known and is_known else Sites.unplaced(relays), RELAY)

        if isinstance(topology, FromFile) and (values := topology._values) is not None:
            ends = packed(*(np.asarray(values[end].map(self.index), np.int64) for end in ("source", "target")))
            delivery, latency = values["delivery"].fillna(1).to_numpy(), values["latency"].fillna(0).to_numpy()
            self.measured.append((ends, delivery, latency))

        numbers = np.array([self.index[name] for name in links.names], dtype=np.int64)
        pairs = packed(numbers[links.first], numbers[links.second])[links.first != links.second]
        neighbourly = mutual = both_ways(pairs)
        check_link_count(len(mutual))
        reach = None
        if isinstance(topology, Range) and any(len(self.nodes[node].track) > 1 for node in members):
            reach, numbers = topology.radius, np.array(members, dtype=np.int64)
            first, second = unpacked(ever_in_range(self.tracks(members), reach, sites.degrees))
            pairs = np.concatenate([pairs, packed(numbers[first], numbers[second])])
            mutual = both_ways(pairs)
            neighbourly = mutual if topology.neighbours == "ever" else neighbourly
        self._lay(Laid(distinct(pairs) if links.directed else mutual, mutual, link or self.settings.link, reach))
        return neighbourly

    def pairs(self) -> Ints:
        """The packed pairs of nodes that a link joins in either direction, both ways and sorted."""
        return distinct(np.empty(0, dtype=np.int64), *(laid.mutual for laid in self.laid))

    def sites(self, members: Sequence[int]) -> Sites:
        """Where these nodes start."""
        nodes = [self.nodes[member] for member in members]
        starts = np.array([node.track[0] if node.move else node.position for node in nodes])
        return Sites([node.name for node in nodes], starts, bool(self.degrees))

    def tracks(self, members: Sequence[int]) -> Floats:
        """These nodes' positions, by movement step and node."""
        tracks = [self.nodes[member].track for member in members]
        steps = max(map(len, tracks))
        stacked = np.empty((steps, len(tracks), 2))
        for column, track in enumerate(tracks):
            stacked[:, column] = track
        return stacked

    def select(self, names: Sequence[str]) -> list[int]:
        """The nodes that these names of nodes and groups stand for, in order of number."""
        chosen: set[int] = set()
        for name in names:
            for member in self.settings.groups.get(name, [name]):
                if member != name and member in self.settings.groups:
                    raise InputError(f"'{member}' is a group too, and a group lists nodes. Name each of them.")
                if member not in self.groups and member not in self.index:
                    choices = [*self.settings.groups, *self.groups, *self.index]
                    raise InputError(f"There is no node or group '{member}'. {suggest(member, choices)}")
                chosen.update(self.groups.get(member) or [self.index[member]])
        return sorted(chosen)

    def check_names(self) -> None:
        """Once every node is placed, refuse groups and movements that name one that is not there."""
        for group in self.settings.groups:
            with blame(("network", "groups", group)):
                if group in self.index or group in self.groups:
                    raise InputError("A node or group already has this name. Choose another.")
                self.select([group])
        for number, movement in enumerate(self.settings.movement):
            with blame(("network", "movement", number, "nodes")):
                if movement.nodes:
                    self.sites(self.select(movement.nodes)).require_positions("Movement")
                elif self.degrees is None:
                    self.sites([0]).require_positions("Movement")

    def _check_before_moving(self, members: Sequence[int], topology: Topology | None) -> None:
        """Refuse too many links before all tracks are worked out, where those begin at the nodes' places."""
        known = self._movers and all(type(movement) in (Drifting, Waypoints) for movement, _ in self._movers)
        if known and type(topology) in (Range, Nearest, Complete) and topology and len(members) ** 2 > limits.LINKS:
            nodes = [self.nodes[member] for member in members]
            placed = Sites(
                [node.name for node in nodes], np.array([node.position for node in nodes]), bool(self.degrees)
            )
            links_of(topology, placed, np.random.default_rng)
            if isinstance(topology, Range):
                chosen = np.array(members)
                check_meetings(
                    lambda some: self.tracks(chosen[some].tolist()), len(chosen), topology.radius, placed.degrees
                )

    def _lay(self, laid: Laid) -> None:
        self.laid.append(laid)
        self._most_links += len(laid.mutual)
        if self._most_links > limits.LINKS:
            self._most_links = len(self.pairs())
            check_link_count(self._most_links, exact=False)
        if laid.link is self.settings.link and laid.link.bandwidth and not self.settings.links:
            check_queue_places(len(laid.pairs) * (laid.link.queue + 1))

    def _movement_of(self, name: str, group: str) -> Movement | None:
        for movement, named in self._movers:
            if movement.nodes is None or {name, group} & named:
                return movement
        return None

    def _mover(self, name: str, group: str, position: Floats) -> Callable[[], Floats] | None:
        if movement := self._movement_of(name, group):
            return partial(self._track, movement, name, position, bool(self.degrees))
        return None

    def _step_times(self) -> Floats:
        return np.asarray(np.arange(self.end // self.movement_step + 1) * seconds(self.movement_step))

    def _track(self, movement: Movement, name: str, position: Floats, degrees: bool) -> Floats:
        times = self._step_times()
        draws = self.randomness.generator("movement", name)
        track = as_numbers(movement.track, movement.track(position.copy(), times, degrees, draws))
        if track.shape not in ((len(times), 2), (1, 2)) or not np.isfinite(track).all():
            raise broken(movement.track, f"must give two finite coordinates for each of the {len(times):,} times")
        return track

    def neighbours(self, members: Sequence[int], pairs: Ints) -> list[list[int]]:
        """What `connect` returns, from what `wire` does."""
        count, row = len(members), np.full(len(self.nodes), -1)
        row[list(members)] = np.arange(count)
        first, second = (row[ends] for ends in unpacked(pairs))
        pairs = np.sort(packed(first, second)[(first >= 0) & (second >= 0)])
        first, second = unpacked(pairs)
        degrees = np.bincount(first, minlength=count)
        if (parts := np.count_nonzero(components(count, pairs[first < second]) == np.arange(count))) > 1:
            warn(
                f"The network of '{self.nodes[members[0]].group}' is disconnected: it has {parts} parts, and "
                f"{np.count_nonzero(degrees == 0)} nodes with no neighbour. No message passes between the parts."
            )
        everyone = second.tolist()
        return [everyone[start:end] for start, end in pairwise([0, *np.cumsum(degrees).tolist()])]
