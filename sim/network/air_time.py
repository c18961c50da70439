"""Independent links let a node send on all of them at once. A warning says when no one radio could."""

from collections.abc import Sequence

import numpy as np

from models.arrays import Floats, Ints
from sim.network.wiring import Wiring
from sim.settings.units import worded_time
from sim.settings.warning import warn

_ROUNDING = 1 + 1e-9


class Load:
    """The bytes a second that are meant to cross each link, with no loss, retry or fault."""

    def __init__(self, wiring: Wiring) -> None:
        self.wiring, self.rates = wiring, np.zeros(len(wiring.source))
        self.period: float | None = None  # of the sensors, in seconds
        self.linked = ~wiring.missing
        if np.isfinite(wiring.reach).any():
            self.linked &= ~(wiring.lengths() >= wiring.reach)

    def size(self, numbers: float) -> float:
        """The bytes in a packet of so many numbers. With none, nothing is sent."""
        return self.wiring.layout.settings.header + 8 * numbers if numbers else 0.0

    def add(self, links: Ints, out: Floats | float, back: Floats | float = 0.0) -> None:
        """So many bytes a second go out on each of these links, and so many come back."""
        np.add.at(self.rates, links, out)
        np.add.at(self.rates, self.wiring.reverse[links], back * self.linked[links])

    def add_routed(
        self, senders: Ints | Sequence[int], hub: int, out: Floats | float, back: Floats | float = 0.0
    ) -> None:
        """As `add`, from each sender along a shortest path to one node."""
        from scipy.sparse import csgraph, csr_array

        wiring, count = self.wiring, len(self.wiring.names)
        inward = csr_array(
            (np.ones(self.linked.sum()), (wiring.target[self.linked], wiring.source[self.linked])), (count, count)
        )
        order, nearer = (found.astype(np.int64) for found in csgraph.breadth_first_order(inward, hub))
        carried = np.zeros((count, 2))
        np.add.at(carried[:, 0], senders, out)
        np.add.at(carried[:, 1], senders, back)
        for node in order[:0:-1].tolist():
            carried[nearer[node]] += carried[node]
        self.add(wiring.links_between(order[1:], nearer[order[1:]]), *carried[order[1:]].T)


def takes_air_time(wiring: Wiring) -> bool:
    """Whether any link has a bandwidth."""
    return any(link.bandwidth for link in wiring.settings)


def warn_of_air_time(wiring: Wiring, rates: Floats, period: float | None) -> bool:
    """Warn if some node's links would carry more of these bytes a second than one radio can. Returns whether."""
    shares = rates * np.take([8 / (link.bandwidth or np.inf) for link in wiring.settings], wiring.which)
    sending, receiving = (np.bincount(end, shares, len(wiring.names)) for end in (wiring.source, wiring.target))
    if not (over := sending + receiving > _ROUNDING).any():
        return False
    node, span = int((sending + receiving).argmax()), period or 1.0
    out, back = (worded_time(share[node] * span, digits=2) for share in (sending, receiving))
    who = f"{wiring.layout.nodes[node].role.capitalize()} '{wiring.names[node]}'"
    others = f", and {over.sum():,} nodes are overloaded in all" if over.sum() > 1 else ""
    warn(
        f"{who} needs {out} of air time in each {f'{worded_time(span)} period' if period else 'second'} to send, and "
        f"{back} to receive{others}. Links are independent here, so the results hide that no real radio could carry "
        "this. Send less often or to fewer neighbours, raise network.link.bandwidth, or use network.radio to see "
        "what gets through."
    )
    return True
