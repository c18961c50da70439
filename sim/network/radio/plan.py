"""A radio on a wired network: who hears whom, and when each node may send and is awake."""

from functools import cached_property
from typing import Any

import numpy as np

from models.arrays import Ints
from models.channel.radio import reach
from sim.clock import seconds, ticks
from sim.network.radio.figures import CSMA, TDMA, air_times, figures_of
from sim.network.radio.hearers import Hearers
from sim.network.radio.settings import Radio
from sim.network.radio.slots import assign_slots
from sim.network.wiring import Wiring
from sim.settings import limits
from sim.settings.errors import InputError
from sim.settings.units import worded_time
from sim.settings.warning import warn

_LONGEST = 10**18  # ticks
_FAINT = -1.0  # dB above the noise, below which O-QPSK loses most full frames


class RadioPlan:
    """Times are ticks. With a `cycle`, a node sends only for the `span` that begins at `opens[node]` in each."""

    def __init__(self, radio: Radio, wiring: Wiring) -> None:
        self.settings, self._wiring, count = radio, wiring, len(wiring.names)
        wiring.layout.sites(range(count)).require_positions("A radio", "network.radio")
        steps = range(len(wiring.tracks.positions) if radio.speed else 1)
        longest = max(float(wiring.lengths(step).max(initial=0)) for step in steps)
        self.figures = figures = figures_of(radio, longest)
        self.air_times = air_times(radio, figures.overhead + np.arange(figures.max_payload + 1))  # by payload
        self.hearers = Hearers(wiring, figures.path)
        self.range = min(reach(figures.path, 10 * np.log10(figures.min_snr)), self.hearers.range)
        self._warn_of_long_links()
        if figures.bits_per_tick:
            self._warn_of_faint_links()

        self.cycle = self.span = self.slot = self._tail = 0
        self.opens: Ints = np.zeros(count, dtype=np.int64)
        self.slots: Ints | None = None
        self.guard = ticks(2 * radio.clock_drift * radio.resync)
        if figures.access == TDMA or radio.wake:
            # Sound that is sent in one slot must have passed everyone before the next.
            furthest = min(self.hearers.metres(1).max(initial=0), self.hearers.range) if radio.speed else 0
            self._tail = int(np.ceil(furthest * figures.ticks_per_metre))
            round_trip = 2 * int(np.ceil(longest * figures.ticks_per_metre))
            frame = int(self.air_times[-1]) + (figures.ack_wait + round_trip if figures.retries else 0)
            self._lay_out_slots(frame) if figures.access == TDMA else self._open_window(frame)
            self._check_cycle()

    @cached_property
    def toggles(self) -> tuple[Ints, Ints]:
        """The ticks within a cycle at which nodes wake or fall asleep in turn, and where each node's start.

        Each cycle starts asleep, so a node that is awake across two has a toggle at either end.
        """
        wiring, own = self._wiring, []
        for node in range(len(wiring.names) if self.sleeps else 0):
            links = np.arange(wiring.first_link[node], wiring.first_link[node + 1])
            heard = wiring.target[links[~wiring.missing[wiring.reverse[links]]]]
            own.append(self._awake(np.unique(self.opens[np.append(heard, node)]).tolist()))
        counts = [len(toggles) for toggles in own] or [0] * len(wiring.names)
        return np.array([tick for toggles in own for tick in toggles], dtype=np.int64), np.cumsum([0, *counts])

    @property
    def sleeps(self) -> bool:
        """Whether radios ever sleep."""
        return self.cycle > 0 and (self.slots is None or self.settings.sleep)

    def describe(self) -> str:
        """A sentence for `check`."""
        radio = self.settings
        text = f"The radio is {radio.preset} with {str(radio.access).upper()}, and reaches {self.range:,.0f} m."
        if self.slots is not None:
            slots, slot, cycle = self.slots.max() + 1, worded_time(seconds(self.slot)), worded_time(seconds(self.cycle))
            text += f" Its schedule has {slots} slot{'' if slots == 1 else 's'} of {slot}, and repeats every {cycle}."
        return text

    def facts(self) -> dict[str, Any]:
        """For the report, as plain data. Times are seconds."""
        times = {"cycle": self.cycle, "slot": self.slot, "guard": self.guard}
        return {"summary": self.describe(), "range": self.range} | {name: seconds(t) for name, t in times.items()}

    def _awake(self, openings: list[int]) -> list[int]:
        toggles: list[int] = []
        for opening in (start + turn * self.cycle for turn in (-1, 0, 1) for start in openings):
            start, end = max(opening - self.guard, 0), min(opening + self.span + self._tail + self.guard, self.cycle)
            if start < end and toggles and start <= toggles[-1]:
                toggles[-1] = end
            elif start < end:
                toggles += [start, end]
        return [] if toggles == [0, self.cycle] else toggles

    def _lay_out_slots(self, frame: int) -> None:
        radio, figures = self.settings, self.figures
        # The last sender of one slot must have turned round by the next.
        margins = self._tail + max(self.guard, figures.turnaround)
        self.slot = ticks(radio.slot or 0) or frame + margins
        if self.slot < frame + margins:
            raise self._too_short("slot", frame + margins, "network.radio.slot")
        self.slots, self.span = assign_slots(self._wiring, self.hearers, figures), self.slot - margins
        needed = (int(self.slots.max()) + 1) * self.slot
        self.cycle = ticks(radio.cycle or 0) or needed
        if self.cycle < needed or needed > _LONGEST:
            raise InputError(
                f"The schedule needs {self.slots.max() + 1} slots of {worded_time(seconds(self.slot))}, which take "
                f"{worded_time(seconds(needed), up=True)}. Make the cycle that long, or the slots shorter.",
                "network.radio.cycle",
            )
        self.opens = self.slots * self.slot + self.guard // 2

    def _open_window(self, frame: int) -> None:
        assert self.settings.wake
        self.cycle, self.span = ticks(self.settings.wake.every), ticks(self.settings.wake.length)
        if self.span >= self.cycle:
            raise InputError("This window never closes. Make it shorter than `every`.", "network.radio.wake.for")
        needed = frame + (self.figures.sense_time + self.figures.turnaround if self.figures.access == CSMA else 0)
        if self.span < needed:
            raise self._too_short("window", needed, "network.radio.wake.for")

    def _too_short(self, what: str, needed: int, key: str) -> InputError:
        return InputError(
            f"A frame of {self.figures.max_payload} B can never fit this {what}: with all its waits it needs "
            f"{worded_time(seconds(needed), up=True)}. Make the {what} that long, or lower network.radio.max_payload.",
            key,
        )

    def _check_cycle(self) -> None:
        wiring = self._wiring
        spans = len(wiring.names) + (0 if self.slots is None else len(wiring.source))
        if self.sleeps and (wakings := spans * (wiring.layout.end // self.cycle)) > limits.WAKINGS:
            key = "network.radio.wake.every" if self.slots is None else "network.radio.cycle"
            message = f"Radios would wake up to {wakings:,} times, past the limit of {limits.WAKINGS:,}."
            raise InputError(f"{message} Make this longer, or the run shorter.", key)

    def _warn_of_long_links(self) -> None:
        wiring = self._wiring
        lengths = wiring.lengths()
        beyond = np.flatnonzero((lengths > self.range) & (lengths < wiring.reach) & (wiring.source < wiring.target))
        if beyond.size:
            link = beyond[lengths[beyond].argmax()]
            warn(
                f"The radio reaches {self.range:,.0f} m, so {len(beyond):,} of the {len(lengths) // 2:,} links carry "
                f"nothing. The longest, from '{wiring.names[wiring.source[link]]}' to "
                f"'{wiring.names[wiring.target[link]]}', is {lengths[link]:,.0f} m. Link nearer nodes, or raise "
                "network.radio.send_level."
            )

    def _warn_of_faint_links(self) -> None:
        wiring, sound = self._wiring, reach(self.figures.path, _FAINT)
        lengths = wiring.lengths()
        if faint := int(((lengths > sound) & (lengths <= np.minimum(self.range, wiring.reach))).sum()) // 2:
            warn(
                f"Past {sound:,.0f} m, noise alone spoils most long frames. {faint:,} of the {len(lengths) // 2:,} "
                "links are that long, and routing prefers them. Link nearer nodes, or raise network.radio.send_level."
            )
