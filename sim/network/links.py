"""The settings of a link, their presets, and rules that change them for some links."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from sim.clock import TICKS_PER_SECOND, ticks
from sim.network.battery import Draw
from sim.network.losses import PacketLoss
from sim.network.presets import PRESETS
from sim.settings import limits
from sim.settings.base import Names, OneOrMore, Settings, wrong
from sim.settings.errors import InputError
from sim.settings.kinds import AnyKind
from sim.settings.units import BitRate, Duration, EnergyPerBit, Speed, Whole


class Link(Settings):
    """How a link carries packets, in each direction."""

    preset: Literal["acoustic", "low_power_radio", "satellite"] | None = None
    """A real technology's latency, speed, bandwidth and energy. Keys beside it, or set later, override them. It
    replaces those of a link that it extends or overrides. No preset has any loss, and `satellite` has no bit rate or
    energy: they depend on the site and the service.
    """
    latency: Duration = 0.0
    """A fixed delay."""
    jitter: Duration = 0.0
    """A further delay for each packet, uniform between 0 and this."""
    speed: Annotated[Speed, Field(gt=0)] | None = None
    """The signal's speed: a further delay of the link's length divided by this."""
    loss: OneOrMore[Annotated[PacketLoss, AnyKind()]] = []
    """A share of packets lost independently, a kind of loss, or a list of different kinds."""
    bandwidth: BitRate | None = None
    """The bit rate. With one, packets take time to send and wait their turn."""
    queue: Annotated[Whole, Field(le=100_000)] = 32
    """How many packets may wait behind the one being sent. Further ones are lost."""
    retries: Annotated[Whole, Field(le=100)] = 0
    """How many more times a lost packet is sent. A retry adds bytes and energy, and is no new packet. With a
    `bandwidth`, the packets behind it wait too.
    """
    retry_after: Duration | None = None
    """The wait before a retry. By default, the longest round trip at the link's first length."""
    send_energy: EnergyPerBit = 0.0
    """What the sender spends. A preset's price is its power divided by its bit rate, and stays if you change the
    `bandwidth`.
    """
    receive_energy: EnergyPerBit = 0.0
    """What the receiver spends on a packet that reaches it."""
    draw: Draw | None = None
    """The power of the link's radios in each state, in place of the two prices above. It needs a `bandwidth`. Links
    that work at once each draw their power.
    """

    @model_validator(mode="before")
    @classmethod
    def _start_from_preset(cls, data: Any) -> Any:
        return PRESETS.get(str(data.get("preset")).lower(), {}) | data if isinstance(data, dict) else data

    @model_validator(mode="after")
    def _each_loss_once(self) -> Self:
        fields = [name for loss in self.loss for name in loss.fields()]
        if len(set(fields)) < len(fields):
            raise wrong("loss", "A link can have each kind of loss only once.")
        return self

    def fields(self) -> dict[str, float]:
        """These settings as the fields of `models.channel.link.LINK`. A `retry_after` of −1 is yet to be found."""
        return {
            "latency": ticks(self.latency),
            "jitter": ticks(self.jitter),
            "ticks_per_metre": TICKS_PER_SECOND / self.speed if self.speed else 0.0,
            "ticks_per_byte": 8 * TICKS_PER_SECOND / self.bandwidth if self.bandwidth else 0.0,
            "ring_size": self.queue + 1 if self.bandwidth else 0,
            "retries": self.retries,
            "retry_after": -1 if self.retry_after is None else ticks(self.retry_after),
        } | {name: value for loss in self.loss for name, value in loss.fields().items()}


def check_queue_places(places: int) -> None:
    """Refuse queues that have too many places in all."""
    if places > limits.QUEUE_PLACES:
        message = f"All the queues together have more places than the limit of {limits.QUEUE_PLACES:,}."
        raise InputError(f"{message} Make them shorter.", "network.link.queue")


class LinkChoice(Settings):
    """Some of the links. Each end is a node, a group, or a list of them."""

    between: tuple[Names, Names] | None = None
    """The links between two ends, in both directions."""
    source: Names | None = Field(None, alias="from")
    """The directions that leave these nodes."""
    target: Names | None = Field(None, alias="to")
    """The directions that reach these nodes."""
    around: Names | None = None
    """All the links of these nodes to any others."""

    @model_validator(mode="after")
    def _chosen_one_way(self) -> Self:
        if sum(map(bool, [self.between, self.source or self.target, self.around])) != 1:
            raise wrong("between", "Choose the links by one of: `between`, `from` and `to`, or `around`.")
        return self


class LinkRule(LinkChoice, Link):
    """Settings for some links. It takes every key of `network.link`, and changes only those that it names."""

    one_way: bool = False
    """Remove the opposite direction of the links chosen by `from` and `to`."""

    @model_validator(mode="after")
    def _has_a_direction(self) -> Self:
        if self.one_way and not (self.source or self.target):
            raise wrong("one_way", "Say which way, with `from` and `to`.")
        return self

    def applied_to(self, link: Link) -> Link:
        """`link`, with the settings that this rule names."""
        named = self.model_fields_set & set(Link.model_fields)
        return link.model_copy(update={name: getattr(self, name) for name in named})

    @model_serializer(mode="wrap")
    def _only_what_it_names(self, write: SerializerFunctionWrapHandler) -> dict[str, Any]:
        unnamed = set(Link.model_fields) - self.model_fields_set
        return {key: value for key, value in write(self).items() if key not in unnamed}
