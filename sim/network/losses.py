"""Kinds of packet loss. A link may have several; a packet must survive them all."""

import math
from typing import ClassVar

from sim.clock import TICKS_PER_SECOND
from sim.settings.kinds import Kind
from sim.settings.units import Distance, Interval, Share


class PacketLoss(Kind):
    """The base of the kinds of loss."""

    family: ClassVar[str] = "loss"
    home: ClassVar[str] = __name__
    number_means: ClassVar[tuple[str, str] | None] = ("independent", "rate")

    def fields(self) -> dict[str, float]:
        """The fields of a link (`models.channel.link.LINK`) that make it lose packets this way."""
        raise NotImplementedError


class Independent(PacketLoss):
    """Loses each packet independently. `loss: 0.2` is short for this."""

    kind: ClassVar[str] = "independent"
    rate: Share
    """The chance that a packet is lost."""

    def fields(self) -> dict[str, float]:
        return {"loss": self.rate}


class Bursty(PacketLoss):
    """Gilbert-Elliott outages in simulated time, from the steady state. Both directions fail together.

    Outages are exponential. It leaves out partial loss in the bad state, and correlation between links.
    """

    kind: ClassVar[str] = "bursty"
    rate: Share
    """The share of the time for which a link is down."""
    mean_outage: Interval
    """The mean length of an outage."""

    def fields(self) -> dict[str, float]:
        # An outage ends at a redraw that comes out "up", which a share 1 − rate of them do.
        redraws = 0.0 if self.rate == 1 else 1 / (self.mean_outage * TICKS_PER_SECOND * (1 - self.rate))
        return {"burst_rate": self.rate, "burst_redraws": min(redraws, 1.0)}


class ByDistance(PacketLoss):
    """Loss that grows with a link's length d, as 1 / (1 + exp((half − d) / width)).

    It leaves out shadowing that persists, terrain and depth.
    """

    kind: ClassVar[str] = "distance"
    half: Distance
    """The length at which half the packets are lost."""
    width: Distance | None = None
    """How gradually loss sets in. By default, a tenth of `half`."""

    def fields(self) -> dict[str, float]:
        return {"half_distance": self.half, "distance_width": self.width or self.half / 10}


class BitErrors(PacketLoss):
    """Loss that grows with a packet's size: one wrong bit loses it.

    The chance is 1 − (1 − `rate`)^bits. It leaves out error correction.
    """

    kind: ClassVar[str] = "bit_error"
    rate: Share
    """The chance that a bit is wrong."""

    def fields(self) -> dict[str, float]:
        return {"log_byte_intact": 8 * math.log1p(-self.rate) if self.rate < 1 else -math.inf}
