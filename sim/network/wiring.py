"""The finished network as arrays: a record for each direction of each link."""

from typing import Any

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.channel.geometry import distances
from models.channel.link import LINK, Tracks
from models.draws import subkeys
from sim.network.layout import Layout
from sim.network.links import Link, LinkChoice
from sim.settings import limits
from sim.settings.errors import InputError, blame
from sim.settings.warning import warn


class Wiring:
    """Links are sorted by source and then target. Every link has its reverse, though that may be `missing`."""

    def __init__(self, layout: Layout) -> None:
        layout.check_names()
        self.layout = layout
        self.names = [node.name for node in layout.nodes]
        self.tracks = Tracks(layout.tracks(range(len(self.names))), layout.movement_step, bool(layout.degrees))

        pairs = sorted(layout.edges.keys() | {(b, a) for a, b in layout.edges})
        edges = [layout.edges.get((a, b)) or layout.edges[b, a] for a, b in pairs]
        self.link_between = {pair: number for number, pair in enumerate(pairs)}
        self.source, self.target = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
        self.first_link: Ints = np.searchsorted(self.source, np.arange(len(self.names) + 1))
        self.reverse: Ints = np.array([self.link_between[b, a] for a, b in pairs], dtype=np.int64)
        self.missing: Bools = np.array([pair not in layout.edges for pair in pairs], dtype=bool)
        self.reach: Floats = np.array([edge.reach or np.inf for edge in edges])

        settings = self._apply_rules([edge.link for edge in edges])
        self.send_energy: Floats = np.array([link.send_energy for link in settings])
        self.receive_energy: Floats = np.array([link.receive_energy for link in settings])
        self.records = self._records(settings)

    def lengths(self, step: int = 0, links: Ints | slice = slice(None)) -> Floats:
        """The lengths of links in metres, at a movement step."""
        positions = self.tracks.positions[min(step, len(self.tracks.positions) - 1)]
        return distances(positions[self.source[links]], positions[self.target[links]], self.tracks.degrees)

    def links_between(self, sources: Ints, targets: Ints) -> Ints:
        """The link from each source to its target. There must be one."""
        count = len(self.names)
        return np.searchsorted(self.source * count + self.target, sources * count + targets)

    def choose(self, choice: LinkChoice) -> Ints:
        """The links that a scenario chooses. To choose none is an error."""

        def among(names: list[str] | None, ends: Ints) -> Bools:
            return np.isin(ends, self.layout.select(names)) if names else np.ones(len(ends), dtype=bool)

        if choice.between:
            chosen = among(choice.between[0], self.source) & among(choice.between[1], self.target)
            chosen |= chosen[self.reverse]
        elif choice.around:
            chosen = np.zeros(len(self.source), dtype=bool)
            for name in choice.around:
                chosen |= among([name], self.source) != among([name], self.target)
        else:
            chosen = among(choice.source, self.source) & among(choice.target, self.target)
        if not chosen.any():
            raise InputError("No link joins these nodes. Choose nodes that are neighbours in the topology.")
        return np.flatnonzero(chosen)

    def _apply_rules(self, settings: list[Link]) -> list[Link]:
        for number, rule in enumerate(self.layout.settings.links):
            with blame(("network", "links", number)):
                chosen = self.choose(rule)
            distinct = {id(settings[link]): settings[link] for link in chosen}
            changed = {identity: rule.applied_to(link) for identity, link in distinct.items()}
            for link in chosen:
                settings[link] = changed[id(settings[link])]
            if rule.one_way:
                self.missing[np.setdiff1d(self.reverse[chosen], chosen)] = True
        return settings

    def _records(self, settings: list[Link]) -> Any:
        records = np.zeros(len(settings), dtype=LINK)
        identities = np.array([id(link) for link in settings], dtype=np.int64)
        for identity, link in {id(link): link for link in settings}.items():
            for name, value in link.fields().items():
                records[name][identities == identity] = value
        records["source"], records["target"], records["reverse"] = self.source, self.target, self.reverse
        for name in ("last_tick", "answered", "length_step"):
            records[name] = -1

        # Keys come from the nodes' names, so that adding a node leaves the other links' draws alone.
        keys = self.layout.randomness.keys("link", self.names)
        ours, theirs = keys[self.source], keys[self.target]
        records["key"] = subkeys(ours, theirs)
        records["burst_key"] = subkeys(~np.minimum(ours, theirs), np.maximum(ours, theirs))

        records["far"] = records["ticks_per_metre"] > 0
        records["fading"] = (
            (records["burst_rate"] > 0) | (records["half_distance"] > 0) | (records["log_byte_intact"] < 0)
        )
        self._check_lengths(records)
        one_way = records["latency"] + records["jitter"] + np.nan_to_num(self.lengths()) * records["ticks_per_metre"]
        round_trip = np.minimum(one_way + one_way[self.reverse], self.layout.end).astype(np.int64)
        records["retry_after"] = np.where(records["retry_after"] < 0, round_trip, records["retry_after"])

        records["ring_start"] = np.cumsum(records["ring_size"]) - records["ring_size"]
        if records["ring_size"].sum() > limits.QUEUE_PLACES:
            message = f"All the queues together have more places than the limit of {limits.QUEUE_PLACES:,}."
            raise InputError(f"{message} Make them shorter.", "network.link.queue")
        return records

    def _check_lengths(self, records: Any) -> None:
        unknown = np.isnan(self.lengths())
        if (blind := np.flatnonzero(unknown & (records["half_distance"] > 0))).size:
            ends = [self.source[blind[0]], self.target[blind[0]]]
            self.layout.sites(ends).require_positions("Loss by distance", "network.link.loss")
        if (unknown & records["far"]).any():
            warn(
                f"{(unknown & records['far']).sum()} directed links join nodes with no position, "
                "so the signal's speed adds no delay to them."
            )
            records["far"] &= ~unknown
