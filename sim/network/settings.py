"""The `network` section of a scenario."""

from functools import cached_property
from typing import TYPE_CHECKING, Annotated

from sim.network.battery import Battery
from sim.network.links import Link, LinkRule
from sim.network.movements import Movement
from sim.network.radio.settings import Radio
from sim.network.sites import Sites
from sim.network.topologies import Topology
from sim.settings.base import File, Names, OneOrMore, OrShortForm, Settings
from sim.settings.errors import blame
from sim.settings.kinds import AnyKind
from sim.settings.units import Interval, Size, Whole

if TYPE_CHECKING:
    import pandas as pd


class Trace(Settings):
    """Measured link quality, replayed from the start of the run."""

    file: File
    """A k7 file, or a table of link states over time."""
    channel: Whole | None = None
    """The radio channel of a k7 file to replay. By default, packets hop evenly over all, as in TSCH: a link delivers
    the mean of its latest rate on each, and nothing on a channel where it was never heard.
    """

    @cached_property
    def rows(self) -> "pd.DataFrame":
        """From each `time` on, the link from `source` to `target` delivers the share `delivery`."""
        from sim.files.traces import read_trace

        with blame("network.trace.file"):
            return read_trace(self.file, channel=self.channel)

    def links(self) -> list[tuple[str, str]]:
        """The directions that ever deliver."""
        alive = self.rows[self.rows["delivery"] > 0]
        return sorted(set(zip(alive["source"], alive["target"], strict=True)))


class Network(Settings):
    """Who is linked to whom, and how well."""

    topology: Annotated[Topology, AnyKind()] | None = None
    """By default: the links of the trace; else each sensor's 4 nearest; else, with no positions, all."""
    link: Link = Link.model_construct()
    """The settings of every link."""
    links: list[LinkRule] = []
    """Settings for single links or groups of them. Later rules win."""
    radio: Annotated[Radio, OrShortForm()] | None = None
    """One channel that all nodes share, in place of independent links."""
    battery: OneOrMore[Annotated[Battery, OrShortForm()]] = []
    """What each node can spend, such as `10 J` or `2500 mAh at 3 V`. Where entries name one node, the last wins."""
    groups: dict[str, Names] = {}
    """Names for lists of nodes, to use wherever a node can be named."""
    header: Size = 16.0
    """The bytes in a packet besides its numbers, which take 8 each."""
    positions: File | None = None
    """A table of nodes' positions, in place of those in the data. It adds to those of a topology's file, or replaces
    them.
    """
    trace: Trace | None = None
    """Measured loss, on top of that of `link`."""
    movement: OneOrMore[Annotated[Movement, AnyKind()]] = []
    """How nodes move. Where several entries name a node, the last wins."""
    movement_step: Interval | None = None
    """How often moving nodes' positions change. By default, a thousandth of the run. They hold in between."""

    def named_sites(self) -> Sites | None:
        """The nodes that a file of this section names, if one does."""
        with blame("network.topology"):
            sites = self.topology.sites() if self.topology else None
        if sites is None and self.trace and not self.topology:
            names = {*self.trace.rows["source"], *self.trace.rows["target"]}
            sites = Sites.unplaced(sorted(names, key=lambda name: (len(name), name)))
        if self.positions is None:
            return sites
        from sim.files.positions import read_positions

        with blame("network.positions"):
            table = read_positions(self.positions)
            axes = ["lat", "lon"] if "lat" in table else ["x", "y"]
            given = Sites(list(table["node"]), table[axes].to_numpy(float), degrees="lat" in table)
            return sites.moved_to(given) if sites else given
