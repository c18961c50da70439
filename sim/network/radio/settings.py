"""The `network.radio` section of a scenario."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from sim.network.battery import Draw
from sim.network.radio.presets import PRESETS
from sim.settings.base import Settings, wrong
from sim.settings.units import (
    Absorption,
    BitRate,
    Decibels,
    Drift,
    Duration,
    Frequency,
    Interval,
    Positive,
    Share,
    Size,
    Speed,
    Whole,
)

_Short = Annotated[Duration, Field(le=3600)]
_ShortInterval = Annotated[Interval, Field(le=3600)]


class Wake(Settings):
    """A window, the same for all nodes, outside which their radios sleep."""

    every: Interval
    """The time from the start of one window to that of the next. The first opens as the run starts."""
    length: Interval = Field(alias="for")
    """How long frames may be sent in each. Radios also listen for a guard time before it and after it."""


class Radio(Settings):
    """One channel that all nodes share. A key with no stated default takes the preset's figure."""

    preset: Literal["ieee802154", "lora", "acoustic"] = "ieee802154"
    """The technology. Keys beside it override its figures. A later `preset` keeps such keys, except for `speed`. In a
    result's `scenario.yaml`, which lists every figure, another `preset` replaces them all.
    """
    access: Literal["aloha", "csma", "tdma"] | None = None
    """When a node sends: at once; when it has heard the channel clear; or in its own slot. Before a retry, `aloha`
    waits a random number of frame times. `csma` is the unslotted CSMA/CA of IEEE 802.15.4, which first waits at random.
    `tdma` sends as many frames as fit in the slot.
    """
    retries: Annotated[Whole, Field(le=100)] | None = None
    """How many more times a frame for one node is sent while no acknowledgement comes. With 0, none is sent."""
    capture: bool = True
    """Whether a frame can outlast a weaker one. If not, any two that a node can hear and that overlap are lost."""
    queue: Annotated[Whole, Field(le=100_000)] = 32
    """How many messages may wait at a node behind the one being sent. Further ones are lost."""
    draw: Draw = Draw.model_construct()
    """The power of the radio in each state."""

    wake: Wake | None = None
    """With `aloha` or `csma`: sleep outside this window."""
    sleep: bool = True
    """With `tdma`: sleep outside the node's own slot and those of its neighbours."""
    slot: Interval | None = None
    """With `tdma`: the length of a slot. By default, what the longest frame needs."""
    cycle: Interval | None = None
    """With `tdma`: the time after which the slots repeat. By default, as soon as they are over. A longer one lets
    radios sleep more.
    """
    clock_drift: Drift = 40e-6
    """How far a node's clock may be off, as a share of the time since it was set. The default is the tolerance of IEEE
    802.15.4.
    """
    resync: Duration = 10.0
    """The time between settings of the clocks. A guard time is twice this times the drift. Each slot is longer by that,
    and a radio wakes that much early and sleeps that much late. The default is our choice, and gives 0.8 ms.
    """
    duty_cycle: Annotated[Share, Field(ge=1e-6)] | None = None
    """The greatest share of the time that a node may transmit. After each frame it keeps silent in proportion. It
    cannot acknowledge in that time either.
    """

    send_level: Decibels | None = None
    """The level of a signal as it is sent: in dBm or, for sound, in dB re 1 µPa. The other levels use the same.
    Changing it does not change `draw.send`.
    """
    loss_at_1m: Decibels | None = None
    """The path loss at 1 m, which also holds for nodes that are closer."""
    path_exponent: Annotated[Positive, Field(ge=0.5, le=10)] | None = None
    """The path loss grows by 10 times this many decibels with each tenfold distance."""
    absorption: Absorption | None = None
    """A further loss in proportion to distance."""
    noise: Decibels | None = None
    """The level of the noise. For LoRa it follows from the channel's width."""
    floor: Decibels | None = None
    """The level below which a signal is ignored. If the preset has none, 20 dB below the noise or `min_snr`."""
    speed: Annotated[Speed, Field(ge=1)] | None = None
    """The signal's speed. With none, as for radio waves, it arrives at once."""
    errors: Literal["oqpsk", "threshold"] | None = None
    """What spoils a frame: bit errors by the curve of IEEE 802.15.4, or any moment below `min_snr` and `min_sir`."""
    min_snr: Decibels | None = None
    """How far above the noise a frame must be to be taken up. For LoRa it follows from the spreading factor."""
    min_sir: Decibels | None = None
    """The same for interference. Both count: the signal must reach the sum of the two, each times its margin."""
    busy_level: Decibels | None = None
    """With `csma`: the level at which the channel is busy. If the preset has none, that of the weakest frame."""

    bit_rate: Annotated[BitRate, Field(ge=0.01, le=8e9)] | None = None
    """The bit rate. LoRa has none, since its air times come from its symbols."""
    spreading_factor: Annotated[Whole, Field(ge=7, le=12)] | None = None
    """For LoRa, from 7 to 12. Each step reaches further and nearly doubles the air time."""
    channel_width: Annotated[Frequency, Field(ge=1e3, le=1e7)] | None = None
    """For LoRa: the bandwidth."""
    coding_rate: Literal["4/5", "4/6", "4/7", "4/8"] = "4/5"
    """For LoRa: the share of its bits that carry data."""
    preamble: Annotated[Whole, Field(le=65_535)] = 8
    """For LoRa: the symbols of the preamble."""
    overhead: Size | None = None
    """The bytes in a frame besides its payload."""
    ack_size: Annotated[Size, Field(ge=1)] | None = None
    """The bytes in an acknowledgement, in all."""
    max_payload: Annotated[Size, Field(ge=1)] | None = None
    """The most bytes of payload in a frame. A longer message is split, and needs every frame."""
    turnaround: _Short | None = None
    """The time to turn from listening to sending, or back, in which the radio is deaf."""
    spacing: _Short | None = None
    """The pause after each of a node's frames. With acknowledgements, it is at least `turnaround`."""
    backoff_period: _ShortInterval | None = None
    """The unit of random waits. If the preset has none, the time to sense, turn round and reach any neighbour."""
    sense_time: _ShortInterval | None = None
    """With `csma`: how long a node listens before it sends. If the preset has none, the time of two symbols."""
    backoff_exponents: tuple[Annotated[Whole, Field(le=16)], Annotated[Whole, Field(le=16)]] = (3, 5)
    """A random wait is below 2 to the power of an exponent, which starts at the first and grows to the second."""
    backoffs: Annotated[Whole, Field(le=100)] = 4
    """With `csma`: how many more times a node listens after finding the channel busy, before it gives up."""

    @model_validator(mode="before")
    @classmethod
    def _start_from_preset(cls, data: Any) -> Any:
        data = {"preset": data} if isinstance(data, str) else data
        if not isinstance(data, dict):
            return data
        data = {"preset" if key == "kind" else key: value for key, value in data.items()}  # a bare word, added to
        preset = PRESETS.get(str(data.get("preset", "ieee802154")).lower(), {})
        merged = _over(preset, data)
        if isinstance(merged.get("draw"), dict):
            merged["draw"] = _over(preset.get("draw", {}), merged["draw"])
        return merged

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        for key in ("spreading_factor", "channel_width", "coding_rate", "preamble"):
            if self.preset != "lora" and getattr(self, key) != Radio.model_fields[key].default:
                raise wrong(key, "Only LoRa has this. Remove it, or set `preset: lora`.")
        if self.preset == "lora" and self.bit_rate:
            raise wrong("bit_rate", "LoRa's rate follows from `spreading_factor` and `channel_width`. Set those.")
        if self.wake and self.access == "tdma":
            raise wrong("wake", "With `tdma` a radio wakes for its slots. To sleep for longer, set `cycle`.")
        if self.backoff_exponents[0] > self.backoff_exponents[1]:
            raise wrong("backoff_exponents", "Write the smaller exponent first.")
        return self


def _over(preset: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """A key that is given as null keeps the preset's figure."""
    return preset | {key: value for key, value in given.items() if value is not None or key not in preset}
