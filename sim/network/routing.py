"""Shortest paths over the links that work at a tick."""

import numpy as np

from models.arrays import Bools, Ints
from models.channel.link import in_burst
from models.channel.steps import seek
from models.compiled import Box, compiled, inlined, inner
from sim.network.transmission import Wires, is_up

NO_LINK = -1


@inlined
def _works(wires: Wires, number: int, tick: int) -> bool:
    link = wires.links[number]
    link.cut = seek(wires.steps, link.cut, tick)
    if link.trace:
        link.trace = seek(wires.steps, link.trace, tick)
    if wires.steps.values[link.cut] or wires.steps.values[link.trace] == 1:
        return False
    if wires.empty[link.source] or wires.empty[link.target]:
        return False
    return is_up(wires, link.source, tick) and is_up(wires, link.target, tick)


@inner
def find_routes(wires: Wires, first_link: Ints, destination: int, tick: int, toward: Ints, frontier: Ints) -> None:
    """Fill `toward` with each node's first link of a path with the fewest hops to `destination`, or NO_LINK.

    Routing knows of faults, range and dead links in a trace at once and for free. It knows nothing of chance loss.
    """
    for node in range(len(toward)):
        toward[node] = NO_LINK
    frontier[0], done, found = destination, 0, 1
    while done < found:
        for outward in range(first_link[frontier[done]], first_link[frontier[done] + 1]):
            other, inward = wires.links[outward].target, wires.links[outward].reverse
            if toward[other] == NO_LINK and other != destination and _works(wires, inward, tick):
                toward[other], frontier[found] = inward, other
                found += 1
        done += 1


@compiled
def next_links(state: Box[Wires], first_link: Ints, destination: int, tick: int) -> Ints:
    """What `find_routes` finds."""
    toward = np.empty(len(first_link) - 1, dtype=np.int64)
    find_routes(state.value, first_link, destination, tick, toward, np.empty(len(toward), dtype=np.int64))
    return toward


@compiled
def find_working(state: Box[Wires], tick: int, working: Bools) -> None:
    """Mark the links that could carry a packet at `tick`: those that routing would use, unless they are in a burst."""
    wires = state.value
    for number in range(len(working)):
        link = wires.links[number]
        working[number] = _works(wires, number, tick) and not (link.burst_rate > 0 and in_burst(link, tick))
